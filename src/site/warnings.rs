//! Finds what a scene does that a browser cannot.

use std::sync::Arc;

use super::manifest::SiteFile;
use crate::diagnostic::{Diagnostic, Problem, quoted};
use crate::render::{Gl, Renderer};
use crate::scene::media::Media;
use crate::scene::{Duty, PartData, Protocol, Scene};

pub fn of(scene: &Arc<Scene>, files: &[SiteFile]) -> Vec<Diagnostic> {
    let problems = of_hosts(scene).chain(files.iter().filter_map(of_file));
    problems.map(|problem| problem.warning(None)).chain(of_nodes(scene)).chain(of_shaders(scene)).collect()
}

fn of_hosts(scene: &Scene) -> impl Iterator<Item = Problem> {
    const HINT: &str = "to reach other programs, export with `--hub`, and run a native copy in the same room";
    let hosts = scene.hosts.iter().map(|host| {
        let kind = match host.protocol {
            Protocol::Midi { .. } => "MIDI",
            Protocol::Serial { .. } => "serial ports",
            Protocol::Dmx(_) => "DMX",
            _ => "UDP",
        };
        Problem::new(format!("the page has no {kind}, so nothing passes to or from the host {}", quoted(&host.id)))
    });
    let port =
        scene.listen.map(|port| Problem::new(format!("the page has no UDP, so it does not listen on port {port}")));
    hosts.chain(port).map(|problem| problem.hint(HINT))
}

fn of_file(file: &SiteFile) -> Option<Problem> {
    let (name, megabytes) = (&file.name, file.bytes as f64 / 1e6);
    if let Some(character) = name.strip_prefix("<system font>/") {
        let problem = Problem::new(format!("a font of this machine ({megabytes:.1} MB) is published, for {character}"));
        return Some(problem.hint("check that its licence allows that, or name a font of your own with `font`"));
    }
    let is_playable = [".mp4", ".m4v", ".mov", ".webm"].iter().any(|ending| name.to_lowercase().ends_with(ending));
    (file.is_video && !is_playable).then(|| {
        Problem::new(format!("most browsers cannot play {}", quoted(name)))
            .hint("save it as MP4 with H.264, or as WebM")
    })
}

fn of_nodes(scene: &Scene) -> Vec<Diagnostic> {
    let mut found = Vec::<Diagnostic>::new();
    for node in scene.all_nodes() {
        let parts = node.parts.iter().filter_map(|part| match &part.data {
            PartData::Tracker(_) => Some(("the page has no UDP, so this tracker sees nobody", "use the pointer there")),
            PartData::Texture(source) if matches!(source.media, Media::Camera(_)) => {
                Some(("the page opens no camera", "use a video in its place"))
            }
            _ => None,
        });
        let has_microphone = matches!(node.duty(), Some(Duty::Listener(input)) if input.sound.is_none());
        let microphone =
            has_microphone.then_some(("the page opens no microphone", "follow a sound of the scene with `sound`"));
        for (message, hint) in parts.chain(microphone) {
            if found.iter().all(|known| known.problem.message != message) {
                found.push(Problem::new(message).hint(hint).warning(node.span.clone()));
            }
        }
    }
    found
}

fn of_shaders(scene: &Arc<Scene>) -> Vec<Diagnostic> {
    const HINT: &str = "browsers take GLSL ES 3.00, which never turns an `int` into a `float`: write `1.0` for `1`";
    let mut faults = match scene.has_shaders().then(Gl::like_a_browser) {
        Some(Ok(gl)) => Renderer::in_real_time(gl).check_shaders(scene),
        Some(Err(problem)) => return vec![problem.about("shaders are not checked").hint(HINT).warning(None)],
        None => Vec::new(),
    };
    for Diagnostic { problem, .. } in &mut faults {
        *problem = problem.clone().about("in a browser").hint(HINT);
    }
    faults
}
