//! What the vocabulary knows of one attribute, and the typed key that code reads it by.

use std::marker::PhantomData;
use std::sync::OnceLock;

use super::{AttributeType, Kind};
use crate::value::{Text, Value};

/// Each spec is a `static`, and is equal only to itself: a light's `color` is not a shape's.
#[derive(Debug)]
pub struct AttributeSpec {
    pub name: &'static str,
    pub kind: Kind,
    pub need: Need,
    pub help: &'static str,
    /// Its expression is evaluated again on every frame.
    pub is_live: bool,
    /// It cannot be changed while the scene runs.
    pub is_fixed_at_load: bool,
    /// Inside a script, its expression is still evaluated once, at load.
    pub is_fixed_in_scripts: bool,
    /// The world works it out. It can be neither written nor set.
    pub is_read_only: bool,
    /// Setting it starts its part afresh, even if the value is the same.
    pub restarts: bool,
    /// If it is not written, it reads as its shape's colour, or else as its node's.
    pub inherits_color: bool,
    parsed_default: OnceLock<Option<Value>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    Optional,
    Default(&'static str),
    Required,
}

/// Any element may have an `id`, if only as a label. This spec serves those that do not declare their own.
pub static ID: AttributeSpec = AttributeSpec::new::<Option<Text>>("id", "A name.").of_kind(Kind::Id);

impl AttributeSpec {
    pub const fn new<T: AttributeType>(name: &'static str, help: &'static str) -> Self {
        Self {
            name,
            kind: T::KIND,
            need: if T::IS_OPTIONAL { Need::Optional } else { Need::Required },
            help: help.trim_ascii_start(),
            is_live: false,
            is_fixed_at_load: false,
            is_fixed_in_scripts: false,
            is_read_only: false,
            restarts: false,
            inherits_color: false,
            parsed_default: OnceLock::new(),
        }
    }

    pub const fn of_kind(mut self, kind: Kind) -> Self {
        assert!(kind.is_readable_as(self.kind), "this kind cannot be read as the attribute's type");
        self.kind = kind;
        self
    }

    pub const fn with_default(mut self, default: &'static str) -> Self {
        assert!(matches!(self.need, Need::Required), "an attribute with a default needs no `Option`");
        self.need = Need::Default(default);
        self
    }

    pub const fn read_only(mut self) -> Self {
        self.is_read_only = true;
        self
    }

    pub const fn live(mut self) -> Self {
        self.is_live = true;
        self
    }

    pub const fn fixed_at_load(mut self) -> Self {
        self.is_fixed_at_load = true;
        self
    }

    pub const fn fixed_in_scripts(mut self) -> Self {
        self.is_fixed_in_scripts = true;
        self
    }

    pub const fn restarts(mut self) -> Self {
        self.restarts = true;
        self
    }

    pub const fn inherits_color(mut self) -> Self {
        self.inherits_color = true;
        self
    }

    /// A spec of the same name and another kind, for a value whose kind depends on the attributes beside it.
    pub fn read_as(&self, kind: Kind) -> Self {
        Self { kind, ..Self::new::<Option<Value>>(self.name, self.help) }
    }

    pub fn is<T>(&self, key: Key<T>) -> bool {
        self == key.spec
    }

    /// Whether it is the `id` of its element.
    pub fn is_id(&self) -> bool {
        self.name == ID.name
    }

    pub fn default_value(&self) -> Option<&Value> {
        let Need::Default(text) = self.need else { return None };
        self.parsed_default.get_or_init(|| self.kind.convert(&Value::Text(Text::new_static(text))).ok()).as_ref()
    }
}

impl PartialEq for AttributeSpec {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// An attribute, with the type that it is read as.
pub struct Key<T> {
    pub spec: &'static AttributeSpec,
    read_as: PhantomData<fn() -> T>,
}

impl<T> Key<T> {
    pub const fn new(spec: &'static AttributeSpec) -> Self {
        Self { spec, read_as: PhantomData }
    }
}

impl<T> Clone for Key<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Key<T> {}

impl<T> From<Key<T>> for &'static AttributeSpec {
    fn from(key: Key<T>) -> Self {
        key.spec
    }
}
