//! Reads the tree of glTF's default scene, with what each node carries. A damaged skin, camera or light costs only
//! itself.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};

use super::data::Data;
use super::get;
use super::schema::{self, Root};
use crate::diagnostic::Result;
use crate::mesh::import::{Import, malformed};
use crate::mesh::rig::{Beam, Camera, Joint, Lamp, NodePose, Opening, RigNode};

/// The nodes of a scene, with parents first.
#[derive(Default)]
pub struct Tree<'a> {
    pub nodes: Vec<RigNode>,
    /// What the file says of each node. A joint from outside the scene has nothing here, as it only moves a skin.
    pub written: Vec<Option<&'a schema::Node>>,
    /// Each node's index here, by the file's own numbers.
    pub indices: BTreeMap<usize, usize>,
}

impl<'a> Tree<'a> {
    pub fn read(root: &'a Root, import: &mut Import) -> Result<Self> {
        import.charge_each(root.nodes.len(), size_of::<RigNode>())?;
        let mut tree = Self::default();
        let children: BTreeSet<_> = root.nodes.iter().flat_map(|node| &node.children).collect();
        let orphans: Vec<_> = (0..root.nodes.len()).filter(|node| !children.contains(node)).collect();
        let has_scene = root.scene.is_some() || !root.scenes.is_empty();
        let tops = if has_scene { &get(&root.scenes, root.scene.unwrap_or(0), "scene")?.nodes } else { &orphans };
        tops.iter().try_for_each(|top| tree.add(root, *top, true))?;
        let skins: BTreeSet<_> = tree.written.iter().flatten().filter_map(|node| node.skin).collect();
        let mut joints = skins.into_iter().filter_map(|skin| root.skins.get(skin)).flat_map(|skin| &skin.joints);
        if joints.any(|joint| !tree.indices.contains_key(joint)) {
            for top in orphans {
                if !tree.indices.contains_key(&top) {
                    import.tolerate(tree.add(root, top, false))?;
                }
            }
        }
        Ok(tree)
    }

    fn add(&mut self, root: &'a Root, top: usize, is_in_scene: bool) -> Result<()> {
        let mut waiting = vec![(top, None)];
        while let Some((number, parent)) = waiting.pop() {
            let (written, index) = (get(&root.nodes, number, "node")?, self.nodes.len());
            if *self.indices.entry(number).or_insert(index) != index {
                return Err(malformed(format!("node {number} is inside itself, or has two parents")));
            }
            let (rest, matrix) = rest_pose(written);
            let (name, instances) = (name_of(written, number, root), vec![Affine3A::IDENTITY]);
            self.nodes.push(RigNode { name, parent, rest, matrix, instances, ..RigNode::default() });
            self.written.push(is_in_scene.then_some(written));
            waiting.extend(written.children.iter().rev().map(|child| (*child, Some(index))));
        }
        Ok(())
    }

    /// Reads all that a node carries beside its primitives, which it must have by now.
    pub fn furnish(&mut self, index: usize, data: &mut Data, import: &mut Import) -> Result<()> {
        let (Some(written), root) = (self.written[index], data.root) else { return Ok(()) };
        let joints = written.skin.map(|skin| self.joints(skin, &self.nodes[index], data, import));
        let node = &mut self.nodes[index];
        node.joints = import.tolerate(joints.transpose())?.flatten().unwrap_or_default();
        node.camera = import.tolerate(written.camera.map(|number| camera(root, number)).transpose())?.flatten();
        let lamp = written.extensions.light.as_ref().map(|reference| lamp(root, reference.light));
        node.lamp = import.tolerate(lamp.transpose())?.flatten();
        if let Some(instancing) = &written.extensions.instancing {
            node.instances = instances(&instancing.attributes, data, import)?;
        }
        let targets = node.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0);
        let weights = written.weights.as_ref().or(written.mesh.map(|mesh| &root.meshes[mesh].weights));
        import.charge_each(targets, size_of::<f32>())?;
        node.rest.weights =
            weights.into_iter().flatten().copied().chain(std::iter::repeat(0.0)).take(targets).collect();
        Ok(())
    }

    fn joints(&self, number: usize, node: &RigNode, data: &mut Data, import: &mut Import) -> Result<Vec<Joint>> {
        let skin = get(&data.root.skins, number, "skin")?;
        import.charge_each(skin.joints.len(), size_of::<Joint>())?;
        let damaged = || malformed(format!("skin {number} lacks some of its joints"));
        let mut influences = node.primitives.iter().flat_map(|primitive| &primitive.influences);
        if influences.any(|influence| usize::from(influence.joint) >= skin.joints.len()) {
            return Err(damaged());
        }
        let matrices = skin.inverse_bind_matrices.map(|it| data.finite_floats(it, 16..=16, import)).transpose()?;
        let joint = |(at, node): (usize, &usize)| {
            let unbind = match &matrices {
                Some(rows) => Affine3A::from_mat4(Mat4::from_cols_array(rows.numbers.as_chunks().0.get(at)?)),
                None => Affine3A::IDENTITY,
            };
            Some(Joint { node: *self.indices.get(node)?, unbind })
        };
        skin.joints.iter().enumerate().map(joint).collect::<Option<_>>().ok_or_else(damaged)
    }
}

/// A node with no name takes that of its mesh or camera, or else is known by its number.
fn name_of(node: &schema::Node, number: usize, root: &Root) -> String {
    let of_mesh = node.mesh.and_then(|mesh| root.meshes.get(mesh)).map(|mesh| &mesh.name);
    let of_camera = node.camera.and_then(|camera| root.cameras.get(camera)).map(|camera| &camera.name);
    let name = [Some(&node.name), of_mesh, of_camera].into_iter().flatten().find(|name| !name.is_empty());
    name.cloned().unwrap_or_else(|| format!("{}{number}", if node.camera.is_some() { "camera" } else { "node" }))
}

fn rest_pose(node: &schema::Node) -> (NodePose, Affine3A) {
    if let Some(matrix) = &node.matrix {
        let matrix = Affine3A::from_mat4(Mat4::from_cols_array(matrix));
        return (NodePose::of(&matrix), matrix);
    }
    let (translation, rotation, scale) = (node.translation.into(), rotation(node.rotation.into()), node.scale.into());
    let pose = NodePose { translation, rotation, scale, weights: Vec::new() };
    let matrix = pose.matrix();
    (pose, matrix)
}

fn rotation(quaternion: Vec4) -> Quat {
    Quat::from_vec4(quaternion.normalize_or(Vec4::W))
}

fn instances(attributes: &schema::Attributes, data: &mut Data, import: &mut Import) -> Result<Vec<Affine3A>> {
    let mut column = |name: &str, width: usize| -> Result<Vec<Vec4>> {
        let rows = attributes.get(name).map(|index| data.finite_floats(*index, width..=width, import)).transpose()?;
        Ok(rows.iter().flat_map(|rows| rows.vectors()).collect())
    };
    let (translations, rotations, scales) = (column("TRANSLATION", 3)?, column("ROTATION", 4)?, column("SCALE", 3)?);
    if attributes.keys().any(|name| name.starts_with("_COLOR")) {
        import.warn_unused("colours of instances");
    }
    let count = translations.len().max(rotations.len()).max(scales.len()).max(1);
    import.charge_each(count, 3 * size_of::<Affine3A>())?;
    let instance = |at: usize| {
        Affine3A::from_scale_rotation_translation(
            scales.get(at).map_or(Vec3::ONE, |scale| scale.truncate()),
            rotations.get(at).map_or(Quat::IDENTITY, |quaternion| rotation(*quaternion)),
            translations.get(at).map_or(Vec3::ZERO, |translation| translation.truncate()),
        )
    };
    Ok((0..count).map(instance).collect())
}

fn camera(root: &Root, number: usize) -> Result<Camera> {
    let written = get(&root.cameras, number, "camera")?;
    let (lens, opening) = match (&written.perspective, &written.orthographic) {
        (Some(lens), _) if lens.yfov > 0.0 && lens.yfov < std::f32::consts::PI => (lens, Opening::Radians(lens.yfov)),
        (_, Some(lens)) if lens.ymag != 0.0 => (lens, Opening::Parallel { height: 2.0 * lens.ymag.abs() }),
        _ => return Err(malformed(format!("camera {number} has no angle or height to see"))),
    };
    Ok(Camera { opening, near: lens.znear, far: lens.zfar })
}

fn lamp(root: &Root, number: usize) -> Result<Lamp> {
    let written = get(&root.extensions.lights.lights, number, "light")?;
    let beam = match written.kind.as_str() {
        "point" => Beam::AllAround,
        "spot" => Beam::Cone { half_radians: written.spot.outer_cone_angle.clamp(0.0, std::f32::consts::FRAC_PI_2) },
        "directional" => Beam::Parallel,
        _ => return Err(malformed(format!("light {number} is of an unknown type"))),
    };
    let (color, intensity) =
        (Vec3::from(written.color).clamp(Vec3::ZERO, Vec3::ONE), written.intensity.clamp(0.0, 1e20));
    Ok(Lamp { beam, color, intensity, range: written.range.filter(|range| *range > 0.0) })
}
