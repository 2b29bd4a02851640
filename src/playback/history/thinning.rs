//! Chooses which snapshot to let go. Recent ones lie close together, and older ones further apart.

use crate::value::FRAMES_PER_SECOND;

const MINUTE: u64 = 60 * FRAMES_PER_SECOND as u64;

/// The most frames between two snapshots in the last minute.
pub const RECENT_GAP: u64 = 60;

/// The most frames that should lie before a snapshot of this age.
fn wanted_gap(age: u64) -> u64 {
    if age <= MINUTE { RECENT_GAP } else { 10 * RECENT_GAP * age.div_ceil(10 * MINUTE) }
}

/// Of the snapshots between the first and the last, this finds the one that would be missed least. It returns its index,
/// and whether the gap that it would leave is still a wanted one.
pub fn least_missed(frames: &[u64]) -> Option<(usize, bool)> {
    let now = *frames.last()?;
    let strain = |three: &[u64]| (three[2] - three[0]) as f64 / wanted_gap(now - three[2]) as f64;
    let (before, strain) = frames.windows(3).map(strain).enumerate().min_by(|a, b| a.1.total_cmp(&b.1))?;
    Some((before + 1, strain <= 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seek_takes_few_steps_in_the_last_minute_and_not_many_in_the_last_ten() {
        let mut frames = Vec::new();
        for now in (0..=60 * MINUTE).step_by(RECENT_GAP as usize) {
            frames.push(now);
            while let Some((index, true)) = least_missed(&frames) {
                frames.remove(index);
            }
            let longest_gap = |age| frames.windows(2).filter(|it| now - it[1] <= age).map(|it| it[1] - it[0]).max();
            assert!(longest_gap(MINUTE) <= Some(60) && longest_gap(10 * MINUTE) <= Some(600), "in frame {now}");
            assert!(frames.len() < if now <= 10 * MINUTE { 150 } else { 300 }, "{} in frame {now}", frames.len());
        }
    }
}
