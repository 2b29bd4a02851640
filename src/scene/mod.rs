//! The typed, constant scene. Short forms and VC forms become the same values here, so the world never meets XML or an
//! unparsed string. Everything that is dropped on the way is reported.

mod action;
mod animation;
mod attributes;
mod calendar;
mod checks;
mod code;
mod dialect;
mod duties;
mod fields;
mod host;
mod log;
pub mod media;
mod names;
pub mod parts;
mod prototype;
mod read;
mod script;
#[cfg(test)]
mod tests;
mod variable;
pub mod vocabulary;
mod weight;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::UVec2;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::data::Table;
use crate::diagnostic::{Diagnostic, Limits, Problem, Result, Span};
use crate::expand::Constants;
use crate::snapshot::{shareable, shared};
use crate::source::Snapshot;
use crate::text::Font;
use crate::value::Text;

pub use action::{Action, Fixed, Parts, Place, Verb};
pub use animation::{Animate, Interpolator, Schedule, Track, TrackTarget};
pub use attributes::{Attributes, BodyRule, Builtin, NodeAttribute, Pick, angles_near};
pub use calendar::{Hours, local_time, time_zone};
pub use code::{Code, Native, OWN_NAMES, STANDARD_FUNCTIONS, Usage, restrict_engine, rhai_tokens};
pub use dialect::{Conventions, Dialect, Drawing, ViewpointChoice};
pub use duties::{AudioInput, Binding, Component, Duty, SequenceRule, clock_variable, sequence_variable};
pub use fields::{Fields, Formula};
pub use host::{Host, Protocol, Universe, host_address};
pub use log::{Log, path_within_output};
pub use names::{MOST_SUGGESTIONS, id_key, lacks_node};
pub use parts::Part;
pub use parts::appearance::{Blending, Look, Shader};
pub use parts::bodies::{Forces, Joint, JointKind};
pub use parts::cameras::{Lens, Viewpoint};
pub use parts::devices::{DMX_CHANNELS, Tracker};
pub use parts::environments::{Environment, Navigation, ShadowQuality};
pub use parts::fluids::FluidRule;
pub use parts::lights::{Fog, Light, LightKind};
pub use parts::schedules::{Fill, Motion, Timing};
pub use parts::sensors::Touch;
pub use parts::shapes::Shape;
pub use parts::sharing::Avatar;
pub use parts::sounds::Sound;
pub use parts::spring_meshes::{Particle, ParticleProperty, SpringMesh};
pub use parts::textures::Texture;
pub use parts::views::{Sky, ViewRule};
pub use parts::widgets::{Widget, WidgetKind};
pub use prototype::{Logic, Prototype};
pub use read::{RECEIVED, load, read_action};
pub use script::{Act, Body, Condition, Handler, Handlers, Pace, Step, Target, Trigger};
pub use variable::{Holds, VariableSpec, Variables, loosely};
pub use vocabulary::{PartData, PartKind};

/// What to load, and with which settings. The same setup and the same inputs give the same run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Setup {
    pub files: Vec<PathBuf>,
    pub constants: Vec<(Text, Text)>,
    pub hosts: Vec<(Text, Text)>,
    pub size: Option<UVec2>,
    pub seed: u64,
    pub limits: Limits,
    /// This user's name in a shared scene.
    pub user: Option<Text>,
    pub dialect: Option<Dialect>,
}

impl Setup {
    /// The name of the last file, less its ending.
    pub fn name(&self) -> Text {
        self.files.last().and_then(|main| main.file_stem()).unwrap_or_default().to_string_lossy().into()
    }

    /// A `.conf` file is VC's, so its show probably counts on what VC does.
    pub fn advise_dialect(&self, scene: &Scene) -> Option<Diagnostic> {
        let has_configuration = self.files.iter().any(|file| is_configuration(file));
        let problem = || Problem::new("a `.conf` file is loaded, but the scene runs by our rules and not by VC's");
        (has_configuration && scene.dialect.is_none())
            .then(|| problem().hint("add `--dialect vc` to run a show as its author wrote it").warning(None))
    }
}

fn is_configuration(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("conf"))
}

pub struct Loaded {
    /// `None` if there were errors.
    pub scene: Option<Arc<Scene>>,
    pub diagnostics: Vec<Diagnostic>,
    pub files: Snapshot,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Scene {
    /// Its first part is the [`Environment`].
    #[serde(with = "shared")]
    pub root: Arc<Prototype>,
    /// Keyed by [`id_key`]. A template that `create` cannot copy is stored as the problem that says why.
    #[serde(with = "shared")]
    pub templates: FxHashMap<Text, Result<Arc<Prototype>>>,
    #[serde(with = "shared")]
    pub hosts: Vec<Arc<Host>>,
    #[serde(with = "shared")]
    pub logs: Vec<Arc<Log>>,
    #[serde(with = "shared")]
    pub libraries: Vec<Arc<Code>>,
    #[serde(with = "shared")]
    pub data: FxHashMap<Text, Arc<Table>>,
    pub time_zone: Option<Text>,
    /// It is kept only for reading the actions that come over the network.
    pub dialect: Option<Dialect>,
    pub conventions: Conventions,
    pub has_texture_variables: bool,
    /// A command has a `<screenshot>`.
    pub takes_screenshots: bool,
    pub has_bindings: bool,
    /// Every word that follows a dot in Rhai, and so may be a property.
    pub dotted_names: BTreeSet<Text>,
    pub constants: Constants,
    /// All that have been set. `constants` is kept only if a script may read it.
    pub constant_names: BTreeSet<Text>,
    pub listen: Option<u16>,
    pub has_sounds: bool,
    pub has_views: bool,
    /// Each distinct shader, for the renderer to check.
    #[serde(with = "shared")]
    pub shaders: Vec<Arc<Shader>>,
    #[serde(with = "shared")]
    pub isf_shaders: Vec<Arc<media::isf::Isf>>,
    /// The system's fonts for characters in the scene's files.
    #[serde(with = "shared")]
    pub fallback_fonts: Vec<Arc<Font>>,
    /// The characters that loading warned of, because no font has them.
    pub unfound_characters: BTreeSet<char>,
    pub size: UVec2,
    /// What `size` would be without `--size`.
    pub written_size: UVec2,
    pub seed: u64,
    pub limits: Limits,
    /// What loading charged against the `memory` limit. The nodes are not included.
    pub asset_bytes: u64,
    /// The places where loading warned of a missing name. The world does not warn there again.
    pub warned: Vec<Span>,
}

shareable!(Scene);

impl Scene {
    pub fn title(&self) -> Option<Text> {
        let written = self.root.parts[0].settings.get(vocabulary::scene_settings::TITLE)?;
        (!written.is_empty()).then(|| written.replace(char::is_control, " ").into())
    }

    /// The nodes of the scene and of its templates.
    pub fn all_nodes(&self) -> Vec<&Prototype> {
        [&self.root].into_iter().chain(self.templates.values().flatten()).flat_map(|top| top.subtree()).collect()
    }

    pub fn has_shaders(&self) -> bool {
        !self.shaders.is_empty() || !self.isf_shaders.is_empty()
    }
}

pub const LARGEST_WINDOW: u32 = 16_384;

pub fn window_size(width: &str, height: &str) -> Result<UVec2> {
    let side = |written: &str| written.trim().parse().ok().filter(|side| (1..=LARGEST_WINDOW).contains(side));
    let size = side(width).zip(side(height)).map(UVec2::from);
    size.ok_or_else(|| {
        Problem::new("this is no size for a window").hint(format!("give whole numbers from 1 to {LARGEST_WINDOW}"))
    })
}
