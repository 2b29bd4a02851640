//! Groups shapes into instanced batches. Plain opaque shapes stay in GPU buffers, and only the buffers that changed are
//! uploaded. The other shapes are unbatched: they are sorted and uploaded each time the picture is drawn.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use parry3d::bounding_volume::BoundingVolume;
use rustc_hash::FxHashMap;

use super::gl::{Buffer, Gl};
use super::instance::{Instance, LinearColorCache};
use crate::mesh::{Aabb, Mesh, inverse};
use crate::scene::{Look, Shader, Texture};
use crate::value::Color;
use crate::world::{Drawn, NodeId, PartId, State};

/// The number of instances in one buffer, and so the most that one moved shape causes to be uploaded.
const CHUNK: usize = 4096;

/// What instances must have in common to be drawn in one call.
#[derive(Clone)]
pub struct DrawKey {
    pub mesh: Arc<Mesh>,
    pub texture: Option<Arc<Texture>>,
    pub is_mirrored: bool,
    /// Of faces in one plane, the one with the highest bias shows.
    pub depth_bias: u8,
    /// In metres.
    pub point_size: Option<f32>,
}

type DrawKeyId = (*const Mesh, Option<*const Texture>, bool, Option<u32>);

impl DrawKey {
    pub fn plain(mesh: Arc<Mesh>) -> Self {
        Self { mesh, texture: None, is_mirrored: false, depth_bias: 0, point_size: None }
    }

    fn of(drawn: &Drawn) -> Self {
        // Text lies on a poster, and a poster on a wall.
        let depth_bias = if drawn.shape.is_text { 2 } else { drawn.mesh.is_flat().into() };
        let (mesh, texture) = (drawn.mesh.clone(), drawn.shape.look.texture.clone());
        Self { mesh, texture, is_mirrored: key_of(drawn).2, depth_bias, point_size: drawn.shape.point_size }
    }

    pub fn key(&self) -> DrawKeyId {
        (
            Arc::as_ptr(&self.mesh),
            self.texture.as_ref().map(Arc::as_ptr),
            self.is_mirrored,
            self.point_size.map(f32::to_bits),
        )
    }
}

fn key_of(drawn: &Drawn) -> DrawKeyId {
    (
        Arc::as_ptr(drawn.mesh),
        drawn.shape.look.texture.as_ref().map(Arc::as_ptr),
        drawn.pose.matrix3.determinant() < 0.0,
        drawn.shape.point_size.map(f32::to_bits),
    )
}

/// Whether a shape needs sorting or its own shader, which keeps it out of the batches.
fn needs_own_draw(drawn: &Drawn) -> bool {
    let Look { texture, shader, .. } = &drawn.shape.look;
    shader.is_some() || drawn.alpha() < 1.0 || has_blended_faces(drawn.mesh, texture)
}

fn has_blended_faces(mesh: &Mesh, texture: &Option<Arc<Texture>>) -> bool {
    texture.as_ref().is_some_and(|texture| texture.map.image.has_alpha)
        || mesh.materials().any(|material| material.is_see_through())
}

/// A sky is a shape around the camera that shines by itself. Its shadow would cover the whole scene.
fn is_sky(drawn: &Drawn, eye: Vec3) -> bool {
    let (look, mesh) = (&drawn.shape.look, drawn.mesh);
    let shines = || {
        !look.is_lit
            || look.emission != Color::BLACK
            || look.shader.as_ref().is_some_and(|shader| shader.fragment.is_some())
            || mesh.materials().map(|it| it.is_unlit || it.emission != Vec3::ZERO).reduce(|a, b| a && b) == Some(true)
    };
    drawn.bounds.contains_local_point(eye)
        && inverse(&drawn.pose).is_some_and(|to_mesh| mesh.bounds.contains_local_point(to_mesh.transform_point3(eye)))
        && shines()
}

pub struct UnbatchedShape {
    pub draw_key: DrawKey,
    pub instance: Instance,
    pub bounds: Aabb,
    pub node: NodeId,
    pub shader: Option<Arc<Shader>>,
    is_sky: bool,
}

impl UnbatchedShape {
    pub fn casts_shadow(&self) -> bool {
        !self.instance.is_translucent() && !self.is_sky
    }

    /// Whether any of it is drawn with the translucent shapes.
    pub fn is_blended(&self) -> bool {
        self.instance.is_translucent()
            || self.shader.is_none() && has_blended_faces(&self.draw_key.mesh, &self.draw_key.texture)
    }
}

pub struct Chunk {
    pub buffer: Buffer,
    pub count: usize,
    pub bounds: Aabb,
    is_stale: bool,
}

struct Batch {
    draw_key: DrawKey,
    instances: Vec<Instance>,
    shapes: Vec<(PartId, Aabb)>,
    chunks: Vec<Chunk>,
}

#[derive(Default)]
pub struct Batches {
    /// The batches by order of creation, so that the draw order does not depend on addresses.
    batches: BTreeMap<u64, Batch>,
    numbers: FxHashMap<DrawKeyId, u64>,
    next_number: u64,
    /// For each batched shape, its batch's number and its index in that batch.
    slots: Vec<Option<(u64, usize)>>,
    pub unbatched: BTreeMap<PartId, UnbatchedShape>,
    /// The bounds of all shapes that cast a shadow.
    pub bounds: Option<Aabb>,
    colors: LinearColorCache,
    eye: Vec3,
}

impl Batches {
    /// Updates the shapes in `redrawn`, or every shape if it is `None`. Returns whether anything changed.
    pub fn update(&mut self, gl: &Gl, state: &State, redrawn: Option<Vec<PartId>>) -> bool {
        self.slots.resize(self.slots.len().max(state.part_slots()), None);
        let mut redrawn = redrawn.unwrap_or_else(|| (0..self.slots.len() as u32).map(PartId).collect());
        let eye = state.view().pose.translation.into();
        if std::mem::replace(&mut self.eye, eye) != eye {
            redrawn.extend(self.skies_entered_or_left(state));
        }
        let is_visible = |drawn: &Drawn| drawn.alpha() > 0.0;
        redrawn.iter().for_each(|id| self.put(gl, *id, state.seen(*id).filter(is_visible)));
        if !redrawn.is_empty() {
            self.batches.retain(|_, batch| {
                batch.upload();
                !batch.instances.is_empty() || self.numbers.remove(&batch.draw_key.key()).is_none()
            });
            let unbatched =
                self.unbatched.values().filter(|unbatched| unbatched.casts_shadow()).map(|unbatched| unbatched.bounds);
            self.bounds = self.chunks().map(|(_, chunk)| chunk.bounds).chain(unbatched).reduce(|a, b| a.merged(&b));
        }
        !redrawn.is_empty()
    }

    fn skies_entered_or_left(&self, state: &State) -> impl Iterator<Item = PartId> {
        let chunks = self.batches.values().flat_map(|batch| batch.chunks.iter().zip(batch.shapes.chunks(CHUNK)));
        let around = chunks.filter(|(chunk, _)| chunk.bounds.contains_local_point(self.eye));
        let batched = around.flat_map(|(_, shapes)| shapes).map(|(id, bounds)| (*id, bounds, false));
        batched
            .chain(self.unbatched.iter().map(|(id, shape)| (*id, &shape.bounds, shape.is_sky)))
            .filter(|(_, bounds, was_sky)| *was_sky || bounds.contains_local_point(self.eye))
            .filter(|(id, _, was_sky)| state.seen(*id).is_some_and(|drawn| is_sky(&drawn, self.eye) != *was_sky))
            .map(|(id, ..)| id)
    }

    pub fn chunks(&self) -> impl Iterator<Item = (&DrawKey, &Chunk)> {
        self.batches.values().flat_map(|batch| batch.chunks.iter().map(|chunk| (&batch.draw_key, chunk)))
    }

    fn put(&mut self, gl: &Gl, id: PartId, drawn: Option<Drawn>) {
        self.unbatched.remove(&id);
        let is_sky = drawn.as_ref().is_some_and(|drawn| is_sky(drawn, self.eye));
        let wanted =
            drawn.as_ref().filter(|drawn| !is_sky && !needs_own_draw(drawn)).map(|drawn| self.number_of(drawn));
        if let Some((number, index)) = self.slots[id.0 as usize].take_if(|(number, _)| Some(*number) != wanted)
            && let Some(moved) = self.batches.get_mut(&number).and_then(|batch| batch.remove(index))
        {
            self.slots[moved.0 as usize] = Some((number, index));
        }
        let Some(drawn) = drawn else { return };
        let (instance, bounds) = (Instance::of(&drawn, &mut self.colors), drawn.bounds);
        match wanted.and_then(|number| Some((number, self.batches.get_mut(&number)?))) {
            Some((number, batch)) => {
                let (_, index) = *self.slots[id.0 as usize].get_or_insert((number, batch.instances.len()));
                batch.put(gl, index, instance, (id, bounds));
            }
            None => {
                let shader = drawn.shape.look.shader.clone();
                self.unbatched.insert(
                    id,
                    UnbatchedShape {
                        draw_key: DrawKey::of(&drawn),
                        instance,
                        bounds,
                        node: drawn.node,
                        shader,
                        is_sky,
                    },
                );
            }
        }
    }

    fn number_of(&mut self, drawn: &Drawn) -> u64 {
        *self.numbers.entry(key_of(drawn)).or_insert_with(|| {
            self.next_number += 1;
            let batch =
                Batch { draw_key: DrawKey::of(drawn), instances: Vec::new(), shapes: Vec::new(), chunks: Vec::new() };
            self.batches.insert(self.next_number, batch);
            self.next_number
        })
    }
}

impl Batch {
    fn put(&mut self, gl: &Gl, index: usize, instance: Instance, shape: (PartId, Aabb)) {
        if index == self.instances.len() {
            self.instances.push(instance);
            self.shapes.push(shape);
            let chunk = || Chunk { buffer: Buffer::new(gl), count: 0, bounds: shape.1, is_stale: true };
            self.chunks.resize_with(self.chunks.len().max(index / CHUNK + 1), chunk);
        } else if self.instances[index] == instance {
            return;
        }
        (self.instances[index], self.shapes[index], self.chunks[index / CHUNK].is_stale) = (instance, shape, true);
    }

    /// Swap-removes an instance. Returns the shape that moved into the gap.
    fn remove(&mut self, index: usize) -> Option<PartId> {
        self.instances.swap_remove(index);
        self.shapes.swap_remove(index);
        [index, self.instances.len()].into_iter().for_each(|changed| self.chunks[changed / CHUNK].is_stale = true);
        self.shapes.get(index).map(|(id, _)| *id)
    }

    fn upload(&mut self) {
        self.chunks.truncate(self.instances.len().div_ceil(CHUNK));
        let contents = self.instances.chunks(CHUNK).zip(self.shapes.chunks(CHUNK));
        for (chunk, (instances, shapes)) in self.chunks.iter_mut().zip(contents).filter(|(chunk, _)| chunk.is_stale) {
            chunk.buffer.replace(instances);
            chunk.bounds = shapes.iter().fold(shapes[0].1, |all, (_, one)| all.merged(one));
            (chunk.count, chunk.is_stale) = (instances.len(), false);
        }
    }
}
