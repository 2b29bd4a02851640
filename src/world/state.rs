//! All the data of a running scene.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::core::Core;
use super::systems::Systems;
use crate::scene::Scene;
use crate::value::Text;

/// Outside `world`, only the methods in `query.rs` can be used, and they only read.
#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    pub(super) core: Core,
    pub(super) systems: Systems,
    /// The ids of written nodes that scripts have removed. A reload must not bring those back.
    pub(super) removed_ids: FxHashSet<Text>,
}

impl State {
    /// Makes a state with no nodes yet.
    pub(super) fn empty(scene: Arc<Scene>) -> Self {
        let mut systems = Systems::default();
        systems.camera.resize(scene.size);
        Self { core: Core::new(scene), systems, removed_ids: FxHashSet::default() }
    }

    /// Lets the systems learn of what has been done to the core.
    #[inline]
    pub(super) fn read_log(&mut self) {
        self.systems.read_log(&mut self.core);
    }

    /// Brings transforms, bounding boxes and cut shapes up to date.
    #[inline]
    pub(super) fn refresh(&mut self) {
        self.systems.refresh(&mut self.core);
    }

    /// Changes the core, and lets the systems learn of it before anything else happens.
    #[inline(always)]
    pub(super) fn change<T>(&mut self, change: impl FnOnce(&mut Core) -> T) -> T {
        let outcome = change(&mut self.core);
        self.read_log();
        outcome
    }
}
