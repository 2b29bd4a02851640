//! A context on a window that is never shown. WGL makes none without a window.

use std::ptr::{null, null_mut};

use windows_sys::Win32::Graphics::Gdi::GetDC;
use windows_sys::Win32::Graphics::OpenGL::{
    ChoosePixelFormat, PFD_DRAW_TO_WINDOW, PFD_SUPPORT_OPENGL, PIXELFORMATDESCRIPTOR, SetPixelFormat, wglCreateContext,
    wglGetProcAddress, wglMakeCurrent,
};
use windows_sys::Win32::UI::WindowsAndMessaging::{CreateWindowExW, WS_POPUP};
use windows_sys::core::{s, w};

use super::super::UPDATE;
use super::Gl;
use crate::diagnostic::{Problem, Result};

pub fn open() -> Result<Gl> {
    // SAFETY: each call gets what the one before made, and fails if that is null. Nothing is ever destroyed.
    unsafe {
        let window =
            CreateWindowExW(0, w!("STATIC"), null(), WS_POPUP, 0, 0, 1, 1, null_mut(), null_mut(), null_mut(), null());
        let format = PIXELFORMATDESCRIPTOR {
            nSize: size_of::<PIXELFORMATDESCRIPTOR>() as u16,
            nVersion: 1,
            dwFlags: PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL,
            cColorBits: 32,
            ..std::mem::zeroed()
        };
        let device = GetDC(window);
        let has_format = !window.is_null() && SetPixelFormat(device, ChoosePixelFormat(device, &format), &format) != 0;
        // A context that asks for no version gets the newest that is compatible with the old ones.
        let context = if has_format { wglCreateContext(device) } else { null_mut() };
        // With no driver, Windows gives OpenGL 1.1, which lacks this function.
        if context.is_null() || wglMakeCurrent(device, context) == 0 || wglGetProcAddress(s!("glGetStringi")).is_none()
        {
            return Err(Problem::new("cannot draw: a hidden window gets no OpenGL 3.3").hint(UPDATE));
        }
        Gl::of_window()
    }
}
