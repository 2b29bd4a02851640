//! The vocabulary of shapes, their appearance, and what cuts them.

use super::Kind::{Bool, Color, Extent, Int, Label, Number, Numbers, Scale, Size, Text, Vector};
use super::{AttributeSpec, ElementSpec, choice, element, optional, preset, required};

#[rustfmt::skip]
pub const SHAPE_NAMES: &[&str] = &[
    "box", "sphere", "cylinder", "cone", "capsule", "torus", "plane", "quad", "line", "point", "text", "mesh", "strip",
    "bezier", "patch", "subdivision", "graph", "csg",
];
pub const MATERIAL_NAMES: &[&str] = &["ambient", "diffuse", "specular", "emission", "shininess"];
pub const DRESSING_NAMES: &[&str] = &["color", "material", "texture", "shader"];
const APPEARANCE: &[&[&str]] = &[DRESSING_NAMES, &["physical"]];
const TABLES: &[&[&str]] = &[DRESSING_NAMES, &["physical", "tabvertex", "tabface", "vertexCoordinate", "vertexIndex"]];

pub const LOOK: &[AttributeSpec] = &[
    optional("color", Color, "By default its node's."),
    preset("metallic", Size, "0", "1 for a metal, which mirrors in its own colour."),
    optional("roughness", Size, "From 0, polished, to 1, matte. By default it follows from `shininess`."),
    preset("emission", Color, "black", "The light that it gives off."),
    preset("lit", Bool, "true", "False shows its colour and texture as they are, like a screen."),
    optional("ambient", Color, "Its colour in light that comes from all around; by default `color`."),
    preset("specular", Color, "0.25 0.25 0.25", "The colour of its highlights."),
    preset("shininess", Size, "40", "Higher makes highlights smaller."),
];

#[rustfmt::skip]
const CORNERS: &[AttributeSpec] = &[
    coordinate("x1"), coordinate("y1"), coordinate("z1"), coordinate("x2"), coordinate("y2"), coordinate("z2"),
    coordinate("x3"), coordinate("y3"), coordinate("z3"), coordinate("x4"), coordinate("y4"), coordinate("z4"),
];

const GLSL: &[AttributeSpec] = &[optional("href", Label, "A file of GLSL, in place of text between the tags.")];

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
    element("quad", "VC: a face with four corners, in order around it.", &[CORNERS, LOOK]).holding(APPEARANCE),
    element("line", "A thin rod between two points.", &[CORNERS.split_at(6).0, &[
        preset("radius", Size, "0.01", "Half its thickness, in metres."),
    ], LOOK]).holding(APPEARANCE),
    element("point", "A small bead.", &[CORNERS.split_at(3).0, &[preset("radius", Size, "0.03", "In metres.")], LOOK]).holding(APPEARANCE),
    element("text", "Lines of text in xy, centred.", &[&[
        preset("value", Text, "", "An expression in it stays live. `&#10;` starts a new line."),
        preset("size", Size, "1", "The font size, in metres."),
    ], LOOK]).holding(APPEARANCE).ignoring(&["font"]),
    element("mesh", "A model from an OBJ, glTF, GLB, 3DS or STL file, with its materials. A colour on it or its nodes tints those.", &[&[
        required("href", Label, "The file."),
        optional("up", choice(&["y", "z"]), "The file's upward axis: by default `z` for 3DS and `y` otherwise."),
        preset("handedness", choice(&["right", "left"]), "right", "`left` negates z and reverses each triangle."),
        optional("size", Size, "Centres it on its node, and scales its longest side to this."),
    ], LOOK]).holding(APPEARANCE),
    element("strip", "VC: a band in which each vertex makes a triangle with the two before it, unless faces are written.", &[LOOK]).holding(TABLES),
    element("bezier", "VC: a Bézier curve. Alone it is a thin tube; in a `patch`, a row of control points.", &[&[
        optional("points", Numbers, "x, y and z of each control point. Without these, its vertices count, or else its four corners."),
        preset("radius", Size, "0.01", "Of the tube."),
    ], CORNERS, LOOK]).holding(&[DRESSING_NAMES, &["physical", "tabvertex", "vertex", "vertexCoordinate"]]),
    element("patch", "VC: the Bézier surface across two or more curves.", &[LOOK]).holding(&[DRESSING_NAMES, &["physical", "bezier"]]),
    element("subdivision", "VC: a surface of triangles, smoothed by Loop's scheme.", &[&[
        preset("levels", Int, "0", "Each level makes four triangles of one. At 0 they are drawn as written."),
    ], LOOK]).holding(TABLES),
    element("csg", "Combines the nodes and shapes inside it into one shape of its own node. They can still be moved and set.", &[&[
        preset("operation", choice(&["union", "difference", "intersection"]), "union", "A difference takes all the others from the first."),
    ], LOOK]).holding(&[DRESSING_NAMES, &["physical", "node", "template"], SHAPE_NAMES]),
    element("clip", "Cuts away all on one side of a plane, from its node's shapes and those below, and caps the cut.", &[&[
        preset("normal", Vector, "0 1 0", "Points to the side that goes."),
        preset("offset", Number, "0", "How far the plane is from its node's origin, along `normal`."),
    ]]),
    element("tabvertex", "VC: the vertices of a shape.", &[&[SIZE]]).holding(&[&["vertex", "vertexCoordinate"]]),
    element("vertex", "VC: one vertex.", &[&[
        optional("index", Int, "The number that faces know it by; by default one more than the last."),
        coordinate("x"), coordinate("y"), coordinate("z"),
    ]]),
    element("tabface", "VC: the faces of a shape.", &[&[SIZE]]).holding(&[&["face", "vertexIndex"]]),
    element("face", "VC: holds the numbers of three vertices, or of more around a convex face.", &[&[
        optional("index", Int, "A label for whoever reads the file."),
    ]]).with_text(),
    element("vertexCoordinate", "VC: many vertices at once.", &[&[required("point", Numbers, "x, y and z of each."), SIZE]]),
    element("vertexIndex", "VC: many faces at once.", &[&[required("index", Numbers, "Three vertex numbers, from 1, for each."), SIZE]]),
    element("color", "The colour of a shape or light.", &[CHANNELS]),
    element("texture", "An image on a shape: PNG, JPEG, GIF, WebP, BMP, TGA, TIFF or PNM. A colour on the shape or its nodes tints it.", &[&[
        required("href", Label, "The file."),
        preset("repeat", Extent, "1", "How many times it fits across, and down."),
        optional("wrap", choice(&["repeat", "mirror", "clamp"]), "What lies past its edge: by default `repeat` if `repeat` is written, and else `clamp`."),
        preset("smooth", Bool, "true", "False keeps its pixels square."),
    ]]),
    element("shader", "Draws a shape with GLSL of your own. Either stage may be left out.", &[]).holding(&[&["vertex_shader", "fragment_shader"]]),
    element("vertex_shader", "GLSL that places each vertex.", &[GLSL]).with_text(),
    element("fragment_shader", "GLSL that colours each pixel.", &[GLSL]).with_text(),
    element("material", "VC: how a shape takes light.", &[]).holding(&[MATERIAL_NAMES]),
    element("ambient", "VC: a shape's `ambient`.", &[CHANNELS]),
    element("diffuse", "VC: a shape's `color`.", &[CHANNELS]),
    element("specular", "VC: a shape's `specular`.", &[CHANNELS]),
    element("emission", "VC: a shape's `emission`.", &[CHANNELS]),
    element("shininess", "VC: a shape's `shininess`.", &[&[required("s", Size, "From 0 to 128.")]]),
];
