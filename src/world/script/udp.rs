//! Sends scripts' messages to hosts, and converts arguments to OSC's types.

use smallvec::SmallVec;

use super::Call;
use crate::diagnostic::{Problem, Result, quoted};
use crate::scene::{Protocol, Scene};
use crate::value::{Message, Text, Value};
use crate::wire;
use crate::world::core::{Core, Effect};

/// Indices among the scene's hosts.
pub type Hosts = SmallVec<[usize; 2]>;

/// The first host that a name or pattern stands for, or `all` of them.
pub fn hosts(scene: &Scene, name: &str, all: bool) -> Result<Hosts> {
    let hosts: Hosts = scene.hosts_named(name).take(if all { usize::MAX } else { 1 }).collect();
    if hosts.is_empty() { Err(scene.lacks_host(Some(name))) } else { Ok(hosts) }
}

pub fn send_udp(core: &mut Core, hosts: &[usize], message: Message, types: &Text, call: Call) -> Result<()> {
    // Pure Data and Max have no booleans.
    let args =
        message.args.iter().map(|arg| if let Value::Bool(on) = arg { Value::Int(i64::from(*on)) } else { arg.clone() });
    let message = Message { args: args.collect(), name: message.name };
    hosts.iter().try_for_each(|host| {
        let host = core.scene.hosts[*host].clone();
        match host.protocol {
            // This only checks the message, so that a bad one is reported at its script.
            Protocol::Midi { .. } => _ = wire::midi::encode(&message)?,
            Protocol::Dmx(_) => {
                let problem = Problem::new(format!("{} takes DMX, and no messages", quoted(&host.id)));
                return Err(problem.hint("set the `value` of a `<dmx>`, or the colour of its node"));
            }
            _ => {}
        }
        core.emit(Effect::Udp { host, message: message.clone(), types: types.clone(), due: call.event.time })
    })
}

/// Converts arguments to the OSC `types`, whose last letter repeats.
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

/// VC sends every number as a float, unless `types` says otherwise.
pub fn as_vc_sends(message: &Message, types: &str) -> Result<Message> {
    if !types.is_empty() {
        return typed_arguments(message, types);
    }
    let floats = message
        .args
        .iter()
        .map(|arg| if matches!(arg, Value::Text(_)) { Ok(arg.clone()) } else { arg.as_number().map(Value::Number) });
    Ok(Message { name: message.name.clone(), args: floats.collect::<Result<_>>()? })
}
