//! The `<mesh>` element: a model from a file, and how it plays the file's animations.

use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3A, Vec3};

use super::appearance::{APPEARANCE, look};
use super::{Settings, Warnings};
use crate::diagnostic::{Problem, Result};
use crate::mesh::rig::{Moment, Rig};
use crate::mesh::{Mesh, Up};
use crate::scene::vocabulary::{choice, element};
use crate::value::Text;

choice! {
    impl Up { Y = "y", Z = "z" }
}

choice! {
    pub enum Handedness { Right = "right", Left = "left" }
}

element! {
    /// A model from a glTF, GLB, OBJ, PLY, STL or 3DS file, with its materials. A colour on it or its nodes tints those.
    pub mod model("mesh") {
        /// The file.
        HREF("href", Label): Text, fixed_at_load;
        /// The file's upward axis: by default `z` for 3DS and `y` otherwise.
        UP("up"): Option<Up>, fixed_at_load;
        /// `left` negates z and reverses each triangle.
        HANDEDNESS("handedness"): Handedness = "right", fixed_at_load;
        /// Centres it on its node, and scales its longest side to this.
        SIZE("size", Size): Option<f32>;
        /// The name or number of a glTF animation to play, or `*` for all at once. Changing it sets `time` to 0.
        ANIMATION("animation", Label): Text = "";
        /// Where the animation stands, in seconds.
        TIME("time"): f64 = "0";
        /// Read only: how long the animation is, in seconds.
        DURATION("duration"): Option<f64>, read_only;
        /// How fast `time` runs. 0 holds it, and less than 0 plays backwards.
        SPEED("speed"): f64 = "1";
        /// If false, the animation stops at its end, and its node hears `ID_end`.
        LOOPING("looping"): bool = "true";
        /// The weights of its morph targets, in the file's order. They replace those of the file and its animations.
        WEIGHTS("weights"): Option<Vec<f64>>;
        /// True makes a glTF file's nodes children of this node, with their cameras and lights. You can then write a
        /// `<node>` inside the `<mesh>`. Its content is added to each of the file's nodes whose name matches its `id`.
        NODES("nodes"): bool = "false", fixed_at_load;
        /// The width of the file's points, in metres. By default it follows from how many there are.
        POINT_SIZE("point_size", Size): Option<f32>;
        ..look::ALL;
    }
    .holding(&[APPEARANCE, &[Tag::Physical, Tag::Node, Tag::Template]])
}

/// The animation that a `<mesh>` plays, and where it stands.
pub struct Playhead<'a> {
    settings: &'a Settings,
    pub rig: &'a Arc<Rig>,
    animations: Range<usize>,
}

impl<'a> Playhead<'a> {
    /// `None` for a part that has nothing to move.
    pub fn of(settings: &'a Settings) -> Option<Self> {
        let rig = settings.assets().rig.as_ref()?;
        Some(Self { settings, rig, animations: rig.animations_named(&settings.get(model::ANIMATION)).unwrap_or(0..0) })
    }

    pub fn moment(&self) -> Moment {
        let weights = self.settings.get(model::WEIGHTS).into_iter().flatten().map(|weight| weight as f32).collect();
        Moment { animations: self.animations.clone(), time: self.within(self.time()) as f32, weights }
    }

    /// The time after so many more seconds, and whether that ends the animation. `None` if it stays as it is.
    pub fn advanced(&self, seconds: f64) -> Option<(f64, bool)> {
        let (time, step) = (self.time(), self.settings.get(model::SPEED) * seconds);
        // Steps of a sixtieth do not add up exactly, and keys are single precision.
        let end = if step > 0.0 { self.duration() } else { 0.0 };
        let is_at_end = (time + step - end).abs() < step.abs() * 1e-3;
        let next = if is_at_end { end } else { self.within(time + step) };
        let is_playing = !self.animations.is_empty() && step != 0.0 && next != time;
        is_playing.then(|| (next, next == end && !self.settings.get(model::LOOPING)))
    }

    /// Backwards, an animation starts at its end.
    fn time(&self) -> f64 {
        let starts_at_end = self.settings.written(model::TIME).is_none() && self.settings.get(model::SPEED) < 0.0;
        if starts_at_end { self.duration() } else { self.settings.get(model::TIME) }
    }

    pub fn duration(&self) -> f64 {
        self.rig.duration(self.animations.clone()).into()
    }

    fn within(&self, time: f64) -> f64 {
        let duration = self.duration();
        let wraps = self.settings.get(model::LOOPING) && duration > 0.0 && time != duration && time.is_finite();
        if wraps { time.rem_euclid(duration) } else { time.clamp(0.0, duration) }
    }

    /// Whether the model differs from its rest pose.
    fn is_posed(&self) -> bool {
        !self.animations.is_empty() || self.settings.written(model::WEIGHTS).is_some()
    }
}

/// The model as it is to be shown, and the transform that fits it into its node's space.
pub(super) fn geometry(rest: &Arc<Mesh>, settings: &Settings) -> (Arc<Mesh>, Affine3A) {
    let playhead = Playhead::of(settings).filter(|playhead| playhead.is_posed() && !has_nodes(settings));
    (playhead.map_or_else(|| rest.clone(), |playhead| playhead.rig.mesh_at(playhead.moment())), fit(rest, settings))
}

/// Centres the rest pose and scales its longest side to `size`, if that is written.
fn fit(rest: &Mesh, settings: &Settings) -> Affine3A {
    settings.get(model::SIZE).map_or(Affine3A::IDENTITY, |size| {
        let scale = size / rest.bounds.extents().max_element().max(1e-20);
        Affine3A::from_scale(Vec3::splat(scale)) * Affine3A::from_translation(-rest.bounds.center())
    })
}

/// Whether child nodes show the model, and not the part itself.
pub(super) fn has_nodes(settings: &Settings) -> bool {
    settings.assets().rig.is_some() && settings.get(model::NODES)
}

/// The memory that a copy of the part takes for a mesh of its own.
pub fn posed_bytes(settings: &Settings) -> u64 {
    let Some(playhead) = Playhead::of(settings) else { return 0 };
    if has_nodes(settings) {
        return playhead.rig.segments().iter().filter(|it| it.can_change).map(|it| it.rest.bytes()).sum();
    }
    settings.assets().mesh.as_ref().filter(|_| playhead.is_posed()).map_or(0, |mesh| mesh.bytes())
}

/// Follows a change of `animation` while the scene runs. The new one starts at 0, unless `time` was set with it.
pub(super) fn switch_animation(old: &Settings, new: &mut Settings, is_time_given: bool) -> Result<()> {
    let (before, name) = (old.get(model::ANIMATION), new.get(model::ANIMATION));
    if before == name || is_broken(new) {
        return Ok(());
    }
    check_animation(new)?;
    if before.is_empty() || is_time_given { Ok(()) } else { new.set(model::TIME.spec, None) }
}

/// Whether the file could not be read. That has had its warning, and nothing more can be said of it.
pub fn is_broken(settings: &Settings) -> bool {
    settings.assets().mesh.as_ref().is_some_and(|mesh| Arc::ptr_eq(mesh, &crate::mesh::placeholder()))
}

fn check_animation(settings: &Settings) -> Result<()> {
    let name = settings.get(model::ANIMATION);
    settings.assets().rig.as_deref().unwrap_or(&Rig::default()).animations_named(&name).map(drop)
}

pub(super) fn check(settings: &Settings, warnings: &mut Warnings) {
    use model::{ANIMATION, LOOPING, NODES, POINT_SIZE, SPEED, TIME, WEIGHTS};
    let assets = settings.assets();
    let Some(mesh) = assets.mesh.as_ref().filter(|_| !is_broken(settings)) else { return };
    if let Err(problem) = check_animation(settings) {
        warnings.at(ANIMATION, problem);
    }
    if assets.rig.as_ref().is_none_or(|rig| rig.animations.is_empty()) {
        warnings.no_effect(&[TIME.spec, SPEED.spec, LOOPING.spec], "a model with no animations");
    }
    let targets = assets.rig.iter().flat_map(|rig| &rig.nodes).map(|node| node.rest.weights.len()).max().unwrap_or(0);
    if settings.get(WEIGHTS).is_some_and(|weights| weights.len() > targets) {
        let problem = Problem::new(format!("there are more weights than the model's {targets} morph targets"));
        warnings.at(WEIGHTS, problem.hint("write one weight for each"));
    }
    if mesh.point_count() == 0 {
        warnings.no_effect(&[POINT_SIZE.spec], "a model with no points");
    }
    if settings.get(NODES) && assets.rig.is_none() {
        warnings.at(NODES, Problem::new("only a glTF file has nodes").hint("export the model as `.glb`"));
    }
}
