//! Keeps persisted variables. The file is replaced whole, after its new content has reached the
//! disk, so a kill or a power cut leaves either the old values or the new. A spare copy
//! stands in if something else damages or deletes it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, SyncSender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use serde_json::Value as Json;

use super::write_errors::warn_of_write;
use crate::diagnostic::{Problem, Result};
use crate::playback::{StoredVariables, cannot_write, replace_whole};
use crate::source::{decode, describe_io};
use crate::value::Input;
use crate::world::State;

const FILE_NAME: &str = "variables.json";
const SPARE_NAME: &str = "variables.spare.json";
const SAVE_INTERVAL: Duration = Duration::from_millis(250);

pub struct VariableStore {
    /// The file as it was at the start, updated with this run's values.
    stored: StoredVariables,
    /// Only the values that this run changed. Another run may be saving other nodes to the same folder.
    own: StoredVariables,
    is_unsaved: bool,
    last_save: Option<Instant>,
    writer: (SyncSender<StoredVariables>, JoinHandle<()>),
}

impl VariableStore {
    /// Reads the store. The folder is not created until there is something to save.
    pub fn open(folder: PathBuf) -> Result<Self> {
        let stored = read(&folder.join(FILE_NAME))?;
        let (to_writer, queue) = mpsc::sync_channel(1);
        let writer = std::thread::spawn(move || keep_writing(&folder, &queue));
        Ok(Self { stored, own: StoredVariables::NEW, is_unsaved: false, last_save: None, writer: (to_writer, writer) })
    }

    pub fn restored(&self) -> impl Iterator<Item = Input> {
        self.stored.restored()
    }

    /// Call after every frame. A store that `is_ahead` holds values from undone frames, so it takes every value again.
    pub fn follow(&mut self, state: &State, is_ahead: bool) {
        let taken_back = if is_ahead { self.stored.put_all(state.persisted()) } else { Vec::new() };
        for (node, name, value) in taken_back.into_iter().chain(self.stored.follow(state)) {
            self.is_unsaved |= self.own.put(&node, &name, &value);
        }
        if self.is_unsaved && self.last_save.is_none_or(|last| last.elapsed() >= SAVE_INTERVAL) {
            self.last_save = Some(Instant::now());
            // If the writer is still busy, a later frame tries again.
            self.is_unsaved = self.writer.0.try_send(self.own.clone()).is_err();
        }
    }

    pub fn close(self) {
        let (to_writer, writer) = self.writer;
        if self.is_unsaved {
            let _ = to_writer.send(self.own);
        }
        drop(to_writer);
        let _ = writer.join();
    }
}

fn read(path: &Path) -> Result<StoredVariables> {
    let text = match fs::read(path) {
        Ok(bytes) => decode(&bytes),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            if fs::rename(path.with_file_name(SPARE_NAME), path).is_err() {
                return Ok(StoredVariables::NEW);
            }
            let problem = Problem::new(format!("`{}` is missing, so its spare copy is used", path.display()));
            problem.hint("to start afresh, delete the whole folder").warning(None).print();
            return read(path);
        }
        Err(error) => {
            return Err(Problem::new(format!("cannot read `{}`: {}", path.display(), describe_io(&error)))
                .hint("choose another folder with `--store`"));
        }
    };
    let json = serde_json::from_str::<Json>(&text);
    if json.as_ref().is_ok_and(|json| json["version"].as_u64() > Some(StoredVariables::VERSION)) {
        return Err(Problem::new(format!("`{}` was written by a newer choreograph", path.display()))
            .hint("use that, or another `--store`"));
    }
    json.and_then(serde_json::from_value).or_else(|error| {
        // The run must start anyway, so the damaged file is renamed and kept for repair.
        let mut names = (1..).map(|number| path.with_extension(format!("damaged-{number}.json")));
        let aside = names.find(|name| !name.exists()).unwrap_or_default();
        fs::rename(path, &aside).map_err(|error| cannot_write(&aside, &error))?;
        let has_spare = fs::rename(path.with_file_name(SPARE_NAME), path).is_ok();
        let outcome = if has_spare { "its spare copy is used" } else { "variables start afresh" };
        Problem::new(format!("`{}` is damaged: {error}", path.display()))
            .hint(format!("{outcome}, and the file is kept as `{}`", aside.display()))
            .warning(None)
            .print();
        read(path)
    })
}

/// The writer thread. It retries a failed save every second, until that works or a newer save arrives.
fn keep_writing(folder: &Path, queue: &mpsc::Receiver<StoredVariables>) {
    let mut failed: Option<StoredVariables> = None;
    loop {
        let (stored, is_last) = match queue.recv_timeout(Duration::from_secs(1)) {
            Ok(stored) => (Some(stored), false),
            Err(error) => (failed.clone(), error == mpsc::RecvTimeoutError::Disconnected),
        };
        if let Some(stored) = stored {
            let error = replace(folder, &stored).err();
            if let (Some(error), None) = (&error, &failed) {
                warn_of_write(&folder.join(FILE_NAME), error, "variables are not kept until it can be written");
            }
            failed = error.map(|_| stored);
        }
        if is_last {
            return;
        }
    }
}

fn replace(folder: &Path, own: &StoredVariables) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    // Two runs that share a folder must not write into one draft.
    let lock = File::create(folder.join("lock"))?;
    let _ = lock.lock();
    let mut stored = read(&folder.join(FILE_NAME)).map_err(io::Error::other)?;
    for (node, variables) in &own.nodes {
        variables.iter().for_each(|(name, value)| _ = stored.put(node, name, value));
    }
    let (draft, bytes) = (folder.join("variables.draft"), serde_json::to_vec_pretty(&stored)?);
    for name in [FILE_NAME, SPARE_NAME] {
        replace_whole(&folder.join(name), &draft, |file| file.write_all(&bytes).and_then(|()| file.sync_all()))?;
    }
    // Windows cannot open a folder, and needs no such step.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}
