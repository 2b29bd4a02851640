//! The names in Rhai. They are found among its tokens, since code that is being typed does not parse.

use std::ops::Range;

use rhai::Token;

use super::names::{Category, Name, pieces};
use crate::scene::rhai_tokens;

/// What a text names, by the tokens before it.
pub fn category_after(before: &[(Token, usize)]) -> Option<Category> {
    let word = |token: &Token| match token {
        Token::Identifier(word) | Token::Reserved(word) => Some(word.clone()),
        _ => None,
    };
    match before {
        [.., (owner, _), (Token::LeftBracket, _)] => match word(owner)?.as_str() {
            "node" => Some(Category::Node),
            "me" | "component" => Some(Category::Variable),
            _ => None,
        },
        [.., (function, _), (Token::LeftParen, _)] => Some(match word(function)?.as_str() {
            "send" | "cancel" => Category::Message,
            "create" => Category::Template,
            "udp" => Category::Host,
            "log" => Category::Log,
            "data" => Category::Data,
            "constant" => Category::Constant,
            "nodes" | "part" => Category::Node,
            "Fn" => Category::Function,
            _ => return None,
        }),
        [earlier @ .., (Token::Comma, _)] => {
            matches!(word(called_with_one_argument(earlier)?)?.as_str(), "after" | "send").then_some(Category::Message)
        }
        _ => None,
    }
}

/// The function whose first argument these tokens end with, unless that argument is a text or a long expression.
fn called_with_one_argument(tokens: &[(Token, usize)]) -> Option<&Token> {
    const LONGEST: usize = 40;
    let mut depth = 0;
    for (index, (token, _)) in tokens.iter().enumerate().rev().take(LONGEST) {
        match token {
            Token::RightParen | Token::RightBracket => depth += 1,
            Token::LeftParen if depth == 0 => return Some(&tokens[..index].last()?.0),
            Token::LeftParen | Token::LeftBracket => depth -= 1,
            Token::Comma | Token::StringConstant(_) if depth == 0 => return None,
            _ => {}
        }
    }
    None
}

pub fn names(text: &str, code: Range<usize>, names: &mut Vec<Name>) {
    let tokens: Vec<_> = rhai_tokens(&text[code.clone()]).collect();
    for (index, (token, end)) in tokens.iter().enumerate() {
        let (before, is_called) =
            (&tokens[..index], matches!(tokens.get(index + 1), Some((Token::LeftParen | Token::Unit, _))));
        // A text with escapes is not written as it reads, and names nothing that could be found.
        let written_before = |word: &str, end: usize| text.get(..end)?.ends_with(word).then(|| end - word.len()..end);
        match (token, before.last().map(|(token, _)| token)) {
            (Token::StringConstant(value), _) => {
                let place = category_after(before).zip(written_before(value, code.start + end - 1));
                names.extend(place.into_iter().flat_map(|(category, range)| pieces(text, category, false, range)));
            }
            (Token::Identifier(word), earlier) if is_called || earlier == Some(&Token::Period) => {
                let category = if is_called { Category::Function } else { Category::Variable };
                let range = written_before(word, code.start + end);
                names.extend(range.map(|range| Name::new(text, category, range, earlier == Some(&Token::Fn))));
            }
            _ => {}
        }
    }
}
