//! Reads a long sound again from its file, in the format that it was loaded in.

use super::decoder::{Decoder, Format};
use super::input::Input;
use crate::diagnostic::{Problem, Result};
use crate::source::Content;

pub struct Stream {
    content: Content,
    /// This keeps the file open, so that a loop outlives the file's removal.
    input: Input,
    format: Format,
    decoder: Decoder,
    is_at_start: bool,
}

impl Stream {
    pub(super) fn open(content: &Content, format: Format) -> Result<Self> {
        let input = Input::open(content).map_err(|_| lost(content))?;
        let decoder = Decoder::open(input.clone(), Some(format)).map_err(|_| lost(content))?;
        Ok(Self { content: content.clone(), input, format, decoder, is_at_start: true })
    }

    pub fn rewind(&mut self) -> Result<()> {
        self.decoder = Decoder::open(self.input.clone(), Some(self.format)).map_err(|_| lost(&self.content))?;
        self.is_at_start = true;
        Ok(())
    }

    /// The next interleaved values: at least `frames` of them before the end, and none after it.
    pub fn read(&mut self, frames: usize) -> Result<Vec<f32>> {
        let mut values = Vec::new();
        while values.len() < frames * self.format.channels && self.decoder.read(&mut values) {}
        let was_at_start = std::mem::take(&mut self.is_at_start);
        if values.is_empty() && (was_at_start || self.input.has_failed()) {
            Err(lost(&self.content))
        } else {
            Ok(values)
        }
    }
}

fn lost(content: &Content) -> Problem {
    let name = match content {
        Content::OnDisk(file) => format!("`{}`", file.path.display()),
        Content::Bytes(_) => "a long sound file".into(),
    };
    Problem::new(format!("{name} can no longer be read, so its sound is silent"))
        .hint("a long sound is read while it plays; leave its file in place")
}
