//! What lies where inside one widget. Measuring, clicking and drawing all go by this. Plain numbers here are in ems.

use std::sync::Arc;

use glam::{Vec2, vec2};

use super::{Item, Rect};
use crate::scene::WidgetKind;
use crate::scene::parts::texts::Align;
use crate::scene::parts::widgets::Direction;
use crate::text::{Block, LINE_HEIGHT, lay_out};
use crate::value::Text;

const PADDING: Vec2 = vec2(0.7, 0.5);
/// The width of a slider or a field that has no other.
const USUAL_WIDTH: f32 = 13.0;

pub struct Face {
    pub size: Vec2,
    pub caption: Words,
    /// A toggle's switch, a slider's track, a field's line or a plot's graph.
    pub body: Rect,
    /// The box of each option of a choice, and its words.
    pub options: Vec<(Rect, Words)>,
}

pub struct Words {
    pub block: Arc<Block>,
    pub area: Rect,
    pub em: f32,
    /// `None` aligns each line to the side where its script starts.
    pub align: Option<Align>,
}

impl Item {
    /// Words at the origin. They wrap within `room`, and their area is as wide as they are.
    pub fn words(&self, text: &str, em: f32, room: Option<f32>) -> Words {
        let block = lay_out(text, &self.fonts, room.map(|room| room.max(0.0) / em));
        let size = vec2(block.width, block.lines.len() as f32 * LINE_HEIGHT) * em;
        Words { block, area: Rect::at(Vec2::ZERO, size), em, align: None }
    }

    /// The size that it needs at a width, or with `None` at the width that it would like.
    pub(super) fn size_within(&self, width: Option<f32>) -> Vec2 {
        match &self.part.settings.assets().texture {
            Some(texture) => {
                let size = vec2(texture.map.image.width as f32, texture.map.image.height as f32) * self.zoom;
                size * width.map_or(1.0, |width| width / size.x)
            }
            None if self.widget().is_container() => Vec2::ZERO,
            None => self.arrange(width).size,
        }
    }

    /// Its face, where it lies in the window.
    pub fn face(&self) -> Face {
        let mut face = self.arrange(Some(self.rect.size().x));
        let mut spare = self.rect.size().y - face.size.y;
        if let WidgetKind::Plot(_) = self.widget().kind {
            face.body.max.y += std::mem::take(&mut spare);
        }
        face.change(|rect| rect.moved(self.rect.min + Vec2::Y * spare.max(0.0) / 2.0));
        face
    }

    /// A widget whose words run from right to left is mirrored.
    fn arrange(&self, width: Option<f32>) -> Face {
        let (widget, em) = (self.widget(), self.em);
        let padding = match widget.kind {
            WidgetKind::Label if widget.background.is_none() => Vec2::ZERO,
            WidgetKind::Button => vec2(1.1, PADDING.y) * em,
            _ => PADDING * em,
        };
        let mut face = self.contents(width.map(|width| (width - 2.0 * padding.x).max(0.0)));
        let first_words = face.options.first().filter(|_| widget.caption.is_empty()).map_or(&face.caption, |it| &it.1);
        if first_words.block.lines[0].is_rtl {
            let width = face.size.x;
            face.change(|Rect { min, max }| Rect { min: min.with_x(width - max.x), max: max.with_x(width - min.x) });
        }
        face.change(|rect| rect.moved(padding));
        Face { size: face.size + 2.0 * padding, ..face }
    }

    fn contents(&self, room: Option<f32>) -> Face {
        let (widget, em) = (self.widget(), self.em);
        // The font size of the caption, and the room that it leaves before and after itself.
        let (caption_size, before, after) = match widget.kind {
            WidgetKind::Toggle => (1.0, 2.7, 0.0),
            WidgetKind::Slider(_) => (1.0, 0.0, 4.0),
            WidgetKind::Field => (0.875, 0.0, 0.0),
            _ => (1.0, 0.0, 0.0),
        };
        let mut caption = self.words(&widget.caption, caption_size * em, room.map(|it| it - (before + after) * em));
        let wanted = caption.area.size() + Vec2::X * (before + after) * em;
        let width = |least: f32| room.unwrap_or(wanted.x.max(least * em));
        let below = if widget.caption.is_empty() { 0.0 } else { wanted.y + 0.3 * em };
        let (mut options, mut body) = (Vec::new(), Rect::default());
        let mut size = vec2(width(0.0), wanted.y);
        match &widget.kind {
            WidgetKind::Button => caption.align = Some(Align::Center),
            WidgetKind::Toggle => {
                body = Rect::at(Vec2::Y * 0.05 * em, vec2(2.1, 1.15) * em);
                size.x = room.unwrap_or(if widget.caption.is_empty() { body.max.x } else { wanted.x });
            }
            WidgetKind::Slider(_) => {
                // The knob sticks out past each end of the track.
                body = Rect::at(Vec2::Y * wanted.y, vec2(width(USUAL_WIDTH), 1.3 * em)).grown(Vec2::X * -0.45 * em);
                size = vec2(width(USUAL_WIDTH), body.max.y - 0.1 * em);
            }
            WidgetKind::Field => {
                body = Rect::at(Vec2::Y * below, vec2(width(USUAL_WIDTH), 1.9 * em));
                size = body.max;
            }
            WidgetKind::Choice { options: texts, direction } => {
                options = self.options(texts, *direction, room, below);
                size = options.iter().fold(size, |size, (rect, _)| size.max(rect.max));
            }
            WidgetKind::Plot(_) => {
                body = Rect::at(Vec2::Y * below, vec2(width(22.0), 10.0 * em));
                size = body.max;
            }
            _ => caption.align = self.align,
        }
        caption.area = Rect { min: Vec2::X * before * em, max: vec2(size.x - after * em, wanted.y) };
        Face { size, caption, body, options }
    }

    fn options(&self, texts: &[Text], direction: Direction, room: Option<f32>, top: f32) -> Vec<(Rect, Words)> {
        let (padding, gap) = (vec2(0.7, 0.3) * self.em, 0.3 * self.em);
        let (mut corner, mut bottom) = (Vec2::Y * top, top);
        let place = |text: &Text| {
            let mut words = self.words(text, self.em, room.map(|room| room - 2.0 * padding.x));
            let mut size = words.area.size() + 2.0 * padding;
            let is_full = direction == Direction::Column || room.is_some_and(|room| corner.x + size.x > room + 0.01);
            if is_full && corner.x > 0.0 {
                corner = Vec2::Y * (bottom + gap);
            }
            size.x = room.filter(|_| direction == Direction::Column).unwrap_or(size.x);
            let rect = Rect::at(corner, size);
            (corner.x, bottom, words.area) = (rect.max.x + gap, bottom.max(rect.max.y), rect.grown(-padding));
            (rect, words)
        };
        texts.iter().map(place).collect()
    }
}

impl Face {
    fn change(&mut self, change: impl Fn(Rect) -> Rect) {
        let of_options = self.options.iter_mut().flat_map(|(rect, words)| [rect, &mut words.area]);
        of_options.chain([&mut self.caption.area, &mut self.body]).for_each(|rect| *rect = change(*rect));
    }
}
