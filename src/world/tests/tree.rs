//! Node ids, and the transforms of a tree that changes.

use std::panic::{AssertUnwindSafe, catch_unwind};

use glam::{Affine3A, Vec3};

use super::{scene, step, step_with};
use crate::value::Input;
use crate::world::{NodeId, State, StepInput, World};

#[test]
fn an_id_goes_stale_even_if_another_node_takes_its_slot() {
    let mut world = World::new(scene(
        r#"<scene><template id="t"/><node id="old"/>
        <on key="a">node["old"].remove();</on><on key="b">create("t");</on></scene>"#,
    ));
    step(&mut world, &[]);
    let old = world.state().find("old", NodeId::ROOT).unwrap();
    ["a", "b"].into_iter().for_each(|key| _ = step(&mut world, &[Input::Key(key.into())]));
    let (state, new) = (world.state(), world.state().find("t", NodeId::ROOT).unwrap());
    assert_eq!(new.to_bits() as u32, old.to_bits() as u32, "the slot is used again");
    assert!(state.exists(new) && !state.exists(old));
    assert!(catch_unwind(AssertUnwindSafe(|| state.node(old).order)).is_err());
    assert!(catch_unwind(AssertUnwindSafe(|| *state.core.world(old))).is_err());
}

fn assert_transforms_follow_the_tree(state: &State) {
    for id in state.all_nodes() {
        let line = state.core.nodes().ancestors(id);
        let expected = line.fold(Affine3A::IDENTITY, |pose, above| state.core.inner_pose(above) * pose);
        assert!(state.core.world(id).abs_diff_eq(expected, 1e-3), "{}", state.label(id));
    }
}

#[test]
fn transforms_stay_right_while_nodes_come_and_go_under_moving_parents() {
    let mut world = World::new(scene(
        r#"<scene><node id="p" rotation="0 0 30"><transformation x="1"/></node>
        <template id="t" scale="1.01"><node id="p" position="0 1 0"/></template>
        <on every="frame">
          let parents = nodes("p");
          for i in 0..5 { create("t", #{ parent: parents[rand(0, parents.len()).to_int()], x: rand(-1, 1) }); }
          for it in nodes("t") { if rand(0, 1) < 0.1 { it.remove(); } }
          for it in nodes("p") { if rand(0, 1) < 0.2 { it.x += 0.1; } else if rand(0, 1) < 0.2 { it.rotation += vec3(9, 0, 0); } }
        </on></scene>"#,
    ));
    for _ in 0..200 {
        step(&mut world, &[]);
        assert_transforms_follow_the_tree(&world.state());
    }
    assert!((10..500).contains(&world.state().node_count()), "2,000 nodes were made, and most have gone");
}

#[test]
fn a_reload_may_put_a_node_inside_one_that_came_after_it() {
    let mut world =
        World::new(scene(r#"<scene><node id="a" position="1 0 0"><node id="b" position="0 2 0"/></node></scene>"#));
    step(&mut world, &[]);
    let swapped = r#"<scene><node id="b" position="0 2 0"><animate attribute="z" to="60"/><node id="a" position="1 0 0"/></node></scene>"#;
    step_with(&mut world, StepInput { reloaded: Some(scene(swapped)), ..StepInput::default() });
    step(&mut world, &[]);
    let state = world.state();
    assert_transforms_follow_the_tree(&state);
    assert_eq!(
        Vec3::from(state.core.world(state.find("a", NodeId::ROOT).unwrap()).translation),
        Vec3::new(1.0, 2.0, 2.0)
    );
}

#[test]
fn each_reader_of_shapes_learns_what_changed_since_it_last_looked() {
    let mut world = World::new(scene(r#"<scene><box/><node><box/><on key="a">me.x += 1;</on></node></scene>"#));
    step(&mut world, &[]);
    let early = world.state().shapes_revision();
    step(&mut world, &[Input::Key("a".into())]);
    let late = world.state().shapes_revision();
    step(&mut world, &[]);
    assert_eq!(world.state().shapes_changed_since(early).unwrap().len(), 1);
    assert_eq!(world.state().shapes_changed_since(late), Some(Vec::new()));
    assert_eq!(world.clone().state().shapes_changed_since(late), None, "a copy is another world");
}
