//! Which variables are persisted, under which names, and how they get their values back.

use rustc_hash::FxHashMap;

use super::rosters::Role;
use super::{NodeId, State};
use crate::scene::VariableSpec;
use crate::value::{Text, Value};

impl State {
    /// Each node with persisted variables, under its whole path. Unlike an address, that stays the
    /// same when a namesake is added elsewhere.
    fn store_keys(&self) -> Vec<(NodeId, Text)> {
        let mut counts = FxHashMap::<String, u32>::default();
        let key = |node: NodeId| {
            let above = self.graph.ancestors(node).skip(1).filter(|above| *above != NodeId::ROOT);
            let named = above.map(|above| &self.graph[above].id).filter(|id| !id.is_empty());
            let path = named.fold(self.graph[node].id.to_string(), |path, id| format!("{id}/{path}"));
            let count = *counts.entry(path.clone()).and_modify(|count| *count += 1).or_insert(1);
            (node, if count == 1 { path.into() } else { format!("{path}@{count}").into() })
        };
        self.rosters.members(&Role::Persist).map(key).collect()
    }

    fn persisted_of(&self, node: NodeId) -> impl Iterator<Item = (&VariableSpec, &Value)> {
        let node = &self.graph[node];
        node.prototype.variables().iter().zip(&node.variables).filter(|(spec, _)| spec.persists)
    }

    /// Each persisted variable, with its node's key and its name. One whose stored value did not
    /// fit is left out until it changes, so that undoing the edit brings that value back.
    pub fn persisted(&self) -> Vec<(Text, Text, Value)> {
        let mut all = Vec::new();
        for (node, key) in self.store_keys() {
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
    pub(super) fn remember_persisted(&mut self) {
        let values = self.persisted();
        self.restored.extend(values.into_iter().map(|(node, name, value)| ((node, name), value)));
    }

    /// Gives the variables that `is_new` picks their stored values.
    pub(super) fn restore(&mut self, is_new: impl Fn(NodeId, &str) -> bool) {
        for (node, key) in self.store_keys() {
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
        let mut namesakes =
            self.restored.iter().filter(|((key, stored), _)| stored == name && key.rsplit('/').next() == Some(id));
        let (_, value) = namesakes.next().filter(|_| self.find_all(id).len() == 1)?;
        namesakes.next().is_none().then_some(value)
    }
}
