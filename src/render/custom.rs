//! A scene's own shaders at run time: which shader draws each shape, and the values of its uniforms.

use std::sync::{Arc, Weak};

use glam::Mat4;
use rustc_hash::{FxHashMap, FxHashSet};

use super::gl::{Gl, Program};
use super::glsl::{uniform_span, unwritten_inputs};
use super::programs::{Features, Programs};
use super::scene_pass::Pass;
use super::shapes::Shape;
use crate::diagnostic::{Diagnostic, Problem, Result, quoted};
use crate::scene::{Scene, Shader};
use crate::world::{NodeId, PartId};

#[derive(Default)]
pub struct CustomShaders {
    scene: Weak<Scene>,
    /// The compile errors of the current scene's shaders.
    pub errors: Vec<Diagnostic>,
    /// Warnings that have not been shown yet. The painter's own wait here too.
    pub warnings: Vec<Diagnostic>,
    last_good: FxHashMap<PartId, (NodeId, Arc<Shader>)>,
    warned_uniforms: FxHashSet<(*const Shader, String)>,
}

impl CustomShaders {
    /// Compiles every shader of a new scene at once, so that a mistake appears when the file is saved and not during
    /// the show.
    pub fn compile_all(&mut self, gl: &Gl, programs: &mut Programs, scene: &Arc<Scene>) {
        if !std::mem::replace(&mut self.scene, Arc::downgrade(scene)).ptr_eq(&self.scene) {
            let errors = |shader| programs.custom(gl, Features::default(), shader).clone().err();
            self.errors = scene.shaders.iter().filter_map(errors).flatten().collect();
            self.errors
                .extend(scene.isf_shaders.iter().filter_map(|isf| programs.isf(gl, isf).clone().err()).flatten());
            self.warnings.extend(self.errors.clone());
            let in_vcs_style = scene.shaders.iter().filter(|shader| shader.is_vc);
            self.warnings.extend(in_vcs_style.flat_map(|shader| unwritten_inputs(shader)));
            self.warned_uniforms.clear();
        }
    }

    /// The shader to draw a shape with. If the shape's shader does not compile or has lost a file, this is its last
    /// working one.
    pub fn choose(
        &mut self,
        gl: &Gl,
        programs: &mut Programs,
        id: PartId,
        node: NodeId,
        shader: Option<&Arc<Shader>>,
    ) -> Option<Arc<Shader>> {
        let shader = shader?;
        let usable = programs.custom(gl, Features::default(), shader).is_ok().then_some(shader);
        if usable.is_some() && !shader.is_incomplete {
            self.last_good.insert(id, (node, shader.clone()));
        }
        let last_good = self.last_good.get(&id).filter(|(owner, last)| *owner == node && last.is_vc == shader.is_vc);
        last_good.map(|(_, shader)| shader).or(usable).cloned()
    }

    pub fn set_uniforms(&mut self, program: &Program, shader: &Arc<Shader>, shape: &Shape, pass: &Pass) {
        let is_user_uniform = |name: &str| !name.starts_with("cg_") && !name.starts_with("gl_");
        for uniform in program.uniforms.iter().filter(|it| is_user_uniform(&it.name) && !it.is_sampler()) {
            let values =
                match uniform.takes_numbers() {
                    true => uniform_values(&uniform.name, shape, pass),
                    false => Err(Problem::new("its type is not supported")
                        .hint("use `float`, `int`, `bool`, a `vec` or a `mat4`")),
                };
            program.assign(uniform, values.as_deref().unwrap_or_default());
            if let Err(problem) = values
                && self.warned_uniforms.insert((Arc::as_ptr(shader), uniform.name.clone()))
            {
                let problem = problem.about(format!("the uniform {} stays 0", quoted(&uniform.name)));
                self.warnings.push(problem.warning(uniform_span(shader, &uniform.name)));
            }
        }
    }
}

/// A shader's `time` starts again after this many seconds, because a float is too coarse for smooth motion beyond it.
/// It is within 2 ms of 2,260 × 2π, so that `sin(time * 0.35)` and `fract(time * 0.35)` go on with no jump.
const TIME_WRAP: f64 = 14_200.0;

pub fn shader_time(seconds: f64) -> f32 {
    (seconds % TIME_WRAP) as f32
}

fn uniform_values(name: &str, shape: &Shape, pass: &Pass) -> Result<Vec<f32>> {
    let state = pass.state;
    let property = match (state.property(shape.node, name), name) {
        (Ok(property), _) => property,
        (_, "time") => return Ok(vec![shader_time(pass.moment.time_of(shape.node, state))]),
        (_, "resolution") => return Ok(pass.pixels.as_vec2().to_array().into()),
        (_, "eye") => return Ok(pass.view.inverse().w_axis.to_array().into()),
        (missing, _) => {
            let matrices: [(&str, Mat4); 3] =
                [("model", shape.instance.pose().into()), ("view", pass.view), ("projection", pass.projection)];
            match matrices.into_iter().find(|(known, _)| *known == name) {
                Some((_, matrix)) => return Ok(matrix.to_cols_array().into()),
                None => missing?,
            }
        }
    };
    state.value_of(shape.node, property).items().map(|item| Ok(item.as_number()? as f32)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn motion_is_smooth_after_a_month_and_across_the_wrap() {
        let a_month = 31.0 * 86_400.0;
        for start in [a_month, (a_month / TIME_WRAP).ceil() * TIME_WRAP - 1.0] {
            for frame in 0..120 {
                let [before, after] =
                    [frame, frame + 1].map(|frame| f64::from(shader_time(start + f64::from(frame) / 60.0)));
                let turned = (0.35 * (after - before)).rem_euclid(std::f64::consts::TAU);
                let slid = (0.35 * (after - before)).rem_euclid(1.0);
                assert!([turned, slid].iter().all(|step| (step / (0.35 / 60.0) - 1.0).abs() < 0.15), "{turned} {slid}");
            }
        }
    }
}
