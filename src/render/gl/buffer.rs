//! Buffers of vertices, indices, instances and uniforms.

use glow::HasContext;

use super::{Gl, HAS_NAMES};

pub struct Buffer {
    gl: Gl,
    pub(super) name: glow::Buffer,
}

impl Buffer {
    pub fn new(gl: &Gl) -> Self {
        Self { gl: gl.clone(), name: unsafe { gl.calls().create_buffer() }.expect(HAS_NAMES) }
    }

    pub fn with_data<T: bytemuck::Pod>(gl: &Gl, items: &[T]) -> Self {
        let buffer = Self::new(gl);
        buffer.upload(items, glow::STATIC_DRAW);
        buffer
    }

    /// WebGL lets a buffer hold indices only if it is first bound as such. That binding belongs to the vertex array, so
    /// call this within [`Gl::with_saved_state`].
    pub fn with_indices<T: bytemuck::Pod>(gl: &Gl, indices: &[T]) -> Self {
        let (buffer, target) = (Self::new(gl), glow::ELEMENT_ARRAY_BUFFER);
        gl.count(0, size_of_val(indices));
        unsafe {
            gl.calls().bind_buffer(target, Some(buffer.name));
            gl.calls().buffer_data_u8_slice(target, bytemuck::cast_slice(indices), glow::STATIC_DRAW);
        }
        buffer
    }

    pub fn replace<T: bytemuck::Pod>(&self, items: &[T]) {
        self.upload(items, glow::DYNAMIC_DRAW);
    }

    /// Makes room for so many bytes, and forgets what it held.
    pub fn reserve(&self, bytes: usize) {
        unsafe {
            self.gl.calls().bind_buffer(glow::ARRAY_BUFFER, Some(self.name));
            self.gl.calls().buffer_data_size(glow::ARRAY_BUFFER, bytes as i32, glow::DYNAMIC_DRAW);
        }
    }

    /// Overwrites items from the index `first` on.
    pub fn write<T: bytemuck::Pod>(&self, first: usize, items: &[T]) {
        self.gl.count(0, size_of_val(items));
        let offset = (first * size_of::<T>()) as i32;
        unsafe {
            self.gl.calls().bind_buffer(glow::ARRAY_BUFFER, Some(self.name));
            self.gl.calls().buffer_sub_data_u8_slice(glow::ARRAY_BUFFER, offset, bytemuck::cast_slice(items));
        }
    }

    fn upload<T: bytemuck::Pod>(&self, items: &[T], usage: u32) {
        self.gl.count(0, size_of_val(items));
        unsafe {
            self.gl.calls().bind_buffer(glow::ARRAY_BUFFER, Some(self.name));
            self.gl.calls().buffer_data_u8_slice(glow::ARRAY_BUFFER, bytemuck::cast_slice(items), usage);
        }
    }

    /// Binds this buffer as the only uniform block that programs read.
    pub fn bind_as_uniform_block(&self) {
        unsafe { self.gl.calls().bind_buffer_base(glow::UNIFORM_BUFFER, 0, Some(self.name)) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        unsafe { self.gl.calls().delete_buffer(self.name) }
    }
}
