//! Passes messages between miniquad and the compositor, and mends four things on the way:
//!
//! - miniquad asks for the clipboard of a seat, even if no input device is plugged in and so there is no seat.
//! - It asks to shape a pointer, even if there is none.
//! - It waits for two rounds of events before its first frame, where a compositor may send only one.
//! - It leaves the choice of display to the compositor.

use std::collections::HashMap;
use std::io;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, PoisonError};

use super::socket::{self, Reader};
use super::wire::{DISPLAY, FIRST_REGISTRY, Message, opcodes};

/// Compositors name their globals from 1 upwards.
const PRETENDED_SEAT: u32 = u32::MAX;
const NO_GLOBAL: u32 = u32::MAX - 1;

#[derive(Clone, Copy)]
pub struct Mends {
    /// The name of the global `wl_compositor`.
    pub compositor: u32,
    /// The name of the `wl_output` to fill.
    pub output: Option<u32>,
    pub has_seat: bool,
    pub has_pointer: bool,
}

/// Returns the socket for miniquad. It closes when the compositor's does.
pub fn start(server: UnixStream, mends: Mends) -> io::Result<UnixStream> {
    let (theirs, client) = UnixStream::pair()?;
    let (mut from_client, mut from_server) = (Reader::new(client.try_clone()?), Reader::new(server.try_clone()?));
    // Both threads write events, and must not cut into each other's.
    let client = Arc::new(Mutex::new(client));
    let to_client = client.clone();
    std::thread::spawn(move || -> io::Result<()> {
        let mut requests = Requests::new(mends);
        loop {
            let (messages, descriptors) = from_client.read()?;
            let was_configured = requests.is_configured;
            let messages: Vec<_> = messages.into_iter().filter_map(|request| requests.mend(request)).collect();
            socket::write(&server, &messages, &descriptors)?;
            if requests.is_configured && !was_configured {
                let harmless = Message::new(FIRST_REGISTRY, opcodes::GLOBAL_REMOVE, &[NO_GLOBAL]);
                socket::write(&to_client.lock().unwrap_or_else(PoisonError::into_inner), &[harmless], &[])?;
            }
        }
    });
    std::thread::spawn(move || {
        let client = || client.lock().unwrap_or_else(PoisonError::into_inner);
        while let Ok((events, descriptors)) = from_server.read()
            && socket::write(&client(), &mend_events(events, mends), &descriptors).is_ok()
        {}
        let _ = client().shutdown(Shutdown::Both);
    });
    Ok(theirs)
}

fn mend_events(events: Vec<Message>, mends: Mends) -> Vec<Message> {
    let mut mended = Vec::with_capacity(events.len());
    for event in events {
        match event.as_global().as_ref().map(|global| &*global.interface) {
            Some("wp_cursor_shape_manager_v1") if !mends.has_pointer => {}
            Some("wl_compositor") if !mends.has_seat => {
                mended.extend([event, Message::global(PRETENDED_SEAT, "wl_seat")])
            }
            _ => mended.push(event),
        }
    }
    mended
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Registry,
    DataDeviceManager,
    Shell,
    ShellSurface,
    Toplevel,
    /// The pretended seat, or its clipboard.
    Pretended,
}

struct Requests {
    mends: Mends,
    /// Only the objects whose requests matter here.
    kinds: HashMap<u32, Kind>,
    /// The object that stands for the display to fill.
    output: Option<u32>,
    /// Whether the client has accepted its window's first size.
    is_configured: bool,
}

impl Requests {
    fn new(mends: Mends) -> Self {
        Self { mends, kinds: HashMap::new(), output: None, is_configured: false }
    }

    /// Gives what to send in the request's place.
    fn mend(&mut self, mut request: Message) -> Option<Message> {
        let first = request.word(0);
        match (self.kinds.get(&request.object).copied(), request.opcode) {
            (None, opcodes::GET_REGISTRY) if request.object == DISPLAY => _ = self.kinds.insert(first, Kind::Registry),
            (Some(Kind::Registry), opcodes::BIND) => {
                let id = request.words.last().copied().unwrap_or(0);
                match &*request.interface() {
                    "wl_seat" if first == PRETENDED_SEAT => return Some(self.pretend(id)),
                    "wl_output" if Some(first) == self.mends.output => _ = self.output.get_or_insert(id),
                    "wl_data_device_manager" => _ = self.kinds.insert(id, Kind::DataDeviceManager),
                    "xdg_wm_base" => _ = self.kinds.insert(id, Kind::Shell),
                    _ => {}
                }
            }
            (Some(Kind::DataDeviceManager), opcodes::GET_DATA_DEVICE)
                if self.kinds.get(&request.word(1)) == Some(&Kind::Pretended) =>
            {
                return Some(self.pretend(first));
            }
            (Some(Kind::Pretended), _) => return None,
            // Its id may be used again.
            (Some(Kind::Shell | Kind::ShellSurface | Kind::Toplevel), opcodes::DESTROY) => {
                self.kinds.remove(&request.object);
            }
            (Some(Kind::Shell), opcodes::GET_XDG_SURFACE) => _ = self.kinds.insert(first, Kind::ShellSurface),
            (Some(Kind::ShellSurface), opcodes::GET_TOPLEVEL) => _ = self.kinds.insert(first, Kind::Toplevel),
            (Some(Kind::ShellSurface), opcodes::ACK_CONFIGURE) => self.is_configured = true,
            (Some(Kind::Toplevel), opcodes::SET_FULLSCREEN) => request.words = vec![self.output.unwrap_or(first)],
            _ => {}
        }
        Some(request)
    }

    /// A compositor allows no gap in the ids, so something must take this one. A `wl_compositor` sends no events.
    fn pretend(&mut self, id: u32) -> Message {
        self.kinds.insert(id, Kind::Pretended);
        Message::bind(self.mends.compositor, "wl_compositor", id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Weston has no such global, so no test of a real window sees this.
    #[test]
    fn cursor_shapes_are_offered_only_with_a_pointer() {
        let events = vec![Message::global(1, "wl_compositor"), Message::global(2, "wp_cursor_shape_manager_v1")];
        let mends = |has_pointer| Mends { compositor: 1, output: None, has_seat: true, has_pointer };
        assert_eq!(mend_events(events.clone(), mends(true)), events);
        assert_eq!(mend_events(events.clone(), mends(false)), events[..1]);
    }
}
