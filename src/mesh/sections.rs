//! A mesh of several materials keeps the triangles of each together, in a section.

use std::ops::Range;
use std::sync::Arc;

use glam::{Vec2, Vec4};
use serde::{Deserialize, Serialize};

use super::{Material, Mesh, Strokes};
use crate::snapshot::shared;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub triangles: Range<usize>,
    pub finish: Finish,
}

/// Where a surface gets its look from.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Finish {
    /// The look comes from the shape that shows the mesh.
    #[default]
    Plain,
    /// An asset's material, tinted by any colour on the shape or its nodes.
    Tinted(#[serde(with = "shared")] Arc<Material>),
    Fixed(#[serde(with = "shared")] Arc<Material>),
}

impl Finish {
    fn is_same_material(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Tinted(own), Self::Tinted(its)) if Arc::ptr_eq(own, its))
    }

    pub fn material(&self) -> Option<&Arc<Material>> {
        match self {
            Self::Plain => None,
            Self::Tinted(material) | Self::Fixed(material) => Some(material),
        }
    }
}

impl Mesh {
    pub fn joined(pieces: impl IntoIterator<Item = (Finish, Mesh)>) -> Self {
        let (mut positions, mut normals, mut triangles) = (Vec::new(), Vec::new(), Vec::new());
        let (mut uvs, mut second_uvs, mut colors) = (Vec::new(), Vec::new(), Vec::new());
        let (mut sections, mut strokes) = (Vec::<Section>::new(), Vec::new());
        for (finish, piece) in pieces.into_iter().filter(|(_, piece)| !piece.is_empty()) {
            let (first, start) = (positions.len(), triangles.len());
            triangles.extend(piece.triangles.iter().map(|corners| corners.map(|corner| corner + first as u32)));
            for mut its in piece.strokes {
                its.indices.iter_mut().for_each(|index| *index += first as u32);
                strokes.push(Strokes { finish: finish.clone(), ..its });
            }
            match sections.last_mut() {
                _ if piece.triangles.is_empty() => {}
                // Copies of one primitive follow each other, and are drawn in one call.
                Some(last) if last.finish.is_same_material(&finish) => last.triangles.end = triangles.len(),
                _ => sections.push(Section { triangles: start..triangles.len(), finish }),
            }
            positions.extend(piece.positions);
            normals.extend(piece.normals);
            append_padded(&mut uvs, piece.uvs, first..positions.len(), Vec2::ZERO);
            append_padded(&mut second_uvs, piece.second_uvs, first..positions.len(), Vec2::ZERO);
            append_padded(&mut colors, piece.colors, first..positions.len(), Vec4::ONE);
        }
        Self { uvs, second_uvs, colors, sections, strokes, ..Self::new(positions, normals, triangles) }
    }

    /// Extracts one section as a mesh, with the contiguous range of vertices that it uses.
    pub(super) fn piece(&self, triangles: Range<usize>) -> Self {
        let corners = || self.triangles[triangles.clone()].as_flattened().iter().copied();
        let (first, end) = (corners().min().unwrap_or(0), corners().max().map_or(0, |last| last + 1));
        let used = || first as usize..end as usize;
        let triangles = self.triangles[triangles].iter().map(|corners| corners.map(|corner| corner - first)).collect();
        Self {
            uvs: self.uvs.get(used()).unwrap_or_default().into(),
            second_uvs: self.second_uvs.get(used()).unwrap_or_default().into(),
            colors: self.colors.get(used()).unwrap_or_default().into(),
            ..Self::new(self.positions[used()].into(), self.normals[used()].into(), triangles)
        }
    }

    pub fn materials(&self) -> impl Iterator<Item = &Arc<Material>> {
        let of_strokes = self.strokes.iter().map(|strokes| &strokes.finish);
        self.sections.iter().map(|section| &section.finish).chain(of_strokes).filter_map(Finish::material)
    }

    /// The sections, which together cover every triangle. A mesh with no materials gives one plain section.
    pub fn sections(&self) -> impl Iterator<Item = Section> {
        let whole = Section { triangles: 0..self.triangles.len(), finish: Finish::Plain };
        self.sections.iter().cloned().chain(self.sections.is_empty().then_some(whole))
    }
}

/// Appends one piece's optional attribute. `all` stays empty until some piece has values, and is then padded to one
/// value per vertex.
fn append_padded<T: Copy>(all: &mut Vec<T>, more: Vec<T>, vertices: Range<usize>, neutral: T) {
    if !all.is_empty() || !more.is_empty() {
        all.resize(vertices.start, neutral);
        all.extend(more);
        all.resize(vertices.end, neutral);
    }
}
