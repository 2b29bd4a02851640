//! The closest box under the pointer. Embree's time is one batched call on one thread, over twelve triangles a box.
//! Ours is one call of `Scene::pick`, which makes each ray and picks with the code that the mouse does. A further row
//! has the whole `sensors` stage of a frame, which also works out the view and delivers the in and out messages.
//! three.js's time is `Raycaster.intersectObjects` on the first few rays. Nobody's includes building a tree.

use glam::DVec3;
use serde_json::json;

use crate::bench::{Bench, RUNS, items, median_of_runs, milliseconds_of, peer_milliseconds};
use crate::cloud::{Cloud, DRIFT_FRAMES, box_node, drift_to, listed};
use crate::ours::Scene;
use crate::outside::Script;
use crate::pointer::Pointer;
use crate::table::{Target, compare, grouped};

const BOXES: usize = 100_000;
const RAYS: usize = 100_000;
/// three.js tries every box.
const THREE_RAYS: usize = 30;
/// Metres within which single precision may graze a box or miss it, or put either of two first.
const SLACK: f64 = 1e-3;

/// The index of the box that each ray took.
type Picks = Vec<Option<usize>>;

pub fn closest(bench: &Bench) {
    let (cloud, rays) = (Cloud::new(bench.sized(BOXES)), bench.sized(RAYS));
    let (pointer, places) = (Pointer::new(rays), &cloud.starts);
    let scene = Scene::new(bench, "pick", &cloud.still_at(places), &pointer.cues(1));
    let (our_picks, directions, pixels) = (picks(&scene, 1, rays), pointer.directions(), pointer.pixels());
    let embedded = choreograph::Scene::load(bench.folder.join("pick.xml")).expect("a sound scene");
    let batched = embedded.pick(&pixels).into_iter().map(|hit| index_of(&hit?.node()));
    bench.check(batched.eq(our_picks.iter().copied()), "a batch and the mouse pick different boxes".into());
    let ours = median_of_runs(|| milliseconds_of(|| _ = std::hint::black_box(embedded.pick(&pixels)))) / rays as f64;
    let work = format!("Closest pick among {} boxes", grouped(places.len()));
    for (peer, script, rays, target) in [
        ("Embree", Script::Python("pick_embree.py"), rays, Target::AtMost(1.25)),
        ("three.js `Raycaster`", Script::Node("boxes_three.mjs"), THREE_RAYS, Target::None),
    ] {
        let (eye, directions) = (cloud.eye(), &directions[..rays]);
        let job = json!({
            "work": "pick", "runs": RUNS, "places": listed(places),
            "eye": eye.to_array(), "directions": listed(directions),
        });
        let answer = bench.ask(script, &job);
        if let Some(answer) = &answer {
            let theirs = items(&answer["picks"]).iter().map(|pick| pick.as_u64().map(|index| index as usize)).collect();
            check_picks(bench, peer, places, eye, directions, [&our_picks, &theirs]);
        }
        let theirs = answer.as_ref().map(peer_milliseconds);
        compare(&work, ours, peer, theirs, target);
        if peer == "Embree" {
            compare(
                "The same as a stage of a frame, with its messages",
                time_a_pick(&scene, rays),
                peer,
                theirs,
                Target::AtMost(1.25),
            );
        }
    }
}

/// The pointer is over the boxes while they drift, so the tree is in use throughout.
pub fn after_drift(bench: &Bench) {
    let (cloud, rays) = (Cloud::new(bench.sized(BOXES)), bench.sized(RAYS));
    let (pointer, at_rest) = (Pointer::new(rays), DRIFT_FRAMES + 1);
    let paths = cloud.starts.iter().zip(&cloud.ends).enumerate();
    let nodes: String = paths.map(|(index, (start, end))| box_node(Some(index), *start, &drift_to(*end))).collect();
    let cues = Pointer::new(at_rest).cues(1) + pointer.cues(at_rest + 1).as_str();
    let drifted = Scene::new(bench, "drift", &(cloud.viewpoint() + nodes.as_str()), &cues);
    let fresh = Scene::new(bench, "drift-fresh", &cloud.still_at(&cloud.ends), &pointer.cues(1));

    let both = [&picks(&drifted, at_rest + 1, rays), &picks(&fresh, 1, rays)];
    check_picks(bench, "a fresh tree", &cloud.ends, cloud.eye(), &pointer.directions(), both);
    let while_drifting = drifted.time(at_rest).stage_total("sensors");
    let ours = (median_of_runs(|| drifted.time(at_rest + rays).stage_total("sensors")) - while_drifting) / rays as f64;
    let work = format!("A pick after {DRIFT_FRAMES} frames of every box drifting");
    compare(&work, ours, "our fresh tree", Some(time_a_pick(&fresh, rays)), Target::AtMost(2.0));
}

/// Here the whole frame is timed. One that walked all nodes would cost a hundred times as much in the larger scene.
pub fn pointer_frame(bench: &Bench) {
    let (many, frames) = (bench.sized(BOXES), bench.sized(RAYS));
    let (few, cues) = (many / 100, Pointer::new(frames).cues(1));
    let [large, small] = [many, few].map(|count| {
        let cloud = Cloud::new(count);
        let scene = Scene::new(bench, &format!("pointer-{count}"), &cloud.still_at(&cloud.starts), &cues);
        median_of_runs(|| {
            let stats = scene.time(frames);
            bench.check_count("nodes under the pointer", stats.nodes(), count);
            stats.mean_frame()
        })
    });
    let work = format!("A frame where only the pointer moves, {} nodes", grouped(many));
    compare(&work, large, &format!("ours at {}", grouped(few)), Some(small), Target::AtMost(4.0));
}

fn time_a_pick(scene: &Scene, rays: usize) -> f64 {
    median_of_runs(|| scene.time(rays).stage_total("sensors")) / rays as f64
}

fn index_of(node: &str) -> Option<usize> {
    node.strip_prefix("box")?.parse().ok()
}

/// The trace tells only when the hovered box changes.
fn picks(scene: &Scene, first_frame: usize, rays: usize) -> Picks {
    let (mut by_frame, mut hovered) = (Picks::new(), None);
    scene.for_each_message(first_frame + rays - 1, |frame, node, message| {
        by_frame.resize(frame, hovered);
        match message {
            "sensor-mouse-in" => hovered = index_of(node),
            "sensor-mouse-out" => hovered = None,
            _ => {}
        }
    });
    by_frame.resize(first_frame + rays, hovered);
    by_frame.split_off(first_frame)
}

fn check_picks(bench: &Bench, peer: &str, places: &[DVec3], eye: DVec3, directions: &[DVec3], both: [&Picks; 2]) {
    let differs = |(ray, direction): &(usize, &DVec3)| {
        let entry = |index: usize, half_size| entry_distance(places[index] - eye, half_size, **direction);
        let could_precede = |one: Option<usize>, other: Option<usize>| {
            let soonest = one.map_or(Some(f64::INFINITY), |one| entry(one, 0.5 + SLACK));
            let latest = other.and_then(|other| entry(other, 0.5 - SLACK)).unwrap_or(f64::INFINITY);
            soonest.is_some_and(|soonest| soonest <= latest)
        };
        let [ours, theirs] = both.map(|picks| picks[*ray]);
        !(could_precede(ours, theirs) && could_precede(theirs, ours))
    };
    let wrong = directions.iter().enumerate().filter(differs).count();
    bench.check(wrong == 0, format!("{wrong} of {} picks differ from those of {peer}", directions.len()));
    bench.check(both[0].iter().any(Option::is_some), "no ray hit a box".to_owned());
}

/// Where a ray from the origin enters a cube.
fn entry_distance(centre: DVec3, half_size: f64, direction: DVec3) -> Option<f64> {
    let (low, high) = ((centre - half_size) / direction, (centre + half_size) / direction);
    let (entry, exit) = (low.min(high).max_element(), low.max(high).min_element());
    (entry <= exit).then_some(entry)
}
