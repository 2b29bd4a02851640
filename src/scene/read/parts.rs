//! Reads shapes, transformations, cameras, lights, sounds and sensors.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::Reader;
use super::attributes::When;
use super::nodes::Draft;
use super::surfaces::Surface;
use crate::diagnostic::Problem;
use crate::expand::{Expanded, Site};
use crate::scene::action::appearance_named;
use crate::scene::part::Settings;
use crate::scene::shape::CORNERS;
use crate::scene::vocabulary::ElementSpec;
use crate::scene::{Action, Fields, Part, PartData, Parts, Place};
use crate::value::{Color, Value};

/// An element with nothing inside, compared by how it is written.
pub struct Wording<'a>(&'a crate::source::Element);

impl Wording<'_> {
    fn words(&self) -> impl Iterator<Item = &str> {
        let attributes =
            self.0.attributes.iter().flat_map(|attribute| [attribute.name.as_str(), &attribute.value.text]);
        [self.0.name.as_str()].into_iter().chain(attributes)
    }
}

impl PartialEq for Wording<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.words().eq(other.words())
    }
}

impl Eq for Wording<'_> {}

impl Hash for Wording<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.words().for_each(|word| word.hash(hasher));
    }
}

impl<'a> Reader<'a, '_> {
    pub(super) fn part(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>, draft: &mut Draft) -> Option<()> {
        for child in element.children.iter().filter(|child| spec.is_shape() && child.site.element.is("physical")) {
            self.physical(child, draft);
        }
        if spec.name == "graph" && draft.parts.iter().any(|part| part.settings.assets().spring_mesh.is_some()) {
            let problem =
                Problem::missing("a node has one `<graph>` at most").hint("put this one in a node of its own");
            return self.or_refuse(&element.site, element.site.span(), Err(problem));
        }
        let is_second = match spec.name {
            "stream" | "fluid" => draft.parts.iter().any(|part| part.settings.spec == spec),
            "avatar" => self.avatar.is_some(),
            _ => false,
        };
        match spec.name {
            "fluid" => self.has_fluid = true,
            "emitter" => _ = self.emitter.get_or_insert(element.site),
            _ => {}
        }
        if is_second {
            self.warn_of_second(&element.site);
            return None;
        }
        let key = std::ptr::from_ref(element.site.element);
        let wording = (spec.is_shape()
            && spec.name != "mesh"
            && element.is_fixed
            && element.children.is_empty()
            && element.site.element.text.is_none())
        .then_some(Wording(element.site.element));
        if let Some(shared) = self.shared.parts.get(&key).or_else(|| self.shared.shapes.get(wording.as_ref()?)) {
            draft.parts.push(shared.clone());
            return Some(());
        }
        let fields = self.fields(spec, &element.site, When::Start)?;
        let mut later = Vec::new();
        let part = Arc::new(self.part_from(&fields, element, draft.parts.len(), &mut later)?);
        if let PartData::Avatar(avatar) = &part.data {
            self.avatar = Some((avatar.template.clone(), element.site));
        }
        if element.is_fixed && later.is_empty() && element.site.is_repeated() {
            self.shared.parts.insert(key, part.clone());
        }
        // One with a slip is read again wherever it stands, so that each place is counted.
        let is_clean = later.is_empty() && fields.written.len() == element.site.element.attributes.len();
        self.shared.shapes.extend(wording.filter(|_| is_clean).map(|wording| (wording, part.clone())));
        draft.parts.push(part);
        for action in later {
            let is_caption = spec.live_attribute().is_some_and(|name| action.operands.last() == fields.written(name));
            if is_caption { &mut draft.logic().live_texts } else { &mut draft.logic().setup }.push(action);
        }
        Some(())
    }

    /// Attributes that read variables go to `later`, as actions on the part at `index`.
    pub(super) fn part_from(
        &mut self,
        fields: &Fields,
        element: &Expanded<'a>,
        index: usize,
        later: &mut Vec<Action>,
    ) -> Option<Part> {
        let (spec, site) = (fields.spec, &element.site);
        let mut settings = Settings::new(spec);
        for (attribute, formula) in &fields.written {
            match formula.expr.constant() {
                Some(value) => self.or_refuse(site, formula.span.clone(), settings.set(attribute, Some(value)))?,
                None => {
                    later.push(Action::assign(Place::PartAt(index), [(*attribute, formula.clone())], &formula.span))
                }
            }
        }
        let mut surface = Surface::default();
        // A schedule's children are scripts, which its interpolator reads.
        for (child_spec, child) in
            self.children(spec, &element.children).into_iter().filter(|_| spec.name != "schedule")
        {
            match child_spec.name {
                "color" | "diffuse" | "material" => _ = self.appearance(child_spec, child, &mut settings, index, later),
                "texture" if settings.assets().texture.is_some() => self.warn_of_second(&child.site),
                "shader" if settings.assets().shader.is_some() => self.warn_of_second(&child.site),
                "texture" => settings.assets_mut().texture = self.texture(child_spec, child),
                "shader" => settings.assets_mut().shader = self.shader(child_spec, child),
                // These belong to the node.
                _ if child_spec.name == "physical" || spec.name == "csg" => {}
                _ => _ = self.surface_piece(child_spec, child, &mut surface),
            };
        }
        match spec.name {
            "mesh" => settings.assets_mut().mesh = Some(self.imported(site, fields)),
            "sound" => settings.assets_mut().samples = self.samples(site, fields),
            "graph" => settings.assets_mut().spring_mesh = Some(Arc::new(self.web(site, surface)?)),
            "subdivision" => settings.assets_mut().cage = Some(Arc::new(self.cage(site, &surface)?)),
            "strip" => settings.assets_mut().mesh = Some(Arc::new(self.strip(site, &surface)?)),
            "patch" => settings.assets_mut().mesh = Some(Arc::new(self.patch(site, &surface)?)),
            "bezier" => surface.give_points(&mut settings),
            _ => {}
        }
        self.charge(site, PartData::bytes_needed(&settings).saturating_add(size_of::<Part>() as u64))?;
        self.warn_of_what_is_idle(site, fields, &settings);
        let part = self.or_refuse(site, site.span(), Part::new(settings))?;
        if let PartData::Shape(shape) = &part.data
            && Arc::strong_count(&shape.mesh) == 1
            && spec.name != "subdivision"
        {
            self.charge(site, shape.mesh.bytes())?;
        }
        Some(part)
    }

    fn appearance(
        &mut self,
        spec: &'static ElementSpec,
        element: &Expanded<'a>,
        settings: &mut Settings,
        index: usize,
        later: &mut Vec<Action>,
    ) -> Option<()> {
        let fields = self.fields(spec, &element.site, When::Start)?;
        for (child_spec, child) in self.children(spec, &element.children) {
            self.appearance(child_spec, child, settings, index, later);
        }
        let attribute = settings.spec.attribute(appearance_named(spec.name)?)?;
        let value = match fields.value("s") {
            Some(shininess) => shininess,
            None if spec.name == "shininess" => attribute.default_value()?,
            None => {
                let base = fields.value("value").and_then(|color| color.as_color().ok()).unwrap_or(Color::BLACK);
                let channels = ["r", "g", "b", "a"].into_iter().zip(base.0);
                Value::list(channels.map(|(name, base)| fields.value(name).unwrap_or(f64::from(base).into())))
            }
        };
        let live: Vec<_> = fields.written.iter().filter(|(_, formula)| formula.expr.is_live()).cloned().collect();
        if !live.is_empty() {
            later.push(Action::assign(Place::Material(attribute.name, Parts::At(index)), live, &fields.span));
        }
        self.or_refuse(&element.site, fields.span, settings.set(attribute, Some(&value)))
    }

    fn warn_of_what_is_idle(&mut self, site: &Site<'a>, fields: &Fields, settings: &Settings) {
        // VC files often repeat the colour's alpha in these, or write 0 for no light at all.
        let alpha = |name| settings.written(name).and_then(|it| it.as_color().ok()).map_or(1.0, Color::alpha);
        let sheer =
            ["ambient", "specular", "emission"].into_iter().find(|name| alpha(*name) > 0.0 && alpha(*name) < 1.0);
        if let Some(name) = sheer.filter(|_| alpha("color") >= 1.0) {
            let problem = Problem::new(format!("the alpha of `{name}` does not make this shape translucent"));
            self.context.warn(site, problem.hint("give it to `color` or `<diffuse>`"), fields.span_of(name));
        }
        match fields.spec.name {
            "transformation" => {
                let geometry = settings.word("geometry");
                let idle: &[&str] = match geometry.as_str() {
                    "rotation" => &["w", "matrix"],
                    "quaternion" => &["angle", "matrix"],
                    "matrix" => &["x", "y", "z", "w", "angle"],
                    _ => &["w", "angle", "matrix"],
                };
                self.warn_of_idle(site, idle, &format!("a {geometry}"));
            }
            "light" => match settings.word("type").as_str() {
                "parallel" => self.warn_of_idle(site, &["range", "angle"], "a parallel light"),
                "spotlight" => {}
                _ => self.warn_of_idle(site, &["angle", "look_at"], "a light that shines all around"),
            },
            "joint" => {
                let kind = settings.word("type");
                let idle: &[&str] = match kind.as_str() {
                    "spring" => &["axis"],
                    "rope" => &["axis", "stiffness", "damping"],
                    "hinge" | "slider" => &["length", "stiffness", "damping"],
                    _ => &["axis", "length", "stiffness", "damping"],
                };
                self.warn_of_idle(site, idle, &format!("a {kind} joint"));
            }
            "avatar" if settings.word("follow") == "none" => {
                self.warn_of_idle(site, &["offset"], "an avatar that follows nothing")
            }
            "fluid" => match settings.word("kind").as_str() {
                "water" => {
                    self.warn_of_idle(site, &["wind", "closed", "buoyancy", "swirl", "fade", "cooling"], "water")
                }
                kind if settings.flag("closed") => {
                    self.warn_of_idle(site, &["level", "wind"], &format!("closed {kind}"))
                }
                kind => self.warn_of_idle(site, &["level"], kind),
            },
            "fog" if fields.number("end").zip(fields.number("start")).is_some_and(|(end, start)| end <= start) => {
                self.context.warn(
                    site,
                    Problem::new("this fog is a wall at its `start`").hint("make `end` further than that"),
                    fields.span_of("end"),
                );
            }
            "fog" if fields.written("end").is_some() => self.warn_of_idle(site, &["density"], "a fog with an `end`"),
            "bezier" if settings.written("points").is_some() => {
                self.warn_of_idle(site, CORNERS.as_flattened(), "a curve with points of its own")
            }
            "sound" => self.check_sound(site, fields),
            _ => {}
        }
    }
}
