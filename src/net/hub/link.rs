//! A copy's thread to its hub. It connects, holds one conversation after another, and tells why
//! each has ended. What is said in a conversation is up to `tcp` and `redis`.

use std::io::{self, ErrorKind};
use std::net::{Shutdown, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use smol_str::format_smolstr;

use super::address::Scheme;
use super::mailbox::Mailbox;
use super::{Address, Visitor, redis, tcp};
use crate::diagnostic::{Problem, Result};
use crate::source::describe_io;
use crate::wire::hub::protocol::Secret;

const SHORTEST_PAUSE: Duration = Duration::from_millis(40);
/// Well under the usual `silence_ms`, so that copies are back before a restarted hub gives up on them.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// For connecting, and for each answer until the welcome.
const FIRST_PATIENCE: Duration = Duration::from_secs(5);

pub struct Link {
    pub address: Address,
    pub visitor: Visitor,
    pub secret: Secret,
    pub mailbox: Arc<Mailbox>,
}

impl Link {
    pub fn start(address: Address, visitor: Visitor) -> Result<Arc<Mailbox>> {
        let cannot = |error: &dyn std::error::Error| Problem::new(format!("cannot join a hub: {error}"));
        let mut secret = Secret::default();
        getrandom::fill(&mut secret).map_err(|error| cannot(&error))?;
        let mailbox = Arc::new(Mailbox::new(visitor.limits.backlog_bytes));
        let link = Self { address, visitor, secret, mailbox: Arc::clone(&mailbox) };
        thread::Builder::new().name("hub".into()).spawn(move || link.keep()).map_err(|error| cannot(&error))?;
        Ok(mailbox)
    }

    fn keep(&self) {
        let mut pause = SHORTEST_PAUSE;
        loop {
            let start = Instant::now();
            let ended = match &self.address.scheme {
                Scheme::Tcp => tcp::converse(self),
                Scheme::Redis(login) => redis::converse(self, login),
            };
            let Err(error) = ended else { return };
            let reason = format_smolstr!("the hub at {} is away: {}", self.address, describe(&error));
            self.mailbox.excuse(reason, error.kind() == ErrorKind::PermissionDenied);
            pause = if start.elapsed() > LONGEST_PAUSE { SHORTEST_PAUSE } else { LONGEST_PAUSE.min(pause * 2) };
            // Spread out, so that a crowd does not come back all at once.
            if !self.mailbox.rest(pause.mul_f64(0.5 + fastrand::f64() / 2.0)) {
                return;
            }
        }
    }

    /// Listens and speaks at once. When either ends it ends the other, and gives its result.
    pub fn talk(
        &self,
        sockets: &[&TcpStream],
        listen: impl FnOnce() -> io::Result<()>,
        speak: impl FnOnce() -> io::Result<()> + Send,
    ) -> io::Result<()> {
        let first = std::sync::OnceLock::new();
        let end = |result| {
            let _ = first.set(result);
            sockets.iter().for_each(|socket| _ = socket.shutdown(Shutdown::Both));
            self.mailbox.hang_up();
        };
        thread::scope(|scope| {
            let speaker = thread::Builder::new().name("hub posts".into()).spawn_scoped(scope, || end(speak()));
            end(speaker.and_then(|_| listen()));
        });
        first.into_inner().unwrap_or(Ok(()))
    }
}

/// A hub that was reached, and will not have this copy.
pub fn denial(why: impl Into<String>) -> io::Error {
    io::Error::new(ErrorKind::PermissionDenied, why.into())
}

fn describe(error: &io::Error) -> String {
    match error.kind() {
        _ if error.get_ref().is_some() => error.to_string(),
        ErrorKind::ConnectionRefused => "nothing is listening there".into(),
        ErrorKind::WouldBlock | ErrorKind::TimedOut => "it does not answer".into(),
        ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset | ErrorKind::BrokenPipe => "the connection broke".into(),
        _ => describe_io(error),
    }
}

/// Tries each address that the host has, IPv4 first.
pub fn dial(host: &str, port: u16) -> io::Result<TcpStream> {
    let mut addresses: Vec<_> = (host, port).to_socket_addrs()?.collect();
    addresses.sort_by_key(|address| address.is_ipv6());
    let mut dialled = Err(io::Error::other("its name has no address"));
    for address in &addresses {
        dialled = dialled.or_else(|_| TcpStream::connect_timeout(address, FIRST_PATIENCE));
    }
    let socket = dialled?;
    // With nothing listening, a socket can be given the very port that it calls, and would keep it from the hub.
    if socket.local_addr()? == socket.peer_addr()? {
        return Err(ErrorKind::ConnectionRefused.into());
    }
    socket.set_nodelay(true)?;
    set_patience(&socket, FIRST_PATIENCE).map(|()| socket)
}

pub fn set_patience(socket: &TcpStream, patience: Duration) -> io::Result<()> {
    socket.set_read_timeout(Some(patience))?;
    socket.set_write_timeout(Some(patience))
}
