//! Writes a site into a folder. It removes nothing, since recordings of earlier visits need the files of earlier exports.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::Site;
use super::manifest::MANIFEST_NAME;
use crate::diagnostic::{Problem, Result};
use crate::playback::{cannot_write, replace_whole};
use crate::source::{Content, describe_io};

const PAGE: &str = "index.html";
const RUNTIME: &str = "runtime";

impl Site {
    pub fn write(&self, folder: &Path) -> Result<()> {
        let taken = [PAGE, RUNTIME].map(|name| folder.join(name)).into_iter().find(|path| path.exists());
        if let Some(path) = taken.filter(|_| !folder.join(MANIFEST_NAME).exists()) {
            let problem = Problem::new(format!("`{}` is there already, and `export` did not write it", path.display()));
            return Err(problem.hint("choose another folder"));
        }
        for (address, content) in &self.contents {
            match content {
                Content::Bytes(bytes) => replace(&folder.join(address), |file| file.write_all(bytes))?,
                Content::OnDisk(large) => copy(&large.path, &folder.join(address))?,
            }
        }
        // The manifest comes after the files that it names, so that a site which is being served stays whole.
        replace(&folder.join(MANIFEST_NAME), |file| Ok(serde_json::to_writer_pretty(file, &self.manifest)?))?;
        let runtime = &self.runtime;
        let cannot_list =
            |error| Problem::new(format!("cannot read `{}`: {}", runtime.folder.display(), describe_io(&error)));
        for entry in runtime.folder.read_dir().map_err(cannot_list)? {
            let name = entry.map_err(cannot_list)?.file_name();
            let place = if name == PAGE { folder.join(PAGE) } else { folder.join(RUNTIME).join(&name) };
            copy(&runtime.folder.join(name), &place)?;
        }
        Ok(())
    }
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    replace(to, |file| io::copy(&mut fs::File::open(from)?, file).map(drop))
}

/// A visitor gets the old file or the new one, and never a half.
fn replace(path: &Path, write: impl FnOnce(&mut fs::File) -> io::Result<()>) -> Result<()> {
    replace_whole(path, &path.with_added_extension("draft"), write).map_err(|error| cannot_write(path, &error))
}
