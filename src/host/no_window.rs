//! Stands in for `window` in a build without that feature.

use super::LiveRun;
use crate::diagnostic::{Problem, Result};

fn no_window() -> Problem {
    Problem::new("this choreograph was built without its `window` feature")
        .hint("add `--headless` to run with no window")
}

pub fn check_display() -> Result<()> {
    Err(no_window())
}

pub fn run_in_window(_: LiveRun, _is_fullscreen: bool) -> Problem {
    no_window()
}
