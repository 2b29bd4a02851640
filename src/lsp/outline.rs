//! A file's outline: its nodes, handlers and whatever has an id, nested as they are written.

use serde_json::{Value as Json, json};

use super::document::Document;
use super::markup::Element;
use super::names::Category;
use crate::scene::vocabulary::Tag;

/// The protocol's numbers for kinds of symbol.
mod kind {
    pub const MODULE: u8 = 2;
    pub const CLASS: u8 = 5;
    pub const FUNCTION: u8 = 12;
    pub const VARIABLE: u8 = 13;
    pub const CONSTANT: u8 = 14;
    pub const OBJECT: u8 = 19;
    pub const EVENT: u8 = 24;
}

pub fn symbols(document: &Document) -> Json {
    let elements = &document.markup().elements;
    // Each element's symbols, the last first. The final list is that of the file.
    let mut inside = vec![Vec::new(); elements.len() + 1];
    for name in document.names().iter().rev().filter(|it| it.is_definition && it.category == Category::Function) {
        let (holder, range) =
            (elements.partition_point(|it| it.name.start < name.range.start), document.range(&name.range));
        let title = &document.text[name.range.clone()];
        let symbol = json!({ "name": title, "kind": kind::FUNCTION, "range": range, "selectionRange": range });
        inside[holder.checked_sub(1).unwrap_or(elements.len())].push(symbol);
    }
    for (index, element) in elements.iter().enumerate().rev() {
        let mut own = std::mem::take(&mut inside[index]);
        if let Some((title, kind)) = describe(&document.text, element) {
            let mut symbol = json!({
                "name": title,
                "detail": &document.text[element.name.clone()],
                "kind": kind,
                "range": document.range(&(element.name.start - 1..element.end)),
                "selectionRange": document.range(&element.name),
            });
            symbol["children"] = own.into_iter().rev().collect();
            own = vec![symbol];
        }
        inside[element.parent.unwrap_or(elements.len())].append(&mut own);
    }
    inside.pop().into_iter().flatten().rev().collect()
}

/// `None` for an element that is left out. What it holds then takes its place.
fn describe(text: &str, element: &Element) -> Option<(String, u8)> {
    let (spec, id) = (element.spec?, element.value(text, "id").filter(|id| !id.trim().is_empty()));
    let first = element
        .attributes
        .first()
        .and_then(|it| Some(format!(" {} {}", &text[it.name.clone()], &text[it.value.clone()?])));
    let by_first = || format!("{}{:.60}", spec.name, first.clone().unwrap_or_default());
    let kind = match spec.tag {
        Tag::On | Tag::Animate | Tag::Bind => return Some((by_first(), kind::EVENT)),
        Tag::Trigger => {
            return Some((format!("trigger {:.60}", element.value(text, "value").unwrap_or_default()), kind::EVENT));
        }
        Tag::Include | Tag::Rhai => return Some((by_first(), kind::MODULE)),
        Tag::Node | Tag::Use => return Some((id.map_or_else(by_first, String::from), kind::OBJECT)),
        _ if spec.is_action() => return None,
        Tag::Template => kind::CLASS,
        Tag::Scalar | Tag::Table | Tag::Matrix | Tag::Param => kind::VARIABLE,
        Tag::Set | Tag::Repeat => kind::CONSTANT,
        _ => kind::OBJECT,
    };
    Some((id?.into(), kind))
}
