//! A clock whose tempo changes every minute for thirty days. The script adds up the beats by itself, as whole numbers.

use crate::bench::{Bench, number};
use crate::ours::Scene;

const MINUTES: usize = 30 * 24 * 60;
const SCENE: &str = r#"<clock id="beat" bpm="120"/>
    <node id="count"><scalar id="beats" type="int"/><scalar id="tempo" type="int" value="120"/>
      <on every="60">me.beats += me.tempo; me.tempo = rand(41, 199).to_int(); node["beat"].bpm = me.tempo;</on></node>"#;

pub fn measure(bench: &Bench) {
    let minutes = bench.sized(MINUTES);
    let (_, nodes) = Scene::new(bench, "month", SCENE, "").time_and_dump(minutes * 3600);
    let drift = number(&nodes["beat"]["variables"]["time"]) - number(&nodes["count"]["variables"]["beats"]);
    // That is a frame at the slowest tempo.
    bench.check_near("the drift of a clock, in beats", drift, 0.0, 41.0 / 3600.0);
    println!("\nAfter {minutes} changes of tempo, a clock is off by {drift:.1e} beats.");
}
