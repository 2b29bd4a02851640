//! How soon a physical scene runs. Our time is the whole process, from its start to its exit. MuJoCo's leaves out
//! starting Python: it is `MjModel.from_xml_path` for the static bodies, and only the steps for the pile.

use serde_json::{Value, json};

use crate::bench::{Bench, median_of_runs, medians_in_turn, milliseconds_of, number, peer_milliseconds};
use crate::ours::Scene;
use crate::outside::Script;
use crate::pile::{self, Body};
use crate::table::{Target, compare, grouped};

const FRAMES: usize = 60;

pub fn measure(bench: &Bench) {
    static_bodies(bench);
    first_second(bench);
}

/// Ours also takes one step, which is when rapier sorts its colliders.
fn static_bodies(bench: &Bench) {
    let count = bench.sized(10_000);
    let bodies = Body::stacked(count);
    let scene = Scene::new(bench, "static", &pile::scene_text(&bodies, true).replace(" physical='true'", ""), "");
    bench.check_count("our static bodies", scene.time(1).nodes(), count);
    bench.write("static.mjcf", pile::mujoco_text(&bodies, false).replace("<freejoint/>", ""));
    let job = json!({"work": "load", "model": "static.mjcf"});
    let check = |answer: &Value| bench.check_count("MuJoCo's static bodies", number(&answer["bodies"]), count);
    let (ours, theirs) = in_turn(bench, &scene, 1, &job, check);
    let work = format!("Starting with {} static bodies, the whole process", grouped(count));
    compare(&work, ours, "MuJoCo's load", theirs, Target::TimesAsFast(5.0));
}

fn first_second(bench: &Bench) {
    let count = bench.sized(1000);
    let bodies = Body::stacked(count);
    let scene = Scene::new(bench, "first-second", &pile::scene_text(&bodies, false), "");
    let (_, nodes) = scene.time_and_dump(FRAMES);
    let height = (0..count).map(|index| number(&nodes[format!("box{index}")]["y"])).sum::<f64>() / count as f64;
    bench.write("first-second.mjcf", pile::mujoco_text(&bodies, false));
    let job = json!({"work": "step", "model": "first-second.mjcf", "frames": FRAMES, "height_frame": FRAMES});
    let check =
        |answer: &Value| bench.check_near("mean height in MuJoCo", number(&answer["height"]), height, height / 4.0);
    let (ours, a_step) = in_turn(bench, &scene, FRAMES, &job, check);
    let work = format!("The first second of a pile of {} boxes, the whole process", grouped(count));
    compare(&work, ours, "MuJoCo's steps", a_step.map(|it| it * FRAMES as f64), Target::TimesAsFast(1.5));
}

fn in_turn(bench: &Bench, scene: &Scene, frames: usize, job: &Value, check: impl Fn(&Value)) -> (f64, Option<f64>) {
    let mut ours = || milliseconds_of(|| _ = scene.time(frames));
    let theirs = || bench.ask(Script::Python("bodies_mujoco.py"), job).inspect(&check).as_ref().map(peer_milliseconds);
    if theirs().is_none() {
        return (median_of_runs(ours), None);
    }
    let [ours, theirs] = medians_in_turn([&mut ours, &mut || theirs().expect("MuJoCo answers again")]);
    (ours, Some(theirs))
}
