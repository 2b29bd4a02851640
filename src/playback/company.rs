//! The hub that a run is in: its own unless another is given, or none while a recording speaks for one.

use crate::cues::Guest;
use crate::diagnostic::{Problem, Result};
use crate::net::hub::{Address, Hub, JoinOptions, Token};
use crate::value::{Input, Text};
use crate::world::Effect;

const USUAL_NAME: &str = "visitor";

pub struct Company {
    hub: Option<Hub>,
    name: Text,
}

impl Company {
    pub fn new(name: Option<Text>, is_recorded: bool) -> Result<Self> {
        let mut company = Self { hub: None, name: name.unwrap_or(USUAL_NAME.into()) };
        if !is_recorded {
            company.open(None, Text::default(), None)?;
        }
        Ok(company)
    }

    fn open(&mut self, address: Option<Address>, room: Text, token: Option<Token>) -> Result<()> {
        self.hub =
            Some(Hub::open(address, JoinOptions { room, name: self.name.clone(), token, limits: Default::default() })?);
        Ok(())
    }

    /// Call it before the first frame.
    pub fn join(&mut self, address: Address, room: Text, token: Option<Token>) -> Result<()> {
        if self.hub.is_none() {
            return Err(Problem::new("this recording holds all that its own hub said").hint("play it without `--hub`"));
        }
        self.open(Some(address), room, token)
    }

    /// Whether news comes from outside the run, and so belongs in a recording.
    pub fn is_remote(&self) -> bool {
        !matches!(self.hub, Some(Hub::Local(_)))
    }

    pub fn news(&mut self) -> impl Iterator<Item = Input> + use<> {
        self.hub.as_mut().map(Hub::take_events).unwrap_or_default().into_iter().map(Input::Hub)
    }

    /// Alone, a restart empties the room too.
    pub(super) fn restart(&mut self) {
        if !self.is_remote() {
            // The name was taken once already.
            let _ = self.open(None, Text::default(), None);
        }
    }

    pub(super) fn post(&mut self, effects: &[Effect]) {
        for effect in effects {
            if let (Effect::Post(post), Some(hub)) = (effect, &mut self.hub) {
                hub.post((**post).clone());
            }
        }
    }

    pub(super) fn pretend(&mut self, guest: &Guest) -> Result<()> {
        let Some(Hub::Local(hub)) = &mut self.hub else {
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

    /// Gives the last messages a moment to reach the hub.
    pub fn leave(&mut self) -> Result<()> {
        match self.hub.take().map_or(0, Hub::close) {
            0 => Ok(()),
            lost => {
                Err(Problem::new(format!("the hub has not confirmed the last {lost} messages"))
                    .hint("they may be lost"))
            }
        }
    }
}
