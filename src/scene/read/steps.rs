//! Reads the steps of a VC command. One that cannot be read is left out, and costs only itself.

use std::sync::Arc;

use super::Reader;
use super::attributes::When;
use crate::diagnostic::Problem;
use crate::expand::Expanded;
use crate::scene::vocabulary::ElementSpec;
use crate::scene::{Act, Action, Condition, Fields, Step, Target, Verb};
use crate::value::Comparison;

type Known<'e, 'a> = (&'static ElementSpec, &'e Expanded<'a>);

impl<'a> Reader<'a, '_> {
    pub(super) fn steps(&mut self, elements: &[Known<'_, 'a>]) -> Vec<Step> {
        elements.iter().filter_map(|(spec, element)| self.step(spec, element)).collect()
    }

    fn step(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Option<Step> {
        if spec.name == "action" {
            return self.act(element).map(|act| Step::Act(Arc::new(act)));
        }
        let fields = self.fields(spec, &element.site, When::Run);
        let children = self.children(spec, &element.children);
        let (before, after) = children
            .split_at(children.iter().position(|(spec, _)| spec.name == "elseAction").unwrap_or(children.len()));
        let (steps, otherwise) = (self.steps(before).into(), self.else_steps(after).into());
        let fields = fields?;
        Some(match spec.name {
            "repeatAction" => Step::Repeat {
                counter: fields.formula("id"),
                range: Box::new(["begin", "end", "step"].map(|name| fields.formula(name))),
                steps,
            },
            "ifAction" => Step::If { condition: condition(&fields)?, then: steps, otherwise },
            "whileAction" => Step::While { condition: condition(&fields)?, steps },
            _ => Step::Break,
        })
    }

    fn else_steps(&mut self, elements: &[Known<'_, 'a>]) -> Vec<Step> {
        let mut steps = Vec::new();
        for (index, (spec, element)) in elements.iter().enumerate() {
            if spec.name != "elseAction" {
                steps.extend(self.step(spec, element));
                continue;
            }
            if index > 0 {
                let problem = Problem::new("a second `<elseAction>` has no effect")
                    .hint("put another `<ifAction>` after the first");
                self.context.warn(&element.site, problem, element.site.span());
            }
            self.fields(spec, &element.site, When::Run);
            let inside = self.children(spec, &element.children);
            steps.extend(self.steps(&inside));
        }
        steps
    }

    pub(super) fn act(&mut self, element: &Expanded<'a>) -> Option<Act> {
        let spec = ElementSpec::of("action");
        let fields = self.fields(spec, &element.site, When::Run);
        let (mut actions, mut targets) = (Vec::new(), Vec::new());
        for (spec, child) in self.children(spec, &element.children) {
            let fields = self.fields_with_children(spec, child);
            if spec.name == "target" {
                targets.push(fields);
                if targets.len() > 1 {
                    let problem = Problem::new("an action has one target, and the first counts")
                        .hint("give the other its own `<action>`");
                    self.context.warn(&child.site, problem, child.site.span());
                }
            } else if let Some(fields) = fields {
                match Action::from_fields(&fields) {
                    Ok(read) => actions.extend(read),
                    Err(diagnostic) => self.report(&child.site, *diagnostic),
                }
            }
        }
        // With a target that cannot be read, the actions must not fall on the script's own node.
        let (fields, target) = (fields?, targets.into_iter().next().map_or(Some(None), |target| target.map(Some))?);
        let target = target.map(|fields| target_of(&fields, &actions));
        Some(Act {
            actions,
            target,
            delay: fields.written("delay").cloned(),
            is_immediate: fields.flag("immediate_interpretation"),
        })
    }

    fn fields_with_children(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Option<Fields> {
        let fields = self.fields(spec, &element.site, When::Run);
        let mut children = Vec::new();
        for (spec, child) in self.children(spec, &element.children) {
            if spec.can_be_set() {
                children.extend(self.fields_with_children(spec, child));
            } else {
                let problem =
                    Problem::new(format!("an action cannot set `<{}>`", spec.name)).hint("it is fixed at load");
                self.context.warn(&child.site, problem, child.site.span());
            }
        }
        if spec.name == "window" {
            self.warn_of_idle(&element.site, &["width", "height", "title"], "a window that is open");
        }
        Some(Fields { children, ..fields? })
    }
}

/// With no `type`, it is a host if there is a message for one and nothing for a node.
fn target_of(fields: &Fields, actions: &[Action]) -> Target {
    let kind = fields.word("type");
    let is_for_hosts = || {
        actions.iter().any(|it| matches!(it.verb, Verb::Udp { .. })) && !actions.iter().any(|it| it.verb.is_for_nodes())
    };
    let is_host = if fields.written("type").is_some() { kind.contains("host") } else { is_for_hosts() };
    Target { name: fields.formula("value"), is_host, is_multiple: kind.starts_with("multiple") }
}

fn condition(fields: &Fields) -> Option<Box<Condition>> {
    let symbol = fields.value("operator").or_else(|| fields.value("bool_operator"))?.to_text();
    Some(Box::new(Condition {
        left: fields.formula("value1"),
        comparison: Comparison::from_symbol(&symbol)?,
        right: fields.formula("value2"),
    }))
}
