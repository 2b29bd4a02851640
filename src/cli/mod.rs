//! The command line, with one file for each command. Results go to standard output and
//! diagnostics to standard error. Exit status: 0 done, 1 failed, 2 the command line is wrong.

mod batch;
mod check;
mod new;
mod render;
mod run;
mod scene_args;
mod send;
mod serve;
mod simulate;
mod test;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand, ValueEnum};

use crate::diagnostic::{Diagnostic, Problem};
use crate::scene::vocabulary::{manual, xsd};

/// Runs interactive 3D scenes written in XML.
#[derive(Parser)]
#[command(name = "choreograph", version, after_help = "`choreograph FILE…` is short for `choreograph run FILE…`.")]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a scene in real time, reloading it on save
    Run(run::Args),
    /// Run a scene as fast as possible, with no window or network, and print its trace
    Simulate(simulate::Args),
    /// Load a scene and report its errors and warnings
    Check(check::Args),
    /// Run every cue file under some paths, and check what they expect
    Test(test::Args),
    /// Draw a picture, or make a film or sound file, with no display
    Render(render::Args),
    /// Send one message: OSC if it starts with `/`, or else text
    Send(send::Args),
    /// Run a hub, where copies of a shared scene meet
    Serve(serve::Args),
    /// Make a folder with a starter scene and its test
    New(new::Args),
    /// Print the XML Schema of the scene language
    Schema {
        #[arg(long, default_value = "xsd")]
        format: SchemaFormat,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, ValueEnum)]
enum SchemaFormat {
    Xsd,
    /// The reference manual
    Markdown,
}

/// Why a command failed, unless it has said so itself.
struct Failure(Vec<Diagnostic>);

type Outcome = Result<(), Failure>;

impl Failure {
    fn unless(has_succeeded: bool) -> Outcome {
        if has_succeeded { Ok(()) } else { Err(Self(Vec::new())) }
    }
}

impl From<Vec<Diagnostic>> for Failure {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self(diagnostics)
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self(vec![problem.error(None)])
    }
}

pub fn main() -> ExitCode {
    crate::host::survive_file_size_limit();
    let outcome = match CommandLine::parse_from(with_implied_run(std::env::args_os().collect())).command {
        // macOS allows a window only on the main thread, where each frame borrows a deep stack.
        Command::Run(args) if !args.headless && cfg!(target_os = "macos") => run::run(args),
        command => crate::with_deep_stack(|| command.run()),
    };
    let Err(Failure(diagnostics)) = outcome else { return ExitCode::SUCCESS };
    diagnostics.iter().for_each(Diagnostic::print);
    ExitCode::FAILURE
}

impl Command {
    fn run(self) -> Outcome {
        match self {
            Self::Run(args) => run::run(args),
            Self::Simulate(args) => simulate::run(args),
            Self::Check(args) => check::run(args),
            Self::Test(args) => test::run(&args),
            Self::Render(args) => render::run(args),
            Self::Send(args) => send::run(&args),
            Self::Serve(args) => serve::run(&args),
            Self::New(args) => new::run(&args),
            Self::Schema { format: SchemaFormat::Xsd } => print(xsd::schema()),
            Self::Schema { format: SchemaFormat::Markdown } => print(manual::reference()),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut CommandLine::command(), "choreograph", &mut script);
                print(String::from_utf8_lossy(&script))
            }
        }
    }
}

/// A first word that is no command is a scene or an option of `run`, unless it looks like a mistyped command.
fn with_implied_run(mut words: Vec<OsString>) -> Vec<OsString> {
    let Some(first) = words.get(1).map(|word| word.to_string_lossy()) else { return words };
    let is_ours = CommandLine::command().find_subcommand(&*first).is_some()
        || ["help", "-h", "--help", "-V", "--version"].contains(&&*first);
    if !is_ours && (first.contains(['.', '/', '\\']) || first.starts_with("--") || Path::new(&*first).is_file()) {
        words.insert(1, "run".into());
    }
    words
}

fn print(text: impl std::fmt::Display) -> Outcome {
    written_to_stdout(write!(anstream::stdout(), "{text}"))
}

/// A reader that has gone away, as `head` does, has had all that it wanted.
fn written_to_stdout(result: std::io::Result<()>) -> Outcome {
    match result {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(crate::playback::cannot_write(Path::new("standard output"), &error).into())
        }
        _ => Ok(()),
    }
}
