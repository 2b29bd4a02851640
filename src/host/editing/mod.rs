//! Edits made in the inspector: their undo, and writing them back into the scene's files. A save changes only the
//! attributes that were edited, and only after the changed files have been seen to load to just those values.

mod disk;
pub mod handles;
mod locate;
#[cfg(test)]
mod tests;
mod trial;

use crate::diagnostic::{Problem, Result, quoted};
use crate::playback::Playback;
use crate::value::{Input, Text, Value};
use crate::world::{NodeId, State};
use disk::Rewrite;

#[derive(Clone)]
struct Edit {
    /// The node's address, which outlasts a restart.
    node: Text,
    name: Text,
    before: Value,
    after: Value,
    /// What the file gave it at the time.
    written: Option<Value>,
    /// The frame that was shown at the time.
    frame: u64,
    /// That frame was from before a reload, so `written` comes from an older version of the file.
    is_of_an_older_version: bool,
}

enum Done {
    Edit(Edit),
    Save(Vec<Rewrite>),
}

#[derive(Default)]
pub struct Edits {
    /// What undo takes back, the latest last.
    done: Vec<Done>,
    /// A drag is still going on, so the next edit of the same property merges into the latest.
    is_dragging: bool,
    /// The frame that is shown is from before the latest reload.
    pub shows_an_older_version: bool,
}

/// Each line that tells how a save or an undo went. A problem is something that was not done.
pub type Notes = Vec<Result<String>>;

impl Edit {
    fn is_of_the_same(&self, other: &Self) -> bool {
        (&self.node, &self.name) == (&other.node, &other.name)
    }

    fn label(&self) -> String {
        format!("{}:{}", self.node, self.name)
    }

    fn refusal(&self, problem: Problem) -> Problem {
        problem.about(format!("{} is not saved", quoted(self.label())))
    }
}

/// An edit takes the place of any that still waits for the same property.
fn queue(inputs: &mut Vec<Input>, node: Text, name: Text, value: Value) {
    inputs.retain(|input| !matches!(input, Input::Set { node: a, name: b, .. } if (a, b) == (&node, &name)));
    inputs.push(Input::Set { node, name, value });
}

impl Edits {
    /// Sets a property through `inputs`, which wait for the next frame.
    pub fn set(&mut self, state: &State, node: NodeId, name: &str, after: Value, inputs: &mut Vec<Input>) {
        let Ok(property) = state.inspected_property(node, name) else { return };
        let (before, written) =
            (state.value_of(node, property), locate::loaded_value(&state.node(node).prototype, property));
        let (frame, is_of_an_older_version) = (state.frame(), self.shows_an_older_version);
        let edit = Edit {
            node: state.address(node),
            name: name.into(),
            before,
            after,
            written,
            frame,
            is_of_an_older_version,
        };
        queue(inputs, edit.node.clone(), edit.name.clone(), edit.after.clone());
        match self.done.last_mut() {
            Some(Done::Edit(last)) if self.is_dragging && last.is_of_the_same(&edit) => last.after = edit.after,
            _ => self.done.push(Done::Edit(edit)),
        }
        self.is_dragging = true;
    }

    pub fn end_drag(&mut self) {
        self.is_dragging = false;
    }

    /// Forgets the edits that came after a frame, but for those that still wait in `inputs`.
    pub fn forget_after(&mut self, frame: u64, inputs: &[Input]) {
        let waits = |it: &Edit| {
            inputs.contains(&Input::Set { node: it.node.clone(), name: it.name.clone(), value: it.after.clone() })
        };
        self.done.retain(|done| !matches!(done, Done::Edit(edit) if edit.frame >= frame && !waits(edit)));
    }

    /// The latest edit of each property, in the order in which they were first made.
    fn unsaved(&self) -> Vec<Edit> {
        let mut latest = Vec::<Edit>::new();
        for done in &self.done {
            let Done::Edit(edit) = done else { continue };
            match latest.iter_mut().find(|earlier| earlier.is_of_the_same(edit)) {
                Some(earlier) => *earlier = edit.clone(),
                None => latest.push(edit.clone()),
            }
        }
        latest
    }

    pub fn unsaved_names(&self) -> Vec<String> {
        self.unsaved().iter().map(Edit::label).collect()
    }

    pub fn can_undo(&self) -> bool {
        !self.done.is_empty()
    }

    /// Takes back the latest edit or save.
    pub fn undo(&mut self, inputs: &mut Vec<Input>) -> Notes {
        self.end_drag();
        match self.done.pop() {
            None => vec![Ok("There is nothing to undo.".into())],
            Some(Done::Edit(edit)) => {
                let note = format!("Undid the edit of {}.", edit.label());
                queue(inputs, edit.node, edit.name, edit.before);
                vec![Ok(note)]
            }
            Some(Done::Save(rewrites)) => {
                let restore = |it: Rewrite| it.reversed().apply().map(|path| format!("Undid the save of {path}."));
                let mut notes: Notes = rewrites.into_iter().map(restore).collect();
                for problem in notes.iter_mut().filter_map(|note| note.as_mut().err()) {
                    // Undoing the saves before this one would leave a mixture that never was.
                    self.done.retain(|done| matches!(done, Done::Edit(_)));
                    *problem = problem.clone().hint("this save and those before it can no longer be undone here");
                }
                notes
            }
        }
    }

    /// Writes each edit that has a place of its own in a file. The others are reported, and stay unsaved.
    pub fn save(&mut self, playback: &Playback) -> Notes {
        self.end_drag();
        let (state, mut notes, mut changes) = (playback.world.state(), Notes::new(), Vec::new());
        if playback.plan().is_replay() || playback.has_outdated_scene() {
            let problem = Problem::new("nothing is saved, since this frame shows an earlier version of the files");
            return vec![Err(problem.hint("step on to take your edits into the present one"))];
        }
        for edit in self.unsaved() {
            match locate::find(&state, &edit) {
                Ok(Some(change)) => changes.push(change),
                Ok(None) => {
                    notes.push(Ok(format!("{} keeps the value that you have since typed in the file.", edit.label())));
                    self.forget(&edit);
                }
                Err(problem) => notes.push(Err(edit.refusal(problem))),
            }
        }
        let (mut rewritten, tried) = (Vec::new(), trial::rewrites(playback, &mut changes, &mut notes));
        for rewrite in tried {
            let saved: Vec<_> = changes.iter().filter(|it| it.file.path == rewrite.path).map(|it| &it.edit).collect();
            let names: Vec<_> = saved.iter().map(|edit| edit.label()).collect();
            let outcome = rewrite.apply().map(|path| format!("Saved {} in {path}.", names.join(", ")));
            if outcome.is_ok() {
                saved.into_iter().for_each(|edit| self.forget(edit));
                rewritten.push(rewrite);
            }
            notes.push(outcome);
        }
        self.done.extend((!rewritten.is_empty()).then_some(Done::Save(rewritten)));
        if notes.is_empty() { vec![Ok("There is nothing to save.".into())] } else { notes }
    }

    fn forget(&mut self, edit: &Edit) {
        self.done.retain(|done| !matches!(done, Done::Edit(it) if it.is_of_the_same(edit)));
    }
}
