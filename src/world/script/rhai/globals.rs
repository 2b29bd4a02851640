//! The variables that `<rhai>` elements leave behind, in a form that a copy of the world can take.
//! They are constants, but a closure among them can change the variables that it has captured.

use std::ops::{Range, RangeInclusive};

use glam::DVec3;
use rhai::{Array, Blob, Dynamic, FnPtr, Map};
use serde::{Deserialize, Serialize};

use super::handles::{AllNodes, CurrentEvent, Handle};
use super::{Interpreter, leniency};
use crate::diagnostic::Problem;
use crate::value::{Color, Text};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SavedGlobals {
    variables: Vec<(String, Saved)>,
    /// The captured variables. Several closures may share one, and one may hold the closure that captured it.
    cells: Vec<Saved>,
}

/// Rhai's own type of that name, which it does not export.
#[cfg(target_pointer_width = "64")]
type Tag = i32;
#[cfg(target_pointer_width = "32")]
type Tag = i16;

#[derive(Clone, Serialize, Deserialize)]
struct Saved {
    data: Data,
    tag: Tag,
    is_read_only: bool,
}

#[derive(Clone, Serialize, Deserialize)]
enum Data {
    Unit,
    Bool(bool),
    Int(i64),
    Float(f64),
    Char(char),
    Text(String),
    Blob(Blob),
    Range(Range<i64>),
    InclusiveRange(RangeInclusive<i64>),
    Vector(DVec3),
    Color(Color),
    Handle(Handle),
    Problem(Problem),
    AllNodes,
    CurrentEvent,
    Array(Vec<Saved>),
    Map(Vec<(String, Saved)>),
    /// A function with the arguments that are bound to it.
    Function(Function, Vec<Saved>),
    /// An index in [`SavedGlobals::cells`].
    Cell(usize),
    /// One of Rhai's private iterators, such as a range with a step. It can be cloned, but not written as bytes.
    #[serde(skip)]
    Opaque(Dynamic),
}

#[derive(Clone, Serialize, Deserialize)]
enum Function {
    Named(String),
    /// Rhai names a closure by a hash that may differ between processes, so it is known by where it is written.
    Closure {
        script: Text,
        lines_before: usize,
        start: (Option<usize>, Option<usize>),
    },
}

fn start_of(definition: &rhai::ScriptFuncDef) -> (Option<usize>, Option<usize>) {
    let position = definition.body.start_position();
    (position.line(), position.position())
}

struct Saver<'a> {
    interpreter: &'a Interpreter,
    /// Each cell after its address. A cell is `None` while its own content is being saved.
    cells: Vec<(*const Dynamic, Option<Saved>)>,
}

impl Saver<'_> {
    fn save(&mut self, value: &Dynamic) -> Saved {
        Saved { data: self.data(value), tag: value.tag(), is_read_only: value.is_read_only() }
    }

    fn data(&mut self, value: &Dynamic) -> Data {
        fn of<T: Clone + 'static>(value: &Dynamic, data: impl FnOnce(T) -> Data) -> Option<Data> {
            value.read_lock::<T>().map(|it| data(it.clone()))
        }
        if let Some(content) = value.read_lock::<Dynamic>().filter(|_| value.is_shared()) {
            return Data::Cell(self.cell(&content));
        }
        if let Some(items) = value.read_lock::<Array>() {
            return Data::Array(items.iter().map(|item| self.save(item)).collect());
        }
        if let Some(map) = value.read_lock::<Map>() {
            return Data::Map(map.iter().map(|(key, item)| (key.to_string(), self.save(item))).collect());
        }
        if let Some(pointer) = value.read_lock::<FnPtr>() {
            return Data::Function(self.function(&pointer), pointer.iter_curry().map(|item| self.save(item)).collect());
        }
        of(value, |()| Data::Unit)
            .or_else(|| of(value, Data::Bool))
            .or_else(|| of(value, Data::Int))
            .or_else(|| of(value, Data::Float))
            .or_else(|| of(value, Data::Char))
            .or_else(|| of(value, |text: rhai::ImmutableString| Data::Text(text.into())))
            .or_else(|| of(value, Data::Blob))
            .or_else(|| of(value, Data::Range))
            .or_else(|| of(value, Data::InclusiveRange))
            .or_else(|| of(value, Data::Vector))
            .or_else(|| of(value, Data::Color))
            .or_else(|| of(value, Data::Handle))
            .or_else(|| of(value, Data::Problem))
            .or_else(|| of(value, |AllNodes| Data::AllNodes))
            .or_else(|| of(value, |CurrentEvent| Data::CurrentEvent))
            .unwrap_or_else(|| Data::Opaque(value.clone()))
    }

    fn cell(&mut self, content: &Dynamic) -> usize {
        let address = std::ptr::from_ref(content);
        self.cells.iter().position(|(known, _)| *known == address).unwrap_or_else(|| {
            let index = self.cells.len();
            self.cells.push((address, None));
            self.cells[index].1 = Some(self.save(content));
            index
        })
    }

    fn function(&self, pointer: &FnPtr) -> Function {
        let compiled = self.interpreter.compiled.borrow();
        let closure = compiled.values().filter(|_| pointer.is_anonymous()).find_map(|script| {
            let definition = script.program.ast.iter_fn_def().find(|it| it.name == pointer.fn_name())?;
            let lines_before = self.interpreter.bridge.0.lines.before(&script.code);
            Some(Function::Closure { script: script.code.text().into(), lines_before, start: start_of(definition) })
        });
        closure.unwrap_or_else(|| Function::Named(pointer.fn_name().into()))
    }
}

struct Restorer<'a> {
    interpreter: &'a Interpreter,
    cells: Vec<Dynamic>,
}

impl Restorer<'_> {
    fn restore(&self, saved: &Saved) -> Dynamic {
        let all = |items: &[Saved]| items.iter().map(|item| self.restore(item)).collect::<Array>();
        let mut value = match &saved.data {
            Data::Cell(index) => return self.cells[*index].clone(),
            Data::Unit => Dynamic::UNIT,
            Data::Bool(it) => (*it).into(),
            Data::Int(it) => (*it).into(),
            Data::Float(it) => (*it).into(),
            Data::Char(it) => (*it).into(),
            Data::Text(it) => it.as_str().into(),
            Data::Blob(it) => Dynamic::from_blob(it.clone()),
            Data::Range(it) => Dynamic::from(it.clone()),
            Data::InclusiveRange(it) => Dynamic::from(it.clone()),
            Data::Vector(it) => Dynamic::from(*it),
            Data::Color(it) => Dynamic::from(*it),
            Data::Handle(it) => Dynamic::from(*it),
            Data::Problem(it) => Dynamic::from(it.clone()),
            Data::AllNodes => Dynamic::from(AllNodes),
            Data::CurrentEvent => Dynamic::from(CurrentEvent),
            Data::Array(items) => Dynamic::from_array(all(items)),
            Data::Map(entries) => {
                Dynamic::from_map(entries.iter().map(|(key, it)| (key.into(), self.restore(it))).collect())
            }
            Data::Function(function, bound) => self.function(function).map_or(Dynamic::UNIT, |mut pointer| {
                pointer.set_curry(all(bound));
                pointer.into()
            }),
            Data::Opaque(it) => it.clone(),
        };
        value.set_tag(saved.tag);
        if saved.is_read_only { value.into_read_only() } else { value }
    }

    fn function(&self, function: &Function) -> Option<FnPtr> {
        match function {
            Function::Named(name) => FnPtr::new(name).ok(),
            Function::Closure { script, lines_before, start } => {
                let ast = leniency::compile(&self.interpreter.engine, script, *lines_before).ok()?;
                let mut closures = ast.iter_fn_def().filter(|it| start_of(it) == *start).cloned().map(FnPtr::from);
                closures.find(FnPtr::is_anonymous)
            }
        }
    }
}

impl SavedGlobals {
    pub(super) fn of(interpreter: &Interpreter) -> Self {
        let (mut saver, globals) = (Saver { interpreter, cells: Vec::new() }, interpreter.bridge.0.globals.borrow());
        let variables = globals.iter().map(|(name, value)| (name.clone(), saver.save(value))).collect();
        Self { variables, cells: saver.cells.into_iter().filter_map(|(_, content)| content).collect() }
    }

    pub(super) fn restore(&self, interpreter: &Interpreter) {
        let restorer =
            Restorer { interpreter, cells: self.cells.iter().map(|_| Dynamic::UNIT.into_shared()).collect() };
        for (mut cell, content) in restorer.cells.iter().cloned().zip(&self.cells) {
            let content = restorer.restore(content);
            *cell.write_lock().expect("nothing else holds the new cell") = content;
        }
        let variables = self.variables.iter().map(|(name, value)| (name.clone(), restorer.restore(value)));
        interpreter.bridge.0.globals.borrow_mut().extend(variables);
    }
}
