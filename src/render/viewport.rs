//! One camera's picture: the scene's own, or a view's. It is drawn again only if something in it has changed.

use std::rc::Rc;
use std::sync::Arc;

use glam::{Mat4, UVec2};
use parry3d::bounding_volume::BoundingVolume;

use super::draw_list::{DrawList, Scale, Sight, frustum};
use super::effects::{self, Drawing, Effects, Step};
use super::fluids::Fluids;
use super::gl::{Buffer, Canvas, Format, Gl, Target};
use super::guides::Guides;
use super::in_order::InOrder;
use super::lighting::{FrameUniforms, Lighting, MAX_LIGHTS};
use super::motion::Glides;
use super::painter::Painter;
use super::particles::ParticleRings;
use super::programs::{Feature, Features, unit};
use super::scene_pass::Pass;
use super::scenery::Scenery;
use super::shadow_plan::ShadowDetail;
use super::shadows::Shadows;
use super::shapes::{Extents, Purpose};
use super::translucency::Translucency;
use crate::diagnostic::{Problem, Result};
use crate::mesh::Panorama;
use crate::scene::{self, PartData, PartKind, Sky};
use crate::value::Text;
use crate::world::{Layer, NodeId, PartId, State, View};

/// What a canvas was drawn with, apart from shapes.
#[derive(PartialEq)]
struct Setting {
    view: View,
    frame: FrameUniforms,
    guides: Guides,
    shadow_detail: ShadowDetail,
    sky: Option<*const Panorama>,
    /// The revision of the live textures that it shows.
    live_textures: u64,
}

/// What is sorted as a whole among the translucent shapes.
enum Cloud {
    Fluid(NodeId),
    Particles(PartId),
}

pub struct Viewport {
    /// The view that it draws, or `None` for the scene's own camera.
    camera: Layer,
    /// For a screen: the viewpoint, if that is not the scene's own, and the picture's size in logical pixels.
    pub projector: Option<(Option<Text>, UVec2)>,
    canvas: Option<Canvas>,
    list: DrawList,
    shadows: Shadows,
    fluids: Fluids,
    particles: ParticleRings,
    translucency: Translucency,
    in_order: InOrder,
    effects: Effects,
    glides: Glides,
    frame_uniforms: Buffer,
    setting: Option<Setting>,
    /// The last sky whose file could be read.
    panorama: Option<Arc<Panorama>>,
    /// The effects that last ran, and what they made.
    affected: Option<(Vec<Step>, Rc<Target>)>,
}

impl Viewport {
    pub fn new(gl: &Gl, camera: Layer) -> Self {
        Self {
            camera,
            projector: None,
            canvas: None,
            list: DrawList::default(),
            shadows: Shadows::new(gl),
            fluids: Fluids::new(gl),
            particles: ParticleRings::default(),
            translucency: Translucency::new(gl),
            in_order: InOrder::default(),
            effects: Effects::default(),
            glides: Glides::default(),
            frame_uniforms: Buffer::new(gl),
            setting: None,
            panorama: None,
            affected: None,
        }
    }

    /// Brings the picture up to date. Returns whether it has changed.
    pub fn draw(&mut self, painter: &mut Painter, scenery: &Scenery, size: UVec2) -> Result<bool> {
        let mut steps = effects::steps(scenery.state, self.camera);
        if let Some(step) = steps.first().filter(|_| !painter.gl.can_draw_floats()) {
            let problem = Problem::new("effects are skipped, since the graphics driver cannot draw in high range");
            painter.warn(problem.hint("update the driver"), step.node, scenery.state);
            steps.clear();
        }
        if !scenery.is_same_world {
            (self.effects, self.in_order) = Default::default();
        }
        let format = if steps.is_empty() { Format::Bytes } else { Format::Half };
        let canvas = match self.canvas.take().filter(|canvas| (canvas.size, canvas.format()) == (size, format)) {
            Some(canvas) => canvas,
            None => {
                (self.setting, self.affected) = (None, None);
                Canvas::new(&painter.gl, size, format)?
            }
        };
        let mut has_changed = match scenery.state.scene().conventions.drawing {
            scene::Drawing::InOrder if self.camera.is_none() => self.draw_in_order(&canvas, painter, scenery),
            _ => self.draw_scene(&canvas, painter, scenery),
        };
        let is_animated = scenery.moment.is_new && steps.iter().any(Step::is_animated);
        if steps.is_empty() {
            self.effects = Effects::default();
        } else if let Some(Setting { view, frame, .. }) = &self.setting
            && (has_changed || is_animated || self.affected.as_ref().is_none_or(|(last, _)| *last != steps))
        {
            let (projection, density) = (view.projection(), size.y as f32 / view.size.y);
            let drawing = Drawing { canvas: &canvas, projection, density, is_opaque: frame.clear_color().w == 1.0 };
            self.affected = None;
            let picture = self.effects.run(&steps, drawing, painter, scenery);
            (self.affected, has_changed) = (Some((steps, picture)), true);
        }
        self.canvas = Some(canvas);
        Ok(has_changed)
    }

    /// The picture. With effects it is of high range. Without them it is resolved anew at each call, so the caller may
    /// draw on it.
    pub fn picture(&self) -> Option<Rc<Target>> {
        self.affected
            .as_ref()
            .map(|(_, picture)| picture)
            .or_else(|| self.canvas.as_ref().map(Canvas::resolve))
            .cloned()
    }

    fn view(&self, state: &State) -> View {
        match &self.projector {
            Some((viewpoint, size)) => state.view_from(viewpoint.as_deref(), *size),
            None => state.view_in(self.camera),
        }
    }

    fn sky(&mut self, state: &State, layer: Layer) -> Option<(NodeId, Sky)> {
        let (node, live) = state.shown_parts(layer, PartKind::Sky).next()?;
        let PartData::Sky(sky) = &live.part.data else { return None };
        let last_good = self.panorama.take().filter(|_| sky.names_a_file);
        self.panorama = sky.panorama.clone().or(last_good).or_else(|| Some(Panorama::daylight()));
        Some((node, Sky { panorama: self.panorama.clone(), ..*sky }))
    }

    /// Draws the scene, unless it looks as it did. Returns whether it was drawn.
    fn draw_scene(&mut self, canvas: &Canvas, painter: &mut Painter, scenery: &Scenery) -> bool {
        let Scenery { state, shapes, moment, shadow_detail, .. } = *scenery;
        let layer = self.camera.and_then(|view| state.layer_seen_by(view));
        if let Some((node, _)) = state.lights(layer).nth(MAX_LIGHTS) {
            let problem = Problem::new(format!("only the first {MAX_LIGHTS} lights shine"));
            painter.warn(problem.hint("hide some, or give shapes an `emission` in their place"), node, state);
        }
        let mut view = self.view(state);
        view.pose = self.glides.pose(None, view.pose, &moment);
        let sky = self.sky(state, layer);
        let lighting =
            Lighting::of(state, self.camera, sky, |node| self.glides.pose(Some(node), state.space(node), &moment));
        let mut has_changed = self.fluids.update(state, layer, lighting.towards_main_light(), !scenery.is_same_world);
        has_changed |= self.particles.update(&painter.gl, scenery, layer);

        let mut extents = shapes.extents(layer);
        for bounds in [&mut extents.all, &mut extents.casters] {
            *bounds = bounds.iter().copied().chain(self.fluids.bounds()).reduce(|a, b| a.merged(&b));
        }
        let (frame, shadow_plan) =
            lighting.uniforms(&view, canvas.size, extents, &self.fluids.firelights, shadow_detail);
        let (to_view, projection) = (Mat4::from(view.pose.inverse()), view.projection());
        let scale = Scale::of(&to_view, &projection, canvas.size.y);
        let (planes, near) = (frustum(&(projection * to_view)), Pass::near_bounds(&view));
        let sight = Sight { layer, purpose: Purpose::Seeing, planes, scales: [scale; 2], near };
        has_changed |= self.list.update(&painter.gl, shapes, sight.clone());
        // A scene's own shader may be animated.
        has_changed |= moment.is_new && self.list.unbatched(shapes).any(|listed| listed.shape.shader.is_some());

        let setting = Setting {
            guides: Guides::of(state, self.camera, &view),
            sky: lighting.panorama().map(Arc::as_ptr),
            live_textures: painter.uploads.revision_of(scenery.needed_by_camera(self.camera)),
            view,
            frame,
            shadow_detail,
        };
        let has_new_textures = self.setting.as_ref().is_none_or(|last| last.live_textures != setting.live_textures);
        let stale_maps = self.shadows.update(&painter.gl, scenery, shadow_plan, &sight, has_new_textures);
        // A view that shows itself has a new texture after each picture, but needs a new picture only at a new moment.
        let is_echo = !moment.is_new && self.camera.is_some() && self.setting.is_some();
        if is_echo || !has_changed && !stale_maps && self.setting.as_ref() == Some(&setting) {
            return false;
        }
        self.frame_uniforms.replace(&[frame]);
        self.frame_uniforms.bind_as_uniform_block();
        self.shadows.draw(painter, scenery);
        lighting.panorama().inspect(|panorama| painter.uploads.bind_sky(&painter.gl, unit("sky"), panorama));
        let features = frame.features().with(Feature::HighRange, canvas.format() != Format::Bytes);
        let features = features.with(Feature::HardShadows, frame.has_shadows() && !shadow_detail.is_soft);
        let pass = Pass::of_camera(state, moment, &view, canvas.size, features);
        self.paint(canvas, painter, scenery, &setting, &pass);
        self.setting = Some(setting);
        true
    }

    /// Draws the scene as VC would, unless this frame is on the canvas already. Returns whether it was drawn.
    fn draw_in_order(&mut self, canvas: &Canvas, painter: &mut Painter, scenery: &Scenery) -> bool {
        let Scenery { state, moment, shadow_detail, .. } = *scenery;
        if self.setting.is_some() && self.in_order.has_drawn(state.frame()) {
            return false;
        }
        let (view, lighting) = (self.view(state), Lighting::of(state, None, None, |node| state.space(node)));
        let (frame, _) = lighting.uniforms(&view, canvas.size, Extents::default(), &[], shadow_detail);
        let guides = Guides::of(state, None, &view);
        self.frame_uniforms.replace(&[frame]);
        self.frame_uniforms.bind_as_uniform_block();
        let features = Features::default().without_lights().with(Feature::HighRange, canvas.format() != Format::Bytes);
        let pass = Pass::of_camera(state, moment, &view, canvas.size, features);
        canvas.begin(frame.clear_color());
        self.in_order.draw(canvas, painter, scenery, &pass);
        guides.draw(painter, &pass);
        self.setting = Some(Setting { view, frame, guides, shadow_detail, sky: None, live_textures: 0 });
        true
    }

    fn paint(&mut self, canvas: &Canvas, painter: &mut Painter, scenery: &Scenery, setting: &Setting, pass: &Pass) {
        let unbatched: Vec<_> = self.list.unbatched(scenery.shapes).collect();
        canvas.begin(setting.frame.clear_color());
        painter.draw_opaque(&self.list, &unbatched, pass);
        if !setting.frame.has_plain_backdrop() {
            painter.draw_backdrop(pass);
        }
        setting.guides.draw(painter, pass);
        painter.draw_custom(&unbatched, pass);

        let fluids = self.fluids.depths(&pass.view).map(|(depth, node)| (depth, Cloud::Fluid(node)));
        let particles = self.particles.depths(pass).map(|(depth, part)| (depth, Cloud::Particles(part)));
        let mut clouds: Vec<_> = fluids.chain(particles).collect();
        clouds.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut shapes = &pass.back_to_front(&unbatched, |shape| shape.is_blended())[..];
        for (depth, cloud) in clouds {
            let behind;
            (behind, shapes) = shapes.split_at(shapes.partition_point(|it| pass.depth_of(it.shape) > depth));
            self.translucency.draw(painter, behind, canvas, pass);
            match cloud {
                Cloud::Fluid(node) => self.fluids.draw(node, canvas, &mut painter.programs, pass),
                Cloud::Particles(part) => self.particles.draw(part, painter, scenery, pass),
            }
        }
        self.translucency.draw(painter, shapes, canvas, pass);
    }
}
