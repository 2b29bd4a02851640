//! Perlin's gradient noise. It depends on nothing but its coordinates, so it is the same under every seed.

use glam::DVec3;

/// A smooth value between about -1 and 1, which changes over a distance of about 1.
pub fn noise(point: DVec3) -> f64 {
    // Gradient noise is 0 at each corner of its grid. The shift keeps whole coordinates off the corners.
    let point = point + DVec3::new(0.317, 0.581, 0.743);
    let (cell, inside) = (point.floor(), point - point.floor());
    let fade = inside * inside * inside * (inside * (inside * 6.0 - 15.0) + 10.0);
    let from_corner = |corner: u32| {
        let offset = DVec3::from([1, 2, 4].map(|bit| f64::from(corner & bit != 0)));
        let weight = (offset * fade + (1.0 - offset) * (1.0 - fade)).element_product();
        weight * gradient(cell + offset).dot(inside - offset)
    };
    (0..8).map(from_corner).sum::<f64>().clamp(-1.0, 1.0)
}

/// The direction to the middle of one of a cube's twelve edges.
fn gradient(corner: DVec3) -> DVec3 {
    let bytes = corner.to_array().map(|coordinate| (coordinate as i64).to_le_bytes());
    let hash = xxhash_rust::xxh3::xxh3_64(bytes.as_flattened());
    let mut direction = DVec3::from([1, 2, 4].map(|bit| if hash & bit == 0 { 1.0 } else { -1.0 }));
    direction[(hash >> 3) as usize % 3] = 0.0;
    direction
}
