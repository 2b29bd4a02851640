//! The panel that F1 opens. It changes the scene only through inputs, so its edits are recorded
//! and replayed like any other.

use egui::collapsing_header::CollapsingState;
use egui::{CollapsingHeader, Color32, Context, Grid, Label, RichText, ScrollArea, SidePanel, TextEdit, Ui};

use crate::cues::trace::{Entry, Kind};
use crate::host::LiveRun;
use crate::scene::Builtin;
use crate::value::{Input, Text, Value};
use crate::world::{NodeId, Property, Stage, State};

/// The limit on one node's children and on search results. It lets a huge scene keep its frame rate.
const MAX_LISTED_NODES: usize = 200;
const MAX_EDITABLE_BYTES: usize = 2000;

#[derive(Default)]
pub struct Inspector {
    pub is_open: bool,
    pub selected: Option<NodeId>,
    search: String,
    draws_colliders: bool,
    /// The field being typed in, which the running value must not overwrite.
    editing: Option<(Text, String)>,
}

impl Inspector {
    pub fn show(&mut self, context: &Context, run: &mut LiveRun) {
        let frame = egui::Frame::side_top_panel(&context.style()).inner_margin(10);
        SidePanel::right("inspector").frame(frame).default_width(340.0).show(context, |ui| {
            transport(ui, run);
            let (state, mut edits) = (run.playback.world.state(), Vec::new());
            if state.has_physics() {
                ui.checkbox(&mut self.draws_colliders, "Colliders and contacts");
            }
            if self.draws_colliders {
                draw_colliders(context, &state);
            }
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                section(ui, "Nodes", 120.0, |ui| self.nodes(ui, &state));
                let selected = self.selected.filter(|node| state.exists(*node)).unwrap_or(NodeId::ROOT);
                section(ui, "Selected", 190.0, |ui| self.properties(ui, &state, selected, &mut edits));
                section(ui, "Messages", 100.0, |ui| messages(ui, run));
                section(ui, "Network", 70.0, |ui| network(ui, run));
                section(ui, "Time per stage", 140.0, |ui| stage_times(ui, run));
            });
            run.pending.inputs.append(&mut edits);
        });
    }

    fn nodes(&mut self, ui: &mut Ui, state: &State) {
        ui.add(TextEdit::singleline(&mut self.search).hint_text(format!("search {} nodes", state.node_count())));
        if self.search.trim().is_empty() {
            return self.branch(ui, state, NodeId::ROOT);
        }
        for &node in state.find_all(&format!("*{}*", self.search.trim())).iter().take(MAX_LISTED_NODES) {
            ui.selectable_value(&mut self.selected, Some(node), state.address(node).as_str());
        }
    }

    fn branch(&mut self, ui: &mut Ui, state: &State, id: NodeId) {
        let node = state.node(id);
        let name =
            if node.id.is_empty() { format!("(line {})", node.prototype.span.line()) } else { node.id.to_string() };
        let name =
            if node.is_off || !node.attributes.displayed { RichText::new(name).weak() } else { RichText::new(name) };
        if node.children.is_empty() {
            ui.selectable_value(&mut self.selected, Some(id), name);
            return;
        }
        let header = CollapsingState::load_with_default_open(ui.ctx(), ui.make_persistent_id(id), id == NodeId::ROOT);
        header.show_header(ui, |ui| ui.selectable_value(&mut self.selected, Some(id), name)).body(|ui| {
            node.children.iter().take(MAX_LISTED_NODES).for_each(|child| self.branch(ui, state, *child));
            if node.children.len() > MAX_LISTED_NODES {
                ui.label(format!("and {} more; search for them", node.children.len() - MAX_LISTED_NODES));
            }
        });
    }

    fn properties(&mut self, ui: &mut Ui, state: &State, node: NodeId, inputs: &mut Vec<Input>) {
        let span = &state.node(node).prototype.span;
        ui.strong(state.label(node).as_str());
        ui.label(format!("{}:{}", span.file.path.display(), span.line()));
        let mut rows: Vec<_> = state
            .properties(node)
            .filter(|(_, property, _)| !matches!(property, Property::Builtin(Builtin::Axis(_) | Builtin::Id)))
            .collect();
        rows.sort_by_key(|(name, property, _)| match property {
            _ if *name == "state" => 0,
            Property::Variable(_) => 1,
            Property::Builtin(Builtin::Attribute(_)) => 2,
            _ => 3,
        });
        Grid::new("properties").num_columns(2).striped(true).show(ui, |ui| {
            for (name, property, value) in rows {
                ui.label(name);
                let is_settable = matches!(property, Property::Variable(_) | Property::Builtin(Builtin::Attribute(_)));
                if let Some(value) = self.field(ui, name, &value, is_settable) {
                    inputs.push(Input::Set { node: state.address(node), name: name.into(), value });
                }
                ui.end_row();
            }
        });
    }

    /// Returns a new value once one is entered.
    fn field(&mut self, ui: &mut Ui, name: &str, value: &Value, is_settable: bool) -> Option<Value> {
        if let (Value::Bool(mut on), true) = (value.clone(), is_settable) {
            return ui.checkbox(&mut on, "").changed().then_some(Value::Bool(on));
        }
        let shown = match value {
            Value::List(items) => items.iter().map(Value::to_text).collect::<Vec<_>>().join(", "),
            _ => value.to_string(),
        };
        let mut text =
            self.editing.take_if(|(edited, _)| edited == name).map_or_else(|| shown.clone(), |(_, typed)| typed);
        if !is_settable || text.len() > MAX_EDITABLE_BYTES {
            ui.add(Label::new(RichText::new(&text[..text.floor_char_boundary(200)]).weak()).truncate());
            return None;
        }
        let response = ui.add(TextEdit::singleline(&mut text).desired_width(f32::INFINITY));
        if response.has_focus() {
            self.editing = Some((name.into(), text));
            return None;
        }
        (response.lost_focus() && text != shown && ui.input(|input| input.key_pressed(egui::Key::Enter)))
            .then(|| Value::text(text))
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

fn transport(ui: &mut Ui, run: &mut LiveRun) {
    ui.horizontal(|ui| {
        ui.toggle_value(&mut run.pacer.is_paused, "Pause");
        if ui.button("Step").clicked() {
            (run.pacer.is_paused, run.pacer.single_steps) = (true, run.pacer.single_steps + 1);
        }
        run.pending.restarts |= ui.button("Restart").clicked();
        let state = run.playback.world.state();
        ui.monospace(format!("frame {} · {:.2} s", state.frame(), state.now()));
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
