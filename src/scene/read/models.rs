//! Makes nodes of a model's nodes, for `<mesh nodes="true">`.
//!
//! The world finds them again by their ranks, so their order is fixed. An unnamed node that fits the model into place
//! follows the `<mesh>`. Below it, each node starts with the model's own segments and children, in the rig's order.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::Arc;

use glam::{Affine3A, Vec3};

use super::builder::NodeBuilder;
use super::{Known, Reader};
use crate::diagnostic::{Limit, Problem, Result, one_of, quoted};
use crate::expand::{Expanded, Role, Site};
use crate::expr::Syntax;
use crate::mesh::rig::{Beam, Camera, Lamp, NodePose, Opening, Rig, Segment};
use crate::scene::parts::Settings;
use crate::scene::parts::lights::LightType;
use crate::scene::parts::models::is_broken;
use crate::scene::vocabulary::{AttributeSpec, ElementSpec, ID, Tag, ToValue, light, viewpoint};
use crate::scene::{Attributes, Part, Shape, id_key};
use crate::value::pattern::matches_name;
use crate::value::{Color, Value};

impl<'a> Reader<'a, '_> {
    pub(super) fn model(
        &mut self,
        spec: &'static ElementSpec,
        element: &Expanded<'a>,
        builder: &mut NodeBuilder,
    ) -> Option<()> {
        self.part(spec, element, builder)?;
        builder.children_before.resize(builder.parts.len(), builder.children.len() as u32);
        let (part, site) = (builder.parts.last()?.clone(), &element.site);
        let additions = self.additions(element);
        let shape = part.data.shape().filter(|shape| shape.is_shown_by_children);
        let Some((shape, rig)) = shape.zip(part.settings.assets().rig.as_ref()) else {
            for (_, child) in additions.into_iter().filter(|_| !is_broken(&part.settings)) {
                let problem = Problem::new("this `<mesh>` has no nodes to add to")
                    .hint("give it a glTF file and `nodes=\"true\"`, or move this node out of it");
                self.context.warn(&child.site, problem, child.site.span());
            }
            return Some(());
        };
        let fits = self.context.scope.limits.check(Limit::Depth, depth(rig));
        let nodes = fits.and_then(|()| builders(rig, &part.settings, shape, site));
        let mut nodes = self.or_refuse(site, site.span(), nodes)?;
        let mut additions = self.match_additions(rig, &additions);
        let mut top = NodeBuilder::new(site.span());
        top.attributes = Attributes::at(&NodePose::of(&(shape.fit * rig.axes)));
        // A node is finished after its children, so those are gathered from last to first.
        while let Some(mut node) = nodes.pop() {
            node.children.reverse();
            let id = node.id.clone();
            for (spec, addition) in additions.remove(&nodes.len()).unwrap_or_default() {
                node.span = addition.site.span();
                self.read_node(spec, addition, &mut node);
            }
            let finished = Arc::new(self.finish_node(NodeBuilder { id, ..node }, site));
            rig.nodes[nodes.len()].parent.map_or(&mut top, |parent| &mut nodes[parent]).children.push(finished);
        }
        top.children.reverse();
        builder.children.push(Arc::new(self.finish_node(top, site)));
        Some(())
    }

    /// The nodes that are written in a `<mesh>`. A template that is defined there is read on the way.
    fn additions<'e>(&mut self, mesh: &'e Expanded<'a>) -> Vec<Known<'e, 'a>> {
        let mut additions = Vec::new();
        for (spec, child) in self.children(Tag::Mesh.spec(), &mesh.children) {
            match spec.tag {
                Tag::Template if !matches!(child.role, Role::Copy(_)) => _ = self.template(spec, child),
                Tag::Node | Tag::Template => additions.push((spec, child)),
                _ => {}
            }
        }
        additions
    }

    /// What is added to each of the rig's nodes, by index.
    fn match_additions<'e>(&mut self, rig: &Rig, additions: &[Known<'e, 'a>]) -> BTreeMap<usize, Vec<Known<'e, 'a>>> {
        let named = || rig.nodes.iter().map(|node| &node.name).enumerate();
        let mut matched = BTreeMap::<_, Vec<_>>::new();
        for &(spec, addition) in additions {
            let site = if let Role::Copy(site) = &addition.role { site } else { &addition.site };
            let parsed =
                site.element.attribute(ID.name).map(|id| self.context.parse(site, &id.value.text, Syntax::Text));
            let id = parsed.and_then(|parsed| Some(parsed.ok()?.constant()?.to_text())).unwrap_or_default();
            let is_meant = |(_, name): &(usize, &String)| id_key(name) == id_key(&id) || matches_name(&id, name);
            // `id@2` is the second node with that id.
            let nth = |(bare, position): (&str, &str)| {
                named().filter(|(_, name)| *name == bare).nth(position.parse::<usize>().ok()?.checked_sub(1)?)
            };
            let meant: Vec<_> = named().filter(is_meant).chain(id.rsplit_once('@').and_then(nth)).collect();
            if meant.is_empty() {
                let names = || named().map(|(_, name)| name.as_str());
                let problem = Problem::new(if id.is_empty() {
                    "a node in a `<mesh>` needs an `id`".into()
                } else {
                    format!("the model has no node {}", quoted(&id))
                })
                .hint(format!("give this node an `id` such as {}", one_of(names().take(8).chain(["*"]))));
                self.context.warn(site, problem.suggest(&id, names()), site.span());
            }
            meant.into_iter().for_each(|(index, _)| matched.entry(index).or_default().push((spec, addition)));
        }
        matched
    }
}

fn depth(rig: &Rig) -> u64 {
    let mut depths = Vec::<u64>::new();
    rig.nodes.iter().for_each(|node| depths.push(node.parent.map_or(1, |parent| depths[parent] + 1)));
    depths.into_iter().max().unwrap_or(0)
}

/// A builder for each of the rig's nodes, with all but its children.
fn builders(rig: &Rig, mesh: &Settings, shape: &Shape, site: &Site) -> Result<Vec<NodeBuilder>> {
    let mut nodes: Vec<_> = rig.nodes.iter().map(|_| NodeBuilder::new(site.span())).collect();
    for segment in rig.segments() {
        nodes[segment.owner].parts.push(segment_part(segment, mesh)?);
    }
    let (spaces, scale) = (rig.rest_spaces(), shape.fit.x_axis.x);
    let reach = |index: usize| Reach::of(&(rig.axes * spaces[index]), shape);
    let lamps = rig.nodes.iter().enumerate().filter_map(|(index, node)| Some((index, node.lamp?)));
    let brightest = lamps.map(|(index, lamp)| reach(index).illuminance(&lamp)).fold(f32::MIN_POSITIVE, f32::max);
    for (index, (builder, node)) in nodes.iter_mut().zip(&rig.nodes).enumerate() {
        (builder.id, builder.attributes) = (node.name.as_str().into(), Attributes::at(&node.rest));
        index.hash(&mut builder.content);
        builder.parts.extend(node.camera.and_then(|camera| viewpoint_part(&camera, scale).ok()));
        builder.parts.extend(node.lamp.and_then(|lamp| light_part(&lamp, &reach(index), brightest, scale).ok()));
        builder.children_before.resize(builder.parts.len(), 0);
    }
    Ok(nodes)
}

fn part(tag: Tag, values: &[(&'static AttributeSpec, Option<Value>)]) -> Result<Arc<Part>> {
    let mut settings = Settings::new(tag.spec());
    values.iter().try_for_each(|(attribute, value)| settings.set(attribute, value.as_ref()))?;
    Part::new(settings).map(Arc::new)
}

/// A segment looks as its `<mesh>` is written to.
fn segment_part(segment: &Segment, mesh: &Settings) -> Result<Arc<Part>> {
    let mut settings = Settings::new(mesh.spec);
    Shape::appearance_attributes().try_for_each(|attribute| settings.set(attribute, mesh.written(attribute)))?;
    let (own, its) = (settings.assets_mut(), mesh.assets());
    (own.mesh, own.texture, own.shader) = (Some(segment.rest.clone()), its.texture.clone(), its.shader.clone());
    Part::new(settings).map(Arc::new)
}

fn number(value: f32) -> Option<Value> {
    Some(Value::from_f32(value))
}

/// `scale` is from the file's units to the scene's.
fn viewpoint_part(camera: &Camera, scale: f32) -> Result<Arc<Part>> {
    let near = (camera.near * scale).max(1e-4);
    let far = camera.far.map(|far| far * scale).filter(|far| *far > near).unwrap_or((near * 1e4).max(1000.0));
    let opening = match camera.opening {
        Opening::Radians(angle) => (viewpoint::FOV.spec, number(angle.to_degrees())),
        Opening::Parallel { height } => (viewpoint::HEIGHT.spec, number(height * scale)),
    };
    part(Tag::Viewpoint, &[opening, (viewpoint::NEAR.spec, number(near)), (viewpoint::FAR.spec, number(far))])
}

/// How far a lamp is from what it lights.
struct Reach {
    in_file: f32,
    in_node: f32,
}

impl Reach {
    /// The distance to the model's centre. A lamp in the middle of a model lights what is around it, which is further.
    fn of(lamp_space: &Affine3A, shape: &Shape) -> Self {
        let bounds = shape.mesh.bounds;
        let to_centre = bounds.center().distance(lamp_space.translation.into());
        let in_file = to_centre.max(bounds.half_extents().length() / 2.0).max(1e-6);
        Self { in_file, in_node: in_file / lamp_space.z_axis.length().max(1e-12) }
    }

    /// In lux.
    fn illuminance(&self, lamp: &Lamp) -> f32 {
        if lamp.beam == Beam::Parallel { lamp.intensity } else { lamp.intensity / (self.in_file * self.in_file) }
    }
}

/// Exporters disagree on the units of light by a factor of 683, and we have no exposure. So the lamp that lights the
/// model most gets an intensity of 1, and the others keep their ratios to it.
fn light_part(lamp: &Lamp, reach: &Reach, brightest: f32, scale: f32) -> Result<Arc<Part>> {
    let mut values = vec![
        (light::COLOR.spec, Some(Value::Color(Color::from_linear(lamp.color)))),
        (light::INTENSITY.spec, number(reach.illuminance(lamp) / brightest)),
        (light::LOOK_AT.spec, Some(Vec3::NEG_Z.into())),
    ];
    let fading = [
        (light::FALLOFF.spec, number(reach.in_node)),
        (light::RANGE.spec, lamp.range.and_then(|it| number(it * scale))),
    ];
    match lamp.beam {
        Beam::Parallel => values.push((light::TYPE.spec, LightType::Parallel.as_value())),
        Beam::AllAround => values.extend(fading),
        Beam::Cone { half_radians } => {
            values.push((light::TYPE.spec, LightType::Spot.as_value()));
            values.push((light::ANGLE.spec, number(2.0 * half_radians.to_degrees())));
            values.extend(fading);
        }
    }
    part(Tag::Light, &values)
}
