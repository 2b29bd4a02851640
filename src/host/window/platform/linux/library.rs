//! The system's shared libraries.

use std::ffi::c_void;

use crate::diagnostic::{Problem, Result};

pub type Pointer = *mut c_void;

/// It is never unloaded, so its functions can be kept.
#[derive(Clone, Copy)]
pub struct Library(&'static libloading::Library);

impl Library {
    /// `package` is the one that holds it on Debian.
    pub fn load(file: &str, package: &str) -> Result<Self> {
        // SAFETY: only the window system's own libraries are loaded.
        match unsafe { libloading::Library::new(file) } {
            Ok(library) => Ok(Self(Box::leak(Box::new(library)))),
            Err(error) => Err(Problem::new(format!("cannot open a window: {error}"))
                .hint(format!("install `{file}` (on Debian, `{package}`), or add `--headless` to run with no window"))),
        }
    }

    /// # Safety
    /// `T` must be the type of that function, or a pointer to that variable.
    pub unsafe fn get<T: Copy>(self, name: &str) -> Result<T> {
        unsafe { self.0.get::<T>(name.as_bytes()) }.map(|symbol| *symbol).map_err(|error| {
            Problem::new(format!("cannot open a window: {error}")).hint("that library is too old; install a later one")
        })
    }
}
