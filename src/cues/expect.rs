//! The `expect` cues, and the messages for when one fails.

use rustc_hash::FxHashMap;

use super::trace::{Entry, Kind};
use super::words::Word;
use crate::diagnostic::{Diagnostic, Problem, Result, one_of, quoted};
use crate::scene::id_key;
use crate::value::pattern::{matches_name, matches_text};
use crate::value::{Comparison, Text, Value};
use crate::world::{Effect, NodeId, State};

const DEFAULT_TOLERANCE: f64 = 0.0001;
const MAX_SHOWN: usize = 8;

/// The verbs that expect an effect. Each has its trace kind, and the placeholder for its subject if it takes one.
pub const VERBS: [(&str, Kind, Option<&str>); 6] = [
    ("heard", Kind::Message, Some("NODE")),
    ("sent", Kind::Udp, Some("HOST")),
    ("said", Kind::Console, None),
    ("played", Kind::Sound, Some("NODE")),
    ("logged", Kind::Log, Some("LOG")),
    ("warned", Kind::Warning, None),
];

pub enum Expectation {
    Effect(EffectExpectation),
    Value { node: Text, name: Text, position: Option<Value>, comparison: Comparison, wanted: Value, tolerance: f64 },
}

/// Expects that an effect, such as a message or a sound, has occurred.
pub struct EffectExpectation {
    verb: &'static str,
    kind: Kind,
    subject: Option<Text>,
    text: String,
    is_name_only: bool,
    /// The exact count that is expected. `None` means at least once.
    times: Option<u64>,
}

/// What has happened so far, for expectations.
#[derive(Default)]
pub struct Tally {
    /// Every distinct trace entry, with its count and its rank in order of first occurrence.
    counts: FxHashMap<Entry, (u64, usize)>,
    /// The entries since the latest restart, each after its frame. Only a run that rewinds keeps them.
    undoable: Option<Vec<(u64, Entry)>>,
}

impl Tally {
    pub fn new(may_rewind: bool) -> Self {
        Self { counts: FxHashMap::default(), undoable: may_rewind.then(Vec::new) }
    }

    pub fn add_effects(&mut self, frame: u64, effects: &[Effect]) {
        for entry in effects.iter().filter_map(Entry::of) {
            self.undoable.iter_mut().for_each(|undoable| undoable.push((frame, entry.clone())));
            self.add(entry);
        }
    }

    pub fn add_diagnostics(&mut self, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            self.add(Entry { kind: Kind::Warning, subject: Text::default(), node: None, value: diagnostic.summary() });
        }
    }

    fn add(&mut self, entry: Entry) {
        let rank = self.counts.len();
        self.counts.entry(entry).or_insert((0, rank)).0 += 1;
    }

    /// No rewind goes back past a restart.
    pub fn note_restart(&mut self) {
        self.undoable.iter_mut().for_each(Vec::clear);
    }

    /// Takes back what happened after `frame`.
    pub fn rewind(&mut self, frame: u64) {
        while let Some((_, entry)) = self.undoable.as_mut().and_then(|all| all.pop_if(|(at, _)| *at > frame)) {
            self.counts.entry(entry).and_modify(|(count, _)| *count -= 1);
        }
    }
}

impl Expectation {
    pub fn parse(words: &[Word]) -> Result<Self> {
        let usage = || {
            format!("write `expect NODE:NAME == VALUE`, or follow `expect` with {}", one_of(VERBS.map(|verb| verb.0)))
        };
        let [first, rest @ ..] = words else {
            return Err(Problem::new("this line does not say what to expect").hint(usage()));
        };
        if let Some(verb) = VERBS.into_iter().find(|verb| first.is(verb.0)) {
            return EffectExpectation::parse(verb, rest).map(Self::Effect);
        }
        // The quotes may cover only the node, as in `"back wall":color`.
        let (target, rest) = match rest {
            [name, rest @ ..] if first.is_quoted && name.text.starts_with(':') => {
                (format!("{}{}", first.text, name.text), rest)
            }
            _ => (first.text.clone(), rest),
        };
        let Some((node, name)) = target.rsplit_once(':') else {
            let problem = Problem::new(format!("{} is nothing that can be expected", quoted(&target))).hint(usage());
            return Err(first.locate(problem.suggest(&target, VERBS.map(|verb| verb.0))));
        };
        let [symbol, values @ ..] = rest else {
            return Err(Problem::new("this expectation has no comparison").hint(usage()));
        };
        let comparison = Comparison::from_symbol(&symbol.text).ok_or_else(|| {
            symbol.locate(
                Problem::new(format!("{} is no comparison", quoted(&symbol.text)))
                    .hint(format!("write {}", one_of(Comparison::SYMBOLS))),
            )
        })?;
        let (values, tolerance) = match values {
            [values @ .., within, tolerance] if within.is("within") => (values, tolerance.number()?),
            _ => (values, DEFAULT_TOLERANCE),
        };
        if values.is_empty() {
            return Err(
                symbol.locate(Problem::new("there is nothing to compare with").hint("write `\"\"` for empty text"))
            );
        }
        let wanted = if let [only] = values {
            Value::text(only.text.as_str())
        } else {
            Value::list(values.iter().map(Word::value))
        };
        let indexed = name.strip_suffix(']').and_then(|name| name.split_once('['));
        let (name, position) = indexed.map_or((name, None), |(name, position)| (name, Some(Value::text(position))));
        Ok(Self::Value { node: node.into(), name: name.into(), position, comparison, wanted, tolerance })
    }

    /// Checks the expectation. An error says what happened instead.
    pub fn check(&self, state: &State, tally: &Tally) -> Result<()> {
        match self {
            Self::Effect(expected) => expected.check(state, tally),
            Self::Value { node, name, position, comparison, wanted, tolerance } => {
                let id = state.find(node, NodeId::ROOT).ok_or_else(|| state.lacks_node(node))?;
                let whole = state.value_of(id, state.inspected_property(id, name)?);
                let found = position.as_ref().map_or(Ok(whole.clone()), |position| whole.item_at(position))?;
                let holds = comparison.holds(&found, wanted, *tolerance)?;
                holds.then_some(()).ok_or_else(|| {
                    Problem::new(format!("`{node}:{name}` is {} in frame {}", quoted(whole), state.frame()))
                })
            }
        }
    }

    /// A warning if the expectation cannot fail, because it expects nothing from a node that never exists.
    pub fn vacuity_warning(&self, state: &State) -> Option<Problem> {
        let Self::Effect(EffectExpectation {
            kind: Kind::Message | Kind::Sound,
            subject: Some(node),
            times: Some(0),
            ..
        }) = self
        else {
            return None;
        };
        (state.scene().templates.is_empty() && state.find(node, NodeId::ROOT).is_none()).then(|| state.lacks_node(node))
    }
}

impl EffectExpectation {
    fn parse((verb, kind, subject_word): (&'static str, Kind, Option<&str>), words: &[Word]) -> Result<Self> {
        let (words, times) = match words {
            [words @ .., count, times] if times.is("times") || times.is("time") => {
                let not_a_count = |_| {
                    count.locate(
                        Problem::new(format!("{} is no count", quoted(&count.text))).hint("write a whole number"),
                    )
                };
                (words, Some(count.text.parse().map_err(not_a_count)?))
            }
            _ => (words, None),
        };
        let Some((subject, text @ [first, ..])) = words.split_at_checked(usize::from(subject_word.is_some())) else {
            let subject = subject_word.map_or(String::new(), |word| format!("{word} "));
            return Err(Problem::new("this expectation lacks words")
                .hint(format!("write `expect {verb} {subject}TEXT [N times]`")));
        };
        Ok(Self {
            verb,
            kind,
            subject: subject.first().map(Word::to_text),
            text: text.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" "),
            is_name_only: kind == Kind::Message && text.len() == 1 && !first.is_quoted,
            times,
        })
    }

    fn matches(&self, value: &str) -> bool {
        match self.kind {
            Kind::Warning => matches_text(&format!("*{}*", self.text), value),
            _ if self.is_name_only => matches_text(&self.text, value.split(' ').next().unwrap_or(value)),
            _ => matches_text(&self.text, value),
        }
    }

    fn check(&self, state: &State, tally: &Tally) -> Result<()> {
        match (self.kind, &self.subject) {
            (Kind::Udp, Some(host)) => {
                _ = state.scene().hosts_named(host).next().ok_or_else(|| state.scene().lacks_host(Some(host)))?
            }
            (Kind::Log, Some(log)) => _ = state.scene().log(log)?,
            _ => {}
        }
        let by_path = self.subject.as_ref().filter(|path| path.contains(['/', '@'])).map(|path| state.find_all(path));
        let key = self.subject.as_ref().map(|subject| id_key(subject.strip_prefix('#').unwrap_or(subject)));
        let is_about = |entry: &Entry| {
            entry.kind == self.kind
                && (key.as_ref().is_none_or(|key| matches_name(key, &id_key(&entry.subject)))
                    || by_path.as_ref().zip(entry.node).is_some_and(|(nodes, node)| nodes.contains(&node)))
        };
        let mut related: Vec<_> =
            tally.counts.iter().filter(|(entry, (count, _))| *count > 0 && is_about(entry)).collect();
        let count: u64 =
            related.iter().filter(|(entry, _)| self.matches(&entry.value)).map(|(_, (count, _))| count).sum();
        if self.times.map_or(count > 0, |times| count == times) {
            return Ok(());
        }
        related.sort_by_key(|(_, (_, rank))| *rank);
        let shown = related[related.len().saturating_sub(MAX_SHOWN)..].iter();
        let listed: Vec<_> = shown.map(|(entry, (count, _))| format!("`{}` ({count})", entry.value)).collect();
        let (subject, verb) = (self.subject.as_ref().map_or("the scene".into(), quoted), self.verb);
        let problem = Problem::new(format!(
            "by frame {}, that has happened {count} time{}",
            state.frame(),
            if count == 1 { "" } else { "s" }
        ));
        Err(match &self.subject {
            _ if !listed.is_empty() => problem.hint(format!("{verb} so far: {}", listed.join(", "))),
            Some(node) if self.kind == Kind::Message && state.find(node, NodeId::ROOT).is_none() => {
                state.lacks_node(node)
            }
            _ => problem.hint(format!("nothing was {verb} at all for {subject}")),
        })
    }
}
