//! Compiles and caches shader programs, both built-in and custom, with one variant for each set of features.

use std::rc::Rc;
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

use super::driver_log::diagnose;
use super::gl::{CompileError, Gl, Program};
use super::glsl::{self, Dialect};
use super::uploads::NAMED_ATTRIBUTES;
use crate::diagnostic::{Diagnostic, Problem};
use crate::scene::Shader;

/// Each feature is a `#define` in the shaders. Leaving out unused features matters most to software OpenGL.
#[derive(Clone, Copy, Debug)]
pub enum Feature {
    Material,
    VertexColors,
    Cutout,
    DepthOnly,
    Slab,
    SunShadow,
    LampShadows,
    Fog,
    ColorMap,
    MetalMap,
    NormalMap,
    EmissionMap,
    OcclusionMap,
    SpecularMap,
    SpecularStrengthMap,
    Glossiness,
    Transmission,
    TransmissionMap,
    NoNormals,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Features(u32);

impl Features {
    #[rustfmt::skip]
    const ALL: [Feature; 19] = {
        use Feature::*;
        [
            Material, VertexColors, Cutout, DepthOnly, Slab, SunShadow, LampShadows, Fog, ColorMap, MetalMap, NormalMap,
            EmissionMap, OcclusionMap, SpecularMap, SpecularStrengthMap, Glossiness, Transmission, TransmissionMap,
            NoNormals,
        ]
    };

    pub fn with(self, feature: Feature, is_on: bool) -> Self {
        Self(self.0 | u32::from(is_on) << feature as u32)
    }

    pub fn has(self, feature: Feature) -> bool {
        self.0 & 1 << feature as u32 != 0
    }

    fn defines(self) -> String {
        Self::ALL.iter().filter(|it| self.has(**it)).map(|feature| format!("#define HAS_{feature:?}\n")).collect()
    }
}

/// A sampler's texture unit is its position in this list, counted from 1.
#[rustfmt::skip]
const SAMPLERS: [&str; 18] = [
    "image", "metal_map", "normal_map", "emission_map", "occlusion_map", "sun_depths", "sun_shadow", "lamp_shadows",
    "scene_colors", "scene_depths", "smoke", "smoke_light", "far_side", "cg_slab_front", "cg_slab_back",
    "specular_map", "specular_strength_map", "transmission_map",
];

pub fn unit(sampler: &str) -> u32 {
    SAMPLERS.iter().position(|known| *known == sampler).expect("our samplers are listed") as u32 + 1
}

const SLAB: &str = include_str!("shaders/slab.glsl");
const COMMON: &str = concat!(include_str!("shaders/frame.glsl"), include_str!("shaders/light.glsl"));

/// The source of a built-in fragment shader, preceded by the frame's uniforms and the lighting functions.
fn builtin_fragment(dialect: Dialect, features: Features, text: &str) -> String {
    format!("{}{}{COMMON}{SLAB}{text}", dialect.header(), features.defines())
}

/// Links a program and assigns texture units. A sampler that is not listed in `builtin` reads its shape's texture.
fn link(gl: &Gl, sources: [&str; 2], builtin: &[&str]) -> Result<Program, CompileError> {
    let program = Program::new(gl, sources, &NAMED_ATTRIBUTES)?;
    program.apply();
    for uniform in program.uniforms.iter().filter(|it| it.is_sampler()) {
        let known = builtin.iter().find(|known| **known == uniform.name).unwrap_or(&"image");
        program.assign(uniform, &[unit(known) as f32]);
    }
    Ok(program)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Builtin {
    Surface,
    Backdrop,
    Water,
    Gas,
    Copy,
    Overlay,
}

impl Builtin {
    fn link(self, gl: &Gl, features: Features) -> Result<Program, CompileError> {
        const FULLSCREEN: &str = include_str!("shaders/fullscreen.vert");
        let (vertex, fragment) = match self {
            Self::Surface => return surface(gl, features, &Shader::default()),
            Self::Backdrop => (FULLSCREEN, include_str!("shaders/backdrop.frag")),
            Self::Water => (include_str!("shaders/water.vert"), include_str!("shaders/water.frag")),
            Self::Gas => (FULLSCREEN, include_str!("shaders/gas.frag")),
            Self::Copy => (FULLSCREEN, include_str!("shaders/copy.frag")),
            Self::Overlay => (include_str!("shaders/overlay.vert"), include_str!("shaders/overlay.frag")),
        };
        let dialect = Dialect { es_version: gl.es_version() };
        link(gl, [&(dialect.header() + vertex), &builtin_fragment(dialect, features, fragment)], &SAMPLERS)
    }
}

type Compiled = Result<Rc<Program>, Vec<Diagnostic>>;

#[derive(Default)]
pub struct Programs {
    builtin: FxHashMap<(Builtin, Features), Option<Rc<Program>>>,
    /// Why the driver refused the first built-in program that it did refuse.
    pub failure: Option<Problem>,
    custom: FxHashMap<*const Shader, (Weak<Shader>, FxHashMap<Features, Compiled>)>,
}

impl Programs {
    pub fn evict_unused(&mut self) {
        self.custom.retain(|_, (shader, _)| shader.strong_count() > 0);
    }

    /// Returns the program, in use. A variant is compiled when it is first needed, which may be in the middle of a
    /// show. So a driver that refuses it costs only what it would have drawn.
    pub fn apply_builtin(&mut self, gl: &Gl, builtin: Builtin, features: Features) -> Option<Rc<Program>> {
        let compile = || {
            let linked = builtin.link(gl, features).inspect_err(|(_, log)| {
                let cause = log.lines().next().unwrap_or_default();
                let problem = Problem::new(format!("the graphics driver refuses a built-in shader: {cause}"));
                self.failure.get_or_insert(problem.hint("update the driver; until then, some things are not drawn"));
            });
            linked.ok().map(Rc::new)
        };
        self.builtin.entry((builtin, features)).or_insert_with(compile).clone().inspect(|program| program.apply())
    }

    pub fn custom(&mut self, gl: &Gl, features: Features, shader: &Arc<Shader>) -> &Compiled {
        // A custom fragment shader ignores our other features, so one variant serves them all.
        let features = match shader.fragment.is_some() && !features.has(Feature::DepthOnly) {
            true => Features::default().with(Feature::Slab, features.has(Feature::Slab)),
            false => features,
        };
        let (_, variants) =
            self.custom.entry(Arc::as_ptr(shader)).or_insert_with(|| (Arc::downgrade(shader), Default::default()));
        let compile = || match glsl::lint(shader) {
            mistakes if mistakes.is_empty() => {
                surface(gl, features, shader).map_err(|(stage, log)| diagnose(shader, stage, &log))
            }
            mistakes => Err(mistakes),
        };
        variants.entry(features).or_insert_with(|| compile().map(Rc::new))
    }
}

fn surface(gl: &Gl, features: Features, shader: &Shader) -> Result<Program, CompileError> {
    let dialect = Dialect { es_version: gl.es_version() };
    let vertex =
        glsl::vertex_stage(shader.vertex.as_ref(), dialect, &features.defines(), include_str!("shaders/surface.vert"));
    match &shader.fragment {
        Some(custom) if !features.has(Feature::DepthOnly) => {
            let fragment = glsl::fragment_stage(custom, dialect, &(features.defines() + SLAB));
            link(gl, [&vertex, &fragment], &["cg_slab_front", "cg_slab_back"])
        }
        _ => link(gl, [&vertex, &builtin_fragment(dialect, features, include_str!("shaders/surface.frag"))], &SAMPLERS),
    }
}
