//! `me`, `node`, `event` and the handles that they lead to.

use glam::DVec3;
use rhai::{Dynamic, Engine, ImmutableString, NativeCallContext};
use serde::{Deserialize, Serialize};

use super::values::{from_rhai, to_rhai};
use super::{Bridge, Fallible};
use crate::diagnostic::{Problem, Result, quoted};
use crate::expr::Fact;
use crate::scene::NodeAttribute;
use crate::value::{Text, Value};
use crate::world::core::{NodeId, Property};
use crate::world::edit;
use crate::world::script::Call;
use crate::world::script::expressions::fact;
use crate::world::state::State;
use crate::world::systems::sounds::play;

/// A node, or one of its parts.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Handle {
    id: NodeId,
    pub part: Option<usize>,
}

/// The value of `node`, which looks nodes up by id.
#[derive(Clone)]
pub struct AllNodes;

/// The value of `event`. Its fields are read from the running script's event.
#[derive(Clone)]
pub struct CurrentEvent;

impl Handle {
    pub fn of(id: NodeId) -> Self {
        Self { id, part: None }
    }

    /// A handle on a node, as a Rhai value.
    pub fn on(id: NodeId) -> Dynamic {
        Dynamic::from(Self::of(id))
    }

    #[inline]
    pub fn node(self, state: &State) -> Result<NodeId> {
        state
            .core
            .nodes()
            .get(self.id)
            .map(|_| self.id)
            .ok_or_else(|| Problem::new("that node has been removed").hint("look it up again with `node[\"id\"]`"))
    }

    #[inline]
    fn property(self, state: &State, name: &str) -> Result<(NodeId, Property)> {
        let node = self.node(state)?;
        Ok((
            node,
            self.part
                .map_or_else(|| state.property(node, name), |index| state.core.part_property(node, index, name))?,
        ))
    }

    fn get(self, state: &mut State, name: &str) -> Result<Dynamic> {
        if name == "parent" && state.core[self.node(state)?].prototype.variable_index(name).is_none() {
            return Ok(self.part.map_or(state.core[self.id].parent, |_| Some(self.id)).map_or(Dynamic::UNIT, Self::on));
        }
        let (node, property) = self.property(state, name)?;
        Ok(to_rhai(&state.get(node, property)))
    }

    /// Gives a physical node an impulse: `push` times `seconds`.
    pub fn push(self, state: &mut State, push: &Dynamic, seconds: f64) -> Result<()> {
        let node = self.node(state)?;
        let body = state.core[node].attributes.body();
        if !body.physical {
            return Err(Problem::new("only a physical node can be pushed").hint("give it `physical=\"true\"`"));
        }
        let velocity = body.velocity + from_rhai(push, state)?.as_vector()? * seconds / body.mass;
        state.set(node, NodeAttribute::Velocity.into(), &Value::Vector(velocity))
    }

    pub fn with_part(self, state: &State, id: &str) -> Result<Self> {
        Ok(Self { part: Some(state.core.part_named(self.node(state)?, id)?), ..self })
    }

    pub fn remove(self, state: &mut State) -> Result<()> {
        match self.part {
            None => edit::remove(state, self.node(state)?),
            Some(_) => Err(Problem::new("only a node can be removed").hint("put the part in a node of its own")),
        }
    }

    pub fn play(self, state: &mut State, starts: bool) -> Result<()> {
        let node = self.node(state)?;
        state.change(|core| play(core, node, self.part, starts))
    }

    fn set(self, state: &mut State, name: &str, value: &Dynamic) -> Result<()> {
        // After `me.parent.x = 1`, Rhai writes the parent back.
        if name == "parent"
            && let Some(written) = value.read_lock::<Self>()
        {
            let is_same = self.get(state, name)?.try_cast::<Self>() == Some(*written);
            return is_same
                .then_some(())
                .ok_or_else(|| Problem::new("a node cannot change its parent").hint("`create` takes a `parent`"));
        }
        let (node, property) = self.property(state, name)?;
        let value = from_rhai(value, state);
        let set = |value: Value| match state.set(node, property, &value) {
            // After `me.bounds.map(…)`, Rhai writes the list back too.
            Err(_) if value.is_several() && state.get(node, property) == value => Ok(()),
            outcome => outcome,
        };
        value.and_then(set).map_err(|problem| problem.about(quoted(name)))
    }
}

pub(super) fn register(engine: &mut Engine, bridge: &Bridge) {
    register_names(engine, bridge.clone());
    register_lookups(engine, bridge);
    let [a, b] = std::array::from_fn(|_| bridge.clone());
    engine
        .register_type_with_name::<Handle>("handle")
        .register_indexer_get(move |handle: &mut Handle, name: ImmutableString| {
            a.with(|state, _| handle.get(state, &name))
        })
        .register_indexer_set(move |handle: &mut Handle, name: ImmutableString, value: Dynamic| {
            b.with(|state, _| handle.set(state, &name, &value))
        });
    for name in ["to_string", "to_debug", "print", "debug"] {
        let world = bridge.clone();
        engine.register_fn(name, move |handle: Handle| {
            world.with(|state, _| Ok(state.label(handle.node(state)?).to_string()))
        });
    }
    for (symbol, wanted) in [("==", true), ("!=", false)] {
        let world = bridge.clone();
        engine.register_fn(symbol, move |a: Handle, b: Handle| (a == b) == wanted);
        engine.register_fn(symbol, move |handle: Handle, id: &str| {
            world.with(|state, _| Ok((state.label(handle.node(state)?) == id) == wanted))
        });
    }
}

/// Registers a getter and setters for one property name. Rhai would reach the property through the indexer
/// too, but only after wording an error and searching long for a function that takes any type.
pub(super) fn register_property(engine: &mut Engine, bridge: &Bridge, name: &Text) {
    fn setter<T: Clone + 'static>(world: Bridge, name: Text) -> impl Fn(&mut Handle, T) -> Fallible<()> {
        move |handle, value| world.with(|state, _| handle.set(state, &name, &Dynamic::from(value)))
    }
    let (world, own) = (bridge.clone(), name.clone());
    engine
        .register_get(name, move |handle: &mut Handle| world.with(|state, _| handle.get(state, &own)))
        .register_set(name, setter::<i64>(bridge.clone(), name.clone()))
        .register_set(name, setter::<f64>(bridge.clone(), name.clone()))
        .register_set(name, setter::<DVec3>(bridge.clone(), name.clone()));
}

/// Takes the place of all other setters in a watched world. It is slower, but knows the line that calls it.
pub(super) fn register_blaming_setter(engine: &mut Engine, world: Bridge) {
    let set = move |context: NativeCallContext, handle: &mut Handle, name: ImmutableString, value: Dynamic| {
        let (runtime, running) = world.context()?;
        let outcome: Fallible<()> = world.with(|state, _| handle.set(state, &name, &value));
        runtime.blame(|| world.0.lines.span(&running.compiled.code, context.call_position()));
        outcome
    };
    engine.register_indexer_set(set);
}

/// Makes our names visible everywhere, inside functions too, unless the script has its own.
fn register_names(engine: &mut Engine, bridge: Bridge) {
    #[expect(deprecated, reason = "Rhai marks its volatile calls this way; it has no other for this")]
    engine.on_var(move |name, index, mut context| {
        if index > 0 || context.scope().contains(name) {
            return Ok(None);
        }
        let read = |wanted| bridge.with(|state, call| fact(state, wanted, call)).map(|value| Some(to_rhai(&value)));
        // What is returned from here is constant and would refuse setters, so handles go into the scope.
        let value = match name {
            "me" => Handle::on(bridge.context()?.1.node),
            "node" => Dynamic::from(AllNodes),
            "event" => Dynamic::from(CurrentEvent),
            "now" => return read(Fact::Now),
            "frame" => return read(Fact::Frame),
            "wall_time" => return read(Fact::WallTime),
            "component" if bridge.global(name).is_none() => Handle::on(bridge.with(|state, call| {
                let outside =
                    || Problem::new("this script is in no component").hint("give its `<template>` a `<param>`");
                state.core.component_root(call.node, Some(&bridge.running_span())).ok_or_else(outside)
            })?),
            _ => return Ok(bridge.global(name)),
        };
        context.scope_mut().push_dynamic(name, value);
        Ok(None)
    });
}

fn register_lookups(engine: &mut Engine, bridge: &Bridge) {
    let [a, b, c] = std::array::from_fn(|_| bridge.clone());
    engine
        .register_type_with_name::<AllNodes>("node")
        .register_type_with_name::<CurrentEvent>("event")
        .register_indexer_get(move |_: &mut AllNodes, id: ImmutableString| {
            a.with(|state, call| state.core.require(&id, call.node).map(Handle::on))
        })
        .register_indexer_get(|_: &mut AllNodes, handle: Handle| handle)
        .register_fn("contains", move |_: AllNodes, id: &str| {
            b.with(|state, call| Ok(state.find(id, call.node).is_some()))
        })
        .register_indexer_get(move |_: &mut CurrentEvent, name: ImmutableString| {
            c.with(|state, call| event_field(state, call, &name))
        });
}

fn event_field(state: &State, call: Call, name: &str) -> Result<Dynamic> {
    let handle = |node: Option<NodeId>| {
        node.filter(|node| state.core.nodes().get(*node).is_some()).map_or(Dynamic::UNIT, Handle::on)
    };
    Ok(match name {
        "name" => call.event.message.name.as_str().into(),
        "args" => to_rhai(&Value::List(call.event.message.args.shared())),
        "sender" => handle(call.event.sender),
        "other" => handle(call.event.other),
        _ => to_rhai(&fact(state, Fact::of_event(name)?, call)?),
    })
}
