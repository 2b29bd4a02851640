//! Flattens glTF's node tree into poses for its meshes.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Affine3A, Mat4, Quat, Vec3};
use gltf::json::{Index, Mesh, Node, Root, Skin};

use super::data::Data;
use super::get;
use crate::diagnostic::Result;
use crate::mesh::import::{Import, malformed};

/// The pose of every instance of each mesh.
pub fn placements(data: &mut Data, import: &mut Import) -> Result<BTreeMap<Index<Mesh>, Vec<Affine3A>>> {
    let root = data.root;
    if root.nodes.is_empty() {
        return Ok((0..root.meshes.len() as u32).map(|mesh| (Index::new(mesh), vec![Affine3A::IDENTITY])).collect());
    }
    let mut waiting: Vec<_> = top_nodes(root)?.into_iter().rev().map(|node| (node, Affine3A::IDENTITY)).collect();
    let (mut poses, mut meshes) = (BTreeMap::new(), Vec::new());
    while let Some((index, parent)) = waiting.pop() {
        let node = get(root, index, "node")?;
        let pose = parent * local_pose(node);
        if poses.insert(index, pose).is_some() {
            return Err(malformed(format!("node {index} is inside itself, or has two parents")));
        }
        meshes.extend(node.mesh.map(|mesh| (mesh, node.skin, pose)));
        waiting.extend(node.children.iter().flatten().rev().map(|child| (*child, pose)));
    }
    let mut placements = BTreeMap::<_, Vec<_>>::new();
    for (mesh, skin, pose) in meshes {
        let skinned = skin.map_or(Ok(None), |skin| skinned_pose(skin, &poses, data, import))?;
        placements.entry(mesh).or_default().push(skinned.unwrap_or(pose));
    }
    Ok(placements)
}

/// A skinned mesh is placed by its joints and not by its own node. At rest all joints agree, so this uses the first.
fn skinned_pose(
    skin: Index<Skin>,
    poses: &BTreeMap<Index<Node>, Affine3A>,
    data: &mut Data,
    import: &mut Import,
) -> Result<Option<Affine3A>> {
    let skin = get(data.root, skin, "skin")?;
    let Some(joint) = skin.joints.first().and_then(|joint| poses.get(joint)) else { return Ok(None) };
    let unbind = skin.inverse_bind_matrices.map_or(Ok(Some(Mat4::IDENTITY)), |all| data.first_matrix(all, import))?;
    Ok(unbind.map(|unbind| *joint * Affine3A::from_mat4(unbind)))
}

fn top_nodes(root: &Root) -> Result<Vec<Index<Node>>> {
    if root.scene.is_some() || !root.scenes.is_empty() {
        return Ok(get(root, root.scene.unwrap_or(Index::new(0)), "scene")?.nodes.clone());
    }
    let children: BTreeSet<_> = root.nodes.iter().flat_map(|it| &it.children).flatten().collect();
    Ok((0..root.nodes.len() as u32).map(Index::new).filter(|node| !children.contains(node)).collect())
}

fn local_pose(node: &Node) -> Affine3A {
    if let Some(matrix) = &node.matrix {
        return Affine3A::from_mat4(Mat4::from_cols_array(matrix));
    }
    let rotation = node.rotation.and_then(|rotation| glam::Vec4::from(rotation.0).try_normalize());
    Affine3A::from_scale_rotation_translation(
        node.scale.map_or(Vec3::ONE, Vec3::from),
        rotation.map_or(Quat::IDENTITY, Quat::from_vec4),
        node.translation.map_or(Vec3::ZERO, Vec3::from),
    )
}
