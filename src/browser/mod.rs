//! A scene in a web page. The page's scripts, in `bindings/browser/page`, keep the time and talk to the browser. They
//! call a [`Run`], and it hands what the scene writes to their [`Page`].

mod input;
mod media;
mod recording;
mod sharing;
mod visit;

use glam::UVec2;
use wasm_bindgen::prelude::*;
use web_sys::WebGl2RenderingContext;
use web_sys::js_sys::{Map, Uint8Array};

use crate::CountingAllocator;
use crate::audio::Mixer;
use crate::cues::trace;
use crate::diagnostic::{Diagnostic, Problem, divert_standard_error, render_all};
use crate::playback::{FrameInput, LogLine, Playback, StoredVariables, WalkingKeys};
use crate::render::{Gl, Renderer};
use crate::site::Manifest;
use crate::world::Effect;
use sharing::Sharing;
use visit::Visit;

#[global_allocator]
static ALLOCATOR: CountingAllocator<std::alloc::System> = CountingAllocator(std::alloc::System);

#[wasm_bindgen]
extern "C" {
    pub type Page;

    /// `header` is the first line of a new file.
    #[wasm_bindgen(method)]
    fn append(this: &Page, file: &str, line: &str, header: Option<String>);
    #[wasm_bindgen(method, js_name = addPicture)]
    fn add_picture(this: &Page, name: &str, png: Vec<u8>);
    #[wasm_bindgen(method, js_name = showCaption)]
    fn show_caption(this: &Page, text: &str);
    /// Adds lines to the recording, and to the trace.
    #[wasm_bindgen(method)]
    fn record(this: &Page, frame: f64, cues: &str, trace: &str);
    #[wasm_bindgen(method)]
    fn store(this: &Page, variables: &str);

    #[wasm_bindgen(js_namespace = console)]
    fn warn(text: &str);
    #[wasm_bindgen(js_namespace = console)]
    fn log(text: &str);
}

#[wasm_bindgen]
pub struct Run {
    playback: Playback,
    page: Page,
    /// `None` while the browser has taken the graphics card away.
    renderer: Option<Renderer>,
    /// The canvas, in physical pixels.
    pixels: UVec2,
    mixer: Mixer,
    pending: FrameInput,
    walking_keys: WalkingKeys,
    keeps_trace: bool,
    /// `None` if what is stored cannot be read. It is then left as it is.
    stored: Option<StoredVariables>,
    sharing: Option<Sharing>,
}

fn error_of(problem: Problem) -> JsError {
    JsError::new(&problem.to_string())
}

fn error_of_all(diagnostics: Vec<Diagnostic>) -> JsError {
    JsError::new(&render_all(diagnostics.iter().filter(|diagnostic| diagnostic.is_error())))
}

#[wasm_bindgen]
impl Run {
    /// `manifest` and `visit` are JSON. `files` holds bytes by their address.
    #[wasm_bindgen(constructor)]
    pub fn new(manifest: &str, visit: &str, files: &Map, page: Page) -> Result<Self, JsError> {
        /// WebAssembly has 4 GiB at most, and phones give less.
        const MEMORY_BYTES: u64 = 1 << 30;
        divert_standard_error(Some(|text| warn(anstream::adapter::strip_str(text).to_string().trim_end())));
        std::panic::set_hook(Box::new(|panic| warn(&panic.to_string())));
        let (mut manifest, visit): (Manifest, Visit) = (serde_json::from_str(manifest)?, serde_json::from_str(visit)?);
        visit.apply_to(&mut manifest);
        let bytes_at = |address: &str| Uint8Array::new(&files.get(&address.into())).to_vec();
        let mut plan = manifest.plan(|file| bytes_at(&file.address).into()).map_err(error_of_all)?;
        plan.setup.limits.lower_default_memory(MEMORY_BYTES);
        let mut playback = Playback::open(plan).map_err(error_of_all)?;
        let sharing = Sharing::join(&mut playback, &manifest, &visit).map_err(error_of)?;
        let stored = visit.stored_variables();
        let inputs = visit.zone().into_iter().chain(stored.iter().flat_map(StoredVariables::restored)).collect();
        page.record(0.0, &recording::head(&playback, &manifest), "");
        Ok(Self {
            playback,
            page,
            renderer: None,
            pixels: UVec2::ONE,
            mixer: Mixer::offline(),
            pending: FrameInput { inputs, ..FrameInput::default() },
            walking_keys: WalkingKeys::default(),
            keeps_trace: visit.keeps_trace,
            stored,
            sharing,
        })
    }

    /// Starts to draw with a new context. `None` stops the drawing.
    pub fn attach(&mut self, context: Option<WebGl2RenderingContext>) -> Result<(), JsError> {
        self.renderer = None;
        self.renderer = context.map(Gl::of_canvas).transpose().map_err(error_of)?.map(Renderer::in_real_time);
        Ok(())
    }

    /// Runs the frame that is due at this Unix time.
    pub fn step(&mut self, unix_time: f64) {
        let mut input = std::mem::take(&mut self.pending);
        input.inputs.splice(..0, self.playback.clock_input(unix_time, false));
        input.inputs.extend(self.sharing.iter_mut().flat_map(Sharing::take_events));
        input.media = self.playback.load_wanted_media();
        let frame = self.playback.frames_run;
        // The page gets this even with no lines, since it ends the recording at the latest frame.
        self.page.record(frame as f64, &recording::lines(frame, &input), "");
        self.playback.step(input, |_| {});
        self.dispatch();
        if self.playback.has_exited {
            self.playback.finish();
            self.dispatch();
        }
    }

    #[wasm_bindgen(js_name = hasExited)]
    pub fn has_exited(&self) -> bool {
        self.playback.has_exited
    }

    /// Shows the moment that lies `lag` frames before the latest. Returns what is wrong, if that fails.
    pub fn draw(&mut self, lag: Option<f32>) -> Option<String> {
        let renderer = self.renderer.as_mut()?;
        let drawn = renderer.draw(&self.playback.world, self.pixels, lag);
        renderer.show_in_window();
        renderer.take_warnings().iter().for_each(Diagnostic::print);
        drawn.err().map(|problem| format!("The scene cannot be shown: {}.", problem.message))
    }

    #[wasm_bindgen(js_name = lowerShadows)]
    pub fn lower_shadows(&mut self) {
        self.renderer.iter_mut().for_each(Renderer::lower_shadows);
    }
}

impl Run {
    /// Hands the latest frame's effects to the page, the hub and the renderer.
    fn dispatch(&mut self) {
        let (world, effects) = (&self.playback.world, &self.playback.effects);
        let (frame, mut lines) = (world.state().frame(), Vec::new());
        if self.keeps_trace && trace::write_all(frame, effects, &mut lines).is_ok() && !lines.is_empty() {
            self.page.record(frame as f64, "", &String::from_utf8_lossy(&lines));
        }
        self.sharing.iter_mut().for_each(|sharing| sharing.post(effects));
        self.renderer.iter_mut().for_each(|renderer| renderer.keep_up(world, self.pixels));
        for line in effects.iter().filter_map(LogLine::of) {
            self.page.append(&line.file.to_string_lossy(), line.text, line.header());
        }
        for effect in effects {
            match (effect, &mut self.renderer) {
                (Effect::Caption(text), _) => self.page.show_caption(text),
                (Effect::Console(node, text), _) => log(&format!("{}: {text}", node.label)),
                (Effect::Screenshot(name), Some(renderer)) => match renderer.picture(world, self.pixels, 1) {
                    Ok((picture, _)) => {
                        let mut png = Vec::new();
                        picture.write_png(&mut png).expect("writing to memory cannot fail");
                        self.page.add_picture(&name.to_string_lossy(), png);
                    }
                    Err(problem) => problem.about("a screenshot is lost").warning(None).print(),
                },
                _ => {}
            }
        }
        self.playback.print_diagnostics();
        self.persist();
    }

    fn persist(&mut self) {
        let Some(stored) = &mut self.stored else { return };
        if !stored.follow(&self.playback.world.state()).is_empty() {
            self.page.store(&serde_json::to_string(stored).expect("the keys are text"));
        }
    }
}
