//! What holds for every kind of fluid, and the pieces that the tests of each kind share.

use glam::{Mat3, Quat, UVec3, Vec3};
use parry3d::math::Pose;
use parry3d::shape::{Cuboid, SharedShape};

use super::*;

pub const DT: f32 = 1.0 / 60.0;
pub const GRAVITY: Vec3 = Vec3::new(0.0, -9.81, 0.0);
const KINDS: [Kind; 3] = [Kind::Smoke, Kind::Fire, Kind::Water];

pub fn fluid(kind: Kind, size: Vec3, resolution: u32, level: f32) -> Fluid {
    Fluid::new(Layout { kind, size, resolution }, level)
}

pub fn calm(kind: Kind) -> Surroundings<'static> {
    Surroundings { gravity: GRAVITY, wind: Vec3::ZERO, tuning: Tuning::usual(kind), emitters: &[], obstacles: &[] }
}

pub fn run(fluid: &mut Fluid, frames: usize, surroundings: &Surroundings) {
    (0..frames).for_each(|_| fluid.step(DT, surroundings));
}

pub fn emitter(position: Vec3) -> Emitter {
    Emitter { position, radius: 0.2, rate: 1.0, velocity: Vec3::ZERO, temperature: 1.0, color: Vec3::ONE }
}

pub fn wall(id: u64, shape: SharedShape, centre: Vec3) -> Obstacle {
    let pose = Pose::from_translation(centre);
    // A fluid holds on to an obstacle that it knows, so no other shape can come to have this address.
    let shape_id = std::sync::Arc::as_ptr(&shape.0).addr() as u64;
    Obstacle { id, shape, shape_id, pose, centre, velocity: Vec3::ZERO, spin: Vec3::ZERO, mass: None }
}

/// The surface of a cube, with no thickness.
pub fn hollow_cube(half: f32) -> SharedShape {
    let (positions, triangles) = Cuboid::new(Vec3::splat(half)).to_trimesh();
    SharedShape::trimesh(positions, triangles).unwrap()
}

/// A thin paddle that spins as it is swung about, under gravity that tumbles.
fn stir(fluid: &mut Fluid, frame: usize, paddle: &SharedShape) {
    let (kind, time) = (fluid.layout().kind, frame as f32 * DT);
    let circle = |speed: f32| Vec3::new(libm::cosf(time * speed), 0.0, libm::sinf(time * speed));
    let (centre, spin) = (circle(9.0) * 0.5 - Vec3::Y * 0.3, Vec3::new(6.0, 8.0, 0.0));
    let pose = Pose::from_parts(centre, Quat::from_scaled_axis(spin * time));
    let velocity = circle(9.0).cross(Vec3::Y) * 4.5;
    let obstacles = [Obstacle { pose, velocity, spin, ..wall(1, paddle.clone(), centre) }];
    let jet = Emitter { rate: 5.0, velocity: circle(3.0) * 12.0, ..emitter(Vec3::Y * -0.5) };
    let emitters = [jet, Emitter { color: Vec3::X, ..emitter(circle(1.0) * 0.6) }];
    let surroundings = Surroundings {
        gravity: GRAVITY + circle(2.3) * 12.0,
        wind: circle(0.7) * 5.0,
        tuning: Tuning { is_closed: frame / 600 % 2 == 1, ..Tuning::usual(kind) },
        emitters: if kind == Kind::Water { &[] } else { &emitters },
        obstacles: &obstacles,
    };
    fluid.step(DT, &surroundings);
}

/// Every number that can be read from a fluid.
fn readings(fluid: &Fluid) -> Vec<f32> {
    let (mut cells, mut surface) = (Vec::new(), Surface::default());
    fluid.write_gas(&mut cells);
    fluid.write_surface(&mut surface);
    let gas = cells.iter().flat_map(|cell| [cell.color, Vec3::new(cell.density, cell.heat, 0.0)]);
    let pushes = fluid.pushes().iter().flat_map(|push| [push.force, push.torque, Vec3::splat(push.carried)]);
    let totals = [fluid.centre(), Vec3::new(fluid.amount(), fluid.divergence(), 0.0)];
    let vectors = gas.chain(surface.positions).chain(surface.normals).chain(pushes).chain(totals);
    vectors.flat_map(|vector| vector.to_array()).collect()
}

fn on_threads<T: Send>(count: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(work)
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let paddle = SharedShape::cuboid(0.01, 0.4, 0.3);
    for kind in KINDS {
        let [one, two, five] = [1, 2, 5].map(|threads| {
            on_threads(threads, || {
                // The grid is large enough that every kind of pass is split between threads.
                let mut fluid = fluid(kind, Vec3::splat(2.0), 33, 0.5);
                (0..8).for_each(|frame| stir(&mut fluid, frame, &paddle));
                assert!(fluid.amount() > 0.0);
                readings(&fluid).into_iter().map(f32::to_bits).collect::<Vec<_>>()
            })
        });
        assert!(one == two && one == five, "{kind:?}");
    }
}

/// Returns the smallest and the largest amount of fluid during the run.
fn stir_for_ten_minutes(kind: Kind, resolution: u32) -> (f32, f32) {
    on_threads(1, || {
        let (mut fluid, paddle) = (fluid(kind, Vec3::splat(2.0), resolution, 0.4), SharedShape::cuboid(0.01, 0.4, 0.3));
        let (mut least, mut most) = (f32::MAX, 0.0_f32);
        for frame in 0..36_000 {
            stir(&mut fluid, frame, &paddle);
            assert!(fluid.divergence() < 0.01, "{} in frame {frame}", fluid.divergence());
            (least, most) = (least.min(fluid.amount()), most.max(fluid.amount()));
            assert!(frame % 100 != 99 || readings(&fluid).iter().all(|number| number.is_finite()));
        }
        (least, most)
    })
}

#[test]
fn smoke_stays_finite_through_ten_violent_minutes() {
    let (least, most) = stir_for_ten_minutes(Kind::Smoke, 6);
    assert!(least > 0.0 && most <= 4.0 * 8.0, "{least} to {most}");
}

#[test]
fn fire_stays_finite_through_ten_violent_minutes() {
    let (least, most) = stir_for_ten_minutes(Kind::Fire, 6);
    assert!(least > 0.0 && most <= 4.0 * 8.0, "{least} to {most}");
}

#[test]
fn water_keeps_its_volume_through_ten_violent_minutes() {
    let (least, most) = stir_for_ten_minutes(Kind::Water, 8);
    assert!(most - least < 0.01 * most, "{least} to {most}");
}

fn absurd_number(random: &mut fastrand::Rng) -> f32 {
    let odd = [0.0, 1e-30, 1e4, 1e12, f32::MAX, f32::INFINITY, f32::NAN];
    let size = if random.u8(..4) == 0 { odd[random.usize(..odd.len())] } else { random.f32() };
    if random.bool() { size } else { -size }
}

fn absurd_vector(random: &mut fastrand::Rng) -> Vec3 {
    Vec3::from_array(std::array::from_fn(|_| absurd_number(random)))
}

fn absurd_obstacle(id: u64, random: &mut fastrand::Rng) -> Obstacle {
    let shape = match random.u8(..5) {
        0 => SharedShape::cuboid(1e3, 1e3, 1e3),
        1 => SharedShape::ball(1e-6),
        2 => SharedShape::halfspace(Vec3::Y),
        3 => hollow_cube(0.4),
        _ => SharedShape::capsule_x(0.3, 0.2),
    };
    let mass = Mass { kilograms: absurd_number(random).abs(), inertia: Mat3::IDENTITY * absurd_number(random).abs() };
    let (velocity, spin) = (absurd_vector(random), absurd_vector(random));
    Obstacle { velocity, spin, mass: random.bool().then_some(mass), ..wall(id, shape, absurd_vector(random)) }
}

#[test]
fn absurd_inputs_give_finite_results() {
    for seed in 0..240 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (kind, level) = (KINDS[seed as usize % 3], [0.0, 1.0, 0.5, absurd_number(random)][random.usize(..4)]);
        let mut fluid = fluid(kind, absurd_vector(random).abs() * 3.0, random.u32(0..12), level);
        for _ in 0..8 {
            let obstacles: Vec<_> = (0..random.u64(..3)).map(|id| absurd_obstacle(id, random)).collect();
            let [radius, rate, temperature, buoyancy, swirl, fade, cooling, damping] =
                std::array::from_fn(|_| absurd_number(random));
            let [position, velocity, color, gravity, wind] = std::array::from_fn(|_| absurd_vector(random));
            let emitters = [Emitter { position, radius, rate, velocity, temperature, color }, emitter(Vec3::ZERO)];
            let tuning = Tuning { buoyancy, swirl, fade, cooling, damping, is_closed: random.bool() };
            let emitters = &emitters[..random.usize(1..=2)];
            run(&mut fluid, 3, &Surroundings { gravity, wind, tuning, emitters, obstacles: &obstacles });
            assert!(readings(&fluid).iter().all(|number| number.is_finite()), "seed {seed}");
        }
    }
}

#[test]
fn a_wholly_solid_box_holds_nothing() {
    let (obstacles, emitters) = ([wall(1, SharedShape::ball(9.0), Vec3::ZERO)], [emitter(Vec3::ZERO)]);
    for kind in KINDS {
        let mut fluid = fluid(kind, Vec3::ONE, 6, 1.0);
        run(&mut fluid, 5, &Surroundings { obstacles: &obstacles, emitters: &emitters, ..calm(kind) });
        assert_eq!((fluid.amount(), fluid.centre(), fluid.divergence()), (0.0, Vec3::ZERO, 0.0));
    }
}

#[test]
fn a_layout_counts_its_cells_and_bytes_without_overflow() {
    let layout = Layout { kind: Kind::Smoke, size: Vec3::new(2.0, 4.0, 0.01), resolution: 48 };
    assert_eq!(layout.cells(), UVec3::new(24, 48, 1));
    let cube = |resolution| Layout { size: Vec3::ONE, resolution, ..layout }.bytes();
    assert!((20 << 20..40 << 20).contains(&cube(48)));
    assert_eq!(cube(u32::MAX), u64::MAX);
}

/// The pressure solve is linear in the number of cells only if a cycle cuts the error equally on every grid.
#[test]
fn a_multigrid_cycle_does_as_much_on_a_fine_grid_as_on_a_coarse_one() {
    for count in [15, 30, 61] {
        let grid = Grid::new(glam::USizeVec3::splat(count), Vec3::ONE);
        let (solids, mut pressure) = (solids::Solids::new(grid), pressure::Pressure::new(grid));
        pressure.is_fluid.copy_from_slice(&solids.open);
        pressure.prepare(&solids.passable, |_, _| 0.5);
        let (mut random, mut velocity) = (fastrand::Rng::with_seed(1), grid.faces());
        velocity.iter_mut().for_each(|speeds| speeds.fill_with(|| random.f32()));
        let error = pressure.project_within(8, &mut velocity, &solids.open, 0.0);
        assert!(error < 2e-3, "{error} on {count} cells a side");
    }
}
