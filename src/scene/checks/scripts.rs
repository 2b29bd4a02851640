//! Holds each Rhai script to the functions, variables, nodes and other things that its scene has.

use std::rc::Rc;
use std::sync::Arc;

use rhai::Position;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checker, MOST_FOUND, User};
use crate::diagnostic::{Problem, Result, quoted};
use crate::expand::{Moment, lacks_data};
use crate::expr::Fact;
use crate::scene::code::{Mention, OWN_NAMES, Outline, STANDARD_FUNCTIONS, Usage};
use crate::scene::vocabulary::Kind;
use crate::scene::{Code, Duty, Prototype};
use crate::value::{Text, Value};

/// Rhai's parser knows these by name, so they are in no list of functions.
const KEYWORDS: [&str; 9] =
    ["print", "debug", "type_of", "Fn", "call", "curry", "is_shared", "is_def_var", "is_def_fn"];

pub type Outlines = FxHashMap<*const Code, Rc<Outline>>;

/// The functions and variables that some scripts define.
#[derive(Default)]
struct Definitions<'a> {
    functions: FxHashSet<(&'a str, usize)>,
    names: FxHashSet<&'a str>,
    variables: FxHashSet<&'a str>,
}

impl<'a> Definitions<'a> {
    fn add(&mut self, outline: &'a Outline, with_variables: bool) {
        self.functions.extend(outline.functions.iter().map(|(name, count)| (name.as_str(), *count)));
        self.names.extend(outline.functions.iter().map(|(name, _)| name.as_str()));
        self.variables.extend(outline.variables.iter().filter(|_| with_variables).map(Text::as_str));
    }
}

/// What holds for all the scripts of a scene.
#[derive(Default)]
struct Everywhere<'a> {
    /// By component, and under `None` for the whole scene.
    libraries: FxHashMap<Option<u32>, Definitions<'a>>,
    /// A library's function runs for a handler, and can call all that this handler can.
    all: Definitions<'a>,
    words: FxHashSet<&'a str>,
    guarded: FxHashSet<&'a str>,
    lends_variables: bool,
}

struct Script<'a> {
    code: &'a Code,
    outline: &'a Outline,
    /// The nodes whose handler it is. A `<rhai>` has none.
    users: &'a [User<'a>],
    in_reach: Vec<&'a Definitions<'a>>,
    everywhere: &'a Everywhere<'a>,
}

impl Checker<'_> {
    /// The first `borrowed` libraries came with templates from other files. They may serve other scenes too, and so
    /// name things that this one lacks.
    pub(super) fn scripts(&mut self, outlines: &Outlines, borrowed: usize) {
        let (libraries, mut everywhere) = (&self.scene.libraries, Everywhere::default());
        let outline_of = |code: &Arc<Code>| outlines.get(&Arc::as_ptr(code)).map(Rc::as_ref);
        for (code, outline) in libraries.iter().filter_map(|code| Some((code, outline_of(code)?))) {
            everywhere.libraries.entry(code.component).or_default().add(outline, true);
            everywhere.all.add(outline, true);
        }
        for outline in outlines.values() {
            everywhere.all.add(outline, false);
            everywhere.words.extend(outline.words.iter().map(Text::as_str));
            everywhere.guarded.extend(outline.guarded.iter().map(Text::as_str));
            everywhere.lends_variables |= outline.lends_variables;
        }
        let handlers = std::mem::take(&mut self.handlers);
        let own_libraries = libraries.iter().skip(borrowed).map(|code| (code, &[][..]));
        for (code, users) in own_libraries.chain(handlers.iter().map(|(code, users)| (*code, &users[..]))) {
            let (Some(outline), mut own) = (outline_of(code), Definitions::default()) else { continue };
            own.add(outline, false);
            let around = [None, code.component].map(|component| everywhere.libraries.get(&component));
            let in_reach = around.into_iter().flatten().chain([if users.is_empty() { &everywhere.all } else { &own }]);
            let script = Script { code, outline, users, in_reach: in_reach.collect(), everywhere: &everywhere };
            for (mention, position) in &outline.mentions {
                if self.found.len() < MOST_FOUND
                    && let Err(problem) = self.mention(&script, mention, *position)
                {
                    self.found.push((problem, code.span_at(*position)));
                }
            }
        }
    }

    fn mention(&mut self, script: &Script, mention: &Mention, position: Position) -> Result<()> {
        let (is_guarded, place) =
            (|name: &str| script.everywhere.guarded.contains(name), || script.code.span_at(position));
        match mention {
            Mention::Call { name, .. } | Mention::Variable(name) | Mention::Node(name, _) if is_guarded(name) => {}
            Mention::Call { name, count, is_method } => script.call(name, *count, *is_method)?,
            Mention::Variable(name)
                if name == "component" && (self.has_components || script.code.component.is_some()) => {}
            Mention::Variable(name) => script.variable(name)?,
            Mention::Property { owner, name } if !script.has_variable(owner) => self.property(script, owner, name)?,
            Mention::Node(_, Some(name)) if name == "parent" => {}
            Mention::Node(id, property) => self.look_up(id, property.as_ref())?,
            Mention::Argument { function, text } if !script.defines(function) => {
                self.argument(script, function, text)?
            }
            Mention::Message(name) => self.messages.use_name(name, place),
            Mention::StateTested(name) => self.states.use_name(name, place),
            Mention::Constant(name) if script.has_constant(self, name) == Some(true) => {
                let problem = Problem::new(format!("{} is only text inside Rhai", quoted(format!("{{#{name}}}"))));
                return Err(problem.hint(format!("write `${{constant({name:?})}}` in a text between backticks")));
            }
            _ => {}
        }
        Ok(())
    }

    fn property(&self, script: &Script, owner: &str, name: &str) -> Result<()> {
        let is_component = |node: &&Prototype| matches!(node.duty(), Some(Duty::Component(_)));
        let lacks = |node: &&Prototype| name != "parent" && !node.has_property(name);
        let holder = match owner {
            "event" if !matches!(name, "name" | "args") => return Fact::of_event(name).map(drop),
            // A `use` may add a variable to its copy, so one node that has it is enough.
            "me" if script.users.iter().all(|(node, _)| lacks(node)) => script.users.first().map(|(node, _)| *node),
            "component" if self.nodes.iter().copied().filter(is_component).all(|node| lacks(&node)) => {
                let holds_script =
                    |root: &&Prototype| root.subtree().into_iter().any(|node| std::ptr::eq(node, script.users[0].0));
                let mut innermost_first = self.nodes.iter().copied().rev().filter(is_component);
                innermost_first.find(|root| !script.users.is_empty() && holds_script(root))
            }
            _ => None,
        };
        holder.map_or(Ok(()), |node| Err(node.lacks_property(name)))
    }

    fn argument(&self, script: &Script, function: &str, text: &Text) -> Result<()> {
        let scene = self.scene;
        match function {
            "udp" if scene.hosts_named(text).next().is_none() => Err(scene.lacks_host(Some(text))),
            "log" => scene.log(text).map(drop),
            "create" => scene.template(text).map(drop),
            "data" if !scene.data.contains_key(text) => Err(lacks_data(text, scene.data.keys())),
            "config" => Fact::of_config(text).map(drop),
            "key_held" => Kind::Key.convert(&Value::Text(text.clone())).map(drop),
            "constant" if script.has_constant(self, text) == Some(false) => {
                scene.constants.get(text, script.users[0].1).map(drop)
            }
            _ => Ok(()),
        }
    }
}

impl Script<'_> {
    fn defines(&self, function: &str) -> bool {
        self.in_reach.iter().any(|it| it.names.contains(function))
    }

    fn has_variable(&self, name: &str) -> bool {
        self.in_reach.iter().any(|it| it.variables.contains(name))
    }

    /// `None` in a `<rhai>`, whose functions see the constants of the handler that calls them.
    fn has_constant(&self, checker: &Checker, name: &str) -> Option<bool> {
        let is_set = |(_, moment): &(_, Moment)| checker.scene.constants.find(name, *moment).is_some();
        (!self.users.is_empty()).then(|| self.users.iter().any(is_set))
    }

    fn call(&self, name: &str, count: usize, is_method: bool) -> Result<()> {
        // A script's function that is called as a method gets its receiver as `this`.
        let parameters = count - usize::from(is_method);
        if Usage::all().any(|usage| usage.name() == name && usage.takes(count))
            || self.in_reach.iter().any(|it| it.functions.contains(&(name, parameters)))
            || KEYWORDS.contains(&name)
            || is_method && self.everywhere.words.contains(name)
            || STANDARD_FUNCTIONS.get(name).is_some_and(|counts| counts.contains(&count))
        {
            return Ok(());
        }
        let arguments = |count: usize| format!("{count} argument{}", if count == 1 { "" } else { "s" });
        let problem =
            Problem::missing(format!("there is no function {} that takes {}", quoted(name), arguments(parameters)));
        let own = self.in_reach.iter().flat_map(|it| &it.functions).filter(|it| it.0 == name).map(|it| it.1).min();
        let standard = STANDARD_FUNCTIONS.get(name).and_then(|counts| counts.first());
        Err(match (own, Usage::hint(problem, name), standard) {
            (Some(wanted), Ok(problem) | Err(problem), _) => problem.hint(format!("give it {}", arguments(wanted))),
            (_, Ok(problem), _) => problem,
            (_, Err(problem), Some(wanted)) => {
                problem.hint(format!("give it {}", arguments(wanted.saturating_sub(usize::from(is_method)))))
            }
            _ => {
                let own = self.in_reach.iter().flat_map(|it| &it.names).copied();
                let others = Usage::all()
                    .map(|usage| -> &str { usage.name() })
                    .chain(STANDARD_FUNCTIONS.keys().map(Text::as_str));
                Problem::missing(format!("there is no function {}", quoted(name)))
                    .hint("define it in a `<rhai>`, or look its name up in the reference")
                    .suggest(name, own.chain(others))
            }
        })
    }

    fn variable(&self, name: &str) -> Result<()> {
        // A function's name alone is a pointer to it, but only in the script that defines it.
        if OWN_NAMES.contains(&name)
            || self.has_variable(name)
            || self.outline.functions.iter().any(|(own, _)| own == name)
            || self.everywhere.lends_variables
        {
            return Ok(());
        }
        let problem = Problem::missing(format!("there is no variable {}", quoted(name)))
            .hint(format!("write `me.{name}` for the node's, or declare it with `let`"));
        if self.defines(name) {
            return Err(problem.hint(format!("to pass that function, write `Fn({name:?})`")));
        }
        if name == "component" {
            return Err(problem.hint("this script is in no component; give its `<template>` a `<param>`"));
        }
        if self.users.iter().any(|(node, _)| node.has_property(name)) {
            return Err(problem.fix(name, format!("me.{name}")));
        }
        let own = self.in_reach.iter().flat_map(|it| &it.variables).copied();
        Err(problem.suggest(name, own.chain(OWN_NAMES).chain(self.locals()).filter(|known| *known != name)))
    }

    /// The word after each `let` or `const`.
    fn locals(&self) -> impl Iterator<Item = &str> {
        let words =
            || self.code.text().split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
        words().zip(words().skip(1)).filter(|(before, _)| matches!(*before, "let" | "const")).map(|(_, name)| name)
    }
}
