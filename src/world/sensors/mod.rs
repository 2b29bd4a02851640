//! Sensors select nodes and tell them. Every in gets one out and every catch one end-catch, since
//! all of them go through a [`Selection`].

mod drag;
mod mouse;
mod points;
#[cfg(test)]
mod tests;

use glam::Vec3;

use super::bvh::{INTERACTABLE, TESTABLE};
use super::mailbox::{Channel, Event};
use super::rosters::Role;
use super::shapes::Hit;
use super::{NodeId, State};
use crate::diagnostic::{Problem, Result};
use crate::mesh::Ray;
use crate::value::{Message, Text, Value};

pub use points::Touched;

/// What a ray sensor hovers over, or what it has caught.
struct Selection {
    hit: Option<Hit>,
    begins: &'static str,
    ends: &'static str,
}

impl Selection {
    fn new(begins: &'static str, ends: &'static str) -> Self {
        Self { hit: None, begins, ends }
    }

    fn node(&self) -> Option<NodeId> {
        self.hit.map(|hit| hit.node)
    }
}

#[derive(Clone, Copy)]
enum Slot {
    MouseHover,
    LaserHover,
    MouseCatch,
    LaserCatch,
}

pub struct Sensors {
    pub mouse: mouse::Mouse,
    /// By [`Slot`].
    selections: [Selection; 4],
    laser: Option<Ray>,
    /// Presses and releases since the last frame.
    laser_buttons: Vec<bool>,
    is_laser_down: bool,
    /// The head, then the hand.
    body: [(Option<Vec3>, Touched); 2],
}

impl Default for Sensors {
    fn default() -> Self {
        let selections = [
            Selection::new("sensor-mouse-in", "sensor-mouse-out"),
            Selection::new("sensor-laser-in", "sensor-laser-out"),
            Selection::new("sensor-mouse-catch", "sensor-mouse-end-catch"),
            Selection::new("sensor-laser-catch", "sensor-laser-end-catch"),
        ];
        Self {
            mouse: Default::default(),
            selections,
            laser: None,
            laser_buttons: Vec::new(),
            is_laser_down: false,
            body: Default::default(),
        }
    }
}

impl Sensors {
    fn selected(&self, slot: Slot) -> Option<Hit> {
        self.selections[slot as usize].hit
    }

    pub fn is_hovering(&self, node: NodeId) -> bool {
        self.selections[..2].iter().any(|selection| selection.node() == Some(node))
    }

    pub fn has_caught(&self, node: NodeId) -> bool {
        self.selections[2..].iter().any(|selection| selection.node() == Some(node))
    }

    /// Takes what the network says at `/sensor/…`.
    pub fn place(&mut self, sensor: &str, arguments: &Value) -> Result<()> {
        if sensor == "laser/button" {
            let is_down = arguments.as_bool()?;
            self.laser_buttons
                .extend((std::mem::replace(&mut self.is_laser_down, is_down) != is_down).then_some(is_down));
            return Ok(());
        }
        let numbers: Vec<_> = crate::scene::vocabulary::Kind::Numbers
            .convert(arguments)?
            .as_numbers()?
            .iter()
            .map(|it| *it as f32)
            .collect();
        match (sensor, &numbers[..]) {
            ("laser", []) => self.laser = None,
            ("laser", &[x, y, z, dx, dy, dz]) if let Some(direction) = Vec3::new(dx, dy, dz).try_normalize() => {
                self.laser = Some(Ray { origin: Vec3::new(x, y, z), direction });
            }
            ("laser", _) => {
                return Err(Problem::new("the laser needs six numbers")
                    .hint("send its origin, and a direction other than 0 0 0"));
            }
            (_, [] | [_, _, _]) => {
                self.body[usize::from(sensor == "hand")].0 = (!numbers.is_empty()).then(|| Vec3::from_slice(&numbers))
            }
            _ => {
                return Err(Problem::new(format!("the {sensor} needs three numbers")).hint("send none to make it idle"));
            }
        }
        Ok(())
    }
}

impl State {
    pub(super) fn sense(&mut self) {
        if self.is_ending {
            return;
        }
        self.sense_mouse();
        self.sense_laser();
        self.sense_points();
    }

    fn sense_laser(&mut self) {
        let rider = self.rosters.members(&Role::Laser).find(|node| self.graph.is_on(*node));
        let ray = rider.map_or(self.sensors.laser, |rider| {
            let (space, local) = (
                self.graph.placement(rider).world,
                self.sensors.laser.unwrap_or(Ray { origin: Vec3::ZERO, direction: Vec3::NEG_Z }),
            );
            Some(Ray {
                origin: space.transform_point3(local.origin),
                direction: space.transform_vector3(local.direction).try_normalize()?,
            })
        });
        let pick = |state: &Self, needs| ray.and_then(|ray| state.pick(&ray, f32::MAX, needs, rider));
        self.select(Slot::LaserHover, pick(self, TESTABLE));
        for is_down in std::mem::take(&mut self.sensors.laser_buttons) {
            self.select(Slot::LaserCatch, pick(self, INTERACTABLE).filter(|_| is_down));
        }
        if ray.is_none() {
            self.select(Slot::LaserCatch, None);
        }
    }

    /// Moves a selection to `hit`, telling both nodes.
    fn select(&mut self, slot: Slot, hit: Option<Hit>) {
        let selection = &mut self.sensors.selections[slot as usize];
        let (old, begins, ends) = (std::mem::replace(&mut selection.hit, hit), selection.begins, selection.ends);
        if old.map(|old| old.node) == hit.map(|hit| hit.node) {
            return;
        }
        // The end goes first, so that a script sharing one highlight ends with it on.
        for (hit, name) in [(old, ends), (hit, begins)] {
            hit.inspect(|hit| self.tell(hit, name, Vec3::ZERO));
        }
    }

    fn tell(&mut self, hit: &Hit, name: &'static str, delta: Vec3) {
        let event = Event {
            message: Message::named(Text::new_static(name)),
            point: hit.point,
            delta,
            speed: delta.length() * crate::value::FRAMES_PER_SECOND as f32,
            ..self.event()
        };
        self.mailbox.push(hit.node, Channel::Message, event);
    }

    fn is_closed(&self, node: NodeId) -> bool {
        self.is_ending || !self.graph.is_on(node) || !self.graph.placement(node).is_shown
    }

    /// Lets go of nodes that have been hidden, disabled or removed. Returns whether any are to be told.
    pub(super) fn release_closed_nodes(&mut self) -> bool {
        self.refresh_placements();
        for slot in [Slot::MouseHover, Slot::LaserHover, Slot::MouseCatch, Slot::LaserCatch] {
            if self.sensors.selected(slot).is_some_and(|hit| self.is_closed(hit.node)) {
                self.select(slot, None);
            }
        }
        self.release_closed_touches();
        self.end_closed_collisions();
        !self.mailbox.is_empty()
    }

    /// Ends any catch of `node`, as if the button had been let go.
    pub(super) fn release(&mut self, node: NodeId) {
        for slot in [Slot::MouseCatch, Slot::LaserCatch] {
            if self.sensors.selected(slot).is_some_and(|hit| hit.node == node) {
                self.select(slot, None);
            }
        }
    }

    /// The box to outline.
    pub fn outlined(&self) -> Option<crate::mesh::Aabb> {
        let hit = self.sensors.selected(Slot::MouseHover).filter(|_| self.environment().outlines)?;
        if self.graph.placement(hit.node).compound == Some(hit.node) {
            self.bounds(hit.node)
        } else {
            self.drawn(hit.shape).map(|drawn| drawn.bounds)
        }
    }

    pub fn hovered(&self) -> Option<NodeId> {
        self.sensors.selected(Slot::MouseHover).map(|hit| hit.node)
    }
}
