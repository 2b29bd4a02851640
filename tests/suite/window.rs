//! The real window, on an X server of the test's own, driven by xdotool.
#![cfg(target_os = "linux")]

use std::process::Command;

use rosc::OscPacket;
use test_tools::test_needs;

use crate::support::{CAMERA, Folder, Live, Output, Peer, Process, wait_for};

/// Fields drop in order, so the scene ends before its display does.
struct Desktop {
    live: Live,
    folder: Folder,
    window: String,
    display: String,
    _server: Process,
}

impl Desktop {
    /// Shows a scene 400 logical pixels square, so that (x, y, 0) is at (200 + 20x, 200 - 20y).
    fn open(scene: &str, dots_per_inch: u32, arguments: &str) -> Self {
        let server = Process::start(
            Command::new("Xvfb").args("-displayfd 1 -screen 0 1300x1000x24 -noreset -nolisten tcp".split(' ')),
        );
        let number: u32 = wait_for("a display", || server.printed().lines().find_map(|line| line.parse().ok()));
        let (display, folder) = (
            format!(":{number}"),
            Folder::with(&[("scene.xml", scene), ("resources", &format!("Xft.dpi: {dots_per_inch}\n"))]),
        );
        Output::of(
            Command::new("xrdb").env("DISPLAY", &display).args(["-nocpp", "-merge"]).arg(folder.path("resources")),
        )
        .succeeds();
        let mut command = folder.command(&format!("scene.xml --listen 127.0.0.1:0 --size 400x400 {arguments}"));
        command.env("DISPLAY", &display);
        let mut desktop = Self { live: Live::start(command), folder, window: String::new(), display, _server: server };
        desktop.live.ask("root/x");
        desktop.window = desktop.xdotool("search --name scene.xml").trim().into();
        desktop.xdotool("windowfocus WINDOW");
        desktop
    }

    fn xdotool(&self, words: &str) -> String {
        Output::of(
            Command::new("xdotool")
                .env("DISPLAY", &self.display)
                .args(words.replace("WINDOW", &self.window).split(' ')),
        )
        .succeeds()
    }

    /// What is on screen, overlays and all.
    fn picture(&self) -> Picture {
        Picture(
            Command::new("xwd")
                .env("DISPLAY", &self.display)
                .args(["-silent", "-id", &self.window])
                .output()
                .unwrap()
                .stdout,
        )
    }

    #[track_caller]
    fn wait_to_see(&self, what: &str, condition: impl Fn(&Picture) -> bool) -> Picture {
        wait_for(what, || Some(self.picture()).filter(&condition))
    }
}

/// An X window dump of 32 bits a pixel.
struct Picture(Vec<u8>);

impl Picture {
    fn header(&self, field: usize) -> usize {
        u32::from_be_bytes(self.0[field * 4..][..4].try_into().unwrap()) as usize
    }

    fn at(&self, x: usize, y: usize) -> [u8; 3] {
        let (header_bytes, row_bytes, palette_entries) = (self.header(0), self.header(12), self.header(19));
        let pixel = &self.0[header_bytes + palette_entries * 12 + y * row_bytes + x * 4..];
        [pixel[2], pixel[1], pixel[0]]
    }

    fn count(&self, is_wanted: impl Fn([u8; 3]) -> bool) -> usize {
        (0..self.header(5))
            .flat_map(|y| (0..self.header(4)).map(move |x| (x, y)))
            .filter(|(x, y)| is_wanted(self.at(*x, *y)))
            .count()
    }
}

fn card_scene(word: &str) -> String {
    format!(
        r#"<scene navigation="none">{CAMERA}<host id="desk" address="127.0.0.1:1"/><on osc="/say">print(`{word} ${{event.args[0]}}`);</on>
           <node id="card" position="5 5 0"><plane size="0.4"/><on message="sensor-mouse-end-catch">udp("desk", "/dropped", me.x, me.y);</on></node></scene>"#
    )
}

#[test_needs(xvfb)]
fn a_drag_reaches_a_real_socket_at_every_display_scale_and_after_a_resize() {
    for (dots_per_inch, scale) in [(96, 1.0), (120, 1.25), (192, 2.0)] {
        let peer = Peer::new();
        let desktop = Desktop::open(&card_scene(""), dots_per_inch, &format!("--host desk={}", peer.address()));
        assert_eq!(desktop.xdotool("getwindowname WINDOW").trim(), "scene.xml - choreograph");
        let drag = |from: [f32; 2], to: [f32; 2], expected: [f32; 2]| {
            let [from, to] = [from, to].map(|[x, y]| format!("mousemove --window WINDOW {} {}", x * scale, y * scale));
            wait_for("the hover", || {
                (desktop.xdotool(&from).is_empty() && desktop.live.ask("card/hovered") == "true").then_some(())
            });
            desktop.xdotool(&format!("mousedown 3 {to} mouseup 3"));
            let OscPacket::Message(dropped) = peer.packet() else { panic!("a bundle") };
            let place: Vec<_> = dropped.args.into_iter().filter_map(|arg| arg.float()).collect();
            assert!(
                dropped.addr == "/dropped"
                    && (place[0] - expected[0]).abs() < 0.01
                    && (place[1] - expected[1]).abs() < 0.01,
                "{place:?} at {scale}"
            );
        };
        desktop.wait_to_see("the scaled window", |picture| picture.header(4) as f32 == 400.0 * scale);
        drag([300.0, 100.0], [120.0, 240.0], [-4.0, -2.0]);
        desktop.xdotool(&format!("windowsize WINDOW {} {}", 600.0 * scale, 240.0 * scale));
        drag([252.0, 144.0], [420.0, 60.0], [10.0, 5.0]);
    }
}

#[test_needs(xvfb)]
fn a_live_run_with_mouse_osc_and_two_reloads_replays_byte_for_byte() {
    let peer = Peer::new();
    let desktop = Desktop::open(
        &card_scene("first"),
        96,
        &format!("--record night.cues --trace live.jsonl --host desk={}", peer.address()),
    );
    desktop.xdotool("mousemove --window WINDOW 300 100 mousedown 3 mousemove --window WINDOW 251 133");
    for word in ["second", "third"] {
        desktop.folder.write("scene.xml", card_scene(word));
        desktop.live.process.wait_until_it_prints("reloaded", if word == "second" { 1 } else { 2 });
        desktop.live.send(crate::support::osc("/say", [rosc::OscType::Float(0.1)]));
        desktop.live.process.wait_until_it_prints(&format!("{word} 0.1"), 1);
    }
    desktop.xdotool("mousemove --window WINDOW 77 311 mouseup 3");
    peer.packet();
    desktop.xdotool("key F5");
    desktop.live.wait_until("card/x", "5");
    desktop.live.stop();
    let trace = desktop.folder.read("live.jsonl");
    assert!(trace.contains("/dropped -6.15 -5.55") && trace.matches(r#""reload""#).count() == 2, "{trace}");
    assert_eq!(desktop.folder.run("simulate --cues night.cues").succeeds(), trace);
}

#[test_needs(xvfb)]
fn the_picture_is_lit_smooth_and_outlined_and_keys_reach_the_scene() {
    let scene = format!(
        r##"<scene background="black">{CAMERA}<node id="ball" position="-5 0 0" color="red"><sphere radius="3" specular="black"/></node>
           <node position="5 0 0" rotation="0 0 20"><plane size="4" color="black" emission="#0000dc" specular="black"/></node>
           <node position="5 0 1" color="0 0 0 0"><plane size="9"/></node>
           <on key="{{">print("brace");</on><on key="left">print("arrow"); act("screenshot", #{{ value: "shot" }});</on></scene>"##
    );
    let desktop = Desktop::open(&scene, 96, "");
    let picture = desktop.wait_to_see("the scene", |picture| picture.at(300, 200)[2] > 200);
    let ([top, green, blue], [bottom, ..]) = (picture.at(90, 160), picture.at(110, 250));
    assert!(top > 200 && green < 40 && blue < 40 && bottom < top - 50, "the ball is red, and lit from above");
    assert!(
        picture.count(|[red, _, blue]| red == 0 && (40..180).contains(&blue)) > 100,
        "the square's edges are blended"
    );
    let is_outline = |[red, green, blue]: [u8; 3]| red > 150 && green > 120 && blue < green;
    assert_eq!(picture.count(is_outline), 0);
    desktop.xdotool("mousemove --window WINDOW 100 200");
    desktop.wait_to_see("the outline", |picture| picture.count(is_outline) > 500);
    desktop.xdotool("key parenright key braceleft key Left");
    desktop.wait_to_see("the outline to go", |picture| picture.count(is_outline) == 0);
    desktop.live.process.wait_until_it_prints("brace\narrow", 1);
    wait_for("the screenshot", || {
        std::fs::read(desktop.folder.path("output/shot.png")).ok().filter(|png| png.ends_with(b"IEND\xae\x42\x60\x82"))
    });
}

#[test_needs(xvfb)]
fn errors_and_captions_show_on_screen() {
    let scene =
        r#"<scene background="blue"><on message="hello">act("write_message", #{ value: "Hello there" });</on></scene>"#;
    let desktop = Desktop::open(scene, 96, "");
    let is_plain = |picture: &Picture| picture.count(|pixel| pixel != [0, 0, 255]) == 0;
    desktop.wait_to_see("the background", is_plain);
    desktop.folder.write("scene.xml", "<scene><box></scene>");
    desktop.wait_to_see("the error", |picture| picture.count(|[red, _, blue]| red > blue) > 10_000);
    desktop.folder.write("scene.xml", scene);
    desktop.wait_to_see("the error to go", is_plain);
    desktop.live.send("hello");
    desktop.wait_to_see("the caption", |picture| picture.count(|[red, ..]| red > 180) > 50);
}

#[test_needs(xvfb)]
fn the_inspector_pauses_steps_and_edits() {
    let desktop = Desktop::open(
        r#"<scene background="blue"><on every="frame">print(`frame ${frame}`);</on></scene>"#,
        96,
        "--record night.cues",
    );
    desktop.xdotool("key F1");
    desktop.wait_to_see("the panel", |picture| picture.at(395, 5)[2] < 60);
    // The panel must have seen the pointer for a frame or two before it takes a click as its own.
    let click =
        |place: &str| desktop.xdotool(&format!("mousemove --window WINDOW {place} sleep 0.3 click 1 sleep 0.3"));
    wait_for("the edit", || {
        click("300 171");
        desktop.xdotool("key ctrl+a type typed");
        desktop.xdotool("key Return sleep 0.2");
        (desktop.live.ask("root/state") == "typed").then_some(())
    });
    assert!(desktop.folder.read("night.cues").contains("assign root state typed"));
    click("120 20");
    let frames = || desktop.live.process.printed().matches("frame").count();
    let paused_at = wait_for("the pause", || {
        Some(frames()).filter(|before| desktop.xdotool("sleep 0.3").is_empty() && frames() == *before)
    });
    click("120 20");
    wait_for("one step", || (frames() > paused_at).then_some(()));
    assert_eq!(frames(), paused_at + 1);
}

#[test_needs(xvfb)]
fn the_title_comes_from_the_scene_or_its_window_and_a_command_shows_a_caption() {
    let script = crate::support::on_key("k", &["<write_message value='Hello there'/>"]);
    let scene = format!("<scene background='blue' title='First'>{script}</scene>");
    let desktop = Desktop::open(&scene, 96, "");
    assert!(desktop.xdotool("getwindowname WINDOW").starts_with("First"));
    desktop.wait_to_see("the background", |picture| picture.count(|pixel| pixel != [0, 0, 255]) == 0);
    desktop.xdotool("key k");
    desktop.wait_to_see("the caption", |picture| picture.count(|[red, ..]| red > 180) > 50);
    let scene = "<scene><environment><windows><window title='Second'/></windows></environment></scene>";
    let desktop = Desktop::open(scene, 96, "");
    assert!(desktop.xdotool("getwindowname WINDOW").starts_with("Second"));
}

#[test_needs(xvfb)]
fn ctrl_q_ends_the_run_and_is_no_key_of_the_scene() {
    let scene = r#"<scene><on key="q">log("keys", "q");</on><log id="keys"/></scene>"#;
    let mut desktop = Desktop::open(scene, 96, "");
    desktop.xdotool("key q key ctrl+q");
    assert_eq!(desktop.live.process.exit_status(), Some(0));
    assert_eq!(desktop.folder.read("output/keys.csv"), "q\n");
}

/// It counts frames and not seconds. A window that catches up by a second at a time lets 60 pass between two keys.
#[test_needs(xvfb)]
fn keys_are_answered_between_frames_that_are_too_slow() {
    let slow = "<on every='frame'>let sum = 0; for n in 0..300000 { sum += n; }</on>";
    let scene = format!("<scene>{slow}{slow}{slow}<scalar id='at'/><on key='a'>me.at = frame;</on></scene>");
    let desktop = Desktop::open(&scene, 96, "--limit steps=9000000");
    desktop.live.process.wait_until_it_prints("has slipped", 1);
    let mut last = String::from("0");
    let frames = [(); 5].map(|()| {
        desktop.xdotool("key a");
        last = wait_for("the key", || Some(desktop.live.ask("root/at")).filter(|at| *at != last));
        last.parse::<u32>().unwrap()
    });
    assert!(frames.windows(2).any(|pair| pair[1] - pair[0] < 30), "{frames:?}");
}
