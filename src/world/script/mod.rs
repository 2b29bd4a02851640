//! Runs scripts: VC's commands and Rhai. A fault stops one command. Something that is missing costs
//! only the action or step that named it.

mod actions;
mod animate;
mod bindings;
mod blame;
mod closing;
mod delivery;
mod expressions;
mod interpolators;
mod reload;
mod rhai;
mod sequences;
mod setters;
mod startup;
mod steps;
mod ties;
mod timers;
mod turns;
mod udp;
mod widgets;

use std::cell::{Cell, OnceCell, Ref, RefCell, RefMut};
use std::rc::Rc;

use super::core::{Core, Event, NodeId};
use super::state::State;
use super::systems::Systems;
use crate::diagnostic::{Cause, Limit, Problem, Span};

pub use blame::Writer;
pub use ties::{follow_ties, sample_plots};

type Fault = (Problem, Span);
type Outcome<T> = Result<T, Fault>;

/// Whose script is running, and why.
#[derive(Clone, Copy)]
struct Call<'a> {
    node: NodeId,
    event: &'a Event,
}

/// Holds the state while scripts run. Rhai's callbacks cannot keep a borrow of it, so each action and each
/// native call borrows it briefly, and never across a call into another script.
pub struct Runtime {
    state: RefCell<State>,
    rhai: RefCell<rhai::LazyInterpreter>,
    /// How deeply steps, handlers and `execute_message` are nested right now.
    depth: Cell<u64>,
    /// How many passes the loops of the outermost command have made.
    passes: Cell<u64>,
    watch: OnceCell<RefCell<blame::Watch>>,
}

impl Runtime {
    pub fn new(state: State, globals: rhai::SavedGlobals) -> Rc<Self> {
        let (depth, passes, watch) = Default::default();
        Rc::new(Self {
            state: state.into(),
            rhai: rhai::LazyInterpreter::Unbuilt(globals).into(),
            depth,
            passes,
            watch,
        })
    }

    #[inline]
    pub fn state(&self) -> Ref<'_, State> {
        self.state.borrow()
    }

    #[inline]
    pub fn state_mut(&self) -> RefMut<'_, State> {
        self.state.borrow_mut()
    }

    /// Runs work of the systems, and then lets all of them learn what it did.
    pub fn run_systems<T>(&self, work: impl FnOnce(&mut Systems, &mut Core) -> T) -> T {
        let state = &mut *self.state_mut();
        let outcome = work(&mut state.systems, &mut state.core);
        state.read_log();
        outcome
    }

    /// Gives an outermost script a fresh budget, and reports its fault.
    #[inline]
    fn guarded(&self, script: impl FnOnce() -> Outcome<()>) {
        if self.depth.get() == 0 {
            self.passes.set(0);
        }
        if let Err((problem, span)) = script() {
            self.state_mut().core.fault(problem, &span);
        }
    }

    /// Runs `inner` one level deeper. A `weight` above 1 stands for more stack than a step takes.
    #[inline]
    fn nested<T>(&self, weight: u64, span: impl FnOnce() -> Span, inner: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        let (depth, state) = (self.depth.get(), self.state());
        let fits = state.core.scene.limits.check(Limit::Depth, depth + 1);
        fits.map_err(|problem| (state.core.name_the_loop(problem), span()))?;
        drop(state);
        self.depth.set(depth + weight);
        let outcome = inner();
        self.depth.set(depth);
        outcome
    }

    /// Reports something that is missing, and gives `None` so that the script goes on. Any other fault is passed up.
    #[inline]
    fn forgive_missing<T>(&self, outcome: Outcome<T>) -> Outcome<Option<T>> {
        match outcome {
            Err((problem, span)) if problem.cause == Cause::Missing => {
                self.state_mut().core.fault(problem, &span);
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }
}

/// Reports a fault, and gives `None` in its place.
fn report<T>(core: &mut Core, outcome: Outcome<T>) -> Option<T> {
    outcome.map_err(|(problem, span)| core.fault(problem, &span)).ok()
}
