//! Ten minutes of a pile of boxes, with a pointer that moves in every frame, and then rewinds to ever earlier frames.
//! Each rewind goes to a frame just before one that may have a snapshot, so the worst are among them. A step is the mean
//! frame of the same run. Keeping history is all the time spent on records, marks, snapshots and their thinning.

use crate::bench::{Bench, items, number};
use crate::ours::Scene;
use crate::pile::{Body, scene_text};
use crate::table::{Target, amount_within, compare, grouped};

const MINUTE: usize = 3600;
const GAP: usize = 60;
/// So many rewinds in a row cover the widest gap between snapshots.
const IN_A_ROW: usize = 11;

pub fn measure(bench: &Bench) {
    let (count, end) = (bench.sized(1000), 10 * MINUTE);
    let moves: String = (0..end).map(|frame| format!("{frame} move {} 300\n", frame % 1000)).collect();
    let latest = [end - GAP, end - MINUTE + IN_A_ROW * GAP, 8 * MINUTE, 5 * MINUTE, MINUTE];
    let goals = latest.into_iter().flat_map(|latest| (0..IN_A_ROW).map(move |back| latest - back * GAP - 1));
    let rewinds: String = goals.zip(end..).map(|(goal, frame)| format!("{frame} rewind {goal}\n")).collect();
    for (pile, may_sleep) in [("an awake", false), ("a sleeping", true)] {
        let scene =
            Scene::new(bench, "history", &scene_text(&Body::stacked(count), may_sleep), &format!("{moves}{rewinds}"));
        let (stats, peak) = scene.time_and_weigh(end + latest.len() * IN_A_ROW - 1);
        let (step, all) = (stats.mean_frame(), items(&stats.history()["rewinds"]));
        bench.check_count("rewinds", all.len() as f64, latest.len() * IN_A_ROW);
        let work = format!("Keeping the history of {pile} pile of {} boxes, a frame", grouped(count));
        compare(&work, number(&stats.history()["mean_frame_ms"]), "its step", Some(step), Target::AtMost(0.05));
        for (within, seeks, most) in [("the last minute", &all[..2 * IN_A_ROW], 60.0), ("ten minutes", all, 600.0)] {
            let [steps, time] =
                ["steps", "ms"].map(|it| seeks.iter().map(|seek| number(&seek[it])).fold(0.0, f64::max));
            amount_within(&format!("The longest seek in {within}"), steps, "steps", most);
            compare("Its time", time, "a step", Some(step), Target::AtMost(most));
        }
        amount_within("The history, by its own count", number(&stats.history()["most_bytes"]) / 1e6, "MB", 512.0);
        peak.into_iter().for_each(|peak| amount_within("The whole process, at its peak", peak / 1e6, "MB", 512.0));
    }
}
