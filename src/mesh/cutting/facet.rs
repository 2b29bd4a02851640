//! One triangle with its plane, and how it meets another triangle or a line.

use glam::{DVec2, DVec3};

use super::bsp::{Polygon, in_front};
use super::bvh::Bounds;

/// A triangle with a higher aspect ratio is a needle, and has no reliable normal.
const NEEDLE: f64 = 1e9;
/// The cosine of the widest angle at which faces can count as lying in one plane.
const PARALLEL: f64 = 1.0 - 1e-5;

pub struct Facet {
    pub corners: [DVec3; 3],
    /// The unit normal, or zero for a needle.
    pub normal: DVec3,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Contact {
    /// The facets may cross or touch.
    Near,
    /// The facets overlap, and are within the thickness of each other throughout the overlap.
    Coplanar,
}

/// Coordinates within a facet's plane.
pub struct PlaneBasis {
    origin: DVec3,
    axes: [DVec3; 2],
}

impl PlaneBasis {
    pub fn flatten(&self, point: DVec3) -> DVec2 {
        DVec2::from(self.axes.map(|axis| axis.dot(point - self.origin)))
    }

    pub fn lift(&self, point: DVec2) -> DVec3 {
        self.origin + self.axes[0] * point.x + self.axes[1] * point.y
    }
}

impl Facet {
    pub fn new(corners: [DVec3; 3]) -> Self {
        let [a, b, c] = corners;
        let across = (b - a).cross(c - a);
        let is_needle = across.length() * NEEDLE <= a.distance_squared(b).max(a.distance_squared(c));
        Self { corners, normal: if is_needle { DVec3::ZERO } else { across.normalize_or_zero() } }
    }

    pub fn is_needle(&self) -> bool {
        self.normal == DVec3::ZERO
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.corners)
    }

    pub fn basis(&self) -> PlaneBasis {
        let along = (self.corners[1] - self.corners[0]).normalize();
        PlaneBasis { origin: self.corners[0], axes: [along, self.normal.cross(along)] }
    }

    pub fn sides(&self) -> [[DVec3; 2]; 3] {
        let [a, b, c] = self.corners;
        [[b, c], [c, a], [a, b]]
    }

    fn height(&self, point: DVec3) -> f64 {
        self.normal.dot(point - self.corners[0])
    }

    /// Twice the signed area of the triangle that `point` makes with a side. It is negative outside that side.
    fn inward(&self, [from, to]: [DVec3; 2], point: DVec3) -> f64 {
        self.normal.cross(to - from).dot(point - from)
    }

    pub fn covers(&self, point: DVec3) -> bool {
        self.sides().into_iter().all(|side| self.inward(side, point) >= 0.0)
    }

    /// The barycentric coordinates of a point on or near the facet.
    pub fn weights(&self, point: DVec3) -> [f32; 3] {
        let areas = DVec3::from(self.sides().map(|side| self.inward(side, point).max(f64::MIN_POSITIVE)));
        (areas / areas.element_sum()).as_vec3().to_array()
    }

    /// Whether the part of `other` that comes near this facet's plane is wholly beyond one of its sides.
    fn is_beside(&self, other: &Self, thickness: f64) -> bool {
        let above_floor = in_front(&other.corners, |point| thickness + self.height(point));
        let near = in_front(&above_floor, |point| thickness - self.height(point));
        self.sides().into_iter().any(|side| {
            let margin = thickness * side[0].distance(side[1]);
            near.iter().all(|point| self.inward(side, *point) < -margin)
        })
    }

    pub fn contact(&self, other: &Self, thickness: f64) -> Option<Contact> {
        let reaches = |facet: &Self, plane: &Self| {
            let heights = DVec3::from(facet.corners.map(|corner| plane.height(corner)));
            heights.min_element() <= thickness && heights.max_element() >= -thickness
        };
        if !reaches(self, other) || !reaches(other, self) || self.is_beside(other, thickness) {
            return None;
        }
        let lies_flat = || {
            let trim = |polygon: Polygon<DVec3>, side| in_front(&polygon, |point| self.inward(side, point));
            let overlap = self.sides().into_iter().fold(Polygon::from_slice(&other.corners), trim);
            !overlap.is_empty() && overlap.iter().all(|point| self.height(*point).abs() <= thickness)
        };
        Some(if self.normal.dot(other.normal).abs() > PARALLEL && lies_flat() {
            Contact::Coplanar
        } else {
            Contact::Near
        })
    }

    /// Where `other` passes through this facet's plane. A corner in the plane counts as below it,
    /// so that the sections of neighbouring faces always join up.
    pub fn section(&self, other: &Self) -> Option<[DVec3; 2]> {
        let mut crossings = other.sides().into_iter().filter_map(|[from, to]| {
            let (start, end) = (self.height(from), self.height(to));
            ((start > 0.0) != (end > 0.0)).then(|| from.lerp(to, start / (start - end)))
        });
        Some([crossings.next()?, crossings.next()?])
    }

    /// Intersects a line with the facet. Returns the distance along the line, and 1 or -1 for the facet's orientation.
    /// Neighbours compute exactly opposite values for a shared side, so no line slips between them.
    pub fn intersect_line(&self, origin: DVec3, direction: DVec3) -> Option<(f64, i32)> {
        let areas = DVec3::from(self.sides().map(|[from, to]| (from - origin).cross(to - origin).dot(direction)));
        let orientation = if areas.min_element() > 0.0 { 1 } else { -i32::from(areas.max_element() < 0.0) };
        let depths = DVec3::from(self.corners.map(|corner| (corner - origin).dot(direction)));
        (orientation != 0).then(|| (areas.dot(depths) / areas.element_sum(), orientation))
    }
}
