//! A context through CGL. It needs no window, and so works on any thread.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use super::super::UPDATE;
use super::Gl;
use crate::diagnostic::{Problem, Result};

#[link(name = "OpenGL", kind = "framework")]
unsafe extern "C" {
    fn CGLChoosePixelFormat(attributes: *const c_int, format: *mut *mut c_void, screens: *mut c_int) -> c_int;
    fn CGLCreateContext(format: *mut c_void, shared: *mut c_void, context: *mut *mut c_void) -> c_int;
    fn CGLSetCurrentContext(context: *mut c_void) -> c_int;
}

pub fn open() -> Result<Gl> {
    const PROFILE: c_int = 99;
    /// This asks for 3.2 or later, and gets 4.1.
    const CORE: c_int = 0x3200;
    let (mut format, mut screens, mut context) = (null_mut(), 0, null_mut());
    // SAFETY: the attributes end in 0, and each call is made only if the one before has succeeded.
    unsafe {
        let is_current = CGLChoosePixelFormat([PROFILE, CORE, 0].as_ptr(), &mut format, &mut screens) == 0
            && !format.is_null()
            && CGLCreateContext(format, null_mut(), &mut context) == 0
            && CGLSetCurrentContext(context) == 0;
        if is_current { Gl::of_window() } else { Err(Problem::new("cannot draw: there is no OpenGL 3.3").hint(UPDATE)) }
    }
}
