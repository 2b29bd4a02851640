//! Model files to meshes with materials. Callers get finite positions, indices in range, unit
//! normals, y up and right-handed axes, and one warning for each thing that was left out.

mod assembly;
mod gltf;
mod mtl;
mod normals;
mod number;
mod obj;
mod phong;
mod ply;
mod polygon;
mod stl;
mod studio;
#[cfg(test)]
mod tests;
mod text;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{Mat3, Vec3};

use self::assembly::Assembly;
use super::rig::Rig;
use super::{Image, Material, Mesh};
use crate::diagnostic::{Cause, Limits, Problem, Result, quoted};
use crate::source::Files;

#[cfg(test)]
pub use tests::sample_models;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Up {
    Y,
    Z,
}

/// The axis convention of a model file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Axes {
    /// The up axis. `None` means the format's usual one.
    pub up: Option<Up>,
    pub is_left_handed: bool,
}

pub struct Model {
    /// The model at rest, with one piece for each material. There is at least one.
    pub pieces: Vec<Piece>,
    /// The file's nodes and animations. Only glTF has them.
    pub rig: Option<Rig>,
    pub warnings: Vec<Problem>,
}

pub struct Piece {
    pub mesh: Mesh,
    /// The material, or `None` if the file gives none.
    pub material: Option<Material>,
}

const EXPORT_AGAIN: &str = "export the model again";
/// Without this cap, a file of noise would give a warning for each line.
const MAX_WARNINGS: usize = 50;

/// Reads the model at `path`. `charge` is called with the bytes needed before they are allocated.
pub fn import(
    path: &Path,
    axes: Axes,
    files: &mut Files,
    limits: &Limits,
    charge: &mut dyn FnMut(u64) -> Result<()>,
) -> Result<Model> {
    type Reader = fn(&[u8], &mut Import) -> Result<()>;
    let bytes = files.read(path, limits)?;
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(Problem::new(format!("{} only points to a file in Git LFS", quoted(file_name(path))))
            .hint("run `git lfs pull`"));
    }
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let (read, usual_up): (Reader, _) = match extension.as_str() {
        "obj" => (obj::read, Up::Y),
        "gltf" | "glb" => (gltf::read, Up::Y),
        "ply" => (ply::read, Up::Y),
        "stl" => (stl::read, Up::Y),
        "3ds" => (studio::read, Up::Z),
        _ => {
            return Err(Problem::new(format!("cannot tell the model format of {}", quoted(file_name(path))))
                .hint("export it as `.glb`, `.gltf`, `.obj`, `.ply`, `.stl` or `.3ds`"));
        }
    };
    let assembly = Assembly::new(axes.conversion(usual_up));
    let (images, warnings) = Default::default();
    let mut import = Import { path, files, limits, charge, assembly, rig: None, images, warnings };
    let named = |problem: Problem| match problem.cause {
        Cause::Limit => problem,
        _ => problem.about(quoted(file_name(path))),
    };
    read(&bytes, &mut import).map_err(named)?;
    let pieces = import.assembly.into_pieces();
    if pieces.is_empty() {
        let reasons: String = import.warnings.iter().take(3).map(|warning| format!("; {}", warning.message)).collect();
        return Err(named(Problem::new(format!("there are no faces to draw{reasons}")).hint("export it with faces")));
    }
    Ok(Model { pieces, rig: import.rig, warnings: import.warnings.into_iter().map(named).collect() })
}

impl Axes {
    fn conversion(self, usual_up: Up) -> Mat3 {
        let upright = match self.up.unwrap_or(usual_up) {
            Up::Y => Mat3::IDENTITY,
            Up::Z => Mat3::from_cols(Vec3::X, Vec3::NEG_Z, Vec3::Y),
        };
        // Mirroring comes last, so that up stays up.
        Mat3::from_diagonal(Vec3::new(1.0, 1.0, if self.is_left_handed { -1.0 } else { 1.0 })) * upright
    }
}

fn file_name(path: &Path) -> impl std::fmt::Display {
    path.file_name().unwrap_or_default().display()
}

fn malformed(message: impl Into<String>) -> Problem {
    Problem::new(message).hint(EXPORT_AGAIN)
}

/// The state of an import in progress.
struct Import<'a> {
    path: &'a Path,
    files: &'a mut Files,
    limits: &'a Limits,
    charge: &'a mut dyn FnMut(u64) -> Result<()>,
    assembly: Assembly,
    rig: Option<Rig>,
    images: BTreeMap<PathBuf, Result<Arc<Image>>>,
    warnings: Vec<Problem>,
}

impl Import<'_> {
    fn warn(&mut self, problem: Problem) {
        if self.warnings.len() <= MAX_WARNINGS && !self.warnings.contains(&problem) {
            let is_full = self.warnings.len() == MAX_WARNINGS;
            self.warnings.push(if is_full { malformed("further warnings are not shown") } else { problem });
        }
    }

    /// Warns that a feature of the model is ignored. `things` must be a plural.
    fn warn_unused(&mut self, things: impl std::fmt::Display) {
        self.warn(Problem::new(format!("its {things} are not used")).hint("export it without them"));
    }

    /// Turns an error into a warning and `None`, so that the import continues. An exceeded limit stays an error.
    fn tolerate<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(problem) if problem.cause != Cause::Limit => {
                self.warn(problem);
                Ok(None)
            }
            _ => result.map(Some),
        }
    }

    fn charge_each(&mut self, count: usize, bytes: usize) -> Result<()> {
        (self.charge)((count as u64).saturating_mul(bytes as u64))
    }

    fn decode_text(&mut self, bytes: &[u8]) -> Result<String> {
        self.charge_each(bytes.len(), 2)?;
        Ok(crate::source::decode(bytes))
    }

    fn referenced_file(&mut self, href: &str, named_in: &Path) -> Result<(PathBuf, Arc<[u8]>)> {
        if href.contains("://") || href.starts_with("//") || href.starts_with(r"\\") {
            return Err(Problem::new(format!("{} is on a network, and is not fetched", quoted(href)))
                .hint("put the file beside the model, and name it by its path"));
        }
        let path = self.files.resolve(href, named_in, self.limits).or_else(|problem| {
            // Exporters write paths from the author's machine, and Windows ignores case. So also try the bare name in
            // other cases.
            let name = href.rsplit(['/', '\\']).next().unwrap_or(href);
            let others = [name.to_owned(), name.to_lowercase(), name.to_uppercase()];
            let mut others = others.iter().filter(|other| *other != href && problem.cause == Cause::Missing);
            others.find_map(|other| self.files.resolve(other, named_in, self.limits).ok()).ok_or(problem)
        })?;
        let bytes = self.files.read(&path, self.limits)?;
        Ok((path, bytes))
    }

    fn image_file(&mut self, href: &str, named_in: &Path) -> Result<Arc<Image>> {
        let (path, bytes) = self.referenced_file(href, named_in)?;
        let decode = || Image::decode(&bytes, self.charge).map(Arc::new).map_err(|problem| problem.about(quoted(href)));
        self.images.entry(path).or_insert_with(decode).clone()
    }
}
