//! Reads `<texture>`, `<video>`, `<effect>` and VC's `<shader_source_texture>`.

use std::sync::Arc;

use glam::Vec2;

use super::Reader;
use super::assets::Href;
use super::attributes::{When, needs};
use super::builder::NodeBuilder;
use super::dialect::needs_dialect;
use super::isf_inputs::input_for;
use crate::diagnostic::{Problem, quoted};
use crate::expand::{Expanded, Site};
use crate::mesh::{self, Image, Map, Wrap};
use crate::scene::media::{Media, MediaKind};
use crate::scene::parts::Settings;
use crate::scene::parts::passes::{EnvMode, Lookup, Pixels, Sampling, TextureType, VariableName};
use crate::scene::parts::textures::LoadedMedia;
use crate::scene::vocabulary::{ElementSpec, Tag, effect, filtering, origin, shader_source_texture, texture, tiling};
use crate::scene::{Fields, Texture};
use crate::source::Attribute;
use crate::value::Text;

/// Every OpenGL allows at least this many.
const MAX_LAYERS: usize = 256;

/// Whether a `<texture>` shows a variable or layers, and not one file.
fn has_other_pixels(texture: &Expanded) -> bool {
    let is = |name, value| texture.site.element.attribute(name).is_some_and(|it| it.value.text.trim() == value);
    is(origin::TYPE.spec.name, "variable_texture") || is(origin::DIMENSION.spec.name, "3")
}

impl<'a> Reader<'a, '_> {
    /// Reads the `<texture>` or `<video>` in a shape. If that is a part too, it joins the node before its shape does.
    pub(super) fn texture_in(&mut self, shape: &Expanded<'a>, builder: &mut NodeBuilder) -> Option<Arc<Texture>> {
        let spec_of = |child: &Expanded| {
            [Tag::Texture, Tag::Video].map(Tag::spec).into_iter().find(|it| child.site.element.is(it.name))
        };
        let mut textures = shape.children.iter().filter_map(|child| Some((spec_of(child)?, child)));
        let (spec, element) = textures.next()?;
        textures.for_each(|(_, second)| self.warn_of_second(&second.site));
        if spec.tag == Tag::Texture && has_other_pixels(element) {
            return self.leniently(|reader| reader.lookup_texture(spec, element));
        }
        let (fields, loaded) = self.leniently(|reader| reader.media_fields(spec, element))?;
        let map = match &loaded.media {
            Media::Image(image) => Map::of(image.clone()),
            Media::Flipbook(flipbook) => Map::of(flipbook.pages[0].clone()),
            _ => mesh::chequer(),
        };
        let is_lost = loaded.media == Media::Broken && MediaKind::of(&loaded.href) == MediaKind::Image;
        let mut texture = self.mapped_texture(&element.site, &fields, map, Pixels::Own);
        if is_lost && !loaded.href.is_empty() {
            texture.map = mesh::chequer();
        }
        let is_plain = (fields.written.iter()).all(|(attribute, formula)| {
            attribute.is_fixed_at_load && !attribute.is(texture::CAMERA)
                || attribute.is(texture::HREF) && !formula.expr.is_live()
        });
        texture.source = match &loaded.media {
            Media::Image(_) if is_plain => None,
            Media::Broken if is_plain && is_lost => None,
            Media::Link(id) if is_plain => Some(id.clone()),
            _ => self.leniently(|reader| reader.add_media_part(&fields, loaded, element, builder)),
        };
        Some(self.assets.intern_texture(texture))
    }

    /// Reads a `<shader_source_texture>`, or a `<texture>` that [`has_other_pixels`].
    pub(super) fn lookup_texture(
        &mut self,
        spec: &'static ElementSpec,
        element: &Expanded<'a>,
    ) -> Option<Arc<Texture>> {
        let site = &element.site;
        if self.dialect.is_none() {
            let written =
                if site.element.attribute("type").is_some() { "type=\"variable_texture\"" } else { "dimension=\"3\"" };
            return self.or_refuse(site, site.span(), Err(needs_dialect(&format!("texture {written}"))));
        }
        let fields = self.leaf(spec, element, When::Load)?;
        let href = Href::of(
            &fields,
            if spec.tag == Tag::Texture { texture::HREF.spec } else { shader_source_texture::HREF.spec },
        );
        let (image, pixels) = match fields.get(origin::TYPE) {
            TextureType::Variable => {
                let name = VariableName { node: href.path, name: fields.get(origin::VALUE).unwrap_or_default() };
                let image = fields.get(origin::ATTACHMENT).checked_sub(1).unwrap_or_else(|| {
                    let problem = Problem::new("there is no attachment 0").hint("they count from 1");
                    self.context.warn(site, problem, fields.span_of(origin::ATTACHMENT));
                    0
                }) as usize;
                self.findings.variable_uses.push((name.clone(), image, fields.span_of(origin::VALUE)));
                (None, Pixels::Variable(name, image))
            }
            TextureType::File if fields.get(origin::DIMENSION) == 3 => {
                let layers = self.layers(site, &href);
                (layers.first().cloned(), if layers.is_empty() { Pixels::Own } else { Pixels::Layers(layers) })
            }
            TextureType::File => (self.image(site, &href), Pixels::Own),
        };
        self.note_needs_order(&fields, &[origin::TYPE.spec, origin::DIMENSION.spec]);
        let texture = self.mapped_texture(site, &fields, image.map_or_else(mesh::chequer, Map::of), pixels);
        Some(self.assets.intern_texture(texture))
    }

    /// The images `a_001.png`, `a_002.png` and so on that `a.png` stands for, up to the first that is missing.
    fn layers(&mut self, site: &Site<'a>, href: &Href) -> Vec<Arc<Image>> {
        let (stem, ending) = href.path.trim().rsplit_once('.').unwrap_or((href.path.trim(), "png"));
        let mut layers = Vec::<Arc<Image>>::new();
        for number in 1.. {
            let layer = Href { path: format!("{stem}_{number:03}.{ending}").into(), span: href.span.clone() };
            let is_over = number > 1 && self.locate(site, &layer).is_err();
            let Some(image) = (!is_over).then(|| self.image(site, &layer)).flatten() else { break };
            let problem = match layers.first() {
                Some(first) if (first.width, first.height) != (image.width, image.height) => {
                    Problem::new(format!("{} is not of the size of the first layer", quoted(&layer.path)))
                }
                _ if number > MAX_LAYERS => Problem::new(format!("a texture has {MAX_LAYERS} layers at most")),
                _ => {
                    layers.push(image);
                    continue;
                }
            };
            self.context.warn(site, problem.hint("only the layers before it count"), layer.span);
            break;
        }
        layers
    }

    /// Lays an image on a shape as the attributes say.
    fn mapped_texture(&mut self, site: &Site<'a>, fields: &Fields, map: Map, pixels: Pixels) -> Texture {
        use tiling::{OFFSET_S, OFFSET_T, TILE_S, TILE_T};
        let is_tiled = tiling::ALL.iter().any(|attribute| fields.written(*attribute).is_some());
        let repeats = fields.written(texture::REPEAT).is_some() || is_tiled || self.dialect.is_some();
        let wrap = fields.get(texture::WRAP).unwrap_or(if repeats { Wrap::Repeat } else { Wrap::Clamp });
        let mut sampling = Sampling::of(fields, wrap);
        sampling.is_smooth &= fields.get(texture::SMOOTH);
        let (usual, or_zero) = (fields.get(texture::REPEAT), |key| fields.get::<Option<f32>>(key).unwrap_or(0.0));
        let repeat = Vec2::new(fields.get(TILE_S).unwrap_or(usual.x), fields.get(TILE_T).unwrap_or(usual.y));
        // VC counts from the bottom, and we from the top.
        let offset =
            if is_tiled { Vec2::new(or_zero(OFFSET_S), 1.0 - or_zero(OFFSET_T) - repeat.y) } else { Vec2::ZERO };
        self.note_needs_order(fields, &[filtering::RECTANGLE.spec, filtering::MIPMAPPED.spec]);
        // A lit shape's colour multiplies its texture anyway.
        if fields.get(texture::ENV_MODE) != EnvMode::Modulate {
            self.note_needs_order(fields, &[texture::ENV_MODE.spec]);
        }
        if !matches!(pixels, Pixels::Variable(..)) {
            let mut of_variables = vec![origin::VALUE.spec, origin::ATTACHMENT.spec];
            of_variables.retain(|attribute| fields.written(*attribute).is_some());
            self.warn_of_no_effect(site, &of_variables, "a texture that is no `variable_texture`");
        }
        let (map, mode) =
            (Map { wrap: sampling.wrap, is_smooth: sampling.is_smooth, ..map }, fields.get(texture::ENV_MODE));
        Texture { map, repeat, offset, source: None, lookup: Lookup { pixels, sampling, mode } }
    }

    /// Reads an `<effect>`, or a `<texture>` that is in no shape.
    pub(super) fn media_part(
        &mut self,
        spec: &'static ElementSpec,
        element: &Expanded<'a>,
        builder: &mut NodeBuilder,
    ) -> Option<()> {
        let (site, (fields, loaded)) = (&element.site, self.media_fields(spec, element)?);
        if spec.tag == Tag::Texture {
            let written = fields.written.iter().map(|(attribute, _)| *attribute);
            let written: Vec<_> = written.filter(|it| it.is_fixed_at_load && !it.is(texture::CAMERA)).collect();
            self.warn_of_no_effect(site, &written, "a texture that is in no shape");
            if fields.id().is_none() {
                let problem = Problem::new("`<texture>` has no effect here")
                    .hint("put it inside a shape, or give it an `id` for others to show");
                self.context.warn(site, problem, site.span());
                return None;
            }
        }
        self.add_media_part(&fields, loaded, element, builder).map(drop)
    }

    /// Loads what the element names. The fields leave out the attributes that are inputs of its shader.
    fn media_fields(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Option<(Fields, LoadedMedia)> {
        let site = &element.site;
        let attribute = if spec.tag == Tag::Effect { effect::HREF.spec } else { texture::HREF.spec };
        let when = if spec.tag == Tag::Effect { When::Load } else { When::Start };
        let written = site.element.attribute(attribute.name).map(|href| self.formula(site, attribute, href, when));
        let formula = written.map_or(Some(None), |formula| formula.map(Some))?;
        let href = formula.as_ref().and_then(|formula| formula.fixed_text()).unwrap_or_default();
        let media = match &formula {
            Some(formula) if spec.tag == Tag::Effect && MediaKind::of(&href) != MediaKind::Shader => {
                let problem = Problem::new(format!("{} is no ISF shader", quoted(&href))).hint("name a `.fs` file");
                self.context.warn(site, problem, formula.span.clone());
                Media::Broken
            }
            Some(formula) if !formula.expr.is_live() => self.media(site, &href, &formula.span),
            _ => Media::Broken,
        };
        let has_inputs = spec.tag == Tag::Effect || MediaKind::of(&href) == MediaKind::Shader;
        let is_apart = |written: &Attribute| {
            let is_input = media.shader().is_some_and(|isf| input_for(isf, written).is_some());
            written.is(attribute.name) || is_input || has_inputs && spec.attribute(&written.name).is_none()
        };
        let (mut fields, is_valid) = self.fields_except(is_apart, spec, site, When::Start);
        fields.written.extend(formula.map(|formula| (attribute, formula)));
        self.refuse_live_values(site, &fields, |_| "use a constant, as in `{#name}`");
        let media = match (fields.written(attribute).is_some(), fields.get(texture::CAMERA)) {
            (false, Some(number)) => Media::Camera(number),
            (false, None) if spec.tag == Tag::Video || spec.tag == Tag::Texture && fields.id().is_none() => {
                return self.or_refuse(site, site.span(), Err(needs(spec, attribute)));
            }
            _ => {
                self.warn_of_no_effect(site, &[texture::CAMERA.spec], "a texture with an `href`");
                media
            }
        };
        self.children(spec, &element.children);
        is_valid.then_some((fields, LoadedMedia { href, media, is_chosen: false }))
    }

    /// Returns the part's id.
    fn add_media_part(
        &mut self,
        fields: &Fields,
        loaded: LoadedMedia,
        element: &Expanded<'a>,
        builder: &mut NodeBuilder,
    ) -> Option<Text> {
        let (shader, mut settings) = (loaded.media.shader().cloned(), Settings::new(fields.spec));
        settings.id = builder.next_part_id();
        settings.assets_mut().media = Some(loaded);
        let mut later = Vec::new();
        let part = self.part_from(fields, element, builder.parts.len(), settings, &mut later)?;
        let id = part.settings.id.clone();
        builder.parts.push(Arc::new(part));
        shader.inspect(|isf| self.declare_inputs(isf, &id, fields.spec, &element.site, builder));
        if !later.is_empty() {
            builder.logic().setup.extend(later);
        }
        Some(id)
    }
}
