//! Draws shadow maps. A map is drawn again only when what it sees has changed.

use glam::{Mat4, UVec2, UVec3};

use super::draw_list::{DrawList, Scale, Sight, frustum};
use super::gl::{DepthLayers, Gl, Sampler};
use super::painter::Painter;
use super::programs::{Feature, Features, unit};
use super::scene_pass::Pass;
use super::scenery::Scenery;
use super::shadow_plan::{MapCamera, ShadowPlan};
use super::shapes::Purpose;
use crate::mesh::Aabb;

#[derive(Default)]
struct Map {
    /// Its view and projection.
    camera: [Mat4; 2],
    list: DrawList,
    is_stale: bool,
}

pub struct Shadows {
    /// The sun's maps and the lamps' maps.
    arrays: [Option<(DepthLayers, Vec<Map>)>; 2],
    shadow_compare: Sampler,
    plain: Sampler,
}

impl Shadows {
    pub fn new(gl: &Gl) -> Self {
        Self { arrays: [None, None], shadow_compare: Sampler::shadow_compare(gl), plain: Sampler::plain(gl, false) }
    }

    /// Finds what each map sees. Returns whether any is stale. `camera` is that of the picture.
    pub fn update(
        &mut self,
        gl: &Gl,
        scenery: &Scenery,
        plan: Option<ShadowPlan>,
        camera: &Sight,
        has_new_textures: bool,
    ) -> bool {
        let Some(ShadowPlan { sun, lamps, detail, .. }) = plan else {
            self.arrays = [None, None];
            return false;
        };
        for (array, (cameras, texels)) in self.arrays.iter_mut().zip([(sun, detail.texels), (lamps, detail.texels / 2)])
        {
            let size = UVec3::new(texels, texels, cameras.len() as u32);
            array.take_if(|(layers, _)| layers.size != size);
            if cameras.is_empty() {
                continue;
            }
            let new = || {
                (DepthLayers::new(gl, size), cameras.iter().map(|_| Map { is_stale: true, ..Map::default() }).collect())
            };
            for (map, MapCamera { view, projection, limits }) in
                array.get_or_insert_with(new).1.iter_mut().zip(&cameras)
            {
                let planes = [&frustum(&(*projection * *view))[..], limits].concat();
                let scales = [Scale::of(view, projection, texels), camera.scales[0]];
                let sight = Sight {
                    layer: camera.layer,
                    purpose: Purpose::Shadowing,
                    planes,
                    scales,
                    near: Aabb::new_invalid(),
                };
                map.is_stale |= map.list.update(gl, scenery.shapes, sight);
                map.is_stale |= std::mem::replace(&mut map.camera, [*view, *projection]) != map.camera;
                // A shader may move a shape, and a texture's holes let light through.
                map.is_stale |= map.list.unbatched(scenery.shapes).any(|listed| {
                    listed.shape.moves_vertices() && scenery.moment.is_new
                        || listed.shape.is_blended() && has_new_textures
                });
            }
        }
        self.arrays.iter().flatten().flat_map(|(_, maps)| maps).any(|map| map.is_stale)
    }

    /// Redraws the maps that are stale, and binds all maps for surfaces to sample.
    pub fn draw(&mut self, painter: &mut Painter, scenery: &Scenery) {
        for (layers, maps) in self.arrays.iter_mut().flatten() {
            for (layer, map) in maps.iter_mut().enumerate().filter(|(_, map)| map.is_stale) {
                layers.begin(layer);
                let pass = Pass {
                    state: scenery.state,
                    moment: scenery.moment,
                    view: map.camera[0],
                    projection: map.camera[1],
                    pixels: UVec2::splat(layers.size.x),
                    features: Features::default().with(Feature::DepthOnly, true),
                    near: Aabb::new_invalid(),
                    is_for_shadows: true,
                    slab_ends: [false; 2],
                };
                painter.draw_opaque(&map.list, &map.list.unbatched(scenery.shapes).collect::<Vec<_>>(), &pass);
                map.is_stale = false;
            }
        }
        let bindings = [
            (0, "sun_depths", &self.plain),
            (0, "sun_shadow", &self.shadow_compare),
            (1, "lamp_shadows", &self.shadow_compare),
        ];
        for (array, sampler, filter) in bindings {
            self.arrays[array].iter().for_each(|(layers, _)| layers.texture.bind_with_sampler(unit(sampler), filter));
        }
    }
}
