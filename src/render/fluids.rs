//! Draws smoke and fire as lit volumes, and water as a surface that bends and tints what is behind it.
//! Both read the picture so far, so they sit rightly among solid shapes.

use std::collections::BTreeMap;

use glam::{Mat4, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::gas::{Gas, Glow};
use super::gl::{Blend, Buffer, Canvas, Depth, DepthLayers, Faces, Filter, Gl, Program, Texture};
use super::painter::Pass;
use super::programs::{self, Feature, Features, unit};
use crate::fluid::{Kind, Surface};
use crate::mesh::Aabb;
use crate::world::{NodeId, State};

enum Contents {
    Gas([Texture; 2]),
    /// Positions, normals and indices, and how many triangles those make.
    Water([Buffer; 3], usize),
}

struct Shown {
    contents: Contents,
    /// From the box's frame to the world.
    pose: Mat4,
    size: Vec3,
    cell: f32,
    color: Vec4,
}

pub struct Fluids {
    gl: Gl,
    shown: BTreeMap<NodeId, Shown>,
    pub glows: Vec<Glow>,
    /// The frame that they were taken from.
    frame: Option<u64>,
    gas: Gas,
    surface: Surface,
    /// By whether they draw water.
    programs: FxHashMap<(bool, Features), Program>,
    /// The depth at which each line of sight leaves the water.
    far_side: Option<DepthLayers>,
    smooth: Filter,
    sharp: Filter,
}

impl Fluids {
    pub fn new(gl: &Gl) -> Self {
        let (shown, glows, frame, gas, surface, programs, far_side) = Default::default();
        let (smooth, sharp) = (Filter::plain(gl, true), Filter::plain(gl, false));
        Self { gl: gl.clone(), shown, glows, frame, gas, surface, programs, far_side, smooth, sharp }
    }

    /// Returns whether anything changed.
    pub fn update(&mut self, state: &State, towards_sun: Vec3, is_new_world: bool) -> bool {
        if self.frame.replace(state.frame) == Some(state.frame) && !is_new_world {
            return false;
        }
        let had_any = !std::mem::take(&mut self.shown).is_empty();
        self.glows.clear();
        for (node, live) in state.shown_fluids() {
            let (layout, pose) =
                (live.fluid.layout(), Mat4::from_rotation_translation(live.pose.rotation, live.pose.translation));
            let contents = if layout.kind == Kind::Water {
                live.fluid.write_surface(&mut self.surface);
                let Surface { positions, normals, triangles, .. } = &self.surface;
                let buffers = [
                    Buffer::holding(&self.gl, positions),
                    Buffer::holding(&self.gl, normals),
                    Buffer::holding(&self.gl, triangles),
                ];
                (!triangles.is_empty()).then_some(Contents::Water(buffers, triangles.len()))
            } else {
                let turn_back = live.pose.rotation.inverse();
                self.gas.take(&live.fluid, turn_back * towards_sun, turn_back * Vec3::Y).then(|| {
                    self.glows.extend(self.gas.glow.map(|glow| Glow { position: live.pose * glow.position, ..glow }));
                    Contents::Gas(
                        [&self.gas.smoke, &self.gas.light]
                            .map(|cells| Texture::volume(&self.gl, layout.cells(), cells)),
                    )
                })
            };
            let (cell, color) = (layout.size.max_element() / layout.resolution as f32, live.rule.color.linear());
            let color =
                if layout.kind == Kind::Water { color } else { color.with_w(f32::from(!live.rule.tuning.is_closed)) };
            self.shown
                .extend(contents.map(|contents| (node, Shown { contents, pose, size: layout.size, cell, color })));
        }
        had_any || !self.shown.is_empty()
    }

    pub fn bounds(&self) -> impl Iterator<Item = Aabb> {
        self.shown.values().map(|shown| {
            Aabb::from_half_extents(shown.pose.w_axis.truncate(), Vec3::splat(shown.size.max_element() / 2.0))
        })
    }

    /// Nearest first, with the depth at which each takes its turn among what is translucent.
    pub fn by_depth(&self, view: &Mat4) -> Vec<(f32, NodeId)> {
        let depth = |shown: &Shown| {
            let ahead = -(*view * shown.pose).row(2);
            // What is in the water must be drawn before it.
            ahead.w
                - if let Contents::Water(..) = shown.contents {
                    ahead.truncate().abs().dot(shown.size / 2.0)
                } else {
                    0.0
                }
        };
        let mut sorted: Vec<_> = self.shown.iter().map(|(node, shown)| (depth(shown), *node)).collect();
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        sorted
    }

    pub fn draw(&mut self, node: NodeId, canvas: &Canvas, pass: &Pass) {
        let (gl, shown, to_clip) = (&self.gl, &self.shown[&node], pass.projection * pass.view);
        let is_water = matches!(shown.contents, Contents::Water(..));
        let mut apply = |features: Features| {
            let program = self.programs.entry((is_water, features)).or_insert_with(|| match is_water {
                true => {
                    programs::own(gl, features, include_str!("shaders/water.vert"), include_str!("shaders/water.frag"))
                }
                false => programs::everywhere(gl, features, include_str!("shaders/gas.frag")),
            });
            program.apply();
            let matrices = [
                ("to_clip", to_clip),
                ("from_clip", to_clip.inverse()),
                ("from_box", shown.pose),
                ("to_box", shown.pose.inverse()),
            ];
            matrices.iter().for_each(|(name, matrix)| program.set(name, matrix.as_ref()));
            program.set("box", shown.size.extend(shown.cell).as_ref());
            program.set("tint", shown.color.as_ref());
        };
        canvas.offer_so_far([(unit("scene_colors"), &self.smooth), (unit("scene_depths"), &self.sharp)]);
        match &shown.contents {
            Contents::Gas([smoke, light]) => {
                smoke.offer(unit("smoke"), &self.smooth);
                light.offer(unit("smoke_light"), &self.smooth);
                canvas.resume();
                gl.set_state(Blend::Premultiplied, Depth::Ignore);
                apply(pass.features);
                gl.draw_everywhere();
            }
            Contents::Water([positions, normals, indices], triangles) => {
                self.far_side.take_if(|far_side| far_side.size != canvas.size.extend(1));
                let far_side = self.far_side.get_or_insert_with(|| DepthLayers::new(gl, canvas.size.extend(1)));
                gl.feed_nothing();
                gl.feed(positions, 3, &[(0, 0, 3)], false);
                gl.feed(normals, 3, &[(1, 0, 3)], false);
                far_side.begin(0);
                gl.show_faces(Faces::Clockwise);
                apply(Features::default().with(Feature::DepthOnly, true));
                gl.draw(indices, 0..*triangles, 1);
                far_side.texture.offer(unit("far_side"), &self.sharp);
                canvas.resume();
                gl.show_faces(Faces::Anticlockwise);
                apply(pass.features);
                gl.draw(indices, 0..*triangles, 1);
            }
        }
    }
}
