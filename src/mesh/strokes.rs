//! The lines and points of a model. They are drawn, and lie inside the mesh's box, but have no surface to pick, cut or
//! collide with.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Finish, Mesh};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Topology {
    Points,
    Lines,
    Triangles,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Strokes {
    pub topology: Topology,
    /// One vertex for each point, or two for each line.
    pub indices: Vec<u32>,
    /// Strokes that the file gave no normals are drawn unlit.
    pub has_normals: bool,
    pub finish: Finish,
}

/// What one draw call covers.
pub struct Run {
    pub topology: Topology,
    /// A range of [`Mesh::indices`].
    pub indices: Range<usize>,
    pub has_normals: bool,
    pub finish: Finish,
}

impl Mesh {
    /// Whether there is nothing to draw.
    pub fn is_empty(&self) -> bool {
        self.triangles.is_empty() && self.strokes.is_empty()
    }

    /// The corners of all triangles, and then the vertices of all strokes.
    pub fn indices(&self) -> Vec<u32> {
        let strokes = self.strokes.iter().map(|strokes| &strokes.indices[..]);
        [self.triangles.as_flattened()].into_iter().chain(strokes).collect::<Vec<_>>().concat()
    }

    pub fn runs(&self) -> impl Iterator<Item = Run> {
        let faces = self.sections().filter(|section| !section.triangles.is_empty()).map(|section| Run {
            topology: Topology::Triangles,
            indices: 3 * section.triangles.start..3 * section.triangles.end,
            has_normals: true,
            finish: section.finish,
        });
        let strokes = self.strokes.iter().scan(3 * self.triangles.len(), |end, strokes| {
            let Strokes { topology, has_normals, ref indices, ref finish } = *strokes;
            *end += indices.len();
            Some(Run { topology, indices: *end - indices.len()..*end, has_normals, finish: finish.clone() })
        });
        faces.chain(strokes)
    }

    pub fn point_count(&self) -> usize {
        let points = self.strokes.iter().filter(|strokes| strokes.topology == Topology::Points);
        points.map(|points| points.indices.len()).sum()
    }

    /// The width at which points that were scanned from a surface about cover it. A few points stay small.
    pub fn usual_point_size(&self) -> f32 {
        self.bounds.extents().max_element() * (1.5 / (self.point_count() as f32).sqrt()).min(0.01)
    }
}
