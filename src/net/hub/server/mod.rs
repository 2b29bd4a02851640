//! The hub that `choreograph serve` runs, on one thread. Each turn reads requests, saves their effects in one commit,
//! and only then writes replies. So no client sees a change that a crash could undo.

mod connection;
mod router;
mod store;
mod transport;

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use mio::net::TcpListener;
use mio::{Events, Interest, Poll};

use super::Token;
use crate::diagnostic::{Problem, Result};
use crate::source::describe_io;
use crate::wire::hub::protocol::PREAMBLE;
use crate::wire::hub::{HubLimits, Ledger};
use connection::Connection;
use router::Router;
use store::Store;
use transport::{OriginCheck, Transport};

const TICK: Duration = Duration::from_millis(25);
/// Refreshes are saved at least this often.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);
const RETRY_INTERVAL: Duration = Duration::from_millis(250);
/// Extra sockets beyond the `connections` limit, so that surplus clients can be told about the limit.
const SPARE_SOCKETS: u64 = 256;
const LISTENER: mio::Token = mio::Token(0);

pub struct Server {
    poll: Poll,
    listener: TcpListener,
    pub address: SocketAddr,
    store: Store,
    router: Router,
    limits: HubLimits,
    last_id: usize,
    has_failed_to_accept: bool,
}

impl Server {
    pub fn open(address: SocketAddr, folder: &Path, token: Option<Token>, limits: HubLimits) -> Result<Self> {
        if token.is_none() && !address.ip().to_canonical().is_loopback() {
            return Err(Problem::new(format!(
                "listening on {address} would let anyone who can reach it into every room"
            ))
            .hint("give a token with `--token-file FILE`, and the same to each `run`"));
        }
        let mut ledger = Ledger::new(limits);
        let store = Store::open(folder, &mut ledger)?;
        let listen = || {
            let (poll, mut listener) = (Poll::new()?, TcpListener::bind(address)?);
            poll.registry().register(&mut listener, LISTENER, Interest::READABLE)?;
            Ok((poll, listener.local_addr()?, listener))
        };
        let (poll, address, listener) = listen().map_err(|error: io::Error| {
            Problem::new(format!("cannot listen on {address}: {}", describe_io(&error)))
                .hint("choose another address with `--listen`; port 0 picks a free one")
        })?;
        let router = Router::new(ledger, token, limits);
        Ok(Self { poll, listener, address, store, router, limits, last_id: 0, has_failed_to_accept: false })
    }

    /// Serves until `stop` is set. Users are not removed from their rooms, so the next hub on this store still knows
    /// them.
    pub fn run(mut self, stop: &AtomicBool) -> Result<()> {
        let mut events = Events::with_capacity(1024);
        let (mut last_tick, mut last_save) = (Instant::now(), Instant::now());
        while !stop.load(Ordering::Relaxed) {
            self.wait(&mut events, last_tick + TICK)?;
            let now = Instant::now();
            self.router.read_requests(now);
            if now >= last_tick + TICK {
                last_tick = now;
                self.router.advance_tick(now);
                // Polling is edge-triggered, so no event repeats for a connection that could not be accepted earlier.
                self.accept();
            }
            if self.router.ledger.must_save() || now >= last_save + SAVE_INTERVAL {
                last_save = now;
                self.save(stop)?;
            }
            self.router.flush();
        }
        self.save(stop)
    }

    fn wait(&mut self, events: &mut Events, deadline: Instant) -> Result<()> {
        let now = Instant::now();
        let has_work = self.router.connections.values().any(|connection| connection.should_read(now));
        let timeout = if has_work { Duration::ZERO } else { deadline.saturating_duration_since(now) };
        if let Err(error) = self.poll.poll(events, Some(timeout))
            && error.kind() != ErrorKind::Interrupted
        {
            return Err(Problem::new(format!("cannot wait for the network: {}", describe_io(&error))));
        }
        for event in &*events {
            if event.token() == LISTENER {
                self.accept();
            } else if let Some(connection) = self.router.connections.get_mut(&event.token()) {
                connection.is_readable |= event.is_readable() || event.is_read_closed() || event.is_error();
                connection.is_writable |= event.is_writable();
            }
        }
        Ok(())
    }

    fn accept(&mut self) {
        while (self.router.connections.len() as u64) < self.limits.connections + SPARE_SOCKETS {
            match self.accept_one() {
                Ok(()) => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                Err(error) if matches!(error.kind(), ErrorKind::ConnectionAborted | ErrorKind::Interrupted) => {}
                Err(error) => {
                    if !std::mem::replace(&mut self.has_failed_to_accept, true) {
                        Problem::new(format!("cannot take a connection: {}", describe_io(&error)))
                            .hint("the hub goes on; if it has too many open files, raise `ulimit -n`")
                            .warning(None)
                            .print();
                    }
                    return;
                }
            }
        }
    }

    fn accept_one(&mut self) -> io::Result<()> {
        let (mut socket, _) = self.listener.accept()?;
        // This fails only if the client has already gone, which the first read will show.
        let _ = socket.set_nodelay(true);
        self.last_id += 1;
        let id = mio::Token(self.last_id);
        self.poll.registry().register(&mut socket, id, Interest::READABLE | Interest::WRITABLE)?;
        let transport = Transport::Unknown(socket, OriginCheck { takes_any_page: self.router.token.is_some() });
        let mut connection = Connection::new(transport, self.limits.rate, self.router.tick);
        connection.enqueue(PREAMBLE.into());
        self.router.connections.insert(id, connection);
        Ok(())
    }

    /// Saves the ledger's changes, retrying until that works. Meanwhile the hub stands still, and posts wait in their
    /// clients.
    fn save(&mut self, stop: &AtomicBool) -> Result<()> {
        let changes = self.router.ledger.changes();
        let mut has_warned = false;
        while let Some(Err(problem)) = (!changes.is_empty()).then(|| self.store.save(&changes)) {
            if stop.load(Ordering::Relaxed) {
                return Err(problem.hint("all that the hub confirmed is in the store"));
            }
            if !std::mem::replace(&mut has_warned, true) {
                problem.hint("the hub waits, and goes on by itself once it can write").warning(None).print();
            }
            std::thread::sleep(RETRY_INTERVAL);
        }
        Ok(())
    }
}
