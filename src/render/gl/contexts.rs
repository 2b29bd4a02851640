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

const UPDATE: &str = "install or update the graphics driver";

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
            Self::new(glow::Context::from_loader_function(address), Box::new(std::mem::ManuallyDrop::new(egl))).ok()
        };
        found().ok_or_else(|| {
            Problem::new("cannot draw without a window: there is no EGL with OpenGL 3.3 or ES 3").hint(
                match cfg!(target_os = "linux") {
                    true => "on Debian, install `libegl1` and `libgl1-mesa-dri`",
                    false => "this works on Linux; here, use the `screenshot` action in a window",
                },
            )
        })
    }

    unsafe fn new(calls: glow::Context, driver: Box<dyn std::any::Any>) -> Result<Self> {
        let glow::Version { major, minor, is_embedded, .. } = *calls.version();
        if (major, minor) < if is_embedded { (3, 0) } else { (3, 3) } {
            let kind = if is_embedded { "OpenGL ES" } else { "OpenGL" };
            let message = format!("the graphics driver gives {kind} {major}.{minor}, and 3.3 or ES 3.0 is needed");
            return Err(Problem::new(message).hint(UPDATE));
        }
        let vertex_array = unsafe { calls.create_vertex_array() }.map_err(|cause| Problem::new(cause).hint(UPDATE))?;
        Ok(Self(Rc::new(Context { calls, vertex_array, work: Default::default(), _driver: driver })))
    }

    /// The version of OpenGL ES, as GLSL numbers it. `None` for desktop OpenGL.
    pub fn es_version(&self) -> Option<u32> {
        let version = self.calls().version();
        version.is_embedded.then_some(version.major * 100 + version.minor * 10)
    }
}

/// Tries desktop OpenGL, and then OpenGL ES, which is all that small boards have.
fn make_current(egl: &Egl, display: egl::Display) -> Option<()> {
    #[rustfmt::skip]
    const DESKTOP: &[egl::Int] = &[
        egl::CONTEXT_MAJOR_VERSION, 3, egl::CONTEXT_MINOR_VERSION, 3,
        egl::CONTEXT_OPENGL_PROFILE_MASK, egl::CONTEXT_OPENGL_CORE_PROFILE_BIT, egl::NONE,
    ];
    const EMBEDDED: &[egl::Int] = &[egl::CONTEXT_MAJOR_VERSION, 3, egl::NONE];
    egl.initialize(display).ok()?;
    let kinds = [(egl::OPENGL_API, egl::OPENGL_BIT, DESKTOP), (egl::OPENGL_ES_API, egl::OPENGL_ES3_BIT, EMBEDDED)];
    kinds.into_iter().find_map(|(api, renderable, version)| {
        egl.bind_api(api).ok()?;
        let wanted = [egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::RENDERABLE_TYPE, renderable, egl::NONE];
        let config = egl.choose_first_config(display, &wanted).ok()??;
        let context = egl.create_context(display, config, None, version).ok()?;
        egl.make_current(display, None, None, Some(context)).ok()
    })
}
