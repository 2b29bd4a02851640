//! Whole frames in which each of many nodes has its `x` set: by a binding whose input changes, by one whose input does
//! not, and by an `<animate>`. The nodes have no shapes, so that boxes do not hide the difference.

use crate::bench::{Bench, median_of_runs, number};
use crate::ours::Scene;
use crate::table::{Target, compare, grouped};

const NODES: usize = 100_000;
const FRAMES: usize = 120;

pub fn measure(bench: &Bench) {
    let count = bench.sized(NODES);
    let time = |name: &str, driver: &str, expected: f64| {
        let root = "<scalar id='still' value='3'/><scalar id='moving'/><animate attribute='moving' from='0' to='10' dur='10'/>";
        let crowd = format!("<repeat id='i' end='{}'><node>{driver}</node></repeat>", count - 1);
        let scene = Scene::new(bench, name, &format!("{root}{crowd}<node id='last'>{driver}</node>"), "");
        median_of_runs(|| {
            let (stats, nodes) = scene.time_and_dump(FRAMES);
            bench.check_near(name, number(&nodes["last"]["world_position"][0]), expected, 1e-3);
            stats.mean_frame()
        })
    };
    let changing = time("bind", "<bind attribute='x' to='({$root:moving} * 2)'/>", 4.0);
    let still = time("bind-still", "<bind attribute='x' to='({$root:still} * 2)'/>", 6.0);
    let animated = time("bind-animate", "<animate attribute='x' from='0' to='20' dur='10'/>", 4.0);
    let work = format!("A frame where {} bindings change", grouped(count));
    compare(&work, changing, "ours with `<animate>`", Some(animated), Target::AtMost(3.0));
    compare("A frame where none of them does", still, "ours with all changing", Some(changing), Target::AtMost(0.01));
}
