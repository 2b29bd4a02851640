//! What Virtual Choreographer does, with and without its dialect.

mod cameras;
mod curves;
mod dialect;
mod logic;
mod old_shows;
mod passes;
mod show;
mod surfaces;

use crate::pictures::Shot;
use crate::support::{CAMERA, Folder, passes};

#[track_caller]
fn passes_as_vc(content: &str, cues: &str) {
    passes(content, &format!("dialect vc\n{cues}"));
}

/// Renders a scene in the dialect, and returns the picture and the warnings.
fn draw_with(folder: &Folder, content: &str, frames: u32) -> (Shot, String) {
    folder.write("scene.xml", format!("<scene dialect='vc'>{CAMERA}\n{content}</scene>"));
    let output = folder.run(&format!("render scene.xml -o shot.png --size 200x200 --frames {frames}"));
    assert_eq!(output.status, Some(0), "{}", output.stderr);
    (Shot(folder.picture("shot.png")), output.stderr)
}

#[track_caller]
fn draw(folder: &Folder, content: &str, frames: u32) -> Shot {
    let (shot, warnings) = draw_with(folder, content, frames);
    assert_eq!(warnings, "");
    shot
}
