//! Shapes as instances of their meshes. Plain opaque ones stay in buffers, of which only those that
//! changed are uploaded. The rest are loose: they are sorted and sent whenever the picture is drawn.

use std::collections::BTreeMap;
use std::sync::Arc;

use parry3d::bounding_volume::BoundingVolume;
use rustc_hash::FxHashMap;

use super::gl::{Buffer, Gl};
use super::instance::{Instance, Linearized};
use crate::mesh::{Aabb, Coverage, Mesh};
use crate::scene::{Look, Shader, Texture};
use crate::world::{Drawn, NodeId, ShapeId, State};

/// Instances in one buffer: the most that one moved shape causes to be uploaded.
const CHUNK: usize = 4096;

/// What instances must have in common to be drawn in one call.
#[derive(Clone)]
pub struct Kind {
    pub mesh: Arc<Mesh>,
    pub texture: Option<Arc<Texture>>,
    pub is_mirrored: bool,
}

type KindKey = (*const Mesh, Option<*const Texture>, bool);

impl Kind {
    pub fn plain(mesh: Arc<Mesh>) -> Self {
        Self { mesh, texture: None, is_mirrored: false }
    }

    fn of(drawn: &Drawn) -> Self {
        Self { mesh: drawn.mesh.clone(), texture: drawn.shape.look.texture.clone(), is_mirrored: key_of(drawn).2 }
    }

    pub fn key(&self) -> KindKey {
        (Arc::as_ptr(&self.mesh), self.texture.as_ref().map(Arc::as_ptr), self.is_mirrored)
    }
}

fn key_of(drawn: &Drawn) -> KindKey {
    (
        Arc::as_ptr(drawn.mesh),
        drawn.shape.look.texture.as_ref().map(Arc::as_ptr),
        drawn.pose.matrix3.determinant() < 0.0,
    )
}

fn is_loose(drawn: &Drawn) -> bool {
    let Look { texture, shader, .. } = &drawn.shape.look;
    let blends = |material: &Arc<crate::mesh::Material>| material.coverage == Coverage::Blended;
    shader.is_some()
        || drawn.color.is_some_and(|color| color.alpha() < 1.0)
        || texture.as_ref().is_some_and(|texture| texture.map.image.has_alpha)
        || drawn.mesh.materials().any(blends)
}

pub struct Loose {
    pub kind: Kind,
    pub instance: Instance,
    pub bounds: Aabb,
    pub node: NodeId,
    pub shader: Option<Arc<Shader>>,
}

pub struct Chunk {
    pub buffer: Buffer,
    pub count: usize,
    pub bounds: Aabb,
    is_stale: bool,
}

struct Batch {
    kind: Kind,
    instances: Vec<Instance>,
    shapes: Vec<(ShapeId, Aabb)>,
    chunks: Vec<Chunk>,
}

#[derive(Default)]
pub struct Batches {
    /// By a number that rises, so that the order of drawing does not hang on addresses.
    batches: BTreeMap<u64, Batch>,
    numbers: FxHashMap<KindKey, u64>,
    next_number: u64,
    /// For each shape that is not loose, its batch and its index there.
    places: Vec<Option<(u64, usize)>>,
    pub loose: BTreeMap<ShapeId, Loose>,
    /// Around all that casts a shadow.
    pub bounds: Option<Aabb>,
    colors: Linearized,
}

impl Batches {
    /// `None` for `redrawn` means that nothing known about the world still holds. Returns whether anything changed.
    pub fn update(&mut self, gl: &Gl, state: &State, redrawn: Option<Vec<ShapeId>>) -> bool {
        self.places.resize(self.places.len().max(state.shape_slots()), None);
        let redrawn = redrawn.unwrap_or_else(|| (0..self.places.len() as u32).map(ShapeId).collect());
        let is_seen = |drawn: &Drawn| drawn.color.is_none_or(|color| color.alpha() > 0.0);
        redrawn.iter().for_each(|id| self.put(gl, *id, state.seen(*id).filter(is_seen)));
        if !redrawn.is_empty() {
            self.batches.retain(|_, batch| {
                batch.upload();
                !batch.instances.is_empty() || self.numbers.remove(&batch.kind.key()).is_none()
            });
            let loose = self.loose.values().filter(|loose| !loose.instance.is_translucent()).map(|loose| loose.bounds);
            self.bounds = self.chunks().map(|(_, chunk)| chunk.bounds).chain(loose).reduce(|a, b| a.merged(&b));
        }
        !redrawn.is_empty()
    }

    pub fn chunks(&self) -> impl Iterator<Item = (&Kind, &Chunk)> {
        self.batches.values().flat_map(|batch| batch.chunks.iter().map(|chunk| (&batch.kind, chunk)))
    }

    fn put(&mut self, gl: &Gl, id: ShapeId, drawn: Option<Drawn>) {
        self.loose.remove(&id);
        let wanted = drawn.as_ref().filter(|drawn| !is_loose(drawn)).map(|drawn| self.number_of(drawn));
        if let Some((number, index)) = self.places[id.0 as usize].take_if(|(number, _)| Some(*number) != wanted)
            && let Some(moved) = self.batches.get_mut(&number).and_then(|batch| batch.remove(index))
        {
            self.places[moved.0 as usize] = Some((number, index));
        }
        let Some(drawn) = drawn else { return };
        let (instance, bounds) = (Instance::of(&drawn, &mut self.colors), drawn.bounds);
        match wanted.and_then(|number| Some((number, self.batches.get_mut(&number)?))) {
            Some((number, batch)) => {
                let (_, index) = *self.places[id.0 as usize].get_or_insert((number, batch.instances.len()));
                batch.put(gl, index, instance, (id, bounds));
            }
            None => {
                let shader = drawn.shape.look.shader.clone();
                self.loose.insert(id, Loose { kind: Kind::of(&drawn), instance, bounds, node: drawn.node, shader });
            }
        }
    }

    fn number_of(&mut self, drawn: &Drawn) -> u64 {
        *self.numbers.entry(key_of(drawn)).or_insert_with(|| {
            self.next_number += 1;
            let batch = Batch { kind: Kind::of(drawn), instances: Vec::new(), shapes: Vec::new(), chunks: Vec::new() };
            self.batches.insert(self.next_number, batch);
            self.next_number
        })
    }
}

impl Batch {
    fn put(&mut self, gl: &Gl, index: usize, instance: Instance, shape: (ShapeId, Aabb)) {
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

    /// Returns the shape that has moved into the gap.
    fn remove(&mut self, index: usize) -> Option<ShapeId> {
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
