//! glTF's materials and their textures. A texture that fails to load is left out with a warning.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine2, Vec3, Vec4};
use gltf::json::material::AlphaMode;
use gltf::json::texture::{Info, MagFilter, WrappingMode};
use gltf::json::validation::Checked::{self, Valid};
use gltf::json::{self, Index};

use super::data::{Data, Uri};
use super::get;
use crate::diagnostic::{Problem, Result};
use crate::mesh::import::{Import, malformed};
use crate::mesh::{Coverage, Image, Map, Material, Wrap};

#[derive(Default)]
pub struct Materials {
    uv_sets: BTreeMap<Index<json::Material>, u32>,
    images: BTreeMap<Index<json::Image>, Result<Arc<Image>>>,
}

/// A reference to a texture, with its UV set and UV transform.
#[derive(Clone, Copy)]
struct TextureRef {
    texture: Index<json::Texture>,
    uv_set: u32,
    pose: Affine2,
}

impl TextureRef {
    fn of(info: &Info) -> Self {
        let transform = info.extensions.as_ref().and_then(|extensions| extensions.texture_transform.as_ref());
        // The extension rotates anticlockwise with v pointing down. Its sample shader has the opposite sign.
        let pose = transform.map_or(Affine2::IDENTITY, |it| {
            Affine2::from_scale_angle_translation(it.scale.0.into(), -it.rotation.0, it.offset.0.into())
        });
        Self { texture: info.index, uv_set: transform.and_then(|it| it.tex_coord).unwrap_or(info.tex_coord), pose }
    }
}

impl Materials {
    /// Defines the material if it is new, and gives the set of texture coordinates that it reads.
    pub fn define(&mut self, index: Index<json::Material>, data: &mut Data, import: &mut Import) -> Result<u32> {
        if let Some(uv_set) = self.uv_sets.get(&index) {
            return Ok(*uv_set);
        }
        import.charge_each(1, size_of::<Material>())?;
        let written = get(data.root, index, "material")?;
        let mut material = factors(written);
        let usages = usages(written);
        // A mesh has one set of coordinates, so the first texture decides for all.
        let (uv_set, pose) = usages.iter().flatten().next().map_or((0, Affine2::IDENTITY), |it| (it.uv_set, it.pose));
        let Material { color_map, metal_map, emission_map, normal_map, occlusion_map, .. } = &mut material;
        for (slot, usage) in [color_map, metal_map, emission_map, normal_map, occlusion_map].into_iter().zip(usages) {
            let Some(usage) = usage else { continue };
            if (usage.uv_set, usage.pose) == (uv_set, pose) {
                let map = self.map(usage.texture, data, import);
                *slot = import.tolerate(map)?;
            } else {
                let problem = Problem::new("its textures that need a second set of coordinates are not used");
                import.warn(problem.hint("give all the textures of a material the same UV map and transform"));
            }
        }
        if specular_glossiness(written).is_some_and(|it| it.specular_glossiness_texture.is_some()) {
            import.warn_unused("specular and glossiness maps");
        }
        if written.occlusion_texture.as_ref().is_some_and(|it| it.strength.0 != 1.0) {
            import.warn_unused("occlusion strengths");
        }
        import.assembly.define(index.value() as u32, material, pose);
        self.uv_sets.insert(index, uv_set);
        Ok(uv_set)
    }

    fn map(&mut self, index: Index<json::Texture>, data: &mut Data, import: &mut Import) -> Result<Map> {
        let texture = get(data.root, index, "texture")?;
        let sampler = texture.sampler.map(|sampler| get(data.root, sampler, "sampler")).transpose()?;
        let image = self.images.entry(texture.source).or_insert_with(|| image(texture.source, data, import));
        Ok(Map {
            image: image.clone()?,
            wrap: sampler.map_or([Wrap::Repeat; 2], |sampler| [sampler.wrap_s, sampler.wrap_t].map(wrap)),
            is_smooth: sampler.is_none_or(|sampler| sampler.mag_filter != Some(Valid(MagFilter::Nearest))),
        })
    }
}

fn specular_glossiness(written: &json::Material) -> Option<&json::extensions::material::PbrSpecularGlossiness> {
    written.extensions.as_ref()?.pbr_specular_glossiness.as_ref()
}

fn factors(written: &json::Material) -> Material {
    let (pbr, extensions) = (&written.pbr_metallic_roughness, written.extensions.as_ref());
    let (color, metallic, roughness) = match specular_glossiness(written) {
        Some(older) => (older.diffuse_factor.0, 0.0, 1.0 - older.glossiness_factor.0),
        None => (pbr.base_color_factor.0, pbr.metallic_factor.0, pbr.roughness_factor.0),
    };
    let is_unlit = extensions.is_some_and(|it| it.unlit.is_some());
    let strength = extensions.and_then(|it| it.emissive_strength.as_ref()).map_or(1.0, |it| it.emissive_strength.0);
    // An unlit material's emission is only a fallback, for programs that do not know the extension.
    let strength = if is_unlit { 0.0 } else { strength };
    Material {
        color: Vec4::from(color).clamp(Vec4::ZERO, Vec4::ONE),
        metallic: metallic.clamp(0.0, 1.0),
        roughness: roughness.clamp(0.0, 1.0),
        emission: Vec3::from(written.emissive_factor.0).clamp(Vec3::ZERO, Vec3::ONE) * strength.clamp(0.0, f32::MAX),
        normal_scale: written.normal_texture.as_ref().map_or(1.0, |it| it.scale.clamp(f32::MIN, f32::MAX)),
        coverage: match written.alpha_mode {
            Valid(AlphaMode::Blend) => Coverage::Blended,
            Valid(AlphaMode::Mask) => Coverage::Cutout(written.alpha_cutoff.map_or(0.5, |cutoff| cutoff.0)),
            _ => Coverage::Opaque,
        },
        is_unlit,
        ..Material::default()
    }
}

/// The references to the colour, metal, emission, normal and occlusion textures, in that order.
fn usages(written: &json::Material) -> [Option<TextureRef>; 5] {
    let pbr = &written.pbr_metallic_roughness;
    let color = specular_glossiness(written).map_or(&pbr.base_color_texture, |older| &older.diffuse_texture);
    let [color, metal, emission] = [color, &pbr.metallic_roughness_texture, &written.emissive_texture]
        .map(|info| info.as_ref().map(TextureRef::of));
    // The parser drops the transform of normal and occlusion textures. Exporters give them the same one as the others.
    let pose = color.or(metal).or(emission).map_or(Affine2::IDENTITY, |usage| usage.pose);
    let normal = written.normal_texture.as_ref().map(|it| TextureRef { texture: it.index, uv_set: it.tex_coord, pose });
    let shade =
        written.occlusion_texture.as_ref().map(|it| TextureRef { texture: it.index, uv_set: it.tex_coord, pose });
    [color, metal, emission, normal, shade]
}

fn wrap(mode: Checked<WrappingMode>) -> Wrap {
    match mode {
        Valid(WrappingMode::ClampToEdge) => Wrap::Clamp,
        Valid(WrappingMode::MirroredRepeat) => Wrap::Mirror,
        _ => Wrap::Repeat,
    }
}

fn image(index: Index<json::Image>, data: &mut Data, import: &mut Import) -> Result<Arc<Image>> {
    let written = data.root.get(index).ok_or_else(|| malformed("a texture has no PNG or JPEG image"))?;
    let decoded = match (written.uri.as_deref().map(Uri::parse).transpose()?, written.buffer_view) {
        (Some(Uri::File(href)), _) => return import.image_file(&href, import.path),
        (Some(Uri::Inline(bytes)), _) => Image::decode(&bytes, import.charge),
        (None, Some(view)) => Image::decode(data.view(view, import)?, import.charge),
        (None, None) => Err(malformed("it has no data")),
    };
    decoded.map(Arc::new).map_err(|problem| problem.about(format_args!("image {index}")))
}
