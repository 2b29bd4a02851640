//! Carries out elementary actions on their targets.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{Call, Outcome};
use crate::diagnostic::{Limit, Problem, Result, quoted};
use crate::scene::{Action, Fixed, Target, Verb, path_within_output};
use crate::value::{Message, Text, Value};
use crate::world::mailbox::Channel;
use crate::world::timers::Waiting;
use crate::world::{Effect, NodeId, Runtime, State};

type Operands = SmallVec<[Value; 4]>;

#[derive(Clone, Copy)]
enum Targets<'a> {
    Own,
    Nodes(&'a [NodeId]),
    Hosts(&'a [usize]),
    /// They are missing, which has been reported.
    Lost {
        are_hosts: bool,
    },
}

impl Runtime {
    pub(in crate::world) fn perform_all(
        self: &Rc<Self>,
        actions: &[Action],
        target: Option<&Target>,
        call: Call,
    ) -> Outcome<()> {
        let Some(target) = target else { return self.perform_on(Targets::Own, actions, call) };
        // Most name one node outright.
        let node = match target.name.expr.constant() {
            Some(Value::Text(name)) if !target.is_host && !target.is_multiple => {
                self.state.borrow().find(name, call.node)
            }
            _ => None,
        };
        match node {
            Some(node) => self.perform_on(Targets::Nodes(&[node]), actions, call),
            None => self.perform_on_any(target, actions, call),
        }
    }

    fn perform_on_any(self: &Rc<Self>, target: &Target, actions: &[Action], call: Call) -> Outcome<()> {
        let lost = Targets::Lost { are_hosts: target.is_host };
        if target.is_host {
            let found = self.state.borrow_mut().target_hosts(target, call);
            self.perform_on(self.let_off(found)?.as_deref().map_or(lost, Targets::Hosts), actions, call)
        } else {
            let found = self.state.borrow_mut().target_nodes(target, call);
            self.perform_on(self.let_off(found)?.as_deref().map_or(lost, Targets::Nodes), actions, call)
        }
    }

    fn perform_on(self: &Rc<Self>, targets: Targets, actions: &[Action], call: Call) -> Outcome<()> {
        for action in actions {
            let nodes = match (&action.verb, targets) {
                (Verb::Udp { .. }, Targets::Lost { are_hosts: true }) => &[],
                (verb, Targets::Nodes(nodes)) if verb.is_for_nodes() => nodes,
                (verb, Targets::Lost { are_hosts: false }) if verb.is_for_nodes() => &[],
                _ => &[call.node][..],
            };
            for &node in nodes {
                self.let_off(self.perform(action, node, targets, call))?;
            }
        }
        Ok(())
    }

    #[inline]
    fn perform(self: &Rc<Self>, action: &Action, node: NodeId, targets: Targets, call: Call) -> Outcome<()> {
        match action.fixed() {
            Some(Fixed { message: Some(message), .. }) => self
                .state
                .borrow_mut()
                .send(node, call.event.leading_to(message.clone(), call.node))
                .map_err(|problem| (problem, action.span.clone())),
            Some(fixed) => self.perform_with(&fixed.operands, action, node, targets, call),
            None => {
                let mut operands = Operands::new();
                for operand in &action.operands {
                    operands.push(self.state.borrow_mut().evaluate(operand, call)?);
                }
                self.perform_with(&operands, action, node, targets, call)
            }
        }
    }

    fn perform_with(
        self: &Rc<Self>,
        operands: &[Value],
        action: &Action,
        node: NodeId,
        targets: Targets,
        call: Call,
    ) -> Outcome<()> {
        let mut state = self.state.borrow_mut();
        if let (Verb::SetVariable(Some(operator)), [Value::Text(name), value]) = (&action.verb, operands)
            && state.count_in_place(node, name, *operator, value)
        {
            return Ok(());
        }
        // A variable's name is where the check at load would have pointed too.
        let span = if let (Verb::SetVariable(_), [name, ..]) = (&action.verb, &action.operands[..]) {
            &name.span
        } else {
            &action.span
        };
        let placed = |problem| (problem, span.clone());
        if action.verb != Verb::Execute {
            return state.carry_out(&action.verb, operands, node, targets, call).map_err(placed);
        }
        let event = call.event.leading_to(message_of(operands, call).map_err(placed)?, call.node);
        let is_heard = state.admit(node, &event).map_err(placed)?;
        drop(state);
        if is_heard {
            self.deliver(node, Channel::Message, &event, &mut None);
        }
        Ok(())
    }
}

/// With no operand, the message being answered.
fn message_of(operands: &[Value], call: Call) -> Result<Message> {
    match operands.first() {
        Some(words) => Message::from_words(words),
        None if call.event.message.name.is_empty() => {
            Err(Problem::missing("there is no message to forward").hint("forward only from a `message_event`"))
        }
        None => Ok(call.event.message.clone()),
    }
}

/// Converts arguments to OSC `types`, whose last letter repeats.
pub fn typed_arguments(message: &Message, types: &str) -> Result<Message> {
    let Some(last) = types.chars().last() else { return Ok(message.clone()) };
    let typed =
        message.args.iter().zip(types.chars().chain(std::iter::repeat(last))).map(|(argument, letter)| match letter {
            's' => Ok(Value::Text(argument.to_text())),
            'i' | 'h' => argument.as_int().map(Value::Int),
            _ => argument.as_number().map(Value::Number),
        });
    let args = typed
        .collect::<Result<_>>()
        .map_err(|problem| problem.about(format!("{} does not fit the types `{types}`", quoted(&message.name))))?;
    Ok(Message { name: message.name.clone(), args })
}

impl State {
    fn target_hosts(&mut self, target: &Target, call: Call) -> Outcome<SmallVec<[usize; 2]>> {
        let name = self.evaluate(&target.name, call)?.to_text();
        self.hosts(&name, target.is_multiple).map_err(|problem| (problem, target.name.span.clone()))
    }

    fn target_nodes(&mut self, target: &Target, call: Call) -> Outcome<Rc<[NodeId]>> {
        let (name, span) = (self.evaluate(&target.name, call)?.to_text(), &target.name.span);
        match target.is_multiple.then(|| self.find_all(&name)) {
            // Among nodes that come and go, a pattern may well match none for now.
            Some(nodes) if !nodes.is_empty() || !self.scene.templates.is_empty() => Ok(nodes),
            _ => self
                .require_for(&name, call.node, span)
                .map(|node| [node].into())
                .map_err(|problem| (problem, span.clone())),
        }
    }

    pub(in crate::world) fn hosts(&self, name: &str, all: bool) -> Result<SmallVec<[usize; 2]>> {
        let hosts: SmallVec<_> = self.scene.hosts_named(name).take(if all { usize::MAX } else { 1 }).collect();
        if hosts.is_empty() { Err(self.scene.lacks_host(Some(name))) } else { Ok(hosts) }
    }

    fn carry_out(&mut self, verb: &Verb, operands: &[Value], node: NodeId, targets: Targets, call: Call) -> Result<()> {
        let text = || operands[0].to_text();
        let effect = match verb {
            Verb::SetState | Verb::SetVariable(_) | Verb::Set { .. } => return self.assign(node, verb, operands),
            Verb::Send | Verb::Execute => {
                return self.send(node, call.event.leading_to(message_of(operands, call)?, call.node));
            }
            Verb::SetViewpoint => return self.choose_viewpoint(&text(), call.node),
            Verb::Udp { types } => {
                let hosts = match targets {
                    Targets::Hosts(hosts) => hosts,
                    _ if self.scene.hosts.is_empty() => return Err(self.scene.lacks_host(None)),
                    _ => &[0],
                };
                return self.send_udp(hosts, as_vc_sends(&message_of(operands, call)?, types)?, types, call);
            }
            Verb::Flush => {
                match targets {
                    Targets::Nodes(_) => {
                        self.timers.cancel(node, |waiting| !matches!(waiting, Waiting::Trigger { .. }))
                    }
                    _ => self.timers.cancel_all_delayed(),
                }
                return Ok(());
            }
            Verb::Exit => Effect::Exit,
            Verb::Console => Effect::Console(self.named(call.node), text()),
            Verb::Caption => Effect::Caption(text()),
            Verb::LogLine => Effect::LogLine(text()),
            Verb::Screenshot => Effect::Screenshot(path_within_output(&text())?),
        };
        self.emit(effect)
    }

    pub(in crate::world) fn send_udp(
        &mut self,
        hosts: &[usize],
        message: Message,
        types: &Text,
        call: Call,
    ) -> Result<()> {
        // Pure Data and Max have no booleans.
        let args = message
            .args
            .iter()
            .map(|arg| if let Value::Bool(on) = arg { Value::Int(i64::from(*on)) } else { arg.clone() });
        let message = Message { args: args.collect(), name: message.name };
        hosts.iter().try_for_each(|host| {
            self.emit(Effect::Udp {
                host: self.scene.hosts[*host].clone(),
                message: message.clone(),
                types: types.clone(),
                due: call.event.time,
            })
        })
    }

    /// Adds an effect that a script asks for, within what a frame may hold.
    pub(in crate::world) fn emit(&mut self, effect: Effect) -> Result<()> {
        // Deliveries are effects too, and have had their own share.
        self.scene.limits.check(Limit::Pending, self.effects.len() as u64 / 2 + 1)?;
        self.mailbox.charge(effect.weight(), &self.scene.limits)?;
        self.effects.push(effect);
        Ok(())
    }
}

/// Every number is a float, unless `types` says otherwise.
fn as_vc_sends(message: &Message, types: &str) -> Result<Message> {
    if !types.is_empty() {
        return typed_arguments(message, types);
    }
    let floats = message
        .args
        .iter()
        .map(|arg| if matches!(arg, Value::Text(_)) { Ok(arg.clone()) } else { arg.as_number().map(Value::Number) });
    Ok(Message { name: message.name.clone(), args: floats.collect::<Result<_>>()? })
}
