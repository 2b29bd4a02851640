//! The programs that a scene sends messages to.

use serde::{Deserialize, Serialize};

use super::{Scene, id_key};
use crate::diagnostic::{Problem, Result, quoted};
use crate::snapshot::shareable;
use crate::value::Text;
use crate::value::pattern::matches_name;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Host {
    pub id: Text,
    /// `name:port`.
    pub address: Text,
    pub protocol: Protocol,
    pub latency: Option<f64>,
    /// Set for a spatializer, which plays the scene's sounds. It is the distance that is 1 in ADM-OSC.
    pub sound_range: Option<f32>,
}

shareable!(Host);

/// How messages to a host are encoded.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Protocol {
    Osc,
    Text,
    /// A message whose name starts with `/` is OSC, and any other is text.
    ByMessageName,
}

impl Scene {
    pub fn lacks_host(&self, name: Option<&str>) -> Problem {
        let problem =
            Problem::missing(name.map_or("the scene has no host to send to".into(), |name| {
                format!("there is no host {}", quoted(name))
            }));
        problem
            .hint(format!("add `<host id={:?} address=\"127.0.0.1:9001\"/>`", name.unwrap_or("synth")))
            .suggest(name.unwrap_or_default(), self.hosts.iter().map(|host| &host.id))
    }

    /// The indices of the hosts that a name or pattern stands for.
    pub fn hosts_named(&self, pattern: &str) -> impl Iterator<Item = usize> {
        let key = id_key(pattern.strip_prefix('#').unwrap_or(pattern));
        (0..self.hosts.len()).filter(move |index| matches_name(&key, &id_key(&self.hosts[*index].id)))
    }
}

/// Checks `name:port`. A port alone means this machine.
pub fn host_address(written: &str) -> Result<Text> {
    let written = written.trim();
    let (name, port) = written.rsplit_once(':').unwrap_or(("", written));
    match port.parse::<u16>() {
        Ok(port) if !name.contains(['/', ' ']) => {
            Ok(format!("{}:{port}", if name.is_empty() { "127.0.0.1" } else { name }).into())
        }
        _ => Err(Problem::new(format!("{} is not an address with a port", quoted(written)))
            .hint("write it as `127.0.0.1:9001`")),
    }
}
