//! Takes up an edited scene between two frames. What the author changed takes its new value, and
//! all else keeps its running one. Nodes keep their handles, so a drag goes on through it.

use std::collections::VecDeque;
use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Activity, LivePart};
use super::mailbox::Event;
use super::script::Call;
use super::timers::Waiting;
use super::{NodeId, Runtime, State};
use crate::scene::{Body, Handler, NodeAttribute, Part, Prototype, Scene, id_key};
use crate::value::Text;

#[derive(Default)]
struct Reload {
    /// Ids that both files have once, each with its node unless a script has removed that.
    unique: FxHashMap<Text, Option<NodeId>>,
    kept: FxHashSet<NodeId>,
    /// Kept nodes that have or had logic, with the prototypes that they had.
    scripted: Vec<(NodeId, Arc<Prototype>)>,
    born: Vec<NodeId>,
}

/// For each of `new`, the index in `old` of the one with the same key and occurrence.
fn pair_up<K: Hash + Eq>(old: impl IntoIterator<Item = K>, new: impl IntoIterator<Item = K>) -> Vec<Option<usize>> {
    let mut waiting = FxHashMap::<K, VecDeque<usize>>::default();
    for (index, key) in old.into_iter().enumerate() {
        waiting.entry(key).or_default().push_back(index);
    }
    new.into_iter().map(|key| waiting.get_mut(&key)?.pop_front()).collect()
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
    let (mut once, mut seen) = (FxHashSet::default(), FxHashSet::default());
    for id in root.subtree().into_iter().skip(1).map(|node| &node.id).filter(|id| !id.is_empty()) {
        _ = if seen.insert(id) { once.insert(id) } else { once.remove(id) };
    }
    once
}

impl Runtime {
    pub(super) fn reload(self: &Rc<Self>, scene: Arc<Scene>) {
        let reload = self.state.borrow_mut().take_up(scene);
        self.load_libraries();
        for (node, old) in &reload.scripted {
            let new = self.state.borrow().graph[*node].prototype.clone();
            let old_setup = old.logic.as_ref().map_or(&[][..], |logic| &logic.setup);
            self.perform_alone(
                *node,
                new.logic.iter().flat_map(|logic| &logic.setup).filter(|action| !old_setup.contains(action)),
            );
            self.state.borrow_mut().carry_over_scripts(*node, old);
        }
        self.set_up(&reload.born);
        self.bring_to_life(&reload.born, 0);
        self.drain();
    }
}

impl State {
    fn take_up(&mut self, scene: Arc<Scene>) -> Reload {
        let (old_scene, old_viewpoint) = (std::mem::replace(&mut self.scene, scene.clone()), self.current_viewpoint());
        let (before, mut reload) = (self.all_nodes(), Reload::default());
        let (was_unique, is_unique) = (ids_written_once(&old_scene.root), ids_written_once(&scene.root));
        reload.unique = was_unique.intersection(&is_unique).map(|id| ((*id).clone(), None)).collect();
        let mut created: Vec<_> =
            before.iter().copied().skip(1).filter(|node| self.graph[*node].rank.is_none()).collect();
        created.sort_by_key(|node| self.graph[*node].order);
        let last_written = self.graph[NodeId::ROOT].last_order;
        for &node in before.iter().skip(1).filter(|node| self.graph[**node].order <= last_written) {
            reload.unique.entry(self.graph[node].id.clone()).and_modify(|slot| *slot = Some(node));
        }
        self.graph[NodeId::ROOT].id = scene.root.id.clone();
        self.reconcile(NodeId::ROOT, &scene.root, &mut reload);
        reload.unique.clear();
        created.retain(|&node| {
            let old = self.graph[node].prototype.clone();
            let template =
                scene.templates.get(&id_key(&old.id)).and_then(|template| template.as_ref().ok()).unwrap_or(&old);
            let stays = self.graph[node].parent.is_some_and(|parent| reload.kept.contains(&parent));
            if stays {
                self.reconcile(node, template, &mut reload);
            }
            stays
        });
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
        self.persist_revision += 1;
        if self.current_viewpoint() != old_viewpoint {
            self.camera.reset_steering();
        }
        reload
    }

    /// Brings a node and its written descendants in line with `new`.
    fn reconcile(&mut self, node: NodeId, new: &Arc<Prototype>, reload: &mut Reload) {
        let old = std::mem::replace(&mut self.graph[node].prototype, new.clone());
        reload.kept.insert(node);
        if old.logic.is_some() || new.logic.is_some() {
            reload.scripted.push((node, old.clone()));
        }
        for attribute in NodeAttribute::ALL.into_iter().filter(|_| old.attributes != new.attributes) {
            let value = new.attributes.get(attribute);
            if value != old.attributes.get(attribute) {
                self.take_attribute(node, attribute, value);
            }
        }
        self.carry_over_variables(node, &old, new);
        self.carry_over_parts(node, &old, new);
        let mut live = vec![None; old.children.len()];
        for child in
            std::mem::take(&mut self.graph[node].children).into_iter().filter(|child| !reload.kept.contains(child))
        {
            self.graph[child].rank.inspect(|rank| live[*rank as usize] = Some(child));
        }
        let paired =
            pair_children(&old.children, &new.children).into_iter().map(|index| index.map(|index| live[index]));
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

    /// `paired` has, for each child that was there before, its node unless a script has removed that.
    fn place_children(
        &mut self,
        parent: NodeId,
        prototype: &Prototype,
        paired: Vec<Option<Option<NodeId>>>,
        reload: &mut Reload,
    ) {
        for ((rank, child), paired) in (0..).zip(&prototype.children).zip(paired) {
            let node = match reload.unique.get(&child.id).copied().or(paired) {
                Some(None) => continue,
                Some(Some(node)) => {
                    (self.graph[node].parent, self.graph[node].rank) = (Some(parent), Some(rank));
                    self.reconcile(node, child, reload);
                    node
                }
                None => {
                    let node = self.make_node(child, Some(parent), Some(rank));
                    reload.born.push(node);
                    self.place_children(node, child, vec![None; child.children.len()], reload);
                    node
                }
            };
            self.graph[parent].children.push(node);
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
                part.settings.written("geometry").map(|it| it.to_text()),
            )
        };
        let is_alike = old.parts.iter().map(key).eq(new.parts.iter().map(key));
        let pairs = if is_alike {
            (0..new.parts.len()).map(Some).collect()
        } else {
            pair_up(old.parts.iter().map(key), new.parts.iter().map(key))
        };
        (0..old.parts.len())
            .filter(|index| !is_alike && !pairs.contains(&Some(*index)))
            .for_each(|index| self.retire_part(node, index));
        let mut running = std::mem::take(&mut self.graph[node].parts);
        let carry = |(part, pair): (&Arc<Part>, Option<usize>)| match pair {
            None => self.make_part(node, part.clone()),
            Some(index) => {
                let mut activity = std::mem::take(&mut running[index].activity);
                if let Activity::Schedule(progress) = &mut activity {
                    progress.reconsider(old.parts[index].settings != part.settings);
                }
                LivePart { part: merge_part(&old.parts[index], &running[index].part, part), order: 0, activity }
            }
        };
        self.graph[node].parts = new.parts.iter().zip(pairs).map(carry).collect();
    }

    /// Timers keep their phase and animations their course, unless they were edited.
    fn carry_over_scripts(&mut self, node: NodeId, old: &Prototype) {
        let new = self.graph[node].prototype.clone();
        let mut successors: Vec<(&Arc<Handler>, &Arc<Handler>)> = Vec::new();
        let mut fresh = Vec::new();
        for handler in
            new.handlers().iter().filter(|handler| matches!(handler.trigger, crate::scene::Trigger::Timer { .. }))
        {
            let is_free = |earlier: &&Arc<Handler>| successors.iter().all(|(taken, _)| !Arc::ptr_eq(taken, earlier));
            match old.handlers().iter().filter(is_free).find(|earlier| is_same_timer(earlier, handler)) {
                Some(earlier) => successors.push((earlier, handler)),
                None => fresh.push(handler),
            }
        }
        self.timers.cancel(node, |waiting| {
            let Waiting::Trigger { handler, .. } = waiting else { return false };
            successors
                .iter()
                .find(|(earlier, _)| Arc::ptr_eq(earlier, handler))
                .map(|(_, successor)| *handler = (*successor).clone())
                .is_none()
        });
        for (name, running) in self.animations.forget(node) {
            if new
                .handlers()
                .iter()
                .any(|handler| matches!(&handler.body, Body::Start(animate) if *animate == running.animate))
            {
                self.resume_animation(node, name, running);
            }
        }
        let event = self.event();
        for handler in fresh {
            // An edited animation takes up where it would be by now; an `at` that is past stays past.
            if let (Some(time), Body::Start(animate)) = (self.arm(Call { node, event: &event }, handler), &handler.body)
                && let Err((problem, span)) =
                    self.start_animation(animate, Call { node, event: &Event { time, ..event.clone() } })
            {
                self.fault(problem, &span);
            }
        }
        self.start_watching(node);
    }
}

fn is_same_timer(old: &Handler, new: &Handler) -> bool {
    old.trigger == new.trigger
        && match (&old.body, &new.body) {
            (Body::Start(old), Body::Start(new)) | (Body::Stop(old), Body::Stop(new)) => old == new,
            (old, new) => [old, new].iter().all(|body| matches!(body, Body::Steps(_) | Body::Rhai(..))),
        }
}

/// The new part, with what scripts changed wherever the author changed nothing.
fn merge_part(old: &Arc<Part>, running: &Arc<Part>, new: &Arc<Part>) -> Arc<Part> {
    if old.settings == new.settings {
        return if Arc::ptr_eq(old, running) { new } else { running }.clone();
    }
    let unedited = new
        .settings
        .spec
        .attributes()
        .filter(|it| it.name != "id" && old.settings.written(it.name) == new.settings.written(it.name));
    let kept = unedited.map(|attribute| (attribute, running.settings.written(attribute.name).cloned()));
    new.with(kept).map_or_else(|_| new.clone(), Arc::new)
}
