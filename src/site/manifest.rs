//! `choreograph.json`, which tells the page what to fetch and how to run it.

use glam::UVec2;
use serde::{Deserialize, Serialize};

use crate::diagnostic::Diagnostic;
use crate::playback::{LoadPlan, Overrides};
use crate::scene::Dialect;
use crate::source::{Content, LargeFile};
use crate::value::Text;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub title: Text,
    /// The main file's name, less its ending.
    pub name: Text,
    pub scene_files: Vec<String>,
    pub constants: Vec<(Text, Text)>,
    pub hosts: Vec<(Text, Text)>,
    pub size: Option<UVec2>,
    pub seed: u64,
    pub user: Option<Text>,
    pub dialect: Option<Dialect>,
    pub limits: Vec<String>,
    #[serde(flatten)]
    pub visits: Visits,
    pub files: Vec<SiteFile>,
    /// For the progress bar, since a server that compresses does not tell the full size.
    pub runtime_bytes: u64,
}

/// The author's choices that concern only a browser.
#[derive(Serialize, Deserialize)]
pub struct Visits {
    /// Each visit picks its own seed.
    pub has_random_seed: bool,
    /// The constants that a link may set.
    pub allowed: Vec<Text>,
    pub post: Option<String>,
    pub hub: Option<String>,
    pub room: Option<Text>,
}

#[derive(Serialize, Deserialize)]
pub struct SiteFile {
    /// The path by which the scene knows it.
    pub name: String,
    /// Its place in the site. That holds its digest, so a new export leaves the files of old recordings alone.
    pub address: String,
    pub bytes: u64,
    /// In hexadecimal.
    pub digest: String,
    /// The browser streams a video, and fetches all else before the scene starts.
    pub is_video: bool,
}

impl Manifest {
    /// A plan that reads only the site's files. `bytes_of` gives each of them but the videos.
    pub fn plan(&self, mut bytes_of: impl FnMut(&SiteFile) -> Content) -> Result<LoadPlan, Vec<Diagnostic>> {
        let overrides = Overrides {
            files: self.scene_files.iter().map(Into::into).collect(),
            constants: self.constants.clone(),
            hosts: self.hosts.clone(),
            size: self.size,
            seed: Some(self.seed),
            user: self.user.clone(),
            dialect: self.dialect,
            limits: self.limits.clone(),
        };
        let entry = |file: &SiteFile| {
            let video = file.is_video.then(|| Content::OnDisk(LargeFile::remote(&file.address, file.bytes)));
            (file.name.as_str().into(), Some(video.unwrap_or_else(|| bytes_of(file))))
        };
        Ok(LoadPlan::new(overrides, None)?.sealed(self.files.iter().map(entry).collect()))
    }
}
