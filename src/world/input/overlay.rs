//! Offers the pointer and the keys to the overlay, before the scene gets them.

use std::rc::Rc;

use crate::value::Input;
use crate::world::script::{Runtime, follow_ties};
use crate::world::state::State;

/// Returns whether the overlay has taken the input.
pub fn take(runtime: &Rc<Runtime>, input: &Input) -> bool {
    let mut state = runtime.state_mut();
    let State { core, systems, .. } = &mut *state;
    // An earlier input of this frame may have turned the page.
    if systems.overlay.is_in_use() {
        systems.update_overlay(core);
    }
    let (revision, overlay) = (systems.overlay.revision(), &mut systems.overlay);
    let is_taken = match input {
        Input::Key(key) | Input::KeyDown(key) => overlay.press_key(core, key, systems.keyboard.is_held(key)),
        Input::Paste(text) => overlay.insert(core, text).map_err(|problem| core.warn_of_input(|_| problem)).is_ok(),
        _ => overlay.take_pointer_input(core, input),
    };
    if let Input::Key(key) | Input::KeyUp(key) = input {
        overlay.release_key(core, key);
    }
    if overlay.revision() != revision {
        state.read_log();
        follow_ties(&mut state);
        drop(state);
        // A handler must find the controls as this input left them, and not as the frame's last one will.
        runtime.deliver_messages();
    }
    is_taken
}
