//! Persisted variables as JSON: the content of `variables.json`, and of a browser's storage.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::value::{Input, Value};

#[derive(Clone, Serialize, Deserialize)]
pub struct StoredVariables {
    pub version: u64,
    /// Values by node and then by name. A variable that the scene has lost is kept, in case it comes back.
    #[serde(default)]
    pub nodes: BTreeMap<String, BTreeMap<String, Json>>,
}

impl StoredVariables {
    pub const VERSION: u64 = 1;
    pub const NEW: Self = Self { version: Self::VERSION, nodes: BTreeMap::new() };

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
