//! Smoke and fire, against an exact solution and against what anyone would expect to see.

use std::f32::consts::PI;

use glam::{Quat, USizeVec3};
use parry3d::math::Pose;
use parry3d::shape::SharedShape;

use super::*;
use crate::fluid::grid::block;
use crate::fluid::tests::{DT, calm, emitter, fluid, hollow_cube, run, wall};
use crate::fluid::{Emitter, Fluid, Kind, Obstacle};

/// Each cell with its centre.
fn cells(fluid: &Fluid) -> Vec<(Vec3, GasCell)> {
    let (grid, mut cells) = (Grid::new(fluid.layout().cells().as_usizevec3(), fluid.layout().size), Vec::new());
    fluid.write_gas(&mut cells);
    block(USizeVec3::ONE, grid.counts).map(|cell| grid.point_at(cell.as_vec3())).zip(cells).collect()
}

/// The relative error in velocity after two seconds, in which the core of the vortex turns once.
/// With no viscosity the exact vortex never changes.
fn taylor_green_error(count: usize) -> f32 {
    let grid = Grid::new(USizeVec3::new(count, count, 2), Vec3::new(1.0, 1.0, 2.0 / count as f32));
    let mut exact = grid.faces();
    for cell in block(USizeVec3::ONE, grid.counts) {
        for (axis, other, sign) in [(0, 1, 1.0), (1, 0, -1.0)] {
            let angles = (grid.point_at(cell.as_vec3() - Vec3::AXES[axis] * 0.5) + 0.5) * PI;
            exact[axis][grid.index(cell)] =
                sign * libm::sinf(angles[axis]) * libm::cosf(angles[other]) / grid.cell[axis];
        }
    }
    let mut gas = Gas { velocity: exact.clone(), is_empty: false, ..Gas::new(grid, false) };
    gas.contents.smoke.copy_from_slice(&gas.solids.open);
    let tuning = Tuning { swirl: 0.0, damping: 0.0, is_closed: true, ..Tuning::usual(Kind::Smoke) };
    let steps = 4 * count;
    (0..steps).for_each(|_| _ = gas.step(2.0 / steps as f32, &Surroundings { tuning, ..calm(Kind::Smoke) }));
    let faces = || block(USizeVec3::ONE, grid.counts).flat_map(|cell| (0..3).map(move |axis| (axis, grid.index(cell))));
    let norm =
        |of: &dyn Fn(usize, usize) -> f32| faces().map(|(axis, face)| of(axis, face).powi(2)).sum::<f32>().sqrt();
    norm(&|axis, face| gas.velocity[axis][face] - exact[axis][face]) / norm(&|axis, face| exact[axis][face])
}

#[test]
fn a_taylor_green_vortex_keeps_its_shape_the_better_on_a_finer_grid() {
    let errors = [16, 32, 64].map(taylor_green_error);
    assert!(errors[0] < 0.01 && errors[1] < errors[0] / 4.0 && errors[2] < errors[1] / 4.0, "{errors:?}");
}

#[test]
fn warm_smoke_rises_and_cold_smoke_sinks() {
    let mut air = fluid(Kind::Smoke, Vec3::new(2.0, 4.0, 2.0), 48, 0.0);
    assert_eq!(air.amount(), 0.0);
    run(&mut air, 180, &Surroundings { emitters: &[emitter(Vec3::Y * -1.7)], ..calm(Kind::Smoke) });
    assert!(air.centre().y > -1.2 && air.centre().with_y(0.0).length() < 0.2, "{}", air.centre());
    assert!(air.amount() > 0.1 && air.divergence() < 0.002);

    let mut air = fluid(Kind::Smoke, Vec3::splat(2.0), 16, 0.0);
    let emitters = [Emitter { temperature: -1.0, ..emitter(Vec3::ZERO) }];
    run(&mut air, 90, &Surroundings { emitters: &emitters, ..calm(Kind::Smoke) });
    assert!(air.centre().y < -0.2, "{}", air.centre());
}

#[test]
fn wind_carries_a_puff_at_its_own_speed_and_out_of_the_box() {
    let mut air = fluid(Kind::Smoke, Vec3::new(4.0, 1.0, 1.0), 64, 0.0);
    let windy = Surroundings { gravity: Vec3::ZERO, wind: Vec3::X * 2.0, ..calm(Kind::Smoke) };
    air.step(
        DT,
        &Surroundings { emitters: &[Emitter { rate: 10.0, radius: 0.35, ..emitter(Vec3::X * -1.5) }], ..windy },
    );
    let start = air.centre();
    run(&mut air, 60, &windy);
    assert!((air.centre() - start).abs_diff_eq(windy.wind, 0.06), "{}", air.centre() - start);
    run(&mut air, 120, &windy);
    assert_eq!((air.amount(), cells(&air).len()), (0.0, 0));
}

#[test]
fn no_smoke_enters_a_closed_box_however_thin_its_walls() {
    let panel = |axis: usize, side: f32| {
        let half = Vec3::splat(0.45) - Vec3::AXES[axis] * 0.449;
        (Pose::from_translation(Vec3::AXES[axis] * side), SharedShape::cuboid(half.x, half.y, half.z))
    };
    let panels = SharedShape::compound((0..3).flat_map(|axis| [panel(axis, -0.45), panel(axis, 0.45)]).collect());
    let turns = [Quat::IDENTITY, Quat::from_scaled_axis(Vec3::new(0.5, 0.7, 0.3))];
    for (shape, turn) in [panels, hollow_cube(0.45), SharedShape::cuboid(0.45, 0.45, 0.45)]
        .iter()
        .flat_map(|shape| turns.map(|turn| (shape, turn)))
    {
        let obstacles = [Obstacle { pose: Pose::from_parts(Vec3::ZERO, turn), ..wall(1, shape.clone(), Vec3::ZERO) }];
        // The jet crosses several cells in a frame, and its ball overlaps the box.
        let jet = Emitter { radius: 0.4, rate: 5.0, velocity: Vec3::Y * 25.0, ..emitter(Vec3::Y * -0.85) };
        let tuning = Tuning { is_closed: true, ..Tuning::usual(Kind::Smoke) };
        let mut air = fluid(Kind::Smoke, Vec3::splat(2.0), 18, 0.0);
        run(&mut air, 90, &Surroundings { tuning, emitters: &[jet], obstacles: &obstacles, ..calm(Kind::Smoke) });
        let (inside, outside): (Vec<_>, Vec<_>) =
            cells(&air).into_iter().partition(|(point, _)| (turn.inverse() * *point).abs().max_element() < 0.45);
        assert!(inside.len() > 400 && inside.iter().all(|(_, cell)| cell.density == 0.0));
        assert!(outside.iter().filter(|(_, cell)| cell.density > 0.1).count() > outside.len() / 2);
    }
}

#[test]
fn no_smoke_enters_a_closed_box_that_moves_through_it() {
    let (mut air, shape) = (fluid(Kind::Smoke, Vec3::new(4.0, 2.0, 2.0), 32, 0.0), hollow_cube(0.45));
    let emitters = [Emitter { radius: 0.5, rate: 3.0, ..emitter(Vec3::ZERO) }];
    let (velocity, spin, mut pose) = (Vec3::X * 1.5, Vec3::Z, Pose::IDENTITY);
    for frame in 0..100 {
        let time = frame as f32 * DT;
        pose = Pose::from_parts(Vec3::X * -1.3 + velocity * time, Quat::from_scaled_axis(spin * time));
        let obstacles = [Obstacle { pose, velocity, spin, ..wall(1, shape.clone(), pose.translation) }];
        let emitters = if frame < 10 { &emitters[..] } else { &[] };
        air.step(DT, &Surroundings { gravity: Vec3::ZERO, emitters, obstacles: &obstacles, ..calm(Kind::Smoke) });
    }
    let is_inside = |point: Vec3| pose.inverse_transform_point(point).abs().max_element() < 0.45;
    assert!(air.amount() > 0.1 && cells(&air).iter().all(|(point, cell)| !is_inside(*point) || cell.density == 0.0));
}

#[test]
fn a_moving_shape_stirs_smoke() {
    let mut air = fluid(Kind::Smoke, Vec3::splat(2.0), 20, 0.0);
    let weightless = Surroundings { gravity: Vec3::ZERO, ..calm(Kind::Smoke) };
    run(&mut air, 10, &Surroundings { emitters: &[emitter(Vec3::ZERO)], ..weightless });
    let paddle = SharedShape::cuboid(0.01, 0.5, 0.5);
    for frame in 0..50 {
        let paddle = Obstacle { velocity: Vec3::X, ..wall(1, paddle.clone(), Vec3::X * (frame as f32 * DT - 0.6)) };
        air.step(DT, &Surroundings { obstacles: &[paddle], ..weightless });
    }
    assert!(air.centre().x > 0.3, "{}", air.centre());
}

#[test]
fn smoke_keeps_the_colours_of_its_emitters_and_mixes_them() {
    for kind in [Kind::Smoke, Kind::Fire] {
        let jet = |side: f32, color| Emitter {
            color,
            velocity: Vec3::X * -side,
            ..emitter(Vec3::new(side * 0.5, -0.6, 0.0))
        };
        let mut air = fluid(kind, Vec3::splat(2.0), 20, 0.0);
        run(&mut air, 120, &Surroundings { emitters: &[jet(-1.0, Vec3::X), jet(1.0, Vec3::Z)], ..calm(kind) });
        let smoky: Vec<_> = cells(&air).into_iter().filter(|(_, cell)| cell.density > 0.05).collect();
        assert!(smoky.iter().any(|(point, cell)| point.x < 0.0 && cell.color.abs_diff_eq(Vec3::X, 0.02)));
        assert!(smoky.iter().any(|(point, cell)| point.x > 0.0 && cell.color.abs_diff_eq(Vec3::Z, 0.02)));
        assert!(smoky.iter().any(|(_, cell)| cell.color.x > 0.3 && cell.color.z > 0.3));
        assert!(smoky.iter().all(|(_, cell)| cell.color.y == 0.0));
    }
}

#[test]
fn a_burst_of_fuel_swells_into_a_fireball_and_leaves_smoke() {
    let mut air = fluid(Kind::Fire, Vec3::splat(3.0), 24, 0.0);
    let weightless = Surroundings { gravity: Vec3::ZERO, ..calm(Kind::Fire) };
    let glow = |air: &Fluid| {
        cells(air).iter().filter(|(_, cell)| cell.heat > 0.25).map(|(point, _)| point.length()).fold(0.0, f32::max)
    };
    run(&mut air, 6, &Surroundings { emitters: &[Emitter { rate: 50.0, ..emitter(Vec3::ZERO) }], ..weightless });
    run(&mut air, 20, &weightless);
    assert!(glow(&air) > 0.55, "{}", glow(&air));
    run(&mut air, 150, &weightless);
    assert!(glow(&air) == 0.0 && air.amount() > 0.1, "{}", air.amount());
}
