//! What the pointer does to widgets: hover, press, drag and scroll.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::flexbox::SCROLL_BAR;
use super::{Item, Overlay, Rect, is_button, tell};
use crate::scene::parts::widgets::control_variable::VALUE;
use crate::scene::{Widget, WidgetKind};
use crate::value::{Button, Input, Message, Value};
use crate::world::core::{Core, NodeId};

/// What the left button went down on.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Hold {
    pub node: NodeId,
    grip: Grip,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Grip {
    /// Nothing follows the pointer.
    Still,
    Knob,
    Caret,
    /// The panel scrolls to `start + rate * y`.
    Scroll {
        start: f32,
        rate: f32,
    },
}

impl Item {
    /// The strip along the right edge of a panel that scrolls.
    pub fn scroll_bar(&self) -> Rect {
        Rect { min: self.rect.min.with_x(self.rect.max.x - SCROLL_BAR * self.zoom), max: self.rect.max }
    }

    /// Whether it keeps the pointer at this point from what lies behind.
    fn covers(&self, core: &Core, point: Vec2) -> bool {
        let is_solid = |widget: &Widget| match widget.kind {
            _ if widget.background.is_some_and(|color| color.alpha() > 0.0) => true,
            WidgetKind::Overlay { .. } => self.overflow > 0.0 && self.scroll_bar().contains(point),
            WidgetKind::Panel(_) => self.overflow > 0.0,
            WidgetKind::Label | WidgetKind::Picture => false,
            _ => true,
        };
        let is_seen = || core.nodes().is_on(self.node) && core.inherited(self.node).opacity > 0.0;
        self.rect.intersection(self.clip).contains(point)
            && is_solid(self.widget())
            && is_seen()
            && !core.inherited(self.node).is_leaving
    }
}

fn bar_rate(panel: &Item) -> f32 {
    1.0 + panel.overflow / panel.rect.size().y
}

impl Overlay {
    /// Returns whether the overlay has taken the input, so that the scene must not.
    pub fn take_pointer_input(&mut self, core: &mut Core, input: &Input) -> bool {
        match *input {
            Input::Move(point) => {
                self.pointer = Some(point);
                self.drag(core, point);
            }
            Input::Leave => self.pointer = self.pointer.filter(|_| self.hold.is_some()),
            Input::Blur | Input::End => {
                self.let_go(core);
                self.raise_button(core);
                (self.pointer, self.modifiers, self.held_keys) = Default::default();
            }
            Input::Modifiers(modifiers) => self.modifiers = modifiers,
            Input::Press(button) => return self.press(core, button),
            Input::Release(Button::Left) => self.release(core),
            Input::Wheel(notches) => return self.turn_wheel(core, notches),
            _ => return false,
        }
        self.hover(core);
        false
    }

    pub fn item_at(&self, core: &Core, point: Vec2) -> Option<&Item> {
        self.layout.items.iter().rfind(|item| item.covers(core, point))
    }

    pub(super) fn hover(&mut self, core: &Core) {
        let under = self.pointer.and_then(|point| self.item_at(core, point));
        // Each option of a choice lights up by itself.
        let is_on_options = under.is_some_and(|item| matches!(item.widget().kind, WidgetKind::Choice { .. }));
        let hovered = under.map(|item| item.node);
        self.revision += u64::from(std::mem::replace(&mut self.hovered, hovered) != hovered || is_on_options);
    }

    fn press(&mut self, core: &mut Core, button: Button) -> bool {
        self.hover(core);
        let under = self.hovered.and_then(|node| self.layout.find(node)).cloned().zip(self.pointer);
        let Some((item, point)) = under.filter(|_| button == Button::Left) else {
            if !self.has_pointer() {
                self.set_focus(core, None, false);
            }
            return self.has_pointer();
        };
        let (node, is_control) = (item.node, item.widget().is_control() && item.is_usable(core));
        if self.focused().is_none_or(|focused| focused.node != node) {
            self.set_focus(core, is_control.then_some(node), false);
        }
        let grip = match item.widget().kind {
            _ if !is_control => Grip::Still,
            WidgetKind::Slider(_) if point.y >= item.face().body.min.y => Grip::Knob,
            WidgetKind::Field => self.click_in_field(core, point).map_or(Grip::Still, |()| Grip::Caret),
            WidgetKind::Button => {
                self.set_value(core, node, Value::Bool(true));
                Grip::Still
            }
            _ => Grip::Still,
        };
        self.hold = Some(self.scroll_hold(point).filter(|_| !is_control).unwrap_or(Hold { node, grip }));
        self.revision += 1;
        self.drag(core, point);
        true
    }

    /// The innermost panel under the pointer that can scroll.
    fn scrolling_panel(&self) -> Option<usize> {
        self.scrolling_panel_of(self.hovered?)
    }

    fn scrolling_panel_of(&self, node: NodeId) -> Option<usize> {
        self.layout.ancestors(self.layout.index_of(node)?).find(|it| self.layout.items[*it].overflow > 0.0)
    }

    /// For a point in a panel that can scroll: a point on its bar, and how far it scrolls for each pixel of a drag there.
    #[cfg(feature = "browser")]
    pub fn scroll_bar_for(&self, core: &Core, point: Vec2) -> Option<(Vec2, f32)> {
        let panel = &self.layout.items[self.scrolling_panel_of(self.item_at(core, point)?.node)?];
        Some((panel.scroll_bar().center(), bar_rate(panel)))
    }

    /// The content follows a finger, and the thumb of the scroll bar follows the mouse.
    fn scroll_hold(&self, point: Vec2) -> Option<Hold> {
        let panel = &self.layout.items[self.scrolling_panel()?];
        let rate = if panel.scroll_bar().contains(point) { bar_rate(panel) } else { -1.0 };
        Some(Hold { node: panel.node, grip: Grip::Scroll { start: panel.scroll - rate * point.y, rate } })
    }

    fn drag(&mut self, core: &mut Core, point: Vec2) -> Option<()> {
        let Hold { node, grip } = self.hold?;
        let index = self.layout.index_of(node).filter(|index| self.layout.items[*index].is_usable(core))?;
        let item = &self.layout.items[index];
        match (grip, &item.widget().kind) {
            (Grip::Knob, WidgetKind::Slider(scale)) => {
                let track = item.face().body;
                let share = (point.x - track.min.x) / track.size().x.max(1.0);
                self.set_value(core, node, Value::Number(self.scale_of(item, *scale).value_at(share.into())));
            }
            (Grip::Caret, _) => self.select_to(core, point)?,
            (Grip::Scroll { start, rate }, _) => self.scroll(core, index, start + rate * point.y),
            _ => {}
        }
        Some(())
    }

    fn release(&mut self, core: &mut Core) {
        let clicked = self.held().filter(|node| self.hovered == Some(*node)).and_then(|node| self.layout.find(node));
        let clicked = clicked.filter(|item| item.is_usable(core)).cloned().zip(self.pointer);
        self.let_go(core);
        let Some((item, point)) = clicked else { return };
        match &item.widget().kind {
            WidgetKind::Choice { options, .. } => {
                if let Some(chosen) = item.face().options.iter().position(|(rect, _)| rect.contains(point)) {
                    self.set_value(core, item.node, Value::Text(options[chosen].clone()));
                }
            }
            _ => self.activate(core, &item),
        }
    }

    /// Does what a click or Enter does to a button or a toggle.
    pub(super) fn activate(&mut self, core: &mut Core, item: &Item) {
        match item.widget().kind {
            WidgetKind::Button => {
                tell(core, item.node, Message::named("press"));
                self.revision += 1;
            }
            WidgetKind::Toggle => {
                let is_on = core[item.node].variables[VALUE] == Value::Bool(true);
                self.set_value(core, item.node, Value::Bool(!is_on));
            }
            _ => {}
        }
    }

    pub(super) fn let_go(&mut self, core: &mut Core) {
        let Some(Hold { node, .. }) = self.hold.take() else { return };
        if is_button(core, node) {
            self.set_value(core, node, Value::Bool(false));
        }
        self.revision += 1;
    }

    fn turn_wheel(&mut self, core: &mut Core, notches: f32) -> bool {
        const EMS_PER_NOTCH: f32 = 3.0;
        let is_taken = self.has_pointer();
        if let Some(index) = self.scrolling_panel() {
            let panel = &self.layout.items[index];
            self.scroll(core, index, panel.scroll - notches * EMS_PER_NOTCH * panel.em);
            self.hover(core);
        }
        is_taken
    }

    fn scroll(&mut self, core: &mut Core, index: usize, to: f32) {
        self.layout.scroll(core, index, to);
        self.revision += 1;
    }
}
