//! The vertices and faces that a VC shape lists inside itself.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::scene::vocabulary::{attributes, element};
use crate::snapshot::shareable;

attributes! {
    /// Shared by the elements that hold a list.
    pub mod count {
        /// How many; checked against those written.
        SIZE("size", Int): Option<f64>;
    }
}

element! {
    /// VC: the vertices of a shape.
    pub mod tabvertex("tabvertex") {
        ..count::ALL;
    }
    .holding(&[&[Tag::Vertex, Tag::VertexCoordinate]])
}

element! {
    /// VC: one vertex.
    pub mod vertex("vertex") {
        /// The number that faces know it by; by default one more than the last.
        INDEX("index", Int): Option<f64>;
        /// A coordinate.
        X("x"): f64 = "0";
        /// A coordinate.
        Y("y"): f64 = "0";
        /// A coordinate.
        Z("z"): f64 = "0";
    }
}

element! {
    /// VC: the faces of a shape.
    pub mod tabface("tabface") {
        ..count::ALL;
    }
    .holding(&[&[Tag::Face, Tag::VertexIndex]])
}

element! {
    /// VC: holds the numbers of three vertices, or of more around a convex face.
    pub mod face("face") {
        /// A label for whoever reads the file.
        _INDEX("index"): Option<i64>;
    }
    .with_text()
}

element! {
    /// VC: many vertices at once.
    pub mod vertex_coordinate("vertexCoordinate") {
        /// x, y and z of each.
        POINT("point"): Vec<f64>;
        ..count::ALL;
    }
}

element! {
    /// VC: many faces at once.
    pub mod vertex_index("vertexIndex") {
        /// Three vertex numbers, from 1, for each.
        INDEX("index"): Vec<f64>;
        ..count::ALL;
    }
}

/// The corners and faces of a `<subdivision>` at level 0.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct ControlMesh {
    pub positions: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
}

shareable!(ControlMesh);
