//! Reads `<bind>`.

use std::sync::Arc;

use super::Reader;
use super::attributes::When;
use super::builder::NodeBuilder;
use crate::expand::Expanded;
use crate::scene::vocabulary::{ElementSpec, bind};
use crate::scene::{Binding, NodeAttribute};

impl<'a> Reader<'a, '_> {
    pub(super) fn binding(
        &mut self,
        spec: &'static ElementSpec,
        element: &Expanded<'a>,
        builder: &mut NodeBuilder,
    ) -> Option<()> {
        let fields = self.leaf(spec, element, When::Run)?;
        // `{$a} {$b} 0` is three numbers for a position, but would be text for a label.
        let kind = NodeAttribute::named(&fields.get(bind::ATTRIBUTE)).map(|attribute| attribute.spec().kind);
        let to = match kind.filter(|kind| kind.is_numeric()) {
            Some(kind) => self.reread(&element.site, bind::TO.spec, kind)?,
            None => fields.formula(bind::TO),
        };
        let smooth = fields.written(bind::SMOOTH).cloned();
        self.add_binding(Binding { smooth, ..Binding::new(fields.formula(bind::ATTRIBUTE), to) }, builder);
        Some(())
    }

    pub(super) fn add_binding(&mut self, binding: Binding, builder: &mut NodeBuilder) {
        self.has_bindings = true;
        builder.logic().bindings.push(Arc::new(binding));
    }
}
