//! Which `<bind>` reads what, and what has changed since they were last settled. `script/bindings.rs` works them out.

mod graph;

use serde::{Deserialize, Serialize};

use crate::world::core::{Change, Core, Cursor, DirtySet, NodeId};

pub use graph::{Graph, Link, Reading, Smoothing};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Bindings {
    cursors: [Cursor; 3],
    /// It is taken out while the bindings are worked out.
    pub graph: Graph,
    pub news: News,
}

/// What has happened that the graph has not taken up yet.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct News {
    /// The nodes with bindings that have joined the scene.
    pub added: Vec<NodeId>,
    /// Any node has joined the scene, so a name that found nothing may find it.
    pub has_newcomers: bool,
    pub removed: Vec<NodeId>,
    pub toggled: Vec<NodeId>,
    pub has_reloaded: bool,
    /// The slots of the nodes that bindings read.
    pub watched: DirtySet,
    /// Those of them that may have changed.
    pub touched: DirtySet,
}

impl News {
    #[inline]
    pub fn touch(&mut self, node: NodeId) {
        if self.watched.contains(node.slot()) {
            self.touched.insert(node.slot());
        }
    }
}

impl Bindings {
    pub fn read_log(&mut self, core: &Core) {
        let ([changes, placed, variables], log, news) = (&mut self.cursors, &core.log, &mut self.news);
        let (changes, placed, variables) =
            (log.changes.read(changes), log.placed.read(placed), log.variables.read(variables));
        if !core.scene.has_bindings && self.graph.links.is_empty() {
            return;
        }
        [&mut news.watched, &mut news.touched].into_iter().for_each(|set| set.grow(core.nodes().slots()));
        for change in changes {
            match *change {
                Change::Added(node) => {
                    news.has_newcomers = true;
                    news.added.extend(core[node].logic.as_ref().filter(|it| !it.bindings.is_empty()).map(|_| node));
                }
                Change::Removed(node) => news.removed.push(node),
                Change::Toggled(node) => news.toggled.push(node),
                Change::AttributeSet(node, _) | Change::PartSet { node, .. } => news.touch(node),
                Change::Reloaded => news.has_reloaded = true,
                _ => {}
            }
        }
        placed.iter().map(|placed| placed.node).chain(variables.iter().copied()).for_each(|node| news.touch(node));
    }
}
