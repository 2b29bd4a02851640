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
}

pub fn run(Args { folder }: &Args) -> Outcome {
    let schema = xsd::schema();
    let files = [
        ("scene.xml", include_str!("starter/scene.xml")),
        ("scene.cues", include_str!("starter/scene.cues")),
        ("choreograph.xsd", &schema),
    ];
    let files = files.map(|(name, text)| (folder.join(name), text));
    if let Some((taken, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(Problem::new(format!("`{}` is there already", taken.display())).hint("name another folder").into());
    }
    std::fs::create_dir_all(folder).map_err(|error| cannot_write(folder, &error))?;
    files.iter().try_for_each(|(path, text)| std::fs::write(path, text).map_err(|error| cannot_write(path, &error)))?;
    let (scene, folder) = (files[0].0.display(), folder.display());
    print(format_args!("Made {scene} and its test. Next:\n  choreograph run {scene}\n  choreograph test {folder}\n"))
}
