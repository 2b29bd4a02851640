//! The system's clipboard, as text.

use miniquad::window;

use super::WindowSystem;

pub enum Clipboard {
    Miniquad,
    /// Under X11, miniquad waits for ever for a program that does not answer, and drops the keys typed meanwhile. This
    /// one connects when it is first used, and stays to serve what was copied.
    #[cfg(not(any(windows, target_os = "macos")))]
    X11(Option<arboard::Clipboard>),
}

impl Clipboard {
    pub fn of(system: WindowSystem) -> Self {
        match system {
            #[cfg(not(any(windows, target_os = "macos")))]
            WindowSystem::X11 => Self::X11(None),
            _ => Self::Miniquad,
        }
    }

    pub fn get(&mut self) -> Option<String> {
        match self {
            Self::Miniquad => window::clipboard_get(),
            #[cfg(not(any(windows, target_os = "macos")))]
            Self::X11(clipboard) => connected(clipboard)?.get_text().ok(),
        }
    }

    pub fn set(&mut self, text: &str) {
        match self {
            Self::Miniquad => window::clipboard_set(text),
            #[cfg(not(any(windows, target_os = "macos")))]
            Self::X11(clipboard) => _ = connected(clipboard).map(|clipboard| clipboard.set_text(text)),
        }
    }
}

#[cfg(not(any(windows, target_os = "macos")))]
fn connected(clipboard: &mut Option<arboard::Clipboard>) -> Option<&mut arboard::Clipboard> {
    *clipboard = clipboard.take().or_else(|| arboard::Clipboard::new().ok());
    clipboard.as_mut()
}
