//! Our shaders, and a scene's own, compiled for each set of features that is asked for.

use std::rc::Rc;
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

use super::gl::{Complaint, Gl, Program};
use super::glsl;
use super::uploads::NAMED_ATTRIBUTES;
use crate::diagnostic::Diagnostic;
use crate::scene::Shader;

/// Each is a `#define` in the shaders. Leaving out what a surface lacks matters most to software OpenGL.
#[derive(Clone, Copy, Debug)]
pub enum Feature {
    Material,
    VertexColors,
    Cutout,
    DepthOnly,
    SunShadow,
    LampShadows,
    Fog,
    ColorMap,
    MetalMap,
    NormalMap,
    EmissionMap,
    OcclusionMap,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Features(u32);

impl Features {
    #[rustfmt::skip]
    const ALL: [Feature; 12] = {
        use Feature::*;
        [Material, VertexColors, Cutout, DepthOnly, SunShadow, LampShadows, Fog, ColorMap, MetalMap, NormalMap, EmissionMap, OcclusionMap]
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

/// A sampler's unit is its place here, from 1.
#[rustfmt::skip]
const SAMPLERS: [&str; 13] = [
    "image", "metal_map", "normal_map", "emission_map", "occlusion_map", "sun_depths", "sun_shadow", "lamp_shadows",
    "scene_colors", "scene_depths", "smoke", "smoke_light", "far_side",
];

pub fn unit(sampler: &str) -> u32 {
    SAMPLERS.iter().position(|known| *known == sampler).expect("our samplers are listed") as u32 + 1
}

const COMMON: &str = concat!(include_str!("shaders/frame.glsl"), include_str!("shaders/light.glsl"));

/// One of ours, which sees the frame's uniforms and the functions of light.
fn our_fragment(features: Features, text: &str) -> String {
    format!("#version 330\n{}{COMMON}{text}", features.defines())
}

/// A sampler that is not among `ours` reads its shape's texture.
fn link(gl: &Gl, sources: [&str; 2], ours: &[&str]) -> Result<Program, Complaint> {
    let program = Program::new(gl, sources, &NAMED_ATTRIBUTES)?;
    program.apply();
    for uniform in program.uniforms.iter().filter(|it| it.is_sampler()) {
        let known = ours.iter().find(|known| **known == uniform.name).unwrap_or(&"image");
        program.assign(uniform, &[unit(known) as f32]);
    }
    Ok(program)
}

fn sound(linked: Result<Program, Complaint>) -> Program {
    linked.unwrap_or_else(|(_, log)| panic!("OpenGL 3.3 compiles our shaders: {log}"))
}

pub fn own(gl: &Gl, features: Features, vertex: &str, fragment: &str) -> Program {
    sound(link(gl, [vertex, &our_fragment(features, fragment)], &SAMPLERS))
}

/// One of ours that runs for every pixel of the picture.
pub fn everywhere(gl: &Gl, features: Features, fragment: &str) -> Program {
    own(gl, features, include_str!("shaders/everywhere.vert"), fragment)
}

type Compiled = Result<Rc<Program>, Vec<Diagnostic>>;

#[derive(Default)]
pub struct Programs {
    ours: FxHashMap<Features, Rc<Program>>,
    theirs: FxHashMap<*const Shader, (Weak<Shader>, FxHashMap<Features, Compiled>)>,
}

impl Programs {
    pub fn forget_what_is_gone(&mut self) {
        self.theirs.retain(|_, (shader, _)| shader.strong_count() > 0);
    }

    pub fn ours(&mut self, gl: &Gl, features: Features) -> Rc<Program> {
        self.ours.entry(features).or_insert_with(|| Rc::new(sound(surface(gl, features, &Shader::default())))).clone()
    }

    pub fn theirs(&mut self, gl: &Gl, features: Features, shader: &Arc<Shader>) -> &Compiled {
        // Their fragment shader has no use for our features, and so need not be compiled again for each.
        let features =
            if shader.fragment.is_some() && !features.has(Feature::DepthOnly) { Features::default() } else { features };
        let (_, variants) =
            self.theirs.entry(Arc::as_ptr(shader)).or_insert_with(|| (Arc::downgrade(shader), Default::default()));
        let compile = || match glsl::slips(shader) {
            slips if slips.is_empty() => {
                surface(gl, features, shader).map_err(|(stage, log)| glsl::diagnose(shader, stage, &log))
            }
            slips => Err(slips),
        };
        variants.entry(features).or_insert_with(|| compile().map(Rc::new))
    }
}

fn surface(gl: &Gl, features: Features, shader: &Shader) -> Result<Program, Complaint> {
    let vertex = glsl::vertex_stage(shader.vertex.as_ref(), &features.defines(), include_str!("shaders/surface.vert"));
    match &shader.fragment {
        Some(theirs) if !features.has(Feature::DepthOnly) => link(gl, [&vertex, &glsl::fragment_stage(theirs)], &[]),
        _ => link(gl, [&vertex, &our_fragment(features, include_str!("shaders/surface.frag"))], &SAMPLERS),
    }
}
