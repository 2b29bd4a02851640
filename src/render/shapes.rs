//! Every shape that may be drawn, as its instance, with a bounding volume hierarchy to find those in sight. It follows
//! the world by the shapes that have changed.

use std::collections::BTreeSet;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use glam::{Affine3A, Mat3A, Vec3, Vec4};
use parry3d::bounding_volume::BoundingVolume;
use rustc_hash::FxHashMap;

use super::instance::{Instance, LinearColorCache};
use super::motion::{Moment, between};
use super::sources::{Shown, SourceTable};
use crate::mesh::{Aabb, Coverage, Material, Mesh, Round, inverse};
use crate::scene::{Blending, Shader, Texture};
use crate::value::Color;
use crate::world::{Bvh, DirtySet, Drawn, Layer, Leaf, NodeId, PartId, Revision, State};

/// What shapes must have in common to be drawn in one call.
pub struct DrawKey {
    /// Keys are numbered as they are made, so that the draw order does not depend on addresses.
    pub number: u64,
    pub mesh: Arc<Mesh>,
    pub texture: Option<(Arc<Texture>, Shown)>,
    pub is_mirrored: bool,
    pub is_lit: bool,
    pub blending: Blending,
    /// Of faces in one plane, the one with the highest bias shows.
    pub depth_bias: u8,
    /// In metres.
    pub point_size: Option<f32>,
    /// Its back faces cannot be seen from outside.
    pub is_solid: bool,
    /// Its texture or one of its materials lets what is behind it show.
    has_blended_faces: bool,
}

type DrawKeyId = (*const Mesh, Option<(*const Texture, Shown)>, [bool; 2], Blending, Option<u32>);

impl DrawKey {
    pub fn plain(mesh: Arc<Mesh>, is_lit: bool) -> Self {
        let (texture, is_mirrored, blending, point_size) = (None, false, Blending::Normal, None);
        Self {
            number: 0,
            mesh,
            texture,
            is_mirrored,
            is_lit,
            blending,
            depth_bias: 0,
            point_size,
            is_solid: false,
            has_blended_faces: false,
        }
    }
}

pub struct Shape {
    pub node: NodeId,
    pub layer: Layer,
    pub draw_key: Rc<DrawKey>,
    pub instance: Instance,
    pub bounds: Aabb,
    pub shader: Option<Arc<Shader>>,
    /// For a round shape, the radius that its detail is chosen by.
    pub radius: f32,
    /// The value of [`Shapes::revision`] that last changed it.
    pub revision: u64,
    casts_shadow: bool,
    is_sky: bool,
}

impl Shape {
    pub fn is_translucent(&self) -> bool {
        self.instance.is_translucent() || self.draw_key.blending != Blending::Normal
    }

    /// Whether any of it is drawn with the translucent shapes.
    pub fn is_blended(&self) -> bool {
        self.is_translucent() || self.shader.is_none() && self.draw_key.has_blended_faces
    }

    /// Such a shape may reach out of its bounds.
    pub fn moves_vertices(&self) -> bool {
        self.shader.as_ref().is_some_and(|shader| shader.vertex.is_some())
    }

    /// Whether it is an opaque sphere of one colour that is not stretched.
    pub fn is_plain_sphere(&self) -> bool {
        let (key, pose) = (&self.draw_key, self.instance.pose().matrix3);
        let squared = Mat3A::from_diagonal(Vec3::splat(self.radius * self.radius));
        matches!(key.mesh.round, Some((Round::Sphere, _)))
            && key.texture.is_none()
            && self.shader.is_none()
            && !self.is_translucent()
            && self.radius > 0.0
            && (pose.transpose() * pose).abs_diff_eq(squared, 0.02 * squared.x_axis.x)
    }

    fn purposes(&self) -> u8 {
        Purpose::Seeing as u8
            | if self.casts_shadow && !self.is_translucent() && !self.is_sky { Purpose::Shadowing as u8 } else { 0 }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Seeing = 1,
    Shadowing = 2,
}

/// The part of a shape that the hierarchy and the extents need. It is kept apart so that they read little memory.
#[derive(Clone, Copy)]
struct Place {
    purposes: u8,
    bounds: Aabb,
    layer: Layer,
}

impl Leaf for Place {
    fn sensors_and_box(&self) -> (u8, Aabb) {
        (self.purposes, self.bounds)
    }
}

/// The bounds of a layer's shapes.
#[derive(Clone, Copy, Default)]
pub struct Extents {
    pub all: Option<Aabb>,
    pub casters: Option<Aabb>,
}

#[derive(Default)]
pub struct Shapes {
    /// Goes up with each update that changes anything.
    pub revision: u64,
    /// Indexed by [`PartId`], as `places` is.
    slots: Vec<Option<Shape>>,
    places: Vec<Place>,
    bvh: Bvh,
    changed: DirtySet,
    extents: FxHashMap<Layer, Extents>,
    keys: FxHashMap<DrawKeyId, Weak<DrawKey>>,
    key_count: u64,
    /// The shapes that show a view or a texture part.
    linked: BTreeSet<PartId>,
    /// The shapes that are never culled, since a shader moves their vertices.
    unbounded: BTreeSet<PartId>,
    skies: BTreeSet<PartId>,
    /// The shapes that moved in the latest frames, with where from and where to.
    gliding: FxHashMap<PartId, [Affine3A; 2]>,
    followed: Option<Revision>,
    colors: LinearColorCache,
    /// The camera of each layer that has shapes.
    eyes: FxHashMap<Layer, Vec3>,
}

/// A sky is a shape around the camera that shines by itself. Its shadow would cover the whole scene.
fn is_sky(drawn: &Drawn, eye: Vec3) -> bool {
    let (look, mesh) = (&drawn.shape.look, drawn.mesh);
    let shines = || {
        !look.is_lit
            || look.emission != Color::BLACK
            || look.glow > 0.0
            || look.shader.as_ref().is_some_and(|shader| shader.fragment.is_some())
            || mesh.materials().map(|it| it.is_unlit || it.emission != Vec3::ZERO).reduce(|a, b| a && b) == Some(true)
    };
    drawn.bounds.contains_local_point(eye)
        && inverse(&drawn.pose).is_some_and(|to_mesh| mesh.bounds.contains_local_point(to_mesh.transform_point3(eye)))
        && shines()
}

impl Shapes {
    /// Whether these are the shapes of this world, and not those of one that it has replaced.
    pub fn follows(&self, state: &State) -> bool {
        self.followed.is_some_and(|followed| followed.is_of_one_world_with(state.shapes_revision()))
    }

    pub fn update(&mut self, state: &State, sources: &SourceTable, moment: &Moment) {
        let count = self.slots.len().max(state.part_slots());
        self.slots.resize_with(count, || None);
        self.places.resize(count, Place { purposes: 0, bounds: Aabb::new_invalid(), layer: None });
        self.changed.grow(count);
        let known = self.followed.replace(state.shapes_revision()).and_then(|seen| state.shapes_changed_since(seen));
        let mut stale = known.unwrap_or_else(|| (0..count as u32).map(PartId).collect());
        stale.extend(self.linked.iter().filter(|_| sources.has_changed));
        stale.extend(self.skies_entered_or_left(state));
        self.revision += u64::from(!stale.is_empty() || !self.gliding.is_empty() && moment.is_new);
        if moment.is_new_frame {
            self.glide(1.0);
            self.gliding.clear();
        }
        stale.iter().for_each(|id| self.put(*id, state, sources, moment));
        if moment.is_new {
            self.glide(moment.share);
        }
        if !stale.is_empty() {
            self.keys.retain(|_, key| key.strong_count() > 0);
            self.bvh.update(&self.changed.take_all(), &self.places);
            self.sum_extents();
        }
    }

    fn glide(&mut self, share: f32) {
        for (id, [from, to]) in &self.gliding {
            if let Some(shape) = &mut self.slots[id.0 as usize] {
                shape.instance.set_pose(between(from, to, share));
                shape.revision = self.revision;
            }
        }
    }

    fn sum_extents(&mut self) {
        self.extents.clear();
        for run in self.places.chunk_by(|a, b| a.layer == b.layer) {
            let sum = |purpose: Purpose, start: Option<Aabb>| {
                let meant = run.iter().filter(|place| place.purposes & purpose as u8 != 0);
                meant.map(|place| place.bounds).chain(start).reduce(|all, one| all.merged(&one))
            };
            let Extents { all, casters } = self.extents.entry(run[0].layer).or_default();
            (*all, *casters) = (sum(Purpose::Seeing, *all), sum(Purpose::Shadowing, *casters));
        }
    }

    fn skies_entered_or_left(&mut self, state: &State) -> Vec<PartId> {
        self.eyes.retain(|layer, _| layer.is_none_or(|view| state.exists(view)));
        let mut stale = Vec::new();
        for (layer, eye) in &mut self.eyes {
            let now = state.view_in(*layer).pose.translation.into();
            if std::mem::replace(eye, now) != now {
                let around = self.bvh.near(&Aabb::new(now, now), Purpose::Seeing as u8).into_iter().map(PartId);
                let has_flipped = |id: &PartId| {
                    let was_sky =
                        self.slots[id.0 as usize].as_ref().filter(|it| it.layer == *layer).map(|it| it.is_sky);
                    was_sky.zip(state.seen(*id)).is_some_and(|(was_sky, drawn)| is_sky(&drawn, now) != was_sky)
                };
                stale.extend(around.chain(self.skies.iter().copied()).filter(has_flipped));
            }
        }
        stale
    }

    fn put(&mut self, id: PartId, state: &State, sources: &SourceTable, moment: &Moment) {
        let old = self.slots[id.0 as usize].take();
        let drawn = state.seen(id).filter(|drawn| drawn.alpha() > 0.0 && drawn.shape.look.is_drawn);
        let same = old.as_ref().filter(|old| drawn.as_ref().is_some_and(|drawn| drawn.node == old.node));
        let mut new = drawn.as_ref().map(|drawn| self.shape_of(drawn, same, state, sources));
        if let (Some(old), Some(new), Some(drawn)) = (same, &mut new, &drawn) {
            let from = self.gliding.remove(&id).map_or(old.instance.pose(), |[from, _]| from);
            if moment.glides(&from, &drawn.pose) {
                self.gliding.insert(id, [from, drawn.pose]);
                new.bounds.merge(&drawn.mesh.bounds_at(&from));
            }
        } else {
            self.gliding.remove(&id);
        }
        let is_linked: fn(&Shape) -> bool =
            |shape| shape.draw_key.texture.as_ref().is_some_and(|(it, _)| it.source.is_some());
        for (set, holds) in [
            (&mut self.linked, is_linked),
            (&mut self.unbounded, Shape::moves_vertices),
            (&mut self.skies, |shape| shape.is_sky),
        ] {
            match (old.as_ref().is_some_and(holds), new.as_ref().is_some_and(holds)) {
                (false, true) => _ = set.insert(id),
                (true, false) => _ = set.remove(&id),
                _ => {}
            }
        }
        let place = &mut self.places[id.0 as usize];
        *place = new.as_ref().map_or(Place { purposes: 0, ..*place }, |shape| Place {
            purposes: shape.purposes(),
            bounds: shape.bounds,
            layer: shape.layer,
        });
        self.changed.insert(id.0 as usize);
        self.slots[id.0 as usize] = new;
    }

    fn shape_of(&mut self, drawn: &Drawn, old: Option<&Shape>, state: &State, sources: &SourceTable) -> Shape {
        let (look, layer) = (&drawn.shape.look, state.layer(drawn.node));
        let eye = *self.eyes.entry(layer).or_insert_with(|| state.view_in(layer).pose.translation.into());
        // An image that a save has broken leaves the last good one.
        let is_broken = |texture: &Texture| texture.source.is_none() && texture.map.is_placeholder();
        let last_good = old.and_then(|old| old.draw_key.texture.as_ref()).map(|(texture, _)| texture);
        let texture = look.texture.as_ref().map(|it| last_good.filter(|_| is_broken(it)).unwrap_or(it));
        let texture = texture.map(|texture| (texture, sources.shown_by(texture, drawn.node, state)));
        Shape {
            node: drawn.node,
            layer,
            draw_key: self.key_for(drawn, texture),
            instance: Instance::of(drawn, &mut self.colors),
            bounds: drawn.bounds,
            shader: look.shader.clone(),
            radius: drawn.mesh.round.map_or(0.0, |(round, _)| round.radius_at(&drawn.pose)),
            revision: self.revision,
            casts_shadow: look.casts_shadow,
            is_sky: is_sky(drawn, eye),
        }
    }

    fn key_for(&mut self, drawn: &Drawn, texture: Option<(&Arc<Texture>, Shown)>) -> Rc<DrawKey> {
        let (shape, mesh, is_mirrored) = (drawn.shape, drawn.mesh, drawn.pose.matrix3.determinant() < 0.0);
        let (is_lit, blending, point_size) = (shape.look.is_lit, shape.look.blending, shape.point_size);
        let of_texture = texture.as_ref().map(|(texture, shown)| (Arc::as_ptr(texture), shown.clone()));
        let id = (Arc::as_ptr(mesh), of_texture, [is_mirrored, is_lit], blending, point_size.map(f32::to_bits));
        let known = self.keys.entry(id).or_default();
        known.upgrade().unwrap_or_else(|| {
            self.key_count += 1;
            let is_opaque = |it: &Arc<Material>| it.coverage == Coverage::Opaque && !it.is_see_through();
            let key = Rc::new(DrawKey {
                number: self.key_count,
                mesh: mesh.clone(),
                is_solid: mesh.is_convex_solid() || mesh.materials().all(is_opaque) && mesh.is_closed(),
                has_blended_faces: texture.as_ref().is_some_and(|(_, shown)| shown.has_alpha())
                    || mesh.materials().any(|material| material.is_see_through()),
                texture: texture.map(|(texture, shown)| (texture.clone(), shown)),
                // Text lies on a poster, and a poster on a wall.
                depth_bias: if shape.is_text { 2 } else { mesh.is_flat().into() },
                is_mirrored,
                is_lit,
                blending,
                point_size,
            });
            *known = Rc::downgrade(&key);
            key
        })
    }

    /// A shape that [`within`](Self::within) has given since the last update.
    pub fn get(&self, id: PartId) -> &Shape {
        self.find(id).expect("the shape is shown")
    }

    pub fn find(&self, id: PartId) -> Option<&Shape> {
        self.slots.get(id.0 as usize)?.as_ref()
    }

    /// The shapes of a layer that may be in front of all the planes, in the order of their ids.
    pub fn within(&self, planes: &[Vec4], layer: Layer, purpose: Purpose) -> impl Iterator<Item = PartId> {
        let mut found = DirtySet::default();
        found.grow(self.slots.len());
        self.bvh.within(planes, purpose as u8, |leaf| found.insert(leaf as usize));
        let unbounded = self.unbounded.iter().map(|id| id.0 as usize);
        unbounded.filter(|id| self.places[*id].purposes & purpose as u8 != 0).for_each(|id| found.insert(id));
        found.take_all().into_iter().filter(move |id| self.places[*id as usize].layer == layer).map(PartId)
    }

    pub fn extents(&self, layer: Layer) -> Extents {
        self.extents.get(&layer).copied().unwrap_or_default()
    }

    /// The views and changing textures that a layer's shapes show.
    pub fn sources_shown_in(&self, layer: Layer) -> impl Iterator<Item = PartId> {
        let shapes = self.linked.iter().map(|id| self.get(*id)).filter(move |shape| shape.layer == layer);
        shapes.filter_map(|shape| shape.draw_key.texture.as_ref()?.1.live_part())
    }
}
