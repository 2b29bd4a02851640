//! Swatches beside the colours that a file spells out.

use serde_json::{Value as Json, json};

use super::document::Document;
use crate::scene::vocabulary::Kind;
use crate::value::{Color, Value};

const CHANNELS: [&str; 4] = ["red", "green", "blue", "alpha"];

pub fn swatches(document: &Document) -> Json {
    let attributes = document.markup().elements.iter().flat_map(|element| &element.attributes);
    let values =
        attributes.filter(|it| it.spec.is_some_and(|spec| spec.kind == Kind::Color)).filter_map(|it| it.value.as_ref());
    let swatches = values.filter_map(|value| {
        let Color(channels) = Value::text(&document.text[value.clone()]).as_color().ok()?;
        let color: Json = CHANNELS.into_iter().zip(channels.map(|channel| channel.clamp(0.0, 1.0))).collect();
        Some(json!({ "range": document.range(value), "color": color }))
    });
    swatches.collect()
}

/// The ways to write a colour that has been picked.
pub fn spellings(color: &Json) -> Option<Json> {
    let [red, green, blue, alpha] = CHANNELS.map(|name| color[name].as_f64());
    let channels = [red?, green?, blue?, alpha?].map(|channel| channel.clamp(0.0, 1.0));
    let numbers =
        channels[..if alpha? < 1.0 { 4 } else { 3 }].iter().map(|it| Value::Number((it * 1000.0).round() / 1000.0));
    Some(
        json!([{ "label": Color(channels.map(|it| it as f32)).to_hex() }, { "label": Value::list(numbers).to_string() }]),
    )
}
