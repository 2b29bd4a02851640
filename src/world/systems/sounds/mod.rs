//! Works out when sounds start and stop, and where they are heard from.

mod spatializers;

use std::sync::Arc;

use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::camera::Camera;
use crate::diagnostic::{Problem, Result, quoted};
use crate::samples::Samples;
use crate::scene::vocabulary::sound;
use crate::scene::{PartData, PartKind, Sound, id_key};
use crate::value::{FRAMES_PER_SECOND, Message, SAME_TIME};
use crate::world::core::{Change, Channel, Core, Cursor, Effect, Event, LivePart, NodeId, NodeSet, PartId, Role};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sounds {
    changes: Cursor,
    /// The nodes with a sound that may yet start, stop or be heard.
    awake: NodeSet,
    playing: FxHashMap<PartId, Playing>,
    /// The sounds whose `begin` was set in this frame, which starts them afresh.
    restarted: FxHashSet<PartId>,
    last_id: u64,
    spatializers: spatializers::Spatializers,
}

/// One playing of a sound, from a start to a stop.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Playing {
    /// A later start has a higher id.
    id: u64,
    speed: f64,
    /// The frame from which it has had that speed, and how far into its file it was then.
    since_frame: u64,
    seconds_before: f64,
}

/// A sound that is to be heard now.
#[derive(Clone)]
pub struct Voice {
    /// The id stays the same for as long as the sound plays on.
    pub id: u64,
    pub samples: Arc<Samples>,
    /// How far into its file the sound is, counting every lap of a loop.
    pub seconds: f64,
    pub speed: f64,
    pub loops: bool,
    pub level: f32,
    /// The sound's position in the camera's space, and how far it carries at its full level.
    pub placed: Option<(Vec3, f32)>,
}

impl Playing {
    fn seconds(self, frame: u64) -> f64 {
        self.seconds_before + (frame - self.since_frame) as f64 / FRAMES_PER_SECOND * self.speed
    }

    fn set_speed(&mut self, speed: f64, frame: u64) {
        if speed != self.speed {
            *self = Self { id: self.id, speed, since_frame: frame, seconds_before: self.seconds(frame) };
        }
    }

    /// The sound as it is in its file: at full level, and with no place. `None` if it has no samples.
    fn voice(self, sound: &Sound, frame: u64) -> Option<Voice> {
        let (samples, seconds) = (sound.samples.clone()?, self.seconds(frame));
        Some(Voice { id: self.id, samples, seconds, speed: sound.speed, loops: sound.loops, level: 1.0, placed: None })
    }

    /// Whether there is more to hear. How long a streamed file or a spatializer's own lasts is not known here.
    fn lasts(self, sound: &Sound, frame: u64) -> bool {
        // The sound device runs a little behind the scene.
        const SPARE_SECONDS: f64 = 0.5;
        let has_more = |samples: &Arc<Samples>| {
            samples.seconds().is_none_or(|length| self.seconds(frame) < length + SPARE_SECONDS * self.speed)
        };
        sound.source.is_some() || sound.samples.as_ref().is_some_and(|samples| sound.loops || has_more(samples))
    }
}

impl Sounds {
    pub fn read_log(&mut self, core: &mut Core) {
        while let Some(change) = core.log.changes.next(&mut self.changes) {
            self.awake.wake(PartKind::Sound, change, core);
            match change {
                Change::PartSet { part, kind: PartKind::Sound, restarts: true, .. } => _ = self.restarted.insert(part),
                Change::PartRemoved(node, part) => {
                    self.restarted.remove(&part);
                    if self.playing.remove(&part).is_some() {
                        announce(core, node, part, false);
                    }
                }
                Change::Ending => {
                    core.parts(PartKind::Sound).for_each(|(node, _)| self.awake.insert(node, &core[node]))
                }
                _ => {}
            }
        }
    }

    pub fn step(&mut self, core: &mut Core) {
        for node in self.awake.list() {
            let mut has_more_to_do = false;
            for index in 0..core[node].parts.len() {
                has_more_to_do |= self.step_part(core, node, index);
            }
            if !has_more_to_do {
                self.awake.remove(&core[node]);
            }
        }
    }

    /// Starts or stops a part if it is a sound. Returns whether it has anything left to wait for.
    fn step_part(&mut self, core: &mut Core, node: NodeId, index: usize) -> bool {
        let (now, frame, live) = (core.clock.now() + SAME_TIME, core.clock.frame, &core[node].parts[index]);
        let (PartData::Sound(sound), part) = (&live.part.data, live.id) else { return false };
        let is_due = !core[node].is_off && !core.clock.is_ending && sound.begin.is_some() && now < sound.end;
        let plays = is_due && sound.begin.is_some_and(|begin| begin <= now);
        let jump = live.part.settings.get(sound::TIME).filter(|_| plays);
        let has_changed = (self.restarted.remove(&part) && plays) | (self.playing.contains_key(&part) != plays);
        if has_changed {
            self.last_id += 1;
            let start = Playing { id: self.last_id, speed: sound.speed, since_frame: frame, seconds_before: 0.0 };
            match plays {
                true => self.playing.insert(part, start),
                false => self.playing.remove(&part),
            };
        }
        if let Some(seconds_before) = jump {
            self.last_id += 1;
            self.playing
                .insert(part, Playing { id: self.last_id, speed: sound.speed, since_frame: frame, seconds_before });
        }
        self.playing.entry(part).and_modify(|playing| playing.set_speed(sound.speed, frame));
        let has_more_to_do =
            is_due && (sound.end.is_finite() || self.playing.get(&part).is_none_or(|it| it.lasts(sound, frame)));
        if has_changed {
            announce(core, node, part, plays);
        }
        if jump.is_some() {
            // From here on, `time` reads as where the sound has got to. Clearing an attribute cannot fail.
            let _ = core.set_part(node, index, &[(sound::TIME.spec, None)]);
        }
        has_more_to_do
    }

    /// How far into its file a sound is. It is 0 for one that does not play.
    pub fn time(&self, core: &Core, live: &LivePart) -> f64 {
        let (PartData::Sound(sound), Some(playing)) = (&live.part.data, self.playing.get(&live.id)) else { return 0.0 };
        let (seconds, length) = (playing.seconds(core.clock.frame), sound.duration());
        if sound.loops { seconds % length } else { seconds.min(length) }
    }

    /// Sends `ID_end` for each sound that runs out in this frame.
    pub fn tell_of_ends(&self, core: &mut Core) {
        let frame = core.clock.frame;
        for node in self.awake.list() {
            let runs_out = |live: &&LivePart| match (&live.part.data, self.playing.get(&live.id)) {
                (PartData::Sound(sound), Some(playing)) if !sound.loops && live.part.has_written_id() => {
                    let is_over =
                        |frame| frame > playing.since_frame && playing.seconds(frame) + SAME_TIME >= sound.duration();
                    is_over(frame) && !is_over(frame - 1)
                }
                _ => false,
            };
            let ends = core[node]
                .parts
                .iter()
                .filter(runs_out)
                .map(|it| Message::named(format!("{}_end", it.part.settings.id)));
            // The message is sent only if a handler names it, so that a handler for `*` does not hear of every sound.
            let is_awaited =
                |end: &Message| core.roles().members(&Role::Message(end.name.clone())).any(|it| it == node);
            for message in ends.filter(is_awaited).collect::<Vec<_>>() {
                core.mailbox.push(node, Channel::Message, Event { message, ..core.event() });
            }
        }
    }

    /// The sounds that play, each with its position in the camera's space.
    fn audible<'a>(
        &'a self,
        core: &'a Core,
        camera: &Camera,
    ) -> impl Iterator<Item = (&'a Sound, Playing, Vec3)> + use<'a> {
        let to_listener = if self.awake.is_empty() { Default::default() } else { camera.view(core).pose.inverse() };
        self.awake.iter().flat_map(move |node| {
            let position = to_listener.transform_point3(core.world(node).translation.into());
            let position = if position.is_finite() { position } else { Vec3::ZERO };
            core[node].parts.iter().filter_map(move |live| match &live.part.data {
                PartData::Sound(sound) => Some((sound, *self.playing.get(&live.id)?, position)),
                _ => None,
            })
        })
    }

    /// All that is to be heard, except what a spatializer plays.
    pub fn voices<'a>(&'a self, core: &'a Core, camera: &Camera) -> impl Iterator<Item = Voice> + use<'a> {
        let own = self.audible(core, camera).filter(|(sound, ..)| sound.source.is_none() || !spatializers::exist(core));
        own.filter_map(|(sound, playing, position)| {
            let placed = sound.reach.map(|reach| (position, reach));
            Some(Voice { level: sound.level, placed, ..playing.voice(sound, core.clock.frame)? })
        })
    }

    /// The voices of the sounds that have this id, or whose node has, as they are in their files.
    pub fn voices_named(&self, core: &Core, id: &str) -> Vec<Voice> {
        let key = id_key(id.trim_start_matches('#'));
        let voice = |(node, live): (NodeId, &LivePart)| {
            let (PartData::Sound(sound), playing) = (&live.part.data, self.playing.get(&live.id)?) else { return None };
            playing.voice(sound, core.clock.frame).filter(|_| live.part.is_named(id) || id_key(&core[node].id) == key)
        };
        core.parts(PartKind::Sound).filter_map(voice).collect()
    }

    pub fn tell_spatializers(&mut self, core: &mut Core, camera: &Camera) {
        let objects = spatializers::exist(core).then(|| spatializers::objects(self.audible(core, camera)));
        self.spatializers.tell(core, objects.unwrap_or_default());
    }
}

fn announce(core: &mut Core, node: NodeId, part: PartId, starts: bool) {
    let Some(live) = core[node].parts.iter().find(|live| live.id == part) else { return };
    let settings = &live.part.settings;
    let id = if settings.id.is_empty() { settings.get(sound::HREF).unwrap_or_default() } else { settings.id.clone() };
    core.effects.push(Effect::Sound { node: core.named(node), id, starts });
}

/// Starts or stops all the sounds of a node, or `only` the one at that index among its parts.
pub fn play(core: &mut Core, node: NodeId, only: Option<usize>, starts: bool) -> Result<()> {
    let parts = &core[node].parts;
    let is_meant =
        |index: &usize| only.is_none_or(|only| only == *index) && parts[*index].part.data.kind() == PartKind::Sound;
    let sounds: Vec<_> = (0..parts.len()).filter(is_meant).collect();
    if sounds.is_empty() {
        return Err(Problem::missing(format!("{} has no such sound", quoted(core.label(node))))
            .hint("give it a `<sound href=\"…\"/>`"));
    }
    let now = Some(core.clock.now().into());
    let (begin, end) = (sound::BEGIN.spec, sound::END.spec);
    let changes = if starts { vec![(begin, now), (end, None)] } else { vec![(end, now)] };
    sounds.into_iter().try_for_each(|index| core.set_part(node, index, &changes))
}
