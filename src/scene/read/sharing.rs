//! Checks the template that `<avatar>` names, and gives it the variables and the stream of an avatar.

use std::sync::Arc;

use super::Reader;
use crate::diagnostic::Problem;
use crate::scene::names::template_among;
use crate::scene::parts::Settings;
use crate::scene::variable::ItemKind;
use crate::scene::vocabulary::Tag;
use crate::scene::{Avatar, Part, PartData, Prototype, VariableSpec, id_key};
use crate::value::Value;

impl Reader<'_, '_> {
    /// Runs once all templates are known.
    pub(super) fn prepare_avatar_template(&mut self) {
        let Some((name, site)) = self.avatar.clone() else { return };
        let template = template_among(&self.templates, &name).cloned();
        let problem = match template.map(Arc::unwrap_or_clone) {
            Ok(mut template) => {
                let had_stream = add_avatar_members(&mut template);
                self.templates.insert(id_key(&name), Ok(Arc::new(template)));
                had_stream.then(|| {
                    Problem::new("an avatar is on its own stream, not on the one in its template")
                        .hint("move that `<stream>` to a child node")
                })
            }
            Err(problem) => Some(problem),
        };
        problem.into_iter().for_each(|problem| self.context.warn(&site, problem, site.span()));
    }
}

/// Returns whether the template had a stream already.
fn add_avatar_members(template: &mut Prototype) -> bool {
    let logic = Arc::make_mut(template.logic.get_or_insert_default());
    let blanks =
        [(ItemKind::Int, Value::Int(0)), (ItemKind::Text, Value::NOTHING), (ItemKind::Bool, Value::Bool(false))];
    for (name, (kind, initial)) in Avatar::VARIABLES.into_iter().zip(blanks) {
        logic.variables.declare(VariableSpec::single(name.into(), kind, initial));
    }
    let had_stream = template.has_stream();
    if !had_stream {
        template.parts.push(Arc::new(Part {
            settings: Settings::new(Tag::Stream.spec()),
            data: PartData::Stream(Default::default()),
        }));
        template.children_before.push(template.children.len() as u32);
    }
    had_stream
}
