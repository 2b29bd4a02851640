//! Turns nodes and texts to face the camera. The turn follows from this frame alone, so there is no state.

use glam::{Affine3A, DMat3, DVec3, EulerRot, Mat3, Vec3A};

use super::camera::Camera;
use crate::mesh::inverse;
use crate::scene::vocabulary::text;
use crate::scene::{NodeAttribute, PartData, PartKind};
use crate::value::Value;
use crate::world::core::{Core, NodeId};

/// Transforms are single precision, so a share of a length that is smaller than this is only rounding.
const ROUNDING: f64 = 1e-6;

/// `texts` are the parts that turn by themselves. Transforms must be fresh before this, and need a refresh after it.
pub fn turn(core: &mut Core, camera: &Camera, texts: &[(NodeId, usize)]) {
    let billboards: Vec<_> = core
        .enabled_parts(PartKind::Billboard)
        .map(|(node, live)| (node, matches!(live.part.data, PartData::Billboard { is_upright: true })))
        .collect();
    if billboards.is_empty() && texts.is_empty() {
        return;
    }
    let scene_camera = camera.view(core).pose;
    let camera_for =
        |core: &Core, node| core.layer(node).map_or(scene_camera, |view| camera.view_in(core, Some(view)).pose);
    // Turning one of these would move the camera, which it would then chase for ever.
    let carriers: Vec<_> =
        camera.viewpoint(core).map_or_else(Vec::new, |(node, _)| core.nodes().ancestors(node).collect());
    for (node, is_upright) in billboards.into_iter().filter(|(node, _)| !carriers.contains(node)) {
        // Ancestors come first in file order, so one of them may have just turned.
        if core.nodes().ancestors(node).skip(1).any(|above| core[above].has(PartKind::Billboard)) {
            core.refresh();
        }
        let place = core.attributes(node).position.as_vec3a();
        if let Some(rotation) = rotation_to_face(core.parent_world(node), place, &camera_for(core, node), is_upright) {
            // `set_pose` would also round the position.
            core.set_attribute(node, NodeAttribute::Rotation, Some(&Value::Vector(rotation)))
                .expect("any finite vector is a rotation");
        }
    }
    core.refresh();
    for &(node, index) in texts {
        if let Some(rotation) = rotation_to_face(core.world(node), Vec3A::ZERO, &camera_for(core, node), false) {
            let [x, y, z] = rotation.map(f64::to_radians).as_vec3().to_array();
            let size = core[node].parts[index].part.settings.get(text::SIZE);
            core.set_fit(node, index, Affine3A::from_mat3(Mat3::from_euler(EulerRot::XYZEx, x, y, z) * size));
        }
    }
}

/// The rotation for something at `place` in the space of `parent`. `None` if no direction leads to the camera, as when
/// it is at that place or the parent is flattened.
fn rotation_to_face(parent: &Affine3A, place: Vec3A, camera_pose: &Affine3A, is_upright: bool) -> Option<DVec3> {
    let origin = parent.transform_point3a(place);
    let to_camera = camera_pose.translation - origin;
    if to_camera.as_dvec3().length() <= ROUNDING * origin.as_dvec3().length() {
        return None;
    }
    // Working in the parent's space keeps the aim true under an uneven scale.
    let to_parent = inverse(parent)?;
    let direction = |in_world: Vec3A| to_parent.transform_vector3a(in_world).as_dvec3().try_normalize();
    let z = direction(to_camera)?;
    if is_upright {
        // A camera on the axis is no nearer to one heading than to another.
        let has_heading = z.with_y(0.0).length() >= ROUNDING;
        return has_heading.then(|| DVec3::new(0.0, libm::atan2(z.x, z.z).to_degrees() + 0.0, 0.0));
    }
    let mut x = direction(camera_pose.y_axis)?.cross(z);
    if x.length() < ROUNDING {
        // The node is straight above or below the camera, so the camera's up says nothing.
        x = direction(camera_pose.x_axis)?.reject_from_normalized(z);
    }
    let x = x.try_normalize()?;
    let angles = DVec3::from(DMat3::from_cols(x, z.cross(x), z).to_euler(EulerRot::XYZEx));
    // Adding zero turns -0 into 0, which reads better in a dump.
    Some(angles.map(f64::to_degrees) + 0.0)
}
