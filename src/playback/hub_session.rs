//! A run's place in a shared room. By default its hub is in this process, and cues can speak for other users.

use crate::cues::Guest;
use crate::diagnostic::{Problem, Result};
use crate::value::hub::Post;
use crate::value::{Input, Text};
use crate::wire::hub::{LocalHub, check_name};
use crate::world::Effect;

const DEFAULT_USER: &str = "visitor";

/// The posts that a frame has made for its hub.
pub fn posts_in(effects: &[Effect]) -> impl Iterator<Item = Post> {
    effects.iter().filter_map(|effect| if let Effect::Post(post) = effect { Some((**post).clone()) } else { None })
}

#[derive(Clone)]
pub struct HubSession {
    /// Absent when the hub's events arrive as inputs: from a hub on the network, or from a recording of one.
    local: Option<LocalHub>,
    user: Text,
}

impl HubSession {
    pub(super) fn new(user: Option<Text>, is_recorded: bool) -> Result<Self> {
        let user = user.unwrap_or(DEFAULT_USER.into());
        if is_recorded {
            return Ok(Self { local: None, user });
        }
        check_name("user", &user)?;
        Ok(Self { local: Some(LocalHub::new(user.clone(), Default::default())), user })
    }

    /// Gives up the in-process hub for one on the network, and returns the name to join it under.
    /// The caller then carries posts and events. Call it before the first frame.
    pub fn go_remote(&mut self) -> Result<Text> {
        match self.local.take() {
            Some(_) => Ok(self.user.clone()),
            None => Err(Problem::new("this recording holds all that its own hub said").hint("play it without `--hub`")),
        }
    }

    /// Whether the hub's events come from outside the run, and so belong in a recording.
    pub fn is_remote(&self) -> bool {
        self.local.is_none()
    }

    pub(super) fn take_local_events(&mut self) -> impl Iterator<Item = Input> + use<> {
        self.local.as_mut().map(LocalHub::take_events).unwrap_or_default().into_iter().map(Input::Hub)
    }

    /// Empties the in-process hub's room. A remote room is left as it is.
    pub(super) fn restart(&mut self) {
        if let Some(hub) = &mut self.local {
            *hub = LocalHub::new(self.user.clone(), Default::default());
        }
    }

    pub(super) fn post_locally(&mut self, effects: &[Effect]) {
        let Some(hub) = &mut self.local else { return };
        posts_in(effects).for_each(|post| hub.post(LocalHub::SESSION, post));
    }

    /// Applies a cue that speaks for another user.
    pub(super) fn apply_guest_cue(&mut self, guest: &Guest) -> Result<()> {
        let Some(hub) = &mut self.local else {
            return Err(Problem::new("cues cannot speak for users of a real hub").hint("run without `--hub`"));
        };
        match guest {
            Guest::Joins(session, name) if !hub.join(*session, name.clone()) => {
                Err(Problem::new(format!("session {session} is here already"))
                    .hint("choose another; this copy's own is 1"))
            }
            Guest::Parts(session) if !hub.part(*session) => {
                Err(Problem::new(format!("no other user has session {session}")).hint("let one `join` first"))
            }
            Guest::Posts(session, post) => {
                hub.post(*session, post.clone());
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::Value;
    use crate::value::hub::{HubEvent, HubRequest};

    #[test]
    fn with_no_address_a_copy_answers_itself() {
        let mut session = HubSession::new(Some("ann".into()), false).unwrap();
        let post = Post { stream: "game".into(), name: "score".into(), request: HubRequest::Add(Value::Int(1)) };
        session.post_locally(&[Effect::Post(post.into())]);
        let events: Vec<_> = session.take_local_events().collect();
        let [Input::Hub(HubEvent::Welcome { session: 1, .. }), Input::Hub(HubEvent::Changed(1, score))] = &events[..]
        else {
            panic!("{events:?}");
        };
        assert_eq!(score.values[..], [Value::Int(1)]);
    }
}
