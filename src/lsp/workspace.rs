//! The files that the editor has open, and which scene each belongs to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use serde_json::Value as Json;
use url::Url;

use super::document::{Document, Language};
use super::names::{Category, Name};
use crate::diagnostic::Limits;
use crate::source::{Files, Snapshot, decode};

/// How many scenes beside a file are searched for one that reads it, and how many files a scene is followed into.
const MOST_FILES: usize = 200;
/// A larger file is not searched, since it is hardly written by hand.
const LARGEST_SEARCHED: u64 = 4 << 20;

#[derive(Default)]
pub struct Workspace {
    open: BTreeMap<PathBuf, Open>,
    /// The files that have changed since the last check.
    changed: BTreeSet<PathBuf>,
}

struct Open {
    document: Rc<Document>,
    /// The scene that reads it, as found when a file was last opened or saved.
    reader: Option<PathBuf>,
}

/// A file that has never been saved has no path, and counts as a scene in the working folder.
fn path_of(uri: &str) -> PathBuf {
    let path = Url::parse(uri).ok().and_then(|url| url.to_file_path().ok());
    normalized(&path.unwrap_or_else(|| format!("{}.xml", uri.replace(['/', '\\', ':'], "-")).into()))
}

/// An absolute path with no `..` in it, so that one file has one name.
pub fn normalized(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_else(|_| path.into()).components() {
        if part == Component::ParentDir { _ = plain.pop() } else { plain.push(part) }
    }
    plain
}

impl Document {
    /// The path of a file that this one names.
    pub fn resolve(&self, name: &Name) -> PathBuf {
        normalized(&self.path.with_file_name(self.text[name.range.clone()].trim().replace('\\', "/")))
    }

    fn named_files(&self) -> impl Iterator<Item = PathBuf> {
        self.names().iter().filter(|name| name.category == Category::File).map(|name| self.resolve(name))
    }

    /// A file that only lends templates to this one is a scene of its own, and all its templates are checked there.
    fn reads(&self, path: &Path) -> bool {
        let is_lent = |name: &Name| self.text[name.range.end..].starts_with(":#");
        self.names().iter().any(|name| name.category == Category::File && !is_lent(name) && self.resolve(name) == path)
    }

    /// An editor may send every XML file, and most are not scenes.
    fn looks_like_a_scene(&self) -> bool {
        let top = self.markup().elements.first();
        self.language == Language::Xml && top.is_none_or(|it| it.spec.is_some() || it.tag_end == it.end)
    }
}

impl Workspace {
    pub fn open(&mut self, uri: &str, text: &str) {
        let path = path_of(uri);
        let document = Rc::new(Document::new(uri.into(), path.clone(), decode(text.as_bytes())));
        self.open.insert(path.clone(), Open { document, reader: self.outermost_reader(&path) });
        self.changed.insert(path);
    }

    /// Takes the whole new text, or the text for a range.
    pub fn change(&mut self, uri: &str, change: &Json) {
        let path = path_of(uri);
        let Some((Open { document, .. }, new)) = self.open.get_mut(&path).zip(change["text"].as_str()) else { return };
        let replaced = document.offsets_of(&change["range"]).unwrap_or(0..document.text.len());
        let text = [&document.text[..replaced.start], &decode(new.as_bytes()), &document.text[replaced.end..]].concat();
        *document = Rc::new(Document::new(uri.into(), path.clone(), text));
        self.changed.insert(path);
    }

    pub fn close(&mut self, uri: &str) {
        self.open.remove(&path_of(uri));
        self.changed.insert(path_of(uri));
    }

    /// Other files may have changed on the disk by now, so everything is looked at again.
    pub fn note_save(&mut self) {
        for path in Vec::from_iter(self.open.keys().cloned()) {
            let reader = self.outermost_reader(&path);
            self.open.entry(path.clone()).and_modify(|open| open.reader = reader);
            self.changed.insert(path);
        }
    }

    pub fn has_changes(&self) -> bool {
        !self.changed.is_empty()
    }

    pub fn take_changes(&mut self) -> BTreeSet<PathBuf> {
        std::mem::take(&mut self.changed)
    }

    /// An open file, unless it is none of ours.
    pub fn served(&self, uri: &str) -> Option<Rc<Document>> {
        let Open { document, reader } = self.open.get(&path_of(uri))?;
        let is_ours = matches!(document.language, Language::Cues | Language::Rhai) || document.looks_like_a_scene();
        (is_ours || reader.is_some()).then(|| document.clone())
    }

    /// The scenes and cue files whose checks cover the open files.
    pub fn roots(&self) -> BTreeSet<PathBuf> {
        let root = |Open { document, reader }: &Open| {
            let is_root = || document.language == Language::Cues || document.looks_like_a_scene();
            reader.clone().or_else(|| is_root().then(|| document.path.clone()))
        };
        self.open.values().filter_map(root).collect()
    }

    /// The open files' texts, for a load to read in place of the disk's.
    pub fn texts(&self) -> Snapshot {
        self.open.iter().map(|(path, open)| (path.clone(), Some(open.document.text.as_bytes().into()))).collect()
    }

    /// The editor's version of a file, or else one with this text.
    pub fn document_or(&self, path: &Path, read: impl FnOnce() -> Option<String>) -> Option<Rc<Document>> {
        let path = normalized(path);
        let from_disk = || Some(Document::new(Url::from_file_path(&path).ok()?.into(), path.clone(), read()?).into());
        self.open.get(&path).map(|open| open.document.clone()).or_else(from_disk)
    }

    pub fn document(&self, path: &Path) -> Option<Rc<Document>> {
        self.document_or(path, || {
            path.metadata().ok().filter(|it| it.is_file() && it.len() <= LARGEST_SEARCHED)?;
            Files::default().read(path, &Limits::default()).ok().map(|bytes| decode(&bytes))
        })
    }

    fn outermost_reader(&self, path: &Path) -> Option<PathBuf> {
        const DEEPEST: usize = 8;
        let readers = std::iter::successors(self.reader(path), |path| self.reader(path));
        readers.take_while(|reader| reader != path).take(DEEPEST).last()
    }

    /// Looks in a file's folder, then in the two above it, and then among the open files.
    fn reader(&self, path: &Path) -> Option<PathBuf> {
        let name = path.file_name()?.to_str()?;
        let is_other_scene = |it: &PathBuf| Language::of(it) == Language::Xml && it != path;
        let nearby = path.ancestors().skip(1).take(3).flat_map(|folder| {
            let listed = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            BTreeSet::from_iter(listed.filter(is_other_scene)).into_iter().take(MOST_FILES)
        });
        let reads_it =
            |scene: &PathBuf| self.document(scene).is_some_and(|it| it.text.contains(name) && it.reads(path));
        nearby.chain(self.open.keys().filter(|it| is_other_scene(it)).cloned()).find(reads_it)
    }

    /// A file and all that share a scene with it, with the open cue files of that scene.
    pub fn family(&self, document: &Document) -> Vec<Rc<Document>> {
        let reader = self.open.get(&document.path).and_then(|open| open.reader.clone());
        let mut paths = Vec::from_iter([document.path.clone()].into_iter().chain(reader));
        let mut family = Vec::new();
        while let Some(path) = paths.get(family.len()).filter(|_| family.len() < MOST_FILES).cloned() {
            let member = (Language::of(&path) != Language::Other).then(|| self.document(&path)).flatten();
            for named in member.iter().flat_map(|member| scene_files(member)) {
                if !paths.contains(&named) {
                    paths.push(named);
                }
            }
            family.push(member);
        }
        let cue_files = self.open.values().map(|open| &open.document).filter(|it| it.language == Language::Cues);
        let plays_it =
            |cues: &&Rc<Document>| !paths.contains(&cues.path) && scene_files(cues).iter().any(|it| paths.contains(it));
        family.into_iter().flatten().chain(cue_files.filter(plays_it).cloned()).collect()
    }
}

/// The files that a file names. A cue file that names none plays the scene of its own name.
fn scene_files(document: &Document) -> Vec<PathBuf> {
    let mut files: Vec<_> = document.named_files().take(MOST_FILES).collect();
    let names_its_scene = || document.text.lines().any(|line| line.trim_start().starts_with("scene "));
    files.extend(
        (document.language == Language::Cues && !names_its_scene()).then(|| document.path.with_extension("xml")),
    );
    files
}
