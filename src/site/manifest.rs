//! `choreograph.json`, which tells the page what to fetch and how to run it.

use serde::{Deserialize, Serialize};

use crate::diagnostic::Diagnostic;
use crate::playback::{LoadPlan, Overrides};
use crate::source::{Content, LargeFile};
use crate::value::Text;

pub const MANIFEST_NAME: &str = "choreograph.json";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub title: Text,
    /// The main file's name, less its ending.
    pub name: Text,
    /// How to load the scene. Its files go by their names in `files`.
    #[serde(flatten)]
    pub overrides: Overrides,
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
        let entry = |file: &SiteFile| {
            let video = file.is_video.then(|| Content::OnDisk(LargeFile::remote(&file.address, file.bytes)));
            (file.name.as_str().into(), Some(video.unwrap_or_else(|| bytes_of(file))))
        };
        Ok(LoadPlan::new(self.overrides.clone(), None)?.sealed(self.files.iter().map(entry).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The page and old exports depend on these names, some of which come from `Overrides`.
    #[test]
    fn the_format_is_read_and_written_as_it_stands() {
        let written = serde_json::json!({
            "title": "A", "name": "a", "scene_files": ["a.xml"], "constants": [["n", "2"]], "hosts": [["out", "9001"]],
            "size": [640, 480], "seed": u64::MAX, "user": null, "dialect": "Vc", "limits": ["steps=5"],
            "has_random_seed": false, "allowed": ["n"], "post": null, "hub": null, "room": null,
            "files": [], "runtime_bytes": 7,
        });
        let manifest: Manifest = serde_json::from_str(&written.to_string()).unwrap();
        assert_eq!(serde_json::to_string(&manifest).unwrap(), written.to_string());
    }
}
