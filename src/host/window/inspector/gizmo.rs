//! Draws the handles that move, turn and scale the selected node.

use egui::{Color32, Context, Id, LayerId, Pos2, Rect, Shape};
use glam::Vec2;

use crate::host::editing::handles::{Handles, Tool};
use crate::host::window::knob::knob;
use crate::value::Value;
use crate::world::{NodeId, State};

/// The usual colours of x, y and z.
const COLORS: [Color32; 3] =
    [Color32::from_rgb(240, 70, 70), Color32::from_rgb(90, 210, 70), Color32::from_rgb(70, 130, 255)];

#[derive(Default)]
pub struct Gizmo {
    pub tool: Option<Tool>,
    /// The handle that is held, all of them as they were when the drag began, and the pixel where it did.
    dragged: Option<(Option<usize>, Handles, Vec2)>,
}

impl Gizmo {
    /// Returns an attribute's name and its new value, while a handle is dragged. No panel covers `free`.
    pub fn show(&mut self, context: &Context, state: &State, node: NodeId, free: Rect) -> Option<(String, Value)> {
        let tool = self.tool.filter(|_| node != NodeId::ROOT)?;
        let handles = Handles::around(state, node, tool)?;
        let painter = context.layer_painter(LayerId::background()).with_clip_rect(free);
        let (position, pixel) = (|it: Vec2| Pos2::new(it.x, it.y), |it: Pos2| Vec2::new(it.x, it.y));
        let mut edit = None;
        for handle in tool.handles() {
            let color = handle.map_or(Color32::YELLOW, |axis| COLORS[axis]);
            let outline = handle.into_iter().flat_map(|axis| handles.outline(axis)).map(position);
            painter.add(Shape::line(outline.collect(), (2.0_f32, color)));
            let (id, at) = (Id::new(("handle", handle)), handles.knob(handle));
            // A knob must not cover a panel. One that is being dragged has to stay, or the drag would end.
            let is_held = self.dragged.is_some_and(|(held, ..)| held == handle);
            let at = at.filter(|at| is_held || free.contains(position(*at))).or(is_held.then_some(handles.middle));
            let Some(at) = at else { continue };
            let response = knob(context, id, at, color);
            let (pressed, now) = context.input(|input| (input.pointer.press_origin(), input.pointer.latest_pos()));
            if response.drag_started() {
                self.dragged = pressed.map(|from| (handle, handles, pixel(from)));
            }
            if let Some(((_, before, from), to)) = self.dragged.filter(|it| it.0 == handle).zip(now.map(pixel)) {
                edit = before.drag(handle, from, to).filter(|_| from != to);
            }
        }
        self.dragged.take_if(|_| !context.input(|input| input.pointer.any_down()));
        edit.map(|value| (tool.attribute().spec().name.into(), Value::Vector(value)))
    }
}
