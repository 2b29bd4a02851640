//! Reads GLSL without compiling it: its words, and the inputs and outputs that it declares.

use crate::diagnostic::Span;
use crate::scene::{Code, Shader};

#[derive(Clone)]
pub struct Declaration {
    pub qualifier: String,
    pub kind: String,
    pub name: String,
    pub line: usize,
}

/// Finds the declarations of inputs and outputs, as far as that is possible without a preprocessor.
pub fn declarations(code: &Code) -> Vec<Declaration> {
    const QUALIFIERS: [&str; 4] = ["in", "out", "varying", "attribute"];
    const PRECISIONS: [&str; 3] = ["lowp", "mediump", "highp"];
    let (text, mut found, mut line) = (without_comments(code.text()), Vec::new(), 1);
    for statement in text.split_inclusive([';', '{', '}']) {
        line += statement.matches('\n').count();
        // A function's parameters may be `in` and `out` too, but they stand in parentheses, as a layout does.
        let Some(declaring) = statement.strip_suffix(';').and_then(|it| it.split('=').next_back()?.rsplit(')').next())
        else {
            continue;
        };
        let mut lists = declaring.split(',').map(|list| list.split('[').next().unwrap_or_default().split_whitespace());
        let first_list = lists.next().into_iter().flatten().skip_while(|word| !QUALIFIERS.contains(word));
        let head: Vec<_> = first_list.filter(|word| !PRECISIONS.contains(word)).collect();
        if let [qualifier, kind, first] = head[..] {
            let declared =
                |name: &str| Declaration { qualifier: qualifier.into(), kind: kind.into(), name: name.into(), line };
            found.extend([first].into_iter().chain(lists.flatten()).map(declared));
        }
    }
    found
}

/// The inputs that a stage declares and also uses. `old_qualifier` is what older GLSL writes for its `in`.
pub fn used_inputs(stage: &Code, old_qualifier: &str) -> Vec<Declaration> {
    let (text, declared) = (without_comments(stage.text()), declarations(stage));
    let is_used = |name: &str| {
        words(&text).filter(|word| *word == name).count() > declared.iter().filter(|it| it.name == name).count()
    };
    let is_input = |it: &Declaration| it.qualifier == "in" || it.qualifier == old_qualifier;
    declared.iter().filter(|it| is_input(it) && is_used(&it.name)).cloned().collect()
}

pub fn output_names(vertex: &Code) -> Vec<String> {
    let is_output = |it: &Declaration| matches!(it.qualifier.as_str(), "out" | "varying");
    declarations(vertex).into_iter().filter(is_output).map(|it| it.name).collect()
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}

/// Removes comments, and keeps the line numbers.
pub fn without_comments(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some(start) = text.find('/') {
        let length = match text.as_bytes().get(start + 1) {
            Some(b'/') => text[start..].find('\n'),
            Some(b'*') => text[start + 2..].find("*/").map(|end| end + 4),
            _ => Some(1),
        };
        let end = length.map_or(text.len(), |length| start + length);
        let in_its_place = if length == Some(1) { "/" } else { " " };
        kept.extend([&text[..start], in_its_place].into_iter().chain(text[start..end].matches('\n')));
        text = &text[end..];
    }
    kept + text
}

/// The first line of a shader that holds this name.
pub fn uniform_span(shader: &Shader, name: &str) -> Option<Span> {
    let has_name = |line: &str| words(line).any(|word| word == name);
    let place = |code: &Code| Some(code.span_of_line(without_comments(code.text()).lines().position(has_name)? + 1));
    shader.stages().into_iter().flatten().find_map(place)
}
