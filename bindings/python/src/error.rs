//! Errors become the exceptions of `curbi_gate._errors`.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use curbi_gate_common::{Error, Kind};
use pyo3::prelude::*;

pub fn input_error(message: impl Display) -> PyErr {
    exception(Kind::Input.class(), message.to_string())
}

/// Makes a call to the crate. Left alone, `pyo3` would turn a panic into an exception that
/// `except Exception` misses.
pub fn call<T, E: Into<Error>>(job: impl FnOnce() -> Result<T, E>) -> PyResult<T> {
    match catch_unwind(AssertUnwindSafe(job)).map(|result| result.map_err(E::into)) {
        Ok(result) => result.map_err(|error| exception(error.kind.class(), error.message)),
        Err(_) => Err(exception("CurbiError", "a bug in curbi-gate stopped the call".into())),
    }
}

/// [`call`], while other Python threads run.
pub fn call_detached<T: Send>(
    py: Python<'_>,
    job: impl FnOnce() -> Result<T, Error> + Send,
) -> PyResult<T> {
    call(|| py.detach(job))
}

fn exception(class: &str, message: String) -> PyErr {
    Python::attach(|py| {
        let made =
            py.import("curbi_gate._errors").and_then(|it| it.call_method1(class, (message,)));
        made.map_or_else(|error| error, PyErr::from_value)
    })
}
