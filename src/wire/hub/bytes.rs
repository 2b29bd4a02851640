//! Numbers, texts and values as little-endian bytes. The protocol, the store and the Redis script share this encoding.
//! A reader returns `None` for any bytes that a writer could not have produced.

use crate::value::hub::{Entry, Session, Values};
use crate::value::{Text, Value};

const FALSE: u8 = 0;
const TRUE: u8 = 1;
const INT: u8 = 2;
const NUMBER: u8 = 3;
const TEXT: u8 = 4;

pub struct Writer<'a>(pub &'a mut Vec<u8>);

pub fn written(write: impl FnOnce(Writer) -> Writer) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(Writer(&mut bytes));
    bytes
}

impl Writer<'_> {
    pub fn raw(self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }

    pub fn tag(self, tag: u8) -> Self {
        self.raw(&[tag])
    }

    pub fn count(self, count: usize) -> Self {
        self.raw(&(count as u32).to_le_bytes())
    }

    pub fn number(self, number: u64) -> Self {
        self.raw(&number.to_le_bytes())
    }

    pub fn text(self, text: &str) -> Self {
        self.count(text.len()).raw(text.as_bytes())
    }

    pub fn values(self, values: &[Value]) -> Self {
        values.iter().fold(self.count(values.len()), |writer, value| match value {
            Value::Bool(on) => writer.tag(if *on { TRUE } else { FALSE }),
            Value::Int(whole) => writer.tag(INT).number(whole.cast_unsigned()),
            Value::Number(number) => writer.tag(NUMBER).number(number.to_bits()),
            text => writer.tag(TEXT).text(&text.to_text()),
        })
    }

    pub fn entry(self, entry: &Entry) -> Self {
        self.text(&entry.stream).text(&entry.name).values(&entry.values)
    }
}

pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn raw<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*bytes)
    }

    pub fn tag(&mut self) -> Option<u8> {
        self.raw().map(u8::from_le_bytes)
    }

    /// Reads a length or a count. It never exceeds the remaining bytes, so it is safe to allocate that much.
    pub fn count(&mut self) -> Option<usize> {
        let count = u32::from_le_bytes(self.raw()?) as usize;
        (count <= self.0.len()).then_some(count)
    }

    pub fn number(&mut self) -> Option<u64> {
        self.raw().map(u64::from_le_bytes)
    }

    /// Reads a session number. It must be at least 1, and fit the `i64` that scenes and recordings store it in.
    pub fn session(&mut self) -> Option<Session> {
        self.number().filter(|number| number.cast_signed() > 0)
    }

    pub fn length_prefixed(&mut self) -> Option<&'a [u8]> {
        let count = self.count()?;
        self.0.split_off(..count)
    }

    pub fn text(&mut self) -> Option<Text> {
        str::from_utf8(self.length_prefixed()?).ok().map(Text::new)
    }

    pub fn values(&mut self) -> Option<Values> {
        let (count, mut is_valid) = (self.count()?, true);
        // The iterator never ends early, so its length is known and collecting allocates once.
        let values = (0..count).map(|_| {
            self.value().unwrap_or_else(|| {
                is_valid = false;
                Value::NOTHING
            })
        });
        let values = values.collect();
        is_valid.then_some(values)
    }

    #[inline]
    fn value(&mut self) -> Option<Value> {
        match self.tag()? {
            FALSE => Some(Value::Bool(false)),
            TRUE => Some(Value::Bool(true)),
            INT => Some(Value::Int(self.number()?.cast_signed())),
            NUMBER => Some(f64::from_bits(self.number()?)).filter(|number| number.is_finite()).map(Value::Number),
            TEXT => self.text().map(Value::Text),
            _ => None,
        }
    }

    pub fn entry(&mut self) -> Option<Entry> {
        Some(Entry { stream: self.text()?, name: self.text()?, values: self.values()? })
    }

    pub fn list<T>(&mut self, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.count()?).map(|_| item(self)).collect()
    }
}
