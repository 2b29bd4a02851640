//! The mouse: hover, catch and drag, and steering when a press catches nothing.

use glam::{Vec2, Vec3};

use super::Slot;
use super::drag::Grab;
use crate::value::{Button, Input, Modifiers};
use crate::world::bvh::{INTERACTABLE, Receptivity, TESTABLE};
use crate::world::shapes::Hit;
use crate::world::{NodeId, State};

#[derive(Default)]
pub struct Mouse {
    /// Where it last was, which during a drag may be outside the window.
    pub position: Vec2,
    pub modifiers: Modifiers,
    /// The buttons that are down, oldest first.
    pub buttons: Vec<Button>,
    is_present: bool,
    /// Several can come in one frame, and each happened where the pointer was then.
    clicks: Vec<(Click, Vec2)>,
    /// The first button down owns the mouse until it comes up.
    hold: Option<(Button, Hold)>,
    /// How far the dragged point has moved in this frame.
    dragged_by: Vec3,
}

#[derive(Clone, Copy, PartialEq)]
enum Click {
    Press(Button),
    Release(Button),
}

#[derive(Clone, Copy)]
enum Hold {
    Catch,
    Drag(Grab),
    Steer { from: Vec2 },
}

impl Mouse {
    pub fn take(&mut self, input: &Input) {
        match *input {
            Input::Move(position) => (self.position, self.is_present) = (position, true),
            Input::Leave => self.is_present = false,
            Input::Modifiers(modifiers) => self.modifiers = modifiers,
            Input::Press(button) if !self.buttons.contains(&button) => {
                self.buttons.push(button);
                self.clicks.extend(self.is_present.then_some((Click::Press(button), self.position)));
            }
            Input::Release(button) => {
                self.buttons.retain(|down| *down != button);
                self.clicks.push((Click::Release(button), self.position));
            }
            Input::Blur => {
                self.clicks.extend(self.buttons.drain(..).map(|button| (Click::Release(button), self.position)));
                (self.is_present, self.modifiers) = (false, Modifiers::default());
            }
            _ => {}
        }
    }
}

impl State {
    /// Moves what is held to the pointer, or to where it is about to be let go.
    pub(in crate::world) fn follow_pointer(&mut self) {
        let mouse = &mut self.sensors.mouse;
        mouse.dragged_by = Vec3::ZERO;
        let Some((button, _)) = mouse.hold else { return };
        let release = mouse.clicks.iter().find(|(click, _)| *click == Click::Release(button));
        let position = release.map_or(mouse.position, |release| release.1);
        self.move_held(position);
    }

    fn move_held(&mut self, to: Vec2) {
        let dragged = self.dragged();
        match self.sensors.mouse.hold {
            Some((button, Hold::Steer { from })) => {
                self.steer(button, from, to);
                self.sensors.mouse.hold = Some((button, Hold::Steer { from: to }));
            }
            Some((_, Hold::Drag(grab))) if let Some(hit) = dragged => {
                let point = self.drag(hit.node, &grab, to).unwrap_or(hit.point);
                self.sensors.mouse.dragged_by += point - hit.point;
                self.sensors.selections[Slot::MouseCatch as usize].hit = Some(Hit { point, ..hit });
            }
            _ => {}
        }
    }

    pub(in crate::world) fn drags(&self, node: NodeId) -> bool {
        matches!(self.sensors.mouse.hold, Some((_, Hold::Drag(_))))
            && self.sensors.selected(Slot::MouseCatch).is_some_and(|hit| hit.node == node)
    }

    fn dragged(&mut self) -> Option<Hit> {
        let hit = self
            .sensors
            .selected(Slot::MouseCatch)
            .filter(|_| matches!(self.sensors.mouse.hold, Some((_, Hold::Drag(_)))))?;
        self.refresh_placements();
        let is_open = self.graph.placement(hit.node).draggable && !self.is_closed(hit.node);
        is_open.then_some(hit)
    }

    /// Works the view out once for any number of pixels.
    fn picker(&self, needs: Receptivity) -> impl Fn(Vec2) -> Option<Hit> {
        let (view, eye) = (self.view(), self.eye());
        move |pixel| {
            let is_inside = pixel.cmpge(Vec2::ZERO).all() && pixel.cmplt(view.size).all();
            is_inside.then(|| self.pick(&view.ray(pixel), view.lens.far, needs, eye))?
        }
    }

    pub fn testable_at(&self, pixels: impl Iterator<Item = Vec2>) -> impl Iterator<Item = Option<(NodeId, Vec3)>> {
        pixels.map(self.picker(TESTABLE)).map(|hit| hit.map(|hit| (hit.node, hit.point)))
    }

    pub(super) fn sense_mouse(&mut self) {
        let Mouse { position, is_present, .. } = self.sensors.mouse;
        self.select(
            Slot::MouseHover,
            (is_present && self.environment().hovers).then(|| self.picker(TESTABLE)(position)).flatten(),
        );
        let mut is_new_hold = false;
        for (click, position) in std::mem::take(&mut self.sensors.mouse.clicks) {
            match (click, self.sensors.mouse.hold) {
                (Click::Press(button), None) => {
                    self.sensors.mouse.hold = Some((button, self.press(button, position)));
                    is_new_hold = true;
                }
                (Click::Release(button), Some((holding, _))) if button == holding => {
                    // A whole drag can fit in one slow frame.
                    if is_new_hold {
                        self.move_held(position);
                    }
                    self.select(Slot::MouseCatch, None);
                    self.sensors.mouse.hold = None;
                    self.refresh();
                }
                _ => {}
            }
        }
        if let Some(hit) = self.dragged() {
            self.tell(&hit, "sensor-mouse-drag", self.sensors.mouse.dragged_by);
        }
    }

    fn press(&mut self, button: Button, position: Vec2) -> Hold {
        let environment = self.environment();
        let drags = environment.drag_buttons.contains(&button);
        let hit = (drags || environment.select_buttons.contains(&button))
            .then(|| self.picker(INTERACTABLE)(position))
            .flatten();
        self.select(Slot::MouseCatch, hit);
        self.sensors.mouse.dragged_by = Vec3::ZERO;
        match hit {
            Some(hit)
                if drags
                    && self.graph.placement(self.shapes.slot(hit.shape).node).draggable
                    && !self.is_dragged_elsewhere(hit.node) =>
            {
                Hold::Drag(self.grab(&hit))
            }
            Some(_) => Hold::Catch,
            None => Hold::Steer { from: position },
        }
    }
}
