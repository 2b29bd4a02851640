//! `<avatar>`: a node for each user. This copy's own is the pilot. The others are drones, which follow their pilots.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec3};
use serde::{Deserialize, Serialize};

use super::poses::{FRAMES_BETWEEN_POSES, POSE, Pose, PoseSmoother};
use super::room::{Room, post};
use crate::mesh::inverse;
use crate::scene::{self, NodeAttribute, PartData, PartKind};
use crate::value::hub::{Entry, HubRequest, Session, avatar_stream};
use crate::value::{Text, Value};
use crate::world::core::{AvatarRole, Core, NodeId};
use crate::world::systems::camera::Camera;
use crate::world::systems::shapes::Shapes;

/// Avatars start at least this many of their widths apart.
const SPACING: f32 = 1.25;
/// The width in metres of an avatar that has no shape.
const USUAL_WIDTH: f32 = 1.0;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Avatars(BTreeMap<Session, Avatar>);

#[derive(Clone, Serialize, Deserialize)]
struct Avatar {
    /// `None` if the avatar could not be made. A script may also have removed the node.
    node: Option<NodeId>,
    source: AvatarSource,
    /// A pilot's smoother rests at the pose that it last sent. A drone has none until its pilot has sent a pose.
    smoother: Option<PoseSmoother>,
    /// It has found a place of its own to start from.
    is_seated: bool,
}

/// The node that holds the `<avatar>`, and the template that it names.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct AvatarSource {
    pub holder: NodeId,
    pub template: Text,
}

impl AvatarSource {
    pub fn of_scene(core: &Core) -> Option<Self> {
        settings(core).map(|(holder, avatar)| Self { holder, template: avatar.template.clone() })
    }
}

fn settings(core: &Core) -> Option<(NodeId, &scene::Avatar)> {
    let (holder, live) = core.parts(PartKind::Avatar).next()?;
    if let PartData::Avatar(avatar) = &live.part.data { Some((holder, avatar)) } else { None }
}

fn at_stored_pose(room: &Room, session: Session) -> Option<PoseSmoother> {
    Pose::from_values(room.get(&avatar_stream(session), POSE)?).map(PoseSmoother::resting_at)
}

impl Avatars {
    pub fn has(&self, session: Session) -> bool {
        self.0.contains_key(&session)
    }

    pub fn add(&mut self, room: &Room, session: Session, node: Option<NodeId>, source: AvatarSource) {
        self.0.insert(session, Avatar { node, source, smoother: at_stored_pose(room, session), is_seated: false });
    }

    pub fn remove(&mut self, session: Session) -> Option<NodeId> {
        self.0.remove(&session)?.node
    }

    pub fn take_outdated(&mut self, source: Option<&AvatarSource>) -> Vec<NodeId> {
        self.0
            .extract_if(.., |_, avatar| Some(&avatar.source) != source)
            .filter_map(|(_, avatar)| avatar.node)
            .collect()
    }

    /// After a break the hub may have forgotten the pilot's pose, and drones have missed theirs.
    pub fn reset_poses(&mut self, room: &Room) {
        self.0.iter_mut().for_each(|(session, avatar)| avatar.smoother = at_stored_pose(room, *session));
    }

    pub fn take_change(&mut self, room: &Room, author: Session, entry: &Entry) {
        let is_a_drones_pose =
            room.session != Some(author) && entry.name == POSE && entry.stream == avatar_stream(author);
        if let Some(avatar) = self.0.get_mut(&author).filter(|_| is_a_drones_pose)
            && let Some(pose) = Pose::from_values(&entry.values)
        {
            avatar.smoother.get_or_insert(PoseSmoother::resting_at(pose)).aim(pose);
        }
    }

    /// Puts drones where their pilots are, and a pilot that rides on the camera there.
    pub fn step(&mut self, core: &mut Core, room: &Room, shapes: &mut Shapes, camera: &mut Camera) {
        for (session, avatar) in &mut self.0 {
            match (avatar.node.filter(|node| core.nodes().exists(*node)), &mut avatar.smoother) {
                (Some(pilot), _) if room.session == Some(*session) => ride_the_camera(core, camera, pilot),
                (Some(drone), Some(smoother)) => {
                    smoother.advance().apply(core, drone);
                    avatar.is_seated = true;
                }
                _ => {}
            }
        }
        let newcomers: Vec<_> = self.0.iter().filter(|(_, it)| !it.is_seated).map(|(session, _)| *session).collect();
        newcomers.into_iter().for_each(|session| self.seat(core, room, shapes, camera, session));
    }

    /// Steps a new avatar aside, to the nearest place on its right or left where no other is.
    fn seat(&mut self, core: &mut Core, room: &Room, shapes: &mut Shapes, camera: &mut Camera, session: Session) {
        let living = |avatar: &Avatar| avatar.node.filter(|node| core.nodes().exists(*node));
        let others: Vec<_> = self.0.values().filter(|it| it.is_seated).filter_map(living).collect();
        let Some(avatar) = self.0.get_mut(&session) else { return };
        avatar.is_seated = true;
        let Some(node) = living(avatar) else { return };
        let rides = settings(core).is_some_and(|(_, avatar)| avatar.rides);
        // A user who came just before this one has sent no pose yet, and starts on the same camera.
        if rides && room.session > Some(session) {
            put_on_camera(core, camera, node);
        }
        shapes.refresh(core);
        let width = shapes.bounds(core, node).map_or(USUAL_WIDTH, |it| it.extents().x.max(it.extents().z));
        let (here, spacing) = (Vec3::from(core.world(node).translation), width * SPACING);
        let right = Vec3::from(core.world(node).x_axis).normalize_or(Vec3::X) * spacing;
        let is_free = |shift: &Vec3| {
            others.iter().all(|it| (here + *shift).distance(core.world(*it).translation.into()) >= width)
        };
        let seats = (0..=others.len() as i32).flat_map(|step| [step, -step]).map(|step| right * step as f32);
        let Some(shift) = seats.into_iter().find(is_free).filter(|shift| *shift != Vec3::ZERO) else { return };
        if rides && room.session == Some(session) {
            camera.take_seat(shift);
            put_on_camera(core, camera, node);
        } else if let Some(to_parent) = inverse(core.parent_world(node)) {
            let position = core.fresh_attributes(node).position + to_parent.transform_vector3(shift).as_dvec3();
            // A place that is out of reach is refused, and the avatar stays where it is.
            let _ = core.set_attribute(node, NodeAttribute::Position, Some(&Value::Vector(position)));
        }
    }

    pub fn post_own_pose(&mut self, core: &mut Core, room: &Room) {
        if let Some(session) = room.session.filter(|_| core.clock.frame.is_multiple_of(FRAMES_BETWEEN_POSES))
            && let Some(avatar) = self.0.get_mut(&session)
            && let Some(pilot) = avatar.node.filter(|node| core.nodes().exists(*node))
        {
            let pose = Pose::of(core, pilot);
            if avatar.smoother.replace(PoseSmoother::resting_at(pose)).is_none_or(|sent| sent.target != pose) {
                post(core, &avatar_stream(session), POSE, HubRequest::Refresh(pose.to_values()));
            }
        }
    }
}

fn ride_the_camera(core: &mut Core, camera: &Camera, pilot: NodeId) {
    let (rides, offset) = settings(core).map_or((false, None), |(_, avatar)| (avatar.rides, avatar.offset));
    core.set_avatar_role(pilot, if rides && offset.is_none() { AvatarRole::FirstPerson } else { AvatarRole::None });
    if rides {
        put_on_camera(core, camera, pilot);
    }
}

fn put_on_camera(core: &mut Core, camera: &Camera, avatar: NodeId) {
    let offset = settings(core).and_then(|(_, avatar)| avatar.offset);
    core.refresh();
    if let Some(to_parent) = inverse(core.parent_world(avatar)) {
        let pose = to_parent * camera.view(core).pose * Affine3A::from_translation(offset.unwrap_or_default());
        core.set_pose(avatar, &pose);
    }
}
