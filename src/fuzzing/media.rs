//! Sounds, videos and panoramas. Other crates and ffmpeg do the decoding, but some headers are ours to read.

use glam::UVec2;

use super::{files_in, memory_budget};
use crate::mesh::Panorama;
use crate::samples::{Input, Opus, Samples, heard_frames};
use crate::source::Content;
use crate::video::{Video, plane_sizes};

/// A sound file, or the header of an Opus stream.
pub fn sound(bytes: &[u8]) -> bool {
    let content = Content::Bytes(bytes.into());
    // The decoder catches every panic, so our own readers are also called outside it.
    let heard = heard_frames(&Input::open(&content).unwrap(), 1, 48_000, None);
    assert!(heard.iter().all(|frames| frames.start <= frames.end), "{heard:?}");
    let has_header = heard.is_some() | Opus::new(bytes).is_some();
    let Ok(samples) = Samples::decode(content, &mut memory_budget()) else { return has_header };
    assert!(samples.rate > 0 && [1, 2].contains(&samples.channels) && samples.duration.is_finite());
    assert!(samples.frames() > 0 && samples.values.len() == samples.frames() * samples.channels);
    assert!(samples.values.iter().all(|value| value.is_finite()));
    true
}

/// The line that ffmpeg writes before its frames, or the facts of a video as a recording keeps them.
pub fn video(bytes: &[u8]) -> bool {
    let planes = plane_sizes(&String::from_utf8_lossy(bytes)).unwrap_or_default();
    assert!(planes.iter().all(|size| size.cmple(planes[0]).all()), "{planes:?}");
    let video = Video::open("a.mp4".as_ref(), &mut files_in(bytes, "<video facts>/a.mp4.json"));
    assert!(video.iter().all(|video| video.duration().is_finite() && video.duration() > 0.0));
    video.is_ok() || !planes.is_empty()
}

/// A Radiance file or any image, and the light that is worked out from it.
pub fn panorama(bytes: &[u8]) -> bool {
    let panorama = match Panorama::decode(bytes, &mut memory_budget()) {
        Ok(panorama) => panorama,
        Err(problem) => {
            assert!(problem.hint.is_some(), "{problem}");
            return false;
        }
    };
    assert_eq!(panorama.levels.last().map(|level| level.size), Some(UVec2::ONE));
    for level in &panorama.levels {
        assert_eq!(level.pixels.len(), level.size.element_product() as usize);
        assert!(level.pixels.iter().all(|pixel| pixel.is_finite()));
    }
    assert!(panorama.irradiance.iter().chain(panorama.sun.iter().flatten()).all(|light| light.is_finite()));
    true
}
