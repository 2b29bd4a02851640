//! `choreograph check`.

use std::path::PathBuf;

use super::scene_args::SceneArgs;
use super::{Failure, Outcome, print};
use crate::diagnostic::{Diagnostic, without_strict_only};
use crate::playback::LoadPlan;
use crate::render::Renderer;

#[derive(clap::Args)]
pub struct Args {
    /// Scene files, which load in order into one scene
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Fail on warnings, and on XML that is not well-formed
    #[arg(long)]
    strict: bool,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    scene: SceneArgs,
}

#[derive(Clone, clap::ValueEnum)]
enum Format {
    Text,
    /// An array of {severity, message, file, line, column, hint}
    Json,
}

pub fn run(args: Args) -> Outcome {
    let plan = LoadPlan::new(args.scene.with_files(args.files), None)?;
    let loaded = plan.load();
    // This is only advice, so it does not fail `--strict`.
    loaded.scene.iter().filter_map(|scene| plan.setup.advise_dialect(scene)).for_each(|advice| advice.print());
    let mut diagnostics = if args.strict { loaded.diagnostics } else { without_strict_only(loaded.diagnostics) };
    if let Some(scene) = loaded.scene.as_ref().filter(|scene| scene.has_shaders()) {
        match Renderer::without_a_display() {
            Ok(mut renderer) => diagnostics.extend(renderer.check_shaders(scene)),
            // The scene is not at fault, so this warning does not fail `--strict`.
            Err(problem) => problem.about("shaders are not checked").warning(None).print(),
        }
    }
    match args.format {
        Format::Json => {
            print(format_args!("{:#}\n", diagnostics.iter().map(Diagnostic::to_json).collect::<serde_json::Value>()))?
        }
        Format::Text => {
            diagnostics.iter().for_each(Diagnostic::print);
            let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
            let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
            print(format_args!("{}, {}\n", counted(errors, "error"), counted(diagnostics.len() - errors, "warning")))?;
        }
    }
    Failure::unless(loaded.scene.is_some() && (diagnostics.is_empty() || !args.strict))
}
