//! Keeps a fluid for each node that has one, and tells it each frame what is around it.

use std::collections::BTreeMap;

use glam::Vec3;
use parry3d::math::Pose;
use serde::{Deserialize, Serialize};

use super::physics::{Physics, Simulation, forces};
use super::shapes::fluid_bounds;
use crate::diagnostic::{Limit, Problem};
use crate::fluid::{Emitter, Fluid, Kind, Obstacle, Surroundings};
use crate::mesh::{self, Aabb, rigid_part};
use crate::scene::{FluidRule, PartData, PartKind};
use crate::value::{FRAMES_PER_SECOND, Value};
use crate::world::core::{Core, NodeId, Role};

const RATE: f32 = FRAMES_PER_SECOND as f32;
/// A box that jumps further than this in a frame is put there, and its contents feel nothing.
const LONGEST_MOVE: f32 = 1.0;
/// A pointer moves in jerks, so a box takes up only this share of a change in speed in each frame.
const SMOOTHING: f32 = 0.25;
/// The most that water feels of its box's acceleration, in metres per second squared.
const HARDEST_SHAKE: f32 = 30.0;
const DEFAULT_WATER_RATE: f32 = 0.02;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Fluids(BTreeMap<NodeId, LiveFluid>);

#[derive(Clone, Serialize, Deserialize)]
pub struct LiveFluid {
    pub fluid: Fluid,
    pub rule: FluidRule,
    pub pose: Pose,
    velocity: Vec3,
    has_stepped: bool,
}

impl Fluids {
    pub fn get(&self, node: NodeId) -> Option<&LiveFluid> {
        self.0.get(&node)
    }

    /// `reading` is an index in [`FluidRule::READINGS`].
    pub fn read(&self, core: &Core, node: NodeId, reading: usize) -> Value {
        let fluid = self.get(node).map(|live| &live.fluid);
        match reading {
            0 => Value::from_f32(fluid.map_or(0.0, Fluid::amount)),
            1 => (rigid_part(core.world(node)) * fluid.map_or(Vec3::ZERO, Fluid::centre)).into(),
            _ => Value::from_f32(fluid.map_or(0.0, Fluid::divergence)),
        }
    }

    pub fn step(&mut self, core: &mut Core, physics: &mut Physics) {
        let nodes = core.roles().list(&Role::Part(PartKind::Fluid));
        self.0.retain(|node, _| nodes.contains(node));
        // Physics makes its simulation for the first fluid, if not before.
        let Some(simulation) = physics.simulation_mut() else { return };
        simulation.forget_pushes();
        for node in nodes {
            core.refresh();
            let Some(&rule) = core[node].fluid().filter(|_| !core[node].is_off) else { continue };
            match self.0.get_mut(&node).filter(|live| (live.rule.layout, live.rule.level) == (rule.layout, rule.level))
            {
                Some(live) => {
                    live.rule = rule;
                    live.step(core, node, simulation);
                }
                None => self.start(core, node, rule),
            }
        }
    }

    /// A new fluid takes no step, so that its first frame shows it as it is written.
    fn start(&mut self, core: &mut Core, node: NodeId, rule: FluidRule) {
        self.0.remove(&node);
        let bytes = self.0.values().map(|live| live.rule.layout.bytes()).fold(rule.layout.bytes(), u64::saturating_add);
        // `Core::afford` would count the written fluids twice, since they are among the scene's assets.
        match core.scene.limits.check(Limit::Memory, bytes.saturating_add(core.memory.nodes + core.memory.delayed)) {
            Ok(()) => {
                let (fluid, pose) = (Fluid::new(rule.layout, rule.level), rigid_part(core.world(node)));
                self.0.insert(node, LiveFluid { fluid, rule, pose, velocity: Vec3::ZERO, has_stepped: false });
            }
            Err(problem) => core.fault_at_node(problem.about("this node's fluid is not made"), node),
        }
    }
}

impl LiveFluid {
    fn is_water(&self) -> bool {
        self.rule.layout.kind == Kind::Water
    }

    /// The solver works in the box's own frame, so the box's motion reaches it as wind, or as gravity.
    fn step(&mut self, core: &mut Core, node: NodeId, simulation: &mut Simulation) {
        let (Some(bounds), pose) = (fluid_bounds(core, node), rigid_part(core.world(node))) else { return };
        let moved = pose.translation - std::mem::replace(&mut self.pose, pose).translation;
        let change =
            (if moved.length() < LONGEST_MOVE { moved * RATE } else { Vec3::ZERO } - self.velocity) * SMOOTHING;
        self.velocity = Some(self.velocity + change).filter(|it| it.length() > 1e-4).unwrap_or_default();
        let shake = if self.is_water() { (change * RATE).clamp_length_max(HARDEST_SHAKE) } else { Vec3::ZERO };
        let (turn_back, emitters) = (pose.rotation.inverse(), self.emitters(core));
        let gravity = turn_back * (forces(core).gravity - shake);
        let mut solids = simulation.solids_within(&bounds, &pose, self.velocity);
        // The shape that an emitter sits in would otherwise smother it.
        solids.retain(|(owner, solid)| {
            let holds = |(holder, emitter): &(NodeId, Emitter)| {
                Some(*holder) == *owner && solid.shape.contains_point(&solid.pose, emitter.position)
            };
            *owner != Some(node) && (self.is_water() && solid.mass.is_some() || !emitters.iter().any(holds))
        });
        let obstacles: Vec<_> = solids.into_iter().map(|(_, solid)| solid).collect();
        let emitters: Vec<_> = emitters.into_iter().map(|(_, emitter)| emitter).collect();
        let wind = turn_back * (self.rule.wind - self.velocity);
        self.fluid.step(
            1.0 / RATE,
            &Surroundings { gravity, wind, tuning: self.rule.tuning, emitters: &emitters, obstacles: &obstacles },
        );
        simulation.take_pushes(self.fluid.pushes(), pose.rotation);
        if !std::mem::replace(&mut self.has_stepped, true) && self.is_smothered(&emitters, &obstacles) {
            let problem = Problem::new(
                "this node's fluid has no room: its water or an emitter is inside a solid, or under the ground",
            );
            let hint = "the box is centred on its node; a glass or a room around it needs `phantom=\"true\"`";
            core.fault_at_node(problem.hint(hint), node);
        }
    }

    fn is_smothered(&self, emitters: &[Emitter], obstacles: &[Obstacle]) -> bool {
        let is_buried =
            |emitter: &Emitter| obstacles.iter().any(|it| it.shape.contains_point(&it.pose, emitter.position));
        self.fluid.amount() == 0.0
            && if self.is_water() {
                self.rule.level > 0.0
            } else {
                emitters.iter().any(|it| it.rate > 0.0 && is_buried(it))
            }
    }

    /// The emitters inside the box, in the box's frame. Each comes with the node whose body it rides on.
    fn emitters(&self, core: &Core) -> Vec<(NodeId, Emitter)> {
        let (to_box, mut found) = (self.pose.inverse(), Vec::new());
        let inside = Aabb::from_half_extents(Vec3::ZERO, self.rule.layout.size / 2.0);
        for (node, live) in core.enabled_parts(PartKind::Emitter) {
            let (PartData::Emitter(rule), world) = (&live.part.data, core.world(node)) else { continue };
            let emitter = Emitter {
                position: to_box * world.transform_point3(rule.position),
                radius: rule.radius,
                rate: rule.rate.unwrap_or(if self.is_water() { DEFAULT_WATER_RATE } else { 1.0 }),
                velocity: to_box.rotation * rigid_part(world).rotation * rule.velocity,
                temperature: rule.temperature,
                color: rule.color.unwrap_or(self.rule.color).linear().truncate(),
            };
            let is_inside = mesh::ball_touches_box(emitter.position, emitter.radius, &inside);
            found.extend(is_inside.then_some((core.inherited(node).compound.unwrap_or(node), emitter)));
        }
        found
    }
}
