//! A large crowd does not fit in the processor's cache, so a loop over it mostly waits for memory. Asking for an item
//! some turns before it is needed hides that wait.

/// How many turns of a loop ahead to ask.
pub const LOOK_AHEAD: usize = 16;

/// Starts to bring an item into the cache, if there is one. It has no other effect, and none at all outside x86-64.
#[inline(always)]
pub fn prefetch<T>(item: Option<&T>) {
    #[cfg(target_arch = "x86_64")]
    if let Some(item) = item {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        const CACHE_LINE: usize = 64;
        for line in 0..size_of::<T>().div_ceil(CACHE_LINE) {
            // SAFETY: every x86-64 processor has the instruction, and it never faults.
            unsafe {
                _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(item).cast::<i8>().wrapping_add(line * CACHE_LINE))
            }
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = item;
}
