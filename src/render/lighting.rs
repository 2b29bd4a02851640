//! The scene's lights, or the default ones, as the shader takes them; and what the shadow map covers.

use glam::camera::rh::{proj::opengl, view::look_to_mat4};
use glam::{Mat4, Vec3, Vec4};

use super::linear;
use super::pipelines::SHADOW_MAP_SIZE;
use crate::mesh::Aabb;
use crate::scene::LightKind;
use crate::world::{State, View};

pub const MOST_LIGHTS: usize = 8;

#[derive(Clone, Copy, Default)]
pub struct Lamp {
    /// With a `w` of 0, the direction to a light that is far away.
    pub position: Vec4,
    /// `w` is the range, or 0 for none.
    pub color: Vec4,
    /// `w` is the cosine of half a spotlight's cone, or -2 for no cone.
    pub direction: Vec4,
}

pub struct Lighting {
    /// The one that casts shadows comes first.
    pub lamps: Vec<Lamp>,
    /// The strength of the light from all around.
    pub ambient: f32,
    /// From the world to the shadow map's clip space.
    pub shadow: Option<Mat4>,
    /// The width of one of its texels, in metres.
    pub shadow_texel: f32,
}

fn from_afar(towards: Vec3, color: Vec3) -> Lamp {
    Lamp {
        position: towards.normalize_or(Vec3::Y).extend(0.0),
        color: color.extend(0.0),
        direction: Vec4::new(0.0, 0.0, 0.0, -2.0),
    }
}

impl Lighting {
    pub fn of(state: &State, view: &View, bounds: Option<Aabb>) -> Self {
        let (mut lamps, mut has_shadow, ambient) = match state.has_lights() {
            true => (Vec::new(), false, 0.12),
            false => (
                vec![
                    from_afar(Vec3::new(-0.45, 0.8, 0.6), Vec3::new(0.95, 0.89, 0.8)),
                    from_afar(Vec3::new(0.8, 0.15, -0.3), Vec3::new(0.13, 0.16, 0.22)),
                ],
                true,
                0.36,
            ),
        };
        for (light, space) in state.lights().take(MOST_LIGHTS) {
            let (color, direction) = (
                linear(light.color).truncate() * light.intensity,
                space.transform_vector3(light.direction).normalize_or(Vec3::NEG_Z),
            );
            let nearby = |cone| Lamp {
                position: space.transform_point3(light.position).extend(1.0),
                color: color.extend(light.range.map_or(0.0, |range| range.max(f32::MIN_POSITIVE))),
                direction: direction.extend(cone),
            };
            match light.kind {
                LightKind::Parallel if light.casts_shadow && !std::mem::replace(&mut has_shadow, true) => {
                    lamps.insert(0, from_afar(-direction, color))
                }
                LightKind::Parallel => lamps.push(from_afar(-direction, color)),
                LightKind::Point => lamps.push(nearby(-2.0)),
                LightKind::Spot { degrees } => lamps.push(nearby((degrees.min(360.0) / 2.0).to_radians().cos())),
            }
        }
        let shadow =
            bounds.filter(|_| has_shadow).map(|bounds| fit_shadow(lamps[0].position.truncate(), &bounds, view));
        Self {
            lamps,
            ambient,
            shadow: shadow.map(|shadow| shadow.0),
            shadow_texel: shadow.map_or(0.0, |shadow| shadow.1),
        }
    }
}

/// Covers the scene or, if that is much larger, the part around what the camera looks at.
fn fit_shadow(towards_light: Vec3, bounds: &Aabb, view: &View) -> (Mat4, f32) {
    let (whole, around_focus) = (bounds.half_extents().length().max(1e-6), view.focus * 1.5);
    let (centre, radius) = if whole <= around_focus {
        (bounds.center(), whole)
    } else {
        (Vec3::from(view.pose.translation) + view.forward() * view.focus, around_focus)
    };
    // Sizes and centres go in steps, so that shadows do not shimmer as things move.
    let radius = 1.25_f32.powf((radius * 1.02).log(1.25).ceil());
    let texel = 2.0 * radius / SHADOW_MAP_SIZE as f32;
    let to_light = look_to_mat4(Vec3::ZERO, -towards_light, towards_light.any_orthonormal_vector());
    let middle = (to_light.transform_point3(centre) / texel).round() * texel;
    let depth = -to_light.transform_point3(bounds.center()).z;
    let projection = opengl::orthographic(
        middle.x - radius,
        middle.x + radius,
        middle.y - radius,
        middle.y + radius,
        depth - whole * 1.05,
        depth + whole * 1.05,
    );
    (projection * to_light, texel)
}
