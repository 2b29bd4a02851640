//! MIDI through JACK, whose library PipeWire also offers. It is loaded at run time, so the build needs no headers.

use std::ffi::{CStr, CString, c_char, c_int, c_ulong, c_void};
use std::io;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use super::{MAX_QUEUED, POLL_INTERVAL, Port, RETRY_INTERVAL, not_found};
use crate::net::wait_until;
use crate::value::pattern::best_match;

type Pointer = *mut c_void;

const MIDI: &CStr = c"8 bit raw midi";
const CLIENT: &CStr = c"choreograph";
const NO_START_SERVER: c_int = 1;
const IS_INPUT: c_ulong = 1;
const IS_OUTPUT: c_ulong = 2;
const IS_PHYSICAL: c_ulong = 4;
const DRAIN_TIMEOUT: Duration = Duration::from_millis(500);

#[repr(C)]
struct Event {
    time: u32,
    size: usize,
    buffer: *const u8,
}

macro_rules! functions {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        struct Api {
            $($name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        /// # Safety
        /// The library must be JACK's.
        unsafe fn load(library: &'static libloading::Library) -> Option<Api> {
            unsafe { Some(Api { $($name: *library.get(concat!("jack_", stringify!($name)).as_bytes()).ok()?,)* }) }
        }
    };
}

functions! {
    client_close(Pointer) -> c_int;
    activate(Pointer) -> c_int;
    set_error_function(extern "C" fn(*const c_char));
    set_info_function(extern "C" fn(*const c_char));
    set_process_callback(Pointer, extern "C" fn(u32, Pointer) -> c_int, Pointer) -> c_int;
    on_shutdown(Pointer, extern "C" fn(Pointer), Pointer);
    port_register(Pointer, *const c_char, *const c_char, c_ulong, c_ulong) -> Pointer;
    port_name(Pointer) -> *const c_char;
    port_by_name(Pointer, *const c_char) -> Pointer;
    get_ports(Pointer, *const c_char, *const c_char, c_ulong) -> *mut *const c_char;
    free(Pointer);
    connect(Pointer, *const c_char, *const c_char) -> c_int;
    port_get_buffer(Pointer, u32) -> Pointer;
    midi_get_event_count(Pointer) -> u32;
    midi_event_get(*mut Event, Pointer, u32) -> c_int;
    midi_clear_buffer(Pointer);
    midi_max_event_size(Pointer) -> usize;
    midi_event_write(Pointer, u32, *const u8, usize) -> c_int;
}

type Open = unsafe extern "C" fn(*const c_char, c_int, *mut c_int, ...) -> Pointer;

static API: LazyLock<Option<(Api, Open)>> = LazyLock::new(|| {
    // JACK prints several lines each time that it finds no server.
    extern "C" fn say_nothing(_: *const c_char) {}
    // SAFETY: these are JACK's documented signatures, and the library is never unloaded.
    unsafe {
        let library = &*Box::leak(Box::new(libloading::Library::new("libjack.so.0").ok()?));
        let api = load(library)?;
        (api.set_error_function)(say_nothing);
        (api.set_info_function)(say_nothing);
        Some((api, *library.get(b"jack_client_open").ok()?))
    }
});

struct Client {
    api: &'static Api,
    pointer: Pointer,
}

impl Client {
    fn open() -> Option<Self> {
        let (api, open) = API.as_ref()?;
        // SAFETY: the status may be null, and these options need no more arguments.
        let pointer = unsafe { open(CLIENT.as_ptr(), NO_START_SERVER, null_mut()) };
        (!pointer.is_null()).then(|| Self { api, pointer })
    }

    /// The names of the MIDI ports that have these flags.
    fn ports(&self, flags: c_ulong) -> Vec<String> {
        // SAFETY: JACK returns null, or a list that ends in null and that we must free.
        unsafe {
            let list = (self.api.get_ports)(self.pointer, null(), MIDI.as_ptr(), flags);
            if list.is_null() {
                return Vec::new();
            }
            let names = (0..).map(|index| *list.add(index)).take_while(|name| !name.is_null());
            let names = names.map(|name| CStr::from_ptr(name).to_string_lossy().into_owned()).collect();
            (self.api.free)(list.cast());
            names
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // SAFETY: the client is open. No callback runs once this has returned.
        unsafe { (self.api.client_close)(self.pointer) };
    }
}

pub fn names() -> Vec<String> {
    Client::open().map(|client| client.ports(0)).unwrap_or_default()
}

/// A message with its length. Longer ones are system exclusives, which have no use here.
type Short = ([u8; 3], usize);

fn short(bytes: &[u8]) -> Option<Short> {
    let mut padded = [0; 3];
    padded.get_mut(..bytes.len())?.copy_from_slice(bytes);
    Some((padded, bytes.len()))
}

/// What JACK's own thread works with. That thread must never wait.
struct Shared {
    api: &'static Api,
    input: Pointer,
    output: Pointer,
    arrived: SyncSender<Short>,
    to_send: Receiver<Short>,
    unsent: AtomicUsize,
    cycles: AtomicUsize,
    has_shut_down: AtomicBool,
}

extern "C" fn process(frames: u32, shared: Pointer) -> c_int {
    // SAFETY: `shared` outlives the client, and only this thread uses its receiver. The buffers hold for this cycle.
    unsafe {
        let shared @ Shared { api, .. } = &*shared.cast::<Shared>();
        let [input, output] = [shared.input, shared.output].map(|port| (api.port_get_buffer)(port, frames));
        for index in 0..(api.midi_get_event_count)(input) {
            let mut event = Event { time: 0, size: 0, buffer: null() };
            if (api.midi_event_get)(&mut event, input, index) == 0 && event.size > 0 {
                short(std::slice::from_raw_parts(event.buffer, event.size)).map(|it| shared.arrived.try_send(it));
            }
        }
        (api.midi_clear_buffer)(output);
        while (api.midi_max_event_size)(output) >= size_of::<Short>()
            && let Ok((bytes, length)) = shared.to_send.try_recv()
        {
            (api.midi_event_write)(output, 0, bytes.as_ptr(), length);
            shared.unsent.fetch_sub(1, Ordering::Relaxed);
        }
        shared.cycles.fetch_add(1, Ordering::Relaxed);
    }
    0
}

extern "C" fn note_shutdown(shared: Pointer) {
    // SAFETY: `shared` outlives the client.
    unsafe { (*shared.cast::<Shared>()).has_shut_down.store(true, Ordering::Relaxed) }
}

/// The ports `ID_in` and `ID_out`, joined to those of a device.
pub struct Connection {
    /// It comes first, so that it closes before `shared` is freed.
    client: Client,
    shared: Box<Shared>,
    arrivals: Receiver<Short>,
    outgoing: SyncSender<Short>,
    peers: Vec<CString>,
    last_check: Instant,
}

impl Connection {
    /// With no name, the peer is the first piece of hardware.
    pub fn open(id: &str, name: &str) -> Option<Self> {
        let client = Client::open()?;
        let (api, kind) = (client.api, if name.is_empty() { IS_PHYSICAL } else { 0 });
        let peer = |flags| CString::new(best_match(client.ports(flags | kind), name, String::as_str)?).ok();
        let (source, sink) = (peer(IS_OUTPUT), peer(IS_INPUT));
        if !name.is_empty() && source.is_none() && sink.is_none() {
            return None;
        }
        let ((arrived, arrivals), (outgoing, to_send)) =
            (mpsc::sync_channel(MAX_QUEUED), mpsc::sync_channel(MAX_QUEUED));
        // SAFETY: the client is open, and the connection that is made before `activate` keeps `shared` alive.
        unsafe {
            let register = |suffix, flags| {
                let name = CString::new(format!("{id}_{suffix}")).ok()?;
                Some((api.port_register)(client.pointer, name.as_ptr(), MIDI.as_ptr(), flags, 0))
                    .filter(|it| !it.is_null())
            };
            let (input, output) = (register("in", IS_INPUT)?, register("out", IS_OUTPUT)?);
            let (unsent, cycles, has_shut_down) = Default::default();
            let shared = Box::new(Shared { api, input, output, arrived, to_send, unsent, cycles, has_shut_down });
            let (peers, pointer) = (source.iter().chain(&sink).cloned().collect(), client.pointer);
            let connection = Self { client, shared, arrivals, outgoing, peers, last_check: Instant::now() };
            let argument = std::ptr::from_ref(&*connection.shared).cast_mut().cast();
            (api.set_process_callback)(pointer, process, argument);
            (api.on_shutdown)(pointer, note_shutdown, argument);
            let join = |from, to| (api.connect)(pointer, from, to) == 0;
            let is_ready = (api.activate)(pointer) == 0
                && source.is_none_or(|it| join(it.as_ptr(), (api.port_name)(input)))
                && sink.is_none_or(|it| join((api.port_name)(output), it.as_ptr()));
            is_ready.then_some(connection)
        }
    }

    pub fn has_peer(&self) -> bool {
        !self.peers.is_empty()
    }

    fn has_lost_a_peer(&self) -> bool {
        // SAFETY: the client is open.
        self.peers
            .iter()
            .any(|name| unsafe { (self.client.api.port_by_name)(self.client.pointer, name.as_ptr()) }.is_null())
    }
}

impl Port for Connection {
    fn read(&mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        let is_check_due = self.last_check.elapsed() > RETRY_INTERVAL / 10;
        if self.shared.has_shut_down.load(Ordering::Relaxed) || is_check_due && self.has_lost_a_peer() {
            return Err(not_found());
        }
        if is_check_due {
            self.last_check = Instant::now();
        }
        self.arrivals.try_iter().for_each(|(message, length)| bytes.extend(&message[..length]));
        Ok(())
    }

    fn write(&mut self, message: &[u8]) -> io::Result<()> {
        let Some(message) = short(message) else { return Ok(()) };
        self.shared.unsent.fetch_add(1, Ordering::Relaxed);
        let start = Instant::now();
        while self.outgoing.try_send(message).is_err() {
            if start.elapsed() > DRAIN_TIMEOUT {
                return Err(io::Error::other("JACK takes no more"));
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    }
}

impl Drop for Connection {
    /// Waits for the last messages to go out, and for the cycles in which the peer reads them.
    fn drop(&mut self) {
        let (deadline, shared) = (Instant::now() + DRAIN_TIMEOUT, &self.shared);
        let has_shut_down = || shared.has_shut_down.load(Ordering::Relaxed);
        wait_until(deadline, || has_shut_down() || shared.unsent.load(Ordering::Relaxed) == 0);
        let last = shared.cycles.load(Ordering::Relaxed) + 3;
        wait_until(deadline, || has_shut_down() || shared.cycles.load(Ordering::Relaxed) >= last);
    }
}
