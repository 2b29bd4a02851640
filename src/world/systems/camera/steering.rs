//! What the user does to the camera, on top of its viewpoint: orbiting, panning, zooming and walking.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::Camera;
use crate::scene::Navigation;
use crate::value::{Button, FRAMES_PER_SECOND};
use crate::world::core::Core;

const RADIANS_PER_PIXEL: f32 = 0.006;
const LOOKING_RADIANS_PER_PIXEL: f32 = 0.003;
/// Turning stops this many radians from straight up or down.
const POLE_MARGIN: f32 = 0.02;
/// A tap on a key, or a notch of the wheel, walks for this many frames.
const FRAMES_PER_STEP: u64 = 6;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Steering {
    pub yaw: f32,
    pub pitch: f32,
    /// Wheel notches towards the target.
    pub zoom: f32,
    pub pan: Vec3,
}

/// In each direction here, x is to the right and y is ahead.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Walking {
    /// The direction of the keys that are down.
    held: Vec2,
    /// The direction of the last tap on a key.
    tapped: Vec2,
    /// The frame in which that tap's step ends.
    tap_ends: u64,
}

impl Camera {
    pub fn reset_steering(&mut self) {
        self.steering = Steering::default();
    }

    /// The left button turns the camera, and the others slide the scene along under the pointer.
    pub fn steer(&mut self, core: &Core, button: Button, from: Vec2, to: Vec2) {
        let navigation = core.environment().navigation;
        if from == to || navigation == Navigation::None {
            return;
        }
        let (view, look_at) = (self.view(core), self.look_at(core));
        let steering = &mut self.steering;
        if button == Button::Left || navigation != Navigation::Orbit {
            let turn = (to - from)
                * if navigation == Navigation::Orbit { RADIANS_PER_PIXEL } else { LOOKING_RADIANS_PER_PIXEL };
            let from_pole =
                libm::acosf(look_at.up.dot((look_at.eye - look_at.target).normalize_or(Vec3::Z)).clamp(-1.0, 1.0));
            steering.yaw -= turn.x;
            steering.pitch = (steering.pitch - turn.y)
                .min(std::f32::consts::PI - POLE_MARGIN - from_pole)
                .max(POLE_MARGIN - from_pole);
        } else {
            steering.pan += view.ray(from).at(view.focus) - view.ray(to).at(view.focus);
        }
    }

    pub fn zoom(&mut self, core: &mut Core, notches: f32) {
        match core.environment().navigation {
            Navigation::Orbit => self.steering.zoom = (self.steering.zoom + notches).clamp(-30.0, 40.0),
            _ => self.stride(core, Vec2::Y * notches.clamp(-100.0, 100.0) * FRAMES_PER_STEP as f32),
        }
    }

    pub fn hold_direction(&mut self, direction: Vec2) {
        self.walking.held = direction;
    }

    pub fn tap_direction(&mut self, direction: Vec2, frame: u64) {
        (self.walking.tapped, self.walking.tap_ends) = (direction, frame + FRAMES_PER_STEP);
    }

    pub fn stop_walking(&mut self) {
        self.walking = Walking::default();
    }

    /// Takes this frame's step.
    pub fn walk(&mut self, core: &mut Core) {
        let Walking { held, tapped, tap_ends } = &mut self.walking;
        if *held != Vec2::ZERO {
            // A held key cancels its own tap, so that letting go stops the walk at once.
            *tap_ends = 0;
        }
        let direction = if core.clock.frame < *tap_ends { *tapped } else { held.clamp_length_max(1.0) };
        if direction != Vec2::ZERO {
            self.stride(core, direction);
        }
    }

    /// Walks on the level for as many frames as `direction` is long.
    fn stride(&mut self, core: &mut Core, direction: Vec2) {
        if let Navigation::Walk { speed } = core.environment().navigation {
            core.refresh();
            let right = Vec3::from(self.view(core).pose.x_axis);
            let way = right * direction.x + self.look_at(core).up.cross(right) * direction.y;
            self.steering.pan += way * speed / FRAMES_PER_SECOND as f32;
        }
    }
}
