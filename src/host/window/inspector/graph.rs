//! Plots the values whose names have been clicked, and tells what last changed them. It looks at them once for each picture.

use std::collections::VecDeque;

use egui::{Align2, Color32, FontId, Sense, Shape, Ui, pos2, vec2};

use super::origin::Origin;
use crate::host::LiveRun;
use crate::host::test_writer::Chosen;
use crate::value::{Text, Value};
use crate::world::{NodeId, Property, State};

const SECONDS: f64 = 10.0;
/// The first three are the usual colours of x, y and z.
const COLORS: [Color32; 4] = [Color32::LIGHT_RED, Color32::LIGHT_GREEN, Color32::LIGHT_BLUE, Color32::LIGHT_GRAY];

#[derive(Default)]
pub struct Graph(Vec<Watched>);

struct Watched {
    node: NodeId,
    property: Property,
    /// The name that sets it.
    name: Text,
    origin: Origin,
    /// The scene's time, and the numbers then.
    samples: VecDeque<(f64, Vec<f64>)>,
}

impl Graph {
    pub fn has(&self, node: NodeId, property: Property) -> bool {
        self.0.iter().any(|it| (it.node, it.property) == (node, property))
    }

    pub fn toggle(&mut self, node: NodeId, property: Property, name: Text) {
        match self.has(node, property) {
            true => self.0.retain(|it| (it.node, it.property) != (node, property)),
            false => self.0.push(Watched { node, property, name, origin: Origin::default(), samples: VecDeque::new() }),
        }
    }

    pub fn chosen(&self, state: &State) -> impl Iterator<Item = Chosen> {
        self.0
            .iter()
            .filter_map(|it| Some((it.value(state)?, it)))
            .map(|(value, it)| (state.address(it.node), it.name.clone(), value))
    }

    /// Returns a frame to go to.
    pub fn show(&mut self, ui: &mut Ui, state: &State, run: &LiveRun) -> Option<u64> {
        let mut wanted = None;
        self.0.retain_mut(|watched| {
            // A node that is missing from the past may be there later.
            let Some(value) = watched.value(state) else { return run.is_in_the_past() };
            let title = format!("{}:{}", state.label(watched.node), watched.name);
            let is_closed = ui.horizontal(|ui| (ui.small_button("×").clicked(), ui.strong(title))).inner.0;
            wanted = watched.origin.show(ui, run, state, watched.node, &watched.name).or(wanted);
            if !matches!(value, Value::Text(_)) {
                watched.sample(state.now(), &value);
                watched.plot(ui, state.now());
            }
            !is_closed
        });
        wanted
    }
}

impl Watched {
    /// `None` if a removal or a reload has taken the property away.
    fn value(&self, state: &State) -> Option<Value> {
        state.inspected_value(self.node, &self.name)
    }

    fn sample(&mut self, now: f64, value: &Value) {
        let number =
            |item: Value| if let Value::Bool(is_on) = item { Some(is_on.into()) } else { item.as_number().ok() };
        self.samples.retain(|(time, _)| (now - SECONDS..now).contains(time));
        self.samples.push_back((now, value.items().filter_map(number).take(COLORS.len()).collect()));
    }

    fn plot(&self, ui: &mut Ui, now: f64) {
        let (response, painter) = ui.allocate_painter(vec2(ui.available_width(), 60.0), Sense::hover());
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
    }
}
