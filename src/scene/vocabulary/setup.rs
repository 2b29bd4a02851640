//! The vocabulary of the scene as a whole, and of the load-time macros.

use super::Kind::{Any, Bool, Color, Id, Int, Label, Number, Positive, Size};
use super::fittings::FITTING_NAMES;
use super::nodes::{NODE_ATTRIBUTES, NODE_CHILDREN};
use super::shapes::SHAPE_NAMES;
use super::{AttributeSpec, ElementSpec, Kind, choice, element, optional, preset, required};

const BUTTONS: Kind = choice(&["left_button", "middle_button", "right_button", "any", "none"]);

const ENVIRONMENT: &[AttributeSpec] = &[
    optional("title", Label, "Shown in the window's title bar, before the file's name."),
    optional("background", Color, "A plain colour behind the scene. Without it there is a dark gradient."),
    preset("navigation", choice(&["orbit", "walk", "none"]), "orbit", "How the user steers the camera."),
    preset("walk_speed", Size, "2.5", "Metres a second."),
    preset("mouse_passive_selection", Bool, "true", "Whether hover is on. The keys `(` and `)` switch it."),
    preset("passive_highlight", Bool, "true", "Whether the hovered box is outlined."),
    preset("mouse_active_selection", BUTTONS, "left_button", "The button that catches."),
    preset("mouse_drag_button", BUTTONS, "right_button", "The button that catches and drags."),
];

const SPATIALIZER: &[AttributeSpec] = &[
    preset(
        "listen_sound_messages",
        Bool,
        "false",
        "It gets ADM-OSC for each sound with a `source`, and plays those in our place.",
    ),
    preset("range", Positive, "10", "The distance that is 1 in ADM-OSC."),
];

const HOST_ID: AttributeSpec = required("id", Id, "The name that targets and `--host` use.");

#[rustfmt::skip]
pub const SCENE: &[ElementSpec] = &[
    element("scene", "The root node, whose id is `root`.", &[ENVIRONMENT, &[
        optional("listen", Int, "The UDP port that `run` listens on, in place of 9000."),
    ], NODE_ATTRIBUTES]).holding(&[NODE_CHILDREN, SHAPE_NAMES, FITTING_NAMES]),
    element("host", "A program that messages are sent to.", &[&[
        HOST_ID,
        required("address", Label, "`name:port`, or a port alone for this machine."),
        optional("format", choice(&["osc", "text"]), "Without it, a message that starts with `/` is OSC and any other is text."),
        optional("latency", Size, "Seconds. OSC then goes in bundles, tagged with the exact due time plus this."),
    ], SPATIALIZER]),
    element("log", "A CSV file in the output folder, to which rows are appended.", &[&[
        required("id", Id, "The name that `log(id, …)` uses."),
        optional("file", Label, "Within the output folder. By default the id with `.csv`."),
        optional("columns", Label, "The header: names apart by spaces or commas."),
    ]]),
    element("environment", "VC: the settings in a `.conf` file.", &[]).holding(&[&["windows", "udp_hosts"]]),
    element("windows", "VC: holds the window.", &[]).holding(&[&["window"]]),
    element("window", "VC: the window's size and settings. There is only one window.", &[&[
        optional("type", choice(&["main_window"]), "VC's other kinds of window are not opened."),
        optional("width", Int, "In logical pixels, unless `--size` is given."),
        optional("height", Int, "In logical pixels, unless `--size` is given."),
    ], ENVIRONMENT]),
    element("udp_hosts", "VC: holds the hosts and the listening port.", &[]).holding(&[&["udp_remote_client", "udp_local_server"]]),
    element("udp_remote_client", "VC: a `host`.", &[&[
        HOST_ID,
        preset("remote_ip", Label, "127.0.0.1", "Its name or address."),
        required("remote_port", Int, "Its port."),
        optional("send_format", choice(&["osc", "plain", "text"]), "`plain` is text."),
    ], SPATIALIZER]),
    element("udp_local_server", "VC: the port that `run` listens on.", &[&[
        required("local_port", Int, "Both OSC and text are taken there."),
    ]]).ignoring(&["receive_format"]),
];

#[rustfmt::skip]
pub const MACROS: &[ElementSpec] = &[
    element("set", "A constant, read as `{#id}` in any later attribute. With children, it holds for them alone. `--set` overrides it.", &[&[
        required("id", Id, "Its name."),
        optional("value", Any, "Its value."),
        optional("int_value", Int, "Its value, truncated to a whole number."),
        optional("float_value", Number, "Its value, as a number."),
        optional("string_value", Label, "Its value, as text."),
    ]]),
    element("repeat", "Copies its children once for each value of a counter.", &[&[
        required("id", Id, "The counter, read as `{#id}`."),
        preset("begin", Number, "1", "The first value."),
        required("end", Number, "The last value, included."),
        preset("step", Number, "1", "May be negative."),
    ]]),
    element("test", "Keeps its children if a constant passes.", &[&[
        required("id", Id, "The constant."),
        preset("operator", choice(&crate::expand::TEST_OPERATORS), "ifequal", "`ifinf` is ≤ and `ifsup` is ≥."),
        required("value", Any, "What the constant is compared with."),
    ]]),
    element("include", "Stands for the elements of another file.", &[&[
        required("href", Label, "Tried beside this file, then from the working folder."),
    ]]),
    element("use", "A copy of a node or template. Node attributes override the copy's; any other attribute is a constant inside it. Children are added to it.", &[&[
        required("href", Label, "`#id`, or `file.xml:#id`."),
    ], NODE_ATTRIBUTES]),
];
