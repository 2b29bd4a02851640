//! The bodies that water can move: what they displace, the push on each, and the reaction that
//! stirs the water. They are not walls; the water runs on through them, and is gripped.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;

use super::body::{Body, Push, grip};
use crate::fluid::grid::{Faces, Grid};
use crate::fluid::inputs::Surroundings;

/// Buoyancy lags behind a body that holds on to its water, which would keep it bobbing for ever. So water
/// that rises or falls at the waterline is slowed, by as much as gravity does in this many seconds.
const CALMING: f32 = 0.2;

#[derive(Default)]
pub struct Bodies {
    /// Each with whether it has been met in this step.
    known: BTreeMap<u64, (Body, bool)>,
    pub pushes: Vec<Push>,
    pub displaced_cells: f64,
    /// The displaced cells times their mean position.
    pub displaced_moment: Vec3,
}

impl Bodies {
    /// Gives the water the reaction to the last pushes. It waits for what the bodies then really did, or
    /// one that rests on the bottom would pump water downwards.
    pub fn stir(&self, dt: f32, surroundings: &Surroundings, grid: &Grid, velocity: &mut Faces) {
        let (down, cell) = (surroundings.gravity.normalize_or_zero(), grid.cell.max_element());
        let calming = (CALMING * surroundings.gravity.length() * dt).min(0.4 * cell) / grid.cell_volume();
        for obstacle in surroundings.obstacles {
            for contact in self.known.get(&obstacle.id).into_iter().flat_map(|(body, _)| &body.contacts) {
                let slip = contact.flow - obstacle.velocity_at(obstacle.centre + contact.arm);
                let dragged = slip * grip(dt) * (contact.displaced / grid.cell_volume()).min(1.0);
                let calmed = down * contact.flow.dot(down) * (calming * contact.waterplane).min(0.4);
                let kick = -(dragged + calmed) / grid.cell;
                for (axis, speeds) in velocity.iter_mut().enumerate() {
                    grid.blend(contact.place, Some(axis)).add(grid, speeds, kick[axis]);
                }
            }
        }
    }

    /// Finds what each body displaces, and the push on it.
    pub fn float(&mut self, dt: f32, surroundings: &Surroundings, grid: &Grid, fill: &[f32], velocity: &Faces) {
        self.pushes.clear();
        (self.displaced_cells, self.displaced_moment) = (0.0, Vec3::ZERO);
        for obstacle in surroundings.obstacles {
            let Some(mass) = obstacle.mass else { continue };
            let (body, is_present) =
                self.known.entry(obstacle.id).or_insert_with(|| (Body::new(grid, &obstacle.shape), true));
            if !Arc::ptr_eq(&body.shape.0, &obstacle.shape.0) {
                *body = Body::new(grid, &obstacle.shape);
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
