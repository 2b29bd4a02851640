//! Cue files and the trace. One format scripts a run, tests a scene and stores a recording. [`CueFile::parse`] reads
//! back exactly what [`write`] writes.

mod expect;
mod guests;
mod hub_events;
mod parse;
#[cfg(test)]
mod tests;
pub mod trace;
mod words;
pub mod write;

use std::path::PathBuf;

use crate::diagnostic::Span;
use crate::scene::Setup;
use crate::value::hub::{Post, Session};
use crate::value::{Input, Text};

pub use expect::{Expectation, Tally, VERBS as EXPECTED_VERBS};
pub use parse::{HEADER_LINES, TIMED_LINES, frame_of};
pub use words::{Word, split as split_words};

pub const VERSION: u64 = 1;

#[derive(Default)]
pub struct CueFile {
    /// The settings from the header. `setup.files` holds the paths as written, and is empty if there is no `scene`
    /// line.
    pub setup: Setup,
    pub stored_trace: Option<StoredTrace>,
    /// In a recording, the files that the run began with.
    pub kept_files: Vec<KeptFile>,
    /// Whether the file's `news` cues replace the hub, as in the recording of a shared run.
    pub has_own_hub: bool,
    /// The cues, in ascending order of frame.
    pub cues: Vec<Cue>,
}

pub struct StoredTrace {
    pub path: PathBuf,
    /// The kinds of entry to compare. Empty means all kinds.
    pub kinds: Vec<trace::Kind>,
    pub span: Span,
}

/// A path that a recorded run read, and what the recording has of that file.
#[derive(Clone, Debug, PartialEq)]
pub struct KeptFile {
    pub original: PathBuf,
    pub kept: Kept,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kept {
    Missing,
    /// The copy's path, relative to the cue file's folder.
    Copy(PathBuf),
    /// A file too large to copy, and its path: absolute, or else from the cue file's folder.
    Streamed {
        place: PathBuf,
        digest: u128,
    },
}

pub struct Cue {
    pub frame: u64,
    pub action: CueAction,
    pub span: Span,
}

pub enum CueAction {
    Input(Input),
    /// Reloads from the given file. With `None`, it reloads the scene as the `file` lines so far define it.
    Reload(Option<PathBuf>),
    File(KeptFile),
    /// The file that a script has given to a texture has been loaded.
    Loaded(Text),
    Restart,
    /// Goes back to the end of this frame of the scene, in the place of a step.
    Rewind(u64),
    Guest(Guest),
    /// Does nothing, except make the run last until this frame.
    Wait,
    Expect(Box<Expectation>),
}

/// An action of another user, whom a test simulates.
pub enum Guest {
    Joins(Session, Text),
    Parts(Session),
    Posts(Session, Post),
}

impl Cue {
    pub fn rewind(&self) -> Option<u64> {
        if let CueAction::Rewind(frame) = self.action { Some(frame) } else { None }
    }
}

impl CueFile {
    pub fn is_recording(&self) -> bool {
        !self.kept_files.is_empty()
    }
}
