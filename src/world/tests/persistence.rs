//! Persisted values stay with their nodes, whatever is created and removed.

use proptest::prelude::*;

use super::{scene, step, step_with};
use crate::value::{Input, Message, Value};
use crate::world::{StepInput, World};

/// Five namesakes are written, and a copy of the template has their path too.
const SCENE: &str = r#"<scene><template id="c"><scalar id="n" type="int" persist="true"/></template>
    <repeat id="i" end="5"><use href='#c'/></repeat>
    <on osc="/create">create("c");</on><on osc="/remove">nodes("c")[event.args[0]].remove();</on>
    <on osc="/set">let it = nodes("c")[event.args[0]]; it.n = event.args[1];</on></scene>"#;

fn values(world: &World) -> Vec<Value> {
    let state = world.state();
    state.find_all("c").iter().map(|node| state.core[*node].variables[0].clone()).collect()
}

proptest! {
    #![proptest_config(crate::seeded(100))]

    /// The model is a row of numbered places. A living node has one for life, and a new node takes the lowest free one.
    #[test]
    fn each_node_keeps_its_own_value(steps in prop::collection::vec((0..4, any::<prop::sample::Index>()), 0..40)) {
        let mut world = World::new(scene(SCENE));
        step(&mut world, &[]);
        let (mut places, mut living) = (vec![Value::Int(0); 50], Vec::from_iter(0..5));
        for (number, (what, index)) in (1..).zip(steps) {
            let at = index.index(living.len().max(1));
            let name = match what {
                0 => {
                    living.extend((0..).find(|place| !living.contains(place)));
                    "/create"
                }
                1 if !living.is_empty() => {
                    living.remove(at);
                    "/remove"
                }
                2 if !living.is_empty() => {
                    places[living[at]] = Value::Int(number);
                    "/set"
                }
                _ => "/reload",
            };
            let input = Input::Receive { message: Message::new(name, [Value::Int(at as i64), Value::Int(number)]), sender: None };
            let reloaded = (name == "/reload").then(|| scene(SCENE));
            step_with(&mut world, StepInput { reloaded, inputs: &[input], ..StepInput::default() });
            prop_assert_eq!(values(&world), Vec::from_iter(living.iter().map(|place| places[*place].clone())));
        }
        let stored = world.state().persisted().into_iter().map(|(node, name, value)| Input::Restore { node, name, value });
        let mut restarted = World::new(scene(SCENE));
        step(&mut restarted, &stored.collect::<Vec<_>>());
        prop_assert_eq!(values(&restarted), &places[..5]);
    }
}
