//! Saves a run so far as a cue file. The file is then played on the scene as it is on the disk, and expects what that
//! gives, so it passes even if the scene was edited on the way.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use crate::cues::write;
use crate::diagnostic::{Problem, Result, quoted};
use crate::playback::{LoadPlan, Overrides, Playback, cannot_write};
use crate::scene::Setup;
use crate::value::{Input, Text, Value};
use crate::world::NodeId;

/// A node's address, the name of a property, and the value that is shown.
pub type Chosen = (Text, Text, Value);

/// Starts on a test up to the frame that is shown. The thread gives what to tell the user.
pub fn save(playback: &Playback, chosen: Vec<Chosen>) -> Result<JoinHandle<Result<String>>> {
    let history = playback.history().filter(|history| history.earliest() == 0).ok_or_else(|| {
        Problem::new("the timeline no longer reaches the start").hint("restart, or give `--history` more megabytes")
    })?;
    let (frame, setup) = (playback.world.state().frame(), playback.setup());
    let folder = setup.files.last().and_then(|main| main.parent()).unwrap_or(Path::new(""));
    let files = setup.files.iter().map(|file| seen_from(folder, file)).collect();
    let mut text = write::head(&Setup { files, ..setup.clone() }, &[], playback.hub.is_remote());
    for (at, inputs) in history.inputs_from(0).take_while(|(at, _)| *at <= frame) {
        // Late pictures are a fact of this machine, and would only clutter a test.
        let kept = inputs.iter().filter(|input| !matches!(input, Input::LateFrames(_)));
        text += &write::lines(at, &kept.map(write::input).collect::<Vec<_>>());
    }
    let (path, file) = new_file(folder, &setup.name())?;
    Ok(std::thread::spawn(move || {
        finish(&path, file, &text, frame, &chosen).inspect_err(|_| _ = std::fs::remove_file(&path))
    }))
}

fn seen_from(folder: &Path, file: &Path) -> PathBuf {
    let within = file.strip_prefix(folder).map(Path::to_owned);
    within.or_else(|_| std::path::absolute(file)).unwrap_or_else(|_| file.into())
}

fn new_file(folder: &Path, name: &str) -> Result<(PathBuf, File)> {
    let names = (1_u64..).map(|number| folder.join(format!("{name}-test-{number}.cues")));
    let path = names.into_iter().find(|path| path.symlink_metadata().is_err()).unwrap_or_default();
    File::create_new(&path).map_err(|error| cannot_write(&path, &error)).map(|file| (path, file))
}

fn finish(path: &Path, mut file: File, inputs: &str, frame: u64, chosen: &[Chosen]) -> Result<String> {
    let failed = |error: io::Error| cannot_write(path, &error);
    file.write_all(inputs.as_bytes()).map_err(failed)?;
    let playback = crate::stack::with_deep_stack(|| play(path, frame))?;
    let state = playback.world.state();
    let (mut said, mut expectations) = (format!("Saved {}.", path.display()), Vec::new());
    for (node, name, shown) in chosen {
        let read = |id| state.inspected_value(id, name);
        let (found, label) = (state.find(node, NodeId::ROOT).and_then(read), quoted(format!("{node}:{name}")));
        expectations.extend(found.iter().map(|value| write::expectation(node, name, value)));
        match found {
            Some(value) if value.to_text() == shown.to_text() => {}
            Some(value) => {
                said += &format!(" Played from the start, the saved scene gives {label} = {}.", quoted(value))
            }
            None => said += &format!(" Played from the start, the saved scene has no {label}."),
        }
    }
    if expectations.is_empty() {
        return Err(Problem::new("played from the start, the saved scene has none of the chosen values"));
    }
    file.write_all(write::lines(frame, &expectations).as_bytes()).map_err(failed).map(|()| said)
}

fn play(path: &Path, last_frame: u64) -> Result<Playback> {
    let mut playback = LoadPlan::new(Overrides::default(), Some(path)).and_then(Playback::open).map_err(|all| {
        let first = all.iter().find(|it| it.is_error()).map(|error| error.summary());
        Problem::new(format!("the scene on the disk does not load: {}", first.unwrap_or_default()))
    })?;
    while playback.frames_run <= last_frame && !playback.has_exited {
        let input = playback.take_cued();
        playback.step(input, |_| {});
    }
    match playback.has_exited || playback.has_failed {
        true => Err(Problem::new("played from the start, the saved scene ends or fails before this frame")),
        false => Ok(playback),
    }
}
