//! Safe wrappers around what OpenGL 3.3 and ES 3.0 share, with objects that delete themselves. Every `unsafe` in this
//! folder relies on one invariant: a [`Gl`] is made only for a context that is current on its thread and stays current.

mod buffer;
#[cfg(feature = "cli")]
mod contexts;
#[cfg(feature = "cli")]
mod offscreen;
mod program;
mod targets;
mod textures;
#[cfg(target_family = "wasm")]
mod webgl;

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use glow::HasContext;

use crate::diagnostic::{Problem, Result};
use crate::mesh::Topology;

pub use buffer::Buffer;
pub use program::{CompileError, Program, Stage, Uniform};
pub use targets::{Attachments, Canvas, DepthLayers, Format, Target};
pub use textures::{Sampler, Texture};

/// Creating a GL object fails only if there are no object names left.
const HAS_NAMES: &str = "OpenGL has names left";
const UPDATE: &str = "install or update the graphics driver";

#[derive(Clone)]
pub struct Gl(Rc<Context>);

struct Context {
    calls: glow::Context,
    vertex_array: glow::VertexArray,
    work: Cell<Work>,
    es_version: Cell<Option<u32>>,
    /// Keeps the library that `calls` point into loaded.
    _driver: Box<dyn std::any::Any>,
}

/// Counts of the work that was sent to the graphics card.
#[derive(Clone, Copy, Default)]
pub struct Work {
    pub draw_calls: u64,
    pub uploaded_bytes: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Blend {
    Replace,
    /// The alpha decides how many of a pixel's samples are replaced.
    Coverage,
    Over,
    /// This mode and the next three take a colour that is already multiplied by its alpha.
    Premultiplied,
    Add,
    Multiply,
    Screen,
    /// This mode and the next blend alpha as they do any other channel.
    MixAllChannels,
    AddAllChannels,
}

/// Which faces to draw, by their winding on screen.
#[derive(Clone, Copy, PartialEq)]
pub enum Faces {
    Both,
    Anticlockwise,
    Clockwise,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Ignore,
    Test,
    TestAndWrite,
}

impl Gl {
    unsafe fn new(calls: glow::Context, driver: Box<dyn std::any::Any>) -> Result<Self> {
        let glow::Version { major, minor, is_embedded, .. } = *calls.version();
        if (major, minor) < if is_embedded { (3, 0) } else { (3, 3) } {
            let kind = if is_embedded { "OpenGL ES" } else { "OpenGL" };
            let message = format!("the graphics driver gives {kind} {major}.{minor}, and 3.3 or ES 3.0 is needed");
            return Err(Problem::new(message).hint(UPDATE));
        }
        let vertex_array = unsafe { calls.create_vertex_array() }.map_err(|cause| Problem::new(cause).hint(UPDATE))?;
        let es_version = Cell::new(is_embedded.then_some(major * 100 + minor * 10));
        Ok(Self(Rc::new(Context { calls, vertex_array, work: Default::default(), es_version, _driver: driver })))
    }

    /// The version of OpenGL ES, as GLSL numbers it. `None` for desktop OpenGL.
    pub fn es_version(&self) -> Option<u32> {
        self.0.es_version.get()
    }

    /// `name` has no `GL_` before it, since WebGL's have none.
    fn has_extension(&self, name: &str) -> bool {
        self.calls().supported_extensions().iter().any(|known| known.trim_start_matches("GL_") == name)
    }

    fn calls(&self) -> &glow::Context {
        &self.0.calls
    }

    fn count(&self, draw_calls: u64, uploaded_bytes: usize) {
        self.0.work.update(|work| Work {
            draw_calls: work.draw_calls + draw_calls,
            uploaded_bytes: work.uploaded_bytes + uploaded_bytes as u64,
        });
    }

    /// Takes the counts since the last call.
    pub fn take_work(&self) -> Work {
        self.0.work.take()
    }

    fn set_enabled(&self, feature: u32, is_on: bool) {
        unsafe { if is_on { self.calls().enable(feature) } else { self.calls().disable(feature) } }
    }

    /// Runs `work`, and then restores the GL state that miniquad caches.
    pub fn with_saved_state<T>(&self, work: impl FnOnce() -> T) -> T {
        let gl = self.calls();
        unsafe {
            // In a browser, glow panics if it is asked this while none is bound.
            let bound = || gl.get_parameter_vertex_array(glow::VERTEX_ARRAY_BINDING);
            let (vertex_array, blends) =
                (cfg!(not(target_family = "wasm")).then(bound).flatten(), gl.is_enabled(glow::BLEND));
            let factors = [glow::BLEND_SRC_RGB, glow::BLEND_DST_RGB, glow::BLEND_SRC_ALPHA, glow::BLEND_DST_ALPHA];
            let [source, target, source_alpha, target_alpha] = factors.map(|name| gl.get_parameter_i32(name) as u32);
            gl.bind_vertex_array(Some(self.0.vertex_array));
            gl.disable(glow::SCISSOR_TEST);
            let result = work();
            self.set_state(Blend::Replace, Depth::TestAndWrite);
            self.set_culling(Faces::Both);
            self.set_depth_bias(0);
            self.set_enabled(glow::BLEND, blends);
            gl.blend_func_separate(source, target, source_alpha, target_alpha);
            gl.color_mask(true, true, true, true);
            gl.bind_vertex_array(vertex_array);
            gl.bind_buffer(glow::ARRAY_BUFFER, None);
            gl.bind_framebuffer(glow::FRAMEBUFFER, None);
            gl.active_texture(glow::TEXTURE0);
            gl.bind_texture(glow::TEXTURE_2D, None);
            result
        }
    }

    pub fn set_state(&self, blend: Blend, depth: Depth) {
        self.set_enabled(glow::BLEND, blend != Blend::Replace);
        self.set_enabled(glow::SAMPLE_ALPHA_TO_COVERAGE, blend == Blend::Coverage);
        self.set_enabled(glow::DEPTH_TEST, depth != Depth::Ignore);
        let [source, target] = match blend {
            Blend::Coverage => [glow::ONE, glow::ZERO],
            Blend::Over | Blend::MixAllChannels => [glow::SRC_ALPHA, glow::ONE_MINUS_SRC_ALPHA],
            Blend::Replace | Blend::Premultiplied => [glow::ONE, glow::ONE_MINUS_SRC_ALPHA],
            Blend::Add | Blend::AddAllChannels => [glow::ONE, glow::ONE],
            Blend::Multiply => [glow::DST_COLOR, glow::ONE_MINUS_SRC_ALPHA],
            Blend::Screen => [glow::ONE, glow::ONE_MINUS_SRC_COLOR],
        };
        let [source_alpha, target_alpha] = match blend {
            Blend::MixAllChannels | Blend::AddAllChannels => [source, target],
            // An opaque picture stays opaque, or a compositor would show the desktop through it.
            Blend::Coverage | Blend::Over | Blend::Premultiplied => [glow::ONE, glow::ONE_MINUS_SRC_ALPHA],
            _ => [glow::ZERO, glow::ONE],
        };
        unsafe {
            self.calls().blend_func_separate(source, target, source_alpha, target_alpha);
            self.calls().depth_func(glow::LEQUAL);
            self.calls().depth_mask(depth == Depth::TestAndWrite);
        }
    }

    pub fn set_culling(&self, faces: Faces) {
        self.set_enabled(glow::CULL_FACE, faces != Faces::Both);
        unsafe { self.calls().cull_face(if faces == Faces::Clockwise { glow::FRONT } else { glow::BACK }) }
    }

    /// Pulls faces towards the eye, by just enough for each step to show over a face in the same plane.
    pub fn set_depth_bias(&self, steps: u8) {
        self.set_enabled(glow::POLYGON_OFFSET_FILL, steps > 0);
        // Vertices are rounded to a sixteenth of a pixel or less, which shifts a slanted face's depth by as much.
        unsafe { self.calls().polygon_offset(f32::from(steps) / -8.0, f32::from(steps) * -4.0) }
    }

    /// Binds vertex attributes to a buffer of records, each `record_floats` long. An attribute is given as its
    /// location, its first float and its number of floats.
    pub fn bind_attributes(
        &self,
        buffer: &Buffer,
        record_floats: i32,
        attributes: &[(u32, i32, i32)],
        is_per_instance: bool,
    ) {
        unsafe {
            self.calls().bind_buffer(glow::ARRAY_BUFFER, Some(buffer.name));
            for &(location, first, floats) in attributes {
                self.calls().enable_vertex_attrib_array(location);
                self.calls().vertex_attrib_pointer_f32(
                    location,
                    floats,
                    glow::FLOAT,
                    false,
                    record_floats * 4,
                    first * 4,
                );
                self.calls().vertex_attrib_divisor(location, is_per_instance.into());
            }
        }
    }

    /// Draws instances. The bound buffers must hold every vertex and instance that is referenced.
    pub fn draw(&self, indices: &Buffer, topology: Topology, range: Range<usize>, instances: usize) {
        self.count(1, 0);
        let (count, offset) = (range.len() as i32, (range.start * size_of::<u32>()) as i32);
        let mode = match topology {
            Topology::Points => glow::POINTS,
            Topology::Lines => glow::LINES,
            Topology::Triangles => glow::TRIANGLES,
        };
        // OpenGL ES always takes the size of points from the shader.
        if topology == Topology::Points && self.es_version().is_none() {
            self.set_enabled(glow::PROGRAM_POINT_SIZE, true);
        }
        unsafe {
            self.calls().bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(indices.name));
            self.calls().draw_elements_instanced(mode, count, glow::UNSIGNED_INT, offset, instances as i32);
        }
    }

    /// Disables every vertex attribute.
    pub fn unbind_attributes(&self) {
        const LOCATIONS: u32 = 16;
        (0..LOCATIONS).for_each(|location| unsafe { self.calls().disable_vertex_attrib_array(location) });
    }

    /// Draws instances of a square. The vertex shader makes its corners from `gl_VertexID`.
    pub fn draw_squares(&self, instances: usize) {
        self.count(1, 0);
        self.set_culling(Faces::Both);
        unsafe { self.calls().draw_arrays_instanced(glow::TRIANGLE_STRIP, 0, 4, instances as i32) }
    }

    /// Draws one full-screen triangle. The vertex shader makes its corners from `gl_VertexID`.
    pub fn draw_fullscreen(&self) {
        self.count(1, 0);
        self.set_culling(Faces::Both);
        self.unbind_attributes();
        unsafe { self.calls().draw_arrays(glow::TRIANGLES, 0, 3) }
    }
}
