//! Works out when sounds start and stop.

use super::graph::Activity;
use super::rosters::Role;
use super::{Effect, NodeId, State};
use crate::diagnostic::{Problem, Result, quoted};
use crate::scene::Form;
use crate::value::SAME_TIME;

impl State {
    pub(super) fn update_sounds(&mut self) {
        let now = self.now() + SAME_TIME;
        for node in self.rosters.list(&Role::Sounding) {
            let mut has_more_to_do = false;
            for index in 0..self.graph[node].parts.len() {
                let is_on = !self.graph[node].is_off && !self.is_ending;
                let live = &mut self.graph[node].parts[index];
                let (Activity::Voice { is_playing, restarts }, Form::Sound { begin, end }) =
                    (&mut live.activity, &live.part.form)
                else {
                    continue;
                };
                let plays = is_on && begin.is_some_and(|begin| begin <= now) && now < *end;
                has_more_to_do |= is_on && begin.is_some() && now < *end && (!plays || end.is_finite());
                if (std::mem::take(restarts) && plays) | (std::mem::replace(is_playing, plays) != plays) {
                    self.announce_sound(node, index, plays);
                }
            }
            if !has_more_to_do {
                self.rosters.leave(&Role::Sounding, self.graph[node].order);
            }
        }
    }

    pub(super) fn announce_sound(&mut self, node: NodeId, index: usize, starts: bool) {
        let settings = &self.graph[node].parts[index].part.settings;
        let id = if settings.id.is_empty() { settings.word("href") } else { settings.id.clone() };
        self.effects.push(Effect::Sound { node: self.named(node), id, starts });
    }

    /// Starts or stops the sound at the index `only`, or all the sounds of a node.
    pub(super) fn play(&mut self, node: NodeId, only: Option<usize>, starts: bool) -> Result<()> {
        let is_sound = |index: &usize| matches!(self.graph[node].parts[*index].part.form, Form::Sound { .. });
        let sounds: Vec<_> = (0..self.graph[node].parts.len())
            .filter(|index| only.is_none_or(|only| only == *index))
            .filter(is_sound)
            .collect();
        if sounds.is_empty() {
            return Err(Problem::missing(format!("{} has no such sound", quoted(self.label(node))))
                .hint("give it a `<sound href=\"…\"/>`"));
        }
        let now = Some(self.now().into());
        let changes = if starts { vec![("begin", now), ("end", None)] } else { vec![("end", now)] };
        let spec = self.graph[node].parts[sounds[0]].part.settings.spec;
        let changes: Vec<_> =
            changes.into_iter().filter_map(|(name, value)| Some((spec.attribute(name)?, value))).collect();
        sounds.into_iter().try_for_each(|index| self.set_part(node, index, &changes))
    }
}
