//! Lines of glyphs, and where in them each character lies.

use std::ops::Range;

use glam::Vec2;
use unicode_segmentation::UnicodeSegmentation;

use super::{Font, Fonts};

/// The usual distance between baselines.
pub const LINE_HEIGHT: f32 = 1.25;

pub struct Block {
    pub(super) fonts: Fonts,
    /// There is at least one.
    pub lines: Vec<Line>,
    /// The width of the widest line.
    pub width: f32,
    /// The characters that none of the fonts has.
    pub(super) lacking: Vec<char>,
}

#[derive(Default)]
pub struct Line {
    pub(super) glyphs: Vec<Glyph>,
    pub width: f32,
    /// Whether its paragraph runs from right to left.
    pub is_rtl: bool,
}

pub(super) struct Glyph {
    /// An index in [`Fonts::all`].
    pub font: u16,
    pub id: u16,
    /// Where its outline goes, from the left end of the baseline.
    pub origin: Vec2,
    /// The stretch of the line that it takes.
    pub extent: Range<f32>,
    /// The bytes of its paragraph that it stands for. Several glyphs may share them.
    pub cluster: Range<usize>,
    pub is_rtl: bool,
}

/// What a reader takes for one character: its bytes, and the x of its start and of its end.
pub type Grapheme = (Range<usize>, [f32; 2]);

impl Block {
    /// Each glyph with its origin, from the top of the block. `indent` gives the x of a line's left end. Capitals are
    /// centred in their line's height.
    pub fn glyphs(&self, line_height: f32, indent: impl Fn(&Line) -> f32) -> impl Iterator<Item = (&Font, u16, Vec2)> {
        let font = |index: u16| self.fonts.all().nth(index.into()).expect("a glyph is from one of its block's fonts");
        let baseline = (line_height + font(0).cap_height) / 2.0;
        self.lines.iter().enumerate().flat_map(move |(row, line)| {
            let start = Vec2::new(indent(line), row as f32 * line_height + baseline);
            line.glyphs.iter().map(move |glyph| (font(glyph.font), glyph.id, start + glyph.origin))
        })
    }
}

impl Line {
    /// The graphemes of the line's `text`, in order. Those of a ligature share its width evenly.
    pub fn graphemes(&self, text: &str) -> Vec<Grapheme> {
        let mut glyphs: Vec<_> = self.glyphs.iter().collect();
        glyphs.sort_by_key(|glyph| glyph.cluster.start);
        let mut graphemes = Vec::new();
        for cluster in glyphs.chunk_by(|a, b| a.cluster == b.cluster) {
            let left = cluster.iter().map(|glyph| glyph.extent.start).fold(f32::MAX, f32::min);
            let right = cluster.iter().map(|glyph| glyph.extent.end).fold(f32::MIN, f32::max);
            let (from, to) = if cluster[0].is_rtl { (right, left) } else { (left, right) };
            let (first, inside) = (cluster[0].cluster.start, text.get(cluster[0].cluster.clone()).unwrap_or_default());
            let step = (to - from) / inside.graphemes(true).count() as f32;
            for (index, (at, grapheme)) in inside.grapheme_indices(true).enumerate() {
                let start = from + step * index as f32;
                graphemes.push((first + at..first + at + grapheme.len(), [start, start + step]));
            }
        }
        graphemes
    }
}
