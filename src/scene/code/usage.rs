//! What a scene's scripts refer to, as far as their tokens show. Where a name is computed, they may refer to anything.

use std::collections::BTreeSet;

use rhai::Token;

use super::rhai_tokens;
use crate::value::Text;

const CREATE: &str = "create";
const CONSTANT: &str = "constant";
/// Makes a pointer to the function that its argument names.
const FN_POINTER: &str = "Fn";

#[derive(Default)]
pub struct ScriptUsage {
    pub may_create_nodes: bool,
    /// Every name that follows a dot, and so may be a property.
    pub dotted_names: BTreeSet<Text>,
    constants: BTreeSet<Text>,
    may_read_any_constant: bool,
}

impl ScriptUsage {
    pub fn add(&mut self, code: &str) {
        let tokens: Vec<_> = rhai_tokens(code).map(|(token, _)| token).collect();
        for (index, token) in tokens.iter().enumerate() {
            let argument = || literal_argument(&tokens[index + 1..]);
            match token {
                Token::Period | Token::Elvis if let Some(Token::Identifier(name)) = tokens.get(index + 1) => {
                    self.dotted_names.insert(name.as_str().into());
                }
                Token::Identifier(name)
                    if **name == CONSTANT
                        && let Some(id) = argument() =>
                {
                    self.constants.insert(id.into());
                }
                // A text can name a function too, as in `Fn("create")` or `ids.map("constant")`.
                Token::Identifier(name) | Token::StringConstant(name) => {
                    self.may_create_nodes |= **name == CREATE;
                    self.may_read_any_constant |= **name == CONSTANT;
                }
                Token::Reserved(name) if **name == FN_POINTER && argument().is_none() => {
                    (self.may_create_nodes, self.may_read_any_constant) = (true, true);
                }
                _ => {}
            }
        }
    }

    pub fn may_read_constant(&self, name: &str) -> bool {
        self.may_read_any_constant || self.constants.contains(name)
    }
}

/// The text in `("…")`, if `tokens` start with that.
fn literal_argument(tokens: &[Token]) -> Option<&str> {
    match tokens {
        [Token::LeftParen, Token::StringConstant(text), Token::RightParen, ..] => Some(text),
        _ => None,
    }
}
