//! Moves the bodies of nodes that are not physical. Such a body is fixed until it first moves, so that things which
//! are merely written to overlap never collide.
//!
//! A tracker may send a position only on every second or third frame. Its body then takes that long to get there, so
//! that it strikes at the speed of the real hand.

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::Simulation;

/// A node that jumps further than this at once is put there, and flings nothing on the way.
const LONGEST_PUSH: f32 = 1.0;
/// Moves that are more frames apart than this are separate jumps. It allows for 10 messages a second, with jitter.
const LONGEST_GAP: u64 = 8;
/// The rate of moves is the mean of this many gaps.
const GAPS_KEPT: usize = 4;

#[derive(Clone, Serialize, Deserialize)]
pub struct Pusher {
    target: Pose,
    last_move: Option<u64>,
    /// The frames between the latest moves, oldest first.
    gaps: SmallVec<[u8; GAPS_KEPT]>,
    /// The frames that the body has left to reach its target.
    frames_left: f32,
}

impl Pusher {
    pub fn at(target: Pose) -> Self {
        Self { target, last_move: None, gaps: SmallVec::new(), frames_left: 0.0 }
    }

    /// Takes the pose of the body's node. Returns whether the body has just set out for it.
    pub fn aim(&mut self, rigid: &mut RigidBody, pose: Pose, frame: u64) -> bool {
        if rigid.is_dynamic() {
            *self = Self::at(*rigid.position());
        }
        let distance = pose.translation.distance(self.target.translation);
        let has_moved = distance > 0.0 || !pose.rotation.abs_diff_eq(self.target.rotation, 1e-6);
        if rigid.is_dynamic() || has_moved && rigid.is_fixed() {
            rigid.set_enabled(true);
            rigid.set_body_type(RigidBodyType::KinematicPositionBased, true);
        }
        if distance > LONGEST_PUSH {
            rigid.set_position(pose, true);
            *self = Self::at(pose);
            return false;
        }
        if !has_moved {
            return false;
        }
        let (was_at_rest, interval) = (self.frames_left == 0.0, self.interval_with_move_in(frame));
        // Time that is left over evens out messages that come early, but the lag must not grow.
        self.frames_left = if interval > 1.0 { interval + self.frames_left.min(1.0) } else { 1.0 };
        self.target = pose;
        was_at_rest
    }

    /// Notes a move, and returns the usual number of frames between two.
    fn interval_with_move_in(&mut self, frame: u64) -> f32 {
        let gap = self.last_move.replace(frame).map(|last| frame - last).filter(|gap| *gap <= LONGEST_GAP);
        self.gaps.drain(..if gap.is_some() { self.gaps.len() / GAPS_KEPT } else { self.gaps.len() });
        self.gaps.extend(gap.map(|gap| gap as u8));
        (f32::from(self.gaps.iter().sum::<u8>()) / self.gaps.len().max(1) as f32).max(1.0)
    }

    /// Sets where the next step takes the body. Returns whether it will have further to go.
    fn advance(&mut self, rigid: &mut RigidBody) -> bool {
        let (here, share) = (rigid.position(), 1.0 / self.frames_left);
        let next = match share < 1.0 {
            true => Pose::from_parts(
                here.translation.lerp(self.target.translation, share),
                here.rotation.slerp(self.target.rotation, share).normalize(),
            ),
            false => self.target,
        };
        rigid.set_next_kinematic_position(next);
        self.frames_left = (self.frames_left - 1.0).max(0.0);
        self.frames_left > 0.0
    }
}

impl Simulation {
    pub(super) fn advance_pushers(&mut self) {
        let mut turning = Vec::new();
        self.pushing.retain(|node| {
            let Some(body) = self.bodies.get_mut(node).filter(|body| !body.rule.physical) else { return false };
            let rigid = &mut self.rapier.bodies[body.handle];
            if !body.pusher.target.rotation.abs_diff_eq(*rigid.rotation(), 1e-6) {
                turning.push(body.handle);
            }
            body.pusher.advance(rigid)
        });
        turning.into_iter().for_each(|body| self.make_turntable(body));
    }
}
