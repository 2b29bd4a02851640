//! 3DS, the format of 3D Studio. Vertices are stored in world space, so they need no transform. Keyframes that would
//! move or copy them are ignored with a warning.

mod chunk;
mod materials;

use std::collections::{BTreeMap, BTreeSet};

use glam::{Affine3A, Vec2, Vec3};

use self::chunk::Chunk;
use super::assembly::{Triangle, Vertex};
use super::{Import, malformed, normals, phong};
use crate::diagnostic::{Problem, Result, quoted};
use crate::mesh::Material;

const MAIN: u16 = 0x4D4D;
const EDITOR: u16 = 0x3D3D;
const MATERIAL: u16 = 0xAFFF;
const OBJECT: u16 = 0x4000;
const MESH: u16 = 0x4100;
const POSITIONS: u16 = 0x4110;
const FACES: u16 = 0x4120;
const FACES_OF_MATERIAL: u16 = 0x4130;
const UVS: u16 = 0x4140;
const SMOOTHING: u16 = 0x4150;
const LIGHT: u16 = 0x4600;
const CAMERA: u16 = 0x4700;
const KEYFRAMES: u16 = 0xB000;
const OBJECT_NODE: u16 = 0xB002;
const SPOTLIGHT_NODE: u16 = 0xB007;
const NODE_NAME: u16 = 0xB010;
const FIRST_TRACK: u16 = 0xB020;
const LAST_TRACK: u16 = 0xB029;

type Numbers = BTreeMap<String, u32>;

pub fn read(bytes: &[u8], import: &mut Import) -> Result<()> {
    let mut main = Chunk(bytes);
    if main.u16().ok() != Some(MAIN) {
        return Err(malformed("this is not a 3DS file"));
    }
    // Some exporters get the outermost length wrong, and each chunk inside has its own.
    let length = main.u32()? as usize;
    main.0 = bytes.get(6..length).unwrap_or(main.0);
    while let Some((kind, chunk)) = main.child()? {
        match kind {
            EDITOR => objects(chunk, &define_materials(chunk, import)?, import)?,
            KEYFRAMES => warn_of_keyframes(chunk, import)?,
            _ => {}
        }
    }
    Ok(())
}

fn define_materials(mut editor: Chunk, import: &mut Import) -> Result<Numbers> {
    let mut numbers = Numbers::new();
    while let Some((kind, chunk)) = editor.child()? {
        if kind == MATERIAL {
            import.charge_each(1, size_of::<Material>())?;
            let (name, material) = materials::read(chunk, import)?;
            let unused = numbers.len() as u32;
            import.assembly.define(*numbers.entry(name).or_insert(unused), material);
        }
    }
    Ok(numbers)
}

fn objects(mut editor: Chunk, materials: &Numbers, import: &mut Import) -> Result<()> {
    while let Some((kind, mut object)) = editor.child()? {
        if kind != OBJECT {
            continue;
        }
        object.name()?;
        while let Some((kind, chunk)) = object.child()? {
            match kind {
                MESH => mesh(chunk, materials, import)?,
                LIGHT => import.warn_unused("lights"),
                CAMERA => import.warn_unused("cameras"),
                _ => {}
            }
        }
    }
    Ok(())
}

fn mesh(mut mesh: Chunk, materials: &Numbers, import: &mut Import) -> Result<()> {
    import.charge_each(mesh.0.len(), 1)?;
    let (mut positions, mut uvs, mut faces) = (Vec::new(), Vec::new(), None);
    while let Some((kind, mut chunk)) = mesh.child()? {
        match kind {
            POSITIONS => positions = chunk.list(|it| Ok(Vec3::new(it.f32()?, it.f32()?, it.f32()?)))?,
            UVS => uvs = chunk.list(|it| Ok(phong::FLIP.transform_point2(Vec2::new(it.f32()?, it.f32()?))))?,
            FACES => faces = Some(chunk),
            _ => {}
        }
    }
    let Some(mut faces) = faces else { return Ok(()) };
    let corner = |face: &mut Chunk| {
        let index = usize::from(face.u16()?);
        let position = positions.get(index).ok_or_else(|| malformed("a face names a vertex that does not exist"))?;
        Ok(Vertex { uv: uvs.get(index).copied().unwrap_or_default(), ..Vertex::at(*position) })
    };
    import.charge_each(usize::from({ faces }.u16()?).min(faces.0.len()), Triangle::BYTES)?;
    let mut triangles = faces.list(|face| {
        let (corners, _edge_flags) = ([corner(face)?, corner(face)?, corner(face)?], face.u16()?);
        Ok(Triangle::plain(corners))
    })?;
    assign_materials_and_groups(&mut triangles, faces, materials, import)?;
    normals::fill_missing(&mut triangles);
    import.assembly.add(&triangles, Affine3A::IDENTITY)
}

/// Gives the triangles their materials and smoothing groups.
fn assign_materials_and_groups(
    triangles: &mut [Triangle],
    mut faces: Chunk,
    materials: &Numbers,
    import: &mut Import,
) -> Result<()> {
    while let Some((kind, mut chunk)) = faces.child()? {
        if kind == SMOOTHING {
            triangles.iter_mut().try_for_each(|triangle| chunk.u32().map(|groups| triangle.groups = Some(groups)))?;
        } else if kind == FACES_OF_MATERIAL {
            let name = chunk.name()?;
            let material = materials.get(&name).copied();
            if material.is_none() {
                import.warn(malformed(format!("there is no material named {}", quoted(name))));
            }
            for face in chunk.list(Chunk::u16)? {
                let missing = || malformed("a material names a face that does not exist");
                triangles.get_mut(usize::from(face)).ok_or_else(missing)?.material = material;
            }
        }
    }
    Ok(())
}

fn warn_of_keyframes(mut keyframes: Chunk, import: &mut Import) -> Result<()> {
    let mut placed = BTreeSet::new();
    while let Some((node_kind, mut node)) = keyframes.child()? {
        if !(OBJECT_NODE..=SPOTLIGHT_NODE).contains(&node_kind) {
            continue;
        }
        while let Some((kind, mut chunk)) = node.child()? {
            match kind {
                NODE_NAME if node_kind == OBJECT_NODE => {
                    let name = chunk.name()?;
                    if name != "$$$DUMMY" && !placed.insert(name) {
                        let problem = Problem::new("its further instances of an object are not used");
                        import.warn(problem.hint("make them real copies, or export it as glTF"));
                    }
                }
                FIRST_TRACK..=LAST_TRACK => {
                    let (_flags, keys) = (chunk.bytes::<10>()?, chunk.u32()?);
                    if keys > 1 {
                        import.warn_unused("animations");
                    }
                }
                _ => {}
            }
        }
    }
    Ok(())
}
