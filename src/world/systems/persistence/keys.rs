//! Gives each node with persisted variables a key, which it keeps for as long as it lives. A key is the node's whole
//! path, with `@2` for the second node of that path, and so on.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::scene::Prototype;
use crate::value::Text;
use crate::world::core::{Core, NodeId, Role};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Keys {
    of_node: FxHashMap<NodeId, (Text, u32)>,
    by_path: FxHashMap<Text, Numbers>,
}

/// The numbers that the nodes of one path have.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Numbers {
    highest: u32,
    /// Those up to `highest` that no living node has.
    free: BTreeSet<u32>,
}

impl Numbers {
    fn take_lowest(&mut self) -> u32 {
        self.free.pop_first().unwrap_or_else(|| {
            self.highest += 1;
            self.highest
        })
    }

    /// Returns whether the number was free.
    fn take(&mut self, number: u32) -> bool {
        self.free.extend(self.highest + 1..=number);
        self.highest = self.highest.max(number);
        self.free.remove(&number)
    }
}

fn persists(node: &Prototype) -> bool {
    node.variables().iter().any(|variable| variable.persists)
}

impl Keys {
    pub fn of(&self, node: NodeId) -> Option<Text> {
        let (path, number) = self.of_node.get(&node)?;
        Some(if *number == 1 { path.clone() } else { smol_str::format_smolstr!("{path}@{number}") })
    }

    /// Gives a node the lowest free number, so that one which comes back finds the values that it had.
    pub fn add(&mut self, core: &Core, node: NodeId) {
        if core[node].logic.is_some() && persists(&core[node].prototype) && !self.of_node.contains_key(&node) {
            let path = Text::from(core.path(node));
            let number = self.by_path.entry(path.clone()).or_default().take_lowest();
            self.of_node.insert(node, (path, number));
        }
    }

    pub fn remove(&mut self, node: NodeId) {
        if let Some((path, number)) = self.of_node.remove(&node) {
            self.by_path.entry(path).or_default().free.insert(number);
        }
    }

    /// Gives written nodes the keys that a fresh start of the edited scene would. Created nodes keep theirs if they can.
    pub fn follow_reload(&mut self, core: &Core) {
        let before = std::mem::take(self).of_node;
        let mut absent = Vec::new();
        self.number_written(core, &core.scene.root, Some(NodeId::ROOT), "", &mut absent);
        absent.into_iter().for_each(|(path, number)| _ = self.by_path.entry(path).or_default().free.insert(number));
        for node in core.roles().members(&Role::Persist).filter(|node| !core.nodes().is_written(*node)) {
            if let Some((path, number)) = before.get(&node).filter(|(path, _)| *path == core.path(node))
                && self.by_path.entry(path.clone()).or_default().take(*number)
            {
                self.of_node.insert(node, (path.clone(), *number));
            }
        }
    }

    /// Walks the scene in file order. `live` is `None` for a node that a script has removed, which still counts.
    fn number_written(
        &mut self,
        core: &Core,
        written: &Prototype,
        live: Option<NodeId>,
        above: &str,
        absent: &mut Vec<(Text, u32)>,
    ) {
        let path = || smol_str::format_smolstr!("{above}{}", written.id);
        if persists(written) {
            let key = (path(), self.by_path.entry(path()).or_default().take_lowest());
            match live {
                Some(node) => _ = self.of_node.insert(node, key),
                None => absent.push(key),
            }
        }
        if written.children.is_empty() {
            return;
        }
        let is_in_paths = !written.id.is_empty() && live != Some(NodeId::ROOT);
        let above = if is_in_paths { format!("{}/", path()) } else { above.into() };
        let mut children = live.into_iter().flat_map(|node| core[node].children.iter()).copied().peekable();
        for (rank, child) in (0..).zip(&written.children) {
            let live = children.next_if(|node| core[*node].rank == Some(rank));
            self.number_written(core, child, live, &above, absent);
        }
    }
}
