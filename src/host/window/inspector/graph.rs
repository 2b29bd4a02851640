//! Plots the values whose names have been clicked. It looks at them once for each picture.

use std::collections::VecDeque;

use egui::{Align2, Color32, FontId, Sense, Shape, Ui, pos2, vec2};

use crate::value::Value;
use crate::world::{NodeId, Property, State};

const SECONDS: f64 = 10.0;
/// The first three are the usual colours of x, y and z.
const COLORS: [Color32; 4] = [Color32::LIGHT_RED, Color32::LIGHT_GREEN, Color32::LIGHT_BLUE, Color32::LIGHT_GRAY];

#[derive(Default)]
pub struct Graph(Vec<Watched>);

struct Watched {
    node: NodeId,
    property: Property,
    name: String,
    /// The scene's time, and the numbers then.
    samples: VecDeque<(f64, Vec<f64>)>,
}

impl Graph {
    pub fn has(&self, node: NodeId, property: Property) -> bool {
        self.0.iter().any(|it| (it.node, it.property) == (node, property))
    }

    pub fn toggle(&mut self, node: NodeId, property: Property, name: String) {
        match self.has(node, property) {
            true => self.0.retain(|it| (it.node, it.property) != (node, property)),
            false => self.0.push(Watched { node, property, name, samples: VecDeque::new() }),
        }
    }

    pub fn show(&mut self, ui: &mut Ui, state: &State) {
        self.0.retain_mut(|watched| watched.sample(state) && watched.show(ui, state.now()));
    }
}

impl Watched {
    /// Returns false if a removal or a reload has taken the property away.
    fn sample(&mut self, state: &State) -> bool {
        let is_there = state.exists(self.node)
            && match (self.property, state.node(self.node)) {
                (Property::Variable(index), node) => {
                    node.prototype.variables().get(index).is_some_and(|it| self.name.ends_with(it.name.as_str()))
                }
                (Property::Part(index, attribute), node) => node
                    .parts
                    .get(index)
                    .is_some_and(|live| live.part.settings.spec.attributes().any(|it| it == attribute)),
                _ => true,
            };
        if is_there {
            let (now, value) = (state.now(), state.value_of(self.node, self.property));
            let number =
                |item: Value| if let Value::Bool(is_on) = item { Some(is_on.into()) } else { item.as_number().ok() };
            self.samples.retain(|(time, _)| (now - SECONDS..now).contains(time));
            self.samples.push_back((now, value.items().filter_map(number).take(COLORS.len()).collect()));
        }
        is_there
    }

    /// Returns false once it is closed.
    fn show(&self, ui: &mut Ui, now: f64) -> bool {
        let is_closed = ui.horizontal(|ui| (ui.small_button("×").clicked(), ui.strong(&self.name))).inner.0;
        let (response, painter) = ui.allocate_painter(vec2(ui.available_width(), 80.0), Sense::hover());
        let (frame, values) = (response.rect, || self.samples.iter().flat_map(|(_, numbers)| numbers).copied());
        let [low, high] = [f64::min, f64::max].map(|further| values().reduce(further).unwrap_or(0.0));
        let place = |time: f64, value: f64| {
            let share = if high > low { (value - low) / (high - low) } else { 0.5 };
            let inner = frame.shrink(3.0);
            pos2(
                inner.right() - inner.width() * ((now - time) / SECONDS) as f32,
                inner.bottom() - inner.height() * share as f32,
            )
        };
        painter.rect_filled(frame, 3.0, ui.visuals().extreme_bg_color);
        for (index, color) in COLORS.into_iter().enumerate() {
            let points = self.samples.iter().filter_map(|(time, numbers)| Some(place(*time, *numbers.get(index)?)));
            painter.add(Shape::line(points.collect(), (1.5_f32, color)));
        }
        for (value, corner) in [(high, Align2::LEFT_TOP), (low, Align2::LEFT_BOTTOM)] {
            let (at, font) = (corner.pos_in_rect(&frame.shrink(3.0)), FontId::monospace(10.0));
            painter.text(at, corner, Value::Number(value), font, ui.visuals().text_color());
        }
        !is_closed
    }
}
