//! Text as triangles, so that it stays sharp at any size and is lit and picked like any shape.

use glam::{Vec2, Vec3};
use lyon_tessellation::geometry_builder::{BuffersBuilder, VertexBuffers};
use lyon_tessellation::{FillOptions, FillTessellator, FillVertex};

use super::Mesh;
use crate::text::Block;

/// How far a curve may stray from its outline, as a share of the letter size.
const TOLERANCE: f32 = 0.001;

/// Tessellates text at size 1 in the xy plane. `pivot` is the point that lies at the origin, as shares of each line's
/// width and of the block's height, from the top left.
pub fn lettering(block: &Block, line_height: f32, pivot: Vec2) -> Mesh {
    let top = pivot.y * block.lines.len() as f32 * line_height;
    let mut buffers = VertexBuffers::<Vec3, u32>::new();
    let (mut tessellator, options) = (FillTessellator::new(), FillOptions::non_zero().with_tolerance(TOLERANCE));
    for (font, glyph, origin) in block.glyphs(line_height, |line| -pivot.x * line.width) {
        let origin = Vec2::new(origin.x, top - origin.y);
        let place = |vertex: FillVertex| (origin + Vec2::from(vertex.position().to_array())).extend(0.0);
        // Tessellation fails only on coordinates that are NaN, which a font cannot hold.
        let _ =
            tessellator.tessellate_path(&font.outline(glyph), &options, &mut BuffersBuilder::new(&mut buffers, place));
    }
    let normals = vec![Vec3::Z; buffers.vertices.len()];
    Mesh::new(
        buffers.vertices,
        normals,
        buffers.indices.chunks(3).map(|corners| [corners[0], corners[2], corners[1]]).collect(),
    )
}
