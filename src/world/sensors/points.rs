//! Point sensors: each `<touchSensor>`, and the head and hand that the network places.

use glam::Vec3;
use smallvec::SmallVec;

use crate::scene::{PartData, Touch};
use crate::value::{Message, Text};
use crate::world::graph::Activity;
use crate::world::mailbox::{Channel, Event};
use crate::world::rosters::Role;
use crate::world::{NodeId, State};

const BODY_MESSAGES: [[&str; 2]; 2] = [["sensor-head-in", "sensor-head-out"], ["sensor-hand-in", "sensor-hand-out"]];

/// What a point sensor has selected.
#[derive(Default)]
pub struct Touched {
    /// Each with the message that it is owed, which a reload may since have renamed.
    nodes: Vec<(NodeId, Message)>,
    point: Vec3,
}

impl State {
    pub(super) fn sense_points(&mut self) {
        self.for_each_point_sensor(|state, touched, sensor, rider| {
            let Some(sensor) = sensor.filter(|sensor| sensor.point.is_finite()) else {
                return state.let_go(touched, rider);
            };
            let mut boxes = state.touched(sensor.point, sensor.radius, rider);
            if !sensor.selects_all {
                let distance = |slot: &&super::super::shapes::Slot| slot.bounds.center().distance_squared(sensor.point);
                // Reversed, so that on a tie the later in the file wins.
                boxes = boxes
                    .iter()
                    .rev()
                    .copied()
                    .min_by(|a, b| distance(a).total_cmp(&distance(b)))
                    .into_iter()
                    .collect();
            }
            let selected: SmallVec<[NodeId; 4]> = boxes.into_iter().map(|slot| slot.owner).collect();
            touched.point = sensor.point;
            state.keep_touching(touched, rider, |_, node| selected.contains(&node));
            for node in selected {
                if touched.nodes.iter().all(|(known, _)| *known != node) {
                    touched.nodes.push((node, sensor.out.clone()));
                    state.tell_touched(node, sensor.enter.clone(), sensor.point, rider);
                }
            }
        });
    }

    pub(super) fn release_closed_touches(&mut self) {
        self.for_each_point_sensor(|state, touched, sensor, rider| {
            state.keep_touching(touched, rider, |state, node| sensor.is_some() && !state.is_closed(node));
        });
    }

    pub(in crate::world) fn let_go(&mut self, touched: &mut Touched, rider: Option<NodeId>) {
        self.keep_touching(touched, rider, |_, _| false);
    }

    /// Visits each with its point in the world, or with `None` while it is idle or disabled.
    fn for_each_point_sensor(&mut self, mut visit: impl FnMut(&mut Self, &mut Touched, Option<Touch>, Option<NodeId>)) {
        for (index, names) in BODY_MESSAGES.into_iter().enumerate() {
            let mut touched = std::mem::take(&mut self.sensors.body[index].1);
            let sensor = self.sensors.body[index].0.map(|point| {
                let [enter, out] = names.map(|name| Message::named(Text::new_static(name)));
                Touch { point, radius: 0.0, selects_all: false, enter, out }
            });
            visit(self, &mut touched, sensor, None);
            self.sensors.body[index].1 = touched;
        }
        for node in self.rosters.list(&Role::Touch) {
            for index in 0..self.graph[node].parts.len() {
                let PartData::Touch(sensor) = &self.graph[node].parts[index].part.data else { continue };
                let point = self.graph.placement(node).world.transform_point3(sensor.point);
                let sensor = self.graph.is_on(node).then(|| Touch { point, ..sensor.clone() });
                let mut activity = std::mem::take(&mut self.graph[node].parts[index].activity);
                if let Activity::Touching(touched) = &mut activity {
                    visit(self, touched, sensor, Some(node));
                }
                self.graph[node].parts[index].activity = activity;
            }
        }
    }

    fn keep_touching(&mut self, touched: &mut Touched, rider: Option<NodeId>, stays: impl Fn(&Self, NodeId) -> bool) {
        touched.nodes.retain(|(node, out)| {
            let stays = stays(self, *node);
            if !stays {
                self.tell_touched(*node, out.clone(), touched.point, rider);
            }
            stays
        });
    }

    fn tell_touched(&mut self, node: NodeId, message: Message, point: Vec3, rider: Option<NodeId>) {
        self.mailbox.push(
            node,
            Channel::Message,
            Event { message, sender: rider, other: rider, point, ..self.event() },
        );
    }
}
