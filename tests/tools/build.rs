//! Looks for the outside tools that tests use. With `CI` set, none counts as missing, so a test that lacks one fails.
//! With `WITHOUT_TOOLS` set, all do. That is for tests that are built here to run on another system.

use std::env;
use std::ffi::c_void;
use std::path::Path;
use std::process::Command;
use std::ptr::null_mut;

use libloading::Library;

type Probe = fn() -> bool;

const TOOLS: [(&str, Probe); 20] = [
    ("alsa", || Path::new("/usr/share/alsa/alsa.conf").exists()),
    ("cc", || succeeds("cc", &["--version"])),
    ("egl", || has_open_gl_without_a_display().unwrap_or(false)),
    ("ffmpeg", || succeeds("ffmpeg", &["-version"]) && succeeds("ffprobe", &["-version"])),
    ("jack", || succeeds("jackd", &["--version"]) && python_has("jack")),
    ("neovim", || succeeds("nvim", &["--clean", "--headless", "+if has('nvim-0.11') | quit | else | cquit | endif"])),
    ("noto", || {
        let files = ["truetype/noto/NotoSansArabic-Regular.ttf", "opentype/noto/NotoSansCJK-Regular.ttc"];
        files.iter().all(|file| Path::new("/usr/share/fonts").join(file).exists())
    }),
    ("ola", || succeeds("olad", &["--version"]) && has_namespaces()),
    ("openbox", || succeeds("openbox", &["--version"])),
    ("prlimit", || succeeds("prlimit", &["--version"])),
    ("pure_data", || succeeds("pd", &["-version"])),
    ("python_osc", || python_has("pythonosc")),
    ("python_oscquery", || python_has("pythonoscquery") && has_namespaces()),
    ("redis", || succeeds("redis-server", &["--version"])),
    ("supercollider", || succeeds("sclang", &["-v"])),
    ("taskset", || succeeds("taskset", &["--version"])),
    ("weston", || succeeds("weston", &["--version"])),
    ("xclip", || succeeds("which", &["xclip", "setxkbmap"])),
    ("xmllint", || succeeds("xmllint", &["--version"])),
    ("xvfb", || succeeds("which", &["Xvfb", "xdotool", "xrandr", "xrdb", "xwd"])),
];

fn main() {
    let [is_ci, has_none] = ["CI", "WITHOUT_TOOLS"].map(|name| env::var_os(name).is_some());
    let missing: Vec<_> =
        TOOLS.iter().filter(|(_, is_there)| has_none || !is_ci && !is_there()).map(|(name, _)| *name).collect();
    println!("cargo::rustc-env=ALL_TOOLS={}", TOOLS.map(|(name, _)| name).join(" "));
    println!("cargo::rustc-env=MISSING_TOOLS={}", missing.join(" "));
    println!("cargo::rerun-if-env-changed=CI");
    println!("cargo::rerun-if-env-changed=PYTHON");
    println!("cargo::rerun-if-env-changed=WITHOUT_TOOLS");
    if !missing.is_empty() && !has_none {
        // Installing a program changes a folder on the PATH, and installing a library changes the linker's cache.
        let folders = env::var_os("PATH").unwrap_or_default();
        for path in env::split_paths(&folders).chain(["/etc/ld.so.cache".into()]) {
            // Cargo would run this on every build if it were told to watch a path that does not exist.
            if path.is_absolute() && path.exists() && !cfg!(windows) {
                println!("cargo::rerun-if-changed={}", path.display());
            }
        }
    }
}

fn python_has(module: &str) -> bool {
    succeeds(&env::var("PYTHON").unwrap_or("python3".into()), &["-c", &format!("import {module}")])
}

fn has_namespaces() -> bool {
    succeeds("unshare", &["--map-root-user", "--net", "ip", "link"])
}

fn succeeds(program: &str, arguments: &[&str]) -> bool {
    // SuperCollider's Qt needs these to start with no display, and as root.
    let qt = [("QT_QPA_PLATFORM", "offscreen"), ("QTWEBENGINE_DISABLE_SANDBOX", "1")];
    Command::new(program).args(arguments).envs(qt).output().is_ok_and(|output| output.status.success())
}

/// Tries to make an OpenGL 3.3 context through EGL, as `choreograph render` does.
fn has_open_gl_without_a_display() -> Result<bool, libloading::Error> {
    type Pointer = *mut c_void;
    const SURFACELESS_PLATFORM: u32 = 0x31DD;
    const OPENGL_API: u32 = 0x30A2;
    /// `EGL_CONTEXT_MAJOR_VERSION` and `EGL_CONTEXT_MINOR_VERSION` with their values, then `EGL_NONE`.
    const VERSION: [i32; 5] = [0x3098, 3, 0x30FB, 3, 0x3038];
    // SAFETY: these are EGL's documented signatures. The library is never unloaded, since its drivers may start threads.
    unsafe {
        let egl = Box::leak(Box::new(Library::new("libEGL.so.1")?));
        let get_display = egl.get::<extern "C" fn(u32, Pointer, Pointer) -> Pointer>(b"eglGetPlatformDisplay")?;
        let initialize = egl.get::<extern "C" fn(Pointer, Pointer, Pointer) -> u32>(b"eglInitialize")?;
        let bind_api = egl.get::<extern "C" fn(u32) -> u32>(b"eglBindAPI")?;
        let create = egl.get::<extern "C" fn(Pointer, Pointer, Pointer, &[i32; 5]) -> Pointer>(b"eglCreateContext")?;
        let display = get_display(SURFACELESS_PLATFORM, null_mut(), null_mut());
        Ok(initialize(display, null_mut(), null_mut()) != 0
            && bind_api(OPENGL_API) != 0
            && !create(display, null_mut(), null_mut(), &VERSION).is_null())
    }
}
