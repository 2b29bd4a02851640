//! What all rows share: the folder of generated files, the sizes, and the record of disagreements.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use serde_json::Value;

use crate::outside::Script;

pub const RUNS: usize = 3;
const TURNS: usize = 9;

pub struct Bench {
    pub folder: PathBuf,
    pub is_small: bool,
    is_ours_only: bool,
    peers: RefCell<BTreeSet<String>>,
    disagreements: RefCell<Vec<String>>,
}

impl Bench {
    pub fn new(folder: &Path, is_ours_only: bool, is_small: bool) -> Self {
        std::fs::create_dir_all(folder).expect("a folder for the scenes");
        let (peers, disagreements) = Default::default();
        Self { folder: folder.to_owned(), is_small, is_ours_only, peers, disagreements }
    }

    pub fn sized(&self, count: usize) -> usize {
        if self.is_small { count / 50 } else { count }
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::write(self.folder.join(name), text).expect("room for the scenes");
    }

    /// What an outside peer answers to a job, or `None` if those are skipped.
    pub fn ask(&self, script: Script, job: &Value) -> Option<Value> {
        if self.is_ours_only {
            return None;
        }
        let answer = script.run(&self.folder, job);
        self.peers.borrow_mut().insert(answer["peer"].as_str().expect("the peer's name").to_owned());
        Some(answer)
    }

    pub fn check(&self, agrees: bool, disagreement: String) {
        if !agrees {
            self.disagreements.borrow_mut().push(disagreement);
        }
    }

    pub fn check_near(&self, what: &str, found: f64, expected: f64, margin: f64) {
        self.check((found - expected).abs() <= margin, format!("{what}: {found}, against {expected} ± {margin}"));
    }

    pub fn check_count(&self, what: &str, found: f64, expected: usize) {
        self.check_near(what, found, expected as f64, 0.0);
    }

    pub fn finish(self) -> ExitCode {
        let (peers, disagreements) = (Vec::from_iter(self.peers.take()), self.disagreements.take());
        if !peers.is_empty() {
            println!("\nPeers: {}.", peers.join(", "));
        }
        if disagreements.is_empty() {
            println!("\nAll answers agree.");
            return ExitCode::SUCCESS;
        }
        disagreements.iter().for_each(|disagreement| eprintln!("disagreement: {disagreement}"));
        ExitCode::FAILURE
    }
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn median_of_runs(mut run: impl FnMut() -> f64) -> f64 {
    median((0..RUNS).map(|_| run()))
}

/// The sides take turns, so that a slow spell of the machine falls on all of them.
pub fn medians_in_turn<const SIDES: usize>(mut sides: [&mut dyn FnMut() -> f64; SIDES]) -> [f64; SIDES] {
    let turns: Vec<_> = (0..TURNS).map(|_| sides.each_mut().map(|run| run())).collect();
    std::array::from_fn(|side| median(turns.iter().map(|turn| turn[side])))
}

pub fn milliseconds_of(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1000.0
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("expected a number, found {value}"))
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("expected a list, found {value}"))
}

pub fn vector(value: &Value) -> glam::DVec3 {
    [0, 1, 2].map(|axis| number(&value[axis])).into()
}

/// A peer gives the time of each of its runs.
pub fn peer_milliseconds(answer: &Value) -> f64 {
    median(items(&answer["ms"]).iter().map(number))
}
