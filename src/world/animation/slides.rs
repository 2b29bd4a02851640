//! Animations of position, which are the ones that come in crowds. They stand side by side with only
//! the numbers that a frame needs, and give the same result as any other animation would.

use glam::{BVec3, DVec3};
use smallvec::SmallVec;

use super::{Running, eased, progress};
use crate::scene::vocabulary::LARGEST_LENGTH;
use crate::scene::{Builtin, NodeAttribute};
use crate::world::property::Property;
use crate::world::{NodeId, State};

pub struct Slide {
    pub node: NodeId,
    start: f64,
    duration: f64,
    passes: f64,
    is_smooth: bool,
    pub axes: BVec3,
    keys: SmallVec<[DVec3; 3]>,
}

/// The coordinates of the position that a property is.
pub fn axes_of(property: Property) -> BVec3 {
    match property {
        Property::Builtin(Builtin::Attribute(NodeAttribute::Position)) => BVec3::TRUE,
        Property::Builtin(Builtin::Axis(axis)) => BVec3::from_array([0, 1, 2].map(|other| other == axis)),
        _ => BVec3::FALSE,
    }
}

impl Slide {
    /// `None` unless it moves a position, and no step of it can fail.
    pub fn of(node: NodeId, running: &Running) -> Option<Self> {
        let axes = axes_of(running.property);
        let key = |key: &super::Key| match key[..] {
            [x, y, z] if axes.all() => Some(DVec3::new(x, y, z)),
            [only] if axes.any() && !axes.all() => Some(DVec3::splat(only)),
            _ => None,
        };
        let within_reach = |key: &DVec3| key.abs().max_element() < LARGEST_LENGTH / 2.0;
        let keys = running.keys.iter().map(|it| key(it).filter(within_reach)).collect::<Option<SmallVec<_>>>()?;
        let (start, is_smooth) = (running.cause.time, running.animate.is_smooth);
        (keys.len() > 1).then_some(Self {
            node,
            start,
            duration: running.duration,
            passes: running.passes,
            is_smooth,
            axes,
            keys,
        })
    }

    /// `None` once it is over.
    #[inline]
    fn at(&self, now: f64) -> Option<DVec3> {
        let (_, along, is_over) = progress(now - self.start, self.duration, self.passes);
        let (index, along) = eased(self.keys.len(), along * (self.keys.len() - 1) as f64, self.is_smooth);
        let (from, to) = (self.keys[index], self.keys[index + 1]);
        (!is_over).then(|| DVec3::select(from.cmpeq(to), from, from * (1.0 - along) + to * along))
    }
}

impl State {
    /// Returns the nodes of those that are over, whose last step is left to be taken in its turn.
    pub(super) fn advance_slides(&mut self, slides: &[Slide]) -> Vec<(NodeId, BVec3)> {
        /// Their nodes arrive from memory while their places are worked out.
        const BATCH: usize = 32;
        if slides.is_empty() {
            return Vec::new();
        }
        let (now, mut over, mut places) = (self.now(), Vec::new(), [None; BATCH]);
        for batch in slides.chunks(BATCH) {
            for (place, slide) in places.iter_mut().zip(batch) {
                self.graph.prefetch(slide.node);
                *place = slide.at(now);
            }
            for (place, slide) in places.iter().zip(batch) {
                match place {
                    _ if self.graph[slide.node].is_off => {}
                    Some(place) => self.set_position(slide.node, *place, slide.axes),
                    None => over.push((slide.node, slide.axes)),
                }
            }
            // While their placements are still at hand.
            self.graph.shift_moved(self.frame, &mut self.shapes);
        }
        over
    }
}
