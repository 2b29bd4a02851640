//! A message: a name and its arguments.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Text, Value};
use crate::diagnostic::{Problem, Result};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub name: Text,
    pub args: Arguments,
}

/// A message's arguments. Most messages have none, and cloning those touches no reference count.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Arguments(Option<Arc<[Value]>>);

impl Arguments {
    pub fn shared(&self) -> Arc<[Value]> {
        self.0.clone().unwrap_or_default()
    }
}

impl std::ops::Deref for Arguments {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        self.0.as_deref().unwrap_or_default()
    }
}

impl<T: Into<Arc<[Value]>> + AsRef<[Value]>> From<T> for Arguments {
    fn from(values: T) -> Self {
        Self((!values.as_ref().is_empty()).then(|| values.into()))
    }
}

impl FromIterator<Value> for Arguments {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

impl Message {
    pub fn named(name: impl Into<Text>) -> Self {
        Self { name: name.into(), args: Arguments::default() }
    }

    /// Vectors, colours and tables among `args` are spread into their items.
    pub fn new(name: impl Into<Text>, args: impl IntoIterator<Item = Value>) -> Self {
        let Value::List(args) = Value::list(args) else { unreachable!("`list` makes a list") };
        Self { name: name.into(), args: args.into() }
    }

    /// Makes a message whose name is the first word. If that word contains spaces, its remainder gives the first
    /// arguments.
    pub fn from_words(words: &Value) -> Result<Self> {
        let mut words = words.items();
        let first = words.next().map(|first| first.to_text()).unwrap_or_default();
        let mut leading = first.split_whitespace();
        match leading.next() {
            Some(name) if name.len() == first.len() && words.len() == 0 => Ok(Self::named(first.clone())),
            Some(name) => Ok(Self::new(name, leading.map(Value::from_word).chain(words))),
            None => Err(Problem::new("the message is empty").hint("give it a name, as in `glow 0.5`")),
        }
    }

    /// The message's heap size in bytes, counting shared data in full.
    #[inline]
    pub fn weight(&self) -> u64 {
        self.name.len() as u64 + self.args.iter().map(|arg| size_of::<Value>() as u64 + arg.weight()).sum::<u64>()
    }

    pub fn argument(&self, position: usize) -> Result<Value> {
        position.checked_sub(1).and_then(|index| self.args.get(index)).cloned().ok_or_else(|| {
            Problem::missing(format!("the message has no argument {position}")).hint(format!(
                "{} came with {}",
                crate::diagnostic::quoted(&self.name),
                self.args.len()
            ))
        })
    }
}

impl std::fmt::Display for Message {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.name)?;
        self.args.iter().try_for_each(|arg| write!(out, " {arg}"))
    }
}
