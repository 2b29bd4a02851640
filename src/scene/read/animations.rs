//! Reads `<animate>`.

use std::sync::Arc;

use glam::DVec3;
use smallvec::SmallVec;

use super::Reader;
use super::attributes::{When, needs};
use super::builder::NodeBuilder;
use crate::expand::{Expanded, Site};
use crate::expr::{Expr, Syntax};
use crate::scene::vocabulary::{AttributeSpec, ElementSpec, Kind, Tag, animate};
use crate::scene::{Animate, Body, Fields, Formula, Handler, NodeAttribute, Trigger};
use crate::value::Value;

impl<'a> Reader<'a, '_> {
    pub(super) fn animate(
        &mut self,
        spec: &'static ElementSpec,
        element: &Expanded<'a>,
        builder: &mut NodeBuilder,
    ) -> Option<()> {
        let key = std::ptr::from_ref(element.site.element);
        // A reload tells a node's animations apart by their addresses, so one node must not hold the same one twice.
        let is_shareable = element.is_fixed && element.site.is_repeated() && builder.shared_animations.insert(key);
        let handlers = match self.reusable.handlers.get(&key).filter(|_| is_shareable) {
            Some(shared) => shared.iter().cloned().collect(),
            None => self.animation_handlers(spec, element)?,
        };
        if is_shareable {
            self.reusable.handlers.entry(key).or_insert_with(|| handlers.to_vec());
        }
        handlers.into_iter().for_each(|handler| builder.logic().handlers.push(handler));
        Some(())
    }

    /// The handler that starts an animation, and any that stops it.
    fn animation_handlers(
        &mut self,
        spec: &'static ElementSpec,
        element: &Expanded<'a>,
    ) -> Option<SmallVec<[Arc<Handler>; 2]>> {
        let site = &element.site;
        self.children(spec, &element.children);
        let fields = self.fields(spec, site, When::Run)?;
        use animate::{ATTRIBUTE, BEGIN, CLOCK, DUR, EASE, END, FROM, ID, REPEAT, TO, VALUES};
        let listed: &[_] = match (fields.written(VALUES), fields.written(TO)) {
            (Some(_), _) => {
                self.warn_of_no_effect(site, &[FROM.spec, TO.spec], "an `<animate>` with `values`");
                &[VALUES.spec]
            }
            (None, Some(_)) => &[FROM.spec, TO.spec],
            (None, None) => &[],
        };
        let keys = self.animation_keys(site, listed, &fields.get(ATTRIBUTE))?;
        let animate = Arc::new(Animate {
            id: fields.get(ID).unwrap_or_default(),
            property: fields.formula(ATTRIBUTE),
            starts_from_current: keys.len() == 1,
            keys,
            duration: fields.formula(DUR),
            passes: fields.formula(REPEAT),
            ease: fields.get(EASE),
            clock: fields.get(CLOCK),
        });
        let mut handlers = SmallVec::new();
        for (attribute, body) in [(BEGIN.spec, Body::Start(animate.clone())), (END.spec, Body::Stop(animate))] {
            if let Some(trigger) = self.time_or_message(site, &fields, attribute) {
                handlers
                    .push(Arc::new(Handler { clock: fields.get(CLOCK), ..Handler::new(trigger, body, site.span()) }));
            }
        }
        Some(handlers)
    }

    fn animation_keys(
        &mut self,
        site: &Site<'a>,
        attributes: &[&AttributeSpec],
        property: &str,
    ) -> Option<Box<[Formula]>> {
        let is_color = NodeAttribute::named(property).is_some_and(|attribute| attribute.spec().kind == Kind::Color);
        let mut keys = SmallVec::<[_; 4]>::new();
        for written in attributes.iter().filter_map(|attribute| site.element.attribute(attribute.name)) {
            let mut start = 0;
            for key in written.value.text.split(';') {
                let span = site
                    .file
                    .span(written.value.locate(Some(start + key.len() - key.trim_start().len()..start + key.len())));
                start += key.len() + 1;
                if key.trim().is_empty() {
                    continue;
                }
                let plain = Kind::Vector.read_plain(key).map(|vector| Ok(vector.into()));
                let expr = plain.unwrap_or_else(|| self.context.parse(site, key, Syntax::List)).and_then(|expr| {
                    match expr.constant() {
                        Some(value) if is_color => value.as_color().map(|_| expr),
                        Some(value) => match value.as_numbers() {
                            Ok(numbers) if numbers.len() == 3 => Ok(Value::Vector(DVec3::from_slice(&numbers)).into()),
                            Ok(_) => Ok(expr),
                            Err(problem) if key.trim().starts_with(|c: char| c.is_ascii_digit()) => Err(problem),
                            Err(_) => value.as_color().map(|_| expr),
                        },
                        None => Ok(expr),
                    }
                });
                let expr = expr.map_err(|problem| self.context.error(site, problem, span.clone())).ok()?;
                keys.push(Formula { expr, span });
            }
        }
        self.or_refuse(
            site,
            site.span(),
            if keys.is_empty() { Err(needs(Tag::Animate.spec(), animate::TO)) } else { Ok(keys.into_iter().collect()) },
        )
    }

    fn time_or_message(
        &mut self,
        site: &Site<'a>,
        fields: &Fields,
        attribute: &'static AttributeSpec,
    ) -> Option<Trigger> {
        let mut formula = fields.formula(attribute);
        // Whether a parameter is a time or a message must be known now. A time may still follow `create`.
        if let Expr::Parameter(parameter) = &formula.expr
            && parameter.default.as_ref().and_then(Expr::constant).is_none_or(|default| default.as_number().is_err())
        {
            let value = formula.expr.eval(&mut self.context.scope);
            formula.expr = self.or_refuse(site, formula.span.clone(), value)?.into();
        }
        let begin = match formula.fixed_text() {
            Some(word) if word.trim().starts_with(|c: char| c.is_alphabetic() || "_/*".contains(c)) => {
                return Some(Trigger::message(&word));
            }
            _ if fields.written(attribute).is_none() => attribute.default_value().map(|_| formula)?,
            _ => self.reread(site, attribute, Kind::Number)?,
        };
        Some(Trigger::once_at(begin))
    }
}
