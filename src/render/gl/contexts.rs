//! Loads OpenGL's functions, for the window's context or for one that shows nothing.

use std::ffi::{CStr, c_char, c_void};

use libloading::Library;

use super::{Gl, UPDATE};
use crate::diagnostic::{Problem, Result};

/// The libraries that may hold the window's GL functions, each with its `GetProcAddress` function.
const DRIVERS: &[(&str, &CStr)] = if cfg!(windows) {
    &[("opengl32.dll", c"wglGetProcAddress")]
} else if cfg!(target_os = "macos") {
    &[("/System/Library/Frameworks/OpenGL.framework/OpenGL", c"")]
} else {
    &[("libGL.so.1", c"glXGetProcAddressARB"), ("libEGL.so.1", c"eglGetProcAddress")]
};

impl Gl {
    /// # Safety
    /// A context must be current on this thread, and stay so for as long as this is used.
    pub unsafe fn of_window() -> Result<Self> {
        type LookUp = unsafe extern "system" fn(*const c_char) -> *const c_void;
        unsafe {
            let driver = DRIVERS.iter().find_map(|(path, call)| Some((Library::new(path).ok()?, call)));
            let (library, look_up) = driver.ok_or_else(|| Problem::new("there is no OpenGL library").hint(UPDATE))?;
            let look_up = library.get::<LookUp>(look_up.to_bytes_with_nul()).ok().map(|call| *call);
            let calls = glow::Context::from_loader_function_cstr(|name| {
                // Windows exports the oldest functions directly. For those, its lookup may return a small number
                // instead of null.
                let found = look_up
                    .map(|look_up| look_up(name.as_ptr()))
                    .filter(|found| !(-1..=3).contains(&(*found as isize)));
                found.or_else(|| library.get(name.to_bytes_with_nul()).ok().map(|it| *it)).unwrap_or(std::ptr::null())
            });
            Self::new(calls, Box::new(library))
        }
    }

    /// Creates a context that shows nothing, and lasts as long as the process.
    pub fn without_a_display() -> Result<Self> {
        super::offscreen::open()
    }
}
