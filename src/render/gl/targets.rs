//! Render targets: the picture, and shadow maps.

use glam::{UVec2, UVec3};
use glow::{HasContext, PixelPackData};

use super::{Blend, Depth, Gl, HAS_NAMES, Sampler, Texture};
use crate::diagnostic::{Problem, Result};

const MAX_SAMPLES: i32 = 8;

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

    fn begin(&self, size: UVec2) {
        unsafe {
            self.gl.calls().bind_framebuffer(glow::FRAMEBUFFER, Some(self.name));
            self.gl.calls().viewport(0, 0, size.x as i32, size.y as i32);
        }
    }

    fn clear(&self) {
        self.gl.set_state(Blend::Replace, Depth::TestAndWrite);
        unsafe {
            self.gl.calls().clear_color(0.0, 0.0, 0.0, 1.0);
            self.gl.calls().clear(glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT);
        }
    }

    fn copy(&self, to: &Self, size: UVec2, what: u32) {
        let (calls, [width, height]) = (self.gl.calls(), size.as_ivec2().to_array());
        unsafe {
            calls.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(self.name));
            calls.bind_framebuffer(glow::DRAW_FRAMEBUFFER, Some(to.name));
            calls.blit_framebuffer(0, 0, width, height, 0, 0, width, height, what, glow::NEAREST);
        }
    }

    fn is_complete(&self) -> bool {
        unsafe { self.gl.calls().check_framebuffer_status(glow::FRAMEBUFFER) == glow::FRAMEBUFFER_COMPLETE }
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

/// A multisampled render target, with the textures that it is resolved into.
pub struct Canvas {
    pub size: UVec2,
    multisampled: Framebuffer,
    resolved: Framebuffer,
    /// The resolved colour and depth.
    textures: [Texture; 2],
}

impl Canvas {
    pub fn new(gl: &Gl, size: UVec2) -> Result<Self> {
        let too_large = || {
            Problem::new(format!("the graphics card cannot draw {} by {} pixels", size.x, size.y))
                .hint("choose a smaller `--size`")
        };
        (size.max_element() <= gl.largest_texture()).then_some(()).ok_or_else(too_large)?;
        let (calls, mut multisampled) = (gl.calls(), Framebuffer::new(gl));
        unsafe {
            let samples = calls.get_parameter_i32(glow::MAX_SAMPLES).min(MAX_SAMPLES);
            for (attachment, format) in
                [(glow::COLOR_ATTACHMENT0, glow::RGBA8), (glow::DEPTH_ATTACHMENT, glow::DEPTH_COMPONENT24)]
            {
                let storage = *multisampled.storage.push_mut(calls.create_renderbuffer().expect(HAS_NAMES));
                calls.bind_renderbuffer(glow::RENDERBUFFER, Some(storage));
                calls.renderbuffer_storage_multisample(
                    glow::RENDERBUFFER,
                    samples,
                    format,
                    size.x as i32,
                    size.y as i32,
                );
                calls.framebuffer_renderbuffer(glow::FRAMEBUFFER, attachment, glow::RENDERBUFFER, Some(storage));
            }
            multisampled.is_complete().then_some(()).ok_or_else(too_large)?;
            let resolved = Framebuffer::new(gl);
            let layouts = [
                (glow::COLOR_ATTACHMENT0, [glow::RGBA8, glow::RGBA, glow::UNSIGNED_BYTE]),
                (glow::DEPTH_ATTACHMENT, [glow::DEPTH_COMPONENT24, glow::DEPTH_COMPONENT, glow::UNSIGNED_INT]),
            ];
            let textures = layouts.map(|(attachment, layout)| {
                let texture = Texture::flat(gl, size, layout, None);
                calls.framebuffer_texture_2d(glow::FRAMEBUFFER, attachment, glow::TEXTURE_2D, Some(texture.name), 0);
                texture
            });
            resolved.is_complete().then_some(Self { size, multisampled, resolved, textures }).ok_or_else(too_large)
        }
    }

    pub fn begin(&self) {
        self.resume();
        self.multisampled.clear();
    }

    pub fn resume(&self) {
        self.multisampled.begin(self.size);
    }

    /// Resolves the colour and depth drawn so far, and binds each to a texture unit with a sampler.
    pub fn bind_resolved(&self, bindings: [(u32, &Sampler); 2]) {
        self.multisampled.copy(&self.resolved, self.size, glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT);
        self.textures
            .iter()
            .zip(bindings)
            .for_each(|(texture, (unit, filter))| texture.bind_with_sampler(unit, filter));
    }

    /// Makes the resolved picture the target. What is drawn on it lasts until the next resolve.
    pub fn resolve(&self) {
        self.multisampled.copy(&self.resolved, self.size, glow::COLOR_BUFFER_BIT);
        self.resolved.begin(self.size);
    }

    /// Makes the window the target, and binds the resolved picture. OpenGL ES cannot blit to a multisampled window.
    pub fn bind_for_window(&self, unit: u32, sampler: &Sampler) {
        let calls = self.resolved.gl.calls();
        unsafe {
            calls.bind_framebuffer(glow::FRAMEBUFFER, None);
            calls.viewport(0, 0, self.size.x as i32, self.size.y as i32);
        }
        self.textures[0].bind_with_sampler(unit, sampler);
    }

    /// Reads the resolved pixels back, bottom row first.
    pub fn rgba(&self) -> Vec<u8> {
        let (mut rgba, size) = (vec![0; self.size.x as usize * self.size.y as usize * 4], self.size.as_ivec2());
        self.resolved.begin(self.size);
        let pixels = PixelPackData::Slice(Some(&mut rgba));
        unsafe { self.resolved.gl.calls().read_pixels(0, 0, size.x, size.y, glow::RGBA, glow::UNSIGNED_BYTE, pixels) };
        rgba
    }
}

pub struct DepthLayers {
    pub texture: Texture,
    pub size: UVec3,
    framebuffer: Framebuffer,
}

impl DepthLayers {
    pub fn new(gl: &Gl, size: UVec3) -> Self {
        let framebuffer = Framebuffer::new(gl);
        unsafe {
            gl.calls().draw_buffers(&[glow::NONE]);
            gl.calls().read_buffer(glow::NONE);
        }
        Self { texture: Texture::depth_layers(gl, size), size, framebuffer }
    }

    pub fn begin(&self, layer: usize) {
        self.framebuffer.begin(self.size.truncate());
        let (calls, texture) = (self.framebuffer.gl.calls(), Some(self.texture.name));
        unsafe { calls.framebuffer_texture_layer(glow::FRAMEBUFFER, glow::DEPTH_ATTACHMENT, texture, 0, layer as i32) };
        self.framebuffer.clear();
    }
}
