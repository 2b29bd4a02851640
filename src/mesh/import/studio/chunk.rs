//! The nested chunks that a 3DS file is made of. Nothing is read past the end of a chunk.

use crate::diagnostic::{Problem, Result};
use crate::mesh::import::malformed;

const HEADER: usize = 6;

/// The unread part of a chunk.
#[derive(Clone, Copy)]
pub struct Chunk<'a>(pub &'a [u8]);

fn cut_short() -> Problem {
    malformed("the file is cut short or damaged")
}

impl<'a> Chunk<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(cut_short)
    }

    pub fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N)?.try_into().map_err(|_| cut_short())
    }

    pub fn u16(&mut self) -> Result<u16> {
        self.bytes().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.bytes().map(u32::from_le_bytes)
    }

    pub fn f32(&mut self) -> Result<f32> {
        Some(f32::from_le_bytes(self.bytes()?))
            .filter(|number| number.is_finite())
            .ok_or_else(|| malformed("it holds a value that is infinite or not a number"))
    }

    pub fn name(&mut self) -> Result<String> {
        let name = self.take(self.0.iter().position(|byte| *byte == 0).ok_or_else(cut_short)?)?;
        self.take(1)?;
        Ok(crate::source::decode(name))
    }

    /// Reads a 16-bit count, and then that many items.
    pub fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.u16()?).map(|_| item(self)).collect()
    }

    /// The next chunk inside this one, with its kind.
    pub fn child(&mut self) -> Result<Option<(u16, Self)>> {
        if self.0.len() < HEADER {
            return Ok(None);
        }
        let (kind, length) = (self.u16()?, self.u32()? as usize);
        Ok(Some((kind, Self(self.take(length.checked_sub(HEADER).ok_or_else(cut_short)?)?))))
    }
}
