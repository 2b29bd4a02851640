//! The vocabulary of fluids.

use super::Kind::{Bool, Color, Int, Number, Scale, Size, Vector};
use super::{ElementSpec, choice, element, optional, preset};

#[rustfmt::skip]
pub const FLUIDS: &[ElementSpec] = &[
    element("fluid", "A box of smoke, fire or water, centred on its node. A node has one at most. Changing `kind`, `size`, `resolution` or `level` starts it afresh.", &[&[
        preset("kind", choice(&["smoke", "fire", "water"]), "smoke", "What it holds."),
        preset("size", Scale, "2", "In metres, whatever its node's scale."),
        optional("resolution", Int, "Cells along the longest side: by default 48, or 32 for water."),
        preset("level", Size, "0.5", "The share of its height that water starts at."),
        optional("color", Color, "Of the water, or of smoke whose emitter has none."),
        preset("wind", Vector, "0 0 0", "The speed of the air around smoke or fire, in the world."),
        preset("closed", Bool, "false", "Gives smoke or fire walls. Water always has them."),
        optional("buoyancy", Number, "The lift at temperature 1, as a share of gravity: by default 0.35, or 0.6 for fire."),
        optional("swirl", Size, "How strongly eddies are kept spinning: by default 1.2, or 4 for fire."),
        optional("fade", Size, "The share of smoke that vanishes in a second: by default 0.15, or 0.5 for fire."),
        optional("cooling", Size, "The share of heat that is lost in a second: by default 0.3, or 3 for fire."),
        optional("damping", Size, "The share of speed that is lost in a second: by default 0.1, or 0.2 for water."),
    ]]),
    element("emitter", "A ball on its node that feeds the fluid which it is in.", &[&[
        preset("position", Vector, "0 0 0", "In its node's space."),
        preset("radius", Size, "0.2", "In metres, whatever its node's scale."),
        optional("rate", Number, "For smoke or fuel, 1 by default, which is a dense plume. For water, cubic metres a second, 0.02 by default; below 0 it drains."),
        preset("velocity", Vector, "0 0 0", "Of what comes out. It turns with its node."),
        preset("temperature", Number, "1", "0 is that of the air, and less sinks."),
        optional("color", Color, "Of its smoke; by default the fluid's."),
    ]]),
];
