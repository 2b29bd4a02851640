//! The inspector's tools, Ctrl-S, Ctrl-Z and "Save as test", and the notes that tell how those went.

use std::thread::JoinHandle;

use egui::{Button, Color32, RichText, Ui};

use super::Inspector;
use crate::diagnostic::{Result, print_line};
use crate::host::editing::Notes;
use crate::host::editing::handles::Tool;
use crate::host::{LiveRun, test_writer};
use crate::scene::NodeAttribute;
use crate::world::{NodeId, Property};

#[derive(Default)]
pub struct Saving {
    notes: Notes,
    test: Option<JoinHandle<Result<String>>>,
}

impl Saving {
    /// The terminal gets the notes too, where they can be copied.
    fn tell(&mut self, notes: Notes) {
        for note in &notes {
            note.as_ref().map_or_else(|problem| problem.clone().warning(None).print(), print_line);
        }
        self.notes = notes;
    }

    /// Waits for a test that is still being played, since it has no expectations until then.
    pub fn finish_test(&mut self) {
        self.test.take().and_then(|thread| thread.join().ok()).into_iter().for_each(|note| self.tell(vec![note]));
    }

    pub fn show_notes(&mut self, ui: &mut Ui) {
        match self.test.as_ref().map(JoinHandle::is_finished) {
            Some(true) => self.finish_test(),
            Some(false) => _ = ui.label("Playing the test once, to be sure that it passes…"),
            None => {}
        }
        let is_clicked = |note: &&Result<String>| {
            let text =
                note.as_ref().map_or_else(|it| RichText::new(it.to_string()).color(Color32::GOLD), RichText::new);
            ui.add(egui::Label::new(text).sense(egui::Sense::click())).on_hover_text("Click to dismiss").clicked()
        };
        if self.notes.iter().filter(is_clicked).count() > 0 {
            self.notes.clear();
        }
    }
}

impl Inspector {
    pub(super) fn show_tools(&mut self, ui: &mut Ui, run: &mut LiveRun) {
        ui.horizontal(|ui| {
            for tool in Tool::ALL {
                let is_chosen = self.gizmo.tool == Some(tool);
                let label = ui.selectable_label(is_chosen, format!("{tool:?}"));
                if label.on_hover_text("Shows handles on the selected node").clicked() {
                    self.gizmo.tool = Some(tool).filter(|_| !is_chosen);
                }
            }
            ui.separator();
            if ui.add_enabled(self.edits.can_undo(), Button::new("Undo")).on_hover_text("Ctrl-Z").clicked() {
                self.undo(run);
            }
            let unsaved = self.edits.unsaved_names();
            let label = if unsaved.is_empty() { "Save".into() } else { format!("Save ({})", unsaved.len()) };
            let help = format!("Ctrl-S writes these into the scene's files:\n{}", unsaved.join("\n"));
            if ui.add_enabled(!unsaved.is_empty(), Button::new(label)).on_hover_text(help).clicked() {
                self.save(run);
            }
        });
        ui.separator();
    }

    pub fn save(&mut self, run: &mut LiveRun) {
        self.saving.tell(self.edits.save(&run.playback));
        run.reload_if_unwatched();
    }

    pub fn undo(&mut self, run: &mut LiveRun) {
        self.saving.tell(self.edits.undo(&mut run.pending.inputs));
        run.reload_if_unwatched();
    }

    pub fn finish(&mut self) {
        self.saving.finish_test();
    }

    /// With no value chosen, the test expects the selected node's variables, state and position.
    pub(super) fn save_test(&mut self, run: &LiveRun) {
        let state = run.playback.world.state();
        let mut chosen: Vec<_> = self.graph.chosen(&state).collect();
        if chosen.is_empty() {
            let node = self.selected.filter(|node| state.exists(*node)).unwrap_or(NodeId::ROOT);
            let usual = [NodeAttribute::State, NodeAttribute::Position].map(Property::from);
            let all =
                state.properties(node).filter(|(_, it, _)| matches!(it, Property::Variable(_)) || usual.contains(it));
            chosen.extend(all.map(|(name, _, value)| (state.address(node), name.into(), value)));
        }
        if self.saving.test.is_none() {
            match test_writer::save(&run.playback, chosen) {
                Ok(thread) => (self.saving.test, self.saving.notes) = (Some(thread), Notes::new()),
                Err(problem) => self.saving.tell(vec![Err(problem)]),
            }
        }
    }
}
