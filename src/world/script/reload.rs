//! The scripts' side of a reload. It carries each kept node's timers, animations and computed values
//! over to its edited scripts, and starts the nodes that are new.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::closing::start_watching;
use super::timers::arm;
use super::{Call, Runtime, animate, report};
use crate::scene::{
    Action, Animate, Body, Duty, Handler, NodeAttribute, Parts, Place, Prototype, Scene, Trigger, Verb,
};
use crate::world::core::{Core, Event, NodeId, Role};
use crate::world::edit;
use crate::world::state::State;
use crate::world::systems::timers::Task;

impl Runtime {
    pub fn reload(self: &Rc<Self>, scene: Arc<Scene>) {
        let reloaded = edit::reload(&mut self.state_mut(), scene);
        self.load_libraries();
        reloaded.scripted.iter().for_each(|(node, old)| self.carry_over_scripts(*node, old));
        let old: FxHashMap<_, _> = reloaded.scripted.into_iter().collect();
        self.run_systems(|systems, core| {
            let is_new = |node, name: &str| old.get(&node).is_some_and(|old| old.variable_index(name).is_none());
            systems.persistence.restore(core, &core.roles().list(&Role::Persist), is_new);
            core.persist_revision += 1;
        });
        self.set_up(&reloaded.made);
        self.mend_sequences();
        self.initialize_subtree(NodeId::ROOT, 0);
        self.update_avatars();
        self.deliver_messages();
    }

    fn carry_over_scripts(self: &Rc<Self>, node: NodeId, old: &Prototype) {
        let new = self.state().core[node].prototype.clone();
        for dropped in setup(old).iter().filter(|action| !setup(&new).contains(action)) {
            self.state_mut().change(|core| undo_setup(core, node, dropped, old, &new));
        }
        self.perform_each(node, setup(&new).iter().filter(|action| !setup(old).contains(action)));
        let state = &mut *self.state_mut();
        if state.core[node].is_initialized {
            // A step that is not entered starts all its timers when it is.
            if !is_in_waiting_step(&state.core, node) {
                carry_over_timers(state, node, old, &new);
            }
            start_watching(state, node);
        }
    }
}

fn is_in_waiting_step(core: &Core, node: NodeId) -> bool {
    core.nodes()
        .ancestors(node)
        .any(|it| matches!(core[it].duty(), Some(Duty::Step { .. })) && core[it].attributes.disabled)
}

fn setup(node: &Prototype) -> &[Action] {
    node.logic.as_ref().map_or(&[], |logic| &logic.setup)
}

/// Gives a property that was computed, and no longer is, the value that is written now. Loading has checked that value.
fn undo_setup(core: &mut Core, node: NodeId, action: &Action, old: &Prototype, new: &Prototype) -> Option<()> {
    let Verb::Set { place, attributes, .. } = &action.verb else {
        let name = action.operands.first()?.fixed_text()?;
        return core.set_named(node, &name, &new.variables()[new.variable_index(&name)?].initial).ok();
    };
    let (index, attribute) = match *place {
        Place::PartAt(index) => (index, *attributes.first()?),
        Place::Material(attribute, Parts::At(index)) => (index, attribute),
        _ => {
            let attribute = NodeAttribute::of(attributes.first()?)?;
            return core.set_attribute(node, attribute, new.attributes.get(attribute).as_ref()).ok();
        }
    };
    let settings = &new.parts.get(index).filter(|part| part.settings.spec == old.parts[index].settings.spec)?.settings;
    core.set_part(node, index, &[(attribute, settings.written(attribute).cloned())]).ok()
}

fn carry_over_timers(state: &mut State, node: NodeId, old: &Prototype, new: &Prototype) {
    let is_same_target = |a: &Animate, b: &Animate| (&a.id, &a.property) == (&b.id, &b.property);
    let next_animates = successors(&pair(animates(old), animates(new), [&|a, b| a == b, &is_same_target]));
    let is_same_job = |old: &Handler, new: &Handler| {
        (&old.trigger, &old.clock) == (&new.trigger, &new.clock)
            && match (&old.body, &new.body) {
                (Body::Start(old), Body::Start(new)) | (Body::Stop(old), Body::Stop(new)) => {
                    next_animates.get(&Arc::as_ptr(old)).is_some_and(|it| Arc::ptr_eq(it, new))
                }
                (old, new) => [old, new].iter().all(|body| matches!(body, Body::Steps(_) | Body::Rhai(..))),
            }
    };
    let handlers =
        pair(timers(old), timers(new), [&|a, b| is_same_job(a, b) && a.body.reads_like(&b.body), &is_same_job]);
    let next_handlers = successors(&handlers);
    state.systems.timers.cancel(&mut state.core, node, |task| {
        let Task::Trigger(handler, _) = task else { return false };
        next_handlers.get(&Arc::as_ptr(handler)).map(|next| *handler = Arc::clone(next)).is_none()
    });
    let mut under_way = Vec::new();
    for animation in state.systems.animations.take_all_of(node) {
        if let Some(next) = next_animates.get(&Arc::as_ptr(&animation.origin.animate)) {
            under_way.push(next);
            let resumed = animate::resume(state, next, animation);
            report(&mut state.core, resumed);
        }
    }
    let event = state.core.event();
    // A timer that is new is armed, but an `at` that is past stays past. An animation catches up from its start.
    for (_, handler) in handlers.iter().filter(|(earlier, new)| earlier.is_none_or(|old| has_become_endless(old, new)))
    {
        if let Some(time) = arm(state, handler, Call { node, event: &event })
            && let Body::Start(animate) = &handler.body
            && !under_way.iter().any(|it| Arc::ptr_eq(it, animate))
        {
            let started = animate::start(state, animate, Call { node, event: &Event { time, ..event.clone() } });
            report(&mut state.core, started);
        }
    }
}

/// An animation that had ended goes on if it now never ends.
fn has_become_endless(old: &Handler, new: &Handler) -> bool {
    matches!((&old.body, &new.body), (Body::Start(old), Body::Start(new)) if new.is_endless() && !old.is_endless())
}

type Likeness<'a, T> = &'a dyn Fn(&T, &T) -> bool;
/// Each new item, after the old one that it takes the place of.
type Pairs<'a, T> = Vec<(Option<&'a Arc<T>>, &'a Arc<T>)>;

/// Gives each of `new` the first of `old` that is still free and passes a test, trying the tests in turn.
fn pair<'a, T>(mut old: VecDeque<&'a Arc<T>>, new: VecDeque<&'a Arc<T>>, tests: [Likeness<'_, T>; 2]) -> Pairs<'a, T> {
    let mut pairs: Pairs<T> = new.into_iter().map(|new| (None, new)).collect();
    for is_alike in tests {
        for (earlier, new) in pairs.iter_mut().filter(|(earlier, _)| earlier.is_none()) {
            *earlier = old.iter().position(|old| is_alike(old, new)).and_then(|index| old.remove(index));
        }
    }
    pairs
}

/// Finds each new item by the address of the old one.
fn successors<'a, T>(pairs: &Pairs<'a, T>) -> FxHashMap<*const T, &'a Arc<T>> {
    pairs.iter().filter_map(|(earlier, new)| Some((Arc::as_ptr((*earlier)?), *new))).collect()
}

fn animates(node: &Prototype) -> VecDeque<&Arc<Animate>> {
    node.handlers()
        .iter()
        .filter_map(|handler| if let Body::Start(animate) = &handler.body { Some(animate) } else { None })
        .collect()
}

fn timers(node: &Prototype) -> VecDeque<&Arc<Handler>> {
    node.handlers().iter().filter(|handler| matches!(handler.trigger, Trigger::Timer { .. })).collect()
}
