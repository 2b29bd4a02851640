//! The bytes of a sound file, as Symphonia reads them.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use symphonia::core::io::MediaSource;

/// Copies share the file, and each has its own place in it.
#[derive(Clone)]
pub struct Input {
    bytes: Arc<[u8]>,
    length: u64,
    position: u64,
    /// Bytes that are read in place of the file's own, and where.
    patches: Vec<(u64, [u8; 4])>,
}

impl Input {
    pub fn of_bytes(bytes: Arc<[u8]>) -> Self {
        Self { length: bytes.len() as u64, bytes, position: 0, patches: Vec::new() }
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn truncate(&mut self, length: u64) {
        self.length = self.length.min(length);
    }

    pub fn patch(&mut self, at: u64, bytes: [u8; 4]) {
        self.patches.push((at, bytes));
    }

    pub fn bytes_at<const N: usize>(&self, position: u64) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        Self { position, ..self.clone() }.read_exact(&mut bytes).ok().map(|()| bytes)
    }
}

impl Read for Input {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.length.saturating_sub(self.position).min(out.len() as u64) as usize;
        if count == 0 {
            return Ok(0);
        }
        out[..count].copy_from_slice(&self.bytes[self.position as usize..][..count]);
        for (at, byte) in self.patches.iter().flat_map(|(start, bytes)| (*start..).zip(bytes)) {
            if let Some(index) = at.checked_sub(self.position).filter(|index| *index < count as u64) {
                out[index as usize] = *byte;
            }
        }
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Input {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.length.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.filter(|it| i64::try_from(*it).is_ok()).ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

impl MediaSource for Input {
    /// Only files of chunks need it. In the others Symphonia would use it to guess the length, which it gets wrong for
    /// some MP3 and chained Ogg files.
    fn is_seekable(&self) -> bool {
        let start = self.bytes_at::<8>(0).unwrap_or_default();
        matches!(start.split_at(4), (b"RIFF" | b"FORM", _) | (_, b"ftyp"))
    }

    fn byte_len(&self) -> Option<u64> {
        Some(self.length)
    }
}
