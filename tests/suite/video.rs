//! Video, GIFs and cameras as textures. Each frame of a test's video shows its own number.

use std::path::Path;

use image::codecs::gif::GifEncoder;
use image::{Delay, Frame, Rgb, RgbImage, Rgba, RgbaImage};
use test_tools::test_needs;

use crate::pictures::{QUARTERS, Shot, card, shoot, shoot_at, shoot_with, studio};
use crate::sound::formats::ffmpeg;
use crate::sound::{Mix, write_tone};
use crate::support::{CAMERA, Folder, Output};

const FRAMES: u32 = 100;

/// A studio with a video of 100 frames. Each has eight stripes, which are the bits of its number from 0.
fn numbered(name: &str, rate: &str, encoding: &str) -> Folder {
    let folder = studio();
    let frame =
        |number: u32| RgbImage::from_fn(128, 32, |x, _| Rgb([(number >> (x / 16) & 1) as u8 * 255; 3])).into_raw();
    folder.write("frames.rgb", (0..FRAMES).flat_map(frame).collect::<Vec<_>>());
    ffmpeg(&folder, &format!("-f rawvideo -pix_fmt rgb24 -s 128x32 -r {rate} -i frames.rgb {encoding} file:{name}"));
    folder
}

fn usual() -> Folder {
    numbered("a.mp4", "25", "-pix_fmt yuv420p -g 30")
}

fn screen(attributes: &str) -> String {
    format!("<plane size='20' lit='false'><texture {attributes}/></plane>")
}

fn number(shot: &Shot) -> u32 {
    (0..8).map(|bit| u32::from(shot.brightness(bit as f32 * 2.5 - 8.75, 0.0) > 128) << bit).sum()
}

fn after_a_second(folder: &Folder, content: &str) -> Shot {
    shoot_at(folder, content, 60)
}

fn passes_in(folder: &Folder, content: &str, cues: &str) {
    folder.write("scene.xml", format!("<scene>{CAMERA}\n{content}</scene>"));
    folder.write("scene.cues", cues);
    let output = folder.run("simulate --quiet --cues scene.cues");
    assert!(cues.contains("expect warned") || output.stderr.is_empty(), "{}", output.stderr);
    output.succeeds();
}

#[test_needs(egl, ffmpeg)]
fn render_gives_the_exact_frame_for_each_time_through_laps_and_seeks() {
    let folder = usual();
    let seeks = "<on at='5'>me[\"film.time\"] = 0.5;</on><on at='5.5'>me[\"film.time\"] = 3.9;</on>";
    folder.write("scene.xml", format!("<scene>{CAMERA}{}{seeks}</scene>", screen("id='film' href='a.mp4'")));
    folder.run("render scene.xml -o out.mp4 --frames 360 --size 32x32").succeeds();
    ffmpeg(&folder, "-i out.mp4 -vf scale=8:1:flags=area -f rawvideo -pix_fmt gray out.raw");
    let bits = std::fs::read(folder.path("out.raw")).unwrap();
    let shown: Vec<u32> =
        bits.chunks(8).map(|bits| (0..8).map(|bit| u32::from(bits[bit] > 128) << bit).sum()).collect();
    // In sixtieths of a second. The film starts with the scene's frame 1.
    let time = |frame| match frame {
        ..300 => frame,
        300..330 => frame - 300 + 31,
        _ => frame - 330 + 235,
    };
    assert_eq!(shown, (1..=360).map(|frame| time(frame) * 25 / 60 % FRAMES).collect::<Vec<_>>());
}

#[test_needs(egl, ffmpeg)]
fn a_seek_is_exact_in_each_kind_of_file() {
    for (name, rate, encoding) in [
        ("a.mp4", 30_000.0 / 1001.0, "-pix_fmt yuv420p -g 12 -bf 3"),
        ("a.MOV", 24.0, "-c:v prores"),
        ("a.webm", 30.0, "-c:v libvpx -g 20"),
        ("a.mkv", 30_000.0 / 1001.0, "-output_ts_offset 7"),
        ("a.ts", 25.0, "-pix_fmt yuv420p -g 25"),
        ("a.avi", 15.0, "-c:v mjpeg"),
    ] {
        let folder = numbered(name, &f64::to_string(&rate), encoding);
        for wanted in [0, 41, 99] {
            let held = screen(&format!("href='{name}' playing='false' time='{}'", (f64::from(wanted) + 0.01) / rate));
            assert_eq!(number(&shoot(&folder, &held)), wanted, "{name}");
        }
    }
}

#[test_needs(egl, ffmpeg)]
fn a_video_has_its_speed_and_without_looping_stays_on_its_last_frame() {
    let folder = usual();
    assert_eq!(number(&after_a_second(&folder, &screen("href='a.mp4' speed='3' time='0.4'"))), 85);
    assert_eq!(number(&after_a_second(&folder, &screen("href='a.mp4' speed='5' looping='false'"))), 99);
    assert_eq!(number(&after_a_second(&folder, &screen("href='a.mp4' playing='false' time='2'"))), 50);
    let shared = format!("<texture id='film' href='a.mp4'/><node>{}</node>", screen("href='#film'"));
    assert_eq!(number(&after_a_second(&folder, &shared)), 25);
    passes_in(
        &folder,
        &screen("id='film' href='a.mp4' looping='false'"),
        "0 expect root:film.duration == 4\n239 expect heard root film_end 0 times\n240 expect heard root film_end
         300 expect heard root film_end 1 times\n300 expect root:film.time == 4",
    );
    passes_in(&folder, &screen("href='a.mp4' duration='2'"), "0 expect warned \"can only be read\"");
}

#[test_needs(egl, ffmpeg)]
fn colours_orientation_and_alpha_are_kept() {
    let folder = studio();
    RgbImage::from_pixel(64, 64, Rgb([200, 100, 50])).save(folder.path("brown.png")).unwrap();
    for encoding in [
        "-pix_fmt yuv420p",
        "-vf scale=out_color_matrix=bt709 -colorspace bt709 -pix_fmt yuv420p10le",
        "-pix_fmt yuvj420p",
        "-c:v png",
    ] {
        ffmpeg(&folder, &format!("-i brown.png {encoding} a.mov"));
        let shot = shoot(&folder, &screen("href='a.mov'"));
        assert!(shot.is_near(0.0, 0.0, [200, 100, 50], 3), "{encoding} gives {:?}", shot.at(0.0, 0.0));
    }
    ffmpeg(&folder, "-i flag.png -vf scale=63:61 -c:v png a.mov");
    assert_eq!(shoot(&folder, &screen("href='a.mov'")).hues(&QUARTERS), "rgb-");
    RgbaImage::from_fn(64, 64, |x, _| Rgba([0, 255, 0, if x < 32 { 255 } else { 0 }]))
        .save(folder.path("half.png"))
        .unwrap();
    for (name, encoding) in [("a.mov", "qtrle"), ("a.mov", "prores_ks -pix_fmt yuva444p10le"), ("a.webm", "libvpx-vp9")]
    {
        ffmpeg(&folder, &format!("-i half.png -c:v {encoding} {name}"));
        let shot = shoot(
            &folder,
            &(card("position='0 0 -0.1' color='red'", 30.0) + screen(&format!("href='{name}'")).as_str()),
        );
        assert_eq!(shot.hues(&[(-5.0, 0.0), (5.0, 0.0)]), "gr", "{encoding}");
    }
}

#[test_needs(ffmpeg)]
fn the_sound_keeps_with_the_pictures_through_a_loop_and_a_seek() {
    let folder = studio();
    write_tone(&folder, "tone.wav", 48_000, 0.1);
    // The video lasts 0.4 s, and has a tone from 0.1 s to 0.2 s.
    ffmpeg(&folder, "-loop 1 -t 0.4 -i flag.png -i tone.wav -af adelay=100 -pix_fmt yuv420p a.mp4");
    let loud = |mix: &Mix| {
        let tenth = |tenth: u8| mix.peaks(f32::from(tenth) / 10.0 + 0.025, f32::from(tenth) / 10.0 + 0.075)[0];
        (0..10)
            .map(|it| {
                if tenth(it) > 0.2 {
                    '#'
                } else if tenth(it) > 0.05 {
                    '+'
                } else {
                    '.'
                }
            })
            .collect::<String>()
    };
    assert_eq!(loud(&Mix::of(&folder, &screen("href='a.mp4'"))), ".#...#...#");
    assert_eq!(loud(&Mix::of(&folder, &screen("href='a.mp4' level='0.3' looping='false'"))), ".+........");
    let seeking = screen("id='film' href='a.mp4'") + "<on at='0.3'>me[\"film.time\"] = 0.1;</on>";
    assert_eq!(loud(&Mix::of(&folder, &seeking)), ".#.#...#..");
    folder.write("a.fs", r#"/*{"INPUTS": [{"NAME": "mask", "TYPE": "image"}]}*/ void main() {}"#);
    let masked = screen("href='a.fs' mask='a.mp4'") + screen("href='a.mp4' level='0.3' looping='false'").as_str();
    assert_eq!(loud(&Mix::of(&folder, &masked)), ".+........");
}

#[test_needs(egl, ffmpeg)]
fn a_script_may_switch_the_file_within_the_folder_and_the_network_may_not() {
    let (folder, flag) = (usual(), screen("id='film' href='flag.png'"));
    let switch = |href: &str| format!("{flag}<on at='0.5'>me[\"film.href\"] = \"{href}\";</on>");
    assert_eq!(number(&after_a_second(&folder, &switch("a.mp4"))), 12);
    for (href, warning) in [
        ("../a.mp4", "under the scene's folder"),
        ("/a.mp4", "under the scene's folder"),
        ("b.mp4", "b.mp4"),
        ("#b", "no view or texture"),
    ] {
        let (shot, warnings) = shoot_with(&folder, &switch(href), "--frames 60");
        assert!(warnings.contains(warning) && shot.hues(&QUARTERS) == "rgb-", "{warnings}");
    }
    passes_in(
        &folder,
        &flag,
        "1 receive /node/root/film.href a.mp4\n2 expect warned network\n2 expect root:film.href == flag.png",
    );
}

#[test]
fn a_file_that_a_script_has_chosen_is_loaded_when_it_comes_and_when_it_is_saved_and_the_run_replays() {
    let folder = studio();
    let script = "<on at='0'>me[\"film.href\"] = \"flags.png\";</on>
        <scalar id='shape' type='float'/><bind attribute='shape' to='{$film.aspect}'/>
        <on change='shape'>print(`aspect ${me.shape}`);</on>";
    folder.write("scene.xml", format!("<scene>{}{script}</scene>", screen("id='film' href='flag.png'")));
    let live = folder.start("--record night.cues --trace live.jsonl");
    live.process.wait_until_it_prints("cannot read the file", 1);
    for aspect in [2, 3] {
        RgbImage::new(8 * aspect, 8).save(folder.path("flags.png")).unwrap();
        live.process.wait_until_it_prints(&format!("aspect {aspect}"), 1);
    }
    live.stop();
    assert_eq!(folder.run("simulate --cues night.cues").stdout, folder.read("live.jsonl"));
}

#[test_needs(ffmpeg)]
fn aspect_allows_for_stretched_pixels_and_a_turned_camera() {
    let folder = usual();
    ffmpeg(&folder, "-i a.mp4 -vf setsar=1/2 narrow.mp4");
    // The matrix in a track's header turns it by a quarter. Versions of ffmpeg differ in how they would write that.
    let mut bytes = std::fs::read(folder.path("a.mp4")).unwrap();
    let matrix = bytes.windows(4).rposition(|it| it == b"tkhd").unwrap() + 44;
    bytes.splice(matrix..matrix + 20, [0, 1 << 16, 0, -1 << 16, 0].into_iter().flat_map(i32::to_be_bytes));
    folder.write("turned.mp4", bytes);
    for (href, aspect) in [("a.mp4", 4.0), ("narrow.mp4", 2.0), ("turned.mp4", 0.25)] {
        let content = screen(&format!("id='film' href='{href}'"));
        passes_in(&folder, &content, &format!("0 expect root:film.aspect == {aspect}"));
    }
    passes_in(&folder, &screen("href='a.mp4' aspect='2'"), "0 expect warned \"can only be read\"");
}

#[test_needs(egl, ffmpeg)]
fn a_path_is_only_ever_a_file() {
    let folder = usual();
    for name in ["-i.mp4", "concat:a.mp4", "a b;$(c)%d.mp4"] {
        std::fs::copy(folder.path("a.mp4"), folder.path(name)).unwrap();
        assert_eq!(number(&after_a_second(&folder, &screen(&format!("href='{name}'")))), 25, "{name}");
    }
    folder.write("list.mp4", "ffconcat version 1.0\nfile a.mp4\n");
    let (_, warnings) = shoot_with(&folder, &screen("href='list.mp4'"), "");
    assert!(warnings.contains("not the kind of file that its name says"), "{warnings}");
}

#[test_needs(egl, ffmpeg)]
fn a_damaged_video_is_a_warning_and_keeps_its_last_good_picture() {
    let folder = numbered("a.mp4", "25", "-pix_fmt yuv420p -g 1 -movflags faststart");
    let whole = std::fs::read(folder.path("a.mp4")).unwrap();
    folder.write("a.mp4", &whole[..whole.len() * 2 / 3]);
    folder.write("scene.xml", format!("<scene>{CAMERA}{}</scene>", screen("href='a.mp4'")));
    let said = folder.run("render scene.xml -o out.gif --frames 230 --size 200x200 --fps 5").stderr;
    let last = crate::export::gif_frames(&folder.path("out.gif")).pop().unwrap().into_buffer();
    let last = number(&Shot(image::DynamicImage::from(last).into_rgb8()));
    assert!(said.matches("`a.mp4`: this video is damaged").count() == 1 && (30..80).contains(&last), "{last}: {said}");

    folder.write("a.mp4", "no video");
    let (shot, warnings) = shoot_with(&folder, &screen("href='a.mp4'"), "");
    assert!(warnings.contains("cannot play this video") && shot.brightness(1.0, 1.0) > 20, "{warnings}");
}

#[test]
fn missing_ffmpeg_is_said_once_with_how_to_install_it() {
    let scene = format!("<scene>{}{}</scene>", screen("href='a.mp4'"), screen("href='b.mp4'"));
    let folder = Folder::with(&[("scene.xml", &scene), ("a.mp4", "a"), ("b.mp4", "b")]);
    let output = Output::of(folder.command("simulate scene.xml --quiet").env("PATH", ""));
    assert!(output.status == Some(0) && output.stderr.matches("apt install ffmpeg").count() == 1, "{}", output.stderr);
}

#[test_needs(ffmpeg)]
fn a_recording_replays_without_the_video_or_ffmpeg() {
    let folder = usual();
    let script = "<on at='0.1'>me[\"film.href\"] = \"a.mp4\"; me[\"film.time\"] = 3.8;</on>
        <on message='film_end'>print(`lasted ${me[\"film.duration\"]}`);</on>";
    folder
        .write("scene.xml", format!("<scene>{}{script}</scene>", screen("id='film' href='flag.png' looping='false'")));
    let live = folder.start("--record night.cues --trace live.jsonl");
    live.process.wait_until_it_prints("lasted 4", 1);
    live.stop();
    std::fs::remove_file(folder.path("a.mp4")).unwrap();
    let replay = Output::of(folder.command("simulate --cues night.cues").env("PATH", ""));
    assert!(replay.stderr.contains("a.mp4") && replay.stdout.contains("film_end"), "{}", replay.stderr);
    assert_eq!(replay.stdout, folder.read("live.jsonl"));
}

fn write_gif(path: &Path) {
    let frame = |(color, milliseconds)| {
        Frame::from_parts(RgbaImage::from_pixel(8, 8, Rgba(color)), 0, 0, Delay::from_numer_denom_ms(milliseconds, 1))
    };
    let frames = [([255, 0, 0, 255], 100), ([0, 255, 0, 255], 300), ([0, 0, 255, 255], 100)].map(frame);
    GifEncoder::new(std::fs::File::create(path).unwrap()).encode_frames(frames).unwrap();
}

#[test_needs(egl)]
fn a_gif_plays_with_each_pictures_own_delay() {
    let folder = studio();
    write_gif(&folder.path("a.gif"));
    let hues = [5, 7, 23, 25, 31].map(|frame| shoot_at(&folder, &screen("href='a.gif'"), frame).hues(&[(0.0, 0.0)]));
    assert_eq!(hues.concat(), "rggbr");
}

#[test]
fn a_damaged_gif_shader_or_panorama_is_at_most_a_warning() {
    let folder = Folder::copy_of("scenes/pieces");
    write_gif(&folder.path("a.gif"));
    image::Rgb32FImage::from_fn(16, 8, |x, y| Rgb([x as f32, y as f32, 0.5])).save(folder.path("a.hdr")).unwrap();
    let mut content = String::new();
    for (name, element) in [("a.gif", "texture"), ("aurora.fs", "texture"), ("a.hdr", "sky")] {
        let whole = std::fs::read(folder.path(name)).unwrap();
        for (at, byte) in (0..whole.len().min(330)).zip([0, b'9', 255, b'"', b'{'].into_iter().cycle()) {
            let changed = [&whole[..at], &[byte], &whole[at + 1..]].concat();
            for (damage, bytes) in [("cut", &whole[..at]), ("changed", &changed)] {
                folder.write(&format!("{damage}{at}{name}"), bytes);
                content += &format!("<node><{element} id='it' href='{damage}{at}{name}'/></node>\n");
            }
        }
    }
    folder.write("scene.xml", format!("<scene>{content}</scene>"));
    let output = folder.run("simulate scene.xml --quiet --frames 40");
    assert!(output.status == Some(0) && output.stderr.contains("warning"), "{}", output.stderr);
}

#[cfg(target_os = "linux")]
mod in_a_window {
    use std::os::unix::fs::PermissionsExt;

    use test_tools::test_needs;

    use super::{CAMERA, Folder, ffmpeg, screen, studio};
    use crate::support::{Desktop, XServer};

    /// Opens a window in which `ffmpeg` is this shell script. The script finds the real one as `$FFMPEG`.
    fn with_stand_in(folder: &Folder, script: &str, content: &str) -> Desktop {
        let (path, here) = (std::env::var("PATH").unwrap(), folder.path("").display().to_string());
        let real = std::env::split_paths(&path).map(|it| it.join("ffmpeg")).find(|it| it.exists()).unwrap();
        folder.write("ffmpeg", format!("#!/bin/sh\ncd '{here}'\nFFMPEG='{}'\n{script}\n", real.display()));
        std::fs::set_permissions(folder.path("ffmpeg"), PermissionsExt::from_mode(0o755)).unwrap();
        let scene = format!("<scene>{CAMERA}{content}</scene>");
        Desktop::open_on(XServer::start(""), &scene, "", &[("PATH", &format!("{here}:{path}"))])
    }

    #[test_needs(xvfb, ffmpeg)]
    fn a_stalled_decoder_does_not_hold_the_show() {
        let folder = studio();
        ffmpeg(&folder, "-loop 1 -t 1 -i flag.png -pix_fmt yuv420p a.mp4");
        let lamp = "<node id='lamp' position='0 0 1' color='black'><plane size='2' lit='false'/></node>";
        let content = screen(&format!("href='{}'", folder.path("a.mp4").display())) + lamp;
        let script = "while [ ! -e go ]; do sleep 0.1; done; exec \"$FFMPEG\" \"$@\"";
        let desktop = with_stand_in(&folder, script, &content);
        desktop.live.send("/node/lamp/color yellow");
        desktop.wait_to_see("the lamp", |picture| picture.at(200, 200) == [255, 255, 0]);
        folder.write("go", "");
        desktop.wait_to_see("the video", |picture| picture.at(300, 100)[1] > 240 && picture.at(300, 100)[0] < 20);
    }

    #[test_needs(xvfb, ffmpeg)]
    fn a_camera_is_reported_once_while_it_is_missing_and_shown_when_it_comes() {
        let folder = studio();
        let script = "echo \"$@\" >> asked\n[ -e go ] || { echo 'No such device' >&2; exit 1; }
            exec \"$FFMPEG\" -re -loop 1 -i flag.png -pix_fmt yuv420p -f yuv4mpegpipe -";
        let desktop = with_stand_in(&folder, script, &screen("camera='3'"));
        crate::support::wait_for("a second try", || (folder.read("asked").lines().count() > 1).then_some(()));
        folder.write("go", "");
        desktop.wait_to_see("the camera", |picture| picture.at(300, 100)[1] > 240 && picture.at(300, 100)[0] < 20);
        assert!(folder.read("asked").contains("-f v4l2 -i /dev/video3 "));
        assert_eq!(desktop.live.process.printed().matches("camera 3 gives no pictures: No such device").count(), 1);
    }
}
