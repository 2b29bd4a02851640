//! Notes which templates create which, to tell when copies are making more of themselves.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::scene::id_key;
use crate::value::Text;
use crate::world::core::{Core, NodeId};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Lineage {
    /// For each template, the templates that scripts in its copies have created.
    offspring: BTreeMap<Text, BTreeSet<Text>>,
    /// The templates that have created themselves until a limit stopped them in this frame.
    runaways: BTreeSet<Text>,
}

/// The template that `node` is a copy of, if a script created it as the top of one.
pub fn template_of(core: &Core, node: NodeId) -> Option<Text> {
    (core[node].rank.is_none() && node != NodeId::ROOT).then(|| id_key(&core[node].prototype.id))
}

impl Lineage {
    /// Notes that a script of `creator` has tried to create a template. Returns whether a limit has stopped a
    /// template that creates itself, directly or through others.
    pub fn note(&mut self, core: &Core, creator: NodeId, template: &Text, has_met_a_limit: bool) -> bool {
        let Some(parent) = core.nodes().ancestors(creator).find_map(|node| template_of(core, node)) else {
            return false;
        };
        self.offspring.entry(parent.clone()).or_default().insert(template.clone());
        let is_runaway = has_met_a_limit && self.descendants(&parent).contains(&parent);
        if is_runaway && !self.runaways.contains(&parent) {
            let circle = self.descendants(&parent).into_iter().filter(|it| self.descendants(it).contains(&parent));
            self.runaways.extend(circle.cloned().collect::<Vec<_>>());
        }
        is_runaway
    }

    fn descendants<'a>(&'a self, template: &'a Text) -> BTreeSet<&'a Text> {
        let (mut found, mut unvisited) = (BTreeSet::new(), vec![template]);
        while let Some(next) = unvisited.pop() {
            unvisited.extend(self.offspring.get(next).into_iter().flatten().filter(|child| found.insert(*child)));
        }
        found
    }

    pub fn take_runaways(&mut self) -> BTreeSet<Text> {
        std::mem::take(&mut self.runaways)
    }
}
