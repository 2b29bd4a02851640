//! The window: turns its events into inputs, in logical pixels, and draws after each batch of frames.

mod aligner;
mod banners;
mod cadence;
mod inspector;
mod keyboard;
mod keys;
mod kiosk;
mod knob;
mod opening;
mod platform;
mod typing;

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use egui_miniquad::EguiMq;
use glam::{UVec2, Vec2};
use miniquad::{EventHandler, KeyCode, KeyMods, MouseButton, RenderingBackend, window};

use super::write_errors::warn_of_write;
use super::{LiveRun, Placement, WindowOptions, rescuing};
use crate::playback::WalkingKeys;
use crate::render::Renderer;
use crate::value::{Input, Modifiers};
use aligner::Aligner;
use cadence::Cadence;
use inspector::Inspector;
use keyboard::Keyboard;
use kiosk::Kiosk;
pub use opening::run_in_window;
pub use platform::Desktop;
use platform::{Clipboard, Composer, InputKind, WindowSystem};

struct Window {
    run: LiveRun,
    desktop: Desktop,
    gl: Box<dyn RenderingBackend>,
    renderer: Renderer,
    gui: EguiMq,
    inspector: Inspector,
    aligner: Aligner,
    modifiers: Modifiers,
    /// A size requested from the window system, and when. It is cleared on the answer or after half a second.
    awaited_size: Option<(UVec2, Instant)>,
    asked_size: UVec2,
    walking_keys: WalkingKeys,
    keyboard: Keyboard,
    character_of_next_key: Option<char>,
    composer: Composer,
    clipboard: Clipboard,
    kiosk: Option<Kiosk>,
    cadence: Cadence,
    /// When the latest picture began to be drawn.
    drawing_since: Option<Instant>,
    stats_path: Option<PathBuf>,
    has_failed_to_draw: bool,
}

fn logical_size() -> UVec2 {
    (Vec2::from(window::screen_size()) / window::dpi_scale()).round().as_uvec2().max(UVec2::ONE)
}

impl Window {
    /// It takes the run only after all that can fail.
    fn new(
        take_run: impl FnOnce() -> LiveRun,
        desktop: Desktop,
        mut renderer: Renderer,
        options: WindowOptions,
    ) -> Self {
        let mut gl = window::new_rendering_backend();
        let gui = EguiMq::new(&mut *gl);
        let (inspector, modifiers, walking_keys) = Default::default();
        let cadence = Cadence::new(options.refresh.or_else(|| desktop.refresh_rate()));
        renderer.layout = options.layout;
        let aligner = Aligner::open(&options.store, &mut renderer.layout);
        let mut window = Self {
            aligner,
            run: LiveRun { frames_per_picture: Some(cadence.frames_per_picture()), ..take_run() },
            keyboard: Keyboard::new(desktop.system == WindowSystem::X11),
            character_of_next_key: None,
            composer: Composer::default(),
            clipboard: Clipboard::of(desktop.system),
            kiosk: options.is_kiosk.then(Kiosk::default),
            desktop,
            gl,
            renderer,
            gui,
            inspector,
            modifiers,
            awaited_size: None,
            asked_size: UVec2::ZERO,
            walking_keys,
            cadence,
            drawing_since: None,
            stats_path: options.stats,
            has_failed_to_draw: false,
        };
        window.fit_to_the_scene();
        window
    }

    /// The scene's logical size, or under `--screen` that screen's part of it.
    fn wanted_size(&self) -> UVec2 {
        let (state, layout) = (self.run.playback.world.state(), &self.renderer.layout);
        let whole = state.window_size();
        let only = if layout.only.is_some() { layout.place(&state).into_iter().next() } else { None };
        only.map_or(whole, |only| (whole.as_vec2() * only.screen.rect.size).round().as_uvec2().max(UVec2::ONE))
    }

    /// Resizes the window to the scene's logical size. X11 and Windows open it in physical pixels, and cues can change it.
    fn fit_to_the_scene(&mut self) {
        let wanted = self.wanted_size();
        let is_free = self.desktop.placement == Placement::Window;
        if std::mem::replace(&mut self.asked_size, wanted) != wanted && wanted != logical_size() && is_free {
            let asked = self.desktop.system.size_to_ask(wanted, window::dpi_scale());
            window::set_window_size(asked.x, asked.y);
            self.awaited_size = Some((wanted, Instant::now()));
        }
    }

    fn tell_the_scene_its_size(&mut self) {
        let known = self.run.playback.world.state().window_size();
        // On Windows a minimized window measures one pixel.
        let size = Some(logical_size()).filter(|size| *size != UVec2::ONE).unwrap_or(known);
        self.awaited_size.take_if(|(awaited, since)| *awaited == size || since.elapsed().as_secs_f32() > 0.5);
        let pending = &mut self.run.pending;
        if self.awaited_size.is_none() && (size != known || pending.restarts) {
            pending.resize(size);
        }
    }

    fn push(&mut self, input: Input) {
        self.run.pending.push(input);
    }

    fn push_stamped(&mut self, time: Instant, inputs: impl IntoIterator<Item = Input>) {
        for input in inputs {
            self.run.pending.inputs.extend([self.run.pacer.stamp(time), input]);
        }
    }

    fn is_pointer_on_gui(&self) -> bool {
        self.aligner.is_open || self.inspector.is_open && self.gui.egui_ctx().wants_pointer_input()
    }

    fn has_tools_open(&self) -> bool {
        self.inspector.is_open || self.aligner.is_open
    }

    fn run_frames(&mut self) {
        self.desktop.begin_frame();
        if self.drawing_since.take().is_some_and(|since| self.cadence.count_picture(Instant::now(), since.elapsed())) {
            self.renderer.lower_shadows();
        }
        if self.run.is_over() {
            self.quit();
        }
        if self.run.playback.has_cues_left() || self.run.leader.is_some() && self.renderer.layout.only.is_none() {
            self.fit_to_the_scene();
        } else if self.renderer.layout.only.is_none() {
            // A window that shows one screen is only a part of the scene's.
            self.tell_the_scene_its_size();
        }
        self.run.advance(self.cadence.next_deadline(), |run| take_pictures(run, &mut self.renderer));
    }

    fn draw_picture(&mut self) {
        self.drawing_since = Some(Instant::now());
        let lag = (self.cadence.blends_frames() && self.run.leader.is_none()).then(|| self.run.pacer.lag());
        self.inspector.update_preview(&self.run);
        let world = inspector::shown_world(&self.inspector.preview, &self.run.playback.world);
        let drawn = self.renderer.draw(world, physical_size(), lag);
        if let (false, Err(problem)) = (std::mem::replace(&mut self.has_failed_to_draw, drawn.is_err()), drawn) {
            problem.warning(None).print();
        }
        self.renderer.show_in_window();
        self.renderer.take_warnings().iter().for_each(|warning| warning.print());
        let errors = self.kiosk.is_none().then(|| banners::errors(&self.run.activity, self.renderer.shader_errors()));
        let (errors, caption) = (errors.flatten(), self.run.activity.caption().map(str::to_owned));
        let has_gui = self.has_tools_open() || errors.is_some() || caption.is_some();
        if has_gui {
            // egui-miniquad tells egui of the display's density only when that changes.
            self.gui.egui_ctx().set_pixels_per_point(window::dpi_scale());
            self.gui.run(&mut *self.gl, |_, context| {
                if self.inspector.is_open {
                    self.inspector.show(context, &mut self.run);
                }
                if self.aligner.is_open {
                    self.aligner.show(context, &mut self.renderer.layout, &self.run.playback.world.state());
                }
                banners::show(context, caption.as_deref(), errors.as_ref());
            });
            self.gui.draw(&mut *self.gl);
        }
        self.kiosk.iter_mut().for_each(|kiosk| kiosk.show_or_hide_pointer(has_gui));
        self.gl.commit_frame();
    }

    fn write_stats(&self) {
        let Some(path) = &self.stats_path else { return };
        let mut stats = self.cadence.to_json();
        stats["shadow_steps_down"] = self.renderer.shadow_savings().into();
        let text = format!("{stats:#}\n");
        let written =
            if path == "-" { std::io::stdout().write_all(text.as_bytes()) } else { std::fs::write(path, text) };
        written.unwrap_or_else(|error| warn_of_write(path, &error, "choose another `--stats`"));
    }

    fn quit(&mut self) -> ! {
        // The last frame may take a screenshot.
        self.desktop.make_current();
        let finish = |run: &mut LiveRun| run.finish(|run| take_pictures(run, &mut self.renderer));
        let has_succeeded = rescuing(&mut self.run, |run| run, finish);
        self.inspector.finish();
        self.write_stats();
        std::process::exit(i32::from(!has_succeeded))
    }
}

/// Only a panic drops the window. miniquad panics when it loses a Wayland compositor.
impl Drop for Window {
    fn drop(&mut self) {
        self.run.close_outputs();
    }
}

/// The logical size is rounded, so the ratio of the two sizes is more exact than the DPI scale.
fn logical_pixel(x: f32, y: f32) -> Vec2 {
    Vec2::new(x, y) * logical_size().as_vec2() / Vec2::from(window::screen_size()).max(Vec2::ONE)
}

fn physical_size() -> UVec2 {
    Vec2::from(window::screen_size()).as_uvec2().max(UVec2::ONE)
}

fn take_pictures(run: &mut LiveRun, renderer: &mut Renderer) {
    renderer.keep_up(&run.playback.world, physical_size());
    run.output.take_screenshots(&run.playback.world, Some((renderer, physical_size())));
}

impl EventHandler for Window {
    fn update(&mut self) {
        rescuing(self, |window| &mut window.run, Self::run_frames);
    }

    fn draw(&mut self) {
        rescuing(self, |window| &mut window.run, Self::draw_picture);
    }

    fn mouse_motion_event(&mut self, x: f32, y: f32) {
        self.kiosk.iter_mut().for_each(Kiosk::note_motion);
        if self.has_tools_open() {
            self.gui.mouse_motion_event(x, y);
        }
        self.push(if self.is_pointer_on_gui() { Input::Leave } else { Input::Move(logical_pixel(x, y)) });
    }

    fn mouse_enter_event(&mut self, _: MouseButton, x: f32, y: f32) {
        self.mouse_motion_event(x, y);
    }

    fn mouse_leave_event(&mut self) {
        self.push(Input::Leave);
    }

    fn mouse_wheel_event(&mut self, x: f32, y: f32) {
        let [x, y] = [x, y].map(|scrolled| self.desktop.system.notches(scrolled));
        if self.is_pointer_on_gui() {
            self.gui.mouse_wheel_event(x * 40.0, y * 40.0);
        } else if y != 0.0 {
            self.push(Input::Wheel(y));
        }
    }

    fn mouse_button_down_event(&mut self, button: MouseButton, x: f32, y: f32) {
        let time = InputKind::Press.take_time();
        self.mouse_motion_event(x, y);
        if self.has_tools_open() {
            self.gui.mouse_button_down_event(button, x, y);
        }
        if let Some(button) = keys::button_of(button).filter(|_| !self.is_pointer_on_gui()) {
            self.inspector.select_at(&self.run, logical_pixel(x, y));
            self.push_stamped(time, [Input::Press(button)]);
        }
    }

    fn mouse_button_up_event(&mut self, button: MouseButton, x: f32, y: f32) {
        if self.has_tools_open() {
            self.gui.mouse_button_up_event(button, x, y);
        }
        self.push_stamped(InputKind::Release.take_time(), keys::button_of(button).map(Input::Release));
    }

    fn char_event(&mut self, character: char, held: KeyMods, _: bool) {
        self.take_character(character, held);
    }

    fn key_down_event(&mut self, key: KeyCode, before: KeyMods, is_repeat: bool) {
        self.take_key_down(key, before, is_repeat);
    }

    fn key_up_event(&mut self, key: KeyCode, before: KeyMods) {
        self.take_key_up(key, before);
    }

    /// This is how miniquad reports that focus is lost.
    fn window_minimized_event(&mut self) {
        self.modifiers = Modifiers::default();
        self.walking_keys = WalkingKeys::default();
        self.keyboard.forget();
        self.push(Input::Blur);
    }

    fn quit_requested_event(&mut self) {
        match self.kiosk {
            Some(_) => window::cancel_quit(),
            None => self.quit(),
        }
    }
}
