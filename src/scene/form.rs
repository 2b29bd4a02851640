//! What each kind of part amounts to, worked out from its attributes whenever they change.

use std::sync::{Arc, LazyLock};

use glam::{Affine3A, Mat4, Quat, Vec2, Vec3, Vec4};

use super::part::Settings;
use super::vocabulary::ElementSpec;
use crate::diagnostic::{Problem, Result};
use crate::mesh::{self, Mesh};
use crate::value::{Button, Color, Message, Value};

/// Past this, a text would cost more triangles than anyone could read.
const MOST_LETTERS: usize = 10_000;

#[derive(Clone)]
pub enum Form {
    Shape(Shape),
    Transformation(Affine3A),
    Viewpoint(Viewpoint),
    Lens(Lens),
    Light(Light),
    Sound { begin: Option<f64>, end: f64 },
    Touch(Touch),
    Laser,
    Timing(Timing),
    Environment(Environment),
    Forces(super::Forces),
    Ground { y: f32, color: Color },
    Joint(Box<super::Joint>),
}

#[derive(Clone)]
pub struct Shape {
    pub mesh: Arc<Mesh>,
    /// Scales the mesh, which may be a shared one of unit size.
    pub stretch: Vec3,
    pub material: Material,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Material {
    pub color: Option<Color>,
    pub ambient: Option<Color>,
    pub specular: Color,
    pub emission: Color,
    pub shininess: f32,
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
    pub orbits: bool,
    pub hovers: bool,
    pub outlines: bool,
    pub select_buttons: &'static [Button],
    pub drag_buttons: &'static [Button],
}

pub fn is_appearance(attribute: &str) -> bool {
    matches!(attribute, "color" | "ambient" | "specular" | "emission" | "shininess")
}

impl Form {
    /// `same_geometry` is an earlier form whose mesh still holds.
    pub fn of(settings: &Settings, same_geometry: Option<&Form>) -> Result<Self> {
        Ok(match settings.spec.name {
            "transformation" => Self::Transformation(transformation(settings)?),
            "viewpoint" => Self::Viewpoint(viewpoint(settings)?),
            "view_volume" => Self::Lens(lens(settings)?),
            "light" => Self::Light(light(settings)),
            "sound" => Self::Sound {
                begin: settings.optional_number("begin"),
                end: settings.optional_number("end").unwrap_or(f64::INFINITY),
            },
            "touchSensor" => Self::Touch(touch(settings)?),
            "laser" => Self::Laser,
            "physics" => Self::Forces(super::Forces::of(settings)),
            "ground" => {
                Self::Ground { y: settings.number("y"), color: settings.color("color").unwrap_or(Color::BLACK) }
            }
            "joint" => Self::Joint(Box::new(super::Joint::of(settings)?)),
            "schedule" => Self::Timing(timing(settings)),
            "window" => Self::Environment(environment(settings)),
            _ => {
                let (mesh, stretch) = match same_geometry {
                    Some(Self::Shape(shape)) => (shape.mesh.clone(), shape.stretch),
                    _ => geometry(settings)?,
                };
                Self::Shape(Shape { mesh, stretch, material: material(settings) })
            }
        })
    }
}

fn geometry(settings: &Settings) -> Result<(Arc<Mesh>, Vec3)> {
    let number = |name| settings.number(name);
    Ok(match settings.spec.name {
        "box" => (mesh::cube(), settings.vector("size").unwrap_or(Vec3::ONE)),
        "sphere" => (mesh::sphere(), Vec3::splat(number("radius"))),
        "cylinder" => {
            let base = number("base_radius");
            let top = settings.optional_number("top_radius").map_or(base, |top| top as f32);
            let widest = base.max(top).max(f32::MIN_POSITIVE);
            (mesh::frustum(base / widest, top / widest), Vec3::new(widest, widest, number("height")))
        }
        "cone" => (mesh::upright_cone(), Vec3::new(number("radius"), number("height"), number("radius"))),
        "capsule" => (mesh::capsule(number("radius"), number("height")), Vec3::ONE),
        "torus" => (mesh::torus(number("radius"), number("tube")), Vec3::ONE),
        "plane" => {
            let sides = settings.get("size").unwrap_or(Value::NOTHING).as_numbers()?;
            (mesh::square(), Vec3::new(sides[0] as f32, sides[1] as f32, 1.0))
        }
        "graph" if let Some(web) = &settings.web => {
            (Arc::new(web.mesh(web.particles.iter().map(|it| it.position).collect())), Vec3::ONE)
        }
        "quad" => (Arc::new(quad(settings)), Vec3::ONE),
        "text" => match settings.word("value") {
            text if text.chars().count() > MOST_LETTERS => {
                return Err(Problem::new(format!("a text holds {MOST_LETTERS} characters at most"))
                    .hint("split it over several"));
            }
            text => (Arc::new(mesh::lettering(&text)), Vec3::splat(number("size"))),
        },
        _ => (settings.mesh.clone().unwrap_or_else(|| Arc::new(Mesh::faceted([]))), Vec3::ONE),
    })
}

fn quad(settings: &Settings) -> Mesh {
    let corners = [["x1", "y1", "z1"], ["x2", "y2", "z2"], ["x3", "y3", "z3"], ["x4", "y4", "z4"]];
    let [a, b, c, d] = corners.map(|names| settings.point(names));
    // An arrowhead must be cut through its notch.
    let halves_agree = (b - a).cross(c - a).dot((c - a).cross(d - a)) >= 0.0;
    Mesh::faceted(if halves_agree { [[a, b, c], [a, c, d]] } else { [[b, c, d], [b, d, a]] })
}

fn material(settings: &Settings) -> Material {
    // Parsing the defaults anew would take most of the time of loading a shape.
    static DEFAULTS: LazyLock<(Color, Color, f32)> = LazyLock::new(|| {
        let plain = Settings::new(ElementSpec::of("box"));
        let color = |name| plain.color(name).unwrap_or(Color::BLACK);
        (color("specular"), color("emission"), plain.number("shininess"))
    });
    let color = |name| settings.written(name).and_then(|color| color.as_color().ok());
    Material {
        color: color("color"),
        ambient: color("ambient"),
        specular: color("specular").unwrap_or(DEFAULTS.0),
        emission: color("emission").unwrap_or(DEFAULTS.1),
        shininess: settings.written("shininess").map_or(DEFAULTS.2, |_| settings.number("shininess")),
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
        casts_shadow: settings.flag("shadow"),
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
        orbits: settings.word("navigation") == "orbit",
        hovers: settings.flag("mouse_passive_selection"),
        outlines: settings.flag("passive_highlight"),
        select_buttons: buttons("mouse_active_selection"),
        drag_buttons: buttons("mouse_drag_button"),
    }
}
