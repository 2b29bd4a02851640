//! A linked pair of shaders, and its uniforms.

use glow::HasContext;

use super::{Gl, HAS_NAMES};

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Vertex,
    Fragment,
}

/// The stage that failed to compile, or `None` if linking failed, and the driver's log.
pub type CompileError = (Option<Stage>, String);

pub struct Program {
    gl: Gl,
    name: glow::Program,
    /// The active uniforms, except those in a block.
    pub uniforms: Vec<Uniform>,
}

pub struct Uniform {
    pub name: String,
    kind: u32,
    /// The array length, or 1 for a uniform that is not an array.
    items: usize,
    location: glow::UniformLocation,
}

impl Uniform {
    /// The number of components in one item, and whether they are integers. `None` for an unsupported type.
    fn item(&self) -> Option<(usize, bool)> {
        Some(match self.kind {
            glow::FLOAT => (1, false),
            glow::FLOAT_VEC2 => (2, false),
            glow::FLOAT_VEC3 => (3, false),
            glow::FLOAT_VEC4 => (4, false),
            glow::FLOAT_MAT3 => (9, false),
            glow::FLOAT_MAT4 => (16, false),
            glow::INT_VEC2 => (2, true),
            glow::INT_VEC3 => (3, true),
            glow::INT_VEC4 => (4, true),
            glow::INT | glow::BOOL => (1, true),
            _ if self.is_sampler() => (1, true),
            _ => return None,
        })
    }

    pub fn is_sampler(&self) -> bool {
        matches!(
            self.kind,
            glow::SAMPLER_2D | glow::SAMPLER_3D | glow::SAMPLER_2D_ARRAY | glow::SAMPLER_2D_ARRAY_SHADOW
        )
    }

    pub fn is_volume(&self) -> bool {
        self.kind == glow::SAMPLER_3D
    }

    pub fn takes_numbers(&self) -> bool {
        self.item().is_some()
    }
}

impl Program {
    pub fn new(gl: &Gl, sources: [&str; 2], attributes: &[(&str, u32)]) -> Result<Self, CompileError> {
        let calls = gl.calls();
        unsafe {
            let mut program =
                Self { gl: gl.clone(), name: calls.create_program().expect(HAS_NAMES), uniforms: Vec::new() };
            let stages = [(Stage::Vertex, glow::VERTEX_SHADER), (Stage::Fragment, glow::FRAGMENT_SHADER)];
            for ((stage, kind), source) in stages.into_iter().zip(sources) {
                let shader = calls.create_shader(kind).expect(HAS_NAMES);
                calls.shader_source(shader, source);
                calls.compile_shader(shader);
                calls.attach_shader(program.name, shader);
                let log = (!calls.get_shader_compile_status(shader)).then(|| calls.get_shader_info_log(shader));
                // GL defers the deletion until the program is deleted.
                calls.delete_shader(shader);
                log.map_or(Ok(()), |log| Err((Some(stage), log)))?;
            }
            attributes.iter().for_each(|(name, location)| calls.bind_attrib_location(program.name, *location, name));
            calls.link_program(program.name);
            if !calls.get_program_link_status(program.name) {
                return Err((None, calls.get_program_info_log(program.name)));
            }
            let uniform = |index| {
                let active = calls.get_active_uniform(program.name, index)?;
                let location = calls.get_uniform_location(program.name, &active.name)?;
                let name = active.name.trim_end_matches("[0]").into();
                Some(Uniform { name, kind: active.utype, items: active.size as usize, location })
            };
            program.uniforms = (0..calls.get_active_uniforms(program.name)).filter_map(uniform).collect();
            Ok(program)
        }
    }

    pub fn has_output(&self, name: &str) -> bool {
        unsafe { self.gl.calls().get_frag_data_location(self.name, name) >= 0 }
    }

    pub fn apply(&self) {
        unsafe { self.gl.calls().use_program(Some(self.name)) }
    }

    /// Sets a uniform by name, if the program has it. The program must be in use.
    pub fn set(&self, name: &str, numbers: &[f32]) {
        self.uniforms.iter().filter(|uniform| uniform.name == name).for_each(|uniform| self.assign(uniform, numbers));
    }

    /// Sets a uniform. Matrices are column-major, and missing numbers count as 0.
    pub fn assign(&self, uniform: &Uniform, numbers: &[f32]) {
        let (Some((width, is_whole)), calls, at) = (uniform.item(), self.gl.calls(), Some(&uniform.location)) else {
            return;
        };
        let padded = numbers.iter().copied().chain(std::iter::repeat(0.0)).take(width * uniform.items);
        let floats: smallvec::SmallVec<[f32; 16]> = padded.collect();
        let whole = || floats.iter().map(|number| *number as i32).collect::<smallvec::SmallVec<[i32; 4]>>();
        unsafe {
            match (width, is_whole) {
                (1, false) => calls.uniform_1_f32_slice(at, &floats),
                (2, false) => calls.uniform_2_f32_slice(at, &floats),
                (3, false) => calls.uniform_3_f32_slice(at, &floats),
                (4, false) => calls.uniform_4_f32_slice(at, &floats),
                (9, _) => calls.uniform_matrix_3_f32_slice(at, false, &floats),
                (16, _) => calls.uniform_matrix_4_f32_slice(at, false, &floats),
                (1, _) => calls.uniform_1_i32_slice(at, &whole()),
                (2, _) => calls.uniform_2_i32_slice(at, &whole()),
                (3, _) => calls.uniform_3_i32_slice(at, &whole()),
                _ => calls.uniform_4_i32_slice(at, &whole()),
            }
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        unsafe { self.gl.calls().delete_program(self.name) }
    }
}
