//! The overlay: where each widget lies, and which has the pointer and the focus. It is all in logical pixels, and
//! follows from the scene, its fonts and the inputs alone. So a replay lays out and clicks as its recording did.

mod editing;
mod face;
mod flexbox;
mod item;
mod keys;
mod layout;
mod plots;
mod pointer;
mod rect;

use std::collections::{BTreeMap, BTreeSet};

use glam::{UVec2, Vec2};
use serde::{Deserialize, Serialize};

use super::lettering::Lettering;
use crate::diagnostic::{Problem, Result};
use crate::scene::parts::widgets::Scale;
use crate::scene::parts::widgets::control_variable::{FOCUSED, VALUE};
use crate::scene::{PartKind, WidgetKind};
use crate::value::{Message, Modifiers, Text, Value};
use crate::world::core::{Change, Channel, Core, Cursor, Event, NodeId, Property};

pub use face::{Face, Words};
pub use item::Item;
pub use plots::Series;
pub use rect::Rect;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Overlay {
    cursors: [Cursor; 2],
    layout: layout::Layout,
    window: UVec2,
    /// Widgets have come or gone, so the layout must be built anew.
    is_stale: bool,
    /// The widgets whose own attributes have been set.
    edited: BTreeSet<NodeId>,
    /// Goes up whenever the overlay may look different.
    revision: u64,
    /// `None` while the pointer is outside the window.
    pointer: Option<Vec2>,
    hovered: Option<NodeId>,
    hold: Option<pointer::Hold>,
    focus: Option<Focus>,
    modifiers: Modifiers,
    /// The keys that went down for a control, and are still held.
    held_keys: Vec<Text>,
    /// The button that Enter or space holds down.
    button_under_key: Option<NodeId>,
    pub ties: BTreeMap<NodeId, Tie>,
    pub histories: BTreeMap<NodeId, Vec<Series>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Focus {
    node: NodeId,
    /// A key or `autofocus` put it there, and not a click.
    is_for_keys: bool,
    editor: editing::Editor,
}

/// The values of a control and of the property that it is tied to, when they last agreed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tie {
    pub own: Value,
    pub theirs: Value,
}

impl Overlay {
    pub fn read_log(&mut self, core: &Core) {
        let (changes, placed) =
            (core.log.changes.read(&mut self.cursors[0]), core.log.placed.read(&mut self.cursors[1]));
        let is_widget = |node: NodeId| core.nodes().get(node).is_some_and(|it| it.widget().is_some());
        for change in changes {
            match *change {
                Change::Added(node) if is_widget(node) => self.is_stale = true,
                Change::Removed(node) if is_widget(node) => {
                    self.is_stale = true;
                    self.ties.remove(&node);
                    self.histories.remove(&node);
                }
                Change::Reloaded => self.is_stale |= self.layout.has_widgets,
                Change::PartSet { node, kind: PartKind::Widget, .. } => _ = self.edited.insert(node),
                _ => {}
            }
        }
        if self.layout.has_widgets {
            for placed in placed.iter().filter(|it| !it.has_only_moved && is_widget(it.node)) {
                self.is_stale |= core.inherited(placed.node).is_shown != self.layout.find(placed.node).is_some();
                self.revision += 1;
            }
        }
    }

    /// Brings the layout up to date. Inherited attributes must be fresh.
    pub fn update(&mut self, core: &mut Core, lettering: &mut Lettering, window: UVec2) {
        if !self.is_in_use() {
            return;
        }
        self.is_stale |= std::mem::replace(&mut self.window, window) != window;
        let edited = std::mem::take(&mut self.edited);
        let outcome = if self.is_stale { None } else { self.layout.follow_edits(core, &edited) };
        if outcome.is_none() {
            self.build(core, lettering);
        }
        self.revision += u64::from(!edited.is_empty());
        edited.iter().filter_map(|node| self.layout.find(*node)).for_each(|item| item.ask_for_fonts(core, lettering));
        if self.layout.follow_values(core, lettering) {
            self.revision += 1;
        }
        if self.focused().is_none_or(|item| !item.is_usable(core)) {
            self.set_focus(core, None, false);
        }
        if self.hold.is_some_and(|hold| self.layout.find(hold.node).is_none_or(|item| !item.is_usable(core))) {
            self.let_go(core);
        }
        self.follow_field(core);
        if self.layout.follow_scrolls(core) || outcome != Some(layout::Moved::Nothing) {
            self.revision += 1;
            self.hover(core);
        }
    }

    fn build(&mut self, core: &mut Core, lettering: &mut Lettering) {
        let new = layout::Layout::build(core, lettering.fallbacks(core), self.window.as_vec2());
        let old = std::mem::replace(&mut self.layout, new);
        (self.is_stale, self.revision) = (false, self.revision + 1);
        self.layout.items.iter().for_each(|item| item.ask_for_fonts(core, lettering));
        let is_new = |item: &&Item| item.widget().has_autofocus && old.find(item.node).is_none();
        let newcomer = self.layout.usable_controls(core).find(is_new).map(|item| item.node);
        if newcomer.is_some() {
            self.set_focus(core, newcomer, true);
        }
    }

    /// New fonts may change the size of any text.
    pub fn forget_layout(&mut self) {
        self.is_stale |= self.layout.has_widgets;
    }

    pub fn give_focus(&mut self, core: &mut Core, node: NodeId) -> Result<()> {
        if self.layout.find(node).is_none_or(|item| !item.is_usable(core)) {
            let problem = Problem::new("this control cannot take the focus").hint("show it, and make it interactable");
            return Err(problem);
        }
        self.set_focus(core, Some(node), true);
        Ok(())
    }

    fn set_focus(&mut self, core: &mut Core, node: Option<NodeId>, is_for_keys: bool) {
        let focus = node.map(|node| {
            let editor = editing::Editor::selecting_all(&core[node].variables[VALUE].to_text());
            Focus { node, is_for_keys, editor }
        });
        let old = std::mem::replace(&mut self.focus, focus).map(|focus| focus.node);
        for (node, is_focused) in [(old, false), (node, true)] {
            if let Some(node) = node.filter(|node| core.nodes().exists(*node)) {
                core.show_variable(node, FOCUSED, Value::Bool(is_focused));
                self.revision += 1;
            }
        }
        if let Some(node) = node.filter(|_| is_for_keys) {
            self.reveal(core, node);
        }
    }

    /// Scrolls a widget into view, and returns the point where a click would take it.
    pub fn reveal(&mut self, core: &mut Core, node: NodeId) -> Option<Vec2> {
        self.layout.scroll_to(core, node);
        self.revision += 1;
        self.hover(core);
        let item = self.layout.find(node)?;
        let is_on_body = matches!(item.widget().kind, WidgetKind::Slider(_) | WidgetKind::Field);
        Some(if is_on_body { item.face().body.center() } else { item.rect.intersection(item.clip).center() })
    }

    fn set_value(&mut self, core: &mut Core, node: NodeId, value: Value) {
        if let Err(problem) = core.set(node, Property::Variable(VALUE), &value) {
            core.fault_at_node(problem, node);
        }
        self.revision += 1;
    }
}

/// False for a node that is gone.
fn is_button(core: &Core, node: NodeId) -> bool {
    core.nodes().get(node).and_then(|it| it.widget()).is_some_and(|it| it.kind == WidgetKind::Button)
}

fn tell(core: &mut Core, node: NodeId, message: Message) {
    core.mailbox.push(node, Channel::Message, Event { message, ..core.event() });
}

/// What the renderer, the window and other systems read.
impl Overlay {
    /// The widgets that are shown, from back to front. Parents come before their children.
    pub fn items(&self) -> &[Item] {
        &self.layout.items
    }

    pub fn item(&self, node: NodeId) -> Option<&Item> {
        self.layout.find(node)
    }

    pub fn is_in_use(&self) -> bool {
        self.is_stale || self.layout.has_widgets
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn pointer(&self) -> Option<Vec2> {
        self.pointer
    }

    pub fn hovered(&self) -> Option<NodeId> {
        self.hovered
    }

    pub fn held(&self) -> Option<NodeId> {
        self.hold.map(|hold| hold.node)
    }

    /// Whether the scene behind must do without the pointer.
    pub fn has_pointer(&self) -> bool {
        self.hovered.is_some() || self.hold.is_some()
    }

    pub fn focused(&self) -> Option<&Item> {
        self.layout.find(self.focus.as_ref()?.node)
    }

    /// A slider that is tied to a whole number moves in whole steps.
    pub fn scale_of(&self, item: &Item, written: Scale) -> Scale {
        let is_whole = self.ties.get(&item.node).is_some_and(|tie| matches!(tie.theirs, Value::Int(_)));
        Scale { step: written.step.or(is_whole.then_some(1.0)), ..written }
    }

    pub fn is_typing(&self) -> bool {
        self.focused().is_some_and(|item| item.widget().kind == WidgetKind::Field)
    }
}
