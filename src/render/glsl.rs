//! Fits a scene's own GLSL to the renderer, and finds the lines that the driver complains of.

use super::gl::Stage;
use crate::diagnostic::{Diagnostic, Problem, Span};
use crate::scene::{Code, Shader};

/// What a fragment shader is given, unless the scene's own vertex shader declares the name.
const VARYINGS: [&str; 4] = ["uv", "world_position", "world_normal", "local_position"];
/// The lines that we add are numbered from here.
const OUR_LINES: usize = 1_000_000;
const MOST_ERRORS: usize = 5;

/// With the version that it asks for or else 330, the words of older GLSL, and its own line numbers.
fn modernized(code: &Code, prelude: &str) -> String {
    let asked = |line: &str| {
        line.trim()
            .strip_prefix("#version")
            .map(|rest| rest.trim().trim_end_matches("core").trim().parse().unwrap_or(0))
    };
    let version: u32 = code.text().lines().find_map(asked).unwrap_or(0).max(330);
    // Some drivers refuse what is not ASCII even in a comment, and a zero would end the text.
    let plain = |line: &str| line.replace(|c: char| !c.is_ascii() || c == '\0', "?") + "\n";
    let lines: String = code.text().lines().map(|line| plain(if asked(line).is_some() { "" } else { line })).collect();
    format!("#version {version}\n#define texture2D texture\n{prelude}#line 1\n{lines}#line {OUR_LINES}\n")
}

pub fn fragment_stage(code: &Code) -> String {
    let output = if code.text().contains("gl_FragColor") { "out vec4 cg_pixel;\n" } else { "" };
    modernized(code, &format!("#define varying in\n{output}")).replace("gl_FragColor", "cg_pixel")
}

/// `ours` runs theirs, and then passes on whatever that did not.
pub fn vertex_stage(theirs: Option<&Code>, defines: &str, ours: &str) -> String {
    let Some(code) = theirs else { return format!("#version 330\n{defines}{ours}") };
    let declared = VARYINGS
        .iter()
        .filter(|name| declaration(code, name, &["in", "out", "varying", "attribute", "uniform"]).is_some());
    let declared: String = declared.map(|name| format!("#define THEIR_{name}\n")).collect();
    let head = modernized(code, "#define attribute in\n#define varying out\n#define main their_main\n");
    format!("{head}#undef main\n#define THEIR_main\n{declared}{defines}{ours}")
}

/// The line on which a statement with one of the `qualifiers` declares `name`.
fn declaration(code: &Code, name: &str, qualifiers: &[&str]) -> Option<usize> {
    let mut is_declaring = false;
    for (number, line) in (1..).zip(code.text().lines()) {
        for piece in line.split("//").next().unwrap_or_default().split_inclusive([';', '{']) {
            // A function's parameters may be `in` and `out` too.
            let is_function = piece.contains('(') && !piece.contains("layout");
            for word in piece.split(|c: char| !c.is_alphanumeric() && c != '_') {
                is_declaring |= qualifiers.contains(&word) && !is_function;
                if is_declaring && word == name {
                    return Some(number);
                }
            }
            is_declaring &= !piece.ends_with([';', '{']);
        }
    }
    None
}

pub fn place_of_uniform(shader: &Shader, name: &str) -> Option<Span> {
    let mut stages = shader.stages().into_iter().flatten();
    stages.find_map(|code| Some(code.span_of_line(declaration(code, name, &["uniform"])?)))
}

pub fn diagnose(shader: &Shader, stage: Option<Stage>, log: &str) -> Vec<Diagnostic> {
    let code = if stage == Some(Stage::Vertex) { &shader.vertex } else { &shader.fragment };
    let code = code.as_ref().or(shader.vertex.as_ref());
    let mut errors: Vec<_> =
        log.lines().filter(|line| line.to_lowercase().contains("error")).map(split_complaint).collect();
    errors.dedup_by_key(|(line, _)| *line);
    errors.extend(errors.is_empty().then(|| (None, log.trim())));
    let diagnostic = |(line, words): (Option<usize>, &str)| {
        let hint = match words {
            _ if stage.is_none() => "each stage needs a `main`, and each `in` of the fragment shader an `out` to match",
            _ if words.contains("undeclared") || words.contains("undefined") => {
                "declare it first, as in `uniform float time;` or `in vec2 uv;`"
            }
            _ => "look at this line, and at the end of the one before",
        };
        let span = code.map(|code| code.span_of_line(line.unwrap_or(OUR_LINES)));
        Problem::new(format!("GLSL: {}", words.replace("their_main", "main"))).hint(hint).warning(span)
    };
    errors.into_iter().take(MOST_ERRORS).map(diagnostic).collect()
}

/// The line number and the words, as Mesa, NVIDIA, AMD and Apple each write them.
fn split_complaint(complaint: &str) -> (Option<usize>, &str) {
    let rest = complaint.trim().trim_start_matches("ERROR: ");
    let Some(numbered) = rest.strip_prefix("0:").or(rest.strip_prefix("0(")) else {
        return (None, rest.trim_start_matches("error: "));
    };
    let line = numbered.split(|c: char| !c.is_ascii_digit()).next().and_then(|digits| digits.parse().ok());
    let words = numbered.split_once(": ").map_or(numbered, |(_, words)| words);
    (line, words.trim_start_matches("error: ").trim())
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_drivers_complaint_gives_its_line() {
        for (complaint, words) in [
            ("0:12(5): error: `x' undeclared", "`x' undeclared"),
            ("0(12) : error C1008: undefined variable \"x\"", "error C1008: undefined variable \"x\""),
            ("ERROR: 0:12: Use of undeclared identifier 'x'", "Use of undeclared identifier 'x'"),
        ] {
            assert_eq!(super::split_complaint(complaint), (Some(12), words));
        }
    }
}
