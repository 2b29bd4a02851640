//! The Rust types that attributes are read as.

use glam::{DVec3, Vec2, Vec3};

use super::Kind;
use crate::value::{Color, Text, Value};

pub trait AttributeType: Sized {
    /// The kind of an attribute that declares none.
    const KIND: Kind;
    const IS_OPTIONAL: bool = false;
    /// What an attribute reads as while it has no value. A required one has none until its expression is evaluated.
    const BLANK: Self;

    fn from_value(value: &Value) -> Option<Self>;

    fn read(value: Option<&Value>) -> Self {
        value.and_then(Self::from_value).unwrap_or(Self::BLANK)
    }
}

impl<T: AttributeType> AttributeType for Option<T> {
    const KIND: Kind = T::KIND;
    const IS_OPTIONAL: bool = true;
    const BLANK: Self = None;

    fn from_value(value: &Value) -> Option<Self> {
        Some(T::from_value(value))
    }
}

macro_rules! attribute_types {
    ($($type:ty: $kind:ident, $blank:expr, |$value:ident| $read:expr;)*) => {$(
        impl AttributeType for $type {
            const KIND: Kind = Kind::$kind;
            const BLANK: Self = $blank;

            fn from_value($value: &Value) -> Option<Self> {
                $read
            }
        }
    )*};
}

attribute_types! {
    bool: Bool, false, |value| value.as_bool().ok();
    i64: Int, 0, |value| value.as_int().ok();
    u32: Int, 0, |value| value.as_int().ok().map(|whole| whole.clamp(0, u32::MAX.into()) as u32);
    f32: Number, 0.0, |value| value.as_number().ok().map(|number| number as f32);
    f64: Number, 0.0, |value| value.as_number().ok();
    Vec2: Extent, Vec2::ZERO, |value| value.as_numbers().ok()?.first_chunk().map(|xy| xy.map(|it| it as f32).into());
    Vec3: Vector, Vec3::ZERO, |value| value.as_vector().ok().map(|vector| vector.as_vec3());
    DVec3: Vector, DVec3::ZERO, |value| value.as_vector().ok();
    Vec<f64>: Numbers, Vec::new(), |value| value.as_numbers().ok().map(|numbers| numbers.into_vec());
    Color: Color, Color::BLACK, |value| value.as_color().ok();
    Text: Text, Text::new_static(""), |value| Some(value.to_text());
    Value: Any, Value::NOTHING, |value| Some(value.clone());
}

/// An enum whose values are written as words. [`choice!`](super::choice) implements it.
pub trait Choice: Copy + PartialEq + 'static {
    const VALUES: &[Self];
    /// One for each of the values.
    const WORDS: &[&str];
    const UNSUPPORTED: &[&str] = &[];

    fn word(self) -> &'static str {
        Self::VALUES.iter().position(|value| *value == self).map_or("", |index| Self::WORDS[index])
    }
}

impl<T: Choice> AttributeType for T {
    const KIND: Kind = Kind::Choice { values: T::WORDS, unsupported: T::UNSUPPORTED };
    const BLANK: Self = T::VALUES[0];

    fn from_value(value: &Value) -> Option<Self> {
        let Value::Text(written) = value else { return None };
        T::WORDS.iter().position(|word| word == written).map(|index| T::VALUES[index])
    }
}

/// The type of a node attribute, which scripts can also read back.
pub trait ToValue {
    /// `None` for an optional attribute that is not set.
    fn as_value(&self) -> Option<Value>;
}

impl<T: ToValue> ToValue for Option<T> {
    fn as_value(&self) -> Option<Value> {
        self.as_ref()?.as_value()
    }
}

impl<T: Choice> ToValue for T {
    fn as_value(&self) -> Option<Value> {
        Some(Value::Text(Text::new_static(self.word())))
    }
}

macro_rules! to_value {
    ($($type:ty => $variant:ident),*) => {$(
        impl ToValue for $type {
            fn as_value(&self) -> Option<Value> {
                Some(Value::$variant(self.clone()))
            }
        }
    )*};
}

to_value!(bool => Bool, f64 => Number, DVec3 => Vector, Color => Color, Text => Text);
