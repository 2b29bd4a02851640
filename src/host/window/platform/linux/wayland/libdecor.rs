//! Finds out whether miniquad can have libdecor draw the title bar.

use std::ffi::{c_char, c_void};
use std::ptr::null;

use super::super::library::{Library, Pointer};
use super::wire::opcodes;
use crate::diagnostic::Result;

/// miniquad panics unless libdecor makes a window at once. Version 0.1 makes it only after the compositor has answered,
/// and so does any version that has no plugin. This tries, on a connection of its own and with a window that is never
/// shown. Both are left open, since libdecor's plugins are not written to be torn down half started.
pub fn is_ready_at_once(client: Library, compositor: u32) -> Result<bool> {
    type Request = unsafe extern "C" fn(Pointer, u32, Pointer, u32, ...) -> Pointer;
    /// Longer than each of libdecor's tables of callbacks.
    type Callbacks = [extern "C" fn(); 16];
    extern "C" fn ignore() {}
    static CALLBACKS: Callbacks = [ignore; 16];
    const CREATE_SURFACE: u32 = 0;
    let libdecor = Library::load("libdecor-0.so.0", "libdecor-0-0")?;
    // SAFETY: these are the signatures in `wayland-client-core.h` and `libdecor.h`.
    unsafe {
        let display = client.get::<unsafe extern "C" fn(*const c_char) -> Pointer>("wl_display_connect")?(null());
        if display.is_null() {
            return Ok(false);
        }
        let request = client.get::<Request>("wl_proxy_marshal_constructor_versioned")?;
        let new_id = null::<c_void>();
        let registry = request(display, opcodes::GET_REGISTRY.into(), client.get("wl_registry_interface")?, 1, new_id);
        let (interface, name) = (client.get("wl_compositor_interface")?, c"wl_compositor".as_ptr());
        let compositor = request(registry, opcodes::BIND.into(), interface, 1, compositor, name, 1, new_id);
        let surface = request(compositor, CREATE_SURFACE, client.get("wl_surface_interface")?, 1, new_id);

        let new = libdecor.get::<unsafe extern "C" fn(Pointer, &Callbacks) -> Pointer>("libdecor_new")?;
        let decorate = libdecor
            .get::<unsafe extern "C" fn(Pointer, Pointer, &Callbacks, usize) -> Pointer>("libdecor_decorate")?;
        let toplevel = libdecor.get::<unsafe extern "C" fn(Pointer) -> Pointer>("libdecor_frame_get_xdg_toplevel")?;
        let made = |pointer: Pointer| (!pointer.is_null()).then_some(pointer);
        let frame = made(new(display, &CALLBACKS)).and_then(|context| made(decorate(context, surface, &CALLBACKS, 0)));
        Ok(frame.and_then(|frame| made(toplevel(frame))).is_some())
    }
}
