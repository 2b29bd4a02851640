//! The client's background thread. It connects to the hub, reconnects with backoff, and reports why each connection
//! ended. `tcp` and `redis` speak the protocol on each connection.

use std::io::{self, ErrorKind};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use smol_str::format_smolstr;

use super::address::Scheme;
use super::queues::ClientQueues;
use super::{Address, JoinOptions, redis, tcp};
use crate::diagnostic::{Problem, Result};
use crate::source::describe_io;
use crate::wire::hub::protocol::Secret;

const MIN_BACKOFF: Duration = Duration::from_millis(40);
/// This is well under the default `silence_ms`, so that clients are back before a restarted hub times them out.
const MAX_BACKOFF: Duration = Duration::from_secs(1);

pub struct Client {
    pub address: Address,
    pub options: JoinOptions,
    pub secret: Secret,
    pub queues: Arc<ClientQueues>,
}

impl Client {
    pub fn start(address: Address, options: JoinOptions) -> Result<Arc<ClientQueues>> {
        let cannot = |error: &dyn std::error::Error| Problem::new(format!("cannot join a hub: {error}"));
        let mut secret = Secret::default();
        getrandom::fill(&mut secret).map_err(|error| cannot(&error))?;
        let queues = Arc::new(ClientQueues::new(options.limits.backlog_bytes));
        let client = Self { address, options, secret, queues: Arc::clone(&queues) };
        thread::Builder::new()
            .name("hub".into())
            .spawn(move || client.reconnect_until_closed())
            .map_err(|error| cannot(&error))?;
        Ok(queues)
    }

    fn reconnect_until_closed(&self) {
        let mut backoff = MIN_BACKOFF;
        loop {
            let start = Instant::now();
            let ended = match &self.address.scheme {
                Scheme::Tcp => tcp::run_connection(self),
                Scheme::Redis(login) => redis::run_connection(self, login),
            };
            let Err(error) = ended else { return };
            let reason = format_smolstr!("the hub at {} is away: {}", self.address, describe(&error));
            self.queues.report_away(reason, error.kind() == ErrorKind::PermissionDenied);
            backoff = if start.elapsed() > MAX_BACKOFF { MIN_BACKOFF } else { MAX_BACKOFF.min(backoff * 2) };
            // Jitter keeps many clients from reconnecting at the same moment.
            if !self.queues.sleep_before_retry(backoff.mul_f64(0.5 + fastrand::f64() / 2.0)) {
                return;
            }
        }
    }

    /// Runs `read_events` and `write_posts` on two threads. The first to end shuts down the sockets, which ends the
    /// other. Returns the result of the first.
    pub fn run_duplex(
        &self,
        sockets: &[&TcpStream],
        read_events: impl FnOnce() -> io::Result<()>,
        write_posts: impl FnOnce() -> io::Result<()> + Send,
    ) -> io::Result<()> {
        let first = std::sync::OnceLock::new();
        let end = |result| {
            let _ = first.set(result);
            sockets.iter().for_each(|socket| _ = socket.shutdown(Shutdown::Both));
            self.queues.disconnect();
        };
        thread::scope(|scope| {
            let speaker = thread::Builder::new().name("hub posts".into()).spawn_scoped(scope, || end(write_posts()));
            end(speaker.and_then(|_| read_events()));
        });
        first.into_inner().unwrap_or(Ok(()))
    }
}

/// The error for a hub that was reached but rejects this client.
pub fn rejection(why: impl Into<String>) -> io::Error {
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
