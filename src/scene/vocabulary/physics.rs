//! The vocabulary of physics. The flags and the rest of a body are attributes of its node.

use super::Kind::{Bool, Color, Id, Int, Number, Positive, Size, Vector};
use super::shapes::{DRESSING_NAMES, LOOK, SIZE, coordinate};
use super::{ElementSpec, choice, element, optional, preset, required};

#[rustfmt::skip]
pub const PHYSICS: &[ElementSpec] = &[
    element("physics", "Turns physics on, with these settings. A ground, or a node that is physical or detects, does too.", &[&[
        preset("gravity", Vector, "0 -9.81 0", "Metres per second squared."),
        preset("sleep", Bool, "true", "Whether bodies that have come to rest are left alone until something disturbs them."),
        preset("drag_stiffness", Size, "200", "Of the spring that drags a physical node, per kilogram."),
        preset("drag_damping", Size, "20", "Of that spring, per kilogram."),
    ]]),
    element("ground", "An endless floor, which sensors do not see.", &[&[
        preset("y", Number, "0", "Its height in the world."),
        preset("color", Color, "#69707f", "Alpha 0 leaves it unseen."),
    ]]),
    element("physical", "VC: inside a shape, sets its node's `mass`, `velocity` and `spin`.", &[&[
        optional("mass", Positive, "Kilograms."),
        optional("dx_phys", Number, "Of the velocity."),
        optional("dy_phys", Number, "Likewise."),
        optional("dz_phys", Number, "Likewise."),
        optional("axis1", Number, "Of the axis that it spins about."),
        optional("axis2", Number, "Likewise."),
        optional("axis3", Number, "Likewise."),
        optional("angular_speed", Number, "Degrees a second."),
    ]]),
    element("joint", "Holds two nodes together as they are at load, or one to the world.", &[&[
        preset("type", choice(&["fixed", "hinge", "ball", "slider", "spring", "rope"]), "fixed", "How they may still move."),
        optional("a", Id, "One node; by default the one that the joint is written in."),
        optional("b", Id, "The other; by default the world."),
        optional("anchor", Vector, "In the world at load: the pivot, by default at `a`. A spring or rope runs from `a` to here, by default to `b`."),
        preset("axis", Vector, "0 0 1", "Of a hinge or slider, in the world at load."),
        optional("length", Size, "Of a spring at rest, or of a rope; by default as at load."),
        preset("stiffness", Size, "100", "Of a spring, in newtons per metre."),
        preset("damping", Size, "1", "Of a spring."),
    ]]),
    element("graph", "VC: a shape of particles joined by springs, drawn as its faces or else its edges. A node has one at most.", &[LOOK])
        .holding(&[DRESSING_NAMES, &["tabparticle", "tabedge", "tabface", "particle"]]),
    element("tabparticle", "VC: the particles of a graph.", &[&[SIZE]]).holding(&[&["particle"]]),
    element("particle", "VC: one particle. Its node has its place as the property `particle_INDEX`.", &[&[
        required("index", Int, "The number that edges, faces and scripts know it by."),
        coordinate("x"), coordinate("y"), coordinate("z"),
        preset("dx", Number, "0", "Of its velocity."),
        preset("dy", Number, "0", "Likewise."),
        preset("dz", Number, "0", "Likewise."),
        preset("m", Positive, "1", "Its mass."),
        preset("damp", Size, "0", "The force against its motion, for each metre a second."),
        preset("updatable", Bool, "true", "False pins it to its node."),
    ]]),
    element("tabedge", "VC: the springs of a graph.", &[&[SIZE]]).holding(&[&["edge"]]),
    element("edge", "VC: a spring between two particles.", &[&[
        optional("index", Int, "A label for whoever reads the file."),
        required("ini", Int, "One particle."),
        required("end", Int, "The other."),
        preset("k", Size, "100", "Its stiffness, in newtons per metre."),
        optional("lIni", Size, "Its length at rest; by default as written."),
        optional("lMax", Size, "The length that it cannot be stretched past."),
    ]]),
];
