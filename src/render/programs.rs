//! Compiles and caches shader programs, both built-in and custom, with one variant for each set of features.

use std::rc::Rc;
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

use super::gl::{CompileError, Gl, Program};
use super::glsl::{self, Dialect, diagnose};
use super::uploads::NAMED_ATTRIBUTES;
use crate::diagnostic::{Diagnostic, Problem};
use crate::scene::Shader;
use crate::scene::media::isf::Isf;

macro_rules! features {
    ($($(#[$about:meta])* $name:ident,)*) => {
        /// Each feature is a `#define` in the shaders, so a scene compiles only the shading that it uses. That matters most
        /// to software OpenGL, which runs both sides of every branch.
        #[derive(Clone, Copy, Debug)]
        pub enum Feature {
            $($(#[$about])* $name,)*
        }

        const FEATURES: &[Feature] = &[$(Feature::$name),*];
    };
}

features! {
    Material,
    VertexColors,
    Cutout,
    DepthOnly,
    Slab,
    Unlit,
    Ground,
    /// A sphere that is worked out at each pixel.
    Ball,
    FirstLamp,
    SecondLamp,
    MoreLamps,
    /// Some lamp is not directional.
    PlacedLamps,
    SunShadow,
    LampShadows,
    HardShadows,
    Sky,
    Fog,
    HighRange,
    Added,
    /// The pixel multiplies or screens what is behind it.
    Filtering,
    ColorMap,
    /// The colour map is not decoded from sRGB when it is read.
    EncodedMap,
    /// Some other map is not laid out as the colour map is.
    MapTransforms,
    MetalMap,
    NormalMap,
    EmissionMap,
    OcclusionMap,
    SpecularMap,
    SpecularStrengthMap,
    Glossiness,
    Transmission,
    TransmissionMap,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Features(u64);

impl Features {
    fn of(features: &[Feature]) -> Self {
        features.iter().fold(Self::default(), |all, feature| all.with(*feature, true))
    }

    pub fn with(self, feature: Feature, is_on: bool) -> Self {
        Self(self.0 | u64::from(is_on) << feature as u32)
    }

    pub fn has(self, feature: Feature) -> bool {
        self.0 & 1 << feature as u32 != 0
    }

    pub fn only(self, kept: &[Feature]) -> Self {
        Self(self.0 & Self::of(kept).0)
    }

    pub fn without_lights(self) -> Self {
        use Feature::*;
        let lights = Self::of(&[FirstLamp, SecondLamp, MoreLamps, PlacedLamps, SunShadow, LampShadows, HardShadows]);
        Self(self.0 & !lights.0).with(Unlit, !self.has(DepthOnly))
    }

    fn defines(self) -> String {
        FEATURES.iter().filter(|it| self.has(**it)).map(|feature| format!("#define HAS_{feature:?}\n")).collect()
    }
}

/// A sampler's texture unit is its position in this list, counted from 1.
#[rustfmt::skip]
const SAMPLERS: [&str; 23] = [
    "image", "metal_map", "normal_map", "emission_map", "occlusion_map", "sun_depths", "sun_shadow", "lamp_shadows",
    "scene_colors", "scene_depths", "smoke", "smoke_light", "far_side", "cg_slab_front", "cg_slab_back",
    "specular_map", "specular_strength_map", "transmission_map", "sky", "first", "second", "third", "fourth",
];

pub const PASS_INPUTS: [&str; 4] = ["first", "second", "third", "fourth"];

pub fn unit(sampler: &str) -> u32 {
    SAMPLERS.iter().position(|known| *known == sampler).expect("our samplers are listed") as u32 + 1
}

const SLAB: &str = include_str!("shaders/slab.glsl");
const COLOR: &str = include_str!("shaders/color.glsl");
const COMMON: &str = concat!(include_str!("shaders/frame.glsl"), include_str!("shaders/light.glsl"));

/// The source of a built-in fragment shader, preceded by the frame's uniforms and the lighting functions.
fn builtin_fragment(dialect: Dialect, features: Features, text: &str) -> String {
    format!("{}{}{COLOR}{COMMON}{SLAB}{text}", dialect.header(), features.defines())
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
    Particles,
    Overlay,
    /// A shape with a texture and no shader, where shapes are drawn in order.
    Textured,
    // The rest are passes over a whole picture.
    Convert,
    Yuv,
    Mix,
    Downsample,
    Highlights,
    Upsample,
    Bloom,
    Gaussian,
    Feedback,
    Grade,
    Vignette,
    Occlusion,
    Occluded,
    Screen,
}

impl Builtin {
    fn link(self, gl: &Gl, features: Features) -> Result<Program, CompileError> {
        const FULLSCREEN: &str = include_str!("shaders/fullscreen.vert");
        let dialect = Dialect::of(gl);
        let in_scene = |vertex, fragment| (vertex, builtin_fragment(dialect, features, fragment));
        let pass =
            |text| (FULLSCREEN, [&dialect.header(), COLOR, include_str!("shaders/passes/common.glsl"), text].concat());
        let (vertex, fragment) = match self {
            Self::Surface if features.has(Feature::Ball) => {
                in_scene(include_str!("shaders/ball.vert"), include_str!("shaders/surface.frag"))
            }
            Self::Surface => return surface(gl, features, &Shader::default()),
            Self::Textured => return with_vc_names(gl, &Shader::default()),
            Self::Backdrop => in_scene(FULLSCREEN, include_str!("shaders/backdrop.frag")),
            Self::Water => in_scene(include_str!("shaders/water.vert"), include_str!("shaders/water.frag")),
            Self::Gas => in_scene(FULLSCREEN, include_str!("shaders/gas.frag")),
            Self::Particles => in_scene(include_str!("shaders/particles.vert"), include_str!("shaders/particles.frag")),
            Self::Overlay => in_scene(include_str!("shaders/overlay.vert"), include_str!("shaders/overlay.frag")),
            Self::Convert => pass(include_str!("shaders/passes/convert.frag")),
            Self::Yuv => pass(include_str!("shaders/passes/yuv.frag")),
            Self::Mix => pass(include_str!("shaders/passes/mix.frag")),
            Self::Downsample => pass(include_str!("shaders/passes/downsample.frag")),
            Self::Highlights => pass(include_str!("shaders/passes/highlights.frag")),
            Self::Upsample => pass(include_str!("shaders/passes/upsample.frag")),
            Self::Bloom => pass(include_str!("shaders/passes/bloom.frag")),
            Self::Gaussian => pass(include_str!("shaders/passes/gaussian.frag")),
            Self::Feedback => pass(include_str!("shaders/passes/feedback.frag")),
            Self::Grade => pass(include_str!("shaders/passes/grade.frag")),
            Self::Vignette => pass(include_str!("shaders/passes/vignette.frag")),
            Self::Occlusion => pass(include_str!("shaders/passes/occlusion.frag")),
            Self::Occluded => pass(include_str!("shaders/passes/occluded.frag")),
            Self::Screen => pass(include_str!("shaders/passes/screen.frag")),
        };
        link(gl, [&(dialect.header() + vertex), &fragment], &SAMPLERS)
    }
}

type Compiled = Result<Rc<Program>, Vec<Diagnostic>>;

#[derive(Default)]
pub struct Programs {
    builtin: FxHashMap<(Builtin, Features), Option<Rc<Program>>>,
    /// Why the driver refused the first built-in program that it did refuse.
    pub failure: Option<Problem>,
    custom: FxHashMap<*const Shader, (Weak<Shader>, FxHashMap<Features, Compiled>)>,
    isf: FxHashMap<*const Isf, (Weak<Isf>, Compiled)>,
}

impl Programs {
    pub fn evict_unused(&mut self) {
        self.custom.retain(|_, (shader, _)| shader.strong_count() > 0);
        self.isf.retain(|_, (isf, _)| isf.strong_count() > 0);
    }

    pub fn isf(&mut self, gl: &Gl, isf: &Arc<Isf>) -> &Compiled {
        let compile = || {
            let sources = glsl::isf::sources(isf, Dialect::of(gl));
            let linked = match glsl::missing_vertex_file(&isf.code) {
                Some(mistake) => Err(vec![mistake]),
                None => Program::new(gl, sources.each_ref().map(String::as_str), &[])
                    .map_err(|(stage, log)| diagnose(&isf.code, stage, &log)),
            };
            (Arc::downgrade(isf), linked.map(Rc::new))
        };
        &self.isf.entry(Arc::as_ptr(isf)).or_insert_with(compile).1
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
            _ if shader.is_vc => Features::default(),
            true => features.only(&[Feature::Slab, Feature::Added, Feature::Filtering]),
            false => features,
        };
        let (_, variants) =
            self.custom.entry(Arc::as_ptr(shader)).or_insert_with(|| (Arc::downgrade(shader), Default::default()));
        let compile = || match glsl::lint(shader) {
            _ if shader.is_vc => with_vc_names(gl, shader).map_err(|(stage, log)| diagnose(shader, stage, &log)),
            mistakes if mistakes.is_empty() => {
                surface(gl, features, shader).map_err(|(stage, log)| diagnose(shader, stage, &log))
            }
            mistakes => Err(mistakes),
        };
        variants.entry(features).or_insert_with(|| compile().map(Rc::new))
    }
}

fn with_vc_names(gl: &Gl, shader: &Shader) -> Result<Program, CompileError> {
    let sources = glsl::vc::sources(shader, Dialect::of(gl));
    Program::new(gl, sources.each_ref().map(String::as_str), &[])
}

fn surface(gl: &Gl, features: Features, shader: &Shader) -> Result<Program, CompileError> {
    let dialect = Dialect::of(gl);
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
