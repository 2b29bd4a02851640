//! The vocabulary of elementary actions.

use super::{attributes, choice, element};
use crate::scene::attributes::NODE_ATTRIBUTES;
use crate::scene::parts::appearance::MATERIAL_CHILDREN;
use crate::scene::parts::shapes::SHAPES;
use crate::value::{Arithmetic, Text, Value};

choice! {
    pub enum Operator { Assign = "=", Add = "+=", Subtract = "-=", Multiply = "*=", Divide = "/=", Remainder = "%=" }
}

impl Operator {
    /// `None` for a plain assignment.
    pub fn arithmetic(self) -> Option<Arithmetic> {
        match self {
            Self::Assign => None,
            Self::Add => Some(Arithmetic::Add),
            Self::Subtract => Some(Arithmetic::Subtract),
            Self::Multiply => Some(Arithmetic::Multiply),
            Self::Divide => Some(Arithmetic::Divide),
            Self::Remainder => Some(Arithmetic::Remainder),
        }
    }
}

attributes! {
    /// Shared by the actions that set something.
    pub mod setter {
        /// How the value is combined with the one there.
        OPERATOR("operator"): Operator = "=", fixed_in_scripts;
    }
}

attributes! {
    /// Shared by the actions that set a variable.
    pub mod assignment {
        /// The variable.
        ID("id", Id): Text;
        /// The new value.
        VALUE("value"): Value;
    }
}

attributes! {
    /// Shared by the actions that set a table.
    pub mod table_item {
        /// The item, from 1. Without it, all of them.
        INDEX("index"): Option<i64>;
    }
}

attributes! {
    /// Shared by the actions that switch the camera.
    pub mod viewpoint_choice {
        /// The id of a viewpoint, or of a node that holds one.
        VALUE("value", Id): Option<Text>;
        /// In place of `value`: its number in scene order, from 1. 0 is one at the origin.
        INDEX("index"): Option<i64>;
    }
}

attributes! {
    /// Shared by the actions that send a message.
    pub mod message {
        /// A name and arguments. Double quotes hold a word with spaces.
        VALUE("value", Message): Value;
    }
}

attributes! {
    /// Shared by the actions that send to a host.
    pub mod osc_types {
        /// OSC types: `f`, `i`, `s`, `d` or `h`. If it is short, its last letter repeats.
        PATTERN("pattern", Label): Option<Text>, fixed_in_scripts;
    }
}

attributes! {
    /// Shared by the actions that write a line.
    pub mod words {
        /// The text.
        VALUE("value"): Text;
    }
}

element! {
    /// Sets the target's state at once.
    pub mod set_internal_state("set_internal_state") {
        /// The state.
        VALUE("value"): Text;
    }
}

element! {
    /// Queues a message for the target. It arrives in the same frame, or in VC's dialect in the next.
    pub mod send_message("send_message") {
        ..message::ALL;
    }
}

element! {
    /// Delivers a message now, before the next action.
    pub mod execute_message("execute_message") {
        ..message::ALL;
    }
}

element! {
    /// Queues the message being answered for the target.
    pub mod forward_message("forward_message") {}
}

element! {
    /// Sends a message to a host.
    pub mod send_message_udp("send_message_udp") {
        ..message::ALL;
        ..osc_types::ALL;
    }
}

element! {
    /// Sends the message being answered to a host.
    pub mod forward_message_udp("forward_message_udp") {
        ..osc_types::ALL;
    }
}

element! {
    /// Sets a variable or attribute of the target.
    pub mod set_node_scalar_value("set_node_scalar_value") {
        ..assignment::ALL;
        ..setter::ALL;
    }
}

element! {
    /// Sets a table of the target, or one of its items.
    pub mod set_node_table_value("set_node_table_value") {
        ..assignment::ALL;
        ..table_item::ALL;
        ..setter::ALL;
    }
}

element! {
    /// Sets a matrix of the target, or one of its items.
    pub mod set_node_matrix_value("set_node_matrix_value") {
        ..assignment::ALL;
        ..table_item::ALL;
        ..setter::ALL;
    }
}

element! {
    /// Sets the node attributes written on it or on a `node` child. Any other child, such as `<sphere radius="2"/>`,
    /// changes the target's element of the same kind. That is the element with the child's `id`, or the first if the
    /// child has no `id`. Only listed attributes change.
    pub mod set_node_attribute_value("set_node_attribute_value") {
        ..setter::ALL;
        ..NODE_ATTRIBUTES;
    }
    .holding(&[&[Tag::Node, Tag::Particle], SHAPES])
    .holding_parts()
}

element! {
    /// Sets the listed colours of all the target's shapes, or the uniforms that a `shader_source` lists.
    pub mod set_material_attribute_value("set_material_attribute_value") {
        ..setter::ALL;
    }
    .holding(&[&[Tag::Color, Tag::Material, Tag::ShaderSource], MATERIAL_CHILDREN])
}

element! {
    /// Sets the target's sound with that `id`, or else all its sounds.
    pub mod set_sound_attribute_value("set_sound_attribute_value") {
        ..setter::ALL;
    }
    .holding(&[&[Tag::Sound]])
}

element! {
    /// Sets the target's `video` with that `id`, or else its first.
    pub mod set_video_attribute_value("set_video_attribute_value") {
        ..setter::ALL;
    }
    .holding(&[&[Tag::Video]])
}

element! {
    /// Sets a schedule of the target.
    pub mod set_schedule_attribute_value("set_schedule_attribute_value") {
        ..setter::ALL;
        /// The variable or interpolator whose schedule it is. Without it, the first that drives no variable.
        VARIABLE("variable", Id): Option<Text>;
        /// Which of its schedules, from 1.
        INDEX("index"): i64 = "1";
    }
    .holding(&[&[Tag::Schedule]])
}

element! {
    /// Sets the background, the view volume or a viewpoint, wherever in the scene it is.
    pub mod set_user_attribute_value("set_user_attribute_value") {
        ..setter::ALL;
    }
    .holding(&[&[Tag::User, Tag::ViewVolume]])
}

element! {
    /// Sets the background, navigation or mouse settings.
    pub mod set_environment_attribute_value("set_environment_attribute_value") {
        ..setter::ALL;
    }
    .holding(&[&[Tag::Window, Tag::Windows, Tag::Environment]])
}

element! {
    /// Switches the camera.
    pub mod set_current_viewpoint("set_current_viewpoint") {
        ..viewpoint_choice::ALL;
    }
    .also_spelt(&[("href", "value")])
}

element! {
    /// The same as `set_current_viewpoint`, since there is one user.
    pub mod set_viewpoint("set_viewpoint") {
        ..viewpoint_choice::ALL;
    }
    .also_spelt(&[("href", "value")])
}

element! {
    /// Drops the delayed actions that the target's scripts are waiting for, or with no target, all of them.
    pub mod flush_delayed_actions("flush_delayed_actions") {}
}

element! {
    /// Ends the run after this frame.
    pub mod exit("exit") {}
}

element! {
    /// Prints a line.
    pub mod write_console("write_console") {
        ..words::ALL;
    }
}

element! {
    /// Shows a line on screen for a few seconds.
    pub mod write_message("write_message") {
        ..words::ALL;
    }
}

element! {
    /// Appends a line to `log.txt` in the output folder.
    pub mod write_log_file("write_log_file") {
        ..words::ALL;
    }
}

element! {
    /// Saves the window's picture as a PNG in the output folder.
    pub mod screenshot("screenshot") {
        /// The file's name. If it is taken, a number is added.
        VALUE("value"): Text = "screenshot";
    }
}
