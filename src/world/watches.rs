//! `<on change>`: compares watched values at the end of each frame, so it does not matter what
//! changed them.

use super::mailbox::Channel;
use super::rosters::Role;
use super::{NodeId, State};
use crate::scene::Trigger;
use crate::value::{Text, Value};

pub struct Watch {
    name: Text,
    last: Value,
    fired_in: Option<u64>,
}

impl State {
    /// Watches that the node has already keep their last value, so that a reload can set them off.
    pub(super) fn start_watching(&mut self, node: NodeId) {
        let prototype = self.graph[node].prototype.clone();
        let (mut earlier, mut watches) = (self.watches.remove(&node).unwrap_or_default(), Vec::<Watch>::new());
        for handler in prototype.handlers() {
            let Trigger::Change(name) = &handler.trigger else { continue };
            match (earlier.iter().position(|watch| watch.name == *name), self.get_named(node, name)) {
                _ if watches.iter().any(|watch| watch.name == *name) => {}
                (_, Err(problem)) => self.fault(problem, &handler.span),
                (Some(kept), _) => watches.push(earlier.swap_remove(kept)),
                (None, Ok(last)) => watches.push(Watch { name: name.clone(), last, fired_in: None }),
            }
        }
        self.watches.extend((!watches.is_empty()).then_some((node, watches)));
    }

    /// Returns whether any handler now has to run.
    pub(super) fn notice_changes(&mut self) -> bool {
        let mut has_noticed = false;
        for node in self.rosters.list(&Role::Watch) {
            let Some(mut watches) = self.watches.remove(&node) else { continue };
            for watch in &mut watches {
                if self.graph[node].is_off || watch.fired_in == Some(self.frame) {
                    continue;
                }
                let Some(value) = self.get_named(node, &watch.name).ok().filter(|value| *value != watch.last) else {
                    continue;
                };
                let message = crate::value::Message::new(watch.name.clone(), [value.clone()]);
                (watch.last, watch.fired_in, has_noticed) = (value, Some(self.frame), true);
                self.mailbox.push(node, Channel::Change, super::mailbox::Event { message, ..self.event() });
            }
            self.watches.insert(node, watches);
        }
        has_noticed
    }
}
