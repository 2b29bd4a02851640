//! The sensors that are a point or a ball: each `<touchSensor>`, and the head and hand that the network places.

use glam::Vec3;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::sensors::is_closed;
use super::shapes::{Shapes, Slot};
use crate::scene::{PartData, PartKind, Touch};
use crate::value::{Message, Text};
use crate::world::core::{Change, Channel, Core, Cursor, Event, NodeId, PartId, Role};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TouchSensors {
    changes: Cursor,
    by_part: FxHashMap<PartId, Touched>,
    /// Indexed by [`Tracked`]. The point is `None` while the sensor is idle.
    tracked: [(Option<Vec3>, Touched); 2],
}

#[derive(Clone, Copy)]
pub enum Tracked {
    Head,
    Hand,
}

const TRACKED_MESSAGES: [[&str; 2]; 2] = [["sensor-head-in", "sensor-head-out"], ["sensor-hand-in", "sensor-hand-out"]];

/// What one sensor has selected.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Touched {
    /// Each node with the closing message that it is owed, since a reload may rename that.
    nodes: Vec<(NodeId, Message)>,
    point: Vec3,
}

impl TouchSensors {
    pub fn read_log(&mut self, core: &mut Core) {
        while let Some(change) = core.log.changes.next(&mut self.changes) {
            if let Change::PartRemoved(rider, part) = change
                && let Some(mut touched) = self.by_part.remove(&part)
            {
                touched.retain(core, Some(rider), |_, _| false);
            }
        }
    }

    /// Puts the head or the hand at a point in the world, or with `None` makes it idle.
    pub fn place(&mut self, tracked: Tracked, point: Option<Vec3>) {
        self.tracked[tracked as usize].0 = point;
    }

    pub fn step(&mut self, core: &mut Core, shapes: &Shapes) {
        self.for_each_sensor(core, |core, touched, sensor, rider| match sensor.filter(|it| it.point.is_finite()) {
            Some(sensor) => touched.select(core, shapes, &sensor, rider),
            None => touched.retain(core, rider, |_, _| false),
        });
    }

    /// Lets go of nodes that have been hidden, disabled or removed, and of all that an idle sensor had.
    pub fn release_closed(&mut self, core: &mut Core) {
        self.for_each_sensor(core, |core, touched, sensor, rider| {
            touched.retain(core, rider, |core, node| sensor.is_some() && !is_closed(core, node));
        });
    }

    /// Visits each sensor with its point in the world, or with `None` while it is idle or disabled.
    /// The last argument is the node that it rides on.
    fn for_each_sensor(
        &mut self,
        core: &mut Core,
        mut visit: impl FnMut(&mut Core, &mut Touched, Option<Touch>, Option<NodeId>),
    ) {
        for ((point, touched), names) in self.tracked.iter_mut().zip(TRACKED_MESSAGES) {
            let sensor = point.map(|point| {
                let [enter, out] = names.map(|name| Message::named(Text::new_static(name)));
                Touch { point, radius: 0.0, selects_all: false, enter, out }
            });
            visit(core, touched, sensor, None);
        }
        for rider in core.roles().list(&Role::Part(PartKind::Touch)) {
            for index in 0..core[rider].parts.len() {
                let live = &core[rider].parts[index];
                let PartData::Touch(sensor) = &live.part.data else { continue };
                let point = core.world(rider).transform_point3(sensor.point);
                let sensor = (!core[rider].is_off).then(|| Touch { point, ..sensor.clone() });
                let touched = self.by_part.entry(live.id).or_default();
                visit(core, touched, sensor, Some(rider));
            }
        }
    }
}

impl Touched {
    fn select(&mut self, core: &mut Core, shapes: &Shapes, sensor: &Touch, rider: Option<NodeId>) {
        let mut slots = shapes.touched(core, sensor.point, sensor.radius, rider);
        if !sensor.selects_all {
            let distance = |slot: &&Slot| slot.bounds.center().distance_squared(sensor.point);
            // The search runs backwards, so that on a tie the later in the file wins.
            slots =
                slots.iter().rev().copied().min_by(|a, b| distance(a).total_cmp(&distance(b))).into_iter().collect();
        }
        let selected: SmallVec<[NodeId; 4]> = slots.into_iter().map(|slot| slot.owner).collect();
        self.point = sensor.point;
        self.retain(core, rider, |_, node| selected.contains(&node));
        for node in selected {
            if self.nodes.iter().all(|(known, _)| *known != node) {
                self.nodes.push((node, sensor.out.clone()));
                tell(core, node, sensor.enter.clone(), sensor.point, rider);
            }
        }
    }

    /// Tells each node that does not stay that the sensor has left it.
    fn retain(&mut self, core: &mut Core, rider: Option<NodeId>, stays: impl Fn(&Core, NodeId) -> bool) {
        self.nodes.retain(|(node, out)| {
            let stays = stays(core, *node);
            if !stays {
                tell(core, *node, out.clone(), self.point, rider);
            }
            stays
        });
    }
}

fn tell(core: &mut Core, node: NodeId, message: Message, point: Vec3, rider: Option<NodeId>) {
    core.mailbox.push(node, Channel::Message, Event { message, sender: rider, other: rider, point, ..core.event() });
}
