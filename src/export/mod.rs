//! A run as a picture, a film or a sound file. It is made in a folder beside its place and moved
//! there when it is whole, so a failure leaves whatever was there before.

mod gif;
mod mp4;
mod output_folder;
mod wav;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use glam::UVec2;
use tempfile::TempDir;

use crate::diagnostic::{Diagnostic, Problem, Result};
use crate::playback::{cannot_write, make_folder_of};
use crate::render::{Picture, Renderer, Work};
use crate::value::FRAMES_PER_SECOND;
use crate::world::World;
pub use output_folder::OutputFolder;

/// Its name until it is whole.
const RESULT: &str = "result";
/// A still is drawn twice as large and made small again, unless it is very large already.
const LARGEST_REFINED: u32 = 2048;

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

enum Film {
    Gif(gif::Gif),
    Mp4(mp4::Mp4),
}

impl Film {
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
    /// What the latest picture took.
    pub work: Work,
    film: Option<Film>,
    sound: Option<wav::Wav>,
    format: Format,
    path: PathBuf,
    /// A film keeps the size that it starts with.
    size: UVec2,
    pictures_per_second: u32,
    frames: u64,
    folder: TempDir,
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
            Format::Gif => Some(Film::Gif(
                gif::Gif::create(&folder.path().join(RESULT), size, pictures_per_second).map_err(failed)?,
            )),
            Format::Mp4 => Some(Film::Mp4(mp4::Mp4::start(folder.path(), size, pictures_per_second)?)),
            Format::Png | Format::Wav => None,
        };
        let sound_name = match format {
            Format::Wav => Some(RESULT),
            _ => (format == Format::Mp4 && world.state().scene.has_sounds).then_some(mp4::SOUND),
        };
        let sound = sound_name.map(|name| wav::Wav::create(&folder.path().join(name))).transpose().map_err(failed)?;
        let (work, path) = (Work::default(), path.into());
        Ok(Self { renderer, work, film, sound, format, path, size, pictures_per_second, frames: 0, folder })
    }

    /// Takes in the frame that has just run, unless that is the first: each later one stands for the time up to it.
    pub fn add_frame(&mut self, world: &mut World) -> Result<()> {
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
        }
        Ok(())
    }

    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        self.renderer.as_mut().map(Renderer::take_warnings).unwrap_or_default()
    }

    pub fn finish(&mut self, world: &mut World) -> Result<()> {
        let (result, failed) = (self.folder.path().join(RESULT), |error| cannot_write(&self.path, &error));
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
            Some(Film::Gif(gif)) => gif.finish(),
            Some(Film::Mp4(mp4)) => mp4.finish(has_sound, RESULT),
            None => Ok(()),
        }
        .and_then(|()| std::fs::rename(&result, &self.path))
        .map_err(failed)
    }
}

fn still(renderer: &mut Renderer, world: &mut World, size: UVec2) -> Result<(Picture, Work)> {
    renderer.picture(world, size, if size.max_element() <= LARGEST_REFINED { 2 } else { 1 })
}
