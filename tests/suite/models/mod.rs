//! Models from files: how they look, and how they move.

mod looks;
mod motion;

use base64::Engine;
use serde_json::{Value, json};

/// A glTF file that is being built, with all its data inline.
struct Gltf(Value);

impl Gltf {
    /// A card of 8 by 8 m in xy, as node 0 with material 0. Its first texture coordinates cover an image once. Its
    /// second lie in the image's top right quarter.
    fn card(material: Value) -> Self {
        let mut file = Self(json!({"asset": {"version": "2.0"}, "materials": [material]}));
        let attributes = json!({
            "POSITION": file.floats(&[[-4.0, -4.0, 0.0], [4.0, -4.0, 0.0], [-4.0, 4.0, 0.0], [4.0, 4.0, 0.0]]),
            "NORMAL": file.floats(&[[0.0, 0.0, 1.0]; 4]),
            "TEXCOORD_0": file.floats(&[[0.0, 1.0], [1.0, 1.0], [0.0, 0.0], [1.0, 0.0]]),
            "TEXCOORD_1": file.floats(&[[0.75, 0.25]; 4]),
        });
        file.add("meshes", json!({"primitives": [{"attributes": attributes, "mode": 5, "material": 0}]}));
        file.add("nodes", json!({"name": "card", "mesh": 0}));
        file
    }

    /// Returns the item's index.
    fn add(&mut self, list: &str, item: Value) -> usize {
        let mut items = self.0[list].as_array().cloned().unwrap_or_default();
        items.push(item);
        let index = items.len() - 1;
        self.0[list] = items.into();
        index
    }

    /// Adds an accessor, and returns its index.
    fn floats<const N: usize>(&mut self, rows: &[[f32; N]]) -> usize {
        let bytes: Vec<_> = rows.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect();
        let uri = format!("data:;base64,{}", base64::prelude::BASE64_STANDARD.encode(&bytes));
        let buffer = self.add("buffers", json!({"uri": uri, "byteLength": bytes.len()}));
        let view = self.add("bufferViews", json!({"buffer": buffer, "byteLength": bytes.len()}));
        let kind = if N == 16 { "MAT4" } else { ["SCALAR", "VEC2", "VEC3", "VEC4"][N - 1] };
        self.add("accessors", json!({"bufferView": view, "componentType": 5126, "count": rows.len(), "type": kind}))
    }

    /// Adds an animation of one channel, which lasts a second.
    fn animate<const N: usize>(&mut self, name: &str, target: Value, interpolation: &str, values: &[[f32; N]]) {
        let (input, output) = (self.floats(&[[0.0], [1.0]]), self.floats(values));
        let samplers = json!([{"input": input, "output": output, "interpolation": interpolation}]);
        self.add(
            "animations",
            json!({"name": name, "samplers": samplers, "channels": [{"sampler": 0, "target": target}]}),
        );
    }

    /// Each image becomes the texture of the same index.
    fn with_images(mut self, uris: &[&str]) -> Self {
        for uri in uris {
            let source = self.add("images", json!({"uri": uri}));
            self.add("textures", json!({"source": source}));
        }
        self
    }

    fn text(&self) -> String {
        self.0.to_string()
    }
}

fn pointer(to: &str) -> Value {
    json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": to}}})
}
