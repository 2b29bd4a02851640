//! Primitives that Draco has packed.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder};

use super::accessors::{Format, Rows};
use super::data::Data;
use super::get;
use super::schema::{Draco, Primitive};
use crate::diagnostic::Result;
use crate::mesh::import::{Import, malformed};

/// What the decoder holds for each face while it works.
const FACE_BYTES: usize = 128;
/// Four components of four bytes.
const ATTRIBUTE_BYTES: usize = 16;

pub struct Unpacked<'a> {
    packed: &'a Draco,
    mesh: Mesh,
}

impl<'a> Unpacked<'a> {
    /// A few bytes of Draco can describe millions of faces. So the sizes that the accessors declare are charged for
    /// first, and the decoder is held to those.
    pub fn new(packed: &'a Draco, primitive: &Primitive, data: &mut Data, import: &mut Import) -> Result<Self> {
        let count = |accessor: &usize| get(&data.root.accessors, *accessor, "accessor").map(|it| it.count);
        let points = primitive.attributes.get("POSITION").map_or(Ok(0), count)?;
        let faces = primitive.indices.as_ref().map_or(Ok(points), count)?;
        // Some exporters declare the vertices that they had before Draco split them along seams.
        let points = points.max(faces);
        let point_bytes = packed.attributes.len() * ATTRIBUTE_BYTES;
        import.charge_each(faces / 3, FACE_BYTES)?;
        import.charge_each(points, point_bytes)?;
        let limits = DecodeLimits::default()
            .with_max_faces(faces as u64 / 3)
            .with_max_points(points as u64)
            .with_max_decoded_bytes((points as u64).saturating_mul(point_bytes as u64));
        let mut bytes = DecoderBuffer::new(data.view(packed.buffer_view, import)?).with_limits(limits);
        let mut mesh = Mesh::new();
        let decoded = MeshDecoder::new().decode(&mut bytes, &mut mesh);
        decoded.map_err(|error| malformed(format!("its Draco data is damaged: {}", error.message())))?;
        if mesh.num_points() > points {
            return Err(malformed("its Draco data holds more vertices than it declares"));
        }
        Ok(Self { packed, mesh })
    }

    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().as_flattened().iter().map(|point| point.0).collect()
    }

    /// `None` for an attribute that is stored in the usual way.
    pub fn attribute(&self, name: &str, format: Format) -> Option<Result<Rows>> {
        let Some(attribute) = self.mesh.attribute_by_unique_id(*self.packed.attributes.get(name)?) else {
            return Some(Err(malformed(format!("its Draco data lacks {name}"))));
        };
        let mut numbers = attribute.read_f32s(self.mesh.num_points(), format.width);
        if attribute.data_type() != DataType::Float32 {
            numbers.iter_mut().for_each(|number| *number = format.value_of((*number).into()) as f32);
        }
        Some(Ok(Rows { numbers, width: format.width }))
    }
}
