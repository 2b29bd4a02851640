//! Whole frames of an overlay in which one live label changes, alone and among many that read other variables. It shows a
//! number whose width changes from frame to frame. Nothing is drawn.

use crate::bench::{Bench, median_of_runs};
use crate::ours::Scene;
use crate::table::{Target, compare, grouped};

const LABELS: usize = 1000;
const FRAMES: usize = 3000;

pub fn measure(bench: &Bench) {
    let count = bench.sized(LABELS);
    let time = |name: &str, others: usize, panel: &str, words: &str| {
        let label = |index| format!("<label><scalar id='n' value='{index}'/>Channel {index} is at {{$n}}</label>");
        let others: String = (0..others).map(label).collect();
        let content = format!(
            "<scalar id='level'/><animate attribute='level' from='0' to='100' dur='50'/>
             <overlay><panel anchor='top_left' {panel}><label id='live'>{words}{{$root:level}}</label>{others}</panel></overlay>"
        );
        let scene = Scene::new(bench, name, &content, "");
        median_of_runs(|| {
            let (stats, nodes) = scene.time_and_dump(FRAMES);
            assert_eq!(nodes["live"]["value"], format!("{words}100"));
            stats.mean_frame()
        })
    };
    let long = "The level of the loudest channel is ";
    for (case, panel, words) in [
        ("in a column", "", "Level "),
        ("and is the widest in a column with a `width`", "width='500'", long),
        ("and sets the width of its column", "", long),
    ] {
        let (one, many) = (time("label", 0, panel, words), time("labels", count - 1, panel, words));
        let work = format!("A frame where 1 of {} labels changes, {case}", grouped(count));
        compare(&work, many, "that label alone", Some(one), Target::AtMost(1.5));
    }
}
