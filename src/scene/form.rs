//! What each kind of part amounts to, worked out from its attributes whenever they change.

use glam::{Affine3A, Mat4, Quat, Vec2, Vec3, Vec4};

use super::fluid::{EmitterRule, FluidRule};
use super::part::Settings;
use super::{Shape, Sound};
use crate::diagnostic::{Problem, Result};
use crate::value::{Button, Color, Message, Text, Value};

#[derive(Clone)]
pub enum PartData {
    Shape(Shape),
    Transformation(Affine3A),
    Viewpoint(Viewpoint),
    Lens(Lens),
    Light(Light),
    Fog(Fog),
    Sound(Sound),
    Clip(Plane),
    Touch(Touch),
    Laser,
    Timing(Timing),
    Environment(Environment),
    Forces(super::Forces),
    Ground {
        y: f32,
        color: Color,
    },
    Joint(Box<super::Joint>),
    /// Its name, which is empty until an expression in it has been worked out.
    Stream(Text),
    Avatar(Box<Avatar>),
    Fluid(Box<FluidRule>),
    Emitter(EmitterRule),
}

#[derive(Clone)]
pub struct Avatar {
    pub template: Text,
    /// Whether the pilot rides on the camera, and where.
    pub rides: bool,
    pub offset: Option<Vec3>,
}

impl Avatar {
    pub const VARIABLES: [&str; 3] = ["session", "name", "is_pilot"];
}

/// The points whose dot product with the unit `normal` is `offset`.
#[derive(Clone, Copy, PartialEq)]
pub struct Plane {
    pub normal: Vec3,
    pub offset: f32,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Fog {
    pub color: Option<Color>,
    pub density: f32,
    pub start: f32,
    pub end: Option<f32>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Viewpoint {
    pub position: Vec3,
    pub look_at: Option<Vec3>,
    pub fov: f32,
    pub near: f32,
    pub far: f32,
}

/// A projection, by the corners of its near plane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    pub is_parallel: bool,
    pub low: Vec2,
    pub high: Vec2,
    pub near: f32,
    pub far: f32,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Light {
    pub kind: LightKind,
    pub color: Color,
    pub intensity: f32,
    pub position: Vec3,
    pub direction: Vec3,
    pub range: Option<f32>,
    pub casts_shadow: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LightKind {
    Point,
    Spot { degrees: f32 },
    Parallel,
}

#[derive(Clone)]
pub struct Touch {
    pub point: Vec3,
    pub radius: f32,
    pub selects_all: bool,
    pub enter: Message,
    pub out: Message,
}

/// A `<schedule>`. Keys count from 0 here.
#[derive(Clone, Copy, PartialEq)]
pub struct Timing {
    pub begin: f64,
    pub duration: f64,
    pub passes: f64,
    pub first_key: usize,
    pub last_key: usize,
    pub is_smooth: bool,
    pub motion: Motion,
    pub fill: Fill,
    pub hides_before: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Motion {
    Forward,
    ToAndFro,
    Random,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fill {
    Stay,
    Return,
    Hide,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Environment {
    pub background: Option<Color>,
    pub navigation: Navigation,
    pub hovers: bool,
    pub outlines: bool,
    pub select_buttons: &'static [Button],
    pub drag_buttons: &'static [Button],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Navigation {
    Orbit,
    Walk { speed: f32 },
    None,
}

impl PartData {
    /// `same_geometry` is an earlier form whose mesh still holds.
    pub fn of(settings: &Settings, same_geometry: Option<&PartData>) -> Result<Self> {
        Ok(match settings.spec.name {
            "transformation" => Self::Transformation(transformation(settings)?),
            "viewpoint" => Self::Viewpoint(viewpoint(settings)?),
            "view_volume" => Self::Lens(lens(settings)?),
            "light" => Self::Light(light(settings)),
            "fog" => Self::Fog(Fog {
                color: settings.color("color"),
                density: settings.number("density"),
                start: settings.number("start"),
                end: settings.optional_number("end").map(|end| end as f32),
            }),
            "sound" => Self::Sound(Sound::of(settings)),
            "clip" => Self::Clip(Plane { normal: settings.direction("normal")?, offset: settings.number("offset") }),
            "touchSensor" => Self::Touch(touch(settings)?),
            "laser" => Self::Laser,
            "physics" => Self::Forces(super::Forces::of(settings)),
            "ground" => {
                Self::Ground { y: settings.number("y"), color: settings.color("color").unwrap_or(Color::BLACK) }
            }
            "joint" => Self::Joint(Box::new(super::Joint::of(settings)?)),
            "fluid" => Self::Fluid(Box::new(FluidRule::of(settings)?)),
            "emitter" => Self::Emitter(EmitterRule::of(settings)),
            "stream" => Self::Stream(settings.word("name")),
            "avatar" => Self::Avatar(Box::new(Avatar {
                template: settings.word("href").trim().trim_start_matches('#').into(),
                rides: settings.word("follow") == "viewpoint",
                offset: settings.vector("offset"),
            })),
            "schedule" => Self::Timing(timing(settings)),
            "window" => Self::Environment(environment(settings)),
            _ => Self::Shape(Shape::of(settings, same_geometry.and_then(Self::shape))?),
        })
    }

    /// The memory that making it takes, where attributes alone can make that huge.
    pub fn bytes_needed(settings: &Settings) -> u64 {
        if settings.spec.name == "fluid" { FluidRule::layout(settings).bytes() } else { Shape::bytes_needed(settings) }
    }

    pub fn shape(&self) -> Option<&Shape> {
        if let Self::Shape(shape) = self { Some(shape) } else { None }
    }
}

fn transformation(settings: &Settings) -> Result<Affine3A> {
    let xyz = settings.point(["x", "y", "z"]);
    Ok(match settings.word("geometry").as_str() {
        "translation" => Affine3A::from_translation(xyz),
        "scale" => Affine3A::from_scale(xyz),
        "rotation" => {
            let angle = (settings.optional_number("angle").unwrap_or_default() % 360.0).to_radians() as f32;
            xyz.try_normalize().map_or(Affine3A::IDENTITY, |axis| Affine3A::from_axis_angle(axis, angle))
        }
        "quaternion" => Affine3A::from_quat(Quat::from_vec4(xyz.extend(settings.number("w")).normalize_or(Vec4::W))),
        _ => settings.get("matrix").map_or(Ok(Affine3A::IDENTITY), |numbers| matrix(&numbers))?,
    })
}

fn matrix(numbers: &Value) -> Result<Affine3A> {
    let numbers: Vec<_> = numbers.as_numbers()?.into_iter().map(|number| number as f32).collect();
    if numbers.len() != 16 {
        return Err(Problem::new(format!("a matrix has 16 numbers, not {}", numbers.len()))
            .hint("write its four rows, one after another"));
    }
    let by_columns = Mat4::from_cols_slice(&numbers);
    let readings = [by_columns.transpose(), by_columns];
    let affine = readings.into_iter().find(|matrix| matrix.row(3).abs_diff_eq(Vec4::W, 1e-4));
    affine
        .map(Affine3A::from_mat4)
        .ok_or_else(|| Problem::new("this matrix has perspective in it").hint("end it with the row `0 0 0 1`"))
}

fn viewpoint(settings: &Settings) -> Result<Viewpoint> {
    let (fov, near, far) = (settings.number("fov"), settings.number("near"), settings.number("far"));
    if !(fov > 0.0 && fov < 180.0) {
        return Err(
            Problem::new(format!("a camera cannot see an angle of {fov}")).hint("write a `fov` between 0 and 180")
        );
    }
    check_depths(near > 0.0 && far > near)?;
    Ok(Viewpoint {
        position: settings.vector("position").unwrap_or_default(),
        look_at: settings.vector("look_at"),
        fov,
        near,
        far,
    })
}

fn lens(settings: &Settings) -> Result<Lens> {
    let [left, right, bottom, top, near, far] =
        ["left", "right", "bottom", "top", "near", "far"].map(|name| settings.number(name));
    let is_parallel = settings.word("type") == "ortho";
    check_depths((near > 0.0 || is_parallel) && far > near)?;
    if left == right || bottom == top {
        return Err(Problem::new("this view volume has no width or no height").hint("move its sides apart"));
    }
    Ok(Lens { is_parallel, low: Vec2::new(left, bottom), high: Vec2::new(right, top), near, far })
}

fn check_depths(are_sound: bool) -> Result<()> {
    are_sound.then_some(()).ok_or_else(|| {
        Problem::new("nothing lies between `near` and `far`").hint("make `near` more than 0, and `far` more than that")
    })
}

fn light(settings: &Settings) -> Light {
    let kind = match settings.word("type").as_str() {
        "spotlight" => LightKind::Spot { degrees: settings.number("angle") },
        "parallel" => LightKind::Parallel,
        _ => LightKind::Point,
    };
    let position = settings.vector("position").unwrap_or_default();
    let target = settings.vector("look_at").unwrap_or(if kind == LightKind::Parallel { Vec3::ZERO } else { position });
    Light {
        kind,
        color: settings.color("color").unwrap_or(Color::BLACK),
        intensity: settings.number("intensity"),
        position,
        direction: (target - position).normalize_or(Vec3::NEG_Z),
        range: settings.optional_number("range").map(|range| range as f32),
        casts_shadow: settings.get("shadow").map_or(kind == LightKind::Parallel, |shadow| shadow == Value::Bool(true)),
    }
}

fn touch(settings: &Settings) -> Result<Touch> {
    let message = |old_name, name| {
        Message::from_words(&settings.get(old_name).or_else(|| settings.get(name)).unwrap_or(Value::NOTHING))
    };
    Ok(Touch {
        point: settings.point(["x1", "y1", "z1"]),
        radius: settings.number("radius"),
        selects_all: settings.word("select") == "all",
        enter: message("sensor-touchSensor-in", "message_in")?,
        out: message("sensor-touchSensor-out", "message_out")?,
    })
}

fn timing(settings: &Settings) -> Timing {
    let mode = settings.word("mode");
    let key = |name| settings.optional_number(name).map_or(usize::MAX, |key| (key - 1.0) as usize);
    Timing {
        begin: settings.optional_number("begin").unwrap_or_default(),
        duration: settings.optional_number("dur").unwrap_or_default(),
        // VC reads a count of 0 as one pass.
        passes: settings
            .optional_number("repeatCount")
            .map_or(f64::INFINITY, |count| if count > 0.0 { count } else { 1.0 }),
        first_key: key("ini"),
        last_key: key("end"),
        is_smooth: mode.starts_with("sinus"),
        motion: match mode.split_once('-') {
            Some((_, "periodic")) => Motion::ToAndFro,
            Some(_) => Motion::Random,
            None => Motion::Forward,
        },
        fill: match settings.word("fill").as_str() {
            "remove" => Fill::Return,
            "hide" => Fill::Hide,
            _ => Fill::Stay,
        },
        hides_before: settings.word("before") == "hide",
    }
}

fn environment(settings: &Settings) -> Environment {
    let buttons = |name| -> &'static [Button] {
        match settings.word(name).as_str() {
            "left_button" => &[Button::Left],
            "middle_button" => &[Button::Middle],
            "right_button" => &[Button::Right],
            "any" => &[Button::Left, Button::Middle, Button::Right],
            _ => &[],
        }
    };
    Environment {
        background: settings.color("background"),
        navigation: match settings.word("navigation").as_str() {
            "orbit" => Navigation::Orbit,
            "walk" => Navigation::Walk { speed: settings.number("walk_speed") },
            _ => Navigation::None,
        },
        hovers: settings.flag("mouse_passive_selection"),
        outlines: settings.flag("passive_highlight"),
        select_buttons: buttons("mouse_active_selection"),
        drag_buttons: buttons("mouse_drag_button"),
    }
}
