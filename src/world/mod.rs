//! All that changes while a scene runs. [`World::step`] is the only way in and out. There are no
//! files, sockets or clocks here, so a window, a test and a replay all run the same code.

mod core;
mod edit;
mod input;
mod property;
mod query;
mod script;
mod snapshot;
mod stage;
mod state;
mod systems;
#[cfg(test)]
pub mod tests;

use std::cell::Ref;
use std::rc::Rc;
use std::sync::Arc;

use crate::diagnostic::Result;
use crate::scene::Scene;
use crate::value::{Text, Value};
use script::Runtime;

pub use self::core::{DirtySet, Effect, Layer, LivePart, Named, NodeId, PartId, Property, osc_spelling};
pub use input::StepInput;
pub use script::Writer;
pub use snapshot::constants;
pub use stage::Stage;
pub use state::State;
pub use systems::camera::View;
#[cfg(any(feature = "cli", feature = "browser"))]
pub use systems::overlay;
pub use systems::particles::{Emitter, Puff};
pub use systems::shapes::{Bvh, Drawn, Leaf, Revision};
pub use systems::sounds::Voice;

/// A world is a value. A clone shares the scene, and gives the same trace for the same inputs.
pub struct World {
    runtime: Rc<Runtime>,
}

impl World {
    pub fn new(scene: Arc<Scene>) -> Self {
        let mut state = State::empty(scene.clone());
        edit::instantiate(&mut state, &scene.root, None, None);
        Self { runtime: Runtime::new(state, Default::default()) }
    }

    /// The world, to read.
    pub fn state(&self) -> Ref<'_, State> {
        self.runtime.state()
    }

    /// Runs the next frame, and adds what it caused to `effects`.
    pub fn step(&mut self, mut inputs: StepInput, effects: &mut Vec<Effect>, mut after_stage: impl FnMut(Stage)) {
        use systems::Systems;
        let runtime = &self.runtime;
        input::start_frame(runtime, &mut inputs);
        for stage in Stage::ALL {
            runtime.blame_from_now(|| Writer::Stage(stage));
            match stage {
                Stage::Inputs => {
                    input::take_all(runtime, &mut inputs);
                    runtime.run_systems(Systems::follow_inputs);
                }
                Stage::Timers => runtime.fire_timers(),
                Stage::Animation => {
                    runtime.run_systems(Systems::animate);
                    runtime.run_interpolators();
                    runtime.run_systems(Systems::follow_other_copies);
                }
                Stage::Physics => runtime.run_systems(Systems::simulate),
                Stage::Fluids => runtime.run_systems(Systems::flow),
                Stage::Boxes => runtime.run_systems(Systems::update_bounds),
                Stage::Sensors => runtime.run_systems(Systems::sense),
                Stage::Closing => {
                    edit::remove_runaways(&mut runtime.state_mut());
                    runtime.deliver_closing_messages();
                    runtime.take_turns();
                    runtime.update_live_texts();
                    script::sample_plots(&mut runtime.state_mut());
                    runtime.run_systems(Systems::close_frame);
                }
            }
            runtime.deliver_messages();
            after_stage(stage);
        }
        runtime.blame_from_now(|| Writer::Load);
        self.take_effects(effects);
    }

    /// Runs the termination scripts, as part of the last frame.
    pub fn finish(&mut self, effects: &mut Vec<Effect>) {
        self.runtime.terminate();
        self.take_effects(effects);
    }

    fn take_effects(&mut self, effects: &mut Vec<Effect>) {
        let caused = &mut self.runtime.state_mut().core.effects;
        // Swapping hands the caller's empty buffer back, so that neither side allocates.
        if effects.is_empty() { std::mem::swap(effects, caused) } else { effects.append(caused) }
    }
}

/// No recording holds these, so they are only for the inspector's copies and for an embedded scene.
impl World {
    /// Notes what changes a property from now on. Call it before a copy's first frame.
    pub fn watch(&mut self, node: NodeId, name: Text) {
        self.runtime.watch(node, name);
    }

    /// The frame in which the watched property last changed, and what changed it.
    pub fn last_change(&self) -> Option<(u64, Writer)> {
        self.runtime.last_change()
    }

    /// Sets a property between two frames. Scripts hear nothing of it before the next.
    pub fn set(&mut self, node: &str, name: &str, value: &Value) -> Result<()> {
        let state = &mut *self.runtime.state_mut();
        state.change(|core| input::assign(core, node, name, value))?;
        state.systems.update_overlay(&mut state.core);
        state.systems.update_bounds(&mut state.core);
        Ok(())
    }
}

impl Clone for World {
    fn clone(&self) -> Self {
        Self { runtime: snapshot::clone(&self.runtime) }
    }
}

impl World {
    /// The bytes hold the scene too, so reading them needs no files. Only the same build can read them.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        snapshot::to_bytes(&self.runtime)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        snapshot::from_bytes(bytes).map(|runtime| Self { runtime })
    }
}
