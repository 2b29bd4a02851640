//! Reads what an HTTP request asks of OSCQuery's server, and whether it may.

use std::net::IpAddr;

pub const BAD_REQUEST: &str = "400 Bad Request";

#[derive(Debug, PartialEq)]
pub enum Query {
    /// With the status to answer.
    Refused(&'static str),
    /// The bytes from `end` on belong to the WebSocket.
    WebSocket {
        key: String,
        end: usize,
    },
    HostInfo,
    /// An empty `attribute` asks for all of them.
    Describe {
        path: String,
        attribute: String,
    },
}

impl Query {
    /// Reads the request that `bytes` start with. Returns `None` until all of it has come.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut request = httparse::Request::new(&mut headers);
        match request.parse(bytes) {
            Ok(httparse::Status::Complete(end)) => Some(Self::of(&request, end)),
            Ok(httparse::Status::Partial) => None,
            Err(_) => Some(Self::Refused(BAD_REQUEST)),
        }
    }

    fn of(request: &httparse::Request, end: usize) -> Self {
        let header = |name: &str| {
            let found = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
            found.map(|header| str::from_utf8(header.value).unwrap_or_default())
        };
        if !is_from_our_own_origin(header("Host"), header("Origin")) {
            return Self::Refused("403 Forbidden");
        }
        if request.method != Some("GET") {
            return Self::Refused("405 Method Not Allowed");
        }
        if let Some(key) = header("Sec-WebSocket-Key") {
            return Self::WebSocket { key: key.into(), end };
        }
        let target = request.path.unwrap_or("/");
        let (path, attribute) = target.split_once('?').unwrap_or((target, ""));
        if attribute == "HOST_INFO" {
            return Self::HostInfo;
        }
        let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned();
        Self::Describe { path, attribute: attribute.into() }
    }
}

/// A web page must not reach the scene through its visitor's browser. A page's own name can be made to point at this
/// machine, so only numbers and names of the local network count as ours.
fn is_from_our_own_origin(host: Option<&str>, origin: Option<&str>) -> bool {
    let is_ours = |host: &str| {
        let name = host.rsplit_once(':').filter(|(_, port)| !port.contains(']')).map_or(host, |(name, _)| name);
        let name = name.trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase();
        name.parse::<IpAddr>().is_ok() || !name.contains('.') || name.ends_with(".local")
    };
    host.is_none_or(is_ours)
        && origin.is_none_or(|origin| origin.split_once("://").is_some_and(|(_, it)| Some(it) == host))
}
