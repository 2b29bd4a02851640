//! Draws a world with OpenGL 3.3 or ES 3.0, for a window or with no display. It only reads: nothing here can
//! change what a scene does.

mod batches;
mod custom;
mod driver_log;
mod fluids;
mod gas;
mod gl;
mod glsl;
mod guides;
mod instance;
mod lighting;
mod overlaps;
mod overlay;
mod painter;
mod picture;
mod programs;
mod shadows;
mod surface;
mod translucency;
mod uploads;

use std::sync::Arc;

use glam::{Mat4, UVec2, Vec3};
use parry3d::bounding_volume::BoundingVolume;

use crate::diagnostic::{Diagnostic, Problem, Result};
use crate::mesh::Aabb;
use crate::scene::Scene;
use crate::world::{Revision, State, View, World};
use batches::Batches;
use fluids::Fluids;
use gl::{Buffer, Canvas, Sampler};
pub use gl::{Gl, Work};
use guides::Guides;
use lighting::{FrameUniforms, MAX_LIGHTS};
use overlay::OverlayPainter;
use painter::{Painter, Pass};
pub use picture::Picture;
use programs::{Builtin, unit};
use shadows::Shadows;
use translucency::Translucency;

pub struct Renderer {
    painter: Painter,
    batches: Batches,
    shadows: Shadows,
    fluids: Fluids,
    translucency: Translucency,
    overlay: OverlayPainter,
    nearest: Sampler,
    frame_uniforms: Buffer,
    canvas: Option<Canvas>,
    /// What the canvas was last drawn with, apart from shapes. A scene that has not changed is not drawn again.
    last_drawn: Option<(View, FrameUniforms, Guides)>,
    /// The revision of the world's shapes that the batches hold.
    revision: Option<Revision>,
    /// The revision of the overlay that is on the canvas.
    overlay_revision: Option<u64>,
    has_warned_of_lights: bool,
    has_warned_of_driver: bool,
}

impl Renderer {
    pub fn new(gl: Gl) -> Self {
        Self {
            batches: Batches::default(),
            shadows: Shadows::new(&gl),
            fluids: Fluids::new(&gl),
            translucency: Translucency::new(&gl),
            overlay: OverlayPainter::new(&gl),
            nearest: Sampler::plain(&gl, false),
            frame_uniforms: Buffer::new(&gl),
            canvas: None,
            last_drawn: None,
            revision: None,
            overlay_revision: None,
            has_warned_of_lights: false,
            has_warned_of_driver: false,
            painter: Painter::new(gl),
        }
    }

    pub fn without_a_display() -> Result<Self> {
        Gl::without_a_display().map(Self::new)
    }

    /// Brings the picture up to date, at a size in physical pixels. Returns the work that this sent to the GPU.
    pub fn draw(&mut self, world: &World, pixels: UVec2) -> Result<Work> {
        let gl = self.painter.gl.clone();
        gl.with_saved_state(|| {
            let canvas = match self.canvas.take().filter(|canvas| canvas.size == pixels) {
                Some(canvas) => canvas,
                None => {
                    self.last_drawn = None;
                    Canvas::new(&gl, pixels)?
                }
            };
            let state = world.state();
            let seen = self.revision.replace(state.shapes_revision());
            let redrawn = seen.and_then(|seen| state.shapes_changed_since(seen));
            if self.fluids.update(&state, lighting::towards_main_light(&state), redrawn.is_none()) {
                self.last_drawn = None;
            }
            let overlay_drawn = self.overlay_revision.replace(state.overlay().revision()).filter(|_| redrawn.is_some());
            let has_changed = self.batches.update(&gl, &state, redrawn);
            // The scene stays in the multisampled target, so a change to the overlay alone does not draw it again.
            if self.paint(&canvas, &state, has_changed) || overlay_drawn != self.overlay_revision {
                canvas.resolve();
                self.overlay.draw(&mut self.painter, &state, pixels, lighting::backdrop(&state)[1]);
            }
            self.canvas = Some(canvas);
            Ok(gl.take_work())
        })
    }

    /// Draws the scene, unless it looks as it did. Returns whether it has.
    fn paint(&mut self, canvas: &Canvas, state: &State, has_changed: bool) -> bool {
        self.compile_shaders(state.scene());
        self.warn_of_extra_lights(state);
        let (view, painter) = (state.view(), &mut self.painter);
        let casters = self.batches.bounds.into_iter().chain(self.fluids.bounds()).reduce(|a, b| a.merged(&b));
        let (frame, shadow_plan) = FrameUniforms::of(state, &view, canvas.size, casters, &self.fluids.firelights);
        let last_drawn = (view, frame, Guides::of(state, &view));
        // A scene's own shader may be animated, so its presence forces a redraw.
        let shaders = || self.batches.unbatched.values().filter_map(|unbatched| unbatched.shader.as_ref());
        if !has_changed && shaders().next().is_none() && self.last_drawn.as_ref() == Some(&last_drawn) {
            return false;
        }
        let have_shapes_moved = has_changed || shaders().any(|shader| shader.vertex.is_some());
        self.frame_uniforms.replace(&[frame]);
        self.frame_uniforms.bind_as_uniform_block();
        self.shadows.draw(painter, &self.batches, state, shadow_plan, have_shapes_moved);

        canvas.begin();
        painter.fill(Builtin::Backdrop);
        let pass = Pass {
            state,
            view: Mat4::from(view.pose.inverse()),
            projection: view.projection(),
            pixels: canvas.size,
            features: frame.features(),
            near: near_clip_bounds(&view),
            is_for_shadows: false,
            slab_ends: [false; 2],
        };
        painter.draw_opaque(&self.batches, &pass);
        last_drawn.2.draw(painter, &pass);
        painter.draw_custom(&self.batches, &pass);
        let mut shapes = &translucency::blended_shapes(&self.batches, &pass)[..];
        for (depth, fluid) in self.fluids.by_depth(&pass.view).into_iter().rev() {
            let behind;
            (behind, shapes) =
                shapes.split_at(shapes.partition_point(|(_, it)| translucency::depth(it, &pass) > depth));
            self.translucency.draw(painter, behind, canvas, &pass);
            self.fluids.draw(fluid, canvas, &mut painter.programs, &pass);
        }
        self.translucency.draw(painter, shapes, canvas, &pass);

        painter.uploads.evict_unused();
        painter.programs.evict_unused();
        self.last_drawn = Some(last_drawn);
        true
    }

    /// Compiles a scene's own shaders. [`take_warnings`](Self::take_warnings) returns their errors.
    pub fn compile_shaders(&mut self, scene: &Arc<Scene>) {
        let Painter { gl, programs, custom_shaders, .. } = &mut self.painter;
        custom_shaders.compile_all(gl, programs, scene);
    }

    fn warn_of_extra_lights(&mut self, state: &State) {
        if !self.has_warned_of_lights
            && let Some((node, ..)) = state.lights().nth(MAX_LIGHTS)
        {
            let problem = Problem::new(format!("only the first {MAX_LIGHTS} lights shine"));
            let problem = problem.hint("hide some, or give shapes an `emission` in their place");
            self.painter.custom_shaders.warnings.push(problem.warning(state.node(node).prototype.span.clone()));
            self.has_warned_of_lights = true;
        }
    }

    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        let mut warnings = std::mem::take(&mut self.painter.custom_shaders.warnings);
        if let Some(problem) = &self.painter.programs.failure
            && !std::mem::replace(&mut self.has_warned_of_driver, true)
        {
            warnings.push(problem.clone().warning(None));
        }
        warnings
    }

    /// The compile errors of the current scene's shaders.
    pub fn shader_errors(&self) -> &[Diagnostic] {
        &self.painter.custom_shaders.errors
    }

    pub fn show_in_window(&mut self) {
        let Some(canvas) = &self.canvas else { return };
        self.painter.gl.clone().with_saved_state(|| {
            canvas.bind_for_window(unit("scene_colors"), &self.nearest);
            self.painter.fill(Builtin::Copy);
        });
    }

    /// Draws the world and reads the picture back. It is drawn `supersampling` times as large and scaled down, for
    /// smoother edges.
    pub fn picture(&mut self, world: &World, pixels: UVec2, supersampling: u32) -> Result<(Picture, Work)> {
        let work = self.draw(world, pixels * supersampling)?;
        let rgba = self.painter.gl.with_saved_state(|| self.canvas.as_ref().map(Canvas::rgba)).unwrap_or_default();
        Ok((Picture::of_canvas(pixels * supersampling, &rgba, supersampling), work))
    }
}

/// A box around the eye and the near plane.
fn near_clip_bounds(view: &View) -> Aabb {
    let reach = view.lens.low.abs().max(view.lens.high.abs()).extend(view.lens.near).length();
    Aabb::from_half_extents(view.pose.translation.into(), Vec3::splat(reach))
}
