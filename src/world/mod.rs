//! All that changes while a scene runs. [`World::step`] is the only way in and out: there are no
//! files, sockets or clocks here, so a window, a test and a replay all run the same code.

mod animation;
mod bvh;
mod camera;
mod cuts;
mod effect;
mod fluids;
mod graph;
mod ids;
mod inputs;
mod interpolation;
mod lifecycle;
mod mailbox;
mod namesakes;
mod persistence;
mod physics;
mod prefetch;
mod property;
mod reload;
mod rhai;
mod rosters;
mod routing;
mod script;
mod sensors;
mod shapes;
mod sharing;
mod sounds;
mod startup;
mod state;
mod steering;
mod timers;
mod watches;

use std::cell::{Ref, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use crate::scene::Scene;
use crate::value::Input;

pub use camera::View;
pub use effect::{Effect, Named};
pub use graph::NodeId;
pub use ids::osc_spelling;
pub use property::Property;
pub use shapes::{Drawn, ShapeId};
pub use sounds::Voice;
pub use state::State;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Inputs,
    Timers,
    Animation,
    Physics,
    Fluids,
    Boxes,
    Sensors,
    Closing,
}

impl Stage {
    pub const ALL: [Self; 8] = [
        Self::Inputs,
        Self::Timers,
        Self::Animation,
        Self::Physics,
        Self::Fluids,
        Self::Boxes,
        Self::Sensors,
        Self::Closing,
    ];

    pub fn name(self) -> &'static str {
        ["inputs", "timers", "animation", "physics", "fluids", "boxes", "sensors", "closing"][self as usize]
    }
}

pub struct World {
    runtime: Rc<Runtime>,
    has_begun: bool,
    has_been_drawn: bool,
}

/// Runs scripts. Rhai's callbacks cannot borrow the world, so whatever runs one borrows the state
/// briefly, and never across a call into another.
struct Runtime {
    state: RefCell<State>,
    interpreter: RefCell<Option<Rc<rhai::Interpreter>>>,
}

impl World {
    pub fn new(scene: Arc<Scene>) -> Self {
        Self {
            runtime: Rc::new(Runtime { state: RefCell::new(State::new(scene)), interpreter: RefCell::default() }),
            has_begun: false,
            has_been_drawn: false,
        }
    }

    pub fn state(&self) -> Ref<'_, State> {
        self.runtime.state.borrow()
    }

    /// Runs the next frame, taking up a `reloaded` scene first, and adds what it caused to `effects`.
    pub fn step(
        &mut self,
        reloaded: Option<Arc<Scene>>,
        inputs: &[Input],
        effects: &mut Vec<Effect>,
        mut after_stage: impl FnMut(Stage),
    ) {
        let runtime = &self.runtime;
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        runtime.state.borrow_mut().start_frame(is_first);
        if is_first {
            runtime.initialize(inputs);
        }
        if let Some(scene) = reloaded {
            runtime.reload(scene);
        }
        for stage in Stage::ALL {
            match stage {
                Stage::Inputs => runtime.take_inputs(inputs),
                Stage::Timers => runtime.fire_timers(),
                Stage::Animation => runtime.move_nodes(),
                Stage::Physics => runtime.state.borrow_mut().simulate(),
                Stage::Fluids => runtime.state.borrow_mut().flow(),
                Stage::Boxes => runtime.state.borrow_mut().refresh(),
                Stage::Sensors => runtime.state.borrow_mut().sense(),
                Stage::Closing => runtime.close_frame(),
            }
            runtime.drain();
            after_stage(stage);
        }
        let caused = &mut runtime.state.borrow_mut().effects;
        if effects.is_empty() { std::mem::swap(effects, caused) } else { effects.append(caused) }
    }

    /// Runs the termination scripts, as part of the last frame.
    pub fn finish(&mut self, effects: &mut Vec<Effect>) {
        self.runtime.terminate();
        effects.append(&mut self.runtime.state.borrow_mut().effects);
    }

    /// The shapes that look different, came or went since this was last called; `None` the first time.
    pub fn take_redrawn(&mut self) -> Option<Vec<ShapeId>> {
        let redrawn = self.runtime.state.borrow_mut().shapes.take_redrawn();
        std::mem::replace(&mut self.has_been_drawn, true).then_some(redrawn)
    }
}

impl Runtime {
    fn move_nodes(self: &Rc<Self>) {
        self.state.borrow_mut().post_shared_writes(false);
        self.animate();
        let state = &mut *self.state.borrow_mut();
        state.follow_owners();
        state.move_avatars();
    }

    /// Settles what this frame's scripts did, so that it is drawn and checked in a whole state.
    fn close_frame(self: &Rc<Self>) {
        let has_more_to_tell = |state: &mut State| state.release_closed_nodes() | state.notice_changes();
        while has_more_to_tell(&mut self.state.borrow_mut()) {
            self.drain();
        }
        self.update_captions();
        let state = &mut *self.state.borrow_mut();
        state.update_sounds();
        state.free_removed();
        state.refresh();
        state.tell_spatializers();
        state.post_shared_writes(true);
        state.post_pilots_pose();
    }
}

#[cfg(test)]
impl World {
    fn from_xml(xml: &str) -> Self {
        let files = crate::source::Files::sealed([("scene.xml".into(), Some(xml.as_bytes().into()))].into());
        let setup = crate::scene::Setup { files: vec!["scene.xml".into()], ..Default::default() };
        Self::new(crate::scene::load(&setup, files).scene.unwrap())
    }
}
