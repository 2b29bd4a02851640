//! The vocabulary of what a node is fitted with beside shapes: cameras, lights, sounds and sensors.

use super::Kind::{Bool, Color, Id, Int, Label, Number, Numbers, Positive, Size, Text, Vector};
use super::shapes::coordinate;
use super::{ElementSpec, Kind, choice, element, optional, preset, required};

#[rustfmt::skip]
pub const FITTING_NAMES: &[&str] = &[
    "transformation", "clip", "viewpoint", "light", "fog", "sound", "touchSensor", "laser", "physics", "ground", "joint",
    "fluid", "emitter", "stream", "avatar",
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
    element("user", "VC: holds viewpoints and the view volume.", &[]).holding(&[&["viewpoints", "navigation", "view_volume"]])
        .ignoring(&["type", "absolute_motion_tracking"]),
    element("navigation", "VC: sets the scene's `navigation` and `walk_speed`.", &[&[
        optional("type", Kind::Choice { values: &["orbit", "examine", "walk", "none"], unsupported: &["fly"] }, "`examine` is `orbit`."),
        optional("speed", Size, "Metres a second."),
    ]]),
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
        optional("shadow", Bool, "Whether it casts shadows: by default only if it is parallel. Of parallel lights, only the first does."),
    ]]).holding(&[&["color", "diffuse"]]),
    element("fog", "Hides what is far from the camera. The first counts.", &[&[
        optional("color", Color, "By default the background. If the scene has no `background`, it becomes this."),
        preset("density", Size, "0.05", "About the share of light that is lost in each metre."),
        preset("start", Number, "0", "The distance at which it begins."),
        optional("end", Number, "In place of `density`: the distance at which it hides all."),
    ]]).holding(&[&["color"]]).ignoring(&["mode"]),
    element("sound", "Plays while `begin` ≤ now < `end`, from its node's place.", &[&[
        optional("href", Label, "A WAV, AIFF, FLAC, Ogg Vorbis or MP3 file."),
        optional("begin", Number, "Without it, the sound waits. Setting it starts the sound afresh."),
        optional("end", Number, "Without it, the sound never stops."),
        preset("type", choice(&["soundfinite", "soundloop"]), "soundfinite", "Once, or over and over."),
        preset("level", Size, "1", "Multiplies its samples."),
        preset("speed", Positive, "1", "2 plays it twice as fast, and an octave higher."),
        preset("reach", Positive, "5", "Within this distance it has its full level. At twice the distance it has half."),
        preset("placed", Bool, "true", "False plays it as it is, wherever its node is: for music."),
        optional("source", Int, "Its object number for an outside spatializer, from 1."),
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

#[rustfmt::skip]
pub const SHARING: &[ElementSpec] = &[
    element("stream", "Passes its node's `set_`, `add_`, `sub_`, `inc_`, `dec_` and `evt_` messages to the hub, which answers all nodes on the stream. A node has one at most.", &[&[
        required("name", Text, "An expression in it stays live."),
    ]]),
    element("avatar", "Makes a child `avatar_SESSION` of its node for each user. A scene has one at most.", &[&[
        required("href", Label, "`#id` of the template."),
        preset("follow", choice(&["none", "viewpoint"]), "none", "With `viewpoint`, the pilot rides on the camera, unseen by it."),
        optional("offset", Vector, "Puts a pilot that follows the viewpoint here in the camera's space, in view."),
    ]]),
];
