//! Carries a kept node's timers, animations and computed values over to its edited scripts.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::scene::{Action, Animate, Body, Handler, NodeAttribute, Place, Prototype, Trigger, Verb};
use crate::world::mailbox::Event;
use crate::world::script::Call;
use crate::world::timers::Waiting;
use crate::world::{NodeId, Runtime, State};

type Likeness<'a, T> = &'a dyn Fn(&T, &T) -> bool;
type Pairs<'a, T> = Vec<(Option<&'a Arc<T>>, &'a Arc<T>)>;

/// Gives each of `new` the first of `old` that is still free and passes a test, trying the tests in turn.
fn succeed<'a, T>(
    mut old: VecDeque<&'a Arc<T>>,
    new: VecDeque<&'a Arc<T>>,
    tests: [Likeness<'_, T>; 2],
) -> Pairs<'a, T> {
    let mut pairs: Pairs<T> = new.into_iter().map(|new| (None, new)).collect();
    for is_alike in tests {
        for (earlier, new) in pairs.iter_mut().filter(|(earlier, _)| earlier.is_none()) {
            *earlier = old.iter().position(|old| is_alike(old, new)).and_then(|index| old.remove(index));
        }
    }
    pairs
}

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

fn setup(node: &Prototype) -> &[Action] {
    node.logic.as_ref().map_or(&[], |logic| &logic.setup)
}

impl Runtime {
    pub(super) fn carry_over_scripts(self: &Rc<Self>, node: NodeId, old: &Prototype) {
        let new = self.state.borrow().graph[node].prototype.clone();
        for dropped in setup(old).iter().filter(|action| !setup(&new).contains(action)) {
            self.state.borrow_mut().undo_setup(node, dropped, old, &new);
        }
        self.perform_alone(node, setup(&new).iter().filter(|action| !setup(old).contains(action)));
        let state = &mut *self.state.borrow_mut();
        if !state.graph[node].is_unborn {
            state.carry_over_timers(node, old, &new);
            state.start_watching(node);
        }
    }
}

impl State {
    /// What was computed, and no longer is, takes the value that is written now. That value was checked at load.
    fn undo_setup(&mut self, node: NodeId, action: &Action, old: &Prototype, new: &Prototype) -> Option<()> {
        let Verb::Set { place, attributes, .. } = &action.verb else {
            let name = action.operands.first()?.fixed_text()?;
            return self.set_named(node, &name, &new.variables()[new.variable_index(&name)?].initial).ok();
        };
        let (index, attribute) = match *place {
            Place::PartAt(index) => (index, *attributes.first()?),
            Place::Material(attribute, crate::scene::Parts::At(index)) => (index, attribute),
            _ => {
                let attribute = NodeAttribute::of(attributes.first()?)?;
                return self.set_attribute(node, attribute, new.attributes.get(attribute).as_ref()).ok();
            }
        };
        let settings =
            &new.parts.get(index).filter(|part| part.settings.spec == old.parts[index].settings.spec)?.settings;
        self.set_part(node, index, &[(attribute, settings.written(attribute).cloned())]).ok()
    }

    fn carry_over_timers(&mut self, node: NodeId, old: &Prototype, new: &Prototype) {
        let animations = succeed(
            animates(old),
            animates(new),
            [&|a, b| a == b, &|a, b| (&a.id, &a.property) == (&b.id, &b.property)],
        );
        let animations = successors(&animations);
        let is_same_job = |old: &Handler, new: &Handler| {
            old.trigger == new.trigger
                && match (&old.body, &new.body) {
                    (Body::Start(old), Body::Start(new)) | (Body::Stop(old), Body::Stop(new)) => {
                        animations.get(&Arc::as_ptr(old)).is_some_and(|it| Arc::ptr_eq(it, new))
                    }
                    (old, new) => [old, new].iter().all(|body| matches!(body, Body::Steps(_) | Body::Rhai(..))),
                }
        };
        let handlers =
            succeed(timers(old), timers(new), [&|a, b| is_same_job(a, b) && a.body.reads_like(&b.body), &is_same_job]);
        let next_handlers = successors(&handlers);
        self.timers.cancel(node, |waiting| {
            let Waiting::Trigger { handler, .. } = waiting else { return false };
            next_handlers.get(&Arc::as_ptr(handler)).map(|next| *handler = Arc::clone(next)).is_none()
        });
        let mut under_way = Vec::new();
        for running in self.animations.forget(node) {
            if let Some(animate) = animations.get(&Arc::as_ptr(&running.animate)) {
                under_way.push(animate);
                self.resume_animation(node, animate, &running);
            }
        }
        let event = self.event();
        for (earlier, handler) in &handlers {
            // One that had ended goes on if it now never ends; an `at` that is past stays past.
            let goes_on = matches!((earlier.map(|it| &it.body), &handler.body), (Some(Body::Start(old)), Body::Start(new)) if new.is_endless() && !old.is_endless());
            let past =
                (earlier.is_none() || goes_on).then(|| self.arm(Call { node, event: &event }, handler)).flatten();
            if let (Some(time), Body::Start(animate)) = (past, &handler.body)
                && !under_way.iter().any(|it| Arc::ptr_eq(it, animate))
                && let Err((problem, span)) =
                    self.start_animation(animate, Call { node, event: &Event { time, ..event.clone() } })
            {
                self.fault(problem, &span);
            }
        }
    }
}
