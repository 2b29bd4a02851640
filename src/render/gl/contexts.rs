//! Loads OpenGL's functions, for the window's context or for a headless EGL context.

use std::ffi::{CStr, c_char, c_void};
use std::rc::Rc;

use glow::HasContext;
use khronos_egl as egl;
use libloading::Library;

use super::{Context, Gl};
use crate::diagnostic::{Problem, Result};

type Egl = egl::DynamicInstance<egl::EGL1_5>;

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
    pub unsafe fn of_window() -> Option<Self> {
        type LookUp = unsafe extern "system" fn(*const c_char) -> *const c_void;
        unsafe {
            let (library, look_up) = DRIVERS.iter().find_map(|(path, call)| Some((Library::new(path).ok()?, call)))?;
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

    /// Creates a headless context, which lasts as long as the process.
    pub fn without_a_display() -> Result<Self> {
        const SURFACELESS_PLATFORM: egl::Enum = 0x31DD;
        let found = || unsafe {
            let egl = Egl::load_required().ok()?;
            let surfaceless =
                || egl.get_platform_display(SURFACELESS_PLATFORM, egl::DEFAULT_DISPLAY, &[egl::ATTRIB_NONE]).ok();
            let open = |display| make_current(&egl, display);
            surfaceless().and_then(open).or_else(|| egl.get_display(egl::DEFAULT_DISPLAY).and_then(open))?;
            let address = |name: &str| egl.get_proc_address(name).map_or(std::ptr::null(), |it| it as *const c_void);
            Self::new(glow::Context::from_loader_function(address), Box::new(std::mem::ManuallyDrop::new(egl)))
        };
        found().ok_or_else(|| {
            Problem::new("cannot draw without a window: there is no EGL with OpenGL 3.3").hint(
                match cfg!(target_os = "linux") {
                    true => "on Debian, install `libegl1` and `libgl1-mesa-dri`",
                    false => "this works on Linux; here, use the `screenshot` action in a window",
                },
            )
        })
    }

    unsafe fn new(calls: glow::Context, driver: Box<dyn std::any::Any>) -> Option<Self> {
        let version = calls.version();
        (!version.is_embedded && (version.major, version.minor) >= (3, 3)).then_some(())?;
        let vertex_array = unsafe { calls.create_vertex_array() }.ok()?;
        Some(Self(Rc::new(Context { calls, vertex_array, work: Default::default(), _driver: driver })))
    }
}

fn make_current(egl: &Egl, display: egl::Display) -> Option<()> {
    egl.initialize(display).ok()?;
    egl.bind_api(egl::OPENGL_API).ok()?;
    let wanted = [egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::RENDERABLE_TYPE, egl::OPENGL_BIT, egl::NONE];
    let config = egl.choose_first_config(display, &wanted).ok()??;
    #[rustfmt::skip]
    let version = [
        egl::CONTEXT_MAJOR_VERSION, 3, egl::CONTEXT_MINOR_VERSION, 3,
        egl::CONTEXT_OPENGL_PROFILE_MASK, egl::CONTEXT_OPENGL_CORE_PROFILE_BIT, egl::NONE,
    ];
    let context = egl.create_context(display, config, None, &version).ok()?;
    egl.make_current(display, None, None, Some(context)).ok()
}
