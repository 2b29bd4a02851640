//! Which variables are persisted, under which keys, and how they get their values back.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::scene::VariableSpec;
use crate::value::{Text, Value};
use crate::world::core::{Core, NodeId};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Persistence {
    /// Values from the store and from removed nodes, by the node's key and the variable's name.
    stored: FxHashMap<(Text, Text), Value>,
}

impl Persistence {
    /// Keeps a value for when its node is made.
    pub fn store(&mut self, key: Text, name: Text, value: Value) {
        self.stored.insert((key, name), value);
    }

    /// The persisted variables of `nodes` and of their namesakes, each after its node's key and its name.
    /// A variable whose stored value did not fit is left out until it changes, so that undoing the edit
    /// brings that value back.
    pub fn values(&self, core: &Core, nodes: &[NodeId]) -> Vec<(Text, Text, Value)> {
        let mut all = Vec::new();
        for (node, key) in keys(core, nodes) {
            for (spec, value) in persisted_variables(core, node) {
                let stored = self.stored.get(&(key.clone(), spec.name.clone()));
                let does_not_fit = stored.is_some_and(|stored| spec.convert(stored, &core.scene.limits).is_err());
                if !does_not_fit || *value != spec.initial {
                    all.push((key.clone(), spec.name.clone(), value.clone()));
                }
            }
        }
        all
    }

    /// Lets nodes find their values if they come back. Keys depend on the tree, so call this before they leave it.
    pub fn remember(&mut self, core: &Core, nodes: &[NodeId]) {
        self.values(core, nodes).into_iter().for_each(|(key, name, value)| self.store(key, name, value));
    }

    /// Gives stored values to those variables of `nodes` that `is_new` picks.
    pub fn restore(&self, core: &mut Core, nodes: &[NodeId], is_new: impl Fn(NodeId, &str) -> bool) {
        let keys = keys(core, nodes);
        if keys.is_empty() {
            return;
        }
        let nodes: FxHashSet<_> = nodes.iter().collect();
        for (node, key) in keys.into_iter().filter(|(node, _)| nodes.contains(node)) {
            let names = persisted_variables(core, node).map(|(spec, _)| spec.name.clone());
            for name in names.filter(|name| is_new(node, name)).collect::<Vec<_>>() {
                let stored =
                    self.stored.get(&(key.clone(), name.clone())).or_else(|| self.stored_elsewhere(core, node, &name));
                if let Some(Err(problem)) = stored.map(|value| core.set_named(node, &name, value)) {
                    let problem = problem.about("a stored value no longer fits");
                    core.fault_at_node(problem.hint("it is kept until this variable changes"), node);
                }
            }
        }
        core.persist_revision += 1;
    }

    /// Finds the value of a node that has moved to another parent. Its id must be unique, here and in the store.
    fn stored_elsewhere(&self, core: &Core, node: NodeId, name: &str) -> Option<&Value> {
        let id = core[node].id.as_str();
        (core.with_id(id).len() <= 1 && core.find_all(id).len() == 1).then_some(())?;
        let mut namesakes =
            self.stored.iter().filter(|((key, stored), _)| stored == name && key.rsplit('/').next() == Some(id));
        let (_, value) = namesakes.next()?;
        namesakes.next().is_none().then_some(value)
    }
}

fn persisted_variables(core: &Core, node: NodeId) -> impl Iterator<Item = (&VariableSpec, &Value)> {
    core[node].prototype.variables().iter().zip(&core[node].variables).filter(|(spec, _)| spec.persists)
}

/// The keys of those of `nodes`, and of their namesakes, that have persisted variables. A key is the node's
/// whole path. Unlike an address, that stays the same when a namesake is added elsewhere.
fn keys(core: &Core, nodes: &[NodeId]) -> Vec<(NodeId, Text)> {
    let persists = |node: &NodeId| persisted_variables(core, *node).next().is_some();
    let ids: FxHashSet<_> = nodes.iter().filter(|node| persists(node)).map(|node| &core[*node].id).collect();
    let mut namesakes: Vec<_> =
        ids.into_iter().flat_map(|id| core.with_id(id)).filter(|(_, it)| persists(it)).collect();
    namesakes.sort_unstable();
    let mut counts = FxHashMap::<String, u32>::default();
    let mut key = |node: NodeId| {
        let path = core.path(node);
        let count = *counts.entry(path.clone()).and_modify(|count| *count += 1).or_insert(1);
        (node, if count == 1 { path.into() } else { format!("{path}@{count}").into() })
    };
    namesakes.into_iter().map(|(_, node)| key(*node)).collect()
}
