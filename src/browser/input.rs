//! What the page tells a run of its pointer, its keys and its size, and what it must know to do so.

use glam::{UVec2, Vec2};
use wasm_bindgen::prelude::*;

use super::Run;
use crate::playback::WalkingKeys;
use crate::scene::LARGEST_WINDOW;
use crate::value::Input;

#[wasm_bindgen]
impl Run {
    /// Adds an [`Input`], as JSON, to the next frame.
    pub fn input(&mut self, json: &str) -> Result<(), JsError> {
        let input = serde_json::from_str(json)?;
        if input == Input::Blur {
            self.walking_keys = WalkingKeys::default();
        }
        self.pending.push(input);
        Ok(())
    }

    /// Takes the canvas's size in CSS pixels, and then in physical ones.
    pub fn resize(&mut self, width: u32, height: u32, pixels_across: u32, pixels_down: u32) {
        self.pixels = UVec2::new(pixels_across, pixels_down).max(UVec2::ONE);
        self.pending.resize(UVec2::new(width, height).clamp(UVec2::ONE, UVec2::splat(LARGEST_WINDOW)));
    }

    pub fn walk(&mut self, key: &str, is_down: bool) {
        self.pending.inputs.extend(self.walking_keys.note(key, is_down, &self.playback.world.state()));
    }

    /// Whether the scene or its overlay has a use for a key, which the browser must then leave alone.
    #[wasm_bindgen(js_name = takesKey)]
    pub fn takes_key(&self, key: &str) -> bool {
        let state = self.playback.world.state();
        state.binds_key(key) || state.overlay_takes_key(key)
    }

    #[wasm_bindgen(js_name = buttonForTouch)]
    pub fn button_for_touch(&self, x: f32, y: f32) -> String {
        format!("{:?}", self.playback.world.state().button_for_touch(Vec2::new(x, y)))
    }

    /// For a point in a panel that can scroll: the x and y of its bar, and how many pixels the panel scrolls when the
    /// bar moves by one.
    #[wasm_bindgen(js_name = scrollBarFor)]
    pub fn scroll_bar_for(&self, x: f32, y: f32) -> Option<Vec<f32>> {
        self.playback.world.state().scroll_bar_for(Vec2::new(x, y)).map(|(bar, rate)| vec![bar.x, bar.y, rate])
    }

    #[wasm_bindgen(js_name = hasFieldAt)]
    pub fn has_field_at(&self, x: f32, y: f32) -> bool {
        self.playback.world.state().has_field_at(Vec2::new(x, y))
    }

    #[wasm_bindgen(js_name = isTyping)]
    pub fn is_typing(&self) -> bool {
        self.playback.world.state().overlay().is_typing()
    }

    #[wasm_bindgen(js_name = selectedText)]
    pub fn selected_text(&self) -> String {
        self.playback.world.state().overlay().selected_text().into()
    }

    /// Where the middle of a node is on the canvas, in CSS pixels. It is for scripts that test a page.
    #[wasm_bindgen(js_name = placeOf)]
    pub fn place_of(&self, node: &str) -> Option<Vec<f32>> {
        let state = self.playback.world.state();
        let node = state.find(node, crate::world::NodeId::ROOT)?;
        let place = match state.node(node).widget() {
            Some(_) => state.overlay().item(node)?.rect.center(),
            None => state.view().pixel(state.space(node).translation.into())?,
        };
        Some(place.to_array().into())
    }
}
