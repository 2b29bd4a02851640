//! Sends datagrams on a thread of its own. A host that is down or not yet resolved loses only its own messages, and is
//! warned about once.

use std::collections::{HashMap, HashSet};
use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak, mpsc};
use std::time::{Duration, Instant};

use super::{bind_towards, resolve, wait_until};
use crate::diagnostic::Problem;
use crate::source::describe_io;
use crate::value::Text;

const MAX_QUEUED_BYTES: usize = 64 << 20;
const MAX_AWAITING_LOOKUP: usize = 1000;
/// A name is looked up again this often, since a device may come back at another address.
const DNS_TTL: Duration = Duration::from_secs(10);
const MAX_WARNINGS: usize = 100;

#[derive(Clone)]
pub enum Destination {
    Address(SocketAddr),
    /// `name:port`.
    Named(Text),
}

enum Job {
    Send(Destination, Vec<u8>),
    Resolved(Text, io::Result<SocketAddr>),
}

pub struct Sender {
    jobs: Arc<mpsc::Sender<Job>>,
    /// The bytes that are queued or waiting for a name lookup, including the size of each `Job`.
    unsent: Arc<AtomicUsize>,
}

impl Sender {
    /// Sends from the `listening` socket whenever it can reach the peer, so that the peer can reply to the source
    /// address.
    pub fn start(listening: Option<UdpSocket>) -> Self {
        Self::start_with(listening, resolve)
    }

    fn start_with(listening: Option<UdpSocket>, resolve: fn(&str) -> io::Result<SocketAddr>) -> Self {
        let ((jobs, queue), unsent) = (mpsc::channel(), Arc::default());
        let jobs = Arc::new(jobs);
        let sockets = listening.into_iter().filter_map(|socket| Some((socket.local_addr().ok()?, socket))).collect();
        let mut worker = Worker {
            sockets,
            names: HashMap::new(),
            warned: HashSet::new(),
            jobs: Arc::downgrade(&jobs),
            unsent: Arc::clone(&unsent),
            resolve,
        };
        std::thread::spawn(move || queue.into_iter().for_each(|job| worker.work(job)));
        Self { jobs, unsent }
    }

    /// Returns false if the queue is full and the datagram was dropped.
    pub fn send(&self, to: Destination, datagram: Vec<u8>) -> bool {
        let fits = self.unsent.load(Ordering::Relaxed) < MAX_QUEUED_BYTES;
        if fits {
            self.unsent.fetch_add(queued_size(&datagram), Ordering::Relaxed);
            let _ = self.jobs.send(Job::Send(to, datagram));
        }
        fits
    }

    /// Waits until everything is sent, for one second at most.
    pub fn flush(&self) {
        wait_until(Instant::now() + Duration::from_secs(1), || self.unsent.load(Ordering::Relaxed) == 0);
    }
}

fn queued_size(datagram: &[u8]) -> usize {
    datagram.len() + size_of::<Job>()
}

#[derive(Default)]
struct DnsEntry {
    address: Option<SocketAddr>,
    is_being_looked_up: bool,
    looked_up: Option<Instant>,
    awaiting_lookup: Vec<Vec<u8>>,
}

struct Worker {
    sockets: Vec<(SocketAddr, UdpSocket)>,
    names: HashMap<Text, DnsEntry>,
    warned: HashSet<String>,
    /// Weak, so that the thread ends when the [`Sender`] is dropped.
    jobs: Weak<mpsc::Sender<Job>>,
    unsent: Arc<AtomicUsize>,
    resolve: fn(&str) -> io::Result<SocketAddr>,
}

impl Worker {
    fn work(&mut self, job: Job) {
        match job {
            Job::Send(Destination::Address(address), datagram) => self.send_or_drop(Some(address), &datagram),
            Job::Send(Destination::Named(name), datagram) => match name.parse() {
                Ok(address) => self.send_or_drop(Some(address), &datagram),
                Err(_) => self.send_by_name(name, datagram),
            },
            Job::Resolved(name, found) => {
                let found = found
                    .map_err(|error| self.warn_once(format!("cannot find the host `{name}`: {}", describe_io(&error))));
                let entry = self.names.entry(name).or_default();
                (entry.address, entry.is_being_looked_up, entry.looked_up) =
                    (found.ok().or(entry.address), false, Some(Instant::now()));
                let (address, awaiting_lookup) = (entry.address, std::mem::take(&mut entry.awaiting_lookup));
                awaiting_lookup.iter().for_each(|datagram| self.send_or_drop(address, datagram));
            }
        }
    }

    fn send_by_name(&mut self, name: Text, datagram: Vec<u8>) {
        let entry = self.names.entry(name.clone()).or_default();
        if !entry.is_being_looked_up && entry.looked_up.is_none_or(|when| when.elapsed() > DNS_TTL) {
            entry.is_being_looked_up = true;
            let (jobs, resolve) = (self.jobs.clone(), self.resolve);
            std::thread::spawn(move || jobs.upgrade()?.send(Job::Resolved(name.clone(), resolve(&name))).ok());
        }
        match entry.address {
            None if entry.is_being_looked_up && entry.awaiting_lookup.len() < MAX_AWAITING_LOOKUP => {
                entry.awaiting_lookup.push(datagram)
            }
            address => self.send_or_drop(address, &datagram),
        }
    }

    /// Sends a datagram, or drops it if `to` is `None`.
    fn send_or_drop(&mut self, to: Option<SocketAddr>, datagram: &[u8]) {
        if let Some(to) = to
            && let Err(error) = self.socket_towards(to).and_then(|socket| socket.send_to(datagram, to))
        {
            self.warn_once(format!("cannot send to {to}: {}", describe_io(&error)));
        }
        self.unsent.fetch_sub(queued_size(datagram), Ordering::Relaxed);
    }

    fn socket_towards(&mut self, peer: SocketAddr) -> io::Result<&UdpSocket> {
        let reaches =
            |own: &SocketAddr| own.is_ipv4() == peer.is_ipv4() && (peer.ip().is_loopback() || !own.ip().is_loopback());
        let index = self.sockets.iter().position(|(own, _)| reaches(own)).unwrap_or(self.sockets.len());
        if index == self.sockets.len() {
            let socket = bind_towards(peer)?;
            self.sockets.push((socket.local_addr()?, socket));
        }
        Ok(&self.sockets[index].1)
    }

    fn warn_once(&mut self, message: String) {
        if self.warned.len() < MAX_WARNINGS && self.warned.insert(message.clone()) {
            Problem::new(message).hint("the scene goes on, and keeps trying").warning(None).print();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_never_resolves_holds_up_no_other_host() {
        fn resolve_slowly(name: &str) -> io::Result<SocketAddr> {
            while name.starts_with("slow") {
                std::thread::park();
            }
            resolve(&name.replace("quick", "127.0.0.1"))
        }
        let peer = UdpSocket::bind("127.0.0.1:0").unwrap();
        peer.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        let sender = Sender::start_with(None, resolve_slowly);
        sender.send(Destination::Named("slow:1".into()), b"lost".into());
        for datagram in [b"1", b"2"] {
            sender.send(
                Destination::Named(format!("quick:{}", peer.local_addr().unwrap().port()).into()),
                datagram.into(),
            );
        }
        let mut received = [[0]; 2];
        received.iter_mut().for_each(|buffer| _ = peer.recv(buffer).unwrap());
        assert_eq!(received, [*b"1", *b"2"]);
    }
}
