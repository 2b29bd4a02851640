//! Shares a rig's surfaces out among its nodes, so that each node can be picked, tinted and hidden by itself. A skin is
//! split among its joints: each triangle goes to the joint that pulls it most.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Affine3A;
use rustc_hash::FxHashMap;

use super::{Moment, Pose, Primitive, Rig, RigNode, Target};
use crate::mesh::{Mesh, Topology, inverse};

pub struct Segment {
    /// The node that shows the segment.
    pub owner: usize,
    /// The node that holds the primitives in the file. It differs from the owner for a skin.
    pub source: usize,
    /// In the owner's space.
    pub rest: Arc<Mesh>,
    /// Whether the mesh can come to differ from `rest`.
    pub can_change: bool,
    primitives: Vec<Arc<Primitive>>,
}

impl Rig {
    /// Sorted by owner.
    pub fn segments(&self) -> &[Segment] {
        self.segments.get_or_init(|| {
            let (pose, spaces) = (self.pose_at(&Moment::default()), self.rest_spaces());
            let animated_materials = self.animated_materials();
            let mut rigid_meshes = FxHashMap::default();
            let mut segments = Vec::new();
            for (source, node) in self.nodes.iter().enumerate().filter(|(_, node)| !node.primitives.is_empty()) {
                for (owner, primitives) in split(source, node) {
                    let can_change = primitives.iter().any(|primitive| {
                        let mut pulls = primitive.influences.iter().filter(|it| it.weight != 0.0);
                        !primitive.targets.is_empty()
                            || primitive.material.is_some_and(|material| animated_materials[material])
                            || !node.joints.is_empty() && pulls.any(|it| node.joints[it.joint as usize].node != owner)
                    });
                    let mut segment = Segment { owner, source, rest: crate::mesh::cube(), can_change, primitives };
                    let rest = || Arc::new(self.mesh_of(&segment, &pose, &spaces));
                    // Nodes that show the same mesh unchanged share it, and are drawn together.
                    let is_plain = !can_change && node.joints.is_empty() && node.instances == [Affine3A::IDENTITY];
                    segment.rest = match is_plain {
                        true => rigid_meshes.entry(Arc::as_ptr(&node.primitives[0])).or_insert_with(rest).clone(),
                        false => rest(),
                    };
                    segments.push(segment);
                }
            }
            segments.sort_by_key(|segment| segment.owner);
            segments
        })
    }

    /// A segment's mesh in its owner's space. `spaces` are as [`Rig::spaces`] gives them.
    pub fn mesh_of(&self, segment: &Segment, pose: &Pose, spaces: &[Affine3A]) -> Mesh {
        let to_owner = inverse(&spaces[segment.owner]).unwrap_or(Affine3A::ZERO);
        let space_of = |node| if node == segment.owner { Affine3A::IDENTITY } else { to_owner * spaces[node] };
        Mesh::joined(self.surfaces(segment.source, &segment.primitives, pose, space_of))
    }

    /// For each material, whether an animation changes it.
    fn animated_materials(&self) -> Vec<bool> {
        let mut is_animated = vec![false; self.materials.len()];
        for channel in self.animations.iter().flat_map(|animation| &animation.channels) {
            if let Target::Material(material, _) = channel.target {
                is_animated[material] = true;
            }
        }
        is_animated
    }
}

/// A node's primitives, or pieces of them, by the node that is to show them.
fn split(index: usize, node: &RigNode) -> BTreeMap<usize, Vec<Arc<Primitive>>> {
    if node.joints.is_empty() {
        return [(index, node.primitives.clone())].into();
    }
    let mut by_owner = BTreeMap::<_, Vec<_>>::new();
    for primitive in &node.primitives {
        let corners = match primitive.mesh.strokes.first().map_or(Topology::Triangles, |strokes| strokes.topology) {
            Topology::Points => 1,
            Topology::Lines => 2,
            Topology::Triangles => 3,
        };
        let mut by_joint = BTreeMap::<_, Vec<u32>>::new();
        for face in primitive.mesh.indices().chunks(corners) {
            by_joint.entry(strongest_joint(primitive, face)).or_default().extend(face);
        }
        for (joint, indices) in by_joint {
            let mut used = indices.clone();
            used.sort_unstable();
            used.dedup();
            let indices = indices.iter().map(|index| used.partition_point(|it| it < index) as u32).collect();
            by_owner.entry(node.joints[joint].node).or_default().push(Arc::new(primitive.of_vertices(&used, indices)));
        }
    }
    by_owner
}

fn strongest_joint(primitive: &Primitive, vertices: &[u32]) -> usize {
    let mut pulls = BTreeMap::<u16, f32>::new();
    for influence in vertices.iter().flat_map(|vertex| primitive.influences_on(*vertex as usize)) {
        *pulls.entry(influence.joint).or_default() += influence.weight;
    }
    pulls.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(joint, _)| joint.into())
}
