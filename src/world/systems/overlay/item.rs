//! One widget that is shown, with what it inherits and where it lies.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Rect;
use crate::scene::parts::texts::Align;
use crate::scene::parts::widgets::{Direction, SCROLL_VARIABLE};
use crate::scene::{Part, Widget, WidgetKind};
use crate::snapshot::shared;
use crate::text::Fonts;
use crate::value::Value;
use crate::world::core::{Core, NodeId};
use crate::world::systems::lettering::Lettering;

#[derive(Clone, Serialize, Deserialize)]
pub struct Item {
    pub node: NodeId,
    #[serde(with = "shared")]
    pub part: Arc<Part>,
    /// An index among the items. `None` for an overlay.
    pub parent: Option<usize>,
    /// The index after its last descendant.
    pub(super) end: usize,
    /// What the overlay's `fit` multiplies all lengths by.
    pub zoom: f32,
    /// The font size, zoomed.
    pub em: f32,
    pub align: Option<Align>,
    #[serde(with = "shared")]
    pub fonts: Arc<Fonts>,
    /// A control's value, as of the last update.
    pub value: Value,
    /// From the corner of its parent, before that is scrolled.
    pub(super) placed: Rect,
    /// In the window.
    pub rect: Rect,
    /// It shows only within this, which is where its ancestors' rectangles overlap.
    pub clip: Rect,
    /// How far it can scroll.
    pub overflow: f32,
    pub scroll: f32,
}

impl Item {
    pub fn widget(&self) -> &Widget {
        self.part.data.widget().expect("only a widget is an item")
    }

    /// Whether the pointer and the keys can work it.
    pub fn is_usable(&self, core: &Core) -> bool {
        core.nodes().is_on(self.node) && {
            let inherited = core.inherited(self.node);
            inherited.is_shown && !inherited.is_leaving && (inherited.interactable || !self.widget().is_control())
        }
    }

    /// Whether it is laid out by itself, so that its size moves no other widget.
    pub(super) fn is_anchored(&self) -> bool {
        self.parent.is_none() || self.widget().anchor.is_some()
    }

    /// Whether it is a column whose widgets take its whole width.
    pub(super) fn stretches_widgets(&self) -> bool {
        matches!(self.widget().kind, WidgetKind::Panel(panel) if panel.direction == Direction::Column)
            && self.align.is_none()
    }

    /// A `scroll` past the end keeps a panel at its end, however that grows.
    pub(super) fn wanted_scroll(&self, core: &Core) -> f32 {
        let written =
            core.nodes().get(self.node).filter(|_| self.overflow > 0.0).map(|it| &it.variables[SCROLL_VARIABLE]);
        written
            .and_then(|it| it.as_number().ok())
            .map_or(0.0, |scroll| (scroll as f32 * self.zoom).clamp(0.0, self.overflow))
    }

    pub(super) fn ask_for_fonts(&self, core: &Core, lettering: &mut Lettering) {
        let (widget, typed) = (self.widget(), self.typed());
        for words in widget.other_texts().iter().chain([&widget.caption, &typed]) {
            lettering.ask_for(core, self.node, &self.fonts, words);
        }
    }
}
