//! Templates that hold `<param>`. A component sees its parameters and its file's top-level constants, and nothing of
//! the `use` or `repeat` around it.

use super::{Expander, Site};
use crate::diagnostic::{Problem, quoted};
use crate::expr::{Expr, Parameter, Syntax};
use crate::source::Element;
use crate::value::{Text, Value};

pub fn parameters(template: &Element) -> impl Iterator<Item = (&str, &Element)> {
    let declared = template.children.iter().filter(|child| template.is("template") && child.is("param"));
    declared.filter_map(|param| Some((param.attribute("id")?.value.text.trim(), param)))
}

pub fn is_component(template: &Element) -> bool {
    parameters(template).next().is_some()
}

/// Whether an attribute of a `use` is a constant of the copy, although nodes have an attribute of that name too.
pub fn hides_node_attribute(original: &Element, file_text: &str, name: &str) -> bool {
    if is_component(original) {
        return parameters(original).any(|(declared, _)| declared.eq_ignore_ascii_case(name));
    }
    // Scenes had constants of these names before nodes had such attributes.
    let spellings = || ["{#NAME}", "constant(\"NAME\")", "test id=\"NAME\""].map(|it| it.replace("NAME", name));
    ["opacity", "clock"].contains(&name) && spellings().iter().any(|spelling| file_text.contains(spelling))
}

impl<'a> Expander<'a, '_> {
    /// Takes the values that a `use` gives to a component's parameters, and warns of those that are for none.
    pub(super) fn given_parameters(&mut self, site: &Site<'a>, template: &'a Element) -> Vec<Option<Expr>> {
        let names = || parameters(template).map(|(name, _)| name);
        for given in site.element.attributes.iter().filter(|it| !it.is("href") && !(self.is_node_attribute)(&it.name)) {
            if !names().any(|name| given.is(name)) {
                let problem = Problem::new(format!("this component has no parameter {}", quoted(&given.name)))
                    .hint(format!("it takes {}", crate::diagnostic::one_of(names())));
                self.context.warn(site, problem.suggest(&given.name, names()), site.file.span(given.name_range()));
            }
        }
        let mut value = |(name, param): (&str, &Element)| {
            let Some(given) = site.element.attribute(name) else {
                if param.attribute("value").is_some() {
                    return None;
                }
                let problem = Problem::new(format!("this component needs the parameter {}", quoted(name)));
                self.context.error(site, problem.hint(format!("add `{name}=\"…\"`")), site.span());
                return Some(Expr::Constant(Value::Int(1)));
            };
            Some(self.context.constant_at_load(site, given, syntax_of(param)).unwrap_or(Expr::Constant(Value::Int(1))))
        };
        parameters(template).map(&mut value).collect()
    }

    /// Hides the constants of the copies and repeats around this place, until the current scope ends.
    pub(super) fn hide_outer_constants(&mut self) {
        let mut outer: Vec<_> = self.copies.scopes.iter().flatten().chain(&self.copies.counters).cloned().collect();
        // Only the oldest binding of each name is put back. Noting them all would double the list at every level.
        outer.sort_by(|(a, a_earlier), (b, b_earlier)| (a, a_earlier.replaced_at).cmp(&(b, b_earlier.replaced_at)));
        outer.dedup_by(|newer, older| newer.0 == older.0);
        for (name, earlier) in outer {
            let hidden = self.context.constants.restore(&name, earlier);
            self.copies.note_set(name, hidden);
        }
    }

    /// Binds each parameter to its given value, or else to its default. With no `given` at all, this is the copy that
    /// `create` makes, whose parameters are known only then.
    pub(super) fn bind_declared(&mut self, template: Site<'a>, mut given: Option<Vec<Option<Expr>>>) {
        for (index, (name, param)) in parameters(template.element).enumerate() {
            let site = Site { element: param, moment: self.context.constants.now(), ..template };
            let mut default = || self.context.constant_at_load(&site, param.attribute("value")?, syntax_of(param));
            let value = match &mut given {
                Some(given) => given[index].take().or_else(default).unwrap_or(Expr::Constant(Value::NOTHING)),
                None => Expr::Parameter(Box::new(Parameter { name: name.into(), default: default() })),
            };
            let name = Text::from(name);
            let earlier = self.context.constants.shadow(&name, value);
            self.copies.note_set(name, earlier);
        }
    }
}

/// Parentheses in a text are part of it.
fn syntax_of(param: &Element) -> Syntax {
    if param.attribute("type").is_some_and(|kind| kind.value.text == "string") { Syntax::Prose } else { Syntax::Any }
}
