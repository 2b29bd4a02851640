//! The material libraries of OBJ files. A line that cannot be read is skipped with a warning.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use glam::{Affine2, Vec2, Vec3};

use super::text::{Line, first_word, lines};
use super::{Import, file_name, phong};
use crate::diagnostic::{Problem, Result, quoted};
use crate::mesh::{Image, Map, Material, Wrap};

#[derive(Default)]
struct Entry {
    material: Material,
    exponent: Option<f32>,
    roughness: Option<f32>,
    is_matte: bool,
    /// The opacity from `d`. It overrides `Tr`, because exporters disagree on whether `Tr` is opacity or transparency.
    opacity: Option<f32>,
    opacity_map: Option<Map>,
}

/// Defines each material, and adds its number to `numbers`.
pub fn read(path: &Path, bytes: &[u8], numbers: &mut BTreeMap<String, u32>, import: &mut Import) -> Result<()> {
    let text = import.decode_text(bytes)?;
    let mut lines = lines(&text).peekable();
    while let Some(heading) = lines.next() {
        if heading.keyword() != "newmtl" {
            import.warn_unused(format_args!("lines before the first `newmtl` of {}", quoted(file_name(path))));
            continue;
        }
        import.charge_each(1, size_of::<Entry>())?;
        let mut entry = Entry::default();
        while let Some(line) = lines.next_if(|line| line.keyword() != "newmtl") {
            let outcome = entry.read(&line, path, import);
            import
                .tolerate(outcome.map_err(|problem| line.with_line_number(problem).about(quoted(file_name(path)))))?;
        }
        let unused = numbers.len() as u32;
        entry.define(*numbers.entry(heading.rest().into()).or_insert(unused), import);
    }
    Ok(())
}

impl Entry {
    fn read(&mut self, line: &Line, path: &Path, import: &mut Import) -> Result<()> {
        let share = || line.numbers(1).map(|numbers| numbers[0].clamp(0.0, 1.0));
        let color = || line.numbers(1).map(|it| it.get(..3).map_or(Vec3::splat(it[0]), Vec3::from_slice));
        let mut map = || Texture::parse(line.rest()).load(path, import);
        match line.keyword().to_lowercase().as_str() {
            "kd" => self.material.color = phong::linear(color()?).extend(self.material.color.w),
            "ke" => self.material.emission = phong::linear(color()?) * color()?.max_element().max(1.0),
            "ks" => self.is_matte = color()? == Vec3::ZERO,
            "ns" => self.exponent = Some(line.numbers(1)?[0]),
            "pr" => self.roughness = Some(share()?),
            "pm" => self.material.metallic = share()?,
            "d" => self.opacity = Some(share()?),
            // Some programs write opacity here, and nobody exports a material that cannot be seen.
            "tr" => self.material.color.w = Some(1.0 - share()?).filter(|opacity| *opacity > 0.0).unwrap_or(1.0),
            "map_kd" => self.material.color_map = map()?,
            "map_ke" => self.material.emission_map = map()?,
            "map_d" => self.opacity_map = map()?,
            "norm" | "map_kn" | "bump" | "map_bump" => match map()? {
                Some(map) if !is_normal_map(&map.image) => import.warn_unused("height maps"),
                map => {
                    self.material.normal_map = map;
                    self.material.normal_scale = Texture::parse(line.rest()).strength;
                }
            },
            // Every exporter writes these, and lighting by metal and roughness takes their place.
            "ka" | "ni" | "tf" | "illum" | "sharpness" => {}
            _ => import.warn_unused(format_args!("materials' {} lines", quoted(line.keyword()))),
        }
        Ok(())
    }

    fn define(self, number: u32, import: &mut Import) {
        let mut material = self.material;
        let implied = if self.is_matte { Some(1.0) } else { self.exponent.map(phong::roughness) };
        material.roughness = self.roughness.or(implied).unwrap_or(material.roughness);
        material.color.w = self.opacity.unwrap_or(material.color.w);
        // Black beside a map means that the map alone gives the colour.
        if material.color_map.is_some() && material.color.truncate() == Vec3::ZERO {
            material.color = Vec3::ONE.extend(material.color.w);
        }
        if material.emission_map.is_some() && material.emission == Vec3::ZERO {
            material.emission = Vec3::ONE;
        }
        let image_of = |map: &Option<Map>| map.as_ref().map(|map| Arc::as_ptr(&map.image));
        if self.opacity_map.is_some() && image_of(&self.opacity_map) != image_of(&material.color_map) {
            let problem = Problem::new("its separate opacity maps are not used");
            import.warn(problem.hint("put the opacity in the alpha of the `map_Kd` image"));
        }
        material.coverage = phong::coverage(&material);
        import.assembly.define(number, material);
    }
}

/// Whether a `bump` image is a normal map. Exporters use that keyword for height maps too, which are grey and not
/// mostly blue.
fn is_normal_map(image: &Image) -> bool {
    let blue = image.rgba.chunks_exact(4).filter(|pixel| pixel[2] > pixel[0].max(pixel[1])).count();
    blue * 2 > image.rgba.len() / 4
}

/// A file name and the options before it.
struct Texture<'a> {
    href: &'a str,
    scale: Vec2,
    offset: Vec2,
    strength: f32,
    wrap: Wrap,
    unused: Vec<&'a str>,
}

impl<'a> Texture<'a> {
    fn parse(href: &'a str) -> Self {
        let (scale, offset) = (Vec2::ONE, Vec2::ZERO);
        let mut texture = Self { href, scale, offset, strength: 1.0, wrap: Wrap::Repeat, unused: Vec::new() };
        while texture.href.starts_with('-') && texture.href.contains(char::is_whitespace) {
            match texture.take_word() {
                "-s" => texture.scale = texture.take_numbers(1.0),
                "-o" => texture.offset = texture.take_numbers(0.0),
                "-bm" => texture.strength = texture.take_numbers(1.0).x,
                "-clamp" => texture.wrap = if texture.take_word() == "on" { Wrap::Clamp } else { Wrap::Repeat },
                option => {
                    texture.unused.push(option);
                    texture.take_word();
                    texture.take_numbers(0.0);
                }
            }
        }
        texture
    }

    fn take_word(&mut self) -> &'a str {
        let (word, rest) = first_word(self.href);
        self.href = rest;
        word
    }

    fn take_numbers(&mut self, default: f32) -> Vec2 {
        let mut numbers = Vec3::splat(default);
        for axis in 0..3 {
            let Some(number) = first_word(self.href).0.parse().ok().filter(|it: &f32| it.is_finite()) else { break };
            numbers[axis] = number;
            self.take_word();
        }
        numbers.truncate()
    }

    fn pose(&self) -> Affine2 {
        phong::FLIP * Affine2::from_translation(self.offset) * Affine2::from_scale(self.scale) * phong::FLIP
    }

    fn load(&self, named_in: &Path, import: &mut Import) -> Result<Option<Map>> {
        self.unused.iter().for_each(|option| import.warn_unused(format_args!("textures' {} options", quoted(option))));
        let image = import.image_file(self.href.trim_matches('"'), named_in);
        Ok(import.tolerate(image)?.map(|image| Map { wrap: [self.wrap; 2], transform: self.pose(), ..Map::of(image) }))
    }
}
