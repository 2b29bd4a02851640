//! Shapes as instances of their meshes. Opaque ones stay in buffers, of which only those that
//! changed are uploaded; translucent ones are sorted from back to front on every frame.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, Mat4, Vec4};
use miniquad::{BufferId, BufferSource, BufferType, BufferUsage, TextureId};
use parry3d::bounding_volume::BoundingVolume;
use rustc_hash::FxHashMap;

use super::{Gl, linear};
use crate::mesh::{Aabb, Mesh};
use crate::world::{Drawn, ShapeId, State, View};

/// Instances in one buffer: the most that one moved shape causes to be uploaded.
const CHUNK: usize = 4096;

/// Three rows of the pose, then colour, ambient, specular with shininess, and emission.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Instance([[f32; 4]; 7]);

impl Instance {
    fn new(pose: Affine3A, [color, ambient, specular, emission]: [Vec4; 4]) -> Self {
        let pose = Mat4::from(pose);
        Self([pose.row(0), pose.row(1), pose.row(2), color, ambient, specular, emission].map(Vec4::into))
    }

    fn of(drawn: &Drawn) -> Self {
        let (material, color) = (&drawn.shape.material, linear(drawn.color));
        let specular = linear(material.specular).with_w(material.shininess);
        Self::new(drawn.pose, [color, material.ambient.map_or(color, linear), specular, linear(material.emission)])
    }

    pub fn matte(pose: Affine3A, color: Vec4) -> Self {
        Self::new(pose, [color, color, Vec4::W, Vec4::W])
    }

    pub fn glowing(pose: Affine3A, light: Vec4) -> Self {
        Self::new(pose, [Vec4::W, Vec4::W, Vec4::W, light])
    }
}

/// A buffer of instances, which grows as needed.
#[derive(Default)]
struct InstanceBuffer(Option<(BufferId, usize)>);

impl InstanceBuffer {
    fn upload(&mut self, gl: Gl, instances: &[Instance]) -> BufferId {
        if let Some((outgrown, _)) = self.0.take_if(|(_, room)| *room < instances.len()) {
            gl.delete_buffer(outgrown);
        }
        let room = instances.len().next_power_of_two();
        let (buffer, _) = *self.0.get_or_insert_with(|| {
            (gl.new_buffer(BufferType::VertexBuffer, BufferUsage::Dynamic, BufferSource::empty::<Instance>(room)), room)
        });
        gl.buffer_update(buffer, BufferSource::slice(instances));
        buffer
    }

    fn delete(&mut self, gl: Gl) {
        self.0.take().into_iter().for_each(|(buffer, _)| gl.delete_buffer(buffer));
    }
}

#[derive(Default)]
struct Chunk {
    buffer: InstanceBuffer,
    bounds: Option<Aabb>,
    is_stale: bool,
}

/// A mesh on the graphics card, with its opaque instances.
struct Batch {
    mesh: Arc<Mesh>,
    /// Positions, normals and indices.
    buffers: [BufferId; 3],
    instances: Vec<Instance>,
    shapes: Vec<(ShapeId, Aabb)>,
    chunks: Vec<Chunk>,
}

#[derive(Default)]
pub struct Batches {
    /// By a number that rises, so that the order of drawing does not hang on addresses.
    batches: BTreeMap<u64, Batch>,
    numbers: FxHashMap<*const Mesh, u64>,
    next_number: u64,
    /// For each opaque shape, its batch and its index there.
    places: Vec<Option<(u64, usize)>>,
    translucent: BTreeMap<ShapeId, (Arc<Mesh>, Instance, Aabb)>,
    scratch: InstanceBuffer,
    bounds: Option<Aabb>,
}

impl Batches {
    /// `None` for `redrawn` means that nothing known about the world still holds. Returns whether anything changed.
    pub fn update(&mut self, gl: Gl, state: &State, redrawn: Option<&[ShapeId]>) -> bool {
        let everything: Vec<_> = redrawn.map_or_else(
            || (0..self.places.len().max(state.shape_slots()) as u32).map(ShapeId).collect(),
            |_| Vec::new(),
        );
        let redrawn = redrawn.unwrap_or(&everything);
        if redrawn.is_empty() {
            return false;
        }
        self.places.resize(self.places.len().max(state.shape_slots()), None);
        redrawn.iter().for_each(|id| self.put(gl, *id, state.drawn(*id).filter(|drawn| drawn.color.alpha() > 0.0)));
        self.batches.values_mut().for_each(|batch| batch.upload(gl));
        self.batches.retain(|_, batch| {
            let is_needed = Arc::strong_count(&batch.mesh) > 1;
            if !is_needed {
                self.numbers.remove(&Arc::as_ptr(&batch.mesh));
                batch.buffers.into_iter().for_each(|buffer| gl.delete_buffer(buffer));
                batch.chunks.iter_mut().for_each(|chunk| chunk.buffer.delete(gl));
            }
            is_needed
        });
        self.bounds = self
            .batches
            .values()
            .flat_map(|batch| &batch.chunks)
            .filter_map(|chunk| chunk.bounds)
            .reduce(|a, b| a.merged(&b));
        true
    }

    /// Around all that is opaque.
    pub fn bounds(&self) -> Option<Aabb> {
        self.bounds
    }

    fn put(&mut self, gl: Gl, id: ShapeId, drawn: Option<Drawn>) {
        self.translucent.remove(&id);
        let wanted = drawn
            .as_ref()
            .filter(|drawn| drawn.color.alpha() >= 1.0)
            .map(|drawn| self.number_of(gl, &drawn.shape.mesh));
        if let Some((number, index)) = self.places[id.0 as usize].take_if(|(number, _)| Some(*number) != wanted)
            && let Some(moved) = self.batches.get_mut(&number).and_then(|batch| batch.remove(index))
        {
            self.places[moved.0 as usize] = Some((number, index));
        }
        let Some(drawn) = drawn else { return };
        match wanted.and_then(|number| Some((number, self.batches.get_mut(&number)?))) {
            Some((number, batch)) => {
                let (_, index) = *self.places[id.0 as usize].get_or_insert((number, batch.instances.len()));
                batch.put(index, id, &drawn);
            }
            None => _ = self.translucent.insert(id, (drawn.shape.mesh.clone(), Instance::of(&drawn), drawn.bounds)),
        }
    }

    fn number_of(&mut self, gl: Gl, mesh: &Arc<Mesh>) -> u64 {
        *self.numbers.entry(Arc::as_ptr(mesh)).or_insert_with(|| {
            self.next_number += 1;
            self.batches.insert(self.next_number, Batch::new(gl, mesh));
            self.next_number
        })
    }

    pub fn draw_opaque(&self, gl: Gl, textures: &[TextureId]) {
        for batch in self.batches.values() {
            for (instances, chunk) in batch.instances.chunks(CHUNK).zip(&batch.chunks) {
                chunk.buffer.0.inspect(|(buffer, _)| batch.draw(gl, *buffer, instances.len(), textures));
            }
        }
    }

    pub fn draw_translucent(&mut self, gl: Gl, view: &View, textures: &[TextureId]) {
        let mut sorted: Vec<_> = self.translucent.values().cloned().collect();
        sorted.sort_by(|a, b| b.2.center().dot(view.forward()).total_cmp(&a.2.center().dot(view.forward())));
        for run in sorted.chunk_by(|a, b| Arc::ptr_eq(&a.0, &b.0)) {
            self.draw_once(gl, &run[0].0, &run.iter().map(|shape| shape.1).collect::<Vec<_>>(), textures);
        }
    }

    /// Draws instances that are not kept.
    pub fn draw_once(&mut self, gl: Gl, mesh: &Arc<Mesh>, instances: &[Instance], textures: &[TextureId]) {
        let (number, buffer) = (self.number_of(gl, mesh), self.scratch.upload(gl, instances));
        self.batches[&number].draw(gl, buffer, instances.len(), textures);
    }
}

impl Batch {
    fn new(gl: Gl, mesh: &Arc<Mesh>) -> Self {
        let sources = [
            (BufferType::VertexBuffer, BufferSource::slice(&mesh.positions)),
            (BufferType::VertexBuffer, BufferSource::slice(&mesh.normals)),
            (BufferType::IndexBuffer, BufferSource::slice(mesh.triangles.as_flattened())),
        ];
        let buffers = sources.map(|(kind, source)| gl.new_buffer(kind, BufferUsage::Immutable, source));
        Self { mesh: mesh.clone(), buffers, instances: Vec::new(), shapes: Vec::new(), chunks: Vec::new() }
    }

    fn put(&mut self, index: usize, id: ShapeId, drawn: &Drawn) {
        let instance = Instance::of(drawn);
        if index == self.instances.len() {
            self.instances.push(instance);
            self.shapes.push((id, drawn.bounds));
            self.chunks.resize_with(self.chunks.len().max(index / CHUNK + 1), Chunk::default);
        } else if self.instances[index] == instance {
            return;
        }
        (self.instances[index], self.shapes[index], self.chunks[index / CHUNK].is_stale) =
            (instance, (id, drawn.bounds), true);
    }

    /// Returns the shape that has moved into the gap.
    fn remove(&mut self, index: usize) -> Option<ShapeId> {
        self.instances.swap_remove(index);
        self.shapes.swap_remove(index);
        [index, self.instances.len()].into_iter().for_each(|changed| self.chunks[changed / CHUNK].is_stale = true);
        self.shapes.get(index).map(|(id, _)| *id)
    }

    fn upload(&mut self, gl: Gl) {
        for (number, chunk) in self.chunks.iter_mut().enumerate().filter(|(_, chunk)| chunk.is_stale) {
            let range = (number * CHUNK).min(self.instances.len())..((number + 1) * CHUNK).min(self.instances.len());
            (chunk.bounds, chunk.is_stale) =
                (self.shapes[range.clone()].iter().map(|(_, bounds)| *bounds).reduce(|a, b| a.merged(&b)), false);
            if !range.is_empty() {
                chunk.buffer.upload(gl, &self.instances[range]);
            }
        }
    }

    fn draw(&self, gl: Gl, instances: BufferId, count: usize, textures: &[TextureId]) {
        let [positions, normals, indices] = self.buffers;
        gl.apply_bindings_from_slice(&[positions, normals, instances], indices, textures);
        gl.draw(0, self.mesh.triangles.len() as i32 * 3, count as i32);
    }
}
