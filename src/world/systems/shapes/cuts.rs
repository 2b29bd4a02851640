//! `<clip>` and `<csg>`. A cut shape gets a mesh of its own, which is made again only when what
//! goes into it has changed. It is then drawn, picked and collided with like any other.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Limit, Limits, Problem, Result};
use crate::mesh::{self, Finish, Material, Mesh, Operation, inverse};
use crate::scene::{Look, PartData, Shape};
use crate::snapshot::{shareable, shared};
use crate::value::Color;
use crate::world::core::{Core, NodeId, PartId};

/// Copies of a node are cut one after another, so a few remembered results let them share one mesh.
const MOST_REMEMBERED: usize = 8;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cuts {
    #[serde(with = "shared")]
    by_shape: FxHashMap<PartId, Arc<Cut>>,
    /// The nodes whose shapes may need cutting, each after its order.
    waiting: BTreeSet<(u64, NodeId)>,
    /// The latest results, newest first.
    #[serde(with = "shared")]
    recent: VecDeque<Arc<Cut>>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Self")]
struct Cut {
    inputs: Inputs,
    #[serde(with = "shared")]
    mesh: Arc<Mesh>,
}

shareable!(Cut);

/// All that a cut depends on. It is in the space of the shape's own mesh, so moving the whole changes nothing.
#[derive(PartialEq, Serialize, Deserialize)]
struct Inputs {
    operation: Operation,
    /// Each operand is the union of its meshes. A shape that is only clipped is the one mesh of one operand.
    operands: Vec<Vec<PlacedMesh>>,
    /// The normal and the offset of each clip.
    planes: Vec<(Vec3, f32)>,
}

#[derive(Serialize, Deserialize)]
struct PlacedMesh {
    #[serde(with = "shared")]
    mesh: Arc<Mesh>,
    pose: Affine3A,
    /// The look that the faces from this mesh keep, if it has one of its own.
    #[serde(with = "shared")]
    material: Option<Arc<Material>>,
}

impl PartialEq for PlacedMesh {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.mesh, &other.mesh) && self.pose == other.pose && self.material == other.material
    }
}

impl Inputs {
    fn carve(&self, limits: &Limits) -> Result<Mesh> {
        let mut charged = 0_u64;
        let charge = &mut |bytes: u64| {
            charged = charged.saturating_add(bytes);
            limits.check(Limit::Memory, charged)
        };
        let operand = |meshes: &Vec<PlacedMesh>| {
            let finish = |it: &PlacedMesh| it.material.clone().map_or(Finish::Plain, Finish::Fixed);
            meshes.iter().map(|it| mesh::Operand { mesh: it.mesh.clone(), pose: it.pose, finish: finish(it) }).collect()
        };
        mesh::carve(self.operation, self.operands.iter().map(operand).collect(), &self.planes, charge)
    }
}

impl Cuts {
    /// What cutting has left of a shape, or `None` if nothing cuts it.
    #[inline]
    pub fn mesh(&self, id: PartId) -> Option<&Arc<Mesh>> {
        self.by_shape.get(&id).map(|cut| &cut.mesh)
    }

    pub fn forget(&mut self, id: PartId) {
        self.by_shape.remove(&id);
    }

    pub fn wait_for(&mut self, core: &Core, node: NodeId) {
        self.waiting.insert((core[node].order, node));
    }

    /// Cuts the shapes of one waiting node, and returns that node. The last in the file goes first, so that
    /// operands are cut before the `<csg>` that they go into.
    pub fn cut_next(&mut self, core: &mut Core) -> Option<NodeId> {
        let (_, node) = self.waiting.pop_last()?;
        let shapes = core[node].shapes().map(|(index, live, shape)| (live.id, self.inputs(core, node, index, shape)));
        for (id, inputs) in shapes.collect::<Vec<_>>() {
            match inputs {
                Some(inputs) => self.cut(core, node, id, inputs),
                None => self.forget(id),
            }
        }
        if let Some(holder) = core.inherited(node).operand_of {
            self.wait_for(core, holder);
        }
        Some(node)
    }

    /// A cut that fails leaves the shape as it last was.
    fn cut(&mut self, core: &mut Core, node: NodeId, id: PartId, inputs: Inputs) {
        let mut known = self.by_shape.get(&id).into_iter().chain(&self.recent);
        if let Some(same) = known.find(|known| known.inputs == inputs).cloned() {
            self.by_shape.insert(id, same);
            return;
        }
        if inputs.operands.iter().flatten().any(|operand| !operand.mesh.strokes.is_empty()) {
            let problem = Problem::new("a model's lines and points cannot be cut, and are left out");
            core.fault_at_node(problem.hint("move the model out of the `<clip>` or `<csg>`"), node);
        }
        let mesh = inputs.carve(&core.scene.limits).map(Arc::new).unwrap_or_else(|problem| {
            core.fault_at_node(problem.about("cannot cut this node's shapes"), node);
            let uncut = inputs.operands.iter().flatten().next().filter(|it| it.pose == Affine3A::IDENTITY);
            self.mesh(id).or(uncut.map(|it| &it.mesh)).cloned().unwrap_or_else(mesh::placeholder)
        });
        let cut = Arc::new(Cut { inputs, mesh });
        self.recent.truncate(MOST_REMEMBERED - 1);
        self.recent.push_front(cut.clone());
        self.by_shape.insert(id, cut);
    }

    /// Returns `None` if nothing cuts the shape. `index` is its place among the node's parts.
    fn inputs(&self, core: &Core, node: NodeId, index: usize, shape: &Shape) -> Option<Inputs> {
        let planes = planes_over(core, node, shape.fit);
        let Some(operation) = shape.operation else {
            let whole = PlacedMesh { mesh: shape.mesh.clone(), pose: Affine3A::IDENTITY, material: None };
            let operands = vec![vec![whole]];
            return (!planes.is_empty()).then_some(Inputs { operation: Operation::Union, operands, planes });
        };
        let children = core[node].children.iter();
        let operands = children.filter(|child| core[**child].prototype.operand_of == Some(index as u32));
        // A hidden operand is left out, unless the others are to be taken from it.
        let meshes = |(position, operand): (usize, &NodeId)| {
            self.meshes_of(core, *operand).or((position == 0 && operation == Operation::Difference).then(Vec::new))
        };
        Some(Inputs { operation, operands: operands.enumerate().filter_map(meshes).collect(), planes })
    }

    /// The shapes at and below an operand, in the space of its parent. Returns `None` if the operand is hidden.
    fn meshes_of(&self, core: &Core, operand: NodeId) -> Option<Vec<PlacedMesh>> {
        let is_present = |node: NodeId| core[node].attributes.displayed && !core[node].attributes.disabled;
        is_present(operand).then_some(())?;
        let (mut found, mut unvisited) = (Vec::new(), vec![(operand, Affine3A::IDENTITY, None)]);
        while let Some((id, outer, color)) = unvisited.pop() {
            let node = &core[id];
            let (space, color) = (outer * core.inner_pose(id), node.attributes.color.or(color));
            for (_, live, shape) in node.shapes() {
                let (pose, material) = (space * shape.fit, own_material(&shape.look, color).map(Arc::new));
                let mesh = self.mesh(live.id).unwrap_or(&shape.mesh).clone();
                found.extend(inverse(&pose).map(|_| PlacedMesh { mesh, pose, material }));
            }
            let below = node.children.iter().rev().filter(|child| core[**child].prototype.operand_of.is_none());
            unvisited.extend(below.filter(|child| is_present(**child)).map(|child| (*child, space, color)));
        }
        Some(found)
    }
}

/// The clips at and above a node. Those above a `<csg>` cut its result, and not each operand.
fn planes_over(core: &Core, node: NodeId, fit: Affine3A) -> Vec<(Vec3, f32)> {
    let (mut planes, mut to_clip) = (Vec::new(), fit);
    for id in core.nodes().ancestors(node).take_while(|id| core.inherited(*id).is_clipped) {
        let above = &core[id];
        for data in above.part_data() {
            let PartData::Clip(plane) = data else { continue };
            let normal = to_clip.matrix3.transpose() * plane.normal;
            let offset = plane.offset - plane.normal.dot(to_clip.translation.into());
            let (normal, length) = normal.normalize_and_length();
            // A shape that is flat along the normal lies wholly on one side.
            planes.push((normal, (offset / length.max(f32::MIN_POSITIVE)).clamp(-1e30, 1e30)));
        }
        if above.prototype.operand_of.is_some() {
            break;
        }
        to_clip = core.inner_pose(id) * to_clip;
    }
    planes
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
