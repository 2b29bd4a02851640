//! Looks back through the history for what last changed a property. It replays one stretch between two snapshots after
//! another, the latest first, and can stop and go on at any frame.

use std::time::Instant;

use super::{History, Replay, replay_frame};
use crate::value::Text;
use crate::world::{NodeId, Writer};

pub struct Search {
    node: NodeId,
    name: Text,
    /// The frame that the search looks back from.
    pub frame: u64,
    revision: u64,
    /// The frames from this one on have no change.
    searched_from: u64,
    /// The stretch that is being replayed, and its first frame.
    stretch: Option<(Replay, u64)>,
    pub finding: Finding,
}

pub enum Finding {
    Pending,
    Change(u64, Writer),
    /// It has had its value since this frame, which is the earliest in the history.
    UnchangedSince(u64),
}

impl Search {
    pub fn new(history: &History, node: NodeId, name: Text, frame: u64) -> Self {
        let (revision, searched_from) = (history.revision, frame + 1);
        Self { node, name, frame, revision, searched_from, stretch: None, finding: Finding::Pending }
    }

    /// Whether a rewind or a restart has changed the past since the search began.
    pub fn is_outdated(&self, history: &History) -> bool {
        self.revision != history.revision
    }

    pub fn go_on(&mut self, history: &History, deadline: Instant) {
        let mut effects = Vec::new();
        while matches!(self.finding, Finding::Pending) && Instant::now() < deadline {
            match &mut self.stretch {
                Some((Replay { world, hub, listeners, next_frame }, _)) if *next_frame < self.searched_from => {
                    replay_frame(history.record(*next_frame), world, hub, listeners, &mut effects);
                    *next_frame += 1;
                }
                Some((replay, first)) => match replay.world.last_change() {
                    Some((frame, writer)) => self.finding = Finding::Change(frame, writer),
                    None => (self.searched_from, self.stretch) = (*first, None),
                },
                None => self.begin_stretch(history),
            }
        }
        self.stretch.take_if(|_| !matches!(self.finding, Finding::Pending));
    }

    fn begin_stretch(&mut self, history: &History) {
        match self.searched_from.checked_sub(1).and_then(|last| history.replay_up_to(last)) {
            Some(mut replay) => {
                replay.world.watch(self.node, self.name.clone());
                let first = replay.next_frame;
                self.stretch = Some((replay, first));
            }
            None => self.finding = Finding::UnchangedSince(self.searched_from),
        }
    }
}
