//! What a shape's attributes amount to: its triangles, and how they look.

use std::sync::{Arc, LazyLock};

use glam::{Affine3A, Quat, Vec2, Vec3};

use super::Code;
use super::part::Settings;
use super::vocabulary::ElementSpec;
use crate::diagnostic::{Problem, Result};
use crate::mesh::{self, Map, Mesh, Operation};
use crate::value::{Color, Value};

/// Past this, a text would cost more triangles than anyone could read.
const MOST_LETTERS: usize = 10_000;
/// Evaluating a curve costs the square of this, and such a curve has long stopped following its points.
pub const MOST_CONTROLS: usize = 64;
pub const CORNERS: [[&str; 3]; 4] = [["x1", "y1", "z1"], ["x2", "y2", "z2"], ["x3", "y3", "z3"], ["x4", "y4", "z4"]];

#[derive(Clone)]
pub struct Shape {
    pub mesh: Arc<Mesh>,
    /// Puts the mesh, which may be a shared one of unit size, in its node's space.
    pub fit: Affine3A,
    pub look: Look,
    /// For a `<csg>`, whose `mesh` is empty: the world makes it from the operands.
    pub operation: Option<Operation>,
}

#[derive(Clone, PartialEq)]
pub struct Look {
    pub color: Option<Color>,
    pub ambient: Option<Color>,
    pub specular: Color,
    pub emission: Color,
    /// Where these are not written, an asset's own count.
    pub metallic: Option<f32>,
    pub roughness: Option<f32>,
    pub is_lit: bool,
    pub texture: Option<Arc<Texture>>,
    pub shader: Option<Arc<Shader>>,
}

#[derive(PartialEq)]
pub struct Texture {
    pub map: Map,
    pub repeat: Vec2,
}

/// GLSL as text. Only whatever draws it can check it.
#[derive(Default)]
pub struct Shader {
    pub vertex: Option<Code>,
    pub fragment: Option<Code>,
    /// A stage is written but could not be read, as when its file is gone.
    pub is_incomplete: bool,
}

impl Shader {
    pub fn stages(&self) -> [Option<&Code>; 2] {
        [self.vertex.as_ref(), self.fragment.as_ref()]
    }
}

/// Equal only at the same place, since errors are shown there.
impl PartialEq for Shader {
    fn eq(&self, other: &Self) -> bool {
        let is_same = |a: &Code, b: &Code| a.text() == b.text() && a.start().line() == b.start().line();
        let has_same_stages = self.stages().into_iter().zip(other.stages()).all(|pair| match pair {
            (Some(a), Some(b)) => is_same(a, b),
            (a, b) => a.is_none() && b.is_none(),
        });
        has_same_stages && self.is_incomplete == other.is_incomplete
    }
}

/// The corners and faces of a `<subdivision>` at level 0.
#[derive(Default, PartialEq)]
pub struct Cage {
    pub positions: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
}

pub fn is_appearance(attribute: &str) -> bool {
    matches!(attribute, "color" | "ambient" | "specular" | "emission" | "shininess" | "metallic" | "roughness" | "lit")
}

impl Shape {
    /// `same_geometry` is an earlier shape whose mesh still holds.
    pub(super) fn of(settings: &Settings, same_geometry: Option<&Self>) -> Result<Self> {
        let (mesh, fit) = same_geometry.map_or_else(|| geometry(settings), |it| Ok((it.mesh.clone(), it.fit)))?;
        let operation = (settings.spec.name == "csg").then(|| match settings.word("operation").as_str() {
            "difference" => Operation::Difference,
            "intersection" => Operation::Intersection,
            _ => Operation::Union,
        });
        Ok(Self { mesh, fit, look: Look::of(settings), operation })
    }

    /// Whether its bounding box has its node's origin for a centre, however that is turned.
    pub fn is_centred(&self) -> bool {
        self.mesh.is_symmetric() && self.fit.translation == glam::Vec3A::ZERO
    }

    pub(super) fn bytes_needed(settings: &Settings) -> u64 {
        const BYTES_PER_TRIANGLE: u64 = 96;
        settings.assets().cage.as_ref().map_or(0, |cage| {
            4_u64.saturating_pow(levels(settings)).saturating_mul(cage.triangles.len() as u64 * BYTES_PER_TRIANGLE)
        })
    }
}

fn levels(settings: &Settings) -> u32 {
    settings.number("levels") as u32
}

fn geometry(settings: &Settings) -> Result<(Arc<Mesh>, Affine3A)> {
    let (number, assets) = (|name| settings.number(name), settings.assets());
    let (mesh, scale) = match settings.spec.name {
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
        "line" => return Ok((mesh::rod(), line(settings))),
        "point" => {
            let size = Affine3A::from_scale(Vec3::splat(number("radius")));
            return Ok((mesh::bead(), Affine3A::from_translation(settings.point(CORNERS[0])) * size));
        }
        "quad" => (Arc::new(mesh::quad(CORNERS.map(|names| settings.point(names)))), Vec3::ONE),
        "bezier" => (Arc::new(mesh::tube(&control_points(settings)?, number("radius"))), Vec3::ONE),
        "text" => match settings.word("value") {
            text if text.chars().count() > MOST_LETTERS => {
                return Err(Problem::new(format!("a text holds {MOST_LETTERS} characters at most"))
                    .hint("split it over several"));
            }
            text => (Arc::new(mesh::lettering(&text)), Vec3::splat(number("size"))),
        },
        _ if let Some(web) = &assets.spring_mesh => {
            (Arc::new(web.mesh(web.particles.iter().map(|it| it.position).collect())), Vec3::ONE)
        }
        _ if let Some(cage) = &assets.cage => (Arc::new(subdivided(cage, levels(settings))), Vec3::ONE),
        "mesh" if let Some(mesh) = &assets.mesh => return Ok((mesh.clone(), sized(mesh, settings))),
        _ => (assets.mesh.clone().unwrap_or_else(|| Arc::new(Mesh::faceted([]))), Vec3::ONE),
    };
    Ok((mesh, Affine3A::from_scale(scale)))
}

fn line(settings: &Settings) -> Affine3A {
    let (from, radius) = (settings.point(CORNERS[0]), settings.number("radius"));
    let (direction, length) = (settings.point(CORNERS[1]) - from).normalize_and_length();
    let turn = Quat::from_rotation_arc(Vec3::Z, direction);
    Affine3A::from_scale_rotation_translation(Vec3::new(radius, radius, length), turn, from)
}

/// Centres an imported mesh and scales its longest side to `size`, if that is written.
fn sized(mesh: &Mesh, settings: &Settings) -> Affine3A {
    settings.optional_number("size").map_or(Affine3A::IDENTITY, |size| {
        let scale = size as f32 / mesh.bounds.extents().max_element().max(1e-20);
        Affine3A::from_scale(Vec3::splat(scale)) * Affine3A::from_translation(-mesh.bounds.center())
    })
}

fn subdivided(cage: &Cage, levels: u32) -> Mesh {
    if levels == 0 || cage.triangles.is_empty() {
        return Mesh::faceted(cage.triangles.iter().map(|corners| corners.map(|at| cage.positions[at as usize])));
    }
    let (positions, triangles) = mesh::subdivide(cage.positions.clone(), cage.triangles.clone(), levels);
    Mesh::smooth(positions, triangles)
}

/// Of a `<bezier>`: its `points`, or else its vertices, or else its four corners.
pub fn control_points(settings: &Settings) -> Result<Vec<Vec3>> {
    let Some(numbers) = settings.get("points") else { return Ok(CORNERS.map(|names| settings.point(names)).into()) };
    match numbers.as_numbers()?.as_chunks::<3>() {
        (points, []) if (2..=MOST_CONTROLS).contains(&points.len()) => {
            Ok(points.iter().map(|point| point.map(|number| number as f32).into()).collect())
        }
        _ => Err(Problem::new(format!("a curve needs 2 to {MOST_CONTROLS} control points, of three numbers each"))
            .hint("write them as `0 0 0, 1 2 0, 2 0 0`")),
    }
}

impl Look {
    fn of(settings: &Settings) -> Self {
        // Parsing the defaults anew would take most of the time of loading a shape.
        static DEFAULTS: LazyLock<[Color; 2]> = LazyLock::new(|| {
            let plain = Settings::new(ElementSpec::of("box"));
            ["specular", "emission"].map(|name| plain.color(name).unwrap_or(Color::BLACK))
        });
        let color = |name| settings.written(name).and_then(|color| color.as_color().ok());
        let number = |name| settings.written(name).map(|_| settings.number(name));
        let roughness = number("roughness").or(number("shininess").map(roughness_of));
        Self {
            color: color("color"),
            ambient: color("ambient"),
            specular: color("specular").unwrap_or(DEFAULTS[0]),
            emission: color("emission").unwrap_or(DEFAULTS[1]),
            metallic: number("metallic").map(|metallic| metallic.min(1.0)),
            roughness: roughness.map(|roughness| roughness.min(1.0)),
            is_lit: settings.written("lit") != Some(&Value::Bool(false)),
            texture: settings.assets().texture.clone(),
            shader: settings.assets().shader.clone(),
        }
    }

    /// That of the default `shininess`.
    pub const USUAL_ROUGHNESS: f32 = 0.467;
}

/// The roughness whose highlight is as wide as Phong's with this exponent.
fn roughness_of(shininess: f32) -> f32 {
    (2.0 / (shininess + 2.0)).sqrt().sqrt()
}
