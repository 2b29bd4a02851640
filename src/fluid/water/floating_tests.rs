//! Bodies in water, moved by rapier as they are in a scene. Heights are from the middle of the tank.

use glam::{Mat3, Quat, Vec3};
use rapier3d::prelude::*;

use crate::fluid::tests::{DT, calm, fluid};
use crate::fluid::{Fluid, Kind, Mass, Obstacle, Surroundings};

struct Pool {
    water: Fluid,
    physics: PhysicsWorld,
    bodies: Vec<(RigidBodyHandle, SharedShape, MassProperties)>,
}

impl Pool {
    /// A half-full cube.
    fn new(side: f32, resolution: u32) -> Self {
        let mut physics = PhysicsWorld::default();
        for normal in [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::Z, Vec3::NEG_Z] {
            let side = ColliderBuilder::new(SharedShape::halfspace(normal)).translation(normal * side * -0.5);
            physics.insert_collider(side.friction(0.0), None);
        }
        Self { water: fluid(Kind::Water, Vec3::splat(side), resolution, 0.5), physics, bodies: Vec::new() }
    }

    fn add_box(&mut self, size: Vec3, kilograms: f32, position: Vec3, tilt: f32) -> RigidBodyHandle {
        let shape = SharedShape::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0);
        self.add(shape, kilograms, Pose::from_parts(position, Quat::from_rotation_z(tilt)))
    }

    fn add(&mut self, shape: SharedShape, kilograms: f32, pose: Pose) -> RigidBodyHandle {
        let handle = self.physics.insert_body(RigidBodyBuilder::dynamic().pose(pose));
        let collider = ColliderBuilder::new(shape.clone()).mass(kilograms).build();
        self.bodies.push((handle, shape, collider.mass_properties()));
        self.physics.insert_collider(collider, Some(handle));
        handle
    }

    fn run(&mut self, frames: usize) {
        for _ in 0..frames {
            self.physics.step();
            let obstacle = |(id, (handle, shape, own)): (u64, &(RigidBodyHandle, SharedShape, MassProperties))| {
                let body = &self.physics.bodies[*handle];
                let turn = Mat3::from_quat(*body.rotation());
                let inertia = turn * own.reconstruct_inertia_matrix() * turn.transpose();
                Obstacle {
                    id,
                    shape: shape.clone(),
                    shape_id: id,
                    pose: *body.position(),
                    centre: body.center_of_mass(),
                    velocity: body.linvel(),
                    spin: body.angvel(),
                    mass: Some(Mass { kilograms: own.mass(), inertia }),
                }
            };
            let obstacles: Vec<_> = (0..).zip(&self.bodies).map(obstacle).collect();
            self.water.step(DT, &Surroundings { obstacles: &obstacles, ..calm(Kind::Water) });
            for push in self.water.pushes() {
                let body = &mut self.physics.bodies[self.bodies[push.id as usize].0];
                body.set_additional_mass(push.carried, false);
                body.reset_forces(false);
                body.reset_torques(false);
                body.add_force(push.force, true);
                body.add_torque(push.torque, true);
            }
        }
    }

    fn body(&self, handle: RigidBodyHandle) -> &RigidBody {
        &self.physics.bodies[handle]
    }
}

#[test]
fn a_cork_floats_and_a_brick_sinks() {
    let mut pool = Pool::new(2.0, 32);
    let cork = pool.add_box(Vec3::splat(0.4), 16.0, Vec3::new(-0.5, 0.5, 0.0), 0.0);
    let brick = pool.add_box(Vec3::splat(0.4), 200.0, Vec3::new(0.5, 0.5, 0.0), 0.0);
    pool.run(600);
    let [cork, brick] = [cork, brick].map(|handle| pool.body(handle).translation().y);
    assert!((cork - 0.12).abs() < 0.05 && (brick + 0.8).abs() < 0.01, "{cork} and {brick}");
    assert!((pool.water.amount() - 4.0).abs() < 0.004 && (pool.water.centre().y + 0.5).abs() < 0.03);
}

#[test]
fn a_tilted_slab_of_any_density_rights_itself_and_settles_at_its_draught() {
    let size = Vec3::new(1.0, 0.3, 1.0);
    for density in [0.001, 0.05, 0.5, 0.9] {
        let (mut pool, displaced) = (Pool::new(2.0, 14), size.element_product() * density);
        let slab = pool.add_box(size, displaced * 1000.0, Vec3::Y * 0.6, 0.6);
        pool.run(900);
        let (slab, expected) = (pool.body(slab), displaced / 4.0 + size.y * (0.5 - density));
        let (error, upright) = (slab.translation().y - expected, (*slab.rotation() * Vec3::Y).y);
        assert!(error.abs() < 0.01 && upright > 0.999 && slab.linvel().y.abs() < 0.02, "density {density}");
    }
}

#[test]
fn a_cubic_metre_of_one_kilogram_rises_from_the_bottom_and_rests_on_the_surface() {
    let mut pool = Pool::new(4.0, 16);
    let cube = pool.add_box(Vec3::ONE, 1.0, Vec3::Y * -1.4, 0.0);
    let highest = (0..1500).fold(f32::MIN, |highest, _| {
        pool.run(1);
        highest.max(pool.body(cube).translation().y)
    });
    // The body took the place of a cubic metre of water at the start.
    let (cube, expected) = (pool.body(cube), 0.5 - 1.0 / 16.0);
    assert!(highest < 1.5 && (cube.translation().y - expected).abs() < 0.02 && cube.linvel().y.abs() < 0.03);
}

#[test]
fn bodies_smaller_than_a_cell_float_and_sink() {
    let mut pool = Pool::new(2.0, 10);
    let [feather, chip, pebble] = [(-0.5, 1.0), (0.0, 500.0), (0.5, 2500.0)]
        .map(|(x, density)| pool.add_box(Vec3::splat(0.04), density * 0.04_f32.powi(3), Vec3::new(x, 0.3, 0.0), 0.0));
    pool.run(600);
    for (handle, expected) in [(feather, 0.02), (chip, 0.0), (pebble, -0.98)] {
        let body = pool.body(handle);
        assert!((body.translation().y - expected).abs() < 0.005 && body.linvel().length() < 0.02, "{expected}");
    }
}

#[test]
fn a_compound_of_half_the_density_of_water_floats_half_under() {
    let mut pool = Pool::new(2.0, 14);
    let floats = [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z]
        .map(|side| (Pose::from_translation(side * 0.4), SharedShape::ball(0.2)));
    let shape = SharedShape::compound(floats.into());
    let displaced = shape.mass_properties(0.5).mass();
    let raft = pool.add(shape, displaced * 1000.0, Pose::from_parts(Vec3::Y * 0.6, Quat::from_rotation_x(0.4)));
    pool.run(600);
    assert!((pool.body(raft).translation().y - displaced / 4.0).abs() < 0.01, "{}", pool.body(raft).translation());
}

#[test]
fn a_light_raft_bears_a_hundred_times_its_weight() {
    let mut pool = Pool::new(2.0, 14);
    let raft = pool.add_box(Vec3::new(1.2, 0.2, 1.2), 1.0, Vec3::Y * 0.1, 0.0);
    let load = pool.add_box(Vec3::splat(0.2), 100.0, Vec3::Y * 0.3, 0.0);
    pool.run(900);
    let expected = 0.101 / 4.0 + 0.1 - 0.101 / 1.44;
    let [raft, load] = [raft, load].map(|handle| pool.body(handle).translation().y);
    assert!((raft - expected).abs() < 0.01 && (load - raft - 0.2).abs() < 0.01, "{raft} and {load}");
}
