//! Which keys are held, and who hears of them.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::camera::Camera;
use crate::diagnostic::Result;
use crate::scene::Navigation;
use crate::scene::vocabulary::scene_settings;
use crate::value::{ANY_KEY, Text, Value, walking_direction};
use crate::world::core::{Channel, Core, Details, Event, NodeId, Property, Role};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Keyboard {
    /// In the order in which they went down.
    held: Vec<Text>,
}

impl Keyboard {
    pub fn is_held(&self, key: &str) -> bool {
        self.held.iter().any(|held| held == key || key == ANY_KEY)
    }

    pub fn press(&mut self, core: &mut Core, camera: &mut Camera, key: &Text) -> Result<()> {
        let is_repeat = self.is_held(key);
        self.held.extend((!is_repeat).then(|| key.clone()));
        tell(core, key, Channel::Key, is_repeat);
        if let Some(direction) = walking_direction(key).filter(|_| !core.binds_key(key)) {
            camera.tap_direction(direction, core.clock.frame);
        }
        if matches!(key.as_str(), "(" | ")") {
            let hovers = Property::Part(0, scene_settings::MOUSE_PASSIVE_SELECTION.spec);
            core.set(NodeId::ROOT, hovers, &Value::Bool(key == "("))?;
        }
        Ok(())
    }

    pub fn release(&mut self, core: &mut Core, key: &Text) {
        if self.is_held(key) {
            self.held.retain(|held| held != key);
            tell(core, key, Channel::KeyUp, false);
        }
    }

    pub fn release_all(&mut self, core: &mut Core) {
        std::mem::take(&mut self.held).iter().for_each(|key| tell(core, key, Channel::KeyUp, false));
    }
}

fn tell(core: &mut Core, key: &Text, channel: Channel, is_repeat: bool) {
    // `key="any"` does not hear the keys that walk, open the inspector or restart the scene.
    let walks = walking_direction(key).is_some() && matches!(core.environment().navigation, Navigation::Walk { .. });
    let is_for_any = !walks && !matches!(key.as_str(), "f1" | "f5");
    let roles = [Some(key.clone()), is_for_any.then(|| ANY_KEY.into())].into_iter().flatten().map(Role::Key);
    let details = Details { key: Some(key.clone()), is_for_any_key: is_for_any, is_repeat, pattern: None };
    let event = Event { details: Some(Rc::new(details)), ..core.event() };
    for node in core.roles().union(roles) {
        if core.takes_input(node) {
            core.mailbox.push(node, channel, event.clone());
        }
    }
}
