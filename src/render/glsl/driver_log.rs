//! Turns a GLSL compiler's log into diagnostics that point at the scene's own lines.

use super::APPENDED_LINE;
use crate::diagnostic::{Diagnostic, Problem};
use crate::render::gl::Stage;
use crate::scene::Shader;

const MAX_ERRORS: usize = 5;

pub fn diagnose(shader: &Shader, stage: Option<Stage>, log: &str) -> Vec<Diagnostic> {
    let code = if stage == Some(Stage::Vertex) { &shader.vertex } else { &shader.fragment };
    let code = code.as_ref().or(shader.vertex.as_ref());
    let mut errors: Vec<_> =
        log.lines().filter(|line| line.to_lowercase().contains("error")).map(parse_log_line).collect();
    errors.dedup_by_key(|(line, _)| *line);
    errors.extend(errors.is_empty().then(|| (None, log.trim())));
    let diagnostic = |(line, message): (Option<usize>, &str)| {
        let hint = match message {
            _ if stage.is_none() => "each stage needs a `main`, and each `in` of the fragment shader an `out` to match",
            _ if message.contains("undeclared") || message.contains("undefined") => match shader.is_vc {
                true => "declare it first, as in `uniform float time;`",
                false => "declare it first, as in `uniform float time;` or `in vec2 uv;`",
            },
            _ => "look at this line, and at the end of the one before",
        };
        let span = code.map(|code| code.span_of_line(line.unwrap_or(APPENDED_LINE)));
        Problem::new(format!("GLSL: {}", message.replace("their_main", "main"))).hint(hint).warning(span)
    };
    errors.into_iter().take(MAX_ERRORS).map(diagnostic).collect()
}

/// Splits one error of a driver's log into its line number and message. It knows the formats of Mesa, NVIDIA, AMD and
/// Apple.
fn parse_log_line(log_line: &str) -> (Option<usize>, &str) {
    let rest = log_line.trim().trim_start_matches("ERROR: ");
    let Some(numbered) = rest.strip_prefix("0:").or(rest.strip_prefix("0(")) else {
        return (None, rest.trim_start_matches("error: "));
    };
    let line = numbered.split(|c: char| !c.is_ascii_digit()).next().and_then(|digits| digits.parse().ok());
    let message = numbered.split_once(": ").map_or(numbered, |(_, message)| message);
    (line, message.trim_start_matches("error: ").trim())
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_drivers_error_gives_its_line() {
        for (log_line, message) in [
            ("0:12(5): error: `x' undeclared", "`x' undeclared"),
            ("0(12) : error C1008: undefined variable \"x\"", "error C1008: undefined variable \"x\""),
            ("ERROR: 0:12: Use of undeclared identifier 'x'", "Use of undeclared identifier 'x'"),
        ] {
            assert_eq!(super::parse_log_line(log_line), (Some(12), message));
        }
    }
}
