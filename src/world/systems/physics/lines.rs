//! Colliders, joints and contacts as lines, for the inspector to draw.

use glam::Vec3;
use rapier3d::pipeline::{
    DebugColor, DebugRenderBackend, DebugRenderMode, DebugRenderObject, DebugRenderPipeline, DebugRenderStyle,
};

use super::Simulation;
use crate::value::Color;

const MOST_LINES: usize = 50_000;

struct Lines(Vec<([Vec3; 2], Color)>);

impl DebugRenderBackend for Lines {
    fn filter_object(&self, object: DebugRenderObject) -> bool {
        let is_ground = matches!(object, DebugRenderObject::Collider(_, collider) if collider.parent().is_none());
        self.0.len() < MOST_LINES && !is_ground
    }

    fn draw_line(&mut self, object: DebugRenderObject, from: Vec3, to: Vec3, _: DebugColor) {
        let hue = match object {
            DebugRenderObject::Collider(_, collider) if collider.is_sensor() => 190.0,
            DebugRenderObject::Collider(..) => 110.0,
            DebugRenderObject::ContactPair(..) => 0.0,
            _ => 50.0,
        };
        self.0.push(([from, to], Color::from_hsl(hue, 1.0, 0.6)));
    }
}

impl Simulation {
    pub fn debug_lines(&self) -> Vec<([Vec3; 2], Color)> {
        let mode = DebugRenderMode::COLLIDER_SHAPES | DebugRenderMode::IMPULSE_JOINTS | DebugRenderMode::CONTACTS;
        let mut lines = Lines(Vec::new());
        self.rapier.debug_render(&mut DebugRenderPipeline::new(DebugRenderStyle::default(), mode), &mut lines);
        lines.0
    }
}
