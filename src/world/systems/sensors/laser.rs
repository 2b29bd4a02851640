//! The laser, which the network aims and which may ride on a node.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::selection::Selection;
use crate::mesh::Ray;
use crate::scene::PartKind;
use crate::world::core::Core;
use crate::world::systems::shapes::{INTERACTABLE, Shapes, TESTABLE};

#[derive(Clone, Serialize, Deserialize)]
pub struct Laser {
    /// In the space of the node that the laser rides on, or else in the world.
    pub ray: Option<Ray>,
    pub hover: Selection,
    pub catch: Selection,
    is_down: bool,
    /// Each press (true) and release (false) since the last frame.
    clicks: Vec<bool>,
}

impl Default for Laser {
    fn default() -> Self {
        Self {
            ray: None,
            hover: Selection::new("sensor-laser-in", "sensor-laser-out"),
            catch: Selection::new("sensor-laser-catch", "sensor-laser-end-catch"),
            is_down: false,
            clicks: Vec::new(),
        }
    }
}

impl Laser {
    pub fn press(&mut self, is_down: bool) {
        if std::mem::replace(&mut self.is_down, is_down) != is_down {
            self.clicks.push(is_down);
        }
    }

    pub fn step(&mut self, core: &mut Core, shapes: &Shapes) {
        let rider = core.enabled_parts(PartKind::Laser).next().map(|(node, _)| node);
        let ray = rider.map_or(self.ray, |rider| {
            let space = core.world(rider);
            let local = self.ray.unwrap_or(Ray { origin: Vec3::ZERO, direction: Vec3::NEG_Z });
            let direction = space.transform_vector3(local.direction).try_normalize()?;
            Some(Ray { origin: space.transform_point3(local.origin), direction })
        });
        let pick = |core: &Core, sensor| ray.and_then(|ray| shapes.pick(core, &ray, 0.0..f32::MAX, sensor, rider));
        self.hover.select(core, pick(core, TESTABLE));
        for is_down in self.clicks.drain(..) {
            self.catch.select(core, pick(core, INTERACTABLE).filter(|_| is_down));
        }
        if ray.is_none() {
            self.catch.select(core, None);
        }
    }
}
