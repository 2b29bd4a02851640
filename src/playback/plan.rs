//! Works out what to load from a command line and a cue file, and where its files come from.

use std::path::{Path, PathBuf};

use glam::UVec2;
use serde::{Deserialize, Serialize};

use super::media::MediaRequest;
use super::streamed_files::{self, StreamedFiles};
use crate::cues::{Cue, CueAction, CueFile, Kept, KeptFile, StoredTrace};
use crate::diagnostic::{Diagnostic, Limits, Problem, Report, Result};
use crate::scene::{Dialect, Loaded, Scene, Setup, load};
use crate::source::{Content, Files, Snapshot};
use crate::value::{Input, Text};

/// Options from the command line. They win over a cue file's head lines. A site keeps them in `choreograph.json`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Overrides {
    #[serde(rename = "scene_files")]
    pub files: Vec<PathBuf>,
    pub constants: Vec<(Text, Text)>,
    pub hosts: Vec<(Text, Text)>,
    pub size: Option<UVec2>,
    pub seed: Option<u64>,
    pub user: Option<Text>,
    pub dialect: Option<Dialect>,
    /// Each `NAME=N`, already checked.
    pub limits: Vec<String>,
}

pub struct LoadPlan {
    pub setup: Setup,
    pub(super) warnings: Vec<Diagnostic>,
    cue_file: CueFile,
    /// The folder that holds the cue file.
    folder: PathBuf,
    /// Files that are read in place of the disk's: a recording's copies, or the content of a `reload` cue.
    given: Snapshot,
    streamed: StreamedFiles,
    is_replay: bool,
    /// Nothing is read but `given`.
    is_sealed: bool,
}

impl LoadPlan {
    pub fn new(overrides: Overrides, cues: Option<&Path>) -> Result<Self, Vec<Diagnostic>> {
        let mut limits = Limits::default();
        let mut report = Report::default();
        overrides.limits.iter().for_each(|limit| _ = limits.assign(limit));
        let cue_file = match cues.map(|path| Files::default().read_text(path, &limits)) {
            Some(file) => CueFile::parse(&file.map_err(|problem| vec![problem.error(None)])?, &mut report),
            None => CueFile::default(),
        };
        if report.has_errors() {
            return Err(report.into_sorted());
        }
        let folder = cues.and_then(Path::parent).unwrap_or(Path::new("")).to_owned();
        let is_replay = cue_file.is_recording() && overrides.files.is_empty();
        let mut setup = cue_file.setup.clone();
        setup.files = match cues {
            _ if is_replay => setup.files,
            Some(cues) if overrides.files.is_empty() && setup.files.is_empty() => vec![cues.with_extension("xml")],
            _ if overrides.files.is_empty() => setup.files.iter().map(|file| folder.join(file)).collect(),
            _ => overrides.files,
        };
        setup.constants.extend(overrides.constants);
        setup.hosts.extend(overrides.hosts);
        (setup.user, setup.dialect) = (overrides.user.or(setup.user), overrides.dialect.or(setup.dialect));
        (setup.size, setup.seed) = (overrides.size.or(setup.size), overrides.seed.unwrap_or(setup.seed));
        super::machine::affordable_bytes().into_iter().for_each(|bytes| setup.limits.lower_default_memory(bytes));
        overrides.limits.iter().for_each(|limit| _ = setup.limits.assign(limit));
        let mut warnings = report.into_sorted();
        let streamed =
            if is_replay { streamed_files::find(&cue_file, &folder, &mut warnings) } else { StreamedFiles::new() };
        let mut plan = Self {
            setup,
            warnings,
            cue_file,
            folder,
            given: Snapshot::new(),
            streamed,
            is_replay,
            is_sealed: is_replay,
        };
        for kept in plan.cue_file.kept_files.clone() {
            plan.take_kept(&kept).map_err(|problem| vec![problem.error(None)])?;
        }
        Ok(plan)
    }

    /// A plan that reads these files, and nothing from a disk.
    pub fn sealed(self, given: Snapshot) -> Self {
        Self { given, is_sealed: true, ..self }
    }

    pub(super) fn without_cues(&self) -> Self {
        let (warnings, cue_file, folder, streamed) = Default::default();
        Self { setup: self.setup.clone(), given: self.given.clone(), warnings, cue_file, folder, streamed, ..*self }
    }

    /// A plan that reads an empty scene in place of each of its files.
    pub fn emptied(mut self) -> Self {
        self.given.extend(self.setup.files.iter().map(|path| (path.clone(), Some(b"<scene/>".to_vec().into()))));
        self.setup.constants.clear();
        self
    }

    pub fn cues(&self) -> &[Cue] {
        &self.cue_file.cues
    }

    pub fn first_rewind(&self) -> Option<&Cue> {
        self.cues().iter().find(|cue| cue.rewind().is_some())
    }

    pub(super) fn has_own_hub(&self) -> bool {
        self.cue_file.has_own_hub
    }

    /// The trace that the cue file names, with its path relative to the working folder.
    pub fn stored_trace(&self) -> Option<(PathBuf, &StoredTrace)> {
        self.cue_file.stored_trace.as_ref().map(|stored| (self.folder.join(&stored.path), stored))
    }

    pub fn is_recording(&self) -> bool {
        self.cue_file.is_recording()
    }

    /// Warns of an option that seems to be lacking, or that makes a replay differ from the run that was recorded.
    pub(super) fn warn_of_options(&mut self, scene: &Scene) {
        if !self.is_replay {
            return self.warnings.extend(self.setup.advise_dialect(scene));
        }
        let (recorded, now) = (&self.cue_file.setup, &self.setup);
        let was_resized_at_once =
            self.cues().iter().any(|cue| cue.frame == 0 && matches!(cue.action, CueAction::Input(Input::Resize(_))));
        let is_new = |(name, value): &(Text, Text)| {
            recorded.constants.iter().rfind(|it| it.0 == *name).is_none_or(|it| it.1 != *value)
        };
        let departures = [
            ("--size", scene.size != recorded.size.unwrap_or(scene.written_size) && !was_resized_at_once),
            ("--dialect", now.dialect != recorded.dialect),
            ("--seed", now.seed != recorded.seed),
            ("--set", now.constants[recorded.constants.len()..].iter().any(is_new)),
        ];
        for (option, _) in departures.into_iter().filter(|(_, differs)| *differs) {
            let problem =
                Problem::new(format!("this replay has another `{option}` than its recording, and may go differently"));
            self.warnings.push(problem.hint(format!("leave `{option}` out to replay it exactly")).warning(None));
        }
    }

    /// Whether the scene comes from a recording's copies, and not from the files that it names.
    pub fn is_replay(&self) -> bool {
        self.is_replay
    }

    pub(super) fn files(&self) -> Files {
        if self.is_sealed { Files::sealed(self.given.clone()) } else { Files::over_disk(self.given.clone()) }
    }

    pub fn request_media(&self, href: Text) -> MediaRequest {
        let scene_file = self.setup.files.last().cloned().unwrap_or_default();
        MediaRequest { href, scene_file, files: self.files(), limits: self.setup.limits }
    }

    pub fn load(&self) -> Loaded {
        load(&self.setup, self.files())
    }

    /// Follows the `file` or `reload` cue at `index`, and returns any load that it leads to.
    pub(super) fn follow_file_cue(&mut self, index: usize) -> Result<Option<Loaded>, Box<Diagnostic>> {
        let Cue { action, span, .. } = &self.cue_file.cues[index];
        let span = span.clone();
        let placed = |problem: Problem| Box::new(problem.error(span));
        match action {
            CueAction::File(kept) => self.take_kept(&kept.clone()).map(|()| None).map_err(placed),
            CueAction::Reload(Some(replacement)) => {
                let bytes =
                    Files::default().read(&self.folder.join(replacement), &self.setup.limits).map_err(placed)?;
                self.given.extend(self.setup.files.last().map(|main| (main.clone(), Some(Content::Bytes(bytes)))));
                Ok(Some(self.load()))
            }
            // A recording that is played on another scene skips its reloads, which were edits to its own scene.
            _ => Ok((self.is_replay || !self.cue_file.is_recording()).then(|| self.load())),
        }
    }

    fn take_kept(&mut self, file: &KeptFile) -> Result<()> {
        if !self.is_replay {
            return Ok(());
        }
        let content = match &file.kept {
            Kept::Missing => None,
            Kept::Copy(copy) => {
                let bytes = Files::default().read(&self.folder.join(copy), &self.setup.limits);
                let hint = match copy.starts_with("files") {
                    true => "put a recording from a browser into a copy of the exported folder",
                    false => "keep a recording together with its `.files` folder",
                };
                Some(bytes.map_err(|problem| problem.hint(hint))?.into())
            }
            Kept::Streamed { place, digest } => {
                self.streamed.get(&(place.clone(), *digest)).cloned().map(Content::OnDisk)
            }
        };
        self.given.insert(file.original.clone(), content);
        Ok(())
    }
}
