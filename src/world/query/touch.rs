//! What a finger on the screen stands for.

use glam::Vec2;

use crate::scene::WidgetKind;
use crate::value::Button;
use crate::world::state::State;
use crate::world::systems::sensors::picker;
use crate::world::systems::shapes::INTERACTABLE;

impl State {
    /// A finger has no buttons. On what can be dragged it is a button that drags, and elsewhere the left one.
    pub fn button_for_touch(&self, pixel: Vec2) -> Button {
        let (core, systems, dragging) = (&self.core, &self.systems, self.environment().drag_buttons);
        let hit = picker(core, &systems.shapes, &systems.camera, INTERACTABLE)(pixel);
        let drags = hit.is_some_and(|hit| core.inherited(systems.shapes.slot(hit.shape).node).draggable);
        match dragging.first() {
            Some(button)
                if drags && !dragging.contains(&Button::Left) && systems.overlay.item_at(core, pixel).is_none() =>
            {
                *button
            }
            _ => Button::Left,
        }
    }

    pub fn scroll_bar_for(&self, pixel: Vec2) -> Option<(Vec2, f32)> {
        self.systems.overlay.scroll_bar_for(&self.core, pixel)
    }

    pub fn has_field_at(&self, pixel: Vec2) -> bool {
        self.systems.overlay.item_at(&self.core, pixel).is_some_and(|item| item.widget().kind == WidgetKind::Field)
    }
}
