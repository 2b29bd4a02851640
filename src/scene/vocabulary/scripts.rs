//! The vocabulary of scripts: their holders, triggers and steps.

use super::{ACTIONS, Choice, Tag, attributes, choice, element};
use crate::value::{Comparison, Text, Value};

const COMMANDS: &[&[Tag]] = &[&[Tag::Command]];
const STEPS: &[Tag] = &[Tag::Action, Tag::RepeatAction, Tag::IfAction, Tag::WhileAction, Tag::BreakAction];

attributes! {
    /// Shared by `<on>` and `<trigger>`.
    pub mod guard {
        /// A pattern that the node's state must match.
        STATE("state"): Option<Text>;
    }
}

element! {
    /// An event handler, whose text is a Rhai script. One of `message`, `key`, `key_up`, `osc`, `change`, `at` or
    /// `every` says when the script runs.
    pub mod on("on") {
        /// A message whose name matches this pattern. More words match its arguments.
        MESSAGE("message"): Option<Text>;
        /// A character, or a name such as `space`, `left` or `f2`; or `any`.
        KEY("key", Key): Option<Text>;
        /// The same, when the key is let go.
        KEY_UP("key_up", Key): Option<Text>;
        /// A network message whose address matches this pattern.
        OSC("osc", Label): Option<Text>;
        /// A change in this attribute or variable of the node; once a frame at most.
        CHANGE("change", Id): Option<Text>;
        /// The first frame at or after this time.
        AT("at"): Option<f64>;
        /// Seconds between runs, and before the first; or `frame`.
        EVERY("every"): Option<Value>;
        /// False leaves out the repeats of a `key` that is held down.
        REPEAT("repeat"): bool = "true", fixed_in_scripts;
        /// The clock that `at`, `every` and `after` count on; by default its node's.
        CLOCK("clock", Id): Option<Text>;
        ..guard::ALL;
    }
    .with_text()
}

element! {
    /// Holds Rhai functions and constants for every `on` in the scene, or in the component that it is written in.
    pub mod rhai("rhai") {
        /// A file that holds them.
        HREF("href", Label): Option<Text>;
    }
    .with_text()
}

element! {
    /// VC: commands, each with a trigger.
    pub mod script("script") {}
    .holding(COMMANDS)
}

element! {
    /// VC: commands that run once, when their node is made.
    pub mod initialization_script("initializationScript") {}
    .holding(COMMANDS)
}

element! {
    /// VC: commands that run when the run ends.
    pub mod termination_script("terminationScript") {}
    .holding(COMMANDS)
}

element! {
    /// VC: commands that run on every frame after frame 0. In VC's dialect, only while their node is drawn.
    pub mod rendering_script("renderingScript") {}
    .holding(COMMANDS)
}

element! {
    /// VC: commands that answer network messages.
    pub mod alias_script("aliasScript") {}
    .holding(COMMANDS)
}

element! {
    /// VC: commands that run on every frame in which their schedule moves.
    pub mod update_script("updateScript") {}
    .holding(COMMANDS)
}

element! {
    /// VC: commands that run when their schedule ends.
    pub mod completion_script("completionScript") {}
    .holding(COMMANDS)
}

element! {
    /// VC: a trigger, and then steps. An error while it runs stops the command. An action that names a missing node or
    /// variable is skipped, and the command goes on.
    pub mod command("command") {
        /// In an `aliasScript`: an address, and then the types of its arguments, as in `/gain f`.
        PATTERN("pattern", Label): Option<Text>;
    }
    .holding(&[&[Tag::Trigger], STEPS])
}

choice! {
    pub enum TriggerType {
        Message = "message_event",
        Keystroke = "keystroke",
        AbsoluteTime = "absolute_time",
        TimeLimit = "time_limit",
        CyclicTime = "cyclic_time",
        RandomCyclicTime = "random_cyclic_time",
        VaryingCyclicTime = "varying_cyclic_time",
        VaryingRandomCyclicTime = "varying_random_cyclic_time",
    }
}

choice! {
    pub enum StateTest { Matches = "==", Differs = "!=" }
}

element! {
    /// VC: when its command runs.
    pub mod trigger("trigger") {
        /// What it fires on.
        TYPE("type"): TriggerType, fixed_in_scripts;
        /// The pattern of a message's name, the key, or the time of a `time_limit`.
        VALUE("value"): Option<Text>;
        /// When a timer first fires; by default 0.
        BEGIN("begin"): Option<f64>;
        /// Seconds between the ticks of a `cyclic_time`. An expression is read at each tick. A `random` one waits up to so long.
        PERIOD("period", Size): Option<f64>;
        /// A `varying` one multiplies its period by this before each wait; by default 1.
        VARIATION("variation", Size): Option<f64>, fixed_in_scripts;
        /// The last time at which a `cyclic_time` may tick.
        END("end"): Option<f64>;
        ..guard::ALL;
        /// `!=` fires when the state does not match.
        BOOL_OPERATOR("bool_operator"): StateTest = "==", fixed_in_scripts;
    }
}

element! {
    /// VC: elementary actions, in order, and one target.
    pub mod action("action") {
        /// Seconds until it runs.
        DELAY("delay"): Option<f64>;
        /// Evaluates a delayed action's expressions now, not when it runs.
        IMMEDIATE_INTERPRETATION("immediate_interpretation"): bool = "false", fixed_in_scripts;
    }
    .holding(&[ACTIONS, &[Tag::Target]])
}

choice! {
    pub enum TargetType {
        SingleNode = "single_node",
        MultipleNodes = "multiple_nodes",
        SingleHost = "single_host",
        MultipleHosts = "multiple_hosts",
    }
}

element! {
    /// VC: the nodes or hosts that its `<action>` applies to. Without it, they are for the script's node and the first
    /// host.
    pub mod target("target") {
        /// The nearest match, or every match.
        TYPE("type"): TargetType = "single_node", fixed_in_scripts;
        /// `#id`, a path or a pattern.
        VALUE("value", Id): Text;
    }
}

element! {
    /// VC: runs its steps once for each value of a counter.
    pub mod repeat_action("repeatAction") {
        /// The counter: a variable of the script's node, declared or not.
        ID("id", Id): Text;
        /// The first value.
        BEGIN("begin"): f64 = "1";
        /// The last value, included.
        END("end"): f64;
        /// May be negative.
        STEP("step"): f64 = "1";
    }
    .holding(&[STEPS])
}

impl Choice for Comparison {
    const VALUES: &[Self] = &[Self::Equal, Self::NotEqual, Self::Less, Self::AtMost, Self::Greater, Self::AtLeast];
    const WORDS: &[&str] = &Self::SYMBOLS;
}

attributes! {
    /// Shared by `<ifAction>` and `<whileAction>`.
    pub mod condition {
        /// The left side.
        VALUE1("value1"): Value;
        /// The right side.
        VALUE2("value2"): Value;
        /// Words can only be equal or not.
        BOOL_OPERATOR("bool_operator"): Comparison = "==", fixed_in_scripts;
        /// The same as `bool_operator`.
        OPERATOR("operator"): Option<Comparison>, fixed_in_scripts;
    }
}

element! {
    /// VC: runs its steps if a comparison holds.
    pub mod if_action("ifAction") {
        ..condition::ALL;
    }
    .holding(&[STEPS, &[Tag::ElseAction]])
}

element! {
    /// VC: the steps after it, or inside it, run if the comparison does not hold.
    pub mod else_action("elseAction") {}
    .holding(&[STEPS])
}

element! {
    /// VC: runs its steps for as long as a comparison holds.
    pub mod while_action("whileAction") {
        ..condition::ALL;
    }
    .holding(&[STEPS])
}

element! {
    /// VC: leaves the innermost loop, or the command if there is none.
    pub mod break_action("breakAction") {}
}
