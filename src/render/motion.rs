//! The world moves in sixtieths of a second. On a display with another rate, a picture shows a moment between two frames,
//! so that motion is even.

use glam::{Affine3A, Vec3A};
use rustc_hash::FxHashMap;

use crate::value::FRAMES_PER_SECOND;
use crate::world::{NodeId, State};

/// The moment that a picture shows.
#[derive(Clone, Copy, Default)]
pub struct Moment {
    /// The picture before showed another moment.
    pub is_new: bool,
    /// The world has run on since the picture before.
    pub is_new_frame: bool,
    /// Where the moment lies between the last two frames that were seen: 0 at the earlier, and 1 at the latest.
    pub share: f32,
    frame: u64,
    /// How many frames it lies before the latest. `None` if every picture shows a whole frame.
    lag: Option<f32>,
    /// The frames between the last two that were seen. It is 0 if they are of different worlds.
    span: u64,
    /// What moves further than this in one frame has jumped.
    longest_glide: f32,
}

impl Moment {
    pub fn next(&self, state: &State, is_same_world: bool, lag: Option<f32>) -> Self {
        let (frame, is_new_frame) = (state.frame(), state.frame() != self.frame || !is_same_world);
        let span = if is_new_frame { u64::from(is_same_world) * frame.saturating_sub(self.frame) } else { self.span };
        Self {
            is_new: is_new_frame || lag != self.lag,
            is_new_frame,
            share: lag.filter(|_| span > 0).map_or(1.0, |lag| 1.0 - lag / span as f32),
            longest_glide: lag.map_or(0.0, |_| state.view().focus / 8.0),
            frame,
            lag,
            span,
        }
    }

    pub fn lag_seconds(&self) -> f64 {
        f64::from(self.lag.unwrap_or(0.0)) / FRAMES_PER_SECOND
    }

    /// In scene time.
    pub fn seconds(&self) -> f64 {
        self.frame as f64 / FRAMES_PER_SECOND - self.lag_seconds()
    }

    /// The time on the clock that a node counts on.
    pub fn time_of(&self, node: NodeId, state: &State) -> f64 {
        state.time_of(node, self.seconds()).max(0.0)
    }

    /// Whether something has moved between these poses, and has not jumped or been cut to.
    pub fn glides(&self, from: &Affine3A, to: &Affine3A) -> bool {
        let is_alike = |a: Vec3A, b: Vec3A| a.dot(b) >= 0.7 * a.length() * b.length();
        self.lag.is_some()
            && self.span > 0
            && from != to
            && from.translation.distance(to.translation) < self.longest_glide * self.span as f32
            && (0..3).all(|axis| is_alike(from.matrix3.col(axis), to.matrix3.col(axis)))
    }
}

/// Blends two poses that are turned little from each other. Each axis keeps its length, so nothing shrinks as it turns.
pub fn between(from: &Affine3A, to: &Affine3A, share: f32) -> Affine3A {
    if share >= 1.0 {
        return *to;
    }
    let axis = |index| {
        let (from, to) = (from.matrix3.col(index), to.matrix3.col(index));
        from.lerp(to, share).normalize_or_zero() * (from.length() + (to.length() - from.length()) * share)
    };
    Affine3A::from_cols(axis(0), axis(1), axis(2), from.translation.lerp(to.translation, share))
}

/// The last two poses of a camera, and of the nodes that carry lights.
#[derive(Default)]
pub struct Glides(FxHashMap<Option<NodeId>, ([Affine3A; 2], u64)>);

impl Glides {
    /// Where something stands at the moment, if the latest frame has it at `latest`. The camera has no node.
    pub fn pose(&mut self, node: Option<NodeId>, latest: Affine3A, moment: &Moment) -> Affine3A {
        if moment.lag.is_none() {
            return latest;
        }
        self.0.retain(|_, (_, frame)| *frame == moment.frame || *frame + moment.span == moment.frame);
        let ([from, to], frame) = self.0.entry(node).or_insert(([latest; 2], moment.frame));
        if std::mem::replace(frame, moment.frame) != moment.frame {
            *from = *to;
        }
        *to = latest;
        if moment.glides(from, to) { between(from, to, moment.share) } else { latest }
    }
}
