//! Dead keys and the Compose key, by libxkbcommon's tables. miniquad drops both, so we look at the X server's events.

use std::ffi::{CStr, CString, c_char, c_int, c_ulong};
use std::ptr::null_mut;

use super::event_times::{self, XEvent};
use super::library::{Library, Pointer};
use crate::diagnostic::Result;

#[derive(Default)]
pub struct Composer {
    /// Loaded at the first key. It holds `None` on a machine with no tables.
    table: Option<Option<Table>>,
}

impl Composer {
    /// Looks at the key that miniquad is passing on. Returns `None` if it is no part of a sequence, and else what it
    /// types, which is nothing until the sequence ends.
    pub fn take_next_key(&mut self) -> Option<String> {
        let event = event_times::next_key()?;
        // SAFETY: the event is a key press as Xlib unpacked it, on a connection that is still open.
        unsafe { self.table.get_or_insert_with(|| Table::load().ok().flatten()).as_ref()?.feed(event) }
    }
}

struct Table {
    state: Pointer,
    look_up: unsafe extern "C" fn(&mut XEvent, Pointer, c_int, &mut c_ulong, Pointer) -> c_int,
    feed: unsafe extern "C" fn(Pointer, u32) -> c_int,
    status: unsafe extern "C" fn(Pointer) -> c_int,
    text: unsafe extern "C" fn(Pointer, *mut u8, usize) -> c_int,
}

impl Table {
    fn load() -> Result<Option<Self>> {
        let (x11, xkb) =
            (Library::load("libX11.so.6", "libx11-6")?, Library::load("libxkbcommon.so.0", "libxkbcommon0")?);
        let named = ["LC_ALL", "LC_CTYPE", "LANG"]
            .into_iter()
            .find_map(|it| std::env::var(it).ok().filter(|it| !it.is_empty()));
        let locale = CString::new(named.unwrap_or("C".into())).unwrap_or_default();
        type NewTable = unsafe extern "C" fn(Pointer, *const c_char, c_int) -> Pointer;
        // SAFETY: these and the fields' are the documented signatures. What is made here lasts as long as the process.
        unsafe {
            let context = xkb.get::<unsafe extern "C" fn(c_int) -> Pointer>("xkb_context_new")?(0);
            let new_table = xkb.get::<NewTable>("xkb_compose_table_new_from_locale")?;
            let table = if context.is_null() { context } else { new_table(context, locale.as_ptr(), 0) };
            let new_state = xkb.get::<unsafe extern "C" fn(Pointer, c_int) -> Pointer>("xkb_compose_state_new")?;
            let state = if table.is_null() { table } else { new_state(table, 0) };
            let table = Self {
                state,
                look_up: x11.get("XLookupString")?,
                feed: xkb.get("xkb_compose_state_feed")?,
                status: xkb.get("xkb_compose_state_get_status")?,
                text: xkb.get("xkb_compose_state_get_utf8")?,
            };
            Ok((!state.is_null()).then_some(table))
        }
    }

    unsafe fn feed(&self, mut event: XEvent) -> Option<String> {
        /// Feeding gives this for a modifier, and the status is this outside a sequence.
        const NOTHING: c_int = 0;
        let (mut symbol, mut text) = (0, [0_u8; 64]);
        unsafe {
            (self.look_up)(&mut event, null_mut(), 0, &mut symbol, null_mut());
            if (self.feed)(self.state, symbol as u32) == NOTHING || (self.status)(self.state) == NOTHING {
                return None;
            }
            (self.text)(self.state, text.as_mut_ptr(), text.len());
        }
        Some(CStr::from_bytes_until_nul(&text).ok()?.to_string_lossy().into())
    }
}
