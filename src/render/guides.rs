//! Draws what belongs to no node: the ground, the drag cursor and the hover outline.

use glam::{Affine3A, Vec3, Vec4};

use super::gl::{Blend, Depth};
use super::instance::Instance;
use super::painter::Painter;
use super::programs::Feature;
use super::scene_pass::Pass;
use super::shapes::DrawKey;
use crate::mesh::{self, Aabb};
use crate::world::{Layer, State, View};

const HIGHLIGHT: Vec4 = Vec4::new(1.0, 0.78, 0.35, 1.0);
const CURSOR_RADIUS: f32 = 0.1;
const OUTLINE_PIXELS: f32 = 1.5;

#[derive(PartialEq)]
pub struct Guides {
    ground: Option<Instance>,
    cursor: Option<Instance>,
    outline: Vec<Instance>,
}

impl Guides {
    pub fn of(state: &State, camera: Layer, view: &View) -> Self {
        let cursor = |at| Affine3A::from_translation(at) * Affine3A::from_scale(Vec3::splat(CURSOR_RADIUS));
        let seen_ground =
            state.ground(camera.and_then(|view| state.layer_seen_by(view))).filter(|(_, color)| color.alpha() > 0.0);
        Self {
            ground: seen_ground.map(|(y, color)| Instance::ground(ground(y, view), color, fade_distance(y, view))),
            cursor: state.drag_cursor().filter(|_| camera.is_none()).map(|at| Instance::plain(cursor(at), HIGHLIGHT)),
            outline: state
                .outlined()
                .filter(|_| camera.is_none())
                .map(|bounds| outline(&bounds, view))
                .unwrap_or_default(),
        }
    }

    pub fn draw(&self, painter: &mut Painter, pass: &Pass) {
        painter.gl.set_state(Blend::Over, Depth::TestAndWrite);
        let of_ground = Pass { features: pass.features.with(Feature::Ground, true), ..*pass };
        let guides = [
            (DrawKey::plain(mesh::square(), true), self.ground.as_slice(), &of_ground),
            (DrawKey::plain(mesh::sphere(), false), self.cursor.as_slice(), pass),
            (DrawKey::plain(mesh::cube(), false), &self.outline, pass),
        ];
        for (draw_key, instances, pass) in guides.into_iter().filter(|(_, instances, _)| !instances.is_empty()) {
            painter.draw_once(&draw_key, instances, pass);
        }
    }
}

/// The transform of a square under the camera that covers everything the camera can see.
fn ground(y: f32, view: &View) -> Affine3A {
    // Lower it slightly, so that shapes lying flat on the ground do not z-fight with it.
    let centre = Vec3::from(view.pose.translation).with_y(y - view.focus * 1e-4);
    let lying = Affine3A::from_rotation_x(-std::f32::consts::FRAC_PI_2);
    Affine3A::from_translation(centre) * lying * Affine3A::from_scale(Vec3::splat(view.lens.far * 3.0))
}

/// The distance from the eye at which the ground starts to fade into the backdrop. Without the fade it would end in a
/// hard line.
fn fade_distance(y: f32, view: &View) -> f32 {
    (view.focus * 1.5).max((view.pose.translation.y - y).abs() * 8.0).min(view.lens.far / 4.0)
}

/// The twelve edges as thin glowing bars, since OpenGL's own lines cannot be made wider.
fn outline(bounds: &Aabb, view: &View) -> Vec<Instance> {
    let bar = |axis: usize, corner: usize| {
        let (along, across) = (Vec3::AXES[axis], [1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3]));
        let side = |bit: usize| if corner & 1 << bit == 0 { -across[bit] } else { across[bit] };
        let centre = bounds.center() + (side(0) + side(1)) * bounds.half_extents();
        let depth = (centre - Vec3::from(view.pose.translation)).dot(view.forward()).max(view.lens.near);
        let visible_height = (view.lens.high.y - view.lens.low.y).abs()
            * if view.lens.is_parallel { 1.0 } else { depth / view.lens.near };
        let size = along * bounds.extents() + OUTLINE_PIXELS * visible_height / view.size.y;
        Instance::plain(Affine3A::from_translation(centre) * Affine3A::from_scale(size), HIGHLIGHT)
    };
    (0..3).flat_map(|axis| (0..4).map(move |corner| bar(axis, corner))).collect()
}
