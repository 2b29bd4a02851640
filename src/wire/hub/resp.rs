//! RESP2, the protocol of Redis and Valkey: encodes commands and decodes replies. No input can make the decoder panic,
//! recurse deeply, or allocate much more than it has received.
//!
//! No crate keeps that promise. `redis-protocol` recurses without limit on nested arrays, and the parser in `redis`
//! buffers a line of any length.

use std::io::{self, BufRead, Read, Write};

const MAX_LINE_BYTES: u64 = 4096;
const MAX_DEPTH: usize = 4;

#[derive(Debug, PartialEq)]
pub enum RespValue {
    Nil,
    Integer(i64),
    Bytes(Vec<u8>),
    Error(String),
    List(Vec<RespValue>),
}

pub fn command(words: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut out = format!("*{}\r\n", words.len()).into_bytes();
    for word in words.iter().map(AsRef::as_ref) {
        let _ = write!(out, "${}\r\n", word.len());
        out.extend_from_slice(word);
        out.extend_from_slice(b"\r\n");
    }
    out
}

pub fn read(source: &mut impl BufRead) -> io::Result<RespValue> {
    read_nested(source, &mut Vec::with_capacity(32), MAX_DEPTH)
}

fn read_nested(source: &mut impl BufRead, line: &mut Vec<u8>, depth: usize) -> io::Result<RespValue> {
    let foreign = || io::Error::other("what answers there is not Redis");
    line.clear();
    source.take(MAX_LINE_BYTES).read_until(b'\n', line)?;
    let (kind, rest) = line.split_first().ok_or(io::ErrorKind::UnexpectedEof)?;
    if !b"+-:$*".contains(kind) {
        return Err(foreign());
    }
    let rest = rest.strip_suffix(b"\r\n").ok_or(io::ErrorKind::UnexpectedEof)?;
    match (kind, str::from_utf8(rest).ok().and_then(|digits| digits.parse().ok())) {
        (b'+', _) => Ok(RespValue::Bytes(rest.into())),
        (b'-', _) => Ok(RespValue::Error(String::from_utf8_lossy(rest).into())),
        (b':', Some(integer)) => Ok(RespValue::Integer(integer)),
        (b'$' | b'*', Some(-1)) => Ok(RespValue::Nil),
        (b'$', Some(length @ 0..)) => {
            let mut bytes = vec![0; length.min(1 << 16) as usize];
            source.read_exact(&mut bytes)?;
            source.take(length as u64 - bytes.len() as u64).read_to_end(&mut bytes)?;
            source.read_exact(&mut [0; 2]).map(|()| RespValue::Bytes(bytes))
        }
        (b'*', Some(count @ 0..)) if depth > 0 => {
            (0..count).map(|_| read_nested(source, line, depth - 1)).collect::<io::Result<_>>().map(RespValue::List)
        }
        _ => Err(foreign()),
    }
}
