//! Draws a world with OpenGL 3.3 or ES 3.0, for a window or with no display. It only reads: nothing here can
//! change what a scene does.

mod custom;
mod draw_list;
mod effects;
mod fluids;
mod gas;
mod gl;
pub mod glsl;
mod guides;
mod in_order;
mod instance;
mod isf;
mod lighting;
mod live_textures;
mod motion;
mod overlaps;
mod overlay;
mod painter;
mod particles;
mod passes;
mod picture;
mod programs;
mod scene_pass;
mod scenery;
mod screens;
mod shadow_plan;
mod shadows;
mod shapes;
mod sources;
mod surface;
mod translucency;
mod uploads;
mod viewport;

use std::rc::Rc;
use std::sync::Arc;

use glam::UVec2;

use crate::diagnostic::{Diagnostic, Problem, Result};
use crate::scene::parts::effects::EffectKind;
use crate::scene::{PartData, PartKind, Scene};
use crate::world::{LivePart, State, World};
use gl::{Format, Target};
pub use gl::{Gl, Work};
use live_textures::LiveTextures;
use motion::Moment;
use overlay::OverlayPainter;
use painter::Painter;
use passes::Alpha;
pub use picture::Picture;
use scenery::Scenery;
use screens::Projectors;
pub use screens::{Layout, Placed};
use shadow_plan::ShadowDetail;
use shapes::Shapes;
use sources::SourceTable;
use viewport::Viewport;

pub struct Renderer {
    painter: Painter,
    shapes: Shapes,
    sources: SourceTable,
    live_textures: LiveTextures,
    viewport: Viewport,
    pub layout: Layout,
    projectors: Projectors,
    overlay: OverlayPainter,
    moment: Moment,
    /// The finished picture, and the revision of the overlay that is on it.
    shown: Option<(Rc<Target>, u64)>,
    /// How many steps `shadows="auto"` has been lowered.
    shadow_savings: u8,
    has_warned_of_driver: bool,
}

impl Renderer {
    /// A renderer for a window. It never waits for a video.
    pub fn in_real_time(gl: Gl) -> Self {
        let mut renderer = Self::new(gl);
        renderer.live_textures.is_in_real_time = true;
        renderer
    }

    #[cfg(feature = "cli")]
    pub fn without_a_display() -> Result<Self> {
        Gl::without_a_display().map(Self::new)
    }

    fn new(gl: Gl) -> Self {
        Self {
            shapes: Shapes::default(),
            sources: SourceTable::default(),
            live_textures: LiveTextures::default(),
            viewport: Viewport::new(&gl, None),
            layout: Layout::default(),
            projectors: Default::default(),
            overlay: gl.with_saved_state(|| OverlayPainter::new(&gl)),
            moment: Moment::default(),
            shown: None,
            shadow_savings: 0,
            has_warned_of_driver: false,
            painter: Painter::new(gl),
        }
    }

    /// Brings the picture up to date, at a size in physical pixels. It shows the moment `lag` frames before the latest, if
    /// that is given. Returns the work that this sent to the GPU.
    pub fn draw(&mut self, world: &World, pixels: UVec2, lag: Option<f32>) -> Result<Work> {
        let (gl, state) = (self.painter.gl.clone(), &*world.state());
        gl.with_saved_state(|| {
            self.compile_shaders(state.scene());
            let is_same_world = self.shapes.follows(state);
            self.moment = self.moment.next(state, is_same_world, lag);
            self.sources.update(state);
            self.shapes.update(state, &self.sources, &self.moment);
            let Self { painter, shapes, sources, moment, .. } = self;
            let shadow_detail = ShadowDetail::of(state.environment().shadows, self.shadow_savings);
            let scenery = Scenery { state, shapes, sources, moment: *moment, shadow_detail, is_same_world };
            self.live_textures.draw(painter, &scenery);
            let (screens, too_large) = (self.layout.place(state), |it: Problem| it.hint("choose a smaller `--size`"));
            if !screens.is_empty() {
                self.shown = None;
                let finish = |painter: &mut _, picture, is_own: bool| {
                    finish(painter, picture, is_own.then_some(&mut self.overlay), state)
                };
                let picture = self.projectors.draw(&screens, painter, &scenery, pixels, finish).map_err(too_large)?;
                // No overlay has this revision, so the picture is made anew if the screens go.
                self.shown = Some((picture, u64::MAX));
                painter.evict_unused();
                return Ok(gl.take_work());
            }
            let has_changed = self.viewport.draw(painter, &scenery, pixels).map_err(too_large)?;
            // A change to the overlay alone does not draw the scene again.
            if has_changed
                || !is_same_world
                || self.shown.as_ref().is_none_or(|(_, it)| *it != state.overlay().revision())
            {
                self.shown = None;
                let shown = self.viewport.picture().map(|it| finish(painter, it, Some(&mut self.overlay), state));
                self.shown = shown.transpose()?.map(|picture| (picture, state.overlay().revision()));
            }
            if has_changed {
                self.painter.evict_unused();
            }
            Ok(gl.take_work())
        })
    }

    /// Draws a frame that may not be shown, if a texture variable would miss it. Trails and the like only skip a step.
    pub fn keep_up(&mut self, world: &World, pixels: UVec2) {
        if world.state().scene().has_texture_variables {
            // The picture that is shown next reports any failure.
            let _ = self.draw(world, pixels, None);
        }
    }

    /// Whether a later picture may depend on this frame's, which must then be drawn though nobody sees it.
    pub fn needs_every_frame(state: &State) -> bool {
        let remembers = |(node, live): (_, &LivePart)| {
            let is_feedback =
                matches!(&live.part.data, PartData::Effect(it) if matches!(it.kind, EffectKind::Feedback { .. }));
            !state.node(node).is_off && (is_feedback || live.part.settings.shader().is_some_and(|isf| isf.remembers()))
        };
        // A view can come to see its own last picture only through the scene, or through a link inside it.
        let may_see_itself = |(view, _)| {
            let has_link = |node: &crate::scene::Prototype| {
                let mut settings = node.parts.iter().map(|part| &part.settings);
                settings.any(|it| {
                    it.shader().is_some() || it.assets().texture.as_ref().is_some_and(|it| it.source.is_some())
                })
            };
            let nodes = state.subtree(view);
            !state.node(view).is_off
                && (state.layer_seen_by(view).is_none()
                    || nodes.into_iter().any(|node| has_link(&state.node(node).prototype)))
        };
        state.scene().has_texture_variables
            || state.parts(PartKind::Effect).chain(state.parts(PartKind::Texture)).any(remembers)
            || state.parts(PartKind::View).any(may_see_itself)
    }

    /// The `<video>` elements that play for the scene's textures, each with whether it has a new picture.
    #[cfg(target_family = "wasm")]
    pub fn video_elements(&mut self) -> &mut live_textures::VideoElements {
        &mut self.live_textures.video_elements
    }

    /// Makes the shadows of `shadows="auto"` one step cheaper.
    pub fn lower_shadows(&mut self) {
        self.shadow_savings = (self.shadow_savings + 1).min(ShadowDetail::MAX_SAVINGS);
    }

    pub fn shadow_savings(&self) -> u8 {
        self.shadow_savings
    }

    /// What is wrong with a scene's shaders.
    pub fn check_shaders(&mut self, scene: &Arc<Scene>) -> Vec<Diagnostic> {
        self.compile_shaders(scene);
        self.painter.evict_unused();
        self.take_warnings()
    }

    fn compile_shaders(&mut self, scene: &Arc<Scene>) {
        let Painter { gl, programs, custom_shaders, .. } = &mut self.painter;
        custom_shaders.compile_all(gl, programs, scene);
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
        self.painter.gl.with_saved_state(|| self.shown.iter().for_each(|(picture, _)| picture.copy_to_window()));
    }

    /// Draws the world and reads the picture back. It is drawn `supersampling` times as large and scaled down, for
    /// smoother edges.
    pub fn picture(&mut self, world: &World, pixels: UVec2, supersampling: u32) -> Result<(Picture, Work)> {
        let work = self.draw(world, pixels * supersampling, None)?;
        let rgba = self.painter.gl.with_saved_state(|| self.shown.as_ref().map(|(picture, _)| picture.rgba()));
        Ok((Picture::of_canvas(pixels * supersampling, &rgba.unwrap_or_default(), supersampling), work))
    }
}

/// Brings a picture into a display's range, and draws the overlay on it.
fn finish(
    painter: &mut Painter,
    mut picture: Rc<Target>,
    overlay: Option<&mut OverlayPainter>,
    state: &State,
) -> Result<Rc<Target>> {
    if picture.format != Format::Bytes {
        let shown = painter.pool.take(&painter.gl, picture.size, Format::Bytes)?;
        painter.convert(&picture.texture, &shown, false, Alpha::Display);
        picture = shown;
    }
    picture.begin();
    overlay.into_iter().for_each(|it| it.draw(painter, state, picture.size, lighting::backdrop(state, None)[1]));
    Ok(picture)
}
