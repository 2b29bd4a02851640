//! PLY, as text or binary: faces and edges, or else a cloud of points.

mod body;
mod header;

use glam::{Affine3A, Vec2, Vec3, Vec4};

use self::body::{Body, Row};
use self::header::{Element, Encoding, Header};
use super::assembly::{Triangle, Vertex};
use super::{Import, malformed, normals, phong, polygon};
use crate::diagnostic::{Problem, Result, one_of, quoted};
use crate::mesh::{Map, Material, Topology};

pub fn read(bytes: &[u8], import: &mut Import) -> Result<()> {
    let (head, rest) = bytes.split_at(header_length(bytes).unwrap_or(bytes.len()));
    let header = Header::parse(&import.decode_text(head)?)?;
    let text;
    let mut body = if header.encoding == Encoding::Text {
        text = import.decode_text(bytes)?;
        Body::after_lines(&text, header.line_count)
    } else {
        Body::Binary { rest, is_big_endian: header.encoding == Encoding::BigEndian }
    };
    for (number, href) in (0..).zip(&header.textures) {
        let image = import.image_file(href, import.path);
        if let Some(image) = import.tolerate(image)? {
            let material = Material { color_map: Some(Map::of(image)), roughness: 1.0, ..Material::default() };
            import.assembly.define(number, Material { coverage: phong::coverage(&material), ..material });
        }
    }
    let mut ply = Ply::default();
    for element in header.elements.iter().filter(|element| element.count > 0 && !element.properties.is_empty()) {
        ply.read_element(element, &mut body, import).map_err(|problem| body.with_place(problem))?;
    }
    if !body.is_at_end() {
        import.warn(Problem::new("the file holds more than its header counts").hint("correct the `element` lines"));
    }
    if ply.triangles.is_empty() && ply.lines.is_empty() {
        // Depth cameras write `nan` where they saw nothing.
        ply.vertices.retain(|vertex| vertex.position.is_finite());
        return import.assembly.add_strokes(Topology::Points, &ply.vertices, Some(0), Affine3A::IDENTITY);
    }
    normals::fill_missing(&mut ply.triangles);
    import.assembly.add(&ply.triangles, Affine3A::IDENTITY)?;
    import.assembly.add_strokes(Topology::Lines, &ply.lines, None, Affine3A::IDENTITY)
}

/// The bytes up to the end of the header's last line.
fn header_length(bytes: &[u8]) -> Option<usize> {
    let mut length = 0;
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        length += line.len();
        if line.trim_ascii() == header::END.as_bytes() {
            return Some(length);
        }
    }
    None
}

#[derive(Default)]
struct Ply {
    vertices: Vec<Vertex>,
    triangles: Vec<Triangle>,
    /// Two vertices for each edge.
    lines: Vec<Vertex>,
}

impl Ply {
    fn read_element(&mut self, element: &Element, body: &mut Body, import: &mut Import) -> Result<()> {
        let (mut finder, mut row) = (Finder { element, used: Vec::new() }, Row::default());
        let Some(layout) = finder.layout()? else {
            import.warn_unused(format_args!("{} elements", quoted(&element.name)));
            return (0..element.count).try_for_each(|_| body.read_row(element, &mut row));
        };
        let coloring = finder.coloring();
        finder.warn_of_unused(import);
        for _ in 0..element.count {
            body.read_row(element, &mut row)?;
            let color = coloring.as_ref().map(|coloring| coloring.color(&row));
            let vertex = |index: &f64| {
                let found = self.vertices.get(*index as usize).filter(|_| *index >= 0.0);
                let missing = || malformed(format!("a face names vertex {index} of only {}", self.vertices.len()));
                found.map(|it| Vertex { color: color.unwrap_or(it.color), ..*it }).ok_or_else(missing)
            };
            let vector = |columns: [usize; 3]| Vec3::from(columns.map(|column| row.number(column) as f32));
            let flipped = |u: f64, v: f64| phong::FLIP.transform_point2(Vec2::new(u as f32, v as f32));
            match layout {
                Layout::Vertex { position, normal, uv } => {
                    import.charge_each(2, size_of::<Vertex>())?;
                    self.vertices.push(Vertex {
                        normal: normal.map_or(Vec3::ZERO, vector),
                        uv: uv.map_or(Vec2::ZERO, |[u, v]| flipped(row.number(u), row.number(v))),
                        color: color.unwrap_or(Vec4::ONE),
                        ..Vertex::at(vector(position))
                    });
                }
                Layout::Edge { ends } => {
                    import.charge_each(4, size_of::<Vertex>())?;
                    let [from, to] = ends.map(|end| vertex(&row.number(end)));
                    self.lines.extend([from?, to?]);
                }
                Layout::Face { corners, .. } if row.list(corners).len() < 3 => {
                    import.warn_unused("faces with fewer than three corners")
                }
                Layout::Face { corners, uvs, texture } => {
                    import.charge_each(row.list(corners).len() - 2, Triangle::BYTES)?;
                    let mut corners: Vec<_> = row.list(corners).iter().map(vertex).collect::<Result<_>>()?;
                    for (corner, [u, v]) in
                        corners.iter_mut().zip(uvs.map_or(&[][..], |uvs| row.list(uvs)).as_chunks().0)
                    {
                        corner.uv = flipped(*u, *v);
                    }
                    let material = Some(texture.map_or(0, |texture| row.number(texture) as u32));
                    for picks in polygon::triangulate(&corners, import)? {
                        self.triangles
                            .push(Triangle { material, ..Triangle::plain(picks.map(|at| corners[at as usize])) });
                    }
                }
            }
        }
        Ok(())
    }
}

/// Which of an element's properties hold what.
#[derive(Clone, Copy)]
enum Layout {
    Vertex { position: [usize; 3], normal: Option<[usize; 3]>, uv: Option<[usize; 2]> },
    Face { corners: usize, uvs: Option<usize>, texture: Option<usize> },
    Edge { ends: [usize; 2] },
}

/// The properties that hold a colour, each with the value that stands for 1.
struct Coloring {
    channels: [(usize, f64); 3],
    alpha: Option<(usize, f64)>,
}

impl Coloring {
    fn color(&self, row: &Row) -> Vec4 {
        let share = |(column, full): (usize, f64)| (row.number(column) / full) as f32;
        let srgb = Vec3::from(self.channels.map(share));
        phong::vertex_color(srgb).extend(self.alpha.map_or(1.0, share).clamp(0.0, 1.0))
    }
}

/// Looks up properties by name, and remembers which were found.
struct Finder<'a> {
    element: &'a Element,
    used: Vec<usize>,
}

impl Finder<'_> {
    /// The properties of the first spelling that the element has in full.
    fn find<const N: usize>(&mut self, spellings: &[[&str; N]]) -> Option<[usize; N]> {
        let column = |name: &&str| self.element.properties.iter().position(|property| property.name == *name);
        let columns: Vec<_> = spellings.iter().find_map(|names| names.iter().map(column).collect())?;
        self.used.extend(&columns);
        columns.try_into().ok()
    }

    fn one(&mut self, spellings: &[[&str; 1]]) -> Option<usize> {
        self.find(spellings).map(|[column]| column)
    }

    /// `None` for an element that we do not read.
    fn layout(&mut self) -> Result<Option<Layout>> {
        let name = self.element.name.as_str();
        let lacks = |properties: &str| malformed(format!("its `{name}` element has no {properties}"));
        Ok(Some(match name {
            "vertex" => Layout::Vertex {
                position: self.find(&[["x", "y", "z"]]).ok_or_else(|| lacks("`x`, `y` and `z`"))?,
                normal: self.find(&[["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"]]),
                uv: self.find(&[["s", "t"], ["u", "v"], ["texture_u", "texture_v"]]),
            },
            "face" => Layout::Face {
                corners: self.one(&[["vertex_indices"], ["vertex_index"]]).ok_or_else(|| lacks("`vertex_indices`"))?,
                uvs: self.one(&[["texcoord"]]),
                texture: self.one(&[["texnumber"]]),
            },
            "edge" => Layout::Edge {
                ends: self.find(&[["vertex1", "vertex2"]]).ok_or_else(|| lacks("`vertex1` and `vertex2`"))?,
            },
            _ => return Ok(None),
        }))
    }

    fn coloring(&mut self) -> Option<Coloring> {
        let spellings = [["red", "green", "blue"], ["r", "g", "b"], ["diffuse_red", "diffuse_green", "diffuse_blue"]];
        let (channels, alpha) = (self.find(&spellings)?, self.one(&[["alpha"], ["a"]]));
        let with_scale = |column: usize| (column, self.element.properties[column].number.full_scale().unwrap_or(1.0));
        Some(Coloring { channels: channels.map(with_scale), alpha: alpha.map(with_scale) })
    }

    fn warn_of_unused(&self, import: &mut Import) {
        let properties = self.element.properties.iter().enumerate();
        let mut unused =
            properties.filter(|(column, _)| !self.used.contains(column)).map(|(_, it)| &it.name).peekable();
        if unused.peek().is_some() {
            import.warn_unused(format_args!("{} properties named {}", self.element.name, one_of(unused.take(6))));
        }
    }
}
