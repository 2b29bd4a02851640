//! Sizes and places widgets with taffy, which does what CSS's flexbox does.

use glam::Vec2;
use taffy::prelude::{AlignContent, AlignItems, AvailableSpace, Dimension, FlexDirection, FlexWrap, Size, Style};
use taffy::style_helpers::{auto, length, percent};
use taffy::{Overflow, Point, TaffyTree};

use super::{Item, Rect};
use crate::scene::WidgetKind;
use crate::scene::parts::texts::Align;
use crate::scene::parts::widgets::{Direction, Length, Panel};

/// How an overlay holds the widgets that have no anchor.
const OVERLAY: Panel = Panel { direction: Direction::Column, gap: 8.0, padding: Vec2::splat(16.0), radius: 0.0 };
pub const SCROLL_BAR: f32 = 12.0;
const KNOWN_NODES: &str = "taffy is given only its own nodes";

/// Lays out the anchored item at `top` within its parent, and those of its descendants that have no anchor.
pub fn solve(items: &mut [Item], top: usize) {
    solve_with_bars(items, top, &[]);
    let is_under_bar = |item: &Item| item.overflow > 0.0 && panel_of(item).is_some_and(|it| it.padding.x < SCROLL_BAR);
    let with_bars: Vec<_> = (top..items[top].end).filter(|index| is_under_bar(&items[*index])).collect();
    if !with_bars.is_empty() {
        solve_with_bars(items, top, &with_bars);
    }
}

/// The panels at the indices `with_bars` keep room for a scroll bar.
fn solve_with_bars(items: &mut [Item], top: usize, with_bars: &[usize]) {
    let area = items[items[top].parent.unwrap_or(top)].placed.size();
    let mut tree = TaffyTree::new();
    tree.disable_rounding();
    let frame = tree.new_leaf(frame_style(&items[top], area)).expect(KNOWN_NODES);
    // The items that take part, in rising order, each with its node.
    let (mut nodes, mut index) = (Vec::<(usize, taffy::NodeId)>::new(), top);
    while index < items[top].end {
        let item = &items[index];
        if index != top && item.is_anchored() {
            index = item.end;
            continue;
        }
        let parent = item.parent.filter(|_| index != top);
        let mut style = style(item, parent.map(|it| &items[it]), is_in_fixed_width(items, index));
        if with_bars.binary_search(&index).is_ok() {
            style.padding.right = length((SCROLL_BAR + 4.0) * item.zoom);
        }
        let node = tree.new_leaf_with_context(style, index).expect(KNOWN_NODES);
        let holder = parent.map_or(frame, |parent| nodes[nodes.partition_point(|(it, _)| *it < parent)].1);
        tree.add_child(holder, node).expect(KNOWN_NODES);
        nodes.push((index, node));
        index += 1;
    }
    let room = Size { width: AvailableSpace::Definite(area.x), height: AvailableSpace::Definite(area.y) };
    let solved = tree.compute_layout_with_measure(frame, room, |inputs, _, index, style| {
        let measure = |known, room| index.map_or(Size::ZERO, |index| measure(&items[*index], known, room));
        taffy::compute_leaf_layout(inputs, style, |_, _| 0.0, measure)
    });
    solved.expect(KNOWN_NODES);
    for (index, node) in nodes {
        let layout = tree.layout(node).expect(KNOWN_NODES);
        let corner = Vec2::new(layout.location.x, layout.location.y);
        (items[index].placed, items[index].overflow) =
            (Rect::at(corner, Vec2::new(layout.size.width, layout.size.height)), 0.0);
        if let Some(parent) = items[index].parent.filter(|_| index != top) {
            let padding = panel_of(&items[parent]).map_or(0.0, |panel| panel.padding.y * items[parent].zoom);
            let excess = items[index].placed.max.y + layout.margin.bottom + padding - items[parent].placed.size().y;
            // Less than this is only rounding.
            items[parent].overflow = items[parent].overflow.max(if excess > 0.5 { excess } else { 0.0 });
        }
    }
}

fn measure(item: &Item, known: Size<Option<f32>>, room: Size<AvailableSpace>) -> Size<f32> {
    /// Widgets in a row are squeezed no further than this, in ems.
    const NARROWEST: f32 = 4.0;
    let most = match room.width {
        AvailableSpace::Definite(width) => width,
        AvailableSpace::MinContent => NARROWEST * item.em,
        AvailableSpace::MaxContent => f32::INFINITY,
    };
    let width = known.width.unwrap_or_else(|| item.size_within(None).x.min(most));
    Size { width, height: known.height.unwrap_or_else(|| item.size_within(Some(width)).y) }
}

fn panel_of(item: &Item) -> Option<Panel> {
    match item.widget().kind {
        WidgetKind::Overlay { .. } => Some(OVERLAY),
        WidgetKind::Panel(panel) => Some(panel),
        _ => None,
    }
}

/// A box the size of `area`, which holds an anchored item at its anchor.
fn frame_style(item: &Item, area: Vec2) -> Style {
    let shares = item.widget().anchor.map_or(Vec2::ZERO, |anchor| anchor.shares());
    // A margin may be a position, so a large one counts only at the anchor's own side.
    let near = item.widget().margin * item.zoom;
    let far = near.min(OVERLAY.padding * item.zoom);
    let [before, after] =
        [shares.cmple(Vec2::splat(0.5)), shares.cmpge(Vec2::splat(0.5))].map(|it| Vec2::select(it, near, far));
    Style {
        size: Size { width: length(area.x), height: length(area.y) },
        padding: sides(before, after),
        justify_content: along(shares.x),
        align_items: across(shares.y),
        ..Style::DEFAULT
    }
}

/// Whether a written width, and not what it holds, says how wide the panel around an item is.
fn is_in_fixed_width(items: &[Item], index: usize) -> bool {
    let Some(parent) = items[index].parent.filter(|_| !items[index].is_anchored()) else { return false };
    let is_stretched = items[parent].parent.is_some_and(|above| items[above].stretches_widgets());
    items[parent].widget().size[0].is_some() || is_stretched && is_in_fixed_width(items, parent)
}

/// `parent` is `None` for an anchored item.
fn style(item: &Item, parent: Option<&Item>, is_in_fixed_width: bool) -> Style {
    let (widget, zoom) = (item.widget(), item.zoom);
    let side = |side: Option<Length>| -> Dimension {
        match side {
            _ if item.parent.is_none() => percent(1.0_f32),
            Some(Length::Pixels(pixels)) => length(pixels * zoom),
            Some(Length::Share(share)) => percent(share),
            None => auto(),
        }
    };
    let is_in_column = parent.and_then(panel_of).is_some_and(|panel| panel.direction == Direction::Column);
    let margin = if parent.is_some() { widget.margin * zoom } else { Vec2::ZERO };
    let fills_a_row = matches!(widget.kind, WidgetKind::Slider(_) | WidgetKind::Field | WidgetKind::Plot(_));
    let mut style = Style {
        size: Size { width: side(widget.size[0]), height: side(widget.size[1]) },
        min_size: Size { width: length(0.0_f32), height: length(0.0_f32) },
        max_size: Size { width: percent(1.0_f32), height: if parent.is_some() { auto() } else { percent(1.0_f32) } },
        margin: sides(margin, margin),
        // What is too high for a column scrolls.
        flex_shrink: f32::from(!is_in_column),
        flex_grow: f32::from(parent.is_some() && !is_in_column && fills_a_row && widget.size[0].is_none()),
        ..Style::DEFAULT
    };
    // With a small basis, such a widget shrinks before its row wraps.
    if style.flex_grow > 0.0 && is_in_fixed_width {
        style.flex_basis = length(7.0 * item.em);
    }
    if widget.kind == WidgetKind::Picture {
        let size = item.size_within(None);
        style.aspect_ratio = (widget.size[0].is_some() != widget.size[1].is_some()).then_some(size.x / size.y);
        style.align_self = parent.filter(|it| is_in_column && it.align.is_none()).map(|_| AlignItems::START);
    }
    match panel_of(item) {
        Some(panel) => holding(panel, item, style),
        None => style,
    }
}

fn holding(panel: Panel, item: &Item, outside: Style) -> Style {
    let (gap, padding) = (length(panel.gap * item.zoom), panel.padding * item.zoom);
    let share = item.align.map(Align::share).or(item.parent.is_none().then_some(0.0));
    let style = Style {
        gap: Size { width: gap, height: gap },
        padding: sides(padding, padding),
        overflow: Point { x: Overflow::Hidden, y: Overflow::Hidden },
        ..outside
    };
    match panel.direction {
        Direction::Column => Style {
            flex_direction: FlexDirection::Column,
            align_items: share.map_or(AlignItems::STRETCH, across),
            ..style
        },
        Direction::Row => Style {
            flex_wrap: FlexWrap::Wrap,
            justify_content: along(share.unwrap_or(0.0)),
            align_items: AlignItems::CENTER,
            align_content: AlignContent::START,
            ..style
        },
    }
}

fn sides<T: taffy::style_helpers::FromLength>(before: Vec2, after: Vec2) -> taffy::Rect<T> {
    taffy::Rect { left: length(before.x), top: length(before.y), right: length(after.x), bottom: length(after.y) }
}

/// `share` is 0, 0.5 or 1.
fn along(share: f32) -> AlignContent {
    [AlignContent::START, AlignContent::CENTER, AlignContent::END][(share * 2.0) as usize]
}

fn across(share: f32) -> AlignItems {
    [AlignItems::START, AlignItems::CENTER, AlignItems::END][(share * 2.0) as usize]
}
