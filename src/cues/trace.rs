//! The trace, one JSON object a line, and the dump of a world's nodes.

use std::io::{self, Write};

use serde_json::{Map, json};

use crate::diagnostic::{Problem, Result, one_of, quoted};
use crate::value::Text;
use crate::world::{Effect, NodeId, Property, State};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Message,
    State,
    Udp,
    Console,
    Sound,
    Log,
    Reload,
    Warning,
}

impl Kind {
    const ALL: [Self; 8] =
        [Self::Message, Self::State, Self::Udp, Self::Console, Self::Sound, Self::Log, Self::Reload, Self::Warning];

    pub fn name(self) -> &'static str {
        ["message", "state", "udp", "console", "sound", "log", "reload", "warning"][self as usize]
    }

    pub fn named(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name).ok_or_else(|| {
            Problem::new(format!("a trace has no lines of kind {}", quoted(name)))
                .hint(format!("write {}", one_of(Self::ALL.map(Self::name))))
        })
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Entry {
    pub kind: Kind,
    /// The node, host or log that it is about.
    pub subject: Text,
    pub node: Option<NodeId>,
    pub value: String,
}

impl Entry {
    /// `None` for effects that the trace does not show.
    pub fn of(effect: &Effect) -> Option<Self> {
        let (kind, named, subject, value) = match effect {
            Effect::Message(node, message) => (Kind::Message, Some(node), None, message.to_string()),
            Effect::State(node, state) => (Kind::State, Some(node), None, state.to_string()),
            Effect::Console(node, text) => (Kind::Console, Some(node), None, text.to_string()),
            Effect::Sound { node, id, starts } => {
                (Kind::Sound, Some(node), None, format!("{} {id}", if *starts { "start" } else { "stop" }))
            }
            Effect::Udp { host, message, .. } => (Kind::Udp, None, Some(&host.id), message.to_string()),
            Effect::Log { log, row } => (Kind::Log, None, Some(&log.id), row.clone()),
            Effect::Reload { succeeded } => (Kind::Reload, None, None, if *succeeded { "ok" } else { "failed" }.into()),
            Effect::Warning(diagnostic) => (Kind::Warning, None, None, diagnostic.summary()),
            _ => return None,
        };
        let subject = subject.or(named.map(|named| &named.label)).cloned().unwrap_or_default();
        Some(Self { kind, subject, node: named.map(|named| named.node), value })
    }

    pub fn write(&self, frame: u64, out: &mut impl Write) -> io::Result<()> {
        write!(out, r#"{{"frame":{frame},"kind":"{}","#, self.kind.name())?;
        let subject = match self.kind {
            Kind::Udp => Some("host"),
            Kind::Log => Some("log"),
            _ => self.node.map(|_| "node"),
        };
        if let Some(field) = subject {
            write!(out, r#""{field}":"#)?;
            serde_json::to_writer(&mut *out, self.subject.as_str())?;
            out.write_all(b",")?;
        }
        out.write_all(br#""value":"#)?;
        serde_json::to_writer(&mut *out, &self.value)?;
        out.write_all(b"}\n")
    }
}

pub fn write_all(frame: u64, effects: &[Effect], out: &mut impl Write) -> io::Result<()> {
    effects.iter().filter_map(Entry::of).try_for_each(|entry| entry.write(frame, out))
}

/// Every node that has an id, under its address.
pub fn dump(state: &State) -> serde_json::Value {
    let named = state.all_nodes().into_iter().filter(|node| !state.node(*node).id.is_empty());
    let describe = |node| {
        let (mut attributes, mut variables) = (Map::new(), Map::new());
        for (name, property, value) in state.properties(node) {
            if let Property::Variable(_) = property { &mut variables } else { &mut attributes }
                .insert(name.into(), value.to_json());
        }
        attributes.insert("variables".into(), variables.into());
        (state.address(node).to_string(), attributes.into())
    };
    json!({ "frame": state.frame(), "nodes": named.map(describe).collect::<Map<_, _>>() })
}
