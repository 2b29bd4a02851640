//! Counts the memory that each thread holds.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;

thread_local! {
    static HELD: Cell<isize> = const { Cell::new(0) };
}

/// Wraps a program's global allocator, so that a Rhai script which hoards values is stopped at the `memory` limit.
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: choreograph::CountingAllocator<std::alloc::System> =
///     choreograph::CountingAllocator(std::alloc::System);
/// ```
pub struct CountingAllocator<A>(pub A);

/// The bytes that this thread has allocated, less those that it has freed. Only differences mean anything. Without a
/// [`CountingAllocator`] it stays 0.
#[inline]
pub fn bytes_held() -> isize {
    HELD.get()
}

#[inline]
fn count(bytes: isize) {
    HELD.set(HELD.get().wrapping_add(bytes));
}

// SAFETY: every call goes on to the inner allocator unchanged, and counting neither allocates nor panics.
unsafe impl<A: GlobalAlloc> GlobalAlloc for CountingAllocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { self.0.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { self.0.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        unsafe { self.0.realloc(pointer, layout, size) }
    }

    #[inline]
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { self.0.dealloc(pointer, layout) }
    }
}
