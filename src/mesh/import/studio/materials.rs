//! The materials of a 3DS file.

use glam::{Affine2, Vec2, Vec3};

use super::chunk::Chunk;
use crate::diagnostic::Result;
use crate::mesh::import::{Import, phong};
use crate::mesh::{Map, Material, Wrap};

const FLOAT_COLOR: u16 = 0x0010;
const BYTE_COLOR: u16 = 0x0011;
const LINEAR_BYTE_COLOR: u16 = 0x0012;
const LINEAR_FLOAT_COLOR: u16 = 0x0013;
const WHOLE_PERCENT: u16 = 0x0030;
const FLOAT_PERCENT: u16 = 0x0031;
const NAME: u16 = 0xA000;
const DIFFUSE: u16 = 0xA020;
const SHININESS: u16 = 0xA040;
const TRANSPARENCY: u16 = 0xA050;
const GLOW: u16 = 0xA084;
const TEXTURE: u16 = 0xA200;
const GLOW_TEXTURE: u16 = 0xA33D;
const OTHER_TEXTURES: [(u16, &str); 6] = [
    (0xA204, "specular maps"),
    (0xA210, "opacity maps"),
    (0xA220, "reflection maps"),
    (0xA230, "height maps"),
    (0xA33A, "second textures"),
    (0xA33C, "shininess maps"),
];
const FILE: u16 = 0xA300;
const TILING: u16 = 0xA351;
const U_SCALE: u16 = 0xA354;
const V_SCALE: u16 = 0xA356;
const U_OFFSET: u16 = 0xA358;
const V_OFFSET: u16 = 0xA35A;
const DEGREES: u16 = 0xA35C;
const MIRRORS: u16 = 0x02;
const DOES_NOT_TILE: u16 = 0x10;

/// Reads a material. Returns its name too.
pub fn read(mut entry: Chunk, import: &mut Import) -> Result<(String, Material)> {
    let (mut name, mut material, mut glow) = (String::new(), Material::default(), 0.0);
    while let Some((kind, mut chunk)) = entry.child()? {
        match kind {
            NAME => name = chunk.name()?,
            DIFFUSE => material.color = phong::linear(color(chunk)?).extend(material.color.w),
            // 3ds Max spreads its glossiness over exponents from 1 to 1024.
            SHININESS => material.roughness = phong::roughness(libm::exp2f(10.0 * share(chunk)?)),
            TRANSPARENCY => material.color.w = 1.0 - share(chunk)?,
            GLOW => glow = share(chunk)?,
            TEXTURE => material.color_map = texture(chunk, import)?,
            GLOW_TEXTURE => material.emission_map = texture(chunk, import)?,
            _ => OTHER_TEXTURES.iter().filter(|it| it.0 == kind).for_each(|(_, maps)| import.warn_unused(maps)),
        }
    }
    // In 3DS a texture replaces the colour. Other formats multiply the two.
    if material.color_map.is_some() {
        material.color = Vec3::ONE.extend(material.color.w);
    }
    material.emission = if material.emission_map.is_some() { Vec3::ONE } else { material.color.truncate() * glow };
    if glow > 0.0 && material.emission_map.is_none() {
        material.emission_map = material.color_map.clone();
    }
    material.coverage = phong::coverage(&material);
    Ok((name, material))
}

/// Reads a colour as sRGB. Exporters write sRGB even in the chunks that are called linear.
fn color(mut holder: Chunk) -> Result<Vec3> {
    Ok(match holder.child()? {
        Some((FLOAT_COLOR | LINEAR_FLOAT_COLOR, mut it)) => Vec3::new(it.f32()?, it.f32()?, it.f32()?),
        Some((BYTE_COLOR | LINEAR_BYTE_COLOR, mut it)) => Vec3::from(it.bytes()?.map(f32::from)) / 255.0,
        _ => Vec3::ONE,
    })
}

fn share(mut holder: Chunk) -> Result<f32> {
    let share = match holder.child()? {
        Some((WHOLE_PERCENT, mut chunk)) => f32::from(chunk.u16()?) / 100.0,
        // Exporters disagree on whether this runs to 1 or to 100.
        Some((FLOAT_PERCENT, mut chunk)) => chunk.f32().map(|it| if it > 1.0 { it / 100.0 } else { it })?,
        _ => 0.0,
    };
    Ok(share.clamp(0.0, 1.0))
}

fn texture(mut holder: Chunk, import: &mut Import) -> Result<Option<Map>> {
    let (mut image, mut tiling, mut scale, mut offset, mut degrees) = (None, 0, Vec2::ONE, Vec2::ZERO, 0.0);
    while let Some((kind, mut chunk)) = holder.child()? {
        match kind {
            FILE => {
                let file = import.image_file(&chunk.name()?, import.path);
                image = import.tolerate(file)?;
            }
            TILING => tiling = chunk.u16()?,
            U_SCALE => scale.x = chunk.f32()?,
            V_SCALE => scale.y = chunk.f32()?,
            U_OFFSET => offset.x = chunk.f32()?,
            V_OFFSET => offset.y = chunk.f32()?,
            DEGREES => degrees = chunk.f32()?,
            _ => {}
        }
    }
    let repeat = if tiling & MIRRORS != 0 { Wrap::Mirror } else { Wrap::Repeat };
    let wrap = [if tiling & DOES_NOT_TILE != 0 { Wrap::Clamp } else { repeat }; 2];
    // The texture is scaled and turned about its middle.
    let scale = scale.map(|factor| if factor == 0.0 { 1.0 } else { factor });
    let pose = Affine2::from_scale_angle_translation(scale, degrees.to_radians(), Vec2::splat(0.5))
        * Affine2::from_translation(-offset - 0.5);
    Ok(image.map(|image| Map { wrap, transform: phong::FLIP * pose * phong::FLIP, ..Map::of(image) }))
}
