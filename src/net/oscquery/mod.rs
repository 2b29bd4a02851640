//! OSCQuery's server: HTTP for questions about the addresses, and WebSocket for LISTEN. Each connection has a thread,
//! and passes its requests to the frame thread through one bounded queue.

mod http;
pub mod query;
mod socket;

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Weak};

use ipnet::IpNet;
use mdns_sd::{ServiceDaemon, ServiceInfo};

use crate::diagnostic::Problem;
use crate::value::{Input, Text};

const MAX_CONNECTIONS: usize = 64;
const MAX_QUEUED: usize = 4096;

pub enum Request {
    /// The answer is the description of that address, if there is one.
    Describe(Text, SyncSender<Option<serde_json::Value>>),
    Listen(Text, Listener),
    Ignore(Text, Listener),
    /// An input for the scene.
    Take(Input),
}

/// A client's WebSocket.
#[derive(Clone)]
pub struct Listener(Weak<SyncSender<Vec<u8>>>);

impl Listener {
    /// Returns whether the packet is on its way.
    pub fn send(&self, packet: Vec<u8>) -> bool {
        self.0.upgrade().is_some_and(|queue| queue.try_send(packet).is_ok())
    }

    pub fn has_gone(&self) -> bool {
        self.0.strong_count() == 0
    }

    pub fn is(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }
}

/// What every connection needs.
struct Service {
    name: Text,
    port: u16,
    requests: SyncSender<Request>,
}

pub struct Server {
    pub requests: Receiver<Request>,
    /// The mDNS responder, and the full names that it answers to.
    announcement: Option<(ServiceDaemon, Vec<String>)>,
}

impl Server {
    /// OSC is taken at the same address over UDP. If `allowed` is empty, anyone who can reach it may ask.
    pub fn start(listener: TcpListener, name: Text, allowed: Vec<IpNet>) -> io::Result<Self> {
        let (address, (sender, requests)) = (listener.local_addr()?, mpsc::sync_channel(MAX_QUEUED));
        let announcement = (!address.ip().is_loopback()).then(|| announce(address, &name)).and_then(|announced| {
            let warn = |error| {
                Problem::new(format!("the scene is not announced by mDNS: {error}")).hint("give clients its address")
            };
            announced.map_err(|error| warn(error).warning(None).print()).ok()
        });
        let service = Arc::new(Service { name, port: address.port(), requests: sender });
        std::thread::spawn(move || {
            loop {
                let Ok((stream, peer)) = listener.accept() else {
                    std::thread::sleep(std::time::Duration::from_millis(100));
                    continue;
                };
                if super::is_allowed(&allowed, peer) && Arc::strong_count(&service) <= MAX_CONNECTIONS {
                    let service = service.clone();
                    let _ = std::thread::Builder::new().spawn(move || http::serve(stream, &service));
                }
            }
        });
        Ok(Self { requests, announcement })
    }

    /// Tells other machines that the scene has gone.
    pub fn close(&mut self) {
        let Some((daemon, names)) = self.announcement.take() else { return };
        for done in names.iter().filter_map(|name| daemon.unregister(name).ok()) {
            let _ = done.recv_timeout(std::time::Duration::from_millis(200));
        }
    }
}

fn announce(address: SocketAddr, name: &str) -> mdns_sd::Result<(ServiceDaemon, Vec<String>)> {
    // A label in DNS has 63 bytes at most.
    let (daemon, name) = (ServiceDaemon::new()?, &name[..name.floor_char_boundary(50)]);
    let host = format!("choreograph-{:08x}.local.", fastrand::u32(..));
    let register = |kind| {
        let (ip, no_properties) = (address.ip(), None::<std::collections::HashMap<String, String>>);
        let service = match ip.is_unspecified() {
            true => ServiceInfo::new(kind, name, &host, (), address.port(), no_properties)?.enable_addr_auto(),
            false => ServiceInfo::new(kind, name, &host, ip, address.port(), no_properties)?,
        };
        let full_name = service.get_fullname().to_owned();
        daemon.register(service).map(|()| full_name)
    };
    let names = ["_oscjson._tcp.local.", "_osc._udp.local."].into_iter().map(register).collect::<Result<_, _>>()?;
    Ok((daemon, names))
}
