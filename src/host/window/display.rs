//! Opens the window, and knows how window systems differ.

use std::sync::atomic::{AtomicBool, Ordering};

use glam::UVec2;
use miniquad::conf::{Conf, LinuxBackend, Platform};

use super::Window;
use crate::diagnostic::{Problem, Result};
use crate::host::LiveRun;
use crate::scene::vocabulary::scene_settings;

const HEADLESS_HINT: &str = "run it from a desktop, or add `--headless` to run with no window";

#[derive(Clone, Copy, PartialEq)]
pub enum WindowSystem {
    X11,
    Wayland,
    Windows,
    MacOs,
}

impl WindowSystem {
    pub fn current() -> Self {
        match std::env::consts::OS {
            "windows" => Self::Windows,
            "macos" => Self::MacOs,
            _ if has_variable("DISPLAY") => Self::X11,
            _ => Self::Wayland,
        }
    }

    /// Converts the system's wheel units, which miniquad passes on, to notches. Some Wayland desktops give 15 for a notch.
    pub fn notches(self, scrolled: f32) -> f32 {
        match self {
            Self::X11 => scrolled,
            Self::Wayland | Self::MacOs => scrolled / 10.0,
            Self::Windows => scrolled / 120.0,
        }
    }

    /// The size to request for a logical size. macOS takes logical pixels, and the others physical ones.
    pub fn size_to_ask(self, logical: UVec2, scale: f32) -> UVec2 {
        if self == Self::MacOs { logical } else { (logical.as_vec2() * scale).round().as_uvec2() }
    }
}

fn has_variable(name: &str) -> bool {
    std::env::var_os(name).is_some_and(|value| !value.is_empty())
}

pub fn check_display() -> Result<()> {
    let is_missing = cfg!(target_os = "linux") && !has_variable("DISPLAY") && !has_variable("WAYLAND_DISPLAY");
    if is_missing { Err(Problem::new("there is no display to open a window on").hint(HEADLESS_HINT)) } else { Ok(()) }
}

/// Returns only if no window could be opened. Otherwise it ends the process, since on macOS the
/// event loop never returns.
pub fn run_in_window(run: LiveRun, is_fullscreen: bool) -> Problem {
    static HAS_OPENED: AtomicBool = AtomicBool::new(false);
    let size = run.playback.world.state().window_size();
    let conf = Conf {
        window_title: title(&run),
        window_width: size.x as i32,
        window_height: size.y as i32,
        high_dpi: true,
        fullscreen: is_fullscreen,
        icon: None,
        platform: Platform {
            linux_backend: if WindowSystem::current() == WindowSystem::X11 {
                LinuxBackend::X11Only
            } else {
                LinuxBackend::WaylandOnly
            },
            linux_wm_class: "choreograph",
            ..Platform::default()
        },
        ..Conf::default()
    };
    // miniquad panics if it finds no display or no OpenGL. That panic is hidden, and becomes a plain message.
    let usual_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if HAS_OPENED.load(Ordering::Relaxed) {
            usual_hook(panic)
        }
    }));
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        miniquad::start(conf, move || {
            let window = Window::new(run, is_fullscreen);
            HAS_OPENED.store(true, Ordering::Relaxed);
            Box::new(window)
        });
    }));
    match outcome {
        Err(panic) if HAS_OPENED.load(Ordering::Relaxed) => std::panic::resume_unwind(panic),
        _ => Problem::new("cannot open a window: the display does not answer, or lacks OpenGL 3.3").hint(HEADLESS_HINT),
    }
}

fn title(run: &LiveRun) -> String {
    let file =
        run.playback.setup().files.last().and_then(|file| file.file_name()).unwrap_or_default().to_string_lossy();
    let state = run.playback.world.state();
    let settings = &state.scene().root.parts[0].settings;
    let own = settings.get(scene_settings::TITLE).unwrap_or_default().replace(char::is_control, " ");
    if own.is_empty() { format!("{file} - choreograph") } else { format!("{own} - {file}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_notch_and_a_size_mean_the_same_on_every_system() {
        for (system, notch, side) in [
            (WindowSystem::X11, 1.0, 800),
            (WindowSystem::Wayland, 10.0, 800),
            (WindowSystem::Windows, 120.0, 800),
            (WindowSystem::MacOs, 10.0, 400),
        ] {
            assert_eq!((system.notches(notch), system.size_to_ask(UVec2::splat(400), 2.0)), (1.0, UVec2::splat(side)));
        }
    }
}
