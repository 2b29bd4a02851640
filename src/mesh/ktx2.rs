//! KTX2 images in the two Basis Universal encodings that glTF allows.

use basisu::{DecodeFlags, SourceFormat, TargetFormat, Transcoder};

use super::Image;
use crate::diagnostic::{Problem, Result};

pub const SIGNATURE: &[u8] = b"\xABKTX 20\xBB\r\n\x1A\n";
/// Where the level index gives the largest level's start, its size, and its size before Zstandard packed it.
const LEVEL_AT: usize = 80;
const SIZE_AT: usize = 88;
const UNPACKED_SIZE_AT: usize = 96;

pub fn decode(bytes: &[u8], charge: &mut dyn FnMut(u64) -> Result<()>) -> Result<Image> {
    let refusal = || {
        Problem::new("this KTX2 image is damaged, or is neither ETC1S nor UASTC")
            .hint("encode it again as one of those, or save it as PNG")
    };
    let is_allowed = |file: &Transcoder| matches!(file.source_format(), SourceFormat::Etc1s | SourceFormat::UastcLdr);
    let file = Transcoder::new(bytes).ok().filter(is_allowed).ok_or_else(refusal)?;
    let (width, height) = file.base_dimensions();
    let field = |at: usize| bytes.get(at..)?.first_chunk().copied().map(u64::from_le_bytes);
    // The transcoder adds these two with no check for overflow.
    field(LEVEL_AT).zip(field(SIZE_AT)).and_then(|(start, size)| start.checked_add(size)).ok_or_else(refusal)?;
    let unpacked = field(UNPACKED_SIZE_AT).ok_or_else(refusal)?;
    let pixels = u64::from(width) * u64::from(height);
    charge(pixels.saturating_mul(4).saturating_add(unpacked))?;
    let rgba = file.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE).map_err(|_| refusal())?;
    (pixels > 0 && rgba.len() as u64 == pixels * 4).then(|| Image::new(width, height, rgba)).ok_or_else(refusal)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILES: [&[u8]; 2] =
        [include_bytes!("../../tests/models/etc1s.ktx2"), include_bytes!("../../tests/models/uastc.ktx2")];

    fn within_a_megabyte(bytes: &[u8]) -> Result<Image> {
        decode(bytes, &mut |wanted| if wanted < 1 << 20 { Ok(()) } else { Err(Problem::new("too much").hint("less")) })
    }

    #[test]
    fn a_huge_declared_size_is_refused_before_unpacking() {
        const WIDTH_AT: usize = 20;
        for places in [&[UNPACKED_SIZE_AT + 3][..], &[WIDTH_AT + 1, WIDTH_AT + 5]] {
            let mut file = FILES[1].to_vec();
            places.iter().for_each(|place| file[*place] = 0x20);
            assert_eq!(within_a_megabyte(&file).err().unwrap().message, "too much");
        }
    }

    #[test]
    fn a_level_that_starts_at_the_last_possible_byte_is_refused() {
        let mut file = FILES[1].to_vec();
        file[LEVEL_AT..SIZE_AT].fill(0xff);
        assert!(within_a_megabyte(&file).err().unwrap().message.contains("damaged"));
    }

    #[test]
    fn a_changed_byte_or_a_lost_ending_gives_an_image_or_an_error() {
        for (file, at) in FILES.into_iter().flat_map(|file| (0..file.len()).map(move |at| (file, at))) {
            let changed = [0, 0x80, 0xff, file[at] ^ 1].map(|byte| [&file[..at], &[byte], &file[at + 1..]].concat());
            for damaged in changed.iter().map(Vec::as_slice).chain([&file[..at]]) {
                match within_a_megabyte(damaged) {
                    Ok(image) => assert_eq!(image.rgba.len() as u32, image.width * image.height * 4),
                    Err(problem) => assert!(problem.hint.is_some()),
                }
            }
        }
    }
}
