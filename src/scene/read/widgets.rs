//! Reads what makes a node a widget.

use std::sync::Arc;

use super::Reader;
use super::builder::NodeBuilder;
use super::variables::set_variable;
use crate::diagnostic::Problem;
use crate::expand::{Expanded, Site};
use crate::scene::attributes::NODE_ATTRIBUTES;
use crate::scene::parts::Settings;
use crate::scene::variable::ItemKind;
use crate::scene::vocabulary::{Tag, chooser, field, slider, toggle};
use crate::scene::{Body, Fields, Handler, Logic, Trigger, VariableSpec};
use crate::text::Font;
use crate::value::Value;

/// What the elements around a widget give it.
#[derive(Clone, Default)]
pub struct Surroundings {
    /// It is in an `<overlay>`, or in a template that may be copied into one.
    pub can_show_widgets: bool,
    pub font: Option<Arc<Font>>,
}

impl<'a> Reader<'a, '_> {
    /// The node must have no parts and no variables yet.
    pub(super) fn widget(
        &mut self,
        element: &Expanded<'a>,
        mut fields: Fields,
        builder: &mut NodeBuilder,
    ) -> Option<()> {
        let site = &element.site;
        if !std::mem::replace(&mut self.surroundings.can_show_widgets, true) && fields.spec.tag != Tag::Overlay {
            let problem = Problem::new(format!("this `<{}>` is in no overlay, and is not shown", fields.spec.name));
            self.context.warn(site, problem.hint("put it inside an `<overlay>`"), site.span());
        }
        fields.written.retain(|(attribute, _)| !NODE_ATTRIBUTES.contains(attribute));
        let fonts = self.read_words(site, &mut fields, builder);
        self.surroundings.font = fonts.as_ref().and_then(|it| it.own.clone()).or(self.surroundings.font.take());
        declare_control_variables(site, &mut fields, builder);
        if matches!(fields.spec.tag, Tag::Overlay | Tag::Panel) {
            builder.logic().variables.declare(VariableSpec::single(
                "scroll".into(),
                ItemKind::Float,
                Value::Number(0.0),
            ));
            answer(&["reset"], site, builder.logic());
        }
        self.refuse_live_values(site, &fields, |name| match name {
            "for" => "write `NODE:NAME` with no braces, as in `root:gain`",
            _ => "write one element for each file, and show one at a time",
        });
        let mut later = Vec::new();
        let part = self.part_from(&fields, element, 0, Settings::with(fields.spec, fonts, None), &mut later)?;
        builder.parts.push(Arc::new(part));
        builder.children_before.push(0);
        builder.logic().setup.extend(later);
        Some(())
    }
}

/// A control's `value` is a variable, so that it can be read and set without building the part again.
fn declare_control_variables(site: &Site, fields: &mut Fields, builder: &mut NodeBuilder) {
    let (kind, initial) = match fields.spec.tag {
        Tag::Button | Tag::Toggle => (ItemKind::Bool, Value::Bool(fields.get(toggle::VALUE))),
        Tag::Slider => (ItemKind::Float, Value::Number(fields.get(slider::VALUE).unwrap_or(fields.get(slider::MIN)))),
        Tag::Field => (ItemKind::Text, Value::Text(fields.get(field::VALUE))),
        Tag::Choice => (ItemKind::Text, Value::Text(fields.get(chooser::VALUE))),
        _ => return,
    };
    let (logic, name) = (builder.logic(), toggle::VALUE.spec.name);
    logic.variables.declare(VariableSpec { is_limited: true, ..VariableSpec::single(name.into(), kind, initial) });
    answer(&["focus", "reset"], site, logic);
    let focused = VariableSpec::single("focused".into(), ItemKind::Bool, Value::Bool(false));
    logic.variables.declare(VariableSpec { is_read_only: true, ..focused });
    let live = fields.written.iter().position(|(attribute, formula)| attribute.name == name && formula.expr.is_live());
    logic.setup.extend(live.map(|index| set_variable(name.into(), fields.written.remove(index).1, site.span())));
}

fn answer(messages: &[&str], site: &Site, logic: &mut Logic) {
    for name in messages {
        logic.handlers.push(Arc::new(Handler::new(Trigger::message(name), Body::Operate, site.span())));
    }
}
