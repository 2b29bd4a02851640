//! Builds a picture's uniforms: its lights or the default ones, its sky, its fog and its backdrop.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{Affine3A, Mat4, UVec2, Vec3, Vec4};

use super::gas::Firelight;
use super::programs::{Feature, Features};
use super::shadow_plan::{ShadowDetail, ShadowPlan, Sun};
use super::shapes::Extents;
use crate::mesh::{Aabb, Panorama, rigid_part};
use crate::scene::{Fog, Light, LightKind, PartData, Sky};
use crate::world::{Layer, NodeId, State, View};

pub const MAX_LIGHTS: usize = 8;
/// The top and bottom of the default background, in sRGB.
const BACKDROP: [Vec4; 2] = [Vec4::new(0.155, 0.175, 0.235, 1.0), Vec4::new(0.045, 0.05, 0.075, 1.0)];
const NO_CONE: f32 = -2.0;

/// The colours at the top and bottom of a camera's picture, behind everything. Only a view's may be clear.
pub fn backdrop(state: &State, camera: Layer) -> [Vec4; 2] {
    let own = camera.and_then(|view| match &state.node(view).parts[0].part.data {
        PartData::View(rule) => rule.background,
        _ => None,
    });
    let fog = || state.fog(camera.and_then(|view| state.layer_seen_by(view)))?.color;
    let of_scene = state.environment().background.or_else(fog).map(|color| Vec4::from(color.0).with_w(1.0));
    own.map(|color| color.0.into()).or(of_scene).map_or(BACKDROP, |color| [color; 2])
}

/// The layout must match `shaders/frame.glsl`, which describes the fields.
#[derive(Clone, Copy, PartialEq, bytemuck::Pod, Zeroable)]
#[repr(C)]
pub struct FrameUniforms {
    sun: Sun,
    eye: Vec4,
    lighting: Vec4,
    backdrop: [Vec4; 2],
    fog_color: Vec4,
    fog: Vec4,
    sky: SkyUniforms,
    lamps: [Lamp; MAX_LIGHTS],
}

#[derive(Clone, Copy, PartialEq, bytemuck::Pod, Zeroable)]
#[repr(C)]
struct SkyUniforms {
    to_sky: Mat4,
    look: Vec4,
    irradiance: [Vec4; 9],
}

#[derive(Clone, Copy, PartialEq, bytemuck::Pod, Zeroable)]
#[repr(C)]
struct Lamp {
    position: Vec4,
    color: Vec4,
    direction: Vec4,
    shadow: Vec4,
    falloff: Vec4,
}

fn directional(towards: Vec3, color: Vec3) -> Lamp {
    let position = towards.normalize_or(Vec3::Y).extend(0.0);
    Lamp { position, color: color.extend(0.0), direction: Vec4::W * NO_CONE, ..Lamp::zeroed() }
}

/// A lamp, and whether it is to cast shadows.
fn lamp_of(light: &Light, space: &Affine3A) -> (Lamp, bool) {
    let color = light.color.linear().truncate() * light.intensity;
    let direction = space.transform_vector3(light.direction).normalize_or(Vec3::NEG_Z);
    let cone = match light.kind {
        LightKind::Parallel => return (directional(-direction, color), light.casts_shadow),
        LightKind::Point => NO_CONE,
        LightKind::Spot { degrees } => (degrees.min(360.0) / 2.0).to_radians().cos(),
    };
    let lamp = Lamp {
        position: space.transform_point3(light.position).extend(1.0),
        color: color.extend(light.range.map_or(0.0, |range| range.max(f32::MIN_POSITIVE))),
        direction: direction.extend(cone),
        shadow: Vec4::ZERO,
        falloff: Vec4::X * light.falloff.unwrap_or(0.0) * space.z_axis.length(),
    };
    (lamp, light.casts_shadow)
}

/// What lights one camera's picture.
pub struct Lighting {
    /// Each with whether it casts shadows. A directional one that does comes first, and is the sun.
    lamps: Vec<(Lamp, bool)>,
    ambient: f32,
    sky: Option<(Sky, Affine3A)>,
    fog: Option<Fog>,
    ground: Option<f32>,
    backdrop: [Vec4; 2],
}

impl Lighting {
    /// `space` gives the world transform of a node.
    pub fn of(
        state: &State,
        camera: Layer,
        sky: Option<(NodeId, Sky)>,
        mut space: impl FnMut(NodeId) -> Affine3A,
    ) -> Self {
        let layer = camera.and_then(|view| state.layer_seen_by(view));
        let has_lights = state.has_lights(layer);
        let mut lamps: Vec<_> =
            state.lights(layer).take(MAX_LIGHTS).map(|(node, it)| lamp_of(&it, &space(node))).collect();
        let sky = sky.map(|(node, sky)| {
            let intensity = sky.intensity * state.inherited(node).opacity;
            (Sky { intensity, ..sky }, Affine3A::from_quat(rigid_part(&space(node)).rotation))
        });
        match &sky {
            Some((Sky { panorama: Some(panorama), intensity, .. }, turn)) => lamps.extend(
                panorama
                    .sun
                    .map(|[towards, light]| (directional(turn.transform_vector3(towards), light * intensity), true)),
            ),
            _ if has_lights => {}
            _ => {
                lamps.push((directional(Vec3::new(-0.45, 0.8, 0.6), Vec3::new(0.95, 0.89, 0.8)), true));
                lamps.push((directional(Vec3::new(0.8, 0.15, -0.3), Vec3::new(0.13, 0.16, 0.22)), false));
            }
        }
        if let Some(sun) = lamps.iter().position(|(lamp, casts)| *casts && lamp.position.w == 0.0) {
            lamps[..=sun].rotate_right(1);
        }
        let (fog, ground) = (state.fog(layer), state.ground(layer).map(|(y, _)| y));
        Self {
            lamps,
            ambient: if has_lights { 0.12 } else { 0.36 },
            sky,
            fog,
            ground,
            backdrop: backdrop(state, camera),
        }
    }

    /// The direction from the scene's origin to its first light.
    pub fn towards_main_light(&self) -> Vec3 {
        self.lamps.first().map_or(Vec3::Y, |(lamp, _)| lamp.position.truncate().normalize_or(Vec3::Y))
    }

    pub fn panorama(&self) -> Option<&Arc<Panorama>> {
        self.sky.as_ref()?.0.panorama.as_ref()
    }

    pub fn uniforms(
        &self,
        view: &View,
        pixels: UVec2,
        extents: Extents,
        firelights: &[Firelight],
        detail: ShadowDetail,
    ) -> (FrameUniforms, Option<ShadowPlan>) {
        let mut plan = extents.casters.zip(extents.all).map(|(casters, all)| {
            // The ground takes shadows too, and has no edge.
            let down_to =
                |y: f32| Aabb::new(Vec3::splat(-1e9).with_y(y.min(all.mins.y)), Vec3::splat(1e9).with_y(all.maxs.y));
            ShadowPlan::new(detail, casters, self.ground.map_or(all, down_to))
        });
        let firelight = |glow: &Firelight| Lamp {
            position: glow.position.extend(1.0),
            color: glow.color.extend(glow.range),
            ..directional(Vec3::Y, Vec3::ZERO)
        };
        let all = self.lamps.iter().copied().chain(firelights.iter().map(|glow| (firelight(glow), false)));
        let (mut lamps, mut sun, mut count) = ([Lamp::zeroed(); MAX_LIGHTS], Sun::zeroed(), 0);
        for (slot, (lamp, casts_shadow)) in lamps.iter_mut().zip(all) {
            (*slot, count) = (lamp, count + 1);
            let Some(plan) = plan.as_mut().filter(|_| casts_shadow) else { continue };
            if lamp.position.w > 0.0 {
                let half_cone = (lamp.direction.w != NO_CONE).then(|| lamp.direction.w.acos());
                slot.shadow = plan.add_lamp(lamp.position.truncate(), lamp.direction.truncate(), half_cone);
            } else if count == 1 {
                sun = plan.add_sun(lamp.position.truncate(), view);
            }
        }
        let eye = Vec3::from(view.pose.translation);
        let frame = FrameUniforms {
            sun,
            eye: if view.lens.is_parallel { (-view.forward()).extend(0.0) } else { eye.extend(1.0) },
            lighting: Vec4::new(count as f32, self.ambient, pixels.x as f32, pixels.y as f32),
            backdrop: self.backdrop,
            fog_color: self.fog.and_then(|fog| fog.color).map_or(Vec4::ZERO, |color| Vec4::from(color.0).with_w(1.0)),
            fog: self.fog.map_or(Vec4::ZERO, |fog| {
                let slope = fog.end.map_or(0.0, |end| 1.0 / (end - fog.start).max(1e-6));
                let eye_depth = if view.lens.is_parallel { -view.forward().dot(eye) } else { 0.0 };
                Vec4::new(fog.density, fog.start - eye_depth, slope, 1.0)
            }),
            sky: self.sky_uniforms().unwrap_or(SkyUniforms::zeroed()),
            lamps,
        };
        (frame, plan)
    }

    fn sky_uniforms(&self) -> Option<SkyUniforms> {
        let ((sky, turn), panorama) = self.sky.as_ref().zip(self.panorama())?;
        // The level at which one texel spans a radian.
        let radian = (panorama.levels[0].size.x as f32 / std::f32::consts::TAU).log2();
        let backdrop_level = if sky.blur > 0.0 { (radian + (0.4 * sky.blur * sky.blur).log2()).max(0.0) } else { 0.0 };
        Some(SkyUniforms {
            to_sky: Mat4::from(*turn).transpose(),
            look: Vec4::new(sky.intensity, radian, backdrop_level, sky.is_backdrop.into()),
            irradiance: panorama.irradiance.map(|factor| (factor * sky.intensity).extend(0.0)),
        })
    }
}

impl FrameUniforms {
    pub fn features(&self) -> Features {
        let count = self.lighting.x as usize;
        Features::default()
            .with(Feature::SunShadow, self.sun != Sun::zeroed())
            .with(Feature::LampShadows, self.lamps.iter().any(|lamp| lamp.shadow != Vec4::ZERO))
            .with(Feature::FirstLamp, count > 0)
            .with(Feature::SecondLamp, count > 1)
            .with(Feature::MoreLamps, count > 2)
            .with(Feature::PlacedLamps, self.lamps.iter().any(|lamp| lamp.position.w > 0.0))
            .with(Feature::Fog, self.fog != Vec4::ZERO)
            .with(Feature::Sky, self.sky != SkyUniforms::zeroed())
    }

    pub fn has_shadows(&self) -> bool {
        self.features().has(Feature::SunShadow) || self.features().has(Feature::LampShadows)
    }

    /// Whether clearing to [`clear_color`](Self::clear_color) draws the backdrop.
    pub fn has_plain_backdrop(&self) -> bool {
        self.backdrop[0] == self.backdrop[1] && self.sky.look.w == 0.0
    }

    /// The backdrop's bottom colour, multiplied by its alpha.
    pub fn clear_color(&self) -> Vec4 {
        self.backdrop[1].with_w(1.0) * self.backdrop[1].w
    }
}
