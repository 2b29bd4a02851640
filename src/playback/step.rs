//! All that decides one frame of a world, once files have been read. A leader sends this to its followers.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::HubSession;
use crate::audio::SoundListeners;
use crate::diagnostic::{Problem, Result};
use crate::scene::media::Media;
use crate::scene::{Act, Scene, read_action};
use crate::snapshot::shared;
use crate::stack::with_deep_stack;
use crate::text::Font;
use crate::value::{Input, Text};
use crate::world::{Effect, Stage, StepInput, World};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Step {
    /// Whether a reload succeeded, if there was one.
    pub reload: Option<bool>,
    #[serde(with = "shared")]
    pub scene: Option<Arc<Scene>>,
    pub restarts: bool,
    pub inputs: Vec<Input>,
    #[serde(with = "shared")]
    pub fonts: Vec<Arc<Font>>,
    pub media: Vec<(Text, Result<Media>)>,
    /// The checksum of the leader's world after this frame, if followers are to compare theirs.
    pub checksum: Option<u64>,
}

impl Step {
    pub(super) fn is_empty(&self) -> bool {
        self.reload.is_none() && self.inputs.is_empty() && self.fonts.is_empty() && self.media.is_empty()
    }

    /// Adds what the in-process hub says, and what the scene hears of its own sounds.
    pub(super) fn add_own_inputs(&mut self, world: &World, hub: &mut HubSession, listeners: &mut SoundListeners) {
        self.inputs.splice(..0, hub.take_local_events());
        self.inputs.extend(listeners.listen(&world.state(), self.scene.is_some()));
    }

    /// After a restart, `world` must be the new one.
    pub(super) fn run(self, world: &mut World, effects: &mut Vec<Effect>, after_stage: impl FnMut(Stage)) {
        let Self { scene, restarts, inputs, fonts, media, .. } = self;
        with_deep_stack(|| {
            let actions = read_actions(&inputs, scene.as_ref().unwrap_or(world.state().scene()));
            let reloaded = scene.filter(|_| !restarts);
            world.step(StepInput { reloaded, inputs: &inputs, actions, fonts, media }, effects, after_stage)
        });
    }

    /// Only the same build can read the bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        with_deep_stack(|| crate::snapshot::to_bytes(self, crate::world::constants()))
            .map_err(|it| Problem::new(it.to_string()))
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        with_deep_stack(|| crate::snapshot::from_bytes(bytes, crate::world::constants()))
            .map_err(|it| Problem::new(it.to_string()))
    }
}

/// Reads the XML of each action that has come over the network.
fn read_actions(inputs: &[Input], scene: &Scene) -> Vec<Result<Act>> {
    let texts = inputs.iter().filter_map(|input| if let Input::Action(text) = input { Some(text) } else { None });
    texts.map(|text| read_action(text, scene.limits, scene.dialect)).collect()
}
