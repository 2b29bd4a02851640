//! `set`, `repeat`, `test` and `include`. Each returns `None` if it failed, after reporting the reason.

use super::{Cursor, Expanded, Expander, Site, macro_name};
use crate::diagnostic::{Problem, Result, one_of, quoted};
use crate::expr::{Expr, Syntax};
use crate::source::{Attribute, Element};
use crate::value::{Comparison, Text, Value};

type Out<'a> = Vec<Expanded<'a>>;

impl<'a> Expander<'a, '_> {
    pub(super) fn set(&mut self, site: Site<'a>, cursor: Cursor<'a>, out: &mut Out<'a>) -> Option<()> {
        let (name, value) = self.read_set(&site)?;
        let earlier = self.context.constants.set(&name, value);
        if site.element.children.is_empty() {
            self.copies.note_set(name, earlier);
        } else {
            self.expand_all(&site.element.children, cursor, out);
            self.context.constants.restore(&name, earlier);
        }
        Some(())
    }

    pub(super) fn read_set(&mut self, site: &Site<'a>) -> Option<(Text, Expr)> {
        let name = self.read_id(site)?;
        let value = match ["int_value", "float_value", "string_value"].map(|name| site.element.attribute(name)) {
            [Some(int), ..] => {
                self.context.eval_at_load(site, int, Syntax::Number, |value| Ok(Value::Int(value.as_int()?).into()))
            }
            [_, Some(float), _] => self
                .context
                .eval_at_load(site, float, Syntax::Number, |value| Ok(Value::Number(value.as_number()?).into())),
            [.., Some(string)] => {
                self.context.eval_at_load(site, string, Syntax::Label, |value| Ok(Value::Text(value.to_text()).into()))
            }
            _ => self.required(site, "value").and_then(|value| self.context.constant_at_load(site, value, Syntax::Any)),
        }?;
        Some((name, value))
    }

    pub(super) fn repeat(&mut self, site: Site<'a>, cursor: Cursor<'a>, out: &mut Out<'a>) -> Option<()> {
        let name = self.read_id(&site)?;
        if site.element.attribute("in").is_some() {
            return self.repeat_rows(name, site, cursor, out);
        }
        let mut number = |name, default: Option<f64>| match (site.element.attribute(name), default) {
            (None, Some(default)) => Some(default),
            _ => self
                .required(&site, name)
                .and_then(|it| self.context.eval_at_load(&site, it, Syntax::Number, |value| value.as_number())),
        };
        let (begin, end, step) = (number("begin", Some(1.0)), number("end", None), number("step", Some(1.0)));
        let counter = crate::value::Counter::new(begin?, end?, step?);
        let counter = counter.and_then(|counter| self.charge(counter.passes()).map(|()| counter));
        let counter = self.or_report(&site, counter)?;
        if self.is_counting
            && let Some(size) = size_without_macros(&site.element.children)
        {
            let charged = self.charge(size.saturating_mul(counter.passes()));
            return self.or_report(&site, charged);
        }
        self.copies.counters.push((name.clone(), self.context.constants.shadow(&name, Value::NOTHING)));
        for value in counter.values() {
            if self.has_stopped() {
                break;
            }
            let count = value.as_number().unwrap_or_default();
            self.context.constants.shadow(&name, value);
            self.enter(site, count, cursor, |expander, cursor| {
                expander.expand_all(&site.element.children, cursor, out)
            });
        }
        self.context.constants.rewind(Vec::from_iter(self.copies.counters.pop()));
        Some(())
    }

    pub(super) fn test(&mut self, site: Site<'a>, cursor: Cursor<'a>, out: &mut Out<'a>) -> Option<()> {
        let name = self.read_id(&site)?;
        if self.copies.await_if_missing(&name, &self.context.constants) {
            return None;
        }
        let comparison = match site.element.attribute("operator") {
            Some(operator) => {
                self.context.eval_at_load(&site, operator, Syntax::Label, |it| test_operator(&it.to_text()))?
            }
            None => Comparison::Equal,
        };
        let wanted =
            self.required(&site, "value").and_then(|value| self.context.eval_at_load(&site, value, Syntax::Any, Ok))?;
        let constant = self.context.constants.get(&name, site.moment).and_then(|it| it.eval(&mut self.context.scope));
        if self.or_report(&site, constant.and_then(|constant| comparison.holds(&constant, &wanted, 1e-9)))? {
            self.expand_all(&site.element.children, cursor, out);
        }
        Some(())
    }

    pub(super) fn include(&mut self, site: Site<'a>, cursor: Cursor<'a>, out: &mut Out<'a>) -> Option<()> {
        let attribute = self.required(&site, "href")?;
        let href = self.context.label_at_load(&site, attribute)?;
        let opened = self.documents.open_href(&href, cursor.document).and_then(|document| match document {
            // Comparing the text also catches a file reached by another spelling of its path.
            Some(document)
                if self.including.iter().any(|open| {
                    open.file.path.file_name() == document.file.path.file_name() && open.file.text == document.file.text
                }) =>
            {
                Err(Problem::new(format!("{} includes itself", quoted(&href)))
                    .hint("remove one include from the circle"))
            }
            document => Ok(document),
        });
        let document = opened
            .map_err(|problem| self.context.error(&site, problem.clone(), site.span_in(&attribute.value, &problem)))
            .ok()??;
        self.including.push(document);
        self.enter(site, 0.0, Cursor { document, ..cursor }, |expander, cursor| {
            for element in &document.elements {
                match element.is("scene") && expander.open_elements > 0 {
                    true => expander.unwrap_scene(element, cursor, out),
                    false => expander.expand_all(std::slice::from_ref(element), cursor, out),
                }
            }
        });
        self.including.pop();
        Some(())
    }

    /// A `<scene>` that is included inside another element gives its content. The including scene keeps its settings.
    fn unwrap_scene(&mut self, scene: &'a Element, cursor: Cursor<'a>, out: &mut Out<'a>) {
        let site = self.site(scene, cursor);
        for attribute in scene.attributes.iter().filter(|attribute| !attribute.is_for_xml_tools()) {
            let problem = Problem::new(format!("{} has no effect on an included `<scene>`", quoted(&attribute.name)));
            let span = site.file.span(attribute.name_range());
            self.context.warn(&site, problem.hint("write it on the scene or node that includes this file"), span);
        }
        self.expand_all(&scene.children, cursor, out);
    }

    /// Runs `expand` one step further along the trail.
    pub(super) fn enter<T>(
        &mut self,
        through: Site<'a>,
        counter: f64,
        cursor: Cursor<'a>,
        expand: impl FnOnce(&mut Self, Cursor<'a>) -> T,
    ) -> T {
        let trail = self.context.trails.enter(through, counter);
        let result = expand(self, Cursor { trail, ..cursor });
        if self.is_counting {
            self.context.trails.forget(trail);
        }
        result
    }

    pub(super) fn read_id(&mut self, site: &Site<'a>) -> Option<Text> {
        let id = self.required(site, "id")?;
        let id = self.context.label_at_load(site, id)?;
        let bare = id.trim().trim_start_matches('#');
        Some(if bare.len() == id.len() { id } else { bare.into() })
    }

    pub(super) fn required(&mut self, site: &Site<'a>, name: &str) -> Option<&'a Attribute> {
        let found = site.element.attribute(name).ok_or_else(|| {
            Problem::new(format!("`<{}>` needs `{name}`", site.element.name)).hint(format!("add `{name}=\"…\"`"))
        });
        self.or_report(site, found)
    }

    pub(super) fn or_report<T>(&mut self, site: &Site, result: Result<T>) -> Option<T> {
        result.map_err(|problem| self.context.error(site, problem, site.span())).ok()
    }
}

pub const TEST_OPERATORS: [&str; 4] = ["ifequal", "ifnotequal", "ifinf", "ifsup"];

fn test_operator(written: &str) -> Result<Comparison> {
    let comparisons = [Comparison::Equal, Comparison::NotEqual, Comparison::AtMost, Comparison::AtLeast];
    let position = TEST_OPERATORS.iter().position(|name| name.eq_ignore_ascii_case(written.trim()));
    position.map(|position| comparisons[position]).ok_or_else(|| {
        Problem::new(format!("{} is not an operator of `<test>`", quoted(written)))
            .hint(format!("write {}", one_of(TEST_OPERATORS)))
    })
}

pub fn size_without_macros(elements: &[Element]) -> Option<u64> {
    let size = |element: &Element| {
        (macro_name(element).is_none() && !element.is("data"))
            .then(|| size_without_macros(&element.children))?
            .map(|inside| inside + 1)
    };
    elements.iter().map(size).sum()
}
