//! Answers one HTTP request, or turns its connection into a WebSocket.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::query::{BAD_REQUEST, Query};
use super::{Request, Service, socket};

const MAX_REQUEST_BYTES: usize = 16 << 10;
const TIMEOUT: Duration = Duration::from_secs(5);
const ATTRIBUTES: [&str; 6] = ["FULL_PATH", "CONTENTS", "TYPE", "ACCESS", "VALUE", "RANGE"];

pub fn serve(mut stream: TcpStream, service: &Service) -> io::Result<()> {
    stream.set_read_timeout(Some(TIMEOUT))?;
    stream.set_write_timeout(Some(TIMEOUT))?;
    let (mut bytes, mut buffer, start) = (Vec::new(), [0; 2048], Instant::now());
    while bytes.len() < MAX_REQUEST_BYTES && start.elapsed() < TIMEOUT {
        let length = stream.read(&mut buffer)?;
        bytes.extend(&buffer[..length]);
        match Query::parse(&bytes) {
            Some(query) => return answer(stream, query, &bytes, service),
            None if length > 0 => {}
            None => break,
        }
    }
    respond(stream, BAD_REQUEST, None)
}

/// `bytes` are all that have been read from the stream.
fn answer(mut stream: TcpStream, query: Query, bytes: &[u8], service: &Service) -> io::Result<()> {
    match query {
        Query::Refused(status) => respond(stream, status, None),
        Query::WebSocket { key, end } => {
            let accept = tungstenite::handshake::derive_accept_key(key.as_bytes());
            let headers = format!("Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: {accept}\r\n");
            stream.write_all(format!("HTTP/1.1 101 Switching Protocols\r\n{headers}\r\n").as_bytes())?;
            socket::serve(stream, &bytes[end..], service)
        }
        Query::HostInfo => respond(stream, "200 OK", Some(host_info(service))),
        Query::Describe { path, attribute } => describe(stream, &path, &attribute, service),
    }
}

fn host_info(service: &Service) -> Value {
    let extensions = json!({"ACCESS": true, "VALUE": true, "RANGE": true, "LISTEN": true});
    json!({"NAME": service.name, "OSC_PORT": service.port, "OSC_TRANSPORT": "UDP", "EXTENSIONS": extensions})
}

/// Asks the frame thread about an address, and passes its answer on.
fn describe(stream: TcpStream, path: &str, attribute: &str, service: &Service) -> io::Result<()> {
    let (reply, replies) = mpsc::sync_channel(1);
    let _ = service.requests.try_send(Request::Describe(path.into(), reply));
    match replies.recv_timeout(TIMEOUT) {
        Err(_) => respond(stream, "503 Service Unavailable", None),
        Ok(None) => respond(stream, "404 Not Found", None),
        Ok(whole) if attribute.is_empty() => respond(stream, "200 OK", whole),
        Ok(Some(_)) if !ATTRIBUTES.contains(&attribute) => respond(stream, BAD_REQUEST, None),
        Ok(Some(whole)) => match whole.get(attribute) {
            Some(value) => respond(stream, "200 OK", Some(json!({attribute: value}))),
            None => respond(stream, "204 No Content", None),
        },
    }
}

fn respond(mut stream: TcpStream, status: &str, body: Option<Value>) -> io::Result<()> {
    let body = body.map(|body| body.to_string()).unwrap_or_default();
    let headers = format!("Content-Type: application/json\r\nContent-Length: {}\r\nConnection: close\r\n", body.len());
    stream.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\n{body}").as_bytes())
}
