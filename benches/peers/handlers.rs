//! In each frame a message reaches every node, whose `<on>` adds to a variable. Ours is the whole frame, delivery
//! included. Bare Rhai runs one compiled copy of the same statement for each node, with `me` in its scope as a
//! registered type that has one property, under our default limits.

use std::cell::Cell;
use std::rc::Rc;

use rhai::{Dynamic, Engine, OptimizationLevel, Scope};

use crate::bench::{Bench, medians_in_turn, milliseconds_of};
use crate::commands::{FRAMES, NODES, check_counters, counters};
use crate::table::{Target, compare, grouped};

const STATEMENT: &str = "me.count += 1;";
const DEPTH: usize = 256;
const STEPS: u64 = 1_000_000;
const TEXT_BYTES: usize = 64 << 20;

#[derive(Clone, Default)]
struct Counter(Rc<Cell<i64>>);

pub fn measure(bench: &Bench) {
    let count = bench.sized(NODES);
    let scene = counters(bench, "rhai", count, &format!("<on message='tick'>{STATEMENT}</on>"));
    check_counters(bench, &scene, count);
    let [ours, bare] =
        medians_in_turn([&mut || scene.time(FRAMES).mean_frame(), &mut || time_bare_frame(bench, count)]);
    compare(&format!("{} small Rhai handlers", grouped(count)), ours, "bare Rhai", Some(bare), Target::AtMost(1.5));
}

fn time_bare_frame(bench: &Bench, count: usize) -> f64 {
    let (engine, mut scope) = (bare_engine(), Scope::new());
    let statement = engine.compile(STATEMENT).expect("valid Rhai");
    let nodes: Vec<_> = (0..count).map(|_| Counter::default()).collect();
    let mut frame = || {
        for node in &nodes {
            engine.run_ast_with_scope(scope.rewind(0).push("me", node.clone()), &statement).expect("no fault");
        }
    };
    let time = milliseconds_of(|| (0..FRAMES).for_each(|_| frame()));
    let total: i64 = nodes.iter().map(|node| node.0.get()).sum();
    bench.check_count("bare Rhai's total", total as f64, count * FRAMES);
    time / FRAMES as f64
}

fn bare_engine() -> Engine {
    let mut engine = Engine::new();
    engine
        .set_optimization_level(OptimizationLevel::Simple)
        .set_max_expr_depths(DEPTH, DEPTH)
        .set_max_call_levels(DEPTH)
        .set_max_operations(STEPS)
        .set_max_string_size(TEXT_BYTES)
        .set_max_array_size(TEXT_BYTES / size_of::<Dynamic>())
        .set_max_map_size(TEXT_BYTES / 64)
        .register_type::<Counter>()
        .register_get_set("count", |me: &mut Counter| me.0.get(), |me: &mut Counter, count: i64| me.0.set(count));
    engine
}
