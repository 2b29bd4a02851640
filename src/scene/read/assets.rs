//! Reads the files that parts name: meshes, images, videos, fonts, shaders and sounds. A missing or broken file gives a
//! warning, and a placeholder stands in for it.

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::attributes::When;
use super::{Reader, charge};
use crate::diagnostic::{Cause, Problem, Result, Span};
use crate::expand::{Expanded, Site};
use crate::mesh::rig::Rig;
use crate::mesh::{self, Axes, Finish, Image, Map, Mesh, Panorama, Wrap};
use crate::samples::Samples;
use crate::scene::media::isf::Isf;
use crate::scene::media::{Charge, Failure, Loader, Media, decode_or_reuse};
use crate::scene::parts::Assets;
use crate::scene::parts::models::Handedness;
use crate::scene::parts::widgets::style;
use crate::scene::vocabulary::{AttributeSpec, ElementSpec, Tag, glsl, model, picture, sky, sound, text};
use crate::scene::{Code, Fields, Shader, Texture};
use crate::text::Font;
use crate::value::Text;
use crate::video::lacks_ffmpeg;

/// What this load has decoded from each file. Copies share the result, which is charged only once.
#[derive(Default)]
pub struct AssetCache {
    paths: FxHashMap<(Text, PathBuf), Result<PathBuf>>,
    models: FxHashMap<(PathBuf, Axes), Result<Model>>,
    images: Decoded<Image>,
    fonts: Decoded<Font>,
    sound_paths: FxHashMap<(Text, PathBuf), Result<PathBuf>>,
    sounds: Decoded<Samples>,
    panoramas: Decoded<Panorama>,
    media: FxHashMap<(Text, PathBuf), Result<Media, Failure>>,
    has_warned_of_ffmpeg: bool,
    pub isf_shaders: Vec<Arc<Isf>>,
    textures: Vec<Arc<Texture>>,
    pub shaders: Vec<Arc<Shader>>,
}

type Decoded<T> = FxHashMap<PathBuf, Result<Arc<T>>>;

#[derive(Clone)]
struct Model {
    mesh: Arc<Mesh>,
    rig: Option<Arc<Rig>>,
}

impl AssetCache {
    pub fn has_sounds(&self) -> bool {
        self.sounds.values().any(Result::is_ok)
            || self.media.values().any(|it| matches!(it, Ok(Media::Video(_, Some(_)))))
    }

    pub fn intern_texture(&mut self, texture: Texture) -> Arc<Texture> {
        interned(&mut self.textures, texture)
    }

    pub fn fonts(&self) -> impl Iterator<Item = &Arc<Font>> {
        self.fonts.values().flatten()
    }
}

/// Reuses a recent value that equals `new`, or else adds `new`. Shapes that share a value can be drawn together.
fn interned<T: PartialEq>(latest: &mut Vec<Arc<T>>, new: T) -> Arc<T> {
    const MOST_SEARCHED: usize = 256;
    let known = latest.iter().rev().take(MOST_SEARCHED).find(|known| ***known == new).cloned();
    known.unwrap_or_else(|| latest.push_mut(Arc::new(new)).clone())
}

/// A file that an element names, and where it does so.
pub struct Href {
    pub path: Text,
    pub span: Span,
}

impl Href {
    pub fn of(fields: &Fields, attribute: &'static AttributeSpec) -> Self {
        let formula = fields.formula(attribute);
        Self { path: formula.fixed_text().unwrap_or_default(), span: formula.span }
    }
}

impl<'a> Reader<'a, '_> {
    pub(super) fn locate(&mut self, site: &Site, href: &Href) -> Result<PathBuf> {
        let (href, limits) = (&href.path, &self.context.scope.limits);
        let known = self.assets.paths.entry((href.clone(), site.file.path.clone()));
        known.or_insert_with(|| self.documents.files.resolve(href, &site.file.path, limits)).clone()
    }

    fn or_warn<T>(&mut self, site: &Site, href: &Href, asset: Result<T>) -> Option<T> {
        let lenient = |problem: Problem| match problem.cause {
            Cause::Limit => problem,
            _ => problem.caused_by(Cause::Missing),
        };
        self.or_refuse(site, href.span.clone(), asset.map_err(lenient))
    }

    /// Reads and decodes a file, unless `cache` has it.
    fn decoded<T: Any + Send + Sync>(
        &mut self,
        (site, href): (&Site, &Href),
        cache: fn(&mut AssetCache) -> &mut Decoded<T>,
        decode: impl FnOnce(Arc<[u8]>, Charge) -> Result<T>,
    ) -> Option<Arc<T>> {
        let asset = self.locate(site, href).and_then(|path| {
            let limits = &self.context.scope.limits;
            let read = |path: &PathBuf| {
                let bytes = self.documents.files.read(path, limits)?;
                decode_or_reuse(bytes, &mut |more| charge(&mut self.bytes_charged, more, limits), decode)
            };
            cache(&mut self.assets).entry(path).or_insert_with_key(read).clone()
        });
        self.or_warn(site, href, asset)
    }

    pub(super) fn image(&mut self, site: &Site, href: &Href) -> Option<Arc<Image>> {
        self.decoded((site, href), |cache| &mut cache.images, |bytes, charge| Image::decode(&bytes, charge))
    }

    /// The font that a text or widget names.
    pub(super) fn font(&mut self, site: &Site, fields: &Fields) -> Option<Arc<Font>> {
        let attribute = if fields.spec.is_widget() { style::FONT.spec } else { text::FONT.spec };
        fields.written(attribute)?.expr.constant()?;
        let decode = |bytes: Arc<[u8]>, charge: Charge| charge(bytes.len() as u64).and_then(|()| Font::decode(bytes));
        self.decoded((site, &Href::of(fields, attribute)), |cache| &mut cache.fonts, decode)
    }

    pub(super) fn picture(&mut self, site: &Site, fields: &Fields) -> Arc<Texture> {
        let image = self.image(site, &Href::of(fields, picture::HREF.spec));
        let map = image.map_or_else(mesh::chequer, |image| Map { wrap: [Wrap::Clamp; 2], ..Map::of(image) });
        Arc::new(Texture::of(map))
    }

    pub(super) fn samples(&mut self, site: &Site, fields: &Fields) -> Option<Arc<Samples>> {
        fields.get(sound::HREF)?;
        let (href, limits) = (Href::of(fields, sound::HREF.spec), &self.context.scope.limits);
        let files = &mut self.documents.files;
        let known = self.assets.sound_paths.entry((href.path.clone(), site.file.path.clone()));
        let path = known.or_insert_with(|| files.resolve_streamed(&href.path, &site.file.path, limits)).clone();
        let read = |path: &PathBuf| {
            let charge = &mut |more| charge(&mut self.bytes_charged, more, limits);
            decode_or_reuse(files.read_if_small(path, limits)?, charge, Samples::decode)
        };
        let samples = path.and_then(|path| self.assets.sounds.entry(path).or_insert_with_key(read).clone());
        self.or_warn(site, &href, samples)
    }

    pub(super) fn panorama(&mut self, site: &Site, fields: &Fields) -> Option<Arc<Panorama>> {
        fields.get(sky::HREF)?;
        let decode = |bytes: Arc<[u8]>, charge: Charge| Panorama::decode(&bytes, charge);
        self.decoded((site, &Href::of(fields, sky::HREF.spec)), |cache| &mut cache.panoramas, decode)
    }

    pub(super) fn media(&mut self, site: &Site, href: &Text, span: &Span) -> Media {
        let limits = &self.context.scope.limits;
        let load = || {
            let charge = &mut |more| charge(&mut self.bytes_charged, more, limits);
            let loaded = Loader { files: &mut self.documents.files, limits, charge }.load(href, &site.file.path);
            loaded.inspect(|media| self.assets.isf_shaders.extend(media.shader().cloned()))
        };
        match self.assets.media.entry((href.clone(), site.file.path.clone())).or_insert_with(load).clone() {
            Ok(media) => {
                if let Media::Link(id) = &media {
                    self.links.entry(span.key()).or_insert((id.clone(), span.clone()));
                }
                media
            }
            Err((problem, _))
                if lacks_ffmpeg(&problem) && std::mem::replace(&mut self.assets.has_warned_of_ffmpeg, true) =>
            {
                Media::Broken
            }
            Err((problem, own_span)) => {
                let href = Href { path: href.clone(), span: own_span.unwrap_or_else(|| span.clone()) };
                self.or_warn(site, &href, Err(problem)).unwrap_or(Media::Broken)
            }
        }
    }

    pub(super) fn imported(&mut self, site: &Site, fields: &Fields, assets: &mut Assets) {
        let href = Href::of(fields, model::HREF.spec);
        let axes =
            Axes { up: fields.get(model::UP), is_left_handed: fields.get(model::HANDEDNESS) == Handedness::Left };
        let mut warnings = Vec::new();
        let imported = self.locate(site, &href).and_then(|path| {
            let limits = &self.context.scope.limits;
            let read = |(path, _): &(PathBuf, _)| {
                let charge = &mut |more| charge(&mut self.bytes_charged, more, limits);
                let model = mesh::import(path, axes, &mut self.documents.files, limits, charge)?;
                warnings = model.warnings;
                let finish = |material: Option<_>| material.map_or(Finish::Plain, |it| Finish::Tinted(Arc::new(it)));
                let mesh = Mesh::joined(model.pieces.into_iter().map(|piece| (finish(piece.material), piece.mesh)));
                Ok(Model { mesh: Arc::new(mesh), rig: model.rig.map(Arc::new) })
            };
            self.assets.models.entry((path, axes)).or_insert_with_key(read).clone()
        });
        warnings.into_iter().for_each(|problem| self.context.warn(site, problem, href.span.clone()));
        let Model { mesh, rig } =
            self.or_warn(site, &href, imported).unwrap_or(Model { mesh: mesh::placeholder(), rig: None });
        let is_needed =
            |rig: &Arc<Rig>| fields.get(model::NODES) || !rig.animations.is_empty() || rig.has_morph_targets();
        (assets.mesh, assets.rig) = (Some(mesh), rig.filter(is_needed));
    }

    pub(super) fn shader(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Option<Arc<Shader>> {
        self.leniently(|reader| reader.fields(spec, &element.site, When::Load))?;
        let mut shader = Shader::default();
        for (spec, child) in self.children(spec, &element.children) {
            let stage = match spec.tag {
                // The shape's node has read these.
                Tag::ShaderSource | Tag::ShaderSourceTexture => continue,
                Tag::VertexShader | Tag::Vertexshader => &mut shader.vertex,
                _ => &mut shader.fragment,
            };
            shader.is_vc |= spec.needs_dialect;
            match stage {
                Some(_) => self.warn_of_second(&child.site),
                None => *stage = self.leniently(|reader| reader.glsl(spec, child)),
            }
            shader.is_incomplete |= stage.is_none();
        }
        self.findings.has_glsl |= shader.is_vc;
        (shader != Shader::default()).then(|| interned(&mut self.assets.shaders, shader))
    }

    fn glsl(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Option<Code> {
        let (site, fields) = (&element.site, self.leaf(spec, element, When::Load)?);
        let href = Href::of(&fields, glsl::HREF.spec);
        let code = match (fields.get(glsl::HREF), &site.element.text) {
            (None, Some(text)) => Ok(Code { excerpt: text.clone(), file: site.file.clone(), component: None }),
            (Some(_), None) => self.locate(site, &href).and_then(|path| {
                let file = self.documents.files.read_text(&path, &self.context.scope.limits)?;
                Ok(Code::of_file(&file))
            }),
            _ => Err(Problem::new(format!("`<{}>` needs either GLSL or `href`", spec.name)).hint("write just one")),
        };
        self.or_warn(site, &href, code)
    }
}
