//! Where a message from the network goes: to devices and handlers of its address, or else to a
//! built-in address, or else to nodes with a trigger for its name. Nothing that is received is evaluated.

use std::rc::Rc;

use super::builtin::{FIXED_ADDRESSES, offer_to_built_ins};
use super::trackers;
use crate::diagnostic::{Problem, quoted};
use crate::value::pattern::{is_address_pattern, matches_address, rooted};
use crate::value::{Message, Peer, Text};
use crate::world::core::{Channel, Core, Event, Role};
use crate::world::script::Runtime;

pub fn route(runtime: &Rc<Runtime>, message: &Message, sender: Option<Peer>) {
    let address = rooted(&message.name);
    let is_for_a_tracker = trackers::offer(runtime, &address, message);
    let is_for_a_clock = runtime.run_systems(|systems, core| systems.midi_clocks.offer(core, &address, message));
    if offer_to_address_handlers(&mut runtime.state_mut().core, &address, message) || is_for_a_tracker || is_for_a_clock
    {
        return;
    }
    // Setting or asking must not overtake a message that came before it.
    if address.starts_with("/node/") && !address.ends_with("/send") {
        runtime.deliver_messages();
    }
    let state = &mut *runtime.state_mut();
    match offer_to_built_ins(state, &address, message, sender) {
        Some(Ok(())) => {}
        _ if offer_to_triggers(&mut state.core, &address, message) => {}
        Some(Err(problem)) => state.core.warn_of_input(|_| problem.about(quoted(&message.name))),
        // The address is known, and only the arguments are not, as when a button that is handled is let go.
        None if state.core.roles().members(&Role::Address(address.clone())).any(|node| !state.core[node].is_off) => {}
        None => state.core.warn_of_input(|core| nothing_takes(core, &address, message)),
    }
}

/// Returns whether any enabled node has a handler for the address.
fn offer_to_address_handlers(core: &mut Core, address: &Text, message: &Message) -> bool {
    let roles = core.roles();
    let listeners = match is_address_pattern(address) {
        true => {
            roles.union(roles.in_use().filter(|role| matches!(role, Role::Address(_) | Role::AddressPattern)).cloned())
        }
        false => roles.union([Role::Address(address.clone()), Role::AddressPattern]),
    };
    let mut is_taken = false;
    for node in listeners {
        let (logic, mut takes_it) = (core[node].logic.as_ref().filter(|_| core.takes_input(node)), false);
        logic.inspect(|logic| logic.handlers.for_each_taking(address, message, |_| takes_it = true));
        if takes_it {
            core.mailbox.push(node, Channel::Network, Event { message: message.clone(), ..core.event() });
            is_taken = true;
        }
    }
    is_taken
}

/// Tries the message's name with and without its leading `/`. Returns whether any node has a trigger for it.
fn offer_to_triggers(core: &mut Core, address: &Text, message: &Message) -> bool {
    let other_spelling = if message.name == *address { address[1..].into() } else { address.clone() };
    let mut names = vec![message.name.clone(), other_spelling];
    if is_address_pattern(address) {
        let known =
            core.roles().in_use().filter_map(|role| if let Role::Message(name) = role { Some(name) } else { None });
        names.extend(known.filter(|name| matches_address(address, &rooted(name))).cloned());
        names[2..].sort();
    }
    let spellings: Vec<_> =
        names.iter().map(|name| Message { name: name.clone(), args: message.args.clone() }).collect();
    let mut is_taken = false;
    for node in core.roles().union(names.into_iter().map(Role::Message).chain([Role::MessagePattern])) {
        let Some(logic) = &core[node].logic else { continue };
        let Some(message) = spellings.iter().find(|it| logic.handlers.any_answers(it)) else { continue };
        if core.takes_input(node) {
            core.mailbox.push(node, Channel::Message, Event { message: message.clone(), ..core.event() });
        }
        is_taken = true;
    }
    is_taken
}

fn nothing_takes(core: &Core, address: &str, message: &Message) -> Problem {
    let problem = Problem::new(format!("nothing takes the message {}", quoted(&message.name)));
    if core.scene.hosts.iter().any(|host| host.is_device() && address.split('/').nth(1) == Some(&host.id)) {
        return problem.hint(format!("answer {} with `<on osc={address:?}>`", quoted(message.to_string())));
    }
    let own = core.roles().in_use().filter_map(|role| match role {
        Role::Address(known) | Role::Message(known) if !known.starts_with("sensor-") => Some(rooted(known)),
        _ => None,
    });
    let known: Vec<_> = own.chain(FIXED_ADDRESSES.map(Text::new_static)).collect();
    let head: String = address.chars().take(100).collect();
    let nearest = known.iter().min_by_key(|known| (strsim::levenshtein(&head, known), *known));
    problem.hint(format!("the nearest address is {}", quoted(nearest.map_or("/node/ID/NAME", Text::as_str))))
}
