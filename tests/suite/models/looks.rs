//! The pixels of models.

use image::{Rgb, RgbImage};
use serde_json::{Value, json};
use test_tools::test_needs;

use super::{Gltf, pointer};
use crate::pictures::{Shot, shoot, shoot_with, studio};
use crate::support::{Folder, in_repository};

/// The middles of the card's top left, top right and bottom left quarters.
const QUARTERS: [(f32, f32); 3] = [(-2.0, 2.0), (2.0, 2.0), (-2.0, -2.0)];

#[track_caller]
fn show(folder: &Folder, file: &Gltf, rest: &str) -> Shot {
    folder.write("a.gltf", file.text());
    shoot(folder, &format!("<node><mesh href='a.gltf'/></node>{rest}"))
}

fn unlit(pbr: Value) -> Value {
    json!({"pbrMetallicRoughness": pbr, "extensions": {"KHR_materials_unlit": {}}})
}

fn shifted(texture: usize, u: f32) -> Value {
    json!({"index": texture, "extensions": {"KHR_texture_transform": {"offset": [u, 0]}}})
}

#[test_needs(egl)]
fn a_pointer_channel_with_no_node_moves_and_colours_the_model() {
    let (folder, mut file) = (studio(), Gltf::card(unlit(json!({}))));
    file.0["extensionsUsed"] = json!(["KHR_animation_pointer"]);
    file.animate("Slide", pointer("/nodes/0/translation"), "LINEAR", &[[0.0; 3], [5.0, 0.0, 0.0]]);
    let colors = [[1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]];
    file.animate("Blush", pointer("/materials/0/pbrMetallicRoughness/baseColorFactor"), "LINEAR", &colors);
    assert_eq!(show(&folder, &file, "").at(-2.0, 0.0), [255; 3]);
    for nodes in [false, true] {
        let shot = shoot(
            &folder,
            &format!("<node><mesh href='a.gltf' animation='*' time='1' speed='0' nodes='{nodes}'/></node>"),
        );
        assert_eq!(shot.hues(&[(-2.0, 0.0), (7.0, 0.0)]), "-b");
    }
}

#[test_needs(egl)]
fn each_map_has_its_own_offset() {
    // The left half of this normal map faces the light, and the right half faces away from it.
    let (folder, light) = (studio(), "<light type='parallel' position='-1 0 0.3' shadow='false'/>");
    RgbImage::from_fn(64, 64, |x, _| Rgb([if x < 32 { 38 } else { 218 }, 128, 218]))
        .save(folder.path("roof.png"))
        .unwrap();
    RgbImage::from_pixel(1, 1, Rgb([255; 3])).save(folder.path("white.png")).unwrap();
    let left_minus_right = |color_offset, normal_offset| {
        let pbr = json!({"metallicFactor": 0, "baseColorTexture": shifted(0, color_offset)});
        let material = json!({"pbrMetallicRoughness": pbr, "normalTexture": shifted(1, normal_offset)});
        let shot = show(&folder, &Gltf::card(material).with_images(&["white.png", "roof.png"]), light);
        shot.brightness(-2.0, 0.0) - shot.brightness(2.0, 0.0)
    };
    assert!(left_minus_right(0.0, 0.0) > 100 && left_minus_right(0.5, 0.0) > 100);
    assert!(left_minus_right(0.0, 0.5) < -100);
    let moved_flag = Gltf::card(unlit(json!({"baseColorTexture": shifted(0, 0.5)}))).with_images(&["flag.png"]);
    assert_eq!(show(&folder, &moved_flag, "").hues(&QUARTERS), "gr-");
}

#[test_needs(egl)]
fn each_map_has_its_own_coordinates_also_after_a_cut() {
    let folder = studio();
    let material = json!({
        "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1], "baseColorTexture": {"index": 0}},
        "emissiveFactor": [1, 1, 1], "emissiveTexture": {"index": 0, "texCoord": 1},
    });
    assert_eq!(show(&folder, &Gltf::card(material).with_images(&["flag.png"]), "").hues(&QUARTERS), "ggg");
    let cut = shoot(&folder, "<node><mesh href='a.gltf'/><clip normal='1 0 0'/></node>");
    assert_eq!(cut.hues(&QUARTERS), "g-g");
}

#[test_needs(egl)]
fn unlit_green_with_red_emission_is_green() {
    let mut material = unlit(json!({"baseColorFactor": [0, 1, 0, 1]}));
    material["emissiveFactor"] = json!([1, 0, 0]);
    assert_eq!(show(&studio(), &Gltf::card(material), "").at(0.0, 0.0), [0, 255, 0]);
}

#[test_needs(egl)]
fn glossy_gold_looks_like_metal_gold_whatever_its_fallback() {
    let (folder, gold) = (studio(), [1.0, 0.766, 0.336]);
    let metal = json!({"baseColorFactor": [gold[0], gold[1], gold[2], 1], "roughnessFactor": 0.4});
    let expected = show(&folder, &Gltf::card(json!({"pbrMetallicRoughness": metal})), "").at(0.0, 0.0);
    assert!(expected[0] > 120 && expected[0] > expected[2] + 40, "{expected:?}");
    image::RgbaImage::from_pixel(1, 1, [255, 227, 157, 153].into()).save(folder.path("gold.png")).unwrap();
    let black = [0, 0, 0, 1];
    for glossy in [
        json!({"diffuseFactor": black, "specularFactor": gold, "glossinessFactor": 0.6}),
        json!({"diffuseFactor": black, "specularGlossinessTexture": {"index": 0}}),
    ] {
        let fallback = json!({"baseColorFactor": [0, 0, 1, 1], "metallicFactor": 0});
        let material =
            json!({"pbrMetallicRoughness": fallback, "extensions": {"KHR_materials_pbrSpecularGlossiness": glossy}});
        let pixel = show(&folder, &Gltf::card(material).with_images(&["gold.png"]), "").at(0.0, 0.0);
        assert!((0..3).all(|channel| (pixel[channel] - expected[channel]).abs() <= 3), "{pixel:?} {expected:?}");
    }
}

#[test_needs(egl)]
fn tr_of_one_is_opaque_and_of_a_half_is_translucent() {
    let folder = studio();
    folder.write("a.obj", "mtllib a.mtl\nusemtl it\nv -4 -4 0\nv 4 -4 0\nv 0 4 0\nf 1 2 3");
    for (line, expected) in [("Tr 1", 255), ("Tr 0.5", 128)] {
        folder.write("a.mtl", format!("newmtl it\nKd 1 1 1\n{line}"));
        assert!(
            (shoot(&folder, "<node><mesh href='a.obj' lit='false'/></node>").brightness(0.0, 0.0) - expected).abs()
                <= 1
        );
    }
}

#[test_needs(egl)]
fn occlusion_darkens_by_its_strength() {
    let folder = studio();
    RgbImage::new(1, 1).save(folder.path("black.png")).unwrap();
    let brightness = |strength: f32| {
        let occlusion = json!({"index": 0, "strength": strength});
        let material = json!({"pbrMetallicRoughness": {"metallicFactor": 0}, "occlusionTexture": occlusion});
        show(&folder, &Gltf::card(material).with_images(&["black.png"]), "<light intensity='0'/>").brightness(0.0, 0.0)
    };
    let [none, half, full] = [0.0, 0.5, 1.0].map(brightness);
    assert!(none > half + 15 && half > full + 40 && full == 0, "{none} {half} {full}");
}

#[test_needs(egl)]
fn glass_shows_what_is_behind_it_where_its_map_allows() {
    let (folder, behind) = (studio(), "<node position='0 0 -1' color='blue'><plane size='12' lit='false'/></node>");
    let hues = |transmission: Value| {
        let pbr = json!({"metallicFactor": 0, "roughnessFactor": 0});
        let material = json!({"pbrMetallicRoughness": pbr, "extensions": {"KHR_materials_transmission": transmission}});
        show(&folder, &Gltf::card(material).with_images(&["flag.png"]), behind).hues(&QUARTERS)
    };
    assert_eq!(hues(json!({})), "---");
    assert_eq!(hues(json!({"transmissionFactor": 1})), "bbb");
    assert_eq!(hues(json!({"transmissionFactor": 1, "transmissionTexture": {"index": 0}})), "b--");
}

#[test_needs(egl)]
fn specular_and_ior_change_a_highlight() {
    let folder = studio();
    let shot = |extensions: Value| {
        let pbr = json!({"baseColorFactor": [0, 0, 0, 1], "metallicFactor": 0, "roughnessFactor": 0.6});
        let file =
            Gltf::card(json!({"pbrMetallicRoughness": pbr, "extensions": extensions})).with_images(&["flag.png"]);
        show(&folder, &file, "<light type='parallel' position='0 0 1' intensity='2' shadow='false'/>")
    };
    let usual = shot(json!({})).brightness(0.0, 0.0);
    assert!(shot(json!({"KHR_materials_ior": {"ior": 2.4}})).brightness(0.0, 0.0) > usual + 60);
    assert!(usual > 60 && shot(json!({"KHR_materials_specular": {"specularFactor": 0}})).brightness(0.0, 0.0) < 3);
    let tinted = json!({"KHR_materials_specular": {"specularColorTexture": {"index": 0}}});
    assert_eq!(shot(tinted).hues(&QUARTERS), "rgb");
}

#[test_needs(egl)]
fn packed_meshes_and_images_show_as_plain_ones_do() {
    let folder = studio();
    for name in ["draco.glb", "meshopt.glb", "etc1s.ktx2", "uastc.ktx2"] {
        folder.write(name, std::fs::read(in_repository("tests/models").join(name)).unwrap());
    }
    for name in ["draco.glb", "meshopt.glb"] {
        let hues = |time| {
            let scene =
                format!("<node><mesh href='{name}' lit='false' animation='Turn' time='{time}' speed='0'/></node>");
            shoot(&folder, &scene).hues(&QUARTERS)
        };
        assert_eq!([hues(0), hues(1)], ["rgb", "g-r"], "{name}");
    }
    image::open(folder.path("flag.png")).unwrap().save(folder.path("flag.webp")).unwrap();
    let images =
        [("EXT_texture_webp", "flag.webp"), ("KHR_texture_basisu", "etc1s.ktx2"), ("KHR_texture_basisu", "uastc.ktx2")];
    for (extension, uri) in images {
        let mut file = Gltf::card(unlit(json!({"baseColorTexture": {"index": 0}}))).with_images(&[uri]);
        file.0["textures"][0] = json!({"extensions": {extension: {"source": 0}}});
        file.0["extensionsRequired"] = json!([extension]);
        assert_eq!(show(&folder, &file, "").hues(&QUARTERS), "rgb", "{uri}");
    }
}

#[test_needs(egl)]
fn lines_and_points_show_in_every_format() {
    let folder = studio();
    let header = "ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nproperty float y\nproperty float z\n";
    let vertices = "end_header\n-4 0.05 0\n4 0.05 0\n";
    folder.write("points.ply", format!("{header}{vertices}"));
    folder.write(
        "line.ply",
        format!("{header}element edge 1\nproperty int vertex1\nproperty int vertex2\n{vertices}0 1"),
    );
    for (name, mode, statement) in [("points", 0, "p"), ("line", 1, "l")] {
        folder.write(&format!("{name}.obj"), format!("v -4 0.05 0\nv 4 0.05 0\n{statement} 1 2"));
        let mut file = Gltf::card(json!({}));
        let positions = file.floats(&[[-4.0, 0.05, 0.0], [4.0, 0.05, 0.0]]);
        file.0["meshes"][0]["primitives"][0] = json!({"attributes": {"POSITION": positions}, "mode": mode});
        folder.write(&format!("{name}.gltf"), file.text());
    }
    for format in ["ply", "obj", "gltf"] {
        let shot = shoot(
            &folder,
            &format!(
                "<node color='red'><mesh href='line.{format}'/></node>
                 <node position='0 5 0' color='lime'><mesh href='points.{format}' point_size='2'/></node>"
            ),
        );
        assert_eq!(shot.hues(&[(0.0, 0.05), (0.0, 0.5), (4.7, 5.7), (5.3, 5.0), (0.0, 5.05)]), "r-g--", "{format}");
    }
    let (_, warnings) = shoot_with(&folder, "<node><mesh href='line.obj'/><clip normal='1 0 0'/></node>", "");
    assert!(warnings.contains("lines and points cannot be cut"), "{warnings}");
}

#[test_needs(egl)]
fn a_models_lights_and_cameras_come_with_its_nodes() {
    let (folder, mut file) = (studio(), Gltf::card(json!({"pbrMetallicRoughness": {"metallicFactor": 0}})));
    // These intensities are as Blender writes them.
    let lamp = |color: [u8; 3], candela: f32| json!({"type": "spot", "color": color, "intensity": candela, "spot": {"outerConeAngle": 0.5}});
    file.0["extensions"] =
        json!({"KHR_lights_punctual": {"lights": [lamp([1, 0, 0], 50_000.0), lamp([0, 1, 0], 12_500.0)]}});
    for (light, x) in [(0, -2), (1, 2)] {
        file.add("nodes", json!({"translation": [x, 0, 3], "extensions": {"KHR_lights_punctual": {"light": light}}}));
    }
    file.0["cameras"] = json!([{"orthographic": {"xmag": 1, "ymag": 1, "znear": 0.1, "zfar": 9}}]);
    file.add("nodes", json!({"name": "close up", "camera": 0, "translation": [2, 0, 5]}));
    assert_eq!(show(&folder, &file, "").hues(&[(-2.0, 0.0), (2.0, 0.0)]), "--");
    let scene = "<node><mesh href='a.gltf' nodes='true'/></node>";
    let shot = shoot(&folder, scene);
    assert_eq!(shot.hues(&[(-2.0, 0.0), (2.0, 0.0), (0.0, 3.0)]), "rg-");
    assert!(shot.at(-2.0, 0.0)[0] > shot.at(2.0, 0.0)[1] + 50);
    let choose = "<initializationScript><command><action><set_current_viewpoint value='close up'/></action></command></initializationScript>";
    assert_eq!(shoot(&folder, &format!("{scene}{choose}")).hues(&[(-8.0, 0.0), (8.0, 0.0)]), "gg");
}

#[test_needs(egl)]
fn a_light_with_a_falloff_has_a_quarter_at_twice_the_distance() {
    let red = |light: &str| {
        let wall = "<node color='white'><plane size='9' ambient='black' specular='black'/></node>";
        shoot(&studio(), &format!("{wall}<light position='0 0 4' {light}/>")).at(0.0, 0.0)[0]
    };
    assert!((red("intensity='2' falloff='2'") - red("intensity='0.5'")).abs() <= 1);
}

#[test_needs(egl)]
fn a_skin_takes_the_look_of_its_mesh_and_the_colours_of_its_nodes() {
    let folder = studio();
    folder.write("arm.gltf", super::motion::arm().text());
    let hues = |inside: &str, script: &str| {
        let mesh = format!("<mesh id='m' href='arm.gltf' nodes='true' lit='false'>{inside}</mesh>");
        shoot(&folder, &format!("<node scale='4'>{mesh}<on at='0'>{script}</on></node>"))
            .hues(&[(0.2, 1.0), (0.2, 7.5)])
    };
    assert_eq!(hues("<node id='upper' color='red'/><node id='lower' color='blue'/>", ""), "rb");
    assert_eq!(hues("<node id='sleeve' color='lime'/>", ""), "gg");
    assert_eq!(hues("", r#"me["m.color"] = "blue";"#), "bb");
    assert_eq!(hues("<node id='sleeve' color='lime'/>", r#"node["sleeve"].displayed = false;"#), "--");
}
