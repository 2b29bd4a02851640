//! The nodes that share one id, sorted by their order. Most ids have one node. Where a template has
//! made many, the oldest tend to be removed first.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::NodeId;

type Entry = (u64, NodeId);

#[derive(Clone, Serialize, Deserialize)]
pub enum Namesakes {
    One(Entry),
    /// The ring is never left wrapped around, so that it reads as one slice.
    #[expect(clippy::box_collection, reason = "it keeps the usual case small")]
    Several(Box<VecDeque<Entry>>),
}

impl Namesakes {
    pub fn push(&mut self, entry: Entry) {
        match self {
            Self::One(first) => *self = Self::Several(Box::new([*first, entry].into())),
            Self::Several(all) => {
                all.push_back(entry);
                if !all.as_slices().1.is_empty() {
                    // Doubling the room makes this copy rare.
                    let mut roomy = Vec::with_capacity(2 * all.len());
                    roomy.extend(all.drain(..));
                    **all = roomy.into();
                }
            }
        }
    }

    /// Returns whether any nodes are left.
    pub fn remove(&mut self, order: u64) -> bool {
        match self {
            Self::One(only) => only.0 != order,
            Self::Several(all) => {
                if let Ok(position) = all.binary_search_by_key(&order, |entry| entry.0) {
                    all.remove(position);
                }
                !all.is_empty()
            }
        }
    }
}

impl std::ops::Deref for Namesakes {
    type Target = [Entry];

    #[inline]
    fn deref(&self) -> &[Entry] {
        match self {
            Self::One(only) => std::slice::from_ref(only),
            Self::Several(all) => all.as_slices().0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_as_a_plain_list_does_whatever_comes_and_goes() {
        let (mut random, first) = (fastrand::Rng::with_seed(1), (0, NodeId::ROOT));
        let (mut namesakes, mut plain) = (Namesakes::One(first), vec![first]);
        for order in 1..5000 {
            namesakes.push((order, NodeId::ROOT));
            plain.push((order, NodeId::ROOT));
            while plain.len() > 1 && random.bool() {
                let position = if random.bool() { 0 } else { random.usize(..plain.len()) };
                assert!(namesakes.remove(plain.remove(position).0));
            }
            assert_eq!(*namesakes, plain);
        }
    }
}
