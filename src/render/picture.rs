//! Reads back what has been drawn.

use std::io::{self, BufWriter, Write};

use miniquad::gl;

pub struct Picture {
    width: u32,
    height: u32,
    /// Bottom row first, as OpenGL gives them.
    rgba: Vec<u8>,
}

impl Picture {
    pub fn of_window() -> Self {
        let (width, height) = miniquad::window::screen_size();
        let (width, height) = (width.max(1.0) as u32, height.max(1.0) as u32);
        let mut rgba = vec![0_u8; width as usize * height as usize * 4];
        // SAFETY: the context is current on this thread, and `rgba` holds every pixel that is asked for.
        unsafe {
            gl::glReadPixels(
                0,
                0,
                width as i32,
                height as i32,
                gl::GL_RGBA,
                gl::GL_UNSIGNED_BYTE,
                rgba.as_mut_ptr().cast(),
            )
        };
        Self { width, height, rgba }
    }

    pub fn write_png(&self, out: impl Write) -> io::Result<()> {
        let rows = self.rgba.chunks(self.width as usize * 4).rev();
        let rgb: Vec<u8> = rows.flat_map(|row| row.chunks(4)).flat_map(|pixel| &pixel[..3]).copied().collect();
        let mut encoder = png::Encoder::new(BufWriter::new(out), self.width, self.height);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&rgb)?;
        Ok(writer.finish()?)
    }
}
