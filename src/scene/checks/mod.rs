//! Finds the nodes, variables, hosts and functions that scripts name but the scene does not have. Names
//! that are computed are left for when they are used.

mod devices;
mod passes;
mod pictures;
mod scripts;
mod spelling;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Mention;
use super::vocabulary::viewpoint;
use super::{
    Act, Action, Body, Code, Duty, Formula, MOST_SUGGESTIONS, PartKind, Prototype, Scene, Step, Trigger, Verb, Widget,
    WidgetKind, id_key, lacks_node,
};
use crate::diagnostic::{Problem, Result, Span, quoted};
use crate::expand::Moment;
use crate::expr::Expr;
use crate::value::Text;
use crate::value::pattern::{is_pattern, matches_name};
use spelling::{Spellings, is_slip};

pub use devices::missing_devices;
pub use passes::{missing_display, missing_texture_variables, missing_uniforms, parts_that_need_light};
pub use pictures::{missing_first_viewpoint, missing_pictures};
pub use scripts::Outlines;

/// If the scene `can_create` nodes, any id may come to exist, so a missing node is not reported.
pub fn missing_names(
    scene: &Scene,
    can_create: bool,
    outlines: &Outlines,
    borrowed_libraries: usize,
) -> Vec<(Problem, Span)> {
    let nodes = scene.all_nodes();
    let mut checker = Checker {
        scene,
        can_create,
        has_components: nodes.iter().any(|node| matches!(node.duty(), Some(Duty::Component(_)))),
        nodes: &nodes,
        by_id: None,
        checked: FxHashSet::default(),
        handlers: Vec::new(),
        handler_indices: FxHashMap::default(),
        messages: Spellings::default(),
        states: Spellings::default(),
        unheard: Vec::new(),
        found: Vec::new(),
    };
    nodes.iter().for_each(|node| checker.node(node));
    checker.scripts(outlines, borrowed_libraries);
    checker.spellings(outlines);
    if nodes.iter().any(|node| matches!(node.duty(), Some(Duty::Sequence(_)))) {
        nodes.iter().for_each(|node| checker.step_messages(node));
    }
    checker.found.sort_by_key(|(_, span)| (span.file.path.clone(), span.range().start));
    checker.found
}

struct Checker<'a> {
    scene: &'a Scene,
    can_create: bool,
    has_components: bool,
    nodes: &'a [&'a Prototype],
    by_id: Option<FxHashMap<Text, Vec<&'a Prototype>>>,
    /// The places already checked, each with the node and variable that it names. Copies of an element share a place.
    checked: FxHashSet<((usize, u32), Text, Option<Text>)>,
    /// The code of each Rhai handler, with the nodes that have it.
    handlers: Vec<(&'a Arc<Code>, Vec<User<'a>>)>,
    handler_indices: FxHashMap<*const Code, usize>,
    messages: Spellings,
    states: Spellings,
    /// The messages that controls wait for but do not hear by themselves, each with a hint and its place.
    unheard: Vec<(&'a Text, &'static str, &'a Span)>,
    found: Vec<(Problem, Span)>,
}

/// A node that has a handler, and the moment whose constants that handler sees.
type User<'a> = (&'a Prototype, Moment);

/// The search for missing nodes stops after this many problems. The rest are reported when their scripts run.
const MOST_FOUND: usize = 2000;

impl<'a> Checker<'a> {
    fn node(&mut self, node: &'a Prototype) {
        node.attributes.clock.iter().for_each(|name| self.clock(name, &node.span));
        if !node.attributes.state.is_empty() {
            self.states.provide(Some(&node.attributes.state));
        }
        for reference in node.widget().iter().flat_map(|widget| &widget.references) {
            self.named(&reference.node, None, &node.span);
            self.named(&reference.node, Some(reference.name.clone()), &node.span);
        }
        let viewpoints = node.parts.iter().filter(|part| part.data.kind() == PartKind::Viewpoint);
        for faced in viewpoints.filter_map(|part| part.settings.get(viewpoint::HREF)) {
            self.named(&faced, None, &node.span);
        }
        let Some(logic) = &node.logic else { return };
        if node.widget().is_some_and(Widget::is_control) {
            self.control_messages(node);
        }
        logic
            .setup
            .iter()
            .chain(&logic.live_texts)
            .flat_map(|action| &action.operands)
            .for_each(|formula| self.formula(node, formula));
        for binding in &logic.bindings {
            let name = binding.property.fixed_text().filter(|_| binding.words_of.is_none());
            name.into_iter().for_each(|name| self.own_property(node, &name, &binding.property.span));
            let inputs = binding.inputs.iter().map(|input| Formula { expr: input.clone(), span: binding.span.clone() });
            inputs.for_each(|input| self.formula(node, &input));
        }
        if let Some(Duty::Step { duration, fade }) = &logic.duty {
            duration.iter().chain([fade]).for_each(|formula| self.formula(node, formula));
        }
        for handler in logic.every_handler() {
            handler.clock.iter().for_each(|name| self.clock(name, &handler.span));
            handler.state.iter().for_each(|(state, _)| self.states.use_name(state, || handler.span.clone()));
            match &handler.trigger {
                Trigger::Message { name, .. } => {
                    self.messages.provide(Some(name));
                    self.sensor_message(name, &handler.span)
                }
                Trigger::Change(name) => self.own_property(node, name, &handler.span),
                Trigger::Timer { begin, period, end, .. } => {
                    [begin, period, end].into_iter().flatten().for_each(|it| self.formula(node, it))
                }
                _ => {}
            }
            match &handler.body {
                Body::Steps(steps) => Step::visit(steps, &mut |step| self.step(node, step)),
                Body::Rhai(code, moment) => {
                    let index = *self.handler_indices.entry(Arc::as_ptr(code)).or_insert_with(|| {
                        self.handlers.push((code, Vec::new()));
                        self.handlers.len() - 1
                    });
                    self.handlers[index].1.push((node, *moment));
                }
                Body::Start(animate) if let Some(name) = animate.property.fixed_text() => {
                    self.own_property(node, &name, &animate.property.span)
                }
                _ => {}
            }
        }
    }

    fn step(&mut self, node: &Prototype, step: &Step) {
        match step {
            Step::Act(act) => {
                act.delay
                    .iter()
                    .chain(act.target.as_ref().map(|target| &target.name))
                    .for_each(|formula| self.formula(node, formula));
                act.actions.iter().for_each(|action| self.action(node, act, action));
            }
            Step::Repeat { range, .. } => range.iter().for_each(|formula| self.formula(node, formula)),
            Step::If { condition, .. } | Step::While { condition, .. } => {
                [&condition.left, &condition.right].into_iter().for_each(|it| self.formula(node, it))
            }
            Step::Break => {}
        }
    }

    fn action(&mut self, node: &Prototype, act: &Act, action: &Action) {
        action.operands.iter().for_each(|formula| self.formula(node, formula));
        match (&action.verb, action.operands.first()) {
            (Verb::SetState, Some(state)) => self.states.provide(state.fixed_text().as_ref()),
            (Verb::Send | Verb::SendNextFrame | Verb::Execute, Some(words)) if let Some(text) = words.fixed_text() => {
                let name = text.split_whitespace().next().unwrap_or_default();
                self.messages.use_name(&name.into(), || words.span.clone())
            }
            _ => {}
        }
        let is_udp = matches!(action.verb, Verb::Udp { .. });
        let variable = action.operands.first().filter(|_| matches!(action.verb, Verb::SetVariable(_)));
        let variable = variable.and_then(|name| Some((name.fixed_text()?, &name.span)));
        match act.target.as_ref().filter(|target| target.is_host == is_udp) {
            None if is_udp && self.scene.hosts.is_empty() => {
                self.found.push((self.scene.lacks_host(None), action.span.clone()))
            }
            None => variable.into_iter().for_each(|(name, span)| self.own_property(node, &name, span)),
            Some(_) if !is_udp && !action.verb.is_for_nodes() => {}
            Some(target) => {
                let Some(name) = target.name.fixed_text() else { return };
                if !is_udp {
                    self.named(&name, None, &target.name.span);
                    variable.into_iter().for_each(|(variable, span)| self.named(&name, Some(variable), span));
                } else if self.scene.hosts_named(&name).next().is_none() {
                    self.found.push((self.scene.lacks_host(Some(&name)), target.name.span.clone()));
                }
            }
        }
    }

    fn formula(&mut self, node: &Prototype, formula: &Formula) {
        formula.expr.visit(&mut |expr| {
            let Expr::Variable(variable) = expr else { return };
            let name = variable.name.constant().map(|name| name.to_text());
            match variable.node.as_ref().map(Expr::constant) {
                None => name.into_iter().for_each(|name| self.own_property(node, &name, &formula.span)),
                Some(Some(id)) => {
                    self.named(&id.to_text(), None, &formula.span);
                    self.named(&id.to_text(), name, &formula.span);
                }
                Some(None) => {}
            }
        });
    }

    fn spellings(&mut self, outlines: &Outlines) {
        for (mention, _) in outlines.values().flat_map(|outline| &outline.mentions) {
            if let Mention::StateSet(state) = mention {
                self.states.provide(state.as_ref());
            }
        }
        for (name, near, span) in self.messages.slips() {
            let problem = Problem::missing(format!("nothing handles the message {}", quoted(name)));
            self.found.push((
                problem
                    .hint(format!("a handler waits for {}; spell the two alike", quoted(near)))
                    .fix(name.as_str(), near.as_str()),
                span.clone(),
            ));
        }
        for (name, hint, span) in self.unheard.iter().filter(|(name, ..)| !self.messages.is_used(name)) {
            let problem = Problem::missing(format!("nothing sends {} to this control", quoted(name)));
            self.found.push((problem.hint(*hint), (*span).clone()));
        }
        for (name, near, span) in self.states.slips() {
            let problem = Problem::missing(format!("nothing sets the state {}", quoted(name)));
            let problem = problem.hint(format!("the scene sets {}; spell the two alike", quoted(near)));
            self.found.push((problem.fix(name.as_str(), near.as_str()), span.clone()));
        }
    }

    /// Warns of a handler for a message of sequences that is misspelt, or is on a node that never hears it.
    fn step_messages(&mut self, node: &Prototype) {
        const HEARERS: [(&str, &str); 3] = [("step_start", "step"), ("step_end", "step"), ("sequence_end", "sequence")];
        let element = match node.duty() {
            Some(Duty::Step { .. }) => "step",
            Some(Duty::Sequence(_)) => "sequence",
            _ => "node",
        };
        for handler in node.handlers() {
            let Trigger::Message { name, .. } = &handler.trigger else { continue };
            let Some((meant, hearer)) = HEARERS.into_iter().find(|(known, _)| is_slip(known, name)) else { continue };
            if (name != meant || element != hearer)
                && !is_pattern(name)
                && !self.messages.is_used(name)
                && self.checked.insert((handler.span.key(), name.clone(), None))
            {
                let problem = Problem::missing(format!("nothing sends {} to this {element}", quoted(name)));
                self.found.push((problem.hint(format!("a `<{hearer}>` itself hears `{meant}`")), handler.span.clone()));
            }
        }
    }

    /// Warns of a handler on a control that waits for what other toolkits would send it.
    fn control_messages(&mut self, node: &'a Prototype) {
        const USUAL: [&str; 8] = ["press", "submit", "click", "pressed", "clicked", "change", "changed", "enter"];
        let (heard, hint) = match node.widget().map(|widget| &widget.kind) {
            Some(WidgetKind::Button) => ("press", "a button hears `press`"),
            Some(WidgetKind::Field) => {
                ("submit", "a field hears `submit`; for each key, write `<on change=\"value\">`")
            }
            _ => ("", "write `<on change=\"value\">`"),
        };
        for handler in node.handlers() {
            if let Trigger::Message { name, .. } = &handler.trigger
                && name != heard
                && (USUAL.contains(&name.as_str()) || name.starts_with("sensor-") || is_slip(heard, name))
            {
                self.unheard.push((name, hint, &handler.span));
            }
        }
    }

    /// Warns of a message name that starts like a built-in sensor's, but that no sensor sends.
    fn sensor_message(&mut self, name: &Text, span: &Span) {
        const ENDINGS: [(&str, &[&str]); 4] = [
            ("sensor-mouse-", &["in", "out", "catch", "end-catch", "drag"]),
            ("sensor-laser-", &["in", "out", "catch", "end-catch"]),
            ("sensor-head-", &["in", "out"]),
            ("sensor-hand-", &["in", "out"]),
        ];
        if let Some((start, endings)) = ENDINGS.into_iter().find(|(start, _)| name.starts_with(start))
            && !endings.contains(&&name[start.len()..])
            && !is_pattern(name)
            && self.checked.insert((span.key(), name.clone(), None))
        {
            let known = crate::diagnostic::one_of(endings.iter().map(|ending| format!("{start}{ending}")));
            self.found.push((
                Problem::missing(format!("no sensor sends {}", quoted(name))).hint(format!("write {known}")),
                span.clone(),
            ));
        }
    }

    fn clock(&mut self, name: &Text, span: &Span) {
        let is_clock = |node: &&&Prototype| matches!(node.duty(), Some(Duty::Clock | Duty::Step { .. }));
        let clocks = || self.nodes.iter().filter(is_clock).map(|node| &node.id);
        let id = pictures::bare(name);
        if id != "root"
            && self.checked.insert((span.key(), name.clone(), None))
            && !clocks().any(|known| id_key(known) == id)
        {
            let problem = Problem::missing(format!("there is no clock {}", quoted(name)))
                .hint(format!("add `<clock id={name:?}/>`"));
            self.found.push((problem.suggest(name, clocks()), span.clone()));
        }
    }

    fn own_property(&mut self, node: &Prototype, name: &str, span: &Span) {
        if !self.scene.knows_property(node, name)
            && self.checked.insert((span.key(), Text::default(), Some(name.into())))
        {
            self.found.push((node.lacks_property(name), span.clone()));
        }
    }

    fn named(&mut self, reference: &Text, property: Option<Text>, span: &Span) {
        if self.found.len() < MOST_FOUND
            && self.checked.insert((span.key(), reference.clone(), property.clone()))
            && let Err(problem) = self.look_up(reference, property.as_ref())
        {
            self.found.push((problem, span.clone()));
        }
    }

    /// Without a `property`, checks that the node exists. With one, checks that an existing node has it.
    fn look_up(&mut self, reference: &str, property: Option<&Text>) -> Result<()> {
        let by_id = self.by_id.get_or_insert_with(|| {
            let mut by_id = FxHashMap::<_, Vec<_>>::default();
            self.nodes.iter().for_each(|node| by_id.entry(id_key(&node.id)).or_default().push(*node));
            by_id
        });
        let whole = reference.trim();
        let bare = whole.strip_prefix('#').unwrap_or(whole);
        let last = bare.rsplit('/').next().unwrap_or(bare);
        let matches = [whole, bare, last].into_iter().find_map(|id| by_id.get(&id_key(id)));
        match (matches, property) {
            (None, _)
                if self.can_create
                    || bare == "component"
                    || last.contains('@')
                    || is_pattern(last) && by_id.keys().any(|id| matches_name(&id_key(last), id)) =>
            {
                Ok(())
            }
            (None, None) if bare == "config" => {
                let problem = Problem::missing("`config` has no such name").hint(format!(
                    "write {}",
                    crate::diagnostic::one_of(crate::expr::Fact::OF_CONFIG.iter().map(|it| it.0))
                ));
                Err(problem)
            }
            (None, None) => {
                let known = if self.found.len() < MOST_SUGGESTIONS { self.nodes } else { &[] };
                Err(lacks_node(bare, known.iter().map(|node| &node.id)))
            }
            (Some(nodes), Some(name)) if !nodes.iter().any(|node| self.scene.knows_property(node, name)) => {
                Err(nodes[0].lacks_property(name))
            }
            _ => Ok(()),
        }
    }
}
