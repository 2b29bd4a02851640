//! A running show under a steady stream of OSC, a flood, and saves; or, given `soak`, for a long time. Given `keys`,
//! how exactly keys are timed. Given `saves`, only the saves.

mod keys;
mod show;
mod soak;

use std::time::{Duration, Instant};

use show::{Show, resident_mebibytes, scene};

const SECONDS: u64 = 10;
const RATE: u64 = 50_000;

fn main() {
    if std::env::args().any(|word| word == "soak") {
        return soak::run();
    }
    if std::env::args().any(|word| word == "keys") {
        return keys::run();
    }
    if std::env::args().any(|word| word == "saves") {
        return all_saves();
    }
    println!(
        "| Load | Sent | Taken | Frames a second | Frame gap, 99th percentile and longest |\n|---|---|---|---|---|"
    );
    let vc = r#"<aliasScript><command pattern="/hit f"><action><set_node_scalar_value id="value" operator="+=" value="1"/></action></command></aliasScript>"#;
    stream("To an `aliasScript`", vc);
    stream("To an `<on osc>`", r#"<on osc="/hit">me.value += 1;</on>"#);
    flood();
    all_saves();
}

fn stream(name: &str, handler: &str) {
    let show = Show::start(&scene(0, handler));
    let start = Instant::now();
    let sent = show.send_for(SECONDS, RATE);
    let end = Instant::now();
    std::thread::sleep(Duration::from_millis(500));
    let ticks: Vec<_> = show.ticks.try_iter().collect();
    let during: Vec<_> = ticks.iter().map(|tick| tick.0).filter(|time| (start..end).contains(time)).collect();
    let mut gaps: Vec<_> = during.windows(2).map(|pair| (pair[1] - pair[0]).as_secs_f64() * 1000.0).collect();
    gaps.sort_by(f64::total_cmp);
    let (taken, rate) = (ticks[ticks.len() - 1].1, during.len() as f64 / (end - start).as_secs_f64());
    println!(
        "| {name} | {sent} | {taken} | {rate:.1} | {:.1} and {:.1} ms |",
        gaps[gaps.len() * 99 / 100],
        gaps[gaps.len() - 1]
    );
}

fn flood() {
    let show = Show::start(&scene(0, r#"<on osc="/hit">for i in 0..10 { me.value += i; }</on>"#));
    let start = Instant::now();
    let memory = (0..4).map(|_| {
        show.send_for(5, 4 * RATE);
        resident_mebibytes(&show.child).map_or("?".into(), |mebibytes| format!("{mebibytes:.0}"))
    });
    println!("\nFlooded at {} a second, memory every 5 s: {} MiB", 4 * RATE, memory.collect::<Vec<_>>().join(", "));
    println!("{:.1} frames a second", show.ticks.try_iter().count() as f64 / start.elapsed().as_secs_f64());
    println!(
        "{}",
        show.said.try_iter().filter(|line| line.contains("dropped")).last().unwrap_or("nothing was dropped".into())
    );
}

fn all_saves() {
    println!("\n| Nodes | The first load | A save, median and longest | Ratio |\n|---|---|---|---|");
    saves(10_000, 30);
    saves(100_000, 10);
}

/// Each save moves one node. The first load runs from starting the process to the end of its first frame.
fn saves(count: u64, repeats: u64) {
    let nodes = |version: u64| -> String {
        let node = |index: u64| {
            let (x, y, z) = (index % 100, index / 100, if index == count / 2 { version } else { 0 });
            format!("<node id=\"n{index}\" position=\"{x} {y} {z}\"><box size=\"0.5\"/></node>\n")
        };
        (0..count).map(node).collect()
    };
    let (text, start) = (scene(0, &nodes(0)), Instant::now());
    let (show, first) = (Show::start(&text), start.elapsed());
    let save = |version| {
        std::thread::sleep(Duration::from_millis(203));
        show.save(version, &nodes(version))
    };
    let mut delays: Vec<_> = (1..=repeats).map(save).collect();
    delays.sort();
    let (median, longest) = (delays[delays.len() / 2], delays[delays.len() - 1]);
    println!("| {count} | {first:.0?} | {median:.0?} and {longest:.0?} | {:.2} |", median.div_duration_f64(first));
}
