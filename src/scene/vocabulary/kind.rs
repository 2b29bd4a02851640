//! The kinds of attributes: how each is parsed, and what it accepts. A value from a file, a
//! script or the network passes through the same conversion.

use glam::DVec3;

use crate::diagnostic::{Cause, Problem, Result, one_of, quoted};
use crate::expr::{Syntax, is_literal};
use crate::value::{ANY_KEY, Text, Value, key_named};

/// The limit on any number in an attribute. Below it, single-precision geometry stays finite.
const LARGEST_LENGTH: f64 = 1e15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Id,
    Text,
    /// A path, title or pattern. Parentheses in it are text, and do not start an expression.
    Label,
    /// Words for an audience, in which parentheses start an expression only if they hold a reference or stand alone.
    Prose,
    Message,
    Key,
    Bool,
    Int,
    Number,
    /// A time in the scene. Any number that is too large for a `Number` stands for never.
    Time,
    /// Not negative.
    Size,
    Positive,
    /// A number or `forever`.
    Count,
    /// A number of pixels, or a percentage.
    Length,
    Vector,
    /// One number for all three axes, or three.
    Scale,
    /// One number for both sides, or two.
    Extent,
    Numbers,
    /// Texts that are separated by commas, or else by spaces.
    Options,
    Color,
    /// Any value. Whatever it is assigned to converts it.
    Any,
    Choice {
        values: &'static [&'static str],
        unsupported: &'static [&'static str],
    },
}

impl Kind {
    pub fn syntax(self) -> Syntax {
        match self {
            Self::Id | Self::Text | Self::Key | Self::Bool | Self::Choice { .. } => Syntax::Text,
            Self::Label | Self::Options => Syntax::Label,
            Self::Prose => Syntax::Prose,
            Self::Message => Syntax::Words,
            Self::Int | Self::Number | Self::Time | Self::Size | Self::Positive | Self::Count | Self::Length => {
                Syntax::Number
            }
            Self::Vector | Self::Scale | Self::Extent | Self::Numbers | Self::Color => Syntax::List,
            Self::Any => Syntax::Any,
        }
    }

    /// Whether a Rust type that reads values of the kind `general` can read those of this kind.
    pub(super) const fn is_readable_as(self, general: Self) -> bool {
        matches!(
            (self, general),
            (_, Self::Any)
                | (Self::Id | Self::Label | Self::Prose | Self::Key, Self::Text)
                | (Self::Int | Self::Time | Self::Size | Self::Positive, Self::Number)
                | (Self::Scale, Self::Vector)
                | (Self::Choice { .. }, Self::Choice { .. })
        )
    }

    /// Whether `+=` and animation make sense for it.
    pub fn is_numeric(self) -> bool {
        matches!(self.syntax(), Syntax::Number | Syntax::List)
    }

    /// The value of a word or of plain numbers, which most attributes hold. It is what parsing and converting would
    /// give. Any other text gives `None`, and so does any that deserves an error or a warning.
    pub fn read_plain(self, text: &str) -> Option<Value> {
        let is_color_word = || text.starts_with('#') || text.bytes().all(|byte| byte.is_ascii_lowercase());
        let value = match self.syntax() {
            Syntax::Text | Syntax::Label if is_literal(text) => Value::text(text),
            Syntax::Number if text == "forever" => Value::text(text),
            Syntax::Number => Value::from_digits(text)?,
            Syntax::List if self == Self::Color && is_color_word() && is_literal(text) => Value::text(text),
            Syntax::List => {
                let mut words = text.split_ascii_whitespace();
                let mut number = || Value::from_digits(words.next()?)?.as_number().ok();
                let vector = DVec3::new(number()?, number()?, number()?);
                let is_sound = words.next().is_none() && (self != Self::Color || vector.max_element() <= 1.0);
                is_sound.then_some(Value::Vector(vector))?
            }
            _ => return None,
        };
        self.convert(&value).ok()
    }

    pub fn convert(self, value: &Value) -> Result<Value> {
        Ok(match self {
            Self::Id | Self::Text | Self::Label | Self::Prose => Value::Text(value.to_text()),
            Self::Message | Self::Any => value.clone(),
            Self::Key if value.to_text() == ANY_KEY => value.clone(),
            Self::Key => Value::Text(key_named(&value.to_text()).map_err(|problem| problem.caused_by(Cause::Missing))?),
            Self::Bool => Value::Bool(value.as_bool()?),
            Self::Int => Value::Int(value.as_int()?),
            Self::Count if matches!(value.to_text().trim(), "forever" | "indefinite") => Value::text("forever"),
            Self::Length if let Some(percent) = value.to_text().trim().strip_suffix('%') => {
                Value::text(format!("{}%", Self::Size.convert(&Value::text(percent.trim()))?))
            }
            Self::Length if value.as_number().is_err() => {
                return Err(value.is_not("a length").hint("write pixels as a bare number, or a share such as `50%`"));
            }
            Self::Number => Value::Number(within_reach(value.as_number()?)?),
            Self::Time => Value::Number(within_reach(value.as_number()?.min(LARGEST_LENGTH))?),
            Self::Size | Self::Count | Self::Length => match value.as_number()? {
                size if size >= 0.0 => Value::Number(within_reach(size)?),
                _ => return Err(Problem::new(format!("{} is negative", quoted(value))).hint("write 0 or more")),
            },
            Self::Positive => match value.as_number()? {
                size if size >= 1e-6 => Value::Number(within_reach(size)?),
                _ => {
                    return Err(
                        Problem::new(format!("{} is not more than 0", quoted(value))).hint("write 0.000001 or more")
                    );
                }
            },
            Self::Vector => vector(value.as_vector()?)?,
            Self::Scale => match value.as_numbers()?[..] {
                [all] => vector(DVec3::splat(all))?,
                [x, y, z] => vector(DVec3::new(x, y, z))?,
                _ => return Err(value.is_not("one number or three").hint("write `2` for all axes, or `2 1 0.5`")),
            },
            Self::Extent => match value.as_numbers()?[..] {
                [both] => Value::list([within_reach(both)?.into(), both.into()]),
                [width, height] => Value::list([within_reach(width)?.into(), within_reach(height)?.into()]),
                _ => {
                    return Err(value
                        .is_not("one number or two")
                        .hint("write one for across and one for up and down, as in `4 3`"));
                }
            },
            Self::Numbers => Value::List(
                value
                    .as_numbers()?
                    .into_iter()
                    .map(|number| within_reach(number).map(Value::Number))
                    .collect::<Result<_>>()?,
            ),
            Self::Options => Value::List(options(value).into()),
            Self::Color => Value::Color(value.as_color()?),
            Self::Choice { values, unsupported } => choose(value.to_text().trim(), values, unsupported)?,
        })
    }

    /// The name of this kind in the reference.
    pub fn describe(self) -> String {
        match self {
            Self::Id => "name",
            Self::Text | Self::Label | Self::Prose => "text",
            Self::Message => "message",
            Self::Key => "key",
            Self::Bool => "true or false",
            Self::Int => "whole number",
            Self::Number | Self::Time => "number",
            Self::Size => "number, 0 or more",
            Self::Positive => "number above 0",
            Self::Count => "number or `forever`",
            Self::Length => "pixels, or a percentage",
            Self::Vector => "3 numbers",
            Self::Scale => "1 or 3 numbers",
            Self::Extent => "1 or 2 numbers",
            Self::Numbers => "numbers",
            Self::Options => "texts",
            Self::Color => "colour",
            Self::Any => "value",
            Self::Choice { values, .. } => return one_of(values),
        }
        .into()
    }
}

fn within_reach(number: f64) -> Result<f64> {
    if number.abs() <= LARGEST_LENGTH {
        return Ok(number);
    }
    Err(Problem::new(format!("{number:e} is too large")).hint(format!("stay within ±{LARGEST_LENGTH:e}")))
}

/// Whether [`Kind::Vector`] takes this vector.
#[inline]
pub fn is_in_reach(vector: DVec3) -> bool {
    vector.abs().cmple(DVec3::splat(LARGEST_LENGTH)).all()
}

fn vector(vector: DVec3) -> Result<Value> {
    within_reach(vector.abs().max_element()).map(|_| Value::Vector(vector))
}

fn options(value: &Value) -> Vec<Value> {
    let Value::Text(text) = value else { return value.items().map(|item| Value::Text(item.to_text())).collect() };
    let parts_at = |separators: &[char]| {
        let mut is_escaped = false;
        let is_separator = |c: char| !std::mem::replace(&mut is_escaped, c == '\\') && separators.contains(&c);
        text.split(is_separator).collect::<Vec<_>>()
    };
    // Arabic, Chinese and Japanese have commas of their own.
    let ways = [&[','][..], &['،', '、', '，'], &[' ', '\t', '\n']].map(parts_at);
    let items = ways.into_iter().find(|items| items.len() > 1).unwrap_or_else(|| vec![text]);
    items
        .into_iter()
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(|it| Value::text(it.replace("\\,", ",")))
        .collect()
}

fn choose(written: &str, values: &'static [&'static str], unsupported: &[&str]) -> Result<Value> {
    if let Some(value) = values.iter().find(|value| value.eq_ignore_ascii_case(written)) {
        return Ok(Value::Text(Text::new_static(value)));
    }
    let hint = format!("write {}", one_of(values));
    if unsupported.iter().any(|value| value.eq_ignore_ascii_case(written)) {
        return Err(Problem::missing(format!("{} is not supported", quoted(written))).hint(hint));
    }
    let words = values.iter().filter(|value| value.len() > 2);
    Err(Problem::new(format!("{} is not one of its choices", quoted(written))).hint(hint).suggest(written, words))
}

#[cfg(test)]
mod tests {
    use crate::diagnostic::Limits;
    use crate::expr::parse;
    use crate::scene::vocabulary::ElementSpec;

    #[test]
    fn a_plain_value_is_what_parsing_would_give() {
        let texts = "|a|red|#f80|#1,2 3|now|forever|true|TRUE|x|space|1|-0|-0.0|1e3|007| 2 |1 2 3|-0 0.5 1|1 2|1 2 3 4|1,2,3|1e99 0 0";
        let (mut kinds, mut count) = (Vec::new(), 0);
        for kind in ElementSpec::all().flat_map(ElementSpec::attributes).map(|attribute| attribute.kind) {
            kinds.extend((!kinds.contains(&kind)).then_some(kind));
        }
        for (kind, text) in kinds.into_iter().flat_map(|kind| texts.split('|').map(move |text| (kind, text))) {
            let Some(plain) = kind.read_plain(text) else { continue };
            let parsed = parse(text, kind.syntax(), &|_| unreachable!(), &Limits::default()).unwrap();
            // The debug form tells -0 from 0.
            assert_eq!(format!("{plain:?}"), format!("{:?}", kind.convert(parsed.constant().unwrap()).unwrap()));
            count += 1;
        }
        assert!(count > 100);
    }
}
