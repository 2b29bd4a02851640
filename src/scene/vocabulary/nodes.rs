//! The vocabulary of nodes, their variables and their animation.

use super::Kind::{Any, Bool, Color, Count, Id, Int, Number, Positive, Scale, Size, Text, Vector};
use super::fittings::FITTING_NAMES;
use super::shapes::SHAPE_NAMES;
use super::{AttributeSpec, ElementSpec, Kind, choice, element, optional, preset, required};

pub const NODE_ATTRIBUTES: &[AttributeSpec] = &[
    optional("id", Id, "May hold spaces and `#`, and need not be unique."),
    preset("position", Vector, "0 0 0", "In its parent's space, in metres."),
    preset("rotation", Vector, "0 0 0", "Degrees about x, then y, then z."),
    preset("scale", Scale, "1", "Applied before the rotation."),
    optional("color", Color, "Inherited; light grey at the root. Alpha 0 makes an unseen hit area."),
    preset("displayed", Bool, "true", "False hides the subtree from the eye and from sensors. Its scripts still run."),
    preset(
        "disabled",
        Bool,
        "false",
        "True takes the subtree out of everything, once it has heard its closing messages.",
    ),
    optional("testable", Bool, "Open to hover and touch. Inherited; true at the root."),
    optional("interactable", Bool, "Open to catching. Inherited; true at the root."),
    optional("draggable", Bool, "Open to dragging, if also interactable. Inherited; true at the root."),
    optional(
        "pick",
        choice(&["box", "shape"]),
        "Whether sensors meet the bounding box or the exact surface. Inherited; `box` at the root, and `shape` on a physical node.",
    ),
    preset(
        "compound",
        Bool,
        "false",
        "The node stands for all shapes below it: it gets their messages and is what is dragged.",
    ),
    preset("state", Text, "", "The internal state."),
    optional("drag_axis", choice(&["x", "y", "z", "none"]), "Dragging follows this axis of the parent."),
    optional("drag_plane", choice(&["xy", "xz", "yz", "none"]), "Dragging stays in this plane of the parent."),
    optional("drag_min", Vector, "The lowest position that dragging reaches."),
    optional("drag_max", Vector, "The highest position that dragging reaches."),
    preset("physical", Bool, "false", "It falls, and is pushed by what it meets."),
    preset("phantom", Bool, "false", "Nothing is blocked by it. Turning it off turns `volume_detect` off."),
    preset(
        "volume_detect",
        Bool,
        "false",
        "It hears of solids that pass through it. `phantom` follows when it changes.",
    ),
    preset("mass", Positive, "1", "Kilograms."),
    preset("friction", Size, "0.5", "Of two that touch, the mean counts."),
    preset("bounce", Size, "0", "From 0 to 1. Of two that touch, the higher counts."),
    preset("damping", Size, "0", "How fast it slows by itself."),
    preset(
        "velocity",
        Vector,
        "0 0 0",
        "In the world. For a node that is not physical, it reads how fast that moved in this frame.",
    ),
    preset("spin", Vector, "0 0 0", "Degrees a second about each axis of the world."),
    preset("shared", Bool, "false", "Its pose, state and variables are kept alike in every copy of the scene."),
];

#[rustfmt::skip]
pub const NODE_CHILDREN: &[&str] = &[
    "node", "template", "scalar", "table", "animate", "interpolator", "user", "viewpoints", "on", "rhai", "script",
    "initializationScript", "terminationScript", "renderingScript", "aliasScript", "host", "log", "environment",
];

const VARIABLE: &[AttributeSpec] = &[
    optional("id", Id, "Its name. It hides a built-in name that is the same."),
    optional(
        "type",
        Kind::Choice { values: &["int", "float", "string", "bool"], unsupported: &["texture"] },
        "By default `float`, or `string` if the value is no number.",
    ),
    optional("value", Any, "What it starts with; by default 0 or empty."),
    preset("persist", Bool, "false", "Kept in the store from one run to the next."),
];

#[rustfmt::skip]
pub const NODES: &[ElementSpec] = &[
    element("node", "Holds shapes, variables, scripts, sensors, sounds and other nodes.", &[NODE_ATTRIBUTES])
        .holding(&[NODE_CHILDREN, SHAPE_NAMES, FITTING_NAMES]),
    element("template", "A node that is not in the scene, for `use` and `create` to copy.", &[NODE_ATTRIBUTES])
        .holding(&[NODE_CHILDREN, SHAPE_NAMES, FITTING_NAMES]),
    element("scalar", "A variable of its node.", &[VARIABLE]).holding(&[&["interpolator"]]),
    element("table", "A variable that holds several values, counted from 1.", &[VARIABLE, &[
        optional("size", Int, "Fixes how many values it holds. Missing ones are 0 or empty."),
    ]]).holding(&[&["interpolator"]]),
];

const FILLS: Kind = choice(&["freeze", "remove", "hide", "show"]);
const MODES: Kind = Kind::Choice {
    values: &["linear", "sinus", "linear-periodic", "sinus-periodic", "linear-random", "sinus-random"],
    unsupported: &["polynomial"],
};

#[rustfmt::skip]
pub const ANIMATION: &[ElementSpec] = &[
    element("animate", "Moves a numeric or colour attribute or variable of its node. Starting it ends any other on the same attribute.", &[&[
        optional("id", Id, "With an id, the node hears `ID_end` when it is done."),
        required("attribute", Id, "What it moves. `part.name` is an attribute of a shape, light or other part."),
        optional("from", Any, "By default the value at the start."),
        optional("to", Any, "Where it ends."),
        optional("values", Any, "Evenly spaced keys apart by `;`, in place of `from` and `to`."),
        preset("dur", Size, "1", "Seconds for one pass."),
        preset("begin", Any, "0", "A time, or the name of a message that starts it."),
        optional("end", Any, "A time or message that stops it where it is."),
        preset("repeat", Count, "1", "How many passes."),
        preset("ease", choice(&["linear", "smooth"]), "linear", "`smooth` slows down around each key."),
    ]]),
    element("interpolator", "VC: moves through its keys as its schedules say. Inside a `scalar` or `table`, it drives that variable.", &[&[
        optional("id", Id, "Also names the transformation or variable that it makes."),
        optional("type", Kind::Choice { values: &["transformation", "node", "scalar", "table"], unsupported: &["matrix"] }, "The element that its keys are; by default that of the first."),
        optional("size", Int, "How many keys; checked against those written."),
    ]]).holding(&[&["schedule", "transformation", "node", "scalar", "table"]]).ignoring(&["interpolator_type"]),
    element("schedule", "VC: when and how an interpolator moves. Of several, the one that began last is in charge.", &[&[
        preset("begin", Number, "0", "Setting it starts the schedule afresh."),
        preset("dur", Size, "1", "Seconds for one pass from `ini` to `end`."),
        preset("repeatCount", Count, "1", "How many passes."),
        preset("ini", Int, "1", "The key that a pass starts at, from 1."),
        optional("end", Int, "The key that a pass ends at; by default the last."),
        preset("mode", MODES, "linear", "`sinus` slows down around each key. `-periodic` goes back on every second pass. `-random` heads for a new random blend of the keys in each."),
        preset("fill", FILLS, "freeze", "At the end, `freeze` and `show` stay, `remove` returns to `ini`, and `hide` hides the node until the next start."),
        preset("before", FILLS, "show", "`hide` hides the node until the start."),
    ]]).holding(&[&["updateScript", "completionScript"]])
        .ignoring(&["repeatDur", "coef", "param_sinus_polynom", "isCompletionScriptEnabled", "isUpdateScriptEnabled"]),
];
