//! The names that scripts can read on every node.

use serde::{Deserialize, Serialize};

use super::NodeAttribute;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Builtin {
    Attribute(NodeAttribute),
    /// One coordinate of `position`.
    Axis(usize),
    Id,
    WorldPosition,
    Hovered,
    Caught,
    Bounds,
    Volume,
    IsOwner,
}

impl Builtin {
    const DERIVED: [(&str, Self); 10] = [
        ("id", Self::Id),
        ("x", Self::Axis(0)),
        ("y", Self::Axis(1)),
        ("z", Self::Axis(2)),
        ("world_position", Self::WorldPosition),
        ("hovered", Self::Hovered),
        ("caught", Self::Caught),
        ("bounds", Self::Bounds),
        ("volume", Self::Volume),
        ("is_owner", Self::IsOwner),
    ];

    pub fn all() -> impl Iterator<Item = (&'static str, Self)> {
        Self::DERIVED
            .into_iter()
            .chain(NodeAttribute::ALL.map(|attribute| (attribute.spec().name, Self::Attribute(attribute))))
    }

    pub fn named(name: &str) -> Option<Self> {
        let derived = Self::DERIVED.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        derived.map(|(_, builtin)| *builtin).or_else(|| NodeAttribute::named(name).map(Self::Attribute))
    }
}
