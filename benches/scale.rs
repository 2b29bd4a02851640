//! Loading, and frames in which only the pointer moves, at two sizes of scene. A frame that walked
//! all nodes would cost a hundred times as much in the larger.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const RUNS: usize = 5;
const FRAMES: u32 = 20_000;

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let moves: String =
        (1..=FRAMES).map(|frame| format!("{frame} move {} {}\n", random.u32(300..980), random.u32(20..700))).collect();
    std::fs::write(folder.path().join("pointer.cues"), moves).unwrap();
    println!("| Scene | Boxes | Load and frame 0 | quick-xml alone | Pointer frame |\n|---|---|---|---|---|");
    for count in [1_000, 100_000] {
        for (name, scene) in [("Written out", written_out(count, &mut random)), ("One `repeat`", repeated(count))] {
            std::fs::write(folder.path().join("scene.xml"), &scene).unwrap();
            let runs: Vec<_> = (0..RUNS).map(|_| simulate(folder.path())).collect();
            assert_eq!(runs[0]["nodes"], count + 1);
            let median_of = |fields: &[&str]| {
                median(runs.iter().map(|stats| fields.iter().map(|field| stats[field].as_f64().unwrap()).sum()))
            };
            let (load, frame) = (median_of(&["load_ms", "first_frame_ms"]), median_of(&["mean_frame_ms"]));
            let bare = median((0..RUNS).map(|_| scan(&scene)));
            println!("| {name} | {count} | {load:.0} ms | {bare:.1} ms | {:.1} µs |", frame * 1000.0);
        }
    }
}

/// Boxes fill a tenth of a cube, whatever their number.
fn side(count: u32) -> f64 {
    (f64::from(count) * 10.0).cbrt()
}

fn scene_of(count: u32, content: &str) -> String {
    format!("<scene><viewpoint position=\"{0} {0} {1}\"/>\n{content}</scene>", side(count) / 2.0, side(count) * 2.0)
}

fn written_out(count: u32, random: &mut fastrand::Rng) -> String {
    let mut nodes = String::new();
    for index in 0..count {
        let [x, y, z] = [(); 3].map(|()| random.f64() * side(count));
        writeln!(nodes, r#"<node id="box{index}" position="{x:.3} {y:.3} {z:.3}" color="teal"><box size="1"/></node>"#)
            .unwrap();
    }
    scene_of(count, &nodes)
}

fn repeated(count: u32) -> String {
    let position = format!("(rand(0, {})) ", side(count)).repeat(3);
    scene_of(
        count,
        &format!(r#"<repeat id="i" end="{count}"><node id="box{{#i}}" position="{position}"><box/></node></repeat>"#),
    )
}

fn simulate(folder: &Path) -> serde_json::Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_choreograph"));
    let output = command
        .current_dir(folder)
        .args("simulate scene.xml --cues pointer.cues --quiet --stats -".split(' '))
        .output()
        .unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Milliseconds for the XML library to pass over the same text and build nothing.
fn scan(scene: &str) -> f64 {
    use quick_xml::events::Event;
    let (start, mut reader) = (Instant::now(), quick_xml::Reader::from_str(scene));
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) | Event::Empty(tag) => _ = std::hint::black_box(tag.attributes().count()),
            Event::Eof => return start.elapsed().as_secs_f64() * 1000.0,
            _ => {}
        }
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
