//! Builds the per-frame uniforms: the scene's lights or the default ones, its fog and its backdrop.

use bytemuck::Zeroable;
use glam::{UVec2, Vec3, Vec4};

use super::gas::Firelight;
use super::programs::{Feature, Features};
use super::shadows::{ShadowPlan, Sun};
use crate::mesh::Aabb;
use crate::scene::LightKind;
use crate::world::{State, View};

pub const MAX_LIGHTS: usize = 8;
/// The top and bottom of the default background, in sRGB.
const BACKDROP: [Vec4; 2] = [Vec4::new(0.155, 0.175, 0.235, 1.0), Vec4::new(0.045, 0.05, 0.075, 1.0)];
const NO_CONE: f32 = -2.0;

/// The colours at the top and bottom of the picture, behind everything.
pub fn backdrop(state: &State) -> [Vec4; 2] {
    let color = state.environment().background.or(state.fog().and_then(|fog| fog.color));
    color.map_or(BACKDROP, |color| [color.0.into(); 2])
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
    lamps: [Lamp; MAX_LIGHTS],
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

impl FrameUniforms {
    /// `casters` bounds everything that casts a shadow.
    pub fn of(
        state: &State,
        view: &View,
        pixels: UVec2,
        casters: Option<Aabb>,
        firelights: &[Firelight],
    ) -> (Self, ShadowPlan) {
        let mut shadows = ShadowPlan::default();
        let (mut lamps, has_sun) = lamps(state, casters, &mut shadows);
        let firelight = |glow: &Firelight| Lamp {
            position: glow.position.extend(1.0),
            color: glow.color.extend(glow.range),
            ..directional(Vec3::Y, Vec3::ZERO)
        };
        lamps.extend(firelights.iter().map(firelight));
        lamps.truncate(MAX_LIGHTS);
        let sun =
            casters.filter(|_| has_sun).map(|casters| shadows.add_sun(lamps[0].position.truncate(), &casters, view));
        let (fog, ambient) = (state.fog(), if state.has_lights() { 0.12 } else { 0.36 });
        let fog_color = fog.and_then(|fog| fog.color);
        let frame = Self {
            sun: sun.unwrap_or(Sun::zeroed()),
            eye: if view.lens.is_parallel {
                (-view.forward()).extend(0.0)
            } else {
                Vec3::from(view.pose.translation).extend(1.0)
            },
            lighting: Vec4::new(lamps.len() as f32, ambient, pixels.x as f32, pixels.y as f32),
            backdrop: backdrop(state),
            fog_color: fog_color.map_or(Vec4::ZERO, |color| Vec4::from(color.0).with_w(1.0)),
            fog: fog.map_or(Vec4::ZERO, |fog| {
                let slope = fog.end.map_or(0.0, |end| 1.0 / (end - fog.start).max(1e-6));
                let eye_depth =
                    if view.lens.is_parallel { -view.forward().dot(view.pose.translation.into()) } else { 0.0 };
                Vec4::new(fog.density, fog.start - eye_depth, slope, 1.0)
            }),
            lamps: std::array::from_fn(|index| lamps.get(index).copied().unwrap_or(Lamp::zeroed())),
        };
        (frame, shadows)
    }

    pub fn features(&self) -> Features {
        Features::default()
            .with(Feature::SunShadow, self.sun != Sun::zeroed())
            .with(Feature::LampShadows, self.lamps.iter().any(|lamp| lamp.shadow != Vec4::ZERO))
            .with(Feature::Fog, self.fog != Vec4::ZERO)
    }
}

/// The direction from the scene's origin to its first light.
pub fn towards_main_light(state: &State) -> Vec3 {
    lamps(state, None, &mut ShadowPlan::default())
        .0
        .first()
        .map_or(Vec3::Y, |lamp| lamp.position.truncate().normalize_or(Vec3::Y))
}

/// Returns the lights, and whether the first is a sun: a directional light that casts shadows.
fn lamps(state: &State, casters: Option<Aabb>, shadows: &mut ShadowPlan) -> (Vec<Lamp>, bool) {
    if !state.has_lights() {
        let key = directional(Vec3::new(-0.45, 0.8, 0.6), Vec3::new(0.95, 0.89, 0.8));
        return (vec![key, directional(Vec3::new(0.8, 0.15, -0.3), Vec3::new(0.13, 0.16, 0.22))], true);
    }
    let (mut lamps, mut has_sun) = (Vec::new(), false);
    for (_, light, space) in state.lights().take(MAX_LIGHTS) {
        let (color, position) =
            (light.color.linear().truncate() * light.intensity, space.transform_point3(light.position));
        let direction = space.transform_vector3(light.direction).normalize_or(Vec3::NEG_Z);
        let half_angle = match light.kind {
            LightKind::Parallel => {
                let is_sun = light.casts_shadow && !std::mem::replace(&mut has_sun, true);
                lamps.insert(if is_sun { 0 } else { lamps.len() }, directional(-direction, color));
                continue;
            }
            LightKind::Point => None,
            LightKind::Spot { degrees } => Some((degrees.min(360.0) / 2.0).to_radians()),
        };
        let casters = casters.filter(|_| light.casts_shadow);
        lamps.push(Lamp {
            position: position.extend(1.0),
            color: color.extend(light.range.map_or(0.0, |range| range.max(f32::MIN_POSITIVE))),
            direction: direction.extend(half_angle.map_or(NO_CONE, f32::cos)),
            shadow: casters.map_or(Vec4::ZERO, |casters| shadows.add_lamp(position, direction, half_angle, &casters)),
            falloff: Vec4::X * light.falloff.unwrap_or(0.0) * space.z_axis.length(),
        });
    }
    (lamps, has_sun)
}
