//! In each frame a message reaches every node, whose command adds to a variable and sends a message to one other node.
//! Ours is the whole frame. Lua's is the same frame in `commands.lua`: a table a node, a queue that allocates
//! nothing, and targets and handlers looked up by name.

use serde_json::json;

use crate::bench::{Bench, medians_in_turn, number, peer_milliseconds};
use crate::ours::Scene;
use crate::outside::Script;
use crate::table::{Target, compare, grouped};

pub const NODES: usize = 10_000;
pub const FRAMES: usize = 60;
const TRACED_FRAMES: usize = 3;

const COMMAND: &str = "<script><command><trigger type='message_event' value='tick'/>\
    <action><set_node_scalar_value id='count' value='1' operator='+='/></action>\
    <action><send_message value='done'/><target value='#sink'/></action></command></script>";

pub fn measure(bench: &Bench) {
    let count = bench.sized(NODES);
    let scene = counters(bench, "commands", count, COMMAND);
    check_counters(bench, &scene, count);
    let mut delivered = 0.0;
    scene.for_each_message(TRACED_FRAMES, |_, node, message| {
        delivered += f64::from((node, message) == ("sink", "done"))
    });
    bench.check_count("our deliveries", delivered, count * TRACED_FRAMES);

    let [ours, lua] =
        medians_in_turn([&mut || scene.time(FRAMES).mean_frame(), &mut || time_lua(bench, count).unwrap_or(f64::NAN)]);
    let work = format!("{} commands that each add and send", grouped(count));
    compare(&work, ours, "Lua 5.4", Some(lua).filter(|time| !time.is_nan()), Target::AtMost(1.0));
}

fn time_lua(bench: &Bench, count: usize) -> Option<f64> {
    let answer = bench.ask(Script::Python("commands_lua.py"), &json!({"nodes": count, "frames": FRAMES, "runs": 1}))?;
    bench.check_count("Lua's total", number(&answer["total"]), count * FRAMES);
    bench.check_count("Lua's deliveries", number(&answer["delivered"]), count * FRAMES);
    Some(peer_milliseconds(&answer))
}

/// Nodes with a variable `count`, which `handler` is to raise by one at the `tick` of each frame.
pub fn counters<'a>(bench: &'a Bench, name: &str, count: usize, handler: &str) -> Scene<'a> {
    // A `repeat` shares one handler among them, as the peers do.
    let nodes = format!(
        "<repeat id='i' begin='0' end='{}'><node id='counter{{#i}}'><scalar id='count' type='int'/>{handler}</node></repeat>",
        count - 1
    );
    let cues: String = (1..=FRAMES).map(|frame| format!("{frame} receive tick\n")).collect();
    Scene::new(bench, name, &(nodes + "<node id='sink'/>\n"), &cues)
}

pub fn check_counters(bench: &Bench, scene: &Scene, count: usize) {
    let (_, nodes) = scene.time_and_dump(FRAMES);
    let total = (0..count).map(|index| number(&nodes[format!("counter{index}")]["variables"]["count"])).sum();
    bench.check_count("the total of our variables", total, count * FRAMES);
}
