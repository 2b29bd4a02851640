//! Builds the runtime for browsers into `target/browser-runtime`, where `choreograph export` finds it.

use std::error::Error;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, ExitCode};

use flate2::Compression;
use flate2::write::GzEncoder;
use wasm_bindgen_cli_support::Bindgen;

const TARGET: &str = "wasm32-unknown-unknown";
/// Loading and scripts recurse as deeply as a scene nests, and the usual stack is 1 MiB.
const STACK_BYTES: u32 = 16 << 20;

fn main() -> ExitCode {
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn build() -> Result<(), Box<dyn Error>> {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let root = here.ancestors().nth(2).ok_or("this crate is not within choreograph's source")?;
    let (build, runtime) = (root.join("target/browser-build"), root.join("target/browser-runtime"));
    compile(root, &build)?;
    if runtime.exists() {
        fs::remove_dir_all(&runtime)?;
    }
    let module = build.join(TARGET).join("browser/choreograph.wasm");
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).web(true)?.typescript(true).omit_default_module_path(true);
    bindgen.remove_name_section(true).remove_producers_section(true).generate(&runtime)?;
    // The types serve only to check the page's scripts.
    fs::rename(runtime.join("choreograph.d.ts"), build.join("choreograph.d.ts"))?;
    fs::remove_file(runtime.join("choreograph_bg.wasm.d.ts"))?;
    // This is for servers that compress nothing. Some treat a name that ends in `.gz` in a way of their own.
    let mut packed = GzEncoder::new(File::create(runtime.join("choreograph_bg.gzipped"))?, Compression::best());
    io::copy(&mut File::open(runtime.join("choreograph_bg.wasm"))?, &mut packed)?;
    packed.finish()?;
    for entry in here.join("page").read_dir()? {
        let entry = entry?;
        fs::copy(entry.path(), runtime.join(entry.file_name()))?;
    }
    fs::copy(root.join("LICENSE"), runtime.join("LICENSE.txt"))?;
    fs::write(runtime.join("version.txt"), env!("CARGO_PKG_VERSION"))?;
    println!("built {}", runtime.display());
    Ok(())
}

fn compile(root: &Path, build: &Path) -> Result<(), Box<dyn Error>> {
    let options = "rustc --locked --lib --crate-type cdylib --profile browser --no-default-features --features browser";
    let mut cargo = Command::new("cargo");
    cargo.current_dir(root).args(options.split(' ')).args(["--target", TARGET, "--target-dir"]).arg(build);
    cargo.args(["--", &format!("-Clink-arg=-zstack-size={STACK_BYTES}")]);
    // Optimising for size would leave loops without SIMD. This keeps those, and inlines as little as that does.
    cargo.arg("-Cllvm-args=-inlinedefault-threshold=25 -inlinehint-threshold=150 -unroll-threshold=40");
    cargo.env("CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS", "-Ctarget-feature=+simd128");
    let failure = format!("the runtime did not compile; if the target is missing, run `rustup target add {TARGET}`");
    cargo.status()?.success().then_some(()).ok_or(failure.into())
}
