//! Runs an ISF shader: its passes, its buffers and its inputs. All images that it sees have their bottom row first, and
//! colours in sRGB that are not multiplied by alpha.

use std::rc::Rc;
use std::sync::Arc;

use glam::{UVec2, Vec4};
use rustc_hash::FxHashMap;

use super::custom::shader_time;
use super::gl::{Blend, Depth, Format, Program, Target};
use super::painter::Painter;
use super::passes::Alpha;
use super::scenery::Scenery;
use crate::diagnostic::{Problem, Result, quoted};
use crate::scene::media::isf::{Input, InputKind, Isf};
use crate::value::{Text, Value};
use crate::world::{LivePart, NodeId, State};

pub struct Job<'a> {
    pub node: NodeId,
    pub live: &'a LivePart,
    pub size: UVec2,
    pub time: f64,
    /// The picture so far, for an effect. The result is then of high range too.
    pub picture: Option<Rc<Target>>,
}

#[derive(Default)]
pub struct IsfRunner {
    /// The latest shader that has compiled. It goes on while its file is broken.
    good: Option<(Arc<Isf>, Rc<Program>)>,
    tried: Option<Arc<Isf>>,
    /// The inputs' last values. They are kept because a broken file declares no variables to read them from.
    values: FxHashMap<Text, Value>,
    buffers: FxHashMap<Text, Rc<Target>>,
    pictures_drawn: u32,
    /// The time and the frame of the last picture.
    last: Option<(f64, u64)>,
}

impl IsfRunner {
    /// Whether it works on the picture so far. If not, it is laid over that.
    pub fn is_filter(&self) -> bool {
        self.good.iter().flat_map(|(isf, _)| &isf.inputs).any(Input::takes_the_picture)
    }

    /// `None` if no version of the shader has compiled.
    pub fn draw(&mut self, painter: &mut Painter, scenery: &Scenery, job: Job) -> Result<Option<Rc<Target>>> {
        self.take_up(job.live.part.settings.shader(), painter, scenery.state);
        let Some((isf, program)) = self.good.clone() else { return Ok(None) };
        for input in &isf.inputs {
            let known = scenery.input_value(input, job.node, job.live).or_else(|| self.values.remove(&input.name));
            self.values.insert(input.name.clone(), known.unwrap_or_else(|| input.default.clone()));
        }
        let number = |name: &str| self.values.get(name)?.as_number().ok();
        let sizes: Vec<_> = isf.passes.iter().map(|pass| pass.size(job.size, &number)).collect();
        let mut images = self.images(&isf, &job, painter, scenery)?;
        let format_of = |is_float| if is_float { Format::Float } else { Format::Bytes };
        for (pass, size) in isf.passes.iter().zip(&sizes).filter(|(pass, _)| pass.is_persistent) {
            let Some(name) = &pass.target else { continue };
            images.insert(
                name.clone(),
                kept_buffer(self.buffers.remove(name), *size, format_of(pass.is_float), painter)?,
            );
        }
        let (blank, mut output) = (kept_buffer(None, UVec2::ONE, Format::Bytes, painter)?, None);
        program.apply();
        self.set_uniforms(&isf, &program, &job, scenery.state);
        for (index, (pass, size)) in isf.passes.iter().zip(sizes).enumerate() {
            let is_high_range = pass.target.is_none() && job.picture.is_some();
            let target = painter.pool.take(
                &painter.gl,
                size,
                if is_high_range { Format::Half } else { format_of(pass.is_float) },
            )?;
            for (unit, name) in (1..).zip(isf.images()) {
                images.get(name).unwrap_or(&blank).texture.bind_with_sampler(unit, &painter.pool.linear);
                program.set(name, &[unit as f32]);
            }
            program.set("PASSINDEX", &[index as f32]);
            program.set("RENDERSIZE", size.as_vec2().as_ref());
            target.clear();
            painter.gl.set_state(Blend::Replace, Depth::Ignore);
            painter.gl.unbind_attributes();
            painter.gl.draw_squares(1);
            images.extend(pass.target.clone().map(|name| (name, target.clone())));
            output = Some(target);
        }
        let persistent = isf.passes.iter().filter(|pass| pass.is_persistent).flat_map(|pass| &pass.target);
        self.buffers = persistent.filter_map(|name| images.remove_entry(name)).collect();
        Ok(output)
    }

    /// Compiles the shader if it is a new one, and keeps it if that succeeds.
    fn take_up(&mut self, shader: Option<&Arc<Isf>>, painter: &mut Painter, state: &State) {
        let is_new =
            |isf: &&Arc<Isf>| self.tried.as_ref().is_none_or(|tried| !Arc::ptr_eq(tried, isf) && tried != *isf);
        let Some(isf) = shader.filter(is_new) else { return };
        self.tried = Some(isf.clone());
        match painter.programs.isf(&painter.gl, isf).clone() {
            Ok(program) => self.good = Some((isf.clone(), program)),
            // Those of the scene were reported when it was loaded.
            Err(_) if state.scene().isf_shaders.contains(isf) => {}
            Err(errors) => painter.custom_shaders.warnings.extend(errors),
        }
    }

    fn set_uniforms(&mut self, isf: &Isf, program: &Program, job: &Job, state: &State) {
        let last = self.last.replace((job.time, state.frame()));
        for (index, input) in isf.inputs.iter().enumerate().filter(|(_, input)| !input.is_texture()) {
            let has_fired = |frame| last.map_or(frame == state.frame(), |(_, drawn)| frame > drawn);
            let value = match input.kind {
                InputKind::Event => Value::Bool(state.last_event(job.live.id, index).is_some_and(has_fired)),
                _ => self.values[&input.name].clone(),
            };
            program.set(&input.name, &value.items().map(|it| it.as_number().unwrap_or(0.0) as f32).collect::<Vec<_>>());
        }
        let now = state.local_time();
        let seconds =
            now.time().duration_since(jiff::civil::Time::midnight()).as_secs_f64() + state.wall_time().fract();
        program.set("DATE", &[now.year().into(), now.month().into(), now.day().into(), seconds as f32]);
        program.set("TIME", &[shader_time(job.time)]);
        program.set("TIMEDELTA", &[last.map_or(0.0, |(time, _)| (job.time - time).max(0.0) as f32)]);
        program.set("FRAMEINDEX", &[self.pictures_drawn as f32]);
        // A float counts exactly up to here.
        self.pictures_drawn = (self.pictures_drawn + 1) % (1 << 24);
    }

    fn images(
        &self,
        isf: &Isf,
        job: &Job,
        painter: &mut Painter,
        scenery: &Scenery,
    ) -> Result<FxHashMap<Text, Rc<Target>>> {
        let mut images = FxHashMap::default();
        for import in &isf.imports {
            images.insert(import.name.clone(), painter.bottom_up_still(&import.image)?);
        }
        for input in isf.inputs.iter().filter(|input| input.is_texture()) {
            let value = self.values[&input.name].clone();
            let image = match input.kind {
                InputKind::Wave => Some(sound_image(&value, 0.5, painter)?),
                InputKind::Spectrum => Some(sound_image(&value, 0.0, painter)?),
                _ if value.to_text().is_empty() => job.picture.clone().filter(|_| input.takes_the_picture()),
                _ => linked(input, &value, job, painter, scenery)?,
            };
            images.extend(image.map(|image| (input.name.clone(), image)));
        }
        Ok(images)
    }
}

/// The picture that an image input names.
fn linked(
    input: &Input,
    link: &Value,
    job: &Job,
    painter: &mut Painter,
    scenery: &Scenery,
) -> Result<Option<Rc<Target>>> {
    let (node, name) = (job.node, input.variable_name(&job.live.part.settings.id));
    if let Some(shown) = scenery.linked_picture(link, node) {
        return painter.bottom_up(&shown);
    }
    // A link that is written was checked at load, and a broken file has been reported.
    let is_known = link.to_text().strip_prefix('#').is_some_and(|id| scenery.state.picture_named(id, node).is_some());
    let is_as_written =
        scenery.state.node(node).prototype.variables().iter().all(|it| it.name != name || it.initial == *link);
    if !is_known && !is_as_written {
        let problem = Problem::new(format!("{} is no picture for {}", quoted(link), quoted(&input.name)));
        painter.warn(problem.hint("set it to `#` and the id of a view or a texture"), node, scenery.state);
    }
    Ok(None)
}

/// A persistent buffer at the size that is now wanted. A new one is clear.
fn kept_buffer(last: Option<Rc<Target>>, size: UVec2, format: Format, painter: &mut Painter) -> Result<Rc<Target>> {
    if let Some(last) = last.as_ref().filter(|last| (last.size, last.format) == (size, format)) {
        return Ok(last.clone());
    }
    let buffer = painter.pool.take(&painter.gl, size, format)?;
    buffer.clear();
    last.inspect(|last| painter.convert(&last.texture, &buffer, false, Alpha::Keep));
    Ok(buffer)
}

/// One row of samples. A wave runs from -1 to 1, and ISF wants it around `middle`.
fn sound_image(samples: &Value, middle: f32, painter: &mut Painter) -> Result<Rc<Target>> {
    let texel =
        |sample: Value| Vec4::splat(middle + sample.as_number().unwrap_or(0.0) as f32 * (1.0 - middle)).with_w(1.0);
    let mut texels: Vec<_> = samples.items().take(painter.gl.largest_texture() as usize).map(texel).collect();
    texels.resize(texels.len().max(1), texel(Value::Int(0)));
    let image = painter.pool.take(&painter.gl, UVec2::new(texels.len() as u32, 1), Format::Half)?;
    image.texture.write_row(&texels);
    Ok(image)
}
