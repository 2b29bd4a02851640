//! Joints with limits, motors and a strength; forces, rays and the spaces of nodes.

use crate::support::{hangs_on, passes};

fn weightless(joint: &str) -> String {
    format!(
        "<scene><physics gravity='0 0 0'/>
         <node id='it' position='5 0 0' physical='true'><box size='1'/><joint id='j' {joint}/></node></scene>"
    )
}

#[test]
fn a_motor_drives_a_hinge_or_slider_at_its_speed_as_far_as_its_limits() {
    hangs_on(
        "space min max motor_speed",
        &weightless("type='hinge' space='local' anchor='-1 0 0' min='-30' max='90' motor_speed='60'"),
        "30 expect it:j.value == 30 within 1\n2s expect it:position == 4 1 0 within 0.02
         3s receive /node/it/j.motor_speed -200\n5s expect it:j.value == -30 within 0.5",
    );
    passes(
        r#"<physics gravity="0 0 0"/><node id="wheel" physical="true"><box/><joint id="axle" type="hinge" motor_speed="360"/></node>"#,
        "2s expect wheel:axle.value == 720 within 8",
    );
    hangs_on(
        "motor_target",
        &weightless("type='slider' axis='0 1 0' motor_target='2' motor_speed='4'"),
        "15 expect it:y == 1 within 0.05\n2s expect it:j.value == 2 within 0.01",
    );
}

#[test]
fn a_motor_lifts_a_small_bob_on_a_long_arm_and_holds_it() {
    passes(
        r#"<node id="bob" position="0 -3 0" physical="true"><sphere radius="0.1"/>
           <joint id="j" type="hinge" anchor="0 0 0" motor_target="60" motor_speed="60"/></node>"#,
        "30 expect bob:j.value == 30 within 2\n2s expect bob:j.value == 60 within 0.3\n4s expect bob:j.value == 60 within 0.3",
    );
}

#[test]
fn a_motor_gives_no_more_than_its_force() {
    hangs_on(
        "motor_force",
        &weightless("type='slider' axis='0 1 0' motor_speed='50' motor_force='3'"),
        "60 expect it:velocity[2] == 3 within 0.05",
    );
}

#[test]
fn a_joint_of_any_type_holds_a_weight_below_its_strength_and_breaks_above() {
    // Ten kilograms weigh 98 newtons.
    for kind in ["fixed", "ball", "hinge", "rope"] {
        let scene = |strength| {
            format!(
                "<scene><node id='it' physical='true' mass='10'><box/>
                 <joint id='j' type='{kind}' anchor='0 1 0' break_force='{strength}'/></node></scene>"
            )
        };
        hangs_on("break_force", &scene(90), "60 expect heard it \"joint_broke j\" 1 times\n60 expect it:y < -3");
        hangs_on("anchor", &scene(110), "60 expect heard it joint_broke 0 times\n60 expect it:j.anchor == 0 1 0");
    }
}

#[test]
fn a_joints_value_can_only_be_read() {
    passes(
        r#"<node id="it" physical="true"><box/><joint id="j" type="hinge" value="30"/></node>"#,
        "0 expect warned \"can only be read\"\n1 receive /node/it/j.value 40\n2 expect it:j.value == 0",
    );
}

#[test]
fn a_force_acts_for_one_frame() {
    passes(
        r#"<physics gravity="0 0 0"/><node id="it" physical="true" mass="2"><box/>
           <on every="frame">if key_held("k") { me.force(vec3(6, 0, 0)); }</on></node>"#,
        "10 keydown k\n70 keyup k\n100 expect it:velocity == 3 0 0 within 0.001",
    );
}

#[test]
fn a_ray_gives_the_first_shape_on_its_way_or_nothing() {
    passes(
        r#"<node id="near" position="0 -3 0"><sphere radius="1"/></node><node position="0 -9 0"><box/></node>
           <on key="k">let hit = raycast(vec3(0, 0, 0), vec3(0, -5, 0));
             print(`${hit.node.id}|${hit.point.y.round()}|${hit.normal.y.round()}|${hit.distance.round()}`);
             print(raycast(vec3(0, 0, 0), vec3(1, 0, 0)) == ());</on>"#,
        "1 key k\n1 expect said near|-2|1|2\n1 expect said true",
    );
}

#[test]
fn a_node_aims_at_a_point_and_converts_between_its_space_and_the_world() {
    passes(
        r#"<node position="1 0 0" rotation="0 30 0"><node id="eye"><node id="tip" position="0 0 -2"/>
           <on key="k">me.look_at(vec3(1, 3, 4)); node["a"].position = me.to_world(vec3(0, 0, -5));
             node["b"].position = me.to_local(vec3(1, 3, 4));</on></node></node><node id="a"/><node id="b"/>"#,
        "1 key k\n1 expect tip:world_position == 1 1.2 1.6\n1 expect a:position == 1 3 4\n1 expect b:position == 0 0 -5",
    );
}

#[test]
fn the_blending_functions_agree_in_rhai_and_in_expressions() {
    for (call, expected) in [
        ("clamp(7, 0, 5)", "5"),
        ("lerp(2, 4, 0.25)", "2.5"),
        ("smoothstep(0, 4, 1)", "0.15625"),
        ("remap(5, 0, 10, 100, 50)", "75"),
        ("abs(noise(0.3, 1.7, 2.2) - noise(0.30001, 1.7, 2.2))", "0 within 0.001"),
    ] {
        passes(
            &format!("<node id='a' position='({call}) 0 0'/><node id='b'><on at='0'>me.x = {call};</on></node>"),
            &format!("0 expect a:x == {expected}\n0 expect b:x == {expected}"),
        );
    }
    passes(
        "<on at='0'>let all = []; for i in 0..500 { all.push(noise(i / 7.0)); } all.sort(); print(all[0] < -0.3 && all[0] >= -1 && all[-1] > 0.3 && all[-1] <= 1);</on>",
        "0 expect said true",
    );
}
