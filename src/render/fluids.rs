//! Draws smoke and fire as lit volumes, and water as a surface that refracts and tints what is behind it. Both sample
//! the colour and depth drawn so far, so they are composited correctly with solid shapes.

use std::collections::BTreeMap;

use glam::{Mat4, Vec3, Vec4};

use super::gas::{Firelight, GasVolume};
use super::gl::{Blend, Buffer, Canvas, Depth, DepthLayers, Faces, Gl, Sampler, Texture};
use super::programs::{Builtin, Feature, Features, Programs, unit};
use super::scene_pass::Pass;
use crate::fluid::{Kind, Surface};
use crate::mesh::{Aabb, Topology};
use crate::world::{Layer, NodeId, State};

enum Contents {
    Gas([Texture; 2]),
    /// The position, normal and index buffers, and the number of triangles.
    Water([Buffer; 3], usize),
}

struct GpuFluid {
    contents: Contents,
    /// The transform from the box's frame to the world.
    pose: Mat4,
    size: Vec3,
    cell: f32,
    color: Vec4,
}

pub struct Fluids {
    gl: Gl,
    uploaded: BTreeMap<NodeId, GpuFluid>,
    pub firelights: Vec<Firelight>,
    /// The frame in which `uploaded` was last updated.
    frame: Option<u64>,
    gas: GasVolume,
    surface: Surface,
    /// The depth of the water's back faces, which gives its thickness at each pixel.
    far_side: Option<DepthLayers>,
    linear: Sampler,
    nearest: Sampler,
}

impl Fluids {
    pub fn new(gl: &Gl) -> Self {
        let (uploaded, firelights, frame, gas, surface, far_side) = Default::default();
        let (linear, nearest) = (Sampler::plain(gl, true), Sampler::plain(gl, false));
        Self { gl: gl.clone(), uploaded, firelights, frame, gas, surface, far_side, linear, nearest }
    }

    /// Returns whether anything changed.
    pub fn update(&mut self, state: &State, layer: Layer, towards_sun: Vec3, is_new_world: bool) -> bool {
        if self.frame.replace(state.frame()) == Some(state.frame()) && !is_new_world {
            return false;
        }
        let had_any = !std::mem::take(&mut self.uploaded).is_empty();
        self.firelights.clear();
        for (node, live) in state.shown_fluids(layer) {
            let (layout, pose) =
                (live.fluid.layout(), Mat4::from_rotation_translation(live.pose.rotation, live.pose.translation));
            let contents = if layout.kind == Kind::Water {
                live.fluid.write_surface(&mut self.surface);
                let Surface { positions, normals, triangles, .. } = &self.surface;
                let buffers = [
                    Buffer::with_data(&self.gl, positions),
                    Buffer::with_data(&self.gl, normals),
                    Buffer::with_indices(&self.gl, triangles),
                ];
                (!triangles.is_empty()).then_some(Contents::Water(buffers, triangles.len()))
            } else {
                let turn_back = live.pose.rotation.inverse();
                self.gas.update(&live.fluid, turn_back * towards_sun, turn_back * Vec3::Y).then(|| {
                    self.firelights
                        .extend(self.gas.glow.map(|glow| Firelight { position: live.pose * glow.position, ..glow }));
                    Contents::Gas(
                        [&self.gas.smoke, &self.gas.light]
                            .map(|cells| Texture::volume(&self.gl, layout.cells(), cells)),
                    )
                })
            };
            let (cell, color) = (layout.size.max_element() / layout.resolution as f32, live.rule.color.linear());
            let color =
                if layout.kind == Kind::Water { color } else { color.with_w(f32::from(!live.rule.tuning.is_closed)) };
            self.uploaded
                .extend(contents.map(|contents| (node, GpuFluid { contents, pose, size: layout.size, cell, color })));
        }
        had_any || !self.uploaded.is_empty()
    }

    pub fn bounds(&self) -> impl Iterator<Item = Aabb> {
        self.uploaded.values().map(|uploaded| {
            Aabb::from_half_extents(uploaded.pose.w_axis.truncate(), Vec3::splat(uploaded.size.max_element() / 2.0))
        })
    }

    /// Each fluid, with the depth at which it is sorted among translucent shapes.
    pub fn depths(&self, view: &Mat4) -> impl Iterator<Item = (f32, NodeId)> {
        let depth = move |uploaded: &GpuFluid| {
            let ahead = -(*view * uploaded.pose).row(2);
            // Water is sorted by its nearest point, because shapes inside it must be drawn first.
            ahead.w
                - if let Contents::Water(..) = uploaded.contents {
                    ahead.truncate().abs().dot(uploaded.size / 2.0)
                } else {
                    0.0
                }
        };
        self.uploaded.iter().map(move |(node, uploaded)| (depth(uploaded), *node))
    }

    pub fn draw(&mut self, node: NodeId, canvas: &Canvas, programs: &mut Programs, pass: &Pass) {
        let (gl, uploaded, to_clip) = (&self.gl, &self.uploaded[&node], pass.projection * pass.view);
        let builtin = if matches!(uploaded.contents, Contents::Water(..)) { Builtin::Water } else { Builtin::Gas };
        let mut apply = |features: Features| {
            let Some(program) = programs.apply_builtin(gl, builtin, features) else { return false };
            let matrices = [
                ("to_clip", to_clip),
                ("from_clip", to_clip.inverse()),
                ("from_box", uploaded.pose),
                ("to_box", uploaded.pose.inverse()),
            ];
            matrices.iter().for_each(|(name, matrix)| program.set(name, matrix.as_ref()));
            program.set("box", uploaded.size.extend(uploaded.cell).as_ref());
            program.set("tint", uploaded.color.as_ref());
            true
        };
        canvas.resolve_depths().bind_with_sampler(unit("scene_depths"), &self.nearest);
        match &uploaded.contents {
            Contents::Gas([smoke, light]) => {
                smoke.bind_with_sampler(unit("smoke"), &self.linear);
                light.bind_with_sampler(unit("smoke_light"), &self.linear);
                canvas.resume();
                gl.set_state(Blend::Premultiplied, Depth::Ignore);
                if apply(pass.features) {
                    gl.draw_fullscreen();
                }
            }
            Contents::Water([positions, normals, indices], triangles) => {
                canvas.resolve().texture.bind_with_sampler(unit("scene_colors"), &self.linear);
                self.far_side.take_if(|far_side| far_side.size != canvas.size.extend(1));
                let far_side = self.far_side.get_or_insert_with(|| DepthLayers::new(gl, canvas.size.extend(1)));
                gl.unbind_attributes();
                gl.bind_attributes(positions, 3, &[(0, 0, 3)], false);
                gl.bind_attributes(normals, 3, &[(1, 0, 3)], false);
                far_side.begin(0);
                gl.set_culling(Faces::Clockwise);
                if apply(Features::default().with(Feature::DepthOnly, true)) {
                    gl.draw(indices, Topology::Triangles, 0..3 * *triangles, 1);
                }
                far_side.texture.bind_with_sampler(unit("far_side"), &self.nearest);
                canvas.resume();
                gl.set_culling(Faces::Anticlockwise);
                if apply(pass.features) {
                    gl.draw(indices, Topology::Triangles, 0..3 * *triangles, 1);
                }
            }
        }
    }
}
