//! The files that `render` and the `screenshot` action write.

use std::path::Path;
use std::process::Command;

use image::AnimationDecoder;
use test_tools::test_needs;

use crate::support::{CAMERA, Folder, Output};

pub fn gif_frames(path: &Path) -> Vec<image::Frame> {
    let file = std::io::BufReader::new(std::fs::File::open(path).unwrap());
    image::codecs::gif::GifDecoder::new(file).unwrap().into_frames().collect_frames().unwrap()
}

/// A red square crosses from left to right in a second.
fn crossing(more: &str) -> Folder {
    let square = "<node color='red'><plane size='4' lit='false'/><animate attribute='x' from='-5' to='5'/></node>";
    Folder::with(&[("scene.xml", &format!("<scene background='black'>{CAMERA}{square}{more}</scene>"))])
}

#[test_needs(egl)]
fn a_gif_lasts_as_long_as_the_run_and_leaves_no_trail() {
    let folder = crossing("");
    folder.run("render scene.xml -o new/film.GIF --size 100x100").succeeds();
    let frames = gif_frames(&folder.path("new/film.GIF"));
    let milliseconds: u32 = frames.iter().map(|frame| frame.delay().numer_denom_ms()).map(|(a, b)| a / b).sum();
    assert_eq!((frames.len(), milliseconds), (30, 1000));
    let reds = |frame: &image::Frame| [25, 75].map(|x| frame.buffer().get_pixel(x, 50)[0] > 200);
    assert_eq!([reds(&frames[0]), reds(&frames[29])], [[true, false], [false, true]]);
    assert_eq!(folder.path("new").read_dir().unwrap().count(), 1);
}

#[test_needs(egl, ffmpeg)]
fn an_mp4_holds_every_frame_in_its_colours_and_the_sound() {
    let folder = crossing("<sound href='tone.wav' begin='0'/>");
    crate::sound::write_tone(&folder, "tone.wav", 44_100, 1.0);
    folder.run("render scene.xml --out=-odd;$name.mp4 --size 101x101").succeeds();
    let tool = |name: &str, before: &str, after: &str| {
        let mut command = Command::new(name);
        command.args(before.split(' ')).arg(folder.path("-odd;$name.mp4")).args(after.split_whitespace());
        command
    };
    let streams = Output::of(&mut tool("ffprobe", "-v error -of json -show_streams", "")).json();
    let (video, audio) = (&streams["streams"][0], &streams["streams"][1]);
    assert!(video["nb_frames"] == "60" && video["width"] == 102 && audio["channels"] == 2, "{streams}");
    let pixels = tool("ffmpeg", "-v error -i", "-f rawvideo -pix_fmt rgb24 -").output().unwrap().stdout;
    let last = &pixels[pixels.len() - 102 * 102 * 3..][(50 * 102 + 75) * 3..];
    assert!(last[0] > 245 && last[1] < 10 && last[2] < 10, "{:?}", &last[..3]);
}

#[test_needs(egl)]
fn a_render_that_cannot_be_made_says_why_and_spares_what_was_there() {
    let folder = crossing("");
    folder.run("render scene.xml -o out.avi").fails_saying(2, ".png, .gif, .mp4 or .wav");
    folder.run("render scene.xml -o out.gif --fps 60").fails_saying(1, "more than 50");
    folder.write("out.mp4", "earlier");
    Output::of(folder.command("render scene.xml -o out.mp4").env("PATH", "")).fails_saying(1, "needs `ffmpeg`");
    assert_eq!((folder.read("out.mp4").as_str(), folder.path("").read_dir().unwrap().count()), ("earlier", 2));
}

#[test_needs(egl)]
fn a_screenshot_needs_no_window_and_shows_its_own_frame() {
    let folder = crossing("<on at='0.25'>act(\"screenshot\", #{ value: \"still\" });</on>");
    for command in ["simulate --quiet", "run --headless --listen 127.0.0.1:0", "render -o out.wav"] {
        folder.run(&format!("{command} scene.xml --frames 30 --size 100x100 --output shots")).succeeds();
    }
    for name in ["still", "still-2", "still-3"] {
        let picture = folder.picture(&format!("shots/{name}.png"));
        assert_eq!([26, 29, 46, 49].map(|x| picture.get_pixel(x, 50)[0]), [0, 255, 255, 0], "{name}");
    }
}
