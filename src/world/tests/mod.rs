//! Tests that need to see inside a world. Most tests are scenes with cues, in `tests/suite`.

mod copies;
mod persistence;
mod physics;
mod picking;
mod tree;

use std::sync::Arc;

use super::{Effect, StepInput, World};
use crate::scene::{Scene, Setup, load};
use crate::source::Files;
use crate::value::Input;
pub use copies::{any_input, show, trace_of};

pub fn scene(xml: &str) -> Arc<Scene> {
    let files = Files::sealed([("scene.xml".into(), Some(xml.as_bytes().into()))].into());
    let loaded = load(&Setup { files: vec!["scene.xml".into()], ..Setup::default() }, files);
    let said: Vec<_> = loaded.diagnostics.iter().map(|diagnostic| diagnostic.render(false)).collect();
    loaded.scene.unwrap_or_else(|| panic!("{}", said.concat()))
}

fn step(world: &mut World, inputs: &[Input]) -> Vec<Effect> {
    step_with(world, StepInput { inputs, ..StepInput::default() })
}

fn step_with(world: &mut World, input: StepInput) -> Vec<Effect> {
    let mut effects = Vec::new();
    world.step(input, &mut effects, |_| {});
    effects
}
