//! Keys that are held and let go, and the stamps of inputs.

use crate::support::{hangs_on, passes};

#[test]
fn a_held_key_repeats_unless_its_handler_declines_and_goes_up_once() {
    hangs_on(
        "repeat",
        r#"<scene><on key='a' repeat='false'>print("first");</on><on key='a'>print(event.repeat);</on>
           <on key_up='a'>print(`up ${key_held("a")}`);</on></scene>"#,
        "1 keydown a\n2 keydown a\n3 keydown a\n3 expect said up* 0 times\n4 keyup a\n5 keyup a\n5 expect said first 1 times
         5 expect said false 1 times\n5 expect said true 2 times\n5 expect said \"up false\" 1 times",
    );
}

#[test]
fn any_takes_what_is_typed_but_not_the_keys_of_the_window() {
    passes(
        r#"<scalar id="typed" type="string"/><on key="any">me.typed += event.key + ",";</on>"#,
        "1 type \"Hi 5\"\n2 key f1\n2 key f5\n3 key f2\n3 expect root:typed == H,i,space,5,f2,",
    );
}

#[test]
fn a_stamp_is_finer_than_a_frame_and_reaches_what_a_click_or_a_message_leads_to() {
    let say = "print((event.stamp * 1000.0).round());";
    passes(
        &format!(
            r#"<on key="k">{say}</on><on osc="/hit">{say}</on><node id="pad"><box/><on message="sensor-mouse-catch">{say}</on></node>"#
        ),
        "31+0.004 key k\n31 expect said 504\n60 key k\n60 expect said 1000\n61-0.002 receive /hit\n61 expect said 998
         70 aim pad\n121+0.007 press left\n121 expect said 2007",
    );
}

#[test]
fn a_script_reads_the_seed_and_the_count_of_late_pictures() {
    passes(
        r#"<on key="k">print(`${config("seed")} ${config("late_frames")}`);</on>"#,
        "seed 42\n1 late 1\n2 late 2\n3 key k\n3 expect said \"42 3\"",
    );
}

#[test]
fn each_wildcard_gives_what_it_matched() {
    passes(
        r#"<on osc="/deck/*/fader?">print(event.matches[0] + "|" + event.matches[1]); me.send("cue-twelve");</on>
           <on message="cue-*">print(event.matches[0]);</on>"#,
        "1 receive /deck/left/fader3 0.5\n1 expect said left|3\n1 expect said twelve",
    );
}

#[cfg(target_os = "linux")]
#[test_tools::test_needs(xvfb)]
fn a_real_key_is_held_from_its_press_to_its_release() {
    let scene = r#"<scene navigation="none"><scalar id="held" type="bool"/><scalar id="story" type="string"/>
        <on every="frame">me.held = key_held("d");</on>
        <on key="any" repeat="false">me.story += "+" + event.key;</on><on key_up="any">me.story += "-" + event.key;</on></scene>"#;
    let desktop = crate::support::Desktop::open(scene, 96, "");
    desktop.xdotool("keydown d");
    desktop.live.wait_until("root/held", "true");
    desktop.xdotool("key Left keyup d");
    desktop.live.wait_until("root/held", "false");
    desktop.live.wait_until("root/story", "+d+left-left-d");
}
