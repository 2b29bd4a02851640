//! Draws the overlay on the finished picture. Glyphs are rasterised at the size that they have on the display, so text
//! is crisp at any density.

mod atlas;
mod palette;
mod plots;
mod sheet;
mod widgets;

use glam::{UVec2, Vec4};

use super::gl::{Blend, Buffer, Depth, Faces, Gl, Sampler};
use super::painter::Painter;
use super::programs::{Builtin, Features, unit};
use super::uploads::TextureEncoding;
use crate::mesh::Topology;
use crate::world::State;
use atlas::Atlas;
use sheet::{Quad, Sheet, Source};

pub struct OverlayPainter {
    atlas: Atlas,
    sampler: Sampler,
    corners: Buffer,
    quads: Buffer,
}

impl OverlayPainter {
    pub fn new(gl: &Gl) -> Self {
        let (sampler, corners) = (Sampler::plain(gl, true), Buffer::with_indices(gl, &[0_u32, 1, 2, 2, 1, 3]));
        Self { atlas: Atlas::new(gl), sampler, corners, quads: Buffer::new(gl) }
    }

    /// `backdrop` is the colour behind the scene, which controls take their own colours from.
    pub fn draw(&mut self, painter: &mut Painter, state: &State, pixels: UVec2, backdrop: Vec4) {
        if state.overlay().items().is_empty() {
            return;
        }
        self.atlas.forget_if_crowded();
        let mut sheet = Sheet::new(&mut self.atlas, pixels.as_vec2() / state.window_size().as_vec2());
        widgets::paint_all(&mut sheet, state, backdrop);
        let (quads, runs, gl) = (sheet.quads, sheet.runs, &painter.gl);
        let Some(program) = painter.programs.apply_builtin(gl, Builtin::Overlay, Features::default()) else { return };
        program.set("picture_size", &pixels.as_vec2().to_array());
        gl.set_state(Blend::Over, Depth::Ignore);
        gl.set_culling(Faces::Both);
        gl.unbind_attributes();
        self.quads.replace(&quads);
        let ends = runs.iter().skip(1).map(|(first, _)| *first).chain([quads.len()]);
        for ((first, source), end) in runs.iter().zip(ends).filter(|((first, _), end)| first < end) {
            match source {
                Source::Page(page) => self.atlas.page(*page).bind_with_sampler(unit("image"), &self.sampler),
                Source::Picture(map) => {
                    painter.uploads.bind_map(gl, unit("image"), map, TextureEncoding::PremultipliedSrgb)
                }
            }
            let start = *first as i32 * Quad::FLOATS;
            gl.bind_attributes(
                &self.quads,
                Quad::FLOATS,
                &[0, 1, 2, 3, 4].map(|it| (it, start + 4 * it as i32, 4)),
                true,
            );
            gl.draw(&self.corners, Topology::Triangles, 0..6, end - first);
        }
        gl.unbind_attributes();
    }
}
