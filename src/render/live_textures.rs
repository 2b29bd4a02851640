//! Draws the pictures of videos, cameras, shaders and views. Each is drawn only if something shows it, and after the
//! pictures that it shows itself. In a ring of them, one sees the last picture of the other.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use glam::UVec2;
use rustc_hash::FxHashMap;

use super::gl::{Format, Target, Texture};
use super::isf::{self, IsfRunner};
use super::painter::Painter;
use super::passes::Alpha;
use super::programs::Builtin;
use super::scenery::Scenery;
use super::viewport::Viewport;
use crate::diagnostic::{Problem, Result};
use crate::mesh::chequer;
use crate::scene::media::Media;
use crate::scene::parts::textures::Source;
use crate::scene::{PartData, PartKind};
use crate::video::{Frame, Player, Webcam};
use crate::world::{LivePart, NodeId, PartId};

const MAX_DRAWN: usize = 32;
/// So many videos that nothing shows yet keep a decoder ready, to start with no delay.
const MAX_READY: usize = 8;

enum Producer {
    Idle,
    Video(Player),
    Camera(u32, Webcam),
    Shader(IsfRunner),
    View(Box<Viewport>),
}

#[cfg(target_family = "wasm")]
pub type VideoElements = FxHashMap<PartId, (web_sys::HtmlVideoElement, bool)>;

#[derive(Default)]
pub struct LiveTextures {
    /// A window never waits for a decoder, and is the only one to open cameras.
    pub is_in_real_time: bool,
    producers: FxHashMap<PartId, (NodeId, Producer)>,
    visited: BTreeSet<PartId>,
    #[cfg(target_family = "wasm")]
    pub video_elements: VideoElements,
}

impl LiveTextures {
    /// Brings all that the scene's own camera needs up to date.
    pub fn draw(&mut self, painter: &mut Painter, scenery: &Scenery) {
        let is_alive =
            |part: &PartId, node: NodeId| scenery.sources.get(*part).is_some_and(|(owner, _)| *owner == node);
        self.producers.retain(|part, (node, _)| is_alive(part, *node));
        painter.uploads.live.retain(|part, _| self.producers.contains_key(part));
        self.visited.clear();
        scenery.needed_by_camera(None).into_iter().for_each(|part| self.draw_part(part, painter, scenery));
        self.keep_some_ready(painter, scenery);
    }

    fn draw_part(&mut self, part: PartId, painter: &mut Painter, scenery: &Scenery) {
        let Some(&(node, _)) = scenery.sources.get(part).filter(|_| self.visited.insert(part)) else { return };
        let Some(live) = scenery.state.node(node).parts.iter().find(|live| live.id == part) else { return };
        if self.visited.len() > MAX_DRAWN {
            let problem =
                Problem::new(format!("only {MAX_DRAWN} videos, cameras, shaders and views are drawn at once"));
            return painter.warn(
                problem.hint("show one on many shapes, with `<texture href=\"#ID\">`"),
                node,
                scenery.state,
            );
        }
        let needed = match live.part.data {
            PartData::View(_) => scenery.needed_by_camera(Some(node)),
            _ => scenery.needed_by_shader(node, live).collect(),
        };
        needed.into_iter().for_each(|other| self.draw_part(other, painter, scenery));
        self.produce(node, live, painter, scenery);
    }

    fn produce(&mut self, node: NodeId, live: &LivePart, painter: &mut Painter, scenery: &Scenery) {
        let (_, mut producer) = self.producers.remove(&live.id).unwrap_or((node, Producer::Idle));
        let drawn = match &live.part.data {
            PartData::Texture(source) => self.draw_source(&mut producer, (node, live), source, painter, scenery),
            _ if scenery.state.node(node).is_off => Ok(()),
            _ => draw_view(&mut producer, node, live.id, painter, scenery),
        };
        self.producers.insert(live.id, (node, producer));
        if let Err(problem) = drawn {
            painter.warn(problem, node, scenery.state);
            painter.uploads.show_until_drawn(live.id, chequer().image);
        }
        if let Some(image) = scenery.sources.stand_ins.get(&live.id) {
            painter.uploads.show_until_drawn(live.id, image.clone());
        }
    }

    fn draw_source(
        &mut self,
        producer: &mut Producer,
        (node, live): (NodeId, &LivePart),
        source: &Source,
        painter: &mut Painter,
        scenery: &Scenery,
    ) -> Result<()> {
        #[cfg(target_family = "wasm")]
        if matches!(source.media, Media::Video(..) | Media::Camera(_)) {
            return self.show_element(live.id, painter);
        }
        match (&source.media, &mut *producer) {
            (Media::Video(video, _), Producer::Video(player)) if player.video == *video => {
                let frame = player.frame_at(source.time, !self.is_in_real_time);
                frame.iter().try_for_each(|frame| show_frame(frame, live.id, painter))?;
                return player.take_problem().map_or(Ok(()), Err);
            }
            (Media::Camera(number), Producer::Camera(open, camera)) if open == number => {
                camera.take_frame().iter().try_for_each(|frame| show_frame(frame, live.id, painter))?;
                return camera.take_problem().map_or(Ok(()), Err);
            }
            (Media::Shader(_) | Media::Broken, Producer::Shader(runner)) => {
                let size = source.resolution.unwrap_or(scenery.state.scene().size);
                let time = (source.time - scenery.moment.lag_seconds() * source.speed).max(0.0);
                if !scenery.moment.is_new && painter.uploads.drawn(live.id).is_some() {
                    return Ok(());
                }
                let picture = runner.draw(painter, scenery, isf::Job { node, live, size, time, picture: None })?;
                let Some(picture) = picture else {
                    painter.uploads.show_until_drawn(live.id, chequer().image);
                    return Ok(());
                };
                return show(live.id, size, painter, |painter, to| {
                    painter.convert(&picture.texture, to, true, Alpha::Multiply)
                });
            }
            (Media::Video(video, _), _) => *producer = Producer::Video(Player::new(Arc::clone(video))),
            (Media::Shader(_), _) => *producer = Producer::Shader(IsfRunner::default()),
            (Media::Camera(number), _) if self.is_in_real_time => {
                *producer = Producer::Camera(*number, Webcam::open(*number))
            }
            (Media::Camera(_), _) => {
                return Err(
                    Problem::new("a camera is shown only in a window").hint("use `run`, or a video in its place")
                );
            }
            _ => {
                *producer = Producer::Idle;
                return Ok(());
            }
        }
        self.draw_source(producer, (node, live), source, painter, scenery)
    }

    #[cfg(target_family = "wasm")]
    fn show_element(&mut self, part: PartId, painter: &mut Painter) -> Result<()> {
        let Some((video, is_new)) = self.video_elements.get_mut(&part) else { return Ok(()) };
        let size = UVec2::new(video.video_width(), video.video_height());
        if size.min_element() == 0 || !std::mem::take(is_new) && painter.uploads.drawn(part).is_some() {
            return Ok(());
        }
        let picture = Texture::of_video(&painter.gl, video);
        show(part, size, painter, |painter, to| painter.convert(&picture, to, false, Alpha::Multiply))
    }

    /// Lets go of what nothing shows, except for a few videos that stand still and may be about to start.
    fn keep_some_ready(&mut self, painter: &mut Painter, scenery: &Scenery) {
        let is_waiting = |(node, live): &(NodeId, &LivePart)| {
            let PartData::Texture(source) = &live.part.data else { return false };
            matches!(source.media, Media::Video(..))
                && (source.speed == 0.0 || scenery.state.node(*node).is_off)
                && !self.visited.contains(&live.id)
                && scenery.sources.get(live.id).is_some_and(|(_, shown)| shown.live_part() == Some(live.id))
        };
        let all = scenery.state.parts(PartKind::Texture).filter(|_| self.is_in_real_time);
        for (node, live) in all.filter(is_waiting).take(MAX_READY).collect::<Vec<_>>() {
            self.visited.insert(live.id);
            self.produce(node, live, painter, scenery);
        }
        self.producers.retain(|part, _| self.visited.contains(part));
    }
}

fn draw_view(
    producer: &mut Producer,
    node: NodeId,
    part: PartId,
    painter: &mut Painter,
    scenery: &Scenery,
) -> Result<()> {
    let Producer::View(viewport) = producer else {
        *producer = Producer::View(Box::new(Viewport::new(&painter.gl, Some(node))));
        return draw_view(producer, node, part, painter, scenery);
    };
    let size = scenery.state.view_in(Some(node)).size.as_uvec2();
    let has_changed = viewport.draw(painter, scenery, size).map_err(|it| it.hint("give the view a smaller `size`"))?;
    match has_changed.then(|| viewport.picture()).flatten() {
        Some(picture) => {
            show(part, size, painter, |painter, to| painter.convert(&picture.texture, to, true, Alpha::Cover))
        }
        None => Ok(()),
    }
}

/// Has `draw` replace the picture that shapes show for a part.
fn show(part: PartId, size: UVec2, painter: &mut Painter, draw: impl FnOnce(&mut Painter, &Target)) -> Result<()> {
    let last = painter.uploads.drawn(part).filter(|target| target.size == size).cloned();
    let target = last.map_or_else(|| Target::new(&painter.gl, size, Format::Bytes).map(Rc::new), Ok)?;
    draw(painter, &target);
    target.texture.generate_mipmaps();
    painter.uploads.show_drawn(part, target);
    Ok(())
}

fn show_frame(frame: &Frame, part: PartId, painter: &mut Painter) -> Result<()> {
    let ([red, blue], has_alpha) = (frame.matrix.weights(), frame.sizes.len() > 3);
    show(part, frame.sizes[0], painter, |painter, target| {
        let mut bytes = &frame.bytes[..];
        let plane = |size: &UVec2| {
            Texture::plane(&painter.gl, *size, bytes.split_off(..size.element_product() as usize).unwrap_or_default())
        };
        let planes: Vec<_> = frame.sizes.iter().map(plane).collect();
        let inputs = [&planes[0], &planes[1], &planes[2], &planes[if has_alpha { 3 } else { 0 }]];
        painter.pass_into(target, Builtin::Yuv, &inputs, &[red, blue, has_alpha.into()]);
    })
}
