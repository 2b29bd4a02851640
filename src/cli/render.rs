//! `choreograph render`.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use indicatif::{ProgressBar, ProgressStyle};

use super::Outcome;
use super::batch::{Batch, BatchArgs};
use super::scene_args::starting_frame;
use super::signals::catch_interrupts;
use crate::cues::frame_of;
use crate::diagnostic::Problem;
use crate::export::{Export, Format};
use crate::render::Layout;
use crate::value::Text;

#[derive(clap::Args)]
pub struct Args {
    /// A .png of the last frame, or the whole run as .gif, .mp4 (through ffmpeg) or .wav
    #[arg(short, long, value_name = "FILE", value_parser = result_path)]
    out: PathBuf,
    /// The last frame to run [default: 1 for a .png; else the last cue's, or 60]
    #[arg(long, value_name = "N")]
    frames: Option<u64>,
    /// Start the film or sound at this frame, or at a time such as 90s
    #[arg(long, value_name = "TIME", value_parser = frame_of)]
    from: Option<u64>,
    /// Pictures a second in a film [default: 60, or 30 for a .gif]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=60))]
    fps: Option<u32>,
    /// Draw only this screen
    #[arg(long, value_name = "ID")]
    screen: Option<Text>,
    #[command(flatten)]
    batch: BatchArgs,
}

fn result_path(written: &str) -> Result<PathBuf, Problem> {
    Format::of(written.as_ref()).map(|_| written.into())
}

pub fn run(args: Args) -> Outcome {
    let format = Format::of(&args.out)?;
    if args.fps.is_some() && matches!(format, Format::Png | Format::Wav) {
        Problem::new("`--fps` has no effect but on a film").hint("leave it out").warning(None).print();
    }
    let mut batch = Batch::open(args.batch, Some(&args.out))?;
    batch.playback.print_diagnostics();
    let last_frame = batch.playback.last_frame(args.frames.or((format == Format::Png).then(|| args.from.unwrap_or(1))));
    let first_frame = starting_frame(args.from, last_frame)?;
    let is_interrupted = catch_interrupts();
    let layout = Layout::showing(args.screen, &batch.playback.world.state())?;
    let mut export = Export::begin(&args.out, &batch.playback.world, args.fps)?;
    if let Some(renderer) = &mut export.renderer {
        renderer.layout = layout;
    }
    let style =
        ProgressStyle::with_template("{wide_bar} frame {pos} of {len}, {eta} left").expect("the template is sound");
    let progress = ProgressBar::new(last_frame).with_style(style);

    let go_on = || match is_interrupted.load(Ordering::Relaxed) {
        true => Err(Problem::new(format!("interrupted, so `{}` is not written", args.out.display()))),
        false => Ok(()),
    };
    let mut frames_seen = 0;
    let played = batch.play(first_frame, Some(last_frame), |playback, output| {
        if std::mem::replace(&mut frames_seen, playback.frames_run) != playback.frames_run {
            let take = if playback.frames_run > first_frame { Export::add_frame } else { Export::pass_over_frame };
            take(&mut export, &playback.world)?;
        }
        if let Some(output) = output {
            let size = playback.world.state().window_size();
            output.take_screenshots(&playback.world, export.renderer.as_mut().map(|renderer| (renderer, size)));
        }
        playback.diagnostics.extend(export.take_warnings());
        if playback.has_diagnostics() {
            progress.suspend(|| playback.print_diagnostics());
        }
        progress.set_position(playback.frames_run - 1);
        go_on()
    });
    // Ctrl-C also ends ffmpeg. The interruption is reported then, and not the failure of ffmpeg.
    let finished =
        played.and_then(|()| export.finish(&batch.playback.world)).map_err(|problem| go_on().err().unwrap_or(problem));
    progress.finish_and_clear();
    export.take_warnings().iter().for_each(|warning| warning.print());
    finished?;
    batch
        .finish(&[("draw_calls", export.work.draw_calls.into()), ("uploaded_bytes", export.work.uploaded_bytes.into())])
}
