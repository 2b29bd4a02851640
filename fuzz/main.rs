//! libFuzzer around the instrumented library that `fuzz/run` builds.

#![no_main]

#[link(name = "choreograph")]
unsafe extern "C" {
    fn choreograph_fuzz(bytes: *const u8, length: usize);
}

// SAFETY: the pointer and length are those of one slice, which outlives the call.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| unsafe { choreograph_fuzz(bytes.as_ptr(), bytes.len()) });
