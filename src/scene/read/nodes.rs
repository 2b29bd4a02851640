//! Reads nodes and templates, and gathers the top level of every file under one root.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::Reader;
use super::attributes::{When, needs};
use crate::diagnostic::{Problem, Span, quoted};
use crate::expand::{Expanded, Role, Site};
use crate::scene::attributes::NODE_ATTRIBUTES;
use crate::scene::parts::Settings;
use crate::scene::vocabulary::{AttributeSpec, ElementSpec, ID, Tag, scene};
use crate::scene::{
    Action, Attributes, Body, BodyRule, Formula, Logic, NodeAttribute, Part, Place, Prototype, Step, VariableSpec,
    id_key,
};
use crate::source::Element;
use crate::value::Text;

/// A node that is still being read.
pub struct Draft {
    pub id: Text,
    pub is_root: bool,
    pub span: Span,
    pub attributes: Attributes,
    pub parts: SmallVec<[Arc<Part>; 2]>,
    pub logic: Option<Logic>,
    pub children: Vec<Arc<Prototype>>,
    children_before: SmallVec<[u32; 4]>,
    content: FxHasher,
}

impl Draft {
    fn new(span: Span) -> Self {
        let (id, attributes, children_before) = Default::default();
        Self {
            id,
            is_root: false,
            span,
            attributes,
            parts: SmallVec::new(),
            logic: None,
            children: Vec::new(),
            children_before,
            content: FxHasher::default(),
        }
    }

    pub fn logic(&mut self) -> &mut Logic {
        self.logic.get_or_insert_default()
    }

    fn assign_together(&mut self, written: &[(&'static AttributeSpec, Formula)]) {
        let goes_first =
            |(spec, formula): &&(&AttributeSpec, Formula)| BodyRule::goes_first(spec, formula.expr.constant());
        let in_order = written.iter().filter(goes_first).chain(written.iter().filter(|it| !goes_first(it)));
        in_order.for_each(|(spec, formula)| self.assign(spec, formula));
    }

    fn assign(&mut self, spec: &'static AttributeSpec, formula: &Formula) {
        match (NodeAttribute::of(spec), formula.expr.constant()) {
            // The value is converted already, so it cannot be refused.
            (Some(attribute), Some(value)) => _ = self.attributes.set(attribute, Some(value)),
            (Some(_), None) => {
                self.logic().setup.push(Action::assign(Place::Node, [(spec, formula.clone())], &formula.span))
            }
            (None, _) => self.id = formula.fixed_text().unwrap_or_default(),
        }
    }

    fn finish(mut self) -> Prototype {
        if let Some(logic) = &mut self.logic {
            declare_counters(logic);
        }
        self.attributes.position.to_array().map(f64::to_bits).hash(&mut self.content);
        self.children.iter().for_each(|child| child.fingerprint.hash(&mut self.content));
        let Self { id, span, attributes, parts, logic, children, children_before, content, .. } = self;
        Prototype {
            id,
            span,
            attributes,
            parts,
            children_before,
            logic: logic.map(Arc::new),
            operand_of: None,
            children: children.into(),
            fingerprint: content.finish(),
        }
    }
}

impl<'a> Reader<'a, '_> {
    /// Every `<scene>` merges into the root, and whatever else stands at the top of a file is held by it.
    pub(super) fn root(&mut self, top_level: &[Expanded<'a>], start: Span) -> Option<Prototype> {
        let spec = Tag::Scene.spec();
        let mut root = Draft { is_root: true, ..Draft::new(start) };
        // The environment comes first among the root's parts, but is known only at the end.
        root.parts.push(Arc::new(Part::new(Settings::new(self.environment.spec)).ok()?));
        root.children_before.push(0);
        let mut has_scene = false;
        for element in top_level {
            if element.site.element.is(spec.name) {
                (has_scene, root.span) = (true, element.site.span());
                self.read_scene_attributes(element, &mut root);
                self.fill(spec, &element.children, &mut root);
            } else {
                self.fill(spec, std::slice::from_ref(element), &mut root);
            }
        }
        let has_own_root = !has_scene && root.children.iter().any(|child| child.id == "root");
        if root.id.is_empty() && !has_own_root {
            root.id = "root".into();
        }
        root.parts[0] = Arc::new(Part::new(self.environment.clone()).ok()?);
        let root = root.finish();
        top_level.last().inspect(|element| self.charge_for(&root, &element.site));
        Some(root)
    }

    fn charge_for(&mut self, node: &Prototype, site: &Site) {
        let weight = node.starting_weight();
        self.node_bytes += self.charge(site, weight).map_or(0, |()| weight);
    }

    fn read_scene_attributes(&mut self, scene: &Expanded<'a>, root: &mut Draft) {
        let (fields, _) = self.sound_fields(Tag::Scene.spec(), &scene.site, When::Start);
        let (own, settings): (Vec<_>, Vec<_>) =
            fields.written.iter().cloned().partition(|(spec, _)| NODE_ATTRIBUTES.contains(spec));
        root.assign_together(&own);
        for (spec, formula) in &settings {
            match formula.expr.constant() {
                _ if spec.is(scene::LISTEN) => self.listen = self.port(&scene.site, &fields, spec),
                Some(value) => _ = self.environment.set(spec, Some(value)),
                None => {
                    root.logic().setup.push(Action::assign(Place::PartAt(0), [(*spec, formula.clone())], &formula.span))
                }
            }
        }
    }

    pub(super) fn node(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Prototype {
        let mut draft = Draft::new(element.site.span());
        let (fields, _) = self.sound_fields(spec, &element.site, When::Start);
        draft.assign_together(&fields.written);
        hash_attributes(element.site.element, &mut draft.content);
        if let Role::Copy(site) = &element.role {
            let read = |attribute: &crate::source::Attribute| {
                let known = spec.attribute(&attribute.name)?;
                Some((known, self.formula(site, known, attribute, When::Start)?))
            };
            draft.assign_together(&site.element.attributes.iter().filter_map(read).collect::<Vec<_>>());
            hash_attributes(site.element, &mut draft.content);
            draft.span = site.span();
        }
        self.fill(spec, &element.children, &mut draft);
        let mut node = draft.finish();
        self.charge_for(&node, &element.site);
        node.attributes.share_with(&self.shared.attributes);
        self.shared.attributes = node.attributes.clone();
        if let Some(logic) = node.logic.as_mut().filter(|_| element.site.is_repeated()) {
            let last = self.shared.logic.entry(element.site.element).or_insert_with(|| logic.clone());
            if last.is_same_as(logic) {
                *logic = last.clone();
            }
        }
        node
    }

    fn fill(&mut self, parent: &ElementSpec, children: &[Expanded<'a>], draft: &mut Draft) {
        for (spec, child) in self.children(parent, children) {
            if self.context.report.passed_a_limit() {
                return;
            }
            match spec.tag {
                Tag::Template if !matches!(child.role, Role::Copy(_)) => _ = self.template(spec, child),
                Tag::Node | Tag::Template => draft.children.push(Arc::new(self.node(spec, child))),
                _ => {
                    hash_subtree(child.site.element, &mut draft.content);
                    self.fit(spec, child, draft);
                    draft.children_before.resize(draft.parts.len(), draft.children.len() as u32);
                }
            }
        }
    }

    fn fit(&mut self, spec: &'static ElementSpec, child: &Expanded<'a>, draft: &mut Draft) -> Option<()> {
        match spec.tag {
            Tag::Scalar | Tag::Table => self.variable(spec, child, draft),
            Tag::Animate => self.animate(spec, child, draft),
            Tag::Interpolator => self.interpolator(spec, child, None, draft),
            Tag::On => self.on(spec, child, draft),
            Tag::Rhai => self.library(spec, child),
            Tag::Host => self.host(spec, child),
            Tag::Log => self.log(spec, child),
            Tag::Environment => self.leniently(|reader| reader.configure(spec, child)),
            Tag::Navigation => self.navigation(spec, child),
            Tag::Csg => self.csg(spec, child, draft),
            Tag::User | Tag::Viewpoints => {
                self.fields(spec, &child.site, When::Load);
                self.leniently(|reader| reader.fill(spec, &child.children, draft));
                Some(())
            }
            Tag::Script
            | Tag::InitializationScript
            | Tag::TerminationScript
            | Tag::RenderingScript
            | Tag::AliasScript => {
                let handlers = self.script(spec, child);
                handlers.into_iter().for_each(|handler| draft.logic().handlers.push(handler));
                Some(())
            }
            _ => self.part(spec, child, draft),
        }
    }

    /// A `<csg>` is a shape of its node, and its operands are children of that node.
    fn csg(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>, draft: &mut Draft) -> Option<()> {
        self.part(spec, element, draft)?;
        draft.children_before.resize(draft.parts.len(), draft.children.len() as u32);
        let operand_of = Some(draft.parts.len() as u32 - 1);
        for (spec, child) in self.children(spec, &element.children) {
            let operand = match spec.tag {
                Tag::Template if !matches!(child.role, Role::Copy(_)) => {
                    self.template(spec, child);
                    continue;
                }
                Tag::Node | Tag::Template => self.node(spec, child),
                _ if spec.is_shape() => {
                    let mut holder = Draft::new(child.site.span());
                    self.fill(Tag::Node.spec(), std::slice::from_ref(child), &mut holder);
                    holder.id = holder.parts.first().map(|part| part.settings.id.clone()).unwrap_or_default();
                    holder.finish()
                }
                _ => continue,
            };
            if operand.subtree().iter().flat_map(|node| &node.parts).any(|part| part.settings.assets().shader.is_some())
            {
                let problem = Problem::new("a shader has no effect on an operand").hint("put it in the `<csg>` itself");
                self.context.warn(&child.site, problem, child.site.span());
            }
            draft.children.push(Arc::new(Prototype { operand_of, ..operand }));
        }
        Some(())
    }

    fn template(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Option<()> {
        let site = &element.site;
        let id = self.or_refuse(site, site.span(), site.element.attribute(ID.name).ok_or_else(|| needs(spec, &ID)))?;
        let (id, template) = match &element.role {
            Role::Awaiting(constant) => {
                let problem = Problem::new(format!(
                    "this template needs the constant {}, which only `use` can give",
                    quoted(constant)
                ));
                let fixed_id =
                    self.context.parse(site, &id.value.text, crate::expr::Syntax::Text).ok()?.constant()?.to_text();
                (fixed_id, Err(problem.hint("make it a variable, which `create` can set")))
            }
            _ => {
                let prototype = self.node(spec, element);
                (prototype.id.clone(), Ok(Arc::new(prototype)))
            }
        };
        self.templates.entry(id_key(&id)).or_insert(template);
        Some(())
    }
}

fn declare_counters(logic: &mut Logic) {
    let mut counters = Vec::new();
    for handler in logic.every_handler() {
        let Body::Steps(steps) = &handler.body else { continue };
        Step::visit(steps, &mut |step| {
            if let Step::Repeat { counter, .. } = step
                && let Some(name) = counter.fixed_text()
            {
                counters.push(VariableSpec::counter(name));
            }
        });
    }
    counters.into_iter().for_each(|counter| _ = logic.variables.declare(counter));
}

fn hash_attributes(element: &Element, hasher: &mut FxHasher) {
    element.attributes.iter().for_each(|attribute| (&attribute.name, &attribute.value.text).hash(hasher));
}

fn hash_subtree(element: &Element, hasher: &mut FxHasher) {
    // Enough to tell siblings apart, without reading a long mesh again for every copy.
    const MOST_CHILDREN: usize = 4;
    (&element.name, element.text.as_ref().map(|text| &text.text)).hash(hasher);
    hash_attributes(element, hasher);
    element.children.iter().take(MOST_CHILDREN).for_each(|child| hash_subtree(child, hasher));
}
