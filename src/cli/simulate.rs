//! `choreograph simulate`.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use super::batch::{Batch, BatchArgs, write_json};
use super::{Outcome, written_to_stdout};
use crate::cues::trace;

#[derive(clap::Args)]
pub struct Args {
    /// The last frame to run [default: the last cue's, or else 60]
    #[arg(long, value_name = "N")]
    frames: Option<u64>,
    /// Print no trace
    #[arg(long)]
    quiet: bool,
    /// Write every named node's attributes and variables at the end, as JSON; `-` is standard output
    #[arg(long, value_name = "FILE")]
    dump: Option<PathBuf>,
    #[command(flatten)]
    batch: BatchArgs,
}

pub fn run(args: Args) -> Outcome {
    let mut batch = Batch::open(args.batch, args.dump.as_deref())?;
    let mut out = BufWriter::new(std::io::stdout().lock());
    let written = batch.play(0, args.frames, |playback, output| {
        if let Some(output) = output {
            output.take_screenshots(&playback.world, None);
        }
        playback.print_diagnostics();
        if args.quiet { Ok(()) } else { trace::write_all(playback.world.state().frame(), &playback.effects, &mut out) }
    });
    written_to_stdout(written.and_then(|()| out.flush()))?;
    args.dump.map_or(Ok(()), |path| write_json(&path, &trace::dump(&batch.playback.world.state())))?;
    batch.finish(&[])
}
