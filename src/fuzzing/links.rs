//! What only a build with sockets reads: OSCQuery's requests, a leader's packets and a hub's address.

use std::io::Read;

use crate::net::hub::Address;
use crate::net::lockstep::{self, Kind};
use crate::net::oscquery::query::Query;
use crate::playback::Step;

/// An HTTP request. It must mean the same however it arrives, and be refused if a web page elsewhere sends it.
pub fn oscquery(bytes: &[u8]) -> bool {
    let query = Query::parse(bytes);
    for end in (0..bytes.len()).step_by(bytes.len() / 16 + 1) {
        let early = Query::parse(&bytes[..end]);
        assert!(early.is_none() || early == query, "{early:?} became {query:?}");
    }
    if matches!(query, None | Some(Query::Refused(_))) {
        return false;
    }
    let request = bytes.trim_ascii_start();
    let (first_line, rest) = request.split_at(request.iter().position(|byte| *byte == b'\n').unwrap() + 1);
    let from_elsewhere = Query::parse(&[first_line, b"Origin: http://pages.example\r\n", rest].concat());
    assert!(matches!(from_elsewhere, Some(Query::Refused(_))), "{from_elsewhere:?}");
    true
}

/// What a leader sends. Its steps are decoded but not run, and its snapshots are left as bytes.
pub fn lockstep(bytes: &[u8]) -> bool {
    let (first, second) = bytes.split_at(bytes.len() / 2);
    let (mut stream, mut again, mut has_step) = (first.chain(second), Vec::new(), false);
    while let Ok((kind, content)) = lockstep::read(&mut stream, u32::MAX) {
        lockstep::write(&mut again, kind, &content).unwrap();
        if kind == Kind::Step
            && let Ok(step) = Step::from_bytes(&content)
        {
            assert!(Step::from_bytes(&step.to_bytes().unwrap()).is_ok());
            has_step = true;
        }
    }
    assert!(bytes.starts_with(&again));
    has_step
}

/// An address must show no login, and read back as it is shown.
pub fn address(bytes: &[u8]) -> bool {
    let shown = |written: &str| Address::parse(written).ok().map(|address| address.to_string());
    let Some(first) = shown(&String::from_utf8_lossy(bytes)) else { return false };
    assert!(!first.contains('@'), "{first}");
    assert_eq!(shown(&first), Some(first));
    true
}
