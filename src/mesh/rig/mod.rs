//! The parts of a model that can move: its tree of nodes, skins, morph targets and animations. Every index in a rig is
//! in range, and a mesh that it poses has finite positions and unit normals.

mod animation;
mod primitive;
mod segments;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use glam::{Affine3A, Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::{Finish, Material, Mesh};
use crate::snapshot::{shareable, shared};

pub use animation::{Animation, Channel, Interpolation, MaterialFactor, Moment, Target};
pub use primitive::{Influence, MorphTarget, Primitive};
pub use segments::Segment;

#[derive(Default, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Rig {
    /// Converts the file's axes to ours.
    pub axes: Affine3A,
    /// Parents come before their children.
    pub nodes: Vec<RigNode>,
    #[serde(with = "shared")]
    pub materials: Vec<Arc<Material>>,
    pub animations: Vec<Animation>,
    #[serde(skip)]
    segments: OnceLock<Vec<Segment>>,
    /// The mesh that was posed last. Copies that move in step share it, and are drawn together.
    #[serde(skip)]
    latest: Mutex<Option<(Moment, Arc<Mesh>)>>,
}

shareable!(Rig);

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct RigNode {
    pub name: String,
    pub parent: Option<usize>,
    pub rest: NodePose,
    /// The rest pose as the file gives it. Unlike `rest`, it may shear.
    pub matrix: Affine3A,
    #[serde(with = "shared")]
    pub primitives: Vec<Arc<Primitive>>,
    /// Where the primitives are drawn, in the node's space. Most nodes have only the identity.
    pub instances: Vec<Affine3A>,
    /// If there are any, they place the primitives, and the node itself does not.
    pub joints: Vec<Joint>,
    pub camera: Option<Camera>,
    pub lamp: Option<Lamp>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Joint {
    pub node: usize,
    /// From the mesh's space to the joint's, as they stood when the skin was bound.
    pub unbind: Affine3A,
}

/// It looks down its node's -z.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Camera {
    pub opening: Opening,
    pub near: f32,
    pub far: Option<f32>,
}

/// How much a camera sees from bottom to top.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Opening {
    Radians(f32),
    Parallel { height: f32 },
}

/// It points down its node's -z.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Lamp {
    pub beam: Beam,
    /// In linear light.
    pub color: Vec3,
    /// Lux for a parallel beam, and candela for the others.
    pub intensity: f32,
    pub range: Option<f32>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Beam {
    AllAround,
    Cone { half_radians: f32 },
    Parallel,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct NodePose {
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
    /// One for each morph target.
    pub weights: Vec<f32>,
}

impl Default for NodePose {
    fn default() -> Self {
        Self { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE, weights: Vec::new() }
    }
}

impl NodePose {
    /// The nearest pose to `matrix` that does not shear.
    pub fn of(matrix: &Affine3A) -> Self {
        let rigid = super::rigid_part(matrix);
        let along = |axis: usize| (rigid.rotation * Vec3::AXES[axis]).dot(matrix.matrix3.col(axis).into());
        let scale = Vec3::from(std::array::from_fn(along));
        Self { translation: rigid.translation, rotation: rigid.rotation, scale, weights: Vec::new() }
    }

    pub fn matrix(&self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }
}

/// All that animations change in a rig.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    pub nodes: Vec<NodePose>,
    #[serde(with = "shared")]
    pub materials: Vec<Arc<Material>>,
}

impl Rig {
    pub fn new(axes: Affine3A, nodes: Vec<RigNode>, materials: Vec<Arc<Material>>, animations: Vec<Animation>) -> Self {
        Self { axes, nodes, materials, animations, ..Self::default() }
    }

    pub fn has_morph_targets(&self) -> bool {
        self.nodes.iter().any(|node| !node.rest.weights.is_empty())
    }

    /// The transform from each node's space to the file's, given each node's transform to its parent's.
    pub fn spaces(&self, local: impl Fn(usize) -> Affine3A) -> Vec<Affine3A> {
        let mut spaces = Vec::with_capacity(self.nodes.len());
        for (index, node) in self.nodes.iter().enumerate() {
            spaces.push(node.parent.map_or(Affine3A::IDENTITY, |parent| spaces[parent]) * local(index));
        }
        spaces
    }

    pub fn rest_spaces(&self) -> Vec<Affine3A> {
        self.spaces(|index| self.nodes[index].matrix)
    }

    /// The whole model as one mesh, in our axes.
    pub fn mesh_at(&self, moment: Moment) -> Arc<Mesh> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        latest.take_if(|(known, _)| *known != moment);
        let posed = || {
            let pose = self.pose_at(&moment);
            let spaces = self.spaces(|index| match (&self.nodes[index], &pose.nodes[index]) {
                (node, posed) if node.rest == *posed => node.matrix,
                (_, posed) => posed.matrix(),
            });
            let space_of = |node: usize| self.axes * spaces[node];
            let nodes = self.nodes.iter().enumerate();
            let surfaces = nodes.flat_map(|(index, node)| self.surfaces(index, &node.primitives, &pose, space_of));
            let mesh = Arc::new(Mesh::joined(surfaces));
            (moment, mesh)
        };
        latest.get_or_insert_with(posed).1.clone()
    }

    /// Morphs, skins and places primitives of one node. `space_of` gives the transform from a node's space to the one
    /// that is wanted.
    fn surfaces(
        &self,
        index: usize,
        primitives: &[Arc<Primitive>],
        pose: &Pose,
        space_of: impl Fn(usize) -> Affine3A,
    ) -> Vec<(Finish, Mesh)> {
        let placements = self.nodes[index].placements(space_of(index), &space_of);
        let surfaces = primitives.iter().flat_map(|primitive| {
            let finish = primitive.material.map_or(Finish::Plain, |at| Finish::Tinted(pose.materials[at].clone()));
            let weights = &pose.nodes[index].weights;
            placements.iter().map(move |matrices| (finish.clone(), primitive.deformed(weights, matrices)))
        });
        surfaces.collect()
    }
}

impl RigNode {
    /// For each time that the primitives are drawn, the matrices that [`Primitive::deformed`] takes.
    pub fn placements(&self, own_space: Affine3A, space_of: impl Fn(usize) -> Affine3A) -> Vec<Vec<Affine3A>> {
        if self.joints.is_empty() {
            return self.instances.iter().map(|instance| vec![own_space * *instance]).collect();
        }
        vec![self.joints.iter().map(|joint| space_of(joint.node) * joint.unbind).collect()]
    }
}

impl PartialEq for Rig {
    fn eq(&self, other: &Self) -> bool {
        (self.axes, &self.nodes, &self.materials, &self.animations)
            == (other.axes, &other.nodes, &other.materials, &other.animations)
    }
}
