//! Turns a rotation back into the angles of a `rotation` attribute. Many sets of angles give the same rotation.

use glam::{DVec3, EulerRot, Quat, Vec3};

/// Within this many degrees of y = ±90, x and z turn about nearly the same axis, and rounding decides between them.
const NEAR_A_POLE: f64 = 0.05;

/// The degrees about x, y and z that give `rotation` and are nearest to `given`.
pub fn angles_near(rotation: Quat, given: DVec3) -> DVec3 {
    let usual = Vec3::from(rotation.to_euler(EulerRot::XYZEx)).as_dvec3().map(f64::to_degrees);
    // An angle stays within ±180, unless the given one is at that bound or beyond it.
    let middle = DVec3::select(given.abs().cmplt(DVec3::splat(179.9)), DVec3::ZERO, given);
    let wrapped = |angles: DVec3| angles - whole_turns(angles - middle);
    if usual.y.abs() > 90.0 - NEAR_A_POLE {
        // What is left after the given turn about z is taken as a turn about x.
        let rest = Quat::from_euler(EulerRot::XYZEx, 0.0, usual.y.to_radians() as f32, given.z.to_radians() as f32);
        let about_x = rest.inverse() * rotation;
        let x = 2.0 * libm::atan2(about_x.x.into(), about_x.w.into()).to_degrees();
        return wrapped(DVec3::new(x, usual.y, given.z));
    }
    let [usual, flipped] = [usual, DVec3::new(usual.x + 180.0, 180.0 - usual.y, usual.z + 180.0)].map(wrapped);
    let distance = |angles: DVec3| (angles - given - whole_turns(angles - given)).abs().element_sum();
    if distance(flipped) < distance(usual) { flipped } else { usual }
}

fn whole_turns(degrees: DVec3) -> DVec3 {
    (degrees / 360.0).map(f64::round_ties_even) * 360.0
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rotation(angles: DVec3) -> Quat {
        let Vec3 { x, y, z } = angles.map(f64::to_radians).as_vec3();
        Quat::from_euler(EulerRot::XYZEx, x, y, z)
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn given_angles_read_back_and_any_others_give_the_same_rotation(
            [given, other] in prop::array::uniform2(prop::array::uniform3((-48..48).prop_map(|n| f64::from(n) * 15.0))),
        ) {
            let (given, other) = (DVec3::from(given), DVec3::from(other));
            prop_assert!(angles_near(rotation(given), given).abs_diff_eq(given, 0.05));
            prop_assert!(rotation(angles_near(rotation(other), given)).dot(rotation(other)).abs() > 0.999_999);
        }
    }
}
