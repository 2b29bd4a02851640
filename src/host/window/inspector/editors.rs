//! An editor for each kind of value.

use std::ops::RangeInclusive;

use egui::{ComboBox, DragValue, Key, Label, RichText, Slider, SliderClamping, TextEdit, Ui};

use crate::scene::vocabulary::{AttributeSpec, Kind};
use crate::value::{Color, Value};

const MOST_EDITABLE_BYTES: usize = 2000;
const MOST_DRAGGED_ITEMS: usize = 4;

/// Returns a new value once there is one. A variable has no `attribute`, so its value says what it is.
pub fn edit(ui: &mut Ui, value: &Value, attribute: Option<&AttributeSpec>) -> Option<Value> {
    let is_number = |item: Value| matches!(item, Value::Int(_) | Value::Number(_));
    match (attribute.map(|attribute| attribute.kind), value) {
        (Some(Kind::Choice { values, .. }), _) => menu(ui, value, values),
        (Some(Kind::Color), _) | (_, Value::Color(_)) => color(ui, value.as_color().unwrap_or(Color::LIGHT_GREY)),
        (Some(Kind::Bool), _) | (_, Value::Bool(_)) => {
            let mut is_on = value.as_bool().unwrap_or(false);
            ui.checkbox(&mut is_on, "").changed().then_some(Value::Bool(is_on))
        }
        _ if (1..=MOST_DRAGGED_ITEMS).contains(&value.count()) && value.items().all(is_number) => {
            let mut items: Vec<_> = value.items().collect();
            let changes = items.iter_mut().map(|item| number(ui, item, attribute)).filter(|has_changed| *has_changed);
            (changes.count() > 0).then(|| if value.is_several() { Value::list(items) } else { items.remove(0) })
        }
        _ => text(ui, value),
    }
}

pub fn slider(ui: &mut Ui, value: &Value, range: RangeInclusive<f64>) -> Option<Value> {
    let (is_whole, mut number) = (matches!(value, Value::Int(_)), value.as_number().unwrap_or(0.0));
    let slider = Slider::new(&mut number, range).clamping(SliderClamping::Never);
    let has_changed = ui.add(if is_whole { slider.integer() } else { slider }).changed();
    (has_changed && number.is_finite()).then_some(Value::Number(number))
}

pub fn show(ui: &mut Ui, value: &Value) {
    let text = written(value);
    ui.add(Label::new(RichText::new(&text[..text.floor_char_boundary(200)]).weak()).truncate());
}

fn written(value: &Value) -> String {
    match value {
        Value::List(items) => items.iter().map(Value::to_text).collect::<Vec<_>>().join(", "),
        _ => value.to_string(),
    }
}

fn menu(ui: &mut Ui, value: &Value, words: &[&str]) -> Option<Value> {
    let now = value.to_text();
    let list = |ui: &mut Ui| words.iter().filter(|word| ui.selectable_label(now == **word, **word).clicked()).last();
    ComboBox::from_id_salt("menu").selected_text(now.as_str()).show_ui(ui, list).inner?.map(|word| Value::text(*word))
}

fn color(ui: &mut Ui, color: Color) -> Option<Value> {
    let mut bytes = color.to_bytes();
    let has_changed = ui.color_edit_button_srgba_unmultiplied(&mut bytes).changed();
    ui.monospace(Color::from_bytes(bytes).to_hex());
    has_changed.then(|| Value::Color(Color::from_bytes(bytes)))
}

/// Returns whether the number was dragged, or another was typed.
fn number(ui: &mut Ui, value: &mut Value, attribute: Option<&AttributeSpec>) -> bool {
    let (is_whole, mut number) = (matches!(value, Value::Int(_)), value.as_number().unwrap_or(0.0));
    let range = match attribute.map(|it| (it.kind, it.name)) {
        Some((_, "opacity")) => 0.0..=1.0,
        Some((Kind::Size | Kind::Count | Kind::Length, _)) => 0.0..=f64::INFINITY,
        Some((Kind::Positive, _)) => 0.001..=f64::INFINITY,
        _ => f64::NEG_INFINITY..=f64::INFINITY,
    };
    let is_angle = attribute.is_some_and(|it| matches!(it.name, "rotation" | "spin"));
    let speed = if is_angle { 0.5 } else { (number.abs() / 200.0).max(if is_whole { 0.1 } else { 0.01 }) };
    let drag = DragValue::new(&mut number).speed(speed).range(range).clamp_existing_to_range(false);
    let has_changed = ui.add(drag.max_decimals(if is_whole { 0 } else { 4 }).update_while_editing(false)).changed();
    if has_changed && number.is_finite() {
        *value = if is_whole { Value::Int(number.round() as i64) } else { Value::Number(number) };
    }
    has_changed
}

fn text(ui: &mut Ui, value: &Value) -> Option<Value> {
    let (shown, id) = (written(value), ui.id());
    if shown.len() > MOST_EDITABLE_BYTES {
        show(ui, value);
        return None;
    }
    // What is being typed must not be overwritten by the running value.
    let mut text = ui.data_mut(|data| data.remove_temp(id)).unwrap_or_else(|| shown.clone());
    let response = ui.add(TextEdit::singleline(&mut text).desired_width(f32::INFINITY));
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text));
        return None;
    }
    (response.lost_focus() && text != shown && ui.input(|input| input.key_pressed(Key::Enter)))
        .then(|| Value::text(text))
}
