//! Converts smoke and fire to two volume textures: the contents of each cell, and the light that reaches it.

use glam::{USizeVec3, Vec2, Vec3, Vec4};

use crate::fluid::{Fluid, GasCell, Kind};

/// The extinction per metre of smoke at density 1. `shaders/gas.frag` has the same constant.
const THICKNESS: f32 = 5.0;
/// Scales the extinction of sunlight and of skylight. Real smoke scatters light onward, so its shadow is lighter than
/// its extinction implies.
const SHADING: [f32; 2] = [0.55, 0.2];
const GLOWING_HEAT: f32 = 0.25;
const FIRELIGHT: Vec3 = Vec3::new(1.0, 0.5, 0.18);

/// The light that a fire sheds on its surroundings.
#[derive(Clone, Copy)]
pub struct Firelight {
    pub position: Vec3,
    pub color: Vec3,
    pub range: f32,
}

#[derive(Default)]
pub struct GasVolume {
    cells: Vec<GasCell>,
    /// For each cell, the colour premultiplied by the density, and the density.
    pub smoke: Vec<Vec4>,
    /// For each cell, the fractions of sunlight and skylight that reach it, and the heat of any flame.
    pub light: Vec<Vec4>,
    /// The fire's light, positioned in the box's frame.
    pub glow: Option<Firelight>,
}

impl GasVolume {
    /// Reads the cells of `fluid` and lights them. Returns whether there is anything to see. The directions are in the
    /// box's frame.
    pub fn update(&mut self, fluid: &Fluid, towards_sun: Vec3, up: Vec3) -> bool {
        fluid.write_gas(&mut self.cells);
        let layout = fluid.layout();
        let (counts, cell) = (layout.cells().as_usizevec3(), layout.size / layout.cells().as_vec3());
        let flame = |cell: &GasCell| if layout.kind == Kind::Fire { cell.heat } else { 0.0 };
        self.smoke.splice(.., self.cells.iter().map(|cell| (cell.color * cell.density).extend(cell.density)));
        self.light.splice(.., self.cells.iter().map(|cell| Vec4::new(1.0, 1.0, flame(cell), 0.0)));
        if self.cells.is_empty() {
            return false;
        }
        [towards_sun, up]
            .into_iter()
            .enumerate()
            .for_each(|(channel, towards)| self.propagate_light(channel, towards, counts, cell));
        self.glow = self.firelight(counts, cell);
        true
    }

    /// Propagates light through the grid one layer at a time, from the side that faces the light.
    fn propagate_light(&mut self, channel: usize, towards: Vec3, counts: USizeVec3, cell: Vec3) {
        let in_cells = towards / cell;
        let axis = in_cells.abs().max_position();
        let (step, [first, second]) =
            (in_cells / in_cells[axis].abs().max(1e-20), [1, 2].map(|turn| (axis + turn) % 3));
        let extinction = THICKNESS * SHADING[channel] * (step * cell).length();
        let strides = USizeVec3::new(1, counts.x, counts.x * counts.y);
        // The light that leaves the previous layer, with a border of full light around it.
        let width = counts[first] + 3;
        let (mut leaving, mut next) =
            (vec![1.0_f32; width * (counts[second] + 3)], vec![1.0; width * (counts[second] + 3)]);
        let slant = (Vec2::new(step[first], step[second]) + 1.0).clamp(Vec2::ZERO, Vec2::splat(2.0));
        let (shift, share) = (slant.x as usize + slant.y as usize * width, slant.fract());
        for passed in 0..counts[axis] {
            let layer = if step[axis] > 0.0 { counts[axis] - 1 - passed } else { passed };
            for (row, column) in (0..counts[second]).flat_map(|row| (0..counts[first]).map(move |column| (row, column)))
            {
                let along = |at: usize| leaving[at] + (leaving[at + 1] - leaving[at]) * share.x;
                let (here, index) =
                    (row * width + column, layer * strides[axis] + column * strides[first] + row * strides[second]);
                let arriving = along(here + shift) * (1.0 - share.y) + along(here + shift + width) * share.y;
                let depth = self.cells[index].density * extinction;
                self.light[index][channel] = arriving / (1.0 + depth / 2.0);
                next[here + width + 1] = arriving / (1.0 + depth + depth * depth / 2.0);
            }
            std::mem::swap(&mut leaving, &mut next);
        }
    }

    fn firelight(&self, counts: USizeVec3, cell: Vec3) -> Option<Firelight> {
        let burning = self.light.iter().enumerate().filter(|(_, light)| light.z > GLOWING_HEAT);
        let place =
            |index: usize| USizeVec3::new(index % counts.x, index / counts.x % counts.y, index / counts.x / counts.y);
        let weighted: Vec4 =
            burning.map(|(index, light)| place(index).as_vec3().extend(1.0) * (light.z - GLOWING_HEAT)).sum();
        // The side of a cube of flame that would shine as much.
        let size = (weighted.w * cell.element_product()).cbrt();
        let position = (weighted.truncate() / weighted.w + 0.5 - counts.as_vec3() / 2.0) * cell;
        (size > 0.0).then_some(Firelight {
            position,
            color: FIRELIGHT * (size * 6.0).min(4.0),
            range: 3.0 + size * 12.0,
        })
    }
}
