//! Opens the window. If that fails, the process ends with the cause.

use std::cell::Cell;
use std::panic::PanicHookInfo;

use miniquad::conf::{Conf, Platform};

use super::Window;
use super::platform::{DRIVER_HINT, Desktop, explain};
use crate::diagnostic::Problem;
use crate::host::{LiveRun, Placement, WindowOptions};
use crate::render::{Gl, Renderer};

thread_local! {
    /// Holds the run until its window is open, so that a failure inside miniquad can still close it.
    static WAITING: Cell<Option<LiveRun>> = const { Cell::new(None) };
}

/// Ends the process when the run is over, since on macOS the event loop never returns.
pub fn run_in_window(run: LiveRun, mut desktop: Desktop, options: WindowOptions) -> ! {
    let size = run.playback.world.state().window_size();
    let mut conf = Conf {
        window_title: title(&run),
        window_width: size.x as i32,
        window_height: size.y as i32,
        high_dpi: true,
        fullscreen: desktop.placement != Placement::Window,
        // The renderer multisamples in a target of its own. miniquad's default of 1 makes EGL and WGL ask for a
        // multisampled window, which a driver may refuse.
        sample_count: 0,
        icon: None,
        platform: Platform { linux_wm_class: "choreograph", ..Platform::default() },
        ..Conf::default()
    };
    desktop.configure(&mut conf);
    WAITING.set(Some(run));
    // miniquad reports a failed start by a panic. Some come inside the system's callbacks, where none can be caught.
    let usual_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| match WAITING.try_with(Cell::take) {
        Ok(Some(run)) => give_up(run, cause_of(panic)),
        _ => usual_hook(panic),
    }));
    miniquad::start(conf, move || {
        let waiting = || WAITING.take().expect("miniquad opens one window");
        // SAFETY: miniquad has made the window's context current on this thread, which is the only one to draw.
        let gl = unsafe {
            desktop.adopt_window();
            Gl::of_window()
        };
        let renderer = Renderer::in_real_time(gl.unwrap_or_else(|problem| give_up(waiting(), problem)));
        Box::new(Window::new(waiting, desktop, renderer, options))
    });
    unreachable!("the window ends the process before its event loop ends")
}

fn cause_of(panic: &PanicHookInfo) -> Problem {
    let message = panic.payload_as_str().unwrap_or("no cause was given");
    Problem::new(explain(message, panic.location().map_or("", |place| place.file()))).hint(DRIVER_HINT)
}

fn give_up(run: LiveRun, problem: Problem) -> ! {
    drop(run);
    problem.about("cannot open a window").error(None).print();
    std::process::exit(1)
}

fn title(run: &LiveRun) -> String {
    let file =
        run.playback.setup().files.last().and_then(|file| file.file_name()).unwrap_or_default().to_string_lossy();
    match run.playback.world.state().scene().title() {
        Some(own) => format!("{own} - {file}"),
        None => format!("{file} - choreograph"),
    }
}
