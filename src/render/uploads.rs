//! Meshes and images on the graphics card. Each is uploaded when it is first drawn, and stays for as long as the scene
//! holds it.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::{Arc, Weak};

use glam::{UVec2, Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::draw_list::Detail;
use super::gl::{Buffer, Gl, Sampler, Target, Texture};
use super::sources::Shown;
use crate::mesh::{Image, Map, Mesh, Panorama, Wrap};
use crate::world::PartId;

const VERTEX_FLOATS: usize = 14;
/// The attribute locations of `shaders/surface.vert`, followed by those that a scene's own vertex shader reads.
const VERTEX_ATTRIBUTES: [(u32, i32, i32); 7] =
    [(0, 0, 3), (1, 3, 3), (2, 6, 4), (3, 10, 4), (11, 0, 3), (12, 3, 3), (13, 6, 2)];
pub const NAMED_ATTRIBUTES: [(&str, u32); 3] = [("position", 11), ("normal", 12), ("texcoord", 13)];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum TextureEncoding {
    /// The bytes are used unchanged.
    Raw,
    Srgb,
    /// sRGB premultiplied by alpha, so that the colour of transparent texels does not bleed into their neighbours.
    PremultipliedSrgb,
}

/// What shapes show for a video, a camera, a shader or a view.
#[derive(Clone)]
pub enum LiveTexture {
    /// A picture with its top row first, in sRGB that is multiplied by alpha. The number rises with each new picture.
    Drawn(Rc<Target>, u64),
    Still(Arc<Image>),
}

/// A round mesh, and a number of segments.
type MeshAtDetail = (*const Mesh, u32);

/// GPU copies, keyed by address. Each entry holds a `Weak`, which keeps its address from being reused.
#[derive(Default)]
pub struct Uploads {
    meshes: FxHashMap<*const Mesh, (Weak<Mesh>, [Buffer; 2])>,
    images: FxHashMap<(*const Image, TextureEncoding), (Weak<Image>, Texture)>,
    samplers: Samplers,
    skies: FxHashMap<*const Panorama, (Weak<Panorama>, Texture)>,
    /// Round meshes with fewer segments.
    coarser: FxHashMap<MeshAtDetail, (Weak<Mesh>, Arc<Mesh>)>,
    /// Images with their bottom row first, as ISF's and VC's shaders read them.
    pub bottom_up: FxHashMap<*const Image, (Weak<Image>, Rc<Target>)>,
    pub live: FxHashMap<PartId, LiveTexture>,
    pictures_drawn: u64,
}

impl Uploads {
    pub fn evict_unused(&mut self) {
        self.coarser.retain(|_, (mesh, _)| mesh.strong_count() > 0);
        self.bottom_up.retain(|_, (image, _)| image.strong_count() > 0);
        self.skies.retain(|_, (panorama, _)| panorama.strong_count() > 0);
        self.meshes.retain(|_, (mesh, _)| mesh.strong_count() > 0);
        self.images.retain(|_, (image, _)| image.strong_count() > 0);
    }

    /// The mesh, or a round one with fewer segments.
    pub fn with_detail(&mut self, mesh: &Arc<Mesh>, detail: Detail) -> Arc<Mesh> {
        let (Some((round, _)), Detail::Segments(segments)) = (mesh.round, detail) else { return mesh.clone() };
        let build = || (Arc::downgrade(mesh), Arc::new(round.mesh(segments).without_slivers()));
        self.coarser.entry((Arc::as_ptr(mesh), segments)).or_insert_with(build).1.clone()
    }

    /// Binds a mesh's vertices, uploading them if needed. Returns its index buffer.
    pub fn bind_mesh(&mut self, gl: &Gl, mesh: &Arc<Mesh>) -> &Buffer {
        let (_, [vertices, indices]) = self.meshes.entry(Arc::as_ptr(mesh)).or_insert_with(|| {
            (Arc::downgrade(mesh), [Buffer::with_data(gl, &vertices(mesh)), Buffer::with_indices(gl, &mesh.indices())])
        });
        gl.bind_attributes(vertices, VERTEX_FLOATS as i32, &VERTEX_ATTRIBUTES, false);
        indices
    }

    pub fn bind_map(&mut self, gl: &Gl, unit: u32, map: &Map, encoding: TextureEncoding) {
        let (_, texture) = self.images.entry((Arc::as_ptr(&map.image), encoding)).or_insert_with(|| {
            let (size, rgba) = pixels(&map.image, encoding, gl.largest_texture());
            (Arc::downgrade(&map.image), Texture::image(gl, size, &rgba, encoding != TextureEncoding::Raw))
        });
        texture.bind_with_sampler(unit, sampler(&mut self.samplers, gl, map.wrap, map.is_smooth));
    }

    /// Binds a live picture, to be read as `map` would be.
    pub fn bind_drawn(&mut self, gl: &Gl, unit: u32, target: &Target, map: &Map) {
        target.texture.bind_with_sampler(unit, sampler(&mut self.samplers, gl, map.wrap, map.is_smooth));
    }

    pub fn bind_sky(&mut self, gl: &Gl, unit: u32, panorama: &Arc<Panorama>) {
        let (_, texture) = self.skies.entry(Arc::as_ptr(panorama)).or_insert_with(|| {
            let levels = panorama.levels.iter().filter(|level| level.size.max_element() <= gl.largest_texture());
            (Arc::downgrade(panorama), Texture::of_light(gl, levels.map(|level| (level.size, &level.pixels[..]))))
        });
        texture.bind_with_sampler(unit, sampler(&mut self.samplers, gl, [Wrap::Repeat, Wrap::Clamp], true));
    }

    /// The picture that `shown` stands for. `None` while a live one has not come.
    pub fn picture_of(&self, shown: &Shown) -> Option<LiveTexture> {
        match shown {
            Shown::Still(image) => Some(LiveTexture::Still(image.clone())),
            Shown::Live { part, .. } => self.live.get(part).cloned(),
        }
    }

    pub fn drawn(&self, part: PartId) -> Option<&Rc<Target>> {
        if let LiveTexture::Drawn(target, _) = self.live.get(&part)? { Some(target) } else { None }
    }

    pub fn show_drawn(&mut self, part: PartId, target: Rc<Target>) {
        self.pictures_drawn += 1;
        self.live.insert(part, LiveTexture::Drawn(target, self.pictures_drawn));
    }

    pub fn show_until_drawn(&mut self, part: PartId, image: Arc<Image>) {
        self.live.entry(part).or_insert(LiveTexture::Still(image));
    }

    /// A number that changes whenever one of these parts gets another picture.
    pub fn revision_of(&self, parts: impl IntoIterator<Item = PartId>) -> u64 {
        let revision = |live: &LiveTexture| if let LiveTexture::Drawn(_, number) = live { number + 1 } else { 1 };
        parts.into_iter().filter_map(|part| self.live.get(&part)).map(revision).fold(0, u64::wrapping_add)
    }
}

type Samplers = FxHashMap<([u8; 2], bool), Sampler>;

fn sampler<'a>(samplers: &'a mut Samplers, gl: &Gl, wrap: [Wrap; 2], is_smooth: bool) -> &'a Sampler {
    samplers.entry((wrap.map(|wrap| wrap as u8), is_smooth)).or_insert_with(|| Sampler::for_images(gl, wrap, is_smooth))
}

fn vertices(mesh: &Mesh) -> Vec<[f32; VERTEX_FLOATS]> {
    // A mesh with no UVs gets a planar projection across its two longest sides.
    let size = mesh.bounds.extents();
    let (right, down) = match (size * Vec3::new(1.0, 1.0, 0.99)).min_position() {
        0 => (Vec3::NEG_Z, Vec3::NEG_Y),
        1 => (Vec3::X, Vec3::Z),
        _ => (Vec3::X, Vec3::NEG_Y),
    };
    let vertex = |index: usize| {
        let (position, normal) = (mesh.positions[index], mesh.normals[index]);
        let share = (position - mesh.bounds.center()) / size.max(Vec3::splat(1e-20));
        let uv = mesh.uvs.get(index).copied().unwrap_or(Vec2::new(share.dot(right), share.dot(down)) + 0.5);
        let [red, green, blue, alpha] = mesh.colors.get(index).unwrap_or(&Vec4::ONE).to_array();
        let [s, t] = mesh.second_uvs.get(index).unwrap_or(&Vec2::ZERO).to_array();
        [position.x, position.y, position.z, normal.x, normal.y, normal.z, uv.x, uv.y, s, t, red, green, blue, alpha]
    };
    (0..mesh.positions.len()).map(vertex).collect()
}

/// The size and pixels to upload. An image that is too large for the card is scaled down.
fn pixels(image: &Image, encoding: TextureEncoding, largest: u32) -> (UVec2, Cow<'_, [u8]>) {
    let (size, mut rgba) = (UVec2::new(image.width, image.height), Cow::from(&image.rgba));
    if encoding == TextureEncoding::PremultipliedSrgb && image.has_alpha {
        let shares: [f32; 256] = std::array::from_fn(|alpha| (alpha as f32 / 255.0).powf(1.0 / 2.2));
        for [color @ .., alpha] in rgba.to_mut().as_chunks_mut::<4>().0 {
            *color = color.map(|channel| (f32::from(channel) * shares[usize::from(*alpha)]).round() as u8);
        }
    }
    let fitting = size.min(UVec2::splat(largest));
    match image::ImageBuffer::<image::Rgba<u8>, _>::from_raw(size.x, size.y, &rgba[..]) {
        Some(whole) if fitting != size => {
            (fitting, image::imageops::thumbnail(&whole, fitting.x, fitting.y).into_raw().into())
        }
        _ => (size, rgba),
    }
}
