//! choreograph runs interactive 3D scenes written in XML. Most people want its command. This
//! library puts a scene inside another program: [`Scene::load`] it, [`Scene::step`] it, and read it.
//!
//! ```
#![doc = include_str!("../examples/embed.rs")]
//! ```
#![warn(missing_docs)]

mod audio;
mod cli;
mod cues;
mod diagnostic;
mod embedding;
mod expand;
mod export;
mod expr;
mod fluid;
#[cfg(any(test, fuzzing))]
mod fuzzing;
mod host;
mod mesh;
mod net;
mod playback;
mod render;
mod scene;
mod source;
mod value;
mod wire;
mod world;

pub use embedding::{Error, Event, Hit, Input, Scene, Value};

/// Enough for the highest `depth` limit.
const STACK_BYTES: usize = 256 << 20;

/// Runs the `choreograph` command with this process's arguments.
pub fn run_command_line() -> std::process::ExitCode {
    cli::main()
}

/// Runs `work` on a deep stack, which it makes only if the caller is not on one.
fn on_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)
}

/// Runs `work` on a thread with a deep stack, which spares each frame in it the making of one.
fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread.expect("the system starts a thread").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Property tests run the same cases every time, and leave no files behind.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
