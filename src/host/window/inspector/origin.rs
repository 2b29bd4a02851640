//! Shows what last changed a value, and when.

use std::time::{Duration, Instant};

use egui::{Label, RichText, Ui};

use crate::diagnostic::Span;
use crate::host::LiveRun;
use crate::playback::history::{Finding, Search};
use crate::scene::Prototype;
use crate::value::{Text, Value};
use crate::world::{NodeId, Stage, State, Writer};

/// How long a search may go on in one picture.
const SEARCH_TIME: Duration = Duration::from_millis(10);
/// While the scene runs, a value that has changed is looked into again after so many frames.
const FRAMES_BETWEEN_SEARCHES: u64 = 60;

#[derive(Default)]
pub struct Origin {
    search: Option<Search>,
    /// The value in the frame that the search looks back from.
    value: Option<Value>,
}

impl Origin {
    /// Returns a frame to go to.
    pub fn show(&mut self, ui: &mut Ui, run: &LiveRun, state: &State, node: NodeId, name: &Text) -> Option<u64> {
        let (history, frame) = (run.playback.history()?, state.frame());
        let value = state.inspected_value(node, name);
        self.search.take_if(|search| match run.pacer.is_paused {
            _ if search.is_outdated(history) => true,
            true => search.frame != frame,
            false => value != self.value && frame.abs_diff(search.frame) >= FRAMES_BETWEEN_SEARCHES,
        });
        let search = self.search.get_or_insert_with(|| {
            self.value = value;
            Search::new(history, node, name.clone(), frame)
        });
        search.go_on(history, Instant::now() + SEARCH_TIME);
        let up_to = if search.frame == frame { String::new() } else { format!("Up to frame {}: ", search.frame) };
        let Finding::Change(changed, writer) = &search.finding else {
            ui.weak(match search.finding {
                Finding::UnchangedSince(first) => format!("{up_to}Unchanged since frame {first}."),
                _ => "Looking for what last changed it…".into(),
            });
            return None;
        };
        let (words, place) = describe(writer, &state.node(node).prototype, name);
        let is_clicked = ui.horizontal_wrapped(|ui| {
            ui.label(format!("{up_to}Last changed in"));
            let link = ui.link(format!("frame {changed}"));
            ui.label(format!("by {words}"));
            link.clicked()
        });
        if let Some(place) = place {
            let line = place.file.text[place.file.line_at(place.range().start).1].trim();
            ui.add(Label::new(RichText::new(&line[..line.floor_char_boundary(200)]).monospace().strong()).wrap());
        }
        is_clicked.inner.then_some(*changed)
    }
}

fn describe<'a>(writer: &'a Writer, node: &'a Prototype, name: &str) -> (String, Option<&'a Span>) {
    let place = match writer {
        // A binding works inside whatever has changed its inputs.
        _ if let Some(binding) = node.binding_of(name) => &binding.span,
        Writer::Script(place) => place,
        Writer::Stage(Stage::Animation) if let Some(animate) = node.animation_of(name) => &animate.property.span,
        Writer::Load => return ("loading the scene".into(), None),
        Writer::Stage(stage) => {
            let words = match stage {
                Stage::Inputs => "the network, a control or the inspector",
                Stage::Timers => "a clock or a sequence",
                Stage::Animation => "an animation or a clock",
                Stage::Physics => "physics",
                Stage::Fluids => "a fluid",
                Stage::Sensors => "the pointer or a sensor",
                Stage::Boxes | Stage::Closing => "the values that it follows from",
            };
            return (words.into(), None);
        }
    };
    let file = place.file.path.file_name().unwrap_or_default();
    (format!("{}:{}", file.display(), place.line()), Some(place))
}
