//! Keeps a fluid for each node that has one, and tells it each frame what is around it.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec3};
use parry3d::math::Pose;

use super::rosters::Role;
use super::{NodeId, State};
use crate::diagnostic::{Limit, Problem};
use crate::fluid::{Emitter, Fluid, Kind, Obstacle, Surroundings};
use crate::mesh::{self, Aabb, rigid_part};
use crate::scene::{FluidRule, PartData};
use crate::value::{FRAMES_PER_SECOND, Value};

const RATE: f32 = FRAMES_PER_SECOND as f32;
/// A box that jumps further than this in a frame is put there, and its contents feel nothing.
const LONGEST_MOVE: f32 = 1.0;
/// A pointer moves in jerks, of which a box takes up this share in a frame.
const SMOOTHING: f32 = 0.25;
const HARDEST_SHAKE: f32 = 30.0;
const USUAL_WATER_RATE: f32 = 0.02;

pub type Fluids = BTreeMap<NodeId, LiveFluid>;

pub struct LiveFluid {
    pub fluid: Fluid,
    pub rule: FluidRule,
    pub pose: Pose,
    velocity: Vec3,
    has_stepped: bool,
}

fn bounds(rule: &FluidRule, pose: &Pose) -> Aabb {
    Aabb::from_half_extents(Vec3::ZERO, rule.layout.size / 2.0).transform_by(pose)
}

/// The floor and four sides that keep bodies in a tank, as poses of the unit cube.
pub fn tank_walls(rule: &FluidRule, space: &Affine3A) -> impl Iterator<Item = Affine3A> + use<> {
    let (size, pose) = (rule.layout.size, rigid_part(space));
    let thickness = size.max_element() * 0.02;
    let sides = [Vec3::X, Vec3::NEG_X, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];
    let is_water = rule.layout.kind == Kind::Water;
    sides.into_iter().filter(move |_| is_water).map(move |outward| {
        let scale = size * (1.0 - outward.abs()) + thickness * outward.abs();
        Affine3A::from_scale_rotation_translation(scale, pose.rotation, pose * (outward * (size + thickness) / 2.0))
    })
}

fn is_smothered(live: &LiveFluid, emitters: &[Emitter], obstacles: &[Obstacle]) -> bool {
    if live.rule.layout.kind == Kind::Water {
        return live.rule.level > 0.0 && live.fluid.amount() == 0.0;
    }
    let is_buried = |emitter: &Emitter| obstacles.iter().any(|it| it.shape.contains_point(&it.pose, emitter.position));
    live.fluid.amount() == 0.0 && emitters.iter().any(|emitter| emitter.rate > 0.0 && is_buried(emitter))
}

impl State {
    pub(super) fn fluid_rule(&self, node: NodeId) -> Option<&FluidRule> {
        self.graph[node]
            .part_data()
            .find_map(|data| if let PartData::Fluid(rule) = data { Some(&**rule) } else { None })
    }

    pub(super) fn fluid_bounds(&self, node: NodeId) -> Option<Aabb> {
        Some(bounds(self.fluid_rule(node)?, &rigid_part(&self.graph.placement(node).world)))
    }

    pub fn shown_fluids(&self) -> impl Iterator<Item = (NodeId, &LiveFluid)> {
        let shown = self.rosters.members(&Role::Fluid).filter(|node| self.graph.placement(*node).is_shown);
        shown.filter_map(|node| Some((node, self.fluids.get(&node)?)))
    }

    /// `reading` is an index in [`FluidRule::READINGS`].
    pub(super) fn read_fluid(&self, node: NodeId, reading: usize) -> Value {
        let fluid = self.fluids.get(&node).map(|live| &live.fluid);
        match reading {
            0 => Value::from_f32(fluid.map_or(0.0, Fluid::amount)),
            1 => (rigid_part(&self.graph.placement(node).world) * fluid.map_or(Vec3::ZERO, Fluid::centre)).into(),
            _ => Value::from_f32(fluid.map_or(0.0, Fluid::divergence)),
        }
    }

    pub(super) fn flow(&mut self) {
        let (nodes, mut fluids) = (self.rosters.list(&Role::Fluid), std::mem::take(&mut self.fluids));
        fluids.retain(|node, _| nodes.contains(node));
        self.physics.iter_mut().for_each(|physics| physics.forget_pushes());
        for node in nodes {
            self.refresh_placements();
            let (Some(&rule), true) = (self.fluid_rule(node), self.graph.is_on(node)) else { continue };
            let pose = rigid_part(&self.graph.placement(node).world);
            match fluids.get_mut(&node).filter(|live| (live.rule.layout, live.rule.level) == (rule.layout, rule.level))
            {
                Some(live) => {
                    live.rule = rule;
                    self.step_fluid(node, live, pose);
                }
                None => self.start_fluid(node, &mut fluids, rule, pose),
            }
        }
        self.fluids = fluids;
    }

    /// Its first frame shows it as it is written.
    fn start_fluid(&mut self, node: NodeId, fluids: &mut Fluids, rule: FluidRule, pose: Pose) {
        fluids.remove(&node);
        let bytes = fluids.values().map(|live| live.rule.layout.bytes()).fold(rule.layout.bytes(), u64::saturating_add);
        // Not `afford`, whose assets hold the written fluids already.
        match self.scene.limits.check(Limit::Memory, bytes.saturating_add(self.graph.weight + self.timers.bytes)) {
            Ok(()) => {
                _ = fluids.insert(
                    node,
                    LiveFluid {
                        fluid: Fluid::new(rule.layout, rule.level),
                        rule,
                        pose,
                        velocity: Vec3::ZERO,
                        has_stepped: false,
                    },
                )
            }
            Err(problem) => {
                self.fault(problem.about("this node's fluid is not made"), &self.graph[node].prototype.span.clone())
            }
        }
    }

    /// The solver works in the box's own frame, so the box's motion reaches it as wind, or as gravity.
    fn step_fluid(&mut self, node: NodeId, live: &mut LiveFluid, pose: Pose) {
        let moved = pose.translation - std::mem::replace(&mut live.pose, pose).translation;
        let change =
            (if moved.length() < LONGEST_MOVE { moved * RATE } else { Vec3::ZERO } - live.velocity) * SMOOTHING;
        live.velocity = Some(live.velocity + change).filter(|it| it.length() > 1e-4).unwrap_or_default();
        let is_water = live.rule.layout.kind == Kind::Water;
        let shake = if is_water { (change * RATE).clamp_length_max(HARDEST_SHAKE) } else { Vec3::ZERO };
        let (turn_back, emitters) = (pose.rotation.inverse(), self.emitters_in(&live.rule, &pose));
        let gravity = turn_back * (self.forces().gravity - shake);
        let Some(physics) = &mut self.physics else { return };
        let mut solids = physics.solids_within(&bounds(&live.rule, &pose), &pose, live.velocity);
        // The shape that an emitter sits in would otherwise smother it.
        solids.retain(|(owner, solid)| {
            let holds = |(holder, emitter): &(NodeId, Emitter)| {
                Some(*holder) == *owner && solid.shape.contains_point(&solid.pose, emitter.position)
            };
            *owner != Some(node) && (is_water && solid.mass.is_some() || !emitters.iter().any(holds))
        });
        let obstacles: Vec<_> = solids.into_iter().map(|(_, solid)| solid).collect();
        let emitters: Vec<_> = emitters.into_iter().map(|(_, emitter)| emitter).collect();
        let wind = turn_back * (live.rule.wind - live.velocity);
        live.fluid.step(
            1.0 / RATE,
            &Surroundings { gravity, wind, tuning: live.rule.tuning, emitters: &emitters, obstacles: &obstacles },
        );
        physics.take_pushes(live.fluid.pushes(), pose.rotation);
        if !std::mem::replace(&mut live.has_stepped, true) && is_smothered(live, &emitters, &obstacles) {
            let problem = Problem::new(
                "this node's fluid has no room: its water or an emitter is inside a solid, or under the ground",
            );
            let problem =
                problem.hint("the box is centred on its node; a glass or a room around it needs `phantom=\"true\"`");
            self.fault(problem, &self.graph[node].prototype.span.clone());
        }
    }

    /// In the box's frame, each with the node whose body it rides on.
    fn emitters_in(&self, fluid: &FluidRule, pose: &Pose) -> Vec<(NodeId, Emitter)> {
        let (to_box, mut found) = (pose.inverse(), Vec::new());
        let inside = Aabb::from_half_extents(Vec3::ZERO, fluid.layout.size / 2.0);
        for node in self.rosters.members(&Role::Emitter).filter(|node| self.graph.is_on(*node)) {
            let placement = self.graph.placement(node);
            for live in &self.graph[node].parts {
                let PartData::Emitter(rule) = &live.part.data else { continue };
                let emitter = Emitter {
                    position: to_box * placement.world.transform_point3(rule.position),
                    radius: rule.radius,
                    rate: rule.rate.unwrap_or(if fluid.layout.kind == Kind::Water { USUAL_WATER_RATE } else { 1.0 }),
                    velocity: to_box.rotation * rigid_part(&placement.world).rotation * rule.velocity,
                    temperature: rule.temperature,
                    color: rule.color.unwrap_or(fluid.color).linear().truncate(),
                };
                let is_inside = mesh::ball_touches_box(emitter.position, emitter.radius, &inside);
                found.extend(is_inside.then_some((placement.compound.unwrap_or(node), emitter)));
            }
        }
        found
    }
}
