//! Works out when sounds start and stop and where they are heard from, and tells outside spatializers.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;

use super::graph::Activity;
use super::rosters::Role;
use super::{Effect, NodeId, State};
use crate::diagnostic::{Problem, Result, quoted};
use crate::scene::vocabulary::sound;
use crate::scene::{Host, PartData, Samples, Sound};
use crate::value::{FRAMES_PER_SECOND, Message, SAME_TIME, Value};

#[derive(Default)]
pub struct Sounds {
    takes: u64,
    /// What spatializers last heard of each object that is playing.
    objects: BTreeMap<i64, Object>,
    /// The gains that they were last given, where that is not 1.
    gains: BTreeMap<i64, f32>,
}

/// One playing of a sound, from a start to a stop.
#[derive(Clone, Copy)]
pub struct Take {
    number: u64,
    first_frame: u64,
}

#[derive(Clone, Copy, PartialEq)]
struct Object {
    take: u64,
    place: Vec3,
    level: f32,
}

/// A sound that is to be heard now.
#[derive(Clone)]
pub struct Voice {
    /// The same for as long as it plays on.
    pub take: u64,
    pub samples: Arc<Samples>,
    /// How long it has played.
    pub seconds: f64,
    pub speed: f64,
    pub loops: bool,
    pub level: f32,
    /// In the viewpoint's space, and how far it carries at its full level.
    pub placed: Option<(Vec3, f32)>,
}

impl State {
    pub(super) fn update_sounds(&mut self) {
        let (now, frame) = (self.now() + SAME_TIME, self.frame);
        for node in self.rosters.list(&Role::Sounding) {
            let mut has_more_to_do = false;
            for index in 0..self.graph[node].parts.len() {
                let is_on = !self.graph[node].is_off && !self.is_ending;
                let live = &mut self.graph[node].parts[index];
                let (Activity::Voice { take, restarts }, PartData::Sound(sound)) =
                    (&mut live.activity, &live.part.data)
                else {
                    continue;
                };
                let is_due = is_on && sound.begin.is_some() && now < sound.end;
                let plays = is_due && sound.begin.is_some_and(|begin| begin <= now);
                let has_changed = (std::mem::take(restarts) && plays) | (take.is_some() != plays);
                if has_changed {
                    self.sounds.takes += 1;
                    *take = plays.then(|| Box::new(Take { number: self.sounds.takes, first_frame: frame }));
                }
                has_more_to_do |=
                    is_due && (sound.end.is_finite() || take.as_deref().is_none_or(|take| lasts(sound, *take, frame)));
                if has_changed {
                    self.announce_sound(node, index, plays);
                }
            }
            if !has_more_to_do {
                self.rosters.leave(&Role::Sounding, self.graph[node].order);
            }
        }
    }

    /// Each with its place in the viewpoint's space.
    fn playing(&self) -> impl Iterator<Item = (&Sound, Take, Vec3)> {
        let mut nodes = self.rosters.members(&Role::Sounding).peekable();
        let to_listener = nodes.peek().map(|_| self.view().pose.inverse()).unwrap_or_default();
        nodes.flat_map(move |node| {
            let place = to_listener.transform_point3(self.graph.placement(node).world.translation.into());
            self.graph[node].parts.iter().filter_map(move |live| match (&live.activity, &live.part.data) {
                (Activity::Voice { take, .. }, PartData::Sound(sound)) => {
                    Some((sound, *take.as_deref()?, if place.is_finite() { place } else { Vec3::ZERO }))
                }
                _ => None,
            })
        })
    }

    fn has_spatializer(&self) -> bool {
        self.scene.hosts.iter().any(|host| host.sound_range.is_some())
    }

    /// All that is to be heard, but for what a spatializer plays.
    pub fn voices(&self) -> impl Iterator<Item = Voice> {
        let own = self.playing().filter(|(sound, ..)| sound.source.is_none() || !self.has_spatializer());
        own.filter_map(|(sound, take, place)| {
            Some(Voice {
                take: take.number,
                samples: sound.samples.clone()?,
                seconds: (self.frame - take.first_frame) as f64 / FRAMES_PER_SECOND,
                speed: sound.speed,
                loops: sound.loops,
                level: sound.level,
                placed: sound.reach.map(|reach| (place, reach)),
            })
        })
    }

    /// Of sounds that share an object, the one that started last has it.
    pub(super) fn tell_spatializers(&mut self) {
        if !self.has_spatializer() && self.sounds.objects.is_empty() {
            return;
        }
        let mut objects = BTreeMap::<_, Object>::new();
        for (sound, take, place) in self.playing().filter(|_| self.has_spatializer()) {
            let object =
                Object { take: take.number, place: sound.reach.map_or(Vec3::ZERO, |_| place), level: sound.level };
            let known = sound.source.map(|source| objects.entry(source).or_insert(object));
            known.into_iter().filter(|known| known.take < object.take).for_each(|known| *known = object);
        }
        let (before, scene) = (std::mem::replace(&mut self.sounds.objects, objects.clone()), self.scene.clone());
        for (host, range) in scene.hosts.iter().filter_map(|host| Some((host, host.sound_range?))) {
            for source in before.keys().filter(|source| !objects.contains_key(source)) {
                self.tell_spatializer(host, *source, "mute", Value::Int(1));
            }
            // Adding 0 turns -0 into 0.
            let xyz =
                |place: Vec3| (Vec3::new(place.x, -place.z, place.y) / range).clamp(Vec3::NEG_ONE, Vec3::ONE) + 0.0;
            for (&source, now) in &objects {
                let was = before.get(&source);
                if was.is_none_or(|was| xyz(was.place) != xyz(now.place)) {
                    self.tell_spatializer(host, source, "xyz", xyz(now.place).into());
                }
                if self.sounds.gains.get(&source).copied().unwrap_or(1.0) != now.level {
                    self.tell_spatializer(host, source, "gain", Value::from_f32(now.level));
                }
                if was.is_none_or(|was| was.take < now.take) {
                    self.tell_spatializer(host, source, "mute", Value::Int(0));
                }
            }
        }
        self.sounds.gains.extend(objects.iter().map(|(source, object)| (*source, object.level)));
        self.sounds.gains.retain(|_, gain| *gain != 1.0);
    }

    fn tell_spatializer(&mut self, host: &Arc<Host>, source: i64, name: &str, value: Value) {
        let message = Message::new(format!("/adm/obj/{source}/{name}"), [value]);
        self.effects.push(Effect::Udp { host: host.clone(), message, types: Default::default(), due: self.now() });
    }

    pub(super) fn announce_sound(&mut self, node: NodeId, index: usize, starts: bool) {
        let settings = &self.graph[node].parts[index].part.settings;
        let id =
            if settings.id.is_empty() { settings.get(sound::HREF).unwrap_or_default() } else { settings.id.clone() };
        self.effects.push(Effect::Sound { node: self.named(node), id, starts });
    }

    /// Starts or stops the sound at the index `only`, or all the sounds of a node.
    pub(super) fn play(&mut self, node: NodeId, only: Option<usize>, starts: bool) -> Result<()> {
        let is_sound = |index: &usize| matches!(self.graph[node].parts[*index].part.data, PartData::Sound(_));
        let sounds: Vec<_> = (0..self.graph[node].parts.len())
            .filter(|index| only.is_none_or(|only| only == *index))
            .filter(is_sound)
            .collect();
        if sounds.is_empty() {
            return Err(Problem::missing(format!("{} has no such sound", quoted(self.label(node))))
                .hint("give it a `<sound href=\"…\"/>`"));
        }
        let now = Some(self.now().into());
        let (begin, end) = (sound::BEGIN.spec, sound::END.spec);
        let changes = if starts { vec![(begin, now), (end, None)] } else { vec![(end, now)] };
        sounds.into_iter().try_for_each(|index| self.set_part(node, index, &changes))
    }
}

/// Whether there is more of it to hear. How long a spatializer's own file lasts is not known here.
fn lasts(sound: &Sound, take: Take, frame: u64) -> bool {
    // The sound device runs a little behind the scene.
    const SPARE_SECONDS: f64 = 0.5;
    let played = (frame - take.first_frame) as f64 / FRAMES_PER_SECOND;
    let has_more = |samples: &Arc<Samples>| sound.loops || played < samples.seconds() / sound.speed + SPARE_SECONDS;
    sound.source.is_some() || sound.samples.as_ref().is_some_and(has_more)
}
