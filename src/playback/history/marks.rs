//! The frames in which something of note happened, for the timeline to show.

use std::collections::VecDeque;
use std::ops::Range;

use crate::world::Effect;

#[derive(Clone, Copy, PartialEq)]
pub enum MarkKind {
    Message,
    Warning,
    Reload,
}

impl MarkKind {
    pub const ALL: [Self; 3] = [Self::Message, Self::Warning, Self::Reload];

    fn is_of(self, effect: &Effect) -> bool {
        match effect {
            Effect::Message(..) | Effect::State(..) | Effect::Udp { .. } | Effect::Console(..) => self == Self::Message,
            Effect::Warning(_) | Effect::Reload { succeeded: false } => self == Self::Warning,
            Effect::Reload { succeeded: true } => self == Self::Reload,
            _ => false,
        }
    }
}

/// A frame keeps this many effects of each kind at most.
const MOST_IN_A_FRAME: usize = 8;

/// A frame, and an effect in it.
pub type Mark = (u64, Effect);

#[derive(Default)]
pub struct Marks([VecDeque<Mark>; MarkKind::ALL.len()]);

impl Marks {
    pub(super) fn note(&mut self, frame: u64, effects: &[Effect]) {
        for (kind, marks) in MarkKind::ALL.into_iter().zip(&mut self.0) {
            let noted = effects.iter().filter(|effect| kind.is_of(effect)).take(MOST_IN_A_FRAME);
            marks.extend(noted.map(|effect| (frame, effect.clone())));
        }
    }

    pub(super) fn keep_only(&mut self, frames: Range<u64>) {
        for marks in &mut self.0 {
            marks.truncate(marks.partition_point(|(frame, _)| *frame < frames.end));
            marks.drain(..marks.partition_point(|(frame, _)| *frame < frames.start));
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        self.0.iter().map(|marks| (marks.len() * size_of::<Mark>()) as u64).sum()
    }

    /// The last marks of each kind up to the end of a frame, oldest first.
    pub fn latest(&self, frame: u64, count: usize) -> Vec<&Mark> {
        let mut marks: Vec<_> =
            MarkKind::ALL.iter().flat_map(|kind| self.within(*kind, 0..frame + 1).rev().take(count)).collect();
        marks.reverse();
        marks.sort_by_key(|(frame, _)| *frame);
        marks
    }

    pub fn within(&self, kind: MarkKind, frames: Range<u64>) -> impl DoubleEndedIterator<Item = &Mark> {
        let marks = &self.0[kind as usize];
        let [start, end] = [frames.start, frames.end].map(|bound| marks.partition_point(|(frame, _)| *frame < bound));
        marks.range(start..end.max(start))
    }
}
