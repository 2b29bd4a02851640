//! Persisted variables as JSON: the content of `variables.json`, and of a browser's storage.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::value::{Input, Text, Value};
use crate::world::State;

/// A node's key, a variable's name, and its new value.
pub type VariableChange = (Text, Text, Json);

#[derive(Clone, Serialize, Deserialize)]
pub struct StoredVariables {
    pub version: u64,
    /// Values by node and then by name. A variable that the scene has lost is kept, in case it comes back.
    #[serde(default)]
    pub nodes: BTreeMap<String, BTreeMap<String, Json>>,
    /// The world's revision of persisted variables at the last call of `follow`.
    #[serde(skip)]
    seen_revision: u64,
}

impl StoredVariables {
    pub const VERSION: u64 = 1;
    pub const NEW: Self = Self { version: Self::VERSION, nodes: BTreeMap::new(), seen_revision: 0 };

    /// Takes up the latest frame's values, and returns those that have changed. Call it after every frame.
    pub fn follow(&mut self, state: &State) -> Vec<VariableChange> {
        let has_news = std::mem::replace(&mut self.seen_revision, state.persist_revision()) != state.persist_revision();
        // A new world counts its revisions from the start again.
        if has_news || state.frame() == 0 { self.put_all(state.latest_persisted()) } else { Vec::new() }
    }

    /// Returns the values that differ from those they replace.
    pub fn put_all(&mut self, variables: Vec<(Text, Text, Value)>) -> Vec<VariableChange> {
        let as_json = variables.into_iter().map(|(node, name, value)| (node, name, value.to_json()));
        as_json.filter(|(node, name, value)| self.put(node, name, value)).collect()
    }

    /// Returns whether the value differs from the one it replaces.
    pub fn put(&mut self, node: &str, name: &str, value: &Json) -> bool {
        self.nodes.entry(node.into()).or_default().insert(name.into(), value.clone()).as_ref() != Some(value)
    }

    pub fn restored(&self) -> impl Iterator<Item = Input> {
        self.nodes.iter().flat_map(|(node, variables)| {
            variables.iter().map(|(name, value)| Input::Restore {
                node: node.as_str().into(),
                name: name.into(),
                value: from_json(value),
            })
        })
    }
}

fn from_json(json: &Json) -> Value {
    match json {
        Json::Bool(on) => Value::Bool(*on),
        Json::Number(number) => {
            number.as_i64().map_or_else(|| Value::Number(number.as_f64().unwrap_or_default()), Value::Int)
        }
        Json::Array(items) => Value::list(items.iter().map(from_json)),
        other => Value::text(other.as_str().unwrap_or_default()),
    }
}
