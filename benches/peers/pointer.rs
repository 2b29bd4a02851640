//! A pointer that jumps at random over a cloud, as cues for us and as rays for the peers.

use glam::{DVec2, DVec3};

/// The defaults of the window and of a viewpoint.
const WINDOW: DVec2 = DVec2::new(1280.0, 720.0);
const FIELD_OF_VIEW: f64 = 60.0;

pub struct Pointer {
    pixels: Vec<DVec2>,
}

impl Pointer {
    pub fn new(jumps: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(2);
        let mut pixel = || DVec2::new(random.u32(3000..9800).into(), random.u32(200..7000).into()) / 10.0;
        Self { pixels: (0..jumps).map(|_| pixel()).collect() }
    }

    /// One jump a frame.
    pub fn cues(&self, first_frame: usize) -> String {
        self.pixels.iter().zip(first_frame..).map(|(DVec2 { x, y }, frame)| format!("{frame} move {x} {y}\n")).collect()
    }

    pub fn pixels(&self) -> Vec<(f32, f32)> {
        self.pixels.iter().map(|pixel| pixel.as_vec2().into()).collect()
    }

    pub fn directions(&self) -> Vec<DVec3> {
        let pixel_size = (FIELD_OF_VIEW.to_radians() / 2.0).tan() / (WINDOW.y / 2.0);
        let offsets = self.pixels.iter().map(|pixel| (pixel - WINDOW / 2.0) * pixel_size);
        offsets.map(|offset| DVec3::new(offset.x, -offset.y, -1.0).normalize()).collect()
    }
}
