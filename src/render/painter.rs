//! Draws a world's shapes from one point of view: the camera's, or a light's.

use std::sync::Arc;

use glam::{Mat4, UVec2, Vec3, Vec4};
use parry3d::bounding_volume::BoundingVolume;

use super::batches::{Batches, Kind, Loose};
use super::custom::Customs;
use super::gl::{Blend, Buffer, Depth, Faces, Gl, Program};
use super::instance::Instance;
use super::programs::{Feature, Features, Programs, unit};
use super::uploads::{Reading, Uploads};
use crate::mesh::{Aabb, Coverage, Finish, Map, Material};
use crate::scene::Shader;
use crate::world::{ShapeId, State};

/// A longer run of alike translucent shapes is drawn in one call, though each then shows its faces in any order.
const MOST_DRAWN_APART: usize = 32;

pub struct Pass<'a> {
    pub state: &'a State,
    pub view: Mat4,
    pub projection: Mat4,
    pub pixels: UVec2,
    pub features: Features,
    /// Around the eye and all that is too near to be drawn. A solid that reaches in here may show its inside.
    pub near: Aabb,
}

impl Pass<'_> {
    fn is_for_shadows(&self) -> bool {
        self.features.has(Feature::DepthOnly)
    }

    fn can_see(&self, bounds: &Aabb) -> bool {
        let to_clip = self.projection * self.view;
        let is_within = |plane: Vec4| {
            plane.dot(bounds.center().extend(1.0)) + plane.truncate().abs().dot(bounds.half_extents()) >= 0.0
        };
        (0..2)
            .all(|axis| is_within(to_clip.row(3) + to_clip.row(axis)) && is_within(to_clip.row(3) - to_clip.row(axis)))
    }

    /// A light shines out of a solid that it is in, but a camera sees the walls around it.
    fn faces(&self, kind: &Kind, bounds: &Aabb) -> Faces {
        let hides_its_inside = kind.mesh.is_convex_solid() && (self.is_for_shadows() || !self.near.intersects(bounds));
        if hides_its_inside { sides(kind)[1] } else { Faces::Both }
    }
}

/// The inner faces, and then the outer.
fn sides(kind: &Kind) -> [Faces; 2] {
    if kind.is_mirrored { [Faces::Anticlockwise, Faces::Clockwise] } else { [Faces::Clockwise, Faces::Anticlockwise] }
}

/// Which sections of a mesh to draw.
#[derive(Clone, Copy, PartialEq)]
enum Layer {
    All,
    Opaque,
    Blended,
}

struct Stroke<'a> {
    kind: &'a Kind,
    layer: Layer,
    faces: Faces,
    custom: Option<(&'a Arc<Shader>, &'a Loose)>,
}

pub struct Painter {
    pub gl: Gl,
    pub programs: Programs,
    pub customs: Customs,
    pub uploads: Uploads,
    scratch: Buffer,
}

impl Painter {
    pub fn new(gl: Gl) -> Self {
        let (programs, customs, uploads) = Default::default();
        Self { scratch: Buffer::new(&gl), gl, programs, customs, uploads }
    }

    /// All that hides what is behind it.
    pub fn draw_solid(&mut self, batches: &Batches, pass: &Pass) {
        self.gl.set_state(Blend::Replace, Depth::TestAndWrite);
        for (kind, chunk) in batches.chunks().filter(|(_, chunk)| pass.can_see(&chunk.bounds)) {
            Instance::feed(&self.gl, &chunk.buffer);
            self.draw(
                &Stroke { kind, layer: Layer::All, faces: pass.faces(kind, &chunk.bounds), custom: None },
                chunk.count,
                pass,
            );
        }
        // A shadow is cast wherever a texture covers more than half.
        let layer = if pass.is_for_shadows() { Layer::All } else { Layer::Opaque };
        let is_drawn =
            |loose: &Loose| !loose.instance.is_translucent() && (pass.is_for_shadows() || loose.shader.is_none());
        let loose: Vec<_> = batches.loose.iter().filter(|(_, loose)| is_drawn(loose)).collect();
        loose.chunk_by(are_alike).for_each(|run| self.draw_run(run, layer, pass));
    }

    /// All that lets something through, from back to front. `up_to` draws whatever else lies beyond a depth.
    pub fn draw_sheer(&mut self, batches: &Batches, pass: &Pass, mut up_to: impl FnMut(f32)) {
        let depth = |loose: &Loose| -pass.view.transform_point3(loose.bounds.center()).z;
        let mut loose: Vec<_> =
            batches.loose.iter().filter(|(_, it)| it.shader.is_some() || pass.can_see(&it.bounds)).collect();
        // What a scene's own shader draws is most often opaque, and must be there for the rest to lie over.
        let is_solid = |loose: &Loose| loose.shader.is_some() && !loose.instance.is_translucent();
        loose.sort_by(|(_, a), (_, b)| is_solid(b).cmp(&is_solid(a)).then(depth(b).total_cmp(&depth(a))));
        for run in loose.chunk_by(are_alike) {
            let first = run[0].1;
            if !is_solid(first) {
                up_to(depth(first));
            }
            self.gl.set_state(Blend::Over, if is_solid(first) { Depth::TestAndWrite } else { Depth::Test });
            let is_whole = first.instance.is_translucent() || first.shader.is_some();
            let apart = if run.len() <= MOST_DRAWN_APART { 1 } else { run.len() };
            run.chunks(apart)
                .for_each(|run| self.draw_run(run, if is_whole { Layer::All } else { Layer::Blended }, pass));
        }
        up_to(f32::NEG_INFINITY);
    }

    /// Instances that are not kept.
    pub fn draw_once(&mut self, kind: &Kind, instances: &[Instance], pass: &Pass) {
        self.send(instances);
        self.draw(&Stroke { kind, layer: Layer::All, faces: Faces::Both, custom: None }, instances.len(), pass);
    }

    fn send(&self, instances: &[Instance]) {
        self.scratch.replace(instances);
        Instance::feed(&self.gl, &self.scratch);
    }

    fn draw_run(&mut self, run: &[(&ShapeId, &Loose)], layer: Layer, pass: &Pass) {
        let (id, first) = run[0];
        let shader = self.customs.choose(&self.gl, &mut self.programs, *id, first);
        let moves_vertices = shader.as_ref().is_some_and(|shader| shader.vertex.is_some());
        let custom = shader.as_ref().filter(|_| moves_vertices || !pass.is_for_shadows()).map(|shader| (shader, first));
        let bounds = run.iter().fold(first.bounds, |all, (_, loose)| all.merged(&loose.bounds));
        self.send(&run.iter().map(|(_, loose)| loose.instance).collect::<Vec<_>>());
        let has_holes = layer != Layer::Opaque && !first.instance.is_translucent();
        let faces = if has_holes && !pass.is_for_shadows() || moves_vertices {
            Faces::Both
        } else {
            pass.faces(&first.kind, &bounds)
        };
        let is_seen_through = faces == Faces::Both && layer != Layer::Opaque && !pass.is_for_shadows();
        for faces in if is_seen_through && run.len() == 1 { sides(&first.kind).to_vec() } else { vec![faces] } {
            self.draw(&Stroke { kind: &first.kind, layer, faces, custom }, run.len(), pass);
        }
    }

    fn draw(&mut self, stroke: &Stroke, instances: usize, pass: &Pass) {
        let Kind { mesh, texture, .. } = stroke.kind;
        self.gl.show_faces(stroke.faces);
        for section in mesh.sections() {
            let material = section.finish.material().map(Arc::as_ref);
            let coverage = match texture {
                Some(texture) if texture.map.image.has_alpha => Coverage::Blended,
                _ => material.map_or(Coverage::Opaque, |material| material.coverage),
            };
            if stroke.layer != Layer::All && (stroke.layer == Layer::Blended) != (coverage == Coverage::Blended) {
                continue;
            }
            let color_map =
                texture.as_ref().map(|texture| &texture.map).or(material.and_then(|it| it.color_map.as_ref()));
            let is_theirs = stroke.custom.is_some_and(|(shader, _)| shader.fragment.is_some());
            let reading = match coverage {
                _ if is_theirs => Reading::Raw,
                Coverage::Opaque => Reading::Color,
                _ => Reading::CoveringColor,
            };
            let mut features = pass.features.with(Feature::Cutout, coverage != Coverage::Opaque);
            if !pass.is_for_shadows() || coverage != Coverage::Opaque {
                let stand_in = is_theirs.then(crate::mesh::chequer);
                features = self
                    .offer_maps(features, (color_map.or(stand_in.as_ref()), reading), material)
                    .with(Feature::Material, material.is_some())
                    .with(Feature::VertexColors, !mesh.colors.is_empty());
            }
            let theirs =
                stroke.custom.and_then(|(shader, _)| self.programs.theirs(&self.gl, features, shader).clone().ok());
            let program = theirs.unwrap_or_else(|| self.programs.ours(&self.gl, features));
            program.apply();
            let to_clip = pass.projection * pass.view;
            program.set("cg_to_clip", to_clip.as_ref());
            program.set("cg_repeat", texture.as_ref().map_or(glam::Vec2::ONE, |texture| texture.repeat).as_ref());
            let cutoff = match coverage {
                Coverage::Cutout(cutoff) => cutoff,
                _ if pass.is_for_shadows() => 0.5,
                _ => 0.004,
            };
            program.set("cg_coverage", &[cutoff, f32::from(coverage == Coverage::Blended)]);
            set_material(&program, &section.finish);
            if let Some((shader, loose)) = stroke.custom {
                program.set("cg_from_clip", to_clip.inverse().as_ref());
                self.customs.fill(&program, shader, loose, pass);
            }
            self.gl.draw(self.uploads.feed(&self.gl, mesh), section.triangles, instances);
        }
    }

    fn offer_maps(
        &mut self,
        features: Features,
        color: (Option<&Map>, Reading),
        material: Option<&Material>,
    ) -> Features {
        let of_material = |map: fn(&Material) -> &Option<Map>| material.and_then(|material| map(material).as_ref());
        let maps = [
            (Feature::ColorMap, "image", color.0, color.1),
            (Feature::MetalMap, "metal_map", of_material(|it| &it.metal_map), Reading::Raw),
            (Feature::NormalMap, "normal_map", of_material(|it| &it.normal_map), Reading::Raw),
            (Feature::EmissionMap, "emission_map", of_material(|it| &it.emission_map), Reading::Color),
            (Feature::OcclusionMap, "occlusion_map", of_material(|it| &it.occlusion_map), Reading::Raw),
        ];
        maps.into_iter().fold(features, |features, (feature, sampler, map, reading)| {
            map.inspect(|map| self.uploads.offer(&self.gl, unit(sampler), map, reading));
            features.with(feature, map.is_some())
        })
    }
}

fn are_alike((_, a): &(&ShapeId, &Loose), (_, b): &(&ShapeId, &Loose)) -> bool {
    let key = |loose: &Loose| (loose.kind.key(), loose.instance.is_translucent());
    key(a) == key(b) && a.shader.is_none() && b.shader.is_none()
}

fn set_material(program: &Program, finish: &Finish) {
    let Some(material) = finish.material() else { return };
    let is_tinted = f32::from(matches!(finish, Finish::Tinted(_)));
    let rows = [
        material.color,
        Vec3::new(material.metallic, material.roughness, material.normal_scale).extend(is_tinted),
        material.emission.extend(f32::from(material.is_unlit)),
    ];
    program.set("cg_material", bytemuck::cast_slice(&rows));
}
