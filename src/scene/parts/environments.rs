//! The scene's background, navigation and mouse settings. They are the first part of the root node.

use super::{PartElement, Settings};
use crate::diagnostic::Result;
use crate::scene::vocabulary::{PartData, attributes, choice, element};
use crate::value::{Button, Color, Text};

choice! {
    pub enum NavigationType { Orbit = "orbit", Walk = "walk", None = "none" }
}

choice! {
    pub enum Buttons {
        Left = "left_button",
        Middle = "middle_button",
        Right = "right_button",
        Any = "any",
        None = "none",
    }
}

choice! {
    pub enum ShadowQuality { Auto = "auto", Soft = "soft", Hard = "hard" }
}

impl Buttons {
    fn list(self) -> &'static [Button] {
        match self {
            Self::Left => &[Button::Left],
            Self::Middle => &[Button::Middle],
            Self::Right => &[Button::Right],
            Self::Any => &[Button::Left, Button::Middle, Button::Right],
            Self::None => &[],
        }
    }
}

attributes! {
    /// Shared by `<scene>` and VC's `<window>`.
    pub mod scene_settings {
        /// Shown in the window's title bar, before the file's name.
        TITLE("title", Label): Option<Text>;
        /// A plain colour behind the scene. Without it there is a dark gradient.
        BACKGROUND("background"): Option<Color>;
        /// `hard` is much cheaper. `auto` is `soft`, until a window cannot keep up.
        SHADOWS("shadows"): ShadowQuality = "auto";
        /// How the user steers the camera.
        NAVIGATION("navigation"): NavigationType = "orbit";
        /// Metres a second.
        WALK_SPEED("walk_speed", Size): f32 = "2.5";
        /// Whether hover is on. The keys `(` and `)` switch it.
        MOUSE_PASSIVE_SELECTION("mouse_passive_selection"): bool = "true";
        /// Whether the hovered box is outlined.
        PASSIVE_HIGHLIGHT("passive_highlight"): bool = "true";
        /// The mouse button that clicks a node, which then gets `sensor-mouse-catch`.
        MOUSE_ACTIVE_SELECTION("mouse_active_selection"): Buttons = "left_button";
        /// The button that catches and drags.
        MOUSE_DRAG_BUTTON("mouse_drag_button"): Buttons = "right_button";
    }
}

choice! {
    pub enum WindowType {
        Main = "main_window",
        MainWithHyphen = "main-window",
    } unsupported ["sub_window", "sub-window"]
}

element! {
    /// VC: the window's size and settings. There is only one window.
    pub mod window("window") {
        /// VC's other kinds of window are not opened.
        TYPE("type"): Option<WindowType>, fixed_in_scripts;
        /// In logical pixels, unless `--size` is given.
        WIDTH("width"): Option<u32>;
        /// In logical pixels, unless `--size` is given.
        HEIGHT("height"): Option<u32>;
        ..scene_settings::ALL;
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Environment {
    pub background: Option<Color>,
    pub shadows: ShadowQuality,
    pub navigation: Navigation,
    pub hovers: bool,
    pub outlines: bool,
    pub select_buttons: &'static [Button],
    pub drag_buttons: &'static [Button],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Navigation {
    Orbit,
    Walk { speed: f32 },
    None,
}

impl PartElement for window::Element {
    fn build(settings: &Settings) -> Result<PartData> {
        Ok(PartData::Environment(Environment {
            background: settings.get(scene_settings::BACKGROUND),
            shadows: settings.get(scene_settings::SHADOWS),
            navigation: match settings.get(scene_settings::NAVIGATION) {
                NavigationType::Orbit => Navigation::Orbit,
                NavigationType::Walk => Navigation::Walk { speed: settings.get(scene_settings::WALK_SPEED) },
                NavigationType::None => Navigation::None,
            },
            hovers: settings.get(scene_settings::MOUSE_PASSIVE_SELECTION),
            outlines: settings.get(scene_settings::PASSIVE_HIGHLIGHT),
            select_buttons: settings.get(scene_settings::MOUSE_ACTIVE_SELECTION).list(),
            drag_buttons: settings.get(scene_settings::MOUSE_DRAG_BUTTON).list(),
        }))
    }
}

choice! {
    pub enum VcNavigation { Orbit = "orbit", Examine = "examine", Walk = "walk", None = "none" } unsupported ["fly"]
}

impl From<VcNavigation> for NavigationType {
    fn from(navigation: VcNavigation) -> Self {
        match navigation {
            VcNavigation::Orbit | VcNavigation::Examine => Self::Orbit,
            VcNavigation::Walk => Self::Walk,
            VcNavigation::None => Self::None,
        }
    }
}

element! {
    /// VC: sets the scene's `navigation` and `walk_speed`, and where the eye starts.
    pub mod navigation("navigation") {
        /// `examine` is `orbit`.
        TYPE("type"): Option<VcNavigation>;
        /// Metres a second.
        SPEED("speed", Size): Option<f64>;
        /// A coordinate of the eye in the space of its viewpoint.
        START_X("start_x"): f32 = "0";
        /// Likewise.
        START_Y("start_y"): f32 = "0";
        /// Likewise.
        START_Z("start_z"): f32 = "0";
        /// If this and both amplitudes are 0, the user cannot move the camera.
        NAVIGATION_STEP("navigation_step"): Option<f64>;
        /// See `navigation_step`.
        ROTATION_AMPLITUDE_YAW("rotation_amplitude_yaw"): Option<f64>;
        /// See `navigation_step`.
        ROTATION_AMPLITUDE_PITCH("rotation_amplitude_pitch"): Option<f64>;
    }
}
