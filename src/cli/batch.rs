//! What `simulate` and `render` share: a run with no clock, its output folder and its stats.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value as Json;

use super::scene_args::SceneArgs;
use super::{Failure, Outcome, print};
use crate::export::OutputFolder;
use crate::playback::{FrameStats, LoadPlan, Playback, cannot_write};

#[derive(clap::Args)]
pub struct BatchArgs {
    /// Scene files; by default those that the cue file names
    #[arg(required_unless_present = "cues")]
    files: Vec<PathBuf>,
    /// A cue file or recording to play
    #[arg(long, value_name = "FILE")]
    cues: Option<PathBuf>,
    /// Write what loading, each stage and any drawing took, as JSON; `-` is standard output
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Write the scene's logs and screenshots here; without it, none are written
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    scene: SceneArgs,
}

pub struct Batch {
    pub playback: Playback,
    output: Option<OutputFolder>,
    load_time: Duration,
    stats: FrameStats,
    stats_path: Option<PathBuf>,
}

impl Batch {
    /// `result` is the file that the command itself will write.
    pub fn open(args: BatchArgs, result: Option<&Path>) -> Result<Self, Failure> {
        let plan = LoadPlan::new(args.scene.with_files(args.files), args.cues.as_deref())?;
        let start = Instant::now();
        let playback = Playback::open(plan)?;
        let load_time = start.elapsed();
        let output = args.output.map(|folder| OutputFolder::new(folder, playback.plan().is_recording()));
        result.into_iter().chain(args.stats.as_deref()).try_for_each(|path| playback.check_not_an_input(path))?;
        Ok(Self { playback, output, load_time, stats: FrameStats::default(), stats_path: args.stats })
    }

    /// `after_frame` is given the output folder, if there is one, to take the frame's screenshots. Frames before
    /// `first_frame` write nothing there.
    pub fn play<E>(
        &mut self,
        first_frame: u64,
        last_frame: Option<u64>,
        mut after_frame: impl FnMut(&mut Playback, Option<&mut OutputFolder>) -> Result<(), E>,
    ) -> Result<(), E> {
        let played = self.playback.play_through(last_frame, &mut self.stats, |playback| {
            let mut output = self.output.as_mut().filter(|_| playback.frames_run > first_frame);
            output.iter_mut().for_each(|output| output.write(&playback.effects));
            after_frame(playback, output)
        });
        self.output.iter_mut().for_each(OutputFolder::finish);
        played
    }

    /// Writes the stats file, if one was asked for, with `counts` added to it.
    pub fn finish(self, counts: &[(&str, Json)]) -> Outcome {
        if let Some(path) = &self.stats_path {
            let mut json = self.stats.to_json(self.load_time, &self.playback);
            counts.iter().for_each(|(name, count)| json[*name] = count.clone());
            write_json(path, &json)?;
        }
        Failure::unless(!self.playback.has_failed)
    }
}

pub fn write_json(path: &Path, json: &Json) -> Outcome {
    if path == Path::new("-") {
        return print(format_args!("{json:#}\n"));
    }
    Ok(std::fs::write(path, format!("{json:#}\n")).map_err(|error| cannot_write(path, &error))?)
}
