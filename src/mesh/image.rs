//! Decodes images of any supported format to upright RGBA pixels.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};
use serde::{Deserialize, Serialize};

use super::ktx2;
use crate::diagnostic::{Problem, Result};
use crate::snapshot::shareable;

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Image {
    pub width: u32,
    pub height: u32,
    /// The pixels, top row first.
    pub rgba: Vec<u8>,
    /// Whether any pixel is less than opaque.
    pub has_alpha: bool,
}

shareable!(Image);

const FORMATS: &str = "save it as PNG, JPEG, GIF, BMP, TGA, WebP, PNM, TIFF or KTX2";

impl Image {
    pub(super) fn new(width: u32, height: u32, rgba: Vec<u8>) -> Self {
        let has_alpha = rgba.chunks_exact(4).any(|pixel| pixel[3] < u8::MAX);
        Self { width, height, rgba, has_alpha }
    }

    /// Decodes an image, detecting its format from the content. `charge` is called with the bytes needed before they
    /// are allocated.
    pub fn decode(bytes: &[u8], charge: &mut dyn FnMut(u64) -> Result<()>) -> Result<Self> {
        if bytes.starts_with(ktx2::SIGNATURE) {
            return ktx2::decode(bytes, charge);
        }
        // TGA alone has no signature.
        let format = image::guess_format(bytes).ok().filter(|format| *format != ImageFormat::Ico);
        let explain = |error: ImageError| match format {
            Some(_) => Problem::new(format!("cannot decode the image: {error}")).hint(FORMATS),
            None => Problem::new("this is not an image in a known format").hint(FORMATS),
        };
        let reader = ImageReader::with_format(Cursor::new(bytes), format.unwrap_or(ImageFormat::Tga));
        let mut decoder = reader.into_decoder().map_err(explain)?;
        let (width, height) = decoder.dimensions();
        let pixels = u64::from(width) * u64::from(height);
        // Any bytes can pass for a TGA header, so check the size: a TGA run holds 128 pixels at most.
        if pixels == 0 || (format.is_none() && pixels > bytes.len() as u64 * 128) {
            return Err(Problem::new("this image has no pixels, or is in no known format").hint(FORMATS));
        }
        let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
        // Turning and converting each make a copy, but only two copies exist at a time.
        charge(decoder.total_bytes().saturating_add(decoder.total_bytes().max(pixels.saturating_mul(4))))?;
        let mut picture = DynamicImage::from_decoder(decoder).map_err(explain)?;
        picture.apply_orientation(orientation);
        Ok(Self::new(picture.width(), picture.height(), picture.into_rgba8().into_raw()))
    }
}

#[cfg(test)]
mod tests {
    use image::codecs::png::PngEncoder;
    use image::{ExtendedColorType, ImageEncoder, RgbaImage};

    use super::*;

    const RED_OVER_CLEAR_BLUE: [u8; 8] = [255, 0, 0, 255, 0, 0, 255, 128];

    fn encoded(format: ImageFormat) -> Vec<u8> {
        let mut file = Cursor::new(Vec::new());
        RgbaImage::from_raw(1, 2, RED_OVER_CLEAR_BLUE.into()).unwrap().write_to(&mut file, format).unwrap();
        file.into_inner()
    }

    #[test]
    fn each_format_is_known_by_its_content_and_comes_top_row_first() {
        for format in [ImageFormat::Png, ImageFormat::Bmp, ImageFormat::Tga, ImageFormat::WebP, ImageFormat::Tiff] {
            let image = Image::decode(&encoded(format), &mut |_| Ok(())).unwrap();
            assert_eq!((image.width, image.height, image.has_alpha), (1, 2, true), "{format:?}");
            assert_eq!(image.rgba, RED_OVER_CLEAR_BLUE, "{format:?}");
        }
    }

    #[test]
    fn a_photograph_taken_sideways_is_turned_upright() {
        let quarter_turn_clockwise = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
        let mut file = Vec::new();
        let mut encoder = PngEncoder::new(&mut file);
        encoder.set_exif_metadata(quarter_turn_clockwise.into()).unwrap();
        encoder.write_image(&[10, 20], 1, 2, ExtendedColorType::L8).unwrap();
        let image = Image::decode(&file, &mut |_| Ok(())).unwrap();
        assert_eq!((image.width, image.height, image.has_alpha), (2, 1, false));
        assert_eq!(image.rgba, [20, 20, 20, 255, 10, 10, 10, 255]);
    }

    #[test]
    fn a_huge_image_is_refused_from_its_header() {
        let refusal = Problem::new("too much");
        let mut charge = |bytes| if bytes >= 30_000 * 30_000 * 4 { Err(refusal.clone()) } else { Ok(()) };
        assert_eq!(Image::decode(b"P6 30000 30000 255 ", &mut charge).err(), Some(refusal));
    }

    #[test]
    fn what_is_no_image_is_an_error_with_a_hint() {
        for bytes in [&b""[..], b"<html>This page has moved.</html>", &encoded(ImageFormat::Png)[..40]] {
            assert!(Image::decode(bytes, &mut |_| Ok(())).err().unwrap().hint.is_some());
        }
    }
}
