//! A convex polyhedron with better contact faces than parry's. As its contact, parry offers the first four corners of
//! the face whose normal is nearest to the direction. A cone's tip is on no such face, so the cone sinks into the
//! ground. A cylinder stands on a sliver of its cap.

use glam::Vec3;
use parry3d::bounding_volume::{Aabb, BoundingSphere};
use parry3d::mass_properties::MassProperties;
use parry3d::query::{PointProjection, PointQuery, Ray, RayCast, RayIntersection};
use parry3d::shape::{
    ConvexPolyhedron, FeatureId, PackedFeatureId, PolygonalFeature, PolygonalFeatureMap, Shape, ShapeType, SharedShape,
    SupportMap, TypedShape,
};
use serde::{Deserialize, Deserializer};

#[derive(Clone)]
pub struct Hull {
    solid: ConvexPolyhedron,
    /// Parry works these two out from all the points whenever it is asked.
    bounds: Aabb,
    mass_at_density_one: MassProperties,
}

impl Hull {
    pub fn new(solid: ConvexPolyhedron) -> Self {
        Self { bounds: solid.compute_local_aabb(), mass_at_density_one: solid.mass_properties(1.0), solid }
    }
}

/// A hull comes back from bytes as a plain polyhedron. This returns the shape as it was, or `None` if it has no hull.
pub fn restore_hulls(shape: &SharedShape) -> Option<SharedShape> {
    if let Some(polyhedron) = shape.as_convex_polyhedron() {
        return Some(SharedShape::new(Hull::new(polyhedron.clone())));
    }
    let parts = shape.as_compound()?.shapes();
    let restored = parts.iter().map(|(pose, part)| (*pose, restore_hulls(part).unwrap_or_else(|| part.clone())));
    parts
        .iter()
        .any(|(_, part)| part.as_convex_polyhedron().is_some())
        .then(|| SharedShape::compound(restored.collect()))
}

/// For `#[serde(deserialize_with)]` on a shape that may have hulls.
pub fn deserialize_shape<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SharedShape, D::Error> {
    SharedShape::deserialize(deserializer).map(|shape| restore_hulls(&shape).unwrap_or(shape))
}

impl PolygonalFeatureMap for Hull {
    fn local_support_feature(&self, direction: Vec3, feature: &mut PolygonalFeature) {
        let (points, faces) = (self.solid.points(), self.solid.faces());
        let reach = |point: &u32| points[*point as usize].dot(direction);
        let furthest = points.iter().map(|point| point.dot(direction)).fold(f32::MIN, f32::max);
        let corners_of = |face: usize| {
            let first = faces[face].first_vertex_or_edge as usize;
            first..first + faces[face].num_vertices_or_edges as usize
        };
        let (corners, edges) = (self.solid.vertices_adj_to_face(), self.solid.edges_adj_to_face());
        // The normals that parry stores are wrong once a polyhedron has been scaled unevenly.
        let facing = |face: usize| {
            let ring = &corners[corners_of(face)];
            let [a, b, c] = [0, 1, 2].map(|third| points[ring[third * ring.len() / 3] as usize]);
            (b - a).cross(c - a).normalize_or_zero().dot(direction)
        };
        let best = (0..faces.len())
            .filter_map(|face| Some((face, corners_of(face).find(|corner| reach(&corners[*corner]) >= furthest)?)))
            .max_by(|a, b| facing(a.0).total_cmp(&facing(b.0)));
        let Some((face, deepest)) = best else { return self.solid.local_support_feature(direction, feature) };
        let ring = corners_of(face);
        // Choose four corners spread evenly around the face, in winding order, starting with the deepest.
        let count = ring.len().min(4);
        for slot in 0..count {
            let corner = ring.start + (deepest - ring.start + slot * ring.len() / count) % ring.len();
            feature.vertices[slot] = points[corners[corner] as usize];
            feature.vids[slot] = PackedFeatureId::vertex(corners[corner]);
            feature.eids[slot] = PackedFeatureId::edge(edges[corner]);
        }
        (feature.fid, feature.num_vertices) = (PackedFeatureId::face(face as u32), count);
    }

    fn is_convex_polyhedron(&self) -> bool {
        true
    }
}

impl SupportMap for Hull {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        self.solid.local_support_point(direction)
    }
}

impl RayCast for Hull {
    fn cast_local_ray_and_get_normal(&self, ray: &Ray, reach: f32, solid: bool) -> Option<RayIntersection> {
        self.solid.cast_local_ray_and_get_normal(ray, reach, solid)
    }
}

impl PointQuery for Hull {
    fn project_local_point(&self, point: Vec3, solid: bool) -> PointProjection {
        self.solid.project_local_point(point, solid)
    }

    fn project_local_point_and_get_feature(&self, point: Vec3) -> (PointProjection, FeatureId) {
        self.solid.project_local_point_and_get_feature(point)
    }
}

impl Shape for Hull {
    fn compute_local_aabb(&self) -> Aabb {
        self.bounds
    }

    fn compute_local_bounding_sphere(&self) -> BoundingSphere {
        self.solid.compute_local_bounding_sphere()
    }

    fn clone_dyn(&self) -> Box<dyn Shape> {
        Box::new(self.clone())
    }

    fn scale_dyn(&self, scale: Vec3, _: u32) -> Option<Box<dyn Shape>> {
        Some(Box::new(Self::new(self.solid.clone().scaled(scale)?)))
    }

    fn mass_properties(&self, density: f32) -> MassProperties {
        let mut properties = self.mass_at_density_one;
        properties.set_mass(properties.mass() * density, true);
        properties
    }

    fn shape_type(&self) -> ShapeType {
        ShapeType::Custom
    }

    fn as_typed_shape(&self) -> TypedShape<'_> {
        TypedShape::ConvexPolyhedron(&self.solid)
    }

    fn ccd_thickness(&self) -> f32 {
        self.bounds.half_extents().min_element()
    }

    fn ccd_angular_thickness(&self) -> f32 {
        self.solid.ccd_angular_thickness()
    }

    fn is_convex(&self) -> bool {
        true
    }

    fn as_support_map(&self) -> Option<&dyn SupportMap> {
        Some(self)
    }

    fn as_polygonal_feature_map(&self) -> Option<(&dyn PolygonalFeatureMap, f32)> {
        Some((self, 0.0))
    }
}
