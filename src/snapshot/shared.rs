//! For `#[serde(with = "shared")]` on a field that holds `Arc`s. A value is written where it is first met, and after
//! that only its number is. Serde's own support for `Arc` would write it each time, and read it back as copies.

use std::any::Any;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

pub type Pointer = Arc<dyn Any + Send + Sync>;

/// The shared values that have been met so far, in the order in which they were finished.
#[derive(Default)]
struct Table {
    values: Vec<Pointer>,
    numbers: FxHashMap<*const (), u32>,
}

thread_local! {
    /// Serde gives a field no way to reach its caller, so the table lives here during one call.
    static TABLE: RefCell<Table> = RefCell::default();
}

fn remember(value: Pointer) {
    TABLE.with_borrow_mut(|table| {
        table.numbers.insert(Arc::as_ptr(&value).cast(), table.values.len() as u32);
        table.values.push(value);
    });
}

pub(super) fn with_table<T>(constants: Vec<Pointer>, work: impl FnOnce() -> T) -> T {
    TABLE.take();
    constants.into_iter().for_each(remember);
    let outcome = work();
    TABLE.take();
    outcome
}

/// A type that is kept behind an `Arc`, or a collection of such `Arc`s.
pub trait Shared: Sized {
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;
}

/// Lets types be kept behind an `Arc`. Each derives serde's traits with `#[serde(remote = "Self")]`, which gives it
/// the functions without the traits. A field that holds one and lacks `with = "shared"` then does not compile.
macro_rules! shareable {
    ($($type:ty),+) => {$(
        impl $crate::snapshot::shared::Shared for $type {
            fn write<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                Self::serialize(self, serializer)
            }

            fn read<'de, D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
                Self::deserialize(deserializer)
            }
        }
    )+};
}

pub(crate) use shareable;

pub fn serialize<T: Shared, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
    value.write(serializer)
}

pub fn deserialize<'de, T: Shared, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    T::read(deserializer)
}

/// These two let serde's own collections carry a [`Shared`] value.
struct Out<'a, T>(&'a T);
struct In<T>(T);

impl<T: Shared> Serialize for Out<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.write(serializer)
    }
}

impl<'de, T: Shared> Deserialize<'de> for In<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::read(deserializer).map(Self)
    }
}

#[derive(Serialize, Deserialize)]
enum Reference<T> {
    First(T),
    Again(u32),
}

impl<T: Shared + Send + Sync + 'static> Shared for Arc<T> {
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match TABLE.with_borrow(|table| table.numbers.get(&Arc::as_ptr(self).cast()).copied()) {
            Some(number) => Reference::<()>::Again(number).serialize(serializer),
            None => Reference::First(Out(&**self)).serialize(serializer).inspect(|_| remember(self.clone())),
        }
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Reference::<In<T>>::deserialize(deserializer)? {
            Reference::First(In(value)) => Ok(Arc::new(value)).inspect(|value| remember(value.clone())),
            Reference::Again(number) => TABLE
                .with_borrow(|table| table.values.get(number as usize)?.clone().downcast().ok())
                .ok_or_else(|| D::Error::custom("a shared value is missing")),
        }
    }
}

impl<T: Shared> Shared for Option<T> {
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_ref().map(Out).serialize(serializer)
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Option::deserialize(deserializer)?.map(|In(value)| value))
    }
}

impl<T: Shared, E: Serialize + DeserializeOwned> Shared for Result<T, E> {
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_ref().map(Out).serialize(serializer)
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Result::deserialize(deserializer)?.map(|In(value)| value))
    }
}

impl<K: Serialize + DeserializeOwned + Hash + Eq, T: Shared> Shared for FxHashMap<K, T> {
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().map(|(key, value)| (key, Out(value))))
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Vec::deserialize(deserializer)?.into_iter().map(|(key, In(value))| (key, value)).collect())
    }
}

macro_rules! shared_lists {
    ($($list:ty),+) => {$(
        impl<T: Shared> Shared for $list {
            fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_seq(self.iter().map(Out))
            }

            fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Ok(Vec::deserialize(deserializer)?.into_iter().map(|In(value)| value).collect())
            }
        }
    )+};
}

shared_lists!(Vec<T>, Box<[T]>, VecDeque<T>, SmallVec<[T; 2]>);
