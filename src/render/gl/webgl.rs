//! What a browser has in place of a driver, and in place of ffmpeg.

use web_sys::{HtmlVideoElement, WebGl2RenderingContext};

use super::{Gl, Texture};
use crate::diagnostic::Result;

impl Gl {
    pub fn of_canvas(context: WebGl2RenderingContext) -> Result<Self> {
        // SAFETY: WebGL has no current context, and checks every call itself.
        unsafe { Self::new(glow::Context::from_webgl2_context(context), Box::new(())) }
    }
}

impl Texture {
    /// The picture that a video shows now, top row first.
    pub fn of_video(gl: &Gl, video: &HtmlVideoElement) -> Self {
        let (texture, format) = (Self::new(gl, glow::TEXTURE_2D), glow::RGBA8 as i32);
        unsafe {
            gl.calls().tex_image_2d_with_html_video(glow::TEXTURE_2D, 0, format, glow::RGBA, glow::UNSIGNED_BYTE, video)
        };
        texture
    }
}
