//! A name that a file defines or uses: an id, a template, a message and so on. `xml_names`, `scripts` and `cue_lines`
//! find them.

use std::ops::Range;

use crate::scene::id_key;
use crate::value::Text;
use crate::value::pattern::matches_name;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Category {
    /// A node, or a part with an id.
    Node,
    Template,
    Host,
    Log,
    Data,
    Constant,
    Variable,
    /// Its definitions are the handlers that wait for it.
    Message,
    /// An OSC address, defined as a message is.
    Address,
    Function,
    File,
}

pub struct Name {
    pub category: Category,
    pub range: Range<usize>,
    pub is_definition: bool,
    /// What it is compared by. A piece that is computed, as in `lamp{#i}`, has become `*`.
    key: Text,
}

impl Name {
    pub fn new(text: &str, category: Category, range: Range<usize>, is_definition: bool) -> Self {
        let (mut key, mut depth) = (String::new(), 0_usize);
        for character in text[range.clone()].chars() {
            match character {
                '{' | '(' => {
                    key.extend((depth == 0).then_some('*'));
                    depth += 1;
                }
                '}' | ')' if depth > 0 => depth -= 1,
                _ => key.extend((depth == 0).then_some(character)),
            }
        }
        Self { category, range, is_definition, key: id_key(&key) }
    }

    pub fn is_computed(&self) -> bool {
        self.key.contains('*')
    }

    /// A `use` copies a node or a template, and its copy has that id.
    pub fn matches(&self, other: &Self) -> bool {
        let group = |name: &Self| if name.category == Category::Template { Category::Node } else { name.category };
        let covers = |pattern: &Self, name: &Self| pattern.key != "*" && matches_name(&pattern.key, &name.key);
        group(self) == group(other)
            && (self.range == other.range && self.key == other.key || covers(self, other) || covers(other, self))
    }
}

/// The names in a value such as `parts.xml:#lamp`, `#left/lamp` or `ring 3`.
pub fn pieces(text: &str, category: Category, is_definition: bool, value: Range<usize>) -> Vec<Name> {
    let written = &text[value.clone()];
    let name = |category, within: Range<usize>| {
        Name::new(text, category, value.start + within.start..value.start + within.end, is_definition)
    };
    let after_hash = usize::from(written.starts_with('#'));
    match category {
        Category::Template if let Some(colon) = written.find(":#") => {
            vec![name(Category::File, 0..colon), name(category, colon + 2..written.len())]
        }
        Category::File if after_hash == 1 => vec![name(Category::Node, 1..written.len())],
        Category::Message if !written.contains(['(', '{']) => {
            vec![name(category, 0..written.find(' ').unwrap_or(written.len()))]
        }
        Category::Node if !is_definition => {
            let starts = [after_hash].into_iter().chain(written.match_indices('/').map(|(at, _)| at + 1));
            let piece = |start: usize| start..written[start..].find(['/', '@']).map_or(written.len(), |at| start + at);
            starts.map(|start| name(category, piece(start))).collect()
        }
        Category::Template | Category::Host if !is_definition => vec![name(category, after_hash..written.len())],
        _ => vec![name(category, 0..written.len())],
    }
}
