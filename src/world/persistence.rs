//! Which variables are persisted, under which names, and how they get their values back.

use rustc_hash::{FxHashMap, FxHashSet};

use super::rosters::{Role, Roster};
use super::{NodeId, State};
use crate::scene::VariableSpec;
use crate::value::{Text, Value};

impl State {
    pub(super) fn persisting(&self) -> Roster {
        self.rosters.list(&Role::Persist)
    }

    /// Those of `nodes` that have persisted variables, and their namesakes that do, each under its whole
    /// path. Unlike an address, that stays the same when a namesake is added elsewhere.
    fn store_keys(&self, nodes: &[NodeId]) -> Vec<(NodeId, Text)> {
        let persists = |node: &NodeId| self.persisted_of(*node).next().is_some();
        let ids: FxHashSet<_> = nodes.iter().filter(|node| persists(node)).map(|node| &self.graph[*node].id).collect();
        let mut alike: Vec<_> =
            ids.into_iter().flat_map(|id| self.ids.with_id(id)).filter(|(_, node)| persists(node)).collect();
        alike.sort_unstable();
        let mut counts = FxHashMap::<String, u32>::default();
        let mut key = |node: NodeId| {
            let above = self.graph.ancestors(node).skip(1).filter(|above| *above != NodeId::ROOT);
            let named = above.map(|above| &self.graph[above].id).filter(|id| !id.is_empty());
            let path = named.fold(self.graph[node].id.to_string(), |path, id| format!("{id}/{path}"));
            let count = *counts.entry(path.clone()).and_modify(|count| *count += 1).or_insert(1);
            (node, if count == 1 { path.into() } else { format!("{path}@{count}").into() })
        };
        alike.into_iter().map(|(_, node)| key(*node)).collect()
    }

    fn persisted_of(&self, node: NodeId) -> impl Iterator<Item = (&VariableSpec, &Value)> {
        let node = &self.graph[node];
        node.prototype.variables().iter().zip(&node.variables).filter(|(spec, _)| spec.persists)
    }

    /// Each persisted variable, with its node's key and its name. One whose stored value did not
    /// fit is left out until it changes, so that undoing the edit brings that value back.
    pub fn persisted(&self) -> Vec<(Text, Text, Value)> {
        self.persisted_by(&self.persisting())
    }

    fn persisted_by(&self, nodes: &[NodeId]) -> Vec<(Text, Text, Value)> {
        let mut all = Vec::new();
        for (node, key) in self.store_keys(nodes) {
            for (spec, value) in self.persisted_of(node) {
                let stored = self.restored.get(&(key.clone(), spec.name.clone()));
                let does_not_fit = stored.is_some_and(|stored| spec.convert(stored, &self.scene.limits).is_err());
                all.extend(
                    (!does_not_fit || *value != spec.initial).then(|| (key.clone(), spec.name.clone(), value.clone())),
                );
            }
        }
        all
    }

    /// Call before nodes go, so that they find their values if they come back.
    pub(super) fn remember_persisted(&mut self, nodes: &[NodeId]) {
        let values = self.persisted_by(nodes);
        self.restored.extend(values.into_iter().map(|(node, name, value)| ((node, name), value)));
    }

    /// Gives those variables of `nodes` that `is_new` picks their stored values.
    pub(super) fn restore(&mut self, nodes: &[NodeId], is_new: impl Fn(NodeId, &str) -> bool) {
        let keys = self.store_keys(nodes);
        if keys.is_empty() {
            return;
        }
        let nodes: FxHashSet<_> = nodes.iter().collect();
        for (node, key) in keys.into_iter().filter(|(node, _)| nodes.contains(node)) {
            let names: Vec<_> =
                self.persisted_of(node).map(|(spec, _)| spec.name.clone()).filter(|name| is_new(node, name)).collect();
            for name in names {
                let stored =
                    self.restored.get(&(key.clone(), name.clone())).or_else(|| self.stored_elsewhere(node, &name));
                if let Some(value) = stored.cloned()
                    && let Err(problem) = self.set_named(node, &name, &value)
                {
                    let span = self.graph[node].prototype.span.clone();
                    self.fault(
                        problem.about("a stored value no longer fits").hint("it is kept until this variable changes"),
                        &span,
                    );
                }
            }
        }
        self.persist_revision += 1;
    }

    /// A node whose id is unique, here and in the store, is known under another parent too.
    fn stored_elsewhere(&self, node: NodeId, name: &str) -> Option<&Value> {
        let id = self.graph[node].id.as_str();
        (self.ids.with_id(id).len() <= 1 && self.find_all(id).len() == 1).then_some(())?;
        let mut namesakes =
            self.restored.iter().filter(|((key, stored), _)| stored == name && key.rsplit('/').next() == Some(id));
        let (_, value) = namesakes.next()?;
        namesakes.next().is_none().then_some(value)
    }
}
