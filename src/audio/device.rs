//! The sound device, on a thread of its own. Without one the scene runs on, with one note.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use maudio::audio::sample_rate::SampleRate;
use maudio::backend::Backend;
use maudio::context::ContextBuilder;
use maudio::device::device_builder::{DeviceBuilder, DeviceBuilderOps};

use super::Mixer;
use crate::diagnostic::Problem;
use crate::world::Voice;

/// Frames that may wait for the device. Each says all that plays, so losing one loses little.
const MOST_WAITING: usize = 8;
/// Long enough for the last sounds to fade and leave the device's buffer.
const LAST_WORDS: Duration = Duration::from_millis(120);
const LONGEST_GOODBYE: Duration = Duration::from_secs(1);

pub struct Speakers {
    frames: SyncSender<Vec<Voice>>,
    /// Dropping this tells the thread to end.
    running: mpsc::Sender<()>,
    thread: std::thread::JoinHandle<()>,
}

impl Speakers {
    /// Returns at once, though the device may take a while.
    pub fn open() -> Self {
        let ((frames, arriving), (running, end)) = (mpsc::sync_channel(MOST_WAITING), mpsc::channel());
        let thread = std::thread::spawn(move || {
            if play_until(&end, arriving).is_err() {
                let problem = Problem::new("there is no sound device, so the scene runs in silence");
                problem
                    .hint("connect one and start again, or write the sound with `render -o out.wav`")
                    .warning(None)
                    .print();
            }
        });
        Self { frames, running, thread }
    }

    pub fn play(&self, voices: Vec<Voice>) {
        let _ = self.frames.try_send(voices);
    }

    pub fn close(self) {
        self.play(Vec::new());
        drop(self.running);
        // A driver that hangs must not keep the show from ending.
        let start = Instant::now();
        while !self.thread.is_finished() && start.elapsed() < LONGEST_GOODBYE {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

fn play_until(end: &Receiver<()>, frames: Receiver<Vec<Voice>>) -> maudio::MaResult<()> {
    let _alsa = hush_alsa();
    // The library's own list ends in a device that plays nothing and says nothing.
    let real = [Backend::Wasapi, Backend::CoreAudio, Backend::PulseAudio, Backend::Alsa, Backend::Jack];
    let context = ContextBuilder::new().preferred_backends(real).build()?;
    let mut mixer = Mixer::default();
    let mut device = DeviceBuilder::playback()
        .f32()
        .context(&context)
        .playback_channels(2)
        .sample_rate(SampleRate::Sr48000)
        .with_callback(move |_, out| {
            frames.try_iter().for_each(|voices| mixer.follow(voices));
            mixer.mix(out.as_chunks_mut().0);
        })?;
    device.device_start()?;
    let _ = end.recv();
    std::thread::sleep(LAST_WORDS);
    Ok(())
}

/// ALSA would print a page about each card that is not there. It stays quiet while the result is kept.
fn hush_alsa() -> Option<libloading::Library> {
    // It is called with a place, a format and that format's arguments, which a C function is free to ignore.
    extern "C" fn say_nothing() {}
    // SAFETY: this is ALSA's documented call, which keeps a pointer to a function that is never unloaded.
    unsafe {
        let alsa = libloading::Library::new("libasound.so.2").ok()?;
        alsa.get::<unsafe extern "C" fn(extern "C" fn()) -> i32>(b"snd_lib_error_set_handler\0").ok()?(say_nothing);
        Some(alsa)
    }
}
