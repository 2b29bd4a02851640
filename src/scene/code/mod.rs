//! Rhai and GLSL as text that knows its place in a file. A scene keeps no compiled Rhai, because that cannot be sent
//! to another thread.

mod natives;
mod outline;
mod tokens;
mod usage;

use std::sync::Arc;

use rhai::{Engine, OptimizationLevel, ParseErrorType, Position, Token};
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Limit, Limits, Problem, SourceFile, Span};
use crate::snapshot::{shareable, shared};
use crate::source::Excerpt;
use crate::value::Text;

pub use natives::{Native, STANDARD_FUNCTIONS, Usage};
pub use outline::{Mention, Outline};
pub use tokens::rhai_tokens;
pub use usage::ScriptUsage;

/// The variables that every script has.
pub const OWN_NAMES: [&str; 6] = ["me", "node", "event", "now", "frame", "wall_time"];

#[derive(Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Code {
    #[serde(with = "shared")]
    pub excerpt: Arc<Excerpt>,
    #[serde(with = "shared")]
    pub file: Arc<SourceFile>,
    /// The number of the component that it is written in. A `<rhai>` there is private to that component.
    pub component: Option<u32>,
}

shareable!(Code);

/// Applies the settings that must be the same when a script is checked and when it runs.
pub fn restrict_engine(engine: &mut Engine, limits: &Limits) {
    let (depth, text_bytes) = (limits.get(Limit::Depth), limits.get(Limit::TextBytes) as usize);
    engine
        .set_optimization_level(OptimizationLevel::Simple)
        .set_max_expr_depths(depth as usize, depth as usize)
        .set_max_call_levels(depth as usize)
        .set_max_operations(limits.get(Limit::Steps))
        .set_max_string_size(text_bytes)
        .set_max_array_size((text_bytes / size_of::<rhai::Dynamic>()).max(1))
        .set_max_map_size((text_bytes / 64).max(1))
        .disable_symbol("eval");
}

impl Code {
    /// A whole file, which belongs to no component.
    pub fn of_file(file: &Arc<SourceFile>) -> Self {
        Self { excerpt: Arc::new(Excerpt::whole(file)), file: file.clone(), component: None }
    }

    pub fn text(&self) -> &str {
        &self.excerpt.text
    }

    pub fn start(&self) -> Span {
        self.file.span(self.excerpt.locate(Some(0..0)))
    }

    pub fn span_at(&self, position: Position) -> Span {
        let text = self.text();
        let Some(line) = position.line() else { return self.file.span(self.excerpt.locate(None)) };
        let line_start: usize = text.split_inclusive('\n').take(line - 1).map(str::len).sum();
        let column = position.position().unwrap_or(1) - 1;
        let start = text[line_start..].char_indices().nth(column).map_or(text.len(), |(at, _)| line_start + at);
        // Rhai blames a property at the dot before it.
        let start = (start + usize::from(text[start..].starts_with('.'))).min(text.trim_end().len());
        let word = text[start..].find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len() - start);
        self.file.span(self.excerpt.locate(Some(start..start + word.max(1))))
    }

    /// A line without its indentation. Lines count from 1.
    pub fn span_of_line(&self, number: usize) -> Span {
        let mut lines = self.text().split_inclusive('\n');
        let start: usize = lines.by_ref().take(number.saturating_sub(1)).map(str::len).sum();
        let Some(line) = lines.next() else { return self.span_at(Position::NONE) };
        let start = start + line.len() - line.trim_start().len();
        self.file.span(self.excerpt.locate(Some(start..start + line.trim().len())))
    }

    /// The name of each plain function that it defines, with its number of parameters and the name's place.
    pub fn functions(&self) -> Vec<(Text, usize, Span)> {
        let tokens: Vec<_> = rhai_tokens(self.text()).collect();
        let function_at = |index: usize| {
            let [(Token::Fn, _), (Token::Identifier(name), end), (Token::LeftParen | Token::Unit, _), ..] =
                &tokens[index..]
            else {
                return None;
            };
            let head = tokens[index + 2..].iter().take_while(|(token, _)| *token != Token::LeftBrace);
            let parameters = head.filter(|(token, _)| matches!(token, Token::Identifier(_))).count();
            Some((name.as_str().into(), parameters, self.file.span(self.excerpt.locate(Some(end - name.len()..*end)))))
        };
        (0..tokens.len()).filter_map(function_at).collect()
    }

    pub fn check(&self, engine: &Engine) -> Result<Outline, (Problem, Span)> {
        engine.compile(self.text()).map(|ast| Outline::of(&ast)).map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &rhai::ParseError) -> (Problem, Span) {
        let span = self.span_at(error.position());
        if let Some(hint) = self.placeholder_hint(&span) {
            return (Problem::new("Rhai has no `{#…}` or `{$…}`").hint(hint), span);
        }
        let found = &self.file.text[span.range()];
        let hint = match error.err_type() {
            _ if found.starts_with(['“', '”', '‘', '’']) => {
                "that is a typographic quote; write a straight `\"`"
            }
            _ if self.file.text[span.range().start..].starts_with("::") => "there are no modules; use the name alone",
            _ if found.starts_with(|c: char| c.is_whitespace() && !c.is_ascii()) => {
                "that is a non-breaking space; type an ordinary one"
            }
            _ if !found.is_ascii() => "outside quotes and comments, Rhai takes only ASCII characters",
            _ if found == "eval" => "text is never run as code here",
            ParseErrorType::AssignmentToInvalidLHS(_) => {
                "keep a call's result first: `let it = me.part(\"id\"); it.value = 1;`"
            }
            ParseErrorType::MissingToken(token, _) if token == ";" => "end the statement before this with `;`",
            ParseErrorType::MissingToken(..) => "look for an unclosed bracket or a missing comma before this",
            ParseErrorType::Reserved(_) => "choose another name, or reach a property as `me[\"name\"]`",
            ParseErrorType::BadInput(rhai::LexError::MalformedChar(_)) => "text goes in double quotes",
            ParseErrorType::BadInput(rhai::LexError::UnterminatedString) => "end the text with `\"`",
            _ => "a statement looks like `if me.x < 2 { me.x += 1; }`",
        };
        (Problem::new(format!("Rhai: {}", error.err_type())).hint(hint), span)
    }

    /// What to write in place of a `{#name}` or `{$name}`, if `span` starts just after its brace.
    fn placeholder_hint(&self, span: &Span) -> Option<String> {
        let (before, rest) = self.file.text.split_at(span.range().start);
        let (inside, _) = rest.split_once('}').filter(|_| before.ends_with('{'))?;
        let (sign, name) = inside.split_at_checked(1).filter(|_| !inside.contains(char::is_whitespace))?;
        match (sign, name.split_once(':')) {
            ("#", _) => Some(format!("write `constant({name:?})`")),
            ("$", Some((id, property))) => Some(format!("write `node[{id:?}].{property}`")),
            ("$", None) if let Ok(position @ 1..) = name.parse::<usize>() => {
                Some(format!("write `event.args[{}]`", position - 1))
            }
            ("$", None) => Some(format!("write `me.{name}`")),
            _ => None,
        }
    }
}
