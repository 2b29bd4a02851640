//! Completes an ISF shader with what its standard declares for it: its inputs, its images and their helper functions.

use std::fmt::Write;

use super::{Dialect, modernized};
use crate::scene::media::isf::{InputKind, Isf};

/// The vertex and the fragment shader.
pub fn sources(isf: &Isf, dialect: Dialect) -> [String; 2] {
    let mut shared = String::from(include_str!("../shaders/isf.glsl"));
    for input in isf.inputs.iter().filter(|input| !input.is_texture()) {
        let kind = match input.kind {
            InputKind::Event | InputKind::Bool => "bool",
            InputKind::Long => "int",
            InputKind::Point => "vec2",
            InputKind::Color => "vec4",
            _ => "float",
        };
        let _ = writeln!(shared, "uniform {kind} {};", input.name);
    }
    for name in isf.images() {
        let _ = writeln!(shared, "uniform sampler2D {name};\n#define _{name}_flip false");
        let _ = writeln!(
            shared,
            "#define _{name}_imgSize IMG_SIZE({name})\n#define _{name}_imgRect vec4(0, 0, IMG_SIZE({name}))"
        );
    }
    let of_vertex = shared.clone() + include_str!("../shaders/isf.vert");
    let vertex = match &isf.code.vertex {
        Some(code) => modernized(code.text(), dialect, "#define attribute in\n#define varying out\n", &of_vertex),
        None => dialect.header() + of_vertex.as_str() + "void main() { isf_vertShaderInit(); }",
    };
    let of_fragment = shared + include_str!("../shaders/isf.frag");
    let defines = "#define varying in\n#define main their_main\n";
    let fragment = isf
        .code
        .fragment
        .as_ref()
        .map(|code| modernized(code.text(), dialect, defines, &of_fragment))
        .unwrap_or_default();
    let ending = "#undef main\nvoid main() { isf_FragColor = vec4(0.0); their_main(); }\n";
    [vertex, fragment.replace("gl_FragColor", "isf_FragColor") + ending]
}
