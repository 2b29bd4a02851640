//! The property that a `for` names.

use crate::diagnostic::{Problem, Result, quoted};
use crate::value::{Text, Value};

/// `NODE:NAME`, or `NODE:NAME[N]`.
#[derive(Clone, PartialEq)]
pub struct Reference {
    pub node: Text,
    pub name: Text,
    /// A position in a table, vector or colour, counted from 1.
    pub item: Option<Value>,
}

impl Reference {
    pub(super) fn parse(written: &str) -> Result<Self> {
        let malformed = || {
            Problem::new(format!("`for` names a property, and {} is none", quoted(written)))
                .hint("write `NODE:NAME` with no braces, as in `root:gain` or `lamp:position[2]`")
        };
        let (node, name) = written.rsplit_once(':').ok_or_else(malformed)?;
        let (name, item) = match name.trim().strip_suffix(']').and_then(|rest| rest.split_once('[')) {
            Some((name, item)) => (name, Some(Value::Int(item.trim().parse().map_err(|_| malformed())?))),
            None => (name, None),
        };
        Ok(Self { node: node.trim().into(), name: name.trim().into(), item })
    }
}
