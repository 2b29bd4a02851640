//! Fits each shadow map's camera to its light and to the scene. `shadows` draws the maps.

use glam::camera::rh::{proj::opengl, view::look_to_mat4};
use glam::{Mat4, Vec3, Vec4};

use super::draw_list::frustum;
use crate::mesh::Aabb;
use crate::scene::ShadowQuality;
use crate::world::View;

const SUN_TEXELS: u32 = 2048;
/// A spotlight with a wider half angle, in radians, gets six maps like a point light.
const WIDEST_HALF_CONE: f32 = 1.0;
/// Maps are this much wider than needed, so that filtering never reads past the edge.
const MARGIN: f32 = 1.03;
/// The sun's shadow is blurred by so many texels at most. `shaders/light.glsl` has the same.
const WIDEST_BLUR_TEXELS: f32 = 18.0;

#[derive(Clone, Copy, PartialEq)]
pub struct ShadowDetail {
    pub is_soft: bool,
    /// The side of the sun's map. A lamp's is half of that.
    pub texels: u32,
}

impl ShadowDetail {
    pub const MAX_SAVINGS: u8 = 2;

    /// The first saving makes shadows hard, and the second halves their maps.
    pub fn of(quality: ShadowQuality, savings: u8) -> Self {
        match quality {
            ShadowQuality::Auto => Self { is_soft: savings == 0, texels: SUN_TEXELS >> savings.saturating_sub(1) },
            _ => Self { is_soft: quality == ShadowQuality::Soft, texels: SUN_TEXELS },
        }
    }
}

#[derive(Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Sun {
    to_map: Mat4,
    /// The width of a texel and the depth range of the map, in metres, and the texels along a side.
    scale: Vec4,
}

#[derive(Clone, PartialEq)]
pub struct MapCamera {
    pub view: Mat4,
    pub projection: Mat4,
    /// A shape behind one of these casts no shadow that is seen.
    pub limits: Vec<Vec4>,
}

/// The camera of each map.
pub struct ShadowPlan {
    pub detail: ShadowDetail,
    /// The bounds of the shapes that cast shadows, and of all that can take them.
    casters: Aabb,
    receivers: Aabb,
    pub sun: Vec<MapCamera>,
    pub lamps: Vec<MapCamera>,
}

/// The up vector of a map. It must match the choice in `shaders/light.glsl`.
fn up_from(forward: Vec3) -> Vec3 {
    if forward.y.abs() < 0.9 { Vec3::Y } else { Vec3::Z }
}

impl ShadowPlan {
    pub fn new(detail: ShadowDetail, casters: Aabb, receivers: Aabb) -> Self {
        Self { detail, casters, receivers, sun: Vec::new(), lamps: Vec::new() }
    }

    /// Leaves a floor out of the map of a light above it. Nothing is below it, and it would fill the whole map.
    fn above_the_floor(&self) -> Vec4 {
        Vec4::new(0.0, 1.0, 0.0, -self.receivers.mins.y - 1e-5 * self.casters.extents().max_element())
    }

    /// Adds the sun's map. It covers the whole scene, or the part around the camera's focus if the scene is much
    /// larger.
    pub fn add_sun(&mut self, towards_light: Vec3, view: &View) -> Sun {
        let (bounds, texels) = (self.casters, self.detail.texels as f32);
        let (whole, around_focus) = (bounds.half_extents().length().max(1e-6), view.focus * 1.5);
        let (centre, radius) = if whole <= around_focus {
            (bounds.center(), whole)
        } else {
            (Vec3::from(view.pose.translation) + view.forward() * view.focus, around_focus)
        };
        // Snap the size and the centre to steps, so that shadows do not shimmer as things move.
        let radius = 1.25_f32.powf((radius * 1.08).log(1.25).ceil());
        let texel = 2.0 * radius / texels;
        let to_light = look_to_mat4(Vec3::ZERO, -towards_light, up_from(towards_light));
        let middle = (to_light.transform_point3(centre) / texel).round() * texel;
        let (depth, reach) = (-to_light.transform_point3(bounds.center()).z, whole * 1.05);
        let (low, high) = (middle - radius, middle + radius);
        let projection = opengl::orthographic(low.x, high.x, low.y, high.y, depth - reach, depth + reach);
        let mut limits = Vec::from_iter((towards_light.y > 0.0).then(|| self.above_the_floor()));
        // A map of the whole scene is left whole, so that it lasts while only the camera moves.
        if whole > around_focus {
            let longest_shadow = (self.receivers.extents() / towards_light.abs().max(Vec3::splat(1e-9))).min_element();
            let widened = |plane: Vec4| {
                let plane = plane / plane.truncate().length();
                plane
                    + Vec4::W
                        * ((-plane.truncate().dot(towards_light)).max(0.0) * longest_shadow
                            + WIDEST_BLUR_TEXELS * texel)
            };
            limits.extend(
                frustum(&(view.projection() * Mat4::from(view.pose.inverse()))).into_iter().take(4).map(widened),
            );
        }
        self.sun.push(MapCamera { view: to_light, projection, limits });
        Sun { to_map: projection * to_light, scale: Vec4::new(texel, 2.0 * reach, texels, 0.0) }
    }

    /// Adds a lamp's maps. Returns the first layer, the far distance, the slope of a map's edge, and 1 if there are six
    /// maps.
    pub fn add_lamp(&mut self, position: Vec3, direction: Vec3, half_cone: Option<f32>) -> Vec4 {
        let far = (position.distance(self.casters.center()) + self.casters.half_extents().length()).max(1e-6);
        let (first, cone) = (self.lamps.len(), half_cone.filter(|half| *half <= WIDEST_HALF_CONE));
        let slope = cone.map_or(1.0, |half| half.max(0.01).tan()) * MARGIN;
        let near = far / 1000.0;
        let projection = opengl::frustum(-slope * near, slope * near, -slope * near, slope * near, near, far);
        let all_around = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).collect();
        let limits = Vec::from_iter((position.y > self.receivers.mins.y).then(|| self.above_the_floor()));
        let looking = |forward| MapCamera {
            view: look_to_mat4(position, forward, up_from(forward)),
            projection,
            limits: limits.clone(),
        };
        self.lamps.extend(cone.map_or(all_around, |_| vec![direction]).into_iter().map(looking));
        Vec4::new(first as f32, far, slope, f32::from(cone.is_none()))
    }
}
