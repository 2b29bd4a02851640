//! Messages as lines of words, as a microcontroller prints and reads them.

use crate::diagnostic::{Problem, Result};
use crate::value::{Message, Value};

const MAX_LINE_BYTES: usize = 4096;

/// A line break in a word becomes a space, so that one message is always one line.
pub fn encode(message: &Message) -> Vec<u8> {
    let words = [message.name.clone()].into_iter().chain(message.args.iter().map(Value::to_text));
    (words.collect::<Vec<_>>().join(" ").replace(['\r', '\n'], " ") + "\n").into_bytes()
}

/// Reads a stream of bytes, which may be cut anywhere.
#[derive(Default)]
pub struct Decoder(Vec<u8>);

impl Decoder {
    /// Returns the words of the line that this byte ends. Spaces, tabs, commas and semicolons separate them.
    pub fn push(&mut self, byte: u8) -> Result<Option<Vec<Value>>> {
        if !b"\r\n".contains(&byte) {
            // Only two bytes are kept past the limit. The first is reported, and the second stops further reports.
            self.0.extend((self.0.len() <= MAX_LINE_BYTES + 1).then_some(byte));
            let is_just_over = self.0.len() == MAX_LINE_BYTES + 1;
            return if is_just_over { Err(Problem::new("a line that does not end")) } else { Ok(None) };
        }
        let bytes = std::mem::take(&mut self.0);
        if bytes.len() > MAX_LINE_BYTES {
            return Ok(None);
        }
        let text = str::from_utf8(&bytes).ok().filter(|text| !text.contains(|c: char| c.is_control() && c != '\t'));
        let words = text.ok_or_else(|| Problem::new("a line that is not text"))?.split([' ', '\t', ',', ';']);
        let words: Vec<_> = words.filter(|word| !word.is_empty()).map(Value::from_word).collect();
        Ok((!words.is_empty()).then_some(words))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_line_costs_only_itself() {
        let bytes = [&b"a 1,2.5\r\n\xff\x00\n"[..], &[b'x'; 9000], "\n\n21 °C\r".as_bytes()].concat();
        let mut decoder = Decoder::default();
        let read: Vec<_> =
            bytes.into_iter().filter_map(|byte| decoder.push(byte).transpose()).map(Result::ok).collect();
        let first = vec![Value::text("a"), Value::Int(1), Value::Number(2.5)];
        assert_eq!(read, [Some(first), None, None, Some(vec![Value::Int(21), Value::text("°C")])]);
    }
}
