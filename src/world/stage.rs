//! The stages of a frame, in their order.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Inputs,
    Timers,
    Animation,
    Physics,
    Fluids,
    Boxes,
    Sensors,
    Closing,
}

impl Stage {
    pub const ALL: [Self; 8] = [
        Self::Inputs,
        Self::Timers,
        Self::Animation,
        Self::Physics,
        Self::Fluids,
        Self::Boxes,
        Self::Sensors,
        Self::Closing,
    ];

    pub fn name(self) -> &'static str {
        ["inputs", "timers", "animation", "physics", "fluids", "boxes", "sensors", "closing"][self as usize]
    }
}
