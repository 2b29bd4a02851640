//! Where a message from the network goes: to handlers of its address, or else to a built-in
//! address, or else to nodes with a trigger for its name. Nothing received is evaluated.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::mailbox::{Channel, Event};
use super::property::Property;
use super::rosters::Role;
use super::script::typed_arguments;
use super::{Effect, NodeId, Runtime, State};
use crate::diagnostic::{Problem, Result, quoted};
use crate::scene::{Handler, Trigger, read_action};
use crate::value::pattern::{is_address_pattern, matches_address};
use crate::value::{Message, Peer, Text, Value};

const FIXED_ADDRESSES: [&str; 6] =
    ["/subscribe", "/unsubscribe", "/sensor/laser", "/sensor/laser/button", "/sensor/head", "/sensor/hand"];

/// Limits warnings about what comes from outside, which may come thousands of times a second.
#[derive(Default)]
pub struct Complaints {
    frame: u64,
    considered: u32,
    said: FxHashSet<String>,
}

impl Complaints {
    const FRAMES_PER_PERIOD: u64 = 600;
    const MOST_PER_PERIOD: usize = 20;
    /// Even finding the words costs time, so only so many are worded in a frame.
    const MOST_CONSIDERED_PER_FRAME: u32 = 20;
}

/// With the leading `/` that Max leaves off.
pub fn rooted(address: &Text) -> Text {
    if address.starts_with('/') { address.clone() } else { smol_str::format_smolstr!("/{address}") }
}

impl Runtime {
    pub(super) fn route(self: &Rc<Self>, message: &Message, sender: Option<Peer>) {
        let address = rooted(&message.name);
        if self.state.borrow_mut().offer_to_address_handlers(&address, message) {
            return;
        }
        // Setting or asking must not overtake a message that came before it.
        if address.starts_with("/node/") && !address.ends_with("/send") && !self.state.borrow().mailbox.is_empty() {
            self.drain();
        }
        let state = &mut *self.state.borrow_mut();
        match state.offer_to_built_ins(&address, message, sender) {
            Some(Ok(())) => {}
            _ if state.offer_to_triggers(&address, message) => {}
            Some(Err(problem)) => state.complain(|_| problem.about(quoted(&message.name))),
            None => state.complain(|state| state.nothing_takes(&address, &message.name)),
        }
    }

    pub(super) fn run_if_addressed(self: &Rc<Self>, node: NodeId, handler: &Handler, event: &Event) {
        let Trigger::Address { pattern, types } = &handler.trigger else { return };
        if !are_matched(pattern, &rooted(&event.message.name)) {
            return;
        }
        match typed_arguments(&event.message, types) {
            Ok(message) => self.run(node, handler, &Event { message, ..event.clone() }),
            Err(problem) => self.state.borrow_mut().fault(problem, &handler.span),
        }
    }

    pub(super) fn run_received_action(self: &Rc<Self>, text: &str) {
        let (limits, event) = (self.state.borrow().scene.limits, self.state.borrow().event());
        match read_action(text, limits) {
            Ok(act) => self.run_foreign_act(act, &event),
            Err(problem) => self.state.borrow_mut().complain(|_| problem.about("a received action")),
        }
    }
}

/// Either side may be the pattern.
fn are_matched(written: &Text, address: &str) -> bool {
    let written = rooted(written);
    matches_address(&written, address) || matches_address(address, &written)
}

impl State {
    fn offer_to_address_handlers(&mut self, address: &Text, message: &Message) -> bool {
        let listeners = match is_address_pattern(address) {
            true => self.rosters.union(
                self.rosters.roles().filter(|role| matches!(role, Role::Address(_) | Role::AddressPattern)).cloned(),
            ),
            false => self.rosters.union([Role::Address(address.clone()), Role::AddressPattern]),
        };
        let mut is_taken = false;
        for node in listeners {
            let mut triggers = self.graph[node].prototype.handlers().iter().map(|handler| &handler.trigger);
            if self.graph.is_on(node)
                && triggers.any(|it| matches!(it, Trigger::Address { pattern, .. } if are_matched(pattern, address)))
            {
                self.mailbox.push(node, Channel::Network, Event { message: message.clone(), ..self.event() });
                is_taken = true;
            }
        }
        is_taken
    }

    fn offer_to_triggers(&mut self, address: &Text, message: &Message) -> bool {
        let mut names =
            vec![message.name.clone(), if message.name == *address { address[1..].into() } else { address.clone() }];
        if is_address_pattern(address) {
            let known =
                self.rosters.roles().filter_map(|role| if let Role::Message(name) = role { Some(name) } else { None });
            names.extend(known.filter(|name| matches_address(address, &rooted(name))).cloned());
            names[2..].sort();
        }
        let spellings: Vec<_> =
            names.iter().map(|name| Message { name: name.clone(), args: message.args.clone() }).collect();
        let (mut is_taken, event) = (false, self.event());
        for id in self.rosters.union(names.into_iter().map(Role::Message).chain([Role::MessagePattern])) {
            let node = &self.graph[id];
            let handlers = node.logic.as_ref().map_or(&[][..], |logic| logic.handlers.all());
            let is_answered = |message: &&Message| handlers.iter().any(|handler| handler.trigger.answers(message));
            let Some(message) = spellings.iter().find(is_answered) else { continue };
            if !node.is_off {
                self.mailbox.push(id, Channel::Message, Event { message: message.clone(), key: None, ..event });
            }
            is_taken = true;
        }
        is_taken
    }

    /// `None` if the address is no built-in one.
    fn offer_to_built_ins(&mut self, address: &str, message: &Message, sender: Option<Peer>) -> Option<Result<()>> {
        if let Some((first, rest)) = address[1..].split_once('/')
            && let Some((nodes, name)) = rest.rsplit_once('/')
            && matches_address(first, "node")
        {
            return Some(self.address_nodes(nodes, name, message, sender));
        }
        let matching = FIXED_ADDRESSES.into_iter().filter(|fixed| matches_address(address, fixed));
        let arguments = Value::List(message.args.shared());
        let outcomes = matching.map(|fixed| match fixed.strip_prefix("/sensor/") {
            Some(sensor) => self.sensors.place(sensor, &arguments),
            None => {
                let port = message
                    .args
                    .first()
                    .map(|port| u16::try_from(port.as_int()?).map_err(|_| port.is_not("a port")))
                    .transpose()?;
                self.effects.extend(sender.map(|sender| Effect::Subscribe {
                    sender,
                    port,
                    is_on: fixed == "/subscribe",
                }));
                Ok(())
            }
        });
        outcomes.reduce(Result::and)
    }

    fn address_nodes(&mut self, reference: &str, name: &str, message: &Message, sender: Option<Peer>) -> Result<()> {
        let nodes = if is_address_pattern(reference) {
            self.find_all(reference)
        } else {
            self.find(reference, NodeId::ROOT).into_iter().collect()
        };
        if nodes.is_empty() {
            return Err(self.explain_briefly(|state| state.lacks_node(reference)));
        }
        let value = if let [only] = &message.args[..] { only.clone() } else { Value::List(message.args.shared()) };
        if name == "send" {
            let event = Event { message: Message::from_words(&value)?, ..self.event() };
            return nodes.iter().try_for_each(|node| self.send(*node, event.clone()));
        }
        // With a pattern, it is enough that some of the nodes have the name.
        let mut outcome = None;
        for &node in nodes.iter() {
            for (name, property) in self.properties_matching(node, name) {
                let done = match sender {
                    _ if !message.args.is_empty() => self.set(node, property, &value),
                    Some(to) => {
                        let message = Message::new(
                            format!("/node/{}/{name}", self.osc_address(node, reference)),
                            [self.get(node, property)],
                        );
                        self.effects.push(Effect::Reply { to, message });
                        Ok(())
                    }
                    None => Ok(()),
                };
                outcome = Some(outcome.unwrap_or(Ok(())).and(done));
            }
        }
        outcome
            .unwrap_or_else(|| Err(self.explain_briefly(|state| state.graph[nodes[0]].prototype.lacks_property(name))))
    }

    fn properties_matching(&self, node: NodeId, name: &str) -> smallvec::SmallVec<[(Text, Property); 1]> {
        if !is_address_pattern(name) {
            return self.property(node, name).into_iter().map(|property| (name.into(), property)).collect();
        }
        let names = self.graph[node].prototype.property_names().filter(|known| matches_address(name, known));
        names.filter_map(|name| Some((name.into(), self.property(node, name).ok()?))).collect()
    }

    /// A reply goes to the address that was asked for, unless that was a pattern.
    fn osc_address(&self, node: NodeId, asked: &str) -> Text {
        if is_address_pattern(asked) { super::ids::osc_spelling(&self.label(node)) } else { asked.into() }
    }

    fn nothing_takes(&self, address: &str, name: &str) -> Problem {
        let own = self.rosters.roles().filter_map(|role| match role {
            Role::Address(known) | Role::Message(known) if !known.starts_with("sensor-") => Some(rooted(known)),
            _ => None,
        });
        let known: Vec<_> = own.chain(FIXED_ADDRESSES.map(Text::new_static)).collect();
        let head: String = address.chars().take(100).collect();
        let nearest = known.iter().min_by_key(|known| (strsim::levenshtein(&head, known), *known));
        let problem = Problem::new(format!("nothing takes the message {}", quoted(name)));
        problem.hint(format!("the nearest address is {}", quoted(nearest.map_or("/node/ID/NAME", Text::as_str))))
    }

    fn may_complain(&mut self) -> bool {
        let complaints = &mut self.complaints;
        if complaints.frame != self.frame {
            if complaints.frame / Complaints::FRAMES_PER_PERIOD != self.frame / Complaints::FRAMES_PER_PERIOD {
                complaints.said.clear();
            }
            (complaints.frame, complaints.considered) = (self.frame, 0);
        }
        complaints.considered < Complaints::MOST_CONSIDERED_PER_FRAME
            && complaints.said.len() < Complaints::MOST_PER_PERIOD
    }

    /// Skips a costly explanation that would not be shown.
    fn explain_briefly(&mut self, explain: impl FnOnce(&Self) -> Problem) -> Problem {
        if self.may_complain() { explain(self) } else { Problem::missing("not found") }
    }

    /// Warns of something from outside, unless it was said lately or too much was.
    pub(super) fn complain(&mut self, explain: impl FnOnce(&Self) -> Problem) {
        if !self.may_complain() {
            return;
        }
        self.complaints.considered += 1;
        let problem = explain(self);
        if self.complaints.said.insert(problem.message.clone()) {
            self.warn(problem, None);
            if !self.may_complain() && self.complaints.said.len() == Complaints::MOST_PER_PERIOD {
                self.warn(Problem::new("more warnings about input are held back for up to ten seconds"), None);
            }
        }
    }
}
