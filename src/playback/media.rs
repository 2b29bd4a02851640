//! Loads the files that scripts give to textures. Each reaches the world as an input, so a replay has it in the same frame.

use std::path::PathBuf;

use crate::diagnostic::{Limit, Limits, Result};
use crate::scene::media::{Loader, Media};
use crate::source::{Files, Snapshot};
use crate::value::Text;

/// All that loading takes, so that another thread can do it.
pub struct MediaRequest {
    pub(super) href: Text,
    pub(super) scene_file: PathBuf,
    pub(super) files: Files,
    pub(super) limits: Limits,
}

pub struct ArrivedMedia {
    pub href: Text,
    pub media: Result<Media>,
    /// The memory that it takes.
    pub bytes: u64,
    /// What was read, for a recording to keep.
    pub files: Snapshot,
}

impl MediaRequest {
    pub fn load(self) -> ArrivedMedia {
        let (Self { href, scene_file, files, limits }, mut charged) = (self, 0_u64);
        let mut files = files.for_script();
        let mut charge = |bytes| {
            charged = charged.saturating_add(bytes);
            limits.check(Limit::Memory, charged)
        };
        let loaded = Loader { files: &mut files, limits: &limits, charge: &mut charge }.load(&href, &scene_file);
        let media = loaded.map_err(|(problem, span)| match span {
            Some(span) => problem.about(format!("line {}", span.line())),
            None => problem,
        });
        ArrivedMedia { href, media, bytes: charged, files: files.into_snapshot() }
    }
}
