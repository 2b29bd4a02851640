//! What a reload keeps and what it takes from the file.

use crate::support::{CAMERA, passes_with};

/// The cues reload with `reload next`.
#[track_caller]
fn edit(before: &str, after: &str, cues: &str) {
    passes_with(&[("next", &format!("<scene>{CAMERA}\n{after}</scene>"))], before, cues);
}

#[test]
fn a_unique_id_is_followed_to_a_new_parent() {
    edit(
        r#"<node id="a"><node id="b"><scalar id="v"/></node></node><node id="gone"><node id="c"/></node>"#,
        r#"<node id="group" position="0 1 0"><node id="b"><scalar id="v"/><node id="a"/></node><node id="c"/></node>"#,
        "1 receive /node/b/v 7\n1 receive /node/[ac]/x 2\n2 reload next\n2 expect b:v == 7\n2 expect b/a:world_position == 2 1 0\n2 expect group/c:x == 2",
    );
}

#[test]
fn unnamed_siblings_are_known_by_content_and_then_by_order() {
    let node = |shape: &str, word: &str| {
        format!(r#"<node>{shape}<on key="k">me.y += {word}; print(`{word} ${{me.y}}`);</on></node>"#)
    };
    edit(
        &[node("<box/>", "1"), node("<sphere/>", "10")].concat(),
        &[node("<sphere/>", "10"), node("<cone/>", "1"), node("<plane/>", "100")].concat(),
        "1 key k\n2 reload next\n3 key k\n3 expect said \"10 20\"\n3 expect said \"1 2\"\n3 expect said \"100 100\"",
    );
}

#[test]
fn only_new_nodes_are_initialized() {
    let node = |id| {
        format!(
            r#"<node id="{id}"><initializationScript><command><action><write_console value="{id}"/></action></command></initializationScript><on at="0">print("at {id}");</on></node>"#
        )
    };
    edit(
        &node("old"),
        &(node("new") + &node("old")),
        "5 reload next\n9 expect said *old 2 times\n9 expect said *new 2 times",
    );
}

#[test]
fn timers_keep_their_phase_and_pending_actions_still_come() {
    let scene = |word| {
        format!(
            r#"<on every="0.5">print("{word}");</on><on key="d">after(1, "late");</on><node id="n"><animate attribute="x" to="6" dur="1"/></node>"#
        )
    };
    edit(
        &scene("tick"),
        &scene("tock"),
        "1 key d\n40 reload next\n50 expect n:x == 5\n59 expect said tock 0 times\n60 expect said tock 1 times\n61 expect said tick 1 times\n61 expect heard root late 1 times",
    );
}

#[test]
fn an_edited_animation_takes_up_where_it_would_be() {
    let scene = |to| format!(r#"<node id="n"><animate attribute="x" from="0" to="{to}" repeat="forever"/></node>"#);
    edit(&scene(1), &scene(10), "90 reload next\n90 expect n:x == 5");
}

#[test]
fn created_nodes_stay_and_take_their_new_template_and_removed_ones_stay_away() {
    let scene = |word| {
        format!(
            r#"<template id="t"><on key="k">print(`{word} ${{me.x}}`);</on></template><node id="old"/><on key="c">create("t", #{{ x: 3 }}); node["old"].remove();</on><on key="q">print("old" in node);</on>"#
        )
    };
    edit(
        &scene("was"),
        &scene("is"),
        "1 key c\n2 reload next\n3 key k\n3 key q\n3 expect said \"is 3\" 1 times\n3 expect said false",
    );
}

#[test]
fn a_part_keeps_what_scripts_changed_unless_the_author_did() {
    let scene = |radius, lost| {
        format!(
            r#"<node id="n" {lost}><sphere id="s" radius="{radius}"/><sound id="hum"/><on key="k">me.play(); me["s.radius"] = 9; me["s.color"] = "red";</on></node>"#
        )
    };
    edit(
        &scene(1, "testable='false'"),
        &scene(2, ""),
        "1 key k\n2 reload next\n2 expect n:s.radius == 2\n2 expect n:s.color == red\n2 expect n:testable == true\n3 expect played n * 1 times",
    );
}

#[test]
fn a_deleted_node_hears_its_closing_messages() {
    edit(
        r#"<node id="n"><box/><sound id="hum" begin="0"/><on message="sensor-mouse-out">print("bye");</on></node><node id="probe"><touchSensor/></node>"#,
        r#"<node id="probe"><touchSensor/></node>"#,
        "1 aim n\n1 press right\n2 reload next\n2 expect said bye\n2 expect heard n sensor-mouse-end-catch 1 times\n2 expect heard n sensor-touchSensor-out 1 times\n2 expect played n \"stop hum\"",
    );
}

#[test]
fn the_camera_stays_where_it_was_steered() {
    let scene = r#"<node id="dot" position="1 0 0"><plane size="0.2"/></node>"#;
    edit(
        scene,
        &format!("{scene}<node/>"),
        "1 wheel 6.5788\n2 reload next\n2 move 480 400\n2 expect dot:hovered == true",
    );
}

#[test]
fn a_restart_begins_the_reloaded_scene_from_frame_zero() {
    edit(
        r#"<node id="n"/>"#,
        r#"<node id="n"><on at="0.5">print(frame);</on></node>"#,
        "1 receive /node/n/x 4\n2 reload next\n40 restart\n40 expect n:x == 0\n70 expect said 30 2 times",
    );
}
