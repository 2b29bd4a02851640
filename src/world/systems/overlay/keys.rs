//! What keys do to controls. Tab moves the focus, and the control that has it takes the keys that it has a use for.

use super::{Item, Overlay, is_button};
use crate::scene::WidgetKind;
use crate::scene::parts::widgets::control_variable::VALUE;
use crate::value::{Text, Value};
use crate::world::core::Core;

/// The step that an arrow key takes in a list: 1 to the next item, or -1 to the one before.
fn stride(key: &str) -> Option<isize> {
    match key {
        "left" | "up" => Some(-1),
        "right" | "down" => Some(1),
        _ => None,
    }
}

fn is_function_key(key: &str) -> bool {
    key.strip_prefix('f').is_some_and(|number| number.parse::<u8>().is_ok())
}

impl Overlay {
    /// Whether a key would go to a control, and not to the scene.
    pub fn takes_key(&self, core: &Core, key: &str) -> bool {
        let Some((item, focus)) = self.focused().filter(|item| item.is_usable(core)).zip(self.focus.as_ref()) else {
            return key == "tab" && !core.binds_key(key) && self.layout.usable_controls(core).next().is_some();
        };
        let has_a_use = match item.widget().kind {
            WidgetKind::Field => return !is_function_key(key),
            _ if matches!(key, "tab" | "escape") || stride(key).is_some() => true,
            WidgetKind::Slider(_) => matches!(key, "home" | "end" | "page_up" | "page_down"),
            WidgetKind::Choice { .. } => matches!(key, "home" | "end"),
            _ => matches!(key, "enter" | "space"),
        };
        // A performer who has clicked a button still expects the scene's own keys to work.
        has_a_use && (focus.is_for_keys || !core.binds_key(key))
    }

    /// Returns whether the overlay has taken the key. `is_held_by_scene` says that it went down for the scene.
    pub fn press_key(&mut self, core: &mut Core, key: &Text, is_held_by_scene: bool) -> bool {
        // A key that is still held from an earlier page must not answer this one.
        let is_repeat = self.held_keys.contains(key);
        if is_held_by_scene || !self.takes_key(core, key) {
            return is_repeat;
        }
        self.held_keys.extend((!is_repeat).then(|| key.clone()));
        let focused = self.focused().filter(|item| item.is_usable(core)).cloned();
        match (key.as_str(), focused) {
            ("tab", _) | (_, None) => self.move_focus(core, if self.modifiers.has_shift() { -1 } else { 1 }),
            ("escape", _) => self.set_focus(core, None, false),
            ("enter", _) if is_repeat => {}
            (_, Some(item)) if item.widget().kind == WidgetKind::Field => self.type_key(core, item.node, key),
            ("space", _) if is_repeat => {}
            (_, Some(item)) => self.work(core, &item, key),
        }
        true
    }

    pub fn release_key(&mut self, core: &mut Core, key: &Text) {
        self.held_keys.retain(|held| held != key);
        if matches!(key.as_str(), "enter" | "space") {
            self.raise_button(core);
        }
    }

    pub(super) fn raise_button(&mut self, core: &mut Core) {
        if let Some(node) = self.button_under_key.take().filter(|node| is_button(core, *node)) {
            self.set_value(core, node, Value::Bool(false));
        }
    }

    fn move_focus(&mut self, core: &mut Core, by: isize) {
        let controls: Vec<_> = self.layout.usable_controls(core).map(|item| item.node).collect();
        let now = self.focused().and_then(|item| controls.iter().position(|node| *node == item.node));
        let next = now.map_or(by.min(0), |now| now as isize + by).rem_euclid(controls.len().max(1) as isize);
        self.set_focus(core, controls.get(next as usize).copied(), true);
    }

    fn work(&mut self, core: &mut Core, item: &Item, key: &str) {
        let value = core[item.node].variables[VALUE].clone();
        match &item.widget().kind {
            WidgetKind::Slider(scale) => {
                let presses = match key {
                    "right" | "up" => 1.0,
                    "left" | "down" => -1.0,
                    "page_up" => 10.0,
                    "page_down" => -10.0,
                    "home" => f64::NEG_INFINITY,
                    _ => f64::INFINITY,
                };
                let nudged = self.scale_of(item, *scale).nudged(value.as_number().unwrap_or(0.0), presses);
                self.set_value(core, item.node, Value::Number(nudged));
            }
            WidgetKind::Choice { options, .. } => {
                let (now, last) = (item.widget().chosen(&value), options.len().saturating_sub(1));
                let next = match stride(key) {
                    Some(by) => now.map_or(0, |now| now.saturating_add_signed(by).min(last)),
                    None => usize::from(key == "end") * last,
                };
                options.get(next).inspect(|option| self.set_value(core, item.node, Value::Text((*option).clone())));
            }
            _ => match stride(key) {
                Some(by) => self.move_focus(core, by),
                None if is_button(core, item.node) => {
                    self.raise_button(core);
                    self.button_under_key = Some(item.node);
                    self.set_value(core, item.node, Value::Bool(true));
                    self.activate(core, item);
                }
                None => self.activate(core, item),
            },
        }
    }
}
