//! Keeps track of texts: which of them face the camera, and which characters they lack. The world reads no files, so it
//! asks for fonts at the end of a frame, and gets them at the start of the next.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::scene::parts::Settings;
use crate::scene::vocabulary::text;
use crate::snapshot::shared;
use crate::text::{Font, Fonts, no_font_has};
use crate::world::core::{Change, Core, Cursor, NodeId};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Lettering {
    cursor: Cursor,
    /// The fallbacks that were found while the scene ran.
    #[serde(with = "shared")]
    found: Vec<Arc<Font>>,
    /// The characters to find fonts for, each with a node that shows it.
    wanted: BTreeMap<char, NodeId>,
    unfound: BTreeSet<char>,
    /// The nodes whose texts may have changed since they were last looked at.
    unchecked: BTreeSet<NodeId>,
    /// The nodes whose texts lack a character that is wanted.
    waiting: BTreeSet<NodeId>,
    billboards: BTreeSet<NodeId>,
}

fn texts(core: &Core, node: NodeId) -> impl Iterator<Item = (usize, &Settings)> {
    let shapes = core.nodes().get(node).into_iter().flat_map(|node| node.shapes());
    shapes.filter(|(.., shape)| shape.is_text).map(|(index, live, _)| (index, &live.part.settings))
}

impl Lettering {
    pub fn read_log(&mut self, core: &Core) {
        for change in core.log.changes.read(&mut self.cursor) {
            match *change {
                Change::Added(node) | Change::PartSet { node, .. } if texts(core, node).next().is_some() => {
                    self.unchecked.insert(node);
                }
                Change::Removed(node) => _ = self.billboards.remove(&node),
                _ => {}
            }
        }
    }

    pub fn fallbacks(&self, core: &Core) -> Vec<Arc<Font>> {
        let at_load = &core.scene.fallback_fonts;
        at_load.iter().chain(self.found.iter().filter(|font| !at_load.contains(font))).cloned().collect()
    }

    /// Gives the texts that have changed the fallbacks that they need.
    pub fn update(&mut self, core: &mut Core) {
        for node in std::mem::take(&mut self.unchecked) {
            let is_billboard = texts(core, node).any(|(_, settings)| settings.get(text::BILLBOARD));
            _ = if is_billboard { self.billboards.insert(node) } else { self.billboards.remove(&node) };
            let lacking = texts(core, node).filter(|(_, it)| !it.fonts().lacking(&it.get(text::VALUE)).is_empty());
            for (index, settings) in lacking.map(|(index, it)| (index, it.clone())).collect::<Vec<_>>() {
                let fonts = Fonts { own: settings.fonts().own.clone(), fallbacks: self.fallbacks(core) };
                if self.ask_for(core, node, &fonts, &settings.get(text::VALUE)) {
                    self.waiting.insert(node);
                }
                if fonts != *settings.fonts() {
                    core.set_fonts(node, index, fonts);
                }
            }
        }
    }

    /// Notes the characters that `fonts` lack for a node's `words`. Returns whether any of them will be sought.
    pub fn ask_for(&mut self, core: &Core, node: NodeId, fonts: &Fonts, words: &str) -> bool {
        let mut lacking = fonts.lacking(words);
        lacking.retain(|it| !self.unfound.contains(it) && !core.scene.unfound_characters.contains(it));
        self.wanted.extend(lacking.iter().map(|character| (*character, node)));
        !lacking.is_empty()
    }

    pub fn wanted(&self) -> Vec<char> {
        self.wanted.keys().copied().collect()
    }

    /// Takes the answer to [`wanted`](Self::wanted), and warns of what it leaves out.
    pub fn take_fonts(&mut self, core: &mut Core, fonts: Vec<Arc<Font>>) {
        for (character, node) in std::mem::take(&mut self.wanted) {
            if fonts.iter().all(|font| !font.has(character)) && core.nodes().exists(node) {
                self.unfound.insert(character);
                core.fault_at_node(no_font_has(character), node);
            }
        }
        self.found.extend(fonts);
        self.unchecked.append(&mut self.waiting);
    }

    /// Each text that faces the camera, as its node and its index among that node's parts.
    pub fn billboards(&self, core: &Core) -> Vec<(NodeId, usize)> {
        let enabled = self.billboards.iter().filter(|node| core.nodes().is_on(**node));
        let all = enabled.flat_map(|&node| texts(core, node).map(move |(index, settings)| (node, index, settings)));
        all.filter(|(.., settings)| settings.get(text::BILLBOARD)).map(|(node, index, _)| (node, index)).collect()
    }
}
