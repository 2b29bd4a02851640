//! What it costs to change or create a body whose shape is made of convex hulls, beside loading it once. Ours is the
//! whole of 100 frames that each make one change. The load includes frame 0, which finds the hulls.

use crate::bench::{Bench, median_of_runs};
use crate::ours::Scene;
use crate::table::{Target, compare};

const CHANGES: usize = 100;

pub fn measure(bench: &Bench) {
    let changes = [
        ("mass", "it.mass += 1;"),
        ("friction", "it.friction += 0.01;"),
        ("scale", "it.scale += vec3(0.01, 0.02, 0);"),
        ("copy", "it.remove(); create(\"it\", #{ rotation: vec3(frame, 0, 0) });"),
    ];
    for shape in ["torus", "capsule"] {
        for (name, change) in changes {
            let content = format!(
                "<physics gravity='0 0 0'/><template id='it' physical='true'><{shape}/></template>
                <on at='0'>create(\"it\");</on><on every='frame'>let it = node[\"it\"]; {change}</on>"
            );
            let scene = Scene::new(bench, "hulls", &content, "");
            let load = median_of_runs(|| scene.time(0).load());
            let ours = median_of_runs(|| scene.time(CHANGES).all_frames());
            compare(
                &format!("A physical {shape} gets a new {name} {CHANGES} times"),
                ours,
                "its load",
                Some(load),
                Target::AtMost(5.0),
            );
        }
    }
}
