//! The `screenshot` action. Pictures are compressed and saved off the frame thread.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::thread::JoinHandle;

use crate::diagnostic::Result;
use crate::playback::{Outputs, cannot_write};
use crate::render::{Picture, Renderer};
use crate::world::{Effect, World};

/// Pictures that are asked for faster than they can be saved would otherwise fill the memory.
const MOST_BEING_SAVED: usize = 4;

#[derive(Default)]
pub struct Screenshots {
    wanted: Vec<PathBuf>,
    saving: VecDeque<JoinHandle<()>>,
    /// Made when a run with no renderer of its own first needs one. `Some(None)` if that failed.
    spare_renderer: Option<Option<Renderer>>,
}

impl Screenshots {
    pub fn note(&mut self, effects: &[Effect]) {
        let name = |effect: &Effect| if let Effect::Screenshot(name) = effect { Some(name.clone()) } else { None };
        self.wanted.extend(effects.iter().filter_map(name));
    }

    /// Saves those that are wanted. `draw` is called only if there are any.
    pub fn save(&mut self, outputs: &Outputs, draw: impl FnOnce() -> Result<Picture>) {
        let Some(picture) = (!self.wanted.is_empty()).then(draw) else { return };
        for name in self.wanted.drain(..) {
            let excess = (self.saving.len() + 1).saturating_sub(MOST_BEING_SAVED);
            self.saving.drain(..excess).for_each(|thread| _ = thread.join());
            let begun = picture.clone().and_then(|picture| Ok((picture, outputs.new_picture(&name)?)));
            self.saving.push_back(std::thread::spawn(move || {
                begun
                    .and_then(|(picture, (path, file))| {
                        picture.write_png(file).map_err(|error| cannot_write(&path, &error))
                    })
                    .unwrap_or_else(|problem| problem.warning(None).print());
            }));
        }
    }

    /// For a run that draws nothing else.
    pub fn save_without_a_display(&mut self, outputs: &Outputs, world: &mut World) {
        if self.wanted.is_empty() {
            return;
        }
        let made = || {
            Renderer::without_a_display()
                .map_err(|problem| problem.about("no screenshot is taken").warning(None).print())
                .ok()
        };
        let mut spare = self.spare_renderer.take().unwrap_or_else(made);
        match &mut spare {
            Some(renderer) => {
                let size = world.state().window_size();
                self.save(outputs, || Ok(super::still(renderer, world, size)?.0));
                renderer.take_warnings().iter().for_each(|warning| warning.print());
            }
            None => self.wanted.clear(),
        }
        self.spare_renderer = Some(spare);
    }

    pub fn finish(&mut self) {
        self.saving.drain(..).for_each(|thread| _ = thread.join());
    }
}
