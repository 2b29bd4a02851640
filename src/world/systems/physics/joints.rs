//! Joints. Each finds its two nodes by name once, and then keeps them.

use glam::{Affine3A, Quat, Vec3};
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::Simulation;
use super::motors::set_limits;
use crate::diagnostic::{Problem, Result};
use crate::mesh::rigid_part;
use crate::scene::{Joint, JointKind, PartData, PartKind};
use crate::value::Text;
use crate::world::core::{Core, NodeId, PartId, Role};
use crate::world::systems::shapes::Shapes;

#[derive(Clone, Serialize, Deserialize)]
pub struct LiveJoint {
    pub handle: ImpulseJointHandle,
    pub bodies: [RigidBodyHandle; 2],
    /// How far a hinge has turned or a slider has moved.
    pub value: f64,
    joint: GenericJoint,
}

/// The node that one end of a joint has found. Its id goes stale when it is removed, which ends the joint.
#[derive(Clone, Serialize, Deserialize)]
pub struct JointEnd {
    name: Text,
    node: NodeId,
    holder: NodeId,
}

impl Simulation {
    pub(super) fn reconsider_joints(&mut self) {
        self.joints_are_stale = true;
    }

    pub(super) fn forget_joint_ends(&mut self, part: PartId) {
        self.joint_ends.remove(&part);
        self.broken_joints.remove(&part);
    }

    /// After a reload, a joint holds the written node that a fresh start would give it. What scripts did stays.
    pub(super) fn follow_edited_joint_ends(&mut self, core: &Core) {
        let nodes = core.nodes();
        for end in self.joint_ends.values_mut().flatten() {
            end.take_if(|JointEnd { name, node, holder }| match nodes.get(*node) {
                None => false,
                Some(found) if found.is_removed => true,
                Some(_) => nodes.is_written(*node) && core.find(name, *holder).is_none_or(|now| nodes.is_written(now)),
            });
        }
    }

    /// Makes the joints that the scene now asks for. One that is unchanged stays as it is.
    pub(super) fn follow_joints(&mut self, core: &mut Core, shapes: &Shapes) {
        if !self.joints_are_stale {
            return;
        }
        let mut earlier = std::mem::take(&mut self.joints);
        for holder in core.roles().list(&Role::Part(PartKind::Joint)) {
            for index in 0..core[holder].parts.len() {
                let live = &core[holder].parts[index];
                let (PartData::Joint(joint), part) = (live.part.data.clone(), live.id) else { continue };
                if self.broken_joints.contains(&part) {
                    continue;
                }
                let planned = self.plan_joint(core, shapes, &joint, (holder, part)).unwrap_or_else(|problem| {
                    core.fault_at_node(problem.about("a joint"), holder);
                    None
                });
                let Some((bodies, planned)) = planned else { continue };
                // A hinged body may be a turntable.
                if matches!(joint.kind, JointKind::Hinge) {
                    bodies.into_iter().for_each(|body| self.make_turntable(body));
                }
                let kept =
                    earlier.get(&(holder, index)).is_some_and(|held| held.bodies == bodies && held.joint == planned);
                let held = kept.then(|| earlier.remove(&(holder, index))).flatten();
                let held = held.unwrap_or_else(|| LiveJoint {
                    handle: self.rapier.insert_impulse_joint(bodies[0], bodies[1], planned),
                    bodies,
                    value: earlier.get(&(holder, index)).map_or(0.0, |held| held.value),
                    joint: planned,
                });
                self.joints.insert((holder, index), held);
            }
        }
        earlier.into_values().for_each(|held| _ = self.rapier.remove_impulse_joint(held.handle));
        self.joints_are_stale = false;
    }

    /// The node at one end of a joint, or `None` if it has been removed or is yet to be created.
    fn joint_end(
        &mut self,
        core: &Core,
        (holder, part): (NodeId, PartId),
        side: usize,
        name: &Text,
    ) -> Result<Option<NodeId>> {
        let end = &mut self.joint_ends.entry(part).or_default()[side];
        if end.as_ref().is_none_or(|end| end.name != *name) {
            *end = core.find(name, holder).map(|node| JointEnd { name: name.clone(), node, holder });
        }
        match end {
            None if core.clock.frame == 0 => Err(core.lacks_node(name)),
            end => Ok(end.as_ref().map(|end| end.node).filter(|node| core.nodes().exists(*node))),
        }
    }

    /// Returns `None` while the joint's node or one of its ends is disabled, parked or gone.
    fn plan_joint(
        &mut self,
        core: &mut Core,
        shapes: &Shapes,
        joint: &Joint,
        (holder, part): (NodeId, PartId),
    ) -> Result<Option<([RigidBodyHandle; 2], GenericJoint)>> {
        let mut bodies = Vec::new();
        for (side, (name, unnamed)) in joint.ends.iter().zip([Some(holder), None]).enumerate() {
            let node = match name.is_empty() {
                true => unnamed,
                false if let Some(node) = self.joint_end(core, (holder, part), side, name)? => Some(node),
                false => return Ok(None),
            };
            let Some(owner) = node.map(|node| core.inherited(node).compound.unwrap_or(node)) else {
                let world = *self.world_body.get_or_insert_with(|| self.rapier.insert_body(RigidBodyBuilder::fixed()));
                bodies.push((world, Pose::IDENTITY));
                continue;
            };
            let body = self.bodies.get(&owner).map(|body| body.handle);
            let body = body.or_else(|| self.follow_node(core, shapes, owner, true));
            let Some(body) = body.filter(|body| self.rapier.bodies[*body].is_enabled()) else { return Ok(None) };
            bodies.push((body, rigid_part(self.homes.entry(owner).or_insert(*core.world(owner)))));
        }
        let [(a, home_a), (b, home_b)] = bodies[..] else { return Ok(None) };
        if a == b {
            return Err(Problem::new("both its ends are one body").hint("name two nodes that are not in one compound"));
        }
        let space =
            if joint.is_local { *self.homes.entry(holder).or_insert(*core.world(holder)) } else { Affine3A::IDENTITY };
        let anchor = joint.anchor.map(|anchor| space.transform_point3(anchor));
        let axis = if joint.is_local { rigid_part(&space).rotation * joint.axis } else { joint.axis };
        let (far_end, locked) = (anchor.unwrap_or(home_b.translation), GenericJoint::new);
        let length = joint.length.unwrap_or(far_end.distance(home_a.translation));
        let mut generic = match joint.kind {
            JointKind::Fixed => locked(JointAxesMask::LOCKED_FIXED_AXES),
            JointKind::Hinge => locked(JointAxesMask::LOCKED_REVOLUTE_AXES),
            JointKind::Ball => locked(JointAxesMask::LOCKED_SPHERICAL_AXES),
            JointKind::Slider => locked(JointAxesMask::LOCKED_PRISMATIC_AXES),
            JointKind::Spring { stiffness, damping } => SpringJoint::new(length, stiffness, damping).data,
            JointKind::Rope => RopeJoint::new(length).data,
        };
        let is_slack = matches!(joint.kind, JointKind::Spring { .. } | JointKind::Rope);
        let points = if is_slack { [home_a.translation, far_end] } else { [anchor.unwrap_or(home_a.translation); 2] };
        let [frame_a, frame_b] = points.map(|point| Pose::from_parts(point, Quat::from_rotation_arc(Vec3::X, axis)));
        generic
            .set_local_frame1(home_a.inverse() * frame_a)
            .set_local_frame2(home_b.inverse() * frame_b)
            .set_contacts_enabled(is_slack);
        set_limits(&mut generic, joint);
        Ok(core.nodes().is_on(holder).then_some(([a, b], generic)))
    }
}
