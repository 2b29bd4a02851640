//! Finds the samples of a WAV file whose 32-bit sizes do not say where they end. RF64 has its sizes in a chunk of their
//! own, and a recorder that was cut off leaves them at zero.

use super::input::Input;

/// As a size, this has Symphonia read on to the end of the file.
const UNKNOWN: [u8; 4] = [0xff; 4];
const MAX_CHUNKS: usize = 4096;

/// Makes `input` a plain WAV that ends with its samples. Any other kind of file is left as it is.
pub fn mend_sizes(input: &mut Input) -> Option<()> {
    let is_wav = matches!(&input.bytes_at(0)?, b"RIFF" | b"RF64" | b"BW64") && input.bytes_at(8)? == *b"WAVE";
    let (start, size) = is_wav.then(|| find_samples(input))??;
    input.truncate(size.map_or(u64::MAX, |size| start.saturating_add(size)));
    input.patch(0, *b"RIFF");
    input.patch(4, UNKNOWN);
    input.patch(start - 4, UNKNOWN);
    Some(())
}

/// Where the samples start, and how many bytes they take if the file says so.
fn find_samples(input: &Input) -> Option<(u64, Option<u64>)> {
    let (mut at, mut long_size) = (12, None);
    for _ in 0..MAX_CHUNKS {
        let (name, size) = chunk_at(input, at)?;
        at += 8;
        match &name {
            b"ds64" => long_size = input.bytes_at(at + 8).map(u64::from_le_bytes),
            b"data" => {
                let size = if size == u64::from(u32::MAX) { long_size } else { Some(size) };
                return Some((at, size.filter(|size| *size > 0 || is_chunk(input, at))));
            }
            _ => {}
        }
        at += size.next_multiple_of(2);
    }
    None
}

fn chunk_at(input: &Input, at: u64) -> Option<([u8; 4], u64)> {
    Some((input.bytes_at(at)?, u32::from_le_bytes(input.bytes_at(at + 4)?).into()))
}

/// Tells the tags that follow a file's empty `data` from samples.
fn is_chunk(input: &Input, at: u64) -> bool {
    chunk_at(input, at).is_some_and(|(name, size)| {
        name.iter().all(|letter| letter.is_ascii_alphanumeric() || *letter == b' ') && at + 8 + size <= input.length()
    })
}
