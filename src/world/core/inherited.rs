//! What a node takes from its ancestors, apart from its transform.

use serde::{Deserialize, Serialize};

use super::node::StepFade;
use super::{AvatarRole, Node, NodeId};
use crate::scene::{NodeAttribute, PartKind, Pick};
use crate::value::{Color, Value};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Inherited {
    /// `None` if neither the node nor an ancestor has a colour.
    pub color: Option<Color>,
    pub opacity: f32,
    pub is_shown: bool,
    /// It is in a step that is fading out, so no sensor meets it.
    pub is_leaving: bool,
    /// A `<clip>` on the node or an ancestor cuts the node's shapes.
    pub is_clipped: bool,
    /// The node whose `<csg>` takes in this node's shapes, which are then not shown.
    pub operand_of: Option<NodeId>,
    /// The outermost compound node that this node is part of. It may be the node itself.
    pub compound: Option<NodeId>,
    pub testable: bool,
    pub interactable: bool,
    pub draggable: bool,
    pub pick: Pick,
    pub avatar_role: AvatarRole,
}

impl Inherited {
    /// What the root inherits.
    pub const DEFAULT: Self = Self {
        color: None,
        opacity: 1.0,
        is_shown: true,
        is_leaving: false,
        is_clipped: false,
        operand_of: None,
        compound: None,
        testable: true,
        interactable: true,
        draggable: true,
        pick: Pick::Box,
        avatar_role: AvatarRole::None,
    };

    /// Returns `None` for an attribute that is not inherited.
    pub fn get(&self, attribute: NodeAttribute) -> Option<Value> {
        Some(match attribute {
            NodeAttribute::Color => Value::Color(self.color.unwrap_or(Color::LIGHT_GREY)),
            NodeAttribute::Testable => Value::Bool(self.testable),
            NodeAttribute::Interactable => Value::Bool(self.interactable),
            NodeAttribute::Draggable => Value::Bool(self.draggable),
            NodeAttribute::Pick => self.pick.to_value(),
            _ => return None,
        })
    }

    pub(super) fn of(id: NodeId, node: &Node, fade: StepFade, above: &Self) -> Self {
        let own = &node.attributes;
        // A body with no shape of its own is meant to be made of the shapes below it.
        let is_compound = own.compound || own.needs_physics() && node.shapes().next().is_none();
        let is_operand = node.prototype.operand_of.is_some();
        Self {
            color: own.color.or(above.color),
            is_shown: above.is_shown && own.displayed && !node.is_off,
            opacity: above.opacity * own.opacity.clamp(0.0, 1.0) as f32 * fade.opacity,
            is_leaving: above.is_leaving || fade.is_leaving,
            is_clipped: above.is_clipped && !is_operand || node.has(PartKind::Clip),
            operand_of: if is_operand { node.parent } else { above.operand_of },
            compound: above.compound.filter(|_| !own.needs_physics()).or(is_compound.then_some(id)),
            testable: own.testable.unwrap_or(above.testable),
            interactable: own.interactable.unwrap_or(above.interactable),
            draggable: own.draggable.unwrap_or(above.draggable),
            pick: own.pick.unwrap_or(if own.body().physical { Pick::Shape } else { above.pick }),
            avatar_role: if node.avatar_role == AvatarRole::None { above.avatar_role } else { node.avatar_role },
        }
    }
}
