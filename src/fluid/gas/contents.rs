//! The quantities that air carries: smoke, its colour, heat and fuel. This module emits, burns and fades them.

use glam::{USizeVec3, Vec3};
use serde::{Deserialize, Serialize};

use super::phase;
use crate::fluid::advection::Advection;
use crate::fluid::emitter::GridEmitter;
use crate::fluid::grid::{Field, Grid, block};
use crate::fluid::inputs::Tuning;
use crate::fluid::solids::Solids;
use crate::fluid::sweep::fast_clamp;

/// The smoke or fuel that an emitter of rate 1 adds to each of its cells in a second.
const EMISSION_RATE: f32 = 5.0;
const MAX_DENSITY: f32 = 4.0;
const MAX_FUEL: f32 = 8.0;
const MAX_HEAT: f32 = 2.0;
/// The share of fuel that burns in a second.
const BURN_RATE: f32 = 7.0;
/// Burning a unit of fuel gives this much heat and smoke, and expands the gas by this fraction of a cell.
const HEAT_OF_FUEL: f32 = 1.6;
const SOOT_OF_FUEL: f32 = 0.4;
const EXPANSION_OF_FUEL: f32 = 0.4;
/// Hot gas radiates in proportion to the fourth power of its heat. That gives a flame its sharp tip.
const RADIATION: f32 = 1.0;
/// Smaller amounts are rounded to zero.
const NEGLIGIBLE: f32 = 1e-4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GasCell {
    /// The smoke's density, from 0 to 4. A plume of rate 1 leaves its emitter at 2 or 3, and thins to wisps of 0.05.
    pub density: f32,
    /// The smoke's colour, in linear light from 0 to 1.
    pub color: Vec3,
    /// In smoke, the heat lies between 0 and the emitters' temperatures. In a fire it reaches 2 at most. A flame starts
    /// to glow near 0.25, and the heart of a steady flame is near 1.
    pub heat: f32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Contents {
    grid: Grid,
    pub smoke: Field,
    pub heat: Field,
    /// `None` unless the gas is a fire.
    fuel: Option<Field>,
    /// Noise that scales the burn rate of each cell. Without it a fireball would be a smooth ball.
    burn_noise: Field,
    /// How fast burning swells each cell, per second.
    pub expansion: Field,
    /// The colour of all the smoke while `dyes` is empty.
    color: Vec3,
    /// One field each for red, green and blue, premultiplied by `dyed_amount`. They are allocated when a second colour
    /// is emitted.
    dyes: Vec<Field>,
}

impl Contents {
    pub fn new(grid: Grid, burns: bool) -> Self {
        Self {
            grid,
            smoke: grid.field(),
            heat: grid.field(),
            fuel: burns.then(|| grid.field()),
            burn_noise: if burns { burn_noise(&grid) } else { Field::new() },
            expansion: grid.field(),
            color: Vec3::ONE,
            dyes: Vec::new(),
        }
    }

    /// The smoke in a cell, plus the soot that its fuel will become.
    fn dyed_amount(&self, index: usize) -> f32 {
        self.smoke[index] + self.fuel.as_ref().map_or(0.0, |fuel| fuel[index] * SOOT_OF_FUEL)
    }

    /// Adds one emitter's smoke or fuel, and its heat. `age` is the simulated time in seconds, which drives the
    /// flicker.
    pub fn feed(&mut self, dt: f32, age: f64, source: &GridEmitter, solids: &Solids, is_first: bool) {
        let (grid, emitter) = (self.grid, &source.emitter);
        if is_first {
            self.color = emitter.color;
            self.dyes.clear();
        } else if self.dyes.is_empty() && emitter.color != self.color {
            let dye = |share: f32| (0..self.smoke.len()).map(|index| self.dyed_amount(index) * share).collect();
            self.dyes = self.color.to_array().map(dye).into();
        }
        let dose = emitter.rate * EMISSION_RATE * dt * source.area_fraction();
        let phases = [7.3, 5.9, 9.1].map(|speed| phase(age, speed));
        for (cell, index, cover) in source.cells(&grid, solids) {
            // An even source would give a plume too regular ever to curl.
            let offset =
                (grid.point_at(cell.as_vec3()) - emitter.position) / emitter.radius.max(grid.cell.max_element());
            let wave = |axis: usize| libm::sinf(2.5 * offset[axis] + phases[axis]);
            let added = dose * cover * (1.0 + 0.3 * (wave(0) + wave(1) + wave(2)));
            let before = self.dyed_amount(index);
            let (store, max, heat) = match &mut self.fuel {
                Some(fuel) => (&mut fuel[index], MAX_FUEL, (0.5 * emitter.temperature).clamp(0.0, MAX_HEAT)),
                None => (&mut self.smoke[index], MAX_DENSITY, emitter.temperature),
            };
            *store = (*store + added).min(max);
            self.heat[index] += (heat - self.heat[index]) * added.min(1.0);
            let after = self.dyed_amount(index);
            // New smoke pushes out old where a cell is full.
            let new = (if self.fuel.is_some() { added * SOOT_OF_FUEL } else { added }).min(after);
            let kept = if before > 0.0 { (after - new) / before } else { 0.0 };
            for (dye, share) in self.dyes.iter_mut().zip(emitter.color.to_array()) {
                dye[index] = dye[index] * kept + new * share;
            }
        }
    }

    pub fn burn(&mut self, dt: f32) {
        let Self { grid, fuel: Some(fuel), burn_noise, .. } = self else { return };
        let pace = BURN_RATE * dt;
        let add = |field: &mut Field, kept: f32, per_fuel: f32, max: f32| {
            grid.update(field, |span| {
                let (fuel, burn_noise) = (span.of(fuel), span.of(burn_noise));
                move |at, value| {
                    fast_clamp(value * kept + fuel[at] * burnt_fraction(pace * burn_noise[at]) * per_fuel, 0.0, max)
                }
            });
        };
        add(&mut self.heat, 1.0, HEAT_OF_FUEL, MAX_HEAT);
        add(&mut self.smoke, 1.0, SOOT_OF_FUEL, MAX_DENSITY);
        add(&mut self.expansion, 0.0, EXPANSION_OF_FUEL / dt, f32::MAX);
        grid.update(fuel, |span| {
            let burn_noise = span.of(burn_noise);
            move |at, fuel| fuel * (1.0 - burnt_fraction(pace * burn_noise[at]))
        });
    }

    pub fn advect(&mut self, advection: &mut Advection) {
        let fields = [&mut self.smoke, &mut self.heat].into_iter().chain(&mut self.fuel).chain(&mut self.dyes);
        fields.for_each(|field| advection.advect(field));
    }

    /// Fades smoke and cools the gas. It also clears the cells that solids now cover.
    pub fn decay(&mut self, dt: f32, tuning: &Tuning, open: &[f32]) {
        let grid = self.grid;
        let attenuate = |field: &mut Field, rate: f32, radiation: f32, negligible: f32| {
            let kept = libm::expf(-rate * dt);
            grid.update(field, |span| {
                let open = span.of(open);
                move |at, value| {
                    let left = value * kept * open[at] / (1.0 + radiation * dt * (value * value * value).abs());
                    if left.abs() > negligible { left } else { 0.0 }
                }
            });
        };
        attenuate(&mut self.smoke, tuning.fade, 0.0, NEGLIGIBLE);
        attenuate(&mut self.heat, tuning.cooling, if self.fuel.is_some() { RADIATION } else { 0.0 }, NEGLIGIBLE);
        self.fuel.iter_mut().for_each(|fuel| attenuate(fuel, 0.0, 0.0, NEGLIGIBLE));
        self.dyes.iter_mut().for_each(|dye| attenuate(dye, tuning.fade, 0.0, NEGLIGIBLE * NEGLIGIBLE));
    }

    pub fn is_empty(&self) -> bool {
        [&self.smoke, &self.heat].into_iter().chain(&self.fuel).all(|field| self.grid.max_abs(field) == 0.0)
    }

    pub fn write(&self, cells: &mut Vec<GasCell>) {
        let color_at = |index: usize| match &self.dyes[..] {
            [red, green, blue] if self.smoke[index] > 0.0 => (Vec3::new(red[index], green[index], blue[index])
                / self.dyed_amount(index))
            .clamp(Vec3::ZERO, Vec3::ONE),
            _ => self.color,
        };
        for row in self.grid.rows() {
            let cell = |index| GasCell { density: self.smoke[index], color: color_at(index), heat: self.heat[index] };
            cells.extend((row..row + self.grid.counts.x).map(cell));
        }
    }
}

/// The fraction of fuel that burns in a step. It stays below 1 however long the step is.
#[inline(always)]
fn burnt_fraction(pace: f32) -> f32 {
    pace / (1.0 + pace)
}

/// Value noise between 0.3 and 1.7, in smooth patches a few cells wide.
fn burn_noise(grid: &Grid) -> Field {
    const PATCH: f32 = 4.0;
    let coarse = Grid::new((grid.counts.as_vec3() / PATCH).as_usizevec3() + 2, Vec3::ONE);
    let (mut random, mut knots, mut burn_noise) = (fastrand::Rng::with_seed(1), coarse.field(), grid.field());
    knots.fill_with(|| if random.bool() { 0.3 } else { 1.7 });
    for cell in block(USizeVec3::ONE, grid.counts) {
        burn_noise[grid.index(cell)] = coarse.trilinear(cell.as_vec3() / PATCH + 1.0, None).read(&coarse, &knots);
    }
    burn_noise
}
