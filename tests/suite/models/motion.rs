//! The animations, skins, morph targets and nodes of models.

use std::f32::consts::FRAC_1_SQRT_2;
use std::process::Command;

use glam::{Mat4, Vec3};
use serde_json::json;
use test_tools::test_needs;

use super::Gltf;
use crate::support::{Folder, Output, in_repository, passes, passes_with, python};

/// A band 0.4 m wide from y = 0 to 2, whose top half follows the joint `lower` at y = 1. `Bend` takes that joint a
/// quarter turn about z in a second, and `Slide` moves the joint `upper` 4 m along x.
pub fn arm() -> Gltf {
    let mut file = Gltf(json!({"asset": {"version": "2.0"}}));
    let positions = [0.0, 1.0, 2.0].map(|y| [[-0.2, y, 0.0], [0.2, y, 0.0]]);
    let weights = [0.0, 0.5, 1.0].map(|lower| [[1.0 - lower, lower, 0.0, 0.0]; 2]);
    let attributes = json!({
        "POSITION": file.floats(positions.as_flattened()),
        "JOINTS_0": file.floats(&[[0.0, 1.0, 0.0, 0.0]; 6]),
        "WEIGHTS_0": file.floats(weights.as_flattened()),
    });
    let unbind = file.floats(&[Vec3::ZERO, Vec3::NEG_Y].map(|shift| Mat4::from_translation(shift).to_cols_array()));
    file.0["meshes"] = json!([{"primitives": [{"attributes": attributes, "mode": 5}]}]);
    file.0["skins"] = json!([{"joints": [0, 1], "inverseBindMatrices": unbind}]);
    file.0["nodes"] = json!([
        {"name": "upper", "children": [1]},
        {"name": "lower", "translation": [0, 1, 0]},
        {"name": "sleeve", "mesh": 0, "skin": 0},
    ]);
    let turn = [[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2]];
    file.animate("Bend", json!({"node": 1, "path": "rotation"}), "LINEAR", &turn);
    file.animate("Slide", json!({"node": 0, "path": "translation"}), "LINEAR", &[[0.0; 3], [4.0, 0.0, 0.0]]);
    file
}

#[track_caller]
fn arm_passes(attributes: &str, inside: &str, cues: &str) {
    let scene = format!("<node id='it'><mesh id='m' href='arm.gltf' {attributes}>{inside}</mesh></node>");
    passes_with(&[("arm.gltf", &arm().text())], &scene, cues);
}

#[test]
fn an_animation_loops_from_its_time_at_its_speed() {
    arm_passes(
        "animation='Slide' time='0.25' speed='0.5'",
        "",
        "0 expect it:bounds == 0.8 0 0 1.2 2 0\n1s expect it:bounds[1] == 2.8\n2s expect it:m.time == 0.25
         2s expect heard it m_end 0 times",
    );
}

#[test]
fn an_animation_that_does_not_loop_ends_once_in_either_direction() {
    arm_passes(
        "animation='Bend' looping='false'",
        "",
        "59 expect heard it m_end 0 times\n60 expect heard it m_end 1 times\n90 expect it:bounds == -1 0 0 0.2 1.2 0
         90 expect heard it m_end 1 times\n91 receive /node/it/m.speed -2\n120 expect it:m.time == 0
         130 expect heard it m_end 2 times",
    );
}

#[test]
fn another_animation_starts_at_0_and_an_unknown_one_is_refused() {
    arm_passes(
        "animation='Bend'",
        "",
        "21 receive /node/it/m.animation Bend\n30 expect it:m.time == 0.5
         31 receive /node/it/m.animation 2\n45 expect it:bounds == 0.8 0 0 1.2 2 0
         46 receive /node/it/m.animation Slid\n46 expect warned \"has no animation `Slid`\"\n60 expect it:m.time == 0.5",
    );
}

#[test]
fn keys_blend_by_steps_lines_and_splines() {
    let mut file = Gltf::card(json!({}));
    let (target, [rest, moved]) = (json!({"node": 0, "path": "translation"}), [[0.0; 3], [4.0, 0.0, 0.0]]);
    file.animate("step", target.clone(), "STEP", &[rest, moved]);
    file.animate("line", target.clone(), "LINEAR", &[rest, moved]);
    file.animate("spline", target, "CUBICSPLINE", &[rest, rest, [0.0, 8.0, 0.0], rest, moved, rest]);
    // The second key is the first turned by 120 degrees, and written with the other sign.
    file.animate(
        "turn",
        json!({"node": 0, "path": "rotation"}),
        "LINEAR",
        &[[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, -0.866_025, -0.5]],
    );
    let expected = [
        ("step", "position == 0 0 0"),
        ("line", "position == 1 0 0"),
        ("spline", "position == 0.625 1.125 0"),
        ("turn", "rotation == 0 0 30"),
    ];
    for (name, expectation) in expected {
        let scene = format!("<node><mesh href='a.gltf' nodes='true' animation='{name}'/></node>");
        passes_with(&[("a.gltf", &file.text())], &scene, &format!("15 expect card:{expectation} within 0.001"));
    }
}

#[test]
fn morph_targets_follow_the_file_then_its_animation_then_the_scene() {
    let mut file = Gltf::card(json!({}));
    let targets = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]].map(|shift| json!({"POSITION": file.floats(&[shift; 4])}));
    file.0["meshes"][0]["primitives"][0]["targets"] = json!(targets);
    file.0["meshes"][0]["weights"] = json!([0.5, 0]);
    file.animate("Rise", json!({"node": 0, "path": "weights"}), "LINEAR", &[[0.0], [0.0], [0.0], [2.0]]);
    for nodes in [false, true] {
        let node = |id, more| format!("<node id='{id}'><mesh href='a.gltf' nodes='{nodes}' {more}/></node>");
        passes_with(
            &[("a.gltf", &file.text())],
            &[node("a", ""), node("b", "animation='Rise'"), node("c", "animation='Rise' weights='3'")].concat(),
            "30 expect a:bounds == -3.5 -4 0 4.5 4 0\n30 expect b:bounds == -4 -3 0 4 5 0\n30 expect c:bounds == -1 -3 0 7 5 0",
        );
    }
}

#[test]
fn each_joint_is_clicked_by_its_part_of_the_skin_and_bends_that_when_moved() {
    arm_passes(
        "nodes='true'",
        "<node id='*er'><on message='sensor-mouse-catch'>print(me.id);</on></node>
         <node id='lower'><node id='ring' position='0 1 0'/></node>",
        "1 aim 0 0.3 0\n2 click left\n2 expect said upper\n4 aim 0 1.8 0\n5 click left\n5 expect said lower
         7 receive /node/lower/rotation 0 0 90\n7 expect it:bounds == -1 0 0 0.2 1.2 0\n7 expect ring:world_position == -1 1 0
         8 aim -0.8 1 0\n9 press right\n10 aim -2.8 1 0\n10 expect it:bounds[1] == -3 within 0.01\n10 expect upper:bounds[1] < -1",
    );
}

#[test]
fn an_animation_leaves_alone_what_it_does_not_move_and_puts_back_what_it_did() {
    arm_passes(
        "nodes='true' animation='Slide'",
        "<node id='lower' rotation='0 0 45'/>",
        "30 expect upper:x == 2\n30 expect lower:rotation == 0 0 45\n31 receive /node/it/m.animation Bend
         60 expect upper:x == 0\n60 expect lower:rotation == 0 0 45 within 0.001\n70 expect lower:rotation == 0 0 60 within 0.001
         71 receive /node/lower/disabled true\n72 expect lower:disabled == true",
    );
}

#[test]
fn nodes_stand_where_the_plain_model_does_at_any_size_and_axes() {
    for nodes in [false, true] {
        arm_passes(
            &format!("nodes='{nodes}' size='4' up='z' handedness='left' animation='Bend' time='1' speed='0'"),
            "",
            "0 expect it:bounds == -2 0 -2 0.4 0 0.4\n1 receive /node/it/m.size 2\n1 expect it:bounds == -1 0 -1 0.2 0 0.2",
        );
    }
}

#[test]
fn copies_play_by_themselves_and_survive_the_loss_of_a_joint() {
    passes_with(
        &[("arm.gltf", &arm().text())],
        "<template id='arm'><mesh href='arm.gltf' nodes='true' animation='*'/></template>
         <on at='0'>create(\"arm\", #{ id: \"early\" });</on>
         <on at='0.5'>create(\"arm\", #{ id: \"late\" }); node[\"lower\"].remove();</on>",
        "45 expect early:bounds[2] == 0\n45 expect early:bounds[1] == 2.8\n45 expect late:bounds[4] < 1.5",
    );
}

#[test]
fn a_reload_keeps_the_time_and_may_switch_to_nodes_and_back() {
    let scene =
        |more| format!("<scene><node id='it'><mesh id='m' href='arm.gltf' animation='Slide' {more}/></node></scene>");
    let (slow, plain) = (scene("nodes='true' speed='0.5'"), scene("speed='0' time='0.25'"));
    passes_with(
        &[("arm.gltf", &arm().text()), ("slow.xml", &slow), ("plain.xml", &plain)],
        "<node id='it'><mesh id='m' href='arm.gltf' animation='Slide' nodes='true'/></node>",
        "31 reload slow.xml\n60 expect upper:x == 3\n60 expect it:bounds[1] == 2.8
         61 reload plain.xml\n61 expect it:bounds == 0.8 0 0 1.2 2 0\n62 reload slow.xml\n91 expect it:bounds[1] == 0.8",
    );
}

#[test]
fn a_moving_node_of_a_model_pushes_bodies() {
    let mut file = Gltf::card(json!({}));
    file.animate("Push", json!({"node": 0, "path": "translation"}), "LINEAR", &[[0.0; 3], [0.0, 0.0, 2.0]]);
    passes_with(
        &[("a.gltf", &file.text())],
        "<physics gravity='0 0 0'/><node><mesh href='a.gltf' nodes='true' animation='Push' looping='false'/></node>
         <node id='ball' position='0 0 1' physical='true'><sphere radius='0.5'/></node>",
        "1s expect ball:z > 2.3",
    );
}

#[test]
fn an_animation_tells_its_duration_and_starts_at_its_end_when_played_backwards() {
    arm_passes(
        "animation='Slide' speed='-1' looping='false'",
        "",
        "0 expect it:m.duration == 1\n15 expect it:m.time == 0.75",
    );
    arm_passes(
        "animation='Slide' duration='2'",
        "",
        "0 expect warned \"can only be read\"\n0 expect it:m.duration == 1",
    );
}

#[test]
fn the_parts_of_one_model_do_not_collide_with_each_other() {
    passes_with(
        &[("arm.gltf", &arm().text())],
        "<ground y='-9'/><node><mesh href='arm.gltf' nodes='true' animation='Bend'/></node>",
        "1s expect heard upper collision_start 0 times\n1s expect heard lower collision_start 0 times",
    );
}

#[test]
fn a_node_with_no_name_or_a_shared_one_can_still_be_reached() {
    let mut file = arm();
    file.add("nodes", json!({"translation": [7, 0, 0]}));
    file.add("nodes", json!({"name": "lower"}));
    passes_with(
        &[("arm.gltf", &file.text())],
        "<mesh href='arm.gltf' nodes='true'><node id='node3' state='nameless'/><node id='lower@2' state='second'/></mesh>",
        "0 expect node3:x == 7\n0 expect node3:state == nameless\n0 expect lower@2:state == second\n0 expect lower:state != second",
    );
}

#[test]
fn what_a_model_does_not_have_is_a_warning() {
    for (attributes, inside, words) in [
        ("animation='Bent'", "", "has no animation `Bent`"),
        ("weights='1'", "", "more weights than"),
        ("point_size='1'", "", "a model with no points"),
        ("", "<node id='lower'/>", "has no nodes to add to"),
        ("nodes='true'", "<node id='lowr'/>", "has no node `lowr`"),
    ] {
        arm_passes(attributes, inside, &format!("0 expect warned \"{words}\"\n0 expect it:bounds[5] == 2"));
    }
    let files = [("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")];
    let cues = "0 expect warned \"only a glTF file has nodes\"\n0 expect warned \"has no animations\"";
    passes_with(&files, "<node><mesh href='a.obj' nodes='true' animation='Walk'/></node>", cues);
}

#[test]
fn a_viewpoint_with_a_height_sees_near_and_far_things_alike() {
    passes(
        "<viewpoint position='0 0 9' height='4' current='true'/><node id='far' position='1 0 -50'><box size='0.2'/></node>",
        "1 move 600 400\n1 expect heard far sensor-mouse-in",
    );
}

#[test_needs(python_osc)]
fn the_walker_is_what_its_script_writes() {
    let folder = Folder::with(&[]);
    Output::of(Command::new(python()).arg(in_repository("examples/walker.py")).arg(folder.path("a.glb"))).succeeds();
    assert!(
        std::fs::read(folder.path("a.glb")).unwrap()
            == std::fs::read(in_repository("scenes/graphics/walker.glb")).unwrap()
    );
}
