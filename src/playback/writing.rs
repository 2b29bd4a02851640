//! Steps that commands share when they write a file.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use crate::diagnostic::Problem;
use crate::source::describe_io;

pub fn cannot_write(path: &Path, error: &io::Error) -> Problem {
    Problem::new(format!("cannot write `{}`: {}", path.display(), describe_io(error)))
}

pub fn make_folder_of(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Writes `draft`, and then renames it to `path`. A reader gets the old file or the new one, and never a half.
pub fn replace_whole(path: &Path, draft: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let written = make_folder_of(path).and_then(|()| write(&mut File::create(draft)?));
    written.and_then(|()| fs::rename(draft, path)).inspect_err(|_| _ = fs::remove_file(draft))
}
