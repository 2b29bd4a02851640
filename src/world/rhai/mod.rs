//! Rhai: one engine for a scene, with no files, sockets, clock or sleep in reach.

mod faults;
mod functions;
mod handles;
mod leniency;
mod maths;
mod values;

use std::cell::{Cell, RefCell};
use std::collections::hash_map::Entry;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use rhai::{AST, Dynamic, Engine, EvalAltResult, Scope};
use rustc_hash::FxHashMap;

use super::mailbox::Event;
use super::script::{Call, Outcome};
use super::{NodeId, Runtime, State};
use crate::diagnostic::{Problem, Result};
use crate::expand::Moment;
use crate::scene::{Code, restrict_engine};
use crate::value::Text;
use handles::Handle;

/// A handler that calls `execute_message` holds this many levels' worth of stack while it waits.
const STACK_WEIGHT: u64 = 4;

/// The code is kept, so that its address cannot come to mean other code.
type Compiled = (Arc<Code>, Rc<AST>);
type Fallible<T> = Result<T, Box<EvalAltResult>>;

pub struct Interpreter {
    engine: Engine,
    compiled: RefCell<FxHashMap<*const Code, Compiled>>,
    /// Which `<rhai>` defines each function, to place a fault inside it.
    homes: FxHashMap<String, Arc<Code>>,
    /// Scripts that are written alike share what is compiled.
    by_text: RefCell<FxHashMap<Text, Rc<AST>>>,
    spare_scope: Cell<Scope<'static>>,
    bridge: Bridge,
}

/// How native functions reach the world and the script that called them.
#[derive(Clone)]
struct Bridge(Rc<Shared>);

struct Shared {
    runtime: Weak<Runtime>,
    /// Innermost last.
    running: RefCell<Vec<Rc<Running>>>,
    /// What the top level of each `<rhai>` left behind.
    constants: RefCell<FxHashMap<String, Dynamic>>,
}

struct Running {
    node: NodeId,
    event: Event,
    code: Arc<Code>,
    moment: Moment,
}

impl Bridge {
    fn context(&self) -> Fallible<(Rc<Runtime>, Rc<Running>)> {
        self.0
            .runtime
            .upgrade()
            .zip(self.0.running.borrow().last().cloned())
            .ok_or_else(|| "no script is running".into())
    }

    /// Borrows the state for one native call.
    fn with<T>(&self, work: impl FnOnce(&mut State, Call) -> Result<T>) -> Fallible<T> {
        let (runtime, running) = self.context()?;
        let done = work(&mut runtime.state.borrow_mut(), Call { node: running.node, event: &running.event });
        done.map_err(throw)
    }
}

fn span_at(code: &Code, position: rhai::Position) -> crate::diagnostic::Span {
    code.span_at(leniency::as_written(code.text(), position))
}

/// Carries a problem through Rhai, which adds the position.
fn throw(problem: Problem) -> Box<EvalAltResult> {
    EvalAltResult::ErrorRuntime(Dynamic::from(problem), rhai::Position::NONE).into()
}

impl Interpreter {
    fn new(runtime: &Rc<Runtime>) -> Self {
        let scene = runtime.state.borrow().scene.clone();
        let bridge = Bridge(Rc::new(Shared {
            runtime: Rc::downgrade(runtime),
            running: RefCell::default(),
            constants: RefCell::default(),
        }));
        let mut engine = Engine::new();
        restrict_engine(&mut engine, &scene.limits);
        leniency::register(&mut engine);
        maths::register(&mut engine, &bridge);
        handles::register(&mut engine, &bridge);
        scene.dotted_names.iter().for_each(|name| handles::register_property(&mut engine, &bridge, name));
        functions::register(&mut engine, &bridge);
        let (mut compiled, mut homes) = (FxHashMap::default(), FxHashMap::default());
        for code in &scene.libraries {
            let Ok(ast) = leniency::compile(&engine, code.text()) else { continue };
            homes.extend(ast.iter_functions().map(|function| (function.name.to_owned(), code.clone())));
            engine.register_global_module(ast.shared_lib().clone());
            compiled.insert(Arc::as_ptr(code), (code.clone(), Rc::new(ast)));
        }
        Self {
            engine,
            compiled: RefCell::new(compiled),
            homes,
            by_text: RefCell::default(),
            spare_scope: Cell::default(),
            bridge,
        }
    }

    fn ast(&self, code: &Arc<Code>) -> Outcome<Rc<AST>> {
        let mut compiled = self.compiled.borrow_mut();
        if let Some((_, ast)) = compiled.get(&Arc::as_ptr(code)) {
            return Ok(ast.clone());
        }
        let ast = match self.by_text.borrow_mut().entry(code.excerpt.text.clone()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(unknown) => {
                let compiled = leniency::compile(&self.engine, code.text());
                let ast =
                    compiled.map_err(|error| (Problem::new(error.to_string()), code.span_at(error.position())))?;
                unknown.insert(Rc::new(ast)).clone()
            }
        };
        compiled.insert(Arc::as_ptr(code), (code.clone(), ast.clone()));
        Ok(ast)
    }

    fn run(&self, running: Running, scope: &mut Scope) -> Outcome<()> {
        let (code, ast) = (running.code.clone(), self.ast(&running.code)?);
        self.bridge.0.running.borrow_mut().push(Rc::new(running));
        let outcome = self.engine.run_ast_with_scope(scope, &ast);
        self.bridge.0.running.borrow_mut().pop();
        outcome.map_err(|error| self.explain(*error, &code, &ast))
    }
}

impl Runtime {
    fn interpreter(self: &Rc<Self>) -> Rc<Interpreter> {
        self.interpreter.borrow_mut().get_or_insert_with(|| Rc::new(Interpreter::new(self))).clone()
    }

    pub(super) fn run_rhai(self: &Rc<Self>, code: &Arc<Code>, moment: Moment, call: Call) -> Outcome<()> {
        let running = Running { node: call.node, event: call.event.clone(), code: code.clone(), moment };
        self.nested(
            STACK_WEIGHT,
            || code.start(),
            || {
                let interpreter = self.interpreter();
                let mut scope = interpreter.spare_scope.take();
                let outcome = interpreter.run(running, scope.push_dynamic("me", Handle::on(call.node)));
                scope.clear();
                interpreter.spare_scope.set(scope);
                outcome
            },
        )
    }

    /// Starts afresh with the scene's `<rhai>` elements, and runs what stands at their top level.
    pub(super) fn load_libraries(self: &Rc<Self>) {
        self.interpreter.take();
        let (scene, event) = (self.state.borrow().scene.clone(), self.state.borrow().event());
        for code in &scene.libraries {
            let (interpreter, mut scope) = (self.interpreter(), Scope::new());
            let running =
                Running { node: NodeId::ROOT, event: event.clone(), code: code.clone(), moment: scene.constants.now() };
            if let Err((problem, span)) = interpreter.run(running, &mut scope) {
                self.state.borrow_mut().fault(problem, &span);
            }
            let left = scope.iter().filter(|(name, ..)| !handles::OWN_NAMES.contains(name));
            interpreter.bridge.0.constants.borrow_mut().extend(left.map(|(name, _, value)| (name.to_owned(), value)));
        }
    }
}
