//! Pictures, films and sound files of a run: those that `render` makes, and a scene's own screenshots.

#[cfg(feature = "export")]
mod encoder;
mod output_folder;

use glam::UVec2;

use crate::diagnostic::Result;
use crate::render::{Picture, Renderer, Work};
use crate::scene::{Drawing, PartKind};
use crate::world::World;
#[cfg(feature = "export")]
pub use encoder::{Export, Format};
pub use output_folder::OutputFolder;

/// A picture with a longer side than this is not supersampled.
const MAX_SUPERSAMPLED_SIDE: u32 = 2048;

/// Draws the world at twice the size and scales it down, for smooth edges. Effects and VC's shaders may count in pixels, so a
/// scene with any is drawn as a window would draw it.
pub fn still(renderer: &mut Renderer, world: &World, size: UVec2) -> Result<(Picture, Work)> {
    let state = world.state();
    let is_plain = state.parts(PartKind::Effect).next().is_none()
        && !Renderer::needs_every_frame(&state)
        && state.scene().conventions.drawing == Drawing::Lit;
    renderer.picture(world, size, if is_plain && size.max_element() <= MAX_SUPERSAMPLED_SIDE { 2 } else { 1 })
}
