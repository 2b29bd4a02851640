//! The binary data of a glTF file: its container, buffers, views and accessors. Each is checked against the bounds of
//! its parent before anything is allocated.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use glam::{Mat4, Vec4};
use gltf::json::accessor::{ComponentType, GenericComponentType, IndexComponentType, Type};
use gltf::json::buffer::View;
use gltf::json::validation::Checked::Valid;
use gltf::json::validation::USize64;
use gltf::json::{Accessor, Buffer, Index, Root};

use super::get;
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
    buffers: BTreeMap<Index<Buffer>, Arc<[u8]>>,
}

/// How the items of an accessor lie in a view.
#[derive(Clone, Copy)]
struct Layout {
    view: Index<View>,
    offset: usize,
    count: usize,
    component: ComponentType,
    width: usize,
}

fn size(number: USize64) -> usize {
    usize::try_from(number.0).unwrap_or(usize::MAX)
}

impl<'a> Data<'a> {
    pub fn new(root: &'a Root, binary: Option<&'a [u8]>) -> Self {
        Self { root, binary, buffers: BTreeMap::new() }
    }

    pub fn view(&mut self, index: Index<View>, import: &mut Import) -> Result<&[u8]> {
        let view = get(self.root, index, "buffer view")?;
        let rest = self.buffer(view.buffer, import)?.get(view.byte_offset.map_or(0, size)..);
        rest.and_then(|rest| rest.get(..size(view.byte_length)))
            .ok_or_else(|| malformed(format!("buffer view {index} runs past the end of its buffer")))
    }

    fn buffer(&mut self, index: Index<Buffer>, import: &mut Import) -> Result<&[u8]> {
        let Some(uri) = &get(self.root, index, "buffer")?.uri else {
            let missing = || malformed(format!("buffer {index} is missing, compressed or cut short"));
            return self.binary.filter(|_| index.value() == 0).ok_or_else(missing);
        };
        if let std::collections::btree_map::Entry::Vacant(entry) = self.buffers.entry(index) {
            entry.insert(match Uri::parse(uri)? {
                Uri::Inline(bytes) => bytes.into(),
                Uri::File(href) => import.referenced_file(&href, import.path)?.1,
            });
        }
        Ok(&self.buffers[&index])
    }

    pub fn indices(&mut self, index: Index<Accessor>, import: &mut Import) -> Result<Vec<u32>> {
        self.items(index, 1, |[index, ..]| index as i64 as u32, import)
    }

    /// Reads an accessor whose items have at least `width` components. Missing components are 1.
    pub fn vectors(&mut self, index: Index<Accessor>, width: usize, import: &mut Import) -> Result<Vec<Vec4>> {
        self.items(index, width, |numbers| Vec4::from(numbers.map(|number| number as f32)), import)
    }

    /// Reads an accessor's first matrix. Returns `None` unless it is stored in a buffer as plain floats.
    pub fn first_matrix(&mut self, index: Index<Accessor>, import: &mut Import) -> Result<Option<Mat4>> {
        let accessor = get(self.root, index, "accessor")?;
        let (Some(view), None, Valid(Type::Mat4), Valid(GenericComponentType(component @ ComponentType::F32))) =
            (accessor.buffer_view, &accessor.sparse, accessor.type_, accessor.component_type)
        else {
            return Ok(None);
        };
        let layout = Layout { view, offset: accessor.byte_offset.map_or(0, size), count: 1, component, width: 16 };
        let matrix = |bytes: &[u8]| {
            Mat4::from_cols_array(&std::array::from_fn(|at| f32::from_le_bytes(bytes.as_chunks().0[at])))
        };
        Ok(self.gather(layout, matrix, import)?.pop())
    }

    fn items<T: Clone>(
        &mut self,
        index: Index<Accessor>,
        least_width: usize,
        convert: fn([f64; 4]) -> T,
        import: &mut Import,
    ) -> Result<Vec<T>> {
        let accessor = get(self.root, index, "accessor")?;
        let wrong_type = || malformed(format!("accessor {index} is of the wrong type for its use"));
        let (Valid(GenericComponentType(component)), Valid(shape)) = (accessor.component_type, accessor.type_) else {
            return Err(wrong_type());
        };
        let (count, width) = (size(accessor.count), shape.multiplicity());
        if !(least_width..=4).contains(&width) || shape == Type::Mat2 {
            return Err(wrong_type());
        }
        let full = if accessor.normalized { full_scale(component) } else { None };
        let item = |bytes: &[u8]| {
            let mut numbers = [1.0; 4];
            for (number, bytes) in numbers.iter_mut().zip(bytes.chunks(component.size())) {
                let raw = decode(component, bytes);
                *number = full.map_or(raw, |full| (raw / full).max(-1.0));
            }
            convert(numbers)
        };
        let mut items = if let Some(view) = accessor.buffer_view {
            let offset = accessor.byte_offset.map_or(0, size);
            self.gather(Layout { view, offset, count, component, width }, item, import)?
        } else {
            import.charge_each(count, size_of::<T>())?;
            u32::try_from(count).map_err(|_| malformed(format!("accessor {index} is too long")))?;
            vec![item(&[0; 16][..width * component.size()]); count]
        };
        if let Some(sparse) = &accessor.sparse {
            let Valid(IndexComponentType(kind)) = sparse.indices.component_type else { return Err(wrong_type()) };
            let (view, offset) = (sparse.values.buffer_view, size(sparse.values.byte_offset));
            let values = Layout { view, offset, count: size(sparse.count), component, width };
            let (view, offset) = (sparse.indices.buffer_view, size(sparse.indices.byte_offset));
            let places = Layout { view, offset, component: kind, width: 1, ..values };
            let places = self.gather(places, |bytes| decode(kind, bytes) as usize, import)?;
            for (place, value) in places.into_iter().zip(self.gather(values, item, import)?) {
                let missing = || malformed(format!("accessor {index} replaces a value that it does not have"));
                *items.get_mut(place).ok_or_else(missing)? = value;
            }
        }
        Ok(items)
    }

    fn gather<T>(&mut self, layout: Layout, item: impl Fn(&[u8]) -> T, import: &mut Import) -> Result<Vec<T>> {
        let Layout { view, offset, count, .. } = layout;
        let length = layout.width * layout.component.size();
        let stride = get(self.root, view, "buffer view")?.byte_stride.map_or(0, |stride| stride.0).max(length);
        let span = count.checked_sub(1).map_or(0, |gaps| gaps.saturating_mul(stride).saturating_add(length));
        let bytes = (self.view(view, import)?.get(offset..).and_then(|rest| rest.get(..span)))
            .ok_or_else(|| malformed(format!("an accessor runs past the end of buffer view {view}")))?;
        import.charge_each(count, size_of::<T>())?;
        Ok(bytes.chunks(stride).map(|bytes| item(&bytes[..length])).collect())
    }
}

fn decode(component: ComponentType, bytes: &[u8]) -> f64 {
    let bits = bytes.iter().rfold(0, |bits, byte| bits << 8 | u32::from(*byte));
    match component {
        ComponentType::I8 => f64::from(bits as i8),
        ComponentType::I16 => f64::from(bits as i16),
        ComponentType::U8 | ComponentType::U16 | ComponentType::U32 => f64::from(bits),
        ComponentType::F32 => f64::from(f32::from_bits(bits)),
    }
}

fn full_scale(component: ComponentType) -> Option<f64> {
    match component {
        ComponentType::I8 => Some(i8::MAX.into()),
        ComponentType::U8 => Some(u8::MAX.into()),
        ComponentType::I16 => Some(i16::MAX.into()),
        ComponentType::U16 => Some(u16::MAX.into()),
        ComponentType::U32 | ComponentType::F32 => None,
    }
}
