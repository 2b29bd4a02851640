//! Reads an MP4 track's edit list, which Symphonia ignores. An AAC encoder adds silence at both ends, and only this list
//! says how much.

use std::ops::Range;

use super::input::Input;

const MAX_BOXES: usize = 4096;

/// The frames of a track that are meant to be heard, if the file says so. `all_frames` is the track's whole length.
pub fn heard_frames(input: &Input, track: u32, rate: u32, all_frames: Option<u64>) -> Option<Range<u64>> {
    let movie = find(input, 0..input.length(), &[b"moov"])?;
    let is_ours = |it: &Range<u64>| field_after_dates(input, it, &[b"tkhd"]) == Some(track.into());
    let track = boxes(input, movie.clone(), b"trak").find(is_ours)?;
    let movie_scale = field_after_dates(input, &movie, &[b"mvhd"]).filter(|scale| *scale > 0)?;
    let track_scale = field_after_dates(input, &track, &[b"mdia", b"mdhd"]).filter(|scale| *scale > 0)?;
    let (start, duration) = only_edit(input, find(input, track, &[b"edts", b"elst"])?.start)?;
    let start = start.checked_mul(rate.into())? / track_scale;
    // A file that was written in fragments has no duration here.
    if duration == 0 {
        return Some(start..u64::MAX);
    }
    let end = start.checked_add(duration.checked_mul(rate.into())? / movie_scale)?;
    // The list often counts in milliseconds, while the track's own length is exact.
    Some(start..all_frames.filter(|all| all.abs_diff(end) <= u64::from(rate) / movie_scale).unwrap_or(end))
}

/// The start and duration of a list's one edit. Edits that only make a pause are passed over.
fn only_edit(input: &Input, list: u64) -> Option<(u64, u64)> {
    let width = if input.bytes_at(list)? == [1] { 8 } else { 4 };
    let count = number(input, list + 4, 4).filter(|count| *count <= 2)?;
    let edits = (0..count).map(|index| list + 8 + index * (2 * width + 4));
    let edits = edits.filter_map(|at| number(input, at + width, width).zip(number(input, at, width)));
    let mut heard = edits.filter(|(start, _)| start >> (8 * width - 1) == 0);
    heard.next().filter(|_| heard.next().is_none())
}

/// The field that follows a header's two dates: a track's id, or a time scale.
fn field_after_dates(input: &Input, within: &Range<u64>, path: &[&[u8; 4]]) -> Option<u64> {
    let header = find(input, within.clone(), path)?.start;
    number(input, header + if input.bytes_at(header)? == [1] { 20 } else { 12 }, 4)
}

fn find(input: &Input, within: Range<u64>, path: &[&[u8; 4]]) -> Option<Range<u64>> {
    path.iter().try_fold(within, |within, name| boxes(input, within, name).next())
}

/// The content of each box with that name.
fn boxes(input: &Input, mut within: Range<u64>, name: &[u8; 4]) -> impl Iterator<Item = Range<u64>> {
    let next = move || {
        let at = within.start;
        let (header, size) = match number(input, at, 4)? {
            0 => (8, within.end - at),
            1 => (16, number(input, at + 8, 8)?),
            size => (8, size),
        };
        within.start = at.checked_add(size).filter(|end| size >= header && *end <= within.end)?;
        Some((input.bytes_at(at + 4)?, at + header..within.start))
    };
    std::iter::from_fn(next).take(MAX_BOXES).filter(move |(found, _)| found == name).map(|(_, content)| content)
}

fn number(input: &Input, at: u64, width: u64) -> Option<u64> {
    match width {
        8 => input.bytes_at(at).map(u64::from_be_bytes),
        _ => input.bytes_at(at).map(u32::from_be_bytes).map(u64::from),
    }
}
