//! A set of row numbers that gives them back in rising order. Finding the next one is quick whether
//! the set holds one row in a million or all of them.

use serde::{Deserialize, Serialize};

const BITS: usize = u64::BITS as usize;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct DirtySet {
    /// One bit for each row.
    words: Vec<u64>,
    /// One bit for each of `words` that is not zero.
    summary: Vec<u64>,
    /// How many of `words` are not zero.
    used_words: usize,
}

impl DirtySet {
    /// Makes room for the rows below `count`.
    pub fn grow(&mut self, count: usize) {
        self.words.resize(count.div_ceil(BITS), 0);
        self.summary.resize(self.words.len().div_ceil(BITS), 0);
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.used_words == 0
    }

    #[inline(always)]
    pub fn contains(&self, row: usize) -> bool {
        self.words.get(row / BITS).is_some_and(|word| word & 1 << (row % BITS) != 0)
    }

    #[inline(always)]
    pub fn insert(&mut self, row: usize) {
        let word = row / BITS;
        if self.words[word] == 0 {
            self.summary[word / BITS] |= 1 << (word % BITS);
            self.used_words += 1;
        }
        self.words[word] |= 1 << (row % BITS);
    }

    /// Takes out every row, in rising order.
    pub fn take_all(&mut self) -> Vec<u32> {
        let mut rows = Vec::with_capacity(self.used_words);
        for (group, used) in self.summary.iter_mut().enumerate() {
            for word in ones(std::mem::take(used)).map(|bit| group * BITS + bit) {
                let (first, bits) = ((word * BITS) as u32, std::mem::take(&mut self.words[word]));
                match bits {
                    u64::MAX => rows.extend(first..first + BITS as u32),
                    _ => rows.extend(ones(bits).map(|bit| first + bit as u32)),
                }
            }
        }
        self.used_words = 0;
        rows
    }

    /// Takes out the lowest row. The set must hold none below `from`, where the search starts.
    #[inline(always)]
    pub fn pop_first(&mut self, from: usize) -> Option<usize> {
        if self.is_empty() {
            return None;
        }
        let mut word = from / BITS;
        if self.words[word] == 0 {
            let group = (word / BITS..self.summary.len()).find(|group| self.summary[*group] != 0)?;
            word = group * BITS + self.summary[group].trailing_zeros() as usize;
        }
        let bits = self.words[word];
        self.words[word] = bits & (bits - 1);
        if self.words[word] == 0 {
            self.summary[word / BITS] &= !(1 << (word % BITS));
            self.used_words -= 1;
        }
        Some(word * BITS + bits.trailing_zeros() as usize)
    }
}

/// The positions of the bits that are set.
fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = bits.trailing_zeros() as usize;
        bits &= bits.checked_sub(1)?;
        Some(lowest)
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn rows_come_out_as_from_a_sorted_set_while_later_ones_are_added() {
        const ROWS: usize = 20_000;
        let (mut random, mut dirty, mut sorted) = (fastrand::Rng::with_seed(1), DirtySet::default(), BTreeSet::new());
        dirty.grow(ROWS);
        for count in [1, 3, 200, 30_000] {
            for row in std::iter::repeat_with(|| random.usize(..ROWS)).take(count) {
                dirty.insert(row);
                sorted.insert(row);
            }
            assert!(dirty.clone().take_all().into_iter().eq(sorted.iter().map(|row| *row as u32)));
            let mut from = 0;
            while let Some(row) = sorted.pop_first() {
                assert_eq!(dirty.pop_first(from), Some(row));
                from = row;
                if random.bool() && row + 1 < ROWS {
                    let later = random.usize(row + 1..ROWS);
                    dirty.insert(later);
                    sorted.insert(later);
                }
            }
            assert!(dirty.is_empty() && dirty.pop_first(from).is_none());
        }
    }
}
