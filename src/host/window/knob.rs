//! A round spot over the scene that can be dragged. The scene does not get the pointer there.

use egui::{Area, Color32, Context, Id, Response, Sense, Stroke};
use glam::Vec2;

const RADIUS: f32 = 9.0;

pub fn knob(context: &Context, id: Id, at: Vec2, color: Color32) -> Response {
    let area = Area::new(id).fixed_pos((at - RADIUS).to_array()).fade_in(false).show(context, |ui| {
        let (rect, response) = ui.allocate_exact_size(egui::Vec2::splat(2.0 * RADIUS), Sense::drag());
        let color = if response.dragged() { Color32::GREEN } else { color };
        ui.painter().circle(rect.center(), RADIUS - 1.0, color, Stroke::new(1.0, Color32::BLACK));
        response
    });
    area.inner
}
