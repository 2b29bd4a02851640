//! What each plot has seen.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::Overlay;
use crate::value::{FRAMES_PER_SECOND, Text};
use crate::world::core::NodeId;

#[derive(Clone, Serialize, Deserialize)]
pub struct Series {
    pub name: Text,
    /// One for each frame, the latest last. A frame with no number has NaN.
    pub samples: VecDeque<f64>,
}

impl Overlay {
    /// Adds one frame's numbers to a plot, each under the name of its line.
    pub fn add_samples(&mut self, node: NodeId, seconds: f64, samples: Vec<(Text, f64)>) {
        let mut old = self.histories.remove(&node).unwrap_or_default();
        let kept = (seconds * FRAMES_PER_SECOND).ceil() as usize + 1;
        let extend = |(name, sample): (Text, f64)| {
            let earlier = old.iter().position(|series| series.name == name).map(|index| old.remove(index).samples);
            let mut samples = earlier.unwrap_or_default();
            samples.push_back(sample);
            samples.drain(..samples.len().saturating_sub(kept));
            Series { name, samples }
        };
        self.histories.insert(node, samples.into_iter().map(extend).collect());
        self.revision += u64::from(self.layout.find(node).is_some());
    }
}
