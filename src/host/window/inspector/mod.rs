//! The panel that F1 opens. It changes the scene only through inputs, so its edits are recorded
//! and replayed like any other.

mod editors;
mod gizmo;
mod graph;
mod origin;
mod preview;
mod properties;
mod saving;
mod timeline;
mod tree;

use egui::panel::Side;
use egui::{CollapsingHeader, Color32, Context, Label, RichText, ScrollArea, SidePanel, Ui};
use glam::Vec2;

use crate::cues::trace::{Entry, Kind};
use crate::host::LiveRun;
use crate::host::editing::Edits;
use crate::world::{NodeId, Stage, State};
use preview::Preview;
pub use preview::shown_world;

#[derive(Default)]
pub struct Inspector {
    pub is_open: bool,
    pub preview: Option<Preview>,
    selected: Option<NodeId>,
    tree: tree::Tree,
    graph: graph::Graph,
    gizmo: gizmo::Gizmo,
    edits: Edits,
    saving: saving::Saving,
    draws_colliders: bool,
    is_on_the_left: bool,
}

impl Inspector {
    pub fn show(&mut self, context: &Context, run: &mut LiveRun) {
        let frame = egui::Frame::side_top_panel(&context.style()).inner_margin(10);
        let side = if self.is_on_the_left { Side::Left } else { Side::Right };
        egui::TopBottomPanel::bottom("timeline").frame(frame).show(context, |ui| {
            self.saving.show_notes(ui);
            if timeline::show(ui, run) {
                self.save_test(run);
            }
        });
        SidePanel::new(side, "inspector").frame(frame).default_width(340.0).show(context, |ui| {
            transport(ui, run, &mut self.is_on_the_left);
            run.timeline.dropped_after.take().inspect(|frame| self.edits.forget_after(*frame, &run.pending.inputs));
            self.edits.shows_an_older_version = run.playback.has_outdated_scene();
            self.show_tools(ui, run);
            self.show_sections(ui, run);
        });
        self.show_gizmo(context, run);
        if !context.input(|input| input.pointer.any_down()) {
            self.edits.end_drag();
        }
    }

    fn show_sections(&mut self, ui: &mut Ui, run: &mut LiveRun) {
        let (context, mut inputs) = (ui.ctx().clone(), std::mem::take(&mut run.pending.inputs));
        let state = shown_world(&self.preview, &run.playback.world).state();
        if state.has_physics() {
            ui.checkbox(&mut self.draws_colliders, "Colliders and contacts");
        }
        if self.draws_colliders {
            draw_colliders(&context, &state);
        }
        let mut wanted_frame = None;
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let height = context.screen_rect().height();
            section(ui, "Nodes", (height / 5.0).max(120.0), |ui| self.tree.show(ui, &state, &mut self.selected));
            let node = self.selected.filter(|node| state.exists(*node)).unwrap_or(NodeId::ROOT);
            let mut edited = None;
            section(ui, "Selected", (height / 3.5).max(190.0), |ui| {
                properties::Sheet { state: &state, node, edited: &mut edited, graph: &mut self.graph }.show(ui)
            });
            edited.into_iter().for_each(|(name, value)| self.edits.set(&state, node, &name, value, &mut inputs));
            wanted_frame = self.graph.show(ui, &state, run);
            section(ui, "Messages", 100.0, |ui| messages(ui, run));
            section(ui, "Network", 70.0, |ui| network(ui, run));
            section(ui, "Time per stage", 140.0, |ui| stage_times(ui, run));
        });
        drop(state);
        run.pending.inputs = inputs;
        wanted_frame.into_iter().for_each(|frame| timeline::go_to(run, frame));
    }

    fn show_gizmo(&mut self, context: &Context, run: &mut LiveRun) {
        let state = shown_world(&self.preview, &run.playback.world).state();
        if let Some(node) = self.selected.filter(|node| state.exists(*node))
            && let Some((name, value)) = self.gizmo.show(context, &state, node, context.available_rect())
        {
            self.edits.set(&state, node, &name, value, &mut run.pending.inputs);
        }
    }

    /// A paused scene does not follow the pointer, so it is asked what lies there.
    pub fn select_at(&mut self, run: &LiveRun, pixel: Vec2) {
        let state = shown_world(&self.preview, &run.playback.world).state();
        let found = match run.pacer.is_paused || run.is_in_the_past() {
            true => state.testable_at([pixel].into_iter()).next().flatten().map(|(node, _)| node),
            false => state.overlay().hovered().or(state.hovered()),
        };
        self.selected = found.or(self.selected);
    }

    pub fn update_preview(&mut self, run: &LiveRun) {
        self.preview = Preview::of(run, self.preview.take());
    }
}

fn draw_colliders(context: &Context, state: &State) {
    let (view, painter) = (state.view(), context.layer_painter(egui::LayerId::background()));
    for (ends, color) in state.physics_lines().unwrap_or_default() {
        let [red, green, blue, _] = color.0.map(|channel| (channel * 255.0) as u8);
        if let [Some(from), Some(to)] = ends.map(|end| view.pixel(end).map(|pixel| egui::pos2(pixel.x, pixel.y))) {
            painter.line_segment([from, to], (1.0_f32, Color32::from_rgb(red, green, blue)));
        }
    }
}

fn section(ui: &mut Ui, title: &str, height: f32, contents: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(RichText::new(title).strong()).default_open(true).show(ui, |ui| {
        ScrollArea::vertical().id_salt(title).max_height(height).auto_shrink([false, true]).show(ui, contents);
    });
}

fn transport(ui: &mut Ui, run: &mut LiveRun, is_on_the_left: &mut bool) {
    ui.horizontal(|ui| {
        ui.toggle_value(&mut run.pacer.is_paused, "Pause");
        if ui.button("Step").clicked() {
            (run.pacer.is_paused, run.pacer.single_steps) = (true, run.pacer.single_steps + 1);
        }
        run.pending.restarts |= ui.button("Restart").clicked();
        *is_on_the_left ^= ui.button("↔").on_hover_text("Move to the other side").clicked();
        let state = run.playback.world.state();
        ui.monospace(format!("{} · {:.2} s", state.frame(), state.now()))
            .on_hover_text("The frame, and the scene's time");
    });
}

fn line(ui: &mut Ui, text: &str, color: Option<Color32>) {
    let text = RichText::new(&text[..text.floor_char_boundary(300)]).monospace();
    ui.add(Label::new(color.map_or(text.clone(), |color| text.color(color))).truncate());
}

fn messages(ui: &mut Ui, run: &LiveRun) {
    for (frame, effect, count) in run.activity.events.iter().rev() {
        let Some(Entry { kind, subject, value, .. }) = Entry::of(effect) else { continue };
        let verb = if kind == Kind::Message { "<-" } else { kind.name() };
        let times = if *count > 1 { format!(" ×{count}") } else { String::new() };
        line(ui, &format!("{frame} {subject} {verb} {value}{times}"), (kind == Kind::Warning).then_some(Color32::GOLD));
    }
}

fn network(ui: &mut Ui, run: &LiveRun) {
    let (udp, traffic) = (&run.udp, run.udp.traffic);
    let address = udp.address.map_or("not listening".into(), |address| address.to_string());
    ui.label(format!("{address} · {} in, {} out, {} dropped", traffic.received, traffic.sent, traffic.dropped));
    for (host, message) in run.activity.traffic.iter().rev() {
        line(ui, &host.as_ref().map_or_else(|| format!("in: {message}"), |host| format!("to {host}: {message}")), None);
    }
}

fn stage_times(ui: &mut Ui, run: &LiveRun) {
    for pair in Stage::ALL.chunks(2) {
        let times =
            pair.iter().map(|stage| format!("{:<9}{:>7.3} ms", stage.name(), run.stats.recent[*stage as usize]));
        line(ui, &times.collect::<Vec<_>>().join("   "), None);
    }
}
