//! Finds the templates, hosts, sounds, viewpoints and clocks that devices name, and that are not there.

use rustc_hash::FxHashSet;

use super::pictures::{bare, ids, missing_id};
use crate::diagnostic::{Problem, Span, quoted};
use crate::scene::{Duty, PartData, PartKind, Scene, id_key};
use crate::value::Text;

/// `clocks` are those that MIDI devices drive.
pub fn missing_devices(scene: &Scene, clocks: &[(Text, Span)]) -> Vec<(Problem, Span)> {
    let (nodes, mut found) = (scene.all_nodes(), Vec::new());
    let missing_part = |noun, id: &Text, kind| missing_id(noun, id, &ids(&nodes, kind, kind));
    for node in &nodes {
        let problems = node.parts.iter().filter_map(|part| match &part.data {
            PartData::Tracker(tracker) => scene.template(&tracker.template).err(),
            PartData::Lamp(lamp) => scene.dmx_host(lamp.host.as_deref()).err(),
            PartData::Screen(screen) => missing_part("viewpoint", screen.viewpoint.as_ref()?, PartKind::Viewpoint),
            _ => None,
        });
        let sound = if let Some(Duty::Listener(input)) = node.duty() { input.sound.as_ref() } else { None };
        let problems = problems.chain(sound.and_then(|id| missing_part("sound", id, PartKind::Sound)));
        found.extend(problems.map(|problem| (problem, node.span.clone())));
    }
    let known = || nodes.iter().filter(|node| node.duty() == Some(&Duty::Clock)).map(|node| &node.id);
    for (name, span) in clocks.iter().filter(|(name, _)| known().all(|id| id_key(id) != bare(name))) {
        let problem = Problem::missing(format!("there is no clock {}", quoted(name)));
        found.push((problem.hint(format!("add `<clock id={name:?}/>`")).suggest(name, known()), span.clone()));
    }
    // Copies of an element share a place.
    let mut places = FxHashSet::default();
    found.retain(|(_, span)| places.insert(span.key()));
    found
}
