//! What bodies do where they meet: on turntables and tiles, at speed, and against a tracked hand.

use crate::support::{passes, passes_with};

#[test]
fn a_rider_keeps_its_place_on_a_table_that_is_animated_or_hinged() {
    let animated = "><animate attribute='rotation' to='0 360 0' dur='12' repeat='forever'/>";
    let hinged = "physical='true' mass='5000' spin='0 30 0'><joint type='hinge' axis='0 1 0'/>
        <on at='1'>me.mass = 6000;</on>";
    for drive in [animated, hinged] {
        passes(
            &format!(
                "<node position='0 -0.1 0' friction='1' {drive}<box size='6 0.2 6'/></node>
                <node id='rider' position='2 0.2 0' physical='true' friction='1'><box size='0.4'/></node>"
            ),
            "3s expect rider:position == 0 0.2 -2 within 0.1\n60s expect rider:position == 2 0.2 0 within 0.2",
        );
    }
}

/// Sends a body along a floor, and checks that it keeps its speed and stays down.
fn glides(files: &[(&str, &str)], floor: &str, body: &str, shape: &str, speed: f64) {
    passes_with(
        files,
        &format!(
            "{floor}<node id='it' position='0 0.25 0' physical='true' velocity='{speed} 0 0' {body}>{shape}
            <scalar id='top'/><on every='frame'>me.top = max(me.top, me.y);</on></node>"
        ),
        &format!(
            "{}s expect it:velocity[1] == {speed} within 0.1\n{0}s expect it:top < 0.253\n{0}s expect it:x == 19.8 within 0.3",
            20.0 / speed
        ),
    );
}

#[test]
fn balls_and_boxes_cross_the_seams_of_tiles() {
    for (width, speed) in [(1.0, 4.0_f64), (0.2, 4.0), (1.0, 10.0), (0.2, 10.0)] {
        let floor = |friction| {
            format!(
                "<repeat id='i' begin='-2' end='(24 / {width})'><repeat id='j' begin='-0.5' end='0.5'>
                <node position='({{#i}} * {width}) -0.1 {{#j}}' friction='{friction}'><box size='{width} 0.2 1'/></node></repeat></repeat>"
            )
        };
        glides(
            &[],
            &floor(0.5),
            &format!("spin='0 0 {}'", -(speed / 0.25).to_degrees()),
            "<sphere radius='0.25'/>",
            speed,
        );
        glides(&[], &floor(0.0), "friction='0'", "<box size='0.5'/>", speed);
    }
}

#[test]
fn balls_and_boxes_cross_the_triangles_of_a_model() {
    let corners: String = (-1..24).map(|x| format!("v {x} 0 -0.8\nv {x} 0 1.2\n")).collect();
    let faces: String =
        (0..24).map(|n| 2 * n).map(|n| format!("f {} {} {} {}\n", n + 1, n + 2, n + 4, n + 3)).collect();
    let (model, floor) = (corners + faces.as_str(), "<node friction='0'><mesh href='floor.obj'/></node>");
    glides(&[("floor.obj", &model)], floor, "spin='0 0 -916.7'", "<sphere radius='0.25'/>", 4.0);
    glides(&[("floor.obj", &model)], floor, "friction='0'", "<box size='0.5'/>", 4.0);
}

#[test]
fn a_wall_or_a_step_among_tiles_still_stops_a_box() {
    for obstacle in ["position='3 0.4 0'><box size='1 1.2 2'/>", "position='3 -0.05 0'><box size='1 0.3 2'/>"] {
        passes(
            &format!(
                "<repeat id='i' begin='0' end='2'><node position='{{#i}} -0.1 0' friction='0'><box size='1 0.2 2'/></node></repeat>
                <node {obstacle}</node><node id='it' position='0 0.25 0' physical='true' friction='0' velocity='1 0 0'><box size='0.5'/></node>"
            ),
            "4s expect it:x < 2.3",
        );
    }
}

const NO_GRAVITY: &str = "<physics gravity='0 0 0'/>";

#[test]
fn two_shots_collide_where_they_meet() {
    for speed in [10, 30, 100, 400] {
        passes(
            &format!(
                "{NO_GRAVITY}<node id='a' position='-3.25 0 0' physical='true' bounce='1' velocity='{speed} 0 0'><sphere radius='0.1'/>
                <scalar id='at' value='9'/><on message='collision_start'>me.at = event.point.x;</on></node>
                <node id='b' position='3.25 0 0' physical='true' velocity='-{speed} 0 0'><sphere radius='0.1'/></node>"
            ),
            &format!(
                "30 expect heard a \"collision_start b\" 1 times\n30 expect a:x < 0\n30 expect b:x > 0\n30 expect a:at == 0 within 0.15
                 30 expect a:velocity[1] == -{speed} within {}",
                f64::from(speed) * 0.1
            ),
        );
    }
}

#[test]
fn a_fast_bat_hits_a_ball_and_trips_a_detector() {
    passes(
        &format!(
            "{NO_GRAVITY}<node id='bat' position='-3.25 0 0'><box size='0.05 1 1'/><animate attribute='x' to='26.75' dur='1'/></node>
            <node id='gate' position='-1 0 0' volume_detect='true'><box size='0.02 2 2'/></node>
            <node id='ball' physical='true'><sphere radius='0.05'/></node>"
        ),
        "20 expect heard gate \"collision_start bat\" 1 times\n20 expect heard gate \"collision_end bat\" 1 times
         20 expect heard ball \"collision_start bat\"\n20 expect ball:x > 6",
    );
}

#[test]
fn a_tracked_hand_strikes_at_its_own_speed_whatever_its_rate() {
    for rate in [60, 40, 30, 20, 10] {
        let moves: String = (1..=rate / 2)
            .map(|n| {
                format!(
                    "{} receive /node/hand/x {}\n",
                    (n * 60_u32).div_ceil(rate),
                    3.0 * f64::from(n) / f64::from(rate)
                )
            })
            .collect();
        passes(
            &format!(
                "{NO_GRAVITY}<node id='hand'><sphere radius='0.1'/></node><node id='ball' position='1.2 0 0' physical='true'>
                <sphere radius='0.2'/><scalar id='struck'/><on message='collision_start'>if me.struck == 0 {{ me.struck = event.speed; }}</on></node>"
            ),
            &format!("{moves}40 expect ball:struck == 3 within 0.8\n40 expect ball:velocity[1] == 3 within 1.1"),
        );
    }
}

#[test]
fn a_body_is_parked_only_far_below_all_that_could_catch_it() {
    let ball = "<node id='ball' position='0 3 0' physical='true'><sphere radius='0.5'/></node>";
    for far in ["0 0 -2000000", "0 1500 0", "0 400000 0"] {
        passes(
            &format!("<ground/><node position='{far}'><sphere/></node>{ball}"),
            "3s expect ball:y == 0.5 within 0.05",
        );
    }
    passes(&format!("<ground y='-3000'/>{ball}"), "40s expect ball:y == -2999.5 within 0.05");
    passes(ball, "10s expect warned parked 0 times\n20s expect warned parked 1 times");
}

#[test]
fn a_body_that_has_not_turned_reads_back_the_rotation_that_it_was_given() {
    for angles in ["0 120 0", "0 270 0", "170 10 -170", "30 90 10", "400 0 0"] {
        passes(
            &format!("{NO_GRAVITY}<node id='it' physical='true' velocity='1 0 0'><box/></node>"),
            &format!("1 assign it rotation {angles}\n9 expect it:rotation == {angles} within 0.05"),
        );
    }
}
