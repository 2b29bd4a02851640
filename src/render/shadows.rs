//! Shadow maps. This fits each map to its light, and redraws a map only when it or the scene has changed.

use glam::camera::rh::{proj::opengl, view::look_to_mat4};
use glam::{Mat4, UVec2, UVec3, Vec3, Vec4};

use super::batches::Batches;
use super::gl::{DepthLayers, Gl, Sampler};
use super::painter::{Painter, Pass};
use super::programs::{Feature, Features, unit};
use crate::mesh::Aabb;
use crate::world::{State, View};

const SUN_TEXELS: u32 = 2048;
const LAMP_TEXELS: u32 = 1024;
/// A spotlight with a wider half angle, in radians, gets six maps like a point light.
const WIDEST_HALF_CONE: f32 = 1.0;
/// Maps are this much wider than needed, so that filtering never reads past the edge.
const MARGIN: f32 = 1.03;

#[derive(Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Sun {
    to_map: Mat4,
    /// The width of a texel and the depth range of the map, in metres.
    scale: Vec4,
}

/// The view and projection of each map.
#[derive(Clone, Default, PartialEq)]
pub struct ShadowPlan {
    sun: Vec<[Mat4; 2]>,
    lamps: Vec<[Mat4; 2]>,
}

/// The up vector of a map. It must match the choice in `shaders/light.glsl`.
fn up_from(forward: Vec3) -> Vec3 {
    if forward.y.abs() < 0.9 { Vec3::Y } else { Vec3::Z }
}

impl ShadowPlan {
    /// Adds the sun's map. It covers the whole scene, or the part around the camera's focus if the scene is much
    /// larger.
    pub fn add_sun(&mut self, towards_light: Vec3, bounds: &Aabb, view: &View) -> Sun {
        let (whole, around_focus) = (bounds.half_extents().length().max(1e-6), view.focus * 1.5);
        let (centre, radius) = if whole <= around_focus {
            (bounds.center(), whole)
        } else {
            (Vec3::from(view.pose.translation) + view.forward() * view.focus, around_focus)
        };
        // Snap the size and the centre to steps, so that shadows do not shimmer as things move.
        let radius = 1.25_f32.powf((radius * 1.08).log(1.25).ceil());
        let texel = 2.0 * radius / SUN_TEXELS as f32;
        let to_light = look_to_mat4(Vec3::ZERO, -towards_light, up_from(towards_light));
        let middle = (to_light.transform_point3(centre) / texel).round() * texel;
        let (depth, reach) = (-to_light.transform_point3(bounds.center()).z, whole * 1.05);
        let (low, high) = (middle - radius, middle + radius);
        let projection = opengl::orthographic(low.x, high.x, low.y, high.y, depth - reach, depth + reach);
        self.sun.push([to_light, projection]);
        Sun { to_map: projection * to_light, scale: Vec4::new(texel, 2.0 * reach, 0.0, 0.0) }
    }

    /// Adds a lamp's maps. Returns the first layer, the far distance, the slope of a map's edge, and 1 if there are six
    /// maps.
    pub fn add_lamp(&mut self, position: Vec3, direction: Vec3, half_cone: Option<f32>, bounds: &Aabb) -> Vec4 {
        let far = (position.distance(bounds.center()) + bounds.half_extents().length()).max(1e-6);
        let (first, cone) = (self.lamps.len(), half_cone.filter(|half| *half <= WIDEST_HALF_CONE));
        let slope = cone.map_or(1.0, |half| half.max(0.01).tan()) * MARGIN;
        let near = far / 1000.0;
        let projection = opengl::frustum(-slope * near, slope * near, -slope * near, slope * near, near, far);
        let all_around = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).collect();
        let looking = |forward| [look_to_mat4(position, forward, up_from(forward)), projection];
        self.lamps.extend(cone.map_or(all_around, |_| vec![direction]).into_iter().map(looking));
        Vec4::new(first as f32, far, slope, f32::from(cone.is_none()))
    }
}

pub struct Shadows {
    /// The sun's maps and the lamps' maps, each with the cameras that they were last drawn from.
    maps: [Option<(DepthLayers, Vec<[Mat4; 2]>)>; 2],
    shadow_compare: Sampler,
    plain: Sampler,
}

impl Shadows {
    pub fn new(gl: &Gl) -> Self {
        Self { maps: [None, None], shadow_compare: Sampler::shadow_compare(gl), plain: Sampler::plain(gl, false) }
    }

    /// Redraws the maps that are stale, and binds all maps for surfaces to sample.
    pub fn draw(
        &mut self,
        painter: &mut Painter,
        batches: &Batches,
        state: &State,
        plan: ShadowPlan,
        has_changed: bool,
    ) {
        for (map, (cameras, texels)) in self.maps.iter_mut().zip([(plan.sun, SUN_TEXELS), (plan.lamps, LAMP_TEXELS)]) {
            let size = UVec3::new(texels, texels, cameras.len() as u32);
            map.take_if(|(layers, _)| layers.size != size);
            if cameras.is_empty() {
                continue;
            }
            let (layers, drawn) = map.get_or_insert_with(|| (DepthLayers::new(&painter.gl, size), Vec::new()));
            for (layer, &[view, projection]) in cameras.iter().enumerate() {
                if has_changed || drawn.get(layer) != Some(&[view, projection]) {
                    layers.begin(layer);
                    let features = Features::default().with(Feature::DepthOnly, true);
                    let (pixels, near) = (UVec2::splat(texels), Aabb::new_invalid());
                    let (is_for_shadows, slab_ends) = (true, [false; 2]);
                    let pass = Pass { state, view, projection, pixels, features, near, is_for_shadows, slab_ends };
                    painter.draw_opaque(batches, &pass);
                }
            }
            *drawn = cameras;
        }
        let bindings = [
            (0, "sun_depths", &self.plain),
            (0, "sun_shadow", &self.shadow_compare),
            (1, "lamp_shadows", &self.shadow_compare),
        ];
        for (map, sampler, filter) in bindings {
            self.maps[map].iter().for_each(|(layers, _)| layers.texture.bind_with_sampler(unit(sampler), filter));
        }
    }
}
