//! The particles and springs inside VC's `<graph>`.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::surfaces::count;
use crate::scene::vocabulary::{AttributeSpec, element};
use crate::snapshot::shareable;

element! {
    /// VC: the particles of a graph.
    pub mod tabparticle("tabparticle") {
        ..count::ALL;
    }
    .holding(&[&[Tag::Particle]])
}

element! {
    /// VC: one particle. Its node has its place as the property `particle_INDEX`.
    pub mod particle("particle") {
        /// The number that edges, faces and scripts know it by.
        INDEX("index", Int): f64;
        /// A coordinate.
        X("x"): f32 = "0";
        /// A coordinate.
        Y("y"): f32 = "0";
        /// A coordinate.
        Z("z"): f32 = "0";
        /// Of its velocity.
        DX("dx"): f32 = "0";
        /// Likewise.
        DY("dy"): f32 = "0";
        /// Likewise.
        DZ("dz"): f32 = "0";
        /// Its mass.
        M("m", Positive): f32 = "1";
        /// The force against its motion, for each metre a second.
        DAMP("damp", Size): f32 = "0";
        /// False pins it to its node.
        UPDATABLE("updatable"): bool = "true";
    }
}

element! {
    /// VC: the springs of a graph.
    pub mod tabedge("tabedge") {
        ..count::ALL;
    }
    .holding(&[&[Tag::Edge]])
}

element! {
    /// VC: a spring between two particles.
    pub mod edge("edge") {
        /// A label for whoever reads the file.
        _INDEX("index"): Option<i64>;
        /// One particle.
        INI("ini", Int): f64;
        /// The other.
        END("end", Int): f64;
        /// Its stiffness, in newtons per metre.
        K("k", Size): f32 = "100";
        /// Its length at rest; by default as written.
        REST_LENGTH("lIni", Size): Option<f32>;
        /// The length that it cannot be stretched past.
        MAX_LENGTH("lMax", Size): Option<f32>;
    }
}

/// A `<graph>`, in its node's space.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct SpringMesh {
    pub particles: Vec<Particle>,
    pub edges: Vec<Edge>,
    pub faces: Vec<[u32; 3]>,
}

shareable!(SpringMesh);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Particle {
    pub index: i64,
    pub position: Vec3,
    pub velocity: Vec3,
    pub mass: f32,
    pub damping: f32,
    pub is_free: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub ends: [usize; 2],
    pub stiffness: f32,
    pub rest: f32,
    pub longest: f32,
}

impl SpringMesh {
    /// The position in `particles`, which are sorted by `index`.
    pub fn find(&self, index: i64) -> Option<usize> {
        self.particles.binary_search_by_key(&index, |particle| particle.index).ok()
    }

    pub fn mesh(&self, positions: Vec<Vec3>) -> crate::mesh::Mesh {
        if !self.faces.is_empty() {
            return crate::mesh::Mesh::smooth(positions, self.faces.clone());
        }
        let mean_length = self.edges.iter().map(|edge| edge.rest).sum::<f32>() / self.edges.len().max(1) as f32;
        crate::mesh::rods(self.edges.iter().map(|edge| edge.ends.map(|end| positions[end])), mean_length * 0.04)
    }
}

/// What one attribute of a `<particle>` reads and sets. An axis counts from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ParticleProperty {
    Position(usize),
    Velocity(usize),
    Mass,
    Damping,
    IsFree,
}

impl ParticleProperty {
    /// `None` for `index`, which only identifies the particle.
    pub fn of(attribute: &AttributeSpec) -> Option<Self> {
        use particle::{DAMP, DX, DY, DZ, M, UPDATABLE, X, Y, Z};
        let all = [
            (X.spec, Self::Position(0)),
            (Y.spec, Self::Position(1)),
            (Z.spec, Self::Position(2)),
            (DX.spec, Self::Velocity(0)),
            (DY.spec, Self::Velocity(1)),
            (DZ.spec, Self::Velocity(2)),
            (M.spec, Self::Mass),
            (DAMP.spec, Self::Damping),
            (UPDATABLE.spec, Self::IsFree),
        ];
        all.into_iter().find(|(spec, _)| *spec == attribute).map(|(_, property)| property)
    }
}
