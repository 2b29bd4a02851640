//! Lists the widgets that are shown, lays them out, and keeps that up to date as they change and scroll.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use glam::Vec2;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Item, Rect, flexbox};
use crate::diagnostic::Problem;
use crate::scene::parts::widgets::control_variable::VALUE;
use crate::scene::parts::widgets::{Length, SCROLL_VARIABLE};
use crate::scene::{PartKind, Widget, WidgetKind};
use crate::text::{Font, Fonts};
use crate::value::Value;
use crate::world::core::{Core, NodeId, Role};
use crate::world::systems::lettering::Lettering;

const FONT_SIZE: f32 = 16.0;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Layout {
    /// Each is followed by its descendants.
    pub items: Vec<Item>,
    /// Whether the scene has any widget, shown or not.
    pub has_widgets: bool,
    by_node: FxHashMap<NodeId, usize>,
    controls: Vec<usize>,
    /// The items that can scroll.
    scrollers: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Moved {
    Nothing,
    Something,
}

impl Layout {
    pub fn build(core: &mut Core, fallbacks: Vec<Arc<Font>>, window: Vec2) -> Self {
        let widgets = core.roles().list(&Role::Part(PartKind::Widget));
        let mut layout = Self { has_widgets: !widgets.is_empty(), ..Self::default() };
        let mut children = FxHashMap::<Option<NodeId>, Vec<NodeId>>::default();
        for node in widgets {
            let is_overlay = matches!(core[node].widget().map(|it| &it.kind), Some(WidgetKind::Overlay { .. }));
            let holder = core.nodes().ancestors(node).skip(1).find(|above| core[*above].widget().is_some());
            match holder {
                _ if !core.inherited(node).is_shown => {}
                _ if is_overlay => children.entry(None).or_default().push(node),
                Some(parent) if core[parent].widget().is_some_and(Widget::is_container) => {
                    children.entry(Some(parent)).or_default().push(node)
                }
                // Loading has warned of one that is written there.
                _ if core.nodes().is_written(node) => {}
                _ => {
                    let problem =
                        Problem::new("this widget was created outside any overlay or panel, and is not shown");
                    core.fault_at_node(problem.hint("give `create` one of those as its `parent`"), node);
                }
            }
        }
        let fonts = Arc::new(Fonts { own: None, fallbacks });
        let mut waiting: Vec<_> = children.remove(&None).into_iter().flatten().rev().map(|node| (node, None)).collect();
        while let Some((node, parent)) = waiting.pop() {
            let index = layout.items.len();
            layout.add(core, node, parent, &fonts, window);
            waiting.extend(children.remove(&Some(node)).into_iter().flatten().rev().map(|child| (child, Some(index))));
        }
        for index in (0..layout.items.len()).rev() {
            let Item { parent: Some(parent), end, .. } = layout.items[index] else { continue };
            layout.items[parent].end = layout.items[parent].end.max(end);
        }
        layout.solve(core, 0..layout.items.len());
        layout
    }

    fn add(&mut self, core: &Core, node: NodeId, parent: Option<usize>, fonts: &Arc<Fonts>, window: Vec2) {
        let (part, index) = (core[node].parts[0].part.clone(), self.items.len());
        let (widget, above) = (part.data.widget().expect("it was found as one"), parent.map(|it| &self.items[it]));
        let zoom = match widget.kind {
            WidgetKind::Overlay { fit: Some(fit) } => (window / fit).min_element(),
            _ => above.map_or(1.0, |above| above.zoom),
        };
        let fonts = match part.settings.fonts().own.clone() {
            own @ Some(_) => Arc::new(Fonts { own, fallbacks: fonts.fallbacks.clone() }),
            None => above.map_or(fonts, |above| &above.fonts).clone(),
        };
        let em = widget.font_size.map(|size| size * zoom).or(above.map(|above| above.em)).unwrap_or(FONT_SIZE * zoom);
        let align = widget.align.or(above.and_then(|above| above.align));
        let value = if widget.is_control() { core[node].variables[VALUE].clone() } else { Value::NOTHING };
        self.controls.extend(widget.is_control().then_some(index));
        self.by_node.insert(node, index);
        let rect = Rect::at(Vec2::ZERO, window);
        let (end, overflow, scroll) = (index + 1, 0.0, 0.0);
        self.items.push(Item {
            node,
            part,
            parent,
            end,
            zoom,
            em,
            align,
            fonts,
            value,
            placed: rect,
            rect,
            clip: rect,
            overflow,
            scroll,
        });
    }

    /// Lays out a range of whole subtrees, each of which starts with an anchored item.
    fn solve(&mut self, core: &Core, range: Range<usize>) {
        for index in range.clone() {
            if self.items[index].is_anchored() {
                flexbox::solve(&mut self.items, index);
            }
        }
        self.scrollers.retain(|index| !range.contains(index));
        self.scrollers.extend(range.clone().filter(|index| self.items[*index].overflow > 0.0));
        self.place(core, range);
    }

    /// Works out where in the window the items lie.
    fn place(&mut self, core: &Core, range: Range<usize>) {
        for index in range {
            let (before, [item, ..]) = self.items.split_at_mut(index) else { break };
            item.scroll = item.wanted_scroll(core);
            if let Some(parent) = item.parent.map(|parent| &before[parent]) {
                let scroll = if item.is_anchored() { 0.0 } else { parent.scroll };
                item.rect = item.placed.moved(parent.rect.min - Vec2::Y * scroll);
                item.clip = parent.clip.intersection(parent.rect);
            }
        }
    }

    /// Takes up new attributes, and lays out again only what they can move. `None` if the layout must be built anew.
    pub fn follow_edits(&mut self, core: &Core, edited: &BTreeSet<NodeId>) -> Option<Moved> {
        let mut tops = BTreeSet::new();
        for index in edited.iter().filter_map(|node| self.by_node.get(node).copied()) {
            let old = self.items[index].clone();
            self.items[index].part = core[old.node].parts[0].part.clone();
            let inherited = |item: &Item| (item.widget().font_size, item.widget().align, item.is_anchored());
            if old.parent.is_none() || inherited(&old) != inherited(&self.items[index]) {
                return None;
            }
            if !self.keeps_its_place(index, &old) {
                tops.extend(self.ancestors(index).find(|above| self.items[*above].is_anchored()));
            }
        }
        tops.iter().for_each(|&top| self.solve(core, top..self.items[top].end));
        Some(if tops.is_empty() { Moved::Nothing } else { Moved::Something })
    }

    /// Whether only an item's caption has changed, and takes no other room than before.
    fn keeps_its_place(&self, index: usize, old: &Item) -> bool {
        let (new, width) = (&self.items[index], old.rect.size().x);
        if *new.widget() != (Widget { caption: new.widget().caption.clone(), ..old.widget().clone() }) {
            return false;
        }
        let is_fixed = |item: &Item| matches!(item.widget().size[0], Some(Length::Pixels(_)));
        let [wanted_before, wanted] = [old, new].map(|item| item.size_within(None).x);
        // In a column, only the widest widget has a say in the width.
        let is_stretched = new.parent.map(|parent| &self.items[parent]).is_some_and(|parent| {
            parent.stretches_widgets()
                && new.widget().size[0].is_none()
                && !new.is_anchored()
                && (is_fixed(parent) || wanted.max(wanted_before) + 0.01 < width)
        });
        (wanted == wanted_before || is_fixed(new) || is_stretched)
            && new.size_within(Some(width)).y == old.size_within(Some(width)).y
    }

    /// Takes up the controls' values. Returns whether any has changed.
    pub fn follow_values(&mut self, core: &Core, lettering: &mut Lettering) -> bool {
        let mut has_changed = false;
        for &index in &self.controls {
            let item = &mut self.items[index];
            if item.value != core[item.node].variables[VALUE] {
                (item.value, has_changed) = (core[item.node].variables[VALUE].clone(), true);
                item.ask_for_fonts(core, lettering);
            }
        }
        has_changed
    }

    /// Takes up each panel's `scroll`. Returns whether any has moved.
    pub fn follow_scrolls(&mut self, core: &Core) -> bool {
        let has_moved = |index: &&usize| self.items[**index].scroll != self.items[**index].wanted_scroll(core);
        let moved: Vec<_> = self.scrollers.iter().filter(has_moved).copied().collect();
        moved.iter().for_each(|&index| self.place(core, index..self.items[index].end));
        !moved.is_empty()
    }

    pub fn scroll(&mut self, core: &mut Core, index: usize, to: f32) {
        let panel = &self.items[index];
        if to != panel.scroll {
            core.show_variable(
                panel.node,
                SCROLL_VARIABLE,
                Value::from_f32(to.clamp(0.0, panel.overflow) / panel.zoom),
            );
            self.place(core, index..panel.end);
        }
    }

    /// Scrolls each panel around a widget, by as little as shows it.
    pub fn scroll_to(&mut self, core: &mut Core, node: NodeId) {
        let Some(index) = self.index_of(node) else { return };
        for above in self.ancestors(index).skip(1).filter(|it| self.items[*it].overflow > 0.0).collect::<Vec<_>>() {
            let (item, panel) = (&self.items[index], &self.items[above]);
            let wanted = item.rect.grown(Vec2::splat(item.em / 2.0));
            let by = (wanted.max.y - panel.rect.max.y).max(0.0).min(wanted.min.y - panel.rect.min.y);
            self.scroll(core, above, panel.scroll + by);
        }
    }

    pub fn index_of(&self, node: NodeId) -> Option<usize> {
        self.by_node.get(&node).copied()
    }

    pub fn find(&self, node: NodeId) -> Option<&Item> {
        self.index_of(node).map(|index| &self.items[index])
    }

    /// An item, and then those around it.
    pub fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |index| self.items[*index].parent)
    }

    pub fn usable_controls(&self, core: &Core) -> impl Iterator<Item = &Item> {
        self.controls.iter().map(|index| &self.items[*index]).filter(|item| item.is_usable(core))
    }
}
