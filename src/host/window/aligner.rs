//! Handles for the corners and soft edges of screens. What is dragged belongs to this machine's projectors, so it is kept
//! in the store and is no input of the scene.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use egui::{Color32, Context, Id, Pos2};
use glam::{Mat3, Vec2};
use serde::{Deserialize, Serialize};

use super::knob::knob;
use crate::diagnostic::{Problem, Result};
use crate::host::write_errors::warn_of_write;
use crate::playback::replace_whole;
use crate::render::{Layout, Placed};
use crate::scene::parts::screens::Alignment;
use crate::source::{decode, describe_io};
use crate::value::Text;
use crate::world::State;

const FILE_NAME: &str = "screens.json";
const VERSION: u32 = 1;
/// A handle stands this far inside its picture, so that two screens that touch have handles apart.
const INSET: f32 = 0.04;
const CORNERS: [Vec2; 4] = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y];

#[derive(Serialize, Deserialize)]
struct File {
    version: u32,
    /// Each screen's alignment in the scene, and as it was dragged.
    screens: BTreeMap<Text, [Alignment; 2]>,
}

pub struct Aligner {
    pub is_open: bool,
    path: PathBuf,
}

fn read(path: &Path) -> Result<BTreeMap<Text, [Alignment; 2]>> {
    let unreadable = |reason: String| {
        Problem::new(format!("cannot read `{}`: {reason}", path.display()))
            .hint("mend or remove it; until then, the scene's own corners hold")
    };
    let text = match std::fs::read(path) {
        Ok(bytes) => decode(&bytes),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(BTreeMap::new()),
        Err(error) => return Err(unreadable(describe_io(&error))),
    };
    let file: File = serde_json::from_str(&text).map_err(|error| unreadable(error.to_string()))?;
    file.screens
        .values()
        .try_for_each(|[_, dragged]| dragged.check().map(drop))
        .map_err(|it| unreadable(it.message.clone()))?;
    (file.version == VERSION).then_some(file.screens).ok_or_else(|| unreadable("a later choreograph wrote it".into()))
}

impl Aligner {
    /// Gives the layout what has been dragged in earlier runs.
    pub fn open(store: &Path, layout: &mut Layout) -> Self {
        let path = store.join(FILE_NAME);
        layout.adjusted = read(&path).map_err(|problem| problem.warning(None).print()).unwrap_or_default();
        Self { is_open: false, path }
    }

    pub fn show(&self, context: &Context, layout: &mut Layout, state: &State) {
        let window = Vec2::from(<[f32; 2]>::from(context.screen_rect().size()));
        for placed in layout.place(state) {
            let (to_points, mut alignment) = (Mat3::from_scale(window) * placed.to_window(), placed.screen.alignment);
            let (at, mut is_let_go) = (|place| project(to_points, place), false);
            let mut drag = |number: usize, place: Vec2, color| {
                let (moved, has_stopped) = handle(context, Id::new((&placed.id, number)), at(place), color);
                is_let_go |= has_stopped;
                moved
            };
            for (number, corner) in CORNERS.into_iter().enumerate() {
                alignment.corners[number] += drag(number, corner.lerp(Vec2::splat(0.5), 2.0 * INSET), Color32::YELLOW)
                    / (window * placed.area.size);
            }
            for (side, inwards) in [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y].into_iter().enumerate() {
                let place = 0.5 + inwards * (alignment.blend[side] + INSET - 0.5);
                let moved = drag(CORNERS.len() + side, place, Color32::CYAN);
                if moved != Vec2::ZERO {
                    let shift = (project(to_points.inverse(), at(place) + moved) - place).dot(inwards);
                    alignment.blend[side] = (alignment.blend[side] + shift).clamp(0.0, 0.5);
                }
            }
            draw_grid(context, at, &placed);
            if alignment != placed.screen.alignment && alignment.check().is_ok() {
                layout.adjusted.insert(placed.id.clone(), [placed.written, alignment]);
            }
            layout
                .adjusted
                .get(&placed.id)
                .filter(|_| is_let_go)
                .into_iter()
                .for_each(|both| self.save(&placed.id, *both));
        }
    }

    /// Another run may have saved other screens to the same file.
    fn save(&self, id: &Text, both: [Alignment; 2]) {
        let Ok(mut screens) = read(&self.path).map_err(|problem| problem.warning(None).print()) else { return };
        screens.insert(id.clone(), both);
        let text = format!("{:#}\n", serde_json::json!(File { version: VERSION, screens }));
        let saved = replace_whole(&self.path, &self.path.with_extension("new"), |file| file.write_all(text.as_bytes()));
        saved.unwrap_or_else(|error| warn_of_write(&self.path, &error, "the alignment lasts only for this run"));
    }
}

fn project(projection: Mat3, place: Vec2) -> Vec2 {
    let projected = projection * place.extend(1.0);
    projected.truncate() / projected.z
}

/// Returns how far the handle has been dragged, and whether it has been let go.
fn handle(context: &Context, id: Id, at: Vec2, color: Color32) -> (Vec2, bool) {
    let response = knob(context, id, at, color);
    // In the frame of the press, the pointer may also have moved before it.
    let since_press = context.input(|input| Some(input.pointer.latest_pos()? - input.pointer.press_origin()?));
    let moved = since_press.filter(|_| response.drag_started()).unwrap_or(response.drag_delta());
    // Shift moves it finely.
    let pace = if context.input(|input| input.modifiers.shift) { 0.1 } else { 1.0 };
    (Vec2::new(moved.x, moved.y) * pace, response.drag_stopped())
}

/// The lines are those of the whole picture, so they coincide where two screens overlap.
fn draw_grid(context: &Context, at: impl Fn(Vec2) -> Vec2, placed: &Placed) {
    const LINES: u32 = 16;
    let (painter, crop) = (context.layer_painter(egui::LayerId::background()), placed.screen.crop());
    let line =
        |ends: [Vec2; 2]| painter.line_segment(ends.map(|end| Pos2::from(at(end).to_array())), (1.0, Color32::WHITE));
    let inner = (1..LINES).map(|number| (number as f32 / LINES as f32 - crop.corner) / crop.size);
    for Vec2 { x, y } in inner.chain([Vec2::ZERO, Vec2::ONE]) {
        (0.0..=1.0).contains(&x).then(|| line([Vec2::new(x, 0.0), Vec2::new(x, 1.0)]));
        (0.0..=1.0).contains(&y).then(|| line([Vec2::new(0.0, y), Vec2::new(1.0, y)]));
    }
}
