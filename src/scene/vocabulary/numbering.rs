//! A snapshot writes an element or an attribute as its position in the vocabulary.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::de::Error as _;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{AttributeSpec, ElementSpec, ID};

const UNKNOWN: &str = "the vocabulary has no such entry";

static ATTRIBUTES: LazyLock<Vec<&AttributeSpec>> =
    LazyLock::new(|| ElementSpec::all().flat_map(ElementSpec::attributes).chain([&ID]).collect());

impl Serialize for ElementSpec {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.tag as usize).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for &'static ElementSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ElementSpec::all().nth(usize::deserialize(deserializer)?).ok_or_else(|| D::Error::custom(UNKNOWN))
    }
}

impl Serialize for AttributeSpec {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        static POSITIONS: LazyLock<FxHashMap<usize, usize>> =
            LazyLock::new(|| ATTRIBUTES.iter().map(|spec| std::ptr::from_ref(*spec).addr()).zip(0..).collect());
        POSITIONS.get(&std::ptr::from_ref(self).addr()).ok_or_else(|| S::Error::custom(UNKNOWN))?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for &'static AttributeSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ATTRIBUTES.get(usize::deserialize(deserializer)?).copied().ok_or_else(|| D::Error::custom(UNKNOWN))
    }
}
