//! The leader's side. Each follower has a thread and a bounded queue, and is dropped when that is full.

use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::{BUILD, Hello, Kind, MAX_QUEUED_STEPS, PING_INTERVAL, SILENCE, read, write};
use crate::diagnostic::{Problem, Result};
use crate::net::hub::Token;
use crate::net::wait_until;
use crate::source::describe_io;

const MAX_CONNECTIONS: usize = 64;
const MAX_HELLO_BYTES: u32 = 4096;

type Packet = (Kind, Arc<[u8]>);

/// What each connection's thread needs to check a follower's hello, and to hand that follower to the frame thread.
struct Door {
    token: Option<Token>,
    scene: AtomicU64,
    admitted: mpsc::Sender<Follower>,
}

struct Follower {
    packets: SyncSender<Packet>,
    /// The follower's thread holds the only strong reference, so this tells when that has ended.
    thread: Weak<()>,
}

pub struct Server {
    pub address: SocketAddr,
    door: Arc<Door>,
    newcomers: Receiver<Follower>,
    followers: Vec<Follower>,
}

impl Server {
    pub fn open(address: SocketAddr, token: Option<Token>) -> Result<Self> {
        if token.is_none() && !address.ip().to_canonical().is_loopback() {
            let problem = Problem::new(format!("leading on {address} would give the scene to anyone who can reach it"));
            return Err(problem.hint("give a token with `--token-file FILE`, and the same to each follower"));
        }
        let refuse = |error| {
            Problem::new(format!("cannot lead on {address}: {}", describe_io(&error)))
                .hint("give `--lead` another port")
        };
        let (listener, (admitted, newcomers)) = (TcpListener::bind(address).map_err(refuse)?, mpsc::channel());
        let (address, door) =
            (listener.local_addr().map_err(refuse)?, Arc::new(Door { token, scene: AtomicU64::new(0), admitted }));
        let shared = door.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                match (stream, shared.clone()) {
                    (Ok(stream), door) if Arc::strong_count(&door) < MAX_CONNECTIONS => {
                        _ = std::thread::Builder::new().spawn(move || door.serve(&stream))
                    }
                    _ => std::thread::sleep(Duration::from_millis(10)),
                }
            }
        });
        Ok(Self { address, door, newcomers, followers: Vec::new() })
    }

    /// Sets the digest that the scenes of new followers are compared with.
    pub fn set_scene(&self, digest: u64) {
        self.door.scene.store(digest, Ordering::Relaxed);
    }

    pub fn has_followers(&self) -> bool {
        !self.followers.is_empty()
    }

    /// Gives a snapshot to all who wait for one. Returns whether any did.
    pub fn welcome(&mut self, snapshot: impl FnOnce() -> Result<Vec<u8>>) -> Result<bool> {
        let newcomers: Vec<_> = self.newcomers.try_iter().collect();
        if newcomers.is_empty() {
            return Ok(false);
        }
        let packet = (Kind::Snapshot, snapshot()?.into());
        self.followers.extend(newcomers.into_iter().filter(|it| it.packets.try_send(packet.clone()).is_ok()));
        Ok(true)
    }

    pub fn send(&mut self, step: Vec<u8>) {
        let packet = (Kind::Step, step.into());
        self.followers.retain(|follower| follower.packets.try_send(packet.clone()).is_ok());
    }

    /// Waits a moment for the last steps to go out.
    pub fn close(&mut self) {
        let threads: Vec<_> = self.followers.drain(..).map(|follower| follower.thread).collect();
        wait_until(Instant::now() + PING_INTERVAL, || threads.iter().all(|thread| thread.strong_count() == 0));
    }
}

impl Door {
    fn serve(&self, stream: &TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(SILENCE))?;
        stream.set_write_timeout(Some(SILENCE))?;
        let hello: Hello = serde_json::from_slice(&read(stream, MAX_HELLO_BYTES)?.1)?;
        if self.token.as_ref().is_some_and(|token| !token.matches(&hello.token)) {
            return write(stream, Kind::Refusal, b"it wants another token; give `--token-file` a copy of its file");
        }
        if hello.build != *BUILD {
            return write(
                stream,
                Kind::Refusal,
                b"it is another build of choreograph; copy the same program to every machine",
            );
        }
        if hello.scene != self.scene.load(Ordering::Relaxed) {
            write(stream, Kind::Notice, b"the leader has another scene than these files hold, and that one is shown")?;
        }
        let ((packets, queue), thread) = (mpsc::sync_channel(MAX_QUEUED_STEPS), Arc::new(()));
        let _ = self.admitted.send(Follower { packets, thread: Arc::downgrade(&thread) });
        loop {
            match queue.recv_timeout(PING_INTERVAL) {
                Ok((kind, content)) => write(stream, kind, &content)?,
                Err(RecvTimeoutError::Timeout) => write(stream, Kind::Ping, &[])?,
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
    }
}
