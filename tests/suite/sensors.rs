use crate::support::{on_key, passes};

#[test]
fn a_tie_goes_to_the_later_shape_even_of_a_parent() {
    passes(
        r#"<node id="a"><plane size="4"/></node><node id="b"><node id="c"><plane size="2"/></node><plane size="0.5"/></node>"#,
        "1 move 430 400\n1 expect c:hovered == true\n2 move 400 400\n2 expect b:hovered == true\n3 move 460 400\n3 expect a:hovered == true",
    );
}

#[test]
fn from_inside_a_box_things_in_it_come_first() {
    passes(
        r#"<node id="room"><box size="30"/></node><node id="vase"><box/></node>"#,
        "1 move 400 400\n1 expect vase:hovered == true\n2 move 100 100\n2 expect room:hovered == true",
    );
}

#[test]
fn a_compound_is_hovered_once_and_dragged_whole() {
    passes(
        r#"<node id="car" compound="true"><node id="left" position="-1 0 0"><plane size="2"/></node><node id="right" position="1 0 0"><plane size="2"/></node></node>"#,
        "1 move 360 400\n2 move 440 400\n3 press right\n4 move 480 360
         4 expect heard car sensor-mouse-in 1 times\n4 expect heard right sensor-mouse-in 0 times
         4 expect car:position == 1 1 0\n4 expect right:position == 1 0 0\n4 expect car:caught == true",
    );
}

#[test]
fn a_click_and_a_whole_drag_can_share_one_frame() {
    passes(
        r#"<node id="card"><plane/></node>"#,
        "1 move 400 400\n1 press right\n1 move 480 400\n1 release right\n1 move 100 100\n1 press left\n1 release left
         1 expect card:position == 2 0 0\n1 expect heard card sensor-mouse-catch 1 times\n1 expect heard card sensor-mouse-end-catch 1 times",
    );
}

#[test]
fn a_held_node_stays_under_the_pointer_while_its_parent_moves() {
    passes(
        r#"<node id="belt" scale="-2 1 1"><animate attribute="rotation" to="0 0 90" dur="1"/><node id="card" position="1 0 0"><plane size="0.5"/></node></node>"#,
        "0 aim card\n0 press right\n70 expect card:world_position == -2 0 0\n70 expect card:position == 0 2 0",
    );
}

#[test]
fn a_pad_keeps_to_its_plane_and_its_corners() {
    passes(
        r#"<node id="puck" position="0 -2 0" drag_plane="xz" drag_min="-1 0 -3" drag_max="1 0 3"><box size="0.01"/></node>"#,
        "1 aim puck\n2 press right\n3 aim 0.5 -2 2\n3 expect puck:position == 0.5 -2 2 within 0.03\n4 aim 5 -2 -9\n4 expect puck:position == 1 -2 -3",
    );
}

#[test]
fn a_disabled_node_answers_its_closing_messages_and_then_nothing() {
    passes(
        r#"<node id="lamp"><box/><on message="sensor-mouse-out">me.send("bye");</on><on message="bye">print("bye");</on><on key="k">print("key");</on></node>
           <on key="d">node["lamp"].disabled = true; node["lamp"].send("late");</on><on key="e">node["lamp"].disabled = false;</on>"#,
        "1 move 400 400\n1 press left\n2 key d\n2 expect said bye 1 times\n2 expect heard lamp sensor-mouse-end-catch 1 times
         3 key k\n3 release left\n3 expect said key 0 times\n3 expect heard lamp late 0 times\n3 expect heard lamp sensor-mouse-end-catch 1 times
         4 key e\n4 expect heard lamp sensor-mouse-in 2 times",
    );
}

#[test]
fn only_a_press_that_catches_nothing_steers_the_camera() {
    // A quarter turn about the origin brings the node at z = 4 from the middle to the side.
    passes(
        r#"<node id="near" position="0 0 4"><box/></node><node id="pivot"><box/></node>"#,
        "1 move 400 400\n1 press left\n2 move 662 400\n2 release left\n3 move 400 400\n3 expect near:hovered == true
         4 move 100 100\n4 press left\n5 move 362 100\n6 release left\n7 move 400 400\n7 expect pivot:hovered == true
         8 move 560 400\n8 expect near:hovered == true",
    );
}

#[test]
fn the_wheel_zooms_and_the_right_button_pans() {
    passes(
        r#"<node id="dot" position="1 0 0"><plane size="0.2"/></node>"#,
        "1 wheel 6.5788\n1 move 480 400\n1 expect dot:hovered == true
         2 move 100 100\n2 press right\n3 move 100 200\n4 release right\n5 move 480 500\n5 expect dot:hovered == true",
    );
}

#[test]
fn with_no_viewpoint_the_whole_scene_is_in_view_at_any_size() {
    for (size, window) in [(0.001, "300 900"), (5000.0, "900 300")] {
        let scene = format!(
            r#"<scene scale="{size}"><node id="a" position="-4 3 -2"><box/></node><node id="b" position="4 -3 2"><box/></node></scene>"#
        );
        let cues = format!("size {window}\n1 aim a\n1 expect a:hovered == true\n2 aim b\n2 expect b:hovered == true\n");
        crate::support::Folder::with(&[("s.xml", &scene), ("s.cues", &cues)]).run("test").succeeds();
    }
}

#[test]
fn picks_follow_a_resize_and_a_change_of_viewpoint() {
    passes(
        &format!(
            r#"<node id="dot" position="5 0 0"><plane size="0.2"/><viewpoint id="close" position="0 0 2"/></node>{}"#,
            on_key("v", &[r##"<set_current_viewpoint value="#close"/>"##])
        ),
        "1 resize 1000 400\n1 move 600 200\n1 expect dot:hovered == true\n2 key v\n2 expect dot:hovered == false\n3 move 500 200\n3 expect dot:hovered == true",
    );
}

#[test]
fn a_view_volume_sets_the_projection() {
    let narrow =
        r#"<set_user_attribute_value><user><view_volume left="-2" right="2"/></user></set_user_attribute_value>"#;
    passes(
        &format!(
            r#"<user><view_volume type="ortho" left="-4" right="4" bottom="-4" top="4"/></user><node id="dot" position="1 0 -50"><plane size="0.1"/></node>{}"#,
            on_key("n", &[narrow])
        ),
        "1 move 500 400\n1 expect dot:hovered == true\n2 key n\n2 move 600 400\n2 expect heard dot sensor-mouse-out 0 times",
    );
}

#[test]
fn the_buttons_can_be_chosen() {
    let choose = r#"<set_environment_attribute_value><window mouse_drag_button="left_button" mouse_active_selection="middle_button"/></set_environment_attribute_value>"#;
    passes(
        &format!(r#"<node id="card"><plane/></node>{}"#, on_key("b", &[choose])),
        "1 key b\n1 move 400 400\n2 click right\n4 expect heard card sensor-mouse-catch 0 times\n5 click middle\n7 press left\n8 move 440 400
         8 expect card:x == 1\n8 expect heard card sensor-mouse-catch 2 times",
    );
}

#[test]
fn a_touch_sensor_takes_the_nearest_centre_or_all_but_never_itself() {
    passes(
        r#"<node id="probe"><box/><touchSensor x1="0.4" radius="0.2"/><touchSensor select="all" sensor-touchSensor-in="near" message_out="far"/></node>
           <node id="hall"><box size="9"/><on message="near">print(event.other);</on></node><node id="desk" position="1 0 0"><box/></node>
           <on key="r">node["probe"].remove();</on>"#,
        "1 expect heard desk sensor-touchSensor-in 0 times\n1 expect heard hall sensor-touchSensor-in 1 times\n1 expect heard probe * 0 times
         2 receive /node/probe/x 0.6\n2 expect heard hall sensor-touchSensor-out 1 times\n2 expect heard desk sensor-touchSensor-in 1 times
         2 expect heard desk near 1 times\n2 expect said probe 1 times
         3 key r\n3 expect heard hall far 1 times\n3 expect heard desk far 1 times\n3 expect heard desk sensor-touchSensor-out 1 times",
    );
}

#[test]
fn an_exact_shape_is_touched_only_at_or_in_its_surface() {
    passes(
        r#"<node id="ring" pick="shape"><torus radius="2" tube="0.5"/></node>"#,
        "1 receive /sensor/head 0 0 0\n1 expect heard ring sensor-head-in 0 times\n2 receive /sensor/head 2 0.1 0\n2 expect heard ring sensor-head-in 1 times
         3 receive /sensor/head\n3 expect heard ring sensor-head-out 1 times",
    );
}

#[test]
fn a_laser_rides_on_its_node_and_ignores_it() {
    passes(
        r#"<node id="wand" rotation="0 -90 0"><box/><laser/></node><node id="target" position="5 0 0"><box/></node>"#,
        "1 expect heard target sensor-laser-in 1 times\n2 receive /sensor/laser/button 1\n3 receive /node/wand/rotation 0 0 0
         3 expect heard target sensor-laser-out 1 times\n3 expect target:caught == true\n4 receive /sensor/laser/button false\n4 expect target:caught == false",
    );
}

#[test]
fn the_pointer_meets_only_what_lies_beyond_the_near_plane() {
    for (shape, hovered) in [("<box size='0.5'/>", "far"), ("<box size='0.5 0.5 3'/>", "close")] {
        passes(
            &format!(
                "<viewpoint position='0 0 10' near='2' current='true'/><node id='close' position='0 0 8.4'>{shape}</node>
                <node id='far'><box/></node>"
            ),
            &format!("1 move 400 400\n1 expect {hovered}:hovered == true"),
        );
    }
}

#[test]
fn a_drag_that_is_seen_edge_on_stays_close() {
    let cases =
        [("0.2 0 10", "drag_axis='z'", "392 400", "399 400"), ("0 0.2 10", "drag_plane='xz'", "400 408", "400 401")];
    for (eye, rule, from, to) in cases {
        passes(
            &format!("<viewpoint position='{eye}' fov='90' current='true'/><node id='it' {rule}><box/></node>"),
            &format!(
                "1 move {from}\n2 press right\n3 move {to}\n9 expect it:z == -3.3 within 0.3\n10 move {from}\n10 expect it:z == 0 within 0.01"
            ),
        );
    }
}
