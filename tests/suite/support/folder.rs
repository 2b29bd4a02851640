//! Runs the program in a temporary folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;

use image::RgbImage;
use serde_json::Value as Json;
use tempfile::TempDir;

use super::{Live, all_files_below, in_repository};
use crate::coverage::mutation::{self, Mutation};

pub struct Folder {
    root: TempDir,
    /// The files that a [`Mutation`] has changed since the last command, each with its original text.
    mutated: Mutex<BTreeMap<PathBuf, String>>,
}

pub struct Output {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn succeeds(self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn fails_saying(self, status: i32, words: &str) -> String {
        assert!(self.status == Some(status) && self.stderr.contains(words), "{:?}: {}", self.status, self.stderr);
        self.stderr
    }

    pub fn json(&self) -> Json {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self { root: TempDir::new().unwrap(), mutated: Mutex::default() };
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    /// A copy of a folder of the repository.
    pub fn copy_of(original: &str) -> Self {
        let (folder, original) = (Self::with(&[]), in_repository(original));
        for file in all_files_below(&original) {
            folder.write(file.strip_prefix(&original).unwrap().to_str().unwrap(), std::fs::read(&file).unwrap());
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), &content).unwrap();
        let Some(mutation) = Mutation::current() else { return };
        let (mut mutated, original) = (self.mutated.lock().unwrap(), String::from_utf8_lossy(content.as_ref()));
        mutated.remove(&self.path(name));
        if let Some(text) = mutation.apply(&original) {
            std::fs::write(self.path(name), text).unwrap();
            mutated.insert(self.path(name), original.into());
        }
    }

    /// Ends the process if a mutation has made the loader report something new.
    fn reject_invalid_mutations(&self) {
        let mut other_versions = std::mem::take(&mut *self.mutated.lock().unwrap());
        if other_versions.is_empty() {
            return;
        }
        let mut check_and_swap = || {
            let diagnostics = self.diagnostics();
            for (path, other) in &mut other_versions {
                let text = std::mem::replace(other, std::fs::read_to_string(path).unwrap());
                std::fs::write(path, text).unwrap();
            }
            diagnostics
        };
        let (of_mutated, of_original) = (check_and_swap(), check_and_swap());
        if !of_mutated.is_subset(&of_original) {
            std::process::exit(mutation::REJECTED);
        }
    }

    /// The messages that `check` gives for the scenes in this folder.
    fn diagnostics(&self) -> BTreeSet<String> {
        let mut scenes = all_files_below(self.root.path());
        scenes.retain(|path| path.extension().is_some_and(|it| it == "xml" || it == "conf"));
        let check = |scene| Output::of(self.command("check --format json").arg(scene)).json();
        let messages = |report: Json| report.as_array().unwrap().iter().map(|it| it["message"].to_string()).collect();
        scenes.into_iter().map(check).flat_map::<Vec<_>, _>(messages).collect()
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn picture(&self, name: &str) -> RgbImage {
        image::open(self.path(name)).unwrap().into_rgb8()
    }

    /// `arguments` are separated by spaces.
    pub fn command(&self, arguments: &str) -> Command {
        self.reject_invalid_mutations();
        let mut command = Command::new(env!("CARGO_BIN_EXE_choreograph"));
        command
            .current_dir(self.root.path())
            .args(arguments.split_whitespace())
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY");
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        Output::of(&mut self.command(arguments))
    }

    /// Runs `scene.xml` in real time with no window.
    pub fn start(&self, arguments: &str) -> Live {
        Live::start(self.command(&format!("run scene.xml --headless --listen 127.0.0.1:0 {arguments}")))
    }
}
