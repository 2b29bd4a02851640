//! The BVH against a search of every shape, through random series of changes.

use std::collections::HashMap;
use std::fmt::Write;

use glam::{DVec3, Vec2, Vec3};
use proptest::prelude::*;

use super::{scene, step};
use crate::mesh::{Ray, ball_touches_box};
use crate::value::{Button, Input, Message, Value};
use crate::world::systems::shapes::{INTERACTABLE, Slot, TESTABLE, tie_margin};
use crate::world::{Effect, PartId, State, World};

const NODES: usize = 120;

/// Groups of ten on a coarse grid, so that boxes nest, touch and tie.
fn world() -> World {
    let mut xml = String::from(
        r#"<scene><viewpoint position="0 0 14"/>
        <template id="extra"><box size="2"/></template>
        <node id="probe"><touchSensor radius="1"/><touchSensor select="all" message_in="all-in" message_out="all-out"/></node>
        <on osc="/remove">if event.args[0] in node { node[event.args[0]].remove(); }</on>
        <on osc="/create">create("extra", #{ position: event.args });</on>
        <on osc="/scatter">for it in nodes("n*") { it.position = vec3(rand(-3, 3), rand(-3, 3), rand(-3, 3)); }</on>"#,
    );
    for index in 0..NODES {
        let shape =
            ["<box/>", "<plane size='2'/>", "<sphere radius='0.7'/>", "<box size='0.5 2 1'/><cone/>"][index % 4];
        let (x, y, end) = (
            index % 7,
            index % 5,
            if index % 10 == 0 {
                ""
            } else if index % 10 == 9 {
                "</node></node>"
            } else {
                "</node>"
            },
        );
        write!(xml, "<node id='n{index}' position='({x} - 3) ({y} - 2) 0'>{shape}{end}").unwrap();
    }
    World::new(scene(&(xml + "</scene>")))
}

fn any_input() -> impl Strategy<Value = Input> {
    let point = || prop::array::uniform3(-4..=4).prop_map(|point| Value::Vector(DVec3::from(point.map(f64::from))));
    let node = || (0..NODES).prop_map(|index| format!("n{index}"));
    let set = |(node, name, value): (String, &str, Value)| Input::Set { node: node.into(), name: name.into(), value };
    let receive = |name: &str, value| Input::Receive { message: Message::new(name, [value]), sender: None };
    let flag = prop::sample::select(&["displayed", "disabled", "testable", "interactable", "compound"]);
    let button = || prop::sample::select(&[Button::Left, Button::Right]);
    prop_oneof![
        4 => (node(), prop::sample::select(&["position", "scale"]), point()).prop_map(set),
        1 => (node(), (0.0..90.0).prop_map(|angle| Value::Vector(DVec3::splat(angle)))).prop_map(move |(node, to)| set((node, "rotation", to))),
        1 => node().prop_map(move |node| set((node, "pick", Value::text("shape")))),
        5 => (node(), flag, any::<bool>().prop_map(Value::Bool)).prop_map(set),
        2 => node().prop_map(move |node| receive("/remove", Value::text(node))),
        2 => (prop::sample::select(&["/create", "/scatter", "/sensor/hand", "/node/probe/position"]), point()).prop_map(move |(name, point)| receive(name, point)),
        4 => (400.0_f32..880.0, 150.0_f32..570.0).prop_map(|(x, y)| Input::Move(Vec2::new(x, y))),
        2 => button().prop_map(Input::Press),
        1 => button().prop_map(Input::Release),
        1 => prop::sample::select(vec![Input::Leave, Input::Blur, Input::Key("(".into()), Input::Key(")".into())]),
    ]
}

fn pick_by_brute_force(state: &State, ray: &Ray, needs: u8) -> Option<PartId> {
    let open = state.systems.shapes.shown().filter(|(_, slot)| slot.sensors & needs != 0);
    let met: Vec<_> = open
        .filter_map(|(id, slot)| Some((id, slot.order, state.systems.shapes.distance_to(&state.core, id, ray)?)))
        .collect();
    let least = met.iter().map(|hit| hit.2).fold(f32::MAX, f32::min);
    met.into_iter().filter(|hit| hit.2 <= tie_margin(least)).max_by_key(|hit| hit.1).map(|hit| hit.0)
}

/// Works each box out afresh from the attributes alone, so that a missed refresh shows.
fn assert_boxes_are_fresh(state: &State) {
    for id in state.all_nodes() {
        let line = || state.core.nodes().ancestors(id).map(|above| &state.core[above]);
        let poses = state.core.nodes().ancestors(id).map(|above| state.core.inner_pose(above));
        let pose = poses.fold(glam::Affine3A::IDENTITY, |pose, above| above * pose);
        let is_shown = line().all(|node| node.attributes.displayed && !node.attributes.disabled);
        let testable = line().find_map(|node| node.attributes.testable).unwrap_or(true);
        for shape in state.core[id].shapes().map(|(_, live, _)| live.id) {
            assert_eq!(state.systems.shapes.slot(shape).sensors & TESTABLE != 0, is_shown && testable);
            if let Some(drawn) = state.seen(shape) {
                let fresh = drawn.mesh.bounds_at(&(pose * drawn.shape.fit));
                assert!(
                    fresh.mins.abs_diff_eq(drawn.bounds.mins, 1e-2) && fresh.maxs.abs_diff_eq(drawn.bounds.maxs, 1e-2)
                );
            }
        }
    }
    assert!(state.systems.shapes.shown().all(|(_, slot)| state.exists(slot.node)));
}

proptest! {
    #![proptest_config(crate::seeded(40))]

    #[test]
    fn picks_match_brute_force_and_messages_pair_up(frames in prop::collection::vec(prop::collection::vec(any_input(), 0..5), 30), seed: u64) {
        let (mut world, mut effects, mut random) = (world(), Vec::new(), fastrand::Rng::with_seed(seed));
        let everything_off = vec![Input::Set { node: "root".into(), name: "disabled".into(), value: Value::Bool(true) }];
        let mut hits = 0;
        for inputs in frames.iter().chain([&everything_off]) {
            effects.extend(step(&mut world, inputs));
            let state = world.state();
            assert_boxes_are_fresh(&state);
            for trial in 0..12 {
                let mut point = || Vec3::from_array(std::array::from_fn(|_| random.f32() * 8.0 - 4.0));
                // Every third runs along the grid, where it grazes faces and meets ties.
                let ray = if trial % 3 == 0 { Ray { origin: (point() * 2.0).round().with_z(20.0) / 2.0, direction: Vec3::NEG_Z } } else { Ray { origin: point(), direction: point() } };
                for needs in [TESTABLE, INTERACTABLE] {
                    let picked = state.systems.shapes.pick(&state.core, &ray, 0.0..f32::MAX, needs, None).map(|hit| hit.shape);
                    prop_assert_eq!(picked, pick_by_brute_force(&state, &ray, needs));
                    hits += usize::from(picked.is_some());
                }
                let by_box = |slot: &&Slot| state.core.inherited(slot.node).pick == crate::scene::Pick::Box;
                let touching = state.systems.shapes.shown().map(|(_, slot)| slot).filter(|slot| slot.sensors & TESTABLE != 0 && ball_touches_box(ray.origin, 0.5, &slot.bounds));
                prop_assert_eq!(state.systems.shapes.touched(&state.core, ray.origin, 0.5, None).into_iter().filter(by_box).count(), touching.filter(by_box).count());
            }
        }
        prop_assert!(hits > 50);
        let mut open = HashMap::new();
        for effect in &effects {
            let Effect::Message(node, Message { name, .. }) = effect else { continue };
            let ends = [("-end-catch", "catch", false), ("-catch", "catch", true), ("-out", "in", false), ("-in", "in", true)];
            if let Some((sensor, pair, opens)) = ends.into_iter().find_map(|(end, pair, opens)| Some((name.strip_suffix(end)?, pair, opens))) {
                prop_assert_eq!(open.insert((node.node, sensor, pair), opens).unwrap_or(false), !opens, "{} to {}", name, node.label);
            }
        }
        prop_assert!(!open.is_empty() && open.values().all(|is_open| !is_open));
    }
}
