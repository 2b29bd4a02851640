//! Entry points for `fuzz/run`. Each takes any bytes, opens no file or socket, and panics if a parser
//! breaks its promise. It returns whether the parser accepted them, so that a test can check the seeds.

mod devices;
#[cfg(feature = "lsp")]
mod editors;
#[cfg(test)]
mod finds;
#[cfg(feature = "net")]
mod links;
mod media;
mod models;
mod recordings;
mod scenes;
#[cfg(test)]
mod seeds;
#[cfg(feature = "cli")]
mod shaders;
mod tables;
mod texts;
mod wires;

use std::path::PathBuf;

use crate::diagnostic::{Diagnostic, Limit, Limits, Result};
use crate::source::Files;

type Target = fn(&[u8]) -> bool;

const TARGETS: &[(&str, Target)] = &[
    ("xml", scenes::xml),
    ("scene", scenes::scene),
    ("vocabulary", scenes::vocabulary),
    ("vc", scenes::vc),
    ("splice", scenes::splice),
    ("expression", texts::expression),
    ("value", texts::value),
    ("cues", recordings::cues),
    ("table", tables::table),
    ("variables", tables::variables),
    ("datagram", wires::datagram),
    ("hub", wires::hub),
    ("page", wires::page),
    ("resp", wires::resp),
    ("midi", devices::midi),
    ("serial", devices::serial),
    ("messages", devices::messages),
    ("obj", |bytes| models::model("a.obj", bytes)),
    ("stl", |bytes| models::model("a.stl", bytes)),
    ("3ds", |bytes| models::model("a.3ds", bytes)),
    ("ply", |bytes| models::model("a.ply", bytes)),
    ("gltf", |bytes| models::model("a.glb", bytes)),
    ("sound", media::sound),
    ("video", media::video),
    ("panorama", media::panorama),
    #[cfg(feature = "cli")]
    ("isf", shaders::isf),
    #[cfg(feature = "cli")]
    ("glsl", shaders::glsl),
    #[cfg(feature = "net")]
    ("oscquery", links::oscquery),
    #[cfg(feature = "net")]
    ("lockstep", links::lockstep),
    #[cfg(feature = "net")]
    ("address", links::address),
    #[cfg(feature = "lsp")]
    ("lsp", editors::lsp),
];

/// Starts a further file within one input. The rest of its line is the file's name.
const NEXT_FILE: &[u8] = b"\n==> ";

/// Runs the target that `FUZZ_TARGET` names.
///
/// # Safety
/// `bytes` must point to `length` bytes.
#[cfg(fuzzing)]
#[unsafe(no_mangle)]
unsafe extern "C" fn choreograph_fuzz(bytes: *const u8, length: usize) {
    static TARGET: std::sync::LazyLock<Target> = std::sync::LazyLock::new(|| {
        let name = std::env::var("FUZZ_TARGET").unwrap_or_default();
        TARGETS.iter().find(|target| target.0 == name).expect("`FUZZ_TARGET` names a target").1
    });
    // SAFETY: the caller's promise.
    TARGET(unsafe { std::slice::from_raw_parts(bytes, length) });
}

/// Very low limits. An input that is still slow or large under them has found a gap in the limits.
fn low_limits() -> Limits {
    let mut limits = Limits::default();
    for limit in ["text_bytes=20_000", "depth=40", "elements=500", "memory=4_000_000", "steps=1000"] {
        limits.assign(limit).unwrap();
    }
    limits
}

/// What a decoder asks for memory. It grants the low limit in all.
fn memory_budget() -> impl FnMut(u64) -> Result<()> {
    let (limits, mut spent) = (low_limits(), 0_u64);
    move |more| {
        spent = spent.saturating_add(more);
        limits.check(Limit::Memory, spent)
    }
}

fn files_in(mut bytes: &[u8], first_name: &str) -> Files {
    let (mut files, mut name) = (Vec::new(), PathBuf::from(first_name));
    while let Some(end) = bytes.windows(NEXT_FILE.len()).position(|window| window == NEXT_FILE) {
        files.push((name, Some(bytes[..end].into())));
        let mut parts = bytes[end + NEXT_FILE.len()..].splitn(2, |byte| *byte == b'\n');
        name = String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned().into();
        bytes = parts.next().unwrap_or_default();
    }
    files.push((name, Some(bytes.into())));
    Files::sealed(files.into_iter().collect())
}

fn assert_can_be_shown(diagnostics: &[Diagnostic]) {
    // Drawing one costs more than parsing a whole input.
    const MOST_DRAWN: usize = 4;
    for diagnostic in diagnostics {
        assert!(diagnostic.to_json()["line"].is_u64(), "no place for: {}", diagnostic.summary());
    }
    assert!(diagnostics.iter().take(MOST_DRAWN).all(|diagnostic| !diagnostic.render(false).is_empty()));
}
