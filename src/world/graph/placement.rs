//! Where each node is, and what it inherits. A change marks a node stale, and a refresh visits only
//! stale subtrees.

use std::borrow::Cow;

use glam::{Affine3A, Vec3, Vec3A};

use super::{Activity, Graph, LivePart, Node, NodeId};
use crate::mesh::inverse;
use crate::scene::vocabulary::LARGEST_LENGTH;
use crate::scene::{Attributes, PartData, Pick, Shape};
use crate::value::Color;
use crate::world::prefetch::prefetch;
use crate::world::shapes::{Shapes, Slot};
use crate::world::sharing::Presence;
use crate::world::{ShapeId, State};

/// Where a node is and what it has inherited: all that a frame reads often.
#[derive(Clone, Copy)]
pub struct Placement {
    /// The space of its shapes and children, inside its transformations.
    pub world: Affine3A,
    /// `None` if no node at or above it has one.
    pub color: Option<Color>,
    pub is_shown: bool,
    /// A `<clip>` at or above it cuts its shapes.
    pub is_clipped: bool,
    /// The node whose `<csg>` its shapes go into, in place of being shown.
    pub operand_of: Option<NodeId>,
    pub testable: bool,
    pub interactable: bool,
    pub draggable: bool,
    pub pick: Pick,
    pub presence: Presence,
    /// The outermost compound node at or above it.
    pub compound: Option<NodeId>,
    /// The last frame in which it was placed, and where it stood before that frame.
    pub placed_in: u64,
    pub came_from: Vec3,
    is_stale: bool,
    /// If a change of its position can move nothing but one shape that is centred on it: its parent's index, and that shape.
    alone: Option<(u32, ShapeId)>,
}

const NEVER: u64 = u64::MAX;

impl Placement {
    pub const OUTSIDE: Self = Self {
        world: Affine3A::IDENTITY,
        color: None,
        is_shown: true,
        is_clipped: false,
        operand_of: None,
        testable: true,
        interactable: true,
        draggable: true,
        pick: Pick::Box,
        presence: Presence::Usual,
        compound: None,
        placed_in: NEVER,
        came_from: Vec3::ZERO,
        is_stale: false,
        alone: None,
    };

    /// Its `came_from` once it has been placed again in `frame`.
    fn origin_before(&self, frame: u64) -> Vec3 {
        if self.placed_in == frame { self.came_from } else { self.world.translation.into() }
    }
}

impl Graph {
    /// As of the last refresh.
    pub fn placement(&self, id: NodeId) -> &Placement {
        &self.placements[id.index as usize]
    }

    pub fn parent_placement(&self, id: NodeId) -> &Placement {
        self[id].parent.map_or(&Placement::OUTSIDE, |parent| self.placement(parent))
    }

    #[inline]
    pub fn mark_stale(&mut self, id: NodeId) {
        if !std::mem::replace(&mut self.placements[id.index as usize].is_stale, true) {
            self.stale.push(id);
        }
    }

    pub fn forget_shapes(&mut self, id: NodeId) {
        self.placements[id.index as usize].alone = None;
    }

    /// Notes that a node has been given a child.
    pub fn adopt(&mut self, id: NodeId) {
        if self.placements[id.index as usize].alone.is_some() {
            self.mark_stale(id);
        }
    }

    #[inline]
    pub fn mark_moved(&mut self, id: NodeId, position: Vec3) {
        /// A script that moves nodes over and over must not fill the memory.
        const MOST_MOVES_A_NODE: usize = 2;
        match self.placements[id.index as usize].alone {
            Some(_) if self.moved.len() < self.nodes.len() * MOST_MOVES_A_NODE => self.moved.push((id, position)),
            _ => self.mark_stale(id),
        }
    }

    /// Starts to fetch what moving a node will touch.
    #[inline]
    pub fn prefetch(&self, id: NodeId) {
        prefetch(&self.nodes[id.index as usize], std::mem::offset_of!(Node, rank));
        prefetch(&self.placements[id.index as usize], size_of::<Placement>());
    }

    pub fn shift_moved(&mut self, frame: u64, shapes: &mut Shapes) {
        let mut moved = std::mem::take(&mut self.moved);
        const AHEAD: usize = 8;
        for (index, (id, position)) in moved.iter().enumerate() {
            let coming = moved.get(index + AHEAD).and_then(|(id, _)| self.placement(*id).alone);
            coming.inspect(|(_, shape)| prefetch(shapes.slot(*shape), size_of::<Slot>()));
            self.shift(*id, *position, frame, shapes);
        }
        moved.clear();
        self.moved = moved;
    }

    /// Gives what [`place`](Self::place) would, without a look at the node itself.
    fn shift(&mut self, id: NodeId, position: Vec3, frame: u64, shapes: &mut Shapes) {
        let placement = &self.placements[id.index as usize];
        let is_due = self.generations[id.index as usize] == id.generation && !placement.is_stale;
        let Some((parent, shape)) = placement.alone.filter(|_| is_due) else { return };
        let (above, placement) = (self.placements[parent as usize].world, &mut self.placements[id.index as usize]);
        (placement.placed_in, placement.came_from) = (frame, placement.origin_before(frame));
        placement.world.translation = above.matrix3 * Vec3A::from(position) + above.translation;
        shapes.centre_at(shape, placement.world.translation.into());
        self.tell_physics(id);
    }

    /// A node's attributes, with a pose that does not lag.
    pub fn attributes_of(&self, id: NodeId) -> Cow<'_, Attributes> {
        let (node, mut attributes) = (&self[id], Cow::Borrowed(&self[id].attributes));
        if let Some(world) = node.simulated.as_deref().filter(|_| node.pose_lags)
            && let Some(to_parent) = inverse(&self.parent_placement(id).world)
            && let Some(from_inner) = inverse(&node.inside(Affine3A::IDENTITY))
        {
            attributes.to_mut().take_pose(&(to_parent * *world * from_inner));
        }
        attributes
    }

    /// Must come before a node's pose is changed, or taken away from physics.
    pub fn settle_pose(&mut self, id: NodeId) {
        if let Cow::Owned(attributes) = self.attributes_of(id) {
            self[id].attributes = attributes;
        }
        self[id].pose_lags = false;
    }

    fn place(&mut self, id: NodeId, frame: u64) {
        self[id].pose_lags = self[id].simulated.is_some();
        let (node, above, before) = (&self[id], self.parent_placement(id), self.placement(id));
        let own = &node.attributes;
        let world = node.simulated.as_deref().copied().unwrap_or_else(|| above.world * node.inner_pose());
        let (is_physical, was_in) = (own.body.as_ref().is_some_and(|body| body.physical), before.compound);
        // A body with no shape of its own is meant to be made of those below it.
        let is_compound = own.compound
            || own.needs_physics() && !node.parts.iter().any(|live| matches!(live.activity, Activity::Shape(_)));
        let compound = above.compound.filter(|_| !own.needs_physics()).or(is_compound.then_some(id));
        let is_operand = node.prototype.operand_of.is_some();
        let is_clipped = above.is_clipped && !is_operand || node.has(|data| matches!(data, PartData::Clip(_)));
        let operand_of = if is_operand { node.parent } else { above.operand_of };
        let is_cut = is_clipped
            || before.is_clipped
            || operand_of.is_some()
            || node.has(|data| data.shape().is_some_and(|shape| shape.operation.is_some()));
        let alone = match (&node.parts[..], node.parent) {
            ([LivePart { activity: Activity::Shape(id), part, .. }], Some(parent))
                if node.children.is_empty()
                    && !is_cut
                    && !is_physical
                    && above.world.abs_diff_eq(Affine3A::ZERO, LARGEST_LENGTH as f32)
                    && part.data.shape().is_some_and(Shape::is_centred) =>
            {
                Some((parent.index, *id))
            }
            _ => None,
        };
        let placement = Placement {
            world,
            is_clipped,
            operand_of,
            color: own.color.or(above.color),
            is_shown: above.is_shown && own.displayed && !node.is_off,
            testable: own.testable.unwrap_or(above.testable),
            interactable: own.interactable.unwrap_or(above.interactable),
            draggable: own.draggable.unwrap_or(above.draggable),
            pick: own.pick.unwrap_or(if is_physical { Pick::Shape } else { above.pick }),
            presence: if node.presence == Presence::Usual { above.presence } else { node.presence },
            compound,
            placed_in: frame,
            came_from: if before.placed_in == NEVER { world.translation.into() } else { before.origin_before(frame) },
            alone,
            is_stale: false,
        };
        if self.changed.is_some() && !node.children.is_empty() && inverse(&world).is_none() {
            // No pose can be worked out in a space that is flattened, so they keep the last that could.
            node.children.clone().into_iter().for_each(|child| self.settle_pose(child));
        }
        self.placements[id.index as usize] = placement;
        if let Some(changed) = &mut self.changed {
            changed.extend([Some(id), compound, was_in].into_iter().flatten());
        }
        if is_cut {
            self.settle_pose(id);
            self.await_cutting(id);
        }
    }
}

impl State {
    /// Brings placements, bounding boxes and their hierarchy up to date.
    pub(in crate::world) fn refresh(&mut self) {
        self.refresh_placements();
        self.shapes.update_hierarchy();
        self.frame_the_scene_once();
    }

    pub(in crate::world) fn refresh_placements(&mut self) {
        let graph = &mut self.graph;
        if graph.stale.is_empty() && graph.moved.is_empty() {
            return;
        }
        // These go first: whatever has become stale above one will place it again.
        graph.shift_moved(self.frame, &mut self.shapes);
        let mut stale = std::mem::take(&mut graph.stale);
        stale.retain(|id| graph.get(*id).is_some());
        // Parents first, so that no subtree is visited twice.
        stale.sort_unstable_by_key(|id| graph[*id].order);
        let mut unvisited = std::mem::take(&mut graph.unvisited);
        for top in stale.drain(..) {
            unvisited.extend(graph.placement(top).is_stale.then_some(top));
            while let Some(id) = unvisited.pop() {
                graph.place(id, self.frame);
                self.shapes.follow(id, &graph[id], graph.placement(id));
                unvisited.extend(graph[id].children.iter().rev());
            }
        }
        (graph.stale, graph.unvisited) = (stale, unvisited);
        self.cut_shapes();
    }

    /// Brings the position and rotation of a physical node up to date.
    #[inline]
    pub(in crate::world) fn settle_pose(&mut self, node: NodeId) {
        if self.graph[node].simulated.is_some() {
            self.refresh_placements();
            self.graph.settle_pose(node);
        }
    }
}
