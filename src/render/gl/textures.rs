//! Textures and samplers.

use glam::{UVec2, UVec3, Vec3, Vec4};
use glow::{HasContext, PixelUnpackData};

use super::{Gl, HAS_NAMES};
use crate::mesh::Wrap;

pub struct Texture {
    gl: Gl,
    pub(super) name: glow::Texture,
    target: u32,
    pub is_depth: bool,
}

/// A GL sampler object, which holds the filtering and wrapping for reading a texture.
pub struct Sampler {
    gl: Gl,
    name: glow::Sampler,
}

impl Gl {
    pub fn largest_texture(&self) -> u32 {
        let limits = [glow::MAX_TEXTURE_SIZE, glow::MAX_RENDERBUFFER_SIZE];
        limits.map(|name| unsafe { self.calls().get_parameter_i32(name) } as u32).into_iter().min().unwrap_or(1)
    }
}

impl Texture {
    /// Creates a texture, and leaves it bound on unit 0. That unit is used only for uploads.
    pub(super) fn new(gl: &Gl, target: u32) -> Self {
        let name = unsafe { gl.calls().create_texture() }.expect(HAS_NAMES);
        let texture = Self { gl: gl.clone(), name, target, is_depth: false };
        texture.bind(0);
        texture
    }

    /// Uploads an image and generates its mipmaps. Shaders read an sRGB image as linear colours.
    pub fn image(gl: &Gl, size: UVec2, rgba: &[u8], is_srgb: bool) -> Self {
        assert_eq!(rgba.len(), size.x as usize * size.y as usize * 4);
        gl.count(0, rgba.len());
        let format = if is_srgb { glow::SRGB8_ALPHA8 } else { glow::RGBA8 };
        let texture = Self::flat(gl, size, [format, glow::RGBA, glow::UNSIGNED_BYTE], Some(rgba));
        texture.generate_mipmaps();
        texture
    }

    pub fn generate_mipmaps(&self) {
        self.bind(0);
        unsafe { self.gl.calls().generate_mipmap(self.target) };
    }

    /// Uploads linear light, with each of its mipmaps.
    pub fn of_light<'a>(gl: &Gl, levels: impl Iterator<Item = (UVec2, &'a [Vec3])>) -> Self {
        let texture = Self::new(gl, glow::TEXTURE_2D);
        for (level, (size, pixels)) in (0..).zip(levels) {
            assert_eq!(pixels.len(), size.x as usize * size.y as usize);
            gl.count(0, size_of_val(pixels));
            let (size, bytes) = (size.as_ivec2(), PixelUnpackData::Slice(Some(bytemuck::cast_slice(pixels))));
            let format = glow::RGB16F as i32;
            unsafe {
                gl.calls().tex_image_2d(texture.target, level, format, size.x, size.y, 0, glow::RGB, glow::FLOAT, bytes)
            };
        }
        texture
    }

    /// One plane of a video's frame.
    pub fn plane(gl: &Gl, size: UVec2, bytes: &[u8]) -> Self {
        let texture = Self::flat(gl, size, [glow::R8, glow::RED, glow::UNSIGNED_BYTE], None);
        texture.write_mask(UVec2::ZERO, size, bytes);
        texture
    }

    /// Fills a texture of floats that is one row high.
    pub fn write_row(&self, texels: &[Vec4]) {
        self.gl.count(0, size_of_val(texels));
        self.bind(0);
        let (width, bytes) = (texels.len() as i32, PixelUnpackData::Slice(Some(bytemuck::cast_slice(texels))));
        unsafe { self.gl.calls().tex_sub_image_2d(self.target, 0, 0, 0, width, 1, glow::RGBA, glow::FLOAT, bytes) }
    }

    /// A square of one byte a pixel, to be filled in with [`write_mask`](Self::write_mask).
    pub fn mask(gl: &Gl, side: u32) -> Self {
        Self::flat(gl, UVec2::splat(side), [glow::R8, glow::RED, glow::UNSIGNED_BYTE], None)
    }

    pub fn write_mask(&self, corner: UVec2, size: UVec2, bytes: &[u8]) {
        assert_eq!(bytes.len(), size.x as usize * size.y as usize);
        self.gl.count(0, bytes.len());
        self.bind(0);
        let (calls, corner, size) = (self.gl.calls(), corner.as_ivec2(), size.as_ivec2());
        let (layout, kind, bytes) = (glow::RED, glow::UNSIGNED_BYTE, PixelUnpackData::Slice(Some(bytes)));
        unsafe {
            calls.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
            calls.tex_sub_image_2d(self.target, 0, corner.x, corner.y, size.x, size.y, layout, kind, bytes);
        }
    }

    pub(super) fn flat(gl: &Gl, size: UVec2, [format, layout, kind]: [u32; 3], bytes: Option<&[u8]>) -> Self {
        let (mut texture, size) = (Self::new(gl, glow::TEXTURE_2D), size.as_ivec2());
        texture.is_depth = layout == glow::DEPTH_COMPONENT;
        let bytes = PixelUnpackData::Slice(bytes);
        unsafe { gl.calls().tex_image_2d(texture.target, 0, format as i32, size.x, size.y, 0, layout, kind, bytes) };
        texture
    }

    /// Uploads a 3D texture. In `cells`, x changes fastest and then y.
    pub fn volume(gl: &Gl, size: UVec3, cells: &[Vec4]) -> Self {
        assert_eq!(cells.len(), size.as_usizevec3().element_product());
        gl.count(0, size_of_val(cells));
        let texture = Self::new(gl, glow::TEXTURE_3D);
        // OpenGL ES need not be able to filter full floats.
        let format = if gl.es_version().is_some() { glow::RGBA16F } else { glow::RGBA32F };
        texture.upload_3d(size, [format, glow::RGBA, glow::FLOAT], Some(bytemuck::cast_slice(cells)));
        texture
    }

    /// Uploads a 3D texture of bytes, and generates its mipmaps.
    pub fn layers(gl: &Gl, size: UVec3, rgba: &[u8]) -> Self {
        assert_eq!(rgba.len(), size.as_usizevec3().element_product() * 4);
        gl.count(0, rgba.len());
        let texture = Self::new(gl, glow::TEXTURE_3D);
        texture.upload_3d(size, [glow::RGBA8, glow::RGBA, glow::UNSIGNED_BYTE], Some(rgba));
        texture.generate_mipmaps();
        texture
    }

    pub(super) fn depth_layers(gl: &Gl, size: UVec3) -> Self {
        let texture = Self::new(gl, glow::TEXTURE_2D_ARRAY);
        texture.upload_3d(size, [glow::DEPTH_COMPONENT32F, glow::DEPTH_COMPONENT, glow::FLOAT], None);
        texture
    }

    fn upload_3d(&self, size: UVec3, [format, layout, kind]: [u32; 3], bytes: Option<&[u8]>) {
        let (size, bytes) = (size.as_ivec3(), PixelUnpackData::Slice(bytes));
        unsafe {
            self.gl.calls().tex_image_3d(self.target, 0, format as i32, size.x, size.y, size.z, 0, layout, kind, bytes)
        }
    }

    fn bind(&self, unit: u32) {
        unsafe {
            self.gl.calls().active_texture(glow::TEXTURE0 + unit);
            self.gl.calls().bind_texture(self.target, Some(self.name));
        }
    }

    /// Binds the texture and a sampler. `unit` must be at least 1, because miniquad expects no sampler on unit 0.
    pub fn bind_with_sampler(&self, unit: u32, filter: &Sampler) {
        self.bind(unit);
        unsafe { self.gl.calls().bind_sampler(unit, Some(filter.name)) }
    }
}

fn wrap_mode(wrap: Wrap) -> u32 {
    match wrap {
        Wrap::Repeat => glow::REPEAT,
        Wrap::Mirror => glow::MIRRORED_REPEAT,
        Wrap::Clamp => glow::CLAMP_TO_EDGE,
    }
}

impl Sampler {
    fn new(gl: &Gl, settings: &[(u32, u32)]) -> Self {
        let name = unsafe { gl.calls().create_sampler() }.expect(HAS_NAMES);
        let clamped =
            [glow::TEXTURE_WRAP_S, glow::TEXTURE_WRAP_T, glow::TEXTURE_WRAP_R].map(|axis| (axis, glow::CLAMP_TO_EDGE));
        for (setting, value) in clamped.iter().chain(settings) {
            unsafe { gl.calls().sampler_parameter_i32(name, *setting, *value as i32) };
        }
        Self { gl: gl.clone(), name }
    }

    /// A sampler for the maps of shapes. `is_smooth` decides only how they are magnified.
    pub fn for_images(gl: &Gl, wrap: [Wrap; 2], is_smooth: bool) -> Self {
        let [across, down] = wrap.map(wrap_mode);
        let mut settings = vec![
            (glow::TEXTURE_WRAP_S, across),
            (glow::TEXTURE_WRAP_T, down),
            (glow::TEXTURE_MIN_FILTER, glow::LINEAR_MIPMAP_LINEAR),
            (glow::TEXTURE_MAG_FILTER, if is_smooth { glow::LINEAR } else { glow::NEAREST }),
        ];
        // Software OpenGL also offers anisotropic filtering, but it is many times slower per pixel there.
        let is_software = unsafe { gl.calls().get_parameter_string(glow::RENDERER) }.contains("llvmpipe");
        let has_anisotropy = gl.has_extension("EXT_texture_filter_anisotropic");
        settings.extend((has_anisotropy && is_smooth && !is_software).then_some((glow::TEXTURE_MAX_ANISOTROPY, 8)));
        Self::new(gl, &settings)
    }

    /// A sampler that magnifies and minifies with the same filter, and is never anisotropic.
    pub fn exact(gl: &Gl, wrap: [Wrap; 2], is_smooth: bool, has_mipmaps: bool) -> Self {
        let ([across, down], plain) = (wrap.map(wrap_mode), if is_smooth { glow::LINEAR } else { glow::NEAREST });
        let mipmapped = if is_smooth { glow::LINEAR_MIPMAP_LINEAR } else { glow::NEAREST_MIPMAP_NEAREST };
        let settings = [
            (glow::TEXTURE_WRAP_S, across),
            (glow::TEXTURE_WRAP_T, down),
            (glow::TEXTURE_MIN_FILTER, if has_mipmaps { mipmapped } else { plain }),
            (glow::TEXTURE_MAG_FILTER, plain),
        ];
        Self::new(gl, &settings)
    }

    /// A sampler for a texture with no mipmaps.
    pub fn plain(gl: &Gl, is_smooth: bool) -> Self {
        Self::exact(gl, [Wrap::Clamp; 2], is_smooth, false)
    }

    /// A shadow sampler. It compares four depths with a reference, and interpolates the results.
    pub fn shadow_compare(gl: &Gl) -> Self {
        Self::new(
            gl,
            &[(glow::TEXTURE_MIN_FILTER, glow::LINEAR), (glow::TEXTURE_COMPARE_MODE, glow::COMPARE_REF_TO_TEXTURE)],
        )
    }
}

impl Drop for Texture {
    fn drop(&mut self) {
        unsafe { self.gl.calls().delete_texture(self.name) }
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        unsafe { self.gl.calls().delete_sampler(self.name) }
    }
}
