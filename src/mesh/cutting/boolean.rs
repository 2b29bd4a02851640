//! Union, difference and intersection. Only the faces that touch the other solid are split, each by its own BSP tree.
//! Each leaf, and each connected region of untouched faces, is then kept or dropped by its side of the other solid.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::bvh::{Bounds, Bvh};
use super::edges::sides;
use super::facet::{Contact, Facet};
use super::stitch::{Patch, stitch};
use super::union_find::UnionFind;
use super::weld::Welder;
use super::{Charge, FACE_BYTES, Face, STEP_BYTES, Solid, Vertex, bsp, push};
use crate::diagnostic::Result;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Operation {
    Union,
    /// The first solid minus all the others.
    Difference,
    Intersection,
}

/// The direction of inside tests. It is aligned with nothing that a person would model.
const PROBE: DVec3 = DVec3::new(0.093_718_246_5, 0.987_413_562_9, 0.127_350_918_7);
/// The weld distance, in plane thicknesses. It exceeds 1 because coplanar faces can leave points a whole thickness
/// apart.
const WELD_DISTANCE: f64 = 1.5;
/// The thickness of the planes that split a face, in plane thicknesses. Splitting must move points much less than
/// welding can join.
const SPLIT_THICKNESS: f64 = 1.0 / 64.0;

/// The steps that are charged for classifying how two faces meet.
const STEPS_FOR_PAIR: u64 = 16;

/// Both solids merged into one, with the contacts between their faces.
struct SolidPair {
    both: Solid,
    /// The second solid's faces start here.
    boundary: usize,
    facets: Vec<Facet>,
    /// Where the solids' boxes overlap.
    shared: Bounds,
    trees: [Bvh; 2],
    contacts: Vec<Vec<(u32, Contact)>>,
    /// Whether each face is coplanar with a skin: two back-to-back faces of the other solid.
    meets_skin: Vec<bool>,
    thickness: f64,
    operation: Operation,
}

pub fn combine(first: &Solid, second: &Solid, operation: Operation, charge: Charge) -> Result<Solid> {
    charge((first.faces.len() + second.faces.len()) as u64 * 2 * FACE_BYTES)?;
    match (first.faces.is_empty(), second.faces.is_empty(), operation) {
        (true, _, Operation::Union) => return Ok(second.clone()),
        (_, true, Operation::Union | Operation::Difference) => return Ok(first.clone()),
        (true, _, _) | (_, true, _) => return Ok(Solid::default()),
        _ => {}
    }
    let mut pair = SolidPair::new(first, second, operation);
    pair.find_contacts(charge)?;
    let (touched, untouched): (Vec<_>, Vec<_>) = (0..pair.facets.len()).partition(|face| pair.is_touched(*face));
    let kept = pair.kept_whole(&untouched, charge)?;

    let (mut points, reach) = (pair.both.points.clone(), pair.thickness * WELD_DISTANCE);
    let (mut welder, mut joined) = (Welder::new(reach), vec![None; points.len()]);
    for point in touched.iter().flat_map(|face| pair.corners(*face)) {
        joined[point as usize].get_or_insert_with(|| welder.join(point, &points));
    }
    let (mut patches, mut whole) = (Vec::new(), Vec::new());
    for face in kept {
        let corners = pair.corners(face);
        if corners.iter().any(|point| joined[*point as usize].is_some()) {
            let edges = sides(corners.map(|point| joined[point as usize].unwrap_or(point))).into();
            patches.push(Patch { face: pair.both.faces[face], edges });
        } else {
            whole.push(pair.both.faces[face]);
        }
    }
    for face in touched {
        let mut edges = Vec::new();
        for leaf in pair.kept_leaves(face, charge)? {
            charge(leaf.len() as u64 * FACE_BYTES)?;
            let ring: Vec<_> = leaf.into_iter().map(|place| welder.join(push(&mut points, place), &points)).collect();
            edges.extend(ring.iter().zip(ring.iter().cycle().skip(1)).map(|(from, to)| [*from, *to]));
        }
        patches.push(Patch { face: pair.both.faces[face], edges });
    }
    stitch(Solid { points, faces: whole, ..pair.both }, patches, reach, charge)
}

impl SolidPair {
    fn new(first: &Solid, second: &Solid, operation: Operation) -> Self {
        let (mut both, mut second) = (first.clone(), second.clone());
        if operation == Operation::Difference {
            second.turn_inside_out();
        }
        let [own, other] = [first.bounds(), second.bounds()];
        let thickness = own.thickness().max(other.thickness()).min(own.size().min(other.size()) * 1e-3);
        let (points, vertices) = (first.points.len() as u32, first.vertices.len() as u32);
        both.points.extend(second.points);
        both.vertices.extend(second.vertices.iter().map(|vertex| Vertex { point: vertex.point + points, ..*vertex }));
        both.faces.extend(second.faces.iter().map(|face| Face {
            vertices: face.vertices.map(|vertex| vertex + vertices),
            origin: face.origin + first.origins,
        }));
        both.origins += second.origins;
        both.is_open |= second.is_open;
        let facets: Vec<_> = both.faces.iter().map(|face| Facet::new(both.positions_of(*face))).collect();
        let boundary = first.faces.len();
        let shared = Bounds { min: own.min.max(other.min), max: own.max.min(other.max) }.grown(4.0 * thickness);
        // Index only the faces that a probe ray from the shared box can hit.
        let (middle, half) = (shared.min.midpoint(shared.max), (shared.max - shared.min) / 2.0);
        let is_reachable = |it: &Bounds| {
            half.min_element() >= 0.0
                && Bounds { min: it.min - half, max: it.max + half }.intersects_line(middle, PROBE, f64::MIN..=f64::MAX)
        };
        let trees = [0..boundary, boundary..facets.len()].map(|faces| {
            let boxes = faces.map(|face| (face as u32, facets[face].bounds().grown(thickness)));
            Bvh::new(boxes.filter(|(_, bounds)| is_reachable(bounds)).collect())
        });
        Self {
            contacts: vec![Vec::new(); facets.len()],
            meets_skin: Vec::new(),
            both,
            boundary,
            facets,
            shared,
            trees,
            thickness,
            operation,
        }
    }

    /// Classifies each pair of nearby faces once, so that the two never disagree on whether they are coplanar.
    fn find_contacts(&mut self, charge: Charge) -> Result<()> {
        for (face, facet) in self.facets[..self.boundary].iter().enumerate().filter(|(_, it)| !it.is_needle()) {
            let bounds = facet.bounds();
            if !bounds.touches(&self.shared) {
                continue;
            }
            let near = self.trees[1].search(|other| other.touches(&bounds), charge)?;
            charge(near.len() as u64 * STEPS_FOR_PAIR * STEP_BYTES)?;
            for other in near.into_iter().filter(|other| !self.facets[*other as usize].is_needle()) {
                if let Some(contact) = facet.contact(&self.facets[other as usize], self.thickness) {
                    self.contacts[face].push((other, contact));
                    self.contacts[other as usize].push((face as u32, contact));
                }
            }
        }
        let meets_skin = |face: usize| {
            let agrees = |other: usize| self.facets[other].normal.dot(self.facets[face].normal) > 0.0;
            self.coplanar(face).any(agrees) && !self.coplanar(face).all(agrees)
        };
        self.meets_skin = (0..self.facets.len()).map(meets_skin).collect();
        Ok(())
    }

    fn corners(&self, face: usize) -> [u32; 3] {
        self.both.corners(self.both.faces[face])
    }

    /// Whether a face must be rebuilt. Needles count as touched: they are dropped, and their neighbours are stitched
    /// together.
    fn is_touched(&self, face: usize) -> bool {
        !self.contacts[face].is_empty() || self.facets[face].is_needle()
    }

    fn coplanar(&self, face: usize) -> impl Iterator<Item = usize> {
        self.contacts[face].iter().filter(|(_, it)| *it == Contact::Coplanar).map(|(other, _)| *other as usize)
    }

    /// The other faces of the skin that `face` is part of, where its solid is thinner than a plane. They are kept or
    /// dropped together.
    fn layers(&self, face: usize, charge: Charge) -> Result<Vec<usize>> {
        let in_skin = self.coplanar(face).filter(|other| self.meets_skin[*other]);
        let mut layers = Vec::new();
        for other in in_skin {
            charge(self.contacts[other].len() as u64 * STEP_BYTES)?;
            layers.extend(self.coplanar(other).filter(|layer| *layer != face));
        }
        layers.sort_unstable();
        layers.dedup();
        Ok(layers)
    }

    fn kept_whole(&self, untouched: &[usize], charge: Charge) -> Result<Vec<usize>> {
        let mut components = UnionFind::new(self.both.points.len(), untouched.iter().map(|face| self.corners(*face)));
        let (mut decisions, mut kept) = (vec![None; self.both.points.len()], Vec::new());
        for &face in untouched {
            let decision = &mut decisions[components.find(self.corners(face)[0]) as usize];
            if decision.is_none() {
                *decision = Some(self.keeps(face, &[], interior_point(&self.facets[face].corners), charge)?);
            }
            kept.extend((*decision == Some(true)).then_some(face));
        }
        Ok(kept)
    }

    fn kept_leaves(&self, face: usize, charge: Charge) -> Result<Vec<Vec<DVec3>>> {
        let facet = &self.facets[face];
        if facet.is_needle() {
            return Ok(Vec::new());
        }
        let (basis, mut cuts) = (facet.basis(), Vec::new());
        for &(other, contact) in &self.contacts[face] {
            match contact {
                Contact::Near => cuts.extend(facet.section(&self.facets[other as usize])),
                Contact::Coplanar => cuts.extend(self.facets[other as usize].sides()),
            }
        }
        let layers = self.layers(face, charge)?;
        cuts.extend(layers.iter().flat_map(|layer| self.facets[*layer].sides()));
        let cuts: Vec<_> = cuts.into_iter().map(|ends| ends.map(|end| basis.flatten(end))).collect();
        let triangle = facet.corners.map(|corner| basis.flatten(corner));
        let leaves = bsp::leaves(triangle, &cuts, self.thickness * SPLIT_THICKNESS, charge)?;
        let (count, mut kept) = (leaves.len(), Vec::new());
        for leaf in leaves {
            let leaf: Vec<_> = leaf.into_iter().map(|corner| basis.lift(corner)).collect();
            if self.keeps(face, &layers, interior_point(&leaf), charge)? {
                kept.push(leaf);
            }
        }
        Ok(if kept.len() == count { vec![facet.corners.into()] } else { kept })
    }

    /// Whether the part of `face` around `point` belongs to the result.
    fn keeps(&self, face: usize, layers: &[usize], mut point: DVec3, charge: Charge) -> Result<bool> {
        charge((self.contacts[face].len() + layers.len()) as u64 * STEP_BYTES / 4)?;
        let (is_first, normal) = (face < self.boundary, self.facets[face].normal);
        let orientation = |other: usize| self.facets[other].normal.dot(normal).signum() as i32;
        let covers = |other: &usize| self.facets[*other].covers(point);
        if let Some(agreement) =
            self.coplanar(face).filter(covers).map(orientation).reduce(|sum, orientation| sum + orientation)
        {
            if agreement != 0 {
                // Of two coincident faces with the same orientation, keep one. Faces with opposite orientations cancel.
                let own = 1 + layers.iter().copied().filter(covers).map(orientation).sum::<i32>();
                return Ok(is_first && agreement * own > 0);
            }
            // Two back-to-back faces do not bound the other solid, so test a point just beside them.
            point += normal * (2.0 * self.thickness);
        }
        let wants_inside = match self.operation {
            Operation::Union => false,
            Operation::Difference => !is_first,
            Operation::Intersection => true,
        };
        Ok(self.contains_point(usize::from(is_first), point, charge)? == wants_inside)
    }

    /// Whether a solid contains `point`. It counts windings in both directions along a line, so that an open sheet
    /// contains nothing.
    fn contains_point(&self, solid: usize, point: DVec3, charge: Charge) -> Result<bool> {
        if !self.shared.touches(&Bounds::around([point])) {
            return Ok(false);
        }
        let is_on_line = |bounds: &Bounds| bounds.intersects_line(point, PROBE, f64::MIN..=f64::MAX);
        let mut windings = [0, 0];
        for face in self.trees[solid].search(is_on_line, charge)? {
            if let Some((distance, orientation)) = self.facets[face as usize].intersect_line(point, PROBE) {
                windings[usize::from(distance > 0.0)] += orientation;
            }
        }
        Ok(!windings.contains(&0))
    }
}

/// A point inside a convex polygon. It avoids the centre, which a symmetric solid may just touch.
fn interior_point(polygon: &[DVec3]) -> DVec3 {
    let weight = |index: usize| (index as f64 + std::f64::consts::E).sqrt();
    let sum: DVec3 = polygon.iter().enumerate().map(|(index, corner)| (*corner - polygon[0]) * weight(index)).sum();
    polygon[0] + sum / (0..polygon.len()).map(weight).sum::<f64>()
}
