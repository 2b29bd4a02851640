//! Every element and attribute, with its type, default and help. Checks, suggestions, the XSD and the reference
//! manual all come from here.
//!
//! Each element is declared once with the macros in [`declare`], and has one line in the list in [`elements`].

mod actions;
mod attribute;
pub(super) mod declare;
mod elements;
mod kind;
pub mod manual;
pub mod meaningless;
mod nodes;
mod numbering;
mod rig;
mod scripts;
mod setup;
mod time;
mod types;
mod unknown;
pub mod xsd;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub use actions::{assignment, message, osc_types, setter, table_item, viewpoint_choice, words};
pub use attribute::{AttributeSpec, ID, Key, Need};
pub(super) use declare::{attributes, choice, element};
pub use elements::*;
pub use kind::{Kind, is_in_reach};
pub use nodes::{KeyElement, NODE_CHILDREN, variable};
pub use scripts::{StateTest, TargetType, TriggerType, condition, guard};
pub use setup::{Format, VcFormat, host_id, spatializer};
pub use time::RowOrder;
pub use types::{AttributeType, Choice, ToValue};
use unknown::UNSUPPORTED;

use super::parts::appearance::MATERIAL_CHILDREN;
pub use super::parts::appearance::{channels, glsl, look};
pub use super::parts::environments::scene_settings;
pub use super::parts::passes::{filtering, origin, storage, tiling};
use super::parts::shapes::SHAPES;
use super::parts::widgets::WIDGETS;

#[derive(Debug)]
pub struct ElementSpec {
    pub tag: Tag,
    pub name: &'static str,
    pub help: &'static str,
    /// In groups, so that the manual can list a shared group once.
    attributes: &'static [&'static [&'static AttributeSpec]],
    children: &'static [&'static [Tag]],
    /// Beside its `children`, it holds every part that a node can.
    holds_parts: bool,
    /// Attributes that VC or a planned feature gives it, which have no effect here.
    inert: &'static [&'static str],
    /// Other names of some of its attributes, each before the usual one.
    spellings: &'static [(&'static str, &'static str)],
    /// Outside VC's dialect it is reported and skipped.
    pub needs_dialect: bool,
    pub holds_text: bool,
    pub is_one_per_node: bool,
}

/// The builder methods that may follow an [`element!`].
impl ElementSpec {
    pub(super) const fn new(
        tag: Tag,
        name: &'static str,
        help: &'static str,
        attributes: &'static [&'static [&'static AttributeSpec]],
    ) -> Self {
        Self {
            tag,
            name,
            help: help.trim_ascii_start(),
            attributes,
            children: &[],
            holds_parts: false,
            inert: &[],
            spellings: &[],
            needs_dialect: false,
            holds_text: false,
            is_one_per_node: false,
        }
    }

    pub(super) const fn holding(self, children: &'static [&'static [Tag]]) -> Self {
        Self { children, ..self }
    }

    pub(super) const fn holding_parts(self) -> Self {
        Self { holds_parts: true, ..self }
    }

    pub(super) const fn ignoring(self, inert: &'static [&'static str]) -> Self {
        Self { inert, ..self }
    }

    pub(super) const fn also_spelt(self, spellings: &'static [(&'static str, &'static str)]) -> Self {
        Self { spellings, ..self }
    }

    pub(super) const fn only_in_dialect(self) -> Self {
        Self { needs_dialect: true, ..self }
    }

    pub(super) const fn with_text(self) -> Self {
        Self { holds_text: true, ..self }
    }

    pub(super) const fn one_per_node(self) -> Self {
        Self { is_one_per_node: true, ..self }
    }
}

impl ElementSpec {
    /// In the order of their tags.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        ELEMENTS.iter()
    }

    /// Resolves a name from a scene or a script, in any case.
    pub fn find(name: &str) -> Option<&'static Self> {
        static BY_NAME: LazyLock<FxHashMap<&str, &ElementSpec>> =
            LazyLock::new(|| ElementSpec::all().map(|spec| (spec.name, spec)).collect());
        BY_NAME.get(name).copied().or_else(|| Self::all().find(|spec| spec.name.eq_ignore_ascii_case(name)))
    }

    pub fn attributes(&self) -> impl Iterator<Item = &'static AttributeSpec> + use<> {
        self.attributes.iter().copied().flatten().copied()
    }

    pub fn required_attributes(&self) -> &'static [&'static AttributeSpec] {
        static BY_TAG: LazyLock<Vec<Vec<&AttributeSpec>>> = LazyLock::new(|| {
            ElementSpec::all().map(|spec| spec.attributes().filter(|it| it.need == Need::Required).collect()).collect()
        });
        &BY_TAG[self.tag as usize]
    }

    /// Resolves a name from a scene or a script, in any case. Every element has an `id`.
    pub fn attribute(&self, name: &str) -> Option<&'static AttributeSpec> {
        let named = |name: &str| {
            let is_named = |it: &&AttributeSpec| it.name.eq_ignore_ascii_case(name);
            let own = self.attributes.iter().find_map(|group| group.iter().copied().find(is_named));
            own.or(Some(&ID).filter(is_named))
        };
        named(name).or_else(|| named(self.spellings.iter().find(|(other, _)| other.eq_ignore_ascii_case(name))?.1))
    }

    pub fn children(&self) -> impl Iterator<Item = &'static Self> + use<> {
        // The manual and the schema list transformations before the other parts.
        let others = Self::all().map(|spec| spec.tag).filter(|tag| tag.is_node_part() && *tag != Tag::Transformation);
        let parts = self.holds_parts.then(|| [Tag::Transformation].into_iter().chain(others));
        self.children.iter().copied().flatten().copied().chain(parts.into_iter().flatten()).map(Tag::spec)
    }

    pub fn can_hold(&self, child: &Self) -> bool {
        self.children.iter().any(|tags| tags.contains(&child.tag)) || self.holds_parts && child.tag.is_node_part()
    }

    pub fn is_shape(&self) -> bool {
        SHAPES.contains(&self.tag)
    }

    pub fn is_widget(&self) -> bool {
        WIDGETS.contains(&self.tag)
    }

    pub fn is_macro(&self) -> bool {
        MACROS.contains(&self.tag)
    }

    pub fn is_action(&self) -> bool {
        ACTIONS.contains(&self.tag)
    }

    /// Whether it is an action that sends to a host.
    pub fn is_for_hosts(&self) -> bool {
        matches!(self.tag, Tag::SendMessageUdp | Tag::ForwardMessageUdp)
    }

    /// Whether it may stand inside a setter, to say what changes.
    pub fn can_be_set(&self) -> bool {
        use Tag::{Color, Environment, Material, Node, Particle, Tabparticle, User, Viewpoints, Windows};
        self.tag.part_kind().is_some()
            && !self.is_widget()
            && !matches!(self.tag, Tag::View | Tag::Texture | Tag::Effect | Tag::FboStorage | Tag::FbDisplay)
            || MATERIAL_CHILDREN.contains(&self.tag)
            || matches!(
                self.tag,
                Node | Tabparticle | Particle | Color | Material | User | Viewpoints | Environment | Windows
            )
    }
}

impl PartialEq for ElementSpec {
    fn eq(&self, other: &Self) -> bool {
        self.tag == other.tag
    }
}

impl Tag {
    pub fn spec(self) -> &'static ElementSpec {
        &ELEMENTS[self as usize]
    }

    /// Whether it is a part that is written directly inside a node. Shapes and widgets have lists of their own.
    fn is_node_part(self) -> bool {
        use PartKind::{Effect, Environment, Lens, Shape, Timing, View, Widget};
        !matches!(self.part_kind(), None | Some(Shape | Widget | View | Effect | Lens | Timing | Environment))
            && self != Self::Video
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_consistent() {
        for element in ElementSpec::all() {
            assert_eq!(ElementSpec::all().filter(|other| other.name == element.name).count(), 1, "{}", element.name);
            assert_eq!(format!("{:?}", element.tag).to_lowercase(), element.name.replace('_', "").to_lowercase());
            for child in ElementSpec::all() {
                let count = element.children().filter(|other| *other == child).count();
                assert_eq!(count, usize::from(element.can_hold(child)), "<{}> in <{}>", child.name, element.name);
            }
            for attribute in element.attributes() {
                let has_default = matches!(attribute.need, Need::Default(_));
                assert_eq!(attribute.default_value().is_some(), has_default, "{} {}", element.name, attribute.name);
                assert_eq!(element.attributes().filter(|other| other.name == attribute.name).count(), 1);
            }
        }
        assert!(UNSUPPORTED.iter().flat_map(|(_, names)| *names).all(|name| ElementSpec::find(name).is_none()));
        assert!(MACROS.iter().map(|tag| tag.spec().name).eq(crate::expand::MACROS));
    }
}
