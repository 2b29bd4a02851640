//! Reads `<clock>`, `<sequence>`, `<step>` and `<hours>`.

use std::sync::Arc;

use super::Reader;
use super::attributes::When;
use super::builder::NodeBuilder;
use super::variables::set_variable;
use crate::diagnostic::{Problem, quoted};
use crate::expand::{Expanded, Site, lacks_data};
use crate::scene::variable::ItemKind;
use crate::scene::vocabulary::{ElementSpec, RowOrder, Tag, clock, hours, sequence, step};
use crate::scene::{Body, Duty, Fields, Handler, Hours, NodeAttribute, SequenceRule, Trigger, VariableSpec};
use crate::value::Value;

impl<'a> Reader<'a, '_> {
    /// Reads what makes a node a clock, a sequence, a step or an audio input. It must have no variables yet.
    pub(super) fn duty(&mut self, element: &Expanded<'a>, fields: &Fields, builder: &mut NodeBuilder) {
        match fields.spec.tag {
            Tag::Clock => self.clock(&element.site, fields, builder),
            Tag::Sequence => self.sequence(element, fields, builder),
            Tag::AudioInput => self.audio_input(&element.site, fields, builder),
            Tag::Step => {
                self.warn_of_no_effect(&element.site, &[NodeAttribute::Disabled.spec()], "a step");
                builder.attributes.shared_mut().disabled = true;
                let (duration, fade) = (fields.written(step::DUR).cloned(), fields.formula(step::FADE));
                builder.logic().duty = Some(Duty::Step { duration, fade });
            }
            _ => {}
        }
    }

    fn clock(&mut self, site: &Site<'a>, fields: &Fields, builder: &mut NodeBuilder) {
        if fields.written(clock::RATE).is_some() {
            self.warn_of_no_effect(site, &[clock::BPM.spec], "a clock with a `rate`");
        }
        let rate = fields.get(clock::RATE).or(fields.get(clock::BPM).map(|bpm| bpm / 60.0)).unwrap_or(1.0);
        let logic = builder.logic();
        logic.duty = Some(Duty::Clock);
        for (attribute, kind, initial) in [
            (clock::RATE.spec, ItemKind::Float, Value::Number(rate)),
            (clock::BPM.spec, ItemKind::Float, Value::Number(rate * 60.0)),
            (clock::RUNNING.spec, ItemKind::Bool, Value::Bool(fields.get(clock::RUNNING))),
            (clock::TIME.spec, ItemKind::Float, Value::Number(fields.get(clock::TIME))),
        ] {
            logic.variables.declare(VariableSpec::single(attribute.name.into(), kind, initial));
            let live = fields.written(attribute).filter(|formula| formula.expr.is_live());
            logic.setup.extend(live.map(|formula| set_variable(attribute.name.into(), formula.clone(), site.span())));
        }
    }

    fn sequence(&mut self, element: &Expanded<'a>, fields: &Fields, builder: &mut NodeBuilder) {
        let (site, rows) = (&element.site, fields.get(sequence::ROWS));
        let logic = builder.logic();
        let read_only = |name: &str, initial| VariableSpec {
            is_read_only: true,
            ..VariableSpec::single(name.into(), ItemKind::Loose, initial)
        };
        logic.variables.declare(read_only("step", Value::NOTHING));
        logic.variables.declare(read_only("pass", Value::Int(1)));
        let at_rows = fields.span_of(sequence::ROWS);
        match rows.as_ref().map(|id| self.context.data.get(id).map(|(_, table)| table.clone()).ok_or(id)) {
            None => self.warn_of_no_effect(site, &[sequence::ORDER.spec], "a sequence with no `rows`"),
            // A broken file has had its own error.
            Some(Err(_)) if self.context.report.has_errors() => {}
            Some(Err(id)) => self.context.error(site, lacks_data(id, self.context.data.keys()), at_rows),
            Some(Ok(table)) => {
                for (index, column) in table.columns.iter().enumerate() {
                    let first = table.rows.first().map_or(Value::NOTHING, |row| row[index].clone());
                    if !logic.variables.declare(read_only(column, first)) {
                        let problem = Problem::new(format!("a sequence has its own variable {}", quoted(column)));
                        self.context.error(site, problem.hint("rename that column of the data"), at_rows.clone());
                    }
                }
            }
        }
        if !element.children.iter().any(|child| child.site.element.is(Tag::Step.spec().name)) {
            self.context.warn(site, Problem::new("this sequence has no steps").hint("add a `<step>`"), site.span());
        }
        let is_shuffled = fields.get(sequence::ORDER) == RowOrder::Random;
        logic.duty =
            Some(Duty::Sequence(SequenceRule { repeats: fields.formula(sequence::REPEAT), rows, is_shuffled }));
        for name in ["go", "back"] {
            logic.handlers.push(Arc::new(Handler::new(Trigger::message(name), Body::Advance, site.span())));
        }
    }

    pub(super) fn hours(
        &mut self,
        spec: &'static ElementSpec,
        element: &Expanded<'a>,
        builder: &mut NodeBuilder,
    ) -> Option<()> {
        let (site, fields) = (&element.site, self.leaf(spec, element, When::Load)?);
        let [from, to] = [hours::FROM, hours::TO]
            .map(|key| self.or_refuse(site, fields.span_of(key), Hours::minute(&fields.get(key))));
        let days = self.or_refuse(site, fields.span_of(hours::DAYS), Hours::days(&fields.get(hours::DAYS)));
        let (logic, hours) = (builder.logic(), Hours { from: from?, to: to?, days: days? });
        let variable = VariableSpec::single(fields.get(hours::ID), ItemKind::Bool, Value::Bool(false));
        match logic.variables.declare(VariableSpec { is_read_only: true, ..variable }) {
            true => logic.hours.push((logic.variables.all().len() - 1, hours)),
            false => self.warn_of_duplicate(site, &fields),
        }
        Some(())
    }
}
