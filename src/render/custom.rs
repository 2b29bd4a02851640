//! A scene's own shaders while it runs: which one each shape is drawn with, and what its uniforms hold.

use std::sync::{Arc, Weak};

use glam::Mat4;
use rustc_hash::{FxHashMap, FxHashSet};

use super::batches::Loose;
use super::gl::{Gl, Program};
use super::glsl::place_of_uniform;
use super::painter::Pass;
use super::programs::{Features, Programs};
use crate::diagnostic::{Diagnostic, Problem, Result, quoted};
use crate::scene::{Scene, Shader};
use crate::world::{NodeId, ShapeId};

#[derive(Default)]
pub struct Customs {
    scene: Weak<Scene>,
    /// Of the scene's shaders as they now stand.
    pub errors: Vec<Diagnostic>,
    /// Until someone takes them to show.
    pub news: Vec<Diagnostic>,
    last_good: FxHashMap<ShapeId, (NodeId, Arc<Shader>)>,
    unfilled: FxHashSet<(*const Shader, String)>,
}

impl Customs {
    /// Compiles all of a new scene's shaders at once, so that a mistake shows at the save and not in the show.
    pub fn follow(&mut self, gl: &Gl, programs: &mut Programs, scene: &Arc<Scene>) {
        if !std::mem::replace(&mut self.scene, Arc::downgrade(scene)).ptr_eq(&self.scene) {
            let errors = |shader| programs.theirs(gl, Features::default(), shader).clone().err();
            self.errors = scene.shaders.iter().filter_map(errors).flatten().collect();
            self.news.extend(self.errors.clone());
            self.unfilled.clear();
        }
    }

    /// The shape's shader or, if that does not compile or has lost a file, the last one of its that was good.
    pub fn choose(&mut self, gl: &Gl, programs: &mut Programs, id: ShapeId, loose: &Loose) -> Option<Arc<Shader>> {
        let shader = loose.shader.as_ref()?;
        let usable = programs.theirs(gl, Features::default(), shader).is_ok().then_some(shader);
        if usable.is_some() && !shader.is_incomplete {
            self.last_good.insert(id, (loose.node, shader.clone()));
        }
        let last_good = self.last_good.get(&id).filter(|(node, _)| *node == loose.node);
        last_good.map(|(_, shader)| shader).or(usable).cloned()
    }

    pub fn fill(&mut self, program: &Program, shader: &Arc<Shader>, loose: &Loose, pass: &Pass) {
        let is_theirs = |name: &str| !name.starts_with("cg_") && !name.starts_with("gl_");
        for uniform in program.uniforms.iter().filter(|it| is_theirs(&it.name) && !it.is_sampler()) {
            let numbers =
                match uniform.takes_numbers() {
                    true => numbers(&uniform.name, loose, pass),
                    false => Err(Problem::new("its type is not supported")
                        .hint("use `float`, `int`, `bool`, a `vec` or a `mat4`")),
                };
            program.assign(uniform, numbers.as_deref().unwrap_or_default());
            if let Err(problem) = numbers
                && self.unfilled.insert((Arc::as_ptr(shader), uniform.name.clone()))
            {
                let problem = problem.about(format!("the uniform {} stays 0", quoted(&uniform.name)));
                self.news.push(problem.warning(place_of_uniform(shader, &uniform.name)));
            }
        }
    }
}

fn numbers(name: &str, loose: &Loose, pass: &Pass) -> Result<Vec<f32>> {
    let state = pass.state;
    let property = match (state.property(loose.node, name), name) {
        (Ok(property), _) => property,
        (_, "time") => return Ok(vec![state.now() as f32]),
        (_, "resolution") => return Ok(pass.pixels.as_vec2().to_array().into()),
        (_, "eye") => return Ok(pass.view.inverse().w_axis.to_array().into()),
        (missing, _) => {
            let matrices: [(&str, Mat4); 3] =
                [("model", loose.instance.pose()), ("view", pass.view), ("projection", pass.projection)];
            match matrices.into_iter().find(|(known, _)| *known == name) {
                Some((_, matrix)) => return Ok(matrix.to_cols_array().into()),
                None => missing?,
            }
        }
    };
    state.value_of(loose.node, property).items().map(|item| Ok(item.as_number()? as f32)).collect()
}
