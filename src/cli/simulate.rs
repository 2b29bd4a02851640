//! `choreograph simulate`.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::scene_args::SceneArgs;
use super::{Failure, Outcome, written_to_stdout};
use crate::cues::trace;
use crate::export::Screenshots;
use crate::playback::{Outputs, Plan, Playback, Stats, cannot_write};

#[derive(clap::Args)]
pub struct Args {
    /// Scene files; by default those that the cue file names
    #[arg(required_unless_present = "cues")]
    files: Vec<PathBuf>,
    /// A cue file or recording to play
    #[arg(long, value_name = "FILE")]
    cues: Option<PathBuf>,
    /// The last frame to run [default: the last cue's, or else 60]
    #[arg(long, value_name = "N")]
    frames: Option<u64>,
    /// Print no trace
    #[arg(long)]
    quiet: bool,
    /// Write every named node's attributes and variables at the end, as JSON; `-` is standard output
    #[arg(long, value_name = "FILE")]
    dump: Option<PathBuf>,
    /// Write the time that loading and each stage took, as JSON; `-` is standard output
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Write the scene's logs and screenshots here; without it, none are written
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    scene: SceneArgs,
}

pub fn run(args: Args) -> Outcome {
    let plan = Plan::new(args.scene.with_files(args.files), args.cues.as_deref())?;
    let start = Instant::now();
    let mut playback = Playback::open(plan)?;
    [&args.dump, &args.stats].into_iter().flatten().try_for_each(|path| playback.check_overwriting(path))?;
    let (load_time, mut stats) = (start.elapsed(), Stats::default());
    let (mut out, mut outputs) = (BufWriter::new(std::io::stdout().lock()), args.output.map(Outputs::new));
    let mut screenshots = Screenshots::default();
    let written = playback.play_through(args.frames, &mut stats, |playback| {
        if let Some(outputs) = &mut outputs {
            outputs.write(&playback.effects);
            screenshots.note(&playback.effects);
            screenshots.save_without_a_display(outputs, &mut playback.world);
        }
        playback.print_diagnostics();
        if args.quiet { Ok(()) } else { trace::write_all(playback.world.state().frame, &playback.effects, &mut out) }
    });
    screenshots.finish();
    written_to_stdout(written.and_then(|()| out.flush()))?;
    let state = playback.world.state();
    args.dump.map_or(Ok(()), |path| write_json(&path, &trace::dump(&state)))?;
    args.stats.map_or(Ok(()), |path| write_json(&path, &stats.to_json(load_time, state.node_count())))?;
    Failure::unless(!playback.has_failed)
}

pub fn write_json(path: &Path, json: &serde_json::Value) -> Outcome {
    if path == Path::new("-") {
        return super::print(format_args!("{json:#}\n"));
    }
    Ok(std::fs::write(path, format!("{json:#}\n")).map_err(|error| cannot_write(path, &error))?)
}
