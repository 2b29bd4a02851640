//! A JSON array of objects, which all have the same keys.

use serde_json::value::RawValue;
use serde_json::{Map, Value as Json};

use super::Table;
use crate::diagnostic::{Problem, Result, quoted};
use crate::value::{Text, Value};

const SHAPE: &str = "write an array of objects, as in `[{\"word\": \"red\", \"gap\": 1.5}]`";

pub fn parse(text: &str) -> Result<Table> {
    let items: Vec<&RawValue> = serde_json::from_str(text).map_err(|error| {
        let start = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        Problem::new(format!("this is not a JSON table: {error}")).hint(SHAPE).within(start..start)
    })?;
    let mut objects = Vec::new();
    for item in items {
        let start = item.get().as_ptr().addr() - text.as_ptr().addr();
        let no_object = |_| Problem::new("this row is not an object").hint(SHAPE).within(start..start + 1);
        objects.push((serde_json::from_str::<Map<String, Json>>(item.get()).map_err(no_object)?, start));
    }
    let widest = objects.iter().rev().max_by_key(|(object, _)| object.len());
    let columns: Vec<Text> = widest.iter().flat_map(|(object, _)| object.keys()).map(Text::from).collect();
    let row = |(object, start): &(Map<String, Json>, usize)| {
        let stray = object.keys().find(|key| !columns.iter().any(|column| column == *key));
        let cell = |column: &Text| match (object.get(column.as_str()), stray) {
            (None, _) => Err(Problem::new(format!("this row lacks the column {}", quoted(column)))),
            (_, Some(stray)) => Err(Problem::new(format!("other rows lack the column {}", quoted(stray)))),
            (Some(cell), None) => Ok(value(cell)),
        };
        let cells = columns.iter().map(cell).collect::<Result<_>>();
        cells.map_err(|problem| {
            problem.hint("give every row the same keys; `null` is an empty cell").within(*start..start + 1)
        })
    };
    Ok(Table { rows: objects.iter().map(row).collect::<Result<_>>()?, columns })
}

fn value(cell: &Json) -> Value {
    match cell {
        Json::Null => Value::NOTHING,
        Json::Bool(on) => Value::Bool(*on),
        Json::Number(number) => number.as_i64().map_or(Value::Number(number.as_f64().unwrap_or(0.0)), Value::Int),
        Json::String(text) => Value::text(text.as_str()),
        Json::Array(items) => Value::list(items.iter().map(value)),
        Json::Object(_) => Value::text(cell.to_string()),
    }
}
