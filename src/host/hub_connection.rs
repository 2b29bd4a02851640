//! A run's connection to a hub on the network. It turns effects into posts, and the hub's events into inputs.

use crate::diagnostic::{Problem, Result};
use crate::net::hub::{Address, Hub, JoinOptions, Token};
use crate::playback::{Playback, SceneCheck, posts_in};
use crate::scene::Setup;
use crate::source::Snapshot;
use crate::value::{Input, Text};
use crate::world::Effect;

pub struct HubConnection {
    hub: Hub,
    check: SceneCheck,
}

impl HubConnection {
    /// Takes the place of the playback's in-process hub. It returns at once, and connects in the background.
    pub fn join(playback: &mut Playback, address: Address, room: Text, token: Option<Token>) -> Result<Self> {
        let check = SceneCheck::new(room.clone(), playback.setup(), &playback.files);
        let options = JoinOptions { room, name: playback.hub.go_remote()?, token, limits: Default::default() };
        Hub::open(address, options).map(|hub| Self { hub, check })
    }

    pub(super) fn follow_reload(&mut self, setup: &Setup, files: &Snapshot) {
        self.check.follow_reload(setup, files);
    }

    pub(super) fn take_events(&mut self) -> impl Iterator<Item = Input> {
        self.check.sift(self.hub.take_events(), |post| self.hub.post(post))
    }

    pub(super) fn post(&mut self, effects: &[Effect]) {
        posts_in(effects).for_each(|post| self.hub.post(post));
    }

    /// Waits a moment for the last posts to be confirmed, and warns of any that are not.
    pub(super) fn leave(self) {
        let unconfirmed = self.hub.close();
        if unconfirmed > 0 {
            let problem = Problem::new(format!("the hub has not confirmed the last {unconfirmed} messages"));
            problem.hint("they may be lost").warning(None).print();
        }
    }
}
