//! Draws a world with OpenGL 3.3, for a window or with no display. It only reads: nothing here can
//! change what a scene does.

mod batches;
mod custom;
mod fluids;
mod gas;
mod gl;
mod glsl;
mod instance;
mod lighting;
mod painter;
mod picture;
mod programs;
mod props;
mod shadows;
mod uploads;

use std::sync::Arc;

use glam::{Mat4, UVec2, Vec3};
use parry3d::bounding_volume::BoundingVolume;

use crate::diagnostic::{Diagnostic, Problem, Result};
use crate::mesh::Aabb;
use crate::scene::Scene;
use crate::world::{State, View, World};
use batches::Batches;
use fluids::Fluids;
use gl::{Blend, Buffer, Canvas, Depth, Program};
pub use gl::{Gl, Work};
use lighting::{Frame, MOST_LIGHTS};
use painter::{Painter, Pass};
pub use picture::Picture;
use props::Props;
use shadows::Shadows;

pub struct Renderer {
    painter: Painter,
    batches: Batches,
    shadows: Shadows,
    fluids: Fluids,
    backdrop: Program,
    frame_uniforms: Buffer,
    canvas: Option<Canvas>,
    /// All that the canvas shows beside shapes, so that a still scene is not drawn again.
    shown: Option<(View, Frame, Props)>,
    has_mentioned_lights: bool,
}

impl Renderer {
    pub fn new(gl: Gl) -> Self {
        Self {
            batches: Batches::default(),
            shadows: Shadows::new(&gl),
            fluids: Fluids::new(&gl),
            backdrop: programs::everywhere(&gl, Default::default(), include_str!("shaders/backdrop.frag")),
            frame_uniforms: Buffer::new(&gl),
            canvas: None,
            shown: None,
            has_mentioned_lights: false,
            painter: Painter::new(gl),
        }
    }

    pub fn without_a_display() -> Result<Self> {
        Gl::without_a_display().map(Self::new)
    }

    /// Brings the picture up to date, at a size in physical pixels. Returns what that took.
    pub fn draw(&mut self, world: &mut World, pixels: UVec2) -> Result<Work> {
        let gl = self.painter.gl.clone();
        gl.borrowing_the_context(|| {
            let canvas = match self.canvas.take().filter(|canvas| canvas.size == pixels) {
                Some(canvas) => canvas,
                None => {
                    self.shown = None;
                    Canvas::new(&gl, pixels)?
                }
            };
            let redrawn = world.take_redrawn();
            if self.fluids.update(&world.state(), lighting::towards_main_light(&world.state()), redrawn.is_none()) {
                self.shown = None;
            }
            let has_changed = self.batches.update(&gl, &world.state(), redrawn);
            self.paint(&canvas, &world.state(), has_changed);
            self.canvas = Some(canvas);
            Ok(gl.take_work())
        })
    }

    fn paint(&mut self, canvas: &Canvas, state: &State, has_changed: bool) {
        self.compile_shaders(&state.scene);
        self.mention_spare_lights(state);
        let (view, painter) = (state.view(), &mut self.painter);
        let casters = self.batches.bounds.into_iter().chain(self.fluids.bounds()).reduce(|a, b| a.merged(&b));
        let (frame, shadow_plan) = Frame::of(state, &view, canvas.size, casters, &self.fluids.glows);
        let shown = (view, frame, Props::of(state, &view));
        // Nobody can tell when a scene's own shader has nothing new to show.
        let shaders = || self.batches.loose.values().filter_map(|loose| loose.shader.as_ref());
        if !has_changed && shaders().next().is_none() && self.shown.as_ref() == Some(&shown) {
            return;
        }
        let have_shapes_moved = has_changed || shaders().any(|shader| shader.vertex.is_some());
        self.frame_uniforms.replace(&[frame]);
        self.frame_uniforms.share_as_uniforms();
        self.shadows.draw(painter, &self.batches, state, shadow_plan, have_shapes_moved);

        canvas.begin();
        painter.gl.set_state(Blend::Replace, Depth::Ignore);
        self.backdrop.apply();
        painter.gl.draw_everywhere();
        let pass = Pass {
            state,
            view: Mat4::from(view.pose.inverse()),
            projection: view.projection(),
            pixels: canvas.size,
            features: frame.features(),
            near: too_near(&view),
        };
        painter.draw_solid(&self.batches, &pass);
        shown.2.draw(painter, &pass);
        let mut fluids = self.fluids.by_depth(&pass.view);
        painter.draw_sheer(&self.batches, &pass, |depth| {
            while let Some((_, node)) = fluids.pop_if(|(at, _)| *at >= depth) {
                self.fluids.draw(node, canvas, &pass);
            }
        });
        canvas.settle();

        painter.uploads.forget_what_is_gone();
        painter.programs.forget_what_is_gone();
        self.shown = Some(shown);
    }

    /// What is wrong with them comes out of [`take_warnings`](Self::take_warnings).
    pub fn compile_shaders(&mut self, scene: &Arc<Scene>) {
        let Painter { gl, programs, customs, .. } = &mut self.painter;
        customs.follow(gl, programs, scene);
    }

    fn mention_spare_lights(&mut self, state: &State) {
        if !self.has_mentioned_lights
            && let Some((node, ..)) = state.lights().nth(MOST_LIGHTS)
        {
            let problem = Problem::new(format!("only the first {MOST_LIGHTS} lights shine"));
            let problem = problem.hint("hide some, or give shapes an `emission` in their place");
            self.painter.customs.news.push(problem.warning(state.node(node).prototype.span.clone()));
            self.has_mentioned_lights = true;
        }
    }

    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.painter.customs.news)
    }

    /// Of the scene as it now stands.
    pub fn shader_errors(&self) -> &[Diagnostic] {
        &self.painter.customs.errors
    }

    pub fn show_in_window(&self) {
        self.painter.gl.borrowing_the_context(|| self.canvas.iter().for_each(Canvas::show_in_window));
    }

    /// The world as it is now. It is drawn `fineness` times as large and made small again, for smoother edges.
    pub fn picture(&mut self, world: &mut World, pixels: UVec2, fineness: u32) -> Result<(Picture, Work)> {
        let work = self.draw(world, pixels * fineness)?;
        let rgba = self.painter.gl.borrowing_the_context(|| self.canvas.as_ref().map(Canvas::rgba)).unwrap_or_default();
        Ok((Picture::of_canvas(pixels * fineness, &rgba, fineness), work))
    }
}

fn too_near(view: &View) -> Aabb {
    let reach = view.lens.low.abs().max(view.lens.high.abs()).extend(view.lens.near).length();
    Aabb::from_half_extents(view.pose.translation.into(), Vec3::splat(reach))
}
