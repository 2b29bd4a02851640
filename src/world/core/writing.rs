//! The one way to change a node. Each write marks what has become stale and logs what systems need
//! to know. A write that is refused changes nothing.

use std::sync::Arc;

use glam::{Affine3A, DVec3};

use super::node::StepFade;
use super::{AvatarRole, Change, Channel, Core, Effect, Node, NodeId, ParticleField, ParticleWrite, Property, Role};
use crate::diagnostic::{Problem, Result, quoted};
use crate::mesh::Mesh;
use crate::scene::parts::textures::LoadedMedia;
use crate::scene::vocabulary::{AttributeSpec, Kind, is_in_reach};
use crate::scene::{Attributes, BodyRule, Builtin, NodeAttribute, Part, PartData, PartKind, Shape};
use crate::text::Fonts;
use crate::value::Value;

impl Core {
    pub fn set_named(&mut self, node: NodeId, name: &str, value: &Value) -> Result<()> {
        self.set(node, self.property(node, name)?, value).map_err(|problem| problem.about(quoted(name)))
    }

    #[inline(always)]
    pub fn set(&mut self, id: NodeId, property: Property, value: &Value) -> Result<()> {
        match property {
            Property::Variable(index) => self.set_variable(id, index, value),
            Property::Builtin(Builtin::Attribute(attribute)) => self.set_attribute(id, attribute, Some(value)),
            Property::Builtin(Builtin::Axis(axis)) => self.set_axis(id, axis, value),
            Property::Part(index, attribute) if !attribute.is_id() && !attribute.is_read_only => {
                self.set_part(id, index, &[(attribute, Some(value.clone()))])
            }
            Property::Particle(index, field) => self.set_particle(id, index, field, value),
            read_only => Err(cannot_set(read_only)),
        }
    }

    #[inline(always)]
    fn set_variable(&mut self, id: NodeId, index: usize, value: &Value) -> Result<()> {
        let node = &mut self.nodes[id];
        let spec = &node.logic.as_ref().expect("a node with variables has logic").variables.all()[index];
        // A number in the place of one of its own kind needs no conversion and no more memory.
        match (&mut node.variables[index], value) {
            _ if spec.is_read_only => return Err(cannot_set(Property::Variable(index))),
            _ if spec.is_limited => return self.convert_and_set_variable(id, index, value),
            (Value::Int(old), Value::Int(new)) => *old = *new,
            (Value::Number(old), Value::Number(new)) if new.is_finite() => *old = *new,
            _ => return self.convert_and_set_variable(id, index, value),
        }
        self.persist_revision += u64::from(spec.persists);
        self.log_variable(id);
        Ok(())
    }

    #[inline(always)]
    fn log_variable(&mut self, id: NodeId) {
        if self.scene.has_bindings || !self.dials.is_empty() {
            self.log.variables.push(id);
        }
    }

    /// Sets a variable that the world keeps up to date, such as a clock's `time`.
    pub fn show_variable(&mut self, id: NodeId, index: usize, value: Value) {
        let Some(old) = self.nodes[id].variables.get_mut(index).filter(|old| **old != value) else { return };
        self.memory.nodes = self.memory.nodes + value.weight() - old.weight();
        *old = value;
        self.log_variable(id);
    }

    pub fn set_fade(&mut self, id: NodeId, opacity: f32, is_leaving: bool) {
        let fade = StepFade { opacity, is_leaving };
        if self.nodes.exists(id) && self.nodes.fade(id) != fade {
            _ = if fade == StepFade::NONE { self.nodes.fades.remove(&id) } else { self.nodes.fades.insert(id, fade) };
            self.transforms.mark_stale(id);
        }
    }

    fn convert_and_set_variable(&mut self, id: NodeId, index: usize, value: &Value) -> Result<()> {
        let node = &self[id];
        let spec = &node.prototype.variables()[index];
        let (value, persists) = (spec.convert(value, &self.scene.limits)?, spec.persists);
        let value = match node.widget() {
            Some(control) if spec.is_limited => control.limited(value)?,
            _ => value,
        };
        self.charge_variable(node.variables[index].weight(), value.weight(), persists)?;
        self.nodes[id].variables[index] = value;
        self.log_variable(id);
        Ok(())
    }

    /// Sets one item of a table in place, so that filling a long table does not copy it for every item.
    pub fn set_table_item(&mut self, id: NodeId, variable: usize, index: usize, item: &Value) -> Result<()> {
        let (spec, table) = (&self[id].prototype.variables()[variable], &self[id].variables[variable]);
        let Value::List(items) = table else { unreachable!("a table holds a list") };
        let (item, persists) = (spec.convert_item(item, &self.scene.limits)?, spec.persists);
        self.charge_variable(items[index].weight(), item.weight(), persists)?;
        if let Value::List(items) = &mut self.nodes[id].variables[variable] {
            Arc::make_mut(items)[index] = item;
        }
        self.log_variable(id);
        Ok(())
    }

    /// Accounts for a variable whose value is about to go from `old` to `new` bytes.
    #[inline]
    fn charge_variable(&mut self, old: u64, new: u64, persists: bool) -> Result<()> {
        if new > old {
            self.afford(new - old)?;
        }
        self.memory.nodes = self.memory.nodes + new - old;
        self.persist_revision += u64::from(persists);
        Ok(())
    }

    /// A node's attributes. The pose of a simulated node depends on its parent's, so that takes a refresh.
    #[inline]
    pub fn fresh_attributes(&mut self, id: NodeId) -> &Attributes {
        if self.is_simulated(id) {
            self.refresh();
            self.store_pose(id);
        }
        &self[id].attributes
    }

    /// Setting `None` gives an attribute its default, or makes it inherited again.
    #[inline(always)]
    pub fn set_attribute(&mut self, id: NodeId, attribute: NodeAttribute, value: Option<&Value>) -> Result<()> {
        // A crowd mostly moves and turns, so those two skip the general way.
        match (attribute, value) {
            (NodeAttribute::Position, Some(Value::Vector(to))) if is_in_reach(*to) => self.set_position(id, *to),
            (NodeAttribute::Position, Some(value)) => self.set_position(id, Kind::Vector.convert(value)?.as_vector()?),
            (NodeAttribute::Rotation, Some(Value::Vector(to))) if is_in_reach(*to) && !self.is_simulated(id) => {
                self.set_rotation(id, *to)
            }
            (NodeAttribute::Displayed, _) if self.turns.are_being_taken => {
                self.turns.displayed.insert(id, value.map_or(Ok(true), Value::as_bool)?);
            }
            _ => self.set_any_attribute(id, attribute, value)?,
        }
        Ok(())
    }

    fn set_axis(&mut self, id: NodeId, axis: usize, value: &Value) -> Result<()> {
        let mut position = self.fresh_attributes(id).position;
        position[axis] = value.as_number()?;
        self.set_attribute(id, NodeAttribute::Position, Some(&Value::Vector(position)))
    }

    #[inline(always)]
    fn set_position(&mut self, id: NodeId, position: DVec3) {
        if self.is_simulated(id) && self.fresh_attributes(id).position != position {
            self.stop_simulating(id);
        }
        if std::mem::replace(&mut self.nodes[id].attributes.position, position) != position {
            self.transforms.change_local(id, |local| local.translation = position.as_vec3());
        }
    }

    #[inline(always)]
    fn set_rotation(&mut self, id: NodeId, rotation: DVec3) {
        let attributes = &mut self.nodes[id].attributes;
        if std::mem::replace(&mut attributes.rotation, rotation) != rotation {
            self.transforms.change_local(id, |local| *local = attributes.pose().into());
        }
    }

    fn set_any_attribute(&mut self, id: NodeId, attribute: NodeAttribute, value: Option<&Value>) -> Result<()> {
        let leaves_physics = attribute.is_pose() || attribute == NodeAttribute::Physical;
        let before = if leaves_physics { self.fresh_attributes(id) } else { &self[id].attributes }.get(attribute);
        self.nodes[id].attributes.set(attribute, value)?;
        if self[id].attributes.get(attribute) == before {
            return Ok(());
        }
        if leaves_physics {
            self.stop_simulating(id);
        }
        let node = &self.nodes[id];
        match attribute {
            _ if attribute.is_pose() => {
                self.transforms.change_local(id, |local| *local = node.attributes.pose().into());
                return Ok(());
            }
            NodeAttribute::State => self.effects.push(Effect::State(self.named(id), node.attributes.state.clone())),
            NodeAttribute::Shared => self.roles.set(Role::Shared, id, node, node.attributes.shared && !node.is_removed),
            NodeAttribute::Disabled => self.toggle(id),
            _ => self.transforms.mark_stale(id),
        }
        self.log.changes.push(Change::AttributeSet(id, attribute));
        Ok(())
    }

    /// Passes a change of `disabled` on to a node's descendants.
    fn toggle(&mut self, top: NodeId) {
        let subtree = self.spread_off(top);
        if subtree.iter().any(|id| !self[*id].is_initialized && !self[*id].is_off) {
            self.mailbox.push(top, Channel::Initialize, self.event());
        }
        subtree.into_iter().for_each(|id| self.log.changes.push(Change::Toggled(id)));
        self.transforms.mark_stale(top);
    }

    /// Changes several attributes of a part together, since some make sense only that way.
    pub fn set_part(
        &mut self,
        id: NodeId,
        index: usize,
        changes: &[(&'static AttributeSpec, Option<Value>)],
    ) -> Result<()> {
        if self[id].parts[index].part.data.kind() == PartKind::Transformation {
            self.store_pose(id);
        }
        let live = &mut self.nodes[id].parts[index];
        let settings = &live.part.settings;
        live.is_overwritten |= changes.iter().any(|(attribute, _)| attribute.is_live);
        let restarts = changes.iter().any(|(attribute, _)| attribute.restarts);
        if !restarts && changes.iter().all(|(attribute, value)| settings.written(*attribute) == value.as_ref()) {
            return Ok(());
        }
        let (fixed, free): (Vec<_>, Vec<_>) =
            changes.iter().cloned().partition(|(attribute, _)| attribute.is_fixed_at_load);
        let refused = fixed.into_iter().find(|(attribute, value)| settings.value(attribute) != *value);
        live.part = Arc::new(live.part.with(free, &self.scene.limits)?);
        let kind = live.part.data.kind();
        if !live.is_removed {
            self.log.changes.push(Change::PartSet { node: id, part: live.id, kind, restarts });
        }
        if kind == PartKind::Transformation {
            self.stop_simulating(id);
        }
        if matches!(kind, PartKind::Shape | PartKind::Clip | PartKind::Fluid | PartKind::Transformation) {
            self.transforms.mark_stale(id);
        }
        refused.map_or(Ok(()), |(attribute, _)| {
            let each = if attribute.name == "href" { "file" } else { "value" };
            Err(Problem::new(format!("`{}` is fixed at load", attribute.name))
                .hint(format!("write one element for each {each}, and switch between them")))
        })
    }

    /// Sets a text from its live expression, unless a script has given it a value of its own.
    pub fn set_live_text(
        &mut self,
        id: NodeId,
        index: usize,
        attribute: &'static AttributeSpec,
        value: &Value,
    ) -> Result<()> {
        if self[id].parts[index].is_overwritten {
            return Ok(());
        }
        let done = self.set_part(id, index, &[(attribute, Some(Value::Text(value.to_text())))]);
        self.nodes[id].parts[index].is_overwritten = false;
        done
    }

    fn set_particle(&mut self, node: NodeId, index: usize, field: ParticleField, value: &Value) -> Result<()> {
        let value = field.map_or(Kind::Vector, |field| field.kind).convert(value)?;
        self.refresh();
        self.log.particle_writes.push(ParticleWrite { node, index, field, value, space: *self.world(node) });
        Ok(())
    }

    /// Gives a shape other triangles, if they differ from those that it has.
    pub fn set_mesh(&mut self, id: NodeId, index: usize, mesh: Arc<Mesh>) {
        self.reshape(id, index, |old| {
            (!Arc::ptr_eq(&old.mesh, &mesh) && old.mesh != mesh).then(|| Shape { mesh, ..old.clone() })
        });
    }

    /// Moves a shape within its node.
    pub fn set_fit(&mut self, id: NodeId, index: usize, fit: Affine3A) {
        self.reshape(id, index, |old| (old.fit != fit).then(|| Shape { fit, ..old.clone() }));
    }

    fn reshape(&mut self, id: NodeId, index: usize, change: impl FnOnce(&Shape) -> Option<Shape>) {
        let part = &mut self.nodes[id].parts[index].part;
        if let Some(shape) = part.data.shape().and_then(change) {
            *part = Arc::new(Part { settings: part.settings.clone(), data: PartData::Shape(shape) });
            self.transforms.mark_stale(id);
        }
    }

    /// Builds a text again with other fonts.
    pub fn set_fonts(&mut self, id: NodeId, index: usize, fonts: Fonts) {
        let part = &mut self.nodes[id].parts[index].part;
        let mut settings = part.settings.clone();
        settings.assets_mut().fonts = Some(Arc::new(fonts));
        *part = Arc::new(Part::new(settings).expect("fonts do not make a text invalid"));
        self.transforms.mark_stale(id);
    }

    /// Gives a texture the file that it has waited for.
    pub fn set_media(&mut self, id: NodeId, index: usize, media: LoadedMedia) {
        let live = &mut self.nodes[id].parts[index];
        let mut settings = live.part.settings.clone();
        settings.assets_mut().media = Some(media);
        live.part = Arc::new(Part::new(settings).expect("a file does not make a texture invalid"));
        self.log.changes.push(Change::PartSet { node: id, part: live.id, kind: PartKind::Texture, restarts: false });
    }

    /// Gives a node the position and rotation of `pose`, which is in its parent's space.
    pub fn set_pose(&mut self, id: NodeId, pose: &Affine3A) {
        self.store_pose(id);
        let Node { attributes, prototype, .. } = &mut self.nodes[id];
        let before = (attributes.position, attributes.rotation);
        attributes.take_pose(pose, prototype.attributes.rotation);
        if (attributes.position, attributes.rotation) != before {
            self.stop_simulating(id);
            self.transforms.mark_stale(id);
        }
    }

    /// Stores the speeds that physics has given a body. Physics knows them, so nothing is logged.
    pub fn store_body(&mut self, id: NodeId, rule: BodyRule) {
        **self.nodes[id].attributes.shared_mut().body.get_or_insert_default() = rule;
    }

    /// Hands a node over to another copy of the scene, or takes it back.
    pub fn set_remote(&mut self, id: NodeId, is_remote: bool) {
        if self[id].is_remote != is_remote {
            self.refresh();
            self.nodes[id].is_remote = is_remote;
            self.stop_simulating(id);
            self.transforms.mark_stale(id);
            self.log.changes.push(Change::OwnerChanged(id));
        }
    }

    pub fn set_avatar_role(&mut self, id: NodeId, role: AvatarRole) {
        if std::mem::replace(&mut self.nodes[id].avatar_role, role) != role {
            self.roles.set(Role::FirstPerson, id, &self.nodes[id], role == AvatarRole::FirstPerson);
            self.transforms.mark_stale(id);
        }
    }

    /// Returns whether the node's initialization is due now, and if so counts it as run.
    pub fn take_initialization(&mut self, id: NodeId) -> bool {
        let node = &mut self.nodes[id];
        !node.is_off && !std::mem::replace(&mut node.is_initialized, true)
    }
}

#[cold]
fn cannot_set(property: Property) -> Problem {
    match property {
        Property::Variable(_) => Problem::new("it can be read but not set").hint(
            "a sequence moves with `go` and `back`, `<hours>` with the time, and the focus with the message `focus`",
        ),
        Property::Part(_, attribute) if attribute.is_read_only => {
            Problem::new("it can be read but not set").hint("it follows from the part's other attributes")
        }
        Property::Part(..) | Property::Builtin(Builtin::Id) => {
            Problem::new("an id cannot change").hint("`create` takes one")
        }
        _ => Problem::new("it can be read but not set")
            .hint("it follows from the node's other attributes, and the sensors"),
    }
}
