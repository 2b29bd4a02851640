//! A plume of smoke, on two threads and to the same residual in both. Ours is the `fluids` stage, from one run less a
//! run that ends with the warm-up. Taichi's is the same steps of `fluid_taichi.py`, after it has compiled its kernels.

use serde_json::{Value, json};

use crate::bench::{Bench, number, peer_milliseconds, vector};
use crate::ours::{Scene, THREADS};
use crate::outside::Script;
use crate::table::{Target, duration, verdict};

const RESOLUTIONS: [usize; 5] = [32, 48, 64, 96, 128];
/// Taichi takes almost half a minute to compile for each resolution.
const PEER_RESOLUTIONS: [usize; 2] = [48, 96];
const SMALL_RESOLUTION: usize = 24;
const REAL_TIME_RESOLUTION: usize = 48;
const FRAME_MILLISECONDS: f64 = 1000.0 / 60.0;
/// The share of its volume that a cell may gain or lose in a step, and a little for rounding.
const DIVERGENCE: f64 = 1.05e-3;
/// The plume is turbulent, so two solvers agree only roughly: on a share of the amount, and in metres on the centre.
const AMOUNT_MARGIN: f64 = 0.1;
const CENTRE_MARGIN: f64 = 0.2;

pub fn measure(bench: &Bench) {
    println!("\n| Smoke | Steps timed | A step | A cell | Taichi's step | Ratio | Target | Result |");
    println!("{}|", "|---".repeat(8));
    let resolutions: &[usize] = if bench.is_small { &[SMALL_RESOLUTION] } else { &RESOLUTIONS };
    resolutions.iter().for_each(|resolution| measure_at(bench, *resolution));
}

fn measure_at(bench: &Bench, resolution: usize) {
    // The same number of steps runs first, as a warm-up.
    let steps = if resolution <= 64 { 120 } else { 30 };
    let text = format!(
        "<node id='air'><fluid kind='smoke' size='4' resolution='{resolution}'/></node>
<node position='0 -1.4 0'><emitter radius='0.4' rate='1' temperature='1'/></node>\n"
    );
    let scene = Scene::new(bench, &format!("smoke-{resolution}"), &text, "");
    let (warm_up, (all, nodes)) = (scene.time(steps), scene.time_and_dump(2 * steps));
    let (ours, air) = ((all.stage_total("fluids") - warm_up.stage_total("fluids")) / steps as f64, &nodes["air"]);
    bench.check_near(&format!("our divergence at {resolution}³"), number(&air["fluid_divergence"]), 0.0, DIVERGENCE);

    let job = json!({"resolution": resolution, "threads": THREADS, "steps": steps});
    let has_peer = bench.is_small || PEER_RESOLUTIONS.contains(&resolution);
    let answer = has_peer.then(|| bench.ask(Script::Python("fluid_taichi.py"), &job)).flatten();
    let beside = answer.map_or("| | |".to_owned(), |answer| {
        check_smoke(bench, resolution, air, &answer);
        let theirs = peer_milliseconds(&answer);
        format!("{} | {}", duration(theirs), Target::TimesAsFast(2.0).judge(ours, theirs))
    });
    let times = format!("{steps} | {} | {}", duration(ours), duration(ours / resolution.pow(3) as f64));
    println!("| {resolution}³ | {times} | {beside} |");
    if resolution == REAL_TIME_RESOLUTION {
        println!("| {resolution}³ | {times} | | | within a 60 Hz frame | {} |", verdict(ours <= FRAME_MILLISECONDS));
    }
}

fn check_smoke(bench: &Bench, resolution: usize, air: &Value, answer: &Value) {
    let what = |reading: &str| format!("Taichi's {reading} at {resolution}³");
    let (amount, centre) = (number(&air["fluid_amount"]), vector(&air["fluid_centre"]));
    bench.check_near(&what("amount"), number(&answer["amount"]), amount, amount * AMOUNT_MARGIN);
    bench.check_near(&what("distance from our centre"), vector(&answer["centre"]).distance(centre), 0.0, CENTRE_MARGIN);
    bench.check_near(&what("divergence"), number(&answer["divergence"]), 0.0, DIVERGENCE);
}
