//! Carries out elementary actions on their targets.

use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

use super::expressions::evaluate;
use super::setters::{assign, set_uniform, set_variable};
use super::udp::{Hosts, as_vc_sends, hosts, send_udp};
use super::{Call, Outcome, Runtime};
use crate::diagnostic::{Problem, Result};
use crate::scene::{Action, Fixed, RECEIVED, Target, Verb, path_within_output};
use crate::value::{Message, Value};
use crate::world::core::{Channel, Effect, NodeId};
use crate::world::state::State;

#[derive(Clone, Copy)]
enum Targets<'a> {
    /// No target is written.
    Default,
    Nodes(&'a [NodeId]),
    Hosts(&'a [usize]),
}

impl Runtime {
    /// A target that is missing is reported, and then stands for no node or host.
    pub(super) fn perform_all(self: &Rc<Self>, actions: &[Action], target: Option<&Target>, call: Call) -> Outcome<()> {
        match target {
            None => self.perform_on(Targets::Default, actions, call),
            Some(target) if target.is_host => {
                let found = target_hosts(&mut self.state_mut(), target, call);
                self.perform_on(Targets::Hosts(&self.forgive_missing(found)?.unwrap_or_default()), actions, call)
            }
            Some(target) => {
                let found = target_nodes(&mut self.state_mut(), target, call);
                self.perform_on(Targets::Nodes(&self.forgive_missing(found)?.unwrap_or_default()), actions, call)
            }
        }
    }

    fn perform_on(self: &Rc<Self>, targets: Targets, actions: &[Action], call: Call) -> Outcome<()> {
        for action in actions {
            let nodes = match (&action.verb, targets) {
                (Verb::Udp { .. }, Targets::Hosts([])) => &[],
                (verb, Targets::Nodes(nodes)) if verb.is_for_nodes() => nodes,
                _ => &[call.node][..],
            };
            for &node in nodes {
                self.forgive_missing(self.perform(action, node, targets, call))?;
            }
            self.blame(|| action.span.clone());
        }
        Ok(())
    }

    /// Evaluates an action's operands, unless they are constant, and carries it out.
    #[inline]
    fn perform(self: &Rc<Self>, action: &Action, node: NodeId, targets: Targets, call: Call) -> Outcome<()> {
        match action.fixed() {
            Some(Fixed { message: Some(message), .. }) => {
                let sent = self.state_mut().core.send(node, call.event.leading_to(message.clone(), call.node));
                sent.map_err(|problem| (problem, action.span.clone()))
            }
            Some(fixed) => self.perform_with(&fixed.operands, action, node, targets, call),
            None => {
                let mut operands = SmallVec::<[Value; 4]>::new();
                for operand in &action.operands {
                    operands.push(evaluate(&mut self.state_mut(), operand, call)?);
                }
                self.perform_with(&operands, action, node, targets, call)
            }
        }
    }

    #[inline(always)]
    fn perform_with(
        self: &Rc<Self>,
        operands: &[Value],
        action: &Action,
        node: NodeId,
        targets: Targets,
        call: Call,
    ) -> Outcome<()> {
        let done = match &action.verb {
            Verb::Execute => self.execute(operands, node, call),
            Verb::SetVariable(operator) => {
                let is_from_network = || action.span.file.path.as_os_str() == RECEIVED;
                set_variable(&mut self.state_mut(), node, *operator, operands, is_from_network)
            }
            verb => carry_out(&mut self.state_mut(), verb, operands, node, targets, call),
        };
        done.map_err(|problem| match (&action.verb, &action.operands[..]) {
            // The check at load points at the variable's name too.
            (Verb::SetVariable(_), [name, ..]) => (problem, name.span.clone()),
            _ => (problem, action.span.clone()),
        })
    }

    /// Delivers a message at once.
    fn execute(self: &Rc<Self>, operands: &[Value], node: NodeId, call: Call) -> Result<()> {
        let event = call.event.leading_to(message_of(operands, call)?, call.node);
        let is_heard = self.state_mut().core.admit(node, &event)?;
        if is_heard {
            self.deliver(node, Channel::Message, &event, &mut None);
        }
        Ok(())
    }
}

fn target_hosts(state: &mut State, target: &Target, call: Call) -> Outcome<Hosts> {
    let name = evaluate(state, &target.name, call)?.to_text();
    hosts(state.scene(), &name, target.is_multiple).map_err(|problem| (problem, target.name.span.clone()))
}

#[inline]
fn target_nodes(state: &mut State, target: &Target, call: Call) -> Outcome<SmallVec<[NodeId; 2]>> {
    let computed;
    let name = match target.name.expr.constant() {
        Some(Value::Text(name)) => name,
        _ => {
            computed = evaluate(state, &target.name, call)?.to_text();
            &computed
        }
    };
    let (core, span) = (&state.core, &target.name.span);
    match target.is_multiple.then(|| core.find_all(name)) {
        // Among nodes that come and go, a pattern may well match none for now.
        Some(nodes) if !nodes.is_empty() || !core.scene.templates.is_empty() => Ok(SmallVec::from_slice(&nodes)),
        _ => (core.require(name, call.node).map(|node| smallvec![node]))
            .or_else(|problem| core.scene.conventions.missing.forgive(problem, SmallVec::new()))
            .map_err(|problem| (problem, span.clone())),
    }
}

#[inline]
fn carry_out(
    state: &mut State,
    verb: &Verb,
    operands: &[Value],
    node: NodeId,
    targets: Targets,
    call: Call,
) -> Result<()> {
    let State { core, systems, .. } = state;
    let text = || operands[0].to_text();
    match verb {
        Verb::SetState | Verb::SetVariable(_) | Verb::Set { .. } => assign(state, node, verb, operands),
        Verb::Send | Verb::Execute => core.send(node, call.event.leading_to(message_of(operands, call)?, call.node)),
        Verb::SendNextFrame => {
            core.send_next_frame(node, call.event.leading_to(message_of(operands, call)?, call.node))
        }
        Verb::SetUniform(operator) => set_uniform(state, node, *operator, &text(), &operands[1]),
        Verb::SetViewpointNumber => systems.camera.choose_numbered_viewpoint(core, operands[0].as_int()?),
        Verb::SetViewpoint => systems.camera.choose_viewpoint(core, &text(), call.node),
        Verb::Udp { types } => {
            let hosts = match targets {
                Targets::Hosts(hosts) => hosts,
                _ if core.scene.hosts.is_empty() => return Err(core.scene.lacks_host(None)),
                _ => &[0],
            };
            send_udp(core, hosts, as_vc_sends(&message_of(operands, call)?, types)?, types, call)
        }
        Verb::Flush => {
            match targets {
                Targets::Nodes(_) => systems.timers.cancel(core, node, |task| task.is_delayed()),
                _ => systems.timers.cancel_all_delayed(core),
            }
            Ok(())
        }
        Verb::Exit => core.emit(Effect::Exit),
        Verb::Console => core.emit(Effect::Console(core.named(call.node), text())),
        Verb::Caption => core.emit(Effect::Caption(text())),
        Verb::LogLine => core.emit(Effect::LogLine(text())),
        Verb::Screenshot => core.emit(Effect::Screenshot(path_within_output(&text())?)),
    }
}

/// The message that the operands spell. With no operand, it is the message being answered.
fn message_of(operands: &[Value], call: Call) -> Result<Message> {
    match operands.first() {
        Some(words) => Message::from_words(words),
        None if call.event.message.name.is_empty() => {
            Err(Problem::missing("there is no message to forward").hint("forward only from a `message_event`"))
        }
        None => Ok(call.event.message.clone()),
    }
}
