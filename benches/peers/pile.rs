//! Tilted boxes of 1 kg fall onto each other in stacks of ten, on one thread in all three. Ours is the whole frame,
//! which also delivers collision messages, keeps bounding boxes and sweeps fast bodies. Bare rapier is `step` alone,
//! with the same crate features, parameters and allocator; a second run of it sweeps and reports as ours does, and
//! has each body's pose and speed read.
//! MuJoCo is one `mj_step` of 1/60 s, in one run, with ten iterations of conjugate gradients: that is enough for the
//! fall, and much faster than its default solver.

use glam::DVec3;
use rapier3d::prelude::*;
use serde_json::json;

use crate::bench::{Bench, median_of_runs, medians_in_turn, milliseconds_of, number, peer_milliseconds};
use crate::cloud::written;
use crate::ours::Scene;
use crate::outside::Script;
use crate::table::{Target, compare, grouped};

const LAYERS: usize = 10;
/// A few lone stacks would stand in one engine and topple in another.
const SMALLEST_LAYER: usize = 100;
/// Heights are compared after this many frames.
/// Later, MuJoCo's stacks creep and some topple, which also keeps them awake.
const FRAMES_FALLING: usize = 300;
/// Long enough for sleeping to count.
const FRAMES_WITH_SLEEP: usize = 600;
const FRAMES_TO_DOZE: usize = 300;
const FRAMES_ASLEEP: usize = 200_000;
/// Collisions are chaotic, so the mean heights of two piles agree only to this share.
const HEIGHT_MARGIN: f64 = 0.25;

pub struct Body {
    place: DVec3,
    /// Degrees about x.
    tilt: f64,
}

impl Body {
    /// The boxes start in the air, clear of each other.
    pub fn stacked(count: usize) -> Vec<Self> {
        let (in_layer, mut random) = ((count / LAYERS).max(SMALLEST_LAYER), fastrand::Rng::with_seed(1));
        let body = |index: usize| Self {
            place: on_grid(index % in_layer, in_layer, (index / in_layer) as f64 * 1.5 + 1.0),
            tilt: f64::from(random.u32(0..2000)) / 100.0,
        };
        (0..count).map(body).collect()
    }

    fn resting(count: usize) -> Vec<Self> {
        (0..count).map(|index| Self { place: on_grid(index, count, 0.5), tilt: 0.0 }).collect()
    }
}

fn on_grid(index: usize, count: usize, height: f64) -> DVec3 {
    let in_row = count.isqrt();
    DVec3::new((index % in_row * 11) as f64 / 10.0, height, (index / in_row * 14) as f64 / 10.0)
}

pub fn measure(bench: &Bench) {
    let count = bench.sized(1000);
    fall(bench, &Body::stacked(count), false);
    fall(bench, &Body::stacked(count), true);
    doze(bench, &Body::resting(count));
}

fn fall(bench: &Bench, bodies: &[Body], may_sleep: bool) {
    let (sleeping, frames) = if may_sleep { ("on", FRAMES_WITH_SLEEP) } else { ("off", FRAMES_FALLING) };
    let (name, count) = (format!("pile-sleep-{sleeping}"), bodies.len());
    let work = format!("A pile of {} boxes, sleeping {sleeping}", grouped(count));
    let scene = Scene::new(bench, &name, &scene_text(bodies, may_sleep), "");
    let mut bare_height = 0.0;
    let mut time_bare = || {
        let mut world = rapier_world(bodies, may_sleep);
        // Our frame 0 is not in the mean either.
        world.step();
        let falling = time_steps(&mut world, FRAMES_FALLING);
        bare_height = world.bodies.iter().map(|(_, body)| f64::from(body.translation().y)).sum::<f64>() / count as f64;
        (falling + time_steps(&mut world, frames - FRAMES_FALLING)) / frames as f64
    };
    let [ours, bare, as_ours] = medians_in_turn([&mut || scene.time(frames).mean_frame(), &mut time_bare, &mut || {
        time_as_we_use_it(rapier_world(bodies, may_sleep), frames)
    }]);
    let (_, nodes) = scene.time_and_dump(FRAMES_FALLING);
    let our_height = (0..count).map(|index| number(&nodes[format!("box{index}")]["y"])).sum::<f64>() / count as f64;
    let check_height = |peer: &str, height: f64| {
        bench.check_near(&format!("{name}: mean height in {peer}"), height, our_height, our_height * HEIGHT_MARGIN);
    };

    let model = format!("{name}.mjcf");
    bench.write(&model, mujoco_text(bodies, may_sleep));
    let job = json!({"work": "step", "model": model, "frames": frames, "height_frame": FRAMES_FALLING});
    let answer = bench.ask(Script::Python("bodies_mujoco.py"), &job);
    if let Some(answer) = &answer {
        check_height("MuJoCo", number(&answer["height"]));
    }
    compare(&work, ours, "MuJoCo", answer.as_ref().map(peer_milliseconds), Target::TimesAsFast(1.5));

    check_height("bare rapier", bare_height);
    compare(&work, ours, "bare rapier", Some(bare), Target::AtMost(if may_sleep { 1.1 } else { 1.05 }));
    compare(&work, ours, "rapier that sweeps, reports and is read", Some(as_ours), Target::None);
}

/// These boxes start at rest in one layer, so that little is subtracted for the frames before they sleep.
fn doze(bench: &Bench, bodies: &[Body]) {
    let (scene, frames) = (Scene::new(bench, "pile-asleep", &scene_text(bodies, true), ""), bench.sized(FRAMES_ASLEEP));
    let [dozing, all] = [0, frames].map(|more| median_of_runs(|| scene.time(FRAMES_TO_DOZE + more).all_frames()));
    let mut world = rapier_world(bodies, true);
    (0..FRAMES_TO_DOZE).for_each(|_| world.step());
    bench.check_count("bodies awake in bare rapier", world.active_bodies().count() as f64, 0);
    let bare = median_of_runs(|| time_steps(&mut world, frames)) / frames as f64;
    let work = format!("A frame with {} boxes asleep", grouped(bodies.len()));
    compare(&work, (all - dozing) / frames as f64, "bare rapier", Some(bare), Target::None);
}

pub fn scene_text(bodies: &[Body], may_sleep: bool) -> String {
    let nodes = bodies.iter().enumerate().map(|(index, Body { place, tilt })| {
        let pose = format!("position='{}' rotation='{tilt} 0 0'", written(*place));
        format!("<node id='box{index}' physical='true' {pose}><box size='1'/></node>\n")
    });
    let physics = if may_sleep { "" } else { "<physics sleep='false'/>" };
    format!("{physics}<ground/>\n{}", nodes.collect::<String>())
}

/// The pile as a MuJoCo model, with y up as in our scenes.
pub fn mujoco_text(bodies: &[Body], may_sleep: bool) -> String {
    let body = |Body { place, tilt }: &Body| {
        format!("<body pos='{}' euler='{tilt} 0 0'><freejoint/><geom/></body>\n", written(*place))
    };
    let (bodies, sleep) = (bodies.iter().map(body).collect::<String>(), if may_sleep { "enable" } else { "disable" });
    format!(
        "<mujoco><size memory='1G'/>
<option timestep='{}' gravity='0 -9.81 0' solver='CG' iterations='10'><flag sleep='{sleep}'/></option>
<default><geom type='box' size='0.5 0.5 0.5' density='1' friction='0.5'/></default>
<worldbody><geom type='plane' size='0 0 1' zaxis='0 1 0'/>\n{bodies}</worldbody></mujoco>\n",
        1.0 / 60.0
    )
}

fn rapier_world(bodies: &[Body], may_sleep: bool) -> PhysicsWorld {
    let mut world = PhysicsWorld::default();
    world.insert_collider(ColliderBuilder::new(SharedShape::halfspace(Vector::Y)), None);
    for Body { place, tilt } in bodies {
        let body = RigidBodyBuilder::dynamic()
            .translation(place.as_vec3())
            .rotation(Vector::X * tilt.to_radians() as f32)
            .can_sleep(may_sleep);
        let handle = world.insert_body(body);
        world.insert_collider(ColliderBuilder::cuboid(0.5, 0.5, 0.5), Some(handle));
    }
    world
}

fn time_steps(world: &mut PhysicsWorld, steps: usize) -> f64 {
    milliseconds_of(|| (0..steps).for_each(|_| world.step()))
}

/// The reported events are thrown away.
fn time_as_we_use_it(mut world: PhysicsWorld, steps: usize) -> f64 {
    /// The same settings that the world gives its bodies.
    const SWEPT_SPEED: f32 = 3.0;
    world.colliders.iter_mut().for_each(|(_, collider)| collider.set_active_events(ActiveEvents::COLLISION_EVENTS));
    let mut read = Vec::new();
    let mut step = || {
        world.step();
        read.extend(
            world.active_bodies().map(|(handle, body)| (handle, *body.position(), *body.vels(), body.is_ccd_enabled())),
        );
        for (handle, _, speeds, is_swept) in std::hint::black_box(&mut read).drain(..) {
            if is_swept != (speeds.linvel.length() > SWEPT_SPEED) {
                world.bodies[handle].enable_ccd(!is_swept);
            }
        }
    };
    milliseconds_of(|| (0..steps).for_each(|_| step())) / steps as f64
}
