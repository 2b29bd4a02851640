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
        &(node("new") + node("old").as_str()),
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
            r#"<host id="hall" address="9" listen_sound_messages="true"/><node id="n" {lost}><sphere id="s" radius="{radius}"/><sound id="hum" source="1"/><on key="k">me.play(); me["s.radius"] = 9; me["s.color"] = "red";</on></node>"#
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
        r#"<host id="hall" address="9" listen_sound_messages="true"/><node id="n"><box/><sound id="hum" source="1" begin="0"/><on message="sensor-mouse-out">print("bye");</on></node><node id="probe"><touchSensor/></node>"#,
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

#[test]
fn an_edited_animation_goes_on_from_its_own_start_and_one_that_is_over_stays_so() {
    let scene = |to| {
        format!(
            r#"<node id="n"><animate id="a" attribute="x" to="({to} + {{$1}})" begin="go"/><animate id="b" attribute="y" to="{to}" dur="0.1"/></node>"#
        )
    };
    edit(
        &scene(4),
        &scene(10),
        "0 receive go 2\n30 reload next\n30 expect n:position == 6 4 0\n99 expect heard n a_end 1 times\n99 expect heard n b_end 1 times",
    );
}

#[test]
fn a_timer_added_before_another_leaves_that_in_phase() {
    let timer = |word| format!(r#"<on every="1">print("{word}");</on>"#);
    edit(
        &timer("old"),
        &(timer("new") + timer("old").as_str()),
        "30 reload next\n60 expect said old\n89 expect said new 0 times\n90 expect said new",
    );
}

#[test]
fn a_computed_value_that_is_written_out_takes_the_new_value() {
    edit(
        r#"<scalar id="k" value="3"/><node id="n" position="{$root:k} 0 0"><scalar id="v" value="{$root:k}"/></node>"#,
        r#"<scalar id="k" value="3"/><node id="n"><scalar id="v" value="0"/></node>"#,
        "1 reload next\n1 expect n:x == 0\n1 expect n:v == 0",
    );
}

#[test]
fn nodes_outlive_a_parent_that_is_renamed_or_was_removed() {
    let script =
        r#"<template id="t"/><on key="k">create("t", #{ id: "made", parent: "old" }); node["gone"].remove();</on>"#;
    edit(
        &format!(r#"{script}<node id="old"/><node id="gone"><node id="child"/></node>"#),
        &format!(r#"{script}<node id="new"/><node id="gone"/><node id="child"/>"#),
        "1 key k\n2 reload next\n2 expect made:x == 0\n2 expect child:x == 0",
    );
}

#[test]
fn a_persisted_value_waits_for_its_node_and_outlasts_a_restart() {
    let kept = r#"<node id="n"><scalar id="v" persist="true"/><terminationScript><command><action><set_node_scalar_value id="v" value="1" operator="+="/></action></command></terminationScript></node>"#;
    passes_with(
        &[("without", "<scene/>"), ("with", &format!(r#"<scene><node id="group">{kept}</node></scene>"#))],
        kept,
        "1 receive /node/n/v 7\n2 reload without\n3 reload with\n3 expect n:v == 7\n4 restart\n4 expect n:v == 8",
    );
}

#[test]
fn equal_animations_of_one_node_each_follow_their_own_edit() {
    let node = |to: &str| {
        format!(
            "<node id='n'><repeat id='j' end='2'><animate attribute='x' to='{to}' dur='0.05' begin='0.1'/></repeat></node>"
        )
    };
    let edited = format!("<scene>{}</scene>", node("{#j}"));
    passes_with(&[("edited.xml", &edited)], &node("1"), "2 reload edited.xml\n20 expect n:x == 2");
}
