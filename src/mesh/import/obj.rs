//! Wavefront OBJ, with concave polygons, lines, points, negative indices, vertex colours and smoothing groups.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Affine3A, Vec2, Vec3};

use super::assembly::{Triangle, Vertex};
use super::text::{Line, lines};
use super::{Import, mtl, normals, phong, polygon};
use crate::diagnostic::{Problem, Result, quoted};
use crate::mesh::Topology;

#[derive(Default)]
struct Obj {
    vertices: Vec<Vertex>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    /// The numbers of positions, UVs and normals before the current line. Negative indices count back from these.
    counts_so_far: [usize; 3],
    libraries: BTreeSet<String>,
    lacks_library: bool,
    materials: BTreeMap<String, u32>,
    material: Option<u32>,
    groups: Option<u32>,
    triangles: Vec<Triangle>,
}

pub fn read(bytes: &[u8], import: &mut Import) -> Result<()> {
    let text = import.decode_text(bytes)?;
    let mut obj = Obj::default();
    // Two passes, since a face may come before its vertices or its material.
    lines(&text)
        .try_for_each(|line| obj.read_definition(&line, import).map_err(|problem| line.with_line_number(problem)))?;
    lines(&text)
        .try_for_each(|line| obj.read_geometry(&line, import).map_err(|problem| line.with_line_number(problem)))?;
    normals::fill_missing(&mut obj.triangles);
    import.assembly.add(&obj.triangles, Affine3A::IDENTITY)
}

impl Obj {
    fn read_definition(&mut self, line: &Line, import: &mut Import) -> Result<()> {
        match line.keyword() {
            "v" => {
                import.charge_each(1, size_of::<Vertex>())?;
                let numbers = line.numbers(3)?;
                let mut vertex = Vertex::at(Vec3::from_slice(&numbers));
                if let Some(color) = numbers.get(3..6).map(Vec3::from_slice) {
                    vertex.color = phong::vertex_color(color).extend(1.0);
                }
                self.vertices.push(vertex);
            }
            "vt" => {
                import.charge_each(1, size_of::<Vec2>())?;
                let numbers = line.numbers(1)?;
                self.uvs.push(phong::FLIP.transform_point2(Vec2::new(numbers[0], *numbers.get(1).unwrap_or(&0.0))));
            }
            "vn" => {
                import.charge_each(1, size_of::<Vec3>())?;
                // Exporters write `nan` for the normal of a face with no area.
                let normal = line.numbers(3).map(|numbers| Vec3::from_slice(&numbers));
                let remade = |_| Problem::new("some normals are not three numbers, and are made anew");
                let normal = import.tolerate(normal.map_err(remade).map_err(|it| it.hint(super::EXPORT_AGAIN)))?;
                self.normals.push(normal.unwrap_or_default());
            }
            "mtllib" if self.libraries.insert(line.rest().into()) => self.read_libraries(line.rest(), import)?,
            _ => {}
        }
        Ok(())
    }

    /// `names` is one name with spaces in it, or several names.
    fn read_libraries(&mut self, names: &str, import: &mut Import) -> Result<()> {
        let is_list = names.split_whitespace().all(|name| name.to_lowercase().ends_with(".mtl"));
        for name in if is_list { names.split_whitespace().collect() } else { vec![names] } {
            let file = import.referenced_file(name, import.path);
            match import.tolerate(file)? {
                Some((path, bytes)) => mtl::read(&path, &bytes, &mut self.materials, import)?,
                None => self.lacks_library = true,
            }
        }
        Ok(())
    }

    fn read_geometry(&mut self, line: &Line, import: &mut Import) -> Result<()> {
        match line.keyword() {
            "v" => self.counts_so_far[0] += 1,
            "vt" => self.counts_so_far[1] += 1,
            "vn" => self.counts_so_far[2] += 1,
            "f" | "fo" => self.face(line.rest(), import)?,
            "usemtl" => self.choose_material(line.rest(), import),
            "s" => {
                self.groups = Some(match line.rest() {
                    "off" | "0" => 0,
                    group => 1 << (group.parse().unwrap_or(1_u32) % u32::BITS),
                });
            }
            "l" => self.strokes(Topology::Lines, line.rest(), import)?,
            "p" => self.strokes(Topology::Points, line.rest(), import)?,
            "vp" | "cstype" | "deg" | "bmat" | "step" | "curv" | "curv2" | "surf" | "parm" | "trim" | "hole"
            | "scrv" | "sp" | "end" | "con" => import.warn_unused("free-form curves and surfaces"),
            "o" | "g" | "mtllib" => {}
            other => import.warn_unused(format_args!("{} lines", quoted(other))),
        }
        Ok(())
    }

    fn choose_material(&mut self, name: &str, import: &mut Import) {
        self.material = self.materials.get(name).copied();
        let means_none = ["", "(null)", "None", "default"].contains(&name);
        if self.material.is_none() && !means_none && !self.lacks_library {
            let problem = Problem::new(format!("there is no material named {}", quoted(name)));
            import.warn(problem.hint("define it with `newmtl` in the file that `mtllib` names"));
        }
    }

    fn face(&mut self, words: &str, import: &mut Import) -> Result<()> {
        let count = words.split_whitespace().count();
        if count < 3 {
            import.warn_unused("faces with fewer than three corners");
            return Ok(());
        }
        import.charge_each(count - 2, Triangle::BYTES)?;
        let corners: Vec<_> = words.split_whitespace().map(|word| self.corner(word)).collect::<Result<_>>()?;
        let (material, groups) = (self.material, self.groups);
        let triangle = |picks: [u32; 3]| Triangle { corners: picks.map(|it| corners[it as usize]), material, groups };
        self.triangles.extend(polygon::triangulate(&corners, import)?.into_iter().map(triangle));
        Ok(())
    }

    fn strokes(&self, topology: Topology, words: &str, import: &mut Import) -> Result<()> {
        import.charge_each(words.split_whitespace().count(), 4 * size_of::<Vertex>())?;
        let mut vertices: Vec<_> = words.split_whitespace().map(|word| self.corner(word)).collect::<Result<_>>()?;
        if topology == Topology::Lines {
            vertices = vertices.windows(2).flatten().copied().collect();
        }
        if vertices.is_empty() {
            import.warn_unused("lines and points with too few vertices");
        }
        import.assembly.add_strokes(topology, &vertices, self.material, Affine3A::IDENTITY)
    }

    fn corner(&self, word: &str) -> Result<Vertex> {
        let mut indices = word.splitn(3, '/');
        let mut vertex = pick(&self.vertices, self.counts_so_far[0], indices.next().unwrap_or_default(), "v")?;
        // Some exporters write all three indices though they give only positions.
        if let Some(index) = indices.next().filter(|index| !index.is_empty() && !self.uvs.is_empty()) {
            vertex.uv = pick(&self.uvs, self.counts_so_far[1], index, "vt")?;
        }
        if let Some(index) = indices.next().filter(|index| !index.is_empty() && !self.normals.is_empty()) {
            vertex.normal = pick(&self.normals, self.counts_so_far[2], index, "vn")?;
        }
        Ok(vertex)
    }
}

fn pick<T: Copy>(items: &[T], count_so_far: usize, written: &str, keyword: &str) -> Result<T> {
    let index = written.parse().ok().and_then(|index: isize| match index {
        ..0 => count_so_far.checked_add_signed(index),
        _ => (index as usize).checked_sub(1),
    });
    index.and_then(|index| items.get(index).copied()).ok_or_else(|| {
        Problem::new(format!("{} is not the index of a `{keyword}` line", quoted(written)))
            .hint(format!("the file has {}; count from 1, or back from -1", items.len()))
    })
}
