//! glTF and GLB: the default scene, with its nodes' transforms baked in. The `gltf` crate parses the
//! JSON; its validator and readers panic on some damaged files, so each index is checked here.

mod data;
mod materials;

use std::collections::BTreeMap;

use glam::{Affine3A, Mat4, Quat, Vec3};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::root::Get;
use gltf::json::validation::Checked::Valid;
use gltf::json::{Index, Node, Root};

use self::data::Data;
use self::materials::Materials;
use super::assembly::{Triangle, Vertex};
use super::{Import, broken, normals};
use crate::diagnostic::{Problem, Result, quoted};

const EXTENSIONS: [&str; 5] = [
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];
/// A generous ratio of parsed JSON to its text.
const PARSED_BYTES: usize = 8;

pub fn read(bytes: &[u8], import: &mut Import) -> Result<()> {
    let (json, binary) = data::unpack(bytes)?;
    import.charge_each(json.len(), PARSED_BYTES)?;
    let root: Root = serde_json::from_str(&import.decode_text(json)?)
        .map_err(|error| Problem::new(format!("this is not glTF 2: {error}")).hint("export it again as glTF 2.0"))?;
    warn_of_unused(&root, import);
    let mut data = Data::new(&root, binary);
    let mut materials = Materials::default();
    for (mesh, poses) in placements(&root)? {
        for primitive in &get(&root, mesh, "mesh")?.primitives {
            let uv_set = primitive.material.map_or(Ok(0), |index| materials.define(index, &mut data, import))?;
            let mut triangles = triangles(primitive, uv_set, poses.len(), &mut data, import)?;
            normals::complete(&mut triangles);
            if !triangles.is_empty() {
                poses.iter().try_for_each(|pose| import.assembly.add(&triangles, *pose))?;
            }
        }
    }
    Ok(())
}

fn get<'a, T>(root: &'a Root, index: Index<T>, kind: &str) -> Result<&'a T>
where
    Root: Get<T>,
{
    root.get(index).ok_or_else(|| broken(format!("it refers to {kind} {index}, which does not exist")))
}

fn warn_of_unused(root: &Root, import: &mut Import) {
    let mut primitives = root.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let unused = [
        (!root.animations.is_empty(), "animations"),
        (!root.skins.is_empty(), "skins"),
        (primitives.any(|it| it.targets.as_ref().is_some_and(|targets| !targets.is_empty())), "morph targets"),
        (!root.cameras.is_empty(), "cameras"),
        (root.scenes.len() > 1, "other scenes"),
    ];
    unused.into_iter().filter(|(is_there, _)| *is_there).for_each(|(_, things)| import.leave_out(things));
    for name in root.extensions_required.iter().chain(&root.extensions_used) {
        if !EXTENSIONS.contains(&name.as_str()) {
            let problem = Problem::new(format!("the extension {} is not supported", quoted(name)));
            import.warn(problem.hint("export the model without it"));
        }
    }
}

/// Where each mesh stands.
fn placements(root: &Root) -> Result<BTreeMap<Index<gltf::json::Mesh>, Vec<Affine3A>>> {
    if root.nodes.is_empty() {
        return Ok((0..root.meshes.len() as u32).map(|mesh| (Index::new(mesh), vec![Affine3A::IDENTITY])).collect());
    }
    let mut waiting: Vec<_> = top_nodes(root)?.into_iter().rev().map(|node| (node, Affine3A::IDENTITY)).collect();
    let mut is_placed = vec![false; root.nodes.len()];
    let mut placements = BTreeMap::<_, Vec<_>>::new();
    while let Some((index, parent)) = waiting.pop() {
        let node = get(root, index, "node")?;
        if std::mem::replace(&mut is_placed[index.value()], true) {
            return Err(broken(format!("node {index} is inside itself, or has two parents")));
        }
        let pose = parent * local_pose(node);
        node.mesh.into_iter().for_each(|mesh| placements.entry(mesh).or_default().push(pose));
        waiting.extend(node.children.iter().flatten().rev().map(|child| (*child, pose)));
    }
    Ok(placements)
}

fn top_nodes(root: &Root) -> Result<Vec<Index<Node>>> {
    if root.scene.is_some() || !root.scenes.is_empty() {
        return Ok(get(root, root.scene.unwrap_or(Index::new(0)), "scene")?.nodes.clone());
    }
    let children: std::collections::BTreeSet<_> = root.nodes.iter().flat_map(|it| &it.children).flatten().collect();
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

fn triangles(
    primitive: &Primitive,
    uv_set: u32,
    copies: usize,
    data: &mut Data,
    import: &mut Import,
) -> Result<Vec<Triangle>> {
    let Valid(mode @ (Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan)) = primitive.mode else {
        import.leave_out("lines and points");
        return Ok(Vec::new());
    };
    let Some(vertices) = vertices(primitive, uv_set, data, import)? else {
        import.leave_out("meshes whose positions are compressed or missing");
        return Ok(Vec::new());
    };
    let indices = match primitive.indices {
        Some(accessor) => data.indices(accessor, import)?,
        None => (0..vertices.len() as u32).collect(),
    };
    if mode == Mode::Triangles && indices.len() % 3 != 0 {
        import.leave_out("faces with fewer than three corners");
    }
    let count = if mode == Mode::Triangles { indices.len() / 3 } else { indices.len().saturating_sub(2) };
    import.charge_each(count.saturating_mul(copies), Triangle::BYTES)?;
    let corner = |at: usize| {
        let missing = || broken(format!("a face names vertex {} of only {}", indices[at], vertices.len()));
        vertices.get(indices[at] as usize).copied().ok_or_else(missing)
    };
    let triangle = |face: usize| {
        let [a, b, c] = match mode {
            Mode::TriangleStrip => [face, face + 1 + face % 2, face + 2 - face % 2],
            Mode::TriangleFan => [0, face + 1, face + 2],
            _ => [3 * face, 3 * face + 1, 3 * face + 2],
        };
        let material = primitive.material.map(|index| index.value() as u32);
        Ok(Triangle { corners: [corner(a)?, corner(b)?, corner(c)?], material, groups: None })
    };
    (0..count).map(triangle).collect()
}

fn vertices(primitive: &Primitive, uv_set: u32, data: &mut Data, import: &mut Import) -> Result<Option<Vec<Vertex>>> {
    let accessor = |semantic| primitive.attributes.get(&Valid(semantic)).copied();
    let Some(positions) = accessor(Semantic::Positions) else { return Ok(None) };
    let stored = get(data.root, positions, "accessor")?;
    if stored.buffer_view.is_none() && stored.sparse.is_none() {
        return Ok(None);
    }
    let positions = data.vectors(positions, 3, import)?;
    import.charge_each(positions.len(), size_of::<Vertex>())?;
    let mut vertices: Vec<_> = positions.into_iter().map(|position| Vertex::at(position.truncate())).collect();
    let mut fill = |semantic, width, set: fn(&mut Vertex, glam::Vec4)| {
        let Some(accessor) = accessor(semantic) else { return Ok(()) };
        let values = data.vectors(accessor, width, import)?;
        if values.len() < vertices.len() {
            return Err(broken(format!("accessor {accessor} has fewer values than its mesh has vertices")));
        }
        vertices.iter_mut().zip(values).for_each(|(vertex, value)| set(vertex, value));
        Ok(())
    };
    fill(Semantic::Normals, 3, |vertex, value| vertex.normal = value.truncate())?;
    fill(Semantic::TexCoords(uv_set), 2, |vertex, value| vertex.uv = value.truncate().truncate())?;
    fill(Semantic::Colors(0), 3, |vertex, value| vertex.color = value)?;
    Ok(Some(vertices))
}
