//! Reads glTF's animations. A channel that is damaged, or that moves something we do not animate, costs only itself.

use super::data::Data;
use super::materials::{Materials, emission_strength};
use super::nodes::Tree;
use super::{get, schema};
use crate::diagnostic::{Problem, Result, quoted};
use crate::mesh::import::{Import, malformed};
use crate::mesh::rig::{Animation, Channel, Interpolation, MaterialFactor, Target};

pub fn read(tree: &Tree, materials: &Materials, data: &mut Data, import: &mut Import) -> Result<Vec<Animation>> {
    let mut animations = Vec::new();
    for (number, written) in (1_usize..).zip(&data.root.animations) {
        let name = if written.name.is_empty() { number.to_string() } else { written.name.clone() };
        let mut channels = Vec::new();
        for channel in &written.channels {
            let read = target(&channel.target, tree, materials, data.root).and_then(|found| {
                let Some((target, width)) = found else { return Ok(None) };
                keyed(target, width, get(&written.samplers, channel.sampler, "sampler")?, data, import).map(Some)
            });
            let named = |problem: Problem| problem.about(format_args!("animation {}", quoted(&name)));
            channels.extend(import.tolerate(read.map_err(named))?.flatten());
        }
        animations.push(Animation { name, channels });
    }
    Ok(animations)
}

/// What a channel moves, and how many numbers that takes. `None` if it is nothing that the scene shows.
fn target(
    written: &schema::Target,
    tree: &Tree,
    materials: &Materials,
    root: &schema::Root,
) -> Result<Option<(Target, usize)>> {
    let pointer = match written.node {
        _ if written.path == "pointer" => written.extensions.pointer.pointer.clone(),
        Some(node) => format!("/nodes/{node}/{}", written.path),
        None => return Ok(None),
    };
    let unused = || {
        let property = pointer.rsplit('/').next().unwrap_or_default();
        Problem::new(format!("its channels for {} are not used", quoted(property))).hint("export it without them")
    };
    let [_, list, number, property] = pointer.splitn(4, '/').collect::<Vec<_>>()[..] else { return Err(unused()) };
    let number: usize = number.parse().map_err(|_| unused())?;
    if list == "nodes" {
        let Some(&node) = tree.indices.get(&number) else { return Ok(None) };
        return Ok(match property {
            "translation" => Some((Target::Translation(node), 3)),
            "rotation" => Some((Target::Rotation(node), 4)),
            "scale" => Some((Target::Scale(node), 3)),
            "weights" => Some((Target::Weights(node), tree.nodes[node].rest.weights.len())).filter(|it| it.1 > 0),
            _ => return Err(unused()),
        });
    }
    let (factor, width) = match (list, property) {
        ("materials", "pbrMetallicRoughness/baseColorFactor") => (MaterialFactor::Color, 4),
        ("materials", "pbrMetallicRoughness/metallicFactor") => (MaterialFactor::Metallic, 1),
        ("materials", "pbrMetallicRoughness/roughnessFactor") => (MaterialFactor::Roughness, 1),
        ("materials", "emissiveFactor") => {
            (MaterialFactor::Emission { strength: emission_strength(get(&root.materials, number, "material")?) }, 3)
        }
        _ => return Err(unused()),
    };
    Ok(materials.known.get(&number).map(|known| (Target::Material(known.index, factor), width)))
}

fn keyed(target: Target, width: usize, keys: &schema::Keys, data: &mut Data, import: &mut Import) -> Result<Channel> {
    let (interpolation, rows_per_key) = match keys.interpolation.as_str() {
        "" | "LINEAR" => (Interpolation::Linear, 1),
        "STEP" => (Interpolation::Step, 1),
        "CUBICSPLINE" => (Interpolation::Spline, 3),
        other => return Err(malformed(format!("{} is no interpolation of glTF 2", quoted(other)))),
    };
    let times = data.finite_floats(keys.input, 1..=1, import)?.numbers;
    let values = data.finite_floats(keys.output, 1..=4, import)?.numbers;
    if times.is_empty() || !times.is_sorted() || Some(values.len()) != times.len().checked_mul(rows_per_key * width) {
        return Err(malformed("a channel's times are out of order, or do not match its values"));
    }
    Ok(Channel { target, interpolation, times, values })
}
