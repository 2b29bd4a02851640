//! STL, and the normals that are made for it.

use super::*;

pub fn binary(header: &str, faces: &[[[f32; 3]; 3]]) -> Vec<u8> {
    let records = faces.iter().flat_map(|face| [vec![0; 12], floats(face), vec![0; 2]].concat());
    format!("{header:80}").bytes().chain((faces.len() as u32).to_le_bytes()).chain(records).collect()
}

pub fn wedge() -> [[[f32; 3]; 3]; 4] {
    WEDGE_FACES.map(|face| face.map(|corner| WEDGE[usize::from(corner)]))
}

pub fn text() -> String {
    let vertex = |[x, y, z]: [f32; 3]| format!("  vertex {x:e} {y} {z}\n");
    let facet =
        |face: [_; 3]| format!("facet normal nan 0 0\nouter loop\n{}endloop\nendfacet\n", face.map(vertex).concat());
    format!("solid\n{}endsolid\n", wedge().map(facet).concat())
}

#[test]
fn text_and_binary_give_the_same_shape_whatever_the_header_says() {
    for file in [binary("", &wedge()), binary("solid wedge", &wedge()), text().into(), text().to_uppercase().into()] {
        assert_eq!(volume(&load(&[("a.STL", &file)])), 1.0);
    }
    assert_eq!(volume(&load(&[("a.stl", text().repeat(2).as_bytes())])), 2.0);
}

#[test]
fn a_file_cut_short_is_refused() {
    assert!(refusal("a.stl", &binary("solid wedge", &wedge())[..200]).message.contains("cut short"));
    assert!(refusal("a.stl", text().replace("endsolid", "").as_bytes()).message.contains("line 29"));
}

#[test]
fn a_cube_stays_sharp_and_a_ball_is_smooth() {
    let through_stl = |mesh: &Mesh| {
        let faces = mesh.triangles.iter().map(|face| face.map(|corner| mesh.positions[corner as usize].to_array()));
        load(&[("a.stl", &binary("", &faces.collect::<Vec<_>>()))]).pieces.remove(0).mesh
    };
    let cube = through_stl(&crate::mesh::cube());
    assert!(cube.positions.len() == 24 && normals_face_outward(&cube));
    let ball = through_stl(&crate::mesh::sphere());
    let mut below_the_poles = ball.positions.iter().zip(&ball.normals).filter(|(position, _)| position.y.abs() < 0.999);
    assert!(below_the_poles.all(|(position, normal)| position.distance(*normal) < 0.01));
}
