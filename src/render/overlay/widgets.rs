//! How each widget looks. Plain numbers here are in ems.

use glam::{Vec2, Vec4, vec2};

use super::palette::{Palette, ink_on};
use super::plots;
use super::sheet::Sheet;
use crate::scene::WidgetKind;
use crate::scene::parts::texts::Align;
use crate::scene::parts::widgets::Scale;
use crate::value::Value;
use crate::world::State;
use crate::world::overlay::{Face, Item, Overlay, Rect, Words};

const RADIUS: f32 = 0.4;
/// The opacity of a control that is not interactable.
const GREYED: f32 = 0.45;

pub fn paint_all(sheet: &mut Sheet, state: &State, backdrop: Vec4) {
    let (overlay, mut grounds) = (state.overlay(), Vec::new());
    for item in overlay.items() {
        let (widget, inherited) = (item.widget(), state.inherited(item.node));
        let has_plate = widget.is_control() || matches!(widget.kind, WidgetKind::Plot(_));
        let behind = item.parent.map_or(backdrop, |parent| grounds[parent]);
        let palette = Palette::new(inherited.color, widget.background, behind, has_plate);
        grounds.push(palette.ground);
        let is_greyed = widget.is_control() && !inherited.interactable;
        (sheet.clip, sheet.opacity) = (item.clip, inherited.opacity * if is_greyed { GREYED } else { 1.0 });
        if sheet.opacity > 0.0 && !item.rect.intersection(item.clip).is_empty() {
            let is_live = widget.is_control() && !is_greyed;
            let is_held = is_live && overlay.held() == Some(item.node);
            let is_hovered = is_live && overlay.hovered() == Some(item.node) && (is_held || overlay.held().is_none());
            let is_focused = overlay.focused().is_some_and(|focused| focused.node == item.node);
            Brush { sheet, overlay, item, palette, is_hovered, is_held, is_focused }.paint();
        }
    }
    for (item, ground) in overlay.items().iter().zip(grounds).filter(|(item, _)| item.overflow > 0.0) {
        (sheet.clip, sheet.opacity) = (item.clip, state.inherited(item.node).opacity);
        let bar = item.scroll_bar().grown(vec2(-3.5, -3.0) * item.zoom);
        let height = (bar.size().y * bar.size().y / (bar.size().y + item.overflow)).max(item.em);
        let corner = bar.min + Vec2::Y * (bar.size().y - height) * item.scroll / item.overflow;
        sheet.fill(Rect::at(corner, bar.size().with_y(height)), item.em, ink_on(ground).with_w(0.45));
    }
}

/// Paints one widget.
struct Brush<'a, 'b> {
    sheet: &'a mut Sheet<'b>,
    overlay: &'a Overlay,
    item: &'a Item,
    palette: Palette,
    is_hovered: bool,
    is_held: bool,
    is_focused: bool,
}

impl Brush<'_, '_> {
    fn paint(&mut self) {
        let (item, kind) = (self.item, &self.item.widget().kind);
        let radius = match kind {
            WidgetKind::Panel(panel) => panel.radius * item.zoom,
            WidgetKind::Overlay { .. } | WidgetKind::Picture => 0.0,
            _ => RADIUS * item.em,
        };
        self.sheet.fill(item.rect, radius, self.palette.plate);
        if let Some(texture) = &item.part.settings.assets().texture {
            return self.sheet.picture(item.rect, &texture.map);
        }
        if item.widget().is_container() {
            return;
        }
        self.show_state(radius);
        // The marks of some scripts reach past their line, so a label is cut off only if it is too small for its lines.
        let face = item.face();
        if *kind != WidgetKind::Label || face.size.y > item.rect.size().y + 0.5 {
            self.sheet.clip = item.clip.intersection(item.rect);
        }
        self.sheet.words(&face.caption, self.palette.ink);
        match kind {
            WidgetKind::Toggle => self.switch(face.body),
            WidgetKind::Slider(scale) => self.slider(&face, self.overlay.scale_of(item, *scale)),
            WidgetKind::Field => self.field(face.body),
            WidgetKind::Choice { .. } => self.options(&face.options),
            WidgetKind::Plot(plot) => {
                let history = self.overlay.histories.get(&item.node).map_or(&[][..], |it| it);
                plots::paint(self.sheet, item, &self.palette, face.body, plot, history);
            }
            _ => {}
        }
    }

    /// Shows hover, press and focus.
    fn show_state(&mut self, radius: f32) {
        let (rect, em, kind) = (self.item.rect, self.item.em, &self.item.widget().kind);
        let is_button = *kind == WidgetKind::Button;
        let is_pressed =
            is_button && self.item.value == Value::Bool(true) || self.is_held && *kind == WidgetKind::Toggle;
        let glow = if is_button { 0.12 } else { 0.05 } * f32::from(self.is_hovered) + 0.14 * f32::from(is_pressed);
        self.sheet.fill(rect, radius, self.palette.tint(glow));
        match self.is_focused {
            true if *kind != WidgetKind::Field => self.sheet.border(rect, radius, em / 10.0, self.palette.accent),
            false if is_button => self.sheet.border(rect, radius, em / 16.0, self.palette.tint(0.3)),
            _ => {}
        }
    }

    fn switch(&mut self, body: Rect) {
        let (is_on, height) = (self.item.value == Value::Bool(true), body.size().y);
        let (x, track, knob) = match is_on {
            true => (body.max.x - height / 2.0, self.palette.accent, self.palette.ground),
            false => (body.min.x + height / 2.0, self.palette.tint(0.25), self.palette.tint(0.85)),
        };
        self.sheet.fill(body, height, track);
        self.disc(body.center().with_x(x), 0.72 * height, knob);
    }

    fn slider(&mut self, face: &Face, scale: Scale) {
        let (value, em) = (self.item.value.as_number().unwrap_or(0.0), self.item.em);
        let track = Rect::around(face.body.center(), face.body.size().with_y(0.25 * em));
        let knob = track.center().with_x(track.min.x + track.size().x * scale.share_of(value) as f32);
        self.sheet.fill(track, em, self.palette.tint(0.25));
        self.sheet.fill(Rect { max: track.max.with_x(knob.x), ..track }, em, self.palette.accent);
        if self.is_hovered || self.is_held {
            self.disc(knob, 1.45 * em, self.palette.accent.with_w(if self.is_held { 0.45 } else { 0.22 }));
        }
        self.disc(knob, 0.9 * em, self.palette.accent);
        let (row, caption) = (face.body.grown(Vec2::X * 0.45 * em), &face.caption);
        let area = Rect::at(caption.area.min.with_x(row.min.x), row.size());
        let align = Some(if caption.block.lines[0].is_rtl { Align::Left } else { Align::Right });
        let number = Words { area, align, ..self.item.words(&scale.format(value), em, None) };
        self.sheet.words(&number, self.palette.tint(0.8));
    }

    fn field(&mut self, body: Rect) {
        let (entry, em) = (self.overlay.entry(self.item), self.item.em);
        let (thickness, edge) =
            if self.is_focused { (em / 10.0, self.palette.accent) } else { (em / 16.0, self.palette.tint(0.3)) };
        self.sheet.fill(body, 0.25 * em, ink_on(ink_on(self.palette.ground)).with_w(0.45));
        self.sheet.border(body, 0.25 * em, thickness, edge);
        self.sheet.clip = self.sheet.clip.intersection(entry.area.grown(Vec2::X * em / 8.0));
        let line = entry.words.area;
        let stretch = |[left, right]: [f32; 2]| Rect { min: line.min.with_x(left), max: line.max.with_x(right) };
        for ends in entry.selected {
            self.sheet.fill(stretch(ends), 0.0, self.palette.accent.with_w(0.4));
        }
        self.sheet.words(&entry.words, self.palette.ink);
        if let Some(x) = entry.caret {
            self.sheet.fill(stretch([x, x + em / 12.0]), 0.0, self.palette.ink);
        }
    }

    fn options(&mut self, options: &[(Rect, Words)]) {
        let (chosen, palette) = (self.item.widget().chosen(&self.item.value), self.palette);
        for (index, (rect, words)) in options.iter().enumerate() {
            let is_hovered = self.is_hovered && self.overlay.pointer().is_some_and(|point| rect.contains(point));
            let (fill, ink) = match chosen == Some(index) {
                true => (palette.accent, ink_on(palette.accent)),
                false => {
                    (palette.tint(0.1 + f32::from(is_hovered) * if self.is_held { 0.25 } else { 0.12 }), palette.ink)
                }
            };
            self.sheet.fill(*rect, 0.3 * self.item.em, fill);
            self.sheet.words(words, ink);
        }
    }

    fn disc(&mut self, center: Vec2, diameter: f32, color: Vec4) {
        self.sheet.stroke([center; 2], diameter, color);
    }
}
