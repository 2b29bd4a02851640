//! Blends translucent shapes in the right order. They are drawn from back to front by their centres. Where that may be
//! wrong, depth peeling first finds the nearest surfaces at each pixel. Those depths cut the view into slabs, and the
//! shapes are drawn once for each slab, the furthest first. Every fragment is in exactly one slab, so edges stay
//! multisampled, and what lies behind the peeled surfaces is still drawn.

use super::draw_list::Listed;
use super::gl::{Canvas, DepthLayers, Gl, Sampler};
use super::overlaps::{Overlaps, Sorted};
use super::painter::Painter;
use super::programs::{Feature, Features, unit};
use super::scene_pass::Pass;
use super::shapes::Shape;
use crate::scene::Blending;

/// Each layer costs two more passes over the shapes that overlap.
const MAX_LAYERS: usize = 8;

pub struct Translucency {
    /// The depth of the nearest translucent surface at each pixel, then that of the next, and so on.
    peels: Vec<DepthLayers>,
    nearest: Sampler,
}

impl Translucency {
    pub fn new(gl: &Gl) -> Self {
        Self { peels: Vec::new(), nearest: Sampler::plain(gl, false) }
    }

    /// `shapes` are sorted from back to front.
    pub fn draw(&mut self, painter: &mut Painter, shapes: &[Listed], canvas: &Canvas, pass: &Pass) {
        let sorted: Vec<_> = shapes.iter().map(|it| Sorted::new(it.shape.bounds, layers_of(it.shape), pass)).collect();
        let Overlaps { unsure, layers } = Overlaps::find(&sorted, pass.eye());
        let (Some(first), Some(last)) = (unsure.first(), unsure.last()) else {
            return painter.draw_blended(shapes, pass);
        };
        painter.draw_blended(&shapes[..*first], pass);
        let peels = layers.min(MAX_LAYERS) - 1;
        self.peel(painter, &unsure.iter().map(|index| shapes[*index]).collect::<Vec<_>>(), peels, pass);
        canvas.resume();
        for slab in (0..=peels).rev() {
            let pass = self.bind_slab(slab.checked_sub(1), (slab < peels).then_some(slab), pass);
            painter.draw_blended(&shapes[*first..=*last], &pass);
        }
        painter.draw_blended(&shapes[last + 1..], pass);
    }

    fn peel(&mut self, painter: &mut Painter, shapes: &[Listed], count: usize, pass: &Pass) {
        let size = pass.pixels.extend(1);
        self.peels.retain(|peel| peel.size == size);
        self.peels.resize_with(self.peels.len().max(count), || DepthLayers::new(&painter.gl, size));
        let pass = Pass { features: Features::default().with(Feature::DepthOnly, true), ..*pass };
        for (index, peel) in self.peels[..count].iter().enumerate() {
            peel.begin(0);
            painter.draw_blended(shapes, &self.bind_slab(index.checked_sub(1), None, &pass));
        }
    }

    /// Gives the pass that draws only between two peels.
    fn bind_slab<'a>(&self, front: Option<usize>, back: Option<usize>, pass: &Pass<'a>) -> Pass<'a> {
        // A sampler that is not read must still not hold the peel that is being drawn.
        for (sampler, peel) in [("cg_slab_front", front.or(back)), ("cg_slab_back", back.or(front))] {
            peel.inspect(|peel| self.peels[*peel].texture.bind_with_sampler(unit(sampler), &self.nearest));
        }
        let features = pass.features.with(Feature::Slab, front.or(back).is_some());
        Pass { features, slab_ends: [front.is_some(), back.is_some()], ..*pass }
    }
}

/// How many of a shape's surfaces a ray may cross. Up to two come out in order, since back faces are drawn first.
fn layers_of(shape: &Shape) -> usize {
    match &shape.draw_key.mesh {
        // Light that is added or filtered looks nearly the same in any order, so it is not worth peeling.
        _ if shape.draw_key.blending != Blending::Normal => 0,
        _ if shape.moves_vertices() => MAX_LAYERS / 2,
        mesh if mesh.is_flat() => 1,
        mesh if mesh.is_convex_solid() => 2,
        _ => MAX_LAYERS * 3 / 4,
    }
}
