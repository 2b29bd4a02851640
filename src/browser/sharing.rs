//! A run's place at a hub. The page holds the WebSocket.

use wasm_bindgen::prelude::*;

use super::Run;
use super::visit::Visit;
use crate::diagnostic::Result;
use crate::playback::{Playback, SceneCheck, posts_in};
use crate::site::Manifest;
use crate::value::Input;
use crate::wire::hub::protocol::Hello;
use crate::wire::hub::{Link, check_name};
use crate::world::Effect;

pub struct Sharing {
    link: Link,
    check: SceneCheck,
}

impl Sharing {
    /// `None` for a scene that was exported with no hub.
    pub fn join(playback: &mut Playback, manifest: &Manifest, visit: &Visit) -> Result<Option<Self>> {
        if manifest.visits.hub.is_none() {
            return Ok(None);
        }
        let room = visit.room.as_ref().or(manifest.visits.room.as_ref()).unwrap_or(&manifest.name).clone();
        check_name("room", &room)?;
        let check = SceneCheck::new(room.clone(), playback.setup(), &playback.files);
        let (name, token) = (playback.hub.go_remote()?, visit.token.clone().unwrap_or_default());
        Ok(Some(Self { link: Link::new(Hello { token, room, name, secret: visit.secret, sent: 0 }), check }))
    }

    pub fn take_events(&mut self) -> impl Iterator<Item = Input> {
        self.check.sift(self.link.take_events(), |post| self.link.post(post))
    }

    pub fn post(&mut self, effects: &[Effect]) {
        posts_in(effects).for_each(|post| self.link.post(post));
    }
}

#[wasm_bindgen]
impl Run {
    fn link(&mut self) -> &mut Link {
        &mut self.sharing.as_mut().expect("the page connects only if the manifest has a hub").link
    }

    #[wasm_bindgen(js_name = greetHub)]
    pub fn greet_hub(&mut self) {
        self.link().greet();
    }

    /// Returns the reason, if the hub turns this copy away.
    #[wasm_bindgen(js_name = receiveFromHub)]
    pub fn receive_from_hub(&mut self, bytes: &[u8]) -> Option<String> {
        self.link().receive(bytes).err()
    }

    #[wasm_bindgen(js_name = nextMessageForHub)]
    pub fn next_message_for_hub(&mut self) -> Option<Vec<u8>> {
        self.link().next_message()
    }

    #[wasm_bindgen(js_name = hubSilenceMs)]
    pub fn hub_silence_ms(&mut self) -> Option<f64> {
        self.link().silence_ms().map(|milliseconds| milliseconds as f64)
    }

    #[wasm_bindgen(js_name = leaveHub)]
    pub fn leave_hub(&mut self) {
        self.link().say_goodbye();
    }

    #[wasm_bindgen(js_name = reportHubAway)]
    pub fn report_hub_away(&mut self, reason: &str, is_rejection: bool) {
        self.link().report_away(reason, is_rejection);
    }
}
