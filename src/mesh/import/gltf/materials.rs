//! glTF's materials and their textures. A texture that fails to load is left out with a warning.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine2, Vec3, Vec4};

use super::data::{Data, Uri};
use super::get;
use super::schema::{self, TextureUse};
use crate::diagnostic::{Problem, Result};
use crate::mesh::import::{Import, malformed};
use crate::mesh::{Coverage, Image, Map, Material, Workflow, Wrap};

const NEAREST: u32 = 9728;
const CLAMP_TO_EDGE: u32 = 33071;
const MIRRORED_REPEAT: u32 = 33648;
/// What glTF's usual non-metal, with an index of refraction of 1.5, mirrors when seen head on.
const USUAL_REFLECTANCE: f32 = 0.04;

#[derive(Default)]
pub struct Materials {
    /// The materials that primitives use, in the order in which they were met.
    pub used: Vec<Arc<Material>>,
    /// By the file's own numbers.
    pub known: BTreeMap<usize, Known>,
    images: BTreeMap<usize, Result<Arc<Image>>>,
}

#[derive(Clone)]
pub struct Known {
    /// An index in [`Materials::used`].
    pub index: usize,
    /// The numbers of the file's sets of texture coordinates that become a mesh's first and second.
    pub uv_sets: Vec<u32>,
}

impl Materials {
    /// Reads the material if it is new.
    pub fn define(&mut self, number: usize, data: &mut Data, import: &mut Import) -> Result<Known> {
        if let Some(known) = self.known.get(&number) {
            return Ok(known.clone());
        }
        import.charge_each(2, size_of::<Material>())?;
        let written = get(&data.root.materials, number, "material")?;
        let (mut material, mut uv_sets) = (factors(written), Vec::new());
        for (slot, usage) in slots(&mut material, written) {
            if let Some(usage) = usage {
                let map = self.map(usage, &mut uv_sets, data, import);
                *slot = import.tolerate(map)?;
            }
        }
        let known = Known { index: self.used.len(), uv_sets };
        import.assembly.define(number as u32, material.clone());
        self.used.push(Arc::new(material));
        self.known.insert(number, known.clone());
        Ok(known)
    }

    fn map(&mut self, usage: &TextureUse, uv_sets: &mut Vec<u32>, data: &mut Data, import: &mut Import) -> Result<Map> {
        let (root, placing) = (data.root, &usage.extensions.transform);
        let uv_set = placing.tex_coord.unwrap_or(usage.tex_coord);
        if !uv_sets.contains(&uv_set) {
            if uv_sets.len() == 2 {
                return Err(Problem::new("its textures that need a third set of coordinates are not used")
                    .hint("give each material two UV maps at most"));
            }
            uv_sets.push(uv_set);
        }
        // The extension rotates anticlockwise with v pointing down. Its sample shader has the opposite sign.
        let transform =
            Affine2::from_scale_angle_translation(placing.scale.into(), -placing.rotation, placing.offset.into());
        let texture = get(&root.textures, usage.index, "texture")?;
        let sampler = texture.sampler.map(|sampler| get(&root.samplers, sampler, "sampler")).transpose()?;
        let source = texture.source.or(texture.extensions.webp.source).or(texture.extensions.basis.source);
        let source = source.ok_or_else(|| malformed("a texture has no PNG, JPEG, WebP or KTX2 image"))?;
        Ok(Map {
            image: self.images.entry(source).or_insert_with(|| image(source, data, import)).clone()?,
            wrap: sampler.map_or([Wrap::Repeat; 2], |sampler| [sampler.wrap_s, sampler.wrap_t].map(wrap)),
            is_smooth: sampler.is_none_or(|sampler| sampler.mag_filter != NEAREST),
            uses_second_uvs: uv_sets[0] != uv_set,
            transform,
        })
    }
}

/// What multiplies a material's `emissiveFactor`.
pub fn emission_strength(written: &schema::Material) -> f32 {
    match written.extensions.unlit {
        // An unlit material's emission is only a fallback, for programs that do not know the extension.
        Some(_) => 0.0,
        None => written.extensions.emission.emissive_strength.clamp(0.0, f32::MAX),
    }
}

fn factors(written: &schema::Material) -> Material {
    let (pbr, extensions) = (&written.pbr_metallic_roughness, &written.extensions);
    let share = |factor: f32| factor.clamp(0.0, 1.0);
    let transmission = share(extensions.transmission.transmission_factor);
    let material = Material {
        color: Vec4::from(pbr.base_color_factor.map(share)) * absorption(&extensions.volume, transmission).extend(1.0),
        metallic: share(pbr.metallic_factor),
        roughness: share(pbr.roughness_factor),
        emission: Vec3::from(written.emissive_factor.map(share)) * emission_strength(written),
        normal_scale: written.normal_texture.as_ref().map_or(1.0, |it| it.scale.clamp(f32::MIN, f32::MAX)),
        occlusion_strength: written.occlusion_texture.as_ref().map_or(1.0, |it| share(it.strength)),
        specular: specular(extensions),
        transmission,
        coverage: match written.alpha_mode.as_str() {
            "BLEND" => Coverage::Blended,
            "MASK" => Coverage::Cutout(written.alpha_cutoff),
            _ => Coverage::Opaque,
        },
        is_unlit: extensions.unlit.is_some(),
        ..Material::default()
    };
    // Beside this extension, metal and roughness are only a fallback.
    let Some(glossy) = &extensions.glossy else { return material };
    Material {
        workflow: Workflow::SpecularGlossiness,
        color: glossy.diffuse_factor.map(share).into(),
        specular: glossy.specular_factor.map(share).into(),
        metallic: 0.0,
        roughness: 1.0 - share(glossy.glossiness_factor),
        ..material
    }
}

/// How much more a material mirrors than the usual one.
fn specular(extensions: &schema::MaterialExtensions) -> Vec3 {
    let (ior, written) = (extensions.refraction.ior.clamp(0.0, 100.0), &extensions.specular);
    let reflectance = (ior - 1.0) / (ior + 1.0) * ((ior - 1.0) / (ior + 1.0));
    let tinted = Vec3::from(written.specular_color_factor).clamp(Vec3::ZERO, Vec3::MAX) * reflectance;
    tinted.min(Vec3::ONE) * written.specular_factor.clamp(0.0, 1.0) / USUAL_REFLECTANCE
}

/// The tint that light takes on in thick glass.
fn absorption(volume: &schema::Volume, transmission: f32) -> Vec3 {
    let depth = Some(volume.thickness_factor / volume.attenuation_distance).filter(|depth| *depth > 0.0).unwrap_or(0.0);
    let passed = Vec3::from(volume.attenuation_color.map(|channel| libm::powf(channel.clamp(0.0, 1.0), depth)));
    Vec3::ONE.lerp(passed, transmission)
}

/// Each map of a material, with the texture that the file gives it.
fn slots<'a>(
    material: &'a mut Material,
    written: &'a schema::Material,
) -> [(&'a mut Option<Map>, &'a Option<TextureUse>); 8] {
    let (pbr, specular) = (&written.pbr_metallic_roughness, &written.extensions.specular);
    let [color, metal, specular_color] = match &written.extensions.glossy {
        Some(glossy) => [&glossy.diffuse_texture, &None, &glossy.specular_glossiness_texture],
        None => [&pbr.base_color_texture, &pbr.metallic_roughness_texture, &specular.specular_color_texture],
    };
    [
        (&mut material.color_map, color),
        (&mut material.metal_map, metal),
        (&mut material.emission_map, &written.emissive_texture),
        (&mut material.normal_map, &written.normal_texture),
        (&mut material.occlusion_map, &written.occlusion_texture),
        (&mut material.specular_map, specular_color),
        (&mut material.specular_strength_map, &specular.specular_texture),
        (&mut material.transmission_map, &written.extensions.transmission.transmission_texture),
    ]
}

fn wrap(mode: u32) -> Wrap {
    match mode {
        CLAMP_TO_EDGE => Wrap::Clamp,
        MIRRORED_REPEAT => Wrap::Mirror,
        _ => Wrap::Repeat,
    }
}

fn image(index: usize, data: &mut Data, import: &mut Import) -> Result<Arc<Image>> {
    let written = get(&data.root.images, index, "image")?;
    let decoded = match (written.uri.as_deref().map(Uri::parse).transpose()?, written.buffer_view) {
        (Some(Uri::File(href)), _) => return import.image_file(&href, import.path),
        (Some(Uri::Inline(bytes)), _) => Image::decode(&bytes, import.charge),
        (None, Some(view)) => Image::decode(data.view(view, import)?, import.charge),
        (None, None) => Err(malformed("it has no data")),
    };
    decoded.map(Arc::new).map_err(|problem| problem.about(format_args!("image {index}")))
}
