//! Reads Rhai code, and the `<rhai>` elements that every script can call.

use std::collections::hash_map::Entry;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Reader;
use super::attributes::When;
use crate::diagnostic::Problem;
use crate::expand::{Expanded, Site};
use crate::scene::vocabulary::{ElementSpec, Tag, rhai as library};
use crate::scene::{Code, restrict_engine};
use crate::source::Excerpt;

impl<'a> Reader<'a, '_> {
    pub(super) fn library(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Option<()> {
        let site = &element.site;
        let fields = self.fields(spec, site, When::Load)?;
        let mut codes = Vec::new();
        if let Some(href) = fields.get(library::HREF) {
            let (files, limits) = (&mut self.documents.files, &self.context.scope.limits);
            let file = files.resolve(&href, &site.file.path, limits).and_then(|path| files.read_text(&path, limits));
            let file = file.map_err(|problem| self.context.error(site, problem, fields.span_of(library::HREF))).ok()?;
            if !self
                .libraries
                .iter()
                .any(|library| library.file.path == file.path && library.component == self.owner_of(site))
            {
                codes.extend(self.code(site, &Arc::new(Excerpt::whole(&file)), &file));
            }
        }
        codes.extend(site.element.text.as_ref().and_then(|text| self.code(site, text, site.file)));
        codes.retain(|code| !self.libraries.iter().any(|library| Arc::ptr_eq(library, code)));
        self.libraries.extend(codes);
        Some(())
    }

    pub(super) fn code(
        &mut self,
        site: &Site<'a>,
        excerpt: &Arc<Excerpt>,
        file: &Arc<crate::diagnostic::SourceFile>,
    ) -> Option<Arc<Code>> {
        if let Some(shared) = self.reusable.code.get(&Arc::as_ptr(excerpt)) {
            return Some(shared.clone());
        }
        let component = self.owner_of(site);
        let engine = self.rhai.get_or_insert_with(|| {
            let mut engine = rhai::Engine::new_raw();
            restrict_engine(&mut engine, &self.context.scope.limits);
            engine
        });
        let code = Arc::new(Code { excerpt: excerpt.clone(), file: file.clone(), component });
        self.reusable.code.insert(Arc::as_ptr(excerpt), code.clone());
        let outline = match self.reusable.outlines.entry(excerpt.text.clone()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => {
                self.script_usage.add(code.text());
                let checked = code.check(engine).map_err(|(problem, span)| self.context.error(site, problem, span));
                place.insert(Rc::new(checked.ok()?)).clone()
            }
        };
        self.outlines.insert(Arc::as_ptr(&code), outline);
        Some(code)
    }

    fn owner_of(&self, script: &Site) -> Option<u32> {
        self.script_owners.get(&std::ptr::from_ref(script.element)).copied()
    }

    /// These go first, so that the scene's own functions win over theirs.
    pub(super) fn read_borrowed_libraries(&mut self) {
        let own = self.libraries.len();
        for element in std::mem::take(&mut self.context.borrowed_libraries) {
            self.library(Tag::Rhai.spec(), &element);
        }
        self.libraries.rotate_left(own);
        self.borrowed_libraries = self.libraries.len() - own;
    }

    pub(super) fn warn_of_overridden_functions(&mut self) {
        let mut defined = FxHashMap::default();
        for code in &self.libraries {
            for (name, parameters, span) in code.functions() {
                if let Some(earlier) = defined.insert((name.clone(), parameters, code.component), span.clone()) {
                    let problem = Problem::new(format!("the function `{name}` is defined twice, and this one wins"));
                    self.context
                        .report
                        .add(problem.hint(format!("rename this, or the one at {earlier}")).warning(span));
                }
            }
        }
    }
}
