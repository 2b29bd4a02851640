//! Which variables are persisted, and how they get their values back.

mod keys;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::scene::VariableSpec;
use crate::value::{Text, Value};
use crate::world::core::{Change, Core, Cursor, NodeId, Role};

/// A node's key, and a variable's name.
type Address = (Text, Text);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Persistence {
    changes: Cursor,
    keys: keys::Keys,
    /// Values from the store and from removed nodes.
    stored: FxHashMap<Address, Value>,
    /// For the last id of a key and a variable's name, the key in `stored` that has them. `None` if several do.
    by_id: FxHashMap<Address, Option<Text>>,
    /// The values in `stored` that removed nodes left, and that no living node has taken over.
    left_behind: BTreeSet<Address>,
    /// The last frame that removed such a node, and the values that it left.
    last_left: (u64, Vec<Address>),
}

impl Persistence {
    pub fn read_log(&mut self, core: &Core) {
        for change in core.log.changes.read(&mut self.changes) {
            match *change {
                Change::Reloaded => self.keys.follow_reload(core),
                Change::Added(node) => self.keys.add(core, node),
                Change::Removed(node) => {
                    for (key, name, value) in self.values(core, node) {
                        if self.last_left.0 != core.clock.frame {
                            self.last_left = (core.clock.frame, Vec::new());
                        }
                        self.last_left.1.push((key.clone(), name.clone()));
                        self.left_behind.insert((key.clone(), name.clone()));
                        self.store(key, name, value);
                    }
                    self.keys.remove(node);
                }
                _ => {}
            }
        }
    }

    /// Keeps nodes that were never set up from leaving their values behind. Call it just before they are removed.
    pub fn forget(&mut self, nodes: &[NodeId]) {
        nodes.iter().for_each(|node| self.keys.remove(*node));
    }

    /// Keeps a value for when its node is made.
    pub fn store(&mut self, key: Text, name: Text, value: Value) {
        if self.stored.insert((key.clone(), name.clone()), value).is_none() {
            let id = key.rsplit('/').next().unwrap_or_default().into();
            self.by_id.entry((id, name)).and_modify(|only| *only = None).or_insert(Some(key));
        }
    }

    /// A node's persisted variables, each after its key and its name. A variable whose stored value did not fit is
    /// left out until it changes, so that undoing the edit brings that value back.
    fn values(&self, core: &Core, node: NodeId) -> Vec<(Text, Text, Value)> {
        let Some(key) = self.keys.of(node) else { return Vec::new() };
        let is_worth_saving = |(spec, value): &(&VariableSpec, &Value)| {
            let stored = self.stored.get(&(key.clone(), spec.name.clone()));
            stored.is_none_or(|stored| spec.convert(stored, &core.scene.limits).is_ok()) || **value != spec.initial
        };
        let variables = persisted_variables(core, node).filter(is_worth_saving);
        variables.map(|(spec, value)| (key.clone(), spec.name.clone(), value.clone())).collect()
    }

    /// What removed nodes have left, and then the values of the living.
    pub fn all_values(&self, core: &Core) -> Vec<(Text, Text, Value)> {
        self.values_after(self.left_behind.iter(), core)
    }

    /// As [`all_values`](Self::all_values), but without the nodes that were removed before this frame.
    pub fn latest_values(&self, core: &Core) -> Vec<(Text, Text, Value)> {
        let (frame, left) = &self.last_left;
        let left = if *frame == core.clock.frame { &left[..] } else { &[] };
        self.values_after(left.iter().filter(|at| self.left_behind.contains(*at)), core)
    }

    fn values_after<'a>(&self, left: impl Iterator<Item = &'a Address>, core: &Core) -> Vec<(Text, Text, Value)> {
        let left = left.map(|at| (at.0.clone(), at.1.clone(), self.stored[at].clone()));
        left.chain(core.roles().members(&Role::Persist).flat_map(|node| self.values(core, node))).collect()
    }

    /// Keeps every value through a reload, which may drop a variable that a later one brings back.
    pub fn remember_all(&mut self, core: &Core) {
        self.all_values(core).into_iter().for_each(|(key, name, value)| self.store(key, name, value));
    }

    /// Gives stored values to those variables of `nodes` that `is_new` picks.
    pub fn restore(&mut self, core: &mut Core, nodes: &[NodeId], is_new: impl Fn(NodeId, &str) -> bool) {
        for &node in nodes {
            let Some(key) = self.keys.of(node) else { continue };
            let names: Vec<_> = persisted_variables(core, node).map(|(spec, _)| spec.name.clone()).collect();
            for name in names {
                let address = (key.clone(), name.clone());
                self.left_behind.remove(&address);
                let stored = || self.stored.get(&address).or_else(|| self.stored_elsewhere(core, node, &name));
                let stored = is_new(node, &name).then(stored).flatten();
                if let Some(Err(problem)) = stored.map(|value| core.set_named(node, &name, value)) {
                    let problem = problem.about("a stored value no longer fits");
                    core.fault_at_node(problem.hint("it is kept until this variable changes"), node);
                }
            }
            core.persist_revision += 1;
        }
    }

    /// Finds the value of a node that has moved to another parent. Its id must be unique, here and in the store.
    fn stored_elsewhere(&self, core: &Core, node: NodeId, name: &Text) -> Option<&Value> {
        let id = &core[node].id;
        let key = self.by_id.get(&(id.clone(), name.clone()))?.clone()?;
        (core.with_id(id).len() <= 1 && core.find_all(id).len() == 1).then(|| &self.stored[&(key, name.clone())])
    }
}

fn persisted_variables(core: &Core, node: NodeId) -> impl Iterator<Item = (&VariableSpec, &Value)> {
    core[node].prototype.variables().iter().zip(&core[node].variables).filter(|(spec, _)| spec.persists)
}
