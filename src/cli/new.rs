//! `choreograph new`.

use std::path::PathBuf;

use super::{Outcome, print};
use crate::diagnostic::Problem;
use crate::playback::cannot_write;
use crate::scene::vocabulary::xsd;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to make, or to add the files to
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Start from a whole piece, in place of the small starter scene
    #[arg(long, value_name = "NAME")]
    template: Option<Template>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Template {
    /// A tracked floor, lamps and two projectors
    Installation,
    /// A show in steps that follows a tempo
    Performance,
    /// A Stroop study with a consent form and a log
    Experiment,
    /// A pendulum lab with sliders and a plot
    Class,
}

/// The attributes by which an XML editor finds the schema.
const SCHEMA_LINK: &str =
    r#"xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="choreograph.xsd""#;

/// The scene, its test, and the other files that it reads, by name.
type Piece = (&'static str, &'static str, &'static [(&'static str, &'static [u8])]);

macro_rules! piece {
    ($name:literal $(, $other:literal)*) => {(
        include_str!(concat!("../../scenes/pieces/", $name, ".xml")),
        include_str!(concat!("../../scenes/pieces/", $name, ".cues")),
        &[$(($other, include_bytes!(concat!("../../scenes/pieces/", $other)))),*],
    )};
}

fn piece(template: Option<Template>) -> Piece {
    match template {
        None => (include_str!("starter/scene.xml"), include_str!("starter/scene.cues"), &[]),
        Some(Template::Installation) => piece!("reeds"),
        Some(Template::Performance) => {
            piece!("performance", "components.xml", "aurora.fs", "kaleidoscope.fs", "fire.webm")
        }
        Some(Template::Experiment) => piece!("stroop", "components.xml", "stroop.csv"),
        Some(Template::Class) => piece!("pendulum"),
    }
}

/// Adds the link to the schema on a line of its own, at the end of the `<scene>` tag.
fn linked_to_schema(scene: &str) -> String {
    let start = scene.find("\n<scene ").expect("every piece has a scene with a title");
    let (head, rest) = scene.split_at(start + scene[start..].find('>').expect("the tag ends"));
    format!("{head}\n       {SCHEMA_LINK}{rest}")
}

pub fn run(Args { folder, template }: &Args) -> Outcome {
    let (scene, cues, others) = piece(*template);
    let (scene, schema) = (linked_to_schema(scene), xsd::schema());
    let own =
        [("scene.xml", scene.as_bytes()), ("scene.cues", cues.as_bytes()), ("choreograph.xsd", schema.as_bytes())];
    let files: Vec<_> = own.iter().chain(others).map(|(name, bytes)| (folder.join(name), bytes)).collect();
    if let Some((taken, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(Problem::new(format!("`{}` is there already", taken.display())).hint("name another folder").into());
    }
    std::fs::create_dir_all(folder).map_err(|error| cannot_write(folder, &error))?;
    files
        .iter()
        .try_for_each(|(path, bytes)| std::fs::write(path, bytes).map_err(|error| cannot_write(path, &error)))?;
    let (scene, folder) = (files[0].0.display(), folder.display());
    print(format_args!("Made {scene} and its test. Next:\n  choreograph run {scene}\n  choreograph test {folder}\n"))
}
