//! When physics is built, and what it leaves in rapier.

use super::{scene, step};
use crate::world::World;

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
