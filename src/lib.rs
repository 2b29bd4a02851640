//! choreograph runs interactive 3D scenes written in XML. Most people want its command. This
//! library puts a scene inside another program: [`Scene::load`] it, [`Scene::step`] it, and read it.
//!
//! ```
#![doc = include_str!("../examples/embed.rs")]
//! ```
#![warn(missing_docs)]
// A build with fewer features leaves some helpers of the shared modules unused. The full build still reports dead code.
#![cfg_attr(
    not(all(feature = "window", feature = "audio", feature = "export", feature = "lsp")),
    allow(dead_code, unused_imports)
)]

mod allocator;
mod audio;
#[cfg(all(feature = "browser", target_family = "wasm"))]
mod browser;
#[cfg(feature = "cli")]
mod cli;
mod cues;
mod data;
mod diagnostic;
mod embedding;
mod expand;
#[cfg(feature = "cli")]
mod export;
mod expr;
mod fluid;
#[cfg(any(test, fuzzing))]
mod fuzzing;
#[cfg(feature = "net")]
mod host;
#[cfg(feature = "lsp")]
mod lsp;
mod mesh;
#[cfg(feature = "net")]
mod net;
mod playback;
#[cfg(feature = "cli")]
mod program;
#[cfg(any(feature = "cli", feature = "browser"))]
mod render;
mod samples;
mod scene;
#[cfg(any(feature = "export", feature = "browser"))]
mod site;
mod snapshot;
mod source;
mod stack;
mod text;
mod value;
mod video;
mod wire;
mod world;

pub use allocator::CountingAllocator;
#[cfg(feature = "cli")]
pub use embedding::Picture;
pub use embedding::{Error, Event, Hit, Input, Scene, Value};

/// Runs the `choreograph` command with this process's arguments.
#[cfg(feature = "cli")]
pub fn run_command_line() -> std::process::ExitCode {
    if cli::main(std::env::args_os().collect()) {
        std::process::ExitCode::SUCCESS
    } else {
        std::process::ExitCode::FAILURE
    }
}

/// Runs the command from the shared library `library`, and returns whether it succeeded. Only the Python package needs
/// this.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub fn run_command_line_from(library: std::path::PathBuf, words: Vec<std::ffi::OsString>) -> bool {
    program::set_library(library);
    cli::main(words)
}

/// Property tests run the same cases every time, and leave no files behind.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
