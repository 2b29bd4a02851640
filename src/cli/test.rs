//! `choreograph test`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use super::scene_args::SceneArgs;
use super::{Failure, Outcome, print};
use crate::cues::trace::Entry;
use crate::diagnostic::{Diagnostic, Problem, Result};
use crate::playback::{FrameStats, LoadPlan, Playback, cannot_write, make_folder_of};
use crate::source::{Files, describe_io};
use crate::world::Effect;

#[derive(clap::Args)]
pub struct Args {
    /// Cue files, or folders to search for them
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    /// Rewrite stored traces with what the runs give now
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    scene: SceneArgs,
}

pub fn run(args: &Args) -> Outcome {
    let mut cases = Vec::new();
    for path in &args.paths {
        let before = cases.len();
        find_cases(path, &mut cases)
            .map_err(|error| Problem::new(format!("cannot search `{}`: {}", path.display(), describe_io(&error))))?;
        if cases.len() == before {
            return Err(Problem::new(format!("there is no `.cues` file at `{}`", path.display()))
                .hint("`choreograph new` makes a scene with one")
                .into());
        }
    }
    run_all(&cases, |case| run_case(case, args))
}

/// A case's diagnostics, as `Ok` if it passes and as `Err` if it fails.
type Verdict = Result<Vec<Diagnostic>, Vec<Diagnostic>>;

fn run_all(cases: &[PathBuf], mut run_case: impl FnMut(&Path) -> Verdict) -> Outcome {
    let mut failed = 0;
    for case in cases {
        let outcome = catch_unwind(AssertUnwindSafe(|| run_case(case))).unwrap_or_else(|_| {
            let problem = Problem::new(format!("choreograph itself failed while running `{}`", case.display()));
            Err(vec![problem.hint("that is a bug in choreograph; please report it with this case").error(None)])
        });
        failed += usize::from(outcome.is_err());
        let verdict = if outcome.is_ok() { "\x1b[32mok\x1b[0m  " } else { "\x1b[31mFAIL\x1b[0m" };
        // A passing case may expect its scene to warn, so the scene's own warnings are only counted.
        let is_of_cues = |warning: &Diagnostic| warning.span.as_ref().is_some_and(|span| span.file.path == *case);
        let (shown, counted) =
            outcome.map_or_else(|all| (all, Vec::new()), |warnings| warnings.into_iter().partition(is_of_cues));
        let remark = match counted.len() {
            0 => String::new(),
            1 => " (1 warning, which `simulate` shows)".into(),
            count => format!(" ({count} warnings, which `simulate` shows)"),
        };
        print(format_args!("{verdict} {}{remark}\n", case.display()))?;
        shown.iter().for_each(Diagnostic::print);
    }
    print(format_args!("{} passed, {failed} failed\n", cases.len() - failed))?;
    Failure::unless(failed == 0)
}

fn find_cases(path: &Path, cases: &mut Vec<PathBuf>) -> std::io::Result<()> {
    let is_case = |path: &Path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cues"));
    if !path.metadata()?.is_dir() {
        cases.extend(is_case(path).then(|| path.to_owned()));
        return Ok(());
    }
    let mut entries = path.read_dir()?.collect::<std::io::Result<Vec<_>>>()?;
    entries.sort_by_key(std::fs::DirEntry::file_name);
    // Links to folders are not followed, since they may lead in a circle.
    for entry in entries.iter().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.')) {
        if entry.file_type()?.is_dir() || is_case(&entry.path()) {
            find_cases(&entry.path(), cases)?;
        }
    }
    Ok(())
}

fn run_case(path: &Path, args: &Args) -> Verdict {
    let mut playback = Playback::open(LoadPlan::new(args.scene.with_files(Vec::new()), Some(path))?)?;
    let kinds = playback.plan().stored_trace().map(|(_, stored)| stored.kinds.clone());
    let mut trace = Vec::new();
    let _: std::io::Result<()> = playback.play_through(None, &mut FrameStats::default(), |playback| {
        for effect in &playback.effects {
            if let Effect::Warning(warning) = effect {
                playback.diagnostics.push((**warning).clone());
            }
            let Some((kinds, entry)) = kinds.as_ref().and_then(|kinds| Some((kinds, Entry::of(effect)?))) else {
                continue;
            };
            if kinds.is_empty() || kinds.contains(&entry.kind) {
                entry.write(playback.world.state().frame(), &mut trace)?;
            }
        }
        Ok(())
    });
    if let Some((file, stored)) = playback.plan().stored_trace() {
        let span = stored.span.clone();
        let outcome = match args.update {
            true if playback.has_failed => Ok(()),
            true => playback.check_not_an_input(&file).and_then(|()| {
                make_folder_of(&file)
                    .and_then(|()| std::fs::write(&file, &trace))
                    .map_err(|error| cannot_write(&file, &error))
            }),
            false => compare(&file, &String::from_utf8_lossy(&trace), &playback),
        };
        outcome.unwrap_or_else(|problem| playback.fail(problem.error(span)));
    }
    if playback.has_failed { Err(playback.diagnostics) } else { Ok(playback.diagnostics) }
}

fn compare(file: &Path, trace: &str, playback: &Playback) -> Result<()> {
    let stored = Files::default()
        .read_text(file, &playback.setup().limits)
        .map_err(|problem| problem.hint("`test --update` writes it"))?;
    let (mut stored, mut given) = (stored.text.lines().filter(|line| !line.trim().is_empty()), trace.lines());
    for number in 1.. {
        match (stored.next(), given.next()) {
            (None, None) => break,
            (stored, given) if stored == given => {}
            (stored, given) => {
                let [stored, given] = [stored, given].map(|line| line.unwrap_or("(the end)"));
                let problem = Problem::new(format!("the trace differs from `{}` at line {number}", file.display()));
                return Err(problem
                    .hint(format!("stored: {stored}\nnow:    {given}\nif the change is meant, run `test --update`")));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_fails_its_own_case_and_the_rest_still_run() {
        let (cases, mut run) = (["a", "b", "c"].map(PathBuf::from), Vec::new());
        let outcome = run_all(&cases, |case| {
            run.push(case.to_owned());
            assert_ne!(case, cases[1], "this panic is meant");
            Ok(Vec::new())
        });
        assert!(outcome.is_err());
        assert_eq!(run, cases);
    }
}
