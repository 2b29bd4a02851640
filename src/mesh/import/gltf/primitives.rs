//! Reads one primitive of a glTF mesh. A damaged skin or morph target costs only itself.

use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::{Vec3, Vec4Swizzles};

use super::accessors::{Format, Rows};
use super::data::Data;
use super::draco::Unpacked;
use super::materials::Known;
use super::{get, schema};
use crate::diagnostic::Result;
use crate::mesh::import::{Import, malformed};
use crate::mesh::rig::{Influence, MorphTarget, Primitive};
use crate::mesh::{Finish, Mesh, Strokes, Topology};

const POINTS: u32 = 0;
const LINES: u32 = 1;
const LINE_LOOP: u32 = 2;
const LINE_STRIP: u32 = 3;
const TRIANGLES: u32 = 4;
const TRIANGLE_STRIP: u32 = 5;
const TRIANGLE_FAN: u32 = 6;

/// Returns `None` if there is nothing to draw.
pub fn read(
    written: &schema::Primitive,
    material: Option<Known>,
    data: &mut Data,
    import: &mut Import,
) -> Result<Option<Primitive>> {
    let packed = written.extensions.draco.as_ref();
    let draco = packed.map(|packed| Unpacked::new(packed, written, data, import)).transpose()?;
    let mut reader = Reader { written, draco, data, import, vertex_count: 0 };
    let Some(positions) = reader.positions()? else {
        import.warn_unused("meshes whose positions are missing");
        return Ok(None);
    };
    let (topology, indices) = reader.indices()?;
    if indices.is_empty() {
        return Ok(None);
    }
    let normals = reader.attribute("NORMAL", 3..=4)?.map(|rows| rows.points());
    let has_normals = normals.is_some();
    let normals = normals.unwrap_or_else(|| vec![Vec3::ZERO; positions.len()]);
    let mut mesh = Mesh::new(positions, normals, Vec::new());
    match topology {
        Topology::Triangles => mesh.triangles = indices.as_chunks().0.to_vec(),
        _ => mesh.strokes.push(Strokes { topology, indices, has_normals, finish: Finish::Plain }),
    }
    let uv_sets = material.as_ref().map(|known| &known.uv_sets[..]).filter(|sets| !sets.is_empty()).unwrap_or(&[0]);
    for (uvs, set) in [&mut mesh.uvs, &mut mesh.second_uvs].into_iter().zip(uv_sets) {
        uvs.extend(
            reader.attribute(&format!("TEXCOORD_{set}"), 2..=4)?.iter().flat_map(Rows::vectors).map(|it| it.xy()),
        );
    }
    mesh.colors.extend(reader.attribute("COLOR_0", 3..=4)?.iter().flat_map(Rows::vectors));
    let (influences, targets) = (reader.influences(), reader.targets());
    let primitive = Primitive {
        material: material.map(|known| known.index),
        influences: import.tolerate(influences.map_err(|problem| problem.about("a skin")))?.unwrap_or_default(),
        targets: import.tolerate(targets.map_err(|problem| problem.about("a morph target")))?.unwrap_or_default(),
        is_faceted: !has_normals && topology == Topology::Triangles,
        mesh: Arc::new(mesh),
    };
    with_normals(primitive, import).map(Some)
}

/// glTF asks for flat shading where a mesh has no normals, so such faces cannot share their vertices.
fn with_normals(primitive: Primitive, import: &mut Import) -> Result<Primitive> {
    let mesh = &primitive.mesh;
    if mesh.triangles.is_empty() || mesh.normals.iter().all(|normal| normal.try_normalize().is_some()) {
        return Ok(primitive);
    }
    let corners = mesh.triangles.as_flattened();
    let deformation = size_of_val(primitive.influences_on(0)) + primitive.targets.len() * 2 * size_of::<Vec3>();
    import.charge_each(corners.len(), mesh.bytes() as usize / mesh.positions.len() + deformation)?;
    let mut apart = primitive.of_vertices(corners, (0..corners.len() as u32).collect());
    let Mesh { positions, normals, .. } = Arc::get_mut(&mut apart.mesh).expect("the mesh is new");
    for (corners, normals) in positions.as_chunks::<3>().0.iter().zip(normals.chunks_mut(3)) {
        let [a, b, c] = corners.map(|corner| corner.as_dvec3());
        let facing = (b - a).cross(c - a).normalize_or(glam::DVec3::Z).as_vec3();
        normals.iter_mut().for_each(|normal| *normal = normal.normalize_or(facing));
    }
    Ok(apart)
}

struct Reader<'a, 'root, 'import> {
    written: &'a schema::Primitive,
    draco: Option<Unpacked<'a>>,
    data: &'a mut Data<'root>,
    import: &'a mut Import<'import>,
    vertex_count: usize,
}

impl Reader<'_, '_, '_> {
    fn positions(&mut self) -> Result<Option<Vec<Vec3>>> {
        let Some(index) = self.written.attributes.get("POSITION") else { return Ok(None) };
        let accessor = get(&self.data.root.accessors, *index, "accessor")?;
        if accessor.buffer_view.is_none() && accessor.sparse.is_none() && self.draco.is_none() {
            return Ok(None);
        }
        let positions = self.stored("POSITION", *index, 3..=4)?.points();
        self.vertex_count = positions.len();
        Ok(Some(positions))
    }

    fn stored(&mut self, name: &str, index: usize, widths: RangeInclusive<usize>) -> Result<Rows> {
        let format = Format::of(get(&self.data.root.accessors, index, "accessor")?, index, widths.clone())?;
        let unpacked = self.draco.as_ref().and_then(|draco| draco.attribute(name, format));
        unpacked.unwrap_or_else(|| self.data.floats(index, widths, self.import))
    }

    fn one_for_each_vertex(&self, mut rows: Rows, index: usize) -> Result<Rows> {
        if rows.count() < self.vertex_count {
            return Err(malformed(format!("accessor {index} has fewer values than its mesh has vertices")));
        }
        rows.numbers.truncate(self.vertex_count * rows.width);
        Ok(rows)
    }

    fn attribute(&mut self, name: &str, widths: RangeInclusive<usize>) -> Result<Option<Rows>> {
        let Some(&index) = self.written.attributes.get(name) else { return Ok(None) };
        let rows = self.stored(name, index, widths)?;
        self.one_for_each_vertex(rows, index).map(Some)
    }

    /// Strips, fans and loops are taken apart, so that there are one, two or three indices for each item.
    fn indices(&mut self) -> Result<(Topology, Vec<u32>)> {
        let (mode, mut listed) = match (&self.draco, self.written.indices) {
            (Some(draco), _) => (TRIANGLES, draco.indices()),
            (None, Some(accessor)) => (self.written.mode, self.data.indices(accessor, self.import)?),
            (None, None) => (self.written.mode, (0..self.vertex_count as u32).collect()),
        };
        if let Some(index) = listed.iter().find(|index| **index as usize >= self.vertex_count) {
            return Err(malformed(format!("a face names vertex {index} of only {}", self.vertex_count)));
        }
        self.import.charge_each(listed.len(), 3 * size_of::<u32>())?;
        let mut whole = |corners: usize, listed: &[u32]| {
            if !listed.len().is_multiple_of(corners) {
                self.import.warn_unused("lines and faces with too few corners");
            }
            listed[..listed.len() / corners * corners].to_vec()
        };
        let triangles = |corners: fn(usize) -> [usize; 3]| {
            (0..listed.len().saturating_sub(2)).flat_map(corners).map(|at| listed[at]).collect()
        };
        Ok(match mode {
            POINTS => (Topology::Points, listed),
            LINES => (Topology::Lines, whole(2, &listed)),
            LINE_LOOP | LINE_STRIP => {
                listed.extend(listed.first().copied().filter(|_| mode == LINE_LOOP));
                (Topology::Lines, listed.windows(2).flatten().copied().collect())
            }
            TRIANGLES => (Topology::Triangles, whole(3, &listed)),
            TRIANGLE_STRIP => (Topology::Triangles, triangles(|at| [at, at + 1 + at % 2, at + 2 - at % 2])),
            TRIANGLE_FAN => (Topology::Triangles, triangles(|at| [0, at + 1, at + 2])),
            _ => return Err(malformed(format!("a mesh has the unknown mode {mode}"))),
        })
    }

    fn influences(&mut self) -> Result<Vec<Influence>> {
        let mut sets = Vec::new();
        while let Some(joints) = self.attribute(&format!("JOINTS_{}", sets.len()), 4..=4)? {
            let weights = self.attribute(&format!("WEIGHTS_{}", sets.len()), 4..=4)?;
            sets.push((joints.numbers, weights.ok_or_else(|| malformed("its joints have no weights"))?.numbers));
        }
        let mut influences = Vec::with_capacity(4 * sets.len() * self.vertex_count);
        for vertex in (0..self.vertex_count).filter(|_| !sets.is_empty()) {
            let first = influences.len();
            for (joints, weights) in &sets {
                influences.extend((4 * vertex..4 * vertex + 4).map(|at| match weights[at] {
                    weight if weight > 0.0 => Influence { joint: joints[at] as u16, weight: weight.min(1e9) },
                    // Exporters leave any number in the place of an unused joint.
                    _ => Influence { joint: 0, weight: 0.0 },
                }));
            }
            let own = &mut influences[first..];
            match own.iter().map(|influence| influence.weight).sum() {
                0.0 => own[0].weight = 1.0,
                total => own.iter_mut().for_each(|influence| influence.weight /= total),
            }
        }
        Ok(influences)
    }

    fn targets(&mut self) -> Result<Vec<MorphTarget>> {
        let written = self.written;
        let mut shifts = |target: &schema::Attributes, name: &str| {
            let Some(&index) = target.get(name) else { return Ok(Vec::new()) };
            let rows = self.data.finite_floats(index, 3..=3, self.import)?;
            self.one_for_each_vertex(rows, index).map(|rows| rows.points())
        };
        let mut read =
            |target| Ok(MorphTarget { positions: shifts(target, "POSITION")?, normals: shifts(target, "NORMAL")? });
        let targets = written.targets.iter().map(&mut read).collect();
        if written.targets.iter().flat_map(|it| it.keys()).any(|it| it.starts_with("COLOR") || it.starts_with("TEX")) {
            self.import.warn_unused("morphs of colours and texture coordinates");
        }
        targets
    }
}
