//! `choreograph export`.

use std::path::PathBuf;

use super::scene_args::{SceneArgs, Seed};
use super::{Outcome, print};
use crate::diagnostic::{Diagnostic, Problem};
use crate::site::{Manifest, Runtime, Site, Visits};
use crate::value::Text;

#[derive(clap::Args)]
pub struct Args {
    /// Scene files, which load in order into one scene
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The folder to write, for any static web server
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// Let a link set this constant, as `?NAME=VALUE`
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    allow: Vec<Text>,
    /// Also take this file, or all in this folder, for names that a script or a link puts together
    #[arg(long, value_name = "PATH")]
    include: Vec<PathBuf>,
    /// Have each visit post its logs and its recording to this address
    #[arg(long, value_name = "URL", value_parser = post_address)]
    post: Option<String>,
    /// Share the scene at this hub: ws://HOST:PORT, or wss://HOST/PATH through a proxy
    #[arg(long, value_name = "URL", value_parser = hub_address)]
    hub: Option<String>,
    /// The room to meet in [default: the scene file's name, less its ending]
    #[arg(long, value_name = "NAME", requires = "hub", value_parser = room_name)]
    room: Option<Text>,
    /// The folder that holds the built runtime [default: $CHOREOGRAPH_RUNTIME, or the one that came with the command]
    #[arg(long, value_name = "DIR")]
    runtime: Option<PathBuf>,
    #[command(flatten)]
    scene: SceneArgs,
}

fn post_address(written: &str) -> Result<String, &'static str> {
    let is_sound = ["http://", "https://", "/"].iter().any(|start| written.starts_with(start));
    is_sound.then(|| written.into()).ok_or("write `https://HOST/PATH`, or `/PATH` for the server that has the page")
}

fn hub_address(written: &str) -> Result<String, &'static str> {
    let is_sound = ["ws://", "wss://"].iter().any(|start| written.strip_prefix(start).is_some_and(|it| !it.is_empty()));
    is_sound.then(|| written.into()).ok_or("a browser reaches `choreograph serve` as `ws://HOST:PORT`, and no Redis")
}

fn room_name(written: &str) -> Result<Text, Problem> {
    crate::wire::hub::check_name("room", written).map(|()| written.into())
}

pub fn run(mut args: Args) -> Outcome {
    let runtime = Runtime::find(args.runtime)?;
    let has_random_seed = args.scene.seed.take_if(|seed| *seed == Seed::Random).is_some();
    let visits = Visits { has_random_seed, allowed: args.allow, post: args.post, hub: args.hub, room: args.room };
    let site = Site::gather(args.scene.with_files(args.files), &args.include, visits, runtime)?;
    site.warnings.iter().for_each(Diagnostic::print);
    site.write(&args.out)?;
    let Manifest { files, visits, .. } = &site.manifest;
    let megabytes = files.iter().map(|file| file.bytes).sum::<u64>() as f64 / 1e6;
    let names: String = files.iter().map(|file| format!("  {}\n", file.name)).collect();
    let folder = args.out.display();
    let advice = match visits.post {
        Some(_) => "Serve it, and have a server take its posts, as `examples/collect.py` does.",
        None => "To try it, run `python3 -m http.server --bind 127.0.0.1` there, and open http://127.0.0.1:8000",
    };
    print(format_args!(
        "`{folder}` now holds these files ({megabytes:.1} MB), and those of any earlier export:\n{names}{advice}\n"
    ))
}
