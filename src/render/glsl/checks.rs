//! Finds the mistakes in a shader's inputs and outputs that drivers may not report.

use super::VARYINGS;
use super::scan::{Declaration, declarations, output_names, used_inputs};
use super::vc::ATTRIBUTES;
use crate::diagnostic::{Diagnostic, Problem, one_of, quoted};
use crate::scene::{Code, Shader};

fn unwritten(input: &str) -> Problem {
    Problem::new(format!("GLSL: nothing gives {} a value", quoted(input)))
}

/// Finds mistakes that some drivers accept, and then draw as black or not at all.
pub fn lint(shader: &Shader) -> Vec<Diagnostic> {
    let Some(fragment) = &shader.fragment else { return Vec::new() };
    let given: Vec<_> = shader.vertex.iter().flat_map(output_names).chain(VARYINGS.map(String::from)).collect();
    let check = |it: Declaration| {
        let problem = match it.qualifier.as_str() {
            "in" | "varying" if !given.contains(&it.name) => {
                unwritten(&it.name).hint(format!("write {}", one_of(&given)))
            }
            "out" if it.kind != "vec4" => {
                Problem::new("GLSL: a pixel needs its alpha too").hint(format!("declare `out vec4 {};`", it.name))
            }
            _ => return None,
        };
        Some(problem.warning(fragment.span_of_line(it.line)))
    };
    declarations(fragment).into_iter().filter_map(check).collect()
}

/// Finds an input that an ISF shader reads, when it has been copied without the `.vs` file that writes it.
pub fn missing_vertex_file(shader: &Shader) -> Option<Diagnostic> {
    let fragment = shader.fragment.as_ref().filter(|_| shader.vertex.is_none())?;
    let input = used_inputs(fragment, "varying").into_iter().next()?;
    let wanted = fragment.file.path.with_extension("vs");
    let problem = unwritten(&input.name)
        .hint(format!("put the vertex shader that came with this file at `{}`", wanted.display()));
    Some(problem.warning(fragment.span_of_line(input.line)))
}

/// Finds the inputs that a shader in VC's style reads and that nothing writes. Drivers accept those, and they are 0.
pub fn unwritten_inputs(shader: &Shader) -> Vec<Diagnostic> {
    let check = |stage: &Code, old_qualifier, given: &[String], hint: &str| -> Vec<_> {
        let inputs = used_inputs(stage, old_qualifier).into_iter().filter(|it| !given.contains(&it.name));
        let warning = |it: Declaration| {
            unwritten(&it.name).hint(hint).suggest(&it.name, given).warning(stage.span_of_line(it.line))
        };
        inputs.map(warning).collect()
    };
    let (attributes, outputs) = (ATTRIBUTES.map(String::from), shader.vertex.iter().flat_map(output_names));
    let (outputs, hint): (Vec<_>, _) = (outputs.collect(), format!("write {}", one_of(ATTRIBUTES)));
    let of_vertices = shader.vertex.iter().flat_map(|it| check(it, "attribute", &attributes, &hint));
    let of_pixels = shader.fragment.iter().filter(|_| !shader.is_incomplete);
    let hint = "make it an `out` of a `<vertexShader>`";
    of_vertices.chain(of_pixels.flat_map(|it| check(it, "varying", &outputs, hint))).collect()
}
