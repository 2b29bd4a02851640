//! Plays the animations of models. A plain `<mesh>` poses itself when its `time` is set. For `nodes="true"`, this also
//! poses the model's nodes, and bends its skins to wherever those nodes have been moved.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Affine3A;
use serde::{Deserialize, Serialize};

use crate::mesh::Mesh;
use crate::mesh::rig::{NodePose, Pose, Rig};
use crate::scene::parts::models::Playhead;
use crate::scene::vocabulary::{look, model};
use crate::scene::{Attributes, NodeAttribute, Part, Shape};
use crate::snapshot::shared;
use crate::value::{Color, FRAMES_PER_SECOND, Message, Value};
use crate::world::core::{Change, Channel, Core, Cursor, Event, NodeId, PartId, Role};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Models {
    changes: Cursor,
    figures: BTreeMap<PartId, Figure>,
}

/// What was last given to the nodes of a model. Only differences from this are written, so a script's own changes stay
/// wherever the animation holds still.
#[derive(Clone, Serialize, Deserialize)]
struct Figure {
    #[serde(with = "shared")]
    part: Arc<Part>,
    pose: Pose,
    /// The nodes' spaces that the segments were bent to. Empty if the segments are out of date.
    spaces: Vec<Affine3A>,
    /// For each segment, the colour of the node that its skin is from, or `None` while that node is hidden.
    sources: Vec<Option<Option<Color>>>,
}

/// A model's live nodes. One that a script has removed is `None`.
struct LiveNodes {
    top: Option<NodeId>,
    by_index: Vec<Option<NodeId>>,
}

/// The `<mesh>` parts that can move, on nodes that are enabled, each with its index among its node's parts.
fn rigged_parts(core: &Core) -> Vec<(NodeId, usize)> {
    let nodes = core.roles().members(&Role::Model).filter(|node| !core[*node].is_off);
    let parts = nodes.flat_map(|node| (0..core[node].parts.len()).map(move |index| (node, index)));
    parts.filter(|(node, index)| core[*node].parts[*index].part.settings.assets().rig.is_some()).collect()
}

/// Moves the `time` of each model that plays on by one frame.
pub fn advance(core: &mut Core) {
    if core.clock.frame == 0 {
        return;
    }
    for (node, index) in rigged_parts(core) {
        let settings = &core[node].parts[index].part.settings;
        let Some((time, ends)) = Playhead::of(settings).and_then(|it| it.advanced(1.0 / FRAMES_PER_SECOND)) else {
            continue;
        };
        if ends && !settings.id.is_empty() {
            let event = Event { message: Message::named(format!("{}_end", settings.id)), ..core.event() };
            core.mailbox.push(node, Channel::Message, event);
        }
        if let Err(problem) = core.set_part(node, index, &[(model::TIME.spec, Some(Value::Number(time)))]) {
            core.fault_at_node(problem, node);
        }
    }
}

impl Models {
    pub fn read_log(&mut self, core: &Core) {
        for change in core.log.changes.read(&mut self.changes) {
            match change {
                Change::PartRemoved(_, part) => _ = self.figures.remove(part),
                Change::Reloaded => self.figures.values_mut().for_each(|figure| figure.spaces.clear()),
                // A broken file leaves a model with no nodes. They come back at rest.
                Change::Added(node) if !self.figures.is_empty() => {
                    let unrigged = core[*node].parts.iter().filter(|live| live.part.settings.assets().rig.is_none());
                    unrigged.for_each(|live| _ = self.figures.remove(&live.id));
                }
                _ => {}
            }
        }
    }

    /// Brings each model's nodes in line with its `<mesh>`, and its segments in line with its nodes.
    pub fn follow(&mut self, core: &mut Core) {
        for (node, index) in rigged_parts(core) {
            let (id, part) = (core[node].parts[index].id, core[node].parts[index].part.clone());
            let Some(playhead) = Playhead::of(&part.settings) else { continue };
            if !part.data.shape().is_some_and(|shape| shape.is_shown_by_children) {
                self.figures.remove(&id);
                continue;
            }
            let (rig, is_new) = (playhead.rig, !self.figures.contains_key(&id));
            let figure = self.figures.entry(id).or_insert_with(|| {
                let (part, pose) = (core[node].prototype.parts[index].clone(), rig.pose_at(&Default::default()));
                Figure { part, pose, spaces: Vec::new(), sources: Vec::new() }
            });
            let is_set = is_new || !Arc::ptr_eq(&figure.part, &part);
            let has_skins = rig.nodes.iter().any(|node| !node.joints.is_empty());
            if !is_set && !has_skins && !figure.spaces.is_empty() {
                continue;
            }
            let nodes = LiveNodes::find(core, node, index, rig);
            if is_set {
                figure.play(core, &nodes, rig.pose_at(&playhead.moment()));
                figure.pass_on_settings(core, &nodes, rig, &part);
            }
            figure.follow_sources(core, &nodes, rig);
            figure.bend(core, &nodes, rig);
        }
    }
}

impl LiveNodes {
    /// `scene/read/models.rs` gives the order that this relies on.
    fn find(core: &Core, holder: NodeId, part: usize, rig: &Rig) -> Self {
        let child = |parent: Option<NodeId>, rank: u32| {
            let children = &core[parent?].children;
            let has_rank = |child: &&NodeId| core[**child].rank == Some(rank);
            children.get(rank as usize).filter(has_rank).or_else(|| children.iter().find(has_rank)).copied()
        };
        let top = child(Some(holder), core[holder].prototype.children_before[part]);
        let (mut by_index, mut child_counts) = (Vec::new(), vec![0; rig.nodes.len() + 1]);
        for node in &rig.nodes {
            let rank = &mut child_counts[node.parent.unwrap_or(rig.nodes.len())];
            by_index.push(child(node.parent.map_or(top, |parent| by_index[parent]), *rank));
            *rank += 1;
        }
        Self { top, by_index }
    }

    /// For each segment whose owner is alive: its index, that node, and its index among that node's parts.
    fn segments<'a>(&'a self, rig: &'a Rig) -> impl Iterator<Item = (usize, NodeId, usize)> {
        let by_owner = rig.segments().chunk_by(|a, b| a.owner == b.owner);
        let places = by_owner.flat_map(|own| own.iter().enumerate()).enumerate();
        places.filter_map(|(index, (part, segment))| Some((index, self.by_index[segment.owner]?, part)))
    }
}

impl Figure {
    fn play(&mut self, core: &mut Core, nodes: &LiveNodes, pose: Pose) {
        // After a reload, the file may have other nodes.
        let is_comparable = self.pose.nodes.len() == pose.nodes.len();
        for (index, new) in pose.nodes.iter().enumerate() {
            let old = self.pose.nodes.get(index).filter(|_| is_comparable);
            nodes.by_index[index].into_iter().for_each(|node| move_node(core, node, old, new));
        }
        let has_same_weights = self.pose.nodes.iter().map(|it| &it.weights).eq(pose.nodes.iter().map(|it| &it.weights));
        if !has_same_weights || self.pose.materials != pose.materials {
            self.spaces.clear();
        }
        self.pose = pose;
    }

    /// Gives the model's nodes what has changed of the `size` and look of its `<mesh>`.
    fn pass_on_settings(&mut self, core: &mut Core, nodes: &LiveNodes, rig: &Rig, part: &Arc<Part>) {
        let old = std::mem::replace(&mut self.part, part.clone());
        let [old_fit, fit] = [&old, part].map(|part| part.data.shape().map_or(Affine3A::IDENTITY, |shape| shape.fit));
        if let Some(top) = nodes.top.filter(|_| fit != old_fit) {
            move_node(core, top, None, &NodePose::of(&(fit * rig.axes)));
        }
        let changed =
            Shape::appearance_attributes().filter(|it| old.settings.written(*it) != part.settings.written(*it));
        let changes: Vec<_> = changed.map(|attribute| (attribute, part.settings.written(attribute).cloned())).collect();
        for (_, node, index) in nodes.segments(rig).filter(|_| !changes.is_empty()) {
            // The `<mesh>` has accepted these values.
            let _ = core.set_part(node, index, &changes);
        }
    }

    /// A skin is shown by its joints, but still takes its colour from its own node, and is hidden with it.
    fn follow_sources(&mut self, core: &mut Core, nodes: &LiveNodes, rig: &Rig) {
        self.sources.resize(rig.segments().len(), Some(None));
        for (index, node, part) in nodes.segments(rig) {
            let segment = &rig.segments()[index];
            if segment.source == segment.owner {
                continue;
            }
            let is_shown = |source: &NodeId| core[*source].attributes.displayed && !core[*source].is_off;
            let source = nodes.by_index[segment.source].filter(is_shown).map(|source| core[source].attributes.color);
            if std::mem::replace(&mut self.sources[index], source) != source {
                let color = source.flatten().map(Value::Color).or(self.part.settings.written(look::COLOR).cloned());
                // Any colour is accepted.
                let _ = core.set_part(node, part, &[(look::COLOR.spec, color)]);
                self.spaces.clear();
            }
        }
    }

    fn bend(&mut self, core: &mut Core, nodes: &LiveNodes, rig: &Rig) {
        let spaces = rig.spaces(|at| nodes.by_index[at].map_or(rig.nodes[at].matrix, |node| core.inner_pose(node)));
        if spaces == self.spaces {
            return;
        }
        for (index, node, part) in nodes.segments(rig) {
            let segment = &rig.segments()[index];
            let is_skin = !rig.nodes[segment.source].joints.is_empty();
            let mesh = match self.sources[index] {
                None => Arc::new(Mesh::faceted([])),
                Some(_) if !segment.can_change => segment.rest.clone(),
                Some(_) if is_skin || self.spaces.is_empty() => Arc::new(rig.mesh_of(segment, &self.pose, &spaces)),
                Some(_) => continue,
            };
            core.set_mesh(node, part, mesh);
        }
        self.spaces = spaces;
    }
}

/// Writes what differs between two poses, or all of `new` if there is no `old`.
fn move_node(core: &mut Core, node: NodeId, old: Option<&NodePose>, new: &NodePose) {
    let differs = [
        (NodeAttribute::Position, old.is_none_or(|old| old.translation != new.translation)),
        (NodeAttribute::Rotation, old.is_none_or(|old| old.rotation != new.rotation)),
        (NodeAttribute::Scale, old.is_none_or(|old| old.scale != new.scale)),
    ];
    for (attribute, _) in differs.into_iter().filter(|(_, differs)| *differs) {
        if let Err(problem) = core.set_attribute(node, attribute, Some(&Attributes::value_in(new, attribute))) {
            core.fault_at_node(problem.about("the model's animation"), node);
        }
    }
}
