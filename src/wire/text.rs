//! Pure Data's text messages (FUDI). Spaces separate words, `;` ends a message, and `\` escapes.

use crate::value::{Message, Value};

/// Encodes a message, escaping anything that would split a word or start another message. Pure Data has no empty word,
/// so an empty word that others follow is written as `""`.
pub fn encode(message: &Message) -> Vec<u8> {
    let mut out = String::new();
    for (index, word) in [message.name.clone()].into_iter().chain(message.args.iter().map(Value::to_text)).enumerate() {
        let word = word.replace('\0', "");
        if word.is_empty() && index < message.args.len() {
            out.push_str("\"\"");
        }
        for character in word.chars() {
            out.extend((character.is_whitespace() || ";,\\$\"".contains(character)).then_some('\\'));
            out.push(character);
        }
        out.push(' ');
    }
    out.pop();
    (out + ";\n").into_bytes()
}

pub fn decode(text: &str) -> Vec<Message> {
    // To Pure Data a line break is a space, so it ends a message only where `;` is not in use.
    let ending = if text.contains(';') { ';' } else { '\n' };
    let (mut messages, mut words, mut word) = (Vec::new(), Vec::new(), String::new());
    let (mut characters, mut is_text) = (text.chars().chain([' ', ending]), false);
    while let Some(character) = characters.next() {
        match character {
            '\\' => {
                word.extend(characters.next());
                is_text = true;
            }
            '"' if word.is_empty() && characters.clone().any(|later| later == '"') => {
                word.extend(characters.by_ref().take_while(|inside| *inside != '"'));
                is_text = true;
            }
            _ if character != ending && !character.is_whitespace() => word.push(character),
            _ => {
                if is_text || !word.is_empty() {
                    words.push(if is_text { Value::text(word.as_str()) } else { Value::from_word(&word) });
                }
                (word, is_text) = (String::new(), false);
                if character == ending && !words.is_empty() {
                    let mut words = words.drain(..);
                    messages.extend(words.next().map(|name| Message::new(name.to_text(), words)));
                }
            }
        }
    }
    messages
}
