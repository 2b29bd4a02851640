//! What the air carries: smoke and its colour, heat, and the fuel of a fire. Here they are fed,
//! burnt and left to fade.

use glam::{USizeVec3, Vec3};

use super::phase;
use crate::fluid::advection::Advection;
use crate::fluid::grid::{Field, Grid, block};
use crate::fluid::inputs::Tuning;
use crate::fluid::nozzle::Nozzle;
use crate::fluid::solids::Solids;
use crate::fluid::sweep::between;

/// The smoke or fuel that an emitter of rate 1 adds to each of its cells in a second.
const FEED: f32 = 5.0;
const DENSEST_SMOKE: f32 = 4.0;
const RICHEST_FUEL: f32 = 8.0;
const HOTTEST_FLAME: f32 = 2.0;
/// The share of fuel that burns in a second.
const BURN_RATE: f32 = 7.0;
/// What a unit of fuel turns into: heat, smoke, and growth as a share of its cell.
const HEAT_OF_FUEL: f32 = 1.6;
const SOOT_OF_FUEL: f32 = 0.4;
const GROWTH_OF_FUEL: f32 = 0.4;
/// Hot gas also radiates, by the fourth power of its heat, which gives a flame its sharp tip.
const RADIATION: f32 = 1.0;
/// Less than this of anything is nothing.
const TRACE: f32 = 1e-4;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GasCell {
    /// Of smoke, from 0 to 4. A plume of rate 1 leaves its emitter at 2 or 3, and thins to wisps of 0.05.
    pub density: f32,
    /// Of the smoke, in linear light from 0 to 1.
    pub color: Vec3,
    /// In smoke, between 0 and the emitters' temperatures. In a fire, up to 2: it starts to glow near
    /// 0.25, and the heart of a steady flame is near 1.
    pub heat: f32,
}

pub struct Contents {
    grid: Grid,
    pub smoke: Field,
    pub heat: Field,
    /// Only a fire has it.
    fuel: Option<Field>,
    /// How readily fuel burns in each cell. Were it even, a fireball would be a smooth ball.
    grain: Field,
    /// How fast burning swells each cell, per second.
    pub expansion: Field,
    /// Of all the smoke, until there are `dyes`.
    color: Vec3,
    /// Red, green and blue, each times the smoke and the soot that is still fuel. Made when two colours meet.
    dyes: Vec<Field>,
}

impl Contents {
    pub fn new(grid: Grid, burns: bool) -> Self {
        Self {
            grid,
            smoke: grid.field(),
            heat: grid.field(),
            fuel: burns.then(|| grid.field()),
            grain: if burns { grain(&grid) } else { Field::new() },
            expansion: grid.field(),
            color: Vec3::ONE,
            dyes: Vec::new(),
        }
    }

    fn dyed_amount(&self, index: usize) -> f32 {
        self.smoke[index] + self.fuel.as_ref().map_or(0.0, |fuel| fuel[index] * SOOT_OF_FUEL)
    }

    /// `age` is in seconds, and times the flicker.
    pub fn feed(&mut self, dt: f32, age: f64, nozzle: &Nozzle, solids: &Solids, is_first: bool) {
        let (grid, emitter) = (self.grid, &nozzle.emitter);
        if is_first {
            self.color = emitter.color;
            self.dyes.clear();
        } else if self.dyes.is_empty() && emitter.color != self.color {
            let dye = |share: f32| (0..self.smoke.len()).map(|index| self.dyed_amount(index) * share).collect();
            self.dyes = self.color.to_array().map(dye).into();
        }
        let dose = emitter.rate * FEED * dt * nozzle.fineness();
        let phases = [7.3, 5.9, 9.1].map(|speed| phase(age, speed));
        for (cell, index, cover) in nozzle.cells(&grid, solids) {
            // An even source would give a plume too regular ever to curl.
            let offset =
                (grid.point_at(cell.as_vec3()) - emitter.position) / emitter.radius.max(grid.cell.max_element());
            let wave = |axis: usize| libm::sinf(2.5 * offset[axis] + phases[axis]);
            let added = dose * cover * (1.0 + 0.3 * (wave(0) + wave(1) + wave(2)));
            let before = self.dyed_amount(index);
            let (store, most, heat) = match &mut self.fuel {
                Some(fuel) => (&mut fuel[index], RICHEST_FUEL, (0.5 * emitter.temperature).clamp(0.0, HOTTEST_FLAME)),
                None => (&mut self.smoke[index], DENSEST_SMOKE, emitter.temperature),
            };
            *store = (*store + added).min(most);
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
        let Self { grid, fuel: Some(fuel), grain, .. } = self else { return };
        let pace = BURN_RATE * dt;
        let add = |field: &mut Field, kept: f32, per_fuel: f32, most: f32| {
            grid.update(field, |span| {
                let (fuel, grain) = (span.of(fuel), span.of(grain));
                move |at, value| between(value * kept + fuel[at] * burnt(pace * grain[at]) * per_fuel, 0.0, most)
            });
        };
        add(&mut self.heat, 1.0, HEAT_OF_FUEL, HOTTEST_FLAME);
        add(&mut self.smoke, 1.0, SOOT_OF_FUEL, DENSEST_SMOKE);
        add(&mut self.expansion, 0.0, GROWTH_OF_FUEL / dt, f32::MAX);
        grid.update(fuel, |span| {
            let grain = span.of(grain);
            move |at, fuel| fuel * (1.0 - burnt(pace * grain[at]))
        });
    }

    pub fn carry(&mut self, advection: &mut Advection) {
        let fields = [&mut self.smoke, &mut self.heat].into_iter().chain(&mut self.fuel).chain(&mut self.dyes);
        fields.for_each(|field| advection.carry(field));
    }

    /// Also clears what solids have come to cover.
    pub fn decay(&mut self, dt: f32, tuning: &Tuning, open: &[f32]) {
        let grid = self.grid;
        let thin = |field: &mut Field, rate: f32, radiation: f32, trace: f32| {
            let kept = libm::expf(-rate * dt);
            grid.update(field, |span| {
                let open = span.of(open);
                move |at, value| {
                    let left = value * kept * open[at] / (1.0 + radiation * dt * (value * value * value).abs());
                    if left.abs() > trace { left } else { 0.0 }
                }
            });
        };
        thin(&mut self.smoke, tuning.fade, 0.0, TRACE);
        thin(&mut self.heat, tuning.cooling, if self.fuel.is_some() { RADIATION } else { 0.0 }, TRACE);
        self.fuel.iter_mut().for_each(|fuel| thin(fuel, 0.0, 0.0, TRACE));
        self.dyes.iter_mut().for_each(|dye| thin(dye, tuning.fade, 0.0, TRACE * TRACE));
    }

    pub fn is_empty(&self) -> bool {
        [&self.smoke, &self.heat].into_iter().chain(&self.fuel).all(|field| self.grid.largest(field) == 0.0)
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

/// The share of fuel that burns in a step, which stays below 1 however long that is.
#[inline(always)]
fn burnt(pace: f32) -> f32 {
    pace / (1.0 + pace)
}

/// Smooth patches a few cells wide, between 0.3 and 1.7.
fn grain(grid: &Grid) -> Field {
    const PATCH: f32 = 4.0;
    let coarse = Grid::new((grid.counts.as_vec3() / PATCH).as_usizevec3() + 2, Vec3::ONE);
    let (mut random, mut knots, mut grain) = (fastrand::Rng::with_seed(1), coarse.field(), grid.field());
    knots.fill_with(|| if random.bool() { 0.3 } else { 1.7 });
    for cell in block(USizeVec3::ONE, grid.counts) {
        grain[grid.index(cell)] = coarse.blend(cell.as_vec3() / PATCH + 1.0, None).read(&coarse, &knots);
    }
    grain
}
