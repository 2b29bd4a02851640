//! Sends every universe of DMX 40 times a second, on a thread of its own, so that a slow frame leaves no gap.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::{Destination, Sender};
use crate::scene::{DMX_CHANNELS, Host, Universe};
use crate::wire::dmx::{Levels, Stream};

const PERIOD: Duration = Duration::from_millis(25);
/// A universe that ends is sent dark this many times, since a datagram may be lost. sACN then asks for the same number
/// of packets that mark the stream as ended.
const REPEATS: usize = 3;

type Universes = Vec<(Arc<Host>, Levels)>;

pub struct Lamps {
    universes: Arc<Mutex<Universes>>,
    /// Dropping this tells the thread to end.
    running: mpsc::Sender<()>,
    thread: JoinHandle<()>,
}

impl Lamps {
    pub fn start() -> Self {
        let (universes, (running, end)) = (Arc::<Mutex<Universes>>::default(), mpsc::channel());
        let shared = universes.clone();
        let thread = std::thread::spawn(move || {
            let (mut desk, mut due) = (Desk::new(), Instant::now());
            while end.recv_timeout(due.saturating_duration_since(Instant::now())) == Err(RecvTimeoutError::Timeout) {
                let universes = shared.lock().unwrap_or_else(PoisonError::into_inner).clone();
                desk.send(&universes);
                due = (due + PERIOD).max(Instant::now());
            }
            while !desk.outputs.is_empty() {
                std::thread::sleep(PERIOD);
                desk.send(&[]);
            }
            desk.sender.flush();
        });
        Self { universes, running, thread }
    }

    /// A universe that is no longer among these goes dark.
    pub fn show(&self, universes: Universes) {
        *self.universes.lock().unwrap_or_else(PoisonError::into_inner) = universes;
    }

    /// Waits until all lamps have been sent dark.
    pub fn close(self) {
        drop(self.running);
        let _ = self.thread.join();
    }
}

/// The thread's side. It remembers each universe until that has been sent dark.
struct Desk {
    sender: Sender,
    id: [u8; 16],
    outputs: Vec<Output>,
}

struct Output {
    host: Arc<Host>,
    stream: Stream,
    times_dark: usize,
}

impl Desk {
    fn new() -> Self {
        Self { sender: Sender::start(None), id: fastrand::u128(..).to_be_bytes(), outputs: Vec::new() }
    }

    fn send(&mut self, universes: &[(Arc<Host>, Levels)]) {
        let is_same = |a: &Host, b: &Host| (&a.address, a.universe()) == (&b.address, b.universe());
        for (host, _) in universes {
            if let Some(universe) = host.universe().filter(|_| self.outputs.iter().all(|it| !is_same(&it.host, host))) {
                self.outputs.push(Output { host: host.clone(), stream: Stream::new(universe, self.id), times_dark: 0 });
            }
        }
        self.outputs.retain_mut(|output| {
            // Two hosts may name one universe. The higher level of each channel then wins.
            let shown = universes.iter().filter(|(host, _)| is_same(host, &output.host)).map(|(_, levels)| *levels);
            let levels = shown.reduce(|a, b| std::array::from_fn(|channel| a[channel].max(b[channel])));
            output.times_dark = if levels.is_some() { 0 } else { output.times_dark + 1 };
            let packet = output.stream.packet(&levels.unwrap_or([0; DMX_CHANNELS]), output.times_dark > REPEATS);
            self.sender.send(Destination::Named(output.host.address.clone()), packet);
            let is_sacn = matches!(output.host.universe(), Some(Universe::Sacn(_)));
            output.times_dark < if is_sacn { 2 * REPEATS } else { REPEATS }
        });
    }
}
