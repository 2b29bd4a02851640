//! Lets any number serve as an index, a `switch` value or a condition. Pure Data and TouchOSC send
//! only floats, and Rhai has no hook for these places, so an operator is slipped into the text
//! before each. It binds more loosely than any other, and so takes the whole expression.

use rhai::{Dynamic, Engine, Position};

const WHOLE: &str = " 0 __whole ";
const TRUTH: &str = " 0 __truth ";

/// Rhai never applies an operator of precedence 1.
const LOOSEST: u8 = 2;

pub fn register(engine: &mut Engine) {
    for name in ["__whole", "__truth"] {
        engine.register_custom_operator(name, LOOSEST).expect("the name is free");
    }
    engine
        .register_fn("__whole", |_: i64, value: Dynamic| {
            value.as_float().ok().and_then(whole).map_or(value, Dynamic::from_int)
        })
        .register_fn("__truth", |_: i64, value: Dynamic| {
            super::values::number(&value).map_or(value, |number| (number != 0.0).into())
        })
        .register_fn("!", |number: f64| number == 0.0)
        .register_fn("!", |number: i64| number == 0);
}

/// The code was checked as written, so that is what runs if the rewritten text nests too deeply.
pub fn compile(engine: &Engine, code: &str) -> Result<rhai::AST, rhai::ParseError> {
    engine.compile(rewrite(code)).or_else(|_| engine.compile(code))
}

fn whole(number: f64) -> Option<i64> {
    (number.fract() == 0.0 && number.abs() < 1e15).then_some(number as i64)
}

fn rewrite(code: &str) -> String {
    // A `switch` with a case such as `1.0` means its floats.
    let has_float_cases = code.contains(".0 =>") || code.contains(".0=>");
    let (mut out, mut rest) = (String::new(), code);
    // For each open brace, whether it closes back into a backticked text.
    let (mut braces, mut follows_value) = (Vec::new(), false);
    while let Some(first) = rest.chars().next() {
        let mut insertion = "";
        let length = match first {
            '/' if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
            '/' if rest.starts_with("/*") => rest.find("*/").map_or(rest.len(), |end| end + 2),
            _ if first.is_whitespace() => first.len_utf8(),
            _ => {
                let length = match first {
                    '"' | '\'' => quoted_length(rest, first),
                    '#' if let Some(length) = raw_length(rest) => length,
                    '`' | '}' if first == '`' || braces.pop() == Some(true) => {
                        let end = rest[1..]
                            .match_indices(['`', '$'])
                            .find(|(at, mark)| *mark == "`" || rest[at + 2..].starts_with('{'));
                        braces.extend(end.is_some_and(|(_, mark)| mark == "$").then_some(true));
                        end.map_or(rest.len(), |(at, mark)| at + if mark == "$" { 3 } else { 2 })
                    }
                    _ => rest
                        .find(|c: char| !c.is_alphanumeric() && c != '_')
                        .unwrap_or(rest.len())
                        .max(first.len_utf8()),
                };
                let token = &rest[..length];
                insertion = match token {
                    "[" if follows_value && !rest[1..].trim_start().starts_with(['"', '`']) => WHOLE,
                    "switch" if !has_float_cases => WHOLE,
                    "if" | "while" | "until" => TRUTH,
                    _ => "",
                };
                braces.extend((token == "{").then_some(false));
                let is_keyword =
                    matches!(token, "in" | "return" | "throw" | "break" | "if" | "while" | "until" | "switch");
                follows_value = !is_keyword && token.ends_with(|c: char| c.is_alphanumeric() || "_)]\"`".contains(c));
                length
            }
        };
        out.extend([&rest[..length], insertion]);
        rest = &rest[length..];
    }
    out
}

fn quoted_length(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    let ends = |(_, c): &(usize, char)| {
        !std::mem::replace(&mut is_escaped, false) && {
            is_escaped = *c == '\\';
            *c == quote
        }
    };
    text.char_indices().skip(1).find(ends).map_or(text.len(), |(at, _)| at + 1)
}

/// Of a raw string, `#"…"#`.
fn raw_length(text: &str) -> Option<usize> {
    let hashes = &text[..text.len() - text.trim_start_matches('#').len()];
    let inside = text[hashes.len()..].strip_prefix('"')?.find(&format!("\"{hashes}"))?;
    Some(inside + 2 * (hashes.len() + 1))
}

/// Where a position in the rewritten code is in `code`. Lines are the same.
pub fn as_written(code: &str, position: Position) -> Position {
    let (Some(line), Some(column)) = (position.line(), position.position()) else { return position };
    let rewritten = rewrite(code);
    let text = rewritten.lines().nth(line - 1).unwrap_or_default();
    let starts = [WHOLE, TRUTH].into_iter().flat_map(|insertion| text.match_indices(insertion));
    let added: usize = starts
        .map(|(at, insertion)| (column - 1).saturating_sub(text[..at].chars().count()).min(insertion.len()))
        .sum();
    Position::new(line as u16, (column - added) as u16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_indices_and_conditions_in_code_are_touched() {
        let shown = |code| rewrite(code).replace(WHOLE, "W").replace(TRUTH, "T");
        assert_eq!(
            shown("for x in [1, 2] { if a[b[x]] { return [f(x)[0]]; } }"),
            "for x in [1, 2] { ifT a[Wb[Wx]] { return [f(x)[W0]]; } }"
        );
        assert_eq!(
            shown(r##"print("a[\"if"); /* if */ '['; #"a["#; m["k"]; elif // a[i]"##),
            r##"print("a[\"if"); /* if */ '['; #"a["#; m["k"]; elif // a[i]"##
        );
        assert_eq!(shown("`if $a[0] ${#{ k: a[i] }.k} b[1]`[n]"), "`if $a[0] ${#{ k: a[Wi] }.k} b[1]`[Wn]");
    }
}
