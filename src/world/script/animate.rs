//! Starts and stops `<animate>`. Its expressions are evaluated here, once for each start.

use std::sync::Arc;

use smallvec::SmallVec;

use super::expressions::{evaluate, number};
use super::timers::timebase_of;
use super::{Call, Outcome};
use crate::diagnostic::quoted;
use crate::scene::Animate;
use crate::world::state::State;
use crate::world::systems::animations::{Animation, Origin, key_for};

pub fn start(state: &mut State, animate: &Arc<Animate>, call: Call) -> Outcome<()> {
    let animation = plan(state, animate, call)?;
    state.systems.animations.start(&mut state.core, animation);
    state.read_log();
    Ok(())
}

pub fn stop(state: &mut State, animate: &Animate, call: Call) -> Outcome<()> {
    let name = evaluate(state, &animate.property, call)?.to_text();
    state.systems.animations.stop(&mut state.core, call.node, &name, animate, call.event);
    state.read_log();
    Ok(())
}

/// Carries an animation on after a reload, from the same start, as `animate` now has it.
pub fn resume(state: &mut State, animate: &Arc<Animate>, before: Animation) -> Outcome<()> {
    let mut animation = plan(state, animate, Call { node: before.node, event: &before.origin.cause })?;
    if animation.timebase == before.timebase {
        animation.start = before.start;
    }
    if *animate == before.origin.animate {
        (animation.keys, animation.duration, animation.passes) = (before.keys, before.duration, before.passes);
    } else if animate.starts_from_current {
        animation.keys[0] = before.keys[0].clone();
    }
    state.systems.animations.resume(animation);
    Ok(())
}

fn plan(state: &mut State, animate: &Arc<Animate>, call: Call) -> Outcome<Animation> {
    let name = evaluate(state, &animate.property, call)?.to_text();
    let at_property = |problem| (problem, animate.property.span.clone());
    let property = state.property(call.node, &name).map_err(at_property)?;
    let (current, mut keys) = (state.get(call.node, property), SmallVec::new());
    if animate.starts_from_current {
        keys.push(key_for(&current, &current).map_err(|problem| at_property(problem.about(quoted(&name))))?);
    }
    for key in &animate.keys {
        keys.push(key_for(&current, &evaluate(state, key, call)?).map_err(|problem| (problem, key.span.clone()))?);
    }
    let passes = if animate.is_endless() { f64::INFINITY } else { number(state, &animate.passes, call)? };
    let timebase = timebase_of(&state.core, call.node, animate.clock.as_ref()).map_err(at_property)?;
    Ok(Animation {
        node: call.node,
        property,
        keys,
        timebase,
        start: state.core.dial(timebase).at(call.event.time),
        duration: number(state, &animate.duration, call)?,
        passes,
        ease: animate.ease,
        origin: Box::new(Origin { name, animate: animate.clone(), cause: call.event.clone() }),
    })
}
