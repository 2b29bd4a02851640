//! Writes a run's inputs as a cue file, with a copy of every version of every file that it read.
//! A file that is streamed from the disk is only named, with its digest.
//! Each frame reaches the system in one write, so a crash loses nothing that was applied.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::write_errors::{is_disk_full, warn_of_write};
use crate::cues::{Kept, KeptFile, write};
use crate::diagnostic::{Problem, Result};
use crate::playback::{FrameInput, Playback, cannot_write};
use crate::source::{Content, LargeFile, Snapshot};
use crate::value::FRAMES_PER_SECOND;

const CUT_SHORT: &str = "the recording ends here, and the scene goes on";

pub struct Recorder {
    path: PathBuf,
    file: File,
    /// The latest version of each file.
    kept: Snapshot,
    copies: u64,
    /// The latest frame that was about to run.
    last_frame: Option<u64>,
    last_written_frame: Option<u64>,
}

impl Recorder {
    /// If the disk is full, warns and returns `None`.
    pub fn create(path: &Path, playback: &Playback) -> Result<Option<Self>> {
        let begun = File::create_new(path).and_then(|file| {
            // A recording with no head cannot be played, and would block the next run from using its name.
            Self::begin(path, file, playback).inspect_err(|_| _ = std::fs::remove_file(path))
        });
        match begun {
            Ok(recorder) => Ok(Some(recorder)),
            Err(error) if is_disk_full(&error) => {
                warn_of_write(path, &error, "the scene runs without a recording");
                Ok(None)
            }
            Err(_) if path.symlink_metadata().is_ok() => {
                Err(Problem::new(format!("`{}` is there already, and a recording overwrites nothing", path.display()))
                    .hint("choose another name, or remove it"))
            }
            Err(error) => Err(cannot_write(path, &error)),
        }
    }

    fn begin(path: &Path, file: File, playback: &Playback) -> io::Result<Self> {
        let mut recorder = Self {
            path: path.into(),
            file,
            kept: Snapshot::new(),
            copies: 0,
            last_frame: None,
            last_written_frame: None,
        };
        let files = recorder.keep(&playback.files)?;
        recorder.file.write_all(write::head(playback.setup(), &files, playback.hub.is_remote()).as_bytes())?;
        Ok(recorder)
    }

    /// If the recording cannot go on, warns and returns false.
    pub fn record(&mut self, frame: u64, input: &FrameInput, fonts: &Snapshot) -> bool {
        self.last_frame = Some(frame);
        self.write_frame(frame, input, fonts).inspect_err(|error| warn_of_write(&self.path, error, CUT_SHORT)).is_ok()
    }

    pub fn finish(mut self) {
        let unwritten = self.last_frame.filter(|last| Some(*last) != self.last_written_frame);
        let ending = unwritten.map(|last| format!("{last} wait\n")).unwrap_or_default();
        if let Err(error) = self.file.write_all(ending.as_bytes()).and_then(|()| self.file.sync_all()) {
            warn_of_write(&self.path, &error, "the end of the recording may be missing");
        }
    }

    fn write_frame(&mut self, frame: u64, input: &FrameInput, fonts: &Snapshot) -> io::Result<()> {
        let mut cues: Vec<_> = self.keep(fonts)?.iter().map(write::file).collect();
        if let Some(loaded) = &input.reload {
            cues.extend(self.keep(&loaded.files)?.iter().map(write::file).chain(["reload".into()]));
        }
        for arrived in &input.media {
            cues.extend(self.keep(&arrived.files)?.iter().map(write::file).chain([write::loaded(&arrived.href)]));
        }
        cues.extend(input.restarts.then(|| "restart".into()));
        cues.extend(input.rewind.map(|frame| format!("rewind {frame}")));
        cues.extend(input.inputs.iter().map(write::input));
        // A `wait` every second lets a run that is killed while idle replay to within a second of its end.
        if cues.is_empty() && self.last_written_frame.is_none_or(|last| frame - last >= FRAMES_PER_SECOND as u64) {
            cues.push("wait".into());
        }
        if cues.is_empty() {
            return Ok(());
        }
        self.last_written_frame = Some(frame);
        self.file.write_all(write::lines(frame, &cues).as_bytes())
    }

    /// Copies the files that are new or have changed.
    fn keep(&mut self, files: &Snapshot) -> io::Result<Vec<KeptFile>> {
        let folder = self.path.with_extension("files");
        let mut changed = Vec::new();
        for (original, content) in files {
            if self.kept.insert(original.clone(), content.clone()).as_ref() == Some(content) {
                continue;
            }
            let kept = match content {
                Some(Content::Bytes(bytes)) => {
                    let name = self.copy(&folder, original, bytes)?;
                    Kept::Copy(Path::new(folder.file_name().unwrap_or_default()).join(name))
                }
                // A file that cannot be read is no reason to end the recording.
                Some(Content::OnDisk(file)) => refer_to(file).unwrap_or(Kept::Missing),
                None => Kept::Missing,
            };
            changed.push(KeptFile { original: original.clone(), kept });
        }
        Ok(changed)
    }

    /// Copies a file under an unused name. The folder may hold the files of a recording that has been renamed.
    fn copy(&mut self, folder: &Path, original: &Path, bytes: &[u8]) -> io::Result<String> {
        std::fs::create_dir_all(folder)?;
        loop {
            self.copies += 1;
            let name = format!("{}-{}", self.copies, original.file_name().unwrap_or_default().to_string_lossy());
            match File::create_new(folder.join(&name)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => {
                    let written = created?.write_all(bytes);
                    return written.inspect_err(|_| _ = std::fs::remove_file(folder.join(&name))).map(|()| name);
                }
            }
        }
    }
}

fn refer_to(file: &LargeFile) -> io::Result<Kept> {
    Ok(Kept::Streamed { place: std::path::absolute(&file.path)?, digest: file.digest()? })
}
