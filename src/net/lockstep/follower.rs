//! A follower's side. A thread holds the link, and makes it again for as long as the run lasts.

use std::io::{self, BufReader};
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Duration;

use super::{BUILD, Hello, Kind, MAX_QUEUED_STEPS, SILENCE, read, write};
use crate::diagnostic::{Problem, print_line};
use crate::net::hub::Token;
use crate::net::resolve;
use crate::source::describe_io;
use crate::value::Text;

const RETRY_INTERVAL: Duration = Duration::from_millis(250);

pub struct Link {
    /// Snapshots and steps. Each connection starts with a snapshot.
    pub packets: Receiver<(Kind, Vec<u8>)>,
    wants_snapshot: Arc<AtomicBool>,
}

impl Link {
    /// Returns at once. `scene` is the digest of this copy's files.
    pub fn open(address: Text, token: Option<Token>, scene: u64) -> Self {
        let ((sender, packets), wants_snapshot) = (mpsc::sync_channel(MAX_QUEUED_STEPS), Arc::<AtomicBool>::default());
        let mut worker = Worker {
            address,
            sender,
            wants_snapshot: wants_snapshot.clone(),
            last_fault: None,
            has_shown_notice: false,
        };
        std::thread::spawn(move || {
            let hello = Hello { token: token.map(|token| token.0.into()).unwrap_or_default(), build: *BUILD, scene };
            while Arc::strong_count(&worker.wants_snapshot) > 1 {
                worker.follow(&hello).unwrap_or_else(|error| worker.warn(&error));
                std::thread::sleep(RETRY_INTERVAL);
            }
        });
        Self { packets, wants_snapshot }
    }

    pub fn ask_for_snapshot(&self) {
        self.wants_snapshot.store(true, Ordering::Relaxed);
    }
}

struct Worker {
    address: Text,
    sender: SyncSender<(Kind, Vec<u8>)>,
    wants_snapshot: Arc<AtomicBool>,
    last_fault: Option<String>,
    has_shown_notice: bool,
}

impl Worker {
    fn follow(&mut self, hello: &Hello) -> io::Result<()> {
        let stream = TcpStream::connect_timeout(&resolve(&self.address)?, SILENCE)?;
        stream.set_read_timeout(Some(SILENCE))?;
        write(&stream, Kind::Hello, &serde_json::to_vec(hello)?)?;
        self.wants_snapshot.store(false, Ordering::Relaxed);
        let mut stream = BufReader::new(stream);
        while !self.wants_snapshot.load(Ordering::Relaxed) {
            let (kind, content) = read(&mut stream, u32::MAX)?;
            let text = || String::from_utf8_lossy(&content).into_owned();
            match kind {
                Kind::Refusal => return Err(io::Error::other(text())),
                Kind::Notice if !std::mem::replace(&mut self.has_shown_notice, true) => Problem::new(text())
                    .hint("copy its folder here, for videos and long sounds to play")
                    .warning(None)
                    .print(),
                Kind::Snapshot | Kind::Step => {
                    if kind == Kind::Snapshot {
                        self.last_fault = None;
                        print_line(format_args!("following {}", self.address));
                    }
                    self.sender.send((kind, content)).map_err(|_| io::ErrorKind::BrokenPipe)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// One break is one warning. A refusal is always worth its own.
    fn warn(&mut self, error: &io::Error) {
        let is_refusal = error.kind() == io::ErrorKind::Other;
        let fault = match error.kind() {
            io::ErrorKind::UnexpectedEof => "it has closed the link".into(),
            io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => "it has fallen silent".into(),
            _ => describe_io(error),
        };
        if self.last_fault.as_ref().is_none_or(|last| is_refusal && *last != fault) {
            let problem = Problem::new(format!("cannot follow {}: {fault}", self.address));
            problem.hint("the picture stands still, and this copy keeps trying").warning(None).print();
            self.last_fault = Some(fault);
        }
    }
}
