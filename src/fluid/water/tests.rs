//! Water, against measurement and against what anyone would expect to see.

use std::collections::BTreeMap;

use glam::{Quat, USizeVec3};
use parry3d::math::Pose;
use parry3d::shape::SharedShape;

use super::*;
use crate::fluid::grid::block;
use crate::fluid::tests::{DT, GRAVITY, calm, emitter, run, wall};
use crate::fluid::{Contents, Emitter, Fluid, Kind, Obstacle, Tuning};

fn tank(size: Vec3, resolution: u32, level: f32) -> Fluid {
    super::super::tests::fluid(Kind::Water, size, resolution, level)
}

fn water(fluid: &mut Fluid) -> &mut Water {
    let Contents::Water(water) = &mut fluid.contents else { panic!("it is a gas") };
    water
}

/// The water's highest speed, in metres a second.
fn top_speed(fluid: &mut Fluid) -> f32 {
    let Water { grid, velocity, .. } = water(fluid);
    (0..3).map(|axis| grid.max_abs(&velocity[axis]) * grid.cell[axis]).fold(0.0, f32::max)
}

/// The cubic metres in the cells whose centres pass the test.
fn amount_where(fluid: &mut Fluid, is_counted: impl Fn(Vec3) -> bool) -> f32 {
    let Water { grid, fill, solids, .. } = water(fluid);
    let cells = block(USizeVec3::ONE, grid.counts).filter(|cell| is_counted(grid.point_at(cell.as_vec3())));
    cells.map(|cell| fill[grid.index(cell)] * solids.open[grid.index(cell)]).sum::<f32>() * grid.cell_volume()
}

#[test]
fn the_volume_is_right_when_no_side_is_a_whole_number_of_cells() {
    for (size, resolution) in [(Vec3::new(2.0, 0.77, 1.31), 13), (Vec3::new(0.3, 5.0, 0.02), 4)] {
        for level in [0.0, 0.37, 1.0] {
            let mut tank = tank(size, resolution, level);
            for frames in [0, 30] {
                run(&mut tank, frames, &calm(Kind::Water));
                assert!((tank.amount() / size.element_product() - level).abs() < 1e-4, "{size} at {level}");
            }
        }
    }
}

#[test]
fn still_water_stays_still() {
    let rock = [wall(1, SharedShape::ball(0.4), Vec3::new(0.2, -0.2, 0.1))];
    for (level, obstacles) in [(0.5, &[][..]), (0.43, &rock[..]), (0.47, &rock[..]), (1.0, &[][..])] {
        let tuning = Tuning { damping: 0.0, ..Tuning::usual(Kind::Water) };
        let (mut tank, mut fastest) = (tank(Vec3::splat(2.0), 16, level), 0.0_f32);
        for _ in 0..300 {
            tank.step(DT, &Surroundings { obstacles, tuning, ..calm(Kind::Water) });
            fastest = fastest.max(top_speed(&mut tank));
        }
        assert!(fastest < 0.002, "{fastest} m/s at level {level}");
    }
}

/// Martin and Moyce, "An experimental study of the collapse of liquid columns on a rigid horizontal
/// plane", Phil. Trans. R. Soc. A 244 (1952), figure 3, as digitised in PySPH's `db_exp_data.py`. The
/// column is twice as high as its width `a`, 2.25 inches. Times are in √(a/2g), and the front is in `a`.
const MEASURED_FRONT: [(f32, f32); 10] = [
    (0.832, 1.217),
    (1.219, 1.474),
    (1.997, 2.292),
    (2.547, 2.995),
    (3.345, 4.134),
    (4.034, 4.944),
    (4.418, 5.881),
    (5.091, 6.980),
    (5.685, 7.945),
    (6.306, 8.966),
];

#[test]
fn the_front_of_a_collapsing_column_follows_martin_and_moyce() {
    const CELLS_ACROSS: usize = 16;
    // The flow scales by Froude's law, so a larger column may stand in, for which a frame is a short step.
    let width = 4.0;
    let mut tank = tank(Vec3::new(12.0, 2.5, 0.125) * width, 12 * CELLS_ACROSS as u32, 0.8);
    let Water { grid, fill, .. } = water(&mut tank);
    let grid = *grid;
    (CELLS_ACROSS + 1..=grid.counts.x + 1).for_each(|layer| grid.for_layer(0, layer, |index| fill[index] = 0.0));
    let tuning = Tuning { damping: 0.0, ..Tuning::usual(Kind::Water) };
    let mut frames = 0;
    let errors = MEASURED_FRONT.map(|(time, measured)| {
        let due = (time * (width / (2.0 * GRAVITY.length())).sqrt() / DT).round() as usize;
        run(&mut tank, due - std::mem::replace(&mut frames, due), &Surroundings { tuning, ..calm(Kind::Water) });
        let floor = &water(&mut tank).fill[grid.index(USizeVec3::ONE)..][..grid.counts.x];
        let front = floor.iter().rposition(|fill| *fill >= 0.5).unwrap() + 1;
        front as f32 / CELLS_ACROSS as f32 / measured - 1.0
    });
    // This water has no gate to clear and no friction on the floor, so it should lead.
    assert!(errors.iter().all(|error| (0.0..0.2).contains(error)), "{errors:?}");
}

#[test]
fn sloshing_water_splashes_and_comes_to_rest() {
    let mut tank = tank(Vec3::splat(2.0), 16, 0.3);
    run(&mut tank, 45, &Surroundings { gravity: Vec3::new(-9.0, -6.0, 3.0), ..calm(Kind::Water) });
    assert!(amount_where(&mut tank, |point| point.y > 0.5) > 0.05);
    run(&mut tank, 2400, &calm(Kind::Water));
    assert!(top_speed(&mut tank) < 0.05, "{}", top_speed(&mut tank));
    assert_eq!(amount_where(&mut tank, |point| point.y > -0.25), 0.0);
    assert!(tank.centre().abs_diff_eq(Vec3::Y * -0.7, 0.01) && (tank.amount() - 2.4).abs() < 0.001);
}

#[test]
fn emitters_pour_and_drain_at_their_rate() {
    let mut tank = tank(Vec3::splat(2.0), 14, 0.0);
    for (height, rate, expected) in [(0.6, 0.5, 1.0), (-0.9, 0.5, 2.0), (0.6, -1.0, 2.0), (-0.9, -0.25, 1.5)] {
        let emitters = [Emitter { rate, ..emitter(Vec3::Y * height) }];
        run(&mut tank, 120, &Surroundings { emitters: &emitters, ..calm(Kind::Water) });
        assert!((tank.amount() - expected).abs() < 0.01, "{} for {expected}", tank.amount());
    }
    let flood = [Emitter { rate: 20.0, ..emitter(Vec3::ZERO) }];
    run(&mut tank, 60, &Surroundings { emitters: &flood, ..calm(Kind::Water) });
    assert!((tank.amount() - 8.0).abs() < 0.08, "{}", tank.amount());
}

#[test]
fn a_slanted_wall_with_no_thickness_holds_water_back() {
    let corners = [[-2.0, -2.0], [2.0, -2.0], [2.0, 2.0], [-2.0, 2.0]].map(|[y, z]| Vec3::new(0.0, y, z));
    let sheet = SharedShape::trimesh(corners.into(), vec![[0, 1, 2], [0, 2, 3]]).unwrap();
    for shape in [sheet, SharedShape::cuboid(0.001, 2.0, 2.0)] {
        let pose = Pose::from_parts(Vec3::ZERO, Quat::from_scaled_axis(Vec3::new(0.0, 0.4, 0.2)));
        let obstacles = [Obstacle { pose, ..wall(1, shape, Vec3::ZERO) }];
        let emitters = [Emitter { rate: 0.6, velocity: Vec3::X * 4.0, ..emitter(Vec3::new(-0.7, 0.3, 0.0)) }];
        let mut tank = tank(Vec3::splat(2.0), 16, 0.0);
        run(&mut tank, 180, &Surroundings { obstacles: &obstacles, emitters: &emitters, ..calm(Kind::Water) });
        assert!((tank.amount() - 1.8).abs() < 0.01, "{}", tank.amount());
        assert_eq!(amount_where(&mut tank, |point| pose.inverse_transform_point(point).x > 0.0), 0.0);
    }
}

#[test]
fn a_shape_lowered_into_water_raises_it() {
    let (mut tank, plunger) = (tank(Vec3::splat(2.0), 16, 0.5), SharedShape::cuboid(0.5, 0.25, 0.5));
    for frame in 0..400 {
        let (depth, speed) = if frame < 120 { (frame as f32 * DT * 0.5, 0.5) } else { (1.0, 0.0) };
        let plunger = Obstacle { velocity: Vec3::Y * -speed, ..wall(1, plunger.clone(), Vec3::Y * (0.5 - depth)) };
        tank.step(DT, &Surroundings { obstacles: &[plunger], ..calm(Kind::Water) });
    }
    let raised = amount_where(&mut tank, |point| point.y > 0.0);
    assert!((raised - 0.5).abs() < 0.02 && (tank.amount() - 4.0).abs() < 0.004, "{raised}");
}

#[test]
fn the_surface_is_closed_and_holds_the_water() {
    let (size, mut surface) = (Vec3::new(2.0, 1.5, 1.1), Surface::default());
    let mut tank = tank(size, 20, 0.41);
    for (frames, margin) in [(0, 1e-4), (40, 0.03)] {
        run(&mut tank, frames, &Surroundings { gravity: Vec3::new(7.0, -7.0, 2.0), ..calm(Kind::Water) });
        tank.write_surface(&mut surface);
        let (mut edges, mut volume) = (BTreeMap::new(), 0.0);
        for triangle in &surface.triangles {
            let [first, second, third] = triangle.map(|vertex| surface.positions[vertex as usize]);
            volume += first.dot(second.cross(third)) / 6.0;
            for edge in [[first, second], [second, third], [third, first]] {
                *edges.entry(edge.map(|point| point.to_array().map(f32::to_bits))).or_insert(0) += 1;
            }
        }
        assert!(edges.iter().all(|([from, to], count)| edges.get(&[*to, *from]) == Some(count)));
        assert!((volume / tank.amount() - 1.0).abs() < margin, "{volume} of {}", tank.amount());
        assert!(surface.positions.iter().all(|point| point.abs().cmple(size * 0.50001).all()));
        assert!(surface.normals.iter().all(|normal| normal.is_normalized()));
    }
}
