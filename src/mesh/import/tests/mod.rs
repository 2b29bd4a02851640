//! What the tests of every format share. Their files are built in code and never touch the disk.

mod damage;
mod gltf;
mod obj;
mod ply;
mod stl;
mod studio;

use std::io::Cursor;

use glam::{Vec2, Vec3};

use super::*;
use crate::diagnostic::Limit;

/// A tetrahedron with edges of 1, 2 and 3 along x, y and z. Its volume is 1.
const WEDGE: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 3.0]];
const WEDGE_FACES: [[u16; 3]; 4] = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];
const MEMORY: u64 = 16 << 20;

/// Seeds for fuzzing. Each is a model followed by the files that it names.
pub fn sample_models() -> Vec<Vec<(&'static str, Vec<u8>)>> {
    let image = |name| (name, png([1, 2, 3, 4]));
    let mut apart = gltf::document();
    apart["buffers"][0]["uri"] = "a.bin".into();
    apart["images"][0] = serde_json::json!({"uri": "data:;base64,UDUgMSAxIDI1NSBh"});
    apart["nodes"][1] = serde_json::json!({"mesh": 0, "scale": [1, 2, 3], "rotation": [0, 0, 0, 1]});
    apart["meshes"][0]["primitives"][0]["mode"] = 5.into();
    apart["meshes"][0]["primitives"][0]["attributes"] = serde_json::json!({"POSITION": 0, "NORMAL": 0, "COLOR_0": 0});
    apart["materials"][0]["emissiveFactor"] = serde_json::json!([1, 0, 0]);
    apart["materials"][0]["normalTexture"] = serde_json::json!({"index": 0, "scale": 1});
    apart["accessors"][0]["sparse"] = serde_json::json!({
        "count": 1, "indices": {"bufferView": 1, "componentType": 5123}, "values": {"bufferView": 0},
    });
    vec![
        vec![("a.stl", stl::text().into())],
        vec![("a.stl", stl::binary("solid", &stl::wedge()))],
        vec![("a.gltf", gltf::glb(&gltf::document()))],
        vec![("a.gltf", apart.to_string().into()), ("a.bin", gltf::buffer())],
        vec![("a.3ds", studio::with_materials()), image("brick.png")],
        vec![("a.ply", ply::text().into())],
        vec![("a.ply", ply::binary("big"))],
        vec![("a.gltf", gltf::glb(&gltf::rigged()))],
        vec![("a.gltf", gltf::DRACO.into())],
        vec![("a.gltf", gltf::MESHOPT.into())],
        vec![("a.obj", format!("{}l 1 2 3\np 1 2", obj::TEXT).into())],
        vec![("a.obj", obj::WITH_MATERIALS.into()), ("my paints.mtl", obj::LIBRARY.into()), image("brick wall.png")],
    ]
}

/// The first file is the model.
fn load_with(axes: Axes, files: &[(&str, &[u8])]) -> Result<Model> {
    let given = files.iter().map(|(name, bytes)| (name.into(), Some((*bytes).into())));
    let (limits, mut spent) = (Limits::default(), 0_u64);
    let mut charge = |bytes| {
        spent = spent.saturating_add(bytes);
        if spent > MEMORY { Err(limits.refusal(Limit::Memory)) } else { Ok(()) }
    };
    import(Path::new(files[0].0), axes, &mut Files::sealed(given.collect()), &limits, &mut charge)
}

#[track_caller]
fn load(files: &[(&str, &[u8])]) -> Model {
    load_with(Axes::default(), files).unwrap()
}

#[track_caller]
fn refusal(name: &str, bytes: &[u8]) -> Problem {
    let problem = load_with(Axes::default(), &[(name, bytes)]).err().expect("it is refused");
    assert!(problem.hint.is_some());
    problem
}

fn faces(model: &Model) -> impl Iterator<Item = [Vec3; 3]> {
    let meshes = model.pieces.iter().map(|piece| &piece.mesh);
    meshes.flat_map(|mesh| mesh.triangles.iter().map(|corners| corners.map(|corner| mesh.positions[corner as usize])))
}

fn volume(model: &Model) -> f32 {
    faces(model).map(|[a, b, c]| a.dot(b.cross(c))).sum::<f32>() / 6.0
}

fn bounds(model: &Model) -> [[f32; 3]; 2] {
    [Vec3::min, Vec3::max].map(|pick| faces(model).flatten().reduce(pick).unwrap().to_array())
}

fn uv_at(mesh: &Mesh, position: Vec3) -> Vec2 {
    mesh.uvs[mesh.positions.iter().position(|it| *it == position).unwrap()]
}

/// Where a vertex of a piece lies on its colour map.
fn texel_at(piece: &Piece, position: Vec3) -> Vec2 {
    let map = piece.material.as_ref().and_then(|material| material.color_map.as_ref()).unwrap();
    map.transform.transform_point2(uv_at(&piece.mesh, position))
}

fn normals_face_outward(mesh: &Mesh) -> bool {
    mesh.triangles.iter().all(|corners| {
        let [a, b, c] = corners.map(|corner| mesh.positions[corner as usize]);
        mesh.normals[corners[0] as usize].abs_diff_eq((b - a).cross(c - a).normalize(), 1e-5)
    })
}

#[track_caller]
fn assert_warns(model: &Model, expected: &[&str]) {
    let messages: Vec<_> = model.warnings.iter().map(|warning| &warning.message).collect();
    assert_eq!(messages.len(), expected.len(), "{messages:#?}");
    assert!(messages.iter().zip(expected).all(|(message, words)| message.contains(words)), "{messages:#?}");
}

fn png(pixel: [u8; 4]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image::RgbaImage::from_pixel(1, 1, pixel.into()).write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

fn floats<const N: usize>(rows: &[[f32; N]]) -> Vec<u8> {
    rows.iter().flatten().flat_map(|number| number.to_le_bytes()).collect()
}

fn shorts(numbers: &[u16]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}
