//! `choreograph render`.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};

use super::scene_args::SceneArgs;
use super::simulate::write_json;
use super::{Failure, Outcome};
use crate::diagnostic::Problem;
use crate::export::{Export, Format, Screenshots};
use crate::playback::{Outputs, Plan, Playback, Stats};

#[derive(clap::Args)]
pub struct Args {
    /// Scene files; by default those that the cue file names
    #[arg(required_unless_present = "cues")]
    files: Vec<PathBuf>,
    /// A .png of the last frame, or the whole run as .gif, .mp4 (through ffmpeg) or .wav
    #[arg(short, long, value_name = "FILE", value_parser = result_path)]
    out: PathBuf,
    /// A cue file or recording to play
    #[arg(long, value_name = "FILE")]
    cues: Option<PathBuf>,
    /// The last frame to run [default: 1 for a .png; else the last cue's, or 60]
    #[arg(long, value_name = "N")]
    frames: Option<u64>,
    /// Pictures a second in a film [default: 60, or 30 for a .gif]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=60))]
    fps: Option<u32>,
    /// Write the time of each stage, and what the last picture asked of the graphics card, as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Write the scene's logs and screenshots here; without it, none are written
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    scene: SceneArgs,
}

fn result_path(written: &str) -> Result<PathBuf, Problem> {
    Format::of(written.as_ref()).map(|_| written.into())
}

pub fn run(args: Args) -> Outcome {
    static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
    let (start, format) = (Instant::now(), Format::of(&args.out)?);
    if args.fps.is_some() && matches!(format, Format::Png | Format::Wav) {
        Problem::new("`--fps` has no effect but on a film").hint("leave it out").warning(None).print();
    }
    let mut playback = Playback::open(Plan::new(args.scene.with_files(args.files), args.cues.as_deref())?)?;
    let (load_time, mut stats) = (start.elapsed(), Stats::default());
    args.stats.iter().chain([&args.out]).try_for_each(|path| playback.check_overwriting(path))?;
    playback.print_diagnostics();
    let last_frame = playback.last_frame(args.frames.or((format == Format::Png).then_some(1)));
    let _ = ctrlc::set_handler(|| IS_INTERRUPTED.store(true, Ordering::Relaxed));
    let mut export = Export::begin(&args.out, &playback.world, args.fps)?;
    let (mut outputs, mut screenshots) = (args.output.map(Outputs::new), Screenshots::default());
    let style =
        ProgressStyle::with_template("{wide_bar} frame {pos} of {len}, {eta} left").expect("the template is sound");
    let progress = ProgressBar::new(last_frame).with_style(style);

    let go_on = || match IS_INTERRUPTED.load(Ordering::Relaxed) {
        true => Err(Problem::new(format!("interrupted, so `{}` is not written", args.out.display()))),
        false => Ok(()),
    };
    let mut frames_seen = 0;
    let played = playback.play_through(Some(last_frame), &mut stats, |playback| {
        if std::mem::replace(&mut frames_seen, playback.frames_run) != playback.frames_run {
            export.add_frame(&mut playback.world)?;
        }
        if let Some(outputs) = &mut outputs {
            outputs.write(&playback.effects);
            screenshots.note(&playback.effects);
            let size = playback.world.state().window_size();
            match &mut export.renderer {
                Some(renderer) => screenshots.save(outputs, || Ok(renderer.picture(&mut playback.world, size, 1)?.0)),
                None => screenshots.save_without_a_display(outputs, &mut playback.world),
            }
        }
        playback.diagnostics.extend(export.take_warnings());
        if playback.has_diagnostics() {
            progress.suspend(|| playback.print_diagnostics());
        }
        progress.set_position(playback.frames_run - 1);
        go_on()
    });
    // Ctrl-C reaches ffmpeg too, which may well end first.
    let finished =
        played.and_then(|()| export.finish(&mut playback.world)).map_err(|problem| go_on().err().unwrap_or(problem));
    progress.finish_and_clear();
    screenshots.finish();
    export.take_warnings().iter().for_each(|warning| warning.print());
    finished?;

    let mut json = stats.to_json(load_time, playback.world.state().node_count());
    (json["draw_calls"], json["uploaded_bytes"]) = (export.work.draw_calls.into(), export.work.uploaded_bytes.into());
    args.stats.map_or(Ok(()), |path| write_json(&path, &json))?;
    Failure::unless(!playback.has_failed)
}
