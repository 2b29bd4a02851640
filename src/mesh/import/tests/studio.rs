//! 3DS.

use glam::Vec4;

use super::*;

fn chunk(kind: u16, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&kind.to_le_bytes()[..], &(body.len() as u32 + 6).to_le_bytes(), &body].concat()
}

fn file(corners: [[f32; 3]; 4], on_faces: &[u8], others: &[u8]) -> Vec<u8> {
    let faces = WEDGE_FACES.map(|[a, b, c]| shorts(&[a, b, c, 0])).concat();
    let positions = chunk(0x4110, &[&shorts(&[4]), &floats(&corners)]);
    let uvs = chunk(0x4140, &[&shorts(&[4]), &floats(&[[0.0, 0.0], [1.0, 0.25], [0.0; 2], [0.0; 2]])]);
    let mesh = chunk(0x4100, &[&positions, &uvs, &chunk(0x4120, &[&shorts(&[4]), &faces, on_faces])]);
    chunk(0x4D4D, &[&chunk(0x3D3D, &[&chunk(0x4000, &[b"wedge\0", &mesh]), others])])
}

pub fn with_materials() -> Vec<u8> {
    let red = chunk(0xA020, &[&chunk(0x0011, &[&[255, 0, 0]])]);
    let half_clear = chunk(0xA050, &[&chunk(0x0030, &[&shorts(&[50])])]);
    let texture = chunk(0xA200, &[&chunk(0xA300, &[b"BRICK.PNG\0"])]);
    let others = [
        chunk(0xAFFF, &[&chunk(0xA000, &[b"r\xe9d\0"]), &red, &half_clear]),
        chunk(0xAFFF, &[&chunk(0xA000, &[b"brick\0"]), &red, &texture]),
        chunk(0x4000, &[b"sun\0", &chunk(0x4600, &[])]),
    ];
    let uses = [chunk(0x4130, &[b"r\xe9d\0", &shorts(&[2, 0, 2])]), chunk(0x4130, &[b"brick\0", &shorts(&[1, 1])])];
    file(WEDGE, &uses.concat(), &others.concat())
}

#[test]
fn arms_along_x_y_and_z_arrive_along_x_minus_z_and_y() {
    let model = load(&[("a.3ds", &file(WEDGE, &[], &[]))]);
    for arm in [Vec3::X, Vec3::NEG_Z * 2.0, Vec3::Y * 3.0] {
        assert!(model.pieces[0].mesh.positions.contains(&arm));
    }
    assert!(volume(&model) == 1.0 && normals_face_outward(&model.pieces[0].mesh));
}

#[test]
fn faces_take_their_materials_and_textures() {
    let model = load(&[("a.3ds", &with_materials()), ("brick.png", &png([1, 2, 3, 255]))]);
    assert_warns(&model, &["lights"]);
    let [bare, red, brick] = &model.pieces[..] else { panic!("there are two materials and a face with none") };
    assert!(bare.material.is_none() && red.mesh.triangles.len() == 2);
    assert_eq!(red.material.as_ref().unwrap().color, Vec4::new(1.0, 0.0, 0.0, 0.5));
    assert!(brick.material.as_ref().is_some_and(|it| it.color == Vec4::ONE && it.color_map.is_some()));
    assert_eq!(texel_at(brick, Vec3::X), Vec2::new(1.0, 0.75));
}

#[test]
fn only_faces_that_share_a_smoothing_group_blend() {
    let low_tent = [[0.0, 0.0, -0.5], [1.0, 0.0, 0.0], [-0.5, 1.0, 0.0], [-0.5, -1.0, 0.0]];
    let vertices = |groups: [u32; 4]| {
        let groups = chunk(0x4150, &[groups.map(u32::to_le_bytes).as_flattened()]);
        load(&[("a.3ds", &file(low_tent, &groups, &[]))]).pieces[0].mesh.positions.len()
    };
    assert_eq!([[1, 2, 4, 8], [1, 3, 4, 8], [1, 1, 1, 8]].map(vertices), [12, 10, 7]);
}
