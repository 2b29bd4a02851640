//! What signals do to a command.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// A repeat within this time does not force an exit, since `timeout` sends its signal twice.
const REPEAT_GRACE: Duration = Duration::from_millis(500);

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Gives a flag that Ctrl-C, SIGTERM, SIGHUP and closing a Windows console raise. A later signal ends a process that is
/// stuck.
pub fn catch_interrupts() -> &'static AtomicBool {
    #[cfg(unix)]
    let is_under_nohup = ignore(libc::SIGHUP);
    let mut first = None;
    let _ = ctrlc::set_handler(move || {
        IS_INTERRUPTED.store(true, Ordering::Relaxed);
        if first.get_or_insert_with(Instant::now).elapsed() > REPEAT_GRACE {
            std::process::exit(1);
        }
    });
    // ctrlc takes SIGHUP even where it was ignored.
    #[cfg(unix)]
    if is_under_nohup {
        ignore(libc::SIGHUP);
    }
    #[cfg(windows)]
    outlast_the_console();
    &IS_INTERRUPTED
}

/// When the console closes, Windows ends the process as soon as a handler returns, and ctrlc's returns at once. Ours is
/// added later and so is asked first. It never returns, which leaves the command five seconds to end by itself.
#[cfg(windows)]
fn outlast_the_console() {
    use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
    extern "system" fn handle(event: u32) -> windows_sys::core::BOOL {
        if matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) {
            return 0;
        }
        IS_INTERRUPTED.store(true, Ordering::Relaxed);
        loop {
            std::thread::park();
        }
    }
    // SAFETY: Windows runs the handler on a thread of its own.
    unsafe { SetConsoleCtrlHandler(Some(handle), 1) };
}

/// Makes a write past `ulimit -f` fail as it would on a full disk. By default it kills the process.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    ignore(libc::SIGXFSZ);
}

/// Ignores a signal, and returns whether it was ignored already.
#[cfg(unix)]
fn ignore(signal: libc::c_int) -> bool {
    // SAFETY: no handler is installed, so no code of ours comes to run inside a signal.
    unsafe { libc::signal(signal, libc::SIG_IGN) == libc::SIG_IGN }
}
