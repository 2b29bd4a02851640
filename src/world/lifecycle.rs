//! How nodes come and go. Loading and `create` share one [`State::instantiate`], and one removal
//! clears everything that refers to a node.

use std::sync::Arc;

use super::graph::{Activity, LivePart, Node};
use super::mailbox::{Channel, Event};
use super::{NodeId, State};
use crate::diagnostic::{Limit, Problem, Result, quoted};
use crate::scene::{Part, PartData, Prototype, id_key};
use crate::value::Text;

impl State {
    /// Makes the nodes of a prototype, under an `id` of its own if one is given.
    pub(super) fn instantiate(
        &mut self,
        prototype: &Arc<Prototype>,
        parent: Option<NodeId>,
        id: Option<Text>,
    ) -> NodeId {
        let top = self.make_node(prototype, parent, None);
        let mut childless = vec![top];
        while let Some(node) = childless.pop() {
            let prototype = self.graph[node].prototype.clone();
            let children: Vec<_> = (0..)
                .zip(&prototype.children)
                .map(|(rank, child)| self.make_node(child, Some(node), Some(rank)))
                .collect();
            childless.extend(&children);
            self.graph[node].children = children.into();
        }
        if let Some(id) = id {
            self.graph[top].id = id;
        }
        self.graft(top);
        top
    }

    /// Joins a subtree to its parent, after all that is there.
    pub(super) fn graft(&mut self, top: NodeId) {
        if let Some(parent) = self.graph[top].parent {
            self.graph[parent].children.push_back(top);
            self.graph.adopt(parent);
            self.graph
                .ancestors(parent)
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|above| self.graph[above].has_grafts = true);
        }
        self.enrol(top);
        self.graph.mark_stale(top);
    }

    /// One node, with no children and on no roster.
    pub(super) fn make_node(
        &mut self,
        prototype: &Arc<Prototype>,
        parent: Option<NodeId>,
        rank: Option<u32>,
    ) -> NodeId {
        let node = self.graph.insert(Node {
            prototype: prototype.clone(),
            id: prototype.id.clone(),
            parent,
            children: Default::default(),
            rank,
            order: 0,
            last_order: 0,
            has_grafts: false,
            is_off: prototype.attributes.disabled || parent.is_some_and(|parent| self.graph[parent].is_off),
            is_removed: false,
            is_unborn: true,
            is_remote: false,
            presence: Default::default(),
            simulated: None,
            pose_lags: false,
            attributes: prototype.attributes.clone(),
            variables: prototype.variables().iter().map(|variable| variable.initial.clone()).collect(),
            parts: Default::default(),
            logic: prototype.logic.clone(),
            has_stream: prototype.has_stream(),
        });
        self.graph[node].parts = prototype.parts.iter().map(|part| self.make_part(node, part.clone())).collect();
        node
    }

    pub(super) fn make_part(&mut self, node: NodeId, part: Arc<Part>) -> LivePart {
        let activity = match part.data {
            PartData::Shape(_) => Activity::Shape(self.shapes.add(node)),
            PartData::Sound(_) => Activity::Voice { take: None, restarts: false },
            PartData::Stream(_) => Activity::Stream { joined: None },
            PartData::Touch(_) => Activity::Touching(Box::default()),
            PartData::Timing(_) => Activity::Schedule(Box::default()),
            _ => Activity::None,
        };
        LivePart { part, order: 0, activity, is_overwritten: false }
    }

    /// Numbers a subtree in file order and puts it on its rosters, leaving out what scripts created in it.
    pub(super) fn enrol(&mut self, id: NodeId) {
        let order = self.take_order();
        self.graph[id].order = order;
        self.ids.add(&self.graph[id].id, order, id);
        self.rosters.enrol(id, &self.graph[id]);
        if self.graph[id].attributes.needs_physics()
            || self.graph[id].has(|data| matches!(data, PartData::Forces(_) | PartData::Ground { .. }))
        {
            self.start_physics();
        }
        if self.fluid_rule(id).is_some() {
            self.start_solids();
        }
        if self.graph[id].has(|data| matches!(data, PartData::Joint(_))) {
            self.reconsider_joints();
        }
        let (mut part, mut child) = (0, 0);
        loop {
            let node = &self.graph[id];
            let next_child = node.children.get(child).and_then(|next| Some((*next, self.graph[*next].rank?)));
            match (node.prototype.children_before.get(part), next_child) {
                (before, Some((next, rank))) if before.is_none_or(|before| rank < *before) => {
                    self.enrol(next);
                    child += 1;
                }
                (Some(_), _) => {
                    self.graph[id].parts[part].order = self.take_order();
                    part += 1;
                }
                (None, _) => break,
            }
        }
        self.graph[id].last_order = self.graph.next_order - 1;
    }

    fn take_order(&mut self) -> u64 {
        self.graph.next_order += 1;
        self.graph.next_order - 1
    }

    /// Its initialization waits in the mailbox, so that whoever creates it can finish setting it up.
    pub(super) fn create(&mut self, template: &str, parent: NodeId, id: Option<Text>, cause: &Event) -> Result<NodeId> {
        let scene = self.scene.clone();
        let prototype = scene.templates.get(&id_key(template.trim_start_matches('#'))).ok_or_else(|| {
            let problem = Problem::missing(format!("there is no template {}", quoted(template)));
            problem
                .hint(format!("define it with `<template id={template:?}>`"))
                .suggest(template, scene.templates.keys())
        })?;
        let prototype = prototype.as_ref().map_err(Problem::clone)?;
        let (nodes, limits) = (prototype.subtree(), &scene.limits);
        limits.check(Limit::Elements, (self.graph.count() + nodes.len()) as u64)?;
        self.afford(nodes.into_iter().map(Prototype::starting_weight).sum())?;
        limits.check(Limit::Depth, self.graph.ancestors(parent).count() as u64)?;
        if !self.exists(parent) {
            return Err(
                Problem::new("nothing can be created in a node that is removed").hint("give it another `parent`")
            );
        }
        let event = cause.leading_to(Default::default(), parent);
        self.mailbox.admit(&event, limits)?;
        let node = self.instantiate(prototype, Some(parent), id);
        self.mailbox.push(node, Channel::Birth, event);
        Ok(node)
    }

    /// Whether so many more bytes are within the `memory` limit.
    pub(super) fn afford(&self, bytes: u64) -> Result<()> {
        self.scene.limits.check(Limit::Memory, self.scene.asset_bytes + self.graph.weight + self.timers.bytes + bytes)
    }

    /// Takes a subtree out of the scene at once. It is freed when it has heard its closing messages.
    pub(super) fn remove(&mut self, top: NodeId) -> Result<()> {
        let Some(parent) = self.graph[top].parent else {
            return Err(Problem::new("the root cannot be removed").hint("disable it instead"));
        };
        if self.graph[top].is_removed {
            return Ok(());
        }
        let siblings = &self.graph[parent].children;
        if let Ok(position) =
            siblings.binary_search_by_key(&self.graph[top].order, |sibling| self.graph[*sibling].order)
        {
            self.graph[parent].children.remove(position);
        }
        let subtree = self.graph.subtree(top);
        self.remember_persisted(&subtree);
        if self.graph[top].order <= self.graph[NodeId::ROOT].last_order {
            self.graph.removed_by_scripts.insert(self.graph[top].id.clone());
        }
        subtree.into_iter().for_each(|node| self.retire(node));
        Ok(())
    }

    pub(super) fn retire(&mut self, id: NodeId) {
        let node = &mut self.graph[id];
        (node.is_removed, node.is_off) = (true, true);
        self.ids.remove(&node.id, node.order);
        self.rosters.withdraw(node);
        for index in 0..self.graph[id].parts.len() {
            self.retire_part(id, index);
        }
        self.graph.removed.push(id);
        self.graph.forget_shapes(id);
        self.graph.has_closed_nodes = true;
        if let Some(holder) = self.graph.placement(id).operand_of.filter(|holder| self.exists(*holder)) {
            self.graph.mark_stale(holder);
        }
        self.graph.tell_physics(id);
        self.reconsider_joints();
    }

    /// Ends whatever a part is in the middle of.
    pub(super) fn retire_part(&mut self, node: NodeId, index: usize) {
        match std::mem::take(&mut self.graph[node].parts[index].activity) {
            Activity::Shape(shape) => self.shapes.remove(shape),
            Activity::Voice { take: Some(_), .. } => self.announce_sound(node, index, false),
            Activity::Touching(mut touched) => self.let_go(&mut touched, Some(node)),
            _ => {}
        }
    }

    pub(super) fn free_removed(&mut self) {
        for node in std::mem::take(&mut self.graph.removed) {
            self.timers.cancel(node, |_| true);
            self.animations.forget(node);
            self.webs.remove(&node);
            self.watches.remove(&node);
            self.graph.free(node);
        }
    }
}
