//! Reads the expanded tree through the vocabulary, with one small reader for each family of elements. A reader that
//! returns `None` has already reported why.

mod animations;
mod assets;
mod attributes;
mod audio_inputs;
mod bindings;
mod bodies;
mod builder;
mod components;
mod configuration;
mod constants;
mod dialect;
mod hosts;
mod interpolators;
mod isf_inputs;
mod libraries;
mod logs;
mod models;
mod nodes;
mod parts;
mod passes;
mod received;
mod reporting;
mod scripts;
mod sharing;
mod spring_meshes;
mod steps;
mod surfaces;
mod texts;
mod textures;
mod time;
mod variables;
mod widgets;

use std::rc::Rc;
use std::sync::Arc;

use glam::UVec2;
use rustc_hash::{FxHashMap, FxHashSet};
use typed_arena::Arena;

use super::code::{Outline, ScriptUsage};
use super::parts::Settings;
use super::vocabulary::{ElementSpec, Tag, meaningless, window};
use super::{Code, Conventions, Dialect, Handler, Host, Loaded, Log, Logic, Part, Prototype, Scene, Setup, checks};
use crate::diagnostic::{Limit, Limits, Problem, Report, Result, Span};
use crate::expand::{self, Context, Documents, Expanded, Request, Site};
use crate::source::{Element, Excerpt, Files};
use crate::value::Text;

pub use received::{RECEIVED, read_action};

const DEFAULT_SIZE: UVec2 = UVec2::new(1280, 720);

/// An element, with its entry in the vocabulary.
type Known<'e, 'a> = (&'static ElementSpec, &'e Expanded<'a>);

pub fn load(setup: &Setup, files: Files) -> Loaded {
    crate::stack::with_deep_stack(|| {
        let arena = Arena::new();
        let mut documents = Documents::new(files, &arena, setup.limits);
        let (mut roots, mut report) = (Vec::new(), Report::default());
        for path in &setup.files {
            match documents.open(path) {
                Ok(Some(document)) if document.elements.is_empty() => {
                    let problem = Problem::new("this file holds no elements")
                        .hint("a scene can be as short as `<scene><box/></scene>`");
                    report.add(problem.error(document.file.span(0..0)));
                }
                Ok(document) => roots.extend(document),
                Err(problem) => report.add(problem.error(None)),
            }
        }
        let dialect = setup.dialect.or_else(|| dialect::written_in(&roots));
        let mut context = dialect::context_for(setup.limits, setup.seed, dialect);
        context.report = report;
        let request = Request { roots: &roots, overrides: &setup.constants, is_node_attribute };
        let top_level = expand::expand(request, &mut documents, &mut context);
        let is_whole =
            roots.len() == setup.files.len() && !documents.report.has_errors() && !context.report.passed_a_limit();
        let mut reader = Reader::new(context, &mut documents, dialect);
        let scene =
            roots.last().filter(|_| is_whole).and_then(|main| reader.scene(&top_level, main.file.span(0..0), setup));
        let mut report = reader.context.report;
        report.absorb(documents.report);
        let scene = scene.filter(|_| !report.has_errors()).map(Arc::new);
        Loaded { scene, diagnostics: report.into_sorted(), files: documents.files.into_snapshot() }
    })
}

fn is_node_attribute(name: &str) -> bool {
    Tag::Node.spec().attribute(name).is_some()
}

/// Adds `bytes` to `charged`, unless that would pass the `memory` limit.
fn charge(charged: &mut u64, bytes: u64, limits: &Limits) -> Result<()> {
    limits.check(Limit::Memory, charged.saturating_add(bytes)).map(|()| *charged += bytes)
}

struct Reader<'a, 'b> {
    context: Context<'a>,
    documents: &'b mut Documents<'a>,
    dialect: Option<Dialect>,
    conventions: Conventions,
    findings: dialect::Findings,
    takes_screenshots: bool,
    /// Where a `<viewpoints>` says which one is current.
    first_viewpoint: Option<Span>,
    /// Set inside an `<environment>`.
    is_configuring: bool,
    /// Set inside an action or VC's configuration. There, a bad value is a warning and drops only its own element.
    is_lenient: bool,
    bytes_charged: u64,
    /// The share of `bytes_charged` that is for nodes. The world charges it again as it makes them.
    node_bytes: u64,
    reusable: Reusable<'a>,
    assets: assets::AssetCache,
    font_search: texts::FontSearch,
    surroundings: widgets::Surroundings,
    /// The site of each attribute in a repeated script. Names are checked after reading, and their warnings need its trail.
    sites: FxHashMap<(usize, u32), Site<'a>>,
    rhai: Option<rhai::Engine>,
    script_usage: ScriptUsage,
    outlines: checks::Outlines,
    /// How many of the first `libraries` came with templates from other files.
    borrowed_libraries: usize,
    environment: Settings,
    listen: Option<u16>,
    time_zone: Option<Text>,
    has_bindings: bool,
    /// The place of the component whose copy for `create` is being read.
    created: Option<(usize, u32)>,
    components: FxHashSet<*const Element>,
    /// The number of the component that each `<on>` and `<rhai>` is written in.
    script_owners: FxHashMap<*const Element, u32>,
    /// The template that the `<avatar>` names, and where that is.
    avatar: Option<(Text, Site<'a>)>,
    has_fluid: bool,
    has_views: bool,
    has_trackers: bool,
    /// The clocks that MIDI devices drive.
    clock_uses: Vec<(Text, Span)>,
    /// Each `#id` that a texture or an image input names, by its place.
    links: FxHashMap<(usize, u32), (Text, Span)>,
    emitter: Option<Site<'a>>,
    /// The first sound that has a `source` and no file. Only a spatializer can play it.
    sound_without_file: Option<Site<'a>>,
    templates: FxHashMap<Text, Result<Arc<Prototype>>>,
    hosts: Vec<Host>,
    logs: Vec<Log>,
    libraries: Vec<Arc<Code>>,
}

/// What was built from elements that are the same in every copy. Later copies reuse it.
#[derive(Default)]
struct Reusable<'a> {
    /// Shapes that are written alike in different places.
    shapes: FxHashMap<parts::ShapeKey<'a>, Arc<Part>>,
    parts: FxHashMap<*const Element, Arc<Part>>,
    /// The logic of the first copy of each node.
    logic: FxHashMap<*const Element, Arc<Logic>>,
    handlers: FxHashMap<*const Element, Vec<Arc<Handler>>>,
    code: FxHashMap<*const Excerpt, Arc<Code>>,
    /// What checking a script found, by its text. A generated file may repeat one script on every node.
    outlines: FxHashMap<Text, Rc<Outline>>,
    /// The attributes of the node that was read last. The next node shares them if its own are equal.
    attributes: super::Attributes,
}

impl<'a, 'b> Reader<'a, 'b> {
    fn new(context: Context<'a>, documents: &'b mut Documents<'a>, dialect: Option<Dialect>) -> Self {
        Self {
            context,
            documents,
            dialect,
            conventions: Conventions::of(dialect),
            findings: Default::default(),
            takes_screenshots: false,
            first_viewpoint: None,
            is_configuring: false,
            is_lenient: false,
            bytes_charged: 0,
            node_bytes: 0,
            reusable: Reusable::default(),
            assets: Default::default(),
            font_search: Default::default(),
            surroundings: Default::default(),
            sites: FxHashMap::default(),
            rhai: None,
            script_usage: ScriptUsage::default(),
            outlines: Default::default(),
            borrowed_libraries: 0,
            environment: Settings::new(Tag::Window.spec()),
            listen: None,
            time_zone: None,
            has_bindings: false,
            created: None,
            components: FxHashSet::default(),
            script_owners: FxHashMap::default(),
            avatar: None,
            has_fluid: false,
            has_views: false,
            has_trackers: false,
            clock_uses: Vec::new(),
            links: FxHashMap::default(),
            emitter: None,
            sound_without_file: None,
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
        let mut root = self.root(top_level, start)?;
        self.settle_conventions(top_level, &root);
        // The environment comes first among the root's parts, but is known only at the end.
        root.parts[0] = Arc::new(Part::new(self.environment.clone()).ok()?);
        self.read_borrowed_libraries();
        self.warn_of_overridden_functions();
        self.override_hosts(&setup.hosts);
        self.prepare_avatar_template();
        self.check_spatializer();
        self.seek_remaining_fonts();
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
        let written_size = UVec2::new(side(window::WIDTH, DEFAULT_SIZE.x), side(window::HEIGHT, DEFAULT_SIZE.y));
        let mut scene = Scene {
            root: Arc::new(root),
            size: setup.size.unwrap_or(written_size),
            written_size,
            templates: std::mem::take(&mut self.templates),
            hosts: self.hosts.drain(..).map(Arc::new).collect(),
            logs: self.logs.drain(..).map(Arc::new).collect(),
            dotted_names: std::mem::take(&mut self.script_usage.dotted_names),
            libraries: std::mem::take(&mut self.libraries),
            data: std::mem::take(&mut self.context.data).into_iter().map(|(id, (_, table))| (id, table)).collect(),
            time_zone: self.time_zone.take(),
            dialect: self.dialect,
            conventions: self.conventions.clone(),
            has_texture_variables: self.findings.has_texture_variables,
            takes_screenshots: self.takes_screenshots,
            has_bindings: self.has_bindings,
            constants: Default::default(),
            constant_names: self.context.constants.names().cloned().collect(),
            listen: self.listen,
            has_sounds: self.assets.has_sounds(),
            has_views: self.has_views,
            isf_shaders: std::mem::take(&mut self.assets.isf_shaders),
            shaders: std::mem::take(&mut self.assets.shaders),
            fallback_fonts: std::mem::take(&mut self.font_search.fallbacks),
            unfound_characters: std::mem::take(&mut self.font_search.unfound),
            seed: setup.seed,
            limits: setup.limits,
            asset_bytes: self.bytes_charged - self.node_bytes,
            warned: Vec::new(),
        };
        self.warn_of_unread_constants(setup);
        if !self.reusable.code.is_empty() {
            scene.constants = std::mem::take(&mut self.context.constants);
        }
        // What an error has cost, such as a table or a `<rhai>`, would be reported again at each use.
        if self.context.report.has_errors() {
            self.outlines.clear();
        }
        let can_create = self.avatar.is_some() || self.has_trackers || self.script_usage.may_create_nodes;
        for (problem, span) in checks::missing_names(&scene, can_create, &self.outlines, self.borrowed_libraries) {
            scene.warned.push(span.clone());
            match self.sites.get(&span.key()) {
                Some(site) => self.context.warn(site, problem, span),
                None => self.context.report.tally(problem.warning(span)),
            }
        }
        let missing = [
            checks::missing_pictures(&scene, self.links.values()),
            checks::missing_texture_variables(&scene, &self.findings.variable_uses),
            checks::missing_uniforms(&self.findings.declared_uniforms, &self.findings.uniform_uses),
            checks::missing_devices(&scene, &self.clock_uses),
            Vec::from_iter(checks::missing_display(&scene)),
            Vec::from_iter(checks::missing_first_viewpoint(&scene).zip(self.first_viewpoint.take())),
        ];
        for (problem, span) in missing.into_iter().flatten() {
            self.context.report.tally(problem.warning(span));
        }
        Some(scene)
    }

    /// Charges `bytes` against the `memory` limit. Call it before allocating them.
    fn charge(&mut self, site: &Site, bytes: u64) -> Option<()> {
        let fits = charge(&mut self.bytes_charged, bytes, &self.context.scope.limits);
        fits.map_err(|problem| self.context.error(site, problem, site.span())).ok()
    }

    /// The children that `spec` may hold. The others are reported.
    fn children<'e>(&mut self, spec: &ElementSpec, children: &'e [Expanded<'a>]) -> Vec<Known<'e, 'a>> {
        // Once a limit is passed, reading more would use the time and memory that the limit protects.
        let children = if self.context.report.passed_a_limit() { &[] } else { children };
        let known = children.iter().filter_map(|child| {
            let name = &child.site.element.name;
            let found = ElementSpec::find(name).filter(|found| spec.can_hold(found));
            let usable = found.filter(|found| !found.needs_dialect || self.dialect.is_some());
            if usable.is_none()
                && self.context.report.is_first_at(&child.site.span())
                && !meaningless::is_child(spec, child.site.element, self.is_in_configuration(&child.site))
            {
                let problem = found.map_or_else(|| spec.lacks_child(name), |found| dialect::needs_dialect(found.name));
                self.context.warn(&child.site, problem, child.site.span());
            }
            Some((usable?, child))
        });
        known.collect()
    }
}
