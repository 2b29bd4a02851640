//! Reads shapes, transformations, cameras, lights, sounds and sensors.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::Reader;
use super::attributes::When;
use super::builder::NodeBuilder;
use super::surfaces::Surface;
use crate::diagnostic::Problem;
use crate::expand::{Expanded, Site};
use crate::scene::parts::appearance::{attribute_given_by, color_of};
use crate::scene::parts::lights::LightType;
use crate::scene::parts::shapes::corners;
use crate::scene::parts::{Settings, Warnings};
use crate::scene::vocabulary::{AttributeSpec, ElementSpec, Tag, light, look, point, shininess, sound};
use crate::scene::{Action, Body, Fields, Formula, Handler, Part, PartData, Parts, Place, Trigger};
use crate::value::Value;

/// What a part is charged against the `memory` limit. It is fixed, so that every build refuses the same scenes.
const PART_BYTES: u64 = 288;

/// An empty shape element, compared by its name and the text of its attributes.
pub struct ShapeKey<'a>(&'a crate::source::Element);

impl PartialEq for ShapeKey<'_> {
    fn eq(&self, Self(other): &Self) -> bool {
        let mut pairs = self.0.attributes.iter().zip(&other.attributes);
        (&self.0.name, self.0.attributes.len()) == (&other.name, other.attributes.len())
            && pairs.all(|(a, b)| a.name == b.name && a.value.text == b.value.text)
    }
}

impl Eq for ShapeKey<'_> {}

impl Hash for ShapeKey<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.name.hash(hasher);
        self.0.attributes.iter().for_each(|attribute| attribute.value.text.hash(hasher));
    }
}

impl<'a> Reader<'a, '_> {
    pub(super) fn part(
        &mut self,
        spec: &'static ElementSpec,
        element: &Expanded<'a>,
        builder: &mut NodeBuilder,
    ) -> Option<()> {
        for child in
            element.children.iter().filter(|child| spec.is_shape() && child.site.element.is(Tag::Physical.spec().name))
        {
            self.physical(child, builder);
        }
        if spec.tag == Tag::Graph && builder.parts.iter().any(|part| part.settings.assets().spring_mesh.is_some()) {
            let problem =
                Problem::missing("a node has one `<graph>` at most").hint("put this one in a node of its own");
            return self.or_refuse(&element.site, element.site.span(), Err(problem));
        }
        let is_second = spec.is_one_per_node && builder.parts.iter().any(|part| part.settings.spec == spec)
            || spec.tag == Tag::Avatar && self.avatar.is_some();
        match spec.tag {
            Tag::Fluid => self.has_fluid = true,
            Tag::Tracker => self.has_trackers = true,
            Tag::Particles if !builder.parts.iter().any(|part| part.settings.spec == spec) => {
                let handler = Handler::new(Trigger::message("burst"), Body::Burst, element.site.span());
                builder.logic().handlers.push(Arc::new(handler));
            }
            Tag::Emitter => _ = self.emitter.get_or_insert(element.site),
            _ => {}
        }
        if is_second {
            self.warn_of_second(&element.site);
            return None;
        }
        let key = std::ptr::from_ref(element.site.element);
        let shape_key = (spec.is_shape()
            && spec.tag != Tag::Mesh
            && element.is_fixed
            && element.children.is_empty()
            && element.site.element.text.is_none())
        .then_some(ShapeKey(element.site.element));
        if let Some(shared) = self.reusable.parts.get(&key).or_else(|| self.reusable.shapes.get(shape_key.as_ref()?)) {
            builder.parts.push(shared.clone());
            return Some(());
        }
        let (mut fields, mut later) = (self.fields(spec, &element.site, When::Start)?, Vec::new());
        if spec.tag == Tag::Light && self.dialect.is_some() {
            as_vc_means_it(&mut fields);
        }
        let parts_before = builder.parts.len();
        let texture = spec.can_hold(Tag::Texture.spec()).then(|| self.texture_in(element, builder)).flatten();
        let inputs = spec.is_shape().then(|| self.shader_inputs(element, builder)).flatten();
        let adds_to_its_node = builder.parts.len() > parts_before || inputs.is_some();
        let mut settings = Settings::with(spec, self.read_words(&element.site, &mut fields, builder), texture);
        if let Some(inputs) = inputs {
            settings.assets_mut().inputs = Some(Arc::new(inputs));
        }
        let part = Arc::new(self.part_from(&fields, element, builder.parts.len(), settings, &mut later)?);
        if let PartData::Avatar(avatar) = &part.data {
            self.avatar = Some((avatar.template.clone(), element.site));
        }
        let mut bindings = builder.logic.iter().flat_map(|logic| &logic.bindings);
        let has_bound_words = bindings.next_back().is_some_and(|last| last.words_of == Some(builder.parts.len()));
        if element.is_fixed && later.is_empty() && !has_bound_words && !adds_to_its_node && element.site.is_repeated() {
            self.reusable.parts.insert(key, part.clone());
        }
        // A shape with an unknown attribute is not reused, so that each place gets its warning.
        let is_clean = later.is_empty() && fields.written.len() == element.site.element.attributes.len();
        self.reusable.shapes.extend(shape_key.filter(|_| is_clean).map(|shape_key| (shape_key, part.clone())));
        builder.parts.push(part);
        for action in later {
            let is_live_text = fields
                .written
                .iter()
                .any(|(attribute, formula)| attribute.is_live && action.operands.last() == Some(formula));
            if is_live_text { &mut builder.logic().live_texts } else { &mut builder.logic().setup }.push(action);
        }
        Some(())
    }

    /// Attributes that read variables go to `later`, as actions on the part at `index`.
    pub(super) fn part_from(
        &mut self,
        fields: &Fields,
        element: &Expanded<'a>,
        index: usize,
        mut settings: Settings,
        later: &mut Vec<Action>,
    ) -> Option<Part> {
        let (spec, site) = (fields.spec, &element.site);
        self.give_defaults(&mut settings);
        for (attribute, formula) in &fields.written {
            match formula.expr.constant() {
                Some(value) => self.or_refuse(site, formula.span.clone(), settings.set(attribute, Some(value)))?,
                None => {
                    later.push(Action::assign(Place::PartAt(index), [(*attribute, formula.clone())], &formula.span))
                }
            }
        }
        let (mut surface, mut light_points) =
            (Surface::default(), [light::POSITION.spec, light::LOOK_AT.spec].into_iter());
        // A schedule's children are scripts, which its interpolator reads. Those of a widget, a view or a transformation
        // belong to its node.
        for (child_spec, child) in self.children(spec, &element.children) {
            if spec.is_widget() || matches!(spec.tag, Tag::Schedule | Tag::View | Tag::Transformation | Tag::FboStorage)
            {
                break;
            }
            match child_spec.tag {
                Tag::Color | Tag::Diffuse | Tag::Material => {
                    _ = self.appearance(child_spec, child, &mut settings, index, later)
                }
                Tag::Point if spec.tag == Tag::Light => _ = self.light_point(child, light_points.next(), &mut settings),
                Tag::Shader if settings.assets().inputs.as_ref().is_some_and(|inputs| inputs.is_cg) => {}
                Tag::Shader if settings.assets().shader.is_some() => self.warn_of_second(&child.site),
                Tag::Shader => settings.assets_mut().shader = self.shader(child_spec, child),
                // The node reads these, the operands of a `<csg>` and the nodes in a `<mesh>`.
                _ if matches!(child_spec.tag, Tag::Physical | Tag::Texture | Tag::Video)
                    || matches!(spec.tag, Tag::Csg | Tag::Mesh) => {}
                _ => _ = self.surface_piece(child_spec, child, &mut surface),
            };
        }
        if spec.tag == Tag::Graph && surface.has_corners() {
            let problem = Problem::new("a graph works out its own normals and texture coordinates");
            self.context.warn(site, problem.hint("remove its `<facenormal>` and `<facetexture>`"), site.span());
        }
        match spec.tag {
            Tag::FboStorage => self.storage(element, &mut settings)?,
            Tag::Path => self.path(site, fields, &surface, &mut settings)?,
            Tag::Mesh => self.imported(site, fields, settings.assets_mut()),
            Tag::Sound => settings.assets_mut().samples = self.samples(site, fields),
            Tag::Graph => settings.assets_mut().spring_mesh = Some(Arc::new(self.spring_mesh(site, surface)?)),
            Tag::Subdivision => settings.assets_mut().control_mesh = Some(Arc::new(self.control_mesh(site, &surface)?)),
            Tag::Strip => settings.assets_mut().mesh = Some(Arc::new(self.strip(site, surface)?)),
            Tag::Patch => settings.assets_mut().mesh = Some(Arc::new(self.patch(site, &surface)?)),
            Tag::Bezier => surface.give_points(&mut settings),
            Tag::Picture => settings.assets_mut().texture = Some(self.picture(site, fields)),
            Tag::Sky => settings.assets_mut().panorama = self.panorama(site, fields),
            _ => {}
        }
        self.charge(site, settings.kind().bytes_needed(&settings).saturating_add(PART_BYTES))?;
        self.check_part(site, fields, &settings);
        let part = self.or_refuse(site, site.span(), Part::new(settings))?;
        if let PartData::Shape(shape) = &part.data
            && Arc::strong_count(&shape.mesh) == 1
            && spec.tag != Tag::Subdivision
        {
            self.charge(site, shape.mesh.bytes())?;
        }
        Some(part)
    }

    /// Reads a `<point>` in a light, which gives it this attribute.
    fn light_point(
        &mut self,
        point: &Expanded<'a>,
        attribute: Option<&'static AttributeSpec>,
        light: &mut Settings,
    ) -> Option<()> {
        let fields = self.leaf(Tag::Point.spec(), point, When::Load)?;
        self.warn_of_no_effect(&point.site, &[&[point::RADIUS.spec], look::ALL].concat(), "a point in a light");
        let problem = || Problem::missing("a light has two points at most").hint("give its place, and then its aim");
        let attribute = self.or_refuse(&point.site, point.site.span(), attribute.ok_or_else(problem))?;
        let place = glam::Vec3::from([corners::X1, corners::Y1, corners::Z1].map(|key| fields.get(key)));
        light.set(attribute, Some(&place.into())).ok()
    }

    fn appearance(
        &mut self,
        spec: &'static ElementSpec,
        element: &Expanded<'a>,
        settings: &mut Settings,
        index: usize,
        later: &mut Vec<Action>,
    ) -> Option<()> {
        let mut fields = self.fields(spec, &element.site, When::Start)?;
        self.drop_storage_attributes(&element.site, &mut fields);
        for (child_spec, child) in self.children(spec, &element.children) {
            self.appearance(child_spec, child, settings, index, later);
        }
        let attribute = settings.spec.attribute(attribute_given_by(spec.tag)?.name)?;
        let value = match fields.written(shininess::S) {
            Some(shininess) => shininess.expr.constant().or(attribute.default_value())?.clone(),
            None => color_of(&fields),
        };
        let live: Vec<_> = fields.written.iter().filter(|(_, formula)| formula.expr.is_live()).cloned().collect();
        if !live.is_empty() {
            later.push(Action::assign(Place::Material(attribute, Parts::At(index)), live, &fields.span));
        }
        self.or_refuse(&element.site, fields.span, settings.set(attribute, Some(&value)))
    }

    fn check_part(&mut self, site: &Site<'a>, fields: &Fields, settings: &Settings) {
        let mut warnings = Warnings::new(site, fields);
        settings.kind().check(settings, &mut warnings);
        for (problem, span) in warnings.into_found() {
            self.context.warn(site, problem, span);
        }
        if fields.written(sound::SOURCE).is_some() && fields.written(sound::HREF).is_none() {
            self.sound_without_file.get_or_insert(*site);
        }
    }
}

/// In VC, as in POV-Ray, a spotlight's `falloff` is the angle from its axis at which it ends.
fn as_vc_means_it(light: &mut Fields) {
    let is_a_cone = matches!(light.get(light::TYPE), LightType::Spot | LightType::Strobe);
    if let Some(degrees) = light.get(light::FALLOFF).filter(|_| is_a_cone && light.written(light::ANGLE).is_none()) {
        let cone = Formula::constant(Value::from_f32(2.0 * degrees), &light.span_of(light::FALLOFF));
        light.written.retain(|(attribute, _)| !attribute.is(light::FALLOFF));
        light.written.push((light::ANGLE.spec, cone));
    }
}
