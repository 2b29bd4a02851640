//! Model files, with the material libraries, buffers and images that they name.

use super::{files_in, low_limits};
use crate::diagnostic::Limit;
use crate::mesh::{Axes, import};

pub fn model(name: &str, bytes: &[u8]) -> bool {
    let (limits, mut spent) = (low_limits(), 0_u64);
    let mut charge = |more| {
        spent = spent.saturating_add(more);
        limits.check(Limit::Memory, spent)
    };
    let model = match import(name.as_ref(), Axes::default(), &mut files_in(bytes, name), &limits, &mut charge) {
        Ok(model) => model,
        Err(problem) => {
            assert!(problem.hint.is_some(), "{problem}");
            return false;
        }
    };
    for piece in &model.pieces {
        let (mesh, count) = (&piece.mesh, piece.mesh.positions.len());
        assert!(mesh.positions.iter().all(|position| position.is_finite()));
        assert!(mesh.normals.len() == count && mesh.normals.iter().all(|normal| normal.is_normalized()));
        assert!([mesh.uvs.len(), mesh.colors.len()].iter().all(|length| [0, count].contains(length)));
        assert!(mesh.triangles.iter().flatten().all(|corner| (*corner as usize) < count));
        if let Some(it) = &piece.material {
            assert!(it.color.is_finite() && it.emission.is_finite());
            assert!([it.metallic, it.roughness, it.normal_scale].iter().all(|factor| factor.is_finite()));
        }
    }
    true
}
