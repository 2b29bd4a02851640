//! The shapes that one camera or light sees, each with the detail that its size calls for. Plain opaque shapes are grouped
//! into buffers of instances, and only the buffers that have changed are uploaded.

use std::collections::BTreeMap;
use std::rc::Rc;

use glam::{Mat4, Vec3, Vec4};
use parry3d::bounding_volume::BoundingVolume;

use super::gl::{Buffer, Gl};
use super::shapes::{DrawKey, Purpose, Shape, Shapes};
use crate::mesh::Aabb;
use crate::world::{Layer, PartId};

/// The number of instances in one buffer, and so the most that one moved shape causes to be uploaded.
const CHUNK: usize = 4096;
/// The numbers of segments that a round shape may be drawn with, beside its own.
const SEGMENTS: [u32; 7] = [8, 12, 16, 24, 32, 48, 64];
/// An edge may stray this many pixels from the true outline.
const TOLERANCE: f32 = 0.4;
/// Up to this radius in pixels, a plain sphere is one square. Its triangles would be only a few pixels each.
const LARGEST_BALL: f32 = 24.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Own,
    Segments(u32),
    /// See `shaders/ball.vert`.
    Ball,
}

/// How large things are in a picture.
#[derive(Clone, Copy, PartialEq)]
pub struct Scale {
    /// The row of the matrix that gives a point's clip-space `w`.
    depth: Vec4,
    /// The pixels in a metre where `w` is 1.
    pixels: f32,
}

impl Scale {
    pub fn of(view: &Mat4, projection: &Mat4, height: u32) -> Self {
        Self { depth: (*projection * *view).row(3), pixels: projection.y_axis.y.abs() * height as f32 / 2.0 }
    }

    /// The smallest `w` of any point in the box.
    fn nearest(&self, bounds: &Aabb) -> f32 {
        self.depth.dot(bounds.center().extend(1.0)) - self.depth.truncate().abs().dot(bounds.half_extents())
    }

    /// Whether the rays to all of a shape are nearly parallel.
    fn is_far_from(&self, shape: &Shape) -> bool {
        self.depth.truncate() == Vec3::ZERO || shape.radius < 0.05 * self.nearest(&shape.bounds)
    }

    fn radius_of(&self, shape: &Shape) -> f32 {
        shape.radius * self.pixels / self.nearest(&shape.bounds).max(1e-9)
    }
}

/// What decides which shapes are listed.
#[derive(Clone, PartialEq)]
pub struct Sight {
    pub layer: Layer,
    pub purpose: Purpose,
    /// What lies wholly behind one of these is left out.
    pub planes: Vec<Vec4>,
    /// The scale of this picture or shadow map, and then the camera's. The smaller decides a shape's detail, since a
    /// shape that is finer in a light's map than in the picture would shadow itself.
    pub scales: [Scale; 2],
    /// A box around the eye and the near plane. A solid that overlaps it may be clipped open, and show its inside.
    pub near: Aabb,
}

/// The six planes around what a matrix projects, facing inward.
pub fn frustum(to_clip: &Mat4) -> Vec<Vec4> {
    (0..3).flat_map(|axis| [1.0, -1.0].map(|side| to_clip.row(3) + side * to_clip.row(axis))).collect()
}

impl Sight {
    fn detail(&self, shape: &Shape) -> Detail {
        let Some((_, own)) = shape.draw_key.mesh.round.filter(|_| !shape.moves_vertices()) else { return Detail::Own };
        let radii = self.scales.map(|scale| scale.radius_of(shape));
        if radii[1] <= LARGEST_BALL
            && shape.is_plain_sphere()
            && self.scales.iter().all(|scale| scale.is_far_from(shape))
        {
            return Detail::Ball;
        }
        // A side of a polygon of n strays about π²r / 2n² from its circle.
        let needed = std::f32::consts::PI * (radii[0].min(radii[1]) / (2.0 * TOLERANCE)).sqrt();
        let enough = SEGMENTS.into_iter().find(|segments| *segments as f32 >= needed);
        enough.filter(|segments| *segments < own).map_or(Detail::Own, Detail::Segments)
    }
}

/// A shape that is sorted, or drawn with a shader of its own.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub id: PartId,
    pub shape: &'a Shape,
    pub detail: Detail,
}

pub struct Chunk {
    pub buffer: Buffer,
    pub ids: Vec<PartId>,
    /// Its shapes overlap [`Sight::near`].
    pub is_near: bool,
}

struct Group {
    draw_key: Rc<DrawKey>,
    ids: Vec<PartId>,
    chunks: Vec<Chunk>,
}

#[derive(Default)]
pub struct DrawList {
    /// By the number of their key, their detail, and whether they overlap [`Sight::near`].
    groups: BTreeMap<(u64, Detail, bool), Group>,
    unbatched: Vec<(PartId, Detail)>,
    /// The sight and the revision of the shapes that it was made for.
    made_for: Option<(Sight, u64)>,
}

impl DrawList {
    /// Returns whether it now holds other shapes, or any that have changed.
    pub fn update(&mut self, gl: &Gl, shapes: &Shapes, sight: Sight) -> bool {
        let seen = self.made_for.as_ref().map_or(0, |(_, revision)| *revision);
        if self.made_for.as_ref().is_some_and(|(last, _)| *last == sight && seen == shapes.revision) {
            return false;
        }
        let mut unbatched = Vec::new();
        for id in shapes.within(&sight.planes, sight.layer, sight.purpose) {
            let (shape, detail) = (shapes.get(id), sight.detail(shapes.get(id)));
            if shape.shader.is_some() || shape.is_blended() {
                unbatched.push((id, detail));
                continue;
            }
            let group = || Group { draw_key: shape.draw_key.clone(), ids: Vec::new(), chunks: Vec::new() };
            let key = (shape.draw_key.number, detail, sight.near.intersects(&shape.bounds));
            self.groups.entry(key).or_insert_with(group).ids.push(id);
        }
        let mut has_changed =
            unbatched != self.unbatched || unbatched.iter().any(|(id, _)| shapes.get(*id).revision > seen);
        self.groups.retain(|&(.., is_near), group| {
            // With the nearest first, what they hide is not shaded. A longer list would be uploaded whole at each move.
            if group.ids.len() <= CHUNK && sight.purpose == Purpose::Seeing {
                group.ids.sort_by_cached_key(|id| sight.scales[0].nearest(&shapes.get(*id).bounds).max(0.0).to_bits());
            }
            has_changed |= group.upload(gl, shapes, seen, is_near);
            !group.chunks.is_empty()
        });
        (self.unbatched, self.made_for) = (unbatched, Some((sight, shapes.revision)));
        has_changed
    }

    pub fn chunks(&self) -> impl Iterator<Item = (&DrawKey, Detail, &Chunk)> {
        let groups = self.groups.iter();
        groups.flat_map(|((_, detail, _), group)| group.chunks.iter().map(|chunk| (&*group.draw_key, *detail, chunk)))
    }

    pub fn unbatched<'a>(&self, shapes: &'a Shapes) -> impl Iterator<Item = Listed<'a>> {
        self.unbatched.iter().map(|&(id, detail)| Listed { id, shape: shapes.get(id), detail })
    }
}

impl Group {
    /// Moves `ids` into the chunks. Returns whether any chunk has changed.
    fn upload(&mut self, gl: &Gl, shapes: &Shapes, seen: u64, is_near: bool) -> bool {
        let count = self.ids.len().div_ceil(CHUNK);
        let mut has_changed = count != self.chunks.len();
        self.chunks.resize_with(count, || Chunk { buffer: Buffer::new(gl), ids: Vec::new(), is_near });
        for (chunk, ids) in self.chunks.iter_mut().zip(self.ids.chunks(CHUNK)) {
            let listed = || ids.iter().map(|id| shapes.get(*id));
            if chunk.ids != ids || listed().any(|shape| shape.revision > seen) {
                chunk.buffer.replace(&listed().map(|shape| shape.instance).collect::<Vec<_>>());
                ids.clone_into(&mut chunk.ids);
                has_changed = true;
            }
        }
        self.ids.clear();
        has_changed
    }
}
