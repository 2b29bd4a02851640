//! Changes the tree: makes nodes, removes them, and takes up an edited scene. Loading and `create`
//! share one [`instantiate`].

mod avatars;
mod matching;
mod reload;

use std::sync::Arc;

use super::core::{Channel, Event, NodeId};
use super::state::State;
use super::systems::lineage::template_of;
use crate::diagnostic::{Cause, Limit, Problem, Result};
use crate::scene::{Prototype, id_key};
use crate::value::Text;

pub use avatars::{remove_user, update_avatars};
pub use reload::reload;

/// Makes the nodes of a prototype. The top one takes `id`, if that is given.
pub fn instantiate(state: &mut State, prototype: &Arc<Prototype>, parent: Option<NodeId>, id: Option<Text>) -> NodeId {
    state.change(|core| {
        let top = core.make_node(prototype, parent, None);
        let mut childless = vec![top];
        while let Some(node) = childless.pop() {
            let prototype = core[node].prototype.clone();
            for (rank, written) in (0..).zip(&prototype.children) {
                let child = core.make_node(written, Some(node), Some(rank));
                core.node_mut(node).children.push_back(child);
                childless.extend((!written.children.is_empty()).then_some(child));
            }
        }
        if let Some(id) = id {
            core.node_mut(top).id = id;
        }
        core.attach(top);
        top
    })
}

/// Makes a copy of a template. Its initialization waits in the mailbox, so that the caller can finish setting it up.
pub fn create(state: &mut State, template: &str, parent: NodeId, id: Option<Text>, cause: &Event) -> Result<NodeId> {
    let (scene, core) = (state.core.scene.clone(), &mut state.core);
    let prototype = scene.template(template)?;
    let (nodes, limits) = (prototype.subtree(), &scene.limits);
    limits.check(Limit::Elements, (core.nodes().count() + nodes.len()) as u64)?;
    core.afford(nodes.into_iter().map(Prototype::starting_weight).sum())?;
    limits.check(Limit::Depth, core.nodes().ancestors(parent).count() as u64)?;
    if !core.nodes().exists(parent) {
        return Err(Problem::new("nothing can be created in a node that is removed").hint("give it another `parent`"));
    }
    let event = cause.leading_to(Default::default(), parent);
    core.mailbox.admit(&event, limits)?;
    let node = instantiate(state, prototype, Some(parent), id);
    state.core.mailbox.push(node, Channel::Initialize, event);
    Ok(node)
}

/// As [`create`], for a script of the node `creator`.
pub fn create_for(
    state: &mut State,
    creator: NodeId,
    template: &str,
    parent: NodeId,
    id: Option<Text>,
    cause: &Event,
) -> Result<NodeId> {
    let made = create(state, template, parent, id, cause);
    let has_met_a_limit = made.as_ref().is_err_and(|problem| problem.cause == Cause::Limit);
    if made.is_err() && !has_met_a_limit {
        return made;
    }
    let key = id_key(template.trim_start_matches('#'));
    let is_runaway = state.systems.lineage.note(&state.core, creator, &key, has_met_a_limit);
    made.map_err(|problem| {
        if is_runaway {
            problem.about("this template keeps creating itself, so its copies are removed")
        } else {
            problem
        }
    })
}

/// Removes the copies of templates that have created themselves up to a limit. They would slow every later frame.
pub fn remove_runaways(state: &mut State) {
    let runaways = state.systems.lineage.take_runaways();
    if runaways.is_empty() {
        return;
    }
    // The youngest go first, because a parent's last child is the quickest to take out.
    for node in state.all_nodes().into_iter().rev() {
        if template_of(&state.core, node).is_some_and(|template| runaways.contains(&template)) {
            remove_if_present(state, node);
        }
    }
}

/// Removes a node that the world itself has made, unless a script has removed it already.
pub fn remove_if_present(state: &mut State, node: NodeId) {
    if state.exists(node) {
        // Only the root cannot be removed.
        let _ = remove(state, node);
    }
}

/// Takes a subtree out of the scene at once. It is freed when it has heard its closing messages.
pub fn remove(state: &mut State, top: NodeId) -> Result<()> {
    let Some(parent) = state.core[top].parent else {
        return Err(Problem::new("the root cannot be removed").hint("disable it instead"));
    };
    if state.core[top].is_removed {
        return Ok(());
    }
    state.core.detach(top, parent);
    let subtree = state.core.nodes().subtree(top);
    if state.core.nodes().is_written(top) {
        state.removed_ids.insert(state.core[top].id.clone());
    }
    subtree.into_iter().for_each(|node| state.change(|core| core.remove_node(node)));
    Ok(())
}
