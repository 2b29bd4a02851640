//! What the link and the browser bring to one run.

use serde::Deserialize;

use crate::diagnostic::{Problem, quoted};
use crate::playback::StoredVariables;
use crate::scene::time_zone;
use crate::site::Manifest;
use crate::value::{Input, Text};
use crate::wire::hub::protocol::Secret;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Visit {
    /// The names and values after the link's `?`.
    query: Vec<(Text, Text)>,
    random_seed: u64,
    user: Option<Text>,
    zone: Option<Text>,
    stored: Option<String>,
    pub room: Option<Text>,
    pub token: Option<Text>,
    pub secret: Secret,
    pub keeps_trace: bool,
}

impl Visit {
    pub fn apply_to(&self, manifest: &mut Manifest) {
        for (name, value) in &self.query {
            if manifest.visits.allowed.contains(name) {
                manifest.overrides.constants.push((name.clone(), value.clone()));
            } else {
                let problem = Problem::new(format!("the link may not set {}", quoted(name)));
                problem.hint("export the scene with `--allow` and that name").warning(None).print();
            }
        }
        if manifest.visits.has_random_seed {
            manifest.overrides.seed = Some(self.random_seed);
        }
        manifest.overrides.user = self.user.clone().or(manifest.overrides.user.take());
    }

    pub fn zone(&self) -> Option<Input> {
        self.zone.clone().filter(|name| name != "UTC" && time_zone(name).is_ok()).map(Input::Zone)
    }

    pub fn stored_variables(&self) -> Option<StoredVariables> {
        let Some(text) = &self.stored else { return Some(StoredVariables::NEW) };
        let stored =
            serde_json::from_str(text).ok().filter(|it: &StoredVariables| it.version <= StoredVariables::VERSION);
        if stored.is_none() {
            let problem = Problem::new("the stored variables are damaged, or were written by a newer choreograph");
            problem
                .hint("they are left alone, and no others are kept; clear this site's data to start afresh")
                .warning(None)
                .print();
        }
        stored
    }
}
