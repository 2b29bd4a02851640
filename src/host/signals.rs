//! What signals do to a command.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// `timeout` sends its signal twice in a row, which is not yet impatience.
const ECHO: Duration = Duration::from_millis(500);

/// Gives a flag that Ctrl-C, SIGTERM and SIGHUP raise. A later signal ends a process that is stuck.
pub fn catch_interrupts() -> &'static AtomicBool {
    static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
    #[cfg(unix)]
    let is_under_nohup = ignore(libc::SIGHUP);
    let mut first = None;
    let _ = ctrlc::set_handler(move || {
        IS_INTERRUPTED.store(true, Ordering::Relaxed);
        if first.get_or_insert_with(Instant::now).elapsed() > ECHO {
            std::process::exit(1);
        }
    });
    // ctrlc takes SIGHUP even where it was ignored.
    #[cfg(unix)]
    if is_under_nohup {
        ignore(libc::SIGHUP);
    }
    &IS_INTERRUPTED
}

/// Has a write past `ulimit -f` fail as on a full disk, where it would end the process.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    ignore(libc::SIGXFSZ);
}

/// Returns whether it was ignored already.
#[cfg(unix)]
fn ignore(signal: libc::c_int) -> bool {
    // SAFETY: no handler is installed, so no code of ours comes to run inside a signal.
    unsafe { libc::signal(signal, libc::SIG_IGN) == libc::SIG_IGN }
}
