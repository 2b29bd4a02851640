//! Writes to pipes and terminals from threads of their own, so that one which nobody reads cannot hold a run up.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::diagnostic::{Problem, divert_standard_error};

/// Past this many waiting bytes, what comes next is dropped.
const MAX_WAITING_BYTES: usize = 8 << 20;
/// At the end of a run, a reader that takes nothing for this long is given up on.
const PATIENCE: Duration = Duration::from_secs(1);
/// A pipe takes this many bytes whole or not at all, so a reader that is given up on seldom gets half a line.
const PIECE_BYTES: usize = 4096;

#[derive(Default)]
struct Queue {
    waiting: VecDeque<u8>,
    /// Goes up with each piece that is written.
    progress: u64,
    dropped_lines: u64,
    /// The first write that failed, until it is reported.
    error: Option<io::Error>,
}

#[derive(Clone)]
pub struct Spool(Arc<(Mutex<Queue>, Condvar)>);

fn lines_in<'a>(bytes: impl IntoIterator<Item = &'a u8>) -> u64 {
    bytes.into_iter().filter(|byte| **byte == b'\n').count() as u64
}

impl Spool {
    /// `open` runs on the spool's thread, since opening a named pipe waits for its reader.
    pub fn start<W: Write>(open: impl FnOnce() -> io::Result<W> + Send + 'static) -> Self {
        let spool = Self(Arc::default());
        let writer = spool.clone();
        std::thread::spawn(move || match open() {
            Ok(out) => writer.keep_writing(out),
            Err(error) => writer.queue().error = Some(error),
        });
        spool
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn keep_writing(&self, mut out: impl Write) {
        loop {
            let queue = self.0.1.wait_while(self.queue(), |queue| queue.waiting.is_empty());
            let mut piece: Vec<_> =
                queue.unwrap_or_else(PoisonError::into_inner).waiting.iter().take(PIECE_BYTES).copied().collect();
            piece.truncate(piece.iter().rposition(|byte| *byte == b'\n').map_or(piece.len(), |end| end + 1));
            let written = out.write_all(&piece).and_then(|()| out.flush());
            let mut queue = self.queue();
            queue.waiting.drain(..piece.len());
            queue.progress += 1;
            queue.error = queue.error.take().or(written.err());
            self.0.1.notify_all();
        }
    }

    /// Queues whole lines, or drops them all. Returns whether they are the first to be dropped.
    pub fn send(&self, lines: &[u8]) -> bool {
        let mut queue = self.queue();
        if queue.waiting.len() > MAX_WAITING_BYTES {
            let before = queue.dropped_lines;
            queue.dropped_lines += lines_in(lines);
            return before == 0 && queue.dropped_lines > 0;
        }
        if !lines.is_empty() {
            queue.waiting.extend(lines);
            self.0.1.notify_all();
        }
        false
    }

    pub fn take_error(&self) -> Option<io::Error> {
        self.queue().error.take()
    }

    /// The number of lines dropped since the last call, once the reader has caught up again.
    pub fn take_gap(&self) -> Option<u64> {
        let mut queue = self.queue();
        (queue.waiting.is_empty() && queue.dropped_lines > 0).then(|| std::mem::take(&mut queue.dropped_lines))
    }

    /// Waits for as long as the reader keeps reading. Returns the number of lines that it will never get.
    pub fn finish(&self) -> u64 {
        let mut queue = self.queue();
        while !queue.waiting.is_empty() {
            let progress = queue.progress;
            let waited = self.0.1.wait_timeout_while(queue, PATIENCE, |queue| queue.progress == progress);
            queue = waited.unwrap_or_else(PoisonError::into_inner).0;
            if queue.progress == progress {
                break;
            }
        }
        std::mem::take(&mut queue.dropped_lines) + lines_in(&queue.waiting)
    }
}

pub fn warn_of_dropped(name: &str, lines: u64) {
    let problem = Problem::new(format!("dropped {lines} lines of {name}, which was not being read"));
    problem.hint("read it as it comes, or send it to a file").warning(None).print();
}

/// While it lives, all that the process writes to standard error goes through a spool. Dropping it waits for that.
pub struct ErrorSpool(());

static ERRORS: LazyLock<Spool> = LazyLock::new(|| Spool::start(|| Ok(anstream::stderr())));

impl ErrorSpool {
    pub fn start() -> Self {
        divert_standard_error(Some(|lines| _ = ERRORS.send(lines.as_bytes())));
        Self(())
    }

    /// Says how much was dropped, once standard error is being read again.
    pub fn report_gap(&self) {
        ERRORS.take_gap().into_iter().for_each(|lines| warn_of_dropped("standard error", lines));
    }

    pub fn finish(&self) {
        ERRORS.finish();
    }
}

impl Drop for ErrorSpool {
    fn drop(&mut self) {
        self.finish();
        divert_standard_error(None);
    }
}
