//! The vocabulary of what a node is fitted with: shapes, cameras, lights, sounds and sensors.

use super::Kind::{Bool, Color, Extent, Id, Int, Label, Number, Numbers, Scale, Size, Text, Vector};
use super::{AttributeSpec, ElementSpec, choice, element, optional, preset, required};

pub const SHAPE_NAMES: &[&str] =
    &["box", "sphere", "cylinder", "cone", "capsule", "torus", "plane", "quad", "text", "subdivision", "graph"];
pub const FITTING_NAMES: &[&str] =
    &["transformation", "viewpoint", "light", "sound", "touchSensor", "laser", "physics", "ground", "joint"];
pub const MATERIAL_NAMES: &[&str] = &["ambient", "diffuse", "specular", "emission", "shininess"];
const APPEARANCE: &[&[&str]] = &[&["color", "material", "physical"]];

pub const LOOK: &[AttributeSpec] = &[
    optional("color", Color, "By default its node's."),
    optional("ambient", Color, "Its colour in light that comes from all around; by default `color`."),
    preset("specular", Color, "0.25 0.25 0.25", "The colour of its highlights."),
    preset("emission", Color, "black", "The light that it gives off."),
    preset("shininess", Size, "40", "Higher makes highlights smaller."),
];

const CHANNELS: &[AttributeSpec] = &[
    optional("value", Color, "The whole colour."),
    optional("r", Number, "Red, from 0 to 1."),
    optional("g", Number, "Green."),
    optional("b", Number, "Blue."),
    optional("a", Number, "Alpha; 1 is opaque."),
];

pub const SIZE: AttributeSpec = optional("size", Int, "How many; checked against those written.");

pub const fn coordinate(name: &'static str) -> AttributeSpec {
    preset(name, Number, "0", "A coordinate.")
}

#[rustfmt::skip]
pub const SHAPES: &[ElementSpec] = &[
    element("box", "A box, centred on its node.", &[&[preset("size", Scale, "1", "The length of its edges.")], LOOK]).holding(APPEARANCE),
    element("sphere", "A sphere, centred on its node.", &[&[preset("radius", Size, "1", "In metres.")], LOOK])
        .holding(APPEARANCE).ignoring(&["segments", "slices", "stacks"]),
    element("cylinder", "VC: a cylinder or funnel along z, from 0.", &[&[
        preset("base_radius", Size, "1", "At z = 0."),
        optional("top_radius", Size, "At the far end; by default `base_radius`."),
        preset("height", Size, "1", "Along z."),
    ], LOOK]).holding(APPEARANCE).ignoring(&["segments", "slices", "stacks"]),
    element("cone", "A cone along y, centred, with its tip up.", &[&[
        preset("radius", Size, "1", "Of its base."),
        preset("height", Size, "1", "Along y."),
    ], LOOK]).holding(APPEARANCE),
    element("capsule", "A rod with round ends along y, centred.", &[&[
        preset("radius", Size, "0.5", "Of the rod and its ends."),
        preset("height", Size, "2", "From tip to tip."),
    ], LOOK]).holding(APPEARANCE),
    element("torus", "A ring around y.", &[&[
        preset("radius", Size, "1", "To the middle of the tube."),
        preset("tube", Size, "0.25", "The tube's own radius."),
    ], LOOK]).holding(APPEARANCE),
    element("plane", "A rectangle in xy, centred.", &[&[preset("size", Extent, "1", "Its width and height.")], LOOK]).holding(APPEARANCE),
    element("quad", "VC: a face with four corners, in order around it.", &[&[
        coordinate("x1"), coordinate("y1"), coordinate("z1"), coordinate("x2"), coordinate("y2"), coordinate("z2"),
        coordinate("x3"), coordinate("y3"), coordinate("z3"), coordinate("x4"), coordinate("y4"), coordinate("z4"),
    ], LOOK]).holding(APPEARANCE),
    element("text", "Lines of text in xy, centred.", &[&[
        preset("value", Text, "", "An expression in it stays live. `&#10;` starts a new line."),
        preset("size", Size, "1", "The font size, in metres."),
    ], LOOK]).holding(APPEARANCE).ignoring(&["font"]),
    element("subdivision", "VC: a surface of triangles.", &[&[
        preset("levels", Int, "0", "Only level 0, the triangles as written, is drawn."),
    ], LOOK]).holding(&[&["color", "material", "physical", "tabvertex", "tabface", "vertexCoordinate", "vertexIndex"]]),
    element("tabvertex", "VC: the vertices of a subdivision.", &[&[SIZE]]).holding(&[&["vertex", "vertexCoordinate"]]),
    element("vertex", "VC: one vertex.", &[&[
        optional("index", Int, "The number that faces know it by; by default one more than the last."),
        coordinate("x"), coordinate("y"), coordinate("z"),
    ]]),
    element("tabface", "VC: the faces of a subdivision.", &[&[SIZE]]).holding(&[&["face", "vertexIndex"]]),
    element("face", "VC: holds the numbers of three vertices, or of more around a convex face.", &[&[
        optional("index", Int, "A label for whoever reads the file."),
    ]]).with_text(),
    element("vertexCoordinate", "VC: many vertices at once.", &[&[required("point", Numbers, "x, y and z of each."), SIZE]]),
    element("vertexIndex", "VC: many faces at once.", &[&[required("index", Numbers, "Three vertex numbers, from 1, for each."), SIZE]]),
    element("color", "The colour of a shape or light.", &[CHANNELS]),
    element("material", "VC: how a shape takes light.", &[]).holding(&[MATERIAL_NAMES]),
    element("ambient", "VC: a shape's `ambient`.", &[CHANNELS]),
    element("diffuse", "VC: a shape's `color`.", &[CHANNELS]),
    element("specular", "VC: a shape's `specular`.", &[CHANNELS]),
    element("emission", "VC: a shape's `emission`.", &[CHANNELS]),
    element("shininess", "VC: a shape's `shininess`.", &[&[required("s", Size, "From 0 to 128.")]]),
];

#[rustfmt::skip]
pub const FITTINGS: &[ElementSpec] = &[
    element("transformation", "VC: acts on its node's shapes and children, inside the node's own pose. Of several, the first is outermost.", &[&[
        preset("geometry", choice(&["translation", "rotation", "scale", "quaternion", "matrix"]), "translation", "What it does."),
        optional("x", Number, "Of the move, the axis, the scale or the quaternion. By default 0, or 1 for a scale."),
        optional("y", Number, "Likewise."),
        optional("z", Number, "Likewise."),
        preset("w", Number, "1", "Of a quaternion."),
        preset("angle", Number, "0", "Of a rotation, in degrees."),
        optional("matrix", Numbers, "16 numbers, row by row. If the move is in the last row, they are taken column by column."),
    ]]),
    element("viewpoint", "A camera that rides on its node. The first is current.", &[&[
        preset("position", Vector, "0 0 0", "In its node's space."),
        optional("look_at", Vector, "In its node's space. Without it, the camera looks down -z."),
        preset("fov", Size, "60", "The vertical angle of view."),
        preset("near", Size, "0.1", "Nothing closer is drawn."),
        preset("far", Size, "1000", "Nothing further is drawn or picked."),
        preset("current", Bool, "false", "Makes it current at the start, though it is not the first."),
    ]]),
    element("user", "VC: holds viewpoints and the view volume.", &[]).holding(&[&["viewpoints", "view_volume"]])
        .ignoring(&["type", "absolute_motion_tracking"]),
    element("viewpoints", "VC: holds viewpoints.", &[]).holding(&[&["viewpoint"]]),
    element("view_volume", "VC: the projection, in place of the viewpoint's `fov`, `near` and `far`.", &[&[
        preset("type", choice(&["frustum", "ortho"]), "frustum", "Perspective or parallel."),
        preset("left", Number, "-1", "On the near plane."),
        preset("right", Number, "1", "On the near plane."),
        preset("bottom", Number, "-1", "On the near plane."),
        preset("top", Number, "1", "On the near plane."),
        preset("near", Number, "1", "Nothing closer is drawn."),
        preset("far", Number, "1000", "Nothing further is drawn or picked."),
    ]]),
    element("light", "A light that rides on its node. With any, the default lights go out. Eight shine at most.", &[&[
        preset("type", choice(&["light", "spotlight", "parallel"]), "light", "All around, in a cone, or from afar."),
        preset("color", Color, "white", "Its colour."),
        preset("intensity", Size, "1", "Multiplies the colour."),
        preset("position", Vector, "0 0 0", "In its node's space."),
        optional("look_at", Vector, "What it points at. Without it, a parallel light points at its node's origin, and a spotlight down -z."),
        optional("range", Size, "The distance at which it has faded out. Without it, it does not fade."),
        preset("angle", Size, "45", "The width of a spotlight's cone."),
        preset("shadow", Bool, "true", "The first parallel light that has this casts shadows."),
    ]]).holding(&[&["color", "diffuse"]]),
    element("sound", "Plays while `begin` ≤ now < `end`. Its start and stop are traced, but nothing is heard yet.", &[&[
        optional("href", Label, "The sound file."),
        optional("begin", Number, "Without it, the sound waits. Setting it starts the sound afresh."),
        optional("end", Number, "Without it, the sound never stops."),
        preset("type", choice(&["soundfinite", "soundloop"]), "soundfinite", "Once, or over and over."),
        preset("level", Size, "1", "Its loudness."),
        optional("source", Int, "Its number for an outside spatializer."),
    ]]),
    element("touchSensor", "A point or ball on its node, which selects the testable boxes that it touches.", &[&[
        coordinate("x1"), coordinate("y1"), coordinate("z1"),
        preset("radius", Size, "0", "In metres, whatever its node's scale."),
        preset("select", choice(&["nearest", "all"]), "nearest", "The box with the nearest centre, or every one."),
        preset("message_in", Text, "sensor-touchSensor-in", "Sent to a node that it starts to select."),
        preset("message_out", Text, "sensor-touchSensor-out", "Sent to a node that it stops selecting."),
        optional("sensor-touchSensor-in", Text, "VC: `message_in`."),
        optional("sensor-touchSensor-out", Text, "VC: `message_out`."),
    ]]),
    element("laser", "Makes the laser ride on this node. It points down -z until the network aims it, in this node's space.", &[&[
        optional("id", Id, "A name."),
    ]]),
];
