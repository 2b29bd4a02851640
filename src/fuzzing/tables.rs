//! Files of values: a scene's data, and its stored variables.

use serde_json::Value as Json;

use super::recordings::assert_reads_back;
use crate::data::Table;
use crate::playback::StoredVariables;
use crate::source;
use crate::value::{Input, Text, Value};

/// CSV, TSV or JSON. A table must read the same once it is saved as JSON.
pub fn table(bytes: &[u8]) -> bool {
    let text = source::decode(bytes);
    let table = match Table::parse(&text) {
        Ok(table) => table,
        Err(problem) => {
            let has_place = problem.within.clone().is_some_and(|range| text.get(range).is_some());
            assert!(has_place && problem.hint.is_some(), "{problem}");
            return false;
        }
    };
    assert!(table.rows.iter().all(|row| row.len() == table.columns.len()));
    let object = |row: &[Value]| -> Json {
        table.columns.iter().map(Text::as_str).zip(row.iter().map(Value::to_json)).collect()
    };
    let json = Json::Array(table.rows.iter().map(Vec::as_slice).map(object).collect()).to_string();
    // JSON names the columns only in its rows.
    assert!(table.rows.is_empty() || Table::parse(&json).is_ok_and(|again| again == table), "{json}");
    true
}

/// `variables.json`. What is restored must survive being recorded, and being saved again.
pub fn variables(bytes: &[u8]) -> bool {
    let Ok(stored) = serde_json::from_str::<StoredVariables>(&source::decode(bytes)) else { return false };
    let mut saved = StoredVariables::NEW;
    for input in stored.restored() {
        assert_reads_back(&input);
        if let Input::Restore { node, name, value } = &input {
            saved.put(node, name, &value.to_json());
        }
    }
    assert!(saved.restored().eq(stored.restored()));
    true
}
