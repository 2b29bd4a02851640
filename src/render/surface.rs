//! Hands a material and its maps to `shaders/surface.frag`.

use std::sync::Arc;

use glam::{Affine2, Vec4};

use super::gl::{Gl, Program};
use super::programs::{Feature, Features, unit};
use super::sources::Shown;
use super::uploads::{LiveTexture, TextureEncoding, Uploads};
use crate::mesh::{Coverage, Finish, Map, Material, Run, Topology, Workflow, chequer, clear};
use crate::scene::Texture;

/// The look of one run of a mesh: the model's material, and the scene's texture in place of its colour map.
pub struct Surface<'a> {
    run: &'a Run,
    material: Option<&'a Material>,
    texture: Option<&'a (Arc<Texture>, Shown)>,
    coverage: Coverage,
}

/// A material's maps other than its colour map, in the order that the shader numbers them.
fn other_maps(material: &Material) -> [(&Option<Map>, Feature, &'static str, TextureEncoding); 7] {
    use TextureEncoding::{Raw, Srgb};
    [
        (&material.metal_map, Feature::MetalMap, "metal_map", Raw),
        (&material.normal_map, Feature::NormalMap, "normal_map", Raw),
        (&material.emission_map, Feature::EmissionMap, "emission_map", Srgb),
        (&material.occlusion_map, Feature::OcclusionMap, "occlusion_map", Raw),
        (&material.specular_map, Feature::SpecularMap, "specular_map", Srgb),
        (&material.specular_strength_map, Feature::SpecularStrengthMap, "specular_strength_map", Raw),
        (&material.transmission_map, Feature::TransmissionMap, "transmission_map", Raw),
    ]
}

/// Binds a scene's texture as the colour map. Returns `features` with those that this needs.
fn bind_texture(
    gl: &Gl,
    uploads: &mut Uploads,
    texture: &Texture,
    shown: &Shown,
    encoding: TextureEncoding,
    features: Features,
) -> Features {
    let picture = uploads.picture_of(shown).unwrap_or_else(|| LiveTexture::Still(clear()));
    let features =
        features.with(Feature::ColorMap, true).with(Feature::EncodedMap, matches!(picture, LiveTexture::Drawn(..)));
    match picture {
        LiveTexture::Drawn(target, _) => uploads.bind_drawn(gl, unit("image"), &target, &texture.map),
        LiveTexture::Still(image) => {
            let is_smooth = texture.map.is_smooth && !Arc::ptr_eq(&image, &chequer().image);
            uploads.bind_map(gl, unit("image"), &Map { image, is_smooth, ..texture.map }, encoding)
        }
    }
    features
}

/// Binds the texture of particles, which are drawn in sRGB.
pub fn bind_sprite(gl: &Gl, uploads: &mut Uploads, texture: &Texture, shown: &Shown, features: Features) -> Features {
    bind_texture(gl, uploads, texture, shown, TextureEncoding::Raw, features)
}

impl<'a> Surface<'a> {
    pub fn of(run: &'a Run, texture: Option<&'a (Arc<Texture>, Shown)>) -> Self {
        let material = run.finish.material().map(AsRef::as_ref);
        let coverage = match texture {
            Some((_, shown)) if shown.has_alpha() => Coverage::Blended,
            _ => material.map_or(Coverage::Opaque, |material: &Material| material.coverage),
        };
        Self { run, material, texture, coverage }
    }

    /// Whether its alpha counts.
    pub fn has_holes(&self) -> bool {
        self.coverage != Coverage::Opaque
    }

    pub fn is_see_through(&self) -> bool {
        self.coverage == Coverage::Blended || self.material.is_some_and(Material::is_see_through)
    }

    /// Strokes with no normals cannot be lit.
    pub fn is_unlit(&self) -> bool {
        !self.run.has_normals || self.material.is_some_and(|material| material.is_unlit)
    }

    pub fn casts_shadow(&self) -> bool {
        let is_clear_glass =
            |it: &Material| it.transmission * (1.0 - it.metallic) > 0.5 && it.transmission_map.is_none();
        self.run.topology == Topology::Triangles && !self.material.is_some_and(is_clear_glass)
    }

    /// Returns `features` with those that the surface needs.
    pub fn bind_maps(&self, gl: &Gl, uploads: &mut Uploads, features: Features, is_custom: bool) -> Features {
        let encoding = match self.coverage {
            _ if is_custom => TextureEncoding::Raw,
            Coverage::Opaque => TextureEncoding::Srgb,
            _ => TextureEncoding::PremultipliedSrgb,
        };
        let fallback = is_custom.then(chequer);
        let color_map = self.own_color_map().or(fallback.as_ref()).filter(|_| self.texture.is_none());
        let others =
            self.material.into_iter().flat_map(other_maps).map(|(map, it, name, how)| (map.as_ref(), it, name, how));
        let mut features =
            self.texture.map_or(features, |(it, shown)| bind_texture(gl, uploads, it, shown, encoding, features));
        for (map, feature, sampler, encoding) in
            [(color_map, Feature::ColorMap, "image", encoding)].into_iter().chain(others)
        {
            map.inspect(|map| uploads.bind_map(gl, unit(sampler), map, encoding));
            features = features.with(feature, map.is_some());
        }
        let mut maps = self.material.into_iter().flat_map(other_maps).filter_map(|(map, ..)| map.as_ref());
        features
            .with(Feature::MapTransforms, maps.any(|map| self.rows_of(Some(map)) != self.rows_of(self.own_color_map())))
            .with(Feature::Material, self.material.is_some())
            .with(Feature::Glossiness, self.material.is_some_and(|it| it.workflow == Workflow::SpecularGlossiness))
            .with(Feature::Transmission, self.material.is_some_and(|it| it.transmission > 0.0))
    }

    pub fn set_uniforms(&self, program: &Program, is_for_shadows: bool) {
        let cutoff = match self.coverage {
            Coverage::Cutout(cutoff) => cutoff,
            _ if is_for_shadows => 0.5,
            _ => 0.004,
        };
        program.set("cg_coverage", &[cutoff, f32::from(self.coverage == Coverage::Blended)]);
        program.set("cg_color_rows", bytemuck::cast_slice(&self.rows_of(self.own_color_map())));
        let Some(material) = self.material else { return };
        let is_tinted = f32::from(matches!(self.run.finish, Finish::Tinted(_)));
        let factors = [
            material.color,
            Vec4::new(material.metallic, material.roughness, material.normal_scale, is_tinted),
            material.emission.extend(0.0),
            material.specular.extend(material.transmission),
            Vec4::X * material.occlusion_strength,
        ];
        program.set("cg_material", bytemuck::cast_slice(&factors));
        program.set(
            "cg_map_rows",
            bytemuck::cast_slice(&other_maps(material).map(|(map, ..)| self.rows_of(map.as_ref()))),
        );
    }

    fn own_color_map(&self) -> Option<&'a Map> {
        self.material?.color_map.as_ref()
    }

    /// The rows of the transform from a mesh's coordinates to a map's. The first ends in 1 for the second set.
    fn rows_of(&self, map: Option<&Map>) -> [Vec4; 2] {
        let repeat = self
            .texture
            .map_or(Affine2::IDENTITY, |(it, _)| Affine2::from_translation(it.offset) * Affine2::from_scale(it.repeat));
        let [a, d, b, e, c, f] = (repeat * map.map_or(Affine2::IDENTITY, |map| map.transform)).to_cols_array();
        [Vec4::new(a, b, c, f32::from(map.is_some_and(|map| map.uses_second_uvs))), Vec4::new(d, e, f, 0.0)]
    }
}
