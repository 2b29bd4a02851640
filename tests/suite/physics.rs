use std::collections::BTreeSet;
use std::fmt::Write;
use std::process::Command;

use test_tools::test_needs;

use crate::support::*;

const BALL: &str = r#"<node id="ball" physical="true"><sphere radius="0.5"/></node>"#;
const WEIGHTLESS: &str = r#"<physics gravity="0 0 0"/>"#;

#[test]
fn every_shape_comes_to_rest_on_the_ground_under_any_parent() {
    let shapes =
        ["<box/>", "<sphere/>", "<cylinder/>", "<cone/>", "<capsule/>", "<torus/>", "<plane/>", "<text value='ab'/>"];
    let parents = ["", "scale='-1 1 1'", "scale='2 0.5 1' rotation='20 30 40'", "scale='1 0 1'"];
    let (mut content, mut cues) = (String::from("<ground y='-4'/>"), String::new());
    for (index, (shape, parent)) in shapes.iter().flat_map(|shape| parents.map(|parent| (shape, parent))).enumerate() {
        let body = format!("<node id='b{index}' physical='true' damping='1' rotation='0 0 15'>{shape}</node>");
        write!(content, "<node position='0 0 {}' {parent}>{body}</node>", index * 30).unwrap();
        writeln!(
            cues,
            "6s expect heard b{index} land_collision_start\n6s expect b{index}:world_position[2] == -3.2 within 0.82"
        )
        .unwrap();
    }
    passes(&content, &cues);
}

#[test]
fn round_shapes_stand_still_on_their_caps_on_the_ground_and_on_a_box() {
    for floor in ["<ground/>", "<node position='0 -0.5 0'><box size='9 1 9'/></node>"] {
        for (shape, turn, y) in [("<cylinder height='2'/>", -87, 0), ("<cone height='2'/>", 3, 1)] {
            passes(
                &format!(
                    "{floor}<node id='it' position='0 1.5 0' rotation='{turn} 0 2' physical='true'>{shape}</node>"
                ),
                &format!("6s expect it:y == {y} within 0.01\n6s expect it:velocity == 0 0 0"),
            );
        }
    }
}

#[test]
fn a_scaled_shape_collides_at_its_scaled_size() {
    passes(
        r#"<ground/><node scale="-2 3 2"><node id="box" position="1 1 0" physical="true"><box size="1"/></node></node>"#,
        "3s expect box:world_position == -2 1.5 0 within 0.02\n3s expect box:position == 1 0.5 0 within 0.02",
    );
}

#[test]
fn a_compound_is_one_body_with_one_name() {
    passes(
        r#"<node id="floor" position="0 -3.5 0"><box size="9 1 9"/></node>
        <node id="bench" physical="true" compound="true">
          <node id="left" position="-2 -1 0"><box size="1"/></node><node position="2 -1 0"><box size="1"/></node>
        </node>"#,
        "3s expect bench:y == -1.5 within 0.02\n3s expect left:position == -2 -1 0\n3s expect heard floor \"collision_start bench\" 1 times\n3s expect heard left collision_start 0 times",
    );
}

#[test]
fn an_animated_node_pushes_a_body_and_the_event_has_the_point_and_speed() {
    passes(
        &format!(
            r#"{WEIGHTLESS}{BALL}<node id="ram" position="-3 0 0"><box size="1"/><scalar id="speed"/><scalar id="where"/>
            <animate attribute="x" to="1" dur="2"/>
            <on message="collision_start">if me.speed == 0 {{ me.speed = event.speed; me["where"] = event.point.x; print(event.other.id); }}</on></node>"#
        ),
        "2s expect ball:x > 1.9\n2s expect ram:speed == 2 within 0.05\n2s expect ram:where == -0.5 within 0.06\n2s expect said ball",
    );
}

#[test]
fn fast_bodies_do_not_pass_a_thin_wall_whether_it_is_still_or_moving() {
    for motion in ["", r#"<animate attribute="y" to="0.5" dur="2"/>"#] {
        for wall in ["<box size='0.01 50 50'/>", "<node rotation='0 90 0'><plane size='50'/></node>"] {
            passes(
                &format!(
                    r#"{WEIGHTLESS}<node id="wall" compound="true" position="20 0 0">{wall}{motion}</node>
                    <node id="shot" physical="true" velocity="290 0 0"><sphere radius="0.05"/></node>"#
                ),
                "1s expect shot:x < 20\n1s expect heard wall \"collision_start shot\"",
            );
        }
    }
}

#[test]
fn a_body_that_falls_for_ever_is_parked_with_one_warning_and_can_be_brought_back() {
    passes(
        BALL,
        "60s expect warned parked 1 times\n60s expect ball:velocity == 0 0 0\n60s expect ball:y > -1100\n61s assign ball position 0 0 0\n62s expect ball:y == -4.9 within 0.3",
    );
}

#[test]
fn a_mass_that_is_not_positive_is_refused_with_its_place() {
    for mass in ["0", "-1"] {
        let scene = format!("<scene>\n<node physical='true' mass='{mass}'><box/></node></scene>");
        Folder::with(&[("s.xml", &scene)]).run("check --strict s.xml").fails_saying(1, "s.xml:2");
        passes(
            &format!("{BALL}<on key='k'>node[\"ball\"].mass = {mass};</on>"),
            "1 key k\n1 expect warned mass\n1s expect ball:mass == 1\n1s expect ball:y < -4",
        );
    }
}

#[test]
fn extreme_bodies_keep_poses_that_are_numbers() {
    let extremes = [
        "scale='0'",
        "scale='1e-20'",
        "scale='1e30'",
        "mass='1e-60'",
        "mass='1e60'",
        "velocity='1e60 0 0'",
        "spin='0 1e60 0'",
        "position='1e30 0 0'",
        "bounce='1'",
        "damping='1e60'",
        "friction='1e60'",
    ];
    for extreme in extremes {
        let scene =
            format!("<scene><ground y='-1'/>{BALL}<node id='odd' physical='true' {extreme}><box/></node></scene>");
        let output = Folder::with(&[("s.xml", &scene)]).run("simulate s.xml --frames 60 --quiet --dump -");
        if output.status != Some(0) {
            output.fails_saying(1, "s.xml:1");
            continue;
        }
        for (node, name) in [("odd", "position"), ("odd", "rotation"), ("ball", "position")] {
            let numbers = output.json()["nodes"][node][name].as_array().unwrap().clone();
            assert!(numbers.iter().all(|number| number.as_f64().is_some_and(f64::is_finite)), "{extreme}: {numbers:?}");
        }
    }
}

#[test]
fn a_drag_wakes_a_sleeping_body_and_throws_it() {
    passes(
        &format!("<ground y='-0.5'/>{BALL}"),
        "5s expect ball:velocity == 0 0 0\n301 aim ball\n302 press right\n303 move 600 200\n309 release right\n339 expect ball:x > 6",
    );
}

#[test]
fn a_drag_is_released_when_its_body_goes_or_stops_being_physical() {
    for change in ["remove()", "physical = false", "disabled = true"] {
        passes(
            &format!("{WEIGHTLESS}{BALL}<on key='k'>node[\"ball\"].{change};</on>"),
            "1 aim ball\n2 press right\n3 move 500 400\n9 key k\n11 expect heard ball sensor-mouse-end-catch 1 times\n12 move 300 400\n20 release right\n21 expect heard ball sensor-mouse-end-catch 1 times",
        );
    }
}

#[test]
fn each_joint_leaves_free_what_it_should() {
    for (joint, position) in [
        ("type='fixed'", "0 0 0"),
        ("type='hinge' anchor='2 0 0' axis='0 1 0'", "0 0 0"),
        ("type='hinge' anchor='2 0 0'", "2 -2 0"),
        ("type='ball' anchor='0 0 2'", "0 -2 2"),
        ("type='slider' axis='1 1 0'", "-4.5 -4.5 0"),
        ("type='spring' anchor='0 1 0' stiffness='9.81'", "0 -1 0"),
        ("type='rope' anchor='0 1 0' length='3'", "0 -2 0"),
    ] {
        passes(
            &format!(
                "<ground y='-5'/><node id='bob' physical='true' damping='2'><sphere radius='0.5'/><joint {joint}/></node>"
            ),
            &format!("15s expect bob:position == {position} within 0.05"),
        );
    }
}

#[test]
fn a_joint_follows_its_other_node_and_ends_with_it() {
    passes(
        &format!(
            r#"{BALL}<node id="hook" position="0 2 0"><animate attribute="x" to="1" dur="1"/><on key="k">me.remove();</on></node><joint a="ball" b="hook"/>"#
        ),
        "2s expect ball:position == 1 0 0 within 0.02\n2s key k\n3s expect ball:y < -4",
    );
}

#[test]
fn particles_hang_by_hookes_law_and_scripts_move_them() {
    passes(
        r#"<physics/><node id="web"><graph>
          <tabparticle><particle index="1" updatable="false"/><particle index="2" y="-1" m="2" damp="6"/></tabparticle>
          <tabedge><edge ini="1" end="2" k="39.24"/></tabedge></graph>
          <on key="k">me.particle_1 = vec3(3, 0, 0);</on></node>"#,
        "9s expect web:particle_2 == 0 -1.5 0 within 0.02\n9s key k\n20s expect web:particle_2 == 3 -1.5 0 within 0.02",
    );
}

#[test]
fn the_vc_forms_set_a_body_and_a_particle() {
    let set = r#"<set_node_attribute_value><particle index="7" x="2" dy="1"/></set_node_attribute_value>"#;
    passes(
        &format!(
            r#"{WEIGHTLESS}<node id="top" physical="true"><sphere><physical mass="3" dx_phys="2" axis2="1" angular_speed="90"/></sphere></node>
            <node id="web" position="0 9 0"><graph><tabparticle><particle index="7"/></tabparticle></graph>{}</node>"#,
            on_key("k", &[set])
        ),
        "1 key k\n1s expect top:mass == 3\n1s expect top:x == 2 within 0.1\n1s expect top:spin == 0 90 0 within 5\n1s expect web:particle_7 == 2 1 0 within 0.05",
    );
}

#[test]
fn a_reload_keeps_a_bodys_pose_and_speed() {
    let next = format!("<scene><node id='new'/>{}</scene>", BALL.replace("0.5", "0.7"));
    passes_with(
        &[("next", &next)],
        BALL,
        "30 reload next\n60 expect ball:y == -4.9 within 0.3\n60 expect ball:velocity == 0 -9.81 0 within 0.5",
    );
}

#[test]
fn a_joint_keeps_its_anchor_through_a_reload_until_it_is_deleted() {
    let bob = |joint| {
        format!("<node id='bob' position='2 0 0' physical='true' damping='2'><sphere radius='0.2'/>{joint}</node>")
    };
    let hinged = bob("<joint type='hinge' anchor='0 0 0'/>");
    passes_with(
        &[("same", &format!("<scene><node/>{hinged}</scene>")), ("free", &format!("<scene>{}</scene>", bob("")))],
        &hinged,
        "20 reload same\n10s expect bob:position == 0 -2 0 within 0.05\n11s reload free\n13s expect bob:y < -5",
    );
}

#[test]
fn a_sleeping_body_falls_when_its_support_goes() {
    for (change, y) in [("phantom true", 0.5), ("disabled true", 0.5), ("x 9", 0.5), ("y -2.5", 2.5)] {
        passes(
            &format!("<ground y='-4'/><node id='shelf' position='0 -2 0'><box/></node>{BALL}"),
            &format!(
                "5s expect ball:velocity == 0 0 0\n6s assign shelf {change}\n9s expect ball:y == {} within 0.02",
                y - 4.0
            ),
        );
    }
}

#[test]
fn the_network_and_a_reload_set_flags_and_rhai_pushes() {
    let still =
        BALL.replace("physical=\"true\"", "mass=\"2\"") + r#"<on key="k">node["ball"].push(vec3(4, 0, 0));</on>"#;
    let next = format!("<scene>{}</scene>", still.replace("mass", "volume_detect='true' mass"));
    passes_with(
        &[("next", &next)],
        &still,
        "1 receive /node/ball/physical 1\n2 key k\n2 expect ball:velocity[1] == 2 within 0.01\n3 reload next\n3 expect ball:phantom == true\n1s expect ball:y < -4",
    );
}

#[test]
fn starts_and_ends_alternate_and_name_the_right_node_through_any_changes() {
    let mut total = 0;
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        // Each handler checks the name in its message against the node that the event hands it.
        let body = r#"<box size="1.5"/><on message="collision_start">if event.other.id != event.args[0] || event.args[0] == me.id { print("wrong"); }</on>"#;
        let scene = format!(
            r#"<scene><ground y="-2"/><template id="extra" physical="true">{body}</template>
            <repeat id="i" end="6"><node id="n{{#i}}" position="({{#i}} - 3) 0 0">{body}</node></repeat>
            <on osc="/remove">if event.args[0] in node {{ node[event.args[0]].remove(); }}</on>
            <on osc="/create">create("extra", #{{ id: event.args[0] }});</on></scene>"#
        );
        let (mut cues, mut frame, mut count) = (String::new(), 1, 7);
        for _ in 0..300 {
            frame += random.u32(0..3);
            let (node, flag) = (format!("n{}", random.u32(count - 7..count)), random.u8(0..2));
            let input = match random.u8(0..20) {
                0 => format!("/remove {node}"),
                1 => format!("/create n{}", (count, count += 1).0),
                2..10 => format!("/node/{node}/position {} {} 0", random.i8(-2..=2), random.i8(-2..=2)),
                _ => format!(
                    "/node/{node}/{} {flag}",
                    ["physical", "phantom", "volume_detect", "disabled"][random.usize(0..4)]
                ),
            };
            writeln!(cues, "{frame} receive {input}").unwrap();
        }
        writeln!(cues, "{} end", frame + 5).unwrap();
        let trace = Folder::with(&[("s.xml", &scene), ("s.cues", &cues)]).run("simulate --cues s.cues").succeeds();
        let mut open = BTreeSet::new();
        for line in trace.lines() {
            let entry: serde_json::Value = serde_json::from_str(line).unwrap();
            assert_ne!(entry["kind"], "console", "seed {seed}: {line}");
            let (true, Some(value)) = (entry["kind"] == "message", entry["value"].as_str()) else { continue };
            let pair = (entry["node"].to_string(), value.replace("_start", "").replace("_end", ""));
            if value.contains("collision_") {
                assert!(
                    if value.contains("_start") { open.insert(pair) } else { open.remove(&pair) },
                    "seed {seed}: {line}"
                );
                total += 1;
            }
        }
        assert!(open.is_empty(), "seed {seed}: {open:?} never ended");
    }
    assert!(total > 1000, "only {total} messages were checked");
}

fn pile() -> Folder {
    Folder::with(&[(
        "s.xml",
        r#"<scene><ground/><repeat id="i" begin="0" end="999"><node id="b{#i}" physical="true" rotation="(rand(0, 20)) 0 0"
        position="({#i} % 10 * 1.1) (floor({#i} / 100) * 1.5 + 1) (floor({#i} / 10) % 10 * 1.4)"><box size="1"/></node></repeat></scene>"#,
    )])
}

const RUN_PILE: &str = "simulate s.xml --frames 120 --dump d.json";

fn trace_and_dump(folder: &Folder, mut command: Command) -> (String, String) {
    (Output::of(&mut command).succeeds(), folder.read("d.json"))
}

#[test]
fn a_pile_of_a_thousand_boxes_is_the_same_every_time() {
    let folder = pile();
    let first = trace_and_dump(&folder, folder.command(RUN_PILE));
    assert!(first.0.matches("collision_start").count() > 2000);
    assert!(first == trace_and_dump(&folder, folder.command(RUN_PILE)));
}

#[test_needs(taskset)]
fn a_pile_of_a_thousand_boxes_is_the_same_on_one_core_or_several() {
    let (folder, status) = (pile(), std::fs::read_to_string("/proc/self/status").unwrap());
    let cores = status.split("Cpus_allowed_list:").nth(1).unwrap().trim_start();
    let mut pinned = Command::new("taskset");
    pinned.args(["-c", cores.split(['-', ',', '\n']).next().unwrap(), env!("CARGO_BIN_EXE_choreograph")]);
    pinned.args(RUN_PILE.split(' ')).current_dir(folder.path(""));
    assert!(trace_and_dump(&folder, folder.command(RUN_PILE)) == trace_and_dump(&folder, pinned));
}

#[test]
fn a_body_that_may_not_sleep_is_simulated_while_it_drifts_however_slowly() {
    let drifting = |sleep| {
        format!(
            "<physics gravity='0 0 0' sleep='{sleep}'/><node id='it' physical='true' velocity='0.001 0 0'><box/></node>"
        )
    };
    passes(&drifting(false), "10s expect it:x == 0.01");
    passes(&drifting(true), "10s expect it:x < 0.005");
}

#[test]
fn a_body_keeps_its_last_position_when_its_parent_is_flattened() {
    passes(
        r#"<node id="room"><node id="ball" physical="true" position="0 50 0"><sphere/></node></node>"#,
        "60 assign room scale 0\n62 expect ball:y == 45.2 within 0.1",
    );
}
