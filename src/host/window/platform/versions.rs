//! Gets a context that the renderer can draw with. miniquad asks for OpenGL 2.1 from GLX, 3.1 from WGL and ES 2 from EGL,
//! and has no setting for that. Many drivers give their latest version instead, but some give just what is asked.

use std::ffi::CStr;

use miniquad::gl;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Version {
    Core33,
    Es3,
}

impl Version {
    /// The attributes that ask for this version. `GLX_ARB_create_context` and WGL's namesake share their numbers.
    pub fn arb_attributes(self) -> [i32; 7] {
        const MAJOR: i32 = 0x2091;
        const MINOR: i32 = 0x2092;
        const PROFILE: i32 = 0x9126;
        const CORE_PROFILE: i32 = 1;
        const ES_PROFILE: i32 = 4;
        match self {
            Self::Core33 => [MAJOR, 3, MINOR, 3, PROFILE, CORE_PROFILE, 0],
            Self::Es3 => [MAJOR, 3, MINOR, 0, PROFILE, ES_PROFILE, 0],
        }
    }
}

/// Replaces the current context if a better one can be had. `switch_to` makes one and makes it current, or else gives
/// `None`. If the driver has none that will do, the old context stays, and the renderer says what it is.
///
/// # Safety
/// miniquad's context must be current on this thread.
pub unsafe fn upgrade<T>(switch_to: impl FnMut(Version) -> Option<T>) -> Option<T> {
    let text = unsafe { gl::glGetString(gl::GL_VERSION) };
    let given = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text.cast()) }.to_string_lossy());
    better_than(&given.unwrap_or_default()).iter().copied().find_map(switch_to)
}

/// What to ask for, in order, given a context's `GL_VERSION`. Desktop OpenGL comes before ES, whose stricter GLSL refuses
/// some shaders that work elsewhere.
fn better_than(given: &str) -> &'static [Version] {
    let embedded = given.strip_prefix("OpenGL ES ");
    let mut numbers = embedded.unwrap_or(given).split(['.', ' ']).map(|number| number.parse().unwrap_or(0));
    let version: (u32, u32) = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
    match embedded {
        None if version >= (3, 3) => &[],
        Some(_) if version >= (3, 0) => &[Version::Core33],
        _ => &[Version::Core33, Version::Es3],
    }
}

#[cfg(test)]
mod tests {
    use super::Version::*;
    use super::*;

    #[test]
    fn only_a_better_context_is_asked_for() {
        for (given, asked) in [
            ("4.6.0 NVIDIA 550.54", &[][..]),
            ("3.3 (Core Profile) Mesa 22.3.6", &[]),
            ("3.1.0 NVIDIA 551.23", &[Core33, Es3]),
            ("OpenGL ES 3.2 Mesa 22.3.6", &[Core33]),
            ("OpenGL ES 2.0 Mesa 22.3.6", &[Core33, Es3]),
            ("", &[Core33, Es3]),
        ] {
            assert_eq!(better_than(given), asked, "{given}");
        }
    }
}
