//! The functions of expressions. Angles are degrees. Arithmetic comes from `libm`, so that a
//! trace does not depend on the system's maths library.

use glam::{DMat3, DMat4, DVec3, DVec4, EulerRot};

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use crate::diagnostic::{Problem, Result};
use crate::value::{Color, Value};

pub struct Function {
    pub name: &'static str,
    /// The parameters' names as the reference shows them. Their count is the function's arity.
    pub parameters: &'static [&'static str],
    pub help: &'static str,
    body: Body,
}

enum Body {
    Unary(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
    /// Gives a whole number, so that the result can index an array in Rhai.
    Rounding(fn(f64) -> f64),
    Random,
    /// Takes exactly its parameters, each of which may be a vector or a colour.
    ItemWise(fn(&[f64]) -> f64),
    /// Takes all its operands as one list of numbers.
    Variadic(fn(&[f64]) -> Result<Value>),
}

const fn function(name: &'static str, parameters: &'static [&'static str], body: Body, help: &'static str) -> Function {
    Function { name, parameters, help, body }
}

pub static FUNCTIONS: &[Function] = &[
    function("min", &["a", "b"], Body::Binary(f64::min), "The smaller."),
    function("max", &["a", "b"], Body::Binary(f64::max), "The larger."),
    function("pow", &["a", "b"], Body::Binary(libm::pow), "`a` to the power `b`."),
    function("rand", &["a", "b"], Body::Random, "A number from `a` up to `b`, drawn from the run's seed."),
    function("abs", &["x"], Body::Unary(f64::abs), "`x` without its sign."),
    function("sign", &["x"], Body::Rounding(|x| if x == 0.0 { 0.0 } else { x.signum() }), "-1, 0 or 1."),
    function("floor", &["x"], Body::Rounding(f64::floor), "The whole number at or below `x`."),
    function("ceil", &["x"], Body::Rounding(f64::ceil), "The whole number at or above `x`."),
    function("round", &["x"], Body::Rounding(f64::round), "The nearest whole number; halves go away from 0."),
    function("sqrt", &["x"], Body::Unary(f64::sqrt), "The square root."),
    function("log", &["x"], Body::Unary(libm::log), "The natural logarithm."),
    function("sin", &["degrees"], Body::Unary(sine), "The sine."),
    function("cos", &["degrees"], Body::Unary(cosine), "The cosine."),
    function("tan", &["degrees"], Body::Unary(|degrees| sine(degrees) / cosine(degrees)), "The tangent."),
    function("asin", &["x"], Body::Unary(|x| libm::asin(x).to_degrees()), "The angle with that sine."),
    function("acos", &["x"], Body::Unary(|x| libm::acos(x).to_degrees()), "The angle with that cosine."),
    function("atan", &["x"], Body::Unary(|x| libm::atan(x).to_degrees()), "The angle with that tangent."),
    function(
        "clamp",
        &["x", "lo", "hi"],
        Body::ItemWise(|it| it[0].min(it[2]).max(it[1])),
        "`x`, kept between `lo` and `hi`.",
    ),
    function(
        "lerp",
        &["a", "b", "t"],
        Body::ItemWise(|it| it[0] + (it[1] - it[0]) * it[2]),
        "`a` where `t` is 0, and `b` where it is 1.",
    ),
    function(
        "smoothstep",
        &["lo", "hi", "x"],
        Body::ItemWise(smoothstep),
        "0 up to `lo` and 1 from `hi`, with a smooth rise between.",
    ),
    function(
        "remap",
        &["x", "a", "b", "c", "d"],
        Body::ItemWise(|it| it[3] + (it[0] - it[1]) / (it[2] - it[1]) * (it[4] - it[3])),
        "`c` where `x` is `a`, and `d` where it is `b`. It goes on past them.",
    ),
    function(
        "noise",
        &["x", "y", "z"],
        Body::Variadic(noise),
        "A value from -1 to 1 that wanders smoothly, about once for each unit. `y` and `z` may be left out.",
    ),
    function("norm", &["vector"], Body::Variadic(norm), "The length of a vector or table."),
    function("inv", &["matrix"], Body::Variadic(inverse), "The inverse of 9 or 16 numbers, row by row."),
    function(
        "fromEuler",
        &["x", "y", "z"],
        Body::Variadic(from_euler),
        "The 16 numbers of the matrix that turns about x, y, then z. Nine numbers are [VC's form](from-vc.md#matrices).",
    ),
    function("toEuler", &["matrix"], Body::Variadic(to_euler), "The three angles of a matrix."),
    function(
        "hsl",
        &["hue", "saturation", "lightness"],
        Body::Variadic(hsl),
        "A colour, from a hue in degrees and two numbers from 0 to 1.",
    ),
];

/// In VC's dialect, these take the places of our functions of the same names.
pub static VC_FUNCTIONS: &[Function] =
    &[function("toEuler", &["matrix"], Body::Variadic(to_vc_euler), "Roll, yaw, pitch and the move of a matrix.")];

/// A snapshot writes a function as its place in the two lists.
impl Serialize for Function {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        FUNCTIONS.iter().chain(VC_FUNCTIONS).take_while(|it| !std::ptr::eq(*it, self)).count().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for &'static Function {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let place = usize::deserialize(deserializer)?;
        FUNCTIONS.iter().chain(VC_FUNCTIONS).nth(place).ok_or_else(|| D::Error::custom("there is no such function"))
    }
}

impl Function {
    pub fn named(name: &str) -> Option<&'static Self> {
        FUNCTIONS.iter().find(|function| function.name.eq_ignore_ascii_case(name))
    }

    pub fn is_random(&self) -> bool {
        matches!(self.body, Body::Random)
    }

    pub fn takes(&self, count: usize) -> bool {
        count == self.parameters.len() || count > 0 && matches!(self.body, Body::Variadic(_))
    }

    pub fn usage(&self) -> String {
        format!("{}({})", self.name, self.parameters.join(", "))
    }

    /// `operands` must be as many as the function [`takes`](Self::takes).
    pub fn call(&self, operands: &[Value], random: impl FnOnce() -> f64) -> Result<Value> {
        let number = |index: usize| operands[index].as_number();
        match self.body {
            Body::Unary(body) => Value::finite(body(number(0)?)),
            Body::Binary(body) => Value::finite(body(number(0)?, number(1)?)),
            Body::Rounding(body) => {
                let rounded = Value::finite(body(number(0)?))?;
                Ok(rounded.as_int().map_or(rounded, Value::Int))
            }
            Body::Random => Value::finite(number(0)? + (number(1)? - number(0)?) * random()),
            Body::ItemWise(body) => item_wise(body, operands),
            Body::Variadic(body) => {
                let mut numbers = SmallVec::new();
                operands.iter().try_for_each(|operand| operand.push_numbers(&mut numbers))?;
                body(&numbers)
            }
        }
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl std::fmt::Debug for Function {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.name)
    }
}

/// The sine of an angle in degrees. It is exact where the result is 0, ½ or 1, so that `floor(2 * sin(30))` is 1.
fn sine(degrees: f64) -> f64 {
    let sine = libm::sin((degrees % 360.0).to_radians());
    let nearest_half = (sine * 2.0).round() / 2.0;
    if (sine - nearest_half).abs() < 1e-9 && degrees % 30.0 == 0.0 { nearest_half } else { sine }
}

fn cosine(degrees: f64) -> f64 {
    sine(degrees % 360.0 + 90.0)
}

/// Applies `body` to the first items of all operands, then to the second, and so on. One number goes with every item.
fn item_wise(body: fn(&[f64]) -> f64, operands: &[Value]) -> Result<Value> {
    let is_color = |operand: &Value| matches!(operand, Value::Color(_)) || !operand.is_numeric();
    let has_colors = operands.iter().any(is_color);
    let numbers = |operand: &Value| match operand.as_numbers() {
        Ok(numbers) if numbers.len() == 1 || !has_colors => Ok(numbers),
        plain => operand.as_color().and_then(|color| Value::Color(color).as_numbers()).or(plain),
    };
    let lists = operands.iter().map(numbers).collect::<Result<SmallVec<[_; 5]>>>()?;
    let count = lists.iter().map(|list| list.len()).max().unwrap_or(0);
    if let Some((odd, _)) = operands.iter().zip(&lists).find(|(_, list)| ![1, count.max(1)].contains(&list.len())) {
        return Err(odd.is_not(&format!("one number or {count}")).hint("give each argument equally many"));
    }
    let item = |at: usize| body(&lists.iter().map(|list| list[at % list.len()]).collect::<SmallVec<[_; 5]>>());
    match (0..count).map(item).collect::<SmallVec<[_; 4]>>()[..] {
        [single] => Value::finite(single),
        ref several if has_colors => finite_list(several)?.as_color().map(Value::Color),
        ref several @ [_, _, _] => three(several).map(Value::Vector),
        ref several => finite_list(several),
    }
}

fn smoothstep(numbers: &[f64]) -> f64 {
    let (low, high, x) = (numbers[0], numbers[1], numbers[2]);
    let share = if low == high { f64::from(x >= high) } else { ((x - low) / (high - low)).clamp(0.0, 1.0) };
    share * share * (3.0 - 2.0 * share)
}

fn noise(numbers: &[f64]) -> Result<Value> {
    let padded: SmallVec<[_; 3]> = numbers.iter().copied().chain([0.0; 3]).take(numbers.len().max(3)).collect();
    Value::finite(super::noise::noise(three(&padded)?))
}

fn finite_list(numbers: &[f64]) -> Result<Value> {
    Ok(Value::List(numbers.iter().map(|number| Value::finite(*number)).collect::<Result<_>>()?))
}

fn matrix(rows: &[f64]) -> Result<DMat4> {
    match rows.len() {
        9 => Ok(DMat4::from_mat3(DMat3::from_cols_slice(rows).transpose())),
        16 => Ok(DMat4::from_cols_slice(rows).transpose()),
        count => Err(Problem::new(format!("a matrix has 9 or 16 numbers, not {count}"))
            .hint("pass a whole table, as in `{@node:name}`")),
    }
}

fn three(numbers: &[f64]) -> Result<DVec3> {
    match *numbers {
        [x, y, z] if numbers.iter().all(|number| number.is_finite()) => Ok(DVec3::new(x, y, z)),
        _ => finite_list(numbers)?.as_vector(),
    }
}

fn norm(numbers: &[f64]) -> Result<Value> {
    Value::finite(numbers.iter().map(|number| number * number).sum::<f64>().sqrt())
}

fn inverse(rows: &[f64]) -> Result<Value> {
    let matrix = matrix(rows)?;
    if matrix.determinant() == 0.0 {
        return Err(Problem::new("this matrix has no inverse").hint("look for a scale of 0"));
    }
    let inverse = matrix.inverse().transpose();
    match rows.len() {
        9 => finite_list(&DMat3::from_mat4(inverse).to_cols_array()),
        _ => finite_list(&inverse.to_cols_array()),
    }
}

fn from_euler(angles: &[f64]) -> Result<Value> {
    if let ([first_move, turn, second_move], []) = angles.as_chunks() {
        let [roll, yaw, pitch] = turn.map(|degrees| (sine(degrees), cosine(degrees)));
        let about = |axis: usize, (sin, cos): (f64, f64)| {
            let (next, last, mut columns) = ((axis + 1) % 3, (axis + 2) % 3, DMat3::IDENTITY.to_cols_array_2d());
            [columns[next][next], columns[next][last], columns[last][next], columns[last][last]] =
                [cos, sin, -sin, cos];
            DMat3::from_cols_array_2d(&columns)
        };
        let shift = DVec3::from(*first_move) + DVec3::from(*second_move);
        let matrix = DMat4::from_mat3_translation(about(0, roll) * about(2, pitch) * about(1, yaw), shift);
        // Adding 0 turns -0 into 0.
        return finite_list(&matrix.to_cols_array().map(|number| number + 0.0));
    }
    let [x, y, z] = three(angles)?.to_array().map(f64::to_radians);
    finite_list(&DMat4::from_euler(EulerRot::XYZEx, x, y, z).transpose().to_cols_array())
}

fn to_euler(rows: &[f64]) -> Result<Value> {
    let (_, rotation, _) = matrix(rows)?.to_scale_rotation_translation();
    let (x, y, z) = rotation.to_euler(EulerRot::XYZEx);
    finite_list(&[x, y, z].map(f64::to_degrees))
}

/// Undoes VC's form of `fromEuler`, whose matrix is written column by column.
fn to_vc_euler(columns: &[f64]) -> Result<Value> {
    let (_, rotation, shift) = matrix(columns)?.transpose().to_scale_rotation_translation();
    let (roll, pitch, yaw) = rotation.to_euler(EulerRot::XZY);
    finite_list(&[[roll, yaw, pitch].map(f64::to_degrees), shift.to_array()].concat())
}

fn hsl(numbers: &[f64]) -> Result<Value> {
    let [hue, saturation, lightness] = three(numbers)?.to_array();
    Ok(Value::Color(Color::from_hsl(hue % 360.0, saturation, lightness)))
}

/// Multiplies a table of 16 numbers by a matrix, a point or a 4-vector.
pub fn multiply_matrices(left: &Value, right: &Value) -> Result<Value> {
    let (left, right) = (matrix(&left.as_numbers()?)?, right.as_numbers()?);
    match right.len() {
        3 => finite_list(&(left * DVec3::from_slice(&right).extend(1.0)).truncate().to_array()),
        4 => finite_list(&(left * DVec4::from_slice(&right)).to_array()),
        _ => finite_list(&(left * matrix(&right)?).transpose().to_cols_array()),
    }
}
