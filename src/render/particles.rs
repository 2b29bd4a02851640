//! Draws particles. Each is uploaded once, at its birth, into a ring of instances. The vertex shader works out where it
//! has got to.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::{Vec3, Vec4};

use super::gl::{Buffer, Depth, Gl};
use super::painter::{Painter, blend_of};
use super::programs::{Builtin, Feature};
use super::scene_pass::Pass;
use super::scenery::Scenery;
use super::surface;
use crate::scene::parts::particles::Particles;
use crate::scene::{PartData, PartKind};
use crate::value::{Color, FRAMES_PER_SECOND};
use crate::world::{Emitter, Layer, NodeId, PartId, Puff};

/// Times are kept modulo this many seconds, within which a float is exact to half a millisecond.
const TIME_WRAP: f64 = 4096.0;
const SPARK: [Color; 2] = [Color([1.0, 0.72, 0.35, 1.0]), Color([1.0, 0.2, 0.08, 1.0])];

/// The layout must match `shaders/particles.vert`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Particle {
    /// `w` is the time of birth.
    origin: Vec4,
    /// `w` is how long it lasts.
    velocity: Vec4,
}

impl Particle {
    /// A particle follows from its number alone, so every picture of a frame is the same.
    fn of(puff: &Puff, index: u32, seed: u64) -> Self {
        let mut random =
            fastrand::Rng::with_seed(seed ^ (puff.first + u64::from(index)).wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let mut in_ball = || {
            let candidates = std::iter::repeat_with(|| Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0);
            candidates.into_iter().find(|point| point.length_squared() <= 1.0).unwrap_or_default()
        };
        let (offset, scatter) = (in_ball() * puff.radius, in_ball() * puff.spread);
        // How much of the frame lay between its birth and the frame's end.
        let early = if puff.is_burst { 0.0 } else { 1.0 - (index + 1) as f32 / puff.count as f32 };
        let origin =
            Vec3::from(puff.pose.translation).lerp(puff.came_from, early) + puff.pose.transform_vector3(offset);
        let birth = ((puff.frame as f64 - f64::from(early)) / FRAMES_PER_SECOND).rem_euclid(TIME_WRAP);
        let life = puff.life * (0.6 + 0.4 * random.f32());
        Self {
            origin: origin.extend(birth as f32),
            velocity: puff.pose.transform_vector3(puff.velocity + scatter).extend(life),
        }
    }
}

/// Particle `n` is at `n % capacity`.
struct Ring {
    node: NodeId,
    rule: Particles,
    buffer: Buffer,
    capacity: u64,
    /// The numbers of the particles that may be alive.
    alive: Range<u64>,
}

impl Ring {
    fn follow(&mut self, emitter: &Emitter, seed: u64) {
        let alive = emitter.puffs.front().map_or(emitter.born, |oldest| oldest.first)..emitter.born;
        let mut uploaded = self.alive.end;
        if alive.end - alive.start > self.capacity {
            // Room for a steady flow is made at once, since growing uploads every particle again.
            let steady = (self.rule.rate * (self.rule.life + 0.1)) as u64;
            (self.capacity, uploaded) = (((alive.end - alive.start) * 3 / 2).max(steady), 0);
            self.buffer.reserve(self.capacity as usize * size_of::<Particle>());
        }
        for puff in emitter.puffs.iter().filter(|puff| puff.first >= uploaded) {
            let particles: Vec<_> = (0..puff.count).map(|index| Particle::of(puff, index, seed)).collect();
            let mut rest = &particles[..];
            for slots in self.slots(puff.first..puff.first + u64::from(puff.count)) {
                self.buffer.write(slots.start, rest.split_off(..slots.len()).unwrap_or_default());
            }
        }
        self.alive = alive;
    }

    /// Where particles lie: up to the end of the ring, and on from its start.
    fn slots(&self, numbers: Range<u64>) -> impl Iterator<Item = Range<usize>> + use<> {
        let (capacity, start) = (self.capacity as usize, (numbers.start % self.capacity.max(1)) as usize);
        let end = start + (numbers.end - numbers.start) as usize;
        [start..end.min(capacity), 0..end.saturating_sub(capacity)].into_iter().filter(|slots| !slots.is_empty())
    }
}

#[derive(Default)]
pub struct ParticleRings(BTreeMap<PartId, Ring>);

impl ParticleRings {
    /// Returns whether the picture changes.
    pub fn update(&mut self, gl: &Gl, scenery: &Scenery, layer: Layer) -> bool {
        let (state, mut before) = (scenery.state, std::mem::take(&mut self.0));
        let had_any = before.values().any(|ring| !ring.alive.is_empty());
        for (node, live) in state.shown_parts(layer, PartKind::Particles) {
            let (PartData::Particles(rule), Some(emitter)) = (&live.part.data, state.emitter(live.id)) else {
                continue;
            };
            let known = before.remove(&live.id).filter(|ring| ring.node == node && scenery.is_same_world);
            let (buffer, capacity, alive) =
                known.map_or_else(|| (Buffer::new(gl), 0, 0..0), |it| (it.buffer, it.capacity, it.alive));
            let mut ring = Ring { node, rule: (**rule).clone(), buffer, capacity, alive };
            ring.follow(emitter, state.scene().seed ^ u64::from(live.id.0) << 40);
            self.0.insert(live.id, ring);
        }
        scenery.moment.is_new && (had_any || self.0.values().any(|ring| !ring.alive.is_empty()))
    }

    /// Each element, with how far ahead of the camera its node is.
    pub fn depths(&self, pass: &Pass) -> impl Iterator<Item = (f32, PartId)> {
        let depth = |ring: &Ring| -pass.view.transform_point3(pass.state.space(ring.node).translation.into()).z;
        self.0.iter().map(move |(part, ring)| (depth(ring), *part))
    }

    pub fn draw(&self, part: PartId, painter: &mut Painter, scenery: &Scenery, pass: &Pass) {
        let (Ring { node, rule, buffer, alive, .. }, gl) = (&self.0[&part], &painter.gl);
        let (blend, mut features) = blend_of(rule.blending, pass.features.only(&[Feature::Fog, Feature::Sky]));
        if let Some(texture) = &rule.texture {
            let shown = scenery.sources.shown_by(texture, *node, scenery.state);
            features = surface::bind_sprite(gl, &mut painter.uploads, texture, &shown, features);
        }
        let Some(program) = painter.programs.apply_builtin(gl, Builtin::Particles, features) else { return };
        let inherited = scenery.state.inherited(*node);
        let first = rule.colors[0].or(inherited.color).or(rule.texture.as_ref().map(|_| Color::WHITE));
        let colors = [first.unwrap_or(SPARK[0]), rule.colors[1].or(first).unwrap_or(SPARK[1])];
        let colors = colors.map(|color| Vec4::from(color.0).with_w(color.alpha() * inherited.opacity));
        let size = rule.size * scenery.state.space(*node).matrix3.determinant().abs().cbrt();
        program.set("view", pass.view.as_ref());
        program.set("projection", pass.projection.as_ref());
        program.set("colors", bytemuck::cast_slice(&colors));
        program.set("forces", rule.gravity.extend(rule.drag).as_ref());
        program.set(
            "settings",
            &[scenery.moment.seconds().rem_euclid(TIME_WRAP) as f32, TIME_WRAP as f32, size, pass.pixels.y as f32],
        );
        gl.set_state(blend, Depth::Test);
        gl.unbind_attributes();
        for slots in self.0[&part].slots(alive.clone()) {
            let first = slots.start as i32 * 8;
            gl.bind_attributes(buffer, 8, &[(0, first, 4), (1, first + 4, 4)], true);
            gl.draw_squares(slots.len());
        }
    }
}
