//! Hands each thing that happens from outside to what it concerns.

mod builtin;
mod hub;
mod routing;

use std::rc::Rc;
use std::sync::Arc;

use glam::Vec3;

use super::core::NodeId;
use super::script::Runtime;
use super::state::State;
use crate::diagnostic::{Problem, Result};
use crate::scene::{Act, Scene, time_zone};
use crate::value::{FRAMES_PER_SECOND, Input};

/// All that happens to a world from outside in one frame.
#[derive(Default)]
pub struct StepInput<'a> {
    /// An edited scene, which is taken up before anything else.
    pub reloaded: Option<Arc<Scene>>,
    pub inputs: &'a [Input],
    /// What the text of each [`Input::Action`] was read as, in order. The world reads no XML itself.
    pub actions: Vec<Result<Act>>,
}

/// Moves the clock on. In frame 0 it initializes the scene, and in any frame it takes up a reload.
pub fn start_frame(runtime: &Rc<Runtime>, frame: &mut StepInput) {
    let mut state = runtime.state_mut();
    state.core.clock.tick();
    state.core.mailbox.start_frame();
    let State { core, systems, .. } = &mut *state;
    systems.clocks.tick(core);
    let is_first = state.frame() == 0;
    if is_first {
        // The clock, the window and stored variables are in place before any script runs.
        let is_early = |input: &&Input| {
            matches!(input, Input::Clock(_) | Input::Zone(_) | Input::Restore { .. } | Input::Resize(_))
        };
        frame.inputs.iter().filter(is_early).for_each(|input| take(&mut state, input));
    }
    drop(state);
    if is_first {
        runtime.initialize();
    }
    if let Some(scene) = frame.reloaded.take() {
        runtime.reload(scene);
    }
}

pub fn take_all(runtime: &Rc<Runtime>, frame: &mut StepInput) {
    let mut actions = frame.actions.drain(..);
    for input in frame.inputs {
        match input {
            Input::Receive { message, sender } => routing::route(runtime, message, *sender),
            Input::Hub(event) => hub::take(runtime, event),
            Input::Action(_) => match actions.next().expect("each action has been read") {
                Ok(act) => runtime.run_received_act(act),
                Err(problem) => runtime.state_mut().core.warn_of_input(|_| problem.about("a received action")),
            },
            // Frame 0 has taken these before initialization.
            Input::Restore { .. } if runtime.state().frame() == 0 => {}
            _ => take(&mut runtime.state_mut(), input),
        }
        runtime.state_mut().core.clock.input_age = match input {
            Input::Stamp(seconds) => (1.0 / FRAMES_PER_SECOND - seconds) as f32,
            _ => 0.0,
        };
    }
}

/// Takes an input that runs no script by itself.
fn take(state: &mut State, input: &Input) {
    if let Err(problem) = try_to_take(state, input) {
        state.core.warn_of_input(|_| problem);
    }
    state.read_log();
}

fn try_to_take(state: &mut State, input: &Input) -> Result<()> {
    let State { core, systems, .. } = state;
    match input {
        Input::AimAtNode(name) => return centre_of(state, name).and_then(|centre| aim(state, centre)),
        Input::AimAtPoint(point) => return aim(state, point.as_vec3()),
        Input::Key(key) => {
            let pressed = systems.keyboard.press(core, &mut systems.camera, key);
            systems.keyboard.release(core, key);
            return pressed;
        }
        Input::KeyDown(key) => return systems.keyboard.press(core, &mut systems.camera, key),
        Input::KeyUp(key) => systems.keyboard.release(core, key),
        Input::Stamp(_) => {}
        Input::Zone(name) => core.machine_zone = time_zone(name).map(|_| name.clone())?,
        Input::LateFrames(count) => core.clock.late_frames = core.clock.late_frames.saturating_add(*count),
        Input::Press(_) | Input::Release(_) => {
            core.clock.button_age = core.clock.button_age.max(core.clock.input_age);
            systems.sensors.take_mouse_input(input);
        }
        Input::Malformed(reason) => return Err(Problem::new(reason.as_str())),
        Input::Set { node, name, value } => return core.set_named(core.require(node, NodeId::ROOT)?, name, value),
        Input::Resize(size) => systems.camera.resize(*size),
        Input::Walk(direction) => systems.camera.hold_direction(*direction),
        Input::Wheel(notches) => systems.camera.zoom(core, *notches),
        Input::Clock(seconds) => core.clock.set_wall_time(*seconds),
        Input::Restore { node, name, value } => systems.persistence.store(node.clone(), name.clone(), value.clone()),
        Input::End => {
            systems.keyboard.release_all(core);
            core.end();
        }
        Input::Blur => {
            systems.keyboard.release_all(core);
            systems.sensors.take_mouse_input(input);
            systems.camera.stop_walking();
        }
        _ => systems.sensors.take_mouse_input(input),
    }
    Ok(())
}

fn centre_of(state: &mut State, name: &str) -> Result<Vec3> {
    let node = state.core.require(name, NodeId::ROOT)?;
    state.refresh();
    let bounds = state.systems.shapes.bounds(&state.core, node);
    Ok(bounds.map_or(state.core.world(node).translation.into(), |bounds| bounds.center()))
}

/// Moves the pointer onto a point of the world.
fn aim(state: &mut State, point: Vec3) -> Result<()> {
    state.refresh();
    let pixel = state.view().pixel(point).ok_or_else(|| Problem::new("cannot aim at a point behind the camera"))?;
    state.systems.sensors.take_mouse_input(&Input::Move(pixel));
    Ok(())
}
