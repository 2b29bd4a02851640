//! Finds the large files that a recording names but has no copy of.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::cues::{CueAction, CueFile, Kept, KeptFile};
use crate::diagnostic::{Diagnostic, Problem};
use crate::source::LargeFile;

/// What stands in for each place and digest. A missing file has no entry.
pub type StreamedFiles = BTreeMap<(PathBuf, u128), LargeFile>;

/// Looks for all of them before the replay starts, and warns of each that is missing or has changed.
pub fn find(recording: &CueFile, folder: &Path, warnings: &mut Vec<Diagnostic>) -> StreamedFiles {
    let later = recording.cues.iter().filter_map(|cue| match &cue.action {
        CueAction::File(kept) => Some(kept),
        _ => None,
    });
    let (mut found, mut digests) = (StreamedFiles::new(), BTreeMap::new());
    for KeptFile { original, kept } in recording.kept_files.iter().chain(later) {
        let Kept::Streamed { place, digest } = kept else { continue };
        // The show's folder may have moved, or the file may have been put beside the recording.
        let places = [folder.join(place), folder.join(original), folder.join(original.file_name().unwrap_or_default())];
        let files: Vec<_> = places.iter().filter_map(|place| LargeFile::at(place)).collect();
        let same = files
            .iter()
            .find(|file| *digests.entry(file.path.clone()).or_insert_with(|| file.digest().ok()) == Some(*digest));
        if same.is_none() {
            let problem = Problem::new(match files.first() {
                Some(other) => format!("`{}` has changed since this run was recorded", other.path.display()),
                None => format!("`{}` is missing, so this replay lacks its sound or pictures", place.display()),
            });
            let hint =
                "a recording has no copy of a video or a large sound; put the original back, or beside the recording";
            warnings.push(problem.hint(hint).warning(None));
        }
        found.extend(same.or(files.first()).map(|file| ((place.clone(), *digest), file.clone())));
    }
    found
}
