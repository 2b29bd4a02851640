//! The vocabulary of the scene as a whole, and of the load-time macros.

use super::nodes::NODE_CHILDREN;
use super::{Kind, attributes, choice, element, scene_settings};
use crate::scene::Dialect;
use crate::scene::attributes::NODE_ATTRIBUTES;
use crate::scene::parts::shapes::SHAPES;
use crate::value::{Text, Value};

element! {
    /// The root node, whose id is `root`.
    pub mod scene("scene") {
        ..scene_settings::ALL;
        /// The UDP port that `run` listens on, in place of 9000.
        LISTEN("listen"): Option<i64>;
        /// `vc` runs the scene by [VC's rules](from-vc.md#the-dialect), where those differ from ours.
        DIALECT("dialect"): Option<Dialect>;
        /// Such as `Europe/Paris`, for `<hours>` and `local_time()`. By default the machine's in `run`, and UTC elsewhere.
        TIMEZONE("timezone", Label): Option<Text>;
        ..NODE_ATTRIBUTES;
    }
    .holding(&[NODE_CHILDREN, SHAPES])
    .holding_parts()
}

attributes! {
    /// Shared by hosts and devices.
    pub mod host_id {
        /// The name that targets and `--host` use.
        ID("id", Id): Text;
    }
}

attributes! {
    /// Shared by both forms of a host.
    pub mod spatializer {
        /// True sends the host the position and level of each sound that has a `source`, as ADM-OSC. Those sounds are
        /// then not played here.
        LISTEN_SOUND_MESSAGES("listen_sound_messages"): bool = "false";
        /// The distance that is 1 in ADM-OSC.
        RANGE("range", Positive): f32 = "10";
    }
}

choice! {
    pub enum Format { Osc = "osc", Text = "text", ArtNet = "artnet", Sacn = "sacn" }
}

element! {
    /// A program that messages are sent to, or a universe of lamps.
    pub mod host("host") {
        ..host_id::ALL;
        /// `name:port`, or a port alone for this machine. DMX needs no port, and `sacn` with no address is multicast.
        ADDRESS("address", Label): Option<Text>;
        /// Without it, a message that starts with `/` is OSC and any other is text.
        FORMAT("format"): Option<Format>;
        /// For `artnet` from 0, and for `sacn` from 1. By default the first.
        UNIVERSE("universe"): Option<u32>;
        /// Seconds. With a latency, each OSC message is sent in a bundle. Its time tag is the exact time at which the
        /// message was due, plus the latency.
        LATENCY("latency", Size): Option<f64>;
        ..spatializer::ALL;
    }
}

element! {
    /// A CSV file in the output folder, to which rows are appended.
    pub mod log("log") {
        /// The name that `log(id, …)` uses.
        ID("id", Id): Text;
        /// Within the output folder. By default the id with `.csv`.
        FILE("file", Label): Option<Text>;
        /// The header: names apart by spaces or commas.
        COLUMNS("columns", Label): Option<Text>;
    }
}

element! {
    /// A table from a file, for `data(id)`, `<repeat in>` and `<sequence rows>`.
    pub mod data("data") {
        /// Its name.
        _ID("id", Id): Text;
        /// CSV or TSV with a row of column names, or a JSON array of objects.
        _HREF("href", Label): Text;
    }
}

element! {
    /// VC: the settings in a `.conf` file.
    pub mod environment("environment") {}
    .holding(&[&[Tag::Windows, Tag::UdpHosts]])
}

element! {
    /// VC: holds the window.
    pub mod windows("windows") {}
    .holding(&[&[Tag::Window]])
}

element! {
    /// VC: holds the hosts and the listening port.
    pub mod udp_hosts("udp_hosts") {}
    .holding(&[&[Tag::UdpRemoteClient, Tag::UdpLocalServer]])
}

choice! {
    pub enum VcFormat { Osc = "osc", Plain = "plain", Text = "text" }
}

element! {
    /// VC: a `host`.
    pub mod udp_remote_client("udp_remote_client") {
        ..host_id::ALL;
        /// Its name or address.
        REMOTE_IP("remote_ip", Label): Text = "127.0.0.1";
        /// Its port.
        REMOTE_PORT("remote_port"): i64;
        /// `plain` is text.
        SEND_FORMAT("send_format"): Option<VcFormat>;
        ..spatializer::ALL;
    }
}

element! {
    /// VC: the port that `run` listens on.
    pub mod udp_local_server("udp_local_server") {
        /// Both OSC and text are taken there.
        LOCAL_PORT("local_port"): i64;
    }
    .ignoring(&["receive_format"])
}

// `expand` reads the macros before the vocabulary applies. Their attributes are declared for checks and the manual.

impl Kind {
    const TEST_OPERATOR: Self = Self::Choice { values: &crate::expand::TEST_OPERATORS, unsupported: &[] };
}

element! {
    /// A constant, read as `{#id}` in any later attribute. With children, it holds for them alone. `--set` overrides
    /// it.
    pub mod set_macro("set") {
        /// Its name.
        _ID("id", Id): Text;
        /// Its value.
        _VALUE("value"): Option<Value>;
        /// Its value, truncated to a whole number.
        _INT_VALUE("int_value"): Option<i64>;
        /// Its value, as a number.
        _FLOAT_VALUE("float_value"): Option<f64>;
        /// Its value, as text.
        _STRING_VALUE("string_value", Label): Option<Text>;
    }
}

element! {
    /// Copies its children once for each value of a counter.
    pub mod repeat_macro("repeat") {
        /// The counter, read as `{#id}`.
        _ID("id", Id): Text;
        /// The first value.
        _BEGIN("begin"): f64 = "1";
        /// The last value, included. It is required without `in`.
        _END("end"): Option<f64>;
        /// May be negative.
        _STEP("step"): f64 = "1";
        /// The id of a `<data>`. The counter then counts its rows, and `{#id.COLUMN}` is a cell.
        _IN("in", Id): Option<Text>;
    }
}

element! {
    /// Compares a constant with `value` when the scene loads. Its children are left out of the scene unless the
    /// comparison is true.
    pub mod test_macro("test") {
        /// The constant.
        _ID("id", Id): Text;
        /// `ifinf` is ≤ and `ifsup` is ≥.
        _OPERATOR("operator", TEST_OPERATOR): Value = "ifequal";
        /// What the constant is compared with.
        _VALUE("value"): Value;
    }
}

element! {
    /// Inserts the elements of another file in its place, when the scene loads.
    pub mod include_macro("include") {
        /// Tried beside this file, then from the working folder.
        _HREF("href", Label): Text;
    }
}

element! {
    /// A copy of a node or template. Node attributes override the copy's; any other attribute is a constant inside it.
    /// Children are added to it.
    pub mod use_macro("use") {
        /// `#id`, or `file.xml:#id`.
        HREF("href", Label): Text;
        ..NODE_ATTRIBUTES;
    }
}
