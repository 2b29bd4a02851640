//! Text as triangles, so that it stays sharp at any size and is lit and picked like any shape.

use std::sync::LazyLock;

use glam::{Vec2, Vec3};
use lyon_tessellation::geometry_builder::{BuffersBuilder, VertexBuffers};
use lyon_tessellation::math::{Point, point};
use lyon_tessellation::path::builder::{SvgPathBuilder, WithSvg};
use lyon_tessellation::path::{BuilderImpl, Path};
use lyon_tessellation::{FillOptions, FillTessellator, FillVertex};
use rustybuzz::ttf_parser::{self, GlyphId};
use rustybuzz::{Face, UnicodeBuffer};

use super::Mesh;

const LINE_HEIGHT: f32 = 1.25;
/// How far a curve may stray from its outline, as a share of the letter size.
const TOLERANCE: f32 = 0.001;

static FONT: LazyLock<Face> =
    LazyLock::new(|| Face::from_slice(epaint_default_fonts::UBUNTU_LIGHT, 0).expect("the bundled font is sound"));

/// Tessellates text at size 1 in the xy plane, centred on the origin. Missing characters show as boxes.
pub fn lettering(text: &str) -> Mesh {
    let em = FONT.units_per_em() as f32;
    let capital_height = FONT.capital_height().map_or(0.7, |height| f32::from(height) / em);
    let mut baseline = (text.lines().count().saturating_sub(1) as f32 * LINE_HEIGHT - capital_height) / 2.0;
    let mut buffers = VertexBuffers::<Vec3, u32>::new();
    let mut tessellator = FillTessellator::new();
    for line in text.lines() {
        // Shaping kerns pairs, and joins letters to accents that are written apart from them.
        let mut characters = UnicodeBuffer::new();
        characters.push_str(line);
        let shaped = rustybuzz::shape(&FONT, &[], characters);
        let width: i32 = shaped.glyph_positions().iter().map(|glyph| glyph.x_advance).sum();
        let mut pen = Vec2::new(-width as f32 / em / 2.0, baseline);
        for (glyph, spacing) in shaped.glyph_infos().iter().zip(shaped.glyph_positions()) {
            let mut outline = Outline { path: Path::builder().with_svg(), em };
            FONT.outline_glyph(GlyphId(glyph.glyph_id as u16), &mut outline);
            let origin = pen + Vec2::new(spacing.x_offset as f32, spacing.y_offset as f32) / em;
            let place = |vertex: FillVertex| (origin + Vec2::from(vertex.position().to_array())).extend(0.0);
            let options = FillOptions::non_zero().with_tolerance(TOLERANCE);
            // Tessellation fails only on coordinates that are NaN, which a font cannot hold.
            let _ = tessellator.tessellate_path(
                &outline.path.build(),
                &options,
                &mut BuffersBuilder::new(&mut buffers, place),
            );
            pen.x += spacing.x_advance as f32 / em;
        }
        baseline -= LINE_HEIGHT;
    }
    let normals = vec![Vec3::Z; buffers.vertices.len()];
    Mesh::new(
        buffers.vertices,
        normals,
        buffers.indices.chunks(3).map(|corners| [corners[0], corners[2], corners[1]]).collect(),
    )
}

struct Outline {
    path: WithSvg<BuilderImpl>,
    em: f32,
}

impl Outline {
    fn point(&self, x: f32, y: f32) -> Point {
        point(x / self.em, y / self.em)
    }
}

impl ttf_parser::OutlineBuilder for Outline {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(self.point(x, y));
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(self.point(x, y));
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.path.quadratic_bezier_to(self.point(x1, y1), self.point(x, y));
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.path.cubic_bezier_to(self.point(x1, y1), self.point(x2, y2), self.point(x, y));
    }

    fn close(&mut self) {
        SvgPathBuilder::close(&mut self.path);
    }
}
