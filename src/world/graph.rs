//! The tree of live nodes, and what each inherits. A change marks a node stale, and a refresh
//! visits only stale subtrees.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec3A};
use smallvec::SmallVec;

use super::interpolation::Progress;
use super::shapes::Shapes;
use super::sharing::Presence;
use super::watches::Watch;
use super::{ShapeId, State};
use crate::mesh::inverse;
use crate::scene::vocabulary::LARGEST_LENGTH;
use crate::scene::{Attributes, Form, Part, Pick, Prototype, Shape};
use crate::value::{Color, Text, Value};

/// Stops naming anything once its node is freed, even if the slot is used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId {
    index: u32,
    generation: u32,
}

impl NodeId {
    pub const ROOT: Self = Self { index: 0, generation: 0 };

    pub fn number(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.index)
    }
}

/// A shared prototype, and what has changed.
pub struct Node {
    pub prototype: Arc<Prototype>,
    pub id: Text,
    pub parent: Option<NodeId>,
    /// By `order`.
    pub children: Vec<NodeId>,
    /// Its place among its parent's prototype's children; `None` if a script created it.
    pub rank: Option<u32>,
    /// File order, and then order of creation.
    pub order: u64,
    /// Its descendants' orders end here, but for those that `has_grafts` tells of.
    pub last_order: u64,
    /// Something was created below it later.
    pub has_grafts: bool,
    /// It or an ancestor is disabled or removed.
    pub is_off: bool,
    pub is_removed: bool,
    /// Its initialization is still to run.
    pub is_unborn: bool,
    /// Another copy of the scene moves it, and simulates it.
    pub is_remote: bool,
    pub presence: Presence,
    pub attributes: Attributes,
    /// Where physics has a physical node. Its position and rotation then follow from this, not the
    /// other way round; setting one of them clears it.
    pub simulated: Option<Box<Affine3A>>,
    pub variables: Box<[Value]>,
    pub parts: SmallVec<[LivePart; 1]>,
    pub watches: Box<[Watch]>,
}

pub struct LivePart {
    pub part: Arc<Part>,
    pub order: u64,
    pub activity: Activity,
    /// A script has set this text, which ends any live expression in it.
    pub is_overwritten: bool,
}

/// What a part is in the middle of. It travels with the part through a reload.
#[derive(Default)]
pub enum Activity {
    #[default]
    None,
    Shape(ShapeId),
    Voice {
        take: Option<Box<super::sounds::Take>>,
        restarts: bool,
    },
    Touching(Box<super::sensors::Touched>),
    Schedule(Box<Progress>),
    Stream {
        joined: Option<Box<Text>>,
    },
}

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
    pub came_from: Option<(u64, Vec3)>,
    is_stale: bool,
    /// If a change of its position can move nothing but one shape that is centred on it: its parent's index, and that shape.
    alone: Option<(u32, ShapeId)>,
}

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
        came_from: None,
        is_stale: false,
        alone: None,
    };

    /// Its `came_from` once it has been placed again in `frame`.
    fn origin_before(&self, frame: u64) -> Option<(u64, Vec3)> {
        self.came_from
            .map(|(placed, origin)| (frame, if placed == frame { origin } else { self.world.translation.into() }))
    }
}

#[derive(Default)]
pub struct Graph {
    nodes: Vec<Option<Node>>,
    generations: Vec<u32>,
    placements: Vec<Placement>,
    vacant: Vec<u32>,
    stale: Vec<NodeId>,
    /// Nodes that are alone, with the positions that they have been given.
    moved: Vec<(NodeId, Vec3)>,
    unvisited: Vec<NodeId>,
    pub next_order: u64,
    pub cuts: super::cuts::Cuts,
    /// Once there is physics: the nodes whose bodies may be out of date.
    pub changed: Option<Vec<NodeId>>,
    /// Some have been disabled or removed since collisions were last ended.
    pub has_closed_nodes: bool,
    /// Removed in this frame, and kept until they have heard their closing messages.
    pub removed: Vec<NodeId>,
    /// The ids of written nodes that a reload must not bring back.
    pub removed_by_scripts: rustc_hash::FxHashSet<Text>,
}

impl Graph {
    /// Growing step by step would hold two copies at the last.
    pub fn reserve(&mut self, count: usize) {
        self.nodes.reserve(count);
        self.generations.reserve(count);
        self.placements.reserve(count);
    }

    pub fn insert(&mut self, node: Node) -> NodeId {
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.nodes.push(None);
            self.generations.push(0);
            self.placements.push(Placement::OUTSIDE);
            self.nodes.len() as u32 - 1
        });
        self.nodes[index as usize] = Some(node);
        self.placements[index as usize] = Placement::OUTSIDE;
        NodeId { index, generation: self.generations[index as usize] }
    }

    pub fn free(&mut self, id: NodeId) {
        self.nodes[id.index as usize] = None;
        self.generations[id.index as usize] = id.generation.wrapping_add(1);
        self.vacant.push(id.index);
    }

    pub fn count(&self) -> usize {
        self.nodes.len() - self.vacant.len()
    }

    #[inline]
    pub fn get(&self, id: NodeId) -> Option<&Node> {
        self.nodes.get(id.index as usize)?.as_ref().filter(|_| self.generations[id.index as usize] == id.generation)
    }

    #[inline]
    pub fn is_on(&self, id: NodeId) -> bool {
        self.get(id).is_some_and(|node| !node.is_off)
    }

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

    /// Gives what [`place`](Self::place) would, without a look at the node itself.
    fn shift(&mut self, id: NodeId, position: Vec3, frame: u64, shapes: &mut Shapes) {
        let placement = &self.placements[id.index as usize];
        let is_due = self.generations[id.index as usize] == id.generation && !placement.is_stale;
        let Some((parent, shape)) = placement.alone.filter(|_| is_due) else { return };
        let (above, placement) = (self.placements[parent as usize].world, &mut self.placements[id.index as usize]);
        placement.came_from = placement.origin_before(frame);
        placement.world.translation = above.matrix3 * Vec3A::from(position) + above.translation;
        shapes.centre_at(shape, placement.world.translation.into());
        self.tell_physics(id);
    }

    /// Notes that a node's body may be out of date, and that of the compound which it is in.
    #[inline]
    pub fn tell_physics(&mut self, id: NodeId) {
        if let Some(changed) = &mut self.changed {
            changed.extend([id].into_iter().chain(self.placements[id.index as usize].compound));
        }
    }

    /// From the node itself up to the root.
    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |id| self[*id].parent)
    }

    /// In file order.
    pub fn subtree(&self, top: NodeId) -> Vec<NodeId> {
        let (mut found, mut unvisited) = (Vec::new(), vec![top]);
        while let Some(id) = unvisited.pop() {
            found.push(id);
            unvisited.extend(self[id].children.iter().rev());
        }
        found
    }

    /// Works out `is_off` for a subtree. Unlike the rest of what is inherited, it cannot wait for a refresh.
    pub fn spread_off(&mut self, top: NodeId) -> Vec<NodeId> {
        self.has_closed_nodes = true;
        let subtree = self.subtree(top);
        for &id in &subtree {
            let is_parent_off = self[id].parent.is_some_and(|parent| self[parent].is_off);
            let node = &mut self[id];
            node.is_off = is_parent_off || node.attributes.disabled || node.is_removed;
        }
        subtree
    }

    fn place(&mut self, id: NodeId, frame: u64) {
        if let Some(world) = self[id].simulated.as_deref()
            && let Some((to_parent, from_inner)) =
                inverse(&self.parent_placement(id).world).zip(inverse(&self[id].inside(Affine3A::IDENTITY)))
        {
            let pose = to_parent * *world * from_inner;
            self[id].attributes.take_pose(&pose);
        }
        let (node, above, before) = (&self[id], self.parent_placement(id), self.placement(id));
        let own = &node.attributes;
        let world = node.simulated.as_deref().copied().unwrap_or_else(|| above.world * node.inner_pose());
        let (is_physical, was_in) = (own.body.as_ref().is_some_and(|body| body.physical), before.compound);
        // A body with no shape of its own is meant to be made of those below it.
        let is_compound = own.compound
            || own.needs_physics() && !node.parts.iter().any(|live| matches!(live.activity, Activity::Shape(_)));
        let compound = above.compound.filter(|_| !own.needs_physics()).or(is_compound.then_some(id));
        let is_operand = node.prototype.operand_of.is_some();
        let is_clipped = above.is_clipped && !is_operand || node.has(|form| matches!(form, Form::Clip(_)));
        let operand_of = if is_operand { node.parent } else { above.operand_of };
        let is_cut = is_clipped
            || before.is_clipped
            || operand_of.is_some()
            || node.has(|form| form.shape().is_some_and(|shape| shape.operation.is_some()));
        let alone = match (&node.parts[..], node.parent) {
            ([LivePart { activity: Activity::Shape(id), part, .. }], Some(parent))
                if node.children.is_empty()
                    && !is_cut
                    && !is_physical
                    && above.world.abs_diff_eq(Affine3A::ZERO, LARGEST_LENGTH as f32)
                    && part.form.shape().is_some_and(Shape::is_centred) =>
            {
                Some((parent.index, *id))
            }
            _ => None,
        };
        self.placements[id.index as usize] = Placement {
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
            came_from: before.origin_before(frame).or(Some((frame, world.translation.into()))),
            alone,
            is_stale: false,
        };
        if let Some(changed) = &mut self.changed {
            changed.extend([Some(id), compound, was_in].into_iter().flatten());
        }
        if is_cut {
            self.await_cutting(id);
        }
    }

    pub fn await_cutting(&mut self, id: NodeId) {
        self.cuts.waiting.insert((self[id].order, id));
    }
}

impl Node {
    /// From the space of its shapes and children to its parent's.
    pub fn inner_pose(&self) -> Affine3A {
        self.inside(self.attributes.pose())
    }

    pub fn has(&self, wanted: impl Fn(&Form) -> bool) -> bool {
        self.parts.iter().any(|live| wanted(&live.part.form))
    }

    fn inside(&self, pose: Affine3A) -> Affine3A {
        self.parts.iter().fold(pose, |pose, live| match &live.part.form {
            Form::Transformation(transformation) => pose * *transformation,
            _ => pose,
        })
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        self.nodes[id.index as usize].as_ref().expect("ids are checked where they come in")
    }
}

impl IndexMut<NodeId> for Graph {
    #[inline]
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        self.nodes[id.index as usize].as_mut().expect("ids are checked where they come in")
    }
}

impl State {
    /// Brings placements, bounding boxes and their hierarchy up to date.
    pub(super) fn refresh(&mut self) {
        self.refresh_placements();
        self.shapes.update_hierarchy();
        self.frame_the_scene_once();
    }

    pub(super) fn refresh_placements(&mut self) {
        let graph = &mut self.graph;
        if graph.stale.is_empty() && graph.moved.is_empty() {
            return;
        }
        // These go first: whatever has become stale above one will place it again.
        let mut moved = std::mem::take(&mut graph.moved);
        moved.drain(..).for_each(|(id, position)| graph.shift(id, position, self.frame, &mut self.shapes));
        graph.moved = moved;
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

    pub fn exists(&self, node: NodeId) -> bool {
        self.graph.get(node).is_some_and(|node| !node.is_removed)
    }

    pub fn node(&self, node: NodeId) -> &Node {
        &self.graph[node]
    }

    pub fn all_nodes(&self) -> Vec<NodeId> {
        self.graph.subtree(NodeId::ROOT)
    }

    pub fn node_count(&self) -> usize {
        self.graph.count()
    }
}
