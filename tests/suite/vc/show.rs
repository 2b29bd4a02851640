//! The drawing show in `scenes`, whose pen is driven over OSC.

use image::RgbImage;
use test_tools::test_needs;

use crate::support::{Folder, Output};

/// A stroke in green from the left to the middle, three quarters of the way up.
const STROKE: [&str; 4] = ["/ink 0 1 0", "/pen 0.25 0.75", "/down 1", "/pen 0.5 0.75"];

fn rendered(folder: &Folder, frames: u32, variables: &[(&str, &str)]) -> RgbImage {
    let mut command = folder.command(&format!("render --cues a.cues -o a.png --frames {frames}"));
    let output = Output::of(command.envs(variables.iter().copied()));
    assert_eq!((output.status, output.stderr.as_str()), (Some(0), ""));
    folder.picture("a.png")
}

#[test_needs(egl)]
fn a_stroke_spreads_and_fades_at_its_rate_through_both_textures() {
    let folder = Folder::copy_of("scenes/graphics");
    let cues: String = (1..).zip(STROKE).map(|(frame, message)| format!("{frame} receive {message}\n")).collect();
    folder.write(
        "a.cues",
        format!("scene drawing.xml\nset w=400\nset h=200\n{cues}5 receive /down 0\n5 receive /decay 0.1"),
    );
    // The ink in a column of pixels. Spreading keeps that sum, and each frame of decay takes a tenth.
    let ink = |picture: &RgbImage| -> f32 {
        (0..200).map(|y| -(1.0 - f32::from(picture.get_pixel(150, y).0[1]) / 255.0).ln()).sum()
    };
    let [fresh, odd, even] = [4, 25, 26].map(|frames| rendered(&folder, frames, &[]));
    assert_eq!([(150, 50), (150, 150), (250, 50)].map(|(x, y)| fresh.get_pixel(x, y).0), [[0, 255, 0], [0; 3], [0; 3]]);
    assert!(fresh.get_pixel(150, 57).0[1] == 0 && odd.get_pixel(150, 57).0[1] > 5);
    // The stroke holds 8 times 7, and 21 frames of decay leave 10.9% of it.
    assert!(
        (ink(&odd) - 6.13).abs() < 0.1 && (ink(&even) / ink(&odd) - 0.9).abs() < 0.01,
        "{} {}",
        ink(&odd),
        ink(&even)
    );
    let on_es = rendered(&folder, 25, &[("MESA_GL_VERSION_OVERRIDE", "2.1"), ("MESA_GLES_VERSION_OVERRIDE", "3.0")]);
    assert!(odd.iter().zip(on_es.iter()).all(|(a, b)| a.abs_diff(*b) <= 1));
}

#[cfg(target_os = "linux")]
#[test_needs(xvfb, egl)]
fn a_window_paints_from_osc_and_the_mouse_and_its_replay_has_the_same_pixels() {
    use rosc::OscType::Float;

    use crate::support::{Desktop, XServer, in_repository, osc};

    let show = std::fs::read_to_string(in_repository("scenes/graphics/drawing.xml")).unwrap();
    let shoots =
        "<terminationScript><command><action><screenshot value='last'/></action></command></terminationScript></scene>";
    let scene = show
        .replace("href=\"drawing", &format!("href=\"{}", in_repository("scenes/graphics/drawing").display()))
        .replace("</scene>", shoots);
    // At 10 pictures a second, most frames are never shown.
    let desktop =
        Desktop::open_on(XServer::start(""), &scene, "--set w=400 --set h=400 --refresh 10 --record a.cues", &[]);
    for message in STROKE.into_iter().chain(["/down 0"]) {
        let (address, numbers) = message.split_once(' ').unwrap();
        desktop.live.send(osc(address, numbers.split(' ').map(|it| Float(it.parse().unwrap())).collect::<Vec<_>>()));
        desktop.live.ask("pen/down");
    }
    desktop.wait_to_see("the stroke", |picture| picture.at(150, 100)[1] > 150 && picture.at(150, 300) == [0; 3]);
    desktop.xdotool("mousemove --window WINDOW 300 320 mousedown 1");
    desktop.wait_to_see("the dot", |picture| picture.at(300, 320)[1] > 200);
    let Desktop { live, folder, server: _server, .. } = desktop;
    live.stop();
    let in_the_window = folder.picture("output/last.png");
    folder.run("simulate --quiet --cues a.cues --output replay").succeeds();
    let replayed = folder.picture("replay/last.png");
    assert!(in_the_window.get_pixel(150, 100).0[1] > 20 && in_the_window == replayed);
}
