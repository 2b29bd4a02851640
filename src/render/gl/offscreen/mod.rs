//! Makes a context that shows nothing, in each system's own way.

#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(not(any(windows, target_os = "macos")), path = "egl.rs")]
mod system;

use super::Gl;
use crate::diagnostic::Result;
pub use system::open;

impl Gl {
    /// A context that takes GLSL ES 3.00 and no later, as WebGL 2 does.
    pub fn like_a_browser() -> Result<Self> {
        cfg_select! {
            any(windows, target_os = "macos") => Err(crate::diagnostic::Problem::new("this system has no OpenGL ES")),
            _ => system::open_embedded().inspect(|gl| gl.0.es_version.set(Some(300))),
        }
    }
}
