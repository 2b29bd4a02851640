//! The recording of a visit. It names the site's own files, so it replays from the folder that `export` wrote.

use crate::cues::{Kept, KeptFile, write};
use crate::playback::{FrameInput, Playback};
use crate::site::Manifest;

pub fn head(playback: &Playback, manifest: &Manifest) -> String {
    let kept = manifest.files.iter().map(|file| {
        let place = file.address.as_str().into();
        let kept = match u128::from_str_radix(&file.digest, 16) {
            Ok(digest) if file.is_video => Kept::Streamed { place, digest },
            _ => Kept::Copy(place),
        };
        KeptFile { original: file.name.as_str().into(), kept }
    });
    write::head(playback.setup(), &kept.collect::<Vec<_>>(), playback.hub.is_remote())
}

pub fn lines(frame: u64, input: &FrameInput) -> String {
    let media = input.media.iter().map(|arrived| write::loaded(&arrived.href));
    write::lines(frame, &media.chain(input.inputs.iter().map(write::input)).collect::<Vec<_>>())
}
