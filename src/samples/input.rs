//! The bytes of a sound file, as Symphonia reads them.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use symphonia::core::io::MediaSource;

use crate::source::Content;

/// Copies share the file, and each has its own place in it.
#[derive(Clone)]
pub struct Input {
    store: Store,
    length: u64,
    position: u64,
    /// Bytes that are read in place of the file's own, and where.
    patches: Vec<(u64, [u8; 4])>,
}

#[derive(Clone)]
enum Store {
    Memory(Arc<[u8]>),
    Disk(Arc<OpenFile>),
}

struct OpenFile {
    file: Mutex<File>,
    /// To a decoder, a failed read looks like the end of the file.
    has_failed: AtomicBool,
}

impl OpenFile {
    fn read_at(&self, position: u64, out: &mut [u8]) -> io::Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let read = file.seek(SeekFrom::Start(position)).and_then(|_| file.read_exact(out));
        read.inspect_err(|_| self.has_failed.store(true, Ordering::Relaxed))
    }
}

impl Input {
    pub fn open(content: &Content) -> io::Result<Self> {
        let (length, store) = match content {
            Content::Bytes(bytes) => (bytes.len() as u64, Store::Memory(bytes.clone())),
            Content::OnDisk(large) => {
                let file = File::open(&large.path)?;
                let length = file.metadata()?.len();
                (length, Store::Disk(Arc::new(OpenFile { file: file.into(), has_failed: false.into() })))
            }
        };
        Ok(Self { store, length, position: 0, patches: Vec::new() })
    }

    pub fn has_failed(&self) -> bool {
        matches!(&self.store, Store::Disk(file) if file.has_failed.load(Ordering::Relaxed))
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
        match &self.store {
            Store::Memory(bytes) => out[..count].copy_from_slice(&bytes[self.position as usize..][..count]),
            Store::Disk(file) => file.read_at(self.position, &mut out[..count])?,
        }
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
    /// Only WAV, AIFF and MP4 need seeking. In other files Symphonia would seek to guess the length, which it gets
    /// wrong for some MP3 and chained Ogg files.
    fn is_seekable(&self) -> bool {
        let start = self.bytes_at::<8>(0).unwrap_or_default();
        matches!(start.split_at(4), (b"RIFF" | b"FORM", _) | (_, b"ftyp"))
    }

    fn byte_len(&self) -> Option<u64> {
        Some(self.length)
    }
}
