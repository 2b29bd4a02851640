//! What has happened lately, for the overlay and the inspector to show.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::diagnostic::{Diagnostic, Severity};
use crate::playback::Stimulus;
use crate::value::{Input, Message, Text};
use crate::world::Effect;

const MOST_KEPT: usize = 100;
const CAPTION_TIME: Duration = Duration::from_secs(4);

#[derive(Default)]
pub struct Journal {
    /// Each with its frame, and how often it came in a row.
    pub happenings: VecDeque<(u64, Effect, u32)>,
    /// Each with the host that it went to, or `None` if it came in.
    pub traffic: VecDeque<(Option<Text>, Message)>,
    /// Why the latest save did not load.
    pub load_errors: Vec<Diagnostic>,
    caption: Option<(Text, Instant)>,
}

fn keep<T>(recent: &mut VecDeque<T>, item: T) {
    if recent.len() == MOST_KEPT {
        recent.pop_front();
    }
    recent.push_back(item);
}

impl Journal {
    pub fn note_stimulus(&mut self, stimulus: &Stimulus) {
        if let Some(loaded) = &stimulus.reload {
            self.load_errors = loaded
                .diagnostics
                .iter()
                .filter(|diagnostic| diagnostic.severity == Severity::Error)
                .cloned()
                .collect();
        }
        for input in &stimulus.inputs[stimulus.inputs.len().saturating_sub(MOST_KEPT)..] {
            if let Input::Receive { message, .. } = input {
                keep(&mut self.traffic, (None, message.clone()));
            }
        }
    }

    pub fn note_effects(&mut self, frame: u64, effects: &[Effect]) {
        for effect in effects {
            match (effect, self.happenings.back_mut()) {
                // Poses would push all else out.
                (Effect::Post(_), _) => {}
                (Effect::Caption(text), _) => self.caption = Some((text.clone(), Instant::now())),
                (Effect::Udp { host, message, .. }, _) => {
                    keep(&mut self.traffic, (Some(host.id.clone()), message.clone()))
                }
                // A drag would otherwise push all else out within two seconds.
                (Effect::Message(node, message), Some((last_frame, Effect::Message(last_node, last), count)))
                    if node.node == last_node.node && message == last =>
                {
                    (*last_frame, *count) = (frame, count.saturating_add(1));
                }
                _ => keep(&mut self.happenings, (frame, effect.clone(), 1)),
            }
        }
    }

    pub fn caption(&self) -> Option<&str> {
        self.caption
            .as_ref()
            .filter(|(text, since)| !text.is_empty() && since.elapsed() < CAPTION_TIME)
            .map(|(text, _)| text.as_str())
    }
}
