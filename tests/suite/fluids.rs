//! Fluids among the nodes of a scene. The solver's unit tests compare it with known results.

use test_tools::test_needs;

use crate::pictures::{shoot, shoot_with};
use crate::support::{CAMERA, Folder, Output, passes, passes_with};

const AIR: &str = "<node id='air'><fluid id='box' size='2' resolution='16' fade='0'/></node>";
const TANK: &str = "<node id='tank'><fluid id='box' kind='water' size='2' resolution='14'/></node>";

#[test]
fn an_emitter_rides_on_its_node_and_is_set_like_any_part() {
    passes(
        &format!("{AIR}<node id='pipe' position='5 0 0' rotation='0 0 90'><sphere radius='0.3'/><emitter id='jet' temperature='0' velocity='0 1 0'/></node>"),
        "10 expect air:fluid_amount == 0\n11 receive /node/pipe/jet.rate 0\n11 receive /node/pipe/x 0.5\n20 expect air:fluid_amount == 0
         21 receive /node/pipe/jet.rate 1\n1.5s expect air:fluid_amount > 0.05\n1.5s expect air:fluid_centre[1] < 0.3
         1.5s expect air:fluid_centre[2] == 0 within 0.15",
    );
}

#[test]
fn a_solid_holds_smoke_back_a_phantom_does_not_and_a_fluid_alone_starts_no_collisions() {
    let scene = |flags| {
        format!(
            "{AIR}<node id='lid' {flags}><box size='3 0.05 3'/></node><node position='0 -0.6 0'><emitter/></node>
        <node id='mover' position='5 0 0'><cone/><animate attribute='x' to='1.9'/></node>"
        )
    };
    passes(&scene(""), "3s expect air:fluid_centre[2] < -0.2\n3s expect heard mover collision_start 0 times");
    passes(&scene("phantom='true'"), "3s expect air:fluid_centre[2] > 0");
}

#[test]
fn a_dragged_paddle_and_a_shaken_tank_both_move_the_water() {
    passes(
        &format!("{TANK}<node id='paddle' position='-0.7 -0.3 0'><box size='0.2 1.4 1.9'/></node>"),
        &format!(
            "1 aim paddle\n2 press right\n{}22 expect tank:fluid_centre[1] > 0.12",
            (3..23)
                .map(|frame| format!("{frame} aim {} -0.3 0.95\n", -0.7 + (frame - 2) as f32 * 0.04))
                .collect::<String>()
        ),
    );
    passes(
        &TANK.replace("</node>", "<animate attribute='x' to='1' dur='0.5'/></node>"),
        "30 expect tank:fluid_centre[1] < 0.93\n30 expect tank:fluid_amount == 4 within 0.01",
    );
}

#[test]
fn any_body_floats_by_its_density_and_stays_in_the_tank_until_the_water_is_drained() {
    passes(
        &format!(
            "{TANK}<node id='buoy' position='-0.4 0.3 0' velocity='-4 0 0' physical='true' mass='8'><cone radius='0.3' height='0.4'/></node>
             <node id='raft' position='0.4 0.3 0' physical='true' mass='9'><box size='0.2 0.2 0.9'/><box size='0.7 0.2 0.2'/></node>
             <node id='plug' position='0 -0.9 0' disabled='true'><emitter rate='-2' radius='0.6'/></node>"
        ),
        "5s expect buoy:y == 0 within 0.2\n5s expect buoy:x > -1\n5s expect raft:y == 0.08 within 0.05
         5s receive /node/plug/disabled 0\n10s expect tank:fluid_amount < 0.8\n10s expect raft:y < -0.7",
    );
}

#[test]
fn a_fluid_is_kept_through_a_reload_unless_its_grid_changes() {
    let saved = |air: &str| format!("<scene>{CAMERA}{air}</scene>");
    passes_with(
        &[
            ("same.xml", &saved(&AIR.replace("fade=", "swirl='3' fade="))),
            ("finer.xml", &saved(&AIR.replace("16", "18"))),
        ],
        &format!("{AIR}<emitter/>"),
        "20 reload same.xml\n21 expect air:fluid_amount > 0.01\n22 reload finer.xml\n22 expect air:fluid_amount == 0",
    );
}

#[test]
fn a_grid_past_the_memory_limit_is_refused_at_load_and_while_running() {
    Folder::with(&[("scene.xml", "<fluid resolution='100000'/>")])
        .run("check scene.xml")
        .fails_saying(1, "`memory` limit");
    passes(
        TANK,
        "1 receive /node/tank/box.resolution 99999999999\n2 expect warned memory\n2 expect tank:fluid_amount == 4 within 0.01",
    );
}

#[test]
fn any_number_of_threads_gives_the_same_run() {
    let scene = format!(
        "<scene>{}{}<emitter rate='0.1'/><node id='it' physical='true'><sphere radius='0.3'/></node></scene>",
        AIR.replace("16", "40"),
        TANK.replace("14", "28")
    );
    let folder = Folder::with(&[("scene.xml", &scene)]);
    let dumps = ["1", "3"].map(|threads| {
        Output::of(folder.command("simulate scene.xml --frames 40 --dump -").env("RAYON_NUM_THREADS", threads))
            .succeeds()
    });
    assert!(dumps[0] == dumps[1] && dumps[0].contains("fluid_divergence"));
}

#[test_needs(egl)]
fn smoke_is_lit_and_sits_among_solids_and_fire_glows() {
    let folder = Folder::with(&[]);
    let card = |place: &str| {
        format!("<node position='{place}' phantom='true'><plane size='1' color='lime' lit='false'/></node>")
    };
    let cloud = |kind: &str| {
        format!("<fluid kind='{kind}' size='10' resolution='20' buoyancy='0'/><emitter radius='3' color='red'/>")
    };
    let (shot, _) =
        shoot_with(&folder, &format!("{}{}{}", cloud("smoke"), card("-0.6 0 4"), card("1.4 0 -4")), "--frames 30");
    let (before, behind) = (shot.at(-1.0, 0.0), shot.at(1.0, 0.0));
    assert!(before == [0, 255, 0] && behind[0] > 80 && behind[1] < 30, "{before:?} {behind:?}");
    assert!(shot.at(-1.5, 2.2)[0] > shot.at(1.5, -2.2)[0] + 30 && shot.at(8.0, 8.0) == [0; 3]);
    let wall = "<light intensity='0'/><node position='0 0 -6' phantom='true'><plane size='40'/></node>";
    let (shot, _) = shoot_with(&folder, &format!("{}{wall}", cloud("fire")), "--frames 10");
    let ([red, _, blue], [wall_red, _, wall_blue]) = (shot.at(0.0, 0.0), shot.at(7.0, 0.0));
    assert!(red > 220 && red > blue && wall_red > wall_blue + 30, "{red} {blue} {wall_red} {wall_blue}");
}

#[test_needs(egl)]
fn water_tints_what_is_under_its_surface_and_nothing_above() {
    let folder = Folder::with(&[]);
    let shot = shoot(
        &folder,
        "<fluid kind='water' size='8 8 4' resolution='8' color='blue'/><node phantom='true'><plane size='7' color='white' lit='false'/></node>",
    );
    let [red, _, blue] = shot.at(0.0, -2.0);
    assert!(shot.at(0.0, 2.0) == [255; 3] && blue > red + 60, "{red} {blue}");
}

#[test]
fn a_trickle_fills_an_empty_tank_and_water_comes_back_when_a_solid_leaves() {
    passes(
        "<fluid kind='water' resolution='8' level='0'/><emitter rate='0.002'/>",
        "5s expect root:fluid_amount == 0.01 within 0.001",
    );
    passes(
        &format!(
            "{TANK}<node position='0 3 0'><box size='2.2'/><animate attribute='y' values='3; 0; 3' dur='2'/></node>"
        ),
        "3s expect tank:fluid_amount == 4 within 0.01",
    );
}

#[test]
fn a_fluid_with_no_room_and_an_emitter_with_no_fluid_are_reported() {
    passes(&format!("{TANK}<ground/>"), "2 expect warned \"no room\"");
    passes(&format!("{AIR}<emitter/><node><box size='9'/></node>"), "2 expect warned \"no room\"");
    passes("<emitter/>", "0 expect warned \"no fluid\"");
}
