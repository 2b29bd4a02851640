//! The public API: load, step and read. It has its own types, so that the internal ones can change.

use std::fmt;
use std::path::{Path, PathBuf};

use glam::{Vec2, Vec3};

use crate::cues::trace::Entry;
use crate::diagnostic::{Diagnostic, Problem, render_all};
use crate::playback::{FrameInput, LoadPlan, Overrides, Playback};
use crate::stack::with_deep_stack;
use crate::value::{self, Button, Message, key_named};
use crate::world::NodeId;

/// A running scene. It opens no window or socket and writes no file: what it would send, log or
/// print comes out as [`events`](Self::events). Its view is as large as the scene asks for, or else
/// 1280 by 720.
pub struct Scene {
    playback: Playback,
    warnings: Vec<String>,
    /// The messages for the next frame.
    sent: Vec<value::Input>,
}

/// Something that happens to a scene from outside.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Input {
    /// The pointer moves to x and y, in pixels from the top left corner.
    Move(f32, f32),
    /// The left button goes down.
    Press,
    /// The left button comes up.
    Release,
    /// A key by its name in the scene language, such as `a` or `space`.
    Key(String),
    /// A name and arguments, routed as if they had come over the network. So
    /// `/node/ID/NAME` sets an attribute or variable.
    Message(String, Vec<Value>),
}

/// What an attribute, variable or argument holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// Any other number.
    Number(f64),
    /// Text.
    Text(String),
    /// A vector, a colour or a table.
    List(Vec<Value>),
}

/// One thing that a frame caused, with the fields of a line of the trace.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// Such as `message`, `state`, `udp`, `console`, `sound`, `log` or `warning`.
    pub kind: &'static str,
    /// The node, host or log that it is about, if any.
    pub subject: String,
    /// The message, state or text.
    pub value: String,
}

/// A node under a pixel.
pub struct Hit<'a> {
    scene: &'a Scene,
    node: NodeId,
    point: Vec3,
}

/// What is wrong, where, and how to mend it, as the command would print it.
#[derive(Clone, Debug)]
pub struct Error {
    text: String,
    place: Option<(PathBuf, usize)>,
}

/// What a scene looks like.
#[cfg(feature = "cli")]
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Picture {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Red, green and blue for each pixel, top row first.
    pub rgb: Vec<u8>,
}

impl Scene {
    /// Reads a scene file and runs its frame 0, in which nodes are initialized.
    ///
    /// # Errors
    /// If the scene has errors. All of them are in the text.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_with(path, 0, &[])
    }

    /// As [`load`](Self::load), with what `--seed` and `--set` give: a seed, and names with their values.
    ///
    /// # Errors
    /// If the scene has errors.
    pub fn load_with(path: impl AsRef<Path>, seed: u64, constants: &[(&str, &str)]) -> Result<Self, Error> {
        let constants = constants.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let overrides =
            Overrides { files: vec![path.as_ref().into()], seed: Some(seed), constants, ..Overrides::default() };
        let mut playback = LoadPlan::new(overrides, None).and_then(Playback::open).map_err(Error::from_diagnostics)?;
        let warnings = playback.diagnostics.drain(..).map(|warning| warning.render(false)).collect();
        let mut scene = Self { playback, warnings, sent: Vec::new() };
        scene.step(&[]).map(|()| scene)
    }

    /// The warnings from loading, as the command would print them.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Runs the next frame, which is a sixtieth of a second of the scene's time. A fault in a script
    /// is a `warning` among the [`events`](Self::events), and the scene goes on.
    ///
    /// # Errors
    /// If a key has no such name, or a number is not finite. The frame is then not run.
    pub fn step(&mut self, inputs: &[Input]) -> Result<(), Error> {
        let inputs = inputs.iter().map(Input::to_internal).collect::<Result<Vec<_>, _>>().map_err(Error::of)?;
        let inputs = self.sent.drain(..).chain(inputs).collect();
        let media = self.playback.load_wanted_media();
        self.playback.step(FrameInput { inputs, media, ..FrameInput::default() }, |_| {});
        Ok(())
    }

    /// Sends a message, as [`Input::Message`] does. It arrives in the next frame, before that frame's inputs.
    ///
    /// # Errors
    /// If a number is not finite.
    pub fn send(&mut self, message: &str, arguments: &[Value]) -> Result<(), Error> {
        self.sent.push(Input::Message(message.into(), arguments.into()).to_internal().map_err(Error::of)?);
        Ok(())
    }

    /// Sets a node's attribute or variable at once.
    ///
    /// # Errors
    /// If there is no such node or name, or the value does not suit it.
    pub fn set(&mut self, node: &str, name: &str, value: Value) -> Result<(), Error> {
        let value = value.to_internal().map_err(Error::of)?;
        with_deep_stack(|| self.playback.world.set(node, name, &value)).map_err(Error::of)
    }

    /// A scene that goes on from here by itself. Given the same inputs, it does just what this one does.
    #[must_use]
    pub fn copy(&self) -> Self {
        Self { playback: self.playback.fork(), warnings: self.warnings.clone(), sent: self.sent.clone() }
    }

    /// Draws the scene, with no display. The first call on a thread makes an OpenGL context of its own current there.
    ///
    /// # Errors
    /// If there is no OpenGL 3.3, or a shader of the scene does not compile.
    #[cfg(feature = "cli")]
    pub fn picture(&self) -> Result<Picture, Error> {
        use std::cell::RefCell;
        use std::mem::ManuallyDrop;

        use crate::render::Renderer;
        thread_local! {
            /// It is never dropped, since the driver may be gone by the time a thread ends.
            static RENDERER: RefCell<Option<ManuallyDrop<Renderer>>> = const { RefCell::new(None) };
        }
        RENDERER.with_borrow_mut(|renderer| {
            let renderer = match renderer {
                Some(renderer) => renderer,
                None => renderer.insert(ManuallyDrop::new(Renderer::without_a_display().map_err(Error::of)?)),
            };
            let (world, size) = (&self.playback.world, self.playback.world.state().window_size());
            let (picture, _) = crate::export::still(renderer, world, size).map_err(Error::of)?;
            renderer.take_warnings();
            match renderer.shader_errors() {
                [] => Ok(Picture { width: size.x, height: size.y, rgb: picture.rgb }),
                errors => Err(Error::of_all(errors)),
            }
        })
    }

    /// The number of the latest frame.
    pub fn frame(&self) -> u64 {
        self.playback.world.state().frame()
    }

    /// Whether a script has asked to end the run.
    pub fn has_exited(&self) -> bool {
        self.playback.has_exited
    }

    /// What the latest frame caused, in order.
    pub fn events(&self) -> impl Iterator<Item = Event> {
        let entries = self.playback.effects.iter().filter_map(Entry::of);
        entries.map(|entry| Event { kind: entry.kind.name(), subject: entry.subject.into(), value: entry.value })
    }

    /// A node's attribute or variable, by the names that scripts use.
    ///
    /// # Errors
    /// If there is no such node or name.
    pub fn get(&self, node: &str, name: &str) -> Result<Value, Error> {
        let state = self.playback.world.state();
        let node = state.require(node, NodeId::ROOT).map_err(Error::of)?;
        Ok(Value::from_internal(&state.value_of(node, state.property(node, name).map_err(Error::of)?)))
    }

    /// For each pixel, what the pointer would hover over there.
    pub fn pick(&self, pixels: &[(f32, f32)]) -> Vec<Option<Hit<'_>>> {
        let state = self.playback.world.state();
        let nodes = state.testable_at(pixels.iter().map(|(x, y)| Vec2::new(*x, *y)));
        nodes.map(|found| found.map(|(node, point)| Hit { scene: self, node, point })).collect()
    }
}

impl Hit<'_> {
    /// The node's id, or a longer name for [`Scene::get`] if others have that id too.
    pub fn node(&self) -> String {
        self.scene.playback.world.state().address(self.node).into()
    }

    /// The point where the pixel's ray hits the node, in world coordinates.
    pub fn point(&self) -> [f32; 3] {
        self.point.into()
    }
}

impl Input {
    fn to_internal(&self) -> Result<value::Input, Problem> {
        Ok(match self {
            Self::Move(x, y) => {
                value::Value::finite(f64::from(x + y)).map(|_| value::Input::Move(Vec2::new(*x, *y)))?
            }
            Self::Press => value::Input::Press(Button::Left),
            Self::Release => value::Input::Release(Button::Left),
            Self::Key(name) => value::Input::Key(key_named(name)?),
            Self::Message(name, arguments) => value::Input::Receive {
                message: Message::new(name, [Value::list_to_internal(arguments)?]),
                sender: None,
            },
        })
    }
}

impl Value {
    fn from_internal(internal: &value::Value) -> Self {
        match internal {
            value::Value::Bool(on) => Self::Bool(*on),
            value::Value::Int(whole) => Self::Int(*whole),
            value::Value::Number(number) => Self::Number(*number),
            value::Value::Text(text) => Self::Text(text.as_str().into()),
            several => Self::List(several.items().map(|item| Self::from_internal(&item)).collect()),
        }
    }

    fn to_internal(&self) -> Result<value::Value, Problem> {
        match self {
            Self::Bool(on) => Ok(value::Value::Bool(*on)),
            Self::Int(whole) => Ok(value::Value::Int(*whole)),
            Self::Number(number) => value::Value::finite(*number),
            Self::Text(text) => Ok(value::Value::text(text)),
            Self::List(items) => Self::list_to_internal(items),
        }
    }

    fn list_to_internal(values: &[Self]) -> Result<value::Value, Problem> {
        values.iter().map(Self::to_internal).collect::<Result<Vec<_>, _>>().map(value::Value::list)
    }
}

impl Error {
    /// The file and the line of the first fault, if that lies in a file.
    pub fn place(&self) -> Option<(&Path, usize)> {
        self.place.as_ref().map(|(file, line)| (&**file, *line))
    }

    fn of(problem: Problem) -> Self {
        Self { text: problem.to_string(), place: None }
    }

    fn from_diagnostics(mut diagnostics: Vec<Diagnostic>) -> Self {
        diagnostics.retain(Diagnostic::is_error);
        Self::of_all(&diagnostics)
    }

    fn of_all(faults: &[Diagnostic]) -> Self {
        let span = faults.iter().find_map(|fault| fault.span.as_ref());
        Self { text: render_all(faults), place: span.map(|span| (span.file.path.clone(), span.line())) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl std::error::Error for Error {}
