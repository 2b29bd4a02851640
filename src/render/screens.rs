//! Several projectors in one window. Each camera is drawn once, and each screen takes its part of that picture.

use std::collections::BTreeMap;
use std::rc::Rc;

use glam::{Mat3, UVec2, Vec2};

use super::gl::{Format, Target};
use super::painter::Painter;
use super::programs::Builtin;
use super::scenery::Scenery;
use super::viewport::Viewport;
use crate::diagnostic::{Problem, Result, one_of, quoted};
use crate::scene::parts::screens::{Alignment, Rect, Screen};
use crate::value::Text;
use crate::world::State;

/// What a window makes of the scene's screens.
#[derive(Default)]
pub struct Layout {
    /// This screen fills the window.
    pub only: Option<Text>,
    /// For each screen that was adjusted in the window: the scene's alignment at that time, and the new one. The new
    /// one is ignored once the scene's has changed.
    pub adjusted: BTreeMap<Text, [Alignment; 2]>,
}

/// A screen as it is shown.
pub struct Placed {
    pub id: Text,
    pub screen: Screen,
    /// Its part of the window.
    pub area: Rect,
    /// Its alignment in the scene.
    pub written: Alignment,
}

impl Placed {
    /// The projection from its picture's unit square to the window's.
    pub fn to_window(&self) -> Mat3 {
        Mat3::from_scale_angle_translation(self.area.size, 0.0, self.area.corner) * self.screen.alignment.warp()
    }
}

impl Layout {
    /// Refuses a screen that the scene lacks.
    pub fn showing(only: Option<Text>, state: &State) -> Result<Self> {
        let ids: Vec<_> = state.screens().map(|(id, _)| id).collect();
        match only {
            Some(id) if !ids.contains(&id) => {
                let hint = if ids.is_empty() {
                    format!("add `<screen id={id:?}/>`")
                } else {
                    format!("give {}", one_of(&ids))
                };
                Err(Problem::new(format!("the scene has no screen {}", quoted(&id))).hint(hint))
            }
            _ => Ok(Self { only, ..Self::default() }),
        }
    }

    pub fn place(&self, state: &State) -> Vec<Placed> {
        let place = |(id, screen): (Text, &Screen)| {
            let (mut screen, written) = (screen.clone(), screen.alignment);
            screen.alignment =
                self.adjusted.get(&id).filter(|[from, _]| *from == written).map_or(written, |[_, to]| *to);
            Placed { id, area: if self.only.is_some() { Rect::WHOLE } else { screen.rect }, screen, written }
        };
        state.screens().filter(|(id, _)| self.only.as_ref().is_none_or(|only| only == id)).map(place).collect()
    }
}

/// One viewport for each viewpoint that a screen shows. `None` is the scene's own camera.
#[derive(Default)]
pub struct Projectors(Vec<(Option<Text>, Viewport)>);

impl Projectors {
    /// Draws the window's picture. `finish` makes a camera's picture ready to be shown; it is told whether that is the
    /// scene's own.
    pub fn draw(
        &mut self,
        screens: &[Placed],
        painter: &mut Painter,
        scenery: &Scenery,
        pixels: UVec2,
        mut finish: impl FnMut(&mut Painter, Rc<Target>, bool) -> Result<Rc<Target>>,
    ) -> Result<Rc<Target>> {
        self.0.retain(|(viewpoint, _)| screens.iter().any(|it| it.screen.viewpoint == *viewpoint));
        for Placed { screen, .. } in screens {
            if self.0.iter().all(|(viewpoint, _)| *viewpoint != screen.viewpoint) {
                self.0.push((screen.viewpoint.clone(), Viewport::new(&painter.gl, None)));
            }
        }
        let output = painter.pool.take(&painter.gl, pixels, Format::Bytes)?;
        output.clear();
        for (viewpoint, viewport) in &mut self.0 {
            let showing: Vec<_> = screens.iter().filter(|it| it.screen.viewpoint == *viewpoint).collect();
            let size = (pixels.as_vec2() * showing[0].area.size / showing[0].screen.crop().size).round().max(Vec2::ONE);
            let logical = size * scenery.state.window_size().y as f32 / size.y;
            viewport.projector = Some((viewpoint.clone(), logical.round().as_uvec2().max(UVec2::ONE)));
            viewport.draw(painter, scenery, size.as_uvec2())?;
            let Some(picture) = viewport.picture() else { continue };
            let picture = finish(painter, picture, viewpoint.is_none())?;
            for placed @ Placed { screen, .. } in showing {
                let ([x, y, z], Rect { corner, size }) =
                    (placed.to_window().inverse().to_cols_array_2d(), screen.crop());
                let crop = [corner.x, corner.y, size.x, size.y];
                let settings = [&x[..], &[1.0 / screen.gamma], &y, &[0.0], &z, &[0.0], &crop, &screen.alignment.blend];
                painter.pass_into(&output, Builtin::Screen, &[&picture.texture], &settings.concat());
            }
        }
        Ok(output)
    }
}
