//! Takes up an edited scene between two frames. What the author changed takes its new value, and
//! all else keeps its running one. Nodes keep their handles, so a drag goes on through it.

mod scripts;

use std::collections::VecDeque;
use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Activity, LivePart};
use super::{NodeId, Runtime, State};
use crate::diagnostic::Limits;
use crate::scene::vocabulary::transformation;
use crate::scene::{BodyRule, NodeAttribute, Part, PartData, Prototype, Scene, id_key};
use crate::value::Text;

/// What has become of a node that the old file had.
#[derive(Clone, Copy)]
enum Fate {
    Live(NodeId),
    Removed,
    /// It is new, or went only with a parent that was removed.
    Unmade,
}

#[derive(Default)]
struct Reload {
    /// Ids that both files have once.
    unique: FxHashMap<Text, Fate>,
    kept: FxHashSet<NodeId>,
    /// Kept nodes that have or had logic, with the prototypes that they had.
    scripted: Vec<(NodeId, Arc<Prototype>)>,
    born: Vec<NodeId>,
}

/// For each of `new`, the index in `old` of the one with the same key and occurrence.
fn pair_up<K: Hash + Eq>(
    old: impl Iterator<Item = K> + Clone,
    new: impl Iterator<Item = K> + Clone,
) -> Vec<Option<usize>> {
    // Most of a saved file is as it was.
    if old.clone().eq(new.clone()) {
        return (0..new.count()).map(Some).collect();
    }
    let mut waiting = FxHashMap::<K, VecDeque<usize>>::default();
    for (index, key) in old.enumerate() {
        waiting.entry(key).or_default().push_back(index);
    }
    new.map(|key| waiting.get_mut(&key)?.pop_front()).collect()
}

/// Siblings by id and occurrence; unnamed ones by equal content, and then by order.
fn pair_children(old: &[Arc<Prototype>], new: &[Arc<Prototype>]) -> Vec<Option<usize>> {
    let key = |node: &Arc<Prototype>| (node.id.clone(), if node.id.is_empty() { node.fingerprint } else { 0 });
    let mut pairs = pair_up(old.iter().map(key), new.iter().map(key));
    let taken: FxHashSet<_> = pairs.iter().flatten().copied().collect();
    let mut unnamed = (0..old.len()).filter(|index| old[*index].id.is_empty() && !taken.contains(index));
    for (pair, _) in pairs.iter_mut().zip(new).filter(|(pair, node)| pair.is_none() && node.id.is_empty()) {
        *pair = unnamed.next();
    }
    pairs
}

fn ids_written_once(root: &Prototype) -> FxHashSet<&Text> {
    let nodes = root.subtree();
    let (mut once, mut repeated) = (FxHashSet::with_capacity_and_hasher(nodes.len(), Default::default()), Vec::new());
    for id in nodes.into_iter().skip(1).map(|node| &node.id).filter(|id| !id.is_empty()) {
        repeated.extend(once.replace(id));
    }
    repeated.into_iter().for_each(|id| _ = once.remove(id));
    once
}

impl Runtime {
    pub(super) fn reload(self: &Rc<Self>, scene: Arc<Scene>) {
        let reload = self.state.borrow_mut().take_up(scene);
        self.load_libraries();
        reload.scripted.iter().for_each(|(node, old)| self.carry_over_scripts(*node, old));
        let old: FxHashMap<_, _> = reload.scripted.into_iter().collect();
        let persisting = self.state.borrow().persisting();
        self.state
            .borrow_mut()
            .restore(&persisting, |node, name| old.get(&node).is_some_and(|old| old.variable_index(name).is_none()));
        self.state.borrow_mut().persist_revision += 1;
        self.set_up(&reload.born);
        self.bring_to_life(NodeId::ROOT, 0);
        self.make_avatars();
        self.drain();
    }
}

impl State {
    fn take_up(&mut self, scene: Arc<Scene>) -> Reload {
        self.refresh_placements();
        self.remember_persisted(&self.persisting());
        let (old_scene, old_viewpoint) = (std::mem::replace(&mut self.scene, scene.clone()), self.current_viewpoint());
        let (before, mut reload) = (self.all_nodes(), Reload::default());
        before.iter().for_each(|node| self.graph.settle_pose(*node));
        let (was_unique, is_unique) = (ids_written_once(&old_scene.root), ids_written_once(&scene.root));
        self.graph.removed_by_scripts.retain(|id| is_unique.contains(id));
        let absent = |id: &Text| if self.graph.removed_by_scripts.contains(id) { Fate::Removed } else { Fate::Unmade };
        reload.unique = was_unique.intersection(&is_unique).map(|id| ((*id).clone(), absent(id))).collect();
        let mut created: Vec<_> =
            before.iter().copied().skip(1).filter(|node| self.graph[*node].rank.is_none()).collect();
        created.sort_by_key(|node| self.graph[*node].order);
        let last_written = self.graph[NodeId::ROOT].last_order;
        for &node in before.iter().skip(1).filter(|node| self.graph[**node].order <= last_written) {
            reload.unique.entry(self.graph[node].id.clone()).and_modify(|slot| *slot = Fate::Live(node));
        }
        self.graph[NodeId::ROOT].id = scene.root.id.clone();
        self.reconcile(NodeId::ROOT, &scene.root, &mut reload);
        reload.unique.clear();
        for &node in &created {
            let old = self.graph[node].prototype.clone();
            let template =
                scene.templates.get(&id_key(&old.id)).and_then(|template| template.as_ref().ok()).unwrap_or(&old);
            let nearest_kept = self.graph.ancestors(node).skip(1).find(|above| reload.kept.contains(above));
            self.graph[node].parent = nearest_kept;
            self.reconcile(node, template, &mut reload);
        }
        for node in before.into_iter().filter(|node| !reload.kept.contains(node)) {
            self.graph[node].children.clear();
            self.retire(node);
        }
        (self.ids, self.rosters) = Default::default();
        self.enrol(NodeId::ROOT);
        created.into_iter().for_each(|node| self.graft(node));
        self.graph.spread_off(NodeId::ROOT);
        self.graph.mark_stale(NodeId::ROOT);
        self.forget_faults();
        self.sharing.is_stale = true;
        self.reconsider_joints();
        if self.current_viewpoint() != old_viewpoint {
            self.camera.reset_steering();
        }
        reload
    }

    /// Brings a node and its written descendants in line with `new`.
    fn reconcile(&mut self, node: NodeId, new: &Arc<Prototype>, reload: &mut Reload) {
        self.graph.weight -= self.graph[node].weight();
        let old = self.graph[node].take_prototype(new);
        reload.kept.insert(node);
        self.graph.forget_shapes(node);
        if old.logic.is_some() || new.logic.is_some() {
            reload.scripted.push((node, old.clone()));
        }
        let is_edited = old.attributes != new.attributes;
        let differs =
            |attribute: &NodeAttribute| is_edited && old.attributes.get(*attribute) != new.attributes.get(*attribute);
        let mut edited: Vec<_> = NodeAttribute::ALL
            .into_iter()
            .filter(differs)
            .map(|attribute| (attribute, new.attributes.get(attribute)))
            .collect();
        edited.sort_by_key(|(attribute, value)| !BodyRule::goes_first(attribute.spec(), value.as_ref()));
        let transformations = |node: &Prototype| -> Vec<_> {
            node.parts
                .iter()
                .filter_map(|part| if let PartData::Transformation(it) = part.data { Some(it) } else { None })
                .collect()
        };
        if edited.iter().any(|(attribute, _)| attribute.is_pose())
            || self.physics.is_some() && transformations(&old) != transformations(new)
        {
            self.graph[node].simulated = None;
            self.forget_home(node);
        }
        edited.into_iter().for_each(|(attribute, value)| self.take_attribute(node, attribute, value));
        let is_physical = self.graph[node].attributes.body().physical;
        self.graph[node].simulated.take_if(|_| !is_physical);
        self.carry_over_variables(node, &old, new);
        self.graph.weight += self.graph[node].weight();
        self.carry_over_parts(node, &old, new);
        let mut live = vec![Fate::Removed; old.children.len()];
        for child in
            std::mem::take(&mut self.graph[node].children).into_iter().filter(|child| !reload.kept.contains(child))
        {
            self.graph[child].rank.inspect(|rank| live[*rank as usize] = Fate::Live(child));
        }
        let paired = pair_children(&old.children, &new.children)
            .into_iter()
            .map(|index| index.map_or(Fate::Unmade, |index| live[index]));
        self.place_children(node, new, paired.collect(), reload);
    }

    /// The tree is in pieces here, so what is inherited is left to be worked out at the end.
    fn take_attribute(&mut self, node: NodeId, attribute: NodeAttribute, value: Option<crate::value::Value>) {
        // The value was checked when it was loaded.
        let _ = match attribute {
            NodeAttribute::State => self.set_attribute(node, attribute, value.as_ref()),
            _ => self.graph[node].attributes.set(attribute, value.as_ref()),
        };
    }

    fn place_children(&mut self, parent: NodeId, prototype: &Prototype, paired: Vec<Fate>, reload: &mut Reload) {
        for ((rank, child), paired) in (0..).zip(&prototype.children).zip(paired) {
            let node = match reload.unique.get(&child.id).copied().unwrap_or(paired) {
                Fate::Removed => continue,
                Fate::Live(node) => {
                    (self.graph[node].parent, self.graph[node].rank) = (Some(parent), Some(rank));
                    self.reconcile(node, child, reload);
                    node
                }
                Fate::Unmade => {
                    let node = self.make_node(child, Some(parent), Some(rank));
                    reload.born.push(node);
                    self.place_children(node, child, vec![Fate::Unmade; child.children.len()], reload);
                    node
                }
            };
            self.graph[parent].children.push_back(node);
        }
    }

    fn carry_over_variables(&mut self, node: NodeId, old: &Prototype, new: &Prototype) {
        let running = std::mem::take(&mut self.graph[node].variables);
        let value = |spec: &crate::scene::VariableSpec| {
            let is_unedited = |index: &usize| {
                old.variables()[*index].initial.to_text() == spec.initial.to_text()
                    && (old.variables()[*index].kind != spec.kind || old.variables()[*index].initial == spec.initial)
            };
            let kept = old
                .variable_index(&spec.name)
                .filter(is_unedited)
                .and_then(|index| spec.convert(&running[index], &self.scene.limits).ok());
            kept.unwrap_or_else(|| spec.initial.clone())
        };
        self.graph[node].variables = new.variables().iter().map(value).collect();
    }

    fn carry_over_parts(&mut self, node: NodeId, old: &Prototype, new: &Prototype) {
        let key = |part: &Arc<Part>| {
            (
                part.settings.spec.name,
                part.settings.id.clone(),
                part.settings.written(transformation::GEOMETRY).map(|it| it.to_text()),
            )
        };
        let pairs = pair_up(old.parts.iter().map(key), new.parts.iter().map(key));
        (0..old.parts.len())
            .filter(|index| pairs.get(*index) != Some(&Some(*index)) && !pairs.contains(&Some(*index)))
            .for_each(|index| self.retire_part(node, index));
        let mut running = std::mem::take(&mut self.graph[node].parts);
        let carry = |(part, pair): (&Arc<Part>, Option<usize>)| match pair {
            None => self.make_part(node, part.clone()),
            Some(index) => {
                let mut activity = std::mem::take(&mut running[index].activity);
                if let Activity::Schedule(progress) = &mut activity {
                    progress.reconsider(old.parts[index].settings != part.settings);
                }
                LivePart {
                    part: merge_part(&old.parts[index], &running[index].part, part, &self.scene.limits),
                    order: 0,
                    activity,
                    is_overwritten: running[index].is_overwritten
                        && old.logic.as_ref().map(|it| &it.live_texts) == new.logic.as_ref().map(|it| &it.live_texts),
                }
            }
        };
        self.graph[node].parts = new.parts.iter().zip(pairs).map(carry).collect();
    }
}

/// The new part, with what scripts changed wherever the author changed nothing.
fn merge_part(old: &Arc<Part>, running: &Arc<Part>, new: &Arc<Part>, limits: &Limits) -> Arc<Part> {
    if old.settings == new.settings {
        return if Arc::ptr_eq(old, running) { new } else { running }.clone();
    }
    let unedited = new
        .settings
        .spec
        .attributes()
        .filter(|it| !it.is_id() && old.settings.written(*it) == new.settings.written(*it));
    let kept = unedited.map(|attribute| (attribute, running.settings.written(attribute).cloned()));
    new.with(kept, limits).map_or_else(|_| new.clone(), Arc::new)
}
