//! The vocabulary of elementary actions.

use super::Kind::{Any, Id, Int, Label, Message, Text};
use super::fittings::FITTING_NAMES;
use super::nodes::NODE_ATTRIBUTES;
use super::shapes::{MATERIAL_NAMES, SHAPE_NAMES};
use super::{AttributeSpec, ElementSpec, choice, element, optional, preset, required};

#[rustfmt::skip]
pub const NAMES: &[&str] = &[
    "set_internal_state", "send_message", "execute_message", "forward_message", "send_message_udp", "forward_message_udp",
    "set_node_scalar_value", "set_node_table_value", "set_node_attribute_value", "set_material_attribute_value",
    "set_sound_attribute_value", "set_schedule_attribute_value", "set_user_attribute_value",
    "set_environment_attribute_value", "set_current_viewpoint", "flush_delayed_actions", "exit", "write_console",
    "write_message", "write_log_file", "screenshot",
];

const OPERATOR: AttributeSpec = preset(
    "operator",
    choice(&["=", "+=", "-=", "*=", "/=", "%="]),
    "=",
    "How the value is combined with the one there.",
);
const MESSAGE: AttributeSpec =
    required("value", Message, "A name and arguments. Double quotes hold a word with spaces.");
const TYPES: AttributeSpec =
    optional("pattern", Label, "OSC types: `f`, `i`, `s`, `d` or `h`. If it is short, its last letter repeats.");
const VARIABLE: AttributeSpec = required("id", Id, "The variable.");
const NEW_VALUE: AttributeSpec = required("value", Any, "The new value.");
const WORDS: &[&[AttributeSpec]] = &[&[required("value", Text, "The text.")]];

#[rustfmt::skip]
pub const ACTIONS: &[ElementSpec] = &[
    element("set_internal_state", "Sets the target's state at once.", &[&[required("value", Text, "The state.")]]),
    element("send_message", "Queues a message for the target. It arrives in the same frame.", &[&[MESSAGE]]),
    element("execute_message", "Delivers a message now, before the next action.", &[&[MESSAGE]]),
    element("forward_message", "Queues the message being answered for the target.", &[]),
    element("send_message_udp", "Sends a message to a host.", &[&[MESSAGE, TYPES]]),
    element("forward_message_udp", "Sends the message being answered to a host.", &[&[TYPES]]),
    element("set_node_scalar_value", "Sets a variable or attribute of the target.", &[&[VARIABLE, NEW_VALUE, OPERATOR]]),
    element("set_node_table_value", "Sets a table of the target, or one of its items.", &[&[
        VARIABLE, NEW_VALUE, optional("index", Int, "The item, from 1. Without it, the whole table."), OPERATOR,
    ]]),
    element("set_node_attribute_value", "Sets the node attributes written on it or on a `node` child. Any other child sets the target's own element of that name and `id`, or else its first. Only listed attributes change.", &[&[OPERATOR], NODE_ATTRIBUTES])
        .holding(&[&["node", "particle"], SHAPE_NAMES, FITTING_NAMES]),
    element("set_material_attribute_value", "Sets the listed colours of all the target's shapes.", &[&[OPERATOR]])
        .holding(&[&["color", "material"], MATERIAL_NAMES]),
    element("set_sound_attribute_value", "Sets the target's sound with that `id`, or else all its sounds.", &[&[OPERATOR]]).holding(&[&["sound"]]),
    element("set_schedule_attribute_value", "Sets a schedule of the target.", &[&[
        OPERATOR,
        optional("variable", Id, "The variable or interpolator whose schedule it is. Without it, the first that drives no variable."),
        preset("index", Int, "1", "Which of its schedules, from 1."),
    ]]).holding(&[&["schedule"]]),
    element("set_user_attribute_value", "Sets the view volume or a viewpoint, wherever in the scene it is.", &[&[OPERATOR]]).holding(&[&["user", "view_volume"]]),
    element("set_environment_attribute_value", "Sets the background, navigation or mouse settings.", &[&[OPERATOR]]).holding(&[&["window", "windows", "environment"]]),
    element("set_current_viewpoint", "Switches the camera.", &[&[required("value", Id, "The id of a viewpoint, or of a node that holds one.")]]),
    element("flush_delayed_actions", "Drops the delayed actions that the target's scripts are waiting for, or with no target, all of them.", &[]),
    element("exit", "Ends the run after this frame.", &[]),
    element("write_console", "Prints a line.", WORDS),
    element("write_message", "Shows a line on screen for a few seconds.", WORDS),
    element("write_log_file", "Appends a line to `log.txt` in the output folder.", WORDS),
    element("screenshot", "Saves the window's picture as a PNG in the output folder.", &[&[
        preset("value", Text, "screenshot", "The file's name. If it is taken, a number is added."),
    ]]),
];
