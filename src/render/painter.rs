//! Draws a world's shapes from one point of view: the camera's, or a light's.

use std::sync::Arc;

use glam::{Mat4, UVec2, Vec4};
use parry3d::bounding_volume::BoundingVolume;

use super::batches::{Batches, DrawKey, UnbatchedShape};
use super::custom::CustomShaders;
use super::gl::{Blend, Buffer, Depth, Faces, Gl};
use super::instance::Instance;
use super::programs::{Builtin, Feature, Features, Programs};
use super::surface::Surface;
use super::translucency::{Listed, back_to_front};
use super::uploads::Uploads;
use crate::mesh::{Aabb, Topology};
use crate::scene::Shader;
use crate::world::State;

/// Translucent shapes are drawn one at a time, so that back faces come before front faces. A run of more similar shapes
/// than this is drawn in one call, with faces in any order.
const MAX_DRAWN_SINGLY: usize = 32;

#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub state: &'a State,
    pub view: Mat4,
    pub projection: Mat4,
    pub pixels: UVec2,
    pub features: Features,
    /// A box around the eye and the near plane. A solid that overlaps it may be clipped open, and show its inside.
    pub near: Aabb,
    pub is_for_shadows: bool,
    /// With [`Feature::Slab`], whether the slab has a front and a back.
    pub slab_ends: [bool; 2],
}

impl Pass<'_> {
    /// The camera's place, or with a `w` of 0 the direction to a parallel one.
    pub fn eye(&self) -> Vec4 {
        let pose = self.view.inverse();
        if self.projection.w_axis.w == 0.0 { pose.w_axis } else { pose.z_axis }
    }

    pub fn can_see(&self, bounds: &Aabb) -> bool {
        let to_clip = self.projection * self.view;
        let is_within = |plane: Vec4| {
            plane.dot(bounds.center().extend(1.0)) + plane.truncate().abs().dot(bounds.half_extents()) >= 0.0
        };
        (0..2)
            .all(|axis| is_within(to_clip.row(3) + to_clip.row(axis)) && is_within(to_clip.row(3) - to_clip.row(axis)))
    }

    /// Chooses the faces to draw. A light shines out of a solid that contains it, but a camera inside one sees its
    /// walls.
    fn faces(&self, draw_key: &DrawKey, bounds: &Aabb) -> Faces {
        let hides_its_inside =
            draw_key.mesh.is_convex_solid() && (self.is_for_shadows || !self.near.intersects(bounds));
        if hides_its_inside { sides(draw_key)[1] } else { Faces::Both }
    }
}

/// The winding of a mesh's back faces, and then of its front faces.
fn sides(draw_key: &DrawKey) -> [Faces; 2] {
    if draw_key.is_mirrored {
        [Faces::Anticlockwise, Faces::Clockwise]
    } else {
        [Faces::Clockwise, Faces::Anticlockwise]
    }
}

/// Which sections of a mesh to draw.
#[derive(Clone, Copy, PartialEq)]
enum Layer {
    All,
    Opaque,
    Blended,
}

struct DrawCall<'a> {
    draw_key: &'a DrawKey,
    layer: Layer,
    faces: Faces,
    custom: Option<(&'a Arc<Shader>, &'a UnbatchedShape)>,
}

pub struct Painter {
    pub gl: Gl,
    pub programs: Programs,
    pub custom_shaders: CustomShaders,
    pub uploads: Uploads,
    scratch: Buffer,
}

impl Painter {
    pub fn new(gl: Gl) -> Self {
        let (programs, custom_shaders, uploads) = Default::default();
        Self { scratch: Buffer::new(&gl), gl, programs, custom_shaders, uploads }
    }

    /// Runs a program for every pixel of the target.
    pub fn fill(&mut self, builtin: Builtin) {
        self.gl.set_state(Blend::Replace, Depth::Ignore);
        if self.programs.apply_builtin(&self.gl, builtin, Features::default()).is_some() {
            self.gl.draw_fullscreen();
        }
    }

    /// Draws the opaque shapes.
    pub fn draw_opaque(&mut self, batches: &Batches, pass: &Pass) {
        self.gl.set_state(Blend::Replace, Depth::TestAndWrite);
        for (draw_key, chunk) in batches.chunks().filter(|(_, chunk)| pass.can_see(&chunk.bounds)) {
            Instance::bind_buffer(&self.gl, &chunk.buffer);
            self.draw(
                &DrawCall { draw_key, layer: Layer::All, faces: pass.faces(draw_key, &chunk.bounds), custom: None },
                chunk.count,
                pass,
            );
        }
        // A shadow is cast wherever a texture covers more than half.
        let layer = if pass.is_for_shadows { Layer::All } else { Layer::Opaque };
        let is_drawn = |shape: &UnbatchedShape| match pass.is_for_shadows {
            true => shape.casts_shadow(),
            false => !shape.instance.is_translucent() && shape.shader.is_none(),
        };
        let unbatched: Vec<_> = batches.unbatched.iter().filter(|(_, unbatched)| is_drawn(unbatched)).collect();
        unbatched.chunk_by(can_share_draw_call).for_each(|run| self.draw_run(run, layer, pass));
    }

    /// Draws the shapes with a scene's own shader that are not marked as translucent, from back to front.
    pub fn draw_custom(&mut self, batches: &Batches, pass: &Pass) {
        let shapes = back_to_front(batches, pass, |shape| shape.shader.is_some() && !shape.is_blended());
        self.gl.set_state(Blend::Over, Depth::TestAndWrite);
        shapes.chunks(1).for_each(|shape| self.draw_run(shape, Layer::All, pass));
    }

    /// Draws what is translucent of these shapes, in their order.
    pub fn draw_blended(&mut self, shapes: &[Listed], pass: &Pass) {
        for run in shapes.chunk_by(can_share_draw_call) {
            let layer = if run[0].1.instance.is_translucent() { Layer::All } else { Layer::Blended };
            let per_call = if run.len() <= MAX_DRAWN_SINGLY { 1 } else { run.len() };
            run.chunks(per_call).for_each(|run| self.draw_run(run, layer, pass));
        }
    }

    /// Draws instances that are not kept between frames.
    pub fn draw_once(&mut self, draw_key: &DrawKey, instances: &[Instance], pass: &Pass) {
        self.upload_instances(instances);
        self.draw(&DrawCall { draw_key, layer: Layer::All, faces: Faces::Both, custom: None }, instances.len(), pass);
    }

    fn upload_instances(&self, instances: &[Instance]) {
        self.scratch.replace(instances);
        Instance::bind_buffer(&self.gl, &self.scratch);
    }

    fn draw_run(&mut self, run: &[Listed], layer: Layer, pass: &Pass) {
        let (id, first) = run[0];
        let shader = self.custom_shaders.choose(&self.gl, &mut self.programs, *id, first);
        let moves_vertices = shader.as_ref().is_some_and(|shader| shader.vertex.is_some());
        let is_depth_only = pass.features.has(Feature::DepthOnly);
        let custom = shader.as_ref().filter(|_| moves_vertices || !is_depth_only).map(|shader| (shader, first));
        let bounds = run.iter().fold(first.bounds, |all, (_, unbatched)| all.merged(&unbatched.bounds));
        self.upload_instances(&run.iter().map(|(_, unbatched)| unbatched.instance).collect::<Vec<_>>());
        let has_holes = layer != Layer::Opaque && !first.instance.is_translucent();
        let faces = if has_holes && !pass.is_for_shadows || moves_vertices {
            Faces::Both
        } else {
            pass.faces(&first.draw_key, &bounds)
        };
        let is_seen_through = faces == Faces::Both && layer != Layer::Opaque && !is_depth_only;
        for faces in if is_seen_through && run.len() == 1 { sides(&first.draw_key).to_vec() } else { vec![faces] } {
            self.draw(&DrawCall { draw_key: &first.draw_key, layer, faces, custom }, run.len(), pass);
        }
    }

    fn draw(&mut self, call: &DrawCall, instances: usize, pass: &Pass) {
        let DrawKey { mesh, texture, .. } = call.draw_key;
        self.gl.set_culling(call.faces);
        self.gl.set_depth_bias(if pass.is_for_shadows { 0 } else { call.draw_key.depth_bias });
        for run in mesh.runs() {
            let surface = Surface::of(&run, texture.as_deref());
            let is_in_layer = call.layer == Layer::All || (call.layer == Layer::Blended) == surface.is_see_through();
            if !is_in_layer || pass.is_for_shadows && !surface.casts_shadow() {
                continue;
            }
            let mut features = pass.features.with(Feature::Cutout, surface.has_holes());
            if !features.has(Feature::DepthOnly) || surface.has_holes() {
                let has_custom_fragment = call.custom.is_some_and(|(shader, _)| shader.fragment.is_some());
                features = surface
                    .bind_maps(&self.gl, &mut self.uploads, features, has_custom_fragment)
                    .with(Feature::VertexColors, !mesh.colors.is_empty());
            }
            let custom_program =
                call.custom.and_then(|(shader, _)| self.programs.custom(&self.gl, features, shader).clone().ok());
            let builtin = || self.programs.apply_builtin(&self.gl, Builtin::Surface, features);
            let Some(program) = custom_program.inspect(|program| program.apply()).or_else(builtin) else { continue };
            let to_clip = pass.projection * pass.view;
            program.set("cg_to_clip", to_clip.as_ref());
            program.set("cg_slab_ends", &pass.slab_ends.map(f32::from));
            surface.set_uniforms(&program, pass.is_for_shadows);
            if run.topology == Topology::Points {
                let metres = call.draw_key.point_size.map_or([0.0, mesh.usual_point_size()], |size| [size, 0.0]);
                program
                    .set("cg_point_size", &metres.map(|it| it * pass.projection.y_axis.y * pass.pixels.y as f32 / 2.0));
            }
            if let Some((shader, unbatched)) = call.custom {
                program.set("cg_from_clip", to_clip.inverse().as_ref());
                self.custom_shaders.set_uniforms(&program, shader, unbatched, pass);
            }
            self.gl.draw(self.uploads.bind_mesh(&self.gl, mesh), run.topology, run.indices, instances);
        }
        self.gl.set_depth_bias(0);
    }
}

fn can_share_draw_call((_, a): &Listed, (_, b): &Listed) -> bool {
    let key = |unbatched: &UnbatchedShape| (unbatched.draw_key.key(), unbatched.instance.is_translucent());
    key(a) == key(b) && a.shader.is_none() && b.shader.is_none()
}
