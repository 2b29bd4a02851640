//! Model files, with the material libraries, buffers and images that they name.

use super::{files_in, low_limits, memory_budget};
use crate::mesh::rig::Moment;
use crate::mesh::{Axes, Mesh, import};

pub fn model(name: &str, bytes: &[u8]) -> bool {
    let (limits, mut charge) = (low_limits(), memory_budget());
    let model = match import(name.as_ref(), Axes::default(), &mut files_in(bytes, name), &limits, &mut charge) {
        Ok(model) => model,
        Err(problem) => {
            assert!(problem.hint.is_some(), "{problem}");
            return false;
        }
    };
    for piece in &model.pieces {
        check(&piece.mesh);
        if let Some(it) = &piece.material {
            assert!(it.color.is_finite() && it.emission.is_finite());
            assert!([it.metallic, it.roughness, it.normal_scale].iter().all(|factor| factor.is_finite()));
        }
    }
    if let Some(rig) = &model.rig {
        check(&rig.mesh_at(Moment { animations: 0..rig.animations.len(), time: 0.4, weights: Vec::new() }));
        rig.segments().iter().for_each(|segment| check(&segment.rest));
    }
    true
}

fn check(mesh: &Mesh) {
    let count = mesh.positions.len();
    assert!(mesh.positions.iter().all(|position| position.is_finite()));
    assert!(mesh.normals.len() == count && mesh.normals.iter().all(|normal| normal.is_normalized()));
    assert!([mesh.uvs.len(), mesh.second_uvs.len(), mesh.colors.len()].iter().all(|it| [0, count].contains(it)));
    assert!(mesh.indices().iter().all(|corner| (*corner as usize) < count));
}
