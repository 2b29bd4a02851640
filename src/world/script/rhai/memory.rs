//! Stops a script whose values together pass the `memory` limit. Rhai limits each value but not their sum, and cannot
//! list them all, so this goes by what the allocator has handed out since the script started.

use std::cell::Cell;
use std::rc::Rc;

use rhai::{Dynamic, Engine};

use crate::allocator::bytes_held;
use crate::diagnostic::{Limit, Limits};

/// Rhai's own caches grow while a script runs, so a lower limit than this would stop scripts that hold nothing.
const LEAST_ALLOWANCE: u64 = 16 << 20;

#[derive(Default)]
pub struct MemoryGuard {
    /// What the thread holds that is not the script's.
    baseline: Cell<isize>,
}

impl MemoryGuard {
    pub fn watch(engine: &mut Engine, limits: &Limits) -> Rc<Self> {
        let allowance = isize::try_from(limits.get(Limit::Memory).max(LEAST_ALLOWANCE)).unwrap_or(isize::MAX);
        let guard = Rc::new(Self::default());
        let watched = guard.clone();
        engine.on_progress(move |_| match bytes_held().wrapping_sub(watched.baseline.get()) > allowance {
            true => Some(Dynamic::UNIT),
            false => None,
        });
        guard
    }

    /// Call this as an outermost script starts.
    #[inline]
    pub fn start(&self) {
        self.baseline.set(bytes_held());
    }

    /// Leaves out what `work` allocates. That is for what the world keeps and counts itself.
    #[inline]
    pub fn leaving_out<T>(&self, work: impl FnOnce() -> T) -> T {
        let own = bytes_held().wrapping_sub(self.baseline.get());
        let outcome = work();
        self.baseline.set(bytes_held().wrapping_sub(own));
        outcome
    }
}
