//! Reads the holders of scripts, and works out when each handler runs.

use std::sync::Arc;

use super::Reader;
use super::attributes::{When, needs};
use super::nodes::Draft;
use crate::diagnostic::{Cause, Problem, Result, one_of};
use crate::expand::{Expanded, Site};
use crate::scene::action::type_letters;
use crate::scene::vocabulary::{AttributeSpec, ElementSpec, Kind, Need};
use crate::scene::{Body, Code, Fields, Formula, Handler, Trigger, restrict_engine};
use crate::source::Excerpt;
use crate::value::{Text, key_named};

const OCCASIONS: [&str; 6] = ["message", "key", "osc", "change", "at", "every"];

type Guard = Option<(Text, bool)>;

impl<'a> Reader<'a, '_> {
    pub(super) fn script(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Vec<Arc<Handler>> {
        self.fields(spec, &element.site, When::Load);
        let mut handlers = Vec::new();
        for (_, command) in self.children(spec, &element.children) {
            let key = std::ptr::from_ref(command.site.element);
            let read = self
                .shared
                .handlers
                .get(&key)
                .cloned()
                .unwrap_or_else(|| self.command(spec.name, command).unwrap_or_default());
            if command.is_fixed && command.site.is_repeated() {
                self.shared.handlers.entry(key).or_insert_with(|| read.clone());
            }
            handlers.extend(read);
        }
        handlers
    }

    /// One handler for each of the command's triggers.
    fn command(&mut self, holder: &str, command: &Expanded<'a>) -> Option<Vec<Arc<Handler>>> {
        let (spec, site) = (ElementSpec::of("command"), &command.site);
        let fields = self.fields(spec, site, When::Load)?;
        let (triggers, steps): (Vec<_>, Vec<_>) =
            self.children(spec, &command.children).into_iter().partition(|(spec, _)| spec.name == "trigger");
        let steps = Body::Steps(self.leniently(|reader| reader.steps(&steps)).into());
        if holder != "aliasScript" {
            self.warn_of_idle(site, &["pattern"], "a command outside an `<aliasScript>`");
        }
        let occasions = match holder {
            "script" if triggers.is_empty() => {
                let problem = Problem::new("this command has no trigger, so it never runs")
                    .hint("add a `<trigger>`, or move it to an `<initializationScript>`");
                self.context.warn(site, problem, site.span());
                return None;
            }
            "script" => triggers
                .iter()
                .filter_map(|(spec, trigger)| self.leniently(|reader| reader.trigger(spec, trigger)))
                .collect(),
            _ => {
                for (_, trigger) in triggers {
                    let problem = Problem::new(format!("a trigger has no effect in `<{holder}>`"))
                        .hint("remove it, or move the command to a `<script>`");
                    self.context.warn(&trigger.site, problem, trigger.site.span());
                }
                vec![(
                    self.leniently(|reader| {
                        reader.or_refuse(site, fields.span_of("pattern"), implied_trigger(holder, &fields))
                    })?,
                    None,
                )]
            }
        };
        let handler = |(trigger, state)| Arc::new(Handler { trigger, state, body: steps.clone(), span: site.span() });
        Some(occasions.into_iter().map(handler).collect())
    }

    fn trigger(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Option<(Trigger, Guard)> {
        let site = &element.site;
        let fields = self.leaf(spec, element, When::Run)?;
        let kind = fields.word("type");
        let (needed, idle): (_, &[&str]) = match kind.as_str() {
            "absolute_time" => (None, &["value", "period", "end"]),
            "cyclic_time" => (Some("period"), &["value"]),
            _ => (Some("value"), &["begin", "period", "end"]),
        };
        self.warn_of_idle(site, idle, &format!("a trigger of type `{kind}`"));
        if let Some(missing) = needed.filter(|name| fields.written(name).is_none()) {
            self.refuse(site, needs("trigger", missing), site.span());
            return None;
        }
        let begin = Some(fields.written("begin").cloned().unwrap_or(Formula::constant(0.0.into(), &fields.span)));
        let trigger = match kind.as_str() {
            "absolute_time" => Trigger::Timer { begin, period: None, end: None },
            "cyclic_time" => {
                Trigger::Timer { begin, period: fields.written("period").cloned(), end: fields.written("end").cloned() }
            }
            "keystroke" => {
                let key = key_named(&self.fixed_word(site, &fields, "value")?)
                    .map_err(|problem| problem.caused_by(Cause::Missing));
                Trigger::Key(self.or_refuse(site, fields.span_of("value"), key)?)
            }
            _ => Trigger::message(&self.fixed_word(site, &fields, "value")?),
        };
        Some((trigger, self.guard(site, &fields)?))
    }

    fn guard(&mut self, site: &Site<'a>, fields: &Fields) -> Option<Guard> {
        if fields.written("state").is_none() {
            return Some(None);
        }
        Some(Some((self.fixed_word(site, fields, "state")?, fields.word("bool_operator") != "!=")))
    }

    fn fixed_word(&mut self, site: &Site<'a>, fields: &Fields, name: &str) -> Option<Text> {
        let value = fields.formula(name).expr.eval(&mut self.context.scope);
        self.leniently(|reader| reader.or_refuse(site, fields.span_of(name), value)).map(|value| value.to_text())
    }

    pub(super) fn on(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>, draft: &mut Draft) -> Option<()> {
        let (site, key) = (&element.site, std::ptr::from_ref(element.site.element));
        if let Some(shared) = self.shared.handlers.get(&key) {
            shared.iter().for_each(|handler| draft.logic().handlers.push(handler.clone()));
            return Some(());
        }
        let fields = self.fields(spec, site, When::Run);
        let code = site.element.text.as_ref().map(|text| self.code(site, text, site.file));
        let fields = fields?;
        let mut occasions = OCCASIONS.into_iter().filter(|name| fields.written(name).is_some());
        let trigger = match (occasions.next(), occasions.next()) {
            (Some("at"), None) => Trigger::Timer { begin: Some(fields.formula("at")), period: None, end: None },
            (Some("every"), None) if fields.word("every").trim().eq_ignore_ascii_case("frame") => Trigger::Frame,
            (Some("every"), None) => {
                Trigger::Timer { begin: None, period: Some(self.reread(site, "every", Kind::Size)?), end: None }
            }
            (Some(name), None) => match (name, self.fixed_word(site, &fields, name)?) {
                ("key", key) => Trigger::Key(key),
                ("osc", pattern) => Trigger::Address { pattern: pattern.trim().into(), types: Text::default() },
                ("change", name) => Trigger::Change(name),
                (_, message) => Trigger::message(&message),
            },
            _ => {
                let problem = Problem::new("`<on>` needs exactly one occasion")
                    .hint(format!("give it one of {}", one_of(OCCASIONS)));
                self.refuse(site, problem, site.span());
                return None;
            }
        };
        let body = match code {
            Some(code) => Body::Rhai(code?, site.moment),
            None => Body::Steps(Arc::default()),
        };
        let span = if let Trigger::Change(_) = trigger { fields.span_of("change") } else { site.span() };
        let handler = Arc::new(Handler { trigger, state: self.guard(site, &fields)?, body, span });
        if element.is_fixed && site.is_repeated() && !self.context.libraries_read_constants {
            self.shared.handlers.insert(key, vec![handler.clone()]);
        }
        draft.logic().handlers.push(handler);
        Some(())
    }

    /// Reads an attribute again, now that its neighbours have shown what kind it is.
    pub(super) fn reread(&mut self, site: &Site<'a>, name: &'static str, kind: Kind) -> Option<Formula> {
        self.formula(
            site,
            &AttributeSpec { name, kind, need: Need::Optional, help: "" },
            site.element.attribute(name)?,
            When::Run,
        )
    }

    pub(super) fn library(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Option<()> {
        let site = &element.site;
        let fields = self.fields(spec, site, When::Load)?;
        let mut codes = Vec::new();
        if let Some(href) = fields.value("href") {
            let (files, limits) = (&mut self.documents.files, &self.context.scope.limits);
            let file =
                files.resolve(&href.to_text(), &site.file.path, limits).and_then(|path| files.read_text(&path, limits));
            let file = file.map_err(|problem| self.context.error(site, problem, fields.span_of("href"))).ok()?;
            if !self.libraries.iter().any(|library| library.file.path == file.path) {
                codes.extend(self.code(site, &Arc::new(Excerpt::whole(&file)), &file));
            }
        }
        codes.extend(site.element.text.as_ref().and_then(|text| self.code(site, text, site.file)));
        codes.retain(|code| !self.libraries.iter().any(|library| Arc::ptr_eq(library, code)));
        self.libraries.extend(codes);
        Some(())
    }

    fn code(
        &mut self,
        site: &Site<'a>,
        excerpt: &Arc<Excerpt>,
        file: &Arc<crate::diagnostic::SourceFile>,
    ) -> Option<Arc<Code>> {
        if let Some(shared) = self.shared.code.get(&Arc::as_ptr(excerpt)) {
            return Some(shared.clone());
        }
        let engine = self.rhai.get_or_insert_with(|| {
            let mut engine = rhai::Engine::new_raw();
            restrict_engine(&mut engine, &self.context.scope.limits);
            engine
        });
        let code = Arc::new(Code { excerpt: excerpt.clone(), file: file.clone() });
        self.shared.code.insert(Arc::as_ptr(excerpt), code.clone());
        code.check(engine).map_err(|(problem, span)| self.context.error(site, problem, span)).ok().map(|()| code)
    }
}

fn implied_trigger(holder: &str, command: &Fields) -> Result<Trigger> {
    Ok(match holder {
        "initializationScript" => Trigger::Initialization,
        "terminationScript" => Trigger::Termination,
        "renderingScript" => Trigger::Frame,
        "aliasScript" => {
            let written = command.value("pattern").ok_or_else(|| needs("command", "pattern"))?.to_text();
            let (address, types) = written.trim().split_once(' ').unwrap_or((written.trim(), ""));
            Trigger::Address { pattern: address.into(), types: type_letters(types)? }
        }
        _ => Trigger::Schedule,
    })
}
