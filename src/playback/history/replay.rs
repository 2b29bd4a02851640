//! Runs a frame that has been run before. Nothing is read from the disk, and nothing leaves.

use crate::audio::SoundListeners;
use crate::playback::{HubSession, Step};
use crate::world::{Effect, World};

/// What a frame took from outside. Most frames take nothing, and have no record.
#[derive(Clone)]
pub struct Record {
    /// It lacks the inputs that the run makes for itself, since those come again.
    pub step: Step,
    /// The in-process hub, if cues have spoken for other users just before this frame.
    pub hub: Option<HubSession>,
}

/// All that a rewind takes back. A snapshot stores one, and a seek or a search steps a copy of it.
#[derive(Clone)]
pub struct Replay {
    pub world: World,
    pub hub: HubSession,
    pub listeners: SoundListeners,
    pub next_frame: u64,
}

/// `effects` gets what the frame causes, in place of what it holds.
pub fn replay_frame(
    record: Option<&Record>,
    world: &mut World,
    hub: &mut HubSession,
    listeners: &mut SoundListeners,
    effects: &mut Vec<Effect>,
) {
    let mut step = record.map(|record| record.step.clone()).unwrap_or_default();
    if let Some(with_guests) = record.and_then(|record| record.hub.clone()) {
        *hub = with_guests;
    }
    effects.clear();
    effects.extend(step.reload.map(|succeeded| Effect::Reload { succeeded }));
    step.add_own_inputs(world, hub, listeners);
    step.run(world, effects, |_| {});
    hub.post_locally(effects);
}
