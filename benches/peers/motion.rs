//! Frames in which boxes move. Ours is the whole frame: animation, world transforms, bounding boxes, the tree and a
//! pick. For three.js only `scene.updateMatrixWorld()` is timed, and setting the positions is not. Under a moving
//! parent its meshes have `matrixAutoUpdate` off, which spares it their own matrices.

use glam::DVec3;
use serde_json::json;

use crate::bench::{Bench, RUNS, items, median_of_runs, peer_milliseconds, vector};
use crate::cloud::{Cloud, DRIFT_FRAMES, box_node, drift_to, listed};
use crate::ours::Scene;
use crate::outside::Script;
use crate::pointer::Pointer;
use crate::table::{Target, compare, grouped};

const BOXES: usize = 100_000;
const FRAMES: usize = 120;
/// One box in this many has an id and is checked. A dump of every box would take longer than the run.
const SAMPLING: usize = 50;
const PARENT_END: DVec3 = DVec3::new(8.0, -5.0, 3.0);

#[derive(Clone, Copy)]
enum Movers {
    OneIn(usize),
    Parent,
}

impl Movers {
    fn own_end(self, cloud: &Cloud, index: usize) -> Option<DVec3> {
        matches!(self, Self::OneIn(step) if index.is_multiple_of(step)).then(|| cloud.ends[index])
    }

    fn parent_end(self) -> Option<DVec3> {
        matches!(self, Self::Parent).then_some(PARENT_END)
    }
}

pub fn all(bench: &Bench) {
    let cloud = Cloud::new(bench.sized(BOXES));
    for (name, movers, how, target) in [
        ("move", Movers::OneIn(1), "each on its own", Target::AtMost(0.6)),
        ("move-parent", Movers::Parent, "under one parent", Target::AtMost(0.6)),
    ] {
        let ours = time_a_frame(bench, name, &cloud, movers);
        let job = json!({
            "work": "move", "runs": RUNS, "frames": FRAMES, "driftFrames": DRIFT_FRAMES, "sampling": SAMPLING,
            "places": listed(&cloud.starts), "ends": listed(&cloud.ends),
            "parentEnd": movers.parent_end().map(|end| end.to_array()),
        });
        let answer = bench.ask(Script::Node("boxes_three.mjs"), &job);
        if let Some(answer) = &answer {
            check_places(bench, "three.js", &cloud, movers, |index| {
                vector(&items(&answer["places"])[index / SAMPLING])
            });
        }
        let work = format!("A frame where all {} nodes move, {how}", grouped(cloud.starts.len()));
        compare(&work, ours, "three.js `updateMatrixWorld`", answer.as_ref().map(peer_milliseconds), target);
    }
}

pub fn few(bench: &Bench) {
    let cloud = Cloud::new(bench.sized(BOXES));
    let [few, all] =
        [("few", 100), ("move", 1)].map(|(name, step)| time_a_frame(bench, name, &cloud, Movers::OneIn(step)));
    compare("A frame where 1% move", few, "ours with all moving", Some(all), Target::AtMost(0.03));
}

fn time_a_frame(bench: &Bench, name: &str, cloud: &Cloud, movers: Movers) -> f64 {
    let node = |(index, start): (usize, &DVec3)| {
        let animation = movers.own_end(cloud, index).map(drift_to).unwrap_or_default();
        box_node(index.is_multiple_of(SAMPLING).then_some(index), *start, &animation)
    };
    let mut nodes: String = cloud.starts.iter().enumerate().map(node).collect();
    if let Some(end) = movers.parent_end() {
        nodes = format!("<node>{}\n{nodes}</node>\n", drift_to(end));
    }
    let scene = Scene::new(bench, name, &(cloud.viewpoint() + nodes.as_str()), &Pointer::new(FRAMES).cues(1));
    median_of_runs(|| {
        let (stats, nodes) = scene.time_and_dump(FRAMES);
        check_places(bench, name, cloud, movers, |index| vector(&nodes[format!("box{index}")]["world_position"]));
        stats.mean_frame()
    })
}

fn check_places(bench: &Bench, whose: &str, cloud: &Cloud, movers: Movers, place_of: impl Fn(usize) -> DVec3) {
    let error = |(index, start): (usize, &DVec3)| {
        let end = movers.own_end(cloud, index).unwrap_or(*start) + movers.parent_end().unwrap_or_default();
        place_of(index).distance(start.lerp(end, FRAMES as f64 / DRIFT_FRAMES as f64))
    };
    let worst = cloud.starts.iter().enumerate().step_by(SAMPLING).map(error).fold(0.0, f64::max);
    bench.check_near(&format!("{whose}: the worst error of a world position"), worst, 0.0, 1e-3);
}
