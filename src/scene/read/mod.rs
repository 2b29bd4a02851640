//! Reads the expanded tree through the vocabulary, with one small reader for each family of
//! elements. A reader that gives up has reported why.

mod animations;
mod assets;
mod attributes;
mod hosts;
mod nodes;
mod parts;
mod scripts;
mod sharing;

mod steps;
mod surfaces;
mod variables;
mod webs;

use std::sync::Arc;

use glam::UVec2;
use rustc_hash::FxHashMap;
use typed_arena::Arena;

use super::code::ScriptUsage;
use super::parts::Settings;
use super::vocabulary::{ElementSpec, Tag, use_macro, window};
use super::{Act, Code, Handler, Host, Loaded, Log, Logic, Part, Prototype, Scene, Setup, checks};
use crate::diagnostic::{Cause, Diagnostic, Limits, Problem, Result, Severity, SourceFile, Span};
use crate::expand::{self, Context, Documents, Expanded, Request, Site};
use crate::source::{self, Element, Excerpt, Files};
use crate::value::Text;

/// Stands for the path of an action that came over the network.
pub const RECEIVED: &str = "<datagram>";
const DEFAULT_SIZE: UVec2 = UVec2::new(1280, 720);

pub fn load(setup: &Setup, files: Files) -> Loaded {
    crate::stack::with_deep_stack(|| {
        let arena = Arena::new();
        let mut documents = Documents::new(files, &arena, setup.limits);
        let mut context = Context::new(setup.limits, setup.seed);
        let mut roots = Vec::new();
        for path in &setup.files {
            match documents.open(path) {
                Ok(Some(document)) if document.elements.is_empty() => {
                    let problem = Problem::new("this file holds no elements")
                        .hint("a scene can be as short as `<scene><box/></scene>`");
                    context.report.add(problem.error(document.file.span(0..0)));
                }
                Ok(document) => roots.extend(document),
                Err(problem) => context.report.add(problem.error(None)),
            }
        }
        let request = Request { roots: &roots, overrides: &setup.constants, is_node_attribute };
        let top_level = expand::expand(request, &mut documents, &mut context);
        let is_whole =
            roots.len() == setup.files.len() && !documents.report.has_errors() && !context.report.passed_a_limit();
        let mut reader = Reader::new(context, &mut documents);
        let scene =
            roots.last().filter(|_| is_whole).and_then(|main| reader.scene(&top_level, main.file.span(0..0), setup));
        let mut report = reader.context.report;
        report.absorb(documents.report);
        let scene = scene.filter(|_| !report.has_errors()).map(Arc::new);
        Loaded { scene, diagnostics: report.into_sorted(), files: documents.files.into_snapshot() }
    })
}

/// Reads an `<action>` that came over the network. It can reach no file, and no macro is expanded.
pub fn read_action(text: &str, limits: Limits) -> Result<Act> {
    let arena = Arena::new();
    let mut documents = Documents::new(Files::sealed(Default::default()), &arena, limits);
    let document = source::parse(SourceFile::new(RECEIVED, text.into()), &limits, &mut documents.report);
    let written = document.map(|document| &*arena.alloc(document));
    let mut reader = Reader::new(Context::new(limits, 0), &mut documents);
    let act = match written.map(|document| (&document.elements[..], &document.file)) {
        Some(([element], file)) if element.is(Tag::Action.spec().name) => {
            reader.act(&Expanded::as_written(element, file))
        }
        _ => None,
    };
    let mut report = reader.context.report;
    report.absorb(documents.report);
    match (report.into_sorted().into_iter().find(|it| it.severity != Severity::IllFormed), act) {
        (Some(diagnostic), _) => Err(diagnostic.problem),
        (None, Some(act))
            if act.actions.iter().any(|it| matches!(it.verb, super::Verb::LogLine | super::Verb::Screenshot)) =>
        {
            Err(Problem::new("an action from the network cannot write files")
                .hint("send a message that a script answers"))
        }
        (None, act) => act.ok_or_else(|| Problem::new("a datagram may hold one `<action>` and nothing else")),
    }
}

fn is_node_attribute(name: &str) -> bool {
    Tag::Node.spec().attribute(name).is_some()
}

struct Reader<'a, 'b> {
    context: Context<'a>,
    documents: &'b mut Documents<'a>,
    /// In an action or in VC's configuration, a bad value costs only its own element.
    is_lenient: bool,
    bytes_charged: u64,
    /// Those of them that the world charges again as it makes nodes.
    node_bytes: u64,
    shared: Shared<'a>,
    decoded: assets::Decoded,
    /// How each place in a script was first reached, for what is only checked at the end.
    sites: FxHashMap<(usize, u32), Site<'a>>,
    rhai: Option<rhai::Engine>,
    script_usage: ScriptUsage,
    environment: Settings,
    listen: Option<u16>,
    /// The template that the `<avatar>` names, and where that is.
    avatar: Option<(Text, Site<'a>)>,
    has_fluid: bool,
    emitter: Option<Site<'a>>,
    /// The first sound that only a spatializer can play.
    spatialized: Option<Site<'a>>,
    templates: FxHashMap<Text, Result<Arc<Prototype>>>,
    hosts: Vec<Host>,
    logs: Vec<Log>,
    libraries: Vec<Arc<Code>>,
}

/// What was built from an element that reads the same in every copy.
#[derive(Default)]
struct Shared<'a> {
    /// Shapes that are written alike in different places.
    shapes: FxHashMap<parts::Wording<'a>, Arc<Part>>,
    parts: FxHashMap<*const Element, Arc<Part>>,
    /// Of the first copy of each node.
    logic: FxHashMap<*const Element, Arc<Logic>>,
    handlers: FxHashMap<*const Element, Vec<Arc<Handler>>>,
    code: FxHashMap<*const Excerpt, Arc<Code>>,
    /// Of the node that was read last.
    attributes: super::Attributes,
}

impl<'a, 'b> Reader<'a, 'b> {
    fn new(context: Context<'a>, documents: &'b mut Documents<'a>) -> Self {
        Self {
            context,
            documents,
            is_lenient: false,
            bytes_charged: 0,
            node_bytes: 0,
            shared: Shared::default(),
            decoded: Default::default(),
            sites: FxHashMap::default(),
            rhai: None,
            script_usage: ScriptUsage::default(),
            environment: Settings::new(Tag::Window.spec()),
            listen: None,
            avatar: None,
            has_fluid: false,
            emitter: None,
            spatialized: None,
            templates: FxHashMap::default(),
            hosts: Vec::new(),
            logs: Vec::new(),
            libraries: Vec::new(),
        }
    }

    fn scene(&mut self, top_level: &[Expanded<'a>], start: Span, setup: &Setup) -> Option<Scene> {
        for site in self.context.macros.clone() {
            self.check_macro(&site);
        }
        let root = self.root(top_level, start)?;
        self.override_hosts(&setup.hosts);
        self.fit_avatar();
        self.check_spatializer();
        if let Some(site) = self.emitter.filter(|_| !self.has_fluid) {
            self.context.warn(
                &site,
                Problem::new("the scene has no fluid to feed").hint("add a `<fluid/>` around it"),
                site.span(),
            );
        }
        let side = |key, default| {
            self.environment.get::<Option<u32>>(key).map_or(default, |side| side.clamp(1, super::LARGEST_WINDOW))
        };
        let mut scene = Scene {
            root: Arc::new(root),
            size: setup
                .size
                .unwrap_or(UVec2::new(side(window::WIDTH, DEFAULT_SIZE.x), side(window::HEIGHT, DEFAULT_SIZE.y))),
            templates: std::mem::take(&mut self.templates),
            hosts: self.hosts.drain(..).map(Arc::new).collect(),
            logs: self.logs.drain(..).map(Arc::new).collect(),
            dotted_names: std::mem::take(&mut self.script_usage.dotted_names),
            libraries: std::mem::take(&mut self.libraries),
            constants: Default::default(),
            listen: self.listen,
            has_sounds: self.decoded.has_sounds(),
            shaders: std::mem::take(&mut self.decoded.shaders),
            seed: setup.seed,
            limits: setup.limits,
            asset_bytes: self.bytes_charged - self.node_bytes,
            warned: Vec::new(),
        };
        self.warn_of_unread_constants(setup);
        if !self.shared.code.is_empty() {
            scene.constants = std::mem::take(&mut self.context.constants);
        }
        let can_create = self.avatar.is_some() || self.script_usage.may_create_nodes;
        for (problem, span) in checks::missing_names(&scene, can_create) {
            scene.warned.push(span.clone());
            match self.sites.get(&span.key()) {
                Some(site) => self.context.warn(site, problem, span),
                None => self.context.report.tally(problem.warning(span)),
            }
        }
        Some(scene)
    }

    /// A constant that is given from outside and never read is most likely misspelt.
    fn warn_of_unread_constants(&mut self, setup: &Setup) {
        let is_unread =
            |name: &str| !self.context.constants.is_wanted(name) && !self.script_usage.may_read_constant(name);
        let problem = |name: &str| {
            let wanted = self.context.constants.names().map(Text::as_str).filter(|known| !is_unread(known));
            Problem::new(format!("nothing reads the constant `{name}`")).hint("leave it out").suggest(name, wanted)
        };
        let unread = setup.constants.iter().filter(|(name, _)| is_unread(name));
        let mut warnings: Vec<_> = unread.map(|(name, _)| problem(name).warning(None)).collect();
        for site in self.context.macros.iter().filter(|site| site.element.is(Tag::Use.spec().name)) {
            for given in
                site.element.attributes.iter().filter(|it| {
                    !it.is(use_macro::HREF.spec.name) && !is_node_attribute(&it.name) && is_unread(&it.name)
                })
            {
                let problem =
                    problem(&given.name).suggest(&given.name, Tag::Node.spec().attributes().map(|known| known.name));
                warnings.push(self.context.diagnostic(
                    site,
                    problem,
                    Severity::Warning,
                    site.file.span(given.name_range()),
                ));
            }
        }
        warnings.into_iter().for_each(|warning| self.context.report.tally(warning));
    }

    /// An error, unless it is only that something is unsupported, or can be let off here.
    fn refuse(&mut self, site: &Site, problem: Problem, span: Span) {
        match problem.cause {
            Cause::Fault if !self.is_lenient => self.context.error(site, problem, span),
            Cause::Limit => self.context.error(site, problem, span),
            _ => self.context.warn(site, problem, span),
        }
    }

    fn or_refuse<T>(&mut self, site: &Site, span: Span, result: Result<T>) -> Option<T> {
        result.map_err(|problem| self.refuse(site, problem, span)).ok()
    }

    fn report(&mut self, site: &Site, diagnostic: Diagnostic) {
        self.refuse(site, diagnostic.problem, diagnostic.span.unwrap_or_else(|| site.span()));
    }

    fn leniently<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let was_lenient = std::mem::replace(&mut self.is_lenient, true);
        let result = read(self);
        self.is_lenient = was_lenient;
        result
    }

    /// Asks for memory before it is used.
    fn charge(&mut self, site: &Site, bytes: u64) -> Option<()> {
        let fits = assets::charge(&mut self.bytes_charged, bytes, &self.context.scope.limits);
        fits.map_err(|problem| self.context.error(site, problem, site.span())).ok()
    }

    /// The children that `spec` may hold, each with its own row of the vocabulary. The rest are reported.
    fn children<'e>(
        &mut self,
        spec: &ElementSpec,
        children: &'e [Expanded<'a>],
    ) -> Vec<(&'static ElementSpec, &'e Expanded<'a>)> {
        // Reading on would spend what the limit is there to save.
        let children = if self.context.report.passed_a_limit() { &[] } else { children };
        let known = children.iter().filter_map(|child| {
            let name = &child.site.element.name;
            let found = ElementSpec::find(name).filter(|found| spec.can_hold(found));
            if found.is_none() && self.context.report.is_first_at(&child.site.span()) {
                self.context.warn(&child.site, spec.lacks_child(name), child.site.span());
            }
            Some((found?, child))
        });
        known.collect()
    }
}
