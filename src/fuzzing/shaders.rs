//! A scene's own shaders, as far as they are read before a driver sees them.

use std::sync::Arc;

use glam::UVec2;

use super::{assert_can_be_shown, files_in, low_limits, memory_budget};
use crate::diagnostic::SourceFile;
use crate::render::glsl::{self, Dialect};
use crate::scene::media::Loader;
use crate::scene::{Code, Shader};
use crate::source::{self, Excerpt};
use crate::value::Value;

const DIALECTS: [Dialect; 2] = [Dialect { es_version: None }, Dialect { es_version: Some(300) }];
/// A word that is put on a line after the input, to see which number a driver would give that line.
const MARK: &str = "fuzzed_last_line";

/// An ISF shader, with its vertex shader and the images that it imports.
pub fn isf(bytes: &[u8]) -> bool {
    let (mut files, limits, mut charge) = (files_in(bytes, "a.fs"), low_limits(), memory_budget());
    let mut loader = Loader { files: &mut files, limits: &limits, charge: &mut charge };
    let media = match loader.load("a.fs", "a.xml".as_ref()) {
        Ok(media) => media,
        Err((problem, span)) => {
            assert_can_be_shown(&[problem.error(span)]);
            return false;
        }
    };
    let isf = media.shader().unwrap();
    let sizes: Vec<_> = isf.passes.iter().map(|pass| pass.size(UVec2::new(4, 3), &|_| Some(0.0))).collect();
    assert!(!sizes.is_empty() && sizes.iter().all(|size| size.min_element() > 0), "{sizes:?}");
    let [vertex, _] = glsl::isf::sources(isf, DIALECTS[0]);
    for input in &isf.inputs {
        assert!(vertex.contains(&format!(" {};", input.name)), "`{}` is not declared", input.name);
        let is_finite = |item: Value| !matches!(item, Value::Number(number) if !number.is_finite());
        assert!(input.default.items().all(is_finite), "{:?}", input.default);
    }
    true
}

/// The text serves as both stages, and as a driver's log. Every rewriting must keep its line numbers.
pub fn glsl(bytes: &[u8]) -> bool {
    let text = source::decode(bytes);
    let file = SourceFile::new("a.frag", format!("{text}\n;\n{MARK}"));
    let code = || Code { excerpt: Arc::new(Excerpt::whole(&file)), file: file.clone(), component: None };
    let shader = Shader { vertex: Some(code()), fragment: Some(code()), ..Shader::default() };
    let (last_line, can_be_counted) = (file.text.lines().count(), !text.contains("#line") && !text.contains(MARK));
    for dialect in DIALECTS {
        let ours = [glsl::vertex_stage(Some(&code()), dialect, "", ""), glsl::fragment_stage(&code(), dialect, "")];
        for stage in ours.into_iter().chain(glsl::vc::sources(&shader, dialect)) {
            assert!(!can_be_counted || line_of_mark(&stage).is_none_or(|line| line == last_line), "{stage}");
        }
    }
    let mut warnings = glsl::lint(&shader);
    let is_faultless = warnings.is_empty();
    warnings.extend(glsl::unwritten_inputs(&shader));
    warnings.extend(glsl::missing_vertex_file(&Shader { fragment: Some(code()), ..Shader::default() }));
    warnings.extend(glsl::diagnose(&shader, None, &text));
    assert_can_be_shown(&warnings);
    is_faultless
}

/// `None` if the mark has been removed with a comment that is never closed.
fn line_of_mark(stage: &str) -> Option<usize> {
    let (before, _) = stage.split_once(MARK)?;
    let (number, rest) = before.rsplit_once("#line ").and_then(|(_, numbered)| numbered.split_once('\n')).unwrap();
    Some(number.parse::<usize>().unwrap() + rest.matches('\n').count())
}
