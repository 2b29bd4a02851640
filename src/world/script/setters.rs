//! The `set_…_value` actions: finds what each one means on its target, and sets it.

use smallvec::{SmallVec, smallvec};

use crate::diagnostic::{Problem, Result, quoted};
use crate::scene::parts::appearance::channel_index;
use crate::scene::vocabulary::{AttributeSpec, ElementSpec, Tag, transformation};
use crate::scene::{Builtin, NodeAttribute, Part, Parts, Place, Verb};
use crate::value::{Arithmetic, Value};
use crate::world::property::Property;
use crate::world::rosters::Role;
use crate::world::{NodeId, State};

type Indices = SmallVec<[usize; 2]>;
type Assignment<'a> = (&'static AttributeSpec, &'a Value);

impl State {
    /// Carries out a verb that sets something.
    pub(in crate::world) fn assign(&mut self, node: NodeId, verb: &Verb, operands: &[Value]) -> Result<()> {
        match verb {
            Verb::SetVariable(operator) => self.set_variable(node, *operator, operands),
            Verb::Set { operator, place, attributes } => self.set_at(node, place, *operator, attributes, operands),
            _ => self.set_attribute(node, NodeAttribute::State, operands.first()),
        }
    }

    fn set_variable(&mut self, node: NodeId, operator: Option<Arithmetic>, operands: &[Value]) -> Result<()> {
        let (name, value) = (operands[0].to_text(), &operands[1]);
        let property = self.property(node, &name)?;
        let done = match operands.get(2) {
            Some(position) => self.set_item(node, property, position, operator, value),
            None => self.combined(node, property, operator, value).and_then(|value| self.set(node, property, &value)),
        };
        done.map_err(|problem| problem.about(quoted(name)))
    }

    fn set_at(
        &mut self,
        node: NodeId,
        place: &Place,
        operator: Option<Arithmetic>,
        attributes: &[&'static AttributeSpec],
        operands: &[Value],
    ) -> Result<()> {
        let mut assignments: SmallVec<[Assignment; 4]> = attributes.iter().copied().zip(&operands[2..]).collect();
        assignments.sort_by_key(|(spec, value)| !crate::scene::BodyRule::goes_first(spec, Some(value)));
        let (id, narrowing) = (operands[0].to_text(), &operands[1]);
        let (node, parts): (_, Indices) = match *place {
            Place::Node => return self.set_node_attributes(node, operator, &assignments),
            Place::Material(material, parts) => {
                let parts = match parts {
                    Parts::AllShapes => self.own_shapes(node)?,
                    Parts::At(index) => smallvec![index],
                    Parts::Like(spec) => self.parts_like(node, spec, &id, narrowing)?,
                };
                return self.set_material(node, material, parts, operator, &assignments);
            }
            Place::PartAt(index) if attributes[0].is_live => {
                return self.set_caption(node, index, assignments[0]);
            }
            Place::PartAt(index) => (node, smallvec![index]),
            Place::Part(spec) => (node, self.parts_like(node, spec, &id, narrowing)?),
            Place::Particle => {
                let slot = self.particle_slot(node, narrowing.as_int()?)?;
                return assignments.into_iter().try_for_each(|(attribute, value)| {
                    let property = Property::Particle(slot, Some(attribute));
                    self.combined_for(node, property, attribute, operator, value)
                        .and_then(|value| self.set(node, property, &value))
                });
            }
            Place::Schedule => (node, smallvec![self.schedule_part(node, &id, narrowing)?]),
            Place::Anywhere(spec) => {
                let mut holders = [NodeId::ROOT].into_iter().chain(self.rosters.union([Role::Lens, Role::Viewpoint]));
                let holding = |must_be_named: bool| {
                    let is_like = move |part: &Part, id: &str| {
                        part.settings.spec == spec && (!must_be_named || part.is_named(id))
                    };
                    let (graph, id) = (&self.graph, &id);
                    move |node: &NodeId| graph[*node].parts.iter().any(|live| is_like(&live.part, id))
                };
                let holder =
                    holders.clone().find(holding(true)).or_else(|| holders.find(holding(false))).unwrap_or(node);
                (holder, self.parts_like(holder, spec, &id, narrowing)?)
            }
        };
        parts.into_iter().try_for_each(|index| {
            let mut changes = SmallVec::<[_; 4]>::new();
            for (attribute, value) in &assignments {
                changes.push((
                    *attribute,
                    Some(self.combined_for(node, Property::Part(index, attribute), attribute, operator, value)?),
                ));
            }
            self.set_part(node, index, &changes)
        })
    }

    /// `+=` and its like pass over what is not a number, such as a transformation's `geometry`.
    fn combined_for(
        &mut self,
        node: NodeId,
        property: Property,
        attribute: &AttributeSpec,
        operator: Option<Arithmetic>,
        value: &Value,
    ) -> Result<Value> {
        self.combined(node, property, operator.filter(|_| attribute.kind.is_numeric()), value)
            .map_err(|problem| problem.about(quoted(attribute.name)))
    }

    fn set_node_attributes(
        &mut self,
        node: NodeId,
        operator: Option<Arithmetic>,
        assignments: &[Assignment],
    ) -> Result<()> {
        assignments.iter().try_for_each(|(spec, value)| {
            let Some(attribute) = NodeAttribute::of(spec) else { return Ok(()) };
            let value =
                self.combined_for(node, Property::Builtin(Builtin::Attribute(attribute)), spec, operator, value)?;
            self.set_attribute(node, attribute, Some(&value)).map_err(|problem| problem.about(quoted(spec.name)))
        })
    }

    /// A live text follows its expression until a script gives it a value of its own.
    fn set_caption(&mut self, node: NodeId, index: usize, (attribute, value): Assignment) -> Result<()> {
        if self.graph[node].parts[index].is_overwritten {
            return Ok(());
        }
        let done = self.set_part(node, index, &[(attribute, Some(Value::Text(value.to_text())))]);
        self.graph[node].parts[index].is_overwritten = false;
        done
    }

    fn own_shapes(&self, node: NodeId) -> Result<Indices> {
        let parts = &self.graph[node].parts;
        let shapes: Indices = (0..parts.len()).filter(|index| parts[*index].part.settings.spec.is_shape()).collect();
        if shapes.is_empty() {
            return Err(Problem::missing(format!("{} has no shape of its own", quoted(self.label(node))))
                .hint("set the node's `color`, which its children inherit"));
        }
        Ok(shapes)
    }

    fn set_material(
        &mut self,
        node: NodeId,
        material: &'static AttributeSpec,
        shapes: Indices,
        operator: Option<Arithmetic>,
        assignments: &[Assignment],
    ) -> Result<()> {
        for index in shapes {
            let property = Property::Part(index, material);
            for (attribute, value) in assignments {
                match channel_index(attribute) {
                    Some(channel) => self.set_item(node, property, &Value::Int(channel as i64 + 1), operator, value)?,
                    None => self
                        .combined(node, property, operator, value)
                        .and_then(|value| self.set(node, property, &value))?,
                }
            }
        }
        Ok(())
    }

    fn parts_like(&self, node: NodeId, spec: &ElementSpec, id: &str, geometry: &Value) -> Result<Indices> {
        let parts = &self.graph[node].parts;
        let mut alike: Indices = (0..parts.len()).filter(|index| parts[*index].part.settings.spec == spec).collect();
        if let Some(named) = alike.iter().find(|index| !id.is_empty() && parts[**index].part.is_named(id)) {
            return Ok(smallvec![*named]);
        }
        alike.retain(|index| {
            *geometry == Value::NOTHING
                || parts[*index].part.settings.value(transformation::GEOMETRY.spec).as_ref() == Some(geometry)
        });
        // VC files give these ids that match nothing, which is no doubt while there is only one.
        if alike.is_empty()
            || alike.len() > 1 && !id.is_empty() && alike.iter().any(|index| !parts[*index].part.settings.id.is_empty())
        {
            let wanted = if id.is_empty() {
                format!("`<{}>`", spec.name)
            } else {
                format!("`<{}>` named {}", spec.name, quoted(id))
            };
            let problem = Problem::missing(format!("{} has no such {wanted}", quoted(self.label(node))))
                .hint("write one in that node for the action to change");
            return Err(problem.suggest(id, parts.iter().map(|live| &live.part.settings.id)));
        }
        alike.truncate(if spec.tag == Tag::Sound { usize::MAX } else { 1 });
        Ok(alike)
    }

    fn schedule_part(&self, node: NodeId, name: &str, position: &Value) -> Result<usize> {
        let mut interpolators = self.graph[node].prototype.logic.iter().flat_map(|logic| &logic.interpolators);
        let name = name.trim_start_matches('#');
        let found = match name {
            "" => interpolators.clone().find(|it| it.variable.is_none()).or_else(|| interpolators.next()),
            _ => interpolators.find(|it| it.variable.as_deref() == Some(name) || it.id == name),
        };
        let index = usize::try_from(position.as_int()?.saturating_sub(1)).ok();
        found.zip(index).and_then(|(found, index)| found.schedules.get(index)).map(|schedule| schedule.part).ok_or_else(
            || {
                Problem::missing(format!(
                    "{} has no schedule {position}{}",
                    quoted(self.label(node)),
                    if name.is_empty() { String::new() } else { format!(" for {}", quoted(name)) }
                ))
                .hint("`index` counts an interpolator's schedules from 1")
            },
        )
    }
}
