//! Collects boxes, strokes, words and pictures as quads. It is given logical pixels, and snaps edges to real ones.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec4};

use super::atlas::{Atlas, SUBPIXELS};
use crate::mesh::Map;
use crate::text::LINE_HEIGHT;
use crate::world::overlay::{Rect, Words};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Quad {
    area: Vec4,
    clip: Vec4,
    /// In sRGB.
    color: Vec4,
    /// The part of the texture that it shows, or the ends of a stroke.
    source: Vec4,
    /// Its [`Shape`]; the radius of a corner or a stroke; and the thickness of a box that is only a border.
    shape: Vec4,
}

impl Quad {
    pub const FLOATS: i32 = (size_of::<Self>() / size_of::<f32>()) as i32;
}

#[derive(Clone, Copy)]
enum Shape {
    Box,
    Stroke,
    Glyph,
    Picture,
}

pub enum Source {
    Page(usize),
    Picture(Map),
}

pub struct Sheet<'a> {
    atlas: &'a mut Atlas,
    /// Real pixels for each logical one.
    pub density: Vec2,
    /// Nothing is drawn outside this.
    pub clip: Rect,
    /// It multiplies every alpha.
    pub opacity: f32,
    pub quads: Vec<Quad>,
    /// The first quad of each run that reads one texture.
    pub runs: Vec<(usize, Source)>,
}

impl<'a> Sheet<'a> {
    pub fn new(atlas: &'a mut Atlas, density: Vec2) -> Self {
        Self {
            atlas,
            density,
            clip: Rect::default(),
            opacity: 1.0,
            quads: Vec::new(),
            runs: vec![(0, Source::Page(0))],
        }
    }

    fn snapped(&self, rect: Rect) -> Rect {
        Rect { min: (rect.min * self.density).round(), max: (rect.max * self.density).round() }
    }

    fn add(&mut self, shape: Shape, area: Rect, color: Vec4, source: Rect, [radius, border]: [f32; 2]) {
        let (clip, floats) = (self.snapped(self.clip), |rect: Rect| Vec4::from((rect.min, rect.max)));
        let (color, shape) = (color.with_w(color.w * self.opacity), Vec4::new(shape as u8 as f32, radius, border, 0.0));
        if color.w > 0.0 && !area.intersection(clip).is_empty() {
            self.quads.push(Quad { area: floats(area), clip: floats(clip), color, source: floats(source), shape });
        }
    }

    pub fn fill(&mut self, rect: Rect, radius: f32, color: Vec4) {
        self.border(rect, radius, 0.0, color);
    }

    /// A line inside the edge of a box, at least a pixel thick. With a `thickness` of 0 it fills the box.
    pub fn border(&mut self, rect: Rect, radius: f32, thickness: f32, color: Vec4) {
        let mut area = self.snapped(rect);
        // A thin rule must not vanish between two rows of pixels.
        area.max = if rect.is_empty() { area.max } else { area.max.max(area.min + 1.0) };
        let radius = (radius * self.density.y).min(area.size().min_element() / 2.0);
        let thickness = (thickness * self.density.y).round().max(f32::from(thickness > 0.0));
        self.add(Shape::Box, area, color, Rect::default(), [radius, thickness]);
    }

    pub fn stroke(&mut self, ends: [Vec2; 2], thickness: f32, color: Vec4) {
        let ([from, to], radius) = (ends.map(|end| end * self.density), thickness * self.density.y / 2.0);
        let area = Rect { min: from.min(to), max: from.max(to) }.grown(Vec2::splat(radius + 1.0));
        self.add(Shape::Stroke, area, color, Rect { min: from, max: to }, [radius, 0.0]);
    }

    pub fn words(&mut self, Words { block, area, em, align }: &Words, color: Vec4) {
        let (spare, near) = (|width: f32| area.size().x / em - width, self.clip.grown(Vec2::splat(2.0 * em)));
        let share = |is_rtl| align.map_or(f32::from(is_rtl), |align| align.share());
        for (font, glyph, origin) in block.glyphs(LINE_HEIGHT, |line| spare(line.width) * share(line.is_rtl)) {
            let origin = area.min + origin * *em;
            let x = (origin.x * self.density.x * SUBPIXELS).round() / SUBPIXELS;
            let pixel = Vec2::new(x.floor(), (origin.y * self.density.y).round());
            let subpixel = ((x - pixel.x) * SUBPIXELS) as u8;
            let mask = near.contains(origin).then(|| self.atlas.mask(font, glyph, em * self.density.y, subpixel));
            let Some(mask) = mask.flatten() else { continue };
            if !matches!(self.runs.last(), Some((_, Source::Page(page))) if *page == mask.page) {
                self.runs.push((self.quads.len(), Source::Page(mask.page)));
            }
            self.add(Shape::Glyph, mask.area.moved(pixel), color, mask.source, [0.0; 2]);
        }
    }

    /// Draws a picture as large as it fits in the middle of `rect`.
    pub fn picture(&mut self, rect: Rect, map: &Map) {
        let size = Vec2::new(map.image.width as f32, map.image.height as f32);
        let area = self.snapped(Rect::around(rect.center(), size * (rect.size() / size).min_element()));
        self.runs.push((self.quads.len(), Source::Picture(map.clone())));
        self.add(Shape::Picture, area, Vec4::ONE, Rect::at(Vec2::ZERO, Vec2::ONE), [0.0; 2]);
    }
}
