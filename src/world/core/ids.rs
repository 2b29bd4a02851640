//! Finds nodes by id, path and pattern without walking the tree.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::namesakes::Namesakes;
use super::{Core, NodeId};
use crate::diagnostic::{Problem, Result, Span};
use crate::scene::{Duty, id_key, lacks_node};
use crate::value::Text;
use crate::value::pattern::{is_pattern, matches_address, matches_name};

/// Characters that an OSC address cannot hold.
const BARRED: [char; 10] = [' ', '#', '*', ',', '/', '?', '[', ']', '{', '}'];
const MOST_REMEMBERED_PATTERNS: usize = 256;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Ids {
    /// Unnamed nodes are under the empty id.
    by_id: FxHashMap<Text, Namesakes>,
    /// Ids that hold a barred character, under their spellings with `_`.
    respelt: FxHashMap<Text, SmallVec<[Text; 1]>>,
    /// A cache of what patterns matched. It is emptied when a node comes or goes.
    #[serde(skip)]
    matched: RefCell<FxHashMap<Text, Rc<[NodeId]>>>,
}

pub fn osc_spelling(id: &str) -> Text {
    id.replace(BARRED, "_").into()
}

fn respellings(id: &str) -> impl Iterator<Item = Text> {
    // Letters and digits are never barred, and are quicker to see.
    (!id.bytes().all(|byte| byte.is_ascii_alphanumeric()) && id.contains(BARRED))
        .then(|| [id_key(id), osc_spelling(id)])
        .into_iter()
        .flatten()
        .filter(move |spelling| spelling != id)
}

impl Ids {
    /// Forgets every node, and keeps the room.
    pub fn clear(&mut self) {
        self.by_id.clear();
        self.respelt.clear();
        self.matched.get_mut().clear();
    }

    pub fn with_capacity(count: usize) -> Self {
        Self { by_id: FxHashMap::with_capacity_and_hasher(count, Default::default()), ..Self::default() }
    }

    /// Nodes must be added in order.
    pub fn add(&mut self, id: &Text, order: u64, node: NodeId) {
        self.by_id
            .entry(id.clone())
            .and_modify(|known| known.push((order, node)))
            .or_insert(Namesakes::One((order, node)));
        for spelling in respellings(id) {
            let ids = self.respelt.entry(spelling).or_default();
            ids.extend((!ids.contains(id)).then(|| id.clone()));
        }
        self.matched.get_mut().clear();
    }

    pub fn remove(&mut self, id: &Text, order: u64) {
        let Some(namesakes) = self.by_id.get_mut(id) else { return };
        if !namesakes.remove(order) {
            self.by_id.remove(id);
            for spelling in respellings(id) {
                if self.respelt.get_mut(&spelling).map(|ids| ids.retain(|other| other != id)).is_some()
                    && self.respelt[&spelling].is_empty()
                {
                    self.respelt.remove(&spelling);
                }
            }
        }
        self.matched.get_mut().clear();
    }

    fn with_id(&self, id: &str) -> &[(u64, NodeId)] {
        self.by_id.get(id).map_or(&[], |namesakes| namesakes)
    }

    /// The nodes with this id as it is written, or else with spaces and `_` taken as alike.
    /// `id@2` is the second node with that id.
    #[inline(always)]
    fn namesakes(&self, id: &str) -> Option<&[(u64, NodeId)]> {
        match self.by_id.get(id) {
            _ if id.is_empty() => None,
            Some(namesakes) => Some(namesakes),
            None => self.respelt_namesakes(id).or_else(|| {
                let (id, position) = id.rsplit_once('@')?;
                let index = position.parse::<usize>().ok()?.checked_sub(1)?;
                self.by_id.get(id).map(|all| &all[..]).or_else(|| self.respelt_namesakes(id))?.get(index..=index)
            }),
        }
    }

    fn respelt_namesakes(&self, id: &str) -> Option<&[(u64, NodeId)]> {
        let key = id_key(id);
        Some(self.by_id.get(&key).or_else(|| self.by_id.get(self.respelt.get(&key)?.first()?))?)
    }
}

/// Whether `id` is one that a segment of a path stands for.
fn answers_to(segment: &str, id: &str) -> bool {
    let key = id_key(segment);
    !id.is_empty()
        && (matches_name(&key, &id_key(id))
            || (id.contains(BARRED) || key.contains('{')) && matches_address(&key, &osc_spelling(id)))
}

impl Core {
    /// The nodes whose id is spelt exactly so, each after its order.
    pub fn with_id(&self, id: &str) -> &[(u64, NodeId)] {
        self.ids.with_id(id)
    }

    /// Finds the node that an id, path or pattern names. Of several, it takes one inside `from`, or else
    /// inside each ancestor in turn.
    #[inline(always)]
    pub fn find(&self, reference: &str, from: NodeId) -> Option<NodeId> {
        // Looking at two bytes is much quicker than `trim`, and every targeted action comes here.
        let is_bare = matches!(reference.as_bytes(), [b'!'..=b'~', .., b'!'..=b'~']);
        let reference = if is_bare { reference } else { reference.trim() };
        let bare = reference.strip_prefix('#').unwrap_or(reference);
        match self.ids.namesakes(bare).or_else(|| self.ids.namesakes(reference)) {
            Some([(_, only)]) => Some(*only),
            Some(namesakes) => self.nearest(namesakes, from),
            None if bare == "component" => self.component_root(from, None),
            None => self.find_by_path(bare, from),
        }
    }

    /// The root of the nearest copy of a component, at the node or above it. What is written inside a `use` joins that
    /// copy, and yet means the component in whose text it stands. So a copy of that one wins, if `place` is known.
    pub fn component_root(&self, node: NodeId, place: Option<&Span>) -> Option<NodeId> {
        let source =
            |node: NodeId| if let Some(Duty::Component(it)) = self[node].duty() { Some(&it.source) } else { None };
        let holds = |source: &Span, place: &Span| {
            source.file.path == place.file.path && source.range().contains(&place.range().start)
        };
        let copies = || self.nodes.ancestors(node).filter_map(|node| Some((node, source(node)?)));
        let own = place.and_then(|place| copies().find(|(_, source)| holds(source, place)));
        own.or_else(|| copies().next()).map(|(node, _)| node)
    }

    /// The node that `id` means in an expression at `place`.
    #[inline]
    pub fn require_at(&self, id: &str, from: NodeId, place: Option<&Span>) -> Result<NodeId> {
        let found = self.require(id, from)?;
        let means_component = id == "component" && self[found].id != id;
        Ok(if means_component { self.component_root(from, place).unwrap_or(found) } else { found })
    }

    /// The top of the copy that `create` made, at the node or above it.
    pub fn created_root(&self, node: NodeId) -> NodeId {
        self.nodes.ancestors(node).find(|it| self[*it].rank.is_none()).unwrap_or(NodeId::ROOT)
    }

    /// The node that hears what is meant for the whole scene. A VC file may have its own node called `root`.
    pub fn named_root(&self) -> NodeId {
        self.find("root", NodeId::ROOT).unwrap_or(NodeId::ROOT)
    }

    /// The problem gets its suggestion when it becomes a warning.
    pub fn require(&self, reference: &str, from: NodeId) -> Result<NodeId> {
        self.find(reference, from).ok_or_else(|| lacks_node(reference, [""; 0]).seeking_node(reference))
    }

    pub fn lacks_node(&self, reference: &str) -> Problem {
        lacks_node(reference, self.nodes.iter().map(|node| &node.id).filter(|id| !id.is_empty()))
    }

    fn find_by_path(&self, path: &str, from: NodeId) -> Option<NodeId> {
        let (first, rest) = path.split_once('/').unwrap_or((path, ""));
        let descend = || {
            let start = self.nearest(self.ids.namesakes(first)?, from)?;
            rest.split('/').try_fold(start, |outer, id| self.first_inside(self.ids.namesakes(id)?, outer, false))
        };
        descend().or_else(|| {
            let matches: Vec<_> = self.find_all(path).iter().map(|node| (self[*node].order, *node)).collect();
            self.nearest(&matches, from)
        })
    }

    fn nearest(&self, candidates: &[(u64, NodeId)], from: NodeId) -> Option<NodeId> {
        let inside = self.nodes.ancestors(from).find_map(|ancestor| self.first_inside(candidates, ancestor, true));
        inside.or(candidates.first().map(|first| first.1))
    }

    fn first_inside(&self, candidates: &[(u64, NodeId)], outer: NodeId, may_be_itself: bool) -> Option<NodeId> {
        let node = &self[outer];
        let later = &candidates[candidates.partition_point(|entry| entry.0 < node.order + u64::from(!may_be_itself))..];
        match later.first() {
            Some(&(order, first)) if order <= node.last_order || outer == NodeId::ROOT => Some(first),
            _ if node.has_later_descendants => {
                later.iter().map(|entry| entry.1).find(|it| self.nodes.ancestors(*it).any(|above| above == outer))
            }
            _ => None,
        }
    }

    /// Every node that an id, path or pattern stands for, in file order.
    pub fn find_all(&self, reference: &str) -> Rc<[NodeId]> {
        let reference = reference.trim();
        let bare = reference.strip_prefix('#').unwrap_or(reference);
        if let Some(namesakes) = self.ids.namesakes(bare).or_else(|| self.ids.namesakes(reference)) {
            return namesakes.iter().map(|entry| entry.1).collect();
        }
        let mut matched = self.ids.matched.borrow_mut();
        if matched.len() > MOST_REMEMBERED_PATTERNS {
            matched.clear();
        }
        matched.entry(bare.into()).or_insert_with(|| self.match_path(bare)).clone()
    }

    fn match_path(&self, path: &str) -> Rc<[NodeId]> {
        let (outer, last) = path.rsplit_once('/').unwrap_or(("", path));
        let mut found: Vec<_> = match self.ids.namesakes(last) {
            Some(namesakes) => namesakes.to_vec(),
            None if is_pattern(last) || last.contains('{') => self
                .ids
                .by_id
                .iter()
                .filter(|(id, _)| answers_to(last, id))
                .flat_map(|(_, nodes)| nodes.iter().copied())
                .collect(),
            None => Vec::new(),
        };
        found.retain(|(_, node)| {
            let mut above = self.nodes.ancestors(*node).skip(1);
            outer
                .rsplit('/')
                .filter(|segment| !segment.is_empty())
                .all(|segment| above.any(|it| answers_to(segment, &self[it].id)))
        });
        found.sort_unstable();
        found.into_iter().map(|entry| entry.1).collect()
    }

    /// The node's id, or its [`address`](Self::address) if it has none.
    #[inline]
    pub fn label(&self, node: NodeId) -> Text {
        let id = &self[node].id;
        if id.is_empty() { self.address(node) } else { id.clone() }
    }

    /// A name that finds this node and no other from the root: its id if it is the first with it,
    /// or else its path, or failing that its position among its namesakes.
    pub fn address(&self, node: NodeId) -> Text {
        let this = &self[node];
        let namesakes = self.ids.with_id(&this.id);
        let position = namesakes.partition_point(|entry| entry.0 < this.order) + 1;
        if position == 1 && !this.id.is_empty() {
            return this.id.clone();
        }
        let path = self.path(node);
        let is_enough = !this.id.is_empty() && self.find(&path, NodeId::ROOT) == Some(node);
        if is_enough { path.into() } else { format!("{path}@{position}").into() }
    }

    /// The node's id after those of its named ancestors, with the root's left out.
    pub fn path(&self, node: NodeId) -> String {
        let above = self.nodes.ancestors(node).skip(1).filter(|above| *above != NodeId::ROOT);
        let ids = above.map(|above| &self[above].id).filter(|id| !id.is_empty());
        ids.fold(self[node].id.to_string(), |path, id| format!("{id}/{path}"))
    }
}
