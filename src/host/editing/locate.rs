//! Finds the attribute in a file that an edit belongs in, or says why there is none.

use std::sync::Arc;

use super::Edit;
use crate::diagnostic::{Limits, Problem, Report, Result, SourceFile, Span, quoted};
use crate::expr::Syntax;
use crate::scene::vocabulary::{Kind, Tag, variable};
use crate::scene::{Builtin, Prototype};
use crate::source::{Element, Splice, parse};
use crate::value::{Color, Value};
use crate::world::{NodeId, Property, State};

/// An edit, with its place in a file and in the scene.
pub(super) struct Change {
    pub edit: Edit,
    pub file: Arc<SourceFile>,
    pub splice: Splice,
    /// The indices of the children that lead from the root to the node.
    pub ranks: Vec<u32>,
    pub property: Property,
    /// What the changed file must load to.
    pub value: Value,
}

/// What the file gives a property. `None` if it gives nothing, as for an inherited colour.
pub(super) fn loaded_value(node: &Prototype, property: Property) -> Option<Value> {
    match property {
        Property::Builtin(Builtin::Attribute(attribute)) => node.attributes.get(attribute),
        Property::Part(index, attribute) => node.parts.get(index)?.settings.value(attribute),
        Property::Variable(index) => Some(node.variables().get(index)?.initial.clone()),
        _ => None,
    }
}

/// `None` if the file has given the property another value since the edit. The later of the two counts.
pub(super) fn find(state: &State, edit: &Edit) -> Result<Option<Change>> {
    let id = state.require(&edit.node, NodeId::ROOT)?;
    let (node, property) = (&*state.node(id).prototype, state.inspected_property(id, &edit.name)?);
    let written = loaded_value(node, property);
    if written != edit.written && !edit.is_of_an_older_version {
        return Ok(None);
    }
    let ranks = ranks_of(state, id).ok_or_else(|| {
        Problem::new(format!("a script has created it from the template at {}", node.span)).hint("edit that by hand")
    })?;
    if let Some(binding) = node.binding_of(&edit.name) {
        return Err(from_an_expression(&binding.span));
    }
    let (file, limits) = (&node.span.file, &state.scene().limits);
    let document = parse(file.clone(), limits, &mut Report::default());
    let path = document.as_ref().map(|it| path_to(&it.elements, node.span.range().start)).unwrap_or_default();
    let own = path.last().ok_or_else(|| Problem::new("it has no element of its own").hint("add a `<scene>`"))?;
    refuse_if_shared(state, node, &path)?;
    let (element, name) = attribute_for(node, own, property)?;
    let kind = property.attribute().map(|attribute| attribute.kind);
    if let Some(old) = element.attribute(name) {
        let as_typed = convert(node, property, &Value::Text(old.value.text.clone()), limits).ok();
        let is_literal = |loaded: &Value| as_typed.as_ref() == Some(loaded) || spell(loaded, kind) == old.value.text;
        if !written.as_ref().is_some_and(is_literal) {
            return Err(from_an_expression(&file.span(old.value.locate(None))));
        }
    }
    let value = convert(node, property, &edit.after, limits)?;
    let splice = Splice::setting(&file.text, element, name, &spell(&value, kind))
        .ok_or_else(|| Problem::new(format!("the quotes of its tag at {} are unusual", node.span)))?;
    Ok(Some(Change { edit: edit.clone(), file: file.clone(), splice, ranks, property, value }))
}

fn from_an_expression(place: &Span) -> Problem {
    Problem::new(format!("it comes from the expression at {place}")).hint("edit that by hand")
}

/// `None` for a node that a script has created, and for those below it.
fn ranks_of(state: &State, id: NodeId) -> Option<Vec<u32>> {
    let ancestors = std::iter::successors(Some(id), |id| state.node(*id).parent).filter(|id| *id != NodeId::ROOT);
    let mut ranks = ancestors.map(|id| state.node(id).rank).collect::<Option<Vec<_>>>()?;
    ranks.reverse();
    Some(ranks)
}

/// The element whose name starts at `offset`, after all those around it. It is empty if there is none.
fn path_to(mut elements: &[Element], offset: usize) -> Vec<&Element> {
    let mut path = Vec::new();
    while let Some(element) = elements.iter().rfind(|element| element.name_range().start <= offset) {
        path.push(element);
        if element.name_range().start == offset {
            return path;
        }
        elements = &element.children;
    }
    Vec::new()
}

fn refuse_if_shared(state: &State, node: &Prototype, path: &[&Element]) -> Result<()> {
    if let Some(maker) = path.iter().rfind(|element| element.is("repeat") || element.is("template")) {
        let place = node.span.file.span(maker.name_range());
        let problem = Problem::new(format!("it comes from the `<{}>` at {place}, as all its copies do", maker.name));
        return Err(problem.hint("edit that by hand"));
    }
    match state.scene().root.subtree().into_iter().filter(|other| other.span.key() == node.span.key()).count() {
        ..=1 => Ok(()),
        count => Err(Problem::new(format!("the element at {} makes {count} nodes", node.span)).hint("edit it by hand")),
    }
}

/// The element that a property is written on, and the attribute's name.
fn attribute_for<'a>(node: &'a Prototype, own: &'a Element, property: Property) -> Result<(&'a Element, &'a str)> {
    let mut children = own.children.iter();
    match property {
        Property::Builtin(Builtin::Attribute(attribute)) => Ok((own, attribute.spec().name)),
        Property::Variable(index) => {
            let name = node.variables()[index].name.as_str();
            let declares_it = |child: &&Element| {
                [Tag::Scalar, Tag::Table, Tag::Matrix].iter().any(|tag| child.is(tag.spec().name))
                    && child.attribute("id").is_some_and(|id| id.value.text == name)
            };
            // A control's value and a component's parameter are attributes of the node's own element.
            Ok(children.find(declares_it).map_or((own, name), |child| (child, variable::VALUE.spec.name)))
        }
        Property::Part(index, attribute) => {
            let spec = node.parts[index].settings.spec;
            if own.is(spec.name) || index == 0 && own.is(Tag::Scene.spec().name) {
                return Ok((own, attribute.name));
            }
            let earlier = node.parts[..index].iter().filter(|part| part.settings.spec == spec).count();
            let element = children.filter(|child| child.is(spec.name)).nth(earlier);
            element.map(|element| (element, attribute.name)).ok_or_else(|| {
                Problem::new(format!("its `<{}>` comes from a template or a macro", spec.name))
                    .hint("edit that by hand")
            })
        }
        _ => Err(Problem::new("no attribute gives it")),
    }
}

fn convert(node: &Prototype, property: Property, value: &Value, limits: &Limits) -> Result<Value> {
    match (property, property.attribute()) {
        (Property::Variable(index), _) => node.variables()[index].convert(value, limits),
        (_, Some(attribute)) => attribute.kind.convert(value),
        _ => Err(Problem::new(format!("no attribute can be {}", quoted(value)))),
    }
}

/// A value as people would write it.
fn spell(value: &Value, kind: Option<Kind>) -> String {
    match value {
        Value::Color(color) if Color::from_bytes(color.to_bytes()) == *color => color.to_hex(),
        Value::Vector(scale) if kind == Some(Kind::Scale) && scale.min_element() == scale.max_element() => {
            Value::Number(scale.x).to_string()
        }
        Value::List(items) if items.iter().any(|item| matches!(item, Value::Text(_))) => {
            items.iter().map(Value::to_text).collect::<Vec<_>>().join(", ")
        }
        Value::Text(text) if kind.is_none_or(|kind| kind.syntax() != Syntax::Label) => text.replace('(', "\\("),
        _ => value.to_string(),
    }
}
