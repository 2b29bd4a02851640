//! The resource limits that keep a mistake in a scene from exhausting the machine.

use serde::{Deserialize, Serialize};

use super::{Cause, Problem, Result, one_of, quoted};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    FileBytes,
    TextBytes,
    Depth,
    Elements,
    Memory,
    Steps,
    Chain,
    Pending,
}

pub struct LimitRow {
    pub limit: Limit,
    pub name: &'static str,
    pub default: u64,
    /// The highest value that may be set. Beyond it, a stack or an index would overflow before the limit was reached.
    pub ceiling: u64,
    pub counts: &'static str,
}

const fn row(limit: Limit, name: &'static str, default: u64, ceiling: u64, counts: &'static str) -> LimitRow {
    LimitRow { limit, name, default, ceiling, counts }
}

const INDEXABLE: u64 = i32::MAX as u64;

impl Limit {
    pub const ALL: [LimitRow; 8] = [
        row(Self::FileBytes, "file_bytes", 512 << 20, 1 << 30, "bytes in one file"),
        row(Self::TextBytes, "text_bytes", 64 << 20, INDEXABLE, "bytes in one value"),
        row(Self::Depth, "depth", 256, 1024, "levels of nesting"),
        row(Self::Elements, "elements", 10_000_000, INDEXABLE, "elements, repeat passes or live nodes"),
        row(Self::Memory, "memory", 4 << 30, u64::MAX, "bytes of nodes, variables, assets and fluids"),
        row(Self::Steps, "steps", 1_000_000, u64::MAX, "steps in one command or handler"),
        row(Self::Chain, "chain", 10_000, INDEXABLE, "messages in a row, each caused by the one before"),
        row(Self::Pending, "pending", 1_000_000, INDEXABLE, "messages in a frame, delayed actions or queued datagrams"),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits([u64; Limit::ALL.len()]);

impl Default for Limits {
    fn default() -> Self {
        Self(Limit::ALL.map(|row| row.default))
    }
}

impl Limits {
    pub fn get(&self, limit: Limit) -> u64 {
        self.0[limit as usize]
    }

    /// Sets a limit from `NAME=N`.
    pub fn assign(&mut self, assignment: &str) -> Result<()> {
        let (name, number) = assignment.split_once('=').unwrap_or((assignment, ""));
        let names = Limit::ALL.map(|row| row.name);
        let Some(row) = Limit::ALL.into_iter().find(|row| row.name == name) else {
            return Err(Problem::new(format!("there is no limit named {}", quoted(name)))
                .hint(format!("write {}", one_of(names)))
                .suggest(name, names));
        };
        match number.replace('_', "").parse() {
            Ok(number) if (1..=row.ceiling).contains(&number) => self.0[row.limit as usize] = number,
            _ => {
                let wanted = format!("`{name}` takes a whole number from 1 to {}", row.ceiling);
                return Err(Problem::new(wanted).hint(format!("write `{name}={}`", row.default)));
            }
        }
        Ok(())
    }

    /// Lowers the memory limit to `bytes`, unless the user has changed it from the default.
    pub fn lower_default_memory(&mut self, bytes: u64) {
        let (usual, memory) = (Self::default().get(Limit::Memory), &mut self.0[Limit::Memory as usize]);
        if *memory == usual {
            *memory = usual.min(bytes.max(1));
        }
    }

    /// `NAME=N` for each limit that is not at its default.
    pub fn assignments(&self) -> impl Iterator<Item = String> {
        let changed = Limit::ALL.into_iter().filter(|row| self.get(row.limit) != row.default);
        changed.map(|row| format!("{}={}", row.name, self.get(row.limit)))
    }

    #[inline]
    pub fn check(&self, limit: Limit, amount: u64) -> Result<()> {
        if amount <= self.get(limit) { Ok(()) } else { Err(self.refusal(limit)) }
    }

    #[cold]
    pub fn refusal(&self, limit: Limit) -> Problem {
        let LimitRow { name, counts, .. } = Limit::ALL[limit as usize];
        Problem::new(format!("past the `{name}` limit of {} {counts}", self.get(limit)))
            .hint(format!("if this is meant, raise it with `--limit {name}=N`"))
            .caused_by(Cause::Limit)
    }
}
