//! Fonts, and the order in which a text tries them.

use std::sync::{Arc, LazyLock};

use cosmic_text::skrifa::instance::{Location, Size};
use cosmic_text::skrifa::outline::pen::PathElement;
use cosmic_text::skrifa::raw::TableProvider;
use cosmic_text::skrifa::{FontRef, GlyphId, MetadataProvider};
use lyon_tessellation::math::point;
use lyon_tessellation::path::Path;
use lyon_tessellation::path::builder::SvgPathBuilder;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Problem, Result};
use crate::snapshot::{shareable, shared};

/// A glyph's closed curves, in ems from its origin on the baseline. Unlike in a [`Block`](super::Block), y points up.
pub type Outline = Path;

/// A TrueType or OpenType font. Of a collection it is the first face, and of a variable font the regular weight.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Font {
    pub(super) bytes: Arc<[u8]>,
    pub digest: u64,
    units_per_em: f32,
    /// In ems.
    pub(super) cap_height: f32,
}

shareable!(Font, Fonts);

impl PartialEq for Font {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

static BUNDLED: LazyLock<[Font; 2]> = LazyLock::new(|| {
    [epaint_default_fonts::UBUNTU_LIGHT, epaint_default_fonts::NOTO_EMOJI_REGULAR]
        .map(|bytes| Font::decode(bytes.into()).expect("the bundled fonts are sound"))
});

impl Font {
    pub fn decode(bytes: Arc<[u8]>) -> Result<Self> {
        /// The least that OpenType allows.
        const FEWEST_UNITS: u16 = 16;
        let refuse = |cause: &str| Problem::new(cause).hint("use a whole `.ttf`, `.otf` or `.ttc` file");
        let face = FontRef::from_index(&bytes, 0).map_err(|_| match bytes.starts_with(b"wOF") {
            true => refuse("this is a WOFF font, which is packed for the web"),
            false => refuse("this is no TrueType or OpenType font"),
        })?;
        let units = face.head().ok().map(|head| head.units_per_em()).filter(|units| *units >= FEWEST_UNITS);
        let Some(units_per_em) = units.filter(|_| is_drawable(&face)).map(f32::from) else {
            return Err(refuse("this font is damaged, or has pictures in place of outlines"));
        };
        let cap_height = face.metrics(Size::unscaled(), &regular(&face)).cap_height.filter(|height| *height > 0.0);
        let cap_height = cap_height.map_or(0.7, |height| height / units_per_em);
        Ok(Self { digest: xxhash_rust::xxh3::xxh3_64(&bytes), bytes, units_per_em, cap_height })
    }

    fn face(&self) -> FontRef<'_> {
        FontRef::from_index(&self.bytes, 0).expect("decoding has checked it")
    }

    pub fn has(&self, character: char) -> bool {
        self.face().charmap().map(character).is_some_and(|glyph| glyph != GlyphId::NOTDEF)
    }

    /// A glyph that is damaged has an empty outline.
    pub fn outline(&self, glyph: u16) -> Outline {
        let (face, mut elements) = (self.face(), Vec::<PathElement>::new());
        let drawn = face
            .outline_glyphs()
            .get(glyph.into())
            .map(|it| it.draw((Size::unscaled(), &regular(&face)), &mut elements));
        let (mut path, at) = (Path::builder().with_svg(), |x, y| point(x, y) / self.units_per_em);
        for element in elements.into_iter().filter(|_| matches!(drawn, Some(Ok(_)))) {
            match element {
                PathElement::MoveTo { x, y } => _ = path.move_to(at(x, y)),
                PathElement::LineTo { x, y } => _ = path.line_to(at(x, y)),
                PathElement::QuadTo { cx0, cy0, x, y } => _ = path.quadratic_bezier_to(at(cx0, cy0), at(x, y)),
                PathElement::CurveTo { cx0, cy0, cx1, cy1, x, y } => {
                    _ = path.cubic_bezier_to(at(cx0, cy0), at(cx1, cy1), at(x, y))
                }
                PathElement::Close => SvgPathBuilder::close(&mut path),
            }
        }
        path.build()
    }
}

pub(super) fn is_drawable(face: &FontRef) -> bool {
    face.outline_glyphs().format().is_some() && face.charmap().has_map() && face.hmtx().is_ok()
}

fn regular(face: &FontRef) -> Location {
    face.axes().location([("wght", 400.0)])
}

/// A text tries its own font, then the bundled ones, and then the fallbacks that the system gave.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Fonts {
    #[serde(with = "shared")]
    pub own: Option<Arc<Font>>,
    #[serde(with = "shared")]
    pub fallbacks: Vec<Arc<Font>>,
}

impl Fonts {
    pub fn all(&self) -> impl Iterator<Item = &Font> {
        self.own.as_deref().into_iter().chain(&*BUNDLED).chain(self.fallbacks.iter().map(Arc::as_ref))
    }

    pub(super) fn have(&self, character: char) -> bool {
        self.all().any(|font| font.has(character))
    }
}
