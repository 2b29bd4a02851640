//! Loads the scene with the changed files before any is written. Macros can tie an attribute to others in many ways, and
//! this catches all of them.

use std::collections::BTreeMap;

use super::Notes;
use super::disk::{Rewrite, changed_meanwhile};
use super::locate::{Change, loaded_value};
use crate::diagnostic::{Problem, Result};
use crate::playback::Playback;
use crate::scene::{Prototype, load};
use crate::source::{Files, apply_splices, decode};

/// The files to write. A change that fails its trial is taken out of `changes`, and gets a note.
pub(super) fn rewrites(playback: &Playback, changes: &mut Vec<Change>, notes: &mut Notes) -> Vec<Rewrite> {
    let tried = try_together(playback, changes).or_else(|_| {
        changes.retain(|change| {
            let alone = try_together(playback, std::slice::from_ref(change));
            alone.map_err(|problem| notes.push(Err(change.edit.refusal(problem)))).is_ok()
        });
        try_together(playback, changes)
    });
    tried.map_err(|problem| notes.push(Err(problem))).unwrap_or_default()
}

fn try_together(playback: &Playback, changes: &[Change]) -> Result<Vec<Rewrite>> {
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let rewrites = spliced_files(playback, changes)?;
    let mut files = playback.files.clone();
    files.extend(rewrites.iter().map(|it| (it.path.clone(), Some(it.after.clone().into()))));
    let loaded = load(playback.setup(), Files::over_disk(files));
    let new = loaded.scene.ok_or_else(|| Problem::new("the scene would not load with that value"))?;
    for Change { ranks, property, value, .. } in changes {
        let node = ranks.iter().try_fold(&new.root, |node, rank| node.children.get(*rank as usize));
        if node.and_then(|node| loaded_value(node, *property)).is_none_or(|it| it.to_text() != value.to_text()) {
            let problem = Problem::new("a template, a macro or an expression decides it, and not its own element");
            return Err(problem.hint("edit that by hand"));
        }
    }
    match first_other_change(&playback.world.state().scene().root, &new.root, changes, &mut Vec::new()) {
        Some(other) => Err(Problem::new(format!("that would also change the node at {}", other.span))
            .hint("it is a copy of this one; edit them by hand")),
        None => Ok(rewrites),
    }
}

fn spliced_files(playback: &Playback, changes: &[Change]) -> Result<Vec<Rewrite>> {
    let mut by_file = BTreeMap::<_, (_, Vec<_>)>::new();
    for Change { file, splice, .. } in changes {
        by_file.entry(&file.path).or_insert((file, Vec::new())).1.push(splice.clone());
    }
    let rewrites = by_file.into_values().map(|(file, splices)| {
        let loaded = playback.files.get(&file.path).and_then(|content| content.as_ref()?.bytes());
        // After a save that did not load, the running scene is of an earlier text.
        let before = loaded.filter(|bytes| decode(bytes) == *file.text).ok_or_else(|| changed_meanwhile(&file.path))?;
        let after = apply_splices(before, &file.text, splices).into();
        Ok(Rewrite { path: file.path.clone(), before: before.clone(), after })
    });
    rewrites.collect()
}

/// Finds a node that is written otherwise than before, although no edit is about it.
fn first_other_change<'a>(
    old: &'a Prototype,
    new: &Prototype,
    changes: &[Change],
    ranks: &mut Vec<u32>,
) -> Option<&'a Prototype> {
    let is_edited = changes.iter().any(|change| change.ranks == *ranks);
    if old.children.len() != new.children.len() || !is_edited && !is_written_alike(old, new) {
        return Some(old);
    }
    (0..).zip(old.children.iter().zip(&new.children)).find_map(|(rank, (old, new))| {
        ranks.push(rank);
        let found = first_other_change(old, new, changes, ranks);
        ranks.pop();
        found
    })
}

fn is_written_alike(old: &Prototype, new: &Prototype) -> bool {
    let has_same_settings = old.parts.iter().zip(&new.parts).all(|(old, new)| {
        old.settings
            .spec
            .attributes()
            .all(|attribute| old.settings.written(attribute) == new.settings.written(attribute))
    });
    old.attributes == new.attributes && has_same_settings && old.variables() == new.variables()
}
