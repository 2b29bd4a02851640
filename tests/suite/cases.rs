//! The cases in `tests/cases` pass. They run on a copy, so that `coverage` can mutate them.
//!
//! The slow cases in `fluids` are left to `pins`, which runs every case.

use crate::support::Folder;

fn check(folder: &str) {
    Folder::copy_of(&format!("tests/cases/{folder}")).run("test").succeeds();
}

#[test]
fn authoring() {
    check("authoring");
}

#[test]
fn core() {
    check("core");
}

#[test]
fn geometry() {
    check("geometry");
}

#[test]
fn language() {
    check("language");
}

#[test]
fn live() {
    check("live");
}

#[test]
fn physics() {
    check("physics");
}

#[test]
fn shared() {
    check("shared");
}
