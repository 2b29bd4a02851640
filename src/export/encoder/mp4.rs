//! An MP4 film, through ffmpeg. ffmpeg runs in a temporary folder, and its arguments hold no text from the user.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use glam::UVec2;

use crate::diagnostic::{Problem, Result};
use crate::render::Picture;
use crate::source::describe_io;

pub const SOUND: &str = "sound.wav";
const PICTURES: &str = "pictures.mp4";
const LOG: &str = "ffmpeg.log";
/// Players want even sides, and take the colours of anything large to be Rec. 709's.
const ENCODING: &str = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709 -pix_fmt yuv420p \
    -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 -crf 17";

pub struct Mp4 {
    ffmpeg: Child,
    folder: PathBuf,
}

fn ffmpeg(folder: &Path, arguments: &str) -> io::Result<Child> {
    let mut command = Command::new("ffmpeg");
    command.current_dir(folder).args(["-nostdin", "-loglevel", "error"]).args(arguments.split_whitespace());
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(File::create(folder.join(LOG))?).spawn()
}

impl Mp4 {
    pub fn start(folder: &Path, size: UVec2, rate: u32) -> Result<Self> {
        let arguments =
            format!("-f rawvideo -pix_fmt rgb24 -s {}x{} -r {rate} -i - {ENCODING} {PICTURES}", size.x, size.y);
        let ffmpeg = ffmpeg(folder, &arguments).map_err(|error| {
            Problem::new(format!("an MP4 needs `ffmpeg`, which cannot be started: {}", describe_io(&error)))
                .hint("install it and put it on the PATH, or write a `.gif`")
        })?;
        Ok(Self { ffmpeg, folder: folder.into() })
    }

    pub fn add(&mut self, picture: &Picture) -> io::Result<()> {
        let written = self.ffmpeg.stdin.iter_mut().try_for_each(|input| input.write_all(&picture.rgb));
        // If ffmpeg has stopped reading, its log gives a better reason than the pipe's error.
        written.or_else(|error| self.wait().and(Err(error)))
    }

    fn wait(&mut self) -> io::Result<()> {
        if self.ffmpeg.wait()?.success() {
            return Ok(());
        }
        let log = std::fs::read_to_string(self.folder.join(LOG))?;
        Err(io::Error::other(format!("ffmpeg failed: {}", log.lines().next().unwrap_or("it gave no reason"))))
    }

    pub fn finish(mut self, has_sound: bool, name: &str) -> io::Result<()> {
        self.wait()?;
        let sound = if has_sound { format!("-i {SOUND} -c:a aac -b:a 256k") } else { String::new() };
        self.ffmpeg =
            ffmpeg(&self.folder, &format!("-i {PICTURES} {sound} -c:v copy -movflags +faststart -f mp4 {name}"))?;
        self.wait()
    }
}

impl Drop for Mp4 {
    fn drop(&mut self) {
        let _ = (self.ffmpeg.kill(), self.ffmpeg.wait());
    }
}
