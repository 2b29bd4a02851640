//! A file that is left on the disk, to be read while the scene runs.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

/// Its length and date stand for its content, so that noticing a save reads nothing.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LargeFile {
    pub path: PathBuf,
    pub length: u64,
    modified: Option<Duration>,
}

impl LargeFile {
    pub fn at(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
        let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Some(Self { path: path.into(), length: metadata.len(), modified })
    }

    /// A file that a browser will fetch from this address.
    #[cfg(any(feature = "export", feature = "browser"))]
    pub fn remote(address: &str, length: u64) -> Self {
        Self { path: address.into(), length, modified: None }
    }

    /// The 128-bit XXH3 of the whole file. Recordings hold it, so it must never change.
    pub fn digest(&self) -> io::Result<u128> {
        static KNOWN: LazyLock<Mutex<HashMap<LargeFile, u128>>> = LazyLock::new(Mutex::default);
        let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        let remembered = known().get(self).copied();
        remembered.map_or_else(|| self.read_digest().inspect(|digest| _ = known().insert(self.clone(), *digest)), Ok)
    }

    fn read_digest(&self) -> io::Result<u128> {
        let (mut file, mut hasher, mut buffer) = (File::open(&self.path)?, Xxh3Default::new(), vec![0; 1 << 18]);
        loop {
            match file.read(&mut buffer) {
                Ok(0) => return Ok(hasher.digest128()),
                Ok(count) => hasher.update(&buffer[..count]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }
}
