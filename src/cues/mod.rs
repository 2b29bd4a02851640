//! Cue files and the trace. One format scripts a run, tests a scene and stores a recording, and
//! whatever [`write`] writes, [`CueFile::parse`] reads back exactly.

mod expect;
mod news;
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

pub use expect::{Expectation, Tally};

pub const VERSION: u64 = 1;

#[derive(Default)]
pub struct CueFile {
    /// Its `files` are as written, and empty if there is no `scene` line.
    pub setup: Setup,
    pub stored_trace: Option<StoredTrace>,
    /// In a recording, the files that the run began with.
    pub kept_files: Vec<KeptFile>,
    /// Its `news` cues are all that the hub says.
    pub has_own_hub: bool,
    /// In rising order of frame.
    pub cues: Vec<Cue>,
}

pub struct StoredTrace {
    pub path: PathBuf,
    /// Empty for all.
    pub kinds: Vec<trace::Kind>,
    pub span: Span,
}

/// A path that a recorded run read, and the copy of what it found there.
#[derive(Clone, Debug, PartialEq)]
pub struct KeptFile {
    pub original: PathBuf,
    /// From the cue file's folder. `None` if the file was missing.
    pub copy: Option<PathBuf>,
}

pub struct Cue {
    pub frame: u64,
    pub action: CueAction,
    pub span: Span,
}

pub enum CueAction {
    Input(Input),
    /// With no file, the scene as the `file` lines so far have it.
    Reload(Option<PathBuf>),
    File(KeptFile),
    Restart,
    Guest(Guest),
    /// Does nothing, but the run lasts at least until it.
    Wait,
    Expect(Box<Expectation>),
}

/// What another user does.
pub enum Guest {
    Joins(Session, Text),
    Parts(Session),
    Posts(Session, Post),
}

impl CueFile {
    pub fn is_recording(&self) -> bool {
        !self.kept_files.is_empty()
    }
}
