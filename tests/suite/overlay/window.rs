//! The overlay, the kiosk and the inspector's editors in a real window.
#![cfg(target_os = "linux")]

use test_tools::test_needs;

use crate::support::{Desktop, Picture, Process, XServer, passes, wait_for};

const FORM: &str = r#"<scene background="blue"><overlay><field id="name" anchor="top" width="100%"><on message="submit">print(`<${me.value}>`);</on></field>
    <slider id="level" anchor="bottom" width="100%"/></overlay></scene>"#;

#[test_needs(xvfb, xclip)]
fn a_field_takes_dead_keys_caps_lock_and_the_clipboard_and_replays_byte_for_byte() {
    let desktop = Desktop::open(FORM, 192, "--record night.cues --trace live.jsonl");
    desktop.server.run("setxkbmap us -variant intl");
    desktop.xdotool("mousemove --window WINDOW 400 50 click 1");
    desktop.live.wait_until("name/focused", "true");
    // 48 is the key that types a dead diaeresis with Shift.
    desktop.xdotool("key Z o shift+48 e Caps_Lock 53 Caps_Lock Return");
    desktop.live.process.wait_until_it_prints("<ZoëX>", 1);
    desktop.xdotool("key ctrl+a");
    wait_for("the selection", || desktop.folder.read("night.cues").contains("key a\n").then_some(()));
    desktop.xdotool("key ctrl+x");
    let clipboard = || desktop.server.command("xclip -o -selection clipboard").output().unwrap().stdout;
    wait_for("the cut", || (clipboard() == "ZoëX".as_bytes()).then_some(()));
    desktop.folder.write("copied", "(1+1) é\n");
    let _owner =
        Process::start(desktop.server.command("xclip -quiet -selection clipboard").arg(desktop.folder.path("copied")));
    wait_for("the copy", || clipboard().starts_with(b"(1+1)").then_some(()));
    desktop.xdotool(
        "key ctrl+v Return mousemove --window WINDOW 400 762 mousedown 1 mousemove --window WINDOW 799 500 mouseup 1",
    );
    desktop.live.process.wait_until_it_prints("<(1+1) é>", 1);
    desktop.live.wait_until("level/value", "1");
    desktop.live.stop();
    assert_eq!(desktop.folder.run("simulate --cues night.cues").succeeds(), desktop.folder.read("live.jsonl"));
}

fn pixels(picture: &Picture) -> Vec<[u8; 3]> {
    (0..1000).flat_map(|y| (0..1300).map(move |x| picture.at(x, y))).collect()
}

#[test_needs(xvfb)]
fn a_kiosk_changes_no_pixel_for_a_broken_save_or_for_our_keys_and_ends_on_a_signal() {
    let scene = r#"<scene background="blue"><on at="0">print("start");</on><on key="k">print("still here");</on>
        <overlay><button anchor="bottom" background="red">Touch</button></overlay></scene>"#;
    let desktop = Desktop::open_on(XServer::start(""), scene, "--kiosk", &[]);
    let before = desktop
        .server
        .wait_to_see("the whole screen", |it| it.at(0, 0) == [0, 0, 255] && it.at(620, 985) == [255, 0, 0]);
    desktop.folder.write("scene.xml", "<scene><box size='big'/></scene>");
    desktop.live.process.wait_until_it_prints("scene.xml:1:", 1);
    desktop.xdotool("key F1 F5 ctrl+q k");
    desktop.live.process.wait_until_it_prints("still here", 1);
    // Each answer takes a frame, so by now a picture has been drawn.
    (0..10).for_each(|_| _ = desktop.live.ask("root/x"));
    assert!(pixels(&desktop.server.wait_to_see("the screen", |_| true)) == pixels(&before));
    assert_eq!(desktop.live.process.printed().matches("start").count(), 1);
    desktop.live.stop();
}

#[test_needs(xvfb)]
fn the_inspector_is_as_wide_on_a_dense_display_as_on_any_other() {
    let width = |dots_per_inch: u32| {
        let desktop = Desktop::open("<scene background='blue'/>", dots_per_inch, "");
        let side = 400 * dots_per_inch as usize / 96;
        desktop.wait_to_see("the window", |picture| picture.header(4) == side);
        desktop.xdotool("key F1");
        let picture = desktop.wait_to_see("the panel", |picture| picture.at(side - 3, side - 3)[2] < 60);
        (0..side).filter(|x| picture.at(*x, 2) != [0, 0, 255]).count() as f32 / side as f32
    };
    wait_for("equal widths", || ((width(96) - width(192)).abs() < 0.02).then_some(()));
}

#[test_needs(xvfb)]
fn a_number_that_is_dragged_in_the_inspector_is_set_and_recorded() {
    let desktop =
        Desktop::open("<scene background='blue'><scalar id='gain' value='1'/></scene>", 96, "--record night.cues");
    desktop.xdotool("key F1");
    desktop.wait_to_see("the panel", |picture| picture.at(395, 5)[2] < 60);
    wait_for("the edit", || {
        let to = |x| format!("mousemove --window WINDOW {x} 210 sleep 0.3");
        desktop.xdotool(&format!("{} mousedown 1 sleep 0.3 {} {} mouseup 1", to(185), to(205), to(285)));
        (desktop.live.ask("root/gain").parse::<f64>().unwrap() > 1.5).then_some(())
    });
    assert!(desktop.folder.read("night.cues").contains("assign root gain "));
}

#[test]
fn the_inspector_names_a_part_that_has_no_id_by_its_number() {
    passes("<node id='n'><box/><sphere/></node>", "1 assign n @2.radius 3\n1 expect n:bounds[4] == 3");
}
