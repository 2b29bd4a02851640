//! Goes from a name to where it is defined, and to where it is used.

use std::rc::Rc;

use serde_json::Value as Json;

use super::document::Document;
use super::markup::touches;
use super::names::{Category, Name};
use super::workspace::Workspace;

/// The innermost name at a cursor. It may stand for things of several categories.
pub fn names_at(document: &Document, at: usize) -> Vec<&Name> {
    let around = || document.names().iter().filter(|name| touches(&name.range, at));
    let innermost = around().map(|name| &name.range).min_by_key(|range| range.len());
    around().filter(|name| Some(&name.range) == innermost).collect()
}

/// Each name in the scene's files that means the same as one of `sought`.
pub fn namesakes<'a>(
    family: &'a [Rc<Document>],
    sought: &'a [&Name],
) -> impl Iterator<Item = (&'a Document, &'a Name)> {
    let all = family.iter().flat_map(|document| document.names().iter().map(move |name| (&**document, name)));
    all.filter(|(_, name)| sought.iter().any(|sought| sought.matches(name)))
}

pub fn definitions(workspace: &Workspace, document: &Document, at: usize) -> Option<Json> {
    let sought = names_at(document, at);
    if sought.first()?.category == Category::File {
        let path = Some(document.resolve(sought[0])).filter(|path| path.is_file())?;
        return Some(vec![workspace.document_or(&path, || Some(String::new()))?.location(&(0..0))].into());
    }
    let family = workspace.family(document);
    let defined = namesakes(&family, &sought).filter(|(_, name)| name.is_definition);
    Some(defined.map(|(document, name)| document.location(&name.range)).collect())
}

pub fn references(workspace: &Workspace, document: &Document, at: usize, with_definitions: bool) -> Option<Json> {
    let (sought, family) = (names_at(document, at), workspace.family(document));
    let found = namesakes(&family, &sought).filter(|(_, name)| with_definitions || !name.is_definition);
    let mut locations: Vec<_> = found.map(|(document, name)| document.location(&name.range)).collect();
    locations.dedup();
    (!sought.is_empty()).then(|| locations.into())
}
