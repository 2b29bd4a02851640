//! Loading and scripts recurse as deeply as a scene nests, which can overflow a thread's usual stack.

/// Enough for the highest `depth` limit. Only the part that is used becomes resident.
const STACK_BYTES: usize = 256 << 20;

/// Runs `work` on this thread with a deep stack. Unless the caller is on one already, it is mapped for this call.
#[cfg(not(target_family = "wasm"))]
pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)
}

/// WebAssembly has one stack, whose size is set when the runtime is linked.
#[cfg(target_family = "wasm")]
pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Runs `work` on a new thread whose own stack is deep, so that [`with_deep_stack`] costs nothing inside it.
pub fn in_deep_stack_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread.expect("the system starts a thread").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
