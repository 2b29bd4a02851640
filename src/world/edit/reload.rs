//! Takes up an edited scene between two frames. What the author changed takes its new value, and
//! all else keeps its running one. Nodes keep their ids, so a drag goes on through a reload.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::matching::{has_same_tree, ids_written_once, pair_children, pair_parts};
use crate::diagnostic::Limits;
use crate::scene::{BodyRule, NodeAttribute, Part, PartData, Prototype, Scene, VariableSpec, id_key};
use crate::value::Text;
use crate::world::core::{Change, LivePart, NodeId};
use crate::world::state::State;

/// What is left for scripts to do after a reload.
#[derive(Default)]
pub struct Reloaded {
    /// The kept nodes that have or had logic, each with the prototype that it had.
    pub scripted: Vec<(NodeId, Arc<Prototype>)>,
    /// The nodes that are new, and are not set up yet.
    pub made: Vec<NodeId>,
}

/// What the running scene has for a node of the new file.
#[derive(Clone, Copy)]
enum Counterpart {
    Live(NodeId),
    /// A script has removed it, and it stays away.
    Removed,
    /// The node is new, or it went only because a parent was removed.
    Missing,
}

struct Reconciler<'a> {
    state: &'a mut State,
    /// The ids that both files have just once. Such a node is known again wherever it has moved.
    unique: FxHashMap<Text, Counterpart>,
    /// Indexed by the slots that nodes had before the reload.
    kept: Vec<bool>,
    reloaded: Reloaded,
}

pub fn reload(state: &mut State, scene: Arc<Scene>) -> Reloaded {
    state.refresh();
    state.systems.persistence.remember_all(&state.core);
    let (before, old_viewpoint) = (state.all_nodes(), state.systems.camera.viewpoint(&state.core));
    before.iter().for_each(|node| state.core.store_pose(*node));
    let mut created: Vec<_> = before.iter().copied().skip(1).filter(|node| state.core[*node].rank.is_none()).collect();
    created.sort_by_key(|node| state.core[*node].order);
    let unique = unique_counterparts(state, &scene, &before);
    state.core.scene = scene.clone();
    state.core.node_mut(NodeId::ROOT).id = scene.root.id.clone();

    let kept = vec![false; state.core.nodes().slots()];
    let mut reconciler = Reconciler { state, unique, kept, reloaded: Reloaded::default() };
    reconciler.node(NodeId::ROOT, &scene.root);
    reconciler.unique.clear();
    created.iter().for_each(|node| reconciler.created_node(*node, &scene));
    let Reconciler { kept, reloaded, .. } = reconciler;

    for node in before.into_iter().filter(|node| !kept[node.slot()]) {
        state.core.node_mut(node).children.clear();
        state.change(|core| core.remove_node(node));
    }
    state.change(|core| core.reindex(&created));
    if state.systems.camera.viewpoint(&state.core) != old_viewpoint {
        state.systems.camera.reset_steering();
    }
    reloaded
}

fn unique_counterparts(state: &mut State, scene: &Scene, nodes: &[NodeId]) -> FxHashMap<Text, Counterpart> {
    // If no node has moved in the tree, pairing siblings finds them all.
    if state.removed_ids.is_empty() && has_same_tree(&state.core.scene.root, &scene.root) {
        return FxHashMap::default();
    }
    let (was_unique, is_unique) = (ids_written_once(&state.core.scene.root), ids_written_once(&scene.root));
    state.removed_ids.retain(|id| is_unique.contains(id));
    let absent = |id: &Text| if state.removed_ids.contains(id) { Counterpart::Removed } else { Counterpart::Missing };
    let mut unique: FxHashMap<_, _> =
        was_unique.intersection(&is_unique).map(|id| ((*id).clone(), absent(id))).collect();
    for &node in nodes.iter().skip(1).filter(|node| state.core.nodes().is_written(**node)) {
        unique.entry(state.core[node].id.clone()).and_modify(|found| *found = Counterpart::Live(node));
    }
    unique
}

impl Reconciler<'_> {
    fn is_kept(&self, node: NodeId) -> bool {
        self.kept.get(node.slot()) == Some(&true)
    }

    /// A created node follows its template if that is still there, and moves up to the nearest ancestor that is kept.
    fn created_node(&mut self, node: NodeId, scene: &Scene) {
        let old = self.state.core[node].prototype.clone();
        let template = scene.templates.get(&id_key(&old.id)).and_then(|template| template.as_ref().ok());
        let nearest_kept = self.state.core.nodes().ancestors(node).skip(1).find(|above| self.is_kept(*above));
        self.state.core.node_mut(node).parent = nearest_kept;
        self.node(node, template.unwrap_or(&old));
    }

    /// Brings a node and its written descendants in line with `new`.
    fn node(&mut self, node: NodeId, new: &Arc<Prototype>) {
        let old_weight = self.state.core[node].weight();
        let old = self.state.core.node_mut(node).replace_prototype(new);
        self.kept[node.slot()] = true;
        if old.logic.is_some() || new.logic.is_some() {
            self.reloaded.scripted.push((node, old.clone()));
        }
        self.attributes(node, &old, new);
        self.variables(node, &old, new);
        let core = &mut self.state.core;
        core.memory.nodes = core.memory.nodes - old_weight + core[node].weight();
        self.parts(node, &old, new);
        if old.children.is_empty() && new.children.is_empty() && self.state.core[node].children.is_empty() {
            return;
        }
        let (core, mut live) = (&mut self.state.core, vec![Counterpart::Removed; old.children.len()]);
        for &child in std::mem::take(&mut core.node_mut(node).children).iter() {
            if let Some(rank) = core[child].rank.filter(|_| !self.kept[child.slot()]) {
                live[rank as usize] = Counterpart::Live(child);
            }
        }
        let paired = pair_children(&old.children, &new.children).into_iter();
        self.children(node, new, paired.map(|index| index.map_or(Counterpart::Missing, |index| live[index])).collect());
    }

    fn children(&mut self, parent: NodeId, prototype: &Prototype, paired: Vec<Counterpart>) {
        for ((rank, child), paired) in (0..).zip(&prototype.children).zip(paired) {
            let node = match self.unique.get(&child.id).copied().unwrap_or(paired) {
                Counterpart::Removed => continue,
                Counterpart::Live(node) => {
                    let moved = self.state.core.node_mut(node);
                    (moved.parent, moved.rank) = (Some(parent), Some(rank));
                    self.node(node, child);
                    node
                }
                Counterpart::Missing => {
                    let node = self.state.core.make_node(child, Some(parent), Some(rank));
                    self.reloaded.made.push(node);
                    self.children(node, child, vec![Counterpart::Missing; child.children.len()]);
                    node
                }
            };
            self.state.core.node_mut(parent).children.push_back(node);
        }
    }

    fn attributes(&mut self, node: NodeId, old: &Prototype, new: &Prototype) {
        let (core, is_edited) = (&mut self.state.core, old.attributes != new.attributes);
        let candidates = if is_edited { &NodeAttribute::ALL[..] } else { &[] };
        let differs = |it: &NodeAttribute| old.attributes.get(*it) != new.attributes.get(*it);
        let mut edited: Vec<_> =
            candidates.iter().copied().filter(differs).map(|it| (it, new.attributes.get(it))).collect();
        edited.sort_by_key(|(attribute, value)| !BodyRule::goes_first(attribute.spec(), value.as_ref()));
        if edited.iter().any(|(attribute, _)| attribute.is_pose()) || !transformations(old).eq(transformations(new)) {
            core.stop_simulating(node);
            core.log.changes.push(Change::PoseEdited(node));
        }
        for (attribute, value) in edited {
            // The tree is in pieces, so only the state goes the usual way, which puts it in the trace.
            // The value was checked when it was loaded.
            let _ = match attribute {
                NodeAttribute::State => core.set_attribute(node, attribute, value.as_ref()),
                _ => core.node_mut(node).attributes.set(attribute, value.as_ref()),
            };
        }
        if !core[node].attributes.body().physical {
            core.stop_simulating(node);
        }
    }

    /// A variable keeps its running value if its starting value is unedited, and if that value still fits.
    fn variables(&mut self, node: NodeId, old: &Prototype, new: &Prototype) {
        let core = &mut self.state.core;
        let value = |spec: &VariableSpec| {
            let is_unedited = |index: &usize| {
                let before = &old.variables()[*index];
                before.initial.to_text() == spec.initial.to_text()
                    && (before.kind != spec.kind || before.initial == spec.initial)
            };
            let running = old.variable_index(&spec.name).filter(is_unedited).map(|index| &core[node].variables[index]);
            running.and_then(|it| spec.convert(it, &core.scene.limits).ok()).unwrap_or_else(|| spec.initial.clone())
        };
        let variables = new.variables().iter().map(value).collect();
        core.node_mut(node).variables = variables;
    }

    fn parts(&mut self, node: NodeId, old: &Prototype, new: &Prototype) {
        let pairs = pair_parts(&old.parts, &new.parts);
        // The first test spares the search for a part that has not moved.
        let is_kept = |index: usize| pairs.get(index) == Some(&Some(index)) || pairs.contains(&Some(index));
        for index in (0..old.parts.len()).filter(|index| !is_kept(*index)) {
            self.state.change(|core| core.remove_part(node, index));
        }
        let core = &mut self.state.core;
        let running = std::mem::take(&mut core.node_mut(node).parts);
        let has_same_texts =
            || old.logic.as_ref().zip(new.logic.as_ref()).is_some_and(|(old, new)| old.has_same_live_words(new));
        let carry = |(part, pair): (&Arc<Part>, Option<usize>)| {
            let Some(index) = pair else { return core.make_part(part.clone()) };
            let (written, live) = (&old.parts[index], &running[index]);
            let part = if written.settings == part.settings {
                if Arc::ptr_eq(written, &live.part) { part } else { &live.part }.clone()
            } else {
                core.log.changes.push(Change::PartEdited(live.id));
                merge_part(written, &live.part, part, &core.scene.limits)
            };
            LivePart { part, is_overwritten: live.is_overwritten && has_same_texts(), ..*live }
        };
        let parts = new.parts.iter().zip(pairs).map(carry).collect();
        core.node_mut(node).parts = parts;
    }
}

fn transformations(node: &Prototype) -> impl Iterator<Item = &glam::Affine3A> {
    node.parts.iter().filter_map(|part| if let PartData::Transformation(it) = &part.data { Some(it) } else { None })
}

/// The new part, with what scripts have set wherever the author changed nothing.
fn merge_part(old: &Part, running: &Part, new: &Arc<Part>, limits: &Limits) -> Arc<Part> {
    let unedited = new
        .settings
        .spec
        .attributes()
        .filter(|it| !it.is_id() && old.settings.written(*it) == new.settings.written(*it));
    let kept = unedited.map(|attribute| (attribute, running.settings.written(attribute).cloned()));
    new.with(kept, limits).map_or_else(|_| new.clone(), Arc::new)
}
