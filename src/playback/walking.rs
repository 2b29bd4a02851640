//! Turns the walking keys that are held down into a direction.

use crate::scene::Navigation;
use crate::value::{Input, Text, walking_direction};
use crate::world::State;

#[derive(Default)]
pub struct WalkingKeys(Vec<Text>);

impl WalkingKeys {
    /// Returns the new direction, if this changes it. A key that the scene or its overlay has a use for does not walk.
    pub fn note(&mut self, key: &str, is_down: bool, state: &State) -> Option<Input> {
        let walks = matches!(state.environment().navigation, Navigation::Walk { .. });
        let is_free = walks && !state.binds_key(key) && !state.overlay_takes_key(key);
        if is_down && !is_free || self.0.iter().any(|held| held == key) == is_down {
            return None;
        }
        self.0.retain(|held| held != key);
        self.0.extend(is_down.then(|| key.into()));
        Some(Input::Walk(self.0.iter().filter_map(|held| walking_direction(held)).sum()))
    }
}
