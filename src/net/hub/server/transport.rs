//! Carries a client's bytes: over plain TCP, or in the binary messages of a WebSocket. The first byte tells which.

use std::io::{self, ErrorKind, IoSlice, Read, Write};
use std::net::IpAddr;

use mio::net::TcpStream;
use tungstenite::handshake::MidHandshake;
use tungstenite::handshake::server::{Callback, ErrorResponse, Request, Response};
use tungstenite::http::{StatusCode, Uri, header};
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Bytes, Error, HandshakeError, Message, ServerHandshake, WebSocket};

use crate::wire::hub::protocol::MAX_MESSAGE_BYTES;

type Handshake = ServerHandshake<OneReadAtATime, OriginCheck>;

pub enum Transport {
    Unknown(TcpStream, OriginCheck),
    Plain(TcpStream),
    Upgrading(Box<MidHandshake<Handshake>>),
    /// The socket, and the unread rest of its latest message.
    Web(Box<WebSocket<OneReadAtATime>>, Bytes),
    Broken,
}

/// Any page that the user visits may open a WebSocket to this machine. So a hub with no token takes only pages that are
/// served from this machine.
pub struct OriginCheck {
    pub takes_any_page: bool,
}

impl Callback for OriginCheck {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        let is_local = |origin: &header::HeaderValue| {
            let origin = Uri::try_from(origin.as_bytes()).unwrap_or_default();
            let host = origin.host().unwrap_or_default().trim_matches(['[', ']']);
            host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
        };
        if self.takes_any_page || request.headers().get(header::ORIGIN).is_none_or(is_local) {
            return Ok(response);
        }
        let mut refusal = ErrorResponse::new(Some("a page from another machine needs a hub with a token\n".into()));
        *refusal.status_mut() = StatusCode::FORBIDDEN;
        Err(refusal)
    }
}

/// A socket that allows one read for each call to tungstenite, which otherwise reads until it has a whole message. A
/// client that sent empty fragments without end would then hold up the hub.
pub struct OneReadAtATime {
    socket: TcpStream,
    /// `None` during the handshake, which has limits of its own.
    has_read: Option<bool>,
}

impl Read for OneReadAtATime {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.has_read.as_mut().map(|has_read| std::mem::replace(has_read, true)) {
            Some(true) => Err(ErrorKind::Interrupted.into()),
            _ => self.socket.read(buffer),
        }
    }
}

impl Write for OneReadAtATime {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.socket.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn io_error(error: Error) -> io::Error {
    if let Error::Io(error) = error { error } else { io::Error::other(error) }
}

impl Transport {
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Plain(_) | Self::Web(..))
    }

    pub fn is_web(&self) -> bool {
        matches!(self, Self::Web(..))
    }

    /// Settles on plain TCP if no byte has told yet. Such a client may be waiting for the hub to speak first.
    pub fn assume_plain(&mut self) {
        *self = match std::mem::replace(self, Self::Broken) {
            Self::Unknown(socket, _) => Self::Plain(socket),
            known => known,
        }
    }

    /// Goes on towards an open transport. It returns `WouldBlock` until then.
    fn open(&mut self) -> io::Result<()> {
        let mut first = [0];
        if let Self::Unknown(socket, _) = self {
            socket.peek(&mut first)?;
        }
        let handshake = match std::mem::replace(self, Self::Broken) {
            // A WebSocket starts with HTTP's `GET`.
            Self::Unknown(socket, check) if first == *b"G" => {
                let config = (WebSocketConfig::default().read_buffer_size(16 << 10))
                    .max_write_buffer_size(16 * MAX_MESSAGE_BYTES)
                    .max_message_size(Some(MAX_MESSAGE_BYTES))
                    .max_frame_size(Some(MAX_MESSAGE_BYTES));
                tungstenite::accept_hdr_with_config(OneReadAtATime { socket, has_read: None }, check, Some(config))
            }
            Self::Upgrading(handshake) => handshake.handshake(),
            other => {
                *self = other;
                self.assume_plain();
                return Ok(());
            }
        };
        *self = match handshake {
            Ok(socket) => Self::Web(Box::new(socket), Bytes::new()),
            Err(HandshakeError::Interrupted(handshake)) => Self::Upgrading(Box::new(handshake)),
            Err(HandshakeError::Failure(_)) => return Err(ErrorKind::InvalidData.into()),
        };
        if self.is_open() { Ok(()) } else { Err(ErrorKind::WouldBlock.into()) }
    }

    /// What this has taken may still wait for a [`flush`](Self::flush).
    pub fn write_vectored(&mut self, slices: &[IoSlice]) -> io::Result<usize> {
        self.flush()?;
        match self {
            Self::Plain(socket) => socket.write_vectored(slices),
            Self::Web(socket, _) => {
                let mut message = Vec::new();
                for slice in slices {
                    message.extend_from_slice(&slice[..slice.len().min(MAX_MESSAGE_BYTES - message.len())]);
                }
                let count = message.len();
                match socket.write(Message::binary(message)).map_err(io_error) {
                    Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error),
                    _ => Ok(count),
                }
            }
            _ => Err(ErrorKind::NotConnected.into()),
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        if let Self::Web(socket, _) = self { socket.flush().map_err(io_error) } else { Ok(()) }
    }
}

/// `Interrupted` means that something was read, but nothing of the hub's protocol yet.
impl Read for Transport {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.is_open() {
            self.open()?;
        }
        let (socket, unread) = match self {
            Self::Plain(socket) => return socket.read(buffer),
            Self::Web(socket, unread) => (socket, unread),
            _ => return Ok(0),
        };
        if unread.is_empty() {
            socket.get_mut().has_read = Some(false);
            match socket.read().map_err(io_error)? {
                Message::Binary(bytes) if !bytes.is_empty() => *unread = bytes,
                Message::Text(_) | Message::Close(_) => return Ok(0),
                _ => return Err(ErrorKind::Interrupted.into()),
            }
        }
        let count = unread.len().min(buffer.len());
        buffer[..count].copy_from_slice(&unread.split_to(count));
        Ok(count)
    }
}
