//! PLY.

use glam::Vec4;

use super::*;
use crate::mesh::Topology;

const HEADER: &str = "comment made in C:\\art\\\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n\
    property uchar red\nproperty uchar green\nproperty uchar blue\nelement face 4\nproperty list uchar short vertex_indices\n\
    end_header\n";

pub fn text() -> String {
    let vertices = WEDGE.map(|[x, y, z]| format!("{x} {y} {z} 255 0 0\n")).concat();
    let faces = WEDGE_FACES.map(|[a, b, c]| format!("3 {a} {b} {c}\n")).concat();
    format!("ply\nformat ascii 1.0\n{HEADER}{vertices}{faces}")
}

pub fn binary(endian: &str) -> Vec<u8> {
    let mut file = format!("ply\nformat binary_{endian}_endian 1.0\n{HEADER}").into_bytes();
    let mut put = |bytes: &[u8]| if endian == "big" { file.extend(bytes.iter().rev()) } else { file.extend(bytes) };
    for position in WEDGE {
        position.iter().for_each(|number| put(&number.to_le_bytes()));
        [255, 0, 0].into_iter().for_each(|channel| put(&[channel]));
    }
    for face in WEDGE_FACES {
        put(&[3]);
        face.iter().for_each(|corner| put(&corner.to_le_bytes()));
    }
    file
}

#[test]
fn text_and_binary_give_the_same_model_however_the_text_was_saved() {
    let utf16 = format!("\u{feff}{}", text()).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let marked = format!("\u{feff}{}", text().replace('\n', "\r\n")).into();
    for file in [text().into(), marked, utf16, text().replace('\n', "\r").into(), binary("little"), binary("big")] {
        let model = load(&[("a.ply", &file)]);
        assert_warns(&model, &[]);
        assert_eq!((volume(&model), model.pieces[0].mesh.colors[0]), (1.0, Vec4::new(1.0, 0.0, 0.0, 1.0)));
        assert!(normals_face_outward(&model.pieces[0].mesh));
    }
}

#[test]
fn a_scan_with_no_faces_is_points_without_its_gaps() {
    let file = "ply\nformat ascii 1.0\nelement vertex 3\nproperty double x\nproperty double y\nproperty double z\n\
        property float confidence\nelement face 0\nproperty list uchar int vertex_index\nelement camera 1\nproperty float view_px\n\
        end_header\n1 2 3 1\nnan nan nan 0\n4 5 6 1\n7";
    let model = load(&[("a.ply", file.as_bytes())]);
    assert_warns(&model, &["vertex properties named `confidence`", "`camera` elements"]);
    let mesh = &model.pieces[0].mesh;
    assert_eq!(mesh.positions, [Vec3::new(1.0, 2.0, 3.0), Vec3::new(4.0, 5.0, 6.0)]);
    assert_eq!((mesh.strokes[0].topology, mesh.strokes[0].has_normals), (Topology::Points, false));
}

#[test]
fn a_polygon_takes_the_texture_that_a_comment_names() {
    let file = "ply\nformat ascii 1.0\ncomment TextureFile my wall.png\nelement vertex 4\nproperty float x\nproperty float y\n\
        property float z\nelement face 1\nproperty list uchar int vertex_indices\nproperty list uchar float texcoord\nend_header\n\
        0 0 0\n1 0 0\n1 1 0\n0 1 0\n4 0 1 2 3 8 0 0 1 0.25 1 1 0 1\n";
    let model = load(&[("a.ply", file.as_bytes()), ("my wall.png", &png([7, 8, 9, 255]))]);
    let [Piece { mesh, material: Some(material) }] = &model.pieces[..] else { panic!("it has one material") };
    assert_eq!((mesh.triangles.len(), uv_at(mesh, Vec3::X)), (2, Vec2::new(1.0, 0.75)));
    assert_eq!(material.color_map.as_ref().unwrap().image.rgba, [7, 8, 9, 255]);
}

#[test]
fn a_fault_is_named_with_its_line() {
    for (old, new, expected) in [
        ("3 1 2 3", "3 1 2 4", "line 21: a face names vertex 4 of only 4"),
        ("0 2 0 255", "0 2,5 0 255", "line 16: `2,5` is not a number"),
        ("float y", "real y", "line 6: `real` is not a type"),
        ("face 4", "face 4000000000", "cut short"),
    ] {
        let problem = refusal("a.ply", text().replace(old, new).as_bytes());
        assert!(problem.message.contains(expected), "{problem}");
    }
}
