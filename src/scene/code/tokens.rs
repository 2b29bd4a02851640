//! Runs Rhai's own lexer over a script, without parsing it.

use rhai::{InputStream, Position, Token, TokenizeState};

/// Each token of `code`, with the byte offset at which it ends. Comments give no tokens.
pub fn rhai_tokens(code: &str) -> impl Iterator<Item = (Token, usize)> {
    let (mut cursor, mut state) = (Cursor { code, offset: 0 }, TokenizeState::default());
    // For each open brace, whether it is the `${` of a backticked text.
    let (mut braces, mut follows_text) = (Vec::new(), false);
    std::iter::from_fn(move || {
        if cursor.offset == code.len() {
            return None;
        }
        let (token, _) = rhai::get_next_token(&mut cursor, &mut state, &mut Position::new(1, 0));
        match token {
            Token::EOF => return None,
            Token::LeftBrace | Token::MapStart => braces.push(follows_text),
            // Rhai's parser usually tells the lexer when the text goes on.
            Token::RightBrace if braces.pop() == Some(true) => state.is_within_text_terminated_by = Some("`".into()),
            _ => {}
        }
        follows_text = matches!(token, Token::InterpolatedString(_));
        Some((token, cursor.offset))
    })
}

/// Counts bytes. Rhai's own positions stop at column 65,535, and miss characters in some texts.
struct Cursor<'a> {
    code: &'a str,
    offset: usize,
}

impl InputStream for Cursor<'_> {
    fn unget(&mut self, character: char) {
        self.offset -= character.len_utf8();
    }

    fn get_next(&mut self) -> Option<char> {
        self.peek_next().inspect(|character| self.offset += character.len_utf8())
    }

    fn peek_next(&mut self) -> Option<char> {
        self.code[self.offset..].chars().next()
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::rc::Rc;

    use proptest::prelude::*;

    use super::*;

    /// The tokens that Rhai's parser was given, if it accepts the code.
    fn parsed_tokens(code: &str) -> Option<Vec<Token>> {
        let (mut engine, tokens) = (rhai::Engine::new_raw(), Rc::new(RefCell::new(Vec::new())));
        let seen = tokens.clone();
        #[expect(deprecated, reason = "Rhai marks its volatile calls this way")]
        engine.on_parse_token(move |token, _, _| seen.borrow_mut().push_mut(token).clone());
        engine.compile(code).ok().map(|_| tokens.take())
    }

    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "a", "1", "1.", "2e", "-", ".", "..", "!", "!in", "i", ";", " ", "\n", "[", "]", "{", "}", "#{", "#", "`", "${", "\\", "$",
        "\"", "'", "é", "/*", "*/", "//", "`a${b}c`", "`${#{ k: `${1}` }}`", "#\"a\"#",
    ];

    proptest! {
        #![proptest_config(crate::seeded(5000))]

        #[test]
        fn any_text_ends_and_valid_code_gives_the_tokens_that_the_parser_sees(
            pieces in prop::collection::vec(prop::sample::select(PIECES), 0..7),
        ) {
            let code = pieces.concat();
            let (tokens, ends): (Vec<_>, Vec<_>) = rhai_tokens(&code).take(code.len() + 1).unzip();
            prop_assert!(ends.is_sorted_by(|a, b| a < b) && ends.iter().all(|end| code.is_char_boundary(*end)));
            if let Some(parsed) = parsed_tokens(&code) {
                prop_assert_eq!(tokens, parsed);
            }
        }
    }
}
