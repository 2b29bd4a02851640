//! Reads the holders of scripts, and works out when each handler runs.

use std::sync::Arc;

use super::Reader;
use super::attributes::{When, needs};
use super::builder::NodeBuilder;
use crate::diagnostic::{Cause, Problem, Result, one_of};
use crate::expand::{Expanded, Site};
use crate::scene::action::type_letters;
use crate::scene::vocabulary::{
    AttributeSpec, Choice, ElementSpec, Kind, StateTest, Tag, TriggerType, command, guard, on, trigger,
};
use crate::scene::{Body, Dialect, Fields, Formula, Handler, Pace, Trigger};
use crate::value::{Text, key_named};

const OCCASIONS: [&AttributeSpec; 7] =
    [on::MESSAGE.spec, on::KEY.spec, on::KEY_UP.spec, on::OSC.spec, on::CHANGE.spec, on::AT.spec, on::EVERY.spec];

type StateGuard = Option<(Text, bool)>;

impl<'a> Reader<'a, '_> {
    pub(super) fn script(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Vec<Arc<Handler>> {
        self.fields(spec, &element.site, When::Load);
        let mut handlers = Vec::new();
        for (_, command) in self.children(spec, &element.children) {
            let key = std::ptr::from_ref(command.site.element);
            let read = self
                .reusable
                .handlers
                .get(&key)
                .cloned()
                .unwrap_or_else(|| self.command(spec, command).unwrap_or_default());
            if command.is_fixed && command.site.is_repeated() {
                self.reusable.handlers.entry(key).or_insert_with(|| read.clone());
            }
            handlers.extend(read);
        }
        handlers
    }

    /// One handler for each of the command's triggers.
    fn command(&mut self, holder: &ElementSpec, command: &Expanded<'a>) -> Option<Vec<Arc<Handler>>> {
        let (spec, site) = (Tag::Command.spec(), &command.site);
        let fields = self.fields(spec, site, When::Load)?;
        let (triggers, steps): (Vec<_>, Vec<_>) =
            self.children(spec, &command.children).into_iter().partition(|(spec, _)| spec.tag == Tag::Trigger);
        let steps = Body::Steps(self.leniently(|reader| reader.steps(&steps)).into());
        if holder.tag != Tag::AliasScript {
            self.warn_of_no_effect(site, &[command::PATTERN.spec], "a command outside an `<aliasScript>`");
        }
        let occasions = match holder.tag {
            Tag::Script if triggers.is_empty() => {
                let problem = Problem::new("this command has no trigger, so it never runs")
                    .hint("add a `<trigger>`, or move it to an `<initializationScript>`");
                self.context.warn(site, problem, site.span());
                return None;
            }
            Tag::Script => triggers
                .iter()
                .filter_map(|(spec, trigger)| self.leniently(|reader| reader.trigger(spec, trigger)))
                .collect(),
            _ => {
                for (_, trigger) in triggers {
                    let problem = Problem::new(format!("a trigger has no effect in `<{}>`", holder.name))
                        .hint("remove it, or move the command to a `<script>`");
                    self.context.warn(&trigger.site, problem, trigger.site.span());
                }
                let implied = implied_trigger(holder.tag, &fields, self.dialect);
                let span = fields.span_of(command::PATTERN);
                vec![(self.leniently(|reader| reader.or_refuse(site, span, implied))?, None)]
            }
        };
        let handler =
            |(trigger, state)| Arc::new(Handler { state, ..Handler::new(trigger, steps.clone(), site.span()) });
        Some(occasions.into_iter().map(handler).collect())
    }

    fn trigger(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Option<(Trigger, StateGuard)> {
        let site = &element.site;
        let fields = self.leaf(spec, element, When::Run)?;
        use TriggerType::{CyclicTime, RandomCyclicTime, VaryingCyclicTime, VaryingRandomCyclicTime};
        use trigger::{BEGIN, END, PERIOD, TYPE, VALUE, VARIATION};
        let kind = fields.get(TYPE);
        let (needed, unused): (_, &[_]) = match kind {
            TriggerType::AbsoluteTime => (None, &[VALUE.spec, PERIOD.spec, END.spec, VARIATION.spec]),
            CyclicTime | RandomCyclicTime => (Some(PERIOD.spec), &[VALUE.spec, VARIATION.spec]),
            VaryingCyclicTime | VaryingRandomCyclicTime => (Some(PERIOD.spec), &[VALUE.spec]),
            TriggerType::Keystroke | TriggerType::Message | TriggerType::TimeLimit => {
                (Some(VALUE.spec), &[BEGIN.spec, PERIOD.spec, END.spec, VARIATION.spec])
            }
        };
        self.warn_of_no_effect(site, unused, &format!("a trigger of type `{}`", kind.word()));
        if let Some(missing) = needed.filter(|needed| fields.written(*needed).is_none()) {
            self.refuse(site, needs(spec, missing), site.span());
            return None;
        }
        let begin = fields.written(BEGIN).cloned().unwrap_or(Formula::constant(0.0.into(), &fields.span));
        let trigger = match kind {
            TriggerType::AbsoluteTime => Trigger::once_at(begin),
            TriggerType::TimeLimit => Trigger::once_at(self.reread(site, VALUE.spec, Kind::Number)?),
            CyclicTime | RandomCyclicTime | VaryingCyclicTime | VaryingRandomCyclicTime => Trigger::Timer {
                begin: Some(begin),
                period: fields.written(PERIOD).cloned(),
                end: fields.written(END).cloned(),
                pace: Pace {
                    variation: fields.get(VARIATION).filter(|_| !unused.contains(&VARIATION.spec)).unwrap_or(1.0),
                    is_random: matches!(kind, RandomCyclicTime | VaryingRandomCyclicTime),
                },
            },
            TriggerType::Keystroke => {
                let key = key_named(&self.fixed_word(site, &fields, VALUE.spec)?)
                    .map_err(|problem| problem.caused_by(Cause::Missing));
                Trigger::Key { key: self.or_refuse(site, fields.span_of(VALUE), key)?, takes_repeats: true }
            }
            TriggerType::Message => {
                let read = if self.dialect.is_some() { Trigger::typed_message } else { Trigger::message };
                read(&self.fixed_word(site, &fields, VALUE.spec)?)
            }
        };
        Some((trigger, self.guard(site, &fields)?))
    }

    fn guard(&mut self, site: &Site<'a>, fields: &Fields) -> Option<StateGuard> {
        if fields.written(guard::STATE).is_none() {
            return Some(None);
        }
        Some(Some((
            self.fixed_word(site, fields, guard::STATE.spec)?,
            fields.get(trigger::BOOL_OPERATOR) == StateTest::Matches,
        )))
    }

    fn fixed_word(&mut self, site: &Site<'a>, fields: &Fields, attribute: &'static AttributeSpec) -> Option<Text> {
        let value = fields.formula(attribute).expr.eval(&mut self.context.scope);
        self.leniently(|reader| reader.or_refuse(site, fields.span_of(attribute), value)).map(|value| value.to_text())
    }

    pub(super) fn on(
        &mut self,
        spec: &'static ElementSpec,
        element: &Expanded<'a>,
        builder: &mut NodeBuilder,
    ) -> Option<()> {
        let (site, key) = (&element.site, std::ptr::from_ref(element.site.element));
        if let Some(shared) = self.reusable.handlers.get(&key) {
            shared.iter().for_each(|handler| builder.logic().handlers.push(handler.clone()));
            return Some(());
        }
        let fields = self.fields(spec, site, When::Run);
        let code = site.element.text.as_ref().map(|text| self.code(site, text, site.file));
        let fields = fields?;
        let trigger = self.occasion(site, &fields)?;
        let body = match code {
            Some(code) => Body::Rhai(code?, site.moment),
            None => Body::Steps(Arc::default()),
        };
        let span = if let Trigger::Change(_) = trigger { fields.span_of(on::CHANGE) } else { site.span() };
        let handler =
            Arc::new(Handler { trigger, state: self.guard(site, &fields)?, body, clock: fields.get(on::CLOCK), span });
        if element.is_fixed && site.is_repeated() && !self.context.libraries_read_constants {
            self.reusable.handlers.insert(key, vec![handler.clone()]);
        }
        builder.logic().handlers.push(handler);
        Some(())
    }

    /// What makes an `<on>` run.
    fn occasion(&mut self, site: &Site<'a>, fields: &Fields) -> Option<Trigger> {
        let mut written = OCCASIONS.into_iter().filter(|occasion| fields.written(*occasion).is_some());
        let (Some(occasion), None) = (written.next(), written.next()) else {
            let problem = Problem::new("`<on>` needs exactly one occasion")
                .hint(format!("give it one of {}", one_of(OCCASIONS.map(|occasion| occasion.name))));
            self.refuse(site, problem, site.span());
            return None;
        };
        if !occasion.is(on::KEY) {
            self.warn_of_no_effect(site, &[on::REPEAT.spec], "an `<on>` with no `key`");
        }
        if occasion.is(on::AT) {
            return Some(Trigger::once_at(fields.formula(on::AT)));
        }
        if occasion.is(on::EVERY) {
            if fields.get(on::EVERY).is_some_and(|every| every.to_text().trim().eq_ignore_ascii_case("frame")) {
                return Some(Trigger::Frame);
            }
            let period = self.reread(site, occasion, Kind::Size)?;
            return Some(Trigger::Timer { begin: None, period: Some(period), end: None, pace: Pace::STEADY });
        }
        Some(match self.fixed_word(site, fields, occasion)? {
            key if occasion.is(on::KEY) => Trigger::Key { key, takes_repeats: fields.get(on::REPEAT) },
            key if occasion.is(on::KEY_UP) => Trigger::KeyUp(key),
            address if occasion.is(on::OSC) => Trigger::address(&address, Text::default()),
            property if occasion.is(on::CHANGE) => Trigger::Change(property),
            message => Trigger::message(&message),
        })
    }

    /// Reads an attribute of any kind again, now that its kind is known.
    pub(super) fn reread(&mut self, site: &Site<'a>, attribute: &AttributeSpec, kind: Kind) -> Option<Formula> {
        self.formula(site, &attribute.read_as(kind), site.element.attribute(attribute.name)?, When::Run)
    }
}

fn implied_trigger(holder: Tag, fields: &Fields, dialect: Option<Dialect>) -> Result<Trigger> {
    Ok(match holder {
        Tag::InitializationScript => Trigger::Initialization,
        Tag::TerminationScript => Trigger::Termination,
        Tag::RenderingScript if dialect.is_some() => Trigger::Drawing,
        Tag::RenderingScript => Trigger::Frame,
        Tag::AliasScript => {
            let written = fields.get(command::PATTERN).ok_or_else(|| needs(fields.spec, command::PATTERN))?;
            let (address, types) = written.trim().split_once(' ').unwrap_or((written.trim(), ""));
            Trigger::address(address, type_letters(types)?)
        }
        _ => Trigger::Schedule,
    })
}
