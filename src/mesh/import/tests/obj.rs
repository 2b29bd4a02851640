//! OBJ and MTL, and the conversions of axes that all formats share.

use glam::Vec4;

use super::*;
use crate::mesh::{Coverage, Wrap};

pub const TEXT: &str = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf -4 -2 -3\nf -4 -3 -1\nf -4 -1 -2\nf -3 -2 -1\n";
pub const WITH_MATERIALS: &str = "mtllib my paints.mtl\nv 0 0 0 1 0 0\nv 1 0 0\nv 1 1 0\nv 0.6 0.3 0\nvt 0 0\nvt 1 0.25\n\
    vn 0 0 2\nusemtl Red #1\nf 1/1/1 2/2/1 \\\n 3/1/1 4/1/1\nusemtl glass\ns 1\nf 1 2 3 # last\n";
pub const LIBRARY: &str = "newmtl Red #1\nKd 1 0.5 0\nNs 30\nmap_Kd -s 2 2 1 -clamp on C:\\art\\Brick Wall.PNG\n\
    newmtl glass\nd 0.25\nTr 0.25\nKe 1 1 1\n";

#[test]
fn each_conversion_puts_the_arms_in_place_and_keeps_faces_outward() {
    for (up, is_left_handed, expected) in [
        (None, false, [[0.0, 0.0, 0.0], [1.0, 2.0, 3.0]]),
        (None, true, [[0.0, 0.0, -3.0], [1.0, 2.0, 0.0]]),
        (Some(Up::Z), false, [[0.0, 0.0, -2.0], [1.0, 3.0, 0.0]]),
        (Some(Up::Z), true, [[0.0, 0.0, 0.0], [1.0, 3.0, 2.0]]),
    ] {
        let model = load_with(Axes { up, is_left_handed }, &[("a.obj", TEXT.as_bytes())]).unwrap();
        assert_eq!((bounds(&model), volume(&model)), (expected, 1.0));
        assert!(normals_face_outward(&model.pieces[0].mesh) && model.pieces[0].material.is_none());
    }
}

#[test]
fn negative_indices_count_back_from_their_own_line() {
    assert_eq!(volume(&load(&[("a.obj", TEXT.repeat(2).as_bytes())])), 2.0);
    let then_taller = format!("{TEXT}{}", TEXT.replace("0 0 3", "0 0 9"));
    assert_eq!(volume(&load(&[("a.obj", then_taller.as_bytes())])), 4.0);
}

#[test]
fn a_concave_polygon_keeps_its_area_from_whichever_corner_it_starts() {
    let u_shape = "v 0 0 0\nv 3 0 0\nv 3 0 2\nv 2 0 2\nv 2 0 1\nv 1 0 1\nv 1 0 2\nv 0 0 2\nf";
    for start in 0..8 {
        let corners: String = (0..8).map(|corner| format!(" {}", (start + corner) % 8 + 1)).collect();
        let model = load(&[("a.obj", format!("{u_shape}{corners}").as_bytes())]);
        assert!(faces(&model).all(|[a, b, c]| (b - a).cross(c - a).y < 0.0));
        assert_eq!(faces(&model).map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum::<f32>(), 5.0);
    }
}

#[test]
fn a_byte_order_mark_no_last_newline_and_other_encodings_change_nothing() {
    let text = format!("{}mtllib é.mtl\nusemtl é\n{}", &TEXT[..32], TEXT[32..].trim_end());
    let files = [
        format!("\u{feff}{text}").into_bytes(),
        text.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.chars().map(|latin| latin as u8).collect(),
    ];
    for file in files {
        let model = load(&[("a.obj", &file), ("é.mtl", "newmtl é".as_bytes())]);
        assert!(volume(&model) == 1.0 && model.pieces[0].material.is_some() && model.warnings.is_empty());
    }
}

#[test]
fn each_material_gets_a_piece_with_linear_colours_and_upright_textures() {
    let brick = png([9, 8, 7, 255]);
    let model = load(&[
        ("m/a.obj", WITH_MATERIALS.as_bytes()),
        ("m/my paints.mtl", LIBRARY.as_bytes()),
        ("m/brick wall.png", &brick),
    ]);
    assert_warns(&model, &[]);
    let [Piece { mesh, material: Some(red) }, Piece { material: Some(glass), .. }] = &model.pieces[..] else {
        panic!("there are two materials")
    };
    assert!(red.color.abs_diff_eq(Vec4::new(1.0, 0.214, 0.0, 1.0), 1e-3));
    let map = red.color_map.as_ref().unwrap();
    assert_eq!((red.roughness, &map.image.rgba[..], map.wrap), (0.5, &[9, 8, 7, 255][..], [Wrap::Clamp; 2]));
    assert_eq!([Vec3::ZERO, Vec3::X].map(|place| texel_at(&model.pieces[0], place)), [Vec2::Y, Vec2::new(2.0, 0.5)]);
    assert!(mesh.colors.contains(&Vec4::new(1.0, 0.0, 0.0, 1.0)) && mesh.normals.iter().all(|it| *it == Vec3::Z));
    assert_eq!((glass.color.w, glass.coverage, glass.emission), (0.25, Coverage::Blended, Vec3::ONE));
}

#[test]
fn what_is_missing_or_unused_is_one_warning_each() {
    let text = format!("{WITH_MATERIALS}curv 1 2\ncurv 2 3\nusemtl gold\n");
    let library = format!("{LIBRARY}Ns much\n");
    let model = load(&[("a.obj", text.as_bytes()), ("my paints.mtl", library.as_bytes())]);
    assert_warns(&model, &["cannot find the file `Brick Wall.PNG`", "line 9: `much`", "free-form curves", "`gold`"]);
    assert_warns(&load(&[("a.obj", WITH_MATERIALS.as_bytes())]), &["cannot find the file `my paints.mtl`"]);
}

#[test]
fn a_broken_line_is_named_by_its_number() {
    for line in ["f 1 2 5", "f 0 1 2", "f -5 1 2", "f a b c", "v 1 2", "v 1 nan 2", "v 1e39 0 0"] {
        let problem = refusal("a.obj", format!("{TEXT}{line}").as_bytes());
        assert!(problem.message.starts_with("`a.obj`: line 9: "), "{problem}");
    }
    assert!(refusal("a.obj", b"v 0 0 0\nl 1").message.contains("no faces to draw; its lines and points with too few"));
}

#[test]
fn tr_is_transparency_except_that_one_alone_means_opaque() {
    for (lines, opacity) in [("Tr 1", 1.0), ("Tr 0", 1.0), ("Tr 0.25", 0.75), ("d 0\nTr 1", 0.0)] {
        let (text, library) = (format!("mtllib a.mtl\nusemtl it\n{TEXT}"), format!("newmtl it\n{lines}\n"));
        let model = load(&[("a.obj", text.as_bytes()), ("a.mtl", library.as_bytes())]);
        assert_eq!(model.pieces[0].material.as_ref().unwrap().color.w, opacity, "{lines}");
    }
}
