//! What a run does when a file cannot be written: it warns, and goes on.

use std::io::{self, ErrorKind};
use std::path::Path;

use crate::playback::cannot_write;

/// A full disk is not a mistake on the command line, so it must not keep a run from starting.
pub fn is_disk_full(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge)
}

pub fn warn_of_write(path: &Path, error: &io::Error, consequence: &str) {
    cannot_write(path, error).hint(consequence).warning(None).print();
}
