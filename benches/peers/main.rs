//! Runs choreograph and its peers on the same generated scenes, checks that their answers agree, and prints the ratios.

mod bench;
mod bindings;
mod cloud;
mod commands;
mod drawing;
mod editor;
mod fluids;
mod growth;
mod handlers;
mod history;
mod hulls;
mod knot;
mod labels;
mod loading;
mod month;
mod motion;
mod ours;
mod outside;
mod picking;
mod pile;
mod pointer;
mod startup;
mod table;
mod turning;

use std::path::PathBuf;
use std::process::ExitCode;

use bench::Bench;

// Bare rapier and bare Rhai get the allocator that the product has.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Measure = fn(&Bench);

/// `month`, `growth` and `fluids` print results of their own.
const ROWS: [(&str, Measure); 21] = [
    ("pick", picking::closest),
    ("drift", picking::after_drift),
    ("pointer", picking::pointer_frame),
    ("move", motion::all),
    ("turn", turning::measure),
    ("few", motion::few),
    ("bind", bindings::measure),
    ("labels", labels::measure),
    ("load", loading::kinds),
    ("million", loading::million),
    ("startup", startup::measure),
    ("pile", pile::measure),
    ("hulls", hulls::measure),
    ("commands", commands::measure),
    ("rhai", handlers::measure),
    ("history", history::measure),
    ("editor", editor::measure),
    ("drawing", drawing::measure),
    ("month", month::measure),
    ("growth", growth::measure),
    ("fluids", fluids::measure),
];

const USAGE: &str = "Usage: cargo bench --bench peers -- [ROW...] [OPTIONS]
  --ours      Skip the peers that need installing
  --small     Check the answers on small scenes, whose times mean nothing
  --keep DIR  Leave the scenes and cue files there";

#[derive(Default)]
struct Options {
    rows: Vec<String>,
    is_ours_only: bool,
    is_small: bool,
    keep: Option<PathBuf>,
}

fn read_options() -> Result<Options, String> {
    let (mut options, mut words) = (Options::default(), std::env::args().skip(1).filter(|word| word != "--bench"));
    while let Some(word) = words.next() {
        match word.as_str() {
            "--ours" => options.is_ours_only = true,
            "--small" => options.is_small = true,
            "--keep" => options.keep = Some(words.next().ok_or("--keep needs a folder")?.into()),
            _ if ROWS.iter().any(|(name, _)| *name == word) => options.rows.push(word),
            _ => return Err(format!("there is no row or option `{word}`")),
        }
    }
    Ok(options)
}

fn main() -> ExitCode {
    let options = match read_options() {
        Ok(options) => options,
        Err(problem) => {
            eprintln!("error: {problem}\n{USAGE}\nRows: {}", ROWS.map(|(name, _)| name).join(" "));
            return ExitCode::from(2);
        }
    };
    let scratch = tempfile::tempdir().expect("a temporary folder");
    let bench = Bench::new(options.keep.as_deref().unwrap_or(scratch.path()), options.is_ours_only, options.is_small);
    for (name, measure) in ROWS {
        if options.rows.is_empty() || options.rows.iter().any(|row| row == name) {
            measure(&bench);
        }
    }
    bench.finish()
}
