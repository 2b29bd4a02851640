//! Warns when two copies in one room run different scenes. On joining, a copy passes round a digest of its scene. One
//! that has another answers with its own. None of this reaches the world, so recordings and traces do not hold it.

use std::collections::BTreeSet;

use crate::diagnostic::{Problem, quoted};
use crate::scene::Setup;
use crate::source::{Snapshot, decode};
use crate::value::hub::{Entry, HubEvent, HubRequest, Post, Session};
use crate::value::{Input, Text, Value};

const STREAM: &str = "@choreograph";
const QUESTION: &str = "scene";
const ANSWER: &str = "other_scene";

pub struct SceneCheck {
    room: Text,
    /// The digest, and the name of the main file.
    own: [Value; 2],
    session: Option<Session>,
    /// The scenes that have had their warning.
    warned: BTreeSet<Text>,
}

/// Encodings, line endings and indentation do not change the digest.
fn describe(setup: &Setup, files: &Snapshot) -> [Value; 2] {
    let texts: Vec<_> =
        setup.files.iter().filter_map(|path| files.get(path)?.as_ref()?.bytes()).map(|bytes| decode(bytes)).collect();
    let bytes = texts.iter().flat_map(|text| text.bytes()).filter(|byte| !byte.is_ascii_whitespace());
    // This is FNV-1a, which is the same in every release and on every machine.
    let digest =
        bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    let name = setup.files.last().and_then(|main| main.file_name()).unwrap_or_default();
    [Value::text(format!("{digest:016x}")), Value::text(name.to_string_lossy())]
}

impl SceneCheck {
    pub fn new(room: Text, setup: &Setup, files: &Snapshot) -> Self {
        Self { room, own: describe(setup, files), session: None, warned: BTreeSet::new() }
    }

    pub fn follow_reload(&mut self, setup: &Setup, files: &Snapshot) {
        self.own = describe(setup, files);
    }

    /// Answers the events that are about scenes, and returns the others as inputs.
    pub fn sift(&mut self, events: Vec<HubEvent>, post: impl FnMut(Post)) -> impl Iterator<Item = Input> {
        events.iter().filter_map(|event| self.answer(event)).for_each(post);
        events.into_iter().filter(|event| !Self::is_about(event)).map(Input::Hub)
    }

    fn is_about(event: &HubEvent) -> bool {
        matches!(event, HubEvent::Passed(_, entry) if entry.stream == STREAM)
    }

    /// Returns what to post in answer to an event.
    fn answer(&mut self, event: &HubEvent) -> Option<Post> {
        let name = match event {
            HubEvent::Welcome { session, .. } => {
                self.session = Some(*session);
                QUESTION
            }
            HubEvent::Passed(sender, Entry { name, values, .. })
                if Self::is_about(event) && self.session != Some(*sender) =>
            {
                let [digest, file, ..] = &values[..] else { return None };
                (*digest != self.own[0]).then(|| self.warn(*sender, digest, file))?;
                (name == QUESTION).then_some(ANSWER)?
            }
            _ => return None,
        };
        Some(Post { stream: STREAM.into(), name: name.into(), request: HubRequest::Pass(self.own.clone().into()) })
    }

    fn warn(&mut self, sender: Session, digest: &Value, file: &Value) {
        const MOST_WARNINGS: usize = 20;
        if self.warned.len() < MOST_WARNINGS && self.warned.insert(digest.to_text()) {
            let (room, file) = (quoted(&self.room), quoted(file));
            Problem::new(format!("session {sender} in the room {room} runs a different scene, {file}"))
                .hint("if that is not meant, give both the same files, or choose another `--room`")
                .warning(None)
                .print();
        }
    }
}
