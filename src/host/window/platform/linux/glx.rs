//! Replaces the context that miniquad has made through GLX.

use std::ffi::{c_char, c_int, c_ulong};
use std::ptr::null_mut;

use super::library::{Library, Pointer};
use super::versions::Version;

pub struct Glx {
    library: Library,
    /// miniquad's connection to the X server.
    pub display: Pointer,
}

pub struct Context {
    make_current: unsafe extern "C" fn(Pointer, c_ulong, Pointer) -> c_int,
    display: Pointer,
    drawable: c_ulong,
    context: Pointer,
}

impl Glx {
    /// `None` if the current context is not GLX's.
    pub fn current() -> Option<Self> {
        let library = Library::load("libGL.so.1", "libgl1").ok()?;
        // SAFETY: that is its signature.
        let display = unsafe { library.get::<extern "C" fn() -> Pointer>("glXGetCurrentDisplay") }.ok()?();
        (!display.is_null()).then_some(Self { library, display })
    }

    /// Makes a context for the current window, and makes it current. If that fails, the old one stays.
    pub fn switch(&self, version: Version) -> Option<Context> {
        type Query = unsafe extern "C" fn(Pointer, Pointer, c_int, &mut c_int) -> c_int;
        type Choose = unsafe extern "C" fn(Pointer, c_int, *const c_int, &mut c_int) -> *const Pointer;
        type Create = unsafe extern "C" fn(Pointer, Pointer, Pointer, c_int, *const c_int) -> Pointer;
        type LookUp = unsafe extern "C" fn(*const c_char) -> Option<Create>;
        const SCREEN: c_int = 0x800C;
        const FBCONFIG_ID: c_int = 0x8013;
        let Self { library, display } = *self;
        // SAFETY: these are GLX's documented signatures. miniquad does not start without `GLX_ARB_create_context`.
        unsafe {
            let old = library.get::<extern "C" fn() -> Pointer>("glXGetCurrentContext").ok()?();
            let drawable = library.get::<extern "C" fn() -> c_ulong>("glXGetCurrentDrawable").ok()?();
            let (query, choose) =
                (library.get::<Query>("glXQueryContext").ok()?, library.get::<Choose>("glXChooseFBConfig").ok()?);
            let (mut screen, mut id) = (0, 0);
            query(display, old, SCREEN, &mut screen);
            query(display, old, FBCONFIG_ID, &mut id);
            let config = *choose(display, screen, [FBCONFIG_ID, id, 0].as_ptr(), &mut 0).as_ref()?;
            let create = library.get::<LookUp>("glXGetProcAddressARB").ok()?(c"glXCreateContextAttribsARB".as_ptr())?;
            let context = create(display, config, null_mut(), 1, version.arb_attributes().as_ptr());
            let new = Context { make_current: library.get("glXMakeCurrent").ok()?, display, drawable, context };
            (!context.is_null() && new.make_current()).then_some(new)
        }
    }
}

impl Context {
    pub fn make_current(&self) -> bool {
        // SAFETY: the process ends before miniquad closes its window or its connection.
        unsafe { (self.make_current)(self.display, self.drawable, self.context) != 0 }
    }
}
