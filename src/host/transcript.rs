//! What a run prints, and its trace.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::{is_disk_full, warn_of_write};
use crate::cues::trace;
use crate::diagnostic::Result;
use crate::playback::cannot_write;
use crate::world::Effect;

const STDOUT: &str = "standard output";
const NO_TRACE: &str = "the scene goes on without a trace";

pub struct Transcript {
    /// The trace ends at its first failed write, since a trace with a gap would mislead.
    trace: Option<(PathBuf, BufWriter<Box<dyn Write>>)>,
    /// Whether the scene's prints are shown. They are not while the trace goes to standard output.
    prints: bool,
    has_failed_to_print: bool,
}

impl Transcript {
    /// A `trace` path of `-` means standard output.
    pub fn open(trace: Option<PathBuf>) -> Result<Self> {
        let prints = trace.as_deref() != Some(Path::new("-"));
        let out: Option<(_, Box<dyn Write>)> = match trace {
            None => None,
            Some(_) if !prints => Some((STDOUT.into(), Box::new(io::stdout()))),
            Some(path) => match File::create(&path) {
                Ok(file) => Some((path, Box::new(file))),
                Err(error) if is_disk_full(&error) => {
                    warn_of_write(&path, &error, NO_TRACE);
                    None
                }
                Err(error) => return Err(cannot_write(&path, &error)),
            },
        };
        Ok(Self { trace: out.map(|(path, out)| (path, BufWriter::new(out))), prints, has_failed_to_print: false })
    }

    pub fn write(&mut self, frame: u64, effects: &[Effect]) {
        for effect in effects {
            match effect {
                Effect::Console(_, text) if self.prints => self.print(text),
                Effect::Reload { succeeded } => {
                    let news = if *succeeded { "reloaded" } else { "reload failed; the last good scene goes on" };
                    let _ = writeln!(io::stderr(), "{news}");
                }
                _ => {}
            }
        }
        self.trace.take_if(|(path, out)| {
            let written = trace::write_all(frame, effects, out).and_then(|()| out.flush());
            written.inspect_err(|error| warn_of_write(path, error, NO_TRACE)).is_err()
        });
    }

    fn print(&mut self, text: &str) {
        if let Err(error) = writeln!(io::stdout(), "{text}")
            && !std::mem::replace(&mut self.has_failed_to_print, true)
        {
            warn_of_write(Path::new(STDOUT), &error, "the scene goes on, and what it prints meanwhile is lost");
        }
    }
}
