//! The link between a leader and its followers, over TCP. A follower says hello, and gets a snapshot and then each
//! step.
//!
//! A packet is a byte for its kind, its length in four bytes with the lowest first, and its content. The hello is JSON
//! and a refusal is text, so that any two builds can tell each other that they differ.

mod follower;
mod leader;

use std::io::{self, Read, Write};
use std::sync::LazyLock;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use follower::Link;
pub use leader::Server;

/// A leader that has nothing to send says so this often, and counts as lost after `SILENCE`.
const PING_INTERVAL: Duration = Duration::from_secs(1);
const SILENCE: Duration = Duration::from_secs(5);
/// Ten seconds of frames. The leader drops a follower that falls further behind.
const MAX_QUEUED_STEPS: usize = 600;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Hello,
    Refusal,
    /// Text that the follower is to show as a warning.
    Notice,
    Ping,
    Snapshot,
    Step,
}

#[derive(Serialize, Deserialize)]
struct Hello {
    token: String,
    build: u64,
    scene: u64,
}

/// A digest of this program's file, since only the very same build can read a snapshot.
static BUILD: LazyLock<u64> = LazyLock::new(|| {
    let mut digest = xxhash_rust::xxh3::Xxh3::new();
    let _ = crate::program::open().and_then(|mut file| io::copy(&mut file, &mut digest));
    digest.digest()
});

pub fn write(mut stream: impl Write, kind: Kind, content: &[u8]) -> io::Result<()> {
    let length = u32::try_from(content.len()).map_err(io::Error::other)?;
    stream.write_all(&[&[kind as u8], &length.to_le_bytes()[..], content].concat())
}

/// The buffer grows with the bytes that come, and not with the length that is claimed.
pub fn read(mut stream: impl Read, max_bytes: u32) -> io::Result<(Kind, Vec<u8>)> {
    let (mut head, mut content) = ([0; 5], Vec::new());
    stream.read_exact(&mut head)?;
    let ([kind, length @ ..], kinds) =
        (head, [Kind::Hello, Kind::Refusal, Kind::Notice, Kind::Ping, Kind::Snapshot, Kind::Step]);
    let length = u32::from_le_bytes(length);
    let kind = kinds.get(usize::from(kind)).filter(|_| length <= max_bytes);
    let kind = *kind.ok_or_else(|| io::Error::other("no leader answers there; give the port of its `--lead`"))?;
    let is_whole = stream.take(length.into()).read_to_end(&mut content)? == length as usize;
    if is_whole { Ok((kind, content)) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
