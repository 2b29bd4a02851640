//! A running scene's side of the network: its port, its hosts, replies and subscribers.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpListener};
use std::time::{Duration, Instant};

use ipnet::IpNet;

use super::pacer::Pacer;
use crate::diagnostic::{Limit, Problem, Result};
use crate::net::{self, Arrival, Destination, ReceivePolicy, Receiver, Sender};
use crate::scene::{Protocol, Scene};
use crate::source::describe_io;
use crate::value::{Input, Message, Peer, Value};
use crate::wire::{encode_osc, encode_text};
use crate::world::{Effect, Named, State, osc_spelling};

const DEFAULT_PORT: u16 = 9000;
/// The range of the number of messages that one frame may take. The number follows their recent cost,
/// so that a flood leaves time for the scene itself.
const BUDGET_RANGE: std::ops::RangeInclusive<f64> = 64.0..=16_384.0;
const TIME_FOR_INPUTS: Duration = Duration::from_millis(10);
/// A backlog that would take more frames than this loses its oldest messages.
const FRAMES_OF_BACKLOG: usize = 120;
const MAX_SCHEDULED_BYTES: usize = 16 << 20;
/// Subscribers can vanish without unsubscribing, so past this number the oldest is dropped.
const MAX_SUBSCRIBERS: usize = 32;
/// A sender whose tags are this far ahead most likely has its clock wrong.
const SUSPICIOUS_SECONDS_AHEAD: f64 = 10.0;

pub struct UdpOptions {
    pub listen: Option<SocketAddr>,
    pub allowed: Vec<IpNet>,
    pub accepts_actions: bool,
    pub reply_port: Option<u16>,
}

#[derive(Clone, Copy, Default)]
pub struct Traffic {
    pub received: u64,
    pub sent: u64,
    pub dropped: u64,
}

pub struct UdpEndpoint {
    pub address: Option<SocketAddr>,
    /// The TCP port with the same number, until OSCQuery takes it.
    pub tcp: Option<io::Result<TcpListener>>,
    pub traffic: Traffic,
    receiver: Option<Receiver>,
    /// The number of messages that a frame may take.
    budget: f64,
    taken_last_frame: usize,
    sender: Sender,
    /// Tagged messages, by the microsecond that they are due and then by arrival.
    scheduled: BTreeMap<(u64, u64), Arrival>,
    scheduled_bytes: usize,
    subscribers: Vec<Peer>,
    reply_port: Option<u16>,
    /// The scene's `listen` setting at the start, to warn if a reload changes it. It is `None` under `--listen`.
    scene_port: Option<Option<u16>>,
    reported_drops: u64,
    last_drop_report: Option<Instant>,
    has_warned_of_distant_tag: bool,
}

impl UdpEndpoint {
    pub fn open(options: UdpOptions, scene: &Scene, listens: bool) -> Result<Self> {
        let asked_for = options.listen.or(scene.listen.map(|port| ([127, 0, 0, 1], port).into()));
        let address = asked_for.unwrap_or(([127, 0, 0, 1], DEFAULT_PORT).into());
        let sockets = match listens
            .then(|| net::bind_both(address))
            .transpose()
            .map_err(|error| cannot_listen(address, &error))
        {
            Ok(sockets) => sockets,
            Err(problem) if asked_for.is_some() => return Err(problem),
            Err(problem) => {
                problem.about("the scene runs, but takes no messages").warning(None).print();
                None
            }
        };
        let (socket, tcp) = sockets.unzip();
        let policy = ReceivePolicy {
            allowed: options.allowed,
            accepts_actions: options.accepts_actions,
            max_queued: scene.limits.get(Limit::Pending) as usize,
        };
        Ok(Self {
            address: socket.as_ref().and_then(|socket| socket.local_addr().ok()),
            tcp,
            traffic: Traffic::default(),
            sender: Sender::start(socket.as_ref().and_then(|socket| socket.try_clone().ok())),
            receiver: socket.map(|socket| Receiver::start(socket, policy)),
            budget: *BUDGET_RANGE.end(),
            taken_last_frame: 0,
            scheduled: BTreeMap::new(),
            scheduled_bytes: 0,
            subscribers: Vec::new(),
            reply_port: options.reply_port,
            scene_port: options.listen.is_none().then_some(scene.listen),
            reported_drops: 0,
            last_drop_report: None,
            has_warned_of_distant_tag: false,
        })
    }

    /// Returns the inputs for the next frame. A message whose time tag lies after that frame waits for its own.
    pub fn receive(&mut self, pacer: &Pacer) -> Vec<Input> {
        let now = pacer.unix_time_of_next_frame();
        let microseconds = |time: f64| (time * 1e6) as u64;
        let mut inputs = Vec::new();
        while let Some(entry) = self.scheduled.first_entry().filter(|entry| entry.key().0 <= microseconds(now)) {
            self.scheduled_bytes -= entry.get().bytes;
            inputs.push(entry.remove().input);
        }
        let most = self.budget as usize;
        let (arrivals, dropped) =
            self.receiver.as_ref().map(|receiver| receiver.take(most, most * FRAMES_OF_BACKLOG)).unwrap_or_default();
        self.taken_last_frame = arrivals.len();
        self.traffic.dropped += dropped;
        for arrival in arrivals {
            self.traffic.received += 1;
            match arrival.time.filter(|time| *time > now) {
                None if matches!(arrival.input, Input::Receive { .. }) => {
                    inputs.extend([pacer.stamp(arrival.instant), arrival.input])
                }
                None => inputs.push(arrival.input),
                Some(_) if self.scheduled_bytes + arrival.bytes > MAX_SCHEDULED_BYTES => self.traffic.dropped += 1,
                Some(time) => {
                    self.warn_of_distant_tag(time - now);
                    self.scheduled_bytes += arrival.bytes;
                    self.scheduled.insert((microseconds(time), self.traffic.received), arrival);
                }
            }
        }
        if self.last_drop_report.is_none_or(|when| when.elapsed() > Duration::from_secs(5)) {
            self.report_drops();
        }
        inputs
    }

    /// Adjusts the budget to the time that the last frame's inputs took.
    pub fn note_cost(&mut self, cost: Duration) {
        let (budget, taken) = (self.budget, self.taken_last_frame as f64);
        let affordable =
            if taken < *BUDGET_RANGE.start() { f64::MAX } else { taken * TIME_FOR_INPUTS.div_duration_f64(cost) };
        // The budget at most halves or doubles, so that one slow frame loses no messages.
        self.budget = affordable.clamp(budget / 2.0, budget * 2.0).clamp(*BUDGET_RANGE.start(), *BUDGET_RANGE.end());
    }

    /// `origin` is the Unix time of the scene's time 0.
    pub fn send(&mut self, effects: &[Effect], state: &State, origin: f64) {
        for effect in effects {
            match effect {
                Effect::Udp { host, message, types, due } => {
                    let datagram = match host.protocol {
                        Protocol::Midi { .. } | Protocol::Serial { .. } | Protocol::Dmx(_) => continue,
                        Protocol::Text => encode_text(message),
                        Protocol::ByMessageName if !message.name.starts_with('/') => encode_text(message),
                        Protocol::Osc | Protocol::ByMessageName => {
                            encode_osc(message, types, host.latency.map(|latency| origin + due + latency))
                        }
                    };
                    self.send_datagram(Destination::Named(host.address.clone()), datagram);
                }
                Effect::Reply { to, message } => self.send_to_peer(self.reply_address(*to, None), message),
                Effect::Subscribe { sender, port, is_on } => {
                    let peer = self.reply_address(*sender, *port);
                    self.subscribers.retain(|known| known.address != peer.address);
                    self.subscribers.extend(is_on.then_some(peer));
                    self.subscribers.drain(..self.subscribers.len().saturating_sub(MAX_SUBSCRIBERS));
                }
                Effect::Message(node, message) => {
                    self.publish(node, "message", || {
                        [Value::Text(message.name.clone()), Value::List(message.args.shared())].into()
                    });
                }
                Effect::State(node, name) => self.publish(node, "state", || vec![Value::Text(name.clone())]),
                Effect::Reload { .. } if self.scene_port.take_if(|port| *port != state.scene().listen).is_some() => {
                    Problem::new("the listening port does not change on a reload")
                        .hint("start the run again")
                        .warning(None)
                        .print();
                }
                _ => {}
            }
        }
    }

    pub fn close(&mut self) {
        self.sender.flush();
        self.report_drops();
    }

    /// Where replies to `peer` go. Only the port can be changed, so that nobody can make a scene flood a third party.
    fn reply_address(&self, mut peer: Peer, port: Option<u16>) -> Peer {
        peer.address.set_port(port.or(self.reply_port).unwrap_or(peer.address.port()));
        peer
    }

    fn publish(&mut self, node: &Named, topic: &str, args: impl FnOnce() -> Vec<Value>) {
        if !self.subscribers.is_empty() {
            let message = Message::new(format!("/node/{}/{topic}", osc_spelling(&node.label)), args());
            self.subscribers.clone().into_iter().for_each(|peer| self.send_to_peer(peer, &message));
        }
    }

    fn send_to_peer(&mut self, peer: Peer, message: &Message) {
        // An answer sent to our own port would be taken as a new question.
        let is_to_self = self.address.is_some_and(|own| {
            own.port() == peer.address.port() && (own.ip() == peer.address.ip() || peer.address.ip().is_loopback())
        });
        if !is_to_self {
            self.send_datagram(
                Destination::Address(peer.address),
                if peer.speaks_osc { encode_osc(message, "", None) } else { encode_text(message) },
            );
        }
    }

    fn send_datagram(&mut self, to: Destination, datagram: Vec<u8>) {
        *(if self.sender.send(to, datagram) { &mut self.traffic.sent } else { &mut self.traffic.dropped }) += 1;
    }

    fn report_drops(&mut self) {
        if self.traffic.dropped > self.reported_drops {
            self.reported_drops = self.traffic.dropped;
            self.last_drop_report = Some(Instant::now());
            let problem = Problem::new(format!("dropped {} network messages so far", self.traffic.dropped));
            problem.hint("they come faster than the scene can take them; send fewer").warning(None).print();
        }
    }

    fn warn_of_distant_tag(&mut self, seconds_ahead: f64) {
        if seconds_ahead > SUSPICIOUS_SECONDS_AHEAD && !std::mem::replace(&mut self.has_warned_of_distant_tag, true) {
            let problem = Problem::new(format!("a bundle waits for its time tag, {seconds_ahead:.0} s from now"));
            problem.hint("if that is not meant, set the sender's clock").warning(None).print();
        }
    }
}

fn cannot_listen(address: SocketAddr, error: &io::Error) -> Problem {
    let message = match error.kind() {
        ErrorKind::AddrInUse => format!("port {} is in use by another program", address.port()),
        _ => format!("cannot listen on {address}: {}", describe_io(error)),
    };
    Problem::new(message).hint(format!(
        "choose another with `--listen {}`",
        SocketAddr::new(address.ip(), address.port().wrapping_add(10))
    ))
}
