//! The system's sound device, through miniaudio.

use std::sync::mpsc::Receiver;
use std::time::Duration;

use maudio::audio::sample_rate::SampleRate;
use maudio::backend::Backend;
use maudio::context::ContextBuilder;
use maudio::device::device_builder::{DeviceBuilder, DeviceBuilderOps};

use super::Mixer;
use crate::diagnostic::{Problem, Result};
use crate::world::Voice;

/// Long enough for the last sounds to fade and leave the device's buffer.
const DRAIN_TIME: Duration = Duration::from_millis(120);

/// Plays the voices of each frame until the sender of `end` is dropped.
pub fn play_until(end: &Receiver<()>, frames: Receiver<Vec<Voice>>) -> Result<()> {
    open_and_play(end, frames).map_err(|_| {
        Problem::new("there is no sound device, so the scene runs in silence")
            .hint("connect one and start again, or write the sound with `render -o out.wav`")
    })
}

fn open_and_play(end: &Receiver<()>, frames: Receiver<Vec<Voice>>) -> maudio::MaResult<()> {
    let _alsa = silence_alsa_errors();
    // miniaudio's default list ends in a null device, which would hide that there is no real one.
    let real = [Backend::Wasapi, Backend::CoreAudio, Backend::PulseAudio, Backend::Alsa, Backend::Jack];
    let context = ContextBuilder::new().preferred_backends(real).build()?;
    let mut mixer = Mixer::live();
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
    std::thread::sleep(DRAIN_TIME);
    Ok(())
}

/// ALSA prints a page of errors for each missing card. It stays quiet while the returned library is kept loaded.
fn silence_alsa_errors() -> Option<libloading::Library> {
    // ALSA passes a source location and printf arguments. The C calling convention lets a function ignore them.
    extern "C" fn say_nothing() {}
    // SAFETY: this is ALSA's documented call, which keeps a pointer to a function that is never unloaded.
    unsafe {
        let alsa = libloading::Library::new("libasound.so.2").ok()?;
        alsa.get::<unsafe extern "C" fn(extern "C" fn()) -> i32>(b"snd_lib_error_set_handler\0").ok()?(say_nothing);
        Some(alsa)
    }
}
