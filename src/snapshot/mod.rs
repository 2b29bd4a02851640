//! Turns a value into bytes and back, keeping what its parts share. Values that were behind one `Arc` are behind one
//! `Arc` again, which keeps snapshots small and lets code go on comparing pointers. The bytes follow the layout of
//! our types, so only the build that wrote them can read them.

pub mod shared;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use shared::shareable;

/// `constants` are shared values that every process has already. They are not written, and keep their identity.
pub fn to_bytes(value: &impl Serialize, constants: Vec<shared::Pointer>) -> postcard::Result<Vec<u8>> {
    shared::with_table(constants, || postcard::to_stdvec(value))
}

/// `constants` must be the same as when the bytes were written.
pub fn from_bytes<T: DeserializeOwned>(bytes: &[u8], constants: Vec<shared::Pointer>) -> postcard::Result<T> {
    shared::with_table(constants, || postcard::from_bytes(bytes))
}

/// For `#[serde(with = "random")]` on a generator of random numbers.
pub mod random {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(random: &fastrand::Rng, serializer: S) -> Result<S::Ok, S::Error> {
        random.get_seed().serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<fastrand::Rng, D::Error> {
        u64::deserialize(deserializer).map(fastrand::Rng::with_seed)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use serde::Deserialize;

    use super::*;

    #[derive(Serialize, Deserialize)]
    #[serde(remote = "Self")]
    struct Tree(u8, #[serde(with = "shared")] Vec<Arc<Tree>>);

    shareable!(Tree);

    #[derive(Serialize, Deserialize)]
    struct Forest(#[serde(with = "shared")] Vec<Arc<Tree>>);

    #[test]
    fn what_was_shared_is_shared_again_and_what_was_only_equal_is_not() {
        let [constant, leaf, twin] = [0, 1, 1].map(|number| Arc::new(Tree(number, Vec::new())));
        let forest = Forest(vec![Arc::new(Tree(2, vec![leaf.clone(), constant.clone()])), leaf, twin]);
        let bytes = to_bytes(&forest, vec![constant.clone()]).unwrap();
        let Forest(trees) = from_bytes(&bytes, vec![constant.clone()]).unwrap();
        assert_eq!(trees.iter().map(|tree| tree.0).collect::<Vec<_>>(), [2, 1, 1]);
        assert!(Arc::ptr_eq(&trees[0].1[0], &trees[1]) && !Arc::ptr_eq(&trees[1], &trees[2]));
        assert!(Arc::ptr_eq(&trees[0].1[1], &constant));
        assert!((0..bytes.len()).all(|end| from_bytes::<Forest>(&bytes[..end], vec![constant.clone()]).is_err()));
    }
}
