//! The vocabulary of scripts: their holders, triggers and steps.

use super::Kind::{Any, Bool, Id, Key, Label, Number, Size, Text};
use super::{AttributeSpec, ElementSpec, Kind, actions, choice, element, optional, preset, required};
use crate::value::Comparison;

const COMMANDS: &[&[&str]] = &[&["command"]];
const STEPS: &[&str] = &["action", "repeatAction", "ifAction", "whileAction", "breakAction"];
const STATE: AttributeSpec = optional("state", Text, "A pattern that the node's state must match.");

const TRIGGERS: Kind = Kind::Choice {
    values: &["message_event", "keystroke", "absolute_time", "cyclic_time"],
    unsupported: &["time_limit", "random_cyclic_time", "varying_cyclic_time", "varying_random_cyclic_time"],
};

const CONDITION: &[AttributeSpec] = &[
    required("value1", Any, "The left side."),
    required("value2", Any, "The right side."),
    preset("bool_operator", choice(&Comparison::SYMBOLS), "==", "Words can only be equal or not."),
    optional("operator", choice(&Comparison::SYMBOLS), "The same as `bool_operator`."),
];

#[rustfmt::skip]
pub const SCRIPTS: &[ElementSpec] = &[
    element("on", "Holds Rhai, which runs on one of these.", &[&[
        optional("message", Text, "A message whose name matches this pattern. More words match its arguments."),
        optional("key", Key, "A character, or a name such as `space`, `left` or `f2`."),
        optional("osc", Label, "A network message whose address matches this pattern."),
        optional("change", Id, "A change in this attribute or variable of the node; once a frame at most."),
        optional("at", Number, "The first frame at or after this time."),
        optional("every", Any, "Seconds between runs, and before the first; or `frame`."),
        STATE,
    ]]).with_text(),
    element("rhai", "Holds Rhai functions and constants for every `on` in the scene.", &[&[
        optional("href", Label, "A file that holds them."),
    ]]).with_text(),
    element("script", "VC: commands, each with a trigger.", &[]).holding(COMMANDS),
    element("initializationScript", "VC: commands that run once, when their node is made.", &[]).holding(COMMANDS),
    element("terminationScript", "VC: commands that run when the run ends.", &[]).holding(COMMANDS),
    element("renderingScript", "VC: commands that run on every frame after frame 0.", &[]).holding(COMMANDS),
    element("aliasScript", "VC: commands that answer network messages.", &[]).holding(COMMANDS),
    element("updateScript", "VC: commands that run on every frame in which their schedule moves.", &[]).holding(COMMANDS),
    element("completionScript", "VC: commands that run when their schedule ends.", &[]).holding(COMMANDS),
    element("command", "VC: a trigger, and then steps. A fault stops the command; something missing costs one action.", &[&[
        optional("pattern", Label, "In an `aliasScript`: an address, and then the types of its arguments, as in `/gain f`."),
    ]]).holding(&[&["trigger"], STEPS]),
    element("trigger", "VC: when its command runs.", &[&[
        required("type", TRIGGERS, "What it fires on."),
        optional("value", Text, "The pattern of a message's name, or the key."),
        optional("begin", Number, "When a timer first fires; by default 0."),
        optional("period", Size, "Seconds between the ticks of a `cyclic_time`. An expression is read at each tick."),
        optional("end", Number, "The last time at which a `cyclic_time` may tick."),
        STATE,
        preset("bool_operator", choice(&["==", "!="]), "==", "`!=` fires when the state does not match."),
    ]]),
    element("action", "VC: elementary actions, in order, and one target.", &[&[
        optional("delay", Number, "Seconds until it runs."),
        preset("immediate_interpretation", Bool, "false", "Evaluates a delayed action's expressions now, not when it runs."),
    ]]).holding(&[actions::NAMES, &["target"]]),
    element("target", "VC: whom the actions beside it are for. Without it, they are for the script's node and the first host.", &[&[
        preset("type", choice(&["single_node", "multiple_nodes", "single_host", "multiple_hosts"]), "single_node", "The nearest match, or every match."),
        required("value", Id, "`#id`, a path or a pattern."),
    ]]),
    element("repeatAction", "VC: runs its steps once for each value of a counter.", &[&[
        required("id", Id, "The counter: a variable of the script's node, declared or not."),
        preset("begin", Number, "1", "The first value."),
        required("end", Number, "The last value, included."),
        preset("step", Number, "1", "May be negative."),
    ]]).holding(&[STEPS]),
    element("ifAction", "VC: runs its steps if a comparison holds.", &[CONDITION]).holding(&[STEPS, &["elseAction"]]),
    element("elseAction", "VC: the steps after it, or inside it, run if the comparison does not hold.", &[]).holding(&[STEPS]),
    element("whileAction", "VC: runs its steps for as long as a comparison holds.", &[CONDITION]).holding(&[STEPS]),
    element("breakAction", "VC: leaves the innermost loop, or the command if there is none.", &[]),
];
