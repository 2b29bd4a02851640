//! All reading of a scene's files goes through here. Every path that was asked for is remembered, even if it was
//! missing. The watcher watches those paths, and a recording keeps them.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::LargeFile;
use crate::diagnostic::{Limit, Limits, Problem, Result, SourceFile, quoted};

/// The content of each path that a load tried, or `None` where there was no file.
pub type Snapshot = BTreeMap<PathBuf, Option<Content>>;

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub enum Content {
    Bytes(Arc<[u8]>),
    /// A video, or a large sound.
    OnDisk(LargeFile),
}

impl<T: Into<Arc<[u8]>>> From<T> for Content {
    fn from(bytes: T) -> Self {
        Self::Bytes(bytes.into())
    }
}

impl Content {
    pub fn bytes(&self) -> Option<&Arc<[u8]>> {
        match self {
            Self::Bytes(bytes) => Some(bytes),
            Self::OnDisk(_) => None,
        }
    }
}

#[derive(Default)]
pub struct Files {
    /// Contents that are used in place of the disk's.
    given: Snapshot,
    is_sealed: bool,
    is_for_script: bool,
    requested: Snapshot,
}

impl Files {
    /// Reads from the disk, except for the paths in `given`.
    pub fn over_disk(given: Snapshot) -> Self {
        Self { given, ..Self::default() }
    }

    /// Reads only from `given`, and never from the disk.
    pub fn sealed(given: Snapshot) -> Self {
        Self { given, is_sealed: true, ..Self::default() }
    }

    /// For a path that a script has given. It is not also tried from the working folder. A failure goes into the trace,
    /// so it tells nothing of the disk that a replay would not know.
    pub fn for_script(self) -> Self {
        Self { is_for_script: true, ..self }
    }

    fn explain(&self, path: &Path, from_the_disk: impl FnOnce() -> Problem) -> Problem {
        match self.is_for_script {
            true => Problem::missing(format!("cannot read the file `{}`", path.display()))
                .hint("check that it is there, that it may be read, and that it is within the limits"),
            false if self.is_sealed => not_found(path),
            false => from_the_disk(),
        }
    }

    pub fn into_snapshot(self) -> Snapshot {
        self.requested
    }

    /// What this load has found at `path`, or is given for it.
    fn known(&self, path: &Path) -> Option<Option<&Content>> {
        self.requested.get(path).and_then(Option::as_ref).map(Some).or(self.given.get(path).map(Option::as_ref))
    }

    pub fn read(&mut self, path: &Path, limits: &Limits) -> Result<Arc<[u8]>> {
        let read = match self.known(path) {
            Some(Some(Content::Bytes(bytes))) => Ok(bytes.clone()),
            None | Some(Some(Content::OnDisk(_))) if !self.is_sealed => read_from_disk(path, limits),
            _ => Err(not_found(path)),
        };
        self.requested.insert(path.into(), read.as_ref().ok().cloned().map(Content::Bytes));
        read.map_err(|problem| self.explain(path, || problem))
    }

    /// Bytes that come from the machine, and not from a file that the scene names. They are kept under `name`, which
    /// starts with `<`.
    pub fn provided(&mut self, name: PathBuf, provide: impl FnOnce() -> Option<Arc<[u8]>>) -> Option<Arc<[u8]>> {
        let bytes = match self.known(&name) {
            None if !self.is_sealed => provide(),
            known => known.flatten().and_then(Content::bytes).cloned(),
        }?;
        self.requested.insert(name, Some(Content::Bytes(bytes.clone())));
        Some(bytes)
    }

    /// Whether a path in a snapshot is the name of something that was [`provided`](Self::provided).
    pub fn is_provided(path: &Path) -> bool {
        path.as_os_str().as_encoded_bytes().starts_with(b"<")
    }

    /// A path without its `.` parts, as it stands in a snapshot once it has been resolved.
    pub fn without_dots(path: &Path) -> PathBuf {
        path.components().filter(|part| *part != std::path::Component::CurDir).collect()
    }

    /// Finds a file that another program will read.
    pub fn leave_on_disk(&mut self, path: &Path) -> Result<LargeFile> {
        let file = match self.known(path) {
            Some(Some(Content::OnDisk(file))) => Some(file.clone()),
            _ if self.is_sealed => None,
            _ => LargeFile::at(path),
        };
        self.requested.insert(path.into(), file.clone().map(Content::OnDisk));
        file.ok_or_else(|| self.explain(path, || suggest_neighbour(not_found(path), path)))
    }

    /// Reads a file, or leaves a large one on the disk to be streamed.
    pub fn read_if_small(&mut self, path: &Path, limits: &Limits) -> Result<Content> {
        const MAX_BYTES: u64 = 32 << 20;
        let large = match self.known(path) {
            Some(Some(Content::OnDisk(file))) => Some(file.clone()),
            None if !self.is_sealed => LargeFile::at(path).filter(|file| file.length > MAX_BYTES),
            _ => None,
        };
        let Some(content) = large.map(Content::OnDisk) else { return self.read(path, limits).map(Content::Bytes) };
        self.requested.insert(path.into(), Some(content.clone()));
        Ok(content)
    }

    pub fn read_text(&mut self, path: &Path, limits: &Limits) -> Result<Arc<SourceFile>> {
        let bytes = self.read(path, limits)?;
        let file = SourceFile::new(path, super::decode(&bytes));
        // Most files decode to their own bytes, so share the text instead of keeping both.
        if file.text.as_bytes() == &*bytes {
            self.requested.insert(path.into(), Some(Content::Bytes(file.text.clone().into())));
        }
        Ok(file)
    }

    /// Finds `href` beside the file that names it, or else from the working folder.
    pub fn resolve(&mut self, href: &str, named_in: &Path, limits: &Limits) -> Result<PathBuf> {
        self.resolve_by(href, named_in, |files, path| files.read(path, limits).map(drop))
    }

    /// As [`resolve`](Self::resolve), but a large file is not read.
    pub fn resolve_streamed(&mut self, href: &str, named_in: &Path, limits: &Limits) -> Result<PathBuf> {
        self.resolve_by(href, named_in, |files, path| files.read_if_small(path, limits).map(drop))
    }

    /// As [`resolve`](Self::resolve), but nothing is read. A file that is nowhere gives its place beside `named_in`.
    pub fn resolve_on_disk(&mut self, href: &str, named_in: &Path) -> Result<PathBuf> {
        let found = self.resolve_by(href, named_in, |files, path| files.leave_on_disk(path).map(drop));
        found.or_else(|_| self.resolve_by(href, named_in, |_, _| Ok(())))
    }

    fn resolve_by(
        &mut self,
        href: &str,
        named_in: &Path,
        find: impl Fn(&mut Self, &Path) -> Result<()>,
    ) -> Result<PathBuf> {
        // Each path is remembered, and a huge one would slow the search for every other.
        const MAX_PATH_BYTES: usize = 4096;
        if href.trim().len() > MAX_PATH_BYTES {
            return Err(Problem::missing(format!("{} is too long for a path", quoted(href)))
                .hint(format!("write at most {MAX_PATH_BYTES} bytes")));
        }
        let written = PathBuf::from(href.trim().replace('\\', "/"));
        let beside = Self::without_dots(&named_in.parent().unwrap_or(Path::new("")).join(&written));
        let Err(problem) = find(self, &beside) else { return Ok(beside) };
        (!self.is_for_script && find(self, &written).is_ok()).then_some(written).ok_or(problem)
    }
}

fn read_from_disk(path: &Path, limits: &Limits) -> Result<Arc<[u8]>> {
    /// How many copies of a file are in memory at once while it is read and decoded.
    const COPIES: u64 = 4;
    let cannot_read = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => suggest_neighbour(not_found(path), path),
        _ => Problem::new(format!("cannot read `{}`: {}", path.display(), describe_io(&error))),
    };
    let check_size = |size| {
        let fits = limits.check(Limit::FileBytes, size).and_then(|()| limits.check(Limit::Memory, size * COPIES));
        fits.map_err(|problem| problem.about(path.display()))
    };
    let file = std::fs::File::open(path).map_err(cannot_read)?;
    check_size(file.metadata().map_err(cannot_read)?.len())?;
    // Devices and pipes have no length to check beforehand.
    let mut bytes = Vec::new();
    let max_bytes = limits.get(Limit::FileBytes).min(limits.get(Limit::Memory) / COPIES);
    file.take(max_bytes + 1).read_to_end(&mut bytes).map_err(cannot_read)?;
    check_size(bytes.len() as u64)?;
    Ok(bytes.into())
}

fn not_found(path: &Path) -> Problem {
    let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
    Problem::missing(format!("cannot find the file {}", quoted(name)))
        .hint(format!("there is nothing at `{}`", path.display()))
}

fn suggest_neighbour(problem: Problem, path: &Path) -> Problem {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let neighbours = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let names = neighbours.filter(|entry| entry.path().extension() == path.extension());
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    problem.suggest(&name, names.map(|entry| entry.file_name().to_string_lossy().into_owned()))
}

/// The system's message for an error, without its number.
pub fn describe_io(error: &io::Error) -> String {
    let words = error.to_string();
    words.split(" (os error").next().unwrap_or_default().to_lowercase()
}
