//! The mouse: hover, catch and drag, and steering when a press catches nothing.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::drag::{Drag, Grab, Pull};
use super::selection::{Selection, is_closed, tell};
use crate::scene::NodeAttribute;
use crate::value::{Button, Input, Modifiers, Text, Value};
use crate::world::core::{Core, NodeId, Role};
use crate::world::systems::camera::Camera;
use crate::world::systems::shapes::{Hit, INTERACTABLE, SensorMask, Shapes, TESTABLE};

#[derive(Clone, Serialize, Deserialize)]
pub struct Mouse {
    /// Where the pointer last was. During a drag, that may be outside the window.
    pub position: Vec2,
    pub modifiers: Modifiers,
    /// The buttons that are down, oldest first.
    pub buttons: Vec<Button>,
    pub(super) hover: Selection,
    pub(super) catch: Selection,
    pub(super) pull: Option<Pull>,
    pub(super) is_covered: bool,
    is_in_window: bool,
    /// Several clicks can come in one frame, and each happened where the pointer was then.
    clicks: Vec<(Click, Vec2)>,
    /// The first button that goes down owns the mouse until it comes up.
    hold: Option<(Button, Hold)>,
    /// How far the dragged point has moved in this frame.
    dragged_by: Vec3,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Click {
    Press(Button),
    Release(Button),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Hold {
    Catch,
    Drag(Grab),
    Steer { from: Vec2 },
}

impl Default for Mouse {
    fn default() -> Self {
        Self {
            position: Vec2::ZERO,
            modifiers: Modifiers::default(),
            buttons: Vec::new(),
            hover: Selection::new("sensor-mouse-in", "sensor-mouse-out"),
            catch: Selection::new("sensor-mouse-catch", "sensor-mouse-end-catch"),
            pull: None,
            is_covered: false,
            is_in_window: false,
            clicks: Vec::new(),
            hold: None,
            dragged_by: Vec3::ZERO,
        }
    }
}

/// Returns what the mouse would meet at a pixel. The view is worked out once for any number of pixels.
pub fn picker(core: &Core, shapes: &Shapes, camera: &Camera, sensor: SensorMask) -> impl Fn(Vec2) -> Option<Hit> {
    let (view, own_avatar) = (camera.view(core), core.roles().members(&Role::FirstPerson).next());
    move |pixel| {
        let is_inside = pixel.cmpge(Vec2::ZERO).all() && pixel.cmplt(view.size).all();
        is_inside.then(|| shapes.pick(core, &view.ray(pixel), view.depths(), sensor, own_avatar))?
    }
}

impl Mouse {
    pub(super) fn take(&mut self, input: &Input) {
        match *input {
            Input::Move(position) => (self.position, self.is_in_window) = (position, true),
            Input::Leave => self.is_in_window = false,
            Input::Modifiers(modifiers) => self.modifiers = modifiers,
            Input::Press(button) if !self.buttons.contains(&button) => {
                self.buttons.push(button);
                self.clicks.extend(self.is_in_window.then_some((Click::Press(button), self.position)));
            }
            Input::Release(button) => {
                self.buttons.retain(|down| *down != button);
                self.clicks.push((Click::Release(button), self.position));
            }
            Input::Blur => {
                self.clicks.extend(self.buttons.drain(..).map(|button| (Click::Release(button), self.position)));
                (self.is_in_window, self.modifiers) = (false, Modifiers::default());
            }
            _ => {}
        }
    }

    pub fn drags(&self, node: NodeId) -> bool {
        matches!(self.hold, Some((_, Hold::Drag(_)))) && self.catch.node() == Some(node)
    }

    /// Moves what is held to the pointer, or to where it is about to be let go.
    pub(super) fn follow_pointer(&mut self, core: &mut Core, camera: &mut Camera) {
        self.dragged_by = Vec3::ZERO;
        let Some((button, _)) = self.hold else { return };
        let release = self.clicks.iter().find(|(click, _)| *click == Click::Release(button));
        self.move_held(core, camera, release.map_or(self.position, |(_, position)| *position));
    }

    fn move_held(&mut self, core: &mut Core, camera: &mut Camera, to: Vec2) {
        match self.hold {
            Some((button, Hold::Steer { from })) => {
                camera.steer(core, button, from, to);
                self.hold = Some((button, Hold::Steer { from: to }));
            }
            Some((_, Hold::Drag(grab))) if let Some(hit) = self.dragged(core) => {
                let point = match grab.drag_to(core, hit.node, &camera.view(core), to) {
                    Some(Drag::Pull(pull)) => self.pull.insert(pull).point,
                    Some(Drag::Move { position, point }) => {
                        let moved = core.set(hit.node, NodeAttribute::Position.into(), &Value::Vector(position));
                        moved.map_or(hit.point, |()| point)
                    }
                    None => hit.point,
                };
                self.dragged_by += point - hit.point;
                self.catch.hit = Some(Hit { point, ..hit });
            }
            _ => {}
        }
    }

    /// What the mouse drags, if that may still be dragged.
    fn dragged(&self, core: &mut Core) -> Option<Hit> {
        let hit = self.catch.hit.filter(|hit| self.drags(hit.node))?;
        core.refresh();
        (!is_closed(core, hit.node) && core.inherited(hit.node).draggable).then_some(hit)
    }

    pub(super) fn step(
        &mut self,
        core: &mut Core,
        shapes: &mut Shapes,
        camera: &mut Camera,
        is_held_elsewhere: impl Fn(&Core, NodeId) -> bool,
    ) {
        let hovers = self.is_in_window && !self.is_covered && core.environment().hovers;
        let hovered = hovers.then(|| picker(core, shapes, camera, TESTABLE)(self.position)).flatten();
        self.hover.select(core, hovered);
        let mut is_new_hold = false;
        for (click, position) in std::mem::take(&mut self.clicks) {
            match (click, self.hold) {
                (Click::Press(button), None) => {
                    let hit =
                        is_for_catching(core, button).then(|| picker(core, shapes, camera, INTERACTABLE)(position));
                    self.press(core, shapes, (button, position), hit.flatten(), &is_held_elsewhere);
                    is_new_hold = true;
                }
                (Click::Release(button), Some((holding, _))) if button == holding => {
                    // A whole drag can fit in one slow frame.
                    if is_new_hold {
                        self.move_held(core, camera, position);
                    }
                    self.catch.select(core, None);
                    self.hold = None;
                    // The next click must find the node where it was let go.
                    shapes.refresh(core);
                    shapes.update_bvh();
                }
                _ => {}
            }
        }
        if let Some(hit) = self.dragged(core) {
            tell(core, &hit, Text::new_static("sensor-mouse-drag"), self.dragged_by);
        }
    }

    fn press(
        &mut self,
        core: &mut Core,
        shapes: &Shapes,
        (button, position): (Button, Vec2),
        hit: Option<Hit>,
        is_held_elsewhere: impl Fn(&Core, NodeId) -> bool,
    ) {
        self.catch.select(core, hit);
        self.dragged_by = Vec3::ZERO;
        let can_drag = |hit: &Hit| {
            core.environment().drag_buttons.contains(&button)
                && core.inherited(shapes.slot(hit.shape).node).draggable
                && !is_held_elsewhere(core, hit.node)
        };
        let hold = match hit {
            Some(hit) if can_drag(&hit) => Hold::Drag(Grab::new(core, &hit)),
            Some(_) => Hold::Catch,
            None => Hold::Steer { from: position },
        };
        self.hold = Some((button, hold));
    }
}

fn is_for_catching(core: &Core, button: Button) -> bool {
    let environment = core.environment();
    environment.drag_buttons.contains(&button) || environment.select_buttons.contains(&button)
}
