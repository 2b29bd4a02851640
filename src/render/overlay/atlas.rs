//! Glyphs as masks, packed in rows on a few textures.

use ab_glyph_rasterizer::{Rasterizer, point};
use glam::{UVec2, Vec2};
use lyon_tessellation::math::Point;
use lyon_tessellation::path::PathEvent;
use lyon_tessellation::path::iterator::PathIterator;
use rustc_hash::FxHashMap;

use crate::render::gl::{Gl, Texture};
use crate::text::{Font, Outline};
use crate::world::overlay::Rect;

/// Every OpenGL that we run on has textures of this size.
const SIDE: u32 = 2048;
/// Past this, the atlas starts afresh before the next picture.
const USUAL_PAGES: usize = 4;
/// A picture that needs more lacks some glyphs.
const MOST_PAGES: usize = 32;
/// A glyph is kept in this many positions within a pixel, so that letters are evenly spaced.
pub const SUBPIXELS: f32 = 4.0;

pub struct Atlas {
    gl: Gl,
    pages: Vec<Texture>,
    /// By font, glyph, size and position within a pixel. `None` for a glyph with no ink.
    masks: FxHashMap<(u64, u16, u32, u8), Option<Mask>>,
    /// Where the next mask goes on the last page.
    next: UVec2,
    row_height: u32,
}

#[derive(Clone, Copy)]
pub struct Mask {
    pub page: usize,
    /// In shares of the page.
    pub source: Rect,
    /// In pixels from the glyph's origin.
    pub area: Rect,
}

impl Atlas {
    pub fn new(gl: &Gl) -> Self {
        Self { gl: gl.clone(), pages: Vec::new(), masks: FxHashMap::default(), next: UVec2::ZERO, row_height: 0 }
    }

    pub fn forget_if_crowded(&mut self) {
        if self.pages.is_empty() || self.pages.len() > USUAL_PAGES {
            *self = Self { pages: vec![Texture::mask(&self.gl, SIDE)], ..Self::new(&self.gl) };
        }
    }

    pub fn page(&self, index: usize) -> &Texture {
        &self.pages[index]
    }

    pub fn mask(&mut self, font: &Font, glyph: u16, em: f32, subpixel: u8) -> Option<Mask> {
        let key = (font.digest, glyph, em.to_bits(), subpixel);
        if let Some(known) = self.masks.get(&key) {
            return *known;
        }
        let mask = self.add(&font.outline(glyph), em, f32::from(subpixel) / SUBPIXELS);
        *self.masks.entry(key).or_insert(mask)
    }

    fn add(&mut self, outline: &Outline, em: f32, shift: f32) -> Option<Mask> {
        /// How far a curve may stray from its outline, in pixels.
        const TOLERANCE: f32 = 0.03;
        let in_pixels = |point: Point| Vec2::new(point.x * em + shift, -point.y * em);
        let edges = outline.iter().flattened(TOLERANCE / em.min(SIDE as f32)).filter_map(|event| match event {
            PathEvent::Line { from, to } | PathEvent::End { last: from, first: to, .. } => {
                Some([from, to].map(in_pixels))
            }
            _ => None,
        });
        let edges: Vec<_> = edges.collect();
        let points = || edges.iter().flatten().copied();
        let ink = Rect { min: points().reduce(Vec2::min)?.floor(), max: points().reduce(Vec2::max)?.ceil() };
        // A glyph that is larger than a page is kept smaller, and stretched. A clear rim keeps neighbours apart.
        let shrink = ((SIDE - 4) as f32 / ink.size().max_element()).min(1.0);
        let size = (ink.size() * shrink).ceil().as_uvec2() + 2;
        let corner = self.make_room(size)?;
        let mut rasterizer = Rasterizer::new(size.x as usize, size.y as usize);
        for ends in edges {
            let [from, to] = ends.map(|end| (end - ink.min) * shrink + 1.0).map(|end| point(end.x, end.y));
            rasterizer.draw_line(from, to);
        }
        let mut bytes = vec![0; size.element_product() as usize];
        rasterizer.for_each_pixel(|index, coverage| bytes[index] = (coverage * 255.0).round() as u8);
        self.pages.last()?.write_mask(corner, size, &bytes);
        let inner = (size - 2).as_vec2();
        let source = Rect::at((corner + 1).as_vec2() / SIDE as f32, inner / SIDE as f32);
        Some(Mask { page: self.pages.len() - 1, source, area: Rect::at(ink.min, inner / shrink) })
    }

    fn make_room(&mut self, size: UVec2) -> Option<UVec2> {
        if self.next.x + size.x > SIDE {
            self.next = UVec2::new(0, self.next.y + std::mem::take(&mut self.row_height));
        }
        if self.next.y + size.y > SIDE {
            (self.pages.len() < MOST_PAGES).then(|| self.pages.push(Texture::mask(&self.gl, SIDE)))?;
            (self.next, self.row_height) = (UVec2::ZERO, 0);
        }
        let corner = self.next;
        (self.next.x, self.row_height) = (corner.x + size.x, self.row_height.max(size.y));
        Some(corner)
    }
}
