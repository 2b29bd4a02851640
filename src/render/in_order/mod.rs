//! Draws as VC does: each shape in scene order and with no light, into the window or into a texture variable. Texture
//! variables last from frame to frame, so they are drawn into once in each frame, however often it is shown.

mod textures;

use std::rc::Rc;
use std::sync::Arc;

use glam::{Affine3A, Mat4, Vec4};

use super::draw_list::{Detail, Listed};
use super::gl::{Attachments, Blend, Canvas, Depth, Faces, Program, Uniform};
use super::glsl::vc;
use super::painter::Painter;
use super::programs::{Builtin, Features};
use super::scene_pass::Pass;
use super::scenery::Scenery;
use crate::diagnostic::{Problem, Result, quoted};
use crate::mesh::inverse;
use crate::scene::parts::passes::{EnvMode, Pixels, ShaderInputs};
use crate::scene::{PartData, Texture};
use crate::value::{Color, Value};
use crate::world::{Drawn, LivePart, NodeId, State};
use textures::Textures;

#[derive(Default)]
pub struct InOrder {
    textures: Textures,
    last_frame: Option<u64>,
}

enum Output<'a> {
    Window(&'a Canvas),
    Variable(Rc<Attachments>),
}

/// The parts of the nodes that are shown, in the order in which they are written. Views are left out.
fn turns(state: &State) -> Vec<(NodeId, &LivePart)> {
    enum Next<'a> {
        Node(NodeId),
        Part(NodeId, &'a LivePart),
    }
    let (mut found, mut waiting) = (Vec::new(), vec![Next::Node(NodeId::ROOT)]);
    while let Some(next) = waiting.pop() {
        match next {
            Next::Part(node, live) => found.push((node, live)),
            Next::Node(id) if !state.node(id).is_off && state.inherited(id).is_shown && state.layer(id).is_none() => {
                let node = state.node(id);
                let mut children = node.children.iter().rev().copied().peekable();
                for (live, before) in node.parts.iter().zip(&node.prototype.children_before).rev() {
                    let is_after = |child: &NodeId| state.node(*child).rank.is_none_or(|rank| rank >= *before);
                    waiting.extend(std::iter::from_fn(|| children.next_if(is_after)).map(Next::Node));
                    waiting.push(Next::Part(id, live));
                }
                waiting.extend(children.map(Next::Node));
            }
            Next::Node(_) => {}
        }
    }
    found
}

impl InOrder {
    pub fn has_drawn(&self, frame: u64) -> bool {
        self.last_frame == Some(frame)
    }

    /// The caller must have cleared the canvas.
    pub fn draw(&mut self, canvas: &Canvas, painter: &mut Painter, scenery: &Scenery, pass: &Pass) {
        let state = scenery.state;
        // No `renderingScript` runs in frame 0, so that frame stores nothing.
        let stores = self.last_frame.replace(state.frame()) != Some(state.frame()) && state.frame() > 0;
        self.textures.forget_unused(state);
        let mut output = Some(Output::Window(canvas));
        for (node, live) in turns(state) {
            let done = match (&live.part.data, &output) {
                (PartData::Storage(storage), _) => {
                    let images = stores.then(|| self.textures.open(storage, node, painter, state)).transpose();
                    output = images.clone().ok().flatten().flatten().map(Output::Variable);
                    images.map(drop)
                }
                (PartData::Display, _) => {
                    output = Some(Output::Window(canvas));
                    Ok(())
                }
                (_, Some(output)) if let Some(drawn) = state.seen(live.id).filter(|it| it.shape.look.is_drawn) => {
                    self.draw_shape(live, &drawn, output, painter, scenery, pass)
                }
                _ => Ok(()),
            };
            done.unwrap_or_else(|problem| painter.warn(problem, node, state));
        }
        canvas.make_opaque();
    }

    fn draw_shape(
        &mut self,
        live: &LivePart,
        drawn: &Drawn,
        output: &Output,
        painter: &mut Painter,
        scenery: &Scenery,
        pass: &Pass,
    ) -> Result<()> {
        let (look, gl) = (&drawn.shape.look, painter.gl.clone());
        let depth =
            if scenery.state.node(drawn.node).attributes.depth_test { Depth::TestAndWrite } else { Depth::Ignore };
        let is_ours = look.shader.as_ref().map_or(look.texture.is_none(), |shader| !shader.is_vc);
        if is_ours {
            let Some(shape) = scenery.shapes.find(live.id) else { return Ok(()) };
            output.begin(None);
            painter.draw_alone(Listed { id: live.id, shape, detail: Detail::Own }, depth, pass);
            return Ok(());
        }
        let shader =
            painter.custom_shaders.choose(&gl, &mut painter.programs, live.id, drawn.node, look.shader.as_ref());
        let has_own_pixels = shader.as_ref().is_some_and(|shader| shader.fragment.is_some());
        let own = shader.and_then(|shader| painter.programs.custom(&gl, Features::default(), &shader).clone().ok());
        let usual = || painter.programs.apply_builtin(&gl, Builtin::Textured, Features::default());
        let Some(program) = own.or_else(usual) else { return Ok(()) };

        // Getting a texture ready may draw, so all of them are ready before any is bound.
        let inputs = live.part.settings.assets().inputs.as_deref();
        let mut samplers = Vec::new();
        for uniform in program.uniforms.iter().filter(|uniform| uniform.is_sampler()) {
            let texture = match uniform.name.strip_prefix("fs_lookupTable") {
                Some(index) => index.parse().ok().and_then(|index| inputs?.texture(index)),
                None => look.texture.as_ref().filter(|_| uniform.name == "fs_decal"),
            };
            if let Some(problem) = misfit(uniform, texture).filter(|_| has_own_pixels) {
                painter.warn(problem, drawn.node, scenery.state);
            }
            let drawn_into = if let Output::Variable(images) = output { Some(&**images) } else { None };
            samplers.push((uniform, self.textures.ready(texture, drawn.node, drawn_into, painter, scenery)?));
        }
        program.apply();
        let is_decal_in_texels = samplers.iter().any(|(it, input)| it.name == "fs_decal" && input.is_rectangle());
        for (unit, (uniform, input)) in (1..).zip(&samplers) {
            self.textures.bind(&gl, unit, input);
            program.assign(uniform, &[unit as f32]);
        }
        set_uniforms(&program, drawn, inputs, painter, pass);
        let mode = look.texture.as_ref().map_or(EnvMode::Modulate, |texture| texture.lookup.mode);
        let settings = [look.texture.is_some(), is_decal_in_texels, mode == EnvMode::Modulate];
        program.set("cg_settings", &settings.map(f32::from));
        output.begin(Some(&program));
        gl.set_state(blend_of(mode), depth);
        gl.set_culling(Faces::Both);
        // The painter does this to flat shapes too, and of two in one plane the later must show.
        gl.set_depth_bias(drawn.mesh.is_flat().into());
        gl.unbind_attributes();
        for run in drawn.mesh.runs() {
            gl.draw(painter.uploads.bind_mesh(&gl, drawn.mesh), run.topology, run.indices, 1);
        }
        gl.set_depth_bias(0);
        Ok(())
    }
}

impl Output<'_> {
    /// A variable's images that the program has no output for are left as they are.
    fn begin(&self, program: Option<&Program>) {
        match self {
            Self::Window(canvas) => canvas.resume(),
            Self::Variable(images) => {
                images.begin(|image| image == 0 || program.is_some_and(|it| it.has_output(&vc::output_name(image))))
            }
        }
    }
}

/// Why a sampler reads black, if it does.
fn misfit(sampler: &Uniform, texture: Option<&Arc<Texture>>) -> Option<Problem> {
    let has_layers = texture.map(|texture| matches!(texture.lookup.pixels, Pixels::Layers(_)));
    let hint = match (has_layers, sampler.name.strip_prefix("fs_lookupTable")) {
        (Some(true), _) if !sampler.is_volume() => "make it a `sampler3D`".into(),
        (Some(false), _) if sampler.is_volume() => "give its texture `dimension=\"3\"`".into(),
        // These two hold VC's caption.
        (Some(_), _) | (None, Some("_font" | "_message")) => return None,
        (None, Some(index)) => format!("give the shader a `<shader_source_texture index={index:?}>`"),
        (None, None) if sampler.name == "fs_decal" => "give the shape a `<texture>`".into(),
        (None, None) => "call the shape's texture `fs_decal`, and the others `fs_lookupTable1` and so on".to_owned(),
    };
    Some(Problem::new(format!("the sampler {} reads black", quoted(&sampler.name))).hint(hint))
}

fn blend_of(mode: EnvMode) -> Blend {
    match mode {
        EnvMode::Decal | EnvMode::Replace | EnvMode::Modulate => Blend::Replace,
        EnvMode::Blend | EnvMode::BlendFragment => Blend::MixAllChannels,
        EnvMode::BlendCumulative => Blend::AddAllChannels,
    }
}

/// Shapes share programs, so every uniform is set, if only to 0.
fn set_uniforms(program: &Program, drawn: &Drawn, inputs: Option<&ShaderInputs>, painter: &mut Painter, pass: &Pass) {
    let (state, node) = (pass.state, drawn.node);
    let space = state.space(node);
    let fit = inverse(&space).map_or(drawn.shape.fit, |to_node| to_node * drawn.pose);
    // Rounding must not move the corners of a quad that fills the picture.
    let fit = if fit.abs_diff_eq(drawn.shape.fit, 1e-4) { drawn.shape.fit } else { fit };
    let matrix = |matrix: Mat4| matrix.to_cols_array().to_vec();
    let numbers = |value: &Value| value.items().map(|item| item.as_number().unwrap_or(0.0) as f32).collect();
    for uniform in program.uniforms.iter().filter(|uniform| !uniform.is_sampler()) {
        let variable =
            inputs.and_then(|inputs| state.node(node).prototype.variable_index(inputs.variable_of(&uniform.name)?));
        let values = match uniform.name.as_str() {
            _ if let Some(index) = variable => numbers(&state.variables_at_turn(node)[index]),
            "vp_projMatrix" => matrix(pass.projection),
            "vp_viewMatrix" => matrix(pass.view * space),
            "time" => vec![state.frame() as f32],
            "cg_fit" => matrix(fit.into()),
            "cg_normal_fit" => matrix(Mat4::from(inverse(&fit).unwrap_or(Affine3A::IDENTITY)).transpose()),
            "cg_tiling" => tiling(drawn.shape.look.texture.as_deref()).into(),
            "cg_color" => (Vec4::from(drawn.color.unwrap_or(Color::WHITE).0).with_w(drawn.alpha())).to_array().into(),
            "cg_settings" | "glsl_fs_message_transparency" => Vec::new(),
            name => {
                let hint = match vc::can_be_set(name) {
                    true => "give it a value in the `<shader_source>`",
                    false => "start its name with `glsl_fs` or `glsl_vp`, and give it a value in the `<shader_source>`",
                };
                let problem = Problem::new(format!("the uniform {} stays 0", quoted(name))).hint(hint);
                painter.warn(problem.suggest(name, vc::GIVEN_UNIFORMS), node, state);
                Vec::new()
            }
        };
        program.assign(uniform, &values);
    }
}

/// The scale and the offset that turn a mesh's texture coordinates into VC's, which count from the bottom.
fn tiling(texture: Option<&Texture>) -> [f32; 4] {
    texture.map_or([1.0, -1.0, 0.0, 1.0], |it| [it.repeat.x, -it.repeat.y, it.offset.x, 1.0 - it.offset.y])
}
