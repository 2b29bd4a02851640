//! MIDI on Linux: a port of JACK or PipeWire, or else one of ALSA's raw devices, which are plain files.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::time::Instant;

use super::{POLL_INTERVAL, Port, WRITE_TIMEOUT, jack, not_found};
use crate::value::pattern::best_match;

/// ALSA's raw devices. Each has a name to show, which includes its path, and then that path alone.
fn raw_devices() -> Vec<(String, String)> {
    let device = |entry: fs::DirEntry| {
        let file = entry.file_name().into_string().ok()?;
        let (card, number) = file.strip_prefix("midiC")?.split_once('D')?;
        let about = fs::read_to_string(format!("/proc/asound/card{card}/midi{number}")).unwrap_or_default();
        Some((format!("{} (/dev/snd/{file})", about.lines().next().unwrap_or_default()), format!("/dev/snd/{file}")))
    };
    let mut found: Vec<_> = fs::read_dir("/dev/snd").into_iter().flatten().flatten().filter_map(device).collect();
    found.sort_by(|a, b| a.1.cmp(&b.1));
    found
}

pub fn names() -> Vec<String> {
    jack::names().into_iter().chain(raw_devices().into_iter().map(|(name, _)| name)).collect()
}

pub fn open(id: &str, name: &str) -> io::Result<Box<dyn Port>> {
    if name.starts_with(['/', '.']) {
        return open_raw(name);
    }
    let raw = || best_match(raw_devices(), name, |device| &device.0).map(|(_, path)| path);
    match jack::Connection::open(id, name) {
        Some(connection) if connection.has_peer() || name.is_empty() && raw().is_none() => Ok(Box::new(connection)),
        _ => open_raw(&raw().ok_or_else(not_found)?),
    }
}

struct Raw {
    /// A device may go only one way.
    input: Option<File>,
    output: Option<File>,
}

fn open_raw(path: &str) -> io::Result<Box<dyn Port>> {
    if !fs::metadata(path)?.file_type().is_char_device() {
        return Err(io::Error::other("its `port` is a file, and no device"));
    }
    let open = |reads: bool| {
        File::options().read(reads).write(!reads).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)
    };
    match (open(true), open(false)) {
        (Err(error), Err(_)) => Err(error),
        (input, output) => Ok(Box::new(Raw { input: input.ok(), output: output.ok() })),
    }
}

impl Port for Raw {
    fn read(&mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        let mut buffer = [0; 1024];
        match self.input.as_mut().map(|file| file.read(&mut buffer)) {
            Some(Ok(0)) => return Err(not_found()),
            Some(Ok(length)) => bytes.extend(&buffer[..length]),
            Some(Err(error)) if error.kind() != ErrorKind::WouldBlock => return Err(error),
            _ => {}
        }
        Ok(())
    }

    fn write(&mut self, mut message: &[u8]) -> io::Result<()> {
        let start = Instant::now();
        while let Some(file) = self.output.as_mut().filter(|_| !message.is_empty()) {
            match file.write(message) {
                Ok(length) => message = &message[length..],
                Err(error) if error.kind() != ErrorKind::WouldBlock || start.elapsed() > WRITE_TIMEOUT => {
                    return Err(error);
                }
                Err(_) => std::thread::sleep(POLL_INTERVAL),
            }
        }
        Ok(())
    }
}
