//! Hands each thing that happens from outside to what it concerns.

mod builtin;
mod hub;
mod overlay;
mod routing;
mod trackers;

use std::rc::Rc;
use std::sync::Arc;

use glam::{Vec2, Vec3};

use super::core::{Core, NodeId};
use super::script::Runtime;
use super::state::State;
use crate::diagnostic::{Problem, Result, quoted};
use crate::scene::media::Media;
use crate::scene::{Act, Scene, time_zone};
use crate::text::Font;
use crate::value::{FRAMES_PER_SECOND, Input, Text, Value};

/// All that happens to a world from outside in one frame.
#[derive(Default)]
pub struct StepInput<'a> {
    /// An edited scene, which is taken up before anything else.
    pub reloaded: Option<Arc<Scene>>,
    pub inputs: &'a [Input],
    /// What the text of each [`Input::Action`] was read as, in order. The world reads no XML itself.
    pub actions: Vec<Result<Act>>,
    /// The fonts that were found for [`State::wanted_characters`].
    pub fonts: Vec<Arc<Font>>,
    /// What has been loaded of [`State::wanted_media`].
    pub media: Vec<(Text, Result<Media>)>,
}

/// Moves the clock on. In frame 0 it initializes the scene, and in any frame it takes up a reload.
pub fn start_frame(runtime: &Rc<Runtime>, frame: &mut StepInput) {
    let mut state = runtime.state_mut();
    state.core.clock.tick();
    let State { core, systems, .. } = &mut *state;
    core.mailbox.start_frame(core.clock.now());
    core.forget_turns();
    systems.sensors.show_pointer(core);
    systems.clocks.tick(core);
    if !frame.fonts.is_empty() {
        systems.overlay.forget_layout();
    }
    systems.lettering.take_fonts(core, std::mem::take(&mut frame.fonts));
    frame.media.iter().for_each(|(href, loaded)| systems.media.take(core, href, loaded));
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
        let aimed = aim(&mut runtime.state_mut(), input);
        let input = aimed.as_ref().unwrap_or(input);
        match input {
            Input::Receive { message, sender } => routing::route(runtime, message, *sender),
            Input::Hub(event) => hub::take(runtime, event),
            Input::Action(_) => match actions.next().expect("each action has been read") {
                Ok(act) => runtime.run_received_act(act),
                Err(problem) => runtime.state_mut().core.warn_of_input(|_| problem.about("a received action")),
            },
            // Frame 0 has taken these before initialization.
            Input::Restore { .. } if runtime.state().frame() == 0 => {}
            _ if overlay::take(runtime, input) => {}
            _ => take(&mut runtime.state_mut(), input),
        }
        runtime.state_mut().core.clock.input_age = match input {
            Input::Stamp(seconds) => (1.0 / FRAMES_PER_SECOND - seconds) as f32,
            _ => 0.0,
        };
    }
    trackers::settle(runtime);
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
        Input::Key(key) => {
            let pressed = systems.keyboard.press(core, &mut systems.camera, key);
            systems.keyboard.release(core, key);
            return pressed;
        }
        Input::KeyDown(key) => return systems.keyboard.press(core, &mut systems.camera, key),
        Input::KeyUp(key) => systems.keyboard.release(core, key),
        Input::Stamp(_) | Input::Paste(_) => {}
        Input::Zone(name) => core.machine_zone = time_zone(name).map(|_| name.clone())?,
        Input::LateFrames(count) => core.clock.late_frames = core.clock.late_frames.saturating_add(*count),
        Input::Press(_) | Input::Release(_) => {
            core.clock.button_age = core.clock.button_age.max(core.clock.input_age);
            systems.sensors.take_mouse_input(input);
        }
        Input::Malformed(reason) => return Err(Problem::new(reason.as_str())),
        Input::Set { node, name, value } => return assign(core, node, name, value),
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
        _ => {
            systems.sensors.take_mouse_input(input);
            systems.sensors.show_pointer(core);
        }
    }
    Ok(())
}

pub fn assign(core: &mut Core, node: &str, name: &str, value: &Value) -> Result<()> {
    let node = core.require(node, NodeId::ROOT)?;
    core.set(node, core.inspected_property(node, name)?, value).map_err(|problem| problem.about(quoted(name)))
}

/// The move of the pointer that an `aim` stands for.
fn aim(state: &mut State, input: &Input) -> Option<Input> {
    let pixel = match input {
        Input::AimAtNode(name) => state.core.require(name, NodeId::ROOT).and_then(|node| pixel_of_node(state, node)),
        Input::AimAtPoint(point) => pixel_of_point(state, point.as_vec3()),
        _ => return None,
    };
    pixel.map(Input::Move).map_err(|problem| state.core.warn_of_input(|_| problem)).ok()
}

fn pixel_of_node(state: &mut State, node: NodeId) -> Result<Vec2> {
    let State { core, systems, .. } = state;
    systems.update_overlay(core);
    if core[node].widget().is_some() {
        let pixel = systems.overlay.reveal(core, node);
        return pixel
            .ok_or_else(|| Problem::new(format!("cannot aim at {}, which is not shown", quoted(core.label(node)))));
    }
    let centre =
        systems.shapes.bounds(core, node).map_or(core.world(node).translation.into(), |bounds| bounds.center());
    pixel_of_point(state, centre)
}

fn pixel_of_point(state: &mut State, point: Vec3) -> Result<Vec2> {
    state.refresh();
    state.view().pixel(point).ok_or_else(|| Problem::new("cannot aim at a point behind the camera"))
}
