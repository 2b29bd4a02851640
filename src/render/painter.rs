//! Draws a list of shapes from one point of view: the camera's, or a light's.

use std::sync::Arc;

use glam::{Mat4, Vec4};
use parry3d::bounding_volume::BoundingVolume;
use rustc_hash::FxHashSet;

use super::custom::CustomShaders;
use super::draw_list::{Chunk, Detail, DrawList, Listed};
use super::gl::{Blend, Buffer, Depth, Faces, Gl};
use super::instance::Instance;
use super::passes::Pool;
use super::programs::{Builtin, Feature, Features, Programs};
use super::scene_pass::Pass;
use super::shapes::{DrawKey, Shape};
use super::surface::Surface;
use super::uploads::Uploads;
use crate::diagnostic::Problem;
use crate::mesh::Topology;
use crate::scene::{Blending, Shader};
use crate::world::{NodeId, State};

/// Translucent shapes are drawn one at a time, so that back faces come before front faces. A run of more similar shapes
/// than this is drawn in one call, with faces in any order.
const MAX_DRAWN_SINGLY: usize = 32;

/// Chooses the faces to draw. A light shines out of a convex solid that contains it, but a camera inside one sees its
/// walls.
fn faces_to_draw(draw_key: &DrawKey, is_near: bool, pass: &Pass) -> Faces {
    let hides_its_inside = match pass.is_for_shadows {
        true => draw_key.mesh.is_convex_solid() || draw_key.is_solid && pass.eye().w == 0.0,
        false => draw_key.is_solid && !is_near,
    };
    if hides_its_inside { sides(draw_key)[1] } else { Faces::Both }
}

/// The winding of a mesh's back faces, and then of its front faces.
fn sides(draw_key: &DrawKey) -> [Faces; 2] {
    if draw_key.is_mirrored {
        [Faces::Anticlockwise, Faces::Clockwise]
    } else {
        [Faces::Clockwise, Faces::Anticlockwise]
    }
}

/// How to blend, and what the shader must do for that.
pub fn blend_of(blending: Blending, features: Features) -> (Blend, Features) {
    match blending {
        Blending::Normal => (Blend::Over, features),
        Blending::Add => (Blend::Add, features.with(Feature::Added, true)),
        Blending::Multiply => (Blend::Multiply, features.with(Feature::Filtering, true)),
        Blending::Screen => (Blend::Screen, features.with(Feature::Filtering, true)),
    }
}

/// Which sections of a mesh to draw.
#[derive(Clone, Copy, PartialEq)]
enum Sections {
    All,
    Opaque,
    Blended,
}

struct DrawCall<'a> {
    draw_key: &'a DrawKey,
    detail: Detail,
    sections: Sections,
    faces: Faces,
    custom: Option<(&'a Arc<Shader>, &'a Shape)>,
}

pub struct Painter {
    pub gl: Gl,
    pub programs: Programs,
    pub custom_shaders: CustomShaders,
    pub uploads: Uploads,
    pub pool: Pool,
    scratch: Buffer,
    warned: FxHashSet<String>,
}

impl Painter {
    pub fn new(gl: Gl) -> Self {
        let (programs, custom_shaders, uploads, warned) = Default::default();
        Self { scratch: Buffer::new(&gl), pool: Pool::new(&gl), gl, programs, custom_shaders, uploads, warned }
    }

    /// Warns at a node, unless the same has been said before.
    pub fn warn(&mut self, problem: Problem, node: NodeId, state: &State) {
        /// A size that is animated past the card's limit would otherwise give a new message in every frame.
        const MAX_WARNINGS: usize = 100;
        if self.warned.len() < MAX_WARNINGS && self.warned.insert(problem.message.clone()) {
            self.custom_shaders.warnings.push(problem.warning(state.node(node).prototype.span.clone()));
        }
    }

    pub fn evict_unused(&mut self) {
        self.uploads.evict_unused();
        self.programs.evict_unused();
        self.pool.evict_unused();
    }

    /// Fills what no shape has covered.
    pub fn draw_backdrop(&mut self, pass: &Pass) {
        self.gl.set_state(Blend::Replace, Depth::Test);
        let features = pass.features.only(&[Feature::Sky, Feature::HighRange]);
        if let Some(program) = self.programs.apply_builtin(&self.gl, Builtin::Backdrop, features) {
            // A sky has no place, and a parallel camera is given a perspective for it.
            let aspect = pass.pixels.x as f32 / pass.pixels.y as f32;
            let wide = glam::camera::rh::proj::opengl::perspective(0.8, aspect, 1.0, 2.0);
            let projection = if pass.eye().w == 0.0 { wide } else { pass.projection };
            let turn = Mat4 { w_axis: Vec4::W, ..pass.view };
            let (across, centre) = (
                1.0 / glam::Vec2::new(projection.x_axis.x, projection.y_axis.y),
                projection.z_axis.truncate().truncate(),
            );
            program.set("from_view", turn.transpose().as_ref());
            program.set("settings", &[across.x, across.y, centre.x, centre.y]);
            self.gl.draw_fullscreen();
        }
    }

    /// Draws the opaque parts of a list's shapes. `unbatched` must come from the same list.
    pub fn draw_opaque(&mut self, list: &DrawList, unbatched: &[Listed], pass: &Pass) {
        self.gl.set_state(Blend::Replace, Depth::TestAndWrite);
        // Floors and walls are mostly behind the rest, and what is hidden already is not shaded.
        for is_flat in [false, true] {
            for (draw_key, detail, chunk) in list.chunks().filter(|(key, ..)| (key.depth_bias > 0) == is_flat) {
                if detail == Detail::Ball {
                    self.draw_balls(draw_key, chunk, pass);
                    continue;
                }
                Instance::bind_buffer(&self.gl, &chunk.buffer);
                let faces = faces_to_draw(draw_key, chunk.is_near, pass);
                self.draw(
                    &DrawCall { draw_key, detail, sections: Sections::All, faces, custom: None },
                    chunk.ids.len(),
                    pass,
                );
            }
        }
        // A shadow is cast wherever a texture covers more than half.
        let sections = if pass.is_for_shadows { Sections::All } else { Sections::Opaque };
        let is_drawn = |it: &&Listed| pass.is_for_shadows || !it.shape.is_translucent() && it.shape.shader.is_none();
        let unbatched: Vec<_> = unbatched.iter().filter(is_drawn).copied().collect();
        unbatched.chunk_by(can_share_draw_call).for_each(|run| self.draw_run(run, sections, pass));
    }

    fn draw_balls(&mut self, draw_key: &DrawKey, chunk: &Chunk, pass: &Pass) {
        let features = if draw_key.is_lit { pass.features } else { pass.features.without_lights() };
        let Some(program) = self.programs.apply_builtin(&self.gl, Builtin::Surface, features.with(Feature::Ball, true))
        else {
            return;
        };
        program.set("cg_to_clip", (pass.projection * pass.view).as_ref());
        program.set("cg_eye", pass.eye().as_ref());
        program.set("cg_pixel", &[2.0 / (pass.projection.y_axis.y.abs() * pass.pixels.y as f32)]);
        self.gl.unbind_attributes();
        Instance::bind_buffer(&self.gl, &chunk.buffer);
        self.gl.set_state(if pass.is_for_shadows { Blend::Replace } else { Blend::Coverage }, Depth::TestAndWrite);
        self.gl.draw_squares(chunk.ids.len());
        self.gl.set_state(Blend::Replace, Depth::TestAndWrite);
    }

    /// Draws the shapes with a scene's own shader that are not marked as translucent, from back to front.
    pub fn draw_custom(&mut self, unbatched: &[Listed], pass: &Pass) {
        let shapes = pass.back_to_front(unbatched, |shape| shape.shader.is_some() && !shape.is_blended());
        self.gl.set_state(Blend::Over, Depth::TestAndWrite);
        shapes.chunks(1).for_each(|shape| self.draw_run(shape, Sections::All, pass));
    }

    /// Draws what is translucent of these shapes, in their order.
    pub fn draw_blended(&mut self, shapes: &[Listed], pass: &Pass) {
        for run in shapes.chunk_by(can_share_draw_call) {
            let (first, mut pass) = (run[0].shape, *pass);
            if !pass.features.has(Feature::DepthOnly) {
                let blend;
                (blend, pass.features) = blend_of(first.draw_key.blending, pass.features);
                self.gl.set_state(blend, Depth::Test);
            }
            let sections = if first.is_translucent() { Sections::All } else { Sections::Blended };
            let is_ordered = run.len() <= MAX_DRAWN_SINGLY && first.draw_key.blending == Blending::Normal;
            run.chunks(if is_ordered { 1 } else { run.len() }).for_each(|run| self.draw_run(run, sections, &pass));
        }
    }

    /// Draws one shape over what has been drawn, whatever else is in the picture.
    pub fn draw_alone(&mut self, listed: Listed, depth: Depth, pass: &Pass) {
        let (blend, features) = blend_of(listed.shape.draw_key.blending, pass.features);
        self.gl.set_state(
            if listed.shape.is_blended() || listed.shape.shader.is_some() { blend } else { Blend::Replace },
            depth,
        );
        self.draw_run(&[listed], Sections::All, &Pass { features, ..*pass });
    }

    /// Draws instances that are not kept between frames.
    pub fn draw_once(&mut self, draw_key: &DrawKey, instances: &[Instance], pass: &Pass) {
        self.upload_instances(instances);
        let call =
            DrawCall { draw_key, detail: Detail::Own, sections: Sections::All, faces: Faces::Both, custom: None };
        self.draw(&call, instances.len(), pass);
    }

    fn upload_instances(&self, instances: &[Instance]) {
        self.scratch.replace(instances);
        Instance::bind_buffer(&self.gl, &self.scratch);
    }

    fn draw_run(&mut self, run: &[Listed], sections: Sections, pass: &Pass) {
        let Listed { id, shape: first, detail } = run[0];
        let shader = self.custom_shaders.choose(&self.gl, &mut self.programs, id, first.node, first.shader.as_ref());
        let moves_vertices = shader.as_ref().is_some_and(|shader| shader.vertex.is_some());
        let is_depth_only = pass.features.has(Feature::DepthOnly);
        let custom = shader.as_ref().filter(|_| moves_vertices || !is_depth_only).map(|shader| (shader, first));
        let is_near = run.iter().any(|listed| pass.near.intersects(&listed.shape.bounds));
        self.upload_instances(&run.iter().map(|listed| listed.shape.instance).collect::<Vec<_>>());
        let (draw_key, has_holes) = (&*first.draw_key, sections != Sections::Opaque && !first.is_translucent());
        // A shader may cut holes too, and a shape that is not convex shows more of itself through its front.
        let shows_its_back = !draw_key.mesh.is_convex_solid() && (shader.is_some() || sections != Sections::Opaque);
        let faces = if has_holes && !pass.is_for_shadows || moves_vertices || shows_its_back {
            Faces::Both
        } else {
            faces_to_draw(draw_key, is_near, pass)
        };
        let is_seen_through = faces == Faces::Both && sections != Sections::Opaque && !is_depth_only;
        for faces in if is_seen_through && run.len() == 1 { sides(draw_key).to_vec() } else { vec![faces] } {
            self.draw(&DrawCall { draw_key, detail, sections, faces, custom }, run.len(), pass);
        }
    }

    fn draw(&mut self, call: &DrawCall, instances: usize, pass: &Pass) {
        let DrawKey { texture, is_lit, depth_bias, point_size, .. } = call.draw_key;
        let mesh = self.uploads.with_detail(&call.draw_key.mesh, call.detail);
        self.gl.set_culling(call.faces);
        self.gl.set_depth_bias(if pass.is_for_shadows { 0 } else { *depth_bias });
        for run in mesh.runs() {
            let surface = Surface::of(&run, texture.as_ref());
            let is_meant =
                call.sections == Sections::All || (call.sections == Sections::Blended) == surface.is_see_through();
            if !is_meant || pass.is_for_shadows && !surface.casts_shadow() {
                continue;
            }
            let mut features = pass.features.with(Feature::Cutout, surface.has_holes());
            if !features.has(Feature::DepthOnly) || surface.has_holes() {
                let has_custom_fragment = call.custom.is_some_and(|(shader, _)| shader.fragment.is_some());
                features = surface
                    .bind_maps(&self.gl, &mut self.uploads, features, has_custom_fragment)
                    .with(Feature::VertexColors, !mesh.colors.is_empty());
            }
            if !is_lit || surface.is_unlit() {
                features = features.without_lights();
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
                let metres = point_size.map_or([0.0, mesh.usual_point_size()], |size| [size, 0.0]);
                program
                    .set("cg_point_size", &metres.map(|it| it * pass.projection.y_axis.y * pass.pixels.y as f32 / 2.0));
            }
            if let Some((shader, shape)) = call.custom {
                program.set("cg_from_clip", to_clip.inverse().as_ref());
                self.custom_shaders.set_uniforms(&program, shader, shape, pass);
            }
            self.gl.draw(self.uploads.bind_mesh(&self.gl, &mesh), run.topology, run.indices, instances);
        }
        self.gl.set_depth_bias(0);
    }
}

fn can_share_draw_call(a: &Listed, b: &Listed) -> bool {
    let key = |listed: &Listed| (listed.shape.draw_key.number, listed.detail, listed.shape.is_translucent());
    key(a) == key(b) && a.shape.shader.is_none() && b.shape.shader.is_none()
}
