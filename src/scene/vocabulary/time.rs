//! The vocabulary of clocks, sequences and opening hours.

use super::nodes::NODE_CHILDREN;
use super::{choice, element};
use crate::scene::attributes::NODE_ATTRIBUTES;
use crate::scene::parts::shapes::SHAPES;
use crate::value::{Text, Value};

element! {
    /// A node that keeps a time of its own. `rate`, `bpm`, `running` and `time` are its variables.
    pub mod clock("clock") {
        /// How far its time goes in a second; by default 1.
        RATE("rate", Size): Option<f64>;
        /// In place of `rate`: how far it goes in a minute.
        BPM("bpm", Size): Option<f64>;
        /// False holds it.
        RUNNING("running"): bool = "true";
        /// Where it starts. Setting it jumps, and runs none of the timers that are skipped.
        TIME("time"): f64 = "0";
        ..NODE_ATTRIBUTES;
    }
    .holding(&[NODE_CHILDREN, SHAPES])
    .holding_parts()
}

choice! {
    pub enum RowOrder { Written = "written", Random = "random" }
}

element! {
    /// A node of which one `<step>` is enabled at a time. It takes the messages `go`, `go ID` and `back`, has the
    /// variables `step` and `pass`, and hears `sequence_end`.
    pub mod sequence("sequence") {
        /// How many times it runs through its steps, or through all its rows.
        REPEAT("repeat", Count): Value = "1";
        /// The id of a `<data>`. The steps run once for each row, whose cells are variables of the sequence.
        ROWS("rows", Id): Option<Text>;
        /// `random` shuffles the rows from the seed, anew for each repeat.
        ORDER("order"): RowOrder = "written";
        ..NODE_ATTRIBUTES;
    }
    .holding(&[&[Tag::Step], NODE_CHILDREN, SHAPES])
    .holding_parts()
}

element! {
    /// A node in a `<sequence>`. Its timers and animations start afresh on each entry. It hears `step_start` and
    /// `step_end`.
    pub mod step("step") {
        /// How long it lasts. Without it, the step waits for `go`.
        DUR("dur", Size): Option<f64>;
        /// How long the step before takes to fade into this one.
        FADE("fade", Size): f64 = "0";
        ..NODE_ATTRIBUTES;
    }
    .holding(&[NODE_CHILDREN, SHAPES])
    .holding_parts()
}

element! {
    /// A read-only variable of its node, which is true at certain local times.
    pub mod hours("hours") {
        /// Its name.
        ID("id", Id): Text;
        /// When it turns true.
        FROM("from", Label): Text = "00:00";
        /// When it turns false. If that is before `from`, it is on the next day.
        TO("to", Label): Text = "24:00";
        /// The days on which it turns true, as in `mon-fri` or `sat, sun`.
        DAYS("days", Label): Text = "mon-sun";
    }
}
