//! The timeline and write-back, in a real window.
#![cfg(target_os = "linux")]

use test_tools::test_needs;

use crate::support::{CAMERA, Desktop, Picture, wait_for};

/// The window is 900 by 600, so the point (x, y, 0) is at (450 + 30x, 300 - 30y).
fn open(content: &str) -> Desktop {
    let desktop =
        Desktop::open(&format!("<scene background='blue'>{CAMERA}{content}</scene>"), 96, "--record take.cues");
    desktop.xdotool("windowsize WINDOW 900 600 key F1");
    desktop.wait_to_see("the panels", |picture| picture.header(4) == 900 && picture.at(5, 595)[2] < 60);
    desktop
}

/// A panel must have seen the pointer for a frame or two before it takes a click as its own.
fn click_until(desktop: &Desktop, place: &str, condition: impl Fn() -> bool) {
    wait_for(&format!("a click at {place} to work"), || {
        desktop.xdotool(&format!("mousemove --window WINDOW {place} sleep 0.3 click 1 sleep 0.7"));
        condition().then_some(())
    });
}

fn picture(desktop: &Desktop) -> Picture {
    desktop.wait_to_see("anything", |_| true)
}

#[test_needs(xvfb)]
fn a_key_in_the_past_plays_again_through_a_saved_script_and_becomes_a_test() {
    let script = |color| format!("<scalar id='n'/><on key='k'>me.n += 1; me.background = \"{color}\";</on>");
    let desktop = open(&script("red"));
    desktop.xdotool("sleep 0.3 key k");
    desktop.wait_to_see("the key", |picture| picture.at(50, 50) == [255, 0, 0]);
    click_until(&desktop, "11 575", || picture(&desktop).at(50, 50) == [0, 0, 255]);
    desktop.folder.write("scene.xml", desktop.folder.read("scene.xml").replace(&script("red"), &script("lime")));
    desktop.wait_to_see("the same key again", |picture| picture.at(50, 50) == [0, 255, 0]);
    click_until(&desktop, "377 537", || desktop.folder.read("scene-test-1.cues").contains("expect root:n == 1"));
    desktop.folder.run("test scene-test-1.cues").succeeds();
    desktop.live.wait_until("root/n", "1");
    assert!(desktop.folder.read("take.cues").contains(" rewind 0\n"));
}

#[test_needs(xvfb)]
fn a_handle_moves_a_paused_node_and_ctrl_s_and_ctrl_z_reach_the_file() {
    const RED_KNOB: [u8; 3] = [240, 70, 70];
    let desktop = open("<node id='card' position='-5 0 0'><plane size='2'/></node>");
    let before = desktop.folder.read("scene.xml");
    desktop.xdotool("mousemove --window WINDOW 635 20 sleep 0.3 click 1 sleep 0.3");
    desktop.xdotool("mousemove --window WINDOW 315 315 sleep 0.3 click 1 sleep 0.3");
    click_until(&desktop, "589 40", || picture(&desktop).at(380, 303) == RED_KNOB);
    let to = |x| format!("mousemove --window WINDOW {x} 300 sleep 0.4");
    desktop.xdotool(&format!("{} mousedown 1 sleep 0.4 {} {} mouseup 1", to(380), to(410), to(440)));
    desktop.wait_to_see("the node to follow", |picture| picture.at(440, 303) == RED_KNOB);
    desktop.xdotool("key ctrl+s");
    desktop.live.process.wait_until_it_prints("reloaded", 1);
    assert_eq!(desktop.folder.read("scene.xml"), before.replace("-5 0 0", "-3 0 0"));
    desktop.xdotool("key ctrl+z");
    desktop.wait_to_see("the node to go back", |picture| picture.at(380, 303) == RED_KNOB);
    assert_eq!(desktop.folder.read("scene.xml"), before);
}
