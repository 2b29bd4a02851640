//! The options of every command that loads a scene.

use std::path::PathBuf;
use std::sync::OnceLock;

use glam::UVec2;

use crate::diagnostic::{Limits, Problem};
use crate::playback::Overrides;
use crate::scene::{Dialect, host_address, window_size};
use crate::value::Text;

#[derive(clap::Args)]
#[command(next_help_heading = "Loading")]
pub struct SceneArgs {
    /// Give a constant a value, whatever the scene sets it to
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment)]
    constants: Vec<(Text, Text)>,
    /// Add a host, or give one of the scene's another address
    #[arg(long = "host", value_name = "NAME=ADDR", value_parser = host)]
    hosts: Vec<(Text, Text)>,
    /// The window's size in logical pixels [default: 1280x720]
    #[arg(long, value_name = "WxH", value_parser = size)]
    size: Option<UVec2>,
    /// The seed of all that is random, or `random` to pick one and print it [default: 0]
    #[arg(long, value_name = "N", value_parser = seed)]
    pub seed: Option<Seed>,
    /// What others in a shared scene know this user by [default: visitor]
    #[arg(long = "name", value_name = "USER")]
    user: Option<Text>,
    /// `vc` runs a show by the rules of Virtual Choreographer, where those differ from ours
    #[arg(long, value_name = "NAME", value_parser = Dialect::named)]
    dialect: Option<Dialect>,
    /// Change a limit: file_bytes, text_bytes, depth, elements, memory, steps, chain or pending
    #[arg(long = "limit", value_name = "NAME=N", value_parser = limit)]
    limits: Vec<String>,
}

impl SceneArgs {
    pub fn with_files(&self, files: Vec<PathBuf>) -> Overrides {
        Overrides {
            files,
            constants: self.constants.clone(),
            hosts: self.hosts.clone(),
            size: self.size,
            seed: self.seed.map(Seed::number),
            user: self.user.clone(),
            dialect: self.dialect,
            limits: self.limits.clone(),
        }
    }
}

fn assignment(written: &str) -> Result<(Text, Text), Problem> {
    let parts = written.split_once('=').filter(|(name, _)| !name.is_empty());
    parts
        .map(|(name, value)| (name.into(), value.into()))
        .ok_or_else(|| Problem::new("write a name, `=` and a value, with no spaces between"))
}

fn host(written: &str) -> Result<(Text, Text), Problem> {
    assignment(written).and_then(|(name, address)| Ok((name, host_address(&address)?)))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Seed {
    Given(u64),
    Random,
}

fn seed(written: &str) -> Result<Seed, Problem> {
    match written {
        "random" => Ok(Seed::Random),
        _ => written.parse().map(Seed::Given).map_err(|_| Problem::new("write a whole number, or `random`")),
    }
}

impl Seed {
    fn number(self) -> u64 {
        /// A command may load more than one scene.
        static PICKED: OnceLock<u64> = OnceLock::new();
        match self {
            Self::Given(seed) => seed,
            // Nine digits survive a spreadsheet, and are easy to type again.
            Self::Random => *PICKED.get_or_init(|| {
                let seed = fastrand::u64(1..1_000_000_000);
                eprintln!("seed {seed}");
                seed
            }),
        }
    }
}

fn size(written: &str) -> Result<UVec2, Problem> {
    let (width, height) = written.split_once(['x', 'X', '×']).ok_or_else(|| Problem::new("write it as `1280x720`"))?;
    window_size(width, height)
}

fn limit(written: &str) -> Result<String, Problem> {
    Limits::default().assign(written).map(|()| written.into())
}

/// The frame of `--from`, which must not be after the run's last.
pub fn starting_frame(from: Option<u64>, last_frame: u64) -> Result<u64, Problem> {
    match from.unwrap_or(0) {
        first if first <= last_frame => Ok(first),
        first => Err(Problem::new(format!("`--from` is frame {first}, but the run ends with frame {last_frame}"))
            .hint("start earlier; a bare number is a frame, and `90s` is a time")),
    }
}
