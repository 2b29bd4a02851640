//! When physics is built, what it leaves in rapier, and that no body is too fast for a detector.

use proptest::prelude::*;

use super::{scene, step};
use crate::world::{Effect, World};

fn is_simulated(content: &str) -> bool {
    let xml = format!("<scene><node id='a' phantom='true' mass='2'><box/></node>{content}</scene>");
    let mut world = World::new(scene(&xml));
    (0..3).for_each(|_| _ = step(&mut world, &[]));
    let state = world.state();
    assert_eq!(state.has_physics(), state.systems.physics.has_listed_nodes());
    state.has_physics()
}

#[test]
fn nothing_is_built_or_listed_until_a_scene_asks_for_physics() {
    assert!(!is_simulated("<on every='0.01'>node[\"a\"].x += 1;</on><template id='t' physical='true'/>"));
    for content in
        ["<physics/>", "<ground/>", "<node volume_detect='true'/>", "<on at='0'>node[\"a\"].physical = true;</on>"]
    {
        assert!(is_simulated(content), "{content}");
    }
}

#[test]
fn no_collider_takes_the_slot_of_one_that_left_in_the_same_step() {
    let mut world = World::new(scene(
        r#"<scene><ground/><node><box id="b"/><on every="frame">me["b.size"] = frame;</on></node>
        <template id="t" physical="true"><box/><on every="0.05">me.remove();</on></template>
        <on every="frame">create("t");</on></scene>"#,
    ));
    let (mut before, mut reused) = (rustc_hash::FxHashMap::default(), 0);
    for _ in 0..20 {
        step(&mut world, &[]);
        let state = world.state();
        let colliders = state.systems.physics.simulation().unwrap().colliders().iter();
        let now: rustc_hash::FxHashMap<_, _> = colliders.map(|(handle, _)| handle.into_raw_parts()).collect();
        assert!(now.iter().all(|(slot, generation)| before.get(slot).is_none_or(|earlier| earlier == generation)));
        reused += now.keys().filter(|slot| !before.contains_key(*slot) && **slot < 8).count();
        before = now;
    }
    assert!(reused > 20, "{reused}");
}

proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn a_thin_detector_hears_a_body_of_any_speed_come_and_go_once(
        speed in prop_oneof![1.0..10.0_f64, 10.0..400.0_f64],
        distance in 0.5..1.5_f64,
        size in 0.01..0.4_f64,
        shape in prop::sample::select(&["<sphere radius='0.5'/>", "<box/>", "<cone radius='0.5' height='1'/>"]),
        turn in prop::array::uniform3(0..90),
        gate in prop::sample::select(&["", "<on every='frame'>me.y += 0.001;</on>"]),
    ) {
        let mut world = World::new(scene(&format!(
            "<scene><physics gravity='0 0 0'/><node id='gate' volume_detect='true' rotation='0 20 0'><box size='0.002 2 2'/>{gate}</node>
            <node id='shot' physical='true' position='-{distance} 0 0' rotation='{} {} {}' scale='{size}' velocity='{speed} 0 0'>{shape}</node></scene>",
            turn[0], turn[1], turn[2],
        )));
        let effects = (0..(120.0 / speed) as usize + 4).flat_map(|_| step(&mut world, &[]));
        let heard: Vec<_> = effects.filter_map(|it| if let Effect::Message(_, message) = it { Some(message.to_string()) } else { None }).collect();
        prop_assert_eq!(heard, ["collision_start shot", "collision_end shot"]);
    }
}
