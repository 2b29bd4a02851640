//! Lets any number serve as an index, a `switch` value or a condition. Pure Data and TouchOSC send
//! only floats, and Rhai has no hook for these places, so an operator is inserted into the text
//! before each. It binds more loosely than any other, and so takes the whole expression.

use std::cell::RefCell;

use rhai::{Dynamic, Engine, Position, Token};

use super::powers;
use crate::scene::rhai_tokens;

const WHOLE: &str = " 0 __whole ";
const TRUTH: &str = " 0 __truth ";

/// Rhai never applies an operator of precedence 1.
const LOOSEST: u8 = 2;

/// A byte offset in a script, and the operator that goes there.
type Insertion = (usize, &'static str);

thread_local! {
    /// The script that [`as_written`] saw last. Each call of `act` asks for a position, and lexing the script every
    /// time would be most of its cost.
    static LAST_SCRIPT: RefCell<(String, Vec<Insertion>)> = RefCell::default();
}

pub fn register(engine: &mut Engine) {
    powers::register(engine, LOOSEST);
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
pub fn compile(engine: &Engine, code: &str, lines_before: usize) -> Result<rhai::AST, rhai::ParseError> {
    let compile = |code: &str| engine.compile("\n".repeat(lines_before) + code);
    compile(&rewrite(code)).or_else(|_| compile(code))
}

fn whole(number: f64) -> Option<i64> {
    (number.fract() == 0.0 && number.abs() < 1e15).then_some(number as i64)
}

fn rewrite(code: &str) -> String {
    let (mut rewritten, mut copied) = (String::new(), 0);
    for (offset, insertion) in insertions(code) {
        rewritten.extend([&code[copied..offset], insertion]);
        copied = offset;
    }
    rewritten + &code[copied..]
}

/// In the order of their offsets.
fn insertions(code: &str) -> Vec<Insertion> {
    let (mut insertions, mut switches) = (Vec::new(), Vec::new());
    let (mut tokens, mut follows_value, mut has_float_cases) = (rhai_tokens(code).peekable(), false, false);
    while let Some((token, end)) = tokens.next() {
        let next = tokens.peek().map(|(next, _)| next);
        let precedes_text = matches!(next, Some(Token::StringConstant(_) | Token::InterpolatedString(_)));
        match &token {
            Token::If | Token::While | Token::Until => insertions.push((end, TRUTH)),
            Token::LeftBracket if follows_value && !precedes_text => insertions.push((end, WHOLE)),
            Token::PowerOf => insertions.push((end, powers::EXPONENT)),
            Token::PowerOfAssign => insertions.push((end, powers::WHOLE_EXPONENT)),
            Token::Switch => switches.push((end, WHOLE)),
            Token::FloatConstant(case) if next == Some(&Token::DoubleArrow) => has_float_cases |= case.0.fract() == 0.0,
            _ => {}
        }
        follows_value = ends_a_value(&token);
    }
    // A case such as `1.0` would never match a value that was made whole.
    if !has_float_cases {
        insertions.extend(switches);
        insertions.sort_unstable();
    }
    insertions
}

/// After such a token, `[` starts an index and not an array.
fn ends_a_value(token: &Token) -> bool {
    use Token::{Identifier, IntegerConstant, Reserved, RightBracket, RightParen, StringConstant};
    matches!(token, Identifier(_) | Reserved(_) | IntegerConstant(_) | StringConstant(_) | RightParen | RightBracket)
}

/// Maps a position in the rewritten code back to `code`. Only columns differ.
pub fn as_written(code: &str, position: Position) -> Position {
    let (Some(line), Some(column)) = (position.line(), position.position()) else { return position };
    let mut lines = code.split_inclusive('\n').map(str::len);
    let start: usize = lines.by_ref().take(line - 1).sum();
    let on_line = start..start + lines.next().unwrap_or_default();
    let mut added = 0;
    LAST_SCRIPT.with_borrow_mut(|(last_code, last_insertions)| {
        if last_code != code {
            (*last_code, *last_insertions) = (code.into(), insertions(code));
        }
        for (offset, insertion) in last_insertions.iter().filter(|(offset, _)| on_line.contains(offset)) {
            let inserted_at = code[start..*offset].chars().count() + added;
            added += (column - 1).saturating_sub(inserted_at).min(insertion.len());
        }
    });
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
        assert_eq!(shown("/* /* if */ if */ `\\${ if`; this[i]"), "/* /* if */ if */ `\\${ if`; this[Wi]");
        assert_eq!(shown("switch a[i] { 1 => 2 } // 1.0 =>"), "switchW a[Wi] { 1 => 2 } // 1.0 =>");
        assert_eq!(shown("switch a[i] { 1.0 => 2 }"), "switch a[Wi] { 1.0 => 2 }");
    }

    #[test]
    fn a_position_maps_back_to_the_character_that_was_written() {
        let code = "if a[i] {}\nlet s = \"é\"; if a[b[X]] { Y }";
        for mark in ['X', 'Y'] {
            let place = |code: &str| {
                let column = code.lines().nth(1).unwrap().chars().position(|c| c == mark).unwrap();
                Position::new(2, column as u16 + 1)
            };
            assert_eq!(as_written(code, place(&rewrite(code))), place(code));
        }
    }
}
