//! An edit is an input, and so waits for the next frame. While no frame runs, a copy of the world shows it.

use crate::host::LiveRun;
use crate::value::Input;
use crate::world::{Revision, World};

pub struct Preview {
    world: World,
    /// The frame and the world that it is a copy of.
    original: (u64, Revision),
}

pub fn shown_world<'a>(preview: &'a Option<Preview>, running: &'a World) -> &'a World {
    preview.as_ref().map_or(running, |preview| &preview.world)
}

impl Preview {
    /// `None` unless the run is paused and edits wait. `earlier` is used again if it can be.
    pub fn of(run: &LiveRun, earlier: Option<Self>) -> Option<Self> {
        let edits = run.pending.inputs.iter().filter_map(|input| match input {
            Input::Set { node, name, value } if run.pacer.is_paused => Some((node, name, value)),
            _ => None,
        });
        let (mut edits, world) = (edits.peekable(), &run.playback.world);
        edits.peek()?;
        let original = (world.state().frame(), world.state().shapes_revision());
        let reused = earlier.filter(|earlier| earlier.original == original);
        let mut preview = reused.unwrap_or_else(|| Self { world: world.clone(), original });
        // The frame that takes an edit reports any problem.
        edits.for_each(|(node, name, value)| _ = preview.world.set(node, name, value));
        Some(preview)
    }
}
