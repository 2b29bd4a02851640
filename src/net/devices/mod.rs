//! MIDI devices and serial ports. Each has a thread and two bounded queues, and is taken up again when it returns.

#[cfg(not(any(windows, target_os = "macos")))]
mod jack;
#[cfg_attr(any(windows, target_os = "macos"), path = "midir.rs")]
mod midi;
mod serial;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::wait_until;
use crate::diagnostic::{Problem, Result, print_line, quoted};
use crate::scene::{Host, Protocol};
use crate::source::describe_io;
use crate::value::{Input, Message, Text};
use crate::wire::{self, lines};

pub use midi::names as midi_names;
pub use serial::names as serial_names;

const MAX_QUEUED: usize = 4096;
const MAX_TAKEN_IN_A_FRAME: usize = 1024;
const POLL_INTERVAL: Duration = Duration::from_millis(1);
const RETRY_INTERVAL: Duration = Duration::from_millis(500);
/// A device that takes no byte for this long has stopped reading.
const WRITE_TIMEOUT: Duration = Duration::from_secs(5);
/// Garbage is reported this often at most, with its count.
const GARBAGE_INTERVAL: Duration = Duration::from_secs(5);
/// A driver that hangs must not keep the run from ending.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

/// An open device. An error means that it has gone.
trait Port {
    /// Adds what has arrived, and does not wait.
    fn read(&mut self, bytes: &mut Vec<u8>) -> io::Result<()>;
    fn write(&mut self, message: &[u8]) -> io::Result<()>;
}

fn not_found() -> io::Error {
    io::Error::other("it is not connected")
}

pub struct Device {
    pub host: Arc<Host>,
    outgoing: SyncSender<Vec<u8>>,
    arrivals: Receiver<(Input, Instant)>,
    dropped: Arc<AtomicU64>,
    thread: JoinHandle<()>,
}

impl Device {
    /// Returns at once. The device opens in the background.
    pub fn open(host: Arc<Host>) -> Self {
        let ((outgoing, to_write), (arrived, arrivals)) =
            (mpsc::sync_channel(MAX_QUEUED), mpsc::sync_channel(MAX_QUEUED));
        let dropped = Arc::<AtomicU64>::default();
        let mut worker =
            Worker { host: host.clone(), to_write, arrived, dropped: dropped.clone(), garbage: 0, last_report: None };
        Self { host, outgoing, arrivals, dropped, thread: std::thread::spawn(move || worker.run()) }
    }

    pub fn send(&self, message: &Message) {
        let bytes = match self.host.protocol {
            // The world has refused what is no MIDI.
            Protocol::Midi { .. } => wire::midi::encode(message).unwrap_or_default(),
            _ => lines::encode(message),
        };
        self.dropped.fetch_add(self.outgoing.try_send(bytes).is_err().into(), Ordering::Relaxed);
    }

    /// What has arrived and when, and how many messages have been dropped since the last call.
    pub fn take(&self) -> (Vec<(Input, Instant)>, u64) {
        (self.arrivals.try_iter().take(MAX_TAKEN_IN_A_FRAME).collect(), self.dropped.swap(0, Ordering::Relaxed))
    }

    /// Waits until all that is queued has been sent, and every note has been ended. Dropping it does so with no wait.
    pub fn close(self) {
        let Self { outgoing, thread, .. } = self;
        drop(outgoing);
        wait_until(Instant::now() + CLOSE_TIMEOUT, || thread.is_finished());
    }
}

struct Worker {
    host: Arc<Host>,
    to_write: Receiver<Vec<u8>>,
    arrived: SyncSender<(Input, Instant)>,
    dropped: Arc<AtomicU64>,
    garbage: u64,
    last_report: Option<Instant>,
}

impl Worker {
    fn run(&mut self) {
        let mut is_missing = false;
        loop {
            let port = match self.host.protocol {
                Protocol::Serial { baud } => serial::open(&self.host.address, baud),
                _ => midi::open(&self.host.id, &self.host.address),
            };
            if port.is_ok() && std::mem::take(&mut is_missing) {
                print_line(format_args!("the device {} is back", quoted(&self.host.id)));
            }
            let Err(error) = port.and_then(|mut port| self.serve(&mut *port)) else { return };
            if !std::mem::replace(&mut is_missing, true) {
                let problem =
                    Problem::new(format!("cannot reach the device {}: {}", quoted(&self.host.id), describe_io(&error)));
                problem.hint("the scene waits for it; `choreograph devices` lists what is there").warning(None).print();
            }
            // What is sent meanwhile is lost, since it would be stale.
            let retry = Instant::now() + RETRY_INTERVAL;
            while let Some(wait) = retry.checked_duration_since(Instant::now()) {
                if self.to_write.recv_timeout(wait) == Err(RecvTimeoutError::Disconnected) {
                    return;
                }
            }
        }
    }

    /// Returns `Ok` once the owner has closed the device.
    fn serve(&mut self, port: &mut dyn Port) -> io::Result<()> {
        let (mut decode, mut sounding, mut bytes) = (decoder(&self.host), wire::midi::Sounding::default(), Vec::new());
        let is_midi = matches!(self.host.protocol, Protocol::Midi { .. });
        loop {
            match self.to_write.recv_timeout(POLL_INTERVAL) {
                Ok(message) => {
                    if is_midi {
                        sounding.track(&message);
                    }
                    port.write(&message)?
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return sounding.endings().try_for_each(|it| port.write(&it)),
            }
            port.read(&mut bytes)?;
            for decoded in bytes.drain(..).filter_map(|byte| decode(byte).transpose()) {
                let input = decoded
                    .map_or_else(|it| self.note_garbage(&it), |message| Some(Input::Receive { message, sender: None }));
                let is_dropped = input.is_some_and(|input| self.arrived.try_send((input, Instant::now())).is_err());
                self.dropped.fetch_add(is_dropped.into(), Ordering::Relaxed);
            }
        }
    }

    fn note_garbage(&mut self, problem: &Problem) -> Option<Input> {
        self.garbage += 1;
        self.last_report.is_none_or(|when| when.elapsed() > GARBAGE_INTERVAL).then(|| {
            self.last_report = Some(Instant::now());
            let advice = if matches!(self.host.protocol, Protocol::Serial { .. }) { "; check its `baud`" } else { "" };
            let (id, count) = (quoted(&self.host.id), self.garbage);
            Input::Malformed(format!("ignored {} from {id} ({count} so far){advice}", problem.message).into())
        })
    }
}

/// Takes a device's next byte, and returns the message that this ends.
fn decoder(host: &Host) -> Box<dyn FnMut(u8) -> Result<Option<Message>>> {
    let address = Text::from(format!("/{}", host.id));
    if matches!(host.protocol, Protocol::Midi { .. }) {
        let mut notes = wire::midi::Decoder::default();
        return Box::new(move |byte| {
            Ok(notes.push(byte)?.map(|it| Message { name: format!("{address}/{}", it.name).into(), ..it }))
        });
    }
    let mut lines = lines::Decoder::default();
    Box::new(move |byte| Ok(lines.push(byte)?.map(|words| Message::new(address.clone(), words))))
}
