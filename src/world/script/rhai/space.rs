//! What Rhai asks of space: rays, aiming, and the spaces of nodes.

use glam::{Affine3A, DVec3, Mat3, Vec3};
use rhai::{Dynamic, Map};

use super::handles::Handle;
use super::values::{from_rhai, to_rhai};
use crate::diagnostic::{Problem, Result};
use crate::mesh::{Ray, inverse};
use crate::scene::{NodeAttribute, angles_near};
use crate::value::Value;
use crate::world::core::NodeId;
use crate::world::state::State;

pub(super) fn to_world(state: &mut State, handle: Handle, local: &Dynamic) -> Result<Dynamic> {
    Ok(to_rhai(&space(state, handle)?.transform_point3(point(state, local)?).into()))
}

pub(super) fn to_local(state: &mut State, handle: Handle, in_world: &Dynamic) -> Result<Dynamic> {
    Ok(to_rhai(&undone(&space(state, handle)?)?.transform_point3(point(state, in_world)?).into()))
}

/// A handle stands for its node's place in the world.
fn point(state: &mut State, value: &Dynamic) -> Result<Vec3> {
    match value.read_lock::<Handle>() {
        Some(handle) => Ok(space(state, *handle)?.translation.into()),
        None => Ok(from_rhai(value, state)?.as_vector()?.as_vec3()),
    }
}

fn space(state: &mut State, handle: Handle) -> Result<Affine3A> {
    state.refresh();
    Ok(*state.core.world(handle.node(state)?))
}

fn undone(space: &Affine3A) -> Result<Affine3A> {
    inverse(space)
        .ok_or_else(|| Problem::new("a scale of 0 has flattened this space").hint("give it a small scale instead"))
}

/// Turns a node so that its -z points at the target, as a viewpoint or a spotlight does, and its y stays up.
pub(super) fn look_at(state: &mut State, handle: Handle, target: &Dynamic) -> Result<()> {
    let (node, target) = (handle.node(state)?, point(state, target)?);
    state.refresh();
    let (to_parent, own) = (undone(state.core.parent_world(node))?, state.core.attributes(node));
    let Some(back) = (own.position.as_vec3() - to_parent.transform_point3(target)).try_normalize() else {
        return Ok(());
    };
    let right = Vec3::Y.cross(back).try_normalize().unwrap_or(Vec3::X);
    let turn = glam::Quat::from_mat3(&Mat3::from_cols(right, back.cross(right), back));
    state.set(node, NodeAttribute::Rotation.into(), &Value::Vector(angles_near(turn, DVec3::ZERO) + 0.0))
}

pub(super) fn raycast(state: &mut State, from: &Dynamic, direction: &Dynamic, caster: NodeId) -> Result<Dynamic> {
    let (origin, direction) = (point(state, from)?, point(state, direction)?);
    let no_direction = || Problem::new("this ray has no direction").hint("give one such as `vec3(0, -1, 0)`");
    let ray =
        Ray { origin, direction: direction.try_normalize().filter(|_| origin.is_finite()).ok_or_else(no_direction)? };
    state.refresh();
    state.systems.shapes.update_bvh();
    let Some((node, distance, normal)) = state.systems.shapes.cast(&state.core, &ray, caster) else {
        return Ok(Dynamic::UNIT);
    };
    let fields = [
        ("node", Handle::on(node)),
        ("point", to_rhai(&ray.at(distance).into())),
        ("normal", to_rhai(&normal.into())),
        ("distance", to_rhai(&Value::from_f32(distance))),
    ];
    Ok(fields.into_iter().map(|(name, value)| (name.into(), value)).collect::<Map>().into())
}
