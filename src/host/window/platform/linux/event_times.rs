//! When the X server saw each key and button. miniquad reads events once a picture and drops their times, so we note the
//! times as Xlib unpacks the events.

use std::collections::VecDeque;
use std::ffi::{c_int, c_long};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::super::InputKind;
use super::library::{Library, Pointer};
use crate::diagnostic::Result;

/// The start of a key or button event, as the X protocol has it.
#[repr(C)]
struct WireEvent {
    /// The top bit marks one that another client has sent.
    code: u8,
    key_or_button: u8,
    sequence: u16,
    milliseconds: u32,
}

/// An event as Xlib unpacks it.
pub type XEvent = [c_long; 24];

type Unpack = unsafe extern "C" fn(Pointer, &mut XEvent, &WireEvent) -> c_int;

/// The protocol's codes.
const KINDS: [(u8, InputKind); 4] =
    [(2, InputKind::KeyDown), (3, InputKind::KeyUp), (4, InputKind::Press), (5, InputKind::Release)];
/// miniquad passes on no button above this one as a button.
const LAST_BUTTON: u8 = 3;

/// Xlib has one function for all four kinds.
static XLIB_UNPACK: OnceLock<Unpack> = OnceLock::new();
/// The events that miniquad has yet to pass on, oldest first.
static WAITING: Mutex<VecDeque<(InputKind, u32, XEvent)>> = Mutex::new(VecDeque::new());

/// # Safety
/// `connection` must be miniquad's.
pub unsafe fn listen(connection: Pointer) -> Result<()> {
    type Replace = unsafe extern "C" fn(Pointer, c_int, Unpack) -> Unpack;
    // SAFETY: that is its signature.
    let replace = unsafe { Library::load("libX11.so.6", "libx11-6")?.get::<Replace>("XESetWireToEvent")? };
    for (code, _) in KINDS {
        let _ = XLIB_UNPACK.set(unsafe { replace(connection, code.into(), note) });
    }
    Ok(())
}

unsafe extern "C" fn note(connection: Pointer, unpacked: &mut XEvent, wire: &WireEvent) -> c_int {
    // A key fills only part of the event, and all of it is copied.
    unpacked.fill(0);
    let outcome = XLIB_UNPACK.get().map_or(0, |unpack| unsafe { unpack(connection, unpacked, wire) });
    let kind = KINDS.iter().find(|(code, _)| *code == wire.code & 0x7f).map(|(_, kind)| *kind);
    let is_passed_on =
        |kind: &_| matches!(kind, InputKind::KeyDown | InputKind::KeyUp) || wire.key_or_button <= LAST_BUTTON;
    let noted = kind.filter(is_passed_on).map(|kind| (kind, wire.milliseconds, *unpacked));
    WAITING.lock().unwrap_or_else(PoisonError::into_inner).extend(noted);
    outcome
}

/// The key press that miniquad is passing on, until its time is taken.
pub fn next_key() -> Option<XEvent> {
    let waiting = WAITING.lock().unwrap_or_else(PoisonError::into_inner);
    waiting.front().filter(|(kind, ..)| *kind == InputKind::KeyDown).map(|(.., event)| *event)
}

/// The time of the event that miniquad is passing on. Call it once for each.
pub fn take(kind: InputKind) -> Option<Instant> {
    /// A local server counts on our monotonic clock. One on another machine does not, which shows as a wild age.
    const OLDEST: Duration = Duration::from_secs(2);
    let mut waiting = WAITING.lock().unwrap_or_else(PoisonError::into_inner);
    let (_, then, _) = waiting.pop_front_if(|(first, ..)| *first == kind)?;
    let mut clock = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only writes to `clock`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut clock) };
    let (now, uptime) = (Instant::now(), Duration::new(clock.tv_sec as u64, clock.tv_nsec as u32));
    let whole = Duration::from_millis((uptime.as_millis() as u32).wrapping_sub(then).into());
    let age = whole + Duration::from_nanos((uptime.subsec_nanos() % 1_000_000).into());
    now.checked_sub(age).filter(|_| age < OLDEST)
}
