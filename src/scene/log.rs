//! The CSV files that a scene appends to, and the check that keeps a path inside its folder.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Scene;
use crate::diagnostic::{Problem, Result, quoted};
use crate::snapshot::shareable;
use crate::value::Text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Log {
    pub id: Text,
    pub file: PathBuf,
    pub columns: Vec<Text>,
}

shareable!(Log);

impl Scene {
    pub fn log(&self, id: &str) -> Result<&Arc<Log>> {
        self.logs.iter().find(|log| log.id == id).ok_or_else(|| {
            let problem = Problem::missing(format!("there is no log {}", quoted(id)))
                .hint(format!("add `<log id={id:?} columns=\"…\"/>`"));
            problem.suggest(id, self.logs.iter().map(|log| &log.id))
        })
    }
}

/// Checks that a path stays inside the folder that it will be joined to.
pub fn path_within_output(written: &str) -> Result<PathBuf> {
    let parts: Vec<_> = written.trim().split(['/', '\\']).filter(|part| *part != ".").collect();
    if parts.is_empty() || parts.iter().any(|part| matches!(*part, "" | "..") || part.contains([':', '\0'])) {
        return Err(Problem::new(format!("{} is not a file within the output folder", quoted(written)))
            .hint("write a plain name such as `results.csv`, and choose the folder with `--output`"));
    }
    Ok(parts.iter().collect())
}
