//! Reads the frames that ffmpeg writes as YUV4MPEG. The first line gives their size and layout. Each frame then follows
//! a line of its own.

use std::io::{BufRead, Read};

use glam::UVec2;

use super::Matrix;
use super::ffmpeg::Process;

pub struct Frame {
    /// The sizes of brightness, two colour differences, and perhaps alpha.
    pub sizes: Vec<UVec2>,
    /// One byte for each sample, plane after plane, top row first. Brightness runs from 16 to 235.
    pub bytes: Vec<u8>,
    pub matrix: Matrix,
}

pub struct Pictures {
    process: Process,
    sizes: Vec<UVec2>,
    matrix: Matrix,
}

/// The options that make ffmpeg write what [`Pictures`] reads. `filters` are empty, or end in a comma.
pub fn output_options(filters: &str, source: Option<Matrix>, layout: &str) -> String {
    let (from, to) = (source.map_or("auto", Matrix::name), source.unwrap_or(Matrix::Bt601).name());
    let convert = format!("scale=in_color_matrix={from}:out_color_matrix={to}:out_range=tv");
    format!("-map 0:V:0 -vf {filters}{convert} -pix_fmt {layout} -strict -1 -f yuv4mpegpipe")
}

impl Pictures {
    pub fn new(process: Process, matrix: Matrix) -> Self {
        Self { process, sizes: Vec::new(), matrix }
    }

    /// Waits for the next frame. `None` at the end.
    pub fn read(&mut self) -> Option<Frame> {
        if self.sizes.is_empty() {
            self.sizes = plane_sizes(&self.line()?)?;
        }
        self.line()?;
        let mut bytes = vec![0; self.sizes.iter().map(|size| size.x as usize * size.y as usize).sum()];
        self.process.output.read_exact(&mut bytes).ok()?;
        Some(Frame { sizes: self.sizes.clone(), bytes, matrix: self.matrix })
    }

    fn line(&mut self) -> Option<String> {
        let mut line = String::new();
        (self.process.output.read_line(&mut line).ok()? > 0).then_some(line)
    }

    /// Ends ffmpeg, and returns its first complaint.
    pub fn finish(self) -> Option<String> {
        self.process.finish()
    }
}

pub fn plane_sizes(header: &str) -> Option<Vec<UVec2>> {
    let field = |letter: char| header.split_whitespace().find_map(|word| word.strip_prefix(letter));
    let size = UVec2::new(field('W')?.parse().ok()?, field('H')?.parse().ok()?);
    Some(match field('C')? {
        "444alpha" => vec![size; 4],
        "444" => vec![size; 3],
        _ => vec![size, size - size / 2, size - size / 2],
    })
}
