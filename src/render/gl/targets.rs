//! Render targets: pictures, the multisampled canvas, and shadow maps.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use glam::{UVec2, UVec3, Vec4};
use glow::{HasContext, PixelPackData};

use super::{Blend, Depth, Gl, HAS_NAMES, Texture};
use crate::diagnostic::{Problem, Result};

const MAX_SAMPLES: i32 = 8;

/// What each channel of a pixel is.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Bytes,
    Half,
    Float,
}

impl Format {
    fn layout(self, gl: &Gl) -> [u32; 3] {
        match self {
            Self::Bytes => [glow::RGBA8, glow::RGBA, glow::UNSIGNED_BYTE],
            Self::Float if gl.has_on_es("OES_texture_float_linear") => [glow::RGBA32F, glow::RGBA, glow::FLOAT],
            Self::Half | Self::Float => [glow::RGBA16F, glow::RGBA, glow::FLOAT],
        }
    }
}

impl Gl {
    /// Whether this is desktop OpenGL, or else has the extension.
    fn has_on_es(&self, extension: &str) -> bool {
        self.es_version().is_none() || self.has_extension(extension)
    }

    pub fn can_draw_floats(&self) -> bool {
        self.has_on_es("EXT_color_buffer_float")
    }

    fn check_size(&self, size: UVec2) -> Result<()> {
        let largest = self.largest_texture();
        (size.max_element() <= largest)
            .then_some(())
            .ok_or_else(|| too_large(size).hint(format!("stay within {largest} each way")))
    }
}

fn too_large(size: UVec2) -> Problem {
    Problem::new(format!("the graphics card cannot draw {} by {} pixels", size.x, size.y))
}

struct Framebuffer {
    gl: Gl,
    name: glow::Framebuffer,
    storage: Vec<glow::Renderbuffer>,
}

impl Framebuffer {
    /// Creates a framebuffer, and leaves it bound.
    fn new(gl: &Gl) -> Self {
        let name = unsafe { gl.calls().create_framebuffer() }.expect(HAS_NAMES);
        unsafe { gl.calls().bind_framebuffer(glow::FRAMEBUFFER, Some(name)) };
        Self { gl: gl.clone(), name, storage: Vec::new() }
    }

    fn for_depths(gl: &Gl) -> Self {
        let framebuffer = Self::new(gl);
        unsafe {
            gl.calls().draw_buffers(&[glow::NONE]);
            gl.calls().read_buffer(glow::NONE);
        }
        framebuffer
    }

    /// The framebuffer must be bound.
    fn attach(&self, attachment: u32, texture: &Texture) {
        unsafe {
            self.gl.calls().framebuffer_texture_2d(
                glow::FRAMEBUFFER,
                attachment,
                glow::TEXTURE_2D,
                Some(texture.name),
                0,
            )
        }
    }

    fn begin(&self, size: UVec2) {
        unsafe {
            self.gl.calls().bind_framebuffer(glow::FRAMEBUFFER, Some(self.name));
            self.gl.calls().viewport(0, 0, size.x as i32, size.y as i32);
        }
    }

    fn clear(&self, color: Vec4) {
        self.gl.set_state(Blend::Replace, Depth::TestAndWrite);
        unsafe {
            self.gl.calls().clear_color(color.x, color.y, color.z, color.w);
            self.gl.calls().clear(glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT);
        }
    }

    /// Copies to another framebuffer, or to the window if `to` is `None`.
    fn copy(&self, to: Option<&Self>, size: UVec2, what: u32) {
        let (calls, [width, height]) = (self.gl.calls(), size.as_ivec2().to_array());
        unsafe {
            calls.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(self.name));
            calls.bind_framebuffer(glow::DRAW_FRAMEBUFFER, to.map(|to| to.name));
            calls.blit_framebuffer(0, 0, width, height, 0, 0, width, height, what, glow::NEAREST);
        }
    }

    /// The framebuffer must be bound.
    fn checked(self, size: UVec2) -> Result<Self> {
        let status = unsafe { self.gl.calls().check_framebuffer_status(glow::FRAMEBUFFER) };
        (status == glow::FRAMEBUFFER_COMPLETE).then_some(self).ok_or_else(|| too_large(size))
    }
}

impl Drop for Framebuffer {
    fn drop(&mut self) {
        unsafe {
            self.gl.calls().delete_framebuffer(self.name);
            self.storage.iter().for_each(|storage| self.gl.calls().delete_renderbuffer(*storage));
        }
    }
}

/// A texture that can be drawn on.
pub struct Target {
    pub texture: Texture,
    pub size: UVec2,
    pub format: Format,
    framebuffer: Framebuffer,
    /// It has been drawn on since its mipmaps were last generated.
    has_stale_mipmaps: Cell<bool>,
}

impl Target {
    pub fn new(gl: &Gl, size: UVec2, format: Format) -> Result<Self> {
        gl.check_size(size)?;
        let (framebuffer, texture) = (Framebuffer::new(gl), Texture::flat(gl, size, format.layout(gl), None));
        framebuffer.attach(glow::COLOR_ATTACHMENT0, &texture);
        Ok(Self { texture, size, format, framebuffer: framebuffer.checked(size)?, has_stale_mipmaps: Cell::new(true) })
    }

    pub fn begin(&self) {
        self.has_stale_mipmaps.set(true);
        self.framebuffer.begin(self.size);
    }

    pub fn update_mipmaps(&self) {
        if self.has_stale_mipmaps.take() {
            self.texture.generate_mipmaps();
        }
    }

    /// The other must have the same size and format.
    pub fn copy_to(&self, other: &Self) {
        other.has_stale_mipmaps.set(true);
        self.framebuffer.copy(Some(&other.framebuffer), self.size, glow::COLOR_BUFFER_BIT);
    }

    /// Clears it to transparent black, and begins to draw on it.
    pub fn clear(&self) {
        self.begin();
        self.framebuffer.clear(Vec4::ZERO);
    }

    pub fn copy_to_window(&self) {
        self.framebuffer.copy(None, self.size, glow::COLOR_BUFFER_BIT);
    }

    /// Reads the pixels back, bottom row first. They must be bytes.
    pub fn rgba(&self) -> Vec<u8> {
        let (mut rgba, size) = (vec![0; self.size.x as usize * self.size.y as usize * 4], self.size.as_ivec2());
        self.begin();
        let pixels = PixelPackData::Slice(Some(&mut rgba));
        unsafe {
            self.framebuffer.gl.calls().read_pixels(0, 0, size.x, size.y, glow::RGBA, glow::UNSIGNED_BYTE, pixels)
        };
        rgba
    }
}

/// Targets that one draw call writes together. They start as 0.
pub struct Attachments {
    pub targets: Vec<Rc<Target>>,
    framebuffer: Framebuffer,
}

impl Attachments {
    pub fn new(gl: &Gl, size: UVec2, format: Format, count: usize) -> Result<Self> {
        let most = unsafe { gl.calls().get_parameter_i32(glow::MAX_DRAW_BUFFERS) } as usize;
        if count > most {
            let problem = Problem::new(format!("the graphics card cannot draw into {count} images at once"));
            return Err(problem.hint(format!("use {most} at most")));
        }
        let targets = (0..count).map(|_| Target::new(gl, size, format).map(Rc::new)).collect::<Result<Vec<_>>>()?;
        let framebuffer = Framebuffer::new(gl);
        (glow::COLOR_ATTACHMENT0..)
            .zip(&targets)
            .for_each(|(place, target)| framebuffer.attach(place, &target.texture));
        let attachments = Self { targets, framebuffer: framebuffer.checked(size)? };
        attachments.fill([0.0; 4]);
        Ok(attachments)
    }

    /// Begins to draw on the targets whose indices pass the test.
    pub fn begin(&self, is_written: impl Fn(usize) -> bool) {
        let place = |index: usize| if is_written(index) { glow::COLOR_ATTACHMENT0 + index as u32 } else { glow::NONE };
        self.targets.iter().for_each(|target| target.has_stale_mipmaps.set(true));
        self.framebuffer.begin(self.targets[0].size);
        unsafe { self.framebuffer.gl.calls().draw_buffers(&(0..self.targets.len()).map(place).collect::<Vec<_>>()) }
    }

    pub fn fill(&self, color: [f32; 4]) {
        self.begin(|_| true);
        self.framebuffer.clear(color.into());
    }
}

/// A multisampled render target, with the textures that it is resolved into.
pub struct Canvas {
    pub size: UVec2,
    multisampled: Framebuffer,
    resolved: Rc<Target>,
    /// Only fluids and ambient occlusion need these.
    depths: OnceCell<(Framebuffer, Texture)>,
}

impl Canvas {
    pub fn new(gl: &Gl, size: UVec2, format: Format) -> Result<Self> {
        let resolved = Rc::new(Target::new(gl, size, format)?);
        let (calls, mut multisampled, [width, height]) = (gl.calls(), Framebuffer::new(gl), size.as_ivec2().to_array());
        let layouts =
            [(glow::COLOR_ATTACHMENT0, format.layout(gl)[0]), (glow::DEPTH_ATTACHMENT, glow::DEPTH_COMPONENT24)];
        unsafe {
            // Half floats take twice the memory, and drivers offer fewer samples for them.
            let samples =
                calls.get_parameter_i32(glow::MAX_SAMPLES).min(if format == Format::Bytes { MAX_SAMPLES } else { 4 });
            for (attachment, layout) in layouts {
                let storage = *multisampled.storage.push_mut(calls.create_renderbuffer().expect(HAS_NAMES));
                calls.bind_renderbuffer(glow::RENDERBUFFER, Some(storage));
                calls.renderbuffer_storage_multisample(glow::RENDERBUFFER, samples, layout, width, height);
                calls.framebuffer_renderbuffer(glow::FRAMEBUFFER, attachment, glow::RENDERBUFFER, Some(storage));
            }
        }
        Ok(Self { size, multisampled: multisampled.checked(size)?, resolved, depths: OnceCell::new() })
    }

    pub fn format(&self) -> Format {
        self.resolved.format
    }

    pub fn begin(&self, color: Vec4) {
        self.resume();
        self.multisampled.clear(color);
    }

    pub fn resume(&self) {
        self.multisampled.begin(self.size);
    }

    /// Sets every pixel's alpha to 1, and goes on drawing here.
    pub fn make_opaque(&self) {
        let calls = self.multisampled.gl.calls();
        self.resume();
        unsafe {
            calls.color_mask(false, false, false, true);
            calls.clear_color(0.0, 0.0, 0.0, 1.0);
            calls.clear(glow::COLOR_BUFFER_BIT);
            calls.color_mask(true, true, true, true);
        }
    }

    /// The colours drawn so far. What is drawn on them lasts until the next resolve.
    pub fn resolve(&self) -> &Rc<Target> {
        self.multisampled.copy(Some(&self.resolved.framebuffer), self.size, glow::COLOR_BUFFER_BIT);
        &self.resolved
    }

    pub fn resolve_depths(&self) -> &Texture {
        let (framebuffer, texture) = self.depths.get_or_init(|| {
            let (gl, layout) =
                (&self.multisampled.gl, [glow::DEPTH_COMPONENT24, glow::DEPTH_COMPONENT, glow::UNSIGNED_INT]);
            let (framebuffer, texture) = (Framebuffer::for_depths(gl), Texture::flat(gl, self.size, layout, None));
            framebuffer.attach(glow::DEPTH_ATTACHMENT, &texture);
            (framebuffer, texture)
        });
        self.multisampled.copy(Some(framebuffer), self.size, glow::DEPTH_BUFFER_BIT);
        texture
    }
}

pub struct DepthLayers {
    pub texture: Texture,
    pub size: UVec3,
    framebuffer: Framebuffer,
}

impl DepthLayers {
    pub fn new(gl: &Gl, size: UVec3) -> Self {
        Self { framebuffer: Framebuffer::for_depths(gl), texture: Texture::depth_layers(gl, size), size }
    }

    pub fn begin(&self, layer: usize) {
        self.framebuffer.begin(self.size.truncate());
        let (calls, texture) = (self.framebuffer.gl.calls(), Some(self.texture.name));
        unsafe { calls.framebuffer_texture_layer(glow::FRAMEBUFFER, glow::DEPTH_ATTACHMENT, texture, 0, layer as i32) };
        self.framebuffer.clear(Vec4::ZERO);
    }
}
