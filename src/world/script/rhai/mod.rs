//! Rhai: one engine for a scene, with no files, sockets, clock or sleep in reach.

mod faults;
mod functions;
mod globals;
mod handles;
mod leniency;
mod lines;
mod maths;
mod memory;
mod natives;
mod powers;
mod program;
mod space;
mod values;

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use rhai::{AST, Dynamic, Engine, EvalAltResult, Scope};
use rustc_hash::FxHashMap;

use super::{Call, Outcome, Runtime};
use crate::diagnostic::{Problem, Result, Span};
use crate::expand::Moment;
use crate::scene::{Code, OWN_NAMES, restrict_engine};
use crate::value::Text;
use crate::world::core::{Event, NodeId};
use crate::world::state::State;
use lines::Lines;
use memory::MemoryGuard;
use program::Program;

pub use globals::SavedGlobals;

/// A handler that calls `execute_message` holds this many levels' worth of stack while it waits.
const STACK_WEIGHT: u64 = 4;

struct Compiled {
    /// Holding the code keeps its address, which is the cache's key, from coming to mean other code.
    code: Arc<Code>,
    program: Rc<Program>,
}

/// A script's text, and the component whose private functions it sees.
type Wording = (Text, Option<u32>);

type Fallible<T> = Result<T, Box<EvalAltResult>>;

/// An engine is costly to build, so a world has none until a script needs it.
pub enum LazyInterpreter {
    Unbuilt(SavedGlobals),
    Built(Rc<Interpreter>),
}

pub struct Interpreter {
    engine: Engine,
    compiled: RefCell<FxHashMap<*const Code, Rc<Compiled>>>,
    /// The names of the functions that `<rhai>` elements define.
    functions: Vec<String>,
    /// Scripts that are written alike share what is compiled.
    by_text: RefCell<FxHashMap<Wording, Rc<Program>>>,
    /// The functions that are private to each component.
    private: FxHashMap<u32, AST>,
    bridge: Bridge,
}

/// How native functions reach the world and the script that called them.
#[derive(Clone)]
struct Bridge(Rc<Shared>);

struct Shared {
    runtime: Weak<Runtime>,
    lines: Lines,
    memory: Rc<MemoryGuard>,
    /// The scripts that are running, innermost last.
    running: RefCell<Vec<Running>>,
    /// The variables that the top level of each `<rhai>` has left behind.
    globals: RefCell<FxHashMap<String, Dynamic>>,
}

#[derive(Clone)]
struct Running {
    node: NodeId,
    event: Event,
    compiled: Rc<Compiled>,
    moment: Moment,
}

impl Bridge {
    /// Gives the runtime and the running script to a native call that runs scripts in its turn.
    fn context(&self) -> Fallible<(Rc<Runtime>, Running)> {
        self.0.runtime.upgrade().zip(self.0.running.borrow().last().cloned()).ok_or_else(none_is_running)
    }

    /// A variable of a `<rhai>`: one of the running script's component, or else one of the scene.
    fn global(&self, name: &str) -> Option<Dynamic> {
        let (component, globals) = (self.0.running.borrow().last()?.compiled.code.component, self.0.globals.borrow());
        component.and_then(|_| globals.get(&global_key(component, name))).or_else(|| globals.get(name)).cloned()
    }

    /// Where the running script starts. Call it only from inside [`with`](Self::with).
    fn running_span(&self) -> Span {
        self.0.running.borrow().last().expect("a script is running").compiled.code.start()
    }

    /// Borrows the state for one native call.
    #[inline]
    fn with<T>(&self, work: impl FnOnce(&mut State, Call) -> Result<T>) -> Fallible<T> {
        let all = self.0.running.borrow();
        let (runtime, running) = self.0.runtime.upgrade().zip(all.last()).ok_or_else(none_is_running)?;
        let done = work(&mut runtime.state_mut(), Call { node: running.node, event: &running.event });
        done.map_err(throw)
    }
}

/// The variables of a component's `<rhai>` are kept under names that no script can write.
fn global_key(component: Option<u32>, name: &str) -> String {
    component.map_or_else(|| name.to_owned(), |component| format!("{component} {name}"))
}

fn none_is_running() -> Box<EvalAltResult> {
    "no script is running".into()
}

/// Carries a problem through Rhai, which adds the position.
fn throw(problem: Problem) -> Box<EvalAltResult> {
    EvalAltResult::ErrorRuntime(Dynamic::from(problem), rhai::Position::NONE).into()
}

impl Interpreter {
    fn new(runtime: &Rc<Runtime>) -> Self {
        let (scene, mut engine) = (runtime.state().scene().clone(), Engine::new());
        let bridge = Bridge(Rc::new(Shared {
            runtime: Rc::downgrade(runtime),
            lines: Lines::new(&scene.libraries),
            memory: MemoryGuard::watch(&mut engine, &scene.limits),
            running: RefCell::default(),
            globals: RefCell::default(),
        }));
        restrict_engine(&mut engine, &scene.limits);
        leniency::register(&mut engine);
        maths::register(&mut engine);
        handles::register(&mut engine, &bridge);
        if runtime.watch.get().is_some() {
            handles::register_blaming_setter(&mut engine, bridge.clone());
        } else {
            scene.dotted_names.iter().for_each(|name| handles::register_property(&mut engine, &bridge, name));
        }
        natives::register(&mut engine, &bridge);
        faults::register(&mut engine);
        let (mut compiled, mut functions, mut private) =
            (FxHashMap::default(), Vec::new(), FxHashMap::<_, AST>::default());
        for code in &scene.libraries {
            let Ok(ast) = leniency::compile(&engine, code.text(), bridge.0.lines.before(code)) else { continue };
            functions.extend(ast.iter_functions().map(|function| function.name.to_owned()));
            if let Some(component) = code.component {
                private.entry(component).or_default().combine(ast.clone_functions_only());
                continue;
            }
            engine.register_global_module(ast.shared_lib().clone());
            compiled.insert(
                Arc::as_ptr(code),
                Rc::new(Compiled { code: code.clone(), program: Rc::new(Program::new(ast)) }),
            );
        }
        Self { engine, compiled: RefCell::new(compiled), functions, by_text: RefCell::default(), private, bridge }
    }

    fn with_private_functions(&self, code: &Code, ast: AST) -> AST {
        code.component
            .and_then(|component| self.private.get(&component))
            .map(|private| private.merge(&ast))
            .unwrap_or(ast)
    }

    #[inline]
    fn compiled(&self, code: &Arc<Code>) -> Outcome<Rc<Compiled>> {
        let known = self.compiled.borrow().get(&Arc::as_ptr(code)).cloned();
        known.map_or_else(|| self.compile(code), Ok)
    }

    fn compile(&self, code: &Arc<Code>) -> Outcome<Rc<Compiled>> {
        let program = match self.by_text.borrow_mut().entry((code.excerpt.text.clone(), code.component)) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(unknown) => {
                let lines = &self.bridge.0.lines;
                let compiled = leniency::compile(&self.engine, code.text(), lines.before(code));
                let ast = compiled.map_err(|error| (Problem::new(error.0.to_string()), lines.span(code, error.1)))?;
                unknown.insert(Rc::new(Program::new(self.with_private_functions(code, ast)))).clone()
            }
        };
        let compiled = Rc::new(Compiled { code: code.clone(), program });
        self.compiled.borrow_mut().insert(Arc::as_ptr(code), compiled.clone());
        Ok(compiled)
    }

    #[inline]
    fn run(
        &self,
        code: &Arc<Code>,
        moment: Moment,
        call: Call,
        start: impl FnOnce(&Program) -> Fallible<()>,
    ) -> Outcome<()> {
        let (compiled, running) = (self.compiled(code)?, &self.bridge.0.running);
        if running.borrow().is_empty() {
            self.bridge.0.memory.start();
        }
        running.borrow_mut().push(Running {
            node: call.node,
            event: call.event.clone(),
            compiled: compiled.clone(),
            moment,
        });
        let outcome = start(&compiled.program);
        running.borrow_mut().pop();
        outcome.map_err(|error| self.explain(*error, code))
    }
}

impl Runtime {
    fn interpreter(self: &Rc<Self>) -> Rc<Interpreter> {
        let mut lazy = self.rhai.borrow_mut();
        match &*lazy {
            LazyInterpreter::Built(interpreter) => interpreter.clone(),
            LazyInterpreter::Unbuilt(globals) => {
                let interpreter = Rc::new(Interpreter::new(self));
                globals.restore(&interpreter);
                *lazy = LazyInterpreter::Built(interpreter.clone());
                interpreter
            }
        }
    }

    /// All that Rhai remembers from one frame to the next.
    pub fn saved_globals(&self) -> SavedGlobals {
        match &*self.rhai.borrow() {
            LazyInterpreter::Built(interpreter) => SavedGlobals::of(interpreter),
            LazyInterpreter::Unbuilt(globals) => globals.clone(),
        }
    }

    pub(super) fn run_rhai(self: &Rc<Self>, code: &Arc<Code>, moment: Moment, call: Call) -> Outcome<()> {
        let interpreter = self.interpreter();
        let start = |program: &Program| program.run_for(call.node, &interpreter.engine);
        self.nested(STACK_WEIGHT, || code.start(), || interpreter.run(code, moment, call, start))
    }

    /// Starts afresh with the scene's `<rhai>` elements, and runs what stands at their top level.
    pub(super) fn load_libraries(self: &Rc<Self>) {
        self.rhai.replace(LazyInterpreter::Unbuilt(SavedGlobals::default()));
        let (scene, event) = (self.state().scene().clone(), self.state().core.event());
        for code in &scene.libraries {
            let (interpreter, mut scope) = (self.interpreter(), Scope::new());
            let start = |program: &Program| interpreter.engine.run_ast_with_scope(&mut scope, &program.ast);
            let call = Call { node: NodeId::ROOT, event: &event };
            if let Err((problem, span)) = interpreter.run(code, scene.constants.now(), call, start) {
                self.state_mut().core.fault(problem, &span);
            }
            let left = scope.iter().filter(|(name, ..)| !OWN_NAMES.contains(name));
            interpreter
                .bridge
                .0
                .globals
                .borrow_mut()
                .extend(left.map(|(name, _, value)| (global_key(code.component, name), value)));
        }
    }
}
