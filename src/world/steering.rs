//! What the user does to the camera, on top of its viewpoint: orbiting, sliding, zooming and walking.

use glam::{Vec2, Vec3};

use super::State;
use crate::scene::Navigation;
use crate::value::{Button, FRAMES_PER_SECOND, walking_direction};

const RADIANS_PER_PIXEL: f32 = 0.006;
const LOOKING_RADIANS_PER_PIXEL: f32 = 0.003;
/// Turning stops this far from straight up or down, in radians.
const POLE_MARGIN: f32 = 0.02;
/// A tap on a key, or a notch of the wheel, walks for this many frames.
const FRAMES_PER_STEP: u64 = 6;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Steering {
    pub yaw: f32,
    pub pitch: f32,
    /// Wheel notches towards the target.
    pub zoom: f32,
    pub pan: Vec3,
}

/// Directions are to the right and ahead.
#[derive(Default)]
pub struct Gait {
    /// From the keys that are down.
    pub held: Vec2,
    /// From the last tap, with the frame in which it ends.
    tapped: (Vec2, u64),
}

impl State {
    /// The left button turns the camera, and the others slide the scene along under the pointer.
    pub(super) fn steer(&mut self, button: Button, from: Vec2, to: Vec2) {
        let navigation = self.environment().navigation;
        if from == to || navigation == Navigation::None {
            return;
        }
        let (view, stance) = (self.view(), self.stance());
        let steering = &mut self.camera.steering;
        if button == Button::Left || navigation != Navigation::Orbit {
            let turn = (to - from)
                * if navigation == Navigation::Orbit { RADIANS_PER_PIXEL } else { LOOKING_RADIANS_PER_PIXEL };
            let from_pole =
                libm::acosf(stance.up.dot((stance.eye - stance.target).normalize_or(Vec3::Z)).clamp(-1.0, 1.0));
            steering.yaw -= turn.x;
            steering.pitch = (steering.pitch - turn.y)
                .min(std::f32::consts::PI - POLE_MARGIN - from_pole)
                .max(POLE_MARGIN - from_pole);
        } else {
            steering.pan += view.ray(from).at(view.focus) - view.ray(to).at(view.focus);
        }
    }

    pub(super) fn zoom(&mut self, notches: f32) {
        match self.environment().navigation {
            Navigation::Orbit => self.camera.steering.zoom = (self.camera.steering.zoom + notches).clamp(-30.0, 40.0),
            _ => self.stride(Vec2::Y * notches.clamp(-100.0, 100.0) * FRAMES_PER_STEP as f32),
        }
    }

    pub(super) fn take_step(&mut self, key: &str) {
        if let Some(direction) = walking_direction(key).filter(|_| !self.binds_key(key)) {
            self.camera.gait.tapped = (direction, self.frame + FRAMES_PER_STEP);
        }
    }

    pub(super) fn walk(&mut self) {
        let Gait { held, tapped: (tapped, until) } = &mut self.camera.gait;
        if *held != Vec2::ZERO {
            // Letting go then stops at once.
            *until = 0;
        }
        let direction = if self.frame < *until { *tapped } else { held.clamp_length_max(1.0) };
        if direction != Vec2::ZERO {
            self.stride(direction);
        }
    }

    /// Walks on the level for as many frames as `direction` is long.
    fn stride(&mut self, direction: Vec2) {
        if let Navigation::Walk { speed } = self.environment().navigation {
            self.refresh_placements();
            let right = Vec3::from(self.view().pose.x_axis);
            let way = right * direction.x + self.stance().up.cross(right) * direction.y;
            self.camera.steering.pan += way * speed / FRAMES_PER_SECOND as f32;
        }
    }
}
