//! The bodies that water can move: what they displace, the force on each, and the reaction on the water. They are not
//! walls. Water flows through them, and drag couples it to them.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::body::{Body, Push, drag};
use crate::fluid::grid::{Faces, Grid};
use crate::fluid::inputs::Surroundings;

/// Damps vertical flow at a body's waterline, by the speed that gravity gives in this many seconds. Buoyancy lags
/// behind a body that drags its water along, so without this the body would bob for ever.
const WATERLINE_DAMPING: f32 = 0.2;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Bodies {
    /// The bodies by obstacle id, each with whether it has been seen in this step.
    known: BTreeMap<u64, (Body, bool)>,
    pub pushes: Vec<Push>,
    pub displaced_cells: f64,
    /// The displaced cells times their mean position.
    pub displaced_moment: Vec3,
}

impl Bodies {
    /// Applies the reaction to the last pushes to the water. It uses the motion that the bodies really made. With the
    /// predicted motion, a body that rests on the bottom would pump water downwards.
    pub fn apply_reaction(&self, dt: f32, surroundings: &Surroundings, grid: &Grid, velocity: &mut Faces) {
        let (down, cell) = (surroundings.gravity.normalize_or_zero(), grid.cell.max_element());
        let damping = (WATERLINE_DAMPING * surroundings.gravity.length() * dt).min(0.4 * cell) / grid.cell_volume();
        for obstacle in surroundings.obstacles {
            for contact in self.known.get(&obstacle.id).into_iter().flat_map(|(body, _)| &body.contacts) {
                let slip = contact.flow - obstacle.velocity_at(obstacle.centre + contact.arm);
                let dragged = slip * drag(dt) * (contact.displaced / grid.cell_volume()).min(1.0);
                let damped = down * contact.flow.dot(down) * (damping * contact.waterplane).min(0.4);
                let kick = -(dragged + damped) / grid.cell;
                for (axis, speeds) in velocity.iter_mut().enumerate() {
                    grid.trilinear(contact.place, Some(axis)).add(grid, speeds, kick[axis]);
                }
            }
        }
    }

    /// Finds what each body displaces, and the push on it.
    pub fn update_buoyancy(
        &mut self,
        dt: f32,
        surroundings: &Surroundings,
        grid: &Grid,
        fill: &[f32],
        velocity: &Faces,
    ) {
        self.pushes.clear();
        (self.displaced_cells, self.displaced_moment) = (0.0, Vec3::ZERO);
        for obstacle in surroundings.obstacles {
            let Some(mass) = obstacle.mass else { continue };
            let (body, is_present) = self.known.entry(obstacle.id).or_insert_with(|| (Body::new(grid, obstacle), true));
            if body.shape_id != obstacle.shape_id {
                *body = Body::new(grid, obstacle);
            }
            *is_present = true;
            body.find_contacts(obstacle, -surroundings.gravity.normalize_or(Vec3::NEG_Y), grid, fill, velocity);
            let push = body.respond(dt, surroundings.gravity, obstacle, mass);
            if push.is_none() {
                body.contacts.clear();
            }
            self.pushes.push(push.unwrap_or(Push { id: obstacle.id, ..Push::default() }));
            for contact in &body.contacts {
                let cells = contact.displaced / grid.cell_volume();
                self.displaced_cells += f64::from(cells);
                self.displaced_moment += grid.point_at(contact.place) * cells;
            }
        }
        self.known.retain(|_, (_, is_present)| std::mem::take(is_present));
    }
}
