//! Buffer views that meshoptimizer has packed.

use meshoptimizer_rs::{Error, Limits, Workspace, codec};

use super::schema::Meshopt;
use crate::diagnostic::Result;
use crate::mesh::import::malformed;

/// The caller has charged for the result, which is `count` times `byte_stride` long.
pub fn unpack(packed: &Meshopt, bytes: &[u8]) -> Result<Vec<u8>> {
    let (count, stride) = (packed.count, packed.byte_stride);
    let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX });
    let mut decode = || {
        let mut items = match packed.mode.as_str() {
            "ATTRIBUTES" => codec::decode_vertex_buffer(count, stride, bytes, workspace)?,
            "TRIANGLES" => codec::decode_index_buffer(count, stride, bytes, workspace)?,
            "INDICES" => codec::decode_index_sequence(count, stride, bytes, workspace)?,
            _ => return Err(Error::InvalidParameter),
        };
        match packed.filter.as_str() {
            "NONE" => {}
            "OCTAHEDRAL" => codec::decode_filter_oct(&mut items, count, stride, workspace)?,
            "QUATERNION" => codec::decode_filter_quat(&mut items, count, stride, workspace)?,
            "EXPONENTIAL" => codec::decode_filter_exp(&mut items, count, stride, workspace)?,
            "COLOR" => codec::decode_filter_color(&mut items, count, stride, workspace)?,
            _ => return Err(Error::InvalidParameter),
        }
        Ok(items)
    };
    decode().map_err(|error| malformed(format!("its meshopt data is damaged: {error}")))
}
