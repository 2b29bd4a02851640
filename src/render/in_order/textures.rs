//! The pixels of texture variables, and all else that VC's shaders read. Each has its bottom row first.

use std::rc::Rc;
use std::sync::{Arc, Weak};

use glam::{UVec2, UVec3};
use rustc_hash::FxHashMap;

use crate::diagnostic::{Problem, Result};
use crate::mesh::{Image, Wrap};
use crate::render::gl::{self, Attachments, Format, Gl, Sampler, Target};
use crate::render::painter::Painter;
use crate::render::scenery::Scenery;
use crate::scene::Texture;
use crate::scene::parts::passes::{Pixels, Sampling, Storage, TextureFormat, TextureVariable, VariableName};
use crate::value::Text;
use crate::world::{NodeId, State};

const MAX_IMAGES: usize = 64;

#[derive(Default)]
pub struct Textures {
    variables: FxHashMap<(NodeId, Text), Rc<Attachments>>,
    volumes: FxHashMap<*const Texture, (Weak<Texture>, Rc<gl::Texture>)>,
    samplers: Vec<(Sampling, Sampler)>,
}

/// A texture that is ready to be bound.
pub enum Input {
    Flat(Rc<Target>, Sampling),
    Volume(Rc<gl::Texture>, Sampling),
}

impl Input {
    pub fn is_rectangle(&self) -> bool {
        matches!(self, Self::Flat(_, Sampling { is_rectangle: true, .. }))
    }
}

fn declared<'a>(node: NodeId, name: &str, state: &'a State) -> Option<&'a TextureVariable> {
    state.exists(node).then(|| state.node(node).logic.as_ref()?.textures.iter().find(|it| it.name == name))?
}

fn layout_of(variable: &TextureVariable, state: &State) -> (UVec2, Format, usize) {
    let format = if variable.format == TextureFormat::Floats { Format::Float } else { Format::Bytes };
    (state.scene().size, format, variable.attachments as usize)
}

impl Textures {
    /// A reload keeps the picture in a variable, unless it changes that one's size or format.
    pub fn forget_unused(&mut self, state: &State) {
        self.volumes.retain(|_, (texture, _)| texture.strong_count() > 0);
        self.variables.retain(|(node, name), images| {
            let (first, count) = (&images.targets[0], images.targets.len());
            declared(*node, name, state).is_some_and(|it| layout_of(it, state) == (first.size, first.format, count))
        });
    }

    /// The images of a variable, which start black. `None` if there is no such variable. Loading has reported that.
    fn variable<'a>(
        &mut self,
        name: &VariableName,
        from: NodeId,
        gl: &Gl,
        state: &'a State,
    ) -> Result<Option<(Rc<Attachments>, &'a TextureVariable)>> {
        let found = state.find(&name.node, from).and_then(|node| Some((node, declared(node, &name.name, state)?)));
        let Some((node, variable)) = found else { return Ok(None) };
        let key = (node, variable.name.clone());
        if !self.variables.contains_key(&key) {
            let (size, format, count) = layout_of(variable, state);
            if self.variables.values().map(|images| images.targets.len()).sum::<usize>() + count > MAX_IMAGES {
                let problem = Problem::new(format!("texture variables may have {MAX_IMAGES} images in all"));
                return Err(problem.hint("draw into fewer"));
            }
            self.variables.insert(key.clone(), Rc::new(Attachments::new(gl, size, format, count)?));
        }
        Ok(Some((self.variables[&key].clone(), variable)))
    }

    /// The images that a switch sends the drawing to, cleared if it asks for that.
    pub fn open(
        &mut self,
        storage: &Storage,
        node: NodeId,
        painter: &Painter,
        state: &State,
    ) -> Result<Option<Rc<Attachments>>> {
        let images = self.variable(&storage.variable, node, &painter.gl, state)?.map(|(images, _)| images);
        if let (Some(images), Some(color)) = (&images, storage.cleared_to) {
            images.fill(color);
        }
        Ok(images)
    }

    /// What a sampler reads. With no texture, that is black.
    pub fn ready(
        &mut self,
        texture: Option<&Arc<Texture>>,
        node: NodeId,
        drawn_into: Option<&Attachments>,
        painter: &mut Painter,
        scenery: &Scenery,
    ) -> Result<Input> {
        let Some(texture) = texture else { return black(painter) };
        let (target, sampling) = match &texture.lookup.pixels {
            Pixels::Layers(layers) => {
                return Ok(Input::Volume(self.volume(texture, layers, &painter.gl), texture.lookup.sampling));
            }
            Pixels::Own => {
                let shown = scenery.sources.shown_by(texture, node, scenery.state);
                let Some(target) = painter.bottom_up(&shown)? else { return black(painter) };
                (target, texture.lookup.sampling)
            }
            Pixels::Variable(name, image) => {
                let found = self.variable(name, node, &painter.gl, scenery.state)?;
                let Some((images, variable)) = found.filter(|(it, _)| *image < it.targets.len()) else {
                    return black(painter);
                };
                let mut target = images.targets[*image].clone();
                // OpenGL leaves it open what a shape reads from the image that it draws into.
                if drawn_into.is_some_and(|output| std::ptr::eq(output, &*images)) {
                    let copy = painter.pool.take(&painter.gl, target.size, target.format)?;
                    target.copy_to(&copy);
                    target = copy;
                }
                (target, variable.sampling)
            }
        };
        if sampling.has_mipmaps {
            target.update_mipmaps();
        }
        Ok(Input::Flat(target, sampling))
    }

    fn volume(&mut self, texture: &Arc<Texture>, layers: &[Arc<Image>], gl: &Gl) -> Rc<gl::Texture> {
        let upload = || {
            let size = UVec3::new(layers[0].width, layers[0].height, layers.len() as u32);
            let rows = layers.iter().flat_map(|layer| layer.rgba.chunks(4 * size.x as usize).rev());
            (Arc::downgrade(texture), Rc::new(gl::Texture::layers(gl, size, &rows.collect::<Vec<_>>().concat())))
        };
        self.volumes.entry(Arc::as_ptr(texture)).or_insert_with(upload).1.clone()
    }

    pub fn bind(&mut self, gl: &Gl, unit: u32, input: &Input) {
        let (texture, sampling) = match input {
            Input::Flat(target, sampling) => (&target.texture, *sampling),
            Input::Volume(texture, sampling) => (&**texture, *sampling),
        };
        let known = self.samplers.iter().position(|(known, _)| *known == sampling).unwrap_or_else(|| {
            self.samplers.push((sampling, Sampler::exact(gl, sampling.wrap, sampling.is_smooth, sampling.has_mipmaps)));
            self.samplers.len() - 1
        });
        texture.bind_with_sampler(unit, &self.samplers[known].1);
    }
}

fn black(painter: &mut Painter) -> Result<Input> {
    let target = painter.pool.take(&painter.gl, UVec2::ONE, Format::Bytes)?;
    target.clear();
    Ok(Input::Flat(
        target,
        Sampling { is_rectangle: false, is_smooth: false, has_mipmaps: false, wrap: [Wrap::Clamp; 2] },
    ))
}
