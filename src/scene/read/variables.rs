//! Reads `<scalar>`, `<table>` and `<matrix>`.

use super::Reader;
use super::attributes::{When, needs};
use super::builder::NodeBuilder;
use crate::diagnostic::{Problem, Result, Span};
use crate::expand::{Expanded, Site};
use crate::expr::Syntax;
use crate::scene::variable::{Holds, ItemKind, table_items};
use crate::scene::vocabulary::{ElementSpec, Kind, Tag, filtering, matrix, scalar, table, variable};
use crate::scene::{Action, Fields, Formula, VariableSpec, Verb};
use crate::value::{Text, Value};

/// The action that gives a variable a starting value which is not known at load.
pub(super) fn set_variable(name: Text, value: Formula, span: Span) -> Action {
    Action::new(Verb::SetVariable(None), [Formula::constant(Value::Text(name), &value.span), value].into(), span)
}

impl<'a> Reader<'a, '_> {
    pub(super) fn variable(
        &mut self,
        spec: &'static ElementSpec,
        element: &Expanded<'a>,
        builder: &mut NodeBuilder,
    ) -> Option<()> {
        let site = &element.site;
        let is_texture = site.element.attribute("type").is_some_and(|it| it.value.text.trim() == "texture");
        if is_texture && spec.tag == Tag::Scalar && self.dialect.is_some() {
            return self.leniently(|reader| reader.texture_variable(element, builder));
        }
        let (fields, mut variable, value) = self.variable_spec(spec, site)?;
        self.warn_of_no_effect(site, &[scalar::NB_ATTACHMENTS.spec, scalar::TEXTURE_FORMAT.spec], "a plain variable");
        self.warn_of_no_effect(site, filtering::ALL, "a plain variable");
        if variable.name.is_empty() {
            self.refuse(site, needs(spec, variable::ID), site.span());
            return None;
        }
        if variable.persists && builder.id.is_empty() && !builder.is_root {
            let problem = Problem::new("a persisted variable of an unnamed node may come back to another")
                .hint("give the node an `id`");
            self.context.warn(site, problem, fields.span_of(variable::PERSIST));
        }
        let has_value = value.is_some();
        if let Some(live) = value.filter(|value| value.expr.is_live()) {
            builder.logic().setup.push(set_variable(variable.name.clone(), live, site.span()));
        }
        for (spec, child) in self.children(spec, &element.children) {
            self.interpolator(spec, child, Some((&mut variable, has_value)), builder);
        }
        if !builder.logic().variables.declare(variable) {
            self.warn_of_duplicate(site, &fields);
        }
        Some(())
    }

    /// Also returns the formula of `value`. If that is constant, it is already the spec's initial value.
    pub(super) fn variable_spec(
        &mut self,
        spec: &'static ElementSpec,
        site: &Site<'a>,
    ) -> Option<(Fields, VariableSpec, Option<Formula>)> {
        // `value` is read apart, since its syntax depends on `type`.
        let (fields, is_valid) = self.fields_except(|it| it.is(variable::VALUE.spec.name), spec, site, When::Load);
        let written = site.element.attribute(variable::VALUE.spec.name).filter(|_| is_valid);
        let declared = fields.get(variable::TYPE);
        let kind = match (spec.tag, declared) {
            (Tag::Scalar, Some(ItemKind::Int | ItemKind::Float))
                if written.is_some_and(|it| !it.value.text.trim().is_empty()) =>
            {
                Kind::Number
            }
            (Tag::Scalar, Some(_)) => Kind::Text,
            (Tag::Table, Some(ItemKind::Int | ItemKind::Float)) | (Tag::Matrix, _) => Kind::Numbers,
            _ => Kind::Any,
        };
        let value = match written {
            // A whole number is taken as it is. Converting it would lose digits, and apply the limit on lengths.
            Some(written)
                if let Some(whole @ Value::Int(_)) = Value::from_digits(written.value.text.trim())
                    && kind == Kind::Number =>
            {
                Some(Formula::constant(whole, &site.file.span(written.value.locate(None))))
            }
            Some(written) if let Some(words) = self.word_list(site, spec, kind, &written.value.text) => {
                Some(Formula::constant(words, &site.span()))
            }
            Some(written) => Some(self.formula(site, &variable::VALUE.spec.read_as(kind), written, When::Start)?),
            None => None,
        };
        let fixed = value.as_ref().and_then(|value| value.expr.constant()).filter(|value| **value != Value::NOTHING);
        let is_text = fixed.is_some_and(|value| !value.is_numeric());
        let size = fields.get(table::SIZE).map(|size| size.max(0) as usize);
        let size = size.or(fields.get(matrix::SIZE).map(|side| (side as usize).saturating_pow(2)));
        // A table needs room twice: for its initial value, and for the copy that scripts change. Only the first stays
        // charged here, because the node is charged for the second.
        let bytes = (size.unwrap_or(0) as u64).saturating_mul(size_of::<Value>() as u64);
        self.charge(site, bytes.saturating_mul(2)).map(|()| self.bytes_charged -= bytes).filter(|()| is_valid)?;
        let mut variable = VariableSpec {
            name: fields.get(variable::ID).unwrap_or_default(),
            kind: declared.unwrap_or(if is_text { ItemKind::Text } else { ItemKind::Float }),
            shape: if spec.tag == Tag::Scalar { Holds::One } else { Holds::Several(size) },
            initial: Value::NOTHING,
            persists: fields.get(variable::PERSIST),
            is_read_only: false,
            is_limited: false,
            range: [fields.get(variable::MIN), fields.get(variable::MAX)],
        };
        if !matches!(variable.kind, ItemKind::Int | ItemKind::Float) {
            self.warn_of_no_effect(site, &[variable::MIN.spec, variable::MAX.spec], "a variable that is no number");
            variable.range = [None; 2];
        } else if matches!(variable.range, [Some(min), Some(max)] if min >= max) {
            let problem = Problem::new("`max` is not above `min`, so neither counts").hint("exchange them");
            self.context.warn(site, problem, fields.span_of(variable::MAX));
            variable.range = [None; 2];
        }
        let initial = self.initial_value(&variable, fixed);
        variable.initial =
            self.or_refuse(site, value.as_ref().map_or(site.span(), |value| value.span.clone()), initial)?;
        Some((fields, variable, value))
    }

    /// Reads a table such as `(red, dark green)`, whose parentheses hold words and not an expression.
    fn word_list(&mut self, site: &Site<'a>, spec: &ElementSpec, kind: Kind, text: &str) -> Option<Value> {
        let is_text =
            spec.tag == Tag::Table && kind == Kind::Any && self.context.parse(site, text, Syntax::Any).is_err();
        let inside = text.trim().strip_prefix('(')?.strip_suffix(')').filter(|_| is_text)?;
        let listed = self.context.parse(site, inside, Syntax::Label).ok()?.constant()?.to_text();
        let words: Vec<_> =
            if listed.contains(',') { listed.split(',').collect() } else { listed.split_whitespace().collect() };
        Some(Value::list(words.into_iter().map(|word| Value::text(word.trim().trim_matches(['"', '\''])))))
    }

    fn initial_value(&self, variable: &VariableSpec, written: Option<&Value>) -> Result<Value> {
        let blank = if variable.kind == ItemKind::Text { Value::NOTHING } else { Value::Int(0) };
        let limits = &self.context.scope.limits;
        let Holds::Several(size) = variable.shape else { return variable.convert(written.unwrap_or(&blank), limits) };
        let mut items = written.map(table_items).unwrap_or_default();
        let size = size.unwrap_or(items.len());
        if items.len() > size {
            return Err(Problem::new(format!("`size` says {size}, but {} values are written", items.len()))
                .hint("correct the size, and write any decimals with a point"));
        }
        items.resize(size, blank);
        variable.convert(&Value::List(items.into()), limits)
    }
}
