//! Each `<audio_input>` that follows a sound of the scene. It needs no device, so it works in every command.

use std::collections::BTreeMap;

use super::{Analyser, Mixer, SAMPLE_RATE};
use crate::scene::AudioInput;
use crate::value::{FRAMES_PER_SECOND, Input};
use crate::world::{NodeId, State};

#[derive(Clone, Default)]
pub struct SoundListeners(BTreeMap<NodeId, (AudioInput, Mixer, Analyser)>);

impl SoundListeners {
    /// Listens to what plays between the latest frame and the next, and returns that as inputs for the next.
    pub fn listen(&mut self, state: &State, is_reloading: bool) -> Vec<Input> {
        let (mut earlier, mut inputs) = (std::mem::take(&mut self.0), Vec::new());
        for (node, rule) in state.audio_inputs() {
            let Some(sound) = &rule.sound else { continue };
            let known = earlier.remove(&node).filter(|(known, ..)| known == rule);
            let listener = known.unwrap_or_else(|| (rule.clone(), Mixer::offline(), Analyser::new(rule.bands)));
            let (_, mixer, analyser) = self.0.entry(node).or_insert(listener);
            let mut frames = [[0.0; 2]; SAMPLE_RATE as usize / FRAMES_PER_SECOND as usize];
            mixer.follow(state.voices_named(sound));
            mixer.mix(&mut frames);
            analyser.push(frames.map(|[left, right]| (left + right) / 2.0));
            inputs.extend(analyser.take_news(&state.address(node), is_reloading));
        }
        inputs
    }
}
