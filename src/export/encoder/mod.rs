//! A run as a picture, a film or a sound file. It is made in a folder beside its place and moved
//! there when it is whole, so a failure leaves whatever was there before.

mod gif;
mod mp4;
mod wav;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use glam::UVec2;
use tempfile::TempDir;

use super::still;
use crate::diagnostic::{Diagnostic, Problem, Result};
use crate::playback::{cannot_write, make_folder_of};
use crate::render::{Picture, Renderer, Work};
use crate::scene::PartKind;
use crate::value::FRAMES_PER_SECOND;
use crate::world::{State, World};

/// The output's name in the temporary folder.
const DRAFT_NAME: &str = "result";

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Png,
    Gif,
    Mp4,
    Wav,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "png" => Ok(Self::Png),
            "gif" => Ok(Self::Gif),
            "mp4" => Ok(Self::Mp4),
            "wav" => Ok(Self::Wav),
            _ => Err(Problem::new("its name must end in .png, .gif, .mp4 or .wav")),
        }
    }
}

enum VideoEncoder {
    Gif(gif::Gif),
    Mp4(mp4::Mp4),
}

impl VideoEncoder {
    fn add(&mut self, picture: Picture) -> io::Result<()> {
        match self {
            Self::Gif(gif) => gif.add(picture),
            Self::Mp4(mp4) => mp4.add(&picture),
        }
    }
}

/// Fields drop in order, so the folder outlives what writes into it.
pub struct Export {
    pub renderer: Option<Renderer>,
    /// The draw calls and uploads of the latest picture.
    pub work: Work,
    film: Option<VideoEncoder>,
    sound: Option<wav::Wav>,
    format: Format,
    path: PathBuf,
    /// A film keeps the size that it starts with.
    size: UVec2,
    pictures_per_second: u32,
    frames: u64,
    folder: TempDir,
}

/// A script may give a texture with an id a video that has sound.
fn may_be_heard(state: &State) -> bool {
    state.scene().has_sounds || state.parts(PartKind::Texture).any(|(_, live)| live.part.has_written_id())
}

impl Export {
    pub fn begin(path: &Path, world: &World, pictures_per_second: Option<u32>) -> Result<Self> {
        let (format, size, failed) =
            (Format::of(path)?, world.state().window_size(), |error| cannot_write(path, &error));
        let renderer = (format != Format::Wav).then(Renderer::without_a_display).transpose()?;
        let beside = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let folder = make_folder_of(path).and_then(|()| TempDir::with_prefix_in(".render-", beside)).map_err(failed)?;
        let pictures_per_second = match format {
            Format::Gif => gif::rate(pictures_per_second)?,
            _ => pictures_per_second.unwrap_or(FRAMES_PER_SECOND as u32),
        };
        let film = match format {
            Format::Gif => Some(VideoEncoder::Gif(
                gif::Gif::create(&folder.path().join(DRAFT_NAME), size, pictures_per_second).map_err(failed)?,
            )),
            Format::Mp4 => Some(VideoEncoder::Mp4(mp4::Mp4::start(folder.path(), size, pictures_per_second)?)),
            Format::Png | Format::Wav => None,
        };
        let sound_name = match format {
            Format::Wav => Some(DRAFT_NAME),
            _ => (format == Format::Mp4 && may_be_heard(&world.state())).then_some(mp4::SOUND),
        };
        let sound = sound_name.map(|name| wav::Wav::create(&folder.path().join(name))).transpose().map_err(failed)?;
        let (work, path) = (Work::default(), path.into());
        Ok(Self { renderer, work, film, sound, format, path, size, pictures_per_second, frames: 0, folder })
    }

    /// Adds the frame that has just run. A frame stands for the time before it, so the first adds no picture or sound.
    pub fn add_frame(&mut self, world: &World) -> Result<()> {
        let (frame, failed) = (self.frames, |error| cannot_write(&self.path, &error));
        self.frames += 1;
        self.sound.iter_mut().try_for_each(|sound| sound.add_frame(&world.state(), frame > 0)).map_err(failed)?;
        let due_by = |frame: u64| (frame * u64::from(self.pictures_per_second)).div_ceil(FRAMES_PER_SECOND as u64);
        if let (Some(film), Some(renderer)) = (&mut self.film, &mut self.renderer)
            && due_by(frame) > due_by(frame.saturating_sub(1))
        {
            let picture;
            (picture, self.work) = renderer.picture(world, self.size, 1)?;
            film.add(picture).map_err(failed)?;
            return Ok(());
        }
        self.pass_over_frame(world)
    }

    /// Takes a frame that is in no picture. It may still leave a trail in later ones.
    pub fn pass_over_frame(&mut self, world: &World) -> Result<()> {
        if let Some(renderer) = self.renderer.as_mut().filter(|_| Renderer::needs_every_frame(&world.state())) {
            renderer.draw(world, if self.film.is_some() { self.size } else { world.state().window_size() }, None)?;
        }
        Ok(())
    }

    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        self.renderer.as_mut().map(Renderer::take_warnings).unwrap_or_default()
    }

    pub fn finish(&mut self, world: &World) -> Result<()> {
        let (result, failed) = (self.folder.path().join(DRAFT_NAME), |error| cannot_write(&self.path, &error));
        let has_sound = self.sound.take().map(wav::Wav::finish).transpose().map_err(failed)?.is_some();
        if let Some(renderer) = self.renderer.as_mut().filter(|_| self.format == Format::Png || self.frames < 2) {
            let size = if self.film.is_some() { self.size } else { world.state().window_size() };
            let picture;
            (picture, self.work) = still(renderer, world, size)?;
            match &mut self.film {
                Some(film) => film.add(picture),
                None => File::create(&result).and_then(|file| picture.write_png(file)),
            }
            .map_err(failed)?;
        }
        match self.film.take() {
            Some(VideoEncoder::Gif(gif)) => gif.finish(),
            Some(VideoEncoder::Mp4(mp4)) => mp4.finish(has_sound, DRAFT_NAME),
            None => Ok(()),
        }
        .and_then(|()| std::fs::rename(&result, &self.path))
        .map_err(failed)
    }
}
