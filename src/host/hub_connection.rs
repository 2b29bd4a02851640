//! A run's connection to a hub on the network. It turns effects into posts, and the hub's events into inputs.

use crate::diagnostic::{Problem, Result};
use crate::net::hub::{Address, Hub, JoinOptions, Token};
use crate::playback::HubSession;
use crate::value::{Input, Text};
use crate::world::Effect;

pub struct HubConnection(Hub);

impl HubConnection {
    /// Takes the place of the session's in-process hub. It returns at once, and connects in the background.
    pub fn join(session: &mut HubSession, address: Address, room: Text, token: Option<Token>) -> Result<Self> {
        let options = JoinOptions { room, name: session.go_remote()?, token, limits: Default::default() };
        Hub::open(address, options).map(Self)
    }

    pub(super) fn take_events(&mut self) -> impl Iterator<Item = Input> {
        self.0.take_events().into_iter().map(Input::Hub)
    }

    pub(super) fn post(&mut self, effects: &[Effect]) {
        for effect in effects {
            if let Effect::Post(post) = effect {
                self.0.post((**post).clone());
            }
        }
    }

    /// Waits a moment for the last posts to be confirmed, and warns of any that are not.
    pub(super) fn leave(self) {
        let unconfirmed = self.0.close();
        if unconfirmed > 0 {
            let problem = Problem::new(format!("the hub has not confirmed the last {unconfirmed} messages"));
            problem.hint("they may be lost").warning(None).print();
        }
    }
}
