//! A thousand boxes tumble into a pile and fall asleep, in a scene and in rapier alone.

use std::fmt::Write;
use std::process::Command;
use std::time::Instant;

use glam::Vec3;
use rapier3d::prelude::*;

const FALLING: u32 = 300;
const SETTLED: u32 = 1_500;
const ASLEEP: u32 = 200_000;

fn main() {
    let mut random = fastrand::Rng::with_seed(1);
    let place = |index: u32| {
        Vec3::new((index % 10) as f32 * 1.1, (index / 100) as f32 * 1.5 + 1.0, (index / 10 % 10) as f32 * 1.4)
    };
    let boxes: Vec<_> = (0..1000).map(|index| (place(index), random.f32() * 20.0)).collect();
    println!("| 1,000 boxes | Frame while falling | Frame once asleep |\n|---|---|---|");
    for (name, [falling, asleep]) in [("choreograph", in_a_scene(&boxes)), ("rapier alone", in_rapier(&boxes))] {
        println!("| {name} | {falling:.1} ms | {:.1} µs |", asleep * 1000.0);
    }
}

/// Milliseconds a frame. The sleeping ones are what a long run takes beyond a short one.
fn in_a_scene(boxes: &[(Vec3, f32)]) -> [f64; 2] {
    let mut scene = String::from("<scene><ground/>");
    for (Vec3 { x, y, z }, tilt) in boxes {
        write!(scene, "<node physical='true' position='{x} {y} {z}' rotation='{tilt} 0 0'><box size='1'/></node>")
            .unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("pile.xml"), scene + "</scene>").unwrap();
    let total = |frames: u32| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_choreograph"));
        command
            .current_dir(folder.path())
            .args(format!("simulate pile.xml --quiet --stats - --frames {frames}").split(' '));
        let stats: serde_json::Value = serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
        stats["mean_frame_ms"].as_f64().unwrap() * f64::from(frames)
    };
    [total(FALLING) / f64::from(FALLING), (total(SETTLED + ASLEEP) - total(SETTLED)) / f64::from(ASLEEP)]
}

fn in_rapier(boxes: &[(Vec3, f32)]) -> [f64; 2] {
    let mut world = PhysicsWorld::default();
    world.insert_collider(ColliderBuilder::new(SharedShape::halfspace(Vec3::Y)), None);
    for (place, tilt) in boxes {
        let body =
            world.insert_body(RigidBodyBuilder::dynamic().translation(*place).rotation(Vec3::X * tilt.to_radians()));
        world.insert_collider(ColliderBuilder::cuboid(0.5, 0.5, 0.5), Some(body));
    }
    let [falling, _, asleep] = [FALLING, SETTLED - FALLING, ASLEEP].map(|frames| {
        let start = Instant::now();
        (0..frames).for_each(|_| world.step());
        start.elapsed().as_secs_f64() * 1000.0 / f64::from(frames)
    });
    [falling, asleep]
}
