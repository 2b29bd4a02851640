//! A scene's own GLSL as text: rewritten to fit the renderer and the driver, and checked. This file rewrites the
//! shaders of shapes, and holds what `isf` and `vc` share with that.

mod checks;
mod driver_log;
pub mod isf;
mod scan;
pub mod vc;

use super::gl::Gl;
use crate::scene::Code;
use scan::{declarations, without_comments};

pub use checks::{lint, missing_vertex_file, unwritten_inputs};
pub use driver_log::diagnose;
pub use scan::uniform_span;

/// The inputs that a fragment shader gets for free. A scene's vertex shader may declare and write them itself.
const VARYINGS: [&str; 4] = ["uv", "world_position", "world_normal", "local_position"];
/// The lines that we append are numbered from here, so that errors in them are not blamed on the scene's lines.
const APPENDED_LINE: usize = 1_000_000;

/// The kind of GLSL that the driver takes.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub es_version: Option<u32>,
}

impl Dialect {
    pub fn of(gl: &Gl) -> Self {
        Self { es_version: gl.es_version() }
    }

    /// The start of a shader that asks for this version of desktop GLSL.
    fn version(self, asked: u32) -> String {
        // The extension lets code that was written for the desktop use an `int` as a `float`.
        const CONVERSIONS: &str = "#ifdef GL_EXT_shader_implicit_conversions
            #extension GL_EXT_shader_implicit_conversions : enable
            #endif";
        match self.es_version {
            Some(version) => format!("#version {version} es\n{CONVERSIONS}\n"),
            None => format!("#version {}\n", asked.max(330)),
        }
    }

    /// GLSL ES has no default precision for most types, and a low one for the rest.
    fn precisions(self) -> String {
        let types = ["float", "int", "sampler2D", "sampler3D", "sampler2DArray", "sampler2DArrayShadow"];
        self.es_version.iter().flat_map(|_| types).map(|name| format!("precision highp {name};\n")).collect()
    }

    /// What goes before one of our own shaders.
    pub fn header(self) -> String {
        [self.version(0), self.precisions()].concat()
    }
}

/// Adds a `#version`, and defines the keywords of older GLSL. The code keeps its own line numbers.
/// `defines` go before all of it, and `declarations` as early as its `#extension` lines allow.
fn modernized(text: &str, dialect: Dialect, defines: &str, declarations: &str) -> String {
    let asked = |line: &str| {
        line.trim()
            .strip_prefix("#version")
            .map(|rest| rest.trim().trim_end_matches("core").trim().parse().unwrap_or(0))
    };
    let (version, precisions) = (dialect.version(text.lines().find_map(asked).unwrap_or(0)), dialect.precisions());
    // Code from a web page has no-break spaces. Some drivers refuse what is not ASCII even in a comment, and a zero
    // would end the text.
    let plain = |line: &str| line.replace('\u{a0}', " ").replace(|c: char| !c.is_ascii() || c == '\0', "?") + "\n";
    let lines: Vec<_> = text.lines().map(|line| plain(if asked(line).is_some() { "" } else { line })).collect();
    let (head, rest) = lines.split_at(lines_of_extensions(text).min(lines.len()));
    let (next, head, rest) = (head.len() + 1, head.concat(), rest.concat());
    let start = format!("{version}#define texture2D texture\n{defines}");
    format!("{start}#line 1\n{head}{precisions}{declarations}#line {next}\n{rest}#line {APPENDED_LINE}\n")
}

/// The number of lines up to the last `#extension`, or up to the end of the `#if` that holds it.
fn lines_of_extensions(text: &str) -> usize {
    let (mut count, mut depth, mut is_open) = (0, 0_usize, false);
    for (number, line) in (1..).zip(without_comments(text).lines()) {
        let directive = line.trim_start().strip_prefix('#').unwrap_or_default().trim_start();
        depth =
            (depth + usize::from(directive.starts_with("if"))).saturating_sub(directive.starts_with("endif").into());
        is_open |= directive.starts_with("extension");
        if is_open && depth == 0 {
            (count, is_open) = (number, false);
        }
    }
    count
}

/// Wraps a scene's fragment shader. Pixels that it leaves fully transparent are discarded, so they write no depth.
/// `slab` defines `cg_is_in_slab`.
pub fn fragment_stage(code: &Code, dialect: Dialect, slab: &str) -> String {
    let named = declarations(code).into_iter().find(|it| it.qualifier == "out").map(|output| output.name);
    let own = if named.is_none() { "out vec4 cg_pixel;\n" } else { "" };
    let custom = modernized(code.text(), dialect, "#define varying in\n#define main their_main\n", own)
        .replace("gl_FragColor", "cg_pixel");
    let (pixel, ending) = (named.as_deref().unwrap_or("cg_pixel"), include_str!("../shaders/custom.frag"));
    format!("{custom}#undef main\n#define cg_output {pixel}\n{slab}{ending}")
}

/// Joins a scene's vertex shader, if any, with ours. Our `main` calls the scene's, and then writes the outputs that it
/// left out.
pub fn vertex_stage(custom: Option<&Code>, dialect: Dialect, defines: &str, builtin: &str) -> String {
    let Some(code) = custom else { return dialect.header() + defines + builtin };
    let declared = declarations(code).into_iter().filter(|it| VARYINGS.contains(&it.name.as_str()));
    let declared: String = declared.map(|it| format!("#define THEIR_{}\n", it.name)).collect();
    let head =
        modernized(code.text(), dialect, "#define attribute in\n#define varying out\n#define main their_main\n", "");
    format!("{head}#undef main\n#define THEIR_main\n{declared}{defines}{builtin}")
}
