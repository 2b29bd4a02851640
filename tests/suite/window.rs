//! The real window, on an X server of the test's own, driven by xdotool.
#![cfg(target_os = "linux")]

use rosc::OscPacket;
use test_tools::test_needs;

use crate::support::{CAMERA, Desktop, Peer, Picture, wait_for};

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
        click("300 189");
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

#[test_needs(xvfb)]
fn caps_lock_changes_no_key() {
    let scene = r#"<scene><on key="a">print("small");</on><on key="A">print("capital");</on><on key="1">print("end");</on></scene>"#;
    let desktop = Desktop::open(scene, 96, "");
    // 38 is the key of A. Given a letter, xdotool would press whatever it takes to type it.
    desktop.xdotool("key 38 key shift+38 key Caps_Lock key 38 key shift+38 key 10");
    desktop.live.process.wait_until_it_prints("end", 1);
    assert!(desktop.live.process.printed().contains("small\ncapital\nsmall\ncapital\nend"));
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
