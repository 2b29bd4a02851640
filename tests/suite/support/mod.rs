//! What the tests share. Nothing here sleeps for a fixed time: it waits on conditions.

#[cfg(windows)]
mod console;
#[cfg(target_os = "linux")]
mod desktop;
mod folder;
mod live;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::coverage::mutation::Mutation;
#[cfg(target_os = "linux")]
pub use desktop::{Desktop, Picture, XServer};
pub use folder::{Folder, Output};
pub use live::{Live, Peer, Process, message, osc};

/// In a window of 800 by 800, this shows the point (x, y, 0) at the pixel (400 + 40x, 400 - 40y).
pub const CAMERA: &str = r#"<viewpoint position="0 0 10" look_at="0 0 0" fov="90"/>"#;

/// How long a test waits for something to happen. Under a mutation it is expected to wait in vain.
fn timeout() -> Duration {
    Duration::from_secs(if Mutation::current().is_some() { 10 } else { 60 })
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The files with this extension in a folder of the repository and below it, in order.
pub fn files_below(folder: &str, extension: &str) -> Vec<PathBuf> {
    let mut files = all_files_below(&in_repository(folder));
    files.retain(|path| path.extension().is_some_and(|it| it == extension));
    files.sort();
    files
}

fn all_files_below(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.into()];
    }
    path.read_dir().unwrap().flat_map(|entry| all_files_below(&entry.unwrap().path())).collect()
}

/// Whether a scene or case of the repository needs ffmpeg.
pub fn plays_video(path: &Path) -> bool {
    path.with_extension("").ends_with("scenes/pieces/performance")
}

/// The interpreter that `tests/tools/build.rs` checks for its packages.
pub fn python() -> String {
    std::env::var("PYTHON").unwrap_or("python3".into())
}

/// A folder whose `scene.xml` has this content.
pub fn with_scene(content: &str) -> Folder {
    Folder::with(&[("scene.xml", &format!("<scene>{content}</scene>"))])
}

/// Asserts that the cues hold for a scene with this content. It may warn only if the cues expect it to.
#[track_caller]
pub fn passes(content: &str, cues: &str) {
    passes_with(&[], content, cues);
}

#[track_caller]
pub fn passes_with(files: &[(&str, &str)], content: &str, cues: &str) {
    let folder = Folder::with(files);
    folder.write("scene.xml", format!("<scene>{CAMERA}\n{content}</scene>"));
    folder.write("scene.cues", format!("size 800 800\n{cues}\n"));
    let output = folder.run("simulate --quiet --cues scene.cues");
    assert!(cues.contains("expect warned") || output.stderr.is_empty(), "{}", output.stderr);
    output.succeeds();
}

/// Asserts that the cues hold for this whole scene, and that they fail without any one of `attributes`, which are
/// separated by spaces. Each name means the first attribute of that name, whose value must be in single quotes.
#[track_caller]
pub fn hangs_on(attributes: &str, scene: &str, cues: &str) {
    // A test may try hundreds of scenes, of which a mutation changes only a few.
    if Mutation::current().is_some_and(|mutation| mutation.apply(scene).is_none()) {
        return;
    }
    let folder = Folder::with(&[("scene.cues", &format!("size 800 800\n{cues}\n"))]);
    let run = |scene: &str| {
        folder.write("scene.xml", scene);
        folder.run("simulate --quiet --cues scene.cues")
    };
    let Output { status, stderr, .. } = run(scene);
    assert!(status == Some(0) && (cues.contains("expect warned") || stderr.is_empty()), "{scene}\n{stderr}");
    // A second change on top of a mutation could fail for reasons of its own.
    for name in attributes.split(' ').filter(|_| Mutation::current().is_none()) {
        let (before, value) = scene.split_once(&format!(" {name}='")).expect("the scene has the attribute");
        let Output { status, stderr, .. } = run(&format!("{before}{}", value.split_once('\'').unwrap().1));
        assert!(status == Some(1) && stderr.contains("scene.cues:"), "no cue needs `{name}` in {scene}\n{stderr}");
    }
}

#[track_caller]
pub fn wait_for<T>(what: &str, mut condition: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + timeout();
    loop {
        match condition() {
            Some(found) => return found,
            None => assert!(Instant::now() < deadline, "gave up waiting for {what}"),
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A VC command that runs these elementary actions, each as its own `<action>`, on a key.
pub fn on_key(key: &str, actions: &[&str]) -> String {
    let actions: String = actions.iter().map(|action| format!("<action>{action}</action>")).collect();
    format!(r#"<script><command><trigger type="keystroke" value="{key}"/>{actions}</command></script>"#)
}
