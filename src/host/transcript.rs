//! What a run prints, and its trace. Neither ever waits for a reader.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::spool::{Spool, warn_of_dropped};
use super::write_errors::{is_disk_full, warn_of_write};
use crate::cues::trace;
use crate::diagnostic::{Problem, Result, print_line};
use crate::playback::cannot_write;
use crate::world::Effect;

const STDOUT: &str = "standard output";
const NO_TRACE: &str = "the scene goes on without a trace";

pub struct Transcript {
    /// The trace ends at its first failed write, since a trace with a gap that nobody is told of would mislead.
    trace: Option<Sink>,
    /// The scene's prints are not shown while the trace goes to standard output.
    prints: Option<Sink>,
    has_failed_to_print: bool,
}

enum Sink {
    /// A file is written at once, so that a kill loses nothing.
    File(PathBuf, Box<dyn Write>),
    Pipe(PathBuf, Spool),
}

impl Sink {
    fn standard_output() -> Self {
        match Path::new("/dev/stdout").is_file() {
            true => Self::File(STDOUT.into(), Box::new(io::stdout())),
            false => Self::Pipe(STDOUT.into(), Spool::start(|| Ok(io::stdout()))),
        }
    }

    fn open(path: &Path) -> io::Result<Self> {
        if path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
            let pipe = path.to_owned();
            return Ok(Self::Pipe(path.into(), Spool::start(|| File::create(pipe))));
        }
        File::create(path).map(|file| Self::File(path.into(), Box::new(file)))
    }

    fn name(&self) -> &Path {
        let (Self::File(name, _) | Self::Pipe(name, _)) = self;
        name
    }

    /// A pipe's error is that of an earlier write.
    fn write(&mut self, lines: &[u8]) -> io::Result<()> {
        let (name, spool) = match self {
            Self::File(_, file) => return file.write_all(lines),
            Self::Pipe(name, spool) => (name.display(), spool),
        };
        spool.take_gap().into_iter().for_each(|lines| warn_of_dropped(&name.to_string(), lines));
        if spool.send(lines) {
            let problem = Problem::new(format!("{name} is not being read"));
            problem.hint("the scene goes on, and lines are dropped and counted").warning(None).print();
        }
        spool.take_error().map_or(Ok(()), Err)
    }

    fn finish(&self) -> io::Result<()> {
        let Self::Pipe(name, spool) = self else { return Ok(()) };
        match (spool.finish(), spool.take_error()) {
            (_, Some(error)) => return Err(error),
            (0, None) => {}
            (lines, None) => warn_of_dropped(&name.display().to_string(), lines),
        }
        Ok(())
    }
}

impl Transcript {
    /// A `trace` path of `-` means standard output.
    pub fn open(trace: Option<PathBuf>) -> Result<Self> {
        let prints = (trace.as_deref() != Some(Path::new("-"))).then(Sink::standard_output);
        let trace = match trace {
            None => None,
            Some(_) if prints.is_none() => Some(Sink::standard_output()),
            Some(path) => match Sink::open(&path) {
                Ok(sink) => Some(sink),
                Err(error) if is_disk_full(&error) => {
                    warn_of_write(&path, &error, NO_TRACE);
                    None
                }
                Err(error) => return Err(cannot_write(&path, &error)),
            },
        };
        Ok(Self { trace, prints, has_failed_to_print: false })
    }

    pub fn write(&mut self, frame: u64, effects: &[Effect]) {
        let mut printed = String::new();
        for effect in effects {
            match effect {
                Effect::Console(_, text) if self.prints.is_some() => printed.extend([text, "\n"]),
                Effect::Reload { succeeded: true } => print_line("reloaded"),
                Effect::Reload { succeeded: false } => print_line("reload failed; the last good scene goes on"),
                _ => {}
            }
        }
        let mut traced = Vec::new();
        if self.trace.is_some() {
            trace::write_all(frame, effects, &mut traced).expect("writing to memory cannot fail");
        }
        self.on_both(|sink| sink.write(printed.as_bytes()), |sink| sink.write(&traced));
    }

    pub fn finish(&mut self) {
        self.on_both(|sink| sink.finish(), |sink| sink.finish());
        (self.prints, self.trace) = (None, None);
    }

    fn on_both(
        &mut self,
        print: impl FnOnce(&mut Sink) -> io::Result<()>,
        trace: impl FnOnce(&mut Sink) -> io::Result<()>,
    ) {
        if let Some(Err(error)) = self.prints.as_mut().map(print)
            && !std::mem::replace(&mut self.has_failed_to_print, true)
        {
            warn_of_write(Path::new(STDOUT), &error, "the scene goes on, and what it prints meanwhile is lost");
        }
        self.trace
            .take_if(|sink| trace(sink).inspect_err(|error| warn_of_write(sink.name(), error, NO_TRACE)).is_err());
    }
}
