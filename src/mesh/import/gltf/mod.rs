//! glTF and GLB. The default scene becomes a rig, and is also assembled as it stands at rest.

mod accessors;
mod animations;
mod data;
mod draco;
mod materials;
mod meshopt;
mod nodes;
mod primitives;
mod schema;

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Affine3A;

use self::data::Data;
use self::materials::Materials;
use self::nodes::Tree;
use self::schema::Root;
use super::assembly::{Triangle, Vertex};
use super::{Import, malformed};
use crate::diagnostic::{Problem, Result, quoted};
use crate::mesh::Mesh;
use crate::mesh::rig::{Primitive, Rig};

/// A generous ratio of parsed JSON to its text.
const PARSED_BYTES: usize = 8;

pub fn read(bytes: &[u8], import: &mut Import) -> Result<()> {
    let (json, binary) = data::unpack(bytes)?;
    let root = parse(json, import)?;
    warn_of_unused(&root, import);
    let (mut data, mut materials) = (Data::new(&root, binary), Materials::default());
    let mut tree = Tree::read(&root, import)?;
    let mut nodes_by_mesh = BTreeMap::<usize, Vec<usize>>::new();
    for (index, mesh) in tree.written.iter().enumerate().filter_map(|(index, node)| Some((index, (*node)?.mesh?))) {
        nodes_by_mesh.entry(mesh).or_default().push(index);
    }
    for (mesh, nodes) in &nodes_by_mesh {
        let mut primitives = Vec::new();
        for written in &get(&root.meshes, *mesh, "mesh")?.primitives {
            let material = written.material.map(|number| materials.define(number, &mut data, import)).transpose()?;
            primitives.extend(primitives::read(written, material, &mut data, import)?.map(Arc::new));
        }
        import.charge_each(nodes.len(), size_of_val(&primitives[..]))?;
        nodes.iter().for_each(|node| tree.nodes[*node].primitives = primitives.clone());
    }
    (0..tree.nodes.len()).try_for_each(|node| tree.furnish(node, &mut data, import))?;
    let animations = animations::read(&tree, &materials, &mut data, import)?;
    let numbers = materials.known.iter().map(|(number, known)| (known.index, *number as u32)).collect();
    let rig = Rig::new(import.assembly.axes, tree.nodes, materials.used, animations);
    assemble(&rig, nodes_by_mesh.values(), &numbers, import)?;
    import.rig = Some(rig);
    Ok(())
}

fn parse(json: &[u8], import: &mut Import) -> Result<Root> {
    import.charge_each(json.len(), PARSED_BYTES)?;
    let refusal = |why: String| Problem::new(format!("this is not glTF 2: {why}")).hint("export it again as glTF 2.0");
    let mut root: Root =
        serde_json::from_str(&import.decode_text(json)?).map_err(|error| refusal(error.to_string()))?;
    if root.asset.as_ref().is_none_or(|asset| asset.version.is_empty()) {
        return Err(refusal("it gives no version".into()));
    }
    // A file with no nodes is a library of meshes, and all of them are shown.
    if root.nodes.is_empty() {
        (root.scene, root.scenes) = Default::default();
        root.nodes.extend((0..root.meshes.len()).map(|mesh| schema::Node { mesh: Some(mesh), ..Default::default() }));
    }
    Ok(root)
}

fn get<'a, T>(list: &'a [T], index: usize, kind: &str) -> Result<&'a T> {
    list.get(index).ok_or_else(|| malformed(format!("it refers to {kind} {index}, which does not exist")))
}

fn warn_of_unused(root: &Root, import: &mut Import) {
    if root.scenes.iter().filter(|scene| !scene.nodes.is_empty()).count() > 1 {
        import.warn_unused("other scenes");
    }
    for name in root.extensions_required.iter().chain(&root.extensions_used) {
        if !schema::EXTENSIONS.contains(&name.as_str()) {
            let problem = Problem::new(format!("the extension {} is not supported", quoted(name)));
            import.warn(problem.hint("export the model without it"));
        }
    }
}

/// Adds the rig's rest pose to the assembly. Each group of nodes shows one mesh. `numbers` holds the assembly's number
/// for each of the rig's materials.
///
/// The order of triangles reaches physics, so recordings depend on it: by mesh, then by primitive, then by node.
fn assemble<'a>(
    rig: &Rig,
    groups: impl Iterator<Item = &'a Vec<usize>>,
    numbers: &BTreeMap<usize, u32>,
    import: &mut Import,
) -> Result<()> {
    let spaces = rig.rest_spaces();
    for nodes in groups {
        for primitive in &rig.nodes[nodes[0]].primitives {
            let material = primitive.material.map(|index| numbers[&index]);
            for (node, space) in nodes.iter().map(|index| (&rig.nodes[*index], spaces[*index])) {
                import.charge_each(node.instances.len().max(node.joints.len()), size_of::<Affine3A>())?;
                for matrices in node.placements(space, |joint| spaces[joint]) {
                    charge_for_copy(primitive, import)?;
                    match matrices[..] {
                        [pose] if node.rest.weights.iter().all(|weight| *weight == 0.0) => {
                            add(&primitive.mesh, material, pose, import)?
                        }
                        _ => add(
                            &primitive.deformed(&node.rest.weights, &matrices),
                            material,
                            Affine3A::IDENTITY,
                            import,
                        )?,
                    }
                }
            }
        }
    }
    Ok(())
}

fn charge_for_copy(primitive: &Primitive, import: &mut Import) -> Result<()> {
    let mesh = &primitive.mesh;
    import.charge_each(mesh.triangles.len(), Triangle::BYTES)?;
    // Posing copies every vertex, also those that no face uses.
    import.charge_each(mesh.positions.len().saturating_sub(3 * mesh.triangles.len()), size_of::<Vertex>())?;
    mesh.strokes.iter().try_for_each(|strokes| import.charge_each(strokes.indices.len(), 2 * size_of::<Vertex>()))
}

fn add(mesh: &Mesh, material: Option<u32>, pose: Affine3A, import: &mut Import) -> Result<()> {
    let vertex = |index: u32| Vertex::of(mesh, index);
    for strokes in &mesh.strokes {
        let normal = |vertex: Vertex| Vertex { normal: vertex.normal * f32::from(strokes.has_normals), ..vertex };
        let vertices: Vec<_> = strokes.indices.iter().copied().map(vertex).map(normal).collect();
        import.assembly.add_strokes(strokes.topology, &vertices, material, pose)?;
    }
    let triangle = |corners: &[u32; 3]| Triangle { material, ..Triangle::plain(corners.map(vertex)) };
    import.assembly.add(&mesh.triangles.iter().map(triangle).collect::<Vec<_>>(), pose)
}
