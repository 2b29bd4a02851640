//! Physics, on rapier. It costs nothing until a scene asks for it, and then follows the nodes that
//! change. Scripts set attributes, and never meet a body.

mod bodies;
mod colliders;
mod collisions;
mod joints;
mod lines;
mod motors;
mod mouse_spring;
mod obstacles;
mod parking;
mod pushers;
mod rapier;
mod seams;
mod simulation;
mod sweeps;
mod turntables;

use glam::Vec3;
use rapier3d::prelude::{Group, QueryFilter};
use serde::{Deserialize, Serialize};

use super::sensors::Sensors;
use super::shapes::Shapes;
use crate::scene::{Forces, PartData, PartKind};
use crate::value::Color;
use crate::world::core::{Change, Core, Cursor, NodeId};
use colliders::{GROUND, SOLID, groups};

pub use simulation::Simulation;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Physics {
    changes: Cursor,
    placed: Cursor,
    /// It is built when the scene asks for physics, or when a fluid needs solids to flow around.
    simulation: Option<Box<Simulation>>,
    /// The scene itself has asked for physics. Until then, nobody hears of collisions.
    is_asked_for: bool,
    /// The nodes whose bodies may be out of date. A node may be listed more than once.
    outdated: Vec<NodeId>,
    /// A node has been disabled or removed since collisions were last ended.
    has_closed_nodes: bool,
}

/// The settings of the first `<physics>` that is enabled.
pub fn forces(core: &Core) -> Forces {
    static DEFAULT: std::sync::LazyLock<Forces> = std::sync::LazyLock::new(Forces::default);
    match core.enabled_parts(PartKind::Forces).next().map(|(_, live)| &live.part.data) {
        Some(PartData::Forces(forces)) => *forces,
        _ => *DEFAULT,
    }
}

/// The height and colour of the first `<ground>` that is enabled.
pub fn ground(core: &Core) -> Option<(f32, Color)> {
    let (_, live) = core.enabled_parts(PartKind::Ground).next()?;
    if let PartData::Ground { y, color } = live.part.data { Some((y, color)) } else { None }
}

impl Physics {
    pub fn read_log(&mut self, core: &mut Core) {
        while let Some(change) = core.log.changes.next(&mut self.changes) {
            if let Change::Added(node) | Change::AttributeSet(node, _) = change {
                self.start_if_needed(core, node);
            }
            let Some(simulation) = &mut self.simulation else { continue };
            match change {
                Change::Added(node) if core[node].has(PartKind::Joint) => simulation.reconsider_joints(),
                Change::PartSet { kind: PartKind::Joint, restarts, part, .. } => {
                    simulation.broken_joints.retain(|broken| !restarts || *broken != part);
                    simulation.reconsider_joints();
                }
                Change::PartEdited(part) => _ = simulation.broken_joints.remove(&part),
                Change::PartRemoved(_, part) => simulation.forget_joint_ends(part),
                Change::OwnerChanged(node) => simulation.collisions.reconsider(node),
                // The author has moved the node, so its joints now hold it there.
                Change::PoseEdited(node) => _ = simulation.homes.remove(&node),
                Change::Toggled(_) | Change::Removed(_) | Change::Reloaded => {
                    simulation.reconsider_joints();
                    self.has_closed_nodes = true;
                }
                Change::Ending => self.has_closed_nodes = true,
                _ => {}
            }
            if let Change::Reloaded = change {
                simulation.follow_edited_joint_ends(core);
            }
            if let Change::Removed(node) | Change::Reshaped(node) = change {
                self.outdate(core, node);
            }
        }
        let placed = core.log.placed.read(&mut self.placed);
        if self.simulation.is_some() {
            placed.iter().for_each(|placed| self.outdate(core, placed.node));
        }
    }

    /// Once started, physics stays on.
    fn start_if_needed(&mut self, core: &mut Core, id: NodeId) {
        if self.is_asked_for {
            return;
        }
        let node = &core[id];
        self.is_asked_for = node.attributes.needs_physics() || node.has(PartKind::Forces) || node.has(PartKind::Ground);
        if self.simulation.is_none() && (self.is_asked_for || node.has(PartKind::Fluid)) {
            self.simulation = Some(Box::default());
            // Placing every node again gives each its body.
            core.mark_stale(NodeId::ROOT);
        }
    }

    /// Notes that a node's body may be out of date, and so may that of the compound which it is in.
    fn outdate(&mut self, core: &Core, node: NodeId) {
        self.outdated.push(node);
        self.outdated.extend(core.inherited(node).compound.filter(|compound| *compound != node));
    }

    pub fn step(&mut self, core: &mut Core, shapes: &mut Shapes, sensors: &mut Sensors) {
        if self.simulation.is_none() {
            return;
        }
        self.refresh(core, shapes);
        let Some(simulation) = &mut self.simulation else { return };
        let forces = forces(core);
        simulation.set_surroundings(forces.gravity, ground(core).map(|(y, _)| y));
        simulation.follow_nodes(core, shapes, &mut self.outdated);
        simulation.allow_sleep(forces.lets_sleep);
        simulation.follow_joints(core, shapes);
        simulation.remove_discarded();
        simulation.advance_pushers();
        simulation.follow_mouse(core, sensors, &forces);
        // Frame 0 shows the scene as it is written.
        if core.clock.frame == 0 || core.clock.is_ending {
            return;
        }
        simulation.drive_motors(core);
        simulation.step();
        simulation.watch_joints(core);
        simulation.move_nodes(core);
        self.refresh(core, shapes);
        // The simulation knows where it put its own bodies. What rides on them is news, and so is what a clip has cut anew.
        self.outdated.retain(|node| !core.is_simulated(*node) || core.inherited(*node).is_clipped);
        if let Some(simulation) = &mut self.simulation {
            simulation.collisions.tell(core, self.is_asked_for.then_some(&simulation.bodies));
        }
    }

    fn refresh(&mut self, core: &mut Core, shapes: &mut Shapes) {
        shapes.refresh(core);
        self.read_log(core);
    }

    /// Ends the collisions of nodes that have just been disabled or removed, while they can still hear.
    pub fn release_closed(&mut self, core: &mut Core) {
        if let Some(simulation) = self.simulation.as_mut().filter(|_| std::mem::take(&mut self.has_closed_nodes)) {
            simulation.collisions.end_closed(core);
        }
    }

    pub fn simulation(&self) -> Option<&Simulation> {
        self.simulation.as_deref()
    }

    pub fn simulation_mut(&mut self) -> Option<&mut Simulation> {
        self.simulation.as_deref_mut()
    }

    #[cfg(test)]
    pub fn has_listed_nodes(&self) -> bool {
        self.outdated.capacity() > 0
    }

    fn asked_for(&self) -> Option<&Simulation> {
        self.simulation().filter(|_| self.is_asked_for)
    }

    /// There is no gravity until the scene asks for physics.
    pub fn gravity(&self) -> Vec3 {
        self.asked_for().map_or(Vec3::ZERO, |simulation| simulation.rapier.gravity)
    }

    /// The nearest point within `reach` on a solid or the ground, and the direction that leads out there.
    pub fn nearest_surface(&self, point: Vec3, reach: f32) -> Option<(Vec3, Vec3)> {
        let filter = QueryFilter::default().groups(groups(Group::ALL, SOLID | GROUND));
        let (_, nearest) = self.asked_for()?.rapier.project_point(point, reach, false, filter)?;
        let outward = (point - nearest.point).try_normalize()?;
        Some((nearest.point, if nearest.is_inside { -outward } else { outward }))
    }
}
