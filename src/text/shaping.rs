//! Shapes and wraps text with cosmic-text, and remembers the latest results.

use std::cell::RefCell;
use std::sync::Arc;

use cosmic_text::fontdb::{Database, FaceInfo, ID, Language, Source};
use cosmic_text::{Align, Attrs, AttrsList, Family, FontSystem, Hinting, LayoutLine, ShapeLine, Shaping, Wrap};
use glam::Vec2;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::block::{Glyph, Line};
use super::{Block, Fonts};
use crate::value::Text;

/// What ends a paragraph in Unicode. cosmic-text panics on some lines that hold one.
const BREAKS: [char; 8] = ['\n', '\r', '\u{1c}', '\u{1d}', '\u{1e}', '\u{85}', '\u{2028}', '\u{2029}'];
const SPACES_PER_TAB: u16 = 4;

type Digests = SmallVec<[u64; 4]>;
/// A text, its fonts and the bits of its width.
type Key = (Text, Digests, Option<u32>);

thread_local! {
    static SHAPERS: RefCell<FxHashMap<Digests, Shaper>> = RefCell::default();
    static RECENT: RefCell<Recent> = RefCell::default();
}

/// Lays a text out in lines of at most `width`. Lines break between words, or else inside one that is too long.
pub fn lay_out(text: &str, fonts: &Fonts, width: Option<f32>) -> Arc<Block> {
    /// A width that was worked out from the text's own may have lost this much to rounding.
    const SLACK: f32 = 1e-3;
    let whole = remembered(text, fonts, None);
    match width.filter(|width| width + SLACK < whole.width) {
        Some(width) => remembered(text, fonts, Some(width + SLACK)),
        None => whole,
    }
}

impl Fonts {
    /// The characters of `text` that would show as boxes, each once.
    pub fn lacking(&self, text: &str) -> Vec<char> {
        if text.is_ascii() { Vec::new() } else { lay_out(text, self, None).lacking.clone() }
    }
}

/// Puts spaces in the place of line breaks. Every other character keeps its offset.
pub fn on_one_line(text: &str) -> String {
    BREAKS.iter().fold(text.into(), |text: String, it| text.replace(*it, &" ".repeat(it.len_utf8())))
}

/// Two generations of blocks. When the newer is full, it takes the older one's place.
#[derive(Default)]
struct Recent {
    blocks: [FxHashMap<Key, Arc<Block>>; 2],
    bytes_in_newer: usize,
}

fn remembered(text: &str, fonts: &Fonts, width: Option<f32>) -> Arc<Block> {
    const MOST_BYTES: usize = 4 << 20;
    const BYTES_PER_BLOCK: usize = 256;
    let key = (Text::from(text), fonts.all().map(|font| font.digest).collect(), width.map(f32::to_bits));
    RECENT.with_borrow_mut(|Recent { blocks: [newer, older], bytes_in_newer }| {
        if let Some(block) = newer.get(&key) {
            return block.clone();
        }
        let block = older.remove(&key).unwrap_or_else(|| Arc::new(shape(text, fonts, &key.1, width)));
        *bytes_in_newer += BYTES_PER_BLOCK + text.len() * size_of::<Glyph>();
        if *bytes_in_newer > MOST_BYTES {
            (*older, *bytes_in_newer) = (std::mem::take(newer), 0);
        }
        newer.insert(key, block.clone());
        block
    })
}

fn shape(text: &str, fonts: &Fonts, digests: &Digests, width: Option<f32>) -> Block {
    const MOST_SHAPERS: usize = 64;
    SHAPERS.with_borrow_mut(|shapers| {
        if shapers.len() > MOST_SHAPERS {
            shapers.clear();
        }
        let shaper = shapers.entry(digests.clone()).or_insert_with(|| Shaper::new(fonts));
        let (mut lines, mut lacking) = (Vec::new(), Vec::new());
        for paragraph in text.lines().flat_map(|line| line.split(BREAKS)).chain(text.is_empty().then_some("")) {
            let first = lines.len();
            lines.extend(shaper.lines(paragraph, width));
            let boxes = lines[first..].iter().flat_map(|line| &line.glyphs).filter(|glyph| glyph.id == 0);
            lacking.extend(boxes.filter_map(|glyph| paragraph.get(glyph.cluster.clone())).flat_map(str::chars));
        }
        lacking.sort_unstable();
        lacking.dedup();
        lacking.retain(|character| !fonts.have(*character));
        Block { fonts: fonts.clone(), width: lines.iter().map(|line| line.width).fold(0.0, f32::max), lines, lacking }
    })
}

struct Shaper {
    system: FontSystem,
    /// In the order of [`Fonts::all`].
    ids: Vec<ID>,
}

impl Shaper {
    /// Each font is named by its number and has the same style. cosmic-text then tries them in our order, and not in
    /// one that depends on the operating system.
    fn new(fonts: &Fonts) -> Self {
        let mut database = Database::new();
        let faces = fonts.all().enumerate().map(|(number, font)| FaceInfo {
            id: ID::dummy(),
            source: Source::Binary(Arc::new(font.bytes.clone())),
            index: 0,
            families: vec![(number.to_string(), Language::English_UnitedStates)],
            post_script_name: String::new(),
            style: Default::default(),
            weight: Default::default(),
            stretch: Default::default(),
            monospaced: false,
        });
        let ids = faces.map(|face| database.push_face_info(face)).collect();
        Self { system: FontSystem::new_with_locale_and_db("en-US".into(), database), ids }
    }

    fn lines(&mut self, paragraph: &str, width: Option<f32>) -> Vec<Line> {
        // Emoji have one colour, so each skin tone is replaced by an invisible mark. It takes as many bytes.
        let paragraph = &paragraph.replace(|c| ('\u{1f3fb}'..='\u{1f3ff}').contains(&c), "\u{e0100}");
        let attributes = AttrsList::new(&Attrs::new().family(Family::Name("0")));
        let shaped = ShapeLine::new(&mut self.system, paragraph, &attributes, Shaping::Advanced, SPACES_PER_TAB);
        let lines = shaped.layout(1.0, width, Wrap::WordOrGlyph, Some(Align::Left), None, Hinting::Disabled);
        lines.into_iter().map(|line| self.line(paragraph, line, shaped.rtl)).collect()
    }

    fn line(&self, paragraph: &str, mut line: LayoutLine, is_rtl: bool) -> Line {
        line.glyphs.retain(|it| it.glyph_id != 0 || !paragraph[it.start..].starts_with(char::is_control));
        let left = line.glyphs.iter().map(|glyph| glyph.x).reduce(f32::min).unwrap_or(0.0);
        let glyphs = line.glyphs.iter().map(|glyph| Glyph {
            font: self.ids.iter().position(|id| *id == glyph.font_id).unwrap_or(0) as u16,
            id: glyph.glyph_id,
            origin: Vec2::new(glyph.x + glyph.x_offset - left, glyph.y - glyph.y_offset),
            extent: glyph.x - left..glyph.x + glyph.w - left,
            cluster: glyph.start..glyph.end,
            is_rtl: glyph.level.is_rtl(),
        });
        let glyphs: Vec<_> = glyphs.collect();
        Line { width: glyphs.iter().map(|glyph| glyph.extent.end).fold(0.0, f32::max), glyphs, is_rtl }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn any_text_is_laid_out_within_its_width(
            text in "([a-z ]{1,9}|[\\x00-\\x20\u{85}\u{2029}\u{200d}\u{202e}\u{301}אבجل中😀]|\\PC){0,24}",
            width in 6.0_f32..20.0,
        ) {
            let block = lay_out(&text, &Fonts::default(), Some(width));
            prop_assert!(!block.lines.is_empty());
            prop_assert!(block.glyphs(1.0, |_| 0.0).all(|(.., origin)| origin.is_finite()));
            // A space at the end of a line may hang over.
            prop_assert!(block.width <= width + 1.5, "{}", block.width);
            let line = on_one_line(&text);
            prop_assert_eq!((line.len(), lay_out(&line, &Fonts::default(), None).lines.len()), (text.len(), 1));
        }
    }
}
