//! The native part of the Python package. `choreograph/__init__.py` gives it its types and its documentation.

#[cfg(not(target_os = "linux"))]
use std::alloc::System as Allocator;
use std::ffi::OsString;
use std::path::PathBuf;

use choreograph::{CountingAllocator, Value};
#[cfg(target_os = "linux")]
use mimalloc::MiMalloc as Allocator;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyString};

#[global_allocator]
static ALLOCATOR: CountingAllocator<Allocator> = CountingAllocator(Allocator);

pyo3::import_exception!(choreograph, Error);

/// A frame, a kind, a subject and a value.
type Event = (u64, &'static str, String, String);

fn raise(error: choreograph::Error) -> PyErr {
    let (file, line) = error.place().map(|(file, line)| (file.to_owned(), line)).unzip();
    Error::new_err((error.to_string(), file, line))
}

/// numpy's numbers and arrays pass too, as what they act like.
fn from_python(object: &Bound<PyAny>, depth: usize) -> PyResult<Value> {
    const MAX_DEPTH: usize = 32;
    if object.is_instance_of::<PyString>() {
        object.extract().map(Value::Text)
    } else if depth > MAX_DEPTH {
        Err(PyValueError::new_err(format!("a value may hold lists only {MAX_DEPTH} deep")))
    } else if let Ok(items) = object.try_iter() {
        items.map(|item| from_python(&item?, depth + 1)).collect::<PyResult<_>>().map(Value::List)
    } else {
        let value = (object.extract().map(Value::Bool))
            .or_else(|_| object.extract().map(Value::Int))
            .or_else(|_| object.extract().map(Value::Number));
        value.map_err(|_| PyTypeError::new_err(format!("{object:?} is not a bool, a number, text or a list of those")))
    }
}

fn to_python(value: Value, py: Python) -> PyResult<Py<PyAny>> {
    match value {
        Value::Bool(on) => PyBool::new(py, on).into_py_any(py),
        Value::Int(whole) => whole.into_py_any(py),
        Value::Number(number) => number.into_py_any(py),
        Value::Text(text) => text.into_py_any(py),
        Value::List(items) => {
            items.into_iter().map(|item| to_python(item, py)).collect::<PyResult<Vec<_>>>()?.into_py_any(py)
        }
        other => Err(PyTypeError::new_err(format!("Python has no type for {other:?}"))),
    }
}

#[pyclass(unsendable)]
struct Scene {
    scene: choreograph::Scene,
    #[pyo3(get)]
    events: Vec<Event>,
}

impl Scene {
    fn faults(&self) -> impl Iterator<Item = String> {
        self.events.iter().filter(|(_, kind, ..)| *kind == "warning").map(|(.., text)| text.clone())
    }

    fn note_events(&mut self) {
        let frame = self.scene.frame();
        self.events.extend(self.scene.events().map(|event| (frame, event.kind, event.subject, event.value)));
    }
}

#[pymethods]
impl Scene {
    #[new]
    fn new(path: PathBuf, seed: u64, constants: Vec<(String, String)>) -> PyResult<Self> {
        let constants: Vec<_> = constants.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        let mut scene =
            Self { scene: choreograph::Scene::load_with(path, seed, &constants).map_err(raise)?, events: Vec::new() };
        scene.note_events();
        Ok(scene)
    }

    /// Returns the warnings of those frames.
    fn step(&mut self, py: Python, frames: u64) -> PyResult<Vec<String>> {
        self.events.clear();
        for _ in 0..frames {
            if self.scene.has_exited() {
                break;
            }
            py.check_signals()?;
            self.scene.step(&[]).map_err(raise)?;
            self.note_events();
        }
        Ok(self.faults().collect())
    }

    fn send(&mut self, message: &str, arguments: Vec<Bound<PyAny>>) -> PyResult<()> {
        let arguments = arguments.iter().map(|it| from_python(it, 0)).collect::<PyResult<Vec<_>>>()?;
        self.scene.send(message, &arguments).map_err(raise)
    }

    fn get(&self, py: Python, node: &str, name: &str) -> PyResult<Py<PyAny>> {
        to_python(self.scene.get(node, name).map_err(raise)?, py)
    }

    fn set(&mut self, node: &str, name: &str, value: &Bound<PyAny>) -> PyResult<()> {
        self.scene.set(node, name, from_python(value, 0)?).map_err(raise)
    }

    fn copy(&self) -> Self {
        Self { scene: self.scene.copy(), events: self.events.clone() }
    }

    fn picture<'py>(&self, py: Python<'py>) -> PyResult<(u32, u32, Bound<'py, PyBytes>)> {
        let picture = self.scene.picture().map_err(raise)?;
        Ok((picture.width, picture.height, PyBytes::new(py, &picture.rgb)))
    }

    #[getter]
    fn frame(&self) -> u64 {
        self.scene.frame()
    }

    #[getter]
    fn has_exited(&self) -> bool {
        self.scene.has_exited()
    }

    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.scene.warnings().iter().cloned().chain(self.faults()).collect()
    }
}

#[pyfunction]
fn run_command(library: PathBuf, words: Vec<OsString>) -> bool {
    choreograph::run_command_line_from(library, words)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Scene, run_command};
}
