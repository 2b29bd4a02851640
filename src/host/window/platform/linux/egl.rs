//! Replaces the context that miniquad has made through EGL.

use khronos_egl as egl;

use super::versions::Version;

/// Makes a context for the current surface, and makes it current. If that fails, the old one stays.
pub fn switch_context(version: Version) -> Option<()> {
    // SAFETY: miniquad has loaded the same library, and holds it for as long as the window is open.
    let egl = unsafe { egl::DynamicInstance::<egl::EGL1_4>::load_required() }.ok()?;
    let (display, surface) = (egl.get_current_display()?, egl.get_current_surface(egl::DRAW));
    let id = egl.query_context(display, egl.get_current_context()?, egl::CONFIG_ID).ok()?;
    let config = egl.choose_first_config(display, &[egl::CONFIG_ID, id, egl::NONE]).ok()??;
    // The profile is core unless another is asked for.
    let (api, attributes): (_, &[_]) = match version {
        Version::Core33 => {
            (egl::OPENGL_API, &[egl::CONTEXT_MAJOR_VERSION, 3, egl::CONTEXT_MINOR_VERSION, 3, egl::NONE])
        }
        Version::Es3 => (egl::OPENGL_ES_API, &[egl::CONTEXT_MAJOR_VERSION, 3, egl::NONE]),
    };
    egl.bind_api(api)
        .and_then(|()| egl.create_context(display, config, None, attributes))
        .and_then(|context| egl.make_current(display, surface, surface, Some(context)))
        .inspect_err(|_| _ = egl.bind_api(egl::OPENGL_ES_API))
        .ok()
}
