//! Tells outside spatializers, in ADM-OSC, where each numbered sound is and how loud.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::Playing;
use crate::scene::{Host, Sound};
use crate::value::{Message, Value};
use crate::world::core::{Core, Effect};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Spatializers {
    /// What the spatializers last heard of each object that plays.
    objects: Objects,
    /// The gain that each object was last given, where that is not 1.
    gains: BTreeMap<i64, f32>,
}

type Objects = BTreeMap<i64, Object>;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Object {
    /// The id of the playing that has this object.
    playing: u64,
    position: Vec3,
    level: f32,
}

pub fn exist(core: &Core) -> bool {
    core.scene.hosts.iter().any(|host| host.sound_range.is_some())
}

/// Of sounds that share an object number, the one that started last has the object.
pub(super) fn objects<'a>(audible: impl Iterator<Item = (&'a Sound, Playing, Vec3)>) -> Objects {
    let mut objects = Objects::new();
    for (sound, playing, position) in audible {
        let Some(source) = sound.source else { continue };
        let position = if sound.reach.is_some() { position } else { Vec3::ZERO };
        if objects.get(&source).is_none_or(|known| known.playing < playing.id) {
            objects.insert(source, Object { playing: playing.id, position, level: sound.level });
        }
    }
    objects
}

impl Spatializers {
    /// Sends what differs between these objects and the last.
    pub fn tell(&mut self, core: &mut Core, objects: Objects) {
        if objects.is_empty() && self.objects.is_empty() {
            return;
        }
        let (before, scene) = (std::mem::replace(&mut self.objects, objects), core.scene.clone());
        for (host, range) in scene.hosts.iter().filter_map(|host| Some((host, host.sound_range?))) {
            for source in before.keys().filter(|source| !self.objects.contains_key(source)) {
                send(core, host, *source, "mute", Value::Int(1));
            }
            // A source beyond the range is drawn in along its direction. Adding 0 turns -0 into 0.
            let xyz = |at: Vec3| Vec3::new(at.x, -at.z, at.y) / range.max(at.abs().max_element()) + 0.0;
            for (&source, now) in &self.objects {
                let was = before.get(&source);
                if was.is_none_or(|was| xyz(was.position) != xyz(now.position)) {
                    send(core, host, source, "xyz", xyz(now.position).into());
                }
                if self.gains.get(&source).copied().unwrap_or(1.0) != now.level {
                    send(core, host, source, "gain", Value::from_f32(now.level));
                }
                if was.is_none_or(|was| was.playing < now.playing) {
                    send(core, host, source, "mute", Value::Int(0));
                }
            }
        }
        self.gains.extend(self.objects.iter().map(|(source, object)| (*source, object.level)));
        self.gains.retain(|_, gain| *gain != 1.0);
    }
}

fn send(core: &mut Core, host: &Arc<Host>, source: i64, name: &str, value: Value) {
    let message = Message::new(format!("/adm/obj/{source}/{name}"), [value]);
    core.effects.push(Effect::Udp { host: host.clone(), message, types: Default::default(), due: core.clock.now() });
}
