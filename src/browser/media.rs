//! Sound, which is mixed here, and video, which the page's `<video>` elements play.

use serde_json::json;
use wasm_bindgen::prelude::*;
use web_sys::HtmlVideoElement;

use super::Run;
use crate::scene::media::Media;
use crate::scene::{PartData, PartKind};
use crate::world::PartId;

#[wasm_bindgen]
impl Run {
    #[wasm_bindgen(js_name = hasSounds)]
    pub fn has_sounds(&self) -> bool {
        self.playback.world.state().scene().has_sounds
    }

    /// Gives the mixer the latest frame's voices. While the page does not call this, sounds go on unheard.
    pub fn listen(&mut self) {
        self.mixer.follow(self.playback.world.state().voices().collect());
    }

    /// The next samples at 48 kHz: all of the left channel's, and then the right's.
    pub fn mix(&mut self, frames: usize) -> Vec<f32> {
        let mut mixed = vec![[0.0; 2]; frames];
        self.mixer.mix(&mut mixed);
        (0..2).flat_map(|channel| mixed.iter().map(move |frame| frame[channel])).collect()
    }

    /// Every video of the scene and where it should be, as JSON.
    pub fn videos(&self) -> String {
        let state = self.playback.world.state();
        let videos = state.parts(PartKind::Texture).filter_map(|(node, live)| {
            let PartData::Texture(source) = &live.part.data else { return None };
            let Media::Video(video, _) = &source.media else { return None };
            let speed = if state.node(node).is_off { 0.0 } else { source.speed };
            let level = if video.facts.has_sound { source.level * state.inherited(node).opacity } else { 0.0 };
            let (address, time, loops) = (&video.file.as_ref()?.path, source.time, source.loops);
            Some(json!({ "id": live.id.0, "address": address, "time": time, "speed": speed, "loops": loops, "level": level }))
        });
        videos.collect::<serde_json::Value>().to_string()
    }

    /// Takes a video's element when it has a new picture. `None` says that the video is gone.
    #[wasm_bindgen(js_name = showVideo)]
    pub fn show_video(&mut self, id: u32, element: Option<HtmlVideoElement>) {
        let Some(renderer) = &mut self.renderer else { return };
        _ = match element {
            Some(element) => renderer.video_elements().insert(PartId(id), (element, true)),
            None => renderer.video_elements().remove(&PartId(id)),
        };
    }
}
