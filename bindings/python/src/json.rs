//! Plain data as JSON text. Unlike `json.dumps`, it never turns a value into another.

use curbi_decisions::MAX_DEPTH;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple, PyType};

use crate::error::input_error;
use crate::values::{Any, type_name};

/// For the gate, which takes only finite numbers.
pub fn write(value: &Any<'_>, name: &str) -> PyResult<String> {
    Writer { out: Vec::with_capacity(128), is_parsed: false }.text(value, name)
}

/// For the five functions, which take whatever parsing JSON can give: an infinity from `1e400`, or a
/// lone surrogate from its escape. They have their own word on each.
pub fn write_parsed(value: &Any<'_>, name: &str) -> PyResult<String> {
    Writer { out: Vec::with_capacity(1024), is_parsed: true }.text(value, name)
}

#[pyfunction]
pub fn check_plain(value: &Any<'_>, name: &str) -> PyResult<()> {
    write(value, name).map(drop)
}

struct Writer {
    out: Vec<u8>,
    is_parsed: bool,
}

enum Fault {
    /// It is too deep, or holds itself.
    Depth,
    At {
        path: String,
        what: String,
    },
}

impl Fault {
    fn new(what: impl Into<String>) -> Self {
        Self::At { path: String::new(), what: what.into() }
    }

    fn inside(self, step: impl std::fmt::Debug) -> Self {
        match self {
            Self::At { path, what } => Self::At { path: format!("[{step:?}]{path}"), what },
            Self::Depth => self,
        }
    }
}

impl From<PyErr> for Fault {
    fn from(error: PyErr) -> Self {
        Self::new(format!("cannot be read: {error}"))
    }
}

impl Writer {
    fn text(mut self, value: &Any<'_>, name: &str) -> PyResult<String> {
        match self.value(value, 0) {
            Ok(()) => String::from_utf8(self.out).map_err(input_error),
            // The crate refuses this in its own words.
            Err(Fault::Depth) => Ok("[".repeat(MAX_DEPTH + 1)),
            Err(Fault::At { path, what }) => Err(input_error(format_args!("{name}{path} {what}"))),
        }
    }

    fn value(&mut self, value: &Any<'_>, depth: usize) -> Result<(), Fault> {
        static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        if depth > MAX_DEPTH {
            Err(Fault::Depth)
        } else if let Ok(text) = value.cast::<PyString>() {
            self.string(text)
        } else if let Ok(truth) = value.cast::<PyBool>() {
            self.serialized(&truth.is_true())
        } else if value.is_instance_of::<PyInt>() {
            match value.extract::<i64>() {
                Ok(small) => self.serialized(&small),
                Err(_) => self.digits(&value.py().get_type::<PyInt>(), "__repr__", value),
            }
        } else if let Ok(members) = value.cast_exact::<PyDict>() {
            self.object(members.iter(), depth)
        } else if let Ok(number) = value.cast::<PyFloat>() {
            self.float(number.value())
        } else if let Ok(items) = value.cast::<PyList>() {
            self.array(items.iter(), depth)
        } else if value.is_none() {
            self.serialized(&())
        } else if let Ok(items) = value.cast::<PyTuple>() {
            self.array(items.iter(), depth)
        } else if let Ok(members) = value.cast::<PyDict>() {
            // A subclass may have an order of its own.
            self.object(members.as_mapping().items()?.extract::<Vec<_>>()?.into_iter(), depth)
        } else {
            let decimal = DECIMAL.import(value.py(), "decimal", "Decimal")?;
            if !value.is_instance(decimal)? {
                Err(Fault::new(format!("is of type {}, which is not plain data", type_name(value))))
            } else if value.call_method0("is_finite")?.is_truthy()? {
                self.digits(decimal, "__str__", value)
            } else {
                Err(Fault::new("is not a finite number"))
            }
        }
    }

    fn array<'py>(
        &mut self,
        items: impl Iterator<Item = Any<'py>>,
        depth: usize,
    ) -> Result<(), Fault> {
        self.out.push(b'[');
        for (index, item) in items.enumerate() {
            self.out.extend((index > 0).then_some(b','));
            self.value(&item, depth + 1).map_err(|fault| fault.inside(index))?;
        }
        self.out.push(b']');
        Ok(())
    }

    fn object<'py>(
        &mut self,
        members: impl Iterator<Item = (Any<'py>, Any<'py>)>,
        depth: usize,
    ) -> Result<(), Fault> {
        self.out.push(b'{');
        for (index, (key, value)) in members.enumerate() {
            let key = key.cast::<PyString>().map_err(|_| {
                Fault::new(format!("has a key of type {}; keys must be str", type_name(&key)))
            })?;
            self.out.extend((index > 0).then_some(b','));
            self.string(key)?;
            self.out.push(b':');
            self.value(&value, depth + 1).map_err(|fault| fault.inside(key.to_string_lossy()))?;
        }
        self.out.push(b'}');
        Ok(())
    }

    fn string(&mut self, text: &Bound<'_, PyString>) -> Result<(), Fault> {
        match text.to_str() {
            Ok(text) => self.serialized(text),
            Err(_) if self.is_parsed => {
                let escaped = text.py().import("json")?.call_method1("dumps", (text,))?;
                self.out.extend(escaped.extract::<String>()?.bytes());
                Ok(())
            }
            Err(_) => Err(Fault::new("has a lone surrogate")),
        }
    }

    fn float(&mut self, number: f64) -> Result<(), Fault> {
        if number.is_finite() {
            self.serialized(&number)
        } else if number.is_infinite() && self.is_parsed {
            self.out.extend(if number > 0.0 { "1e400" } else { "-1e400" }.bytes());
            Ok(())
        } else {
            Err(Fault::new("is not a finite number"))
        }
    }

    /// Every digit of a number, by the base class's method, which a subclass cannot reword.
    fn digits(
        &mut self,
        class: &Bound<'_, PyType>,
        method: &str,
        number: &Any<'_>,
    ) -> Result<(), Fault> {
        self.out.extend(class.call_method1(method, (number,))?.extract::<String>()?.bytes());
        Ok(())
    }

    fn serialized(&mut self, value: &(impl serde::Serialize + ?Sized)) -> Result<(), Fault> {
        serde_json::to_writer(&mut self.out, value).map_err(|error| Fault::new(error.to_string()))
    }
}
