//! Checks the scenes of the open files, and keeps what was found for quick fixes.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::{Value as Json, json};

use super::document::{Document, Language};
use super::workspace::{Workspace, normalized};
use crate::cues::CueFile;
use crate::diagnostic::{Diagnostic, Problem, Report, Severity, SourceFile, Span, without_strict_only};
use crate::playback::{LoadPlan, Overrides};
use crate::render::Renderer;
use crate::scene::{Dialect, load};
use crate::source::Files;

/// Editors slow down with more than this in one file.
const MOST_SHOWN: usize = 1000;

pub struct Checker {
    dialect: Option<Dialect>,
    /// By scene or cue file.
    checks: BTreeMap<PathBuf, Check>,
    /// It is made for the first scene that has a shader.
    renderer: Option<Result<Renderer, Problem>>,
}

struct Check {
    files: BTreeSet<PathBuf>,
    findings: Vec<Finding>,
}

/// A problem at one of its places.
struct Finding {
    document: Rc<Document>,
    range: Range<usize>,
    problem: Problem,
    as_json: Json,
}

impl Checker {
    pub fn new(dialect: Option<Dialect>) -> Self {
        Self { dialect, checks: BTreeMap::new(), renderer: None }
    }

    /// Checks what the latest changes touch. Returns the diagnostics of each file in which they may have changed.
    pub fn check(&mut self, workspace: &mut Workspace) -> Vec<Json> {
        let (changed, roots) = (workspace.take_changes(), workspace.roots());
        let uris = |check: &Check| Vec::from_iter(check.findings.iter().map(|it| it.document.uri.clone()));
        let is_stale = |root: &PathBuf, check: &mut Check| !roots.contains(root) || !check.files.is_disjoint(&changed);
        let mut touched: BTreeSet<_> = self.checks.extract_if(.., is_stale).flat_map(|(_, it)| uris(&it)).collect();
        for root in &roots {
            if !self.checks.contains_key(root) {
                let check = self.check_one(workspace, root);
                touched.extend(uris(&check));
                // An editor then knows that a file without problems has been checked.
                let checked = changed.intersection(&check.files).filter_map(|it| workspace.document_or(it, || None));
                touched.extend(checked.map(|document| document.uri.clone()));
                self.checks.insert(root.clone(), check);
            }
        }
        let publish = |uri: String| json!({ "diagnostics": Json::from_iter(self.findings(&uri).map(|it| it.as_json.clone())), "uri": uri });
        touched.into_iter().map(publish).collect()
    }

    /// A file's findings, each once. Two scenes that read the file may both find the same problem.
    fn findings(&self, uri: &str) -> impl Iterator<Item = &Finding> {
        let mut seen = BTreeSet::new();
        let all = self.checks.values().flat_map(|check| &check.findings).filter(move |it| it.document.uri == uri);
        all.filter(move |it| seen.insert((it.range.start, &it.problem.message))).take(MOST_SHOWN)
    }

    fn check_one(&mut self, workspace: &Workspace, root: &Path) -> Check {
        let (diagnostics, mut files) = match workspace.document_or(root, || None) {
            Some(cues) if cues.language == Language::Cues => (check_cues(&cues), BTreeSet::new()),
            _ => self.check_scene(workspace, root),
        };
        files.insert(root.into());
        let mut placer = Placer { workspace, root, documents: BTreeMap::new() };
        let findings = diagnostics.iter().flat_map(|it| placer.findings(it)).take(10 * MOST_SHOWN).collect();
        Check { files, findings }
    }

    /// Also returns the files that were read.
    fn check_scene(&mut self, workspace: &Workspace, root: &Path) -> (Vec<Diagnostic>, BTreeSet<PathBuf>) {
        let overrides = Overrides { files: vec![root.into()], dialect: self.dialect, ..Overrides::default() };
        let Ok(LoadPlan { setup, .. }) = LoadPlan::new(overrides, None) else { return Default::default() };
        let mut texts = workspace.texts();
        let mut loaded = load(&setup, Files::over_disk(texts.clone()));
        // The loader knows a file by the path that names it, which may have `..` in it.
        let by_other_paths = loaded.files.keys().filter(|path| !texts.contains_key(*path));
        let missed: Vec<_> =
            by_other_paths.filter_map(|it| Some((it.clone(), texts.get(&normalized(it))?.clone()))).collect();
        if !missed.is_empty() {
            texts.extend(missed);
            loaded = load(&setup, Files::over_disk(texts));
        }
        let mut diagnostics = without_strict_only(loaded.diagnostics);
        if let Some(scene) = loaded.scene.filter(|scene| scene.has_shaders()) {
            match self.renderer.get_or_insert_with(Renderer::without_a_display) {
                Ok(renderer) => diagnostics.extend(renderer.check_shaders(&scene)),
                Err(problem) => diagnostics.push(problem.clone().about("shaders are not checked").warning(None)),
            }
        }
        (diagnostics, loaded.files.keys().map(|path| normalized(path)).collect())
    }

    /// The quick fixes for the problems on the lines of a range.
    pub fn fixes(&self, document: &Document, range: &Json) -> Json {
        let Some(asked) = document.offsets_of(range) else { return json!([]) };
        let lines = document.line_around(asked.start).start..=document.line_around(asked.end).end;
        // A finding in an earlier text may lie elsewhere now.
        let current = self
            .findings(&document.uri)
            .filter(|it| lines.contains(&it.range.start) && it.document.text == document.text);
        current.filter_map(Finding::fix).collect()
    }
}

fn check_cues(document: &Document) -> Vec<Diagnostic> {
    let (file, mut report) = (SourceFile::new(&document.path, document.text.clone()), Report::default());
    let cues = CueFile::parse(&file, &mut report);
    // A recording has copies of its scene's files.
    for scene in cues.setup.files.iter().filter(|it| !cues.is_recording() && !document.path.with_file_name(it).exists())
    {
        let name = scene.to_string_lossy();
        let start = file.text.find(&*name).unwrap_or(0);
        let problem = Problem::missing(format!("cannot find `{name}`")).hint("write its path from this file's folder");
        report.add(problem.error(file.span(start..start + name.len())));
    }
    report.into_sorted()
}

/// Puts the diagnostics of one check into the protocol's terms.
struct Placer<'a> {
    workspace: &'a Workspace,
    /// A diagnostic with no place goes to the start of this file.
    root: &'a Path,
    documents: BTreeMap<PathBuf, Option<Rc<Document>>>,
}

impl Placer<'_> {
    fn place(&mut self, span: Option<&Span>) -> Option<(Rc<Document>, Range<usize>)> {
        let Some(span) = span else { return Some((self.workspace.document(self.root)?, 0..0)) };
        let read = || self.workspace.document_or(&span.file.path, || Some(span.file.text.to_string()));
        Some((self.documents.entry(span.file.path.clone()).or_insert_with(read).clone()?, span.range()))
    }

    /// One finding for each place. An error in another file also shows at the element that brings that file in.
    fn findings(&mut self, Diagnostic { severity, problem, span, trail, others }: &Diagnostic) -> Vec<Finding> {
        let related = trail.iter().filter_map(|(step, span)| {
            let (document, range) = self.place(Some(span))?;
            Some(json!({ "message": format!("{step} here"), "location": document.location(&range) }))
        });
        let related: Vec<_> = related.take(10).collect();
        let places = [span.as_ref()].into_iter().chain(others.iter().map(Some));
        let mut problems: Vec<_> = places.take(MOST_SHOWN).map(|place| (place, problem.clone())).collect();
        if let Some((span, (_, outermost))) =
            span.as_ref().zip(trail.last()).filter(|(a, b)| a.file.path != b.1.file.path)
        {
            let name = span.file.path.file_name().unwrap_or_default().display();
            problems.push((Some(outermost), Problem::new(&problem.message).about(format!("{name}:{}", span.line()))));
        }
        let finding = |(place, problem): (_, Problem)| {
            let (document, range) = self.place(place)?;
            let as_json = json!({
                "range": document.range(&range),
                "severity": if *severity == Severity::Error { 1 } else { 2 },
                "source": "choreograph",
                "message": problem.to_string(),
                "relatedInformation": related,
            });
            Some(Finding { document, range, problem, as_json })
        };
        problems.into_iter().filter_map(finding).collect()
    }
}

impl Finding {
    fn fix(&self) -> Option<Json> {
        let (Self { document, range, .. }, [written, meant]) = (self, self.problem.fix.as_ref()?);
        // A problem may point at a call or at a tag, and be about a word that follows on its line.
        let line = document.line_around(range.start.min(document.text.len()));
        let found = document.text.get(line.start..line.end.max(range.end))?.match_indices(written);
        let is_whole_word = |at: &usize| {
            [*at, at + written.len()].iter().all(|end| {
                let word = document.word_around(*end);
                word.start == *end || word.end == *end
            })
        };
        let starts = found.map(|(at, _)| line.start + at).filter(is_whole_word);
        let start = starts.min_by_key(|start| (start + written.len() <= range.start, start.abs_diff(range.start)))?;
        let opened = document.markup().elements.iter().find(|element| element.name == (start..start + written.len()));
        let places = [Some(start..start + written.len()), opened.and_then(|element| element.closing_name.clone())];
        let edits = places.iter().flatten().map(|place| json!({ "range": document.range(place), "newText": meant }));
        Some(json!({
            "title": format!("Write `{meant}`"),
            "kind": "quickfix",
            "isPreferred": true,
            "diagnostics": [self.as_json],
            "edit": { "changes": { &document.uri: Json::from_iter(edits) } },
        }))
    }
}
