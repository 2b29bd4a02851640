//! Boolean operations and plane clips on whole shapes. Each face keeps the finish of the shape that it came from.

use std::sync::Arc;

use glam::{Affine3A, Vec3};

use super::cutting::{Charge, Operation, Solid, combine};
use super::{AnalyticShape, Finish, Mesh};
use crate::diagnostic::Result;

/// One shape in a cut. `finish` applies to the faces that have no finish of their own.
pub struct Operand {
    pub mesh: Arc<Mesh>,
    pub pose: Affine3A,
    pub finish: Finish,
}

/// Combines `operands` by `operation`, and then clips the result. Each inner list of shapes is united first. Each plane
/// is a normal and an offset.
pub fn carve(
    operation: Operation,
    operands: Vec<Vec<Operand>>,
    planes: &[(Vec3, f32)],
    charge: Charge,
) -> Result<Mesh> {
    let (mut finishes, mut result) = (Vec::new(), None::<Solid>);
    for operand in &operands {
        let mut solids = operand.iter().map(|shape| solid(shape, &mut finishes));
        let first = solids.next().unwrap_or_default();
        let operand = solids.try_fold(first, |all, one| combine(&all, &one, Operation::Union, charge))?;
        result = Some(match result {
            None => operand,
            Some(result) => combine(&result, &operand, operation, charge)?,
        });
    }
    let clip = |solid: Solid, (normal, offset): &(Vec3, f32)| solid.clip(normal.as_dvec3(), f64::from(*offset), charge);
    let pieces = planes.iter().try_fold(result.unwrap_or_default(), clip)?.into_pieces();
    let mesh = Mesh::joined(pieces.into_iter().map(|(tag, piece)| (finishes[tag as usize].clone(), piece)));
    // Mark a result that must be convex, so that physics can skip its convex decomposition.
    let is_convex = |operand: &Vec<Operand>| matches!(&operand[..], [only] if only.mesh.is_convex_solid());
    let stays_convex = (operation == Operation::Intersection || operands.len() == 1) && operands.iter().all(is_convex);
    Ok(if stays_convex && !mesh.triangles.is_empty() { Mesh { analytic: AnalyticShape::Convex, ..mesh } } else { mesh })
}

/// Converts a shape to a solid whose faces are tagged with their index in `finishes`.
fn solid(shape: &Operand, finishes: &mut Vec<Finish>) -> Solid {
    let mut tag = |own: Finish| {
        let finish = if own == Finish::Plain { shape.finish.clone() } else { own };
        let known = finishes.iter().position(|known| *known == finish);
        known.unwrap_or_else(|| {
            finishes.push(finish);
            finishes.len() - 1
        }) as u32
    };
    let pieces: Vec<_> = shape.mesh.sections().map(|it| (shape.mesh.piece(it.triangles), tag(it.finish))).collect();
    Solid::from_parts(pieces.iter().map(|(piece, tag)| (piece, shape.pose.as_daffine3(), *tag)))
}
