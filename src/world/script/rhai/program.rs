//! A compiled handler, with what Rhai learnt while running it. `Engine::run_ast` looks every
//! function up anew each time, which costs a small handler more than its own work.

use std::cell::Cell;

use rhai::{AST, Caches, Engine, EvalAltResult, EvalContext, Expr, GlobalRuntimeState, Position, Scope, StmtBlock};

use super::Fallible;
use super::handles::Handle;
use crate::world::core::NodeId;

pub struct Program {
    pub ast: AST,
    statements: Expr,
    /// It is taken out while the program runs, so that a handler which leads back to itself gets another.
    spare: Cell<Option<Box<Workspace>>>,
}

struct Workspace {
    global: GlobalRuntimeState,
    caches: Caches,
    /// Between runs it holds `me` alone.
    scope: Scope<'static>,
}

impl Program {
    pub fn new(ast: AST) -> Self {
        let block = StmtBlock::new(ast.statements().iter().cloned(), Position::NONE, Position::NONE);
        Self { ast, statements: Expr::Stmt(Box::new(block)), spare: Cell::default() }
    }

    pub fn run_for(&self, node: NodeId, engine: &Engine) -> Fallible<()> {
        let mut workspace = self.spare.take().unwrap_or_else(|| {
            let mut global = engine.new_global_runtime_state();
            global.lib.push(self.ast.shared_lib().clone());
            Box::new(Workspace { global, caches: Caches::new(), scope: Scope::new() })
        });
        let Workspace { global, caches, scope } = &mut *workspace;
        (global.num_operations, global.always_search_scope) = (Default::default(), false);
        // The last run may have put something else in `me`, or given it to a closure.
        let me = scope.get_mut("me").filter(|me| !me.is_shared()).and_then(|me| me.write_lock::<Handle>());
        if me.map(|mut me| *me = Handle::of(node)).is_none() {
            scope.clear().push("me", Handle::of(node));
        }
        #[expect(deprecated, reason = "Rhai marks its volatile calls this way; it has no other for this")]
        let outcome = EvalContext::new(engine, global, caches, scope, None)
            .eval_expression_tree_raw(&(&self.statements).into(), false);
        match outcome {
            // Whatever a fault left half done goes with its workspace.
            Err(error) if !matches!(*error, EvalAltResult::Return(..) | EvalAltResult::Exit(..)) => return Err(error),
            _ => _ = scope.rewind(1),
        }
        self.spare.set(Some(workspace));
        Ok(())
    }
}
