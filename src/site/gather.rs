//! Collects every file that a scene reads, under names that tell nothing of the author's folders.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};

use super::manifest::{MANIFEST_NAME, Manifest, SiteFile, Visits};
use super::runtime::Runtime;
use super::warnings;
use crate::diagnostic::{Diagnostic, Problem, Result, quoted, without_strict_only};
use crate::playback::{LoadPlan, Overrides};
use crate::scene::Scene;
use crate::scene::media::MediaKind;
use crate::source::{Content, Files, Snapshot, decode, describe_io};

pub struct Site {
    pub manifest: Manifest,
    pub warnings: Vec<Diagnostic>,
    /// By address.
    pub(super) contents: BTreeMap<String, Content>,
    pub(super) runtime: Runtime,
}

impl Site {
    /// `included` are files and folders that scripts may ask for.
    pub fn gather(
        overrides: Overrides,
        included: &[PathBuf],
        visits: Visits,
        runtime: Runtime,
    ) -> Result<Self, Vec<Diagnostic>> {
        let plan = LoadPlan::new(overrides.clone(), None)?;
        let (loaded, setup, refuse) = (plan.load(), &plan.setup, |problem: Problem| vec![problem.error(None)]);
        let (mut files, mut warnings) = (loaded.files, without_strict_only(loaded.diagnostics));
        let Some(scene) = loaded.scene else { return Err(warnings) };
        let own_warnings = warnings.len();
        visits.allowed.iter().try_for_each(|name| check_constant(name, &scene)).map_err(refuse)?;

        let folder = setup.files.last().and_then(|main| main.parent()).unwrap_or(Path::new(""));
        let mut wanted = mentioned_media(&files, folder);
        included.iter().try_for_each(|path| add_included(path, folder, &mut wanted)).map_err(refuse)?;
        for name in wanted {
            if !is_media(&name) {
                let bytes = Files::default().read(&folder.join(&name), &setup.limits).map_err(refuse)?;
                files.insert(folder.join(name), Some(bytes.into()));
                continue;
            }
            // Loading it also finds a video's facts, and the files that a shader reads.
            let arrived = plan.request_media(name.as_str().into()).load();
            match arrived.media {
                Ok(_) => files.extend(arrived.files),
                Err(problem) => {
                    let hint =
                        "check the name and its capitals; if a script adds a folder to it, `--include` that folder";
                    warnings.push(problem.about(format!("{} is left out", quoted(name))).hint(hint).warning(None));
                }
            }
        }

        let (mut listed, mut contents) = (BTreeMap::new(), BTreeMap::new());
        for (path, content) in files.into_iter().filter_map(|(path, content)| Some((path, content?))) {
            let file = describe(public_name(&path, folder), &content).map_err(refuse)?;
            contents.insert(file.address.clone(), content);
            listed.insert(file.name.clone(), file);
        }
        let scene_files = setup.files.iter().map(|path| PathBuf::from(public_name(path, folder))).collect();
        let manifest = Manifest {
            title: scene.title().unwrap_or_else(|| setup.name()),
            name: setup.name(),
            overrides: Overrides { files: scene_files, seed: Some(setup.seed), ..overrides },
            visits,
            files: listed.into_values().collect(),
            runtime_bytes: runtime.module_bytes(),
        };
        warnings.extend(setup.advise_dialect(&scene).into_iter().chain(warnings::of(&scene, &manifest.files)));
        let site = Self { manifest, warnings, contents, runtime };
        site.check_that_it_loads(own_warnings).map(|()| site)
    }

    /// Loads the scene as a browser will, with no disk to fall back on.
    fn check_that_it_loads(&self, own_warnings: usize) -> Result<(), Vec<Diagnostic>> {
        let loaded = self.manifest.plan(|file| self.contents[&file.address].clone())?.load();
        let mut diagnostics = without_strict_only(loaded.diagnostics);
        if diagnostics.len() <= own_warnings && !diagnostics.iter().any(Diagnostic::is_error) {
            return Ok(());
        }
        let problem = Problem::new("the scene would not find all of its files in a browser");
        diagnostics.push(problem.hint("write each path from the folder of the file that names it").error(None));
        Err(diagnostics)
    }
}

fn check_constant(name: &str, scene: &Scene) -> Result<()> {
    if scene.constant_names.contains(name) {
        return Ok(());
    }
    Err(Problem::new(format!("`--allow`: the scene has no constant {}", quoted(name)))
        .hint(format!("give it a default with `<set id={name:?} value=\"…\"/>`, and read it as `{{#{name}}}`"))
        .suggest(name, &scene.constant_names))
}

fn is_media(name: &str) -> bool {
    matches!(MediaKind::of(name), MediaKind::Video | MediaKind::Shader)
        || image::ImageFormat::from_path(name).is_ok_and(|format| format.reading_enabled())
}

/// The pictures, videos and shaders that scripts and tables name, and that loading has not read. A script may hold only
/// a piece of a name, so its names count only if there is such a file.
fn mentioned_media(files: &Snapshot, folder: &Path) -> BTreeSet<String> {
    let mut mentioned = BTreeSet::new();
    for (path, bytes) in files.iter().filter_map(|(path, content)| Some((path, content.as_ref()?.bytes()?))) {
        let is_table = match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "csv" | "tsv" | "json" => true,
            "xml" | "rhai" => false,
            _ => continue,
        };
        let text = decode(bytes).replace('\\', "/");
        let names = text.split(['"', '\'', '`', ',', ';', '\t', '\n', '<', '>']).map(str::trim);
        let is_wanted = |name: &&str| is_media(name) && (is_table || folder.join(name).is_file());
        mentioned
            .extend(names.filter(is_wanted).filter(|name| !files.contains_key(&folder.join(name))).map(String::from));
    }
    mentioned
}

fn add_included(path: &Path, folder: &Path, wanted: &mut BTreeSet<String>) -> Result<()> {
    let refusal = |fault: &str| Problem::new(format!("`--include`: `{}` {fault}", path.display()));
    let cannot_read = |error| refusal(&format!("cannot be read: {}", describe_io(&error)));
    let (whole, home) =
        (path.canonicalize().map_err(cannot_read)?, folder.join(".").canonicalize().map_err(cannot_read)?);
    let outside = |_| refusal("is not within the scene's folder").hint("move it there");
    let mut waiting = vec![whole.strip_prefix(&home).map_err(outside)?.to_owned()];
    while let Some(relative) = waiting.pop() {
        let place = home.join(&relative);
        if place.is_file() {
            wanted.insert(with_slashes(&relative));
        // A link to a folder may lead in a circle, and an earlier export must not be exported.
        } else if !place.is_symlink() && !place.join(MANIFEST_NAME).exists() {
            let entries = place.read_dir().map_err(cannot_read)?.flatten().map(|entry| entry.file_name());
            waiting.extend(entries.filter(|it| !it.as_encoded_bytes().starts_with(b".")).map(|it| relative.join(it)));
        }
    }
    Ok(())
}

fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// A path as it is from the main file's folder.
fn public_name(path: &Path, folder: &Path) -> String {
    let name = with_slashes(path);
    // A provided file has its kind before its path, as in `<video facts>/show/fire.webm.json`.
    let (kind, path) = name.split_at(name.find(">/").filter(|_| Files::is_provided(path)).map_or(0, |end| end + 2));
    let (path, folder) = (Files::without_dots(Path::new(path)), Files::without_dots(folder));
    format!("{kind}{}", with_slashes(path.strip_prefix(folder).unwrap_or(&path)))
}

fn describe(name: String, content: &Content) -> Result<SiteFile> {
    const UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
    const MAX_NAME_BYTES: usize = 60;
    let (bytes, digest) = match content {
        Content::Bytes(bytes) => (bytes.len() as u64, xxhash_rust::xxh3::xxh3_128(bytes)),
        Content::OnDisk(file) => {
            let cannot_read = |error| Problem::new(format!("cannot read `{name}`: {}", describe_io(&error)));
            (file.length, file.digest().map_err(cannot_read)?)
        }
    };
    // The ending stays, since servers choose a file's type by it. The rest must mean the same in a path and in a URL.
    let last = percent_encoding::utf8_percent_encode(name.rsplit('/').next().unwrap_or_default(), UNSAFE).to_string();
    let (last, digest) =
        (last[last.len().saturating_sub(MAX_NAME_BYTES)..].replace('%', "_"), format!("{digest:032x}"));
    let is_video = content.bytes().is_none() && MediaKind::of(&name) == MediaKind::Video;
    Ok(SiteFile { address: format!("files/{}-{last}", &digest[..16]), name, bytes, digest, is_video })
}
