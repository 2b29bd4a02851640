//! The strip along the bottom of the window, on which the past can be reached.

use std::ops::{Range, RangeInclusive};

use egui::{Align2, Button, Color32, FontId, Rect, Sense, Ui, pos2, vec2};

use crate::cues::trace::Entry;
use crate::host::LiveRun;
use crate::playback::history::{MarkKind, Marks};
use crate::value::FRAMES_PER_SECOND;

const COLORS: [Color32; 3] = [Color32::from_rgb(110, 170, 255), Color32::GOLD, Color32::from_rgb(110, 220, 120)];
const LANE_HEIGHT: f32 = 9.0;
/// A pointer within this many pixels of a mark is on it.
const MARK_REACH: f32 = 3.0;

pub fn go_to(run: &mut LiveRun, frame: u64) {
    (run.timeline.wanted, run.pacer.is_paused) = (Some(frame), true);
}

/// Returns whether "Save as test" has been clicked.
pub fn show(ui: &mut Ui, run: &mut LiveRun) -> bool {
    let (frames, shown) = match run.reachable_frames() {
        Ok(frames) => (frames, run.playback.world.state().frame()),
        Err(reason) => {
            ui.weak(reason);
            return false;
        }
    };
    let saves_test = ui.horizontal_wrapped(|ui| buttons(ui, run, &frames, shown)).inner;
    let picked = run.playback.history().and_then(|history| strip(ui, &history.marks, frames, shown));
    picked.into_iter().for_each(|frame| go_to(run, frame));
    saves_test
}

fn buttons(ui: &mut Ui, run: &mut LiveRun, frames: &RangeInclusive<u64>, shown: u64) -> bool {
    let (first, last) = (*frames.start(), *frames.end());
    let nearest_mark = |within: Range<u64>, is_back: bool| {
        let marks = &run.playback.history()?.marks;
        let ends = MarkKind::ALL.map(|kind| marks.within(kind, within.clone())).into_iter();
        let ends = ends.filter_map(|mut all| if is_back { all.next_back() } else { all.next() }).map(|mark| mark.0);
        ends.min_by_key(|frame| frame.abs_diff(shown))
    };
    let moves = [
        ("⏮", "To the earliest frame", Some(first)),
        ("⏪", "To the mark before", nearest_mark(first..shown, true)),
        ("◀", "One frame back", shown.checked_sub(1).filter(|frame| *frame >= first)),
        ("▶", "One frame on", Some(last.min(shown + 1))),
        ("⏩", "To the next mark", nearest_mark(shown + 1..last + 1, false)),
        ("⏭", "To the present", Some(last)),
    ];
    for (symbol, help, goal) in moves {
        let goal = goal.filter(|goal| *goal != shown);
        if ui.add_enabled(goal.is_some(), Button::new(symbol)).on_hover_text(help).clicked() {
            goal.into_iter().for_each(|frame| go_to(run, frame));
        }
    }
    let is_past = shown < last;
    let replay = ui.add_enabled(is_past && run.pacer.is_paused, Button::new("Replay"));
    run.pacer.is_paused &= !replay.on_hover_text("Plays the recorded inputs on, up to the present").clicked();
    let go_on = ui.add_enabled(is_past && !run.playback.has_cues_left(), Button::new("Go on from here"));
    if go_on.on_hover_text("Drops all that came later, and takes live input again").clicked() {
        run.go_on_from_here();
    }
    let help = "Writes the inputs up to this frame, and the values whose names you have clicked, as a cue file";
    let saves_test = ui.button("Save as test").on_hover_text(help).clicked();
    if is_past {
        let ago = (last - shown) as f64 / FRAMES_PER_SECOND;
        ui.colored_label(Color32::LIGHT_RED, format!("{ago:.2} s in the past: nothing is sent, logged or stored"));
    }
    saves_test
}

/// Where frames lie on the strip.
struct Scale {
    rect: Rect,
    frames: RangeInclusive<u64>,
}

impl Scale {
    fn length(&self) -> f64 {
        (self.frames.end() - self.frames.start()).max(1) as f64
    }

    fn x_of(&self, frame: u64) -> f32 {
        self.rect.left()
            + self.rect.width() * (frame.saturating_sub(*self.frames.start()) as f64 / self.length()) as f32
    }

    fn frame_at(&self, x: f32) -> u64 {
        let share = f64::from((x - self.rect.left()) / self.rect.width());
        (self.frames.start() + (share * self.length()).round() as u64).min(*self.frames.end())
    }

    fn frames_near(&self, x: f32, reach: f32) -> Range<u64> {
        self.frame_at(x - reach)..self.frame_at(x + reach) + 1
    }

    fn lane(&self, kind: MarkKind) -> RangeInclusive<f32> {
        let top = self.rect.top() + LANE_HEIGHT * f32::from(kind as u8);
        top + 1.0..=top + LANE_HEIGHT - 1.0
    }
}

/// Returns the frame that has been clicked or dragged to. A click on a mark goes exactly there, and the wheel
/// goes one frame at a time.
fn strip(ui: &mut Ui, marks: &Marks, frames: RangeInclusive<u64>, shown: u64) -> Option<u64> {
    let size = vec2(ui.available_width(), LANE_HEIGHT * 3.0 + 14.0);
    let (response, painter) = ui.allocate_painter(size, Sense::click_and_drag());
    let scale = Scale { rect: response.rect.shrink2(vec2(4.0, 0.0)), frames };
    painter.rect_filled(response.rect, 3.0, ui.visuals().extreme_bg_color);
    for (kind, color) in MarkKind::ALL.into_iter().zip(COLORS) {
        // One mark is drawn for each pixel at most, however many there are.
        let mut from = *scale.frames.start();
        while let Some((frame, _)) = marks.within(kind, from..u64::MAX).next() {
            painter.vline(scale.x_of(*frame), scale.lane(kind), (2.0_f32, color));
            from = scale.frame_at(scale.x_of(*frame) + 1.0).max(frame + 1);
        }
    }
    for (frame, corner) in [(*scale.frames.start(), Align2::LEFT_BOTTOM), (*scale.frames.end(), Align2::RIGHT_BOTTOM)] {
        let (at, seconds) = (corner.pos_in_rect(&scale.rect.shrink2(vec2(4.0, 1.0))), frame as f64 / FRAMES_PER_SECOND);
        painter.text(at, corner, format!("{seconds:.1} s"), FontId::monospace(10.0), ui.visuals().weak_text_color());
    }
    let [top, bottom] = [scale.rect.top(), scale.rect.bottom()].map(|y| pos2(scale.x_of(shown), y));
    painter.line_segment([top, bottom], (2.0_f32, Color32::WHITE));

    let pointer = response.interact_pointer_pos().or(response.hover_pos())?;
    let turn = ui.input(|input| input.raw_scroll_delta.y);
    if turn != 0.0 {
        return Some(if turn > 0.0 { shown.saturating_sub(1) } else { shown + 1 });
    }
    let under_pointer = scale.frame_at(pointer.x);
    let in_lane = MarkKind::ALL.into_iter().filter(|kind| scale.lane(*kind).contains(&pointer.y));
    let near = in_lane.flat_map(|kind| marks.within(kind, scale.frames_near(pointer.x, MARK_REACH)));
    let mark = near.min_by_key(|(frame, _)| frame.abs_diff(under_pointer)).filter(|_| !response.dragged());
    let frame = mark.map_or(under_pointer, |(frame, _)| *frame);
    let entry = mark.and_then(|(_, effect)| Entry::of(effect));
    let about = entry.map(|Entry { kind, subject, value, .. }| format!(": {} {subject} {value:.200}", kind.name()));
    let is_picked = response.clicked() || response.dragged();
    response.on_hover_text_at_pointer(format!("Frame {frame}{}", about.unwrap_or_default()));
    is_picked.then_some(frame)
}
