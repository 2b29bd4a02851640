//! The framing of the hub's protocol: checks the preamble, and splits a byte stream into length-prefixed frames.

use std::fmt;
use std::io::{self, Read};

use super::bytes::Reader;
use super::protocol::{PREAMBLE, VERSION};

/// Splits a byte stream into frames. The buffer grows with the bytes received, not with the length that a frame claims.
#[derive(Default)]
pub struct FrameReader {
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    has_preamble: bool,
}

#[derive(Debug, PartialEq)]
pub enum FrameError {
    NotOurProtocol,
    Version(u8),
}

/// What a client tells its user.
impl fmt::Display for FrameError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotOurProtocol => out.write_str("what answers there is not `choreograph serve`"),
            Self::Version(theirs) => write!(
                out,
                "it speaks version {theirs} of the protocol and this copy version {VERSION}; run the same choreograph on both"
            ),
        }
    }
}

impl FrameReader {
    const READ_SIZE: usize = 32 << 10;

    /// Reads once from `source` into the buffer. The end of the stream is an error.
    pub fn fill(&mut self, mut source: impl Read) -> io::Result<()> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        self.buffer.resize(self.end + Self::READ_SIZE, 0);
        self.buffer.shrink_to(4 * self.buffer.len());
        match source.read(&mut self.buffer[self.end..]) {
            Ok(0) => Err(io::ErrorKind::UnexpectedEof.into()),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => Ok(()),
            read => read.map(|count| self.end += count),
        }
    }

    /// Takes the next frame, or `None` if it is incomplete.
    pub fn take(&mut self, max_bytes: usize) -> Result<Option<&[u8]>, FrameError> {
        if !self.has_preamble {
            match Reader(&self.buffer[..self.end]).raw() {
                None => return Ok(None),
                Some(PREAMBLE) => (self.start, self.has_preamble) = (PREAMBLE.len(), true),
                Some([name @ .., version]) if PREAMBLE.starts_with(&name) => return Err(FrameError::Version(version)),
                Some(_) => return Err(FrameError::NotOurProtocol),
            }
        }
        let Some((length, rest)) = self.buffer[self.start..self.end].split_first_chunk() else { return Ok(None) };
        let length = u32::from_le_bytes(*length) as usize;
        if length > max_bytes {
            return Err(FrameError::NotOurProtocol);
        }
        Ok(rest.get(..length).inspect(|_| self.start += 4 + length))
    }
}
