//! A context with no display, through EGL.

use std::ffi::c_void;

use khronos_egl as egl;

use super::Gl;
use crate::diagnostic::{Problem, Result};

type Egl = egl::DynamicInstance<egl::EGL1_5>;
/// An API, its bit in a configuration, and the attributes of its context.
type Api = (egl::Enum, egl::Int, &'static [egl::Int]);

#[rustfmt::skip]
const DESKTOP: Api = (egl::OPENGL_API, egl::OPENGL_BIT, &[
    egl::CONTEXT_MAJOR_VERSION, 3, egl::CONTEXT_MINOR_VERSION, 3,
    egl::CONTEXT_OPENGL_PROFILE_MASK, egl::CONTEXT_OPENGL_CORE_PROFILE_BIT, egl::NONE,
]);
const EMBEDDED: Api = (egl::OPENGL_ES_API, egl::OPENGL_ES3_BIT, &[egl::CONTEXT_MAJOR_VERSION, 3, egl::NONE]);

/// Tries desktop OpenGL, and then OpenGL ES, which is all that small boards have.
pub fn open() -> Result<Gl> {
    open_first(&[DESKTOP, EMBEDDED])
}

pub fn open_embedded() -> Result<Gl> {
    open_first(&[EMBEDDED])
}

fn open_first(apis: &[Api]) -> Result<Gl> {
    const SURFACELESS_PLATFORM: egl::Enum = 0x31DD;
    let found = || unsafe {
        let egl = Egl::load_required().ok()?;
        let surfaceless =
            || egl.get_platform_display(SURFACELESS_PLATFORM, egl::DEFAULT_DISPLAY, &[egl::ATTRIB_NONE]).ok();
        let open = |display| make_current(&egl, display, apis);
        surfaceless().and_then(open).or_else(|| egl.get_display(egl::DEFAULT_DISPLAY).and_then(open))?;
        let address = |name: &str| egl.get_proc_address(name).map_or(std::ptr::null(), |it| it as *const c_void);
        Gl::new(glow::Context::from_loader_function(address), Box::new(std::mem::ManuallyDrop::new(egl))).ok()
    };
    found().ok_or_else(|| {
        Problem::new("cannot draw without a window: there is no EGL with OpenGL 3.3 or ES 3")
            .hint("on Debian, install `libegl1` and `libgl1-mesa-dri`")
    })
}

fn make_current(egl: &Egl, display: egl::Display, apis: &[Api]) -> Option<()> {
    egl.initialize(display).ok()?;
    apis.iter().find_map(|&(api, renderable, version)| {
        egl.bind_api(api).ok()?;
        let wanted = [egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::RENDERABLE_TYPE, renderable, egl::NONE];
        let config = egl.choose_first_config(display, &wanted).ok()??;
        let context = egl.create_context(display, config, None, version).ok()?;
        egl.make_current(display, None, None, Some(context)).ok()
    })
}
