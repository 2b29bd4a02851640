//! Runs a picture through its effects. The picture is of high range: it holds sRGB values that go on past 1.

mod blurs;

use std::rc::Rc;

use glam::{Mat4, UVec2, Vec2};
use rustc_hash::FxHashMap;

use super::gl::{Canvas, Target};
use super::isf::{IsfRunner, Job};
use super::painter::Painter;
use super::passes::Alpha;
use super::programs::Builtin;
use super::scenery::Scenery;
use crate::diagnostic::Result;
use crate::scene::parts::effects::{EffectKind, PictureEffect};
use crate::scene::{PartData, PartKind};
use crate::value::FRAMES_PER_SECOND;
use crate::world::{Layer, LivePart, NodeId, PartId, State};

/// An effect that is on, with the fade of its node in its `mix`.
#[derive(Clone, PartialEq)]
pub struct Step {
    pub node: NodeId,
    part: PartId,
    effect: PictureEffect,
}

/// The effects of a layer, in file order.
pub fn steps(state: &State, layer: Layer) -> Vec<Step> {
    let mut parts: Vec<_> = state.shown_parts(layer, PartKind::Effect).collect();
    parts.sort_by_key(|(_, live)| live.order);
    let step = |(node, live): (NodeId, &LivePart)| {
        let PartData::Effect(effect) = &live.part.data else { return None };
        let mix = effect.mix * state.inherited(node).opacity;
        (mix > 0.0).then(|| Step { node, part: live.id, effect: PictureEffect { mix, ..effect.clone() } })
    };
    parts.into_iter().filter_map(step).collect()
}

impl Step {
    /// Whether its result may change while the picture stays the same.
    pub fn is_animated(&self) -> bool {
        matches!(self.effect.kind, EffectKind::Feedback { .. } | EffectKind::Shader(_))
    }
}

/// What effects need to know of how their picture was drawn.
pub struct Drawing<'a> {
    pub canvas: &'a Canvas,
    pub projection: Mat4,
    /// The picture's pixels for each logical one.
    pub density: f32,
    pub is_opaque: bool,
}

#[derive(Default)]
pub struct Effects {
    /// The last picture of each `<feedback>`, with its time.
    trails: FxHashMap<PartId, (Rc<Target>, f64)>,
    runners: FxHashMap<PartId, IsfRunner>,
}

impl Effects {
    pub fn run(
        &mut self,
        steps: &[Step],
        mut drawing: Drawing,
        painter: &mut Painter,
        scenery: &Scenery,
    ) -> Rc<Target> {
        let is_on = |part: &PartId| steps.iter().any(|step| step.part == *part);
        self.trails.retain(|part, _| is_on(part));
        self.runners.retain(|part, _| is_on(part));
        steps.iter().fold(drawing.canvas.resolve().clone(), |picture, step| {
            let result = self.run_one(step, &picture, &drawing, painter, scenery);
            drawing.is_opaque &= !matches!(step.effect.kind, EffectKind::Shader(_));
            result.map_err(|problem| painter.warn(problem, step.node, scenery.state)).unwrap_or(picture)
        })
    }

    fn run_one(
        &mut self,
        step: &Step,
        picture: &Rc<Target>,
        drawing: &Drawing,
        painter: &mut Painter,
        scenery: &Scenery,
    ) -> Result<Rc<Target>> {
        let (size, input, mix) = (picture.size, &picture.texture, step.effect.mix);
        match step.effect.kind {
            EffectKind::Bloom { intensity, threshold } => blurs::bloom(painter, picture, intensity * mix, threshold),
            EffectKind::Blur { radius } => blurs::blur(painter, picture, radius * drawing.density / 2.0, mix),
            EffectKind::Grade { exposure, contrast, saturation } => {
                painter.pass(size, Builtin::Grade, &[input], &[(exposure / 2.2).exp2(), contrast, saturation, mix])
            }
            EffectKind::Vignette { intensity } => painter.pass(size, Builtin::Vignette, &[input], &[intensity * mix]),
            EffectKind::Feedback { decay, zoom, degrees } => {
                let now = scenery.moment.seconds();
                let (last, then) = self.trails.remove(&step.part).unwrap_or((picture.clone(), f64::NEG_INFINITY));
                // The rates are for a frame, however many frames lie between two pictures.
                let frames = ((now - then).abs() * FRAMES_PER_SECOND).min(1e3) as f32;
                let kept = if then.is_finite() { decay.powf(frames) } else { 0.0 };
                let back = Vec2::from_angle(-degrees.to_radians() * frames) * zoom.powf(-frames).min(1e6);
                let trail = painter.pass(size, Builtin::Feedback, &[input, &last.texture], &[back.x, back.y, kept])?;
                self.trails.insert(step.part, (trail.clone(), now));
                if mix < 1.0 { painter.pass(size, Builtin::Mix, &[input, &trail.texture], &[mix]) } else { Ok(trail) }
            }
            EffectKind::AmbientOcclusion { radius, intensity } => {
                let (depths, lens) = (drawing.canvas.resolve_depths(), drawing.projection);
                let [x, y, z, w] = lens.inverse().to_cols_array_2d();
                let settings = [x, y, z, w, [radius, lens.y_axis.y, intensity * mix, 0.0]];
                let open =
                    painter.pass((size / 2).max(UVec2::ONE), Builtin::Occlusion, &[depths], settings.as_flattened())?;
                painter.pass(size, Builtin::Occluded, &[input, &open.texture, depths], settings.as_flattened())
            }
            EffectKind::Shader(_) => self.run_shader(step, picture, drawing.is_opaque, painter, scenery),
        }
    }

    fn run_shader(
        &mut self,
        step: &Step,
        picture: &Rc<Target>,
        is_opaque: bool,
        painter: &mut Painter,
        scenery: &Scenery,
    ) -> Result<Rc<Target>> {
        let (node, size, runner) = (step.node, picture.size, self.runners.entry(step.part).or_default());
        let live =
            scenery.state.node(node).parts.iter().find(|live| live.id == step.part).expect("the step is its part");
        let unmultiplied = match is_opaque {
            true => picture.clone(),
            false => {
                painter.pass(size, Builtin::Convert, &[&picture.texture], &[0.0, f32::from(Alpha::Divide as u8)])?
            }
        };
        let job =
            Job { node, live, size, time: scenery.moment.time_of(node, scenery.state), picture: Some(unmultiplied) };
        let Some(result) = runner.draw(painter, scenery, job)? else { return Ok(picture.clone()) };
        let settings = [step.effect.mix, 1.0, f32::from(!runner.is_filter())];
        painter.pass(size, Builtin::Mix, &[&picture.texture, &result.texture], &settings)
    }
}
