//! The read-only view of a world, for the renderer, the mixer, the inspector, cues and the public API.
//! What is derived is as of the last refresh, which between frames is the end of the frame.

mod rig;
#[cfg(feature = "browser")]
mod touch;

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use glam::{Affine3A, UVec2, Vec2, Vec3};

use super::core::{Inherited, Layer, LivePart, Node, NodeId, PartId, Property};
use super::state::State;
use super::systems::camera::View;
use super::systems::fluids::LiveFluid;
use super::systems::media::chosen_href;
use super::systems::overlay::Overlay;
use super::systems::particles::Emitter;
use super::systems::physics::Simulation;
use super::systems::sensors::picker;
use super::systems::shapes::{Drawn, Revision, TESTABLE};
use super::systems::sounds::Voice;
use crate::diagnostic::{Problem, Result};
use crate::mesh::Aabb;
use crate::scene::vocabulary::{joint, look, sound};
use crate::scene::{Builtin, Environment, Fog, Light, NodeAttribute, PartData, PartKind, Scene, local_time};
use crate::value::hub::HubEvent;
use crate::value::{Color, FRAMES_PER_SECOND, Text, Value};

/// The scene and its time.
impl State {
    pub fn scene(&self) -> &Arc<Scene> {
        &self.core.scene
    }

    pub fn frame(&self) -> u64 {
        self.core.clock.frame
    }

    pub fn now(&self) -> f64 {
        self.core.clock.now()
    }

    /// What the clock that a node counts on shows at a scene time.
    pub fn time_of(&self, node: NodeId, scene_time: f64) -> f64 {
        self.core.dial(self.core.timebase(node)).at(scene_time)
    }

    pub fn wall_time(&self) -> f64 {
        self.core.clock.wall_time()
    }

    pub fn environment(&self) -> Environment {
        self.core.environment()
    }

    pub fn binds_key(&self, key: &str) -> bool {
        self.core.binds_key(key)
    }

    /// Whether a key would go to a control, and not to the scene.
    pub fn overlay_takes_key(&self, key: &str) -> bool {
        self.systems.overlay.takes_key(&self.core, key)
    }

    /// The characters that are shown, but that no font has yet. The next frame expects the fonts for them.
    pub fn wanted_characters(&self) -> Vec<char> {
        self.systems.lettering.wanted()
    }

    /// Each persisted variable, after its node's key and its name.
    pub fn persisted(&self) -> Vec<(Text, Text, Value)> {
        self.systems.persistence.all_values(&self.core)
    }

    /// As [`persisted`](Self::persisted), but only what this frame may have changed.
    pub fn latest_persisted(&self) -> Vec<(Text, Text, Value)> {
        self.systems.persistence.latest_values(&self.core)
    }

    /// Goes up whenever a persisted variable may have changed.
    pub fn persist_revision(&self) -> u64 {
        self.core.persist_revision
    }

    /// What a copy that joined the shared scene now would be told.
    pub fn welcome(&self) -> Option<HubEvent> {
        self.systems.sharing.welcome()
    }

    pub fn voices(&self) -> impl Iterator<Item = Voice> {
        self.systems.sounds.voices(&self.core, &self.systems.camera).chain(self.systems.media.voices(&self.core))
    }

    /// The files that scripts have given to textures, and that have yet to arrive.
    pub fn wanted_media(&self) -> Vec<Text> {
        self.systems.media.wanted(&self.core)
    }

    /// The files that textures hold because scripts have asked for them.
    pub fn chosen_media(&self) -> BTreeSet<Text> {
        self.parts(PartKind::Texture).filter_map(|(_, live)| chosen_href(live).cloned()).collect()
    }

    pub fn local_time(&self) -> jiff::civil::DateTime {
        local_time(self.core.zone(), self.wall_time())
    }
}

/// Nodes and their properties.
impl State {
    pub fn node(&self, node: NodeId) -> &Node {
        &self.core[node]
    }

    pub fn exists(&self, node: NodeId) -> bool {
        self.core.nodes().exists(node)
    }

    pub fn node_count(&self) -> usize {
        self.core.nodes().count()
    }

    /// Every node, in file order.
    pub fn all_nodes(&self) -> Vec<NodeId> {
        self.core.nodes().subtree(NodeId::ROOT)
    }

    pub fn subtree(&self, top: NodeId) -> Vec<NodeId> {
        self.core.nodes().subtree(top)
    }

    pub fn find(&self, reference: &str, from: NodeId) -> Option<NodeId> {
        self.core.find(reference, from)
    }

    pub fn require(&self, reference: &str, from: NodeId) -> Result<NodeId> {
        self.find(reference, from).ok_or_else(|| self.lacks_node(reference))
    }

    pub fn find_all(&self, reference: &str) -> Rc<[NodeId]> {
        self.core.find_all(reference)
    }

    pub fn lacks_node(&self, reference: &str) -> Problem {
        self.core.lacks_node(reference)
    }

    pub fn label(&self, node: NodeId) -> Text {
        self.core.label(node)
    }

    /// A name that finds this node and no other.
    pub fn address(&self, node: NodeId) -> Text {
        self.core.address(node)
    }

    pub fn property(&self, node: NodeId, name: &str) -> Result<Property> {
        self.core.property(node, name)
    }

    pub fn inspected_property(&self, node: NodeId, name: &str) -> Result<Property> {
        self.core.inspected_property(node, name)
    }

    /// `None` if there is no such node or property.
    pub fn inspected_value(&self, node: NodeId, name: &str) -> Option<Value> {
        let property = self.exists(node).then(|| self.inspected_property(node, name))?.ok()?;
        Some(self.value_of(node, property))
    }

    /// A node's built-in names and then its variables, with their values.
    pub fn properties(&self, node: NodeId) -> impl Iterator<Item = (&str, Property, Value)> {
        let prototype = &self.core[node].prototype;
        let builtins = Builtin::all().filter(|(_, builtin)| prototype.has_builtin(*builtin));
        let builtins = builtins.map(|(name, builtin)| -> (&str, _) { (name, Property::Builtin(builtin)) });
        let builtins =
            builtins.chain(prototype.own_attributes().map(|it| -> (&str, _) { (it.name, Property::Part(0, it)) }));
        let readings =
            prototype.fluid_readings().iter().enumerate().map(|(index, name)| (*name, Property::Fluid(index)));
        let variables = prototype.variables().iter().enumerate();
        let variables = variables.map(|(index, spec)| (spec.name.as_str(), Property::Variable(index)));
        builtins.chain(readings).chain(variables).map(move |(name, it)| (name, it, self.value_of(node, it)))
    }

    pub fn value_of(&self, id: NodeId, property: Property) -> Value {
        let (core, systems) = (&self.core, &self.systems);
        match property {
            Property::Variable(index) => core[id].variables[index].clone(),
            Property::Builtin(builtin) => self.builtin_value(id, builtin),
            Property::Part(index, attribute) if attribute.is(joint::VALUE) => {
                Value::Number(systems.physics.simulation().map_or(0.0, |simulation| simulation.joint_value(id, index)))
            }
            Property::Part(index, attribute) if attribute.is(sound::TIME) => {
                let live = &core[id].parts[index];
                Value::Number(live.part.settings.get(sound::TIME).unwrap_or_else(|| systems.sounds.time(core, live)))
            }
            Property::Part(index, attribute) => {
                let settings = &core[id].parts[index].part.settings;
                let color = || {
                    settings.value(look::COLOR.spec).unwrap_or_else(|| self.attribute_value(id, NodeAttribute::Color))
                };
                let inherited = || attribute.inherits_color.then(color);
                settings.value(attribute).or_else(inherited).unwrap_or(Value::NOTHING)
            }
            Property::Channel(index, channel) => self
                .value_of(id, Property::Part(index, look::COLOR.spec))
                .items()
                .nth(channel)
                .unwrap_or(Value::NOTHING),
            Property::Particle(index, field) => {
                systems.cloth.particle(core, id, index, field).unwrap_or(Value::NOTHING)
            }
            Property::Fluid(reading) => systems.fluids.read(core, id, reading),
        }
    }

    fn builtin_value(&self, id: NodeId, builtin: Builtin) -> Value {
        let (core, systems) = (&self.core, &self.systems);
        let origin = || Vec3::from(core.world(id).translation);
        match builtin {
            Builtin::Attribute(attribute) => self.attribute_value(id, attribute),
            Builtin::Axis(axis) => Value::Number(core.attributes(id).position[axis]),
            Builtin::Id => Value::Text(core[id].id.clone()),
            Builtin::WorldPosition => origin().into(),
            Builtin::Hovered => Value::Bool(systems.sensors.hovers_over(id) || systems.overlay.hovered() == Some(id)),
            Builtin::Caught => Value::Bool(systems.sensors.has_caught(id) || systems.overlay.held() == Some(id)),
            Builtin::IsOwner => Value::Bool(!core[id].is_remote),
            Builtin::Volume => Value::Number(systems.shapes.volume(core, id)),
            Builtin::Bounds if core[id].widget().is_some() => {
                let rect = systems.overlay.item(id).map(|item| item.rect).unwrap_or_default();
                Value::list([rect.min, rect.max].map(|corner| corner.extend(0.0).into()))
            }
            Builtin::Bounds => {
                let bounds = systems.shapes.bounds(core, id).unwrap_or_else(|| Aabb::new(origin(), origin()));
                Value::list([bounds.mins.into(), bounds.maxs.into()])
            }
        }
    }

    fn attribute_value(&self, id: NodeId, attribute: NodeAttribute) -> Value {
        let own = if attribute.is_pose() { &*self.core.attributes(id) } else { &self.core[id].attributes };
        if attribute == NodeAttribute::Velocity && !own.body().physical {
            return Value::Vector(self.core.displacement(id).as_dvec3() * FRAMES_PER_SECOND);
        }
        if let Some(next) = self.core.displayed_next(id).filter(|_| attribute == NodeAttribute::Displayed) {
            return Value::Bool(next);
        }
        if attribute == NodeAttribute::Opacity {
            return Value::Number(own.opacity * f64::from(self.core.nodes().fade(id).opacity));
        }
        own.get(attribute).unwrap_or_else(|| self.core.inherited(id).get(attribute).unwrap_or(Value::NOTHING))
    }
}

/// What there is to see.
impl State {
    /// The window's size in logical pixels.
    pub fn window_size(&self) -> UVec2 {
        self.systems.camera.size()
    }

    pub fn view(&self) -> View {
        self.systems.camera.view(&self.core)
    }

    pub fn overlay(&self) -> &Overlay {
        &self.systems.overlay
    }

    /// A widget's colour, opacity and other inherited attributes.
    pub fn inherited(&self, node: NodeId) -> &Inherited {
        self.core.inherited(node)
    }

    /// Every [`PartId`] is below this.
    pub fn part_slots(&self) -> usize {
        self.core.nodes().part_slots()
    }

    /// Returns `None` unless the part is a shape that the camera may see.
    pub fn seen(&self, id: PartId) -> Option<Drawn<'_>> {
        self.systems.shapes.seen(&self.core, id)
    }

    pub fn shapes_revision(&self) -> Revision {
        self.systems.shapes.revision()
    }

    /// The shapes that came, went or may look different since `seen`. `None` if `seen` is of another world.
    pub fn shapes_changed_since(&self, seen: Revision) -> Option<Vec<PartId>> {
        self.systems.shapes.changed_since(seen)
    }

    pub fn layer(&self, node: NodeId) -> Layer {
        self.core.layer(node)
    }

    pub fn layer_seen_by(&self, view: NodeId) -> Layer {
        self.core.layer_seen_by(view)
    }

    pub fn view_in(&self, layer: Layer) -> View {
        self.systems.camera.view_in(&self.core, layer)
    }

    /// The transform from a node's space to the world.
    pub fn space(&self, node: NodeId) -> Affine3A {
        *self.core.world(node)
    }

    /// Every part of one kind, even where it is hidden or disabled.
    pub fn parts(&self, kind: PartKind) -> impl Iterator<Item = (NodeId, &LivePart)> {
        self.core.parts(kind)
    }

    pub fn shown_parts(&self, layer: Layer, kind: PartKind) -> impl Iterator<Item = (NodeId, &LivePart)> {
        self.core.parts_in(layer, kind).filter(|(node, _)| self.core.inherited(*node).is_shown)
    }

    /// A node's variables as they were when it was drawn in order.
    pub fn variables_at_turn(&self, node: NodeId) -> &[Value] {
        self.core.variables_at_turn(node)
    }

    /// The texture or view that `#id` means on a node.
    pub fn picture_named(&self, id: &str, from: NodeId) -> Option<(NodeId, &LivePart)> {
        self.core.picture_named(id, from)
    }

    /// The frame in which an event input of a shader was last set.
    pub fn last_event(&self, part: PartId, input: usize) -> Option<u64> {
        self.systems.media.last_event(part, input)
    }

    pub fn emitter(&self, part: PartId) -> Option<&Emitter> {
        self.systems.particles.emitter(part)
    }

    /// Each light that is on, with its node.
    pub fn lights(&self, layer: Layer) -> impl Iterator<Item = (NodeId, Light)> {
        self.shown_parts(layer, PartKind::Light).filter_map(|(node, live)| match live.part.data {
            PartData::Light(light) if light.flashes.is_none_or(|it| it.elapsed(self.now()).is_some()) => {
                Some((node, light))
            }
            _ => None,
        })
    }

    /// A light that is only hidden counts too, so that switching it off leaves the scene dark.
    pub fn has_lights(&self, layer: Layer) -> bool {
        self.core.parts_in(layer, PartKind::Light).next().is_some()
    }

    pub fn fog(&self, layer: Layer) -> Option<Fog> {
        let fog = |(_, live): (_, &LivePart)| if let PartData::Fog(fog) = live.part.data { Some(fog) } else { None };
        self.shown_parts(layer, PartKind::Fog).find_map(fog)
    }

    pub fn shown_fluids(&self, layer: Layer) -> impl Iterator<Item = (NodeId, &LiveFluid)> {
        self.shown_parts(layer, PartKind::Fluid).filter_map(|(node, _)| Some((node, self.systems.fluids.get(node)?)))
    }

    /// The ground's height and colour.
    pub fn ground(&self, layer: Layer) -> Option<(f32, Color)> {
        let (_, live) = self.core.parts_in(layer, PartKind::Ground).next()?;
        if let PartData::Ground { y, color } = live.part.data { Some((y, color)) } else { None }
    }

    /// The point that the mouse pulls a body towards.
    pub fn drag_cursor(&self) -> Option<Vec3> {
        self.systems.physics.simulation()?.mouse_target()
    }

    pub fn has_physics(&self) -> bool {
        self.systems.physics.simulation().is_some()
    }

    /// Colliders, joints and contacts as lines, or `None` if the scene has no physics.
    pub fn physics_lines(&self) -> Option<Vec<([Vec3; 2], Color)>> {
        self.systems.physics.simulation().map(Simulation::debug_lines)
    }

    pub fn hovered(&self) -> Option<NodeId> {
        self.systems.sensors.under_mouse().map(|hit| hit.node)
    }

    /// The box to draw around what the mouse hovers over.
    pub fn outlined(&self) -> Option<Aabb> {
        let hit = self.systems.sensors.under_mouse().filter(|_| self.environment().outlines)?;
        if self.core.inherited(hit.node).compound == Some(hit.node) {
            self.systems.shapes.bounds(&self.core, hit.node)
        } else {
            self.systems.shapes.drawn(&self.core, hit.shape).map(|drawn| drawn.bounds)
        }
    }

    /// For each pixel, the node that the mouse would hover over there, and the point where it is met.
    pub fn testable_at(&self, pixels: impl Iterator<Item = Vec2>) -> impl Iterator<Item = Option<(NodeId, Vec3)>> {
        let pick = picker(&self.core, &self.systems.shapes, &self.systems.camera, TESTABLE);
        pixels.map(pick).map(|hit| hit.map(|hit| (hit.node, hit.point)))
    }
}
