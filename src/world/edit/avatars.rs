//! Makes and removes the avatars of a shared scene's users.

use super::{create, remove_if_present};
use crate::diagnostic::Result;
use crate::scene::Avatar;
use crate::scene::vocabulary::stream;
use crate::value::hub::{Session, avatar_stream};
use crate::value::{Text, Value};
use crate::world::core::{AvatarRole, NodeId, Property};
use crate::world::state::State;
use crate::world::systems::sharing::AvatarSource;

/// Gives each user the avatar that the scene now asks for. Returns the new nodes, which are not set up yet.
pub fn update_avatars(state: &mut State) -> Vec<NodeId> {
    let source = AvatarSource::of_scene(&state.core);
    for avatar in state.systems.sharing.take_outdated_avatars(source.as_ref()) {
        remove_if_present(state, avatar);
    }
    let (Some(source), mut made) = (source, Vec::new()) else { return Vec::new() };
    for (session, name) in state.systems.sharing.users_without_avatar() {
        let avatar = make_avatar(state, &source, session, name);
        let avatar = avatar.map_err(|problem| state.core.warn_of_input(|_| problem.about("no avatar is made"))).ok();
        state.systems.sharing.add_avatar(session, avatar, source.clone());
        made.extend(avatar.map(|avatar| state.core.nodes().subtree(avatar)).unwrap_or_default());
    }
    made
}

pub fn remove_user(state: &mut State, session: Session) {
    if let Some(avatar) = state.systems.sharing.remove_user(&mut state.core, session) {
        remove_if_present(state, avatar);
    }
}

fn make_avatar(state: &mut State, source: &AvatarSource, session: Session, name: Text) -> Result<NodeId> {
    let id = Some(format!("avatar_{session}").into());
    let node = create(state, &source.template, source.holder, id, &state.core.event())?;
    let is_pilot = state.systems.sharing.session() == Some(session);
    let values = [Value::Int(session as i64), Value::Text(name), Value::Bool(is_pilot)];
    for (variable, value) in Avatar::VARIABLES.into_iter().zip(values) {
        state.set_named(node, variable, &value)?;
    }
    if let Some((index, _)) = state.core[node].stream() {
        state.set(node, Property::Part(index, stream::NAME.spec), &Value::Text(avatar_stream(session)))?;
    }
    if !is_pilot {
        let drone = state.core.node_mut(node);
        (drone.avatar_role, drone.is_remote) = (AvatarRole::Drone, true);
    }
    Ok(node)
}
