//! Passes over a whole picture, which effects, views and videos are made of. Each reads some targets and writes another.
//! A target goes back to the pool when nothing holds it, so a long chain takes no more memory than a short one.

use std::rc::Rc;
use std::sync::Arc;

use glam::UVec2;

use super::gl::{Blend, Depth, Format, Gl, Sampler, Target, Texture};
use super::painter::Painter;
use super::programs::{Builtin, Features, PASS_INPUTS, unit};
use super::sources::Shown;
use super::uploads::LiveTexture;
use crate::diagnostic::Result;
use crate::mesh::Image;

pub struct Pool {
    /// Each with whether it has been used since the last eviction.
    targets: Vec<(Rc<Target>, bool)>,
    pub linear: Sampler,
    pub nearest: Sampler,
}

impl Pool {
    pub fn new(gl: &Gl) -> Self {
        Self { targets: Vec::new(), linear: Sampler::plain(gl, true), nearest: Sampler::plain(gl, false) }
    }

    /// A target that nothing else holds. It has whatever was last drawn on it.
    pub fn take(&mut self, gl: &Gl, size: UVec2, format: Format) -> Result<Rc<Target>> {
        let is_free = |it: &Rc<Target>| Rc::strong_count(it) == 1 && (it.size, it.format) == (size, format);
        if let Some((target, is_used)) = self.targets.iter_mut().find(|(target, _)| is_free(target)) {
            *is_used = true;
            return Ok(target.clone());
        }
        Ok(self.targets.push_mut((Rc::new(Target::new(gl, size, format)?), true)).0.clone())
    }

    pub fn evict_unused(&mut self) {
        self.targets.retain_mut(|(target, is_used)| std::mem::take(is_used) || Rc::strong_count(target) > 1);
    }
}

/// What `shaders/passes/convert.frag` does to each pixel's alpha.
#[derive(Clone, Copy)]
pub enum Alpha {
    Keep,
    Multiply,
    Divide,
    /// Rolls a picture of high range off for a display, and makes it opaque.
    Display,
    /// Rolls it off too, and makes it cover as much as it shines.
    Cover,
}

impl Painter {
    /// Runs a program for every pixel of `output`. `settings` fill its uniform of that name.
    pub fn pass_into(&mut self, output: &Target, builtin: Builtin, inputs: &[&Texture], settings: &[f32]) {
        output.begin();
        for (input, sampler) in inputs.iter().zip(PASS_INPUTS) {
            // OpenGL ES cannot filter depths.
            input.bind_with_sampler(unit(sampler), if input.is_depth { &self.pool.nearest } else { &self.pool.linear });
        }
        self.gl.set_state(Blend::Replace, Depth::Ignore);
        if let Some(program) = self.programs.apply_builtin(&self.gl, builtin, Features::default()) {
            program.set("settings", settings);
            self.gl.draw_fullscreen();
        }
    }

    /// As [`pass_into`](Self::pass_into), with a high-range target from the pool.
    pub fn pass(&mut self, size: UVec2, builtin: Builtin, inputs: &[&Texture], settings: &[f32]) -> Result<Rc<Target>> {
        let output = self.pool.take(&self.gl, size, Format::Half)?;
        self.pass_into(&output, builtin, inputs, settings);
        Ok(output)
    }

    /// A picture as ISF's and VC's shaders read it: with its bottom row first, and not multiplied by its alpha. `None`
    /// while a live one has not come.
    pub fn bottom_up(&mut self, shown: &Shown) -> Result<Option<Rc<Target>>> {
        match self.uploads.picture_of(shown) {
            Some(LiveTexture::Still(image)) => self.bottom_up_still(&image).map(Some),
            Some(LiveTexture::Drawn(drawn, _)) => {
                let turned = self.pool.take(&self.gl, drawn.size, Format::Bytes)?;
                self.convert(&drawn.texture, &turned, true, Alpha::Divide);
                Ok(Some(turned))
            }
            None => Ok(None),
        }
    }

    pub fn bottom_up_still(&mut self, image: &Arc<Image>) -> Result<Rc<Target>> {
        if let Some((_, turned)) = self.uploads.bottom_up.get(&Arc::as_ptr(image)) {
            return Ok(turned.clone());
        }
        let size = UVec2::new(image.width, image.height);
        let turned = Rc::new(Target::new(&self.gl, size, Format::Bytes)?);
        self.convert(&Texture::image(&self.gl, size, &image.rgba, false), &turned, true, Alpha::Keep);
        self.uploads.bottom_up.insert(Arc::as_ptr(image), (Arc::downgrade(image), turned.clone()));
        Ok(turned)
    }

    /// Copies a picture to any size. Targets have their bottom row first, but what shapes show has its top row first.
    pub fn convert(&mut self, input: &Texture, output: &Target, flips: bool, alpha: Alpha) {
        self.pass_into(output, Builtin::Convert, &[input], &[flips.into(), f32::from(alpha as u8)]);
    }
}
