//! Reads the JSON at the top of a shader in the Interactive Shader Format, versions 1 and 2. Only the renderer can
//! check the GLSL below it.

use std::path::Path;
use std::sync::Arc;

use glam::UVec2;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Failure, Loader};
use crate::diagnostic::{Limits, Problem, Result, SourceFile, Span, one_of, quoted};
use crate::expr::{self, Expr, Fact, Parameter, Scope, Syntax};
use crate::mesh::Image;
use crate::scene::variable::{Holds, ItemKind};
use crate::scene::{Code, Shader, VariableSpec};
use crate::snapshot::{shareable, shared};
use crate::value::{Color, Text, Value};

/// WebGL 2 has no more texture units.
const MAX_IMAGES: usize = 16;
const MAX_PASSES: usize = 64;

#[derive(Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Isf {
    /// It always has a fragment stage.
    #[serde(with = "Shader")]
    pub code: Shader,
    pub inputs: Vec<Input>,
    /// There is at least one.
    pub passes: Vec<Pass>,
    pub imports: Vec<Import>,
}

shareable!(Isf);

/// Inputs and passes follow from the text.
impl PartialEq for Isf {
    fn eq(&self, other: &Self) -> bool {
        let images = |isf: &Self| isf.imports.iter().map(|import| Arc::as_ptr(&import.image)).collect::<Vec<_>>();
        self.code == other.code && images(self) == images(other)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Input {
    pub name: Text,
    pub kind: InputKind,
    pub default: Value,
    /// The names of the values of a `long`.
    pub labels: Vec<(Text, i64)>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum InputKind {
    Event,
    Bool,
    Long,
    Float,
    Point,
    Color,
    Image,
    Wave,
    Spectrum,
}

const INPUT_KINDS: [(&str, InputKind); 9] = [
    ("event", InputKind::Event),
    ("bool", InputKind::Bool),
    ("long", InputKind::Long),
    ("float", InputKind::Float),
    ("point2D", InputKind::Point),
    ("color", InputKind::Color),
    ("image", InputKind::Image),
    ("audio", InputKind::Wave),
    ("audioFFT", InputKind::Spectrum),
];

#[derive(Default, Serialize, Deserialize)]
pub struct Pass {
    /// The buffer that it draws into, which later passes read by this name.
    pub target: Option<Text>,
    pub is_persistent: bool,
    pub is_float: bool,
    sides: [Option<Expr>; 2],
}

#[derive(Serialize, Deserialize)]
pub struct Import {
    pub name: Text,
    #[serde(with = "shared")]
    pub image: Arc<Image>,
}

impl Isf {
    pub(super) fn load(href: &str, named_in: &Path, loader: &mut Loader) -> Result<Self, Failure> {
        let read = |path: &Path, loader: &mut Loader| loader.files.read_text(path, loader.limits);
        let path = loader.files.resolve(href, named_in, loader.limits).map_err(|problem| (problem, None))?;
        let file = read(&path, loader).map_err(|problem| (problem, None))?;
        let (header, vertex) = (Header::of(&file)?, read(&path.with_extension("vs"), loader).ok());
        let inputs = header.list("INPUTS").map(|input| header.input(input)).collect::<Result<Vec<_>, _>>()?;
        let mut passes = header.list("PASSES").map(|pass| header.pass(pass, &inputs)).collect::<Result<Vec<_>, _>>()?;
        passes.resize_with(passes.len().max(1), Pass::default);
        let (vertex, fragment) = (vertex.as_ref().map(Code::of_file), Some(Code::of_file(&file)));
        let code = Shader { vertex, fragment, ..Shader::default() };
        let isf = Self { code, inputs, passes, imports: header.imports(loader)? };
        if isf.passes.len() > MAX_PASSES || isf.images().len() > MAX_IMAGES {
            let problem =
                Problem::new(format!("a shader may have {MAX_PASSES} passes and {MAX_IMAGES} images at most"));
            return Err(header.at("PASSES", problem.hint("split it into two effects")));
        }
        Ok(isf)
    }

    /// The name of each image that its GLSL can read, once.
    pub fn images(&self) -> Vec<&Text> {
        let inputs = self.inputs.iter().filter(|input| input.is_texture()).map(|input| &input.name);
        let all =
            inputs.chain(self.imports.iter().map(|it| &it.name)).chain(self.passes.iter().flat_map(|it| &it.target));
        all.fold(Vec::new(), |mut names, name| {
            names.extend(Some(name).filter(|name| !names.contains(name)));
            names
        })
    }

    /// Whether a picture depends on the ones before it.
    pub fn remembers(&self) -> bool {
        self.passes.iter().any(|pass| pass.is_persistent)
    }
}

impl Input {
    pub fn is_texture(&self) -> bool {
        matches!(self.kind, InputKind::Image | InputKind::Wave | InputKind::Spectrum)
    }

    /// Whether in an effect it gets the picture so far, unless it is given another.
    pub fn takes_the_picture(&self) -> bool {
        self.kind == InputKind::Image && matches!(self.name.as_str(), "inputImage" | "startImage")
    }

    /// Whether it is what a filter or a transition works on. Other images, such as masks, may be left out.
    pub fn needs_a_picture(&self) -> bool {
        self.takes_the_picture() || self.kind == InputKind::Image && self.name == "endImage"
    }

    /// The name of the variable that holds it, for the part with this id.
    pub fn variable_name(&self, part: &str) -> Text {
        format!("{part}.{}", self.name).into()
    }

    pub fn variable(&self, part: &str) -> VariableSpec {
        let (kind, shape) = match self.kind {
            InputKind::Event | InputKind::Bool => (ItemKind::Bool, Holds::One),
            InputKind::Long => (ItemKind::Int, Holds::One),
            InputKind::Float => (ItemKind::Float, Holds::One),
            InputKind::Point => (ItemKind::Float, Holds::Several(Some(2))),
            InputKind::Color => (ItemKind::Color, Holds::One),
            InputKind::Image => (ItemKind::Text, Holds::One),
            InputKind::Wave | InputKind::Spectrum => (ItemKind::Float, Holds::Several(None)),
        };
        VariableSpec { shape, ..VariableSpec::single(self.variable_name(part), kind, self.default.clone()) }
    }
}

impl Pass {
    /// The size of its buffer, for a picture of the size `whole`. `input` gives the value of an input by its name.
    pub fn size(&self, whole: UVec2, input: &dyn Fn(&str) -> Option<f64>) -> UVec2 {
        let mut scope = SizeScope { whole, input, limits: Limits::default() };
        let mut side = |axis: usize| self.sides[axis].as_ref()?.eval(&mut scope).and_then(|it| it.as_number()).ok();
        UVec2::from([0, 1].map(|axis| side(axis).map_or(whole[axis], |side| side as u32))).max(UVec2::ONE)
    }
}

struct SizeScope<'a> {
    whole: UVec2,
    input: &'a dyn Fn(&str) -> Option<f64>,
    limits: Limits,
}

fn unknown_in_size(name: &str) -> Problem {
    Problem::new(format!("{} is not known here", quoted(name)))
        .hint("use `$WIDTH`, `$HEIGHT` or `$` and an input's name")
}

impl Scope for SizeScope<'_> {
    fn variable(&mut self, _: Option<&str>, name: &str) -> Result<Value> {
        let side = ["WIDTH", "HEIGHT"].iter().position(|side| *side == name).map(|axis| self.whole[axis].into());
        side.or_else(|| (self.input)(name)).map(Value::Number).ok_or_else(|| unknown_in_size(name))
    }

    fn fact(&mut self, _: Fact) -> Result<Value> {
        Err(unknown_in_size("time"))
    }

    fn parameter(&mut self, parameter: &Parameter) -> Result<Value> {
        Err(unknown_in_size(&parameter.name))
    }

    fn random(&mut self) -> f64 {
        0.5
    }

    fn limits(&self) -> &Limits {
        &self.limits
    }
}

struct Header<'a> {
    file: &'a Arc<SourceFile>,
    json: Json,
}

/// Files in use have keys in either case.
fn field<'a>(object: &'a Json, key: &str) -> &'a Json {
    let mut fields = object.as_object().into_iter().flatten();
    fields.find(|(name, _)| name.eq_ignore_ascii_case(key)).map_or(&Json::Null, |(_, value)| value)
}

fn number(json: &Json) -> Option<f64> {
    json.as_f64().or(json.as_bool().map(f64::from)).or_else(|| json.as_str()?.trim().parse().ok())
}

impl<'a> Header<'a> {
    fn of(file: &'a Arc<SourceFile>) -> Result<Self, Failure> {
        let Some((before, (json, _))) = file.text.split_once("/*").and_then(|(a, b)| Some((a, b.split_once("*/")?)))
        else {
            let problem = Problem::new("this is no ISF shader, since it has no comment of JSON");
            return Err((problem.hint("start the file with `/*{ \"INPUTS\": [] }*/`"), Some(file.span(0..0))));
        };
        // Code from a web page has no-break spaces. Each takes two bytes, so two spaces keep every place.
        let json = &json.replace('\u{a0}', "  ");
        let json = serde_json::from_str::<serde_json::Map<_, _>>(json).map(Json::Object).map_err(|error| {
            let lines = json.split_inclusive('\n').take(error.line().saturating_sub(1));
            let offset = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
            let at = file.text.floor_char_boundary(before.len() + 2 + offset);
            let cause = error.to_string();
            let problem = Problem::new(format!("ISF's JSON: {}", cause.split(" at line").next().unwrap_or_default()));
            (problem.hint("look for a comma too many or too few, here or on the line before"), Some(file.span(at..at)))
        })?;
        Ok(Self { file, json })
    }

    /// Places a problem where a word of the JSON is first written.
    fn at(&self, word: &str, problem: Problem) -> Failure {
        (problem, Some(self.span_of(word)))
    }

    fn span_of(&self, word: &str) -> Span {
        self.file.span(self.file.text.find(&format!("\"{word}\"")).map_or(0..0, |at| at + 1..at + 1 + word.len()))
    }

    fn list(&self, key: &str) -> impl Iterator<Item = &Json> {
        field(&self.json, key).as_array().into_iter().flatten()
    }

    fn name(&self, name: Option<&str>, near: &str) -> Result<Text, Failure> {
        let is_valid = |name: &&str| {
            name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        name.filter(is_valid).map(Text::from).ok_or_else(|| {
            let problem = Problem::new(format!("{} is no name in GLSL", quoted(name.unwrap_or_default())));
            self.at(name.unwrap_or(near), problem.hint("give it a `NAME` of letters, digits and `_`"))
        })
    }

    fn input(&self, json: &Json) -> Result<Input, Failure> {
        let name = self.name(field(json, "NAME").as_str(), "INPUTS")?;
        let written = field(json, "TYPE").as_str().unwrap_or_default();
        let (_, kind) = *INPUT_KINDS.iter().find(|(word, _)| word.eq_ignore_ascii_case(written)).ok_or_else(|| {
            let problem =
                Problem::new(format!("the input {} has the unknown `TYPE` {}", quoted(&name), quoted(written)));
            self.at(&name, problem.hint(format!("write {}", one_of(INPUT_KINDS.map(|(word, _)| word)))))
        })?;
        let (given, bound) = (field(json, "DEFAULT"), |key| number(field(json, key)));
        let item = |index: usize, otherwise: f64| {
            number(&given[index]).filter(|it| (*it as f32).is_finite()).unwrap_or(otherwise)
        };
        let middle = bound("MIN").zip(bound("MAX")).map(|(min, max)| (min + max) / 2.0);
        let default = match kind {
            InputKind::Event => Value::Bool(false),
            InputKind::Bool => Value::Bool(number(given).is_some_and(|it| it != 0.0)),
            InputKind::Long => Value::Int(number(given).or(number(&field(json, "VALUES")[0])).unwrap_or(0.0) as i64),
            InputKind::Float => Value::Number(number(given).or(middle).filter(|it| it.is_finite()).unwrap_or(0.0)),
            InputKind::Point => Value::list([0, 1].map(|index| Value::Number(item(index, 0.0)))),
            InputKind::Color => {
                Value::Color(Color([0, 1, 2, 3].map(|index| item(index, f64::from(index == 3)) as f32)))
            }
            InputKind::Image => Value::text(""),
            InputKind::Wave | InputKind::Spectrum => Value::list([]),
        };
        let items = |key| field(json, key).as_array().into_iter().flatten().filter(|_| kind == InputKind::Long);
        let labelled = |(label, value): (&Json, &Json)| Some((label.as_str()?.into(), number(value)? as i64));
        Ok(Input { name, kind, default, labels: items("LABELS").zip(items("VALUES")).filter_map(labelled).collect() })
    }

    fn pass(&self, json: &Json, inputs: &[Input]) -> Result<Pass, Failure> {
        let target = field(json, "TARGET").as_str().filter(|name| !name.is_empty());
        let target = target.map(|name| self.name(Some(name), "PASSES")).transpose()?;
        // Version 1 lists the persistent buffers apart, by name or with their settings.
        let (listed, name) = (field(&self.json, "PERSISTENT_BUFFERS"), target.as_deref().unwrap_or_default());
        let is_listed = listed.get(name).is_some() || self.list("PERSISTENT_BUFFERS").any(|it| it == name);
        let setting = |key| Some(field(json, key)).filter(|it| !it.is_null()).unwrap_or(field(&listed[name], key));
        let is_on = |key| number(setting(key)).is_some_and(|it| it > 0.0);
        Ok(Pass {
            is_persistent: target.is_some() && (is_listed || is_on("PERSISTENT")),
            is_float: is_on("FLOAT"),
            sides: [self.side(setting("WIDTH"), inputs)?, self.side(setting("HEIGHT"), inputs)?],
            target,
        })
    }

    /// A pass's width or height. It is one of our expressions, once `$name` is written as `{$name}`.
    fn side(&self, json: &Json, inputs: &[Input]) -> Result<Option<Expr>, Failure> {
        let Some(written) = json.as_str() else { return Ok(json.as_f64().map(|it| Expr::Constant(it.into()))) };
        let braced = |piece: &str| {
            let (name, rest) =
                piece.split_at(piece.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(piece.len()));
            format!("{{${name}}}{rest}")
        };
        let mut pieces = written.split('$');
        let source: String = pieces.next().map(String::from).into_iter().chain(pieces.map(braced)).collect();
        let input = |name: &str| inputs.iter().any(|input| input.name == name).then_some(1.0);
        let mut scope = SizeScope { whole: UVec2::splat(512), input: &input, limits: Limits::default() };
        let parsed = expr::parse(&source, Syntax::Number, &|name| Err(unknown_in_size(name)), &scope.limits);
        let tried = parsed.and_then(|expr| expr.eval(&mut scope).map(|_| Some(expr)));
        tried.map_err(|problem| self.at(written, problem.about("the size of a pass")))
    }

    /// `IMPORTED` maps names to files, or in version 1 may list them.
    fn imports(&self, loader: &mut Loader) -> Result<Vec<Import>, Failure> {
        let mapped = field(&self.json, "IMPORTED").as_object().into_iter().flatten();
        let listed = self.list("IMPORTED").map(|json| (field(json, "NAME").as_str(), json));
        let import = |(name, json)| {
            let (name, href) = (self.name(name, "IMPORTED")?, field(json, "PATH").as_str().unwrap_or_default());
            let image = loader.bytes(href, &self.file.path).and_then(|bytes| loader.image(bytes));
            Ok(Import { image: image.map_err(|problem| self.at(&name, problem))?, name })
        };
        mapped.map(|(name, json)| (Some(name.as_str()), json)).chain(listed).map(import).collect()
    }
}
