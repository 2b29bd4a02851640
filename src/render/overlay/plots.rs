//! Draws a plot: its legend, its axes and its lines. Plain numbers here are in ems.

use glam::{Vec2, Vec4, vec2};

use super::palette::{Palette, is_dark};
use super::sheet::Sheet;
use crate::scene::parts::widgets::Plot;
use crate::text::LINE_HEIGHT;
use crate::value::FRAMES_PER_SECOND;
use crate::world::overlay::{Item, Rect, Series, Words};

/// Okabe and Ito's colours, which people with any common colour blindness can tell apart.
const LINE_COLORS: [[u8; 3]; 7] =
    [[86, 180, 233], [230, 159, 0], [0, 158, 115], [204, 121, 167], [240, 228, 66], [213, 94, 0], [0, 114, 178]];
const SMALL: f32 = 0.75;

pub fn paint(sheet: &mut Sheet, item: &Item, palette: &Palette, body: Rect, plot: &Plot, history: &[Series]) {
    let (em, small) = (item.em, SMALL * item.em);
    let color_of = |index: usize| {
        let [red, green, blue] = LINE_COLORS[index % LINE_COLORS.len()].map(|channel| f32::from(channel) / 255.0);
        let shade = if is_dark(palette.ground) { 1.0 } else { 0.8 };
        (Vec4::new(red, green, blue, 0.0) * shade).with_w(1.0)
    };
    let top = legend(sheet, item, palette, body, history.iter().enumerate().map(|(index, it)| (it, color_of(index))));
    let mut graph = Rect { min: body.min.with_y(top + 0.7 * em), max: body.max - vec2(0.6 * em, 1.5 * small) };
    let values = Axis::of_values(plot, history, graph.size().y / (2.0 * em));
    let numbers: Vec<_> = values.ticks().map(|tick| (tick, item.words(&values.format(tick), small, None))).collect();
    graph.min.x += numbers.iter().map(|(_, words)| words.area.size().x).fold(1.5 * em, f32::max) + 0.4 * em;
    if graph.is_empty() {
        return;
    }
    let times = Axis::spanning(-plot.seconds, 0.0, graph.size().x / (4.0 * em));
    let place =
        |time, value| vec2(graph.min.x, graph.max.y) + vec2(times.share(time), -values.share(value)) * graph.size();
    for (tick, words) in numbers {
        let left = place(times.low, tick);
        sheet.fill(
            Rect::at(left, graph.size().with_y(em / 16.0)),
            0.0,
            palette.tint(if tick == 0.0 { 0.4 } else { 0.14 }),
        );
        sheet.words(&placed(words, left - Vec2::X * 0.4 * em, vec2(1.0, 0.5)), palette.tint(0.8));
    }
    for tick in times.ticks() {
        let foot = place(tick, values.low);
        sheet.fill(Rect::at(foot.with_y(graph.min.y), graph.size().with_x(em / 16.0)), 0.0, palette.tint(0.14));
        let words = item.words(&(times.format(tick) + if tick == 0.0 { " s" } else { "" }), small, None);
        sheet.words(&placed(words, foot + Vec2::Y * 0.25 * em, vec2(0.5, 0.0)), palette.tint(0.8));
    }
    sheet.clip = sheet.clip.intersection(graph.grown(Vec2::Y * em / 8.0));
    let columns = (graph.size().x * sheet.density.x) as usize;
    for (index, series) in history.iter().enumerate() {
        let kept = extremes(series, (plot.seconds * FRAMES_PER_SECOND) as usize / columns.max(1));
        for pair in kept.array_windows::<2>().filter(|pair| pair.iter().all(|(_, value)| value.is_finite())) {
            sheet.stroke(pair.map(|(time, value)| place(time, value)), em / 10.0, color_of(index));
        }
    }
}

/// Moves words so that the point of them that `pivot` names, in shares, lies at `point`.
fn placed(words: Words, point: Vec2, pivot: Vec2) -> Words {
    Words { area: words.area.moved(point - pivot * words.area.size()), ..words }
}

/// Names the lines in rows at the top of `body`, and returns where those end.
fn legend<'a>(
    sheet: &mut Sheet,
    item: &Item,
    palette: &Palette,
    body: Rect,
    lines: impl Iterator<Item = (&'a Series, Vec4)>,
) -> f32 {
    let (small, mut corner) = (SMALL * item.em, body.min);
    for (series, color) in lines {
        let words = item.words(&series.name, small, None);
        let width = words.area.size().x + 1.4 * small;
        if corner.x > body.min.x && corner.x + width > body.max.x {
            corner = vec2(body.min.x, corner.y + LINE_HEIGHT * small);
        }
        let middle = corner + Vec2::Y * LINE_HEIGHT * small / 2.0;
        sheet.stroke([0.1, 0.9].map(|x| middle + Vec2::X * x * small), small / 4.0, color);
        sheet.words(&placed(words, corner + Vec2::X * 1.4 * small, Vec2::ZERO), palette.ink);
        corner.x += width + small;
    }
    corner.y + LINE_HEIGHT * small
}

/// The time and value of the lowest and the highest sample in each run of `run` samples, so that no peak is lost.
fn extremes(series: &Series, run: usize) -> Vec<(f64, f64)> {
    let (samples, run) = (&series.samples, run.max(1));
    let of_run = |start: usize| {
        let (indices, by_value) =
            (start..samples.len().min(start + run), |a: &usize, b: &usize| samples[*a].total_cmp(&samples[*b]));
        let (low, high) =
            (indices.clone().min_by(by_value).unwrap_or(start), indices.max_by(by_value).unwrap_or(start));
        [low.min(high), low.max(high)]
    };
    let mut indices: Vec<_> = (0..samples.len()).step_by(run).flat_map(of_run).collect();
    indices.dedup();
    indices.into_iter().map(|at| ((at as f64 + 1.0 - samples.len() as f64) / FRAMES_PER_SECOND, samples[at])).collect()
}

#[derive(Debug, PartialEq)]
struct Axis {
    low: f64,
    high: f64,
    /// Between ticks: 1, 2 or 5 times a power of ten.
    step: f64,
}

impl Axis {
    /// `room` is about how many ticks fit.
    fn spanning(low: f64, high: f64, room: f32) -> Self {
        let least = (high - low) / f64::from(room.clamp(2.0, 20.0));
        let power = 10_f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().map(|it| it * power).find(|step| *step >= least * 0.999);
        Self { low, high, step: step.unwrap_or(10.0 * power) }
    }

    /// An end that is not written goes to the next tick beyond the values.
    fn of_values(plot: &Plot, history: &[Series], room: f32) -> Self {
        const FURTHEST: f64 = 1e30;
        let values = || {
            history.iter().flat_map(|it| &it.samples).filter(|it| !it.is_nan()).map(|it| it.clamp(-FURTHEST, FURTHEST))
        };
        let mut low = plot.min.or_else(|| values().reduce(f64::min)).unwrap_or(0.0);
        let mut high = plot.max.or_else(|| values().reduce(f64::max)).unwrap_or(1.0);
        if high - low <= 1e-9 * low.abs().max(1e-3) {
            let reach = (low.abs() / 10.0).max(1.0);
            (low, high) = (plot.min.unwrap_or(high - reach), plot.max.unwrap_or(low + reach));
        }
        let step = Self::spanning(low, high, room).step;
        Self {
            low: plot.min.unwrap_or((low / step).floor() * step),
            high: plot.max.unwrap_or((high / step).ceil() * step),
            step,
        }
    }

    fn ticks(&self) -> impl Iterator<Item = f64> {
        let [first, last] = [(self.low / self.step - 1e-6).ceil(), (self.high / self.step + 1e-6).floor()];
        (first as i64..=last as i64).take(50).map(|count| count as f64 * self.step)
    }

    fn share(&self, value: f64) -> f32 {
        ((value - self.low) / (self.high - self.low)).clamp(-100.0, 100.0) as f32
    }

    fn format(&self, tick: f64) -> String {
        match self.step {
            1e-5..1e7 => format!("{tick:.*}", (-self.step.log10() - 1e-9).ceil() as usize),
            _ => format!("{tick:.2e}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn series(samples: impl IntoIterator<Item = f64>) -> Series {
        Series { name: "".into(), samples: samples.into_iter().collect() }
    }

    #[test]
    fn an_axis_ends_on_round_ticks_around_its_values() {
        let labels = |min, samples: &[f64]| {
            let plot = Plot { seconds: 1.0, legend: Vec::new(), min, max: None };
            let axis = Axis::of_values(&plot, &[series(samples.iter().copied())], 4.0);
            axis.ticks().map(|tick| axis.format(tick)).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(labels(None, &[-31.0, f64::NAN, 29.0]), "-40 -20 0 20 40");
        assert_eq!(labels(None, &[0.11, 0.42]), "0.1 0.2 0.3 0.4 0.5");
        assert_eq!(labels(None, &[3.0]), "2.0 2.5 3.0 3.5 4.0");
        assert_eq!(labels(Some(0.0), &[-5.0]), "0.0 0.5 1.0");
    }

    #[test]
    fn a_peak_of_one_frame_shows_in_a_long_plot() {
        let kept = extremes(&series((0..6001).map(|frame| f64::from(frame == 5940))), 100);
        assert!(kept.len() < 130 && kept.contains(&(-1.0, 1.0)));
    }
}
