//! The typed, constant scene. Short forms and VC forms become the same values here, so the world
//! never meets a tag or an unparsed string. Everything dropped on the way is reported.

mod action;
mod animation;
mod attributes;

mod checks;
mod code;
mod fields;
pub mod parts;
mod read;
mod samples;
mod script;
#[cfg(test)]
mod tests;
mod variable;
pub mod vocabulary;
mod weight;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use glam::UVec2;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::diagnostic::{Diagnostic, Limits, Problem, Result, Span};
use crate::expand::Constants;
use crate::source::Snapshot;
use crate::value::Text;

pub use action::{Action, Fixed, Parts, Place, Verb};
pub use animation::{Animate, Interpolator, Schedule, Track, TrackTarget};
pub use attributes::{Attributes, BodyRule, Builtin, NodeAttribute, Pick};

pub use checks::lacks_node;
pub use code::{Code, restrict_engine, rhai_tokens};
pub use fields::{Fields, Formula};
pub use parts::Part;
pub use parts::appearance::{Look, Shader, Texture};
pub use parts::bodies::{Forces, Joint, JointKind};
pub use parts::cameras::{Lens, Viewpoint};
pub use parts::environments::{Environment, Navigation};
pub use parts::fluids::FluidRule;
pub use parts::lights::{Fog, Light, LightKind};
pub use parts::schedules::{Fill, Motion, Timing};
pub use parts::sensors::Touch;
pub use parts::shapes::Shape;
pub use parts::sharing::Avatar;
pub use parts::sounds::Sound;
pub use parts::spring_meshes::{Particle, ParticleProperty, SpringMesh};
pub use read::{RECEIVED, load, read_action};
pub use samples::Samples;
pub use script::{Act, Body, Condition, Handler, Handlers, Step, Target, Trigger};
pub use variable::{Holds, VariableSpec, Variables};
pub use vocabulary::{PartData, PartKind};

/// What to load, and with which settings. With the inputs, this fixes a run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Setup {
    pub files: Vec<PathBuf>,
    pub constants: Vec<(Text, Text)>,
    pub hosts: Vec<(Text, Text)>,
    pub size: Option<UVec2>,
    pub seed: u64,
    pub limits: Limits,
    /// What others in a shared scene know this user by.
    pub user: Option<Text>,
}

pub struct Loaded {
    /// `None` if there were errors.
    pub scene: Option<Arc<Scene>>,
    pub diagnostics: Vec<Diagnostic>,
    pub files: Snapshot,
}

pub struct Scene {
    /// Its first part is the [`Environment`].
    pub root: Arc<Prototype>,
    /// By [`id_key`]. A template that only `use` can copy holds the reason.
    pub templates: FxHashMap<Text, Result<Arc<Prototype>>>,
    pub hosts: Vec<Arc<Host>>,
    pub logs: Vec<Arc<Log>>,
    pub libraries: Vec<Arc<Code>>,
    /// Every word that follows a dot in Rhai, and so may be a property.
    pub dotted_names: BTreeSet<Text>,
    pub constants: Constants,
    pub listen: Option<u16>,
    pub has_sounds: bool,
    /// Each one once, for whatever can check them.
    pub shaders: Vec<Arc<Shader>>,
    pub size: UVec2,
    pub seed: u64,
    pub limits: Limits,
    /// What loading charged against the `memory` limit, but for the nodes.
    pub asset_bytes: u64,
    /// Places of missing names that were warned of at load, so that running does not warn again.
    pub warned: Vec<Span>,
}

/// A node as its file has it.
#[derive(Clone)]
pub struct Prototype {
    pub id: Text,
    pub span: Span,
    pub attributes: Attributes,
    pub parts: SmallVec<[Arc<Part>; 2]>,
    /// For each part, how many children are written before it.
    pub children_before: SmallVec<[u32; 4]>,
    pub logic: Option<Arc<Logic>>,
    /// The index, among its parent's parts, of the `<csg>` that it is written in.
    pub operand_of: Option<u32>,
    pub children: Box<[Arc<Prototype>]>,
    /// Equal for nodes written alike, so that a reload knows an unnamed one again.
    pub fingerprint: u64,
}

impl Prototype {
    pub fn handlers(&self) -> &[Arc<Handler>] {
        self.logic.as_ref().map_or(&[], |logic| logic.handlers.all())
    }

    pub fn variables(&self) -> &[VariableSpec] {
        self.logic.as_ref().map_or(&[], |logic| logic.variables.all())
    }

    #[inline]
    pub fn variable_index(&self, name: &str) -> Option<usize> {
        self.logic.as_ref()?.variables.index_of(name)
    }

    pub fn has_stream(&self) -> bool {
        self.has_part(PartKind::Stream)
    }

    pub fn has_part(&self, kind: PartKind) -> bool {
        self.parts.iter().any(|part| part.data.kind() == kind)
    }

    /// Itself and all its descendants, parents first.
    pub fn subtree(&self) -> Vec<&Self> {
        let mut nodes = vec![self];
        let mut visited = 0;
        while let Some(node) = nodes.get(visited) {
            nodes.extend(node.children.iter().map(Arc::as_ref));
            visited += 1;
        }
        nodes
    }
}

/// What a node does, as opposed to what it is.
#[derive(Clone, Default)]
pub struct Logic {
    pub variables: Variables,
    /// Attributes whose values read variables, and so are set when the node is made.
    pub setup: Vec<Action>,
    /// The same for texts and the names of streams, which are set again on every frame.
    pub live_texts: Vec<Action>,
    pub handlers: Handlers,
    pub interpolators: Vec<Arc<Interpolator>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Host {
    pub id: Text,
    /// `name:port`.
    pub address: Text,
    pub protocol: Protocol,
    pub latency: Option<f64>,
    /// If it plays sounds for us: the distance that is 1 in ADM-OSC.
    pub sound_range: Option<f32>,
}

/// How messages to a host are encoded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    Osc,
    Text,
    /// A message whose name starts with `/` is OSC, and any other is text.
    ByMessageName,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Log {
    pub id: Text,
    pub file: PathBuf,
    pub columns: Vec<Text>,
}

/// The form in which ids that differ only in spaces and `_` are equal.
pub fn id_key(id: &str) -> Text {
    if id.contains(' ') { id.replace(' ', "_").into() } else { id.into() }
}

/// Checks `name:port`, and takes a bare port to be on this machine.
pub fn host_address(written: &str) -> Result<Text> {
    let written = written.trim();
    let (name, port) = written.rsplit_once(':').unwrap_or(("", written));
    match port.parse::<u16>() {
        Ok(port) if !name.contains(['/', ' ']) => {
            Ok(format!("{}:{port}", if name.is_empty() { "127.0.0.1" } else { name }).into())
        }
        _ => Err(Problem::new(format!("{} is not an address with a port", crate::diagnostic::quoted(written)))
            .hint("write it as `127.0.0.1:9001`")),
    }
}

const LARGEST_WINDOW: u32 = 16_384;

pub fn window_size(width: &str, height: &str) -> Result<UVec2> {
    let side = |written: &str| written.trim().parse().ok().filter(|side| (1..=LARGEST_WINDOW).contains(side));
    let size = side(width).zip(side(height)).map(UVec2::from);
    size.ok_or_else(|| {
        Problem::new("this is no size for a window").hint(format!("give whole numbers from 1 to {LARGEST_WINDOW}"))
    })
}

/// A path that cannot leave the folder that it is joined to.
pub fn path_within_output(written: &str) -> Result<PathBuf> {
    let parts: Vec<_> = written.trim().split(['/', '\\']).filter(|part| *part != ".").collect();
    if parts.is_empty() || parts.iter().any(|part| matches!(*part, "" | "..") || part.contains([':', '\0'])) {
        return Err(Problem::new(format!(
            "{} is not a file within the output folder",
            crate::diagnostic::quoted(written)
        ))
        .hint("write a plain name such as `results.csv`, and choose the folder with `--output`"));
    }
    Ok(parts.iter().collect())
}
