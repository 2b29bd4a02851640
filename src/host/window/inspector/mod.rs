//! The panel that F1 opens. It changes the scene only through inputs, so its edits are recorded
//! and replayed like any other.

mod editors;
mod graph;
mod properties;
mod tree;

use egui::panel::Side;
use egui::{CollapsingHeader, Color32, Context, Label, RichText, ScrollArea, SidePanel, Ui};

use crate::cues::trace::{Entry, Kind};
use crate::host::LiveRun;
use crate::value::Input;
use crate::world::{NodeId, Stage, State};

#[derive(Default)]
pub struct Inspector {
    pub is_open: bool,
    pub selected: Option<NodeId>,
    tree: tree::Tree,
    graph: graph::Graph,
    draws_colliders: bool,
    is_on_the_left: bool,
}

impl Inspector {
    pub fn show(&mut self, context: &Context, run: &mut LiveRun) {
        let frame = egui::Frame::side_top_panel(&context.style()).inner_margin(10);
        let side = if self.is_on_the_left { Side::Left } else { Side::Right };
        SidePanel::new(side, "inspector").frame(frame).default_width(340.0).show(context, |ui| {
            transport(ui, run, &mut self.is_on_the_left);
            let (state, mut inputs) = (run.playback.world.state(), std::mem::take(&mut run.pending.inputs));
            if state.has_physics() {
                ui.checkbox(&mut self.draws_colliders, "Colliders and contacts");
            }
            if self.draws_colliders {
                draw_colliders(context, &state);
            }
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                let height = context.screen_rect().height();
                section(ui, "Nodes", (height / 5.0).max(120.0), |ui| self.tree.show(ui, &state, &mut self.selected));
                let selected = self.selected.filter(|node| state.exists(*node)).unwrap_or(NodeId::ROOT);
                section(ui, "Selected", (height / 2.5).max(190.0), |ui| {
                    properties::Sheet { state: &state, node: selected, inputs: &mut inputs, graph: &mut self.graph }
                        .show(ui)
                });
                self.graph.show(ui, &state);
                section(ui, "Messages", 100.0, |ui| messages(ui, run));
                section(ui, "Network", 70.0, |ui| network(ui, run));
                section(ui, "Time per stage", 140.0, |ui| stage_times(ui, run));
            });
            run.pending.inputs = inputs;
        });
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
    if run.pacer.is_paused && run.pending.inputs.iter().any(|input| matches!(input, Input::Set { .. })) {
        ui.label("Edits take effect at the next step.");
    }
    ui.separator();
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
