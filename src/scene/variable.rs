//! The variables that a node declares, and what each can hold.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Limit, Limits, Problem, Result};
use crate::value::{Text, Value, list_words};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VariableSpec {
    pub name: Text,
    pub kind: ItemKind,
    pub shape: Holds,
    pub initial: Value,
    pub persists: bool,
    /// Only the world sets it.
    pub is_read_only: bool,
    /// It is a control's value, which stays within what that control can show.
    pub is_limited: bool,
    /// Its `min` and `max`.
    pub range: [Option<f64>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ItemKind {
    Int,
    Float,
    Text,
    Bool,
    /// A colour input of a shader.
    Color,
    /// VC declares a texture as a scalar, but it holds no value.
    Texture,
    /// The counter of a loop, if no variable is declared for it.
    Any,
    /// Any value, as it is given. A whole number becomes a float, as in a variable of no written type.
    Loose,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Holds {
    One,
    /// A table, whose size may be fixed.
    Several(Option<usize>),
}

impl VariableSpec {
    pub fn counter(name: Text) -> Self {
        Self::single(name, ItemKind::Any, Value::Int(0))
    }

    pub fn single(name: Text, kind: ItemKind, initial: Value) -> Self {
        Self {
            name,
            kind,
            shape: Holds::One,
            initial,
            persists: false,
            is_read_only: false,
            is_limited: false,
            range: [None; 2],
        }
    }

    #[inline]
    pub fn convert_item(&self, value: &Value, limits: &Limits) -> Result<Value> {
        Ok(match self.kind {
            ItemKind::Int => Value::Int(value.as_int()?),
            ItemKind::Float => Value::Number(value.as_number()?),
            ItemKind::Bool => Value::Bool(value.as_bool()?),
            ItemKind::Color => Value::Color(value.as_color()?),
            ItemKind::Texture => {
                return Err(Problem::missing("a variable of the type `texture` is skipped")
                    .hint("only a `<scalar>` can be one, and only with `--dialect vc`"));
            }
            ItemKind::Any if matches!(value, Value::Int(_)) => value.clone(),
            ItemKind::Any => Value::Number(value.as_number()?),
            ItemKind::Loose if let Value::Int(whole) = value => Value::Number(*whole as f64),
            ItemKind::Loose => limits.check(Limit::TextBytes, value.weight()).map(|()| value.clone())?,
            ItemKind::Text => {
                let text = value.to_text();
                limits.check(Limit::TextBytes, text.len() as u64)?;
                Value::Text(text)
            }
        })
    }

    #[inline]
    pub fn convert(&self, value: &Value, limits: &Limits) -> Result<Value> {
        match self.shape {
            Holds::One => self.convert_item(value, limits),
            Holds::Several(size) => self.convert_table(value, size, limits),
        }
    }

    /// One value fills a whole table of fixed size.
    fn convert_table(&self, value: &Value, size: Option<usize>, limits: &Limits) -> Result<Value> {
        let items =
            table_items(value).iter().map(|item| self.convert_item(item, limits)).collect::<Result<Vec<_>>>()?;
        match size {
            Some(size) if items.len() == 1 => {
                return Ok(Value::List(std::iter::repeat_n(items[0].clone(), size).collect()));
            }
            Some(size) if items.len() != size => {
                return Err(Problem::new(format!("the table holds {size} values, not {}", items.len()))
                    .hint("leave out its `size` to let it grow"));
            }
            _ => {}
        }
        Ok(Value::List(items.into()))
    }
}

/// What an attribute's text stands for, where no type says: a number, a vector, a boolean, or else that text.
pub fn loosely(value: Value) -> Value {
    let value = match &value {
        Value::Text(word) if matches!(word.as_str(), "true" | "false") => return Value::Bool(word == "true"),
        Value::Text(word) if !word.contains(' ') => Value::from_word(word),
        _ => value,
    };
    match value {
        Value::Int(whole) => Value::Number(whole as f64),
        Value::Text(_) | Value::List(_) if value.as_numbers().is_ok_and(|it| it.len() == 3) => {
            value.as_vector().map_or(value, Value::Vector)
        }
        _ => value,
    }
}

pub fn table_items(value: &Value) -> Vec<Value> {
    match value {
        Value::Text(text) if text.contains(',') && !value.is_numeric() => {
            text.split(',').map(|item| Value::text(item.trim())).collect()
        }
        Value::Text(text) => list_words(text).map(Value::text).collect(),
        other => other.items().collect(),
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Variables {
    specs: Vec<VariableSpec>,
    /// Empty while there are so few variables that a linear search is faster.
    by_name: FxHashMap<Text, usize>,
}

const MOST_WITHOUT_INDEX: usize = 8;

impl Variables {
    pub fn all(&self) -> &[VariableSpec] {
        &self.specs
    }

    #[inline]
    pub fn index_of(&self, name: &str) -> Option<usize> {
        match self.specs.len() {
            0..=MOST_WITHOUT_INDEX => self.specs.iter().position(|spec| spec.name == name),
            _ => self.by_name.get(name).copied(),
        }
    }

    /// Returns false, and changes nothing, if the name is taken.
    pub fn declare(&mut self, spec: VariableSpec) -> bool {
        if self.index_of(&spec.name).is_some() {
            return false;
        }
        // Most nodes have one variable, and a `Vec` would make room for four.
        self.specs.reserve_exact(usize::from(self.specs.is_empty()));
        self.specs.push(spec);
        if self.specs.len() > MOST_WITHOUT_INDEX {
            let unindexed = self.specs.iter().enumerate().skip(self.by_name.len());
            self.by_name.extend(unindexed.map(|(index, spec)| (spec.name.clone(), index)));
        }
        true
    }
}
