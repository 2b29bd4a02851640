//! Billboards. Unless a test has a viewpoint of its own, the camera is at (0, 0, 10).

use crate::support::{passes, passes_with};

/// A billboard with nodes at the ends of its z and y axes, whose places show how it is turned in the world.
fn sign(attributes: &str) -> String {
    format!(
        "<node id='sign' {attributes}><billboard/>
           <node id='nose' position='0 0 1'/><node id='top' position='0 1 0'/></node>"
    )
}

#[test]
fn a_billboard_faces_the_camera_and_keeps_its_position_and_scale() {
    passes(
        &sign("position='-10 0 0' rotation='10 20 30' scale='1 2 3'"),
        "1 expect sign:rotation == 0 45 0\n1 expect sign:position == -10 0 0\n1 expect sign:scale == 1 2 3",
    );
    passes(
        &sign("position='0.1 -10 0'"),
        "1 expect sign:rotation[1] == -45 within 0.01\n1 expect sign:position == 0.1 -10 0 within 0",
    );
}

#[test]
fn a_billboard_takes_the_cameras_up() {
    let rolled = "<node rotation='0 0 90'><viewpoint position='0 0 10' current='true'/></node>";
    passes(
        &format!("{rolled}{}", sign("")),
        "1 expect nose:world_position == 0 0 1\n1 expect top:world_position == -1 0 0",
    );
}

#[test]
fn a_billboard_is_right_under_a_parent_that_is_moved_turned_or_scaled() {
    passes(
        &format!("<node position='-6 0 2' rotation='20 130 70' scale='5'>{}</node>", sign("")),
        "1 expect nose:world_position == -3 0 6\n1 expect top:world_position == -6 5 2",
    );
    // In the parent's space the camera is at (3, 0, 4).
    passes(
        &format!("<node position='-6 0 -6' scale='2 1 4'>{}</node>", sign("")),
        "1 expect nose:world_position == -4.8 0 -2.8",
    );
    passes(
        &format!("<node position='-6 0 2' scale='-1 1 1'>{}</node>", sign("")),
        "1 expect nose:world_position == -5.4 0 2.8",
    );
}

#[test]
fn a_billboard_inside_another_is_picked_as_turned_in_the_same_frame() {
    // The outer one turns by 90 degrees, which puts the inner one on the camera's axis.
    passes(
        "<node id='outer' position='0 0 -10'><billboard/>
           <node id='inner' position='10 0 0'><billboard/><plane size='4'/></node></node>",
        "1 aim 1.5 0 0\n1 expect inner:hovered == false
         2 assign outer position -10 0 10\n2 assign inner position 10 0 10\n2 expect inner:hovered == true
         2 expect inner:bounds == -2 -2 0 2 2 0",
    );
}

#[test]
fn a_billboard_follows_a_camera_that_is_steered() {
    // 100 pixels are 0.6 radians.
    passes(
        &sign(""),
        "1 move 400 100\n2 press left\n3 move 300 100\n3 expect sign:rotation == 0 34.3775 0 within 0.001",
    );
}

#[test]
fn a_billboard_follows_a_camera_that_is_animated() {
    let rig =
        "<node><viewpoint current='true'/><animate attribute='position' from='0 0 10' to='20 0 10' dur='1'/></node>";
    passes(&format!("{rig}{}", sign("")), "30 expect sign:rotation == 0 45 0 within 0.001");
}

#[test]
fn a_billboard_is_picked_and_bounded_as_turned_in_the_frame_of_a_switch() {
    // Unturned, the card would be edge on to the second camera.
    passes(
        "<viewpoint id='side' position='10 0 0' look_at='0 0 0' fov='90'/>
         <node id='card'><billboard/><plane size='4'/></node>
         <script><command><trigger type='keystroke' value='k'/>
           <action><set_current_viewpoint value='side'/></action></command></script>",
        "1 move 100 400\n2 key k\n2 move 460 400\n2 expect card:hovered == true
         2 expect card:bounds == 0 -2 -2 0 2 2 within 0.001",
    );
}

#[test]
fn a_disabled_billboard_does_not_turn() {
    passes(
        &format!("<node id='group' disabled='true'>{}</node>", sign("position='-10 0 0'")),
        "2 expect sign:rotation == 0 0 0\n3 assign group disabled false\n3 expect sign:rotation == 0 45 0
         4 assign sign disabled true\n4 assign sign x 10\n5 expect sign:rotation == 0 45 0",
    );
}

#[test]
fn a_billboard_keeps_its_rotation_while_no_direction_leads_to_the_camera() {
    passes(
        &sign("position='0 0 10' rotation='1 2 3'"),
        "2 expect sign:rotation == 1 2 3\n3 assign sign x -1\n3 expect nose:world_position == 0 0 10",
    );
    passes(
        &format!("<node id='flat' scale='1 0 1'>{}</node>", sign("position='-10 0 0' rotation='1 2 3'")),
        "2 expect sign:rotation == 1 2 3\n3 assign flat scale 1\n3 expect sign:rotation == 0 45 0",
    );
}

#[test]
fn a_billboard_straight_above_the_camera_faces_down() {
    passes(&sign("position='0 5 10'"), "1 expect sign:rotation == 90 0 0");
}

#[test]
fn a_billboard_that_carries_the_camera_does_not_turn() {
    passes(
        "<node id='outer' position='-10 0 0'><billboard/>
           <node id='inner'><billboard/><viewpoint id='eye' position='3 2 1' current='true'/></node></node>",
        "5 expect outer:rotation == 0 0 0\n5 expect inner:rotation == 0 0 0
         6 assign inner eye.current false\n6 expect outer:rotation == 0 45 0",
    );
}

#[test]
fn a_still_billboard_under_a_still_camera_does_not_change() {
    passes(
        "<node rotation='10 20 30' scale='1 2 3'><node id='sign' position='1.1 2.2 3.3'><billboard/>
           <on change='rotation'>if frame > 2 { print(\"turned\"); }</on></node></node>",
        "30 expect said turned 0 times\n31 assign sign x 5\n60 expect said turned 1 times",
    );
}

#[test]
fn a_physical_billboard_still_falls() {
    passes(
        "<node id='ball' position='-10 0 0' physical='true'><billboard/><sphere/></node>",
        "30 expect ball:y == -1.23 within 0.05\n30 expect ball:rotation[2] == 45 within 1",
    );
}

#[test]
fn a_node_has_one_billboard_at_most() {
    passes("<node><billboard/><billboard/></node>", "1 expect warned \"only the first `<billboard>`\"");
}

#[test]
fn a_reload_adds_and_removes_a_billboard() {
    let scene =
        |part| format!("<scene><viewpoint position='0 0 10'/><node id='sign' position='-10 0 0'>{part}</node></scene>");
    passes_with(
        &[("with.xml", &scene("<billboard/>")), ("without.xml", &scene(""))],
        "<node id='sign' position='-10 0 0'/>",
        "2 reload with.xml\n2 expect sign:rotation == 0 45 0
         3 reload without.xml\n4 assign sign rotation 0 0 0\n5 expect sign:rotation == 0 0 0",
    );
}

#[test]
fn an_upright_billboard_turns_only_about_its_parents_y_axis() {
    let tree = |position| {
        format!(
            "<node id='tree' position='{position}' rotation='10 20 30'><billboard id='turn' upright='true'/></node>"
        )
    };
    passes(
        &tree("0 -10 0"),
        "1 expect tree:rotation == 0 0 0\n2 assign tree position -10 -7 20\n2 expect tree:rotation == 0 135 0
         3 assign tree position 0 -10 0\n3 assign tree turn.upright false\n3 expect tree:rotation == -45 0 0",
    );
    // This parent's y axis lies along the world's -x.
    passes(&format!("<node rotation='0 0 90'>{}</node>", tree("-10 4 0")), "1 expect tree:rotation == 0 45 0");
}

#[test]
fn an_upright_billboard_keeps_its_rotation_while_the_camera_is_on_its_axis() {
    passes(
        "<node id='tree' position='0 -5 10' rotation='10 20 30'><billboard upright='true'/></node>",
        "2 expect tree:rotation == 10 20 30",
    );
}
