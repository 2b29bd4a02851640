//! Draws a world with OpenGL 3.3. It only reads: nothing here can change what a scene does.

mod batches;
mod lighting;
mod picture;
mod pipelines;

use glam::{Affine3A, Vec3, Vec4};
use miniquad::{PassAction, RenderingBackend, UniformsSource};

use crate::mesh::{self, Aabb};
use crate::world::{View, World};

use batches::{Batches, Instance};
use lighting::Lighting;
pub use picture::Picture;
use pipelines::{Pipelines, SurfaceUniforms};

type Gl<'a> = &'a mut dyn RenderingBackend;

/// The top and bottom of the default background, in sRGB.
const BACKDROP: [[f32; 4]; 2] = [[0.155, 0.175, 0.235, 1.0], [0.045, 0.05, 0.075, 1.0]];
const HIGHLIGHT: Vec4 = Vec4::new(1.0, 0.78, 0.35, 1.0);
const CURSOR_RADIUS: f32 = 0.1;
const OUTLINE_PIXELS: f32 = 1.5;

pub struct Renderer {
    pipelines: Pipelines,
    batches: Batches,
    /// What the shadow map holds, so that it is drawn again only when that changes.
    shadow_drawn_for: Option<glam::Mat4>,
}

impl Renderer {
    pub fn new(gl: Gl) -> Self {
        Self { pipelines: Pipelines::new(gl), batches: Batches::default(), shadow_drawn_for: None }
    }

    /// Draws to the window.
    pub fn draw(&mut self, gl: Gl, world: &mut World) {
        let redrawn = world.take_redrawn();
        let state = world.state();
        let has_changed = self.batches.update(gl, &state, redrawn.as_deref());
        let view = state.view();
        let lighting = Lighting::of(&state, &view, self.batches.bounds());
        if (std::mem::replace(&mut self.shadow_drawn_for, lighting.shadow) != lighting.shadow || has_changed)
            && let Some(to_shadow) = lighting.shadow
        {
            gl.begin_pass(
                Some(self.pipelines.shadow_pass),
                PassAction::Clear { color: None, depth: Some(1.0), stencil: None },
            );
            gl.apply_pipeline(&self.pipelines.shadow);
            gl.apply_uniforms(UniformsSource::table(&to_shadow.to_cols_array()));
            self.batches.draw_opaque(gl, &[]);
            gl.end_render_pass();
        }
        gl.begin_default_pass(PassAction::Clear { color: Some((0.0, 0.0, 0.0, 1.0)), depth: Some(1.0), stencil: None });
        self.pipelines.draw_backdrop(gl, state.environment().background.map_or(BACKDROP, |color| [color.0; 2]));
        let (uniforms, textures) = (SurfaceUniforms::new(&view, &lighting), [self.pipelines.shadow_map]);
        gl.apply_pipeline(&self.pipelines.opaque);
        gl.apply_uniforms(UniformsSource::table(&uniforms));
        self.batches.draw_opaque(gl, &textures);
        if let Some((y, color)) = state.ground().filter(|(_, color)| color.alpha() > 0.0) {
            self.batches.draw_once(gl, &mesh::square(), &ground(y, linear(color), &view), &textures);
        }
        if let Some(cursor) = state.drag_cursor() {
            let pose = Affine3A::from_translation(cursor) * Affine3A::from_scale(Vec3::splat(CURSOR_RADIUS));
            self.batches.draw_once(gl, &mesh::sphere(), &[Instance::glowing(pose, HIGHLIGHT)], &textures);
        }
        if let Some(bounds) = state.outlined() {
            self.batches.draw_once(gl, &mesh::cube(), &outline(&bounds, &view), &textures);
        }
        gl.apply_pipeline(&self.pipelines.translucent);
        gl.apply_uniforms(UniformsSource::table(&uniforms));
        pipelines::without_depth_writes(|| self.batches.draw_translucent(gl, &view, &textures));
        gl.end_render_pass();
    }
}

/// A square under the camera that reaches past all that it can see.
fn ground(y: f32, color: Vec4, view: &View) -> [Instance; 1] {
    // A hair lower, so that what lies flat on it is drawn on top.
    let centre = Vec3::from(view.pose.translation).with_y(y - view.focus * 1e-4);
    let lying = Affine3A::from_rotation_x(-std::f32::consts::FRAC_PI_2)
        * Affine3A::from_scale(Vec3::splat(view.lens.far * 3.0));
    [Instance::matte(Affine3A::from_translation(centre) * lying, color)]
}

/// The twelve edges as thin glowing bars, since OpenGL's own lines cannot be made wider.
fn outline(bounds: &Aabb, view: &View) -> Vec<Instance> {
    let bar = |axis: usize, corner: usize| {
        let (along, across) = (Vec3::AXES[axis], [1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3]));
        let side = |bit: usize| if corner & 1 << bit == 0 { -across[bit] } else { across[bit] };
        let centre = bounds.center() + (side(0) + side(1)) * bounds.half_extents();
        let depth = (centre - Vec3::from(view.pose.translation)).dot(view.forward()).max(view.lens.near);
        let visible_height = (view.lens.high.y - view.lens.low.y).abs()
            * if view.lens.is_parallel { 1.0 } else { depth / view.lens.near };
        let size = along * bounds.extents() + OUTLINE_PIXELS * visible_height / view.size.y;
        Instance::glowing(Affine3A::from_translation(centre) * Affine3A::from_scale(size), HIGHLIGHT)
    };
    (0..3).flat_map(|axis| (0..4).map(move |corner| bar(axis, corner))).collect()
}

/// From sRGB, in which colours are written, to the linear light in which they add up.
fn linear(color: crate::value::Color) -> Vec4 {
    let channel = |value: f32| if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
    let [r, g, b, a] = color.0;
    Vec4::new(channel(r), channel(g), channel(b), a)
}
