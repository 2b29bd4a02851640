//! Damaged files give a sound model or an error with a hint, and never a panic.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use super::*;
use crate::mesh::rig::Moment;

fn check(files: &[(&str, &[u8])]) -> Result<(), TestCaseError> {
    match load_with(Axes::default(), files) {
        Err(problem) => prop_assert!(problem.hint.is_some(), "{problem}"),
        Ok(model) => {
            let posed = model.rig.iter().flat_map(|rig| {
                let moment = Moment { animations: 0..rig.animations.len(), time: 0.4, weights: Vec::new() };
                rig.segments().iter().map(|segment| segment.rest.clone()).chain([rig.mesh_at(moment)])
            });
            let posed: Vec<_> = posed.collect();
            for mesh in model.pieces.iter().map(|piece| &piece.mesh).chain(posed.iter().map(Arc::as_ref)) {
                prop_assert!(mesh.positions.iter().all(|position| position.is_finite()));
                prop_assert!(mesh.normals.iter().all(|normal| normal.is_normalized()));
                let count = mesh.positions.len();
                prop_assert!(mesh.normals.len() == count && mesh.indices().iter().all(|it| (*it as usize) < count));
                prop_assert!([mesh.uvs.len(), mesh.colors.len()].iter().all(|length| [0, count].contains(length)));
            }
        }
    }
    Ok(())
}

fn numbers(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(numbers).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(numbers).collect(),
        Value::Number(_) => vec![value],
        _ => Vec::new(),
    }
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn changed_bytes_and_lost_endings_do_no_harm(
        victim in 0..11_usize,
        changes in prop::collection::vec(any::<Index>().prop_flat_map(|place| {
            (Just(place), prop_oneof![any::<u8>(), select(&b"\0\x7f\xff0139-e /\n"[..])])
        }), 0..5),
        end in prop::option::weighted(0.2, any::<Index>()),
    ) {
        let mut files = [
            ("a.stl", stl::text().into_bytes()),
            ("b.stl", stl::binary("solid", &stl::wedge())),
            ("a.glb", gltf::glb(&gltf::document())),
            ("b.glb", gltf::DRACO.into()),
            ("c.glb", gltf::MESHOPT.into()),
            ("a.ply", ply::text().into_bytes()),
            ("b.ply", ply::binary("little")),
            ("a.3ds", studio::with_materials()),
            ("a.obj", format!("{}{}", obj::WITH_MATERIALS, obj::TEXT).into_bytes()),
            ("my paints.mtl", obj::LIBRARY.into()),
            ("brick wall.png", png([1, 2, 3, 4])),
        ];
        let bytes = &mut files[victim].1;
        changes.into_iter().for_each(|(place, byte)| *place.get_mut(bytes) = byte);
        bytes.truncate(end.map_or(usize::MAX, |end| end.index(bytes.len())));
        let files = files.each_ref().map(|(name, bytes)| (*name, &bytes[..]));
        check(&files[victim.min(8)..])?;
    }

    #[test]
    fn changed_numbers_in_gltf_do_no_harm(
        changes in prop::collection::vec((any::<Index>(), prop_oneof![
            0..14_u64,
            5120..5127_u64,
            select(&[1 << 20, u32::MAX as u64, 1 << 62, u64::MAX][..]),
        ]), 1..4),
    ) {
        let mut document = gltf::rigged();
        for (place, number) in changes {
            **place.get_mut(&mut numbers(&mut document)) = json!(number);
        }
        check(&[("a.glb", &gltf::glb(&document))])?;
    }
}
