//! Finds the built runtime: the WebAssembly, and the page that runs it.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Problem, Result};

const VARIABLE: &str = "CHOREOGRAPH_RUNTIME";
const HOW_TO_BUILD: &str =
    "run `cargo build-browser` in choreograph's source, and give `--runtime` its `target/browser-runtime`";

pub struct Runtime {
    pub(super) folder: PathBuf,
}

impl Runtime {
    /// With no folder given, it looks beside the program as the Python package has it, and then as Cargo has it.
    pub fn find(given: Option<PathBuf>) -> Result<Self> {
        let beside = || {
            let program = crate::program::path().ok()?;
            let mut places = program.ancestors().skip(1).take(2).map(|folder| folder.join("browser-runtime"));
            places.find(|place| version_in(place).is_some())
        };
        let folder =
            given.or_else(|| std::env::var_os(VARIABLE).filter(|it| !it.is_empty()).map(Into::into)).or_else(beside);
        let folder =
            folder.ok_or_else(|| Problem::new("the runtime for browsers has not been built").hint(HOW_TO_BUILD))?;
        let (own, shown) = (env!("CARGO_PKG_VERSION"), folder.display());
        let fault = match version_in(&folder) {
            Some(version) if version == own => return Ok(Self { folder }),
            Some(version) => format!("the runtime in `{shown}` is of choreograph {version}, and this is {own}"),
            None => format!("there is no runtime for browsers in `{shown}`"),
        };
        Err(Problem::new(fault).hint(HOW_TO_BUILD))
    }

    /// The size of the WebAssembly before it is compressed.
    pub(super) fn module_bytes(&self) -> u64 {
        self.folder.join("choreograph_bg.wasm").metadata().map_or(0, |it| it.len())
    }
}

fn version_in(folder: &Path) -> Option<String> {
    std::fs::read_to_string(folder.join("version.txt")).ok().map(|text| text.trim().into())
}
