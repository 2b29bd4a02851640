//! A GIF that loops. Each picture holds only the pixels that changed, in a palette of their own.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use glam::UVec2;

use crate::diagnostic::{Problem, Result};
use crate::render::Picture;

/// Viewers slow down any picture that lasts under two hundredths of a second.
const MAX_RATE: u32 = 50;
const DEFAULT_RATE: u32 = 30;
/// From 1, the best palette, to 30, the quickest.
const QUANTIZER_SPEED: i32 = 4;

pub fn rate(asked: Option<u32>) -> Result<u32> {
    Some(asked.unwrap_or(DEFAULT_RATE)).filter(|rate| *rate <= MAX_RATE).ok_or_else(|| {
        Problem::new(format!("a GIF cannot show more than {MAX_RATE} pictures a second"))
            .hint("lower `--fps`, or write an `.mp4`")
    })
}

pub struct Gif {
    encoder: gif::Encoder<BufWriter<File>>,
    previous: Option<Picture>,
    rate: u64,
    count: u64,
}

fn to_io_error(error: gif::EncodingError) -> io::Error {
    if let gif::EncodingError::Io(error) = error { error } else { io::Error::other(error) }
}

impl Gif {
    pub fn create(path: &Path, size: UVec2, rate: u32) -> io::Result<Self> {
        let file = BufWriter::new(File::create(path)?);
        let mut encoder = gif::Encoder::new(file, size.x as u16, size.y as u16, &[]).map_err(to_io_error)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(to_io_error)?;
        Ok(Self { encoder, previous: None, rate: rate.into(), count: 0 })
    }

    pub fn add(&mut self, picture: Picture) -> io::Result<()> {
        let before = self.previous.as_ref().map(|previous| previous.rgb.as_chunks::<3>().0);
        let pixels = picture.rgb.as_chunks::<3>().0.iter().enumerate();
        let kept_or_new = |(index, &[red, green, blue]): (usize, &[u8; 3])| {
            if before.is_some_and(|before| before[index] == [red, green, blue]) {
                [0; 4]
            } else {
                [red, green, blue, 255]
            }
        };
        let mut rgba: Vec<u8> = pixels.flat_map(kept_or_new).collect();
        let mut frame =
            gif::Frame::from_rgba_speed(picture.size.x as u16, picture.size.y as u16, &mut rgba, QUANTIZER_SPEED);
        // Delays are whole hundredths of a second, so the rounding is spread over the pictures.
        let hundredths = |count: u64| count * 100 / self.rate;
        (frame.delay, frame.dispose) =
            ((hundredths(self.count + 1) - hundredths(self.count)) as u16, gif::DisposalMethod::Keep);
        (self.previous, self.count) = (Some(picture), self.count + 1);
        self.encoder.write_frame(&frame).map_err(to_io_error)
    }

    pub fn finish(self) -> io::Result<()> {
        self.encoder.into_inner().map_err(to_io_error)?.flush()
    }
}
