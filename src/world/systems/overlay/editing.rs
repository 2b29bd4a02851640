//! Typing in a field: the caret, the selection, and where in the line they lie.

use std::ops::Range;

use glam::Vec2;
use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;

use super::{Item, Overlay, Rect, Words, tell};
use crate::diagnostic::{Problem, Result};
use crate::scene::WidgetKind;
use crate::scene::parts::widgets::control_variable::VALUE;
use crate::text::{Grapheme, MOST_CHARACTERS, on_one_line};
use crate::value::{Message, Text, Value};
use crate::world::core::{Core, NodeId};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Editor {
    /// The text that the offsets are in. A script may set another.
    text: Text,
    caret: usize,
    /// The other end of the selection.
    anchor: usize,
    /// How far a line that is too long has slid to the left.
    slide: f32,
    /// Something has been typed since the last Enter.
    is_draft: bool,
    /// The frame and the offset of the last click.
    last_click: Option<(u64, usize)>,
}

/// A field's line, as it lies in the window.
pub struct Entry {
    pub words: Words,
    /// The line shows only within this.
    pub area: Rect,
    /// The x of the caret. `None` without the focus.
    pub caret: Option<f32>,
    /// The stretches of x that are selected. Text of mixed direction may have several.
    pub selected: Vec<[f32; 2]>,
}

impl Editor {
    pub fn selecting_all(text: &Text) -> Self {
        Self { text: text.clone(), caret: text.len(), ..Self::default() }
    }

    fn selection(&self) -> Range<usize> {
        self.caret.min(self.anchor)..self.caret.max(self.anchor)
    }

    /// The offset that lies one grapheme or word on from the caret, or back.
    fn neighbour(&self, is_onwards: bool, is_by_word: bool) -> usize {
        let units: Vec<_> = match is_by_word {
            true => self.text.unicode_word_indices().collect(),
            false => self.text.grapheme_indices(true).collect(),
        };
        match is_onwards {
            true => units.iter().map(|(at, it)| at + it.len()).find(|end| *end > self.caret).unwrap_or(self.text.len()),
            false => units.iter().map(|(at, _)| *at).rfind(|start| *start < self.caret).unwrap_or(0),
        }
    }

    fn move_to(&mut self, caret: usize, is_selecting: bool) {
        self.caret = self.text.floor_char_boundary(caret);
        self.anchor = if is_selecting { self.anchor } else { self.caret };
    }

    fn replace_selection(&mut self, new: &str) -> Result<()> {
        let (before, after) = (&self.text[..self.selection().start], &self.text[self.selection().end..]);
        let text = Text::from([before, new, after].concat());
        if !new.is_empty() && text.chars().nth(MOST_CHARACTERS).is_some() {
            return Err(Problem::new(format!("a field holds {MOST_CHARACTERS} characters at most")));
        }
        let caret = before.len() + new.len();
        (self.text, self.caret, self.anchor, self.is_draft) = (text, caret, caret, true);
        Ok(())
    }
}

/// The part of a field's value that it shows.
fn shown(text: &str) -> String {
    on_one_line(&text[..text.char_indices().nth(MOST_CHARACTERS).map_or(text.len(), |(at, _)| at)])
}

impl Item {
    pub(super) fn typed(&self) -> Text {
        if self.widget().kind == WidgetKind::Field { shown(&self.value.to_text()).into() } else { Text::default() }
    }

    /// A field's line, slid by `slide`, and the place of each of its graphemes.
    fn line(&self, text: &str, slide: f32) -> (Entry, Vec<Grapheme>) {
        let (text, body) = (shown(text), self.face().body);
        let (mut words, area) = (self.words(&text, self.em, None), body.grown(Vec2::X * -0.45 * self.em));
        let (line, size) = (&words.block.lines[0], words.area.size());
        let left = area.min.x - slide + if line.is_rtl { (area.size().x - size.x).max(0.0) } else { 0.0 };
        let mut graphemes = line.graphemes(&text);
        graphemes.iter_mut().flat_map(|(_, ends)| ends).for_each(|x| *x = left + *x * self.em);
        words.area = Rect::at(Vec2::new(left, body.center().y - size.y / 2.0), size);
        (Entry { words, area, caret: None, selected: Vec::new() }, graphemes)
    }

    fn entry(&self, editor: &Editor) -> Entry {
        let (entry, graphemes) = self.line(&editor.text, editor.slide);
        let before = graphemes.iter().rfind(|(bytes, _)| bytes.end <= editor.caret).map(|(_, [_, end])| *end);
        let caret = before.or(graphemes.first().map(|(_, [start, _])| *start)).unwrap_or(entry.words.area.min.x);
        let selected = graphemes.iter().filter(|(bytes, _)| editor.selection().contains(&bytes.start));
        Entry { caret: Some(caret), selected: selected.map(|(_, [a, b])| [a.min(*b), a.max(*b)]).collect(), ..entry }
    }
}

impl Overlay {
    /// The field that has the focus, with an editor that is up to date with its value.
    fn field(&mut self, core: &Core) -> Option<(&Item, &mut Editor)> {
        let focus = self.focus.as_mut()?;
        let item =
            self.layout.find(focus.node).filter(|it| it.widget().kind == WidgetKind::Field && it.is_usable(core))?;
        let text = core[item.node].variables[VALUE].to_text();
        if focus.editor.text != text {
            focus.editor = Editor { anchor: text.len(), ..Editor::selecting_all(&text) };
        }
        Some((item, &mut focus.editor))
    }

    /// Slides the line of the focused field, to keep its caret in sight.
    pub(super) fn follow_field(&mut self, core: &Core) -> Option<()> {
        let (item, editor) = self.field(core)?;
        let Entry { words, area, caret, .. } = item.entry(editor);
        let beyond = caret? - caret?.clamp(area.min.x, area.max.x.max(area.min.x));
        editor.slide = (editor.slide + beyond).min(words.area.size().x - area.size().x).max(0.0);
        Some(())
    }

    pub(super) fn type_key(&mut self, core: &mut Core, node: NodeId, key: &str) {
        let (is_shifted, is_command) = (self.modifiers.has_shift(), self.modifiers.is_command());
        let Some((item, editor)) = self.field(core) else { return };
        let is_onwards = match key {
            "left" | "right" => (key == "right") != item.line(&editor.text, 0.0).0.words.block.lines[0].is_rtl,
            _ => key == "delete",
        };
        let (selection, mut typed) = (editor.selection(), None);
        match key {
            "enter" => {
                editor.is_draft = false;
                tell(core, node, Message::new("submit", [Value::Text(editor.text.clone())]));
            }
            "left" | "right" if !is_shifted && !selection.is_empty() => {
                editor.move_to(if is_onwards { selection.end } else { selection.start }, false)
            }
            "left" | "right" => editor.move_to(editor.neighbour(is_onwards, is_command), is_shifted),
            "home" | "up" => editor.move_to(0, is_shifted),
            "end" | "down" => editor.move_to(usize::MAX, is_shifted),
            "backspace" | "delete" => {
                if selection.is_empty() {
                    editor.move_to(editor.neighbour(is_onwards, is_command), true);
                }
                typed = Some("");
            }
            "a" if is_command => (editor.anchor, editor.caret) = (0, editor.text.len()),
            "space" => typed = Some(" "),
            _ => typed = Some(key).filter(|_| !is_command && key.chars().count() == 1),
        }
        if let Some(Err(problem)) = typed.map(|text| self.insert(core, text)) {
            core.warn_of_input(|_| problem);
        }
        self.revision += 1;
    }

    /// Puts text in the place of the selection. A field has one line, so line breaks and tabs become spaces.
    pub fn insert(&mut self, core: &mut Core, text: &str) -> Result<()> {
        let unfocused = || Problem::new("no field has the focus, so nothing is pasted").hint("click in one first");
        let (item, editor) = self.field(core).ok_or_else(unfocused)?;
        let lines: Vec<_> = text.lines().map(|line| on_one_line(line).replace('\t', " ")).collect();
        editor.replace_selection(&lines.join(" ").replace(char::is_control, ""))?;
        let (node, text) = (item.node, editor.text.clone());
        self.set_value(core, node, Value::Text(text));
        Ok(())
    }

    /// Puts the caret at the pointer. Returns `None` for a double click, which selects a word.
    pub(super) fn click_in_field(&mut self, core: &Core, point: Vec2) -> Option<()> {
        const DOUBLE_CLICK_FRAMES: u64 = 24;
        let (is_shifted, frame) = (self.modifiers.has_shift(), core.clock.frame);
        self.select_to(core, point)?;
        let (_, editor) = self.field(core)?;
        editor.move_to(editor.caret, is_shifted);
        let last = editor.last_click.replace((frame, editor.caret));
        if last.is_none_or(|(then, offset)| frame - then > DOUBLE_CLICK_FRAMES || offset != editor.caret) {
            return Some(());
        }
        let (start, word) = editor.text.unicode_word_indices().take_while(|(at, _)| *at <= editor.caret).last()?;
        (editor.anchor, editor.caret) = (start, start + word.len());
        None
    }

    /// Moves the caret to the gap between graphemes that is nearest to a point, and leaves the anchor.
    pub(super) fn select_to(&mut self, core: &Core, point: Vec2) -> Option<()> {
        let (item, editor) = self.field(core)?;
        let (_, graphemes) = item.line(&editor.text, editor.slide);
        let gaps = graphemes.iter().flat_map(|(bytes, [start, end])| [(bytes.start, start), (bytes.end, end)]);
        let nearest = gaps.min_by(|a, b| (a.1 - point.x).abs().total_cmp(&(b.1 - point.x).abs()));
        editor.move_to(nearest.map_or(0, |(offset, _)| offset), true);
        self.revision += 1;
        Some(())
    }

    fn editor_of(&self, node: NodeId) -> Option<&Editor> {
        self.focus.as_ref().filter(|focus| focus.node == node).map(|focus| &focus.editor)
    }

    pub fn entry(&self, item: &Item) -> Entry {
        self.editor_of(item.node).map_or_else(|| item.line(&item.typed(), 0.0).0, |editor| item.entry(editor))
    }

    /// Whether someone is in the middle of typing in this field.
    pub fn has_draft(&self, node: NodeId) -> bool {
        self.editor_of(node).is_some_and(|editor| editor.is_draft)
    }

    pub fn selected_text(&self) -> &str {
        self.focus.as_ref().filter(|_| self.is_typing()).map_or("", |it| &it.editor.text[it.editor.selection()])
    }
}
