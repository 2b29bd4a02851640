//! A model's own animations, and the pose that they give at a time.

use std::ops::Range;
use std::sync::Arc;

use glam::{Quat, Vec3, Vec4};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Pose, Rig};
use crate::diagnostic::{Problem, Result, one_of, quoted};

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Animation {
    pub name: String,
    pub channels: Vec<Channel>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Channel {
    pub target: Target,
    pub interpolation: Interpolation,
    /// In seconds. There is at least one.
    pub times: Vec<f32>,
    /// Equally many for each key. They are as many as the target has components, or three times that for a spline.
    pub values: Vec<f32>,
}

/// Each variant holds the index of a node, or of a material.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Target {
    Translation(usize),
    Rotation(usize),
    Scale(usize),
    Weights(usize),
    Material(usize, MaterialFactor),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum MaterialFactor {
    Color,
    Metallic,
    Roughness,
    Emission { strength: f32 },
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Interpolation {
    Step,
    Linear,
    /// Each key holds an incoming tangent, a value and an outgoing tangent.
    Spline,
}

/// What decides a rig's pose.
#[derive(Clone, Default, PartialEq)]
pub struct Moment {
    pub animations: Range<usize>,
    pub time: f32,
    /// These replace the first weights of every node, whatever the animations say.
    pub weights: Vec<f32>,
}

impl Rig {
    /// Finds an animation by its name, or by its number from 1. `*` means all of them, and an empty name none.
    pub fn animations_named(&self, name: &str) -> Result<Range<usize>> {
        let (names, count) = (self.animations.iter().map(|animation| &animation.name), self.animations.len());
        let numbered = || name.parse::<usize>().ok()?.checked_sub(1).filter(|index| *index < count);
        match names.clone().position(|known| known == name).or_else(numbered) {
            _ if name.is_empty() => Ok(0..0),
            Some(index) => Ok(index..index + 1),
            None if count == 0 => Err(Problem::new("this model has no animations").hint("export it as glTF with them")),
            None if name == "*" => Ok(0..count),
            None => Err(Problem::new(format!("this model has no animation {}", quoted(name)))
                .hint(format!("its animations are called {}", one_of(names.take(30))))),
        }
    }

    /// The time of the last key, in seconds.
    pub fn duration(&self, animations: Range<usize>) -> f32 {
        let channels = self.animations[animations].iter().flat_map(|animation| &animation.channels);
        channels.filter_map(|channel| channel.times.last().copied()).fold(0.0, f32::max)
    }

    pub fn pose_at(&self, moment: &Moment) -> Pose {
        let nodes = self.nodes.iter().map(|node| node.rest.clone()).collect();
        let mut pose = Pose { nodes, materials: self.materials.clone() };
        for channel in self.animations[moment.animations.clone()].iter().flat_map(|animation| &animation.channels) {
            let values = channel.sample(moment.time);
            if values.iter().all(|value| value.is_finite()) {
                channel.target.set(&mut pose, &values);
            }
        }
        for node in &mut pose.nodes {
            node.weights.iter_mut().zip(&moment.weights).for_each(|(weight, given)| *weight = *given);
        }
        pose
    }
}

impl Target {
    fn set(self, pose: &mut Pose, values: &[f32]) {
        match self {
            Self::Translation(node) => pose.nodes[node].translation = Vec3::from_slice(values),
            Self::Rotation(node) => {
                pose.nodes[node].rotation = Quat::from_vec4(Vec4::from_slice(values).normalize_or(Vec4::W))
            }
            Self::Scale(node) => pose.nodes[node].scale = Vec3::from_slice(values),
            Self::Weights(node) => pose.nodes[node].weights = values.to_vec(),
            Self::Material(index, factor) => {
                let material = Arc::make_mut(&mut pose.materials[index]);
                match factor {
                    MaterialFactor::Color => material.color = Vec4::from_slice(values).clamp(Vec4::ZERO, Vec4::ONE),
                    MaterialFactor::Metallic => material.metallic = values[0].clamp(0.0, 1.0),
                    MaterialFactor::Roughness => material.roughness = values[0].clamp(0.0, 1.0),
                    MaterialFactor::Emission { strength } => {
                        material.emission = Vec3::from_slice(values).clamp(Vec3::ZERO, Vec3::ONE) * strength
                    }
                }
            }
        }
    }
}

impl Channel {
    /// Before the first key and after the last, that key's value holds.
    fn sample(&self, time: f32) -> SmallVec<[f32; 4]> {
        let is_spline = self.interpolation == Interpolation::Spline;
        let rows_per_key = if is_spline { 3 } else { 1 };
        let width = self.values.len() / self.times.len() / rows_per_key;
        let row = |key: usize, offset: usize| &self.values[(key * rows_per_key + offset) * width..][..width];
        let value = |key: usize| row(key, is_spline.into());
        let next = self.times.partition_point(|key| *key <= time);
        let last = next.saturating_sub(1);
        // Equal keys give their value exactly, so that a channel that holds still is seen to do so.
        let holds = || self.interpolation == Interpolation::Step || !is_spline && value(last) == value(next);
        if next == 0 || next == self.times.len() || holds() {
            return value(last).into();
        }
        let span = self.times[next] - self.times[last];
        let share = (time - self.times[last]) / span;
        let terms: &[(f32, &[f32])] = if is_spline {
            let (squared, cubed) = (share * share, share * share * share);
            &[
                (2.0 * cubed - 3.0 * squared + 1.0, value(last)),
                (span * (cubed - 2.0 * squared + share), row(last, 2)),
                (3.0 * squared - 2.0 * cubed, value(next)),
                (span * (cubed - squared), row(next, 0)),
            ]
        } else if let Target::Rotation(_) = self.target {
            let [from, to] = slerp_weights(Vec4::from_slice(value(last)).dot(Vec4::from_slice(value(next))), share);
            &[(from, value(last)), (to, value(next))]
        } else {
            &[(1.0 - share, value(last)), (share, value(next))]
        };
        (0..width).map(|at| terms.iter().map(|(weight, row)| weight * row[at]).sum()).collect()
    }
}

/// The weights of two quaternions that turn the short way at an even speed. The sum still needs normalising.
/// glam's `slerp` is not used, because its rounding differs between processors.
fn slerp_weights(cosine: f32, share: f32) -> [f32; 2] {
    let angle = libm::acosf(cosine.abs().min(1.0));
    let weight = |share: f32| if angle < 1e-3 { share } else { libm::sinf(share * angle) };
    [weight(1.0 - share), weight(share).copysign(cosine)]
}
