//! The binary data of a glTF file: its container, buffers and views. Each is checked against the bounds of its parent.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::schema::Root;
use super::{get, meshopt};
use crate::diagnostic::{Problem, Result};
use crate::mesh::import::{Import, malformed};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// The JSON, and the binary chunk if the file is GLB and has one.
pub fn unpack(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    fn chunk<'a>(rest: &mut &'a [u8], kind: &[u8]) -> Option<&'a [u8]> {
        let (length, found) = rest.split_off(..8)?.split_first_chunk()?;
        rest.split_off(..u32::from_le_bytes(*length) as usize).filter(|_| found == kind)
    }
    match bytes {
        [b'g', b'l', b'T', b'F', 2, 0, 0, 0, _, _, _, _, rest @ ..] => {
            let mut rest = rest;
            let json = chunk(&mut rest, b"JSON").ok_or_else(|| malformed("the file is cut short or damaged"))?;
            Ok((json, chunk(&mut rest, b"BIN\0")))
        }
        [b'g', b'l', b'T', b'F', ..] => Err(Problem::new("this is not glTF 2").hint("export it again as glTF 2.0")),
        _ => Ok((bytes, None)),
    }
}

pub enum Uri {
    Inline(Vec<u8>),
    File(String),
}

impl Uri {
    /// Parses a URI. Inline data needs no charge, because it is smaller than the JSON that was already charged for.
    pub fn parse(uri: &str) -> Result<Self> {
        let unescaped = percent_encoding::percent_decode_str;
        match uri.strip_prefix("data:").and_then(|data| data.split_once(',')) {
            Some((kind, data)) if kind.ends_with(";base64") => BASE64
                .decode(unescaped(data).collect::<Vec<_>>())
                .map(Self::Inline)
                .map_err(|_| malformed("a `data:` URI is not valid Base64")),
            Some((_, data)) => Ok(Self::Inline(unescaped(data).collect())),
            None => Ok(Self::File(unescaped(uri).decode_utf8_lossy().into_owned())),
        }
    }
}

pub struct Data<'a> {
    pub root: &'a Root,
    binary: Option<&'a [u8]>,
    buffers: BTreeMap<usize, Arc<[u8]>>,
    /// The views that meshopt had packed.
    unpacked: BTreeMap<usize, Vec<u8>>,
}

impl<'a> Data<'a> {
    pub fn new(root: &'a Root, binary: Option<&'a [u8]>) -> Self {
        Self { root, binary, buffers: BTreeMap::new(), unpacked: BTreeMap::new() }
    }

    pub fn view(&mut self, index: usize, import: &mut Import) -> Result<&[u8]> {
        let view = get(&self.root.buffer_views, index, "buffer view")?;
        let about_view = |problem: Problem| problem.about(format_args!("buffer view {index}"));
        let Some(packed) = &view.extensions.meshopt else {
            return slice(self.buffer(view.buffer, import)?, view.byte_offset, view.byte_length).map_err(about_view);
        };
        if !self.unpacked.contains_key(&index) {
            import.charge_each(packed.count, packed.byte_stride)?;
            let bytes = slice(self.buffer(packed.buffer, import)?, packed.byte_offset, packed.byte_length);
            let unpacked = bytes.and_then(|bytes| meshopt::unpack(packed, bytes)).map_err(about_view)?;
            self.unpacked.insert(index, unpacked);
        }
        Ok(&self.unpacked[&index])
    }

    fn buffer(&mut self, index: usize, import: &mut Import) -> Result<&[u8]> {
        let Some(uri) = &get(&self.root.buffers, index, "buffer")?.uri else {
            let missing = || malformed(format!("buffer {index} is missing or cut short"));
            return self.binary.filter(|_| index == 0).ok_or_else(missing);
        };
        if let Entry::Vacant(entry) = self.buffers.entry(index) {
            entry.insert(match Uri::parse(uri)? {
                Uri::Inline(bytes) => bytes.into(),
                Uri::File(href) => import.referenced_file(&href, import.path)?.1,
            });
        }
        Ok(&self.buffers[&index])
    }
}

fn slice(buffer: &[u8], offset: usize, length: usize) -> Result<&[u8]> {
    let bytes = buffer.get(offset..).and_then(|rest| rest.get(..length));
    bytes.ok_or_else(|| malformed("it runs past the end of its buffer"))
}
