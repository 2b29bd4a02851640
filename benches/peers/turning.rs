//! Boxes in families three levels deep, in which every box both moves and turns. Ours is the whole frame: animation,
//! angles to matrices, world transforms, bounding boxes and the picking tree. For three.js, one row times only
//! `scene.updateMatrixWorld()`. A second also times setting each position and rotation, which we cannot leave out.

use glam::DVec3;
use serde_json::{Value, json};

use crate::bench::{Bench, RUNS, items, median, median_of_runs, number, peer_milliseconds, vector};
use crate::cloud::{DRIFT_FRAMES, drift_to, written};
use crate::ours::Scene;
use crate::outside::Script;
use crate::table::{Target, compare, grouped};

const FRAMES: usize = 120;
/// How many children a box has at each level. A family has a hundred boxes.
const CHILDREN: [usize; 3] = [9, 10, 0];

struct Member {
    start: DVec3,
    end: DVec3,
    /// The degrees that it has turned by the end.
    turn: DVec3,
    children: Vec<Member>,
}

impl Member {
    fn new(level: usize, random: &mut fastrand::Rng) -> Self {
        let reach = [100.0, 6.0, 3.0][level];
        let [start, end, turn] = [reach, reach, 360.0]
            .map(|size| DVec3::from([(); 3].map(|()| (random.f64() * size * 1000.0).round() / 1000.0)));
        let end = if level == 0 { start + end / 10.0 } else { end };
        Self { start, end, turn, children: (0..CHILDREN[level]).map(|_| Self::new(level + 1, random)).collect() }
    }

    /// The family's last grandchild takes the `id`.
    fn text(&self, id: &str) -> String {
        let id_of = |index: usize| if index + 1 == self.children.len() { id } else { "" };
        let children: String =
            self.children.iter().enumerate().map(|(index, child)| child.text(id_of(index))).collect();
        let own_id = if self.children.is_empty() { id } else { "" };
        let turn = drift_to(self.turn).replace("position", "rotation");
        let (place, drift) = (written(self.start), drift_to(self.end));
        format!("<node{own_id} position='{place}'><box size='1'/>{drift}{turn}{children}</node>\n")
    }

    fn json(&self) -> Value {
        let children: Vec<_> = self.children.iter().map(Self::json).collect();
        json!({"start": self.start.to_array(), "end": self.end.to_array(), "turn": self.turn.to_array(), "children": children})
    }
}

pub fn measure(bench: &Bench) {
    let (count, mut random) = (bench.sized(100_000), fastrand::Rng::with_seed(1));
    let families: Vec<_> = (0..count / 100).map(|_| Member::new(0, &mut random)).collect();
    let text: String =
        families.iter().enumerate().map(|(index, top)| top.text(&format!(" id='last{index}'"))).collect();
    let scene = Scene::new(bench, "turn", &text, "");
    let ours = median_of_runs(|| scene.time(FRAMES).mean_frame());
    let job = json!({
        "work": "turn", "runs": RUNS, "frames": FRAMES, "driftFrames": DRIFT_FRAMES,
        "families": Vec::from_iter(families.iter().map(Member::json)),
    });
    let answer = bench.ask(Script::Node("boxes_three.mjs"), &job);
    if let Some(answer) = &answer {
        let (stats, nodes) = scene.time_and_dump(FRAMES);
        bench.check_count("nodes that turn", stats.nodes(), count);
        let error = |(index, place)| vector(&nodes[format!("last{index}")]["world_position"]).distance(vector(place));
        let worst = items(&answer["places"]).iter().enumerate().map(error).fold(0.0, f64::max);
        bench.check_near("the worst difference from three.js in a grandchild's position", worst, 0.0, 1e-3);
    }
    let work = format!("A frame where all {} nodes turn and move, three levels deep", grouped(count));
    compare(&work, ours, "three.js `updateMatrixWorld`", answer.as_ref().map(peer_milliseconds), Target::AtMost(0.33));
    let with_setting = answer.map(|answer| median(items(&answer["msWithSetting"]).iter().map(number)));
    compare(&work, ours, "the same, and setting the poses", with_setting, Target::None);
}
