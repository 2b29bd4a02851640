//! What has happened lately, for the overlay and the inspector to show.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::diagnostic::Diagnostic;
use crate::playback::FrameInput;
use crate::playback::history::Marks;
use crate::scene::Loaded;
use crate::value::{Input, Message, Text};
use crate::world::Effect;

const MAX_ENTRIES: usize = 100;
const CAPTION_TIME: Duration = Duration::from_secs(4);

#[derive(Default)]
pub struct RecentActivity {
    /// Each effect with its frame, and the number of times that it came in a row.
    pub events: VecDeque<(u64, Effect, u32)>,
    /// Each UDP message with the host that it went to, or `None` if it was received.
    pub traffic: VecDeque<(Option<Text>, Message)>,
    /// Why the latest save did not load.
    pub load_errors: Vec<Diagnostic>,
    caption: Option<(Text, Instant)>,
}

fn keep<T>(recent: &mut VecDeque<T>, item: T) {
    if recent.len() == MAX_ENTRIES {
        recent.pop_front();
    }
    recent.push_back(item);
}

impl RecentActivity {
    pub fn note_load(&mut self, loaded: &Loaded) {
        self.load_errors = loaded.diagnostics.iter().filter(|it| it.is_error()).cloned().collect();
    }

    pub fn note_input(&mut self, frame: &FrameInput) {
        frame.reload.iter().for_each(|loaded| self.note_load(loaded));
        for input in &frame.inputs[frame.inputs.len().saturating_sub(MAX_ENTRIES)..] {
            if let Input::Receive { message, .. } = input {
                keep(&mut self.traffic, (None, message.clone()));
            }
        }
    }

    pub fn note_effects(&mut self, frame: u64, effects: &[Effect]) {
        for effect in effects {
            match (effect, self.events.back_mut()) {
                // Shared poses are posted so often that they would fill the list.
                (Effect::Post(_), _) => {}
                (Effect::Caption(text), _) => self.caption = Some((text.clone(), Instant::now())),
                (Effect::Udp { host, message, .. }, _) => {
                    keep(&mut self.traffic, (Some(host.id.clone()), message.clone()))
                }
                // Repeats are counted, since a drag would otherwise fill the list within two seconds.
                (Effect::Message(node, message), Some((last_frame, Effect::Message(last_node, last), count)))
                    if node.node == last_node.node && message == last =>
                {
                    (*last_frame, *count) = (frame, count.saturating_add(1));
                }
                _ => keep(&mut self.events, (frame, effect.clone(), 1)),
            }
        }
    }

    /// Shows the events that led up to a frame in the past.
    pub fn recall(&mut self, marks: &Marks, frame: u64) {
        self.events.clear();
        // UDP is left out, since `traffic` lists only what has really been sent.
        for (frame, effect) in
            marks.latest(frame, MAX_ENTRIES).into_iter().filter(|it| !matches!(it.1, Effect::Udp { .. }))
        {
            self.note_effects(*frame, std::slice::from_ref(effect));
        }
    }

    pub fn caption(&self) -> Option<&str> {
        self.caption
            .as_ref()
            .filter(|(text, since)| !text.is_empty() && since.elapsed() < CAPTION_TIME)
            .map(|(text, _)| text.as_str())
    }
}
