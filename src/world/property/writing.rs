//! Sets a property, and marks all that follows from it as stale.

use std::sync::Arc;

use glam::{BVec3, DVec3};

use super::Property;
use crate::diagnostic::{Problem, Result, quoted};
use crate::scene::vocabulary::AttributeSpec;
use crate::scene::{Builtin, Holds, NodeAttribute, PartData, VariableSpec};
use crate::value::{Arithmetic, Value};
use crate::world::graph::Activity;
use crate::world::mailbox::Channel;
use crate::world::rosters::Role;
use crate::world::{Effect, NodeId, State};

impl State {
    pub(in crate::world) fn set_named(&mut self, node: NodeId, name: &str, value: &Value) -> Result<()> {
        self.set(node, self.property(node, name)?, value).map_err(|problem| problem.about(quoted(name)))
    }

    /// On a problem, nothing changes.
    #[inline]
    pub(in crate::world) fn set(&mut self, id: NodeId, property: Property, value: &Value) -> Result<()> {
        let node = &mut self.graph[id];
        let (Property::Variable(index), Some(logic)) = (property, &node.logic) else {
            return self.set_undeclared(id, property, value);
        };
        let spec = &logic.variables.all()[index];
        match (&mut node.variables[index], value) {
            (Value::Int(held), Value::Int(whole)) => *held = *whole,
            (Value::Number(held), Value::Number(number)) if number.is_finite() => *held = *number,
            _ => return self.convert_and_set(id, index, value),
        }
        self.persist_revision += u64::from(spec.persists);
        Ok(())
    }

    fn convert_and_set(&mut self, id: NodeId, index: usize, value: &Value) -> Result<()> {
        let (node, spec) = (&self.graph[id], &self.graph[id].prototype.variables()[index]);
        let (value, held, persists) =
            (spec.convert(value, &self.scene.limits)?, node.variables[index].clone(), spec.persists);
        self.reweigh(&held, &value)?;
        self.persist_revision += u64::from(persists);
        self.graph[id].variables[index] = value;
        Ok(())
    }

    /// Charges for a variable that is to hold `new` in place of `old`.
    fn reweigh(&mut self, old: &Value, new: &Value) -> Result<()> {
        let (old, new) = (old.weight(), new.weight());
        if new > old {
            self.afford(new - old)?;
        }
        self.graph.weight = self.graph.weight + new - old;
        Ok(())
    }

    fn set_undeclared(&mut self, id: NodeId, property: Property, value: &Value) -> Result<()> {
        match property {
            Property::Builtin(Builtin::Attribute(attribute)) => self.set_attribute(id, attribute, Some(value)),
            Property::Builtin(Builtin::Axis(axis)) => {
                let mut position =
                    self.get(id, Property::Builtin(Builtin::Attribute(NodeAttribute::Position))).as_vector()?;
                position[axis] = value.as_number()?;
                self.set_attribute(id, NodeAttribute::Position, Some(&Value::Vector(position)))
            }
            Property::Part(index, attribute) if !attribute.is_id() => {
                self.set_part(id, index, &[(attribute, Some(value.clone()))])
            }
            Property::Particle(slot, field) => self.set_particle(id, slot, field, value),
            Property::Part(..) | Property::Builtin(Builtin::Id) => {
                Err(Problem::new("an id cannot change").hint("`create` takes one"))
            }
            _ => Err(Problem::new("it can be read but not set")
                .hint("it follows from the node's other attributes, and the sensors")),
        }
    }

    /// Does `+=` and its like, where a variable holds a number and nothing can go wrong. Returns whether it did.
    #[inline]
    pub(in crate::world) fn count_in_place(
        &mut self,
        id: NodeId,
        name: &str,
        operator: Arithmetic,
        value: &Value,
    ) -> bool {
        let node = &mut self.graph[id];
        let Some((logic, index)) = node.logic.as_ref().and_then(|logic| Some((logic, logic.variables.index_of(name)?)))
        else {
            return false;
        };
        self.persist_revision += u64::from(logic.variables.all()[index].persists);
        operator.apply_in_place(&mut node.variables[index], value)
    }

    /// `value` combined with what is there, as `+=` and its like do.
    pub(in crate::world) fn combined(
        &mut self,
        node: NodeId,
        property: Property,
        operator: Option<Arithmetic>,
        value: &Value,
    ) -> Result<Value> {
        let Some(operator) = operator else { return Ok(value.clone()) };
        match self.get(node, property) {
            current @ Value::Text(_) if operator == Arithmetic::Add && matches!(property, Property::Variable(_)) => {
                Ok(Value::text(format!("{current}{value}")))
            }
            // Three numbers leave the alpha as it is.
            Value::Color(color) if value.count() == 3 => {
                let channels = Value::list(color.0[..3].iter().map(|channel| Value::from_f32(*channel)));
                Ok(Value::list([operator.apply(&channels, value)?, Value::from_f32(color.alpha())]))
            }
            current => operator.apply(&current, value),
        }
    }

    /// Sets one item of a table, vector or colour. `position` counts from 1.
    pub(in crate::world) fn set_item(
        &mut self,
        id: NodeId,
        property: Property,
        position: &Value,
        operator: Option<Arithmetic>,
        value: &Value,
    ) -> Result<()> {
        let whole = self.get(id, property);
        let index = whole.index_of(position)?;
        let item = operator.map_or(Ok(value.clone()), |operator| operator.apply(&whole.item_at(position)?, value))?;
        // In place, so that filling a long table does not copy it for every item.
        if let Property::Variable(variable) = property
            && let spec @ VariableSpec { shape: Holds::Several(_), .. } =
                &self.graph[id].prototype.variables()[variable]
        {
            let (item, persists) = (spec.convert_item(&item, &self.scene.limits)?, spec.persists);
            self.reweigh(&whole.item_at(position)?, &item)?;
            drop(whole);
            if let Value::List(items) = &mut self.graph[id].variables[variable] {
                Arc::make_mut(items)[index] = item;
            }
            self.persist_revision += u64::from(persists);
            return Ok(());
        }
        let items = whole.items().enumerate().map(|(at, old)| if at == index { item.clone() } else { old });
        self.set(id, property, &Value::list(items))
    }

    /// Sets the coordinates along `axes`, which must be within reach.
    #[inline]
    pub(in crate::world) fn set_position(&mut self, id: NodeId, place: DVec3, axes: BVec3) {
        self.settle_pose(id);
        let node = &mut self.graph[id];
        let position = DVec3::select(axes, place, node.attributes.position);
        if std::mem::replace(&mut node.attributes.position, position) != position {
            node.simulated = None;
            self.graph.mark_moved(id, position.as_vec3());
        }
    }

    /// `None` makes it inherited again.
    pub(in crate::world) fn set_attribute(
        &mut self,
        id: NodeId,
        attribute: NodeAttribute,
        value: Option<&Value>,
    ) -> Result<()> {
        if let (NodeAttribute::Position, Some(value)) = (attribute, value) {
            return attribute
                .spec()
                .kind
                .convert(value)?
                .as_vector()
                .map(|place| self.set_position(id, place, BVec3::TRUE));
        }
        let moves = attribute.is_pose() || attribute == NodeAttribute::Physical;
        if moves {
            self.settle_pose(id);
        }
        let attributes = &mut self.graph[id].attributes;
        let before = attributes.get(attribute);
        attributes.set(attribute, value)?;
        if attributes.get(attribute) == before {
            return Ok(());
        }
        if attributes.needs_physics() {
            self.start_physics();
        }
        self.graph[id].simulated.take_if(|_| moves);
        match attribute {
            NodeAttribute::State => {
                self.effects.push(Effect::State(self.named(id), self.graph[id].attributes.state.clone()))
            }
            NodeAttribute::Shared => {
                let node = &self.graph[id];
                match node.attributes.shared && !node.is_removed {
                    true => self.rosters.join(Role::Shared, node.order, id),
                    false => self.rosters.leave(&Role::Shared, node.order),
                }
                self.sharing.is_stale = true;
            }
            NodeAttribute::Disabled => {
                let subtree = self.graph.spread_off(id);
                if subtree.iter().any(|node| self.graph[*node].is_unborn && self.graph.is_on(*node)) {
                    self.mailbox.push(id, Channel::Birth, self.event());
                }
                subtree.into_iter().for_each(|node| self.wake(node));
                self.reconsider_joints();
                self.graph.mark_stale(id);
            }
            _ => self.graph.mark_stale(id),
        }
        Ok(())
    }

    /// Changes several attributes of a part together, since some make sense only that way.
    pub(in crate::world) fn set_part(
        &mut self,
        id: NodeId,
        index: usize,
        changes: &[(&'static AttributeSpec, Option<Value>)],
    ) -> Result<()> {
        if matches!(self.graph[id].parts[index].part.data, PartData::Transformation(_)) {
            self.graph.settle_pose(id);
        }
        let live = &mut self.graph[id].parts[index];
        live.is_overwritten |= changes.iter().any(|(attribute, _)| attribute.is_live);
        let sets_begin = changes.iter().any(|(attribute, _)| attribute.restarts);
        if !sets_begin
            && changes.iter().all(|(attribute, value)| live.part.settings.written(*attribute) == value.as_ref())
        {
            return Ok(());
        }
        let (fixed, free): (Vec<_>, Vec<_>) =
            changes.iter().cloned().partition(|(attribute, _)| attribute.is_fixed_at_load);
        let refused = fixed.into_iter().find(|(attribute, value)| live.part.settings.value(attribute) != *value);
        live.part = Arc::new(live.part.with(free, &self.scene.limits)?);
        match (&mut live.activity, &live.part.data) {
            (Activity::Voice { restarts, .. }, _) => *restarts |= sets_begin,
            (Activity::Schedule(progress), _) => progress.reconsider(sets_begin),
            (_, PartData::Shape(_) | PartData::Clip(_) | PartData::Fluid(_)) => self.graph.mark_stale(id),
            (_, PartData::Transformation(_)) => {
                self.graph[id].simulated = None;
                self.graph.mark_stale(id);
            }
            (_, PartData::Joint(_)) => self.reconsider_joints(),
            _ => {}
        }
        self.wake(id);
        refused.map_or(Ok(()), |(attribute, _)| {
            Err(Problem::new(format!("`{}` is fixed at load", attribute.name))
                .hint("write one element for each file, and switch between them"))
        })
    }

    /// Has a node's sounds, stream and schedules looked at again.
    pub(in crate::world) fn wake(&mut self, id: NodeId) {
        let node = &self.graph[id];
        for live in node.parts.iter().filter(|_| !node.is_removed) {
            match live.activity {
                Activity::Voice { .. } => self.rosters.join(Role::Sounding, node.order, id),
                Activity::Stream { .. } => self.rosters.join(Role::Joining, node.order, id),
                Activity::Schedule(_) => self.rosters.join(Role::Interpolating, node.order, id),
                _ => {}
            }
        }
    }
}
