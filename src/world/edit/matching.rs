//! Works out which nodes and parts of an edited file are which of the old one.

use std::collections::VecDeque;
use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::scene::vocabulary::transformation;
use crate::scene::{Part, Prototype};
use crate::value::Text;

/// For each of `new`, the index in `old` of the one with the same key and occurrence.
fn pair_up<K: Hash + Eq>(
    old: impl Iterator<Item = K> + Clone,
    new: impl Iterator<Item = K> + Clone,
) -> Vec<Option<usize>> {
    // Most of a saved file is as it was.
    if old.clone().eq(new.clone()) {
        return (0..new.count()).map(Some).collect();
    }
    let mut waiting = FxHashMap::<K, VecDeque<usize>>::default();
    for (index, key) in old.enumerate() {
        waiting.entry(key).or_default().push_back(index);
    }
    new.map(|key| waiting.get_mut(&key)?.pop_front()).collect()
}

/// For each of the `new` siblings, the index of the `old` one that it is. Named nodes are paired by id and
/// occurrence. Unnamed ones are paired by equal content, and then by order.
pub fn pair_children(old: &[Arc<Prototype>], new: &[Arc<Prototype>]) -> Vec<Option<usize>> {
    let key = |node: &Arc<Prototype>| (node.id.clone(), if node.id.is_empty() { node.fingerprint } else { 0 });
    let mut pairs = pair_up(old.iter().map(key), new.iter().map(key));
    if pairs.iter().all(Option::is_some) {
        return pairs;
    }
    let taken: FxHashSet<_> = pairs.iter().flatten().copied().collect();
    let mut unnamed = (0..old.len()).filter(|index| old[*index].id.is_empty() && !taken.contains(index));
    for (pair, _) in pairs.iter_mut().zip(new).filter(|(pair, node)| pair.is_none() && node.id.is_empty()) {
        *pair = unnamed.next();
    }
    pairs
}

/// Whether both have the same ids in the same places, and each node with no id holds what it held.
pub fn has_same_tree(old: &Prototype, new: &Prototype) -> bool {
    let is_paired = |(old, new): (&Arc<Prototype>, &Arc<Prototype>)| {
        old.id == new.id && (!old.id.is_empty() || old.fingerprint == new.fingerprint) && has_same_tree(old, new)
    };
    old.children.len() == new.children.len() && old.children.iter().zip(&new.children).all(is_paired)
}

pub fn ids_written_once(root: &Prototype) -> FxHashSet<&Text> {
    let nodes = root.subtree();
    let (mut once, mut repeated) = (FxHashSet::with_capacity_and_hasher(nodes.len(), Default::default()), Vec::new());
    for id in nodes.into_iter().skip(1).map(|node| &node.id).filter(|id| !id.is_empty()) {
        repeated.extend(once.replace(id));
    }
    repeated.into_iter().for_each(|id| _ = once.remove(id));
    once
}

/// For each of the `new` parts, the index of the `old` one that it is.
pub fn pair_parts(old: &[Arc<Part>], new: &[Arc<Part>]) -> Vec<Option<usize>> {
    let key = |part: &Arc<Part>| {
        let settings = &part.settings;
        (settings.spec.name, settings.id.clone(), settings.written(transformation::GEOMETRY).map(|it| it.to_text()))
    };
    pair_up(old.iter().map(key), new.iter().map(key))
}
