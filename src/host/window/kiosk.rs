//! What only a kiosk does: it hides the pointer while nobody moves it.

use std::time::{Duration, Instant};

use miniquad::window;

const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Kiosk {
    last_moved: Option<Instant>,
    has_hidden_pointer: bool,
}

impl Kiosk {
    pub fn note_motion(&mut self) {
        self.last_moved = Some(Instant::now());
    }

    /// `was_shown` says that something else has just shown the pointer, as egui does whenever it draws.
    pub fn show_or_hide_pointer(&mut self, was_shown: bool) {
        let is_idle = self.last_moved.is_none_or(|then| then.elapsed() > PATIENCE);
        if std::mem::replace(&mut self.has_hidden_pointer, is_idle) != is_idle || was_shown {
            window::show_mouse(!is_idle);
        }
    }
}
