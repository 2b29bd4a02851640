//! Finds the file that holds this program's code. Under Python that is a library, and not the process's executable.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;

static LIBRARY: OnceLock<PathBuf> = OnceLock::new();

pub fn set_library(path: PathBuf) {
    _ = LIBRARY.set(path);
}

pub fn path() -> io::Result<PathBuf> {
    LIBRARY.get().cloned().map_or_else(std::env::current_exe, Ok)
}

pub fn open() -> io::Result<File> {
    // This name still gives the running program after its file has been replaced.
    let running = LIBRARY.get().is_none().then(|| File::open("/proc/self/exe").ok()).flatten();
    running.map_or_else(|| File::open(path()?), Ok)
}
