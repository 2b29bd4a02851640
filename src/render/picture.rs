//! A rendered picture in main memory.

use std::io::{self, BufWriter, Write};

use glam::UVec2;
use image::{ExtendedColorType, ImageEncoder};

#[derive(Clone, PartialEq)]
pub struct Picture {
    pub size: UVec2,
    /// The pixels, top row first.
    pub rgb: Vec<u8>,
}

impl Picture {
    /// Converts OpenGL's rows, which come bottom first. Each pixel is the mean of a square that is `supersampling`
    /// pixels wide.
    pub(super) fn of_canvas(drawn: UVec2, rgba: &[u8], supersampling: u32) -> Self {
        let (size, supersampling, row_bytes) = (drawn / supersampling, supersampling as usize, drawn.x as usize * 4);
        let mut rgb = Vec::with_capacity(size.x as usize * size.y as usize * 3);
        for rows in rgba.chunks(row_bytes * supersampling).rev() {
            if supersampling == 1 {
                rows.chunks(4).for_each(|pixel| rgb.extend_from_slice(&pixel[..3]));
                continue;
            }
            for left in (0..row_bytes).step_by(4 * supersampling) {
                let square = || rows.chunks(row_bytes).flat_map(|row| row[left..][..4 * supersampling].chunks(4));
                let sum = |channel: usize| square().map(|pixel| usize::from(pixel[channel])).sum::<usize>();
                rgb.extend([0, 1, 2].map(|channel| {
                    ((sum(channel) + supersampling * supersampling / 2) / (supersampling * supersampling)) as u8
                }));
            }
        }
        Self { size, rgb }
    }

    pub fn write_png(&self, out: impl Write) -> io::Result<()> {
        use image::codecs::png::{CompressionType, FilterType, PngEncoder};
        let mut out = BufWriter::new(out);
        PngEncoder::new_with_quality(&mut out, CompressionType::Default, FilterType::Adaptive)
            .write_image(&self.rgb, self.size.x, self.size.y, ExtendedColorType::Rgb8)
            .map_err(
                |error| if let image::ImageError::IoError(error) = error { error } else { io::Error::other(error) },
            )?;
        out.flush()
    }
}
