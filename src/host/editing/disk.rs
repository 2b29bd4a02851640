//! Replaces a file whole, and only if it still holds what was expected.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::{Problem, Result};
use crate::playback::cannot_write;

pub struct Rewrite {
    pub path: PathBuf,
    pub before: Arc<[u8]>,
    pub after: Arc<[u8]>,
}

pub fn changed_meanwhile(path: &Path) -> Problem {
    Problem::new(format!("`{}` has changed on the disk, and is left as it is", path.display()))
        .hint("once that version has loaded, save again")
}

impl Rewrite {
    pub fn reversed(self) -> Self {
        Self { path: self.path, before: self.after, after: self.before }
    }

    /// Returns the path, to show.
    pub fn apply(&self) -> Result<String> {
        let failed = |error: io::Error| cannot_write(&self.path, &error);
        // A link must go on pointing at the file.
        let real = self.path.canonicalize().map_err(failed)?;
        let draft = real.with_added_extension(format!("{}.draft", std::process::id()));
        let replaced = self.write_draft(&draft, &real).map_err(failed).and_then(|()| {
            // This comes last, to leave an editor the least time to save in between.
            if *fs::read(&real).map_err(failed)? != *self.before {
                return Err(changed_meanwhile(&self.path));
            }
            fs::rename(&draft, &real).map_err(failed)
        });
        replaced.inspect_err(|_| _ = fs::remove_file(&draft)).map(|()| self.path.display().to_string())
    }

    fn write_draft(&self, draft: &Path, original: &Path) -> io::Result<()> {
        let permissions = original.metadata()?.permissions();
        if permissions.readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let mut file = File::create(draft)?;
        file.set_permissions(permissions)?;
        file.write_all(&self.after)?;
        file.sync_all()
    }
}
