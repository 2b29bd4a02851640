//! Asks the processor for memory ahead of its use. Moving a crowd is mostly waiting for memory.

/// Starts to fetch the first `bytes` of `item`. Only x86-64 is asked; it changes no result.
#[inline]
pub fn prefetch<T>(item: &T, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..bytes).step_by(64).chain([bytes - 1]) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 has the instruction, and it neither reads for us nor faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(item).cast::<i8>().wrapping_add(offset)) };
    }
    let _ = (item, bytes);
}
