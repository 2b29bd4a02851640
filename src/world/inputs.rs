//! The first stage of a frame: hands each input to what it concerns.

use std::rc::Rc;

use glam::{UVec2, Vec3};

use super::mailbox::{Channel, Event};
use super::property::Property;
use super::rosters::Role;
use super::{NodeId, Runtime, State};
use crate::diagnostic::{Problem, Result};
use crate::scene::vocabulary::scene_settings;
use crate::value::{Input, Text, Value};

impl Runtime {
    pub(super) fn take_inputs(self: &Rc<Self>, inputs: &[Input]) {
        for input in inputs {
            match input {
                Input::Receive { message, sender } => self.route(message, *sender),
                Input::Hub(news) => self.take_news(news),
                Input::Action(text) => self.run_received_action(text),
                // Frame 0 has taken these before initialization.
                Input::Restore { .. } if self.state.borrow().frame == 0 => {}
                _ => self.state.borrow_mut().take_input(input),
            }
        }
        self.settle_sharing();
        self.state.borrow_mut().walk();
        self.state.borrow_mut().follow_pointer();
    }
}

impl State {
    pub fn binds_key(&self, key: &str) -> bool {
        self.rosters.members(&Role::Key(key.into())).next().is_some()
    }

    /// In logical pixels.
    pub fn window_size(&self) -> UVec2 {
        self.camera.size
    }

    pub(super) fn take_input(&mut self, input: &Input) {
        let mouse = &mut self.sensors.mouse;
        let taken = match input {
            Input::AimAtNode(name) => self.centre_of(name).and_then(|centre| self.aim(centre)),
            Input::AimAtPoint(point) => self.aim(point.as_vec3()),
            Input::Key(key) => self.press_key(key),
            Input::Malformed(reason) => Err(Problem::new(reason.as_str())),
            Input::Set { node, name, value } => {
                self.require(node, NodeId::ROOT).and_then(|node| self.set_named(node, name, value))
            }
            _ => {
                match input {
                    Input::Resize(size) => self.camera.size = size.max(UVec2::ONE),
                    Input::End => {
                        (self.is_ending, self.graph.has_closed_nodes) = (true, true);
                        self.all_nodes().into_iter().for_each(|node| self.wake(node));
                    }
                    Input::Blur => {
                        mouse.take(input);
                        self.camera.gait = Default::default();
                    }
                    Input::Walk(direction) => self.camera.gait.held = *direction,
                    Input::Wheel(notches) => self.zoom(*notches),
                    Input::Clock(seconds) => self.wall_clock = (*seconds, self.now()),
                    Input::Restore { node, name, value } => {
                        _ = self.restored.insert((node.clone(), name.clone()), value.clone())
                    }
                    _ => mouse.take(input),
                }
                Ok(())
            }
        };
        if let Err(problem) = taken {
            self.complain(|_| problem);
        }
    }

    fn centre_of(&mut self, name: &str) -> Result<Vec3> {
        let node = self.require(name, NodeId::ROOT)?;
        self.refresh_placements();
        Ok(self.bounds(node).map_or(self.graph.placement(node).world.translation.into(), |bounds| bounds.center()))
    }

    fn aim(&mut self, point: Vec3) -> Result<()> {
        self.refresh_placements();
        let pixel = self.view().pixel(point).ok_or_else(|| Problem::new("cannot aim at a point behind the camera"))?;
        self.sensors.mouse.take(&Input::Move(pixel));
        Ok(())
    }

    fn press_key(&mut self, key: &Text) -> Result<()> {
        let event = Event { key: Some(Rc::new(key.clone())), ..self.event() };
        for node in self.rosters.list(&Role::Key(key.clone())).into_iter().filter(|node| self.graph.is_on(*node)) {
            self.mailbox.push(node, Channel::Key, event.clone());
        }
        self.take_step(key);
        match key.as_str() {
            "(" | ")" => self.set(
                NodeId::ROOT,
                Property::Part(0, scene_settings::MOUSE_PASSIVE_SELECTION.spec),
                &Value::Bool(key == "("),
            ),
            _ => Ok(()),
        }
    }
}
