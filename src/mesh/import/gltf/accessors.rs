//! Reads glTF's accessors as numbers. Each is checked against its view, and charged for, before anything is allocated.

use std::ops::RangeInclusive;

use glam::{Vec3, Vec4};

use super::data::Data;
use super::get;
use super::schema::Accessor;
use crate::diagnostic::Result;
use crate::mesh::import::number::Number;
use crate::mesh::import::{Import, malformed};

/// The items of an accessor, one after the other.
pub struct Rows<T = f32> {
    pub numbers: Vec<T>,
    pub width: usize,
}

impl Rows {
    pub fn count(&self) -> usize {
        self.numbers.len() / self.width
    }

    /// Missing components are 1.
    pub fn vectors(&self) -> impl Iterator<Item = Vec4> {
        self.numbers
            .chunks(self.width)
            .map(|row| Vec4::from_array(std::array::from_fn(|at| *row.get(at).unwrap_or(&1.0))))
    }

    pub fn points(&self) -> Vec<Vec3> {
        self.vectors().map(Vec4::truncate).collect()
    }
}

/// What an accessor's items are made of.
#[derive(Clone, Copy)]
pub struct Format {
    number: Number,
    pub width: usize,
    is_normalized: bool,
}

impl Format {
    /// `widths` are the numbers of components that make sense where the accessor is used.
    pub fn of(accessor: &Accessor, index: usize, widths: RangeInclusive<usize>) -> Result<Self> {
        let known_widths = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        let width = known_widths.into_iter().find(|(kind, width)| *kind == accessor.kind && widths.contains(width));
        match (number(accessor.component_type), width) {
            (Some(number), Some((_, width))) => Ok(Self { number, width, is_normalized: accessor.normalized }),
            _ => Err(malformed(format!("accessor {index} is of the wrong type for its use"))),
        }
    }

    /// The value that a stored number stands for.
    pub fn value_of(self, stored: f64) -> f64 {
        match self.number.full_scale() {
            Some(full) if self.is_normalized => (stored / full).max(-1.0),
            _ => stored,
        }
    }
}

fn number(component_type: u32) -> Option<Number> {
    Some(match component_type {
        5120 => Number::I8,
        5121 => Number::U8,
        5122 => Number::I16,
        5123 => Number::U16,
        5125 => Number::U32,
        5126 => Number::F32,
        _ => return None,
    })
}

/// Where items lie in a view.
struct Place {
    view: usize,
    offset: usize,
    count: usize,
}

impl Data<'_> {
    pub fn indices(&mut self, index: usize, import: &mut Import) -> Result<Vec<u32>> {
        self.rows(index, 1..=1, |value| value as i64 as u32, import).map(|rows| rows.numbers)
    }

    pub fn floats(&mut self, index: usize, widths: RangeInclusive<usize>, import: &mut Import) -> Result<Rows> {
        self.rows(index, widths, |value| value as f32, import)
    }

    /// As [`floats`](Self::floats), but a value that is infinite or not a number is an error.
    pub fn finite_floats(&mut self, index: usize, widths: RangeInclusive<usize>, import: &mut Import) -> Result<Rows> {
        let rows = self.floats(index, widths, import)?;
        match rows.numbers.iter().all(|number| number.is_finite()) {
            true => Ok(rows),
            false => Err(malformed(format!("accessor {index} holds a value that is infinite or not a number"))),
        }
    }

    fn rows<T: Copy + Default>(
        &mut self,
        index: usize,
        widths: RangeInclusive<usize>,
        convert: fn(f64) -> T,
        import: &mut Import,
    ) -> Result<Rows<T>> {
        let accessor = get(&self.root.accessors, index, "accessor")?;
        let (format, count) = (Format::of(accessor, index, widths)?, accessor.count);
        let mut numbers = if let Some(view) = accessor.buffer_view {
            self.gather(Place { view, offset: accessor.byte_offset, count }, format, convert, import)?
        } else {
            import.charge_each(count, format.width * size_of::<T>())?;
            u32::try_from(count).map_err(|_| malformed(format!("accessor {index} is too long")))?;
            vec![T::default(); count * format.width]
        };
        if let Some(sparse) = &accessor.sparse {
            let damaged = || malformed(format!("accessor {index} replaces a value that it does not have"));
            let [places, values] = [&sparse.indices, &sparse.values].map(|list| Place {
                view: list.buffer_view,
                offset: list.byte_offset,
                count: sparse.count,
            });
            let number = number(sparse.indices.component_type).ok_or_else(damaged)?;
            let places =
                self.gather(places, Format { number, width: 1, is_normalized: false }, |it| it as u32, import)?;
            for (place, row) in
                places.into_iter().zip(self.gather(values, format, convert, import)?.chunks(format.width))
            {
                numbers.chunks_mut(format.width).nth(place as usize).ok_or_else(damaged)?.copy_from_slice(row);
            }
        }
        Ok(Rows { numbers, width: format.width })
    }

    fn gather<T>(
        &mut self,
        place: Place,
        format: Format,
        convert: fn(f64) -> T,
        import: &mut Import,
    ) -> Result<Vec<T>> {
        let (Place { view, offset, count }, size) = (place, format.number.size());
        let length = format.width * size;
        let stride = get(&self.root.buffer_views, view, "buffer view")?.byte_stride.max(length);
        let span = count.checked_sub(1).map_or(0, |gaps| gaps.saturating_mul(stride).saturating_add(length));
        let bytes = (self.view(view, import)?.get(offset..).and_then(|rest| rest.get(..span)))
            .ok_or_else(|| malformed(format!("an accessor runs past the end of buffer view {view}")))?;
        import.charge_each(count, format.width * size_of::<T>())?;
        let stored = bytes.chunks(stride).flat_map(|item| item[..length].chunks(size));
        Ok(stored.map(|bytes| convert(format.value_of(format.number.read(bytes.iter().rev())))).collect())
    }
}
