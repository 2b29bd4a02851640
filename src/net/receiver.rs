//! Receives and decodes datagrams on a thread of its own. What does not fit the queue is dropped
//! and counted.

use std::collections::VecDeque;
use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ipnet::IpNet;

use super::LARGEST_DATAGRAM;
use crate::value::{Input, Peer, Value};
use crate::wire::{Packet, decode};

/// About 100,000 ordinary messages. More would only be answered seconds late.
const MOST_QUEUED_BYTES: usize = 16 << 20;

pub struct Admission {
    /// Empty lets anyone in who can reach the socket.
    pub allowed: Vec<IpNet>,
    pub accepts_actions: bool,
    pub most_queued: usize,
}

pub struct Arrival {
    pub input: Input,
    /// The Unix time that its bundle is tagged with.
    pub time: Option<f64>,
    /// Roughly the memory that it holds.
    pub bytes: usize,
}

#[derive(Default)]
struct Queue {
    arrivals: VecDeque<Arrival>,
    bytes: usize,
    dropped: u64,
}

pub struct Receiver(Arc<Mutex<Queue>>);

impl Receiver {
    pub fn start(socket: UdpSocket, admission: Admission) -> Self {
        let queue = Arc::new(Mutex::new(Queue::default()));
        let shared = Self(queue.clone());
        std::thread::spawn(move || shared.listen(|buffer| socket.recv_from(buffer), &admission));
        Self(queue)
    }

    /// Takes up to `most` arrivals, and says how many have been dropped since the last call. Of the
    /// rest, only the newest `most_left` stay, so that what is answered is never long stale.
    pub fn take(&self, most: usize, most_left: usize) -> (Vec<Arrival>, u64) {
        let queue = &mut *self.queue();
        let stale = queue.arrivals.len().saturating_sub(most.saturating_add(most_left));
        let taken = queue.arrivals.drain(..queue.arrivals.len().min(stale + most));
        let arrivals = taken.inspect(|arrival| queue.bytes -= arrival.bytes).skip(stale).collect();
        (arrivals, std::mem::take(&mut queue.dropped) + stale as u64)
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Goes on for as long as someone else holds the queue.
    fn listen(&self, mut receive: impl FnMut(&mut [u8]) -> io::Result<(usize, SocketAddr)>, admission: &Admission) {
        let mut buffer = vec![0; LARGEST_DATAGRAM];
        while Arc::strong_count(&self.0) > 1 {
            match receive(&mut buffer) {
                Ok((length, sender)) => self.enqueue(admission.read(&buffer[..length], sender), admission.most_queued),
                // Windows reports here that something sent earlier was refused.
                Err(error)
                    if matches!(error.kind(), io::ErrorKind::ConnectionReset | io::ErrorKind::ConnectionRefused) => {}
                Err(_) => std::thread::sleep(Duration::from_millis(1)),
            }
        }
    }

    fn enqueue(&self, inputs: Vec<(Input, Option<f64>)>, most_queued: usize) {
        let mut queue = self.queue();
        for (input, time) in inputs {
            let bytes = size_of::<Arrival>() + held_bytes(&input);
            if queue.arrivals.len() >= most_queued || queue.bytes + bytes > MOST_QUEUED_BYTES {
                queue.dropped += 1;
            } else {
                queue.bytes += bytes;
                queue.arrivals.push_back(Arrival { input, time, bytes });
            }
        }
    }
}

fn held_bytes(input: &Input) -> usize {
    let argument = |value: &Value| size_of::<Value>() + if let Value::Text(text) = value { text.len() } else { 0 };
    match input {
        Input::Receive { message, .. } => message.name.len() + message.args.iter().map(argument).sum::<usize>(),
        Input::Action(text) | Input::Malformed(text) => text.len(),
        _ => 0,
    }
}

impl Admission {
    fn read(&self, datagram: &[u8], address: SocketAddr) -> Vec<(Input, Option<f64>)> {
        let refuse = |reason: String| vec![(Input::Malformed(reason.into()), None)];
        let ip = address.ip().to_canonical();
        if !self.allowed.is_empty() && !self.allowed.iter().any(|network| network.contains(&ip)) {
            return refuse(format!("ignored a datagram from {ip}, which `--allow` does not cover"));
        }
        let receive = |message, speaks_osc| Input::Receive { message, sender: Some(Peer { address, speaks_osc }) };
        match decode(datagram) {
            Ok(Packet::Osc(messages)) => {
                messages.into_iter().map(|(message, time)| (receive(message, true), time)).collect()
            }
            Ok(Packet::Text(messages)) => messages.into_iter().map(|message| (receive(message, false), None)).collect(),
            Ok(Packet::Action(xml)) if self.accepts_actions => vec![(Input::Action(xml), None)],
            Ok(Packet::Action(_)) => {
                refuse("ignored an `<action>` from the network; `--accept-actions` would run it".into())
            }
            Err(problem) => refuse(format!("ignored {problem}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is queued after the socket has given these results.
    fn after(results: Vec<io::Result<&[u8]>>, most_queued: usize, most_taken: usize) -> (Vec<Arrival>, u64) {
        let receiver = Receiver(Arc::default());
        let (mut owner, mut results) = (Some(receiver.0.clone()), results.into_iter());
        let receive = |buffer: &mut [u8]| {
            let datagram =
                results.next().ok_or_else(|| io::Error::other(format!("{:?}", owner.take().is_some())))??;
            buffer[..datagram.len()].copy_from_slice(datagram);
            Ok((datagram.len(), SocketAddr::from(([127, 0, 0, 1], 1))))
        };
        receiver.listen(receive, &Admission { allowed: Vec::new(), accepts_actions: false, most_queued });
        receiver.take(most_taken, 0)
    }

    #[test]
    fn a_refused_or_reset_send_does_not_end_the_loop() {
        let errors = [io::ErrorKind::ConnectionReset, io::ErrorKind::ConnectionRefused, io::ErrorKind::Interrupted];
        let (arrivals, _) =
            after(errors.into_iter().map(|kind| Err(kind.into())).chain([Ok(&b"go;"[..])]).collect(), 10, 10);
        assert!(
            matches!(&arrivals[..], [Arrival { input: Input::Receive { message, .. }, .. }] if message.name == "go")
        );
    }

    #[test]
    fn what_does_not_fit_is_dropped_and_counted() {
        let (arrivals, dropped) = after(vec![Ok(b"a; b; c;"), Ok(b"d; e;")], 3, 1);
        assert!(
            matches!(&arrivals[..], [Arrival { input: Input::Receive { message, .. }, .. }] if message.name == "c")
        );
        assert_eq!(dropped, 4);
    }
}
