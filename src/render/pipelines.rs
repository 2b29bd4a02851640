//! The shaders and the state that goes with each, and the few OpenGL calls that miniquad lacks.

use glam::{Mat4, Vec3};
use miniquad::*;

use super::Gl;
use super::lighting::{Lamp, Lighting, MOST_LIGHTS};
use crate::world::View;

pub const SHADOW_MAP_SIZE: u32 = 2048;

const INSTANCE_ATTRIBUTES: [&str; 7] = ["row_x", "row_y", "row_z", "color", "ambient", "specular", "emission"];

#[repr(C)]
pub struct SurfaceUniforms {
    to_clip: [f32; 16],
    to_shadow: [f32; 16],
    eye: [f32; 4],
    /// The number of lamps, the ambient strength, and the shadow texel's width or 0 for no shadow.
    lighting: [f32; 4],
    /// Positions, colours and directions.
    lamps: [[[f32; 4]; MOST_LIGHTS]; 3],
}

impl SurfaceUniforms {
    pub fn new(view: &View, lighting: &Lighting) -> Self {
        let each = |field: fn(Lamp) -> glam::Vec4| {
            std::array::from_fn(|index| field(lighting.lamps.get(index).copied().unwrap_or_default()).into())
        };
        Self {
            to_clip: view.world_to_clip().to_cols_array(),
            to_shadow: lighting.shadow.unwrap_or(Mat4::IDENTITY).to_cols_array(),
            eye: if view.lens.is_parallel {
                (-view.forward()).extend(0.0)
            } else {
                Vec3::from(view.pose.translation).extend(1.0)
            }
            .into(),
            lighting: [lighting.lamps.len() as f32, lighting.ambient, lighting.shadow_texel, 0.0],
            lamps: [each(|lamp| lamp.position), each(|lamp| lamp.color), each(|lamp| lamp.direction)],
        }
    }

    fn layout() -> Vec<UniformDesc> {
        let matrices = ["to_clip", "to_shadow"].map(|name| UniformDesc::new(name, UniformType::Mat4));
        let vectors = ["eye", "lighting"].map(|name| UniformDesc::new(name, UniformType::Float4));
        let lamps = ["lamp_position", "lamp_color", "lamp_direction"]
            .map(|name| UniformDesc::new(name, UniformType::Float4).array(MOST_LIGHTS));
        matrices.into_iter().chain(vectors).chain(lamps).collect()
    }
}

pub struct Pipelines {
    pub opaque: Pipeline,
    pub translucent: Pipeline,
    pub shadow: Pipeline,
    pub shadow_pass: RenderPass,
    pub shadow_map: TextureId,
    backdrop: (Pipeline, Bindings),
}

fn shader(gl: Gl, vertex: &str, fragment: &str, uniforms: Vec<UniformDesc>, images: &[&str]) -> ShaderId {
    let meta = ShaderMeta {
        uniforms: UniformBlockLayout { uniforms },
        images: images.iter().map(|name| (*name).into()).collect(),
    };
    gl.new_shader(ShaderSource::Glsl { vertex, fragment }, meta).expect("OpenGL 3.3 compiles our shaders")
}

fn mesh_pipeline(gl: Gl, shader: ShaderId, color_blend: Option<BlendState>) -> Pipeline {
    let per_vertex = ["position", "normal"]
        .into_iter()
        .zip(0..)
        .map(|(name, buffer)| VertexAttribute::with_buffer(name, VertexFormat::Float3, buffer));
    let per_instance = INSTANCE_ATTRIBUTES.map(|name| VertexAttribute::with_buffer(name, VertexFormat::Float4, 2));
    let layouts = [
        BufferLayout::default(),
        BufferLayout::default(),
        BufferLayout { step_func: VertexStep::PerInstance, ..BufferLayout::default() },
    ];
    // The window's own alpha stays 1, or a compositor would show the desktop through it.
    let params = PipelineParams {
        depth_test: Comparison::LessOrEqual,
        depth_write: true,
        color_blend,
        color_write: (true, true, true, false),
        ..PipelineParams::default()
    };
    gl.new_pipeline(&layouts, &per_vertex.chain(per_instance).collect::<Vec<_>>(), shader, params)
}

impl Pipelines {
    pub fn new(gl: Gl) -> Self {
        let vertex = include_str!("shaders/surface.vert");
        let surface =
            shader(gl, vertex, include_str!("shaders/surface.frag"), SurfaceUniforms::layout(), &["shadow_map"]);
        let depth_only = shader(
            gl,
            vertex,
            "#version 330\nvoid main() {}",
            vec![UniformDesc::new("to_clip", UniformType::Mat4)],
            &[],
        );
        let over = BlendState::new(
            Equation::Add,
            BlendFactor::Value(BlendValue::SourceAlpha),
            BlendFactor::OneMinusValue(BlendValue::SourceAlpha),
        );
        let shadow_map = new_shadow_map(gl);
        Self {
            opaque: mesh_pipeline(gl, surface, None),
            translucent: mesh_pipeline(gl, surface, Some(over)),
            shadow: mesh_pipeline(gl, depth_only, None),
            shadow_pass: gl.new_render_pass_mrt(&[], None, Some(shadow_map)),
            shadow_map,
            backdrop: new_backdrop(gl),
        }
    }

    pub fn draw_backdrop(&self, gl: Gl, top_and_bottom: [[f32; 4]; 2]) {
        gl.apply_pipeline(&self.backdrop.0);
        gl.apply_bindings(&self.backdrop.1);
        gl.apply_uniforms(UniformsSource::table(&top_and_bottom));
        gl.draw(0, 3, 1);
    }
}

fn new_backdrop(gl: Gl) -> (Pipeline, Bindings) {
    let uniforms = ["top", "bottom"].map(|name| UniformDesc::new(name, UniformType::Float4)).into();
    let shader =
        shader(gl, include_str!("shaders/backdrop.vert"), include_str!("shaders/backdrop.frag"), uniforms, &[]);
    let pipeline = gl.new_pipeline(
        &[BufferLayout::default()],
        &[VertexAttribute::new("corner", VertexFormat::Float2)],
        shader,
        PipelineParams::default(),
    );
    let corners = gl.new_buffer(
        BufferType::VertexBuffer,
        BufferUsage::Immutable,
        BufferSource::slice(&[-1.0_f32, -1.0, 3.0, -1.0, -1.0, 3.0]),
    );
    let index_buffer =
        gl.new_buffer(BufferType::IndexBuffer, BufferUsage::Immutable, BufferSource::slice(&[0_u32, 1, 2]));
    (pipeline, Bindings { vertex_buffers: vec![corners], index_buffer, images: Vec::new() })
}

/// A depth texture that the card compares and filters in one lookup.
fn new_shadow_map(gl: Gl) -> TextureId {
    const TEXTURE_COMPARE_MODE: u32 = 0x884C;
    const COMPARE_REF_TO_TEXTURE: i32 = 0x884E;
    const TEXTURE_BINDING_2D: u32 = 0x8069;
    let params = TextureParams {
        width: SHADOW_MAP_SIZE,
        height: SHADOW_MAP_SIZE,
        format: TextureFormat::Depth32,
        ..TextureParams::default()
    };
    let texture = gl.new_render_texture(params);
    // SAFETY: the context is current on this thread, and the binding that miniquad remembers is put back.
    unsafe {
        #[cfg_attr(not(target_vendor = "apple"), expect(irrefutable_let_patterns))]
        let RawId::OpenGl(raw) = gl.texture_raw_id(texture) else { return texture };
        let mut bound = 0;
        gl::glGetIntegerv(TEXTURE_BINDING_2D, &raw mut bound);
        gl::glBindTexture(gl::GL_TEXTURE_2D, raw);
        gl::glTexParameteri(gl::GL_TEXTURE_2D, TEXTURE_COMPARE_MODE, COMPARE_REF_TO_TEXTURE);
        gl::glBindTexture(gl::GL_TEXTURE_2D, bound as u32);
    }
    texture
}

/// miniquad can turn depth writes off only together with the depth test.
pub fn without_depth_writes(draw: impl FnOnce()) {
    // SAFETY: the context is current on this thread, and the call takes no pointers.
    let set_writes = |are_on: bool| unsafe { gl::glDepthMask(are_on.into()) };
    set_writes(false);
    draw();
    set_writes(true);
}
