//! The selected node's variables, attributes and parts, each with its editor.

use egui::{CollapsingHeader, Grid, Ui};

use super::editors;
use super::graph::Graph;
use crate::scene::Builtin;
use crate::value::Value;
use crate::world::{NodeId, Property, State};

pub struct Sheet<'a> {
    pub state: &'a State,
    pub node: NodeId,
    /// It gets the name and the new value of a property that is edited.
    pub edited: &'a mut Option<(String, Value)>,
    pub graph: &'a mut Graph,
}

impl Sheet<'_> {
    pub fn show(&mut self, ui: &mut Ui) {
        let (state, node) = (self.state, self.state.node(self.node));
        ui.strong(state.label(self.node).as_str());
        ui.label(format!("{}:{}", node.prototype.span.file.path.display(), node.prototype.span.line()));
        let mut rows: Vec<_> = state.properties(self.node).map(|(name, property, _)| (name, property)).collect();
        rows.retain(|(_, property)| !matches!(property, Property::Builtin(Builtin::Axis(_) | Builtin::Id)));
        rows.sort_by_key(|(name, property)| match property {
            _ if *name == "state" => 0,
            Property::Variable(_) => 1,
            Property::Part(..) | Property::Builtin(Builtin::Attribute(_)) => 2,
            _ => 3,
        });
        // Most scenes are changed through a node's pose and look, so its parts come before the rest of its attributes.
        let rare = rows.iter().position(|(name, _)| *name == "testable").unwrap_or(rows.len());
        self.grid(ui, "", &rows[..rare]);
        for (index, live) in node.parts.iter().enumerate().filter(|(_, live)| live.part.data.widget().is_none()) {
            let (settings, prefix) = (&live.part.settings, format!("@{}.", index + 1));
            let attributes = settings.spec.attributes().filter(|attribute| !attribute.is_id());
            let rows: Vec<_> = attributes.map(|attribute| (attribute.name, Property::Part(index, attribute))).collect();
            let header = CollapsingHeader::new(format!("<{}> {}", settings.spec.name, settings.id));
            header.id_salt(&prefix).show(ui, |ui| self.grid(ui, &prefix, &rows));
        }
        if rare < rows.len() {
            ui.collapsing("Sensors, dragging and physics", |ui| self.grid(ui, "", &rows[rare..]));
        }
    }

    /// `prefix` goes before a row's name in the input that sets it.
    fn grid(&mut self, ui: &mut Ui, prefix: &str, rows: &[(&str, Property)]) {
        Grid::new((self.node, prefix)).num_columns(2).striped(true).show(ui, |ui| {
            for &(short, property) in rows {
                let name = format!("{prefix}{short}");
                let value = self.state.value_of(self.node, property);
                self.name(ui, short, &name, property);
                let edited = ui.horizontal(|ui| ui.push_id(&name, |ui| self.editor(ui, property, &value)).inner).inner;
                *self.edited = edited.map(|value| (name, value)).or(self.edited.take());
                ui.end_row();
            }
        });
    }

    fn name(&mut self, ui: &mut Ui, short: &str, name: &str, property: Property) {
        let help = property.attribute().map_or("", |attribute| attribute.help);
        let help = format!("{help} Click to plot it, and to see what last changed it.");
        if ui.selectable_label(self.graph.has(self.node, property), short).on_hover_text(help.trim_start()).clicked() {
            self.graph.toggle(self.node, property, name.into());
        }
    }

    fn editor(&self, ui: &mut Ui, property: Property, value: &Value) -> Option<Value> {
        let is_settable = match property {
            Property::Variable(index) => !self.state.node(self.node).prototype.variables()[index].is_read_only,
            _ => property.attribute().is_some_and(|it| !it.is_read_only && !it.is_fixed_at_load),
        };
        if !is_settable {
            editors::show(ui, value);
            return None;
        }
        if let Property::Variable(index) = property
            && let [Some(min), Some(max)] = self.state.node(self.node).prototype.variables()[index].range
            && !value.is_several()
        {
            return editors::slider(ui, value, min..=max);
        }
        editors::edit(ui, value, property.attribute())
    }
}
