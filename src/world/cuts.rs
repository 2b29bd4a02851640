//! `<clip>` and `<csg>`. A cut shape gets a mesh of its own, which is made again only when what
//! goes into it has changed, and is then drawn, picked and collided with like any other.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use glam::{Affine3A, Vec3};

use super::graph::Activity;
use super::{NodeId, ShapeId, State};
use crate::diagnostic::{Limit, Limits, Result};
use crate::mesh::{self, Finish, Material, Mesh, Operation, inverse};
use crate::scene::{Look, PartData, Shape};
use crate::value::Color;

/// Copies of a node are cut one after another, so a few remembered results let them share one mesh.
const MOST_REMEMBERED: usize = 8;

#[derive(Default)]
pub struct Cuts {
    /// Nodes whose shapes may need cutting, by file order.
    pub waiting: BTreeSet<(u64, NodeId)>,
    latest: VecDeque<Arc<Cut>>,
}

pub struct Cut {
    recipe: Recipe,
    pub mesh: Arc<Mesh>,
}

/// Everything is in the space of the shape's own mesh, so moving the whole changes nothing.
#[derive(PartialEq)]
struct Recipe {
    operation: Operation,
    /// Each is the union of its shapes. A shape that is only clipped is the one shape of one operand.
    operands: Vec<Vec<Ingredient>>,
    /// Normals and offsets.
    planes: Vec<(Vec3, f32)>,
}

struct Ingredient {
    mesh: Arc<Mesh>,
    pose: Affine3A,
    /// If it has a look of its own, which the faces that it leaves will keep.
    material: Option<Material>,
}

impl PartialEq for Ingredient {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.mesh, &other.mesh) && self.pose == other.pose && self.material == other.material
    }
}

impl Recipe {
    fn make(&self, limits: &Limits) -> Result<Mesh> {
        let mut charged = 0_u64;
        let charge = &mut |bytes: u64| {
            charged = charged.saturating_add(bytes);
            limits.check(Limit::Memory, charged)
        };
        let operand = |shapes: &Vec<Ingredient>| {
            let finish = |it: &Ingredient| it.material.clone().map_or(Finish::Plain, |it| Finish::Fixed(Arc::new(it)));
            shapes.iter().map(|it| mesh::Operand { mesh: it.mesh.clone(), pose: it.pose, finish: finish(it) }).collect()
        };
        mesh::carve(self.operation, self.operands.iter().map(operand).collect(), &self.planes, charge)
    }
}

impl State {
    /// Cuts the waiting shapes, those of operands before the `<csg>` that they go into.
    pub(super) fn cut_shapes(&mut self) {
        while let Some((_, node)) = self.graph.cuts.waiting.pop_last() {
            let shapes = self.graph[node].parts.iter().enumerate().filter_map(|(index, live)| match live.activity {
                Activity::Shape(id) => Some((id, self.recipe(node, index, live.part.data.shape()?))),
                _ => None,
            });
            for (id, recipe) in shapes.collect::<Vec<_>>() {
                self.cut(node, id, recipe);
            }
            let placement = self.graph.placement(node);
            self.shapes.follow(node, &self.graph[node], placement);
            placement.operand_of.into_iter().for_each(|holder| self.graph.await_cutting(holder));
            self.graph.tell_physics(node);
        }
    }

    /// A cut that fails leaves the shape as it last was.
    fn cut(&mut self, node: NodeId, id: ShapeId, recipe: Option<Recipe>) {
        let Some(recipe) = recipe else { return self.shapes.set_cut(id, None) };
        let latest = &mut self.graph.cuts.latest;
        if let Some(known) = self.shapes.cut(id).into_iter().chain(&*latest).find(|known| known.recipe == recipe) {
            return self.shapes.set_cut(id, Some(known.clone()));
        }
        let mesh = recipe.make(&self.scene.limits).map(Arc::new).unwrap_or_else(|problem| {
            let span = self.graph[node].prototype.span.clone();
            self.fault(problem.about("cannot cut this node's shapes"), &span);
            let uncut = recipe.operands.iter().flatten().next().filter(|it| it.pose == Affine3A::IDENTITY);
            let earlier = self.shapes.cut(id).map(|cut| &cut.mesh).or(uncut.map(|it| &it.mesh));
            earlier.cloned().unwrap_or_else(mesh::placeholder)
        });
        let (cut, latest) = (Arc::new(Cut { recipe, mesh }), &mut self.graph.cuts.latest);
        latest.truncate(MOST_REMEMBERED - 1);
        latest.push_front(cut.clone());
        self.shapes.set_cut(id, Some(cut));
    }

    /// `None` if nothing cuts it.
    fn recipe(&self, node: NodeId, part: usize, shape: &Shape) -> Option<Recipe> {
        let planes = self.planes_over(node, shape.fit);
        let Some(operation) = shape.operation else {
            let whole = Ingredient { mesh: shape.mesh.clone(), pose: Affine3A::IDENTITY, material: None };
            return (!planes.is_empty()).then(|| Recipe {
                operation: Operation::Union,
                operands: vec![vec![whole]],
                planes,
            });
        };
        let children = self.graph[node].children.iter();
        let operands = children.filter(|child| self.graph[**child].prototype.operand_of == Some(part as u32));
        // One that is hidden is left out, unless the others are to be taken from it.
        let ingredients = |(index, operand): (usize, &NodeId)| {
            self.ingredients(*operand).or((index == 0 && operation == Operation::Difference).then(Vec::new))
        };
        Some(Recipe { operation, operands: operands.enumerate().filter_map(ingredients).collect(), planes })
    }

    /// The clips at and above a node. Those above a `<csg>` cut its result, and not each operand.
    fn planes_over(&self, node: NodeId, fit: Affine3A) -> Vec<(Vec3, f32)> {
        let (mut planes, mut to_clip) = (Vec::new(), fit);
        for above in self.graph.ancestors(node).take_while(|above| self.graph.placement(*above).is_clipped) {
            let above = &self.graph[above];
            for live in &above.parts {
                let PartData::Clip(plane) = live.part.data else { continue };
                let normal = to_clip.matrix3.transpose() * plane.normal;
                let offset = plane.offset - plane.normal.dot(to_clip.translation.into());
                let (normal, length) = normal.normalize_and_length();
                // A shape that is flat along the normal lies wholly on one side.
                planes.push((normal, (offset / length.max(f32::MIN_POSITIVE)).clamp(-1e30, 1e30)));
            }
            if above.prototype.operand_of.is_some() {
                break;
            }
            to_clip = above.inner_pose() * to_clip;
        }
        planes
    }

    /// The shapes at and below an operand, in the space of its parent. `None` if it is hidden.
    fn ingredients(&self, operand: NodeId) -> Option<Vec<Ingredient>> {
        let is_present = |node: NodeId| self.graph[node].attributes.displayed && !self.graph[node].attributes.disabled;
        is_present(operand).then_some(())?;
        let (mut found, mut unvisited) = (Vec::new(), vec![(operand, Affine3A::IDENTITY, None)]);
        while let Some((id, outer, color)) = unvisited.pop() {
            let node = &self.graph[id];
            let (space, color) = (outer * node.inner_pose(), node.attributes.color.or(color));
            for live in &node.parts {
                let (Activity::Shape(id), PartData::Shape(shape)) = (&live.activity, &live.part.data) else { continue };
                let (pose, material) = (space * shape.fit, own_material(&shape.look, color));
                let mesh = self.shapes.mesh(*id, shape).clone();
                found.extend(inverse(&pose).map(|_| Ingredient { mesh, pose, material }));
            }
            let below = node.children.iter().rev().filter(|child| self.graph[**child].prototype.operand_of.is_none());
            unvisited.extend(below.filter(|child| is_present(**child)).map(|child| (*child, space, color)));
        }
        Some(found)
    }
}

fn own_material(look: &Look, inherited: Option<Color>) -> Option<Material> {
    let color = look.color.or(inherited);
    let is_styled = look.metallic.or(look.roughness).is_some() || look.emission != Color::BLACK || !look.is_lit;
    let unwritten = if look.texture.is_some() { Color::WHITE } else { Color::LIGHT_GREY };
    let linear = color.unwrap_or(unwritten).linear();
    (color.is_some() || is_styled || look.texture.is_some()).then(|| Material {
        color: linear,
        metallic: look.metallic.unwrap_or(0.0),
        roughness: look.roughness.unwrap_or(Look::USUAL_ROUGHNESS),
        emission: look.emission.linear().truncate(),
        color_map: look.texture.as_ref().map(|texture| texture.map.clone()),
        coverage: if linear.w < 1.0 { mesh::Coverage::Blended } else { mesh::Coverage::Opaque },
        is_unlit: !look.is_lit,
        ..Material::default()
    })
}
