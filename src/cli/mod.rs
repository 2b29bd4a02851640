//! The command line, with one file for each command. Results go to standard output and
//! diagnostics to standard error. Exit status: 0 done, 1 failed, 2 the command line is wrong.

mod batch;
mod check;
#[cfg(feature = "net")]
mod devices;
#[cfg(feature = "export")]
mod export;
mod new;
#[cfg(feature = "export")]
mod render;
#[cfg(feature = "net")]
mod run;
mod scene_args;
#[cfg(feature = "net")]
mod send;
#[cfg(feature = "net")]
mod serve;
mod signals;
mod simulate;
mod test;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

use clap::{CommandFactory, Parser, Subcommand, ValueEnum};

use crate::diagnostic::{Diagnostic, Problem};
use crate::scene::vocabulary::{manual, xsd};
use crate::stack::in_deep_stack_thread;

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
    #[cfg(feature = "net")]
    Run(Box<run::Args>),
    /// Run a scene as fast as possible, with no window or network, and print its trace
    Simulate(simulate::Args),
    /// Load a scene and report its errors and warnings
    Check(check::Args),
    /// Run every cue file under some paths, and check what they expect
    Test(test::Args),
    /// Draw a picture, or make a film or sound file, with no display
    #[cfg(feature = "export")]
    Render(render::Args),
    /// Write a web site that runs a scene in a browser
    #[cfg(feature = "export")]
    Export(export::Args),
    /// Send one message: OSC if it starts with `/`, or else text
    #[cfg(feature = "net")]
    Send(send::Args),
    /// Run a hub, where copies of a shared scene meet
    #[cfg(feature = "net")]
    Serve(serve::Args),
    /// List the MIDI devices, serial ports and sound devices that are connected
    #[cfg(feature = "net")]
    Devices,
    /// Make a folder with a starter scene and its test
    New(new::Args),
    /// Serve an editor as its language server, on standard input and output
    #[cfg(feature = "lsp")]
    Lsp {
        /// Check scenes by the rules of Virtual Choreographer
        #[arg(long, value_name = "NAME", value_parser = crate::scene::Dialect::named)]
        dialect: Option<crate::scene::Dialect>,
        /// Some editors add this
        #[arg(long, hide = true)]
        stdio: bool,
    },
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

/// The diagnostics to print for a failed command. There are none if the command has printed them itself.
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

/// Returns whether the command succeeded. `words` start with the name of the program.
pub fn main(words: Vec<OsString>) -> bool {
    signals::survive_file_size_limit();
    let command = CommandLine::parse_from(with_implied_run(words)).command;
    let outcome = if command.needs_the_main_thread() { command.run() } else { in_deep_stack_thread(|| command.run()) };
    let Err(Failure(diagnostics)) = outcome else { return true };
    diagnostics.iter().for_each(Diagnostic::print);
    false
}

impl Command {
    /// macOS allows a window only on the main thread. Each frame then maps a deep stack for itself.
    fn needs_the_main_thread(&self) -> bool {
        match self {
            #[cfg(feature = "window")]
            Self::Run(args) => cfg!(target_os = "macos") && !args.headless,
            _ => false,
        }
    }

    fn run(self) -> Outcome {
        match self {
            #[cfg(feature = "net")]
            Self::Run(args) => run::run(*args),
            Self::Simulate(args) => simulate::run(args),
            Self::Check(args) => check::run(args),
            Self::Test(args) => test::run(&args),
            #[cfg(feature = "export")]
            Self::Render(args) => render::run(args),
            #[cfg(feature = "export")]
            Self::Export(args) => export::run(args),
            #[cfg(feature = "net")]
            Self::Send(args) => send::run(&args),
            #[cfg(feature = "net")]
            Self::Serve(args) => serve::run(&args),
            #[cfg(feature = "net")]
            Self::Devices => devices::run(),
            #[cfg(feature = "lsp")]
            Self::Lsp { dialect, .. } => Failure::unless(crate::lsp::serve(dialect)),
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

/// Inserts `run` before a first word that is a file or an option. Any other unknown word is left for clap to report.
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

/// A broken pipe is not a failure: a reader such as `head` closes it once it has read enough.
fn written_to_stdout(result: std::io::Result<()>) -> Outcome {
    match result {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(crate::playback::cannot_write(Path::new("standard output"), &error).into())
        }
        _ => Ok(()),
    }
}
