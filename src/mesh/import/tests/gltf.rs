//! glTF and GLB.

use base64::Engine;
use glam::Vec4;
use serde_json::{Value, json};

use super::*;
use crate::mesh::{Coverage, Wrap};

pub const DRACO: &[u8] = include_bytes!("../../../../tests/models/draco.glb");
pub const MESHOPT: &[u8] = include_bytes!("../../../../tests/models/meshopt.glb");

pub fn buffer() -> Vec<u8> {
    let uvs = shorts(&[0, 0, u16::MAX, 0, 0, 0, 0, 0]);
    [floats(&WEDGE), shorts(WEDGE_FACES.as_flattened()), uvs, png([1, 2, 3, 255])].concat()
}

pub fn document() -> Value {
    let view = |offset: usize, length: usize| json!({"buffer": 0, "byteOffset": offset, "byteLength": length});
    json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"children": [1]}, {"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 2}, "indices": 1, "material": 0}]}],
        "buffers": [{"byteLength": buffer().len()}],
        "bufferViews": [view(0, 48), view(48, 24), view(72, 16), view(88, buffer().len() - 88)],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5123, "count": 12, "type": "SCALAR"},
            {"bufferView": 2, "componentType": 5123, "count": 4, "type": "VEC2", "normalized": true},
        ],
        "materials": [{"alphaMode": "MASK", "pbrMetallicRoughness": {
            "baseColorFactor": [0.5, 0.5, 0.5, 1], "roughnessFactor": 0.25,
            "baseColorTexture": {"index": 0, "extensions": {"KHR_texture_transform": {"scale": [3, 3]}}},
        }}],
        "textures": [{"source": 0, "sampler": 0}],
        "samplers": [{"magFilter": 9728, "wrapS": 33071}],
        "images": [{"bufferView": 3}],
    })
}

pub fn glb(document: &Value) -> Vec<u8> {
    let chunk = |kind: &[u8], body: &[u8]| [&(body.len() as u32).to_le_bytes(), kind, body].concat();
    let chunks = [chunk(b"JSON", document.to_string().as_bytes()), chunk(b"BIN\0", &buffer())].concat();
    [&b"glTF\x02\0\0\0"[..], &(chunks.len() as u32 + 12).to_le_bytes(), &chunks].concat()
}

fn edited(edit: impl FnOnce(&mut Value)) -> Vec<u8> {
    let mut document = document();
    edit(&mut document);
    glb(&document)
}

#[test]
fn data_may_be_in_the_container_in_a_uri_or_in_a_file() {
    let inline = format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(buffer()));
    let with_uri = |uri: &str| {
        let mut document = document();
        document["buffers"][0]["uri"] = uri.into();
        document.to_string().into_bytes()
    };
    for file in [glb(&document()), with_uri(&inline), with_uri("caf%C3%A9%20data.bin")] {
        let model = load(&[("a.gltf", &file), ("café data.bin", &buffer())]);
        assert_warns(&model, &[]);
        let [piece @ Piece { material: Some(material), .. }] = &model.pieces[..] else { panic!("it has one material") };
        assert_eq!((volume(&model), texel_at(piece, Vec3::X)), (1.0, Vec2::X * 3.0));
        assert_eq!((material.color, material.roughness), (Vec4::new(0.5, 0.5, 0.5, 1.0), 0.25));
        let map = material.color_map.as_ref().unwrap();
        assert_eq!((map.wrap, map.is_smooth, map.image.rgba[2]), ([Wrap::Clamp, Wrap::Repeat], false, 3));
        assert_eq!(material.coverage, Coverage::Cutout(0.5));
    }
}

#[test]
fn nested_transforms_are_baked_and_a_mirror_keeps_faces_outward() {
    let nodes = json!([{"children": [1], "scale": [-2, 1, 1]}, {"mesh": 0, "translation": [1, 0, 0]}]);
    let model = load(&[("a.glb", &edited(|it| it["nodes"] = nodes))]);
    assert_eq!((bounds(&model), volume(&model)), ([[-4.0, 0.0, 0.0], [-2.0, 2.0, 3.0]], 2.0));
    assert!(normals_face_outward(&model.pieces[0].mesh));
}

/// Adds an accessor of floats, and gives its index.
fn add_floats<const N: usize>(document: &mut Value, kind: &str, rows: &[[f32; N]]) -> usize {
    let mut add = |list: &str, item| {
        document[list].as_array_mut().unwrap().push(item);
        document[list].as_array().unwrap().len() - 1
    };
    let (bytes, length) = (base64::prelude::BASE64_STANDARD.encode(floats(rows)), size_of_val(rows));
    let buffer = add("buffers", json!({"uri": format!("data:;base64,{bytes}"), "byteLength": length}));
    let view = add("bufferViews", json!({"buffer": buffer, "byteLength": length}));
    add("accessors", json!({"bufferView": view, "componentType": 5126, "count": rows.len(), "type": kind}))
}

/// The wedge with a skin, a morph target, instances, a camera, a light and an animation.
pub fn rigged() -> Value {
    let mut it = document();
    let (pulls, times) = (
        add_floats(&mut it, "VEC4", &[[0.0, 1.0, 0.0, 1.0]; 4]),
        add_floats(&mut it, "SCALAR", &[[0.0], [1.0], [2.0], [3.0]]),
    );
    let primitive = &mut it["meshes"][0]["primitives"][0];
    (primitive["attributes"]["JOINTS_0"], primitive["attributes"]["WEIGHTS_0"]) = (pulls.into(), pulls.into());
    primitive["targets"] = json!([{"POSITION": 0}]);
    it["skins"] = json!([{"joints": [0, 2]}]);
    it["cameras"] = json!([{"perspective": {"yfov": 1, "znear": 1}}]);
    it["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "spot", "intensity": 2}]}});
    let carried =
        json!({"KHR_lights_punctual": {"light": 0}, "EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}});
    it["nodes"] =
        json!([{"children": [1, 2]}, {"mesh": 0, "skin": 0}, {"mesh": 0, "camera": 0, "extensions": carried}]);
    let channel =
        |sampler: usize, node: usize, path: &str| json!({"sampler": sampler, "target": {"node": node, "path": path}});
    it["animations"] = json!([{
        "samplers": [{"input": times, "output": 0}, {"input": times, "output": pulls}, {"input": times, "output": times}],
        "channels": [channel(0, 0, "translation"), channel(1, 2, "rotation"), channel(2, 1, "weights")],
    }]);
    it
}

#[test]
fn each_instance_is_drawn() {
    let model = load(&[("a.glb", &glb(&rigged()))]);
    assert_warns(&model, &[]);
    assert_eq!((bounds(&model)[1], faces(&model).count()), ([2.0, 4.0, 6.0], 5 * 4));
}

#[test]
fn a_damaged_skin_morph_camera_or_channel_costs_only_itself() {
    for (place, value, expected) in [
        ("/skins/0/joints", json!([0]), "lacks some of its joints"),
        ("/meshes/0/primitives/0/targets/0/POSITION", json!(99), "a morph target: it refers to accessor 99"),
        ("/cameras/0/perspective/yfov", json!(0), "camera 0"),
        ("/animations/0/samplers/0/output", json!(2), "do not match its values"),
    ] {
        let mut document = rigged();
        *document.pointer_mut(place).unwrap() = value;
        let model = load(&[("a.glb", &glb(&document))]);
        assert_warns(&model, &[expected]);
        assert_eq!(faces(&model).count(), 5 * 4);
    }
}

/// A GLB file with its JSON changed.
fn repacked(file: &[u8], edit: impl FnOnce(&mut Value)) -> Vec<u8> {
    let (json, rest) = file[20..].split_at(u32::from_le_bytes(*file[12..].first_chunk().unwrap()) as usize);
    let mut document = serde_json::from_slice(json).unwrap();
    edit(&mut document);
    let json = document.to_string();
    [&file[..12], &(json.len() as u32).to_le_bytes(), b"JSON", json.as_bytes(), rest].concat()
}

#[test]
fn a_small_packed_file_that_would_unpack_past_the_memory_limit_is_refused() {
    let each = |list: &mut Value, place: &str, count: u64| {
        list.as_array_mut().unwrap().iter_mut().filter_map(|it| it.pointer_mut(place)).for_each(|it| *it = count.into())
    };
    let draco = repacked(DRACO, |it| each(&mut it["accessors"], "/count", 3 << 28));
    let meshopt =
        repacked(MESHOPT, |it| each(&mut it["bufferViews"], "/extensions/EXT_meshopt_compression/count", 3 << 28));
    for file in [draco, meshopt] {
        assert!(refusal("a.glb", &file).message.contains("`memory` limit"));
    }
    // Nor may Draco data hold more than was declared and charged for.
    let understated = repacked(DRACO, |it| each(&mut it["accessors"], "/count", 3));
    assert!(refusal("a.glb", &understated).message.contains("Draco data"));
}

#[test]
fn a_skinned_mesh_stands_where_its_joints_put_it() {
    let file = edited(|it| {
        let unbind = add_floats(it, "MAT4", &[glam::Mat4::from_scale(Vec3::splat(4.0)).to_cols_array()]);
        it["skins"] = json!([{"joints": [2], "inverseBindMatrices": unbind}]);
        it["nodes"] = json!([
            {"children": [1, 2], "scale": [0.25, 0.25, 0.25]},
            {"mesh": 0, "skin": 0, "translation": [0, 100, 0]},
            {"translation": [4, 0, 0]},
        ]);
    });
    assert_eq!(bounds(&load(&[("a.glb", &file)])), [[1.0, 0.0, 0.0], [2.0, 2.0, 3.0]]);
}

#[test]
fn faces_with_no_normals_are_flat_however_gently_they_meet() {
    let file = edited(|it| {
        let bent = add_floats(it, "VEC3", &[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.1]]);
        it["meshes"][0]["primitives"][0] = json!({"attributes": {"POSITION": bent}, "mode": 5});
    });
    let model = load(&[("a.glb", &file)]);
    let mesh = &model.pieces[0].mesh;
    assert!(mesh.triangles.len() == 2 && normals_face_outward(mesh) && mesh.normals.iter().all(|it| it.z > 0.9));
}

#[test]
fn a_scene_may_be_empty() {
    let model = load(&[("a.glb", &edited(|it| it["scenes"] = json!([{"nodes": [0]}, {"name": "Spare"}])))]);
    assert_eq!(volume(&model), 1.0);
}

#[test]
fn a_quarter_turn_of_a_texture_takes_u_upward() {
    let place = "/materials/0/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform";
    let turn = json!({"offset": [0, 1], "rotation": std::f32::consts::FRAC_PI_2, "scale": [0.5, 0.5]});
    let model = load(&[("a.glb", &edited(|it| *it.pointer_mut(place).unwrap() = turn))]);
    assert!(texel_at(&model.pieces[0], Vec3::X).abs_diff_eq(Vec2::new(0.0, 0.5), 1e-6));
}

#[test]
fn a_sparse_accessor_replaces_its_values() {
    let third = json!({"bufferView": 1, "byteOffset": 10, "componentType": 5123});
    let sparse = json!({"count": 1, "indices": third, "values": {"bufferView": 0}});
    assert_eq!(bounds(&load(&[("a.glb", &edited(|it| it["accessors"][0]["sparse"] = sparse))]))[1], [1.0, 2.0, 0.0]);
}

#[test]
fn what_is_unused_or_on_a_network_is_one_warning_each() {
    let file = edited(|it| {
        let pointer = json!({"KHR_animation_pointer": {"pointer": "/cameras/0/perspective/yfov"}});
        let channel = json!({"sampler": 0, "target": {"path": "pointer", "extensions": pointer}});
        it["animations"] = json!([{"channels": [channel, channel]}]);
        it["extensionsUsed"] = json!(["KHR_materials_sheen"]);
        it["images"][0] = json!({"uri": "https://example.invalid/a.png"});
        it["meshes"][0]["primitives"].as_array_mut().unwrap().push(json!({"attributes": {}}));
    });
    assert_warns(&load(&[("a.glb", &file)]), &["sheen", "not fetched", "positions are missing", "`yfov`"]);
}

#[test]
fn cycles_doubling_and_false_counts_are_refused() {
    for (place, value, expected) in [
        ("/nodes/0/children", json!([0]), "inside itself"),
        ("/nodes/0/children", json!([1, 1]), "two parents"),
        ("/nodes/1/mesh", json!(7), "mesh 7"),
        ("/accessors/0/count", json!(u64::MAX), "past the end"),
        ("/accessors/0/count", json!(3), "vertex 3 of only 3"),
        ("/accessors/0/type", json!("SCALAR"), "wrong type"),
        ("/nodes/1", json!({"mesh": 0, "scale": [3e38, 3e38, 1]}), "infinite"),
        ("/accessors/1", json!({"componentType": 5123, "count": 1_u64 << 40, "type": "SCALAR"}), "`memory` limit"),
    ] {
        let problem = refusal("a.glb", &edited(|it| *it.pointer_mut(place).unwrap() = value));
        assert!(problem.message.contains(expected), "{problem}");
    }
    assert!(refusal("a.gltf", b"{\n\n}}").message.contains("line 3"));
}

#[test]
fn an_unlit_material_has_no_emission() {
    for (extensions, red) in [(json!({}), 1.0), (json!({"KHR_materials_unlit": {}}), 0.0)] {
        let file = edited(|it| it["materials"][0] = json!({"emissiveFactor": [1, 0, 0], "extensions": extensions}));
        assert_eq!(load(&[("a.glb", &file)]).pieces[0].material.as_ref().unwrap().emission.x, red);
    }
}
