//! glTF and GLB: the default scene, with its nodes' transforms baked in. The `gltf` crate parses the
//! JSON; its validator and readers panic on some damaged files, so each index is checked here.

mod data;
mod materials;
mod nodes;

use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::root::Get;
use gltf::json::validation::Checked::Valid;
use gltf::json::{Index, Root};
use serde_json::Value as Json;

use self::data::Data;
use self::materials::Materials;
use super::assembly::{Triangle, Vertex};
use super::{Import, malformed, normals};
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
    let root = parse(json, import)?;
    warn_of_unused(&root, import);
    let mut data = Data::new(&root, binary);
    let mut materials = Materials::default();
    for (mesh, poses) in nodes::placements(&mut data, import)? {
        for primitive in &get(&root, mesh, "mesh")?.primitives {
            let uv_set = primitive.material.map_or(Ok(0), |index| materials.define(index, &mut data, import))?;
            let mut triangles = triangles(primitive, uv_set, poses.len(), &mut data, import)?;
            normals::fill_missing(&mut triangles);
            if !triangles.is_empty() {
                poses.iter().try_for_each(|pose| import.assembly.add(&triangles, *pose))?;
            }
        }
    }
    Ok(())
}

fn parse(json: &[u8], import: &mut Import) -> Result<Root> {
    import.charge_each(json.len(), PARSED_BYTES)?;
    let text = import.decode_text(json)?;
    let parsed = match serde_json::from_str(&text) {
        // An empty scene has no `nodes`, which the crate insists on.
        Err(error) if error.to_string().starts_with("missing field `nodes`") => {
            import.charge_each(json.len(), PARSED_BYTES)?;
            serde_json::from_str(&text).map(with_nodes_in_every_scene).and_then(serde_json::from_value)
        }
        parsed => parsed,
    };
    parsed.map_err(|error| Problem::new(format!("this is not glTF 2: {error}")).hint("export it again as glTF 2.0"))
}

fn with_nodes_in_every_scene(mut root: Json) -> Json {
    let scenes = root.get_mut("scenes").and_then(Json::as_array_mut).into_iter().flatten();
    for scene in scenes.filter_map(Json::as_object_mut) {
        scene.entry("nodes").or_insert(Json::Array(Vec::new()));
    }
    root
}

fn get<'a, T>(root: &'a Root, index: Index<T>, kind: &str) -> Result<&'a T>
where
    Root: Get<T>,
{
    root.get(index).ok_or_else(|| malformed(format!("it refers to {kind} {index}, which does not exist")))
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
    unused.into_iter().filter(|(is_there, _)| *is_there).for_each(|(_, things)| import.warn_unused(things));
    for name in root.extensions_required.iter().chain(&root.extensions_used) {
        if !EXTENSIONS.contains(&name.as_str()) {
            let problem = Problem::new(format!("the extension {} is not supported", quoted(name)));
            import.warn(problem.hint("export the model without it"));
        }
    }
}

fn triangles(
    primitive: &Primitive,
    uv_set: u32,
    copies: usize,
    data: &mut Data,
    import: &mut Import,
) -> Result<Vec<Triangle>> {
    let Valid(mode @ (Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan)) = primitive.mode else {
        import.warn_unused("lines and points");
        return Ok(Vec::new());
    };
    let Some(vertices) = vertices(primitive, uv_set, data, import)? else {
        import.warn_unused("meshes whose positions are compressed or missing");
        return Ok(Vec::new());
    };
    let indices = match primitive.indices {
        Some(accessor) => data.indices(accessor, import)?,
        None => (0..vertices.len() as u32).collect(),
    };
    if mode == Mode::Triangles && indices.len() % 3 != 0 {
        import.warn_unused("faces with fewer than three corners");
    }
    let count = if mode == Mode::Triangles { indices.len() / 3 } else { indices.len().saturating_sub(2) };
    import.charge_each(count.saturating_mul(copies), Triangle::BYTES)?;
    let corner = |at: usize| {
        let missing = || malformed(format!("a face names vertex {} of only {}", indices[at], vertices.len()));
        vertices.get(indices[at] as usize).copied().ok_or_else(missing)
    };
    let triangle = |face: usize| {
        let [a, b, c] = match mode {
            Mode::TriangleStrip => [face, face + 1 + face % 2, face + 2 - face % 2],
            Mode::TriangleFan => [0, face + 1, face + 2],
            _ => [3 * face, 3 * face + 1, 3 * face + 2],
        };
        let material = primitive.material.map(|index| index.value() as u32);
        // Use no smoothing group, because glTF requires flat shading where a mesh has no normals.
        Ok(Triangle { corners: [corner(a)?, corner(b)?, corner(c)?], material, groups: Some(0) })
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
            return Err(malformed(format!("accessor {accessor} has fewer values than its mesh has vertices")));
        }
        vertices.iter_mut().zip(values).for_each(|(vertex, value)| set(vertex, value));
        Ok(())
    };
    fill(Semantic::Normals, 3, |vertex, value| vertex.normal = value.truncate())?;
    fill(Semantic::TexCoords(uv_set), 2, |vertex, value| vertex.uv = value.truncate().truncate())?;
    fill(Semantic::Colors(0), 3, |vertex, value| vertex.color = value)?;
    Ok(Some(vertices))
}
