//! Python's texts, bodies and times, taken as they are or refused. `name` is what an error calls them.

use std::path::PathBuf;

use curbi_decisions::{SimpleAction, Timestamp};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyDateTime, PyDict, PyInt, PyString, PyTzInfo};
use time::{OffsetDateTime, SignedDuration, UtcOffset};

use crate::error::input_error;
use crate::json;

pub type Any<'py> = Bound<'py, PyAny>;

pub fn wrong(value: &Any<'_>, name: &str, expected: &str) -> PyErr {
    input_error(format_args!("{name} must be {expected}, not {}", type_name(value)))
}

pub fn type_name(value: &Any<'_>) -> String {
    value.get_type().name().map(|name| name.to_string()).unwrap_or_default()
}

pub fn text<'a>(value: &'a Any<'_>, name: &str) -> PyResult<&'a str> {
    let text = value.cast::<PyString>().map_err(|_| wrong(value, name, "a str"))?;
    text.to_str().map_err(|_| input_error(format_args!("{name} has a lone surrogate")))
}

pub fn optional_text<'a>(value: Option<&'a Any<'_>>, name: &str) -> PyResult<Option<&'a str>> {
    value.map(|value| text(value, name)).transpose()
}

pub fn path(value: &Any<'_>, name: &str) -> PyResult<PathBuf> {
    value.extract().map_err(|_| wrong(value, name, "a str or a path"))
}

pub fn count(value: &Any<'_>, name: &str) -> PyResult<usize> {
    let count = value.extract().ok().filter(|_| !value.is_instance_of::<PyBool>());
    count.ok_or_else(|| input_error(format_args!("{name} must be an int, and not negative")))
}

/// A body as bytes that cannot change.
pub fn body<'py>(value: &Any<'py>, name: &str) -> PyResult<Bound<'py, PyBytes>> {
    if let Ok(bytes) = value.cast::<PyBytes>() {
        Ok(bytes.clone())
    } else if value.is_instance_of::<PyString>() {
        Ok(PyBytes::new(value.py(), text(value, name)?.as_bytes()))
    } else if let Ok(bytes) = value.cast::<PyByteArray>() {
        Ok(PyBytes::new(value.py(), &bytes.to_vec()))
    } else {
        Err(wrong(value, name, "the raw body, as bytes or a str"))
    }
}

pub fn action(
    operation: &Any<'_>,
    subject: &Any<'_>,
    arguments: Option<&Any<'_>>,
) -> PyResult<SimpleAction> {
    let digits;
    let subject = if subject.is_instance_of::<PyString>() {
        text(subject, "subject")?
    } else if subject.is_instance_of::<PyInt>() && !subject.is_instance_of::<PyBool>() {
        digits = json::write(subject, "subject")?;
        &digits
    } else {
        return Err(wrong(subject, "subject", "a str or an int"));
    };
    let arguments = arguments.map(|it| json::write(it, "arguments")).transpose()?;
    Ok(curbi_gate_common::action(text(operation, "operation")?, subject, arguments))
}

/// RFC 3339 text keeps its spelling, and with it the digests that others got for that spelling.
pub fn timestamp(value: &Any<'_>, name: &str) -> PyResult<Timestamp> {
    if value.is_instance_of::<PyString>() {
        text(value, name)?.parse().map_err(|error| input_error(format_args!("{name}: {error}")))
    } else {
        instant(value, name).map(Timestamp::from)
    }
}

pub fn optional_instant(value: Option<&Any<'_>>, name: &str) -> PyResult<Option<OffsetDateTime>> {
    value.map(|value| instant(value, name)).transpose()
}

fn instant(value: &Any<'_>, name: &str) -> PyResult<OffsetDateTime> {
    static EPOCH: PyOnceLock<Py<PyDateTime>> = PyOnceLock::new();
    let py = value.py();
    if !value.is_instance_of::<PyDateTime>() {
        return Err(wrong(value, name, "a datetime"));
    }
    let offset = value.call_method0(intern!(py, "utcoffset"))?;
    if offset.is_none() {
        let mend = "give it its zone, as datetime.now(timezone.utc) does";
        return Err(input_error(format_args!("{name} is a naive datetime; {mend}")));
    }
    let epoch = EPOCH.get_or_try_init(py, || {
        PyDateTime::new(py, 1970, 1, 1, 0, 0, 0, 0, Some(&*PyTzInfo::utc(py)?)).map(Bound::unbind)
    })?;
    let offset = if offset.is_truthy()? { duration(&offset)?.whole_seconds() } else { 0 };
    let offset = i32::try_from(offset).ok().and_then(|it| UtcOffset::from_whole_seconds(it).ok());
    OffsetDateTime::UNIX_EPOCH
        .checked_add(duration(&value.sub(epoch)?)?)
        .and_then(|instant| instant.checked_to_offset(offset?))
        .ok_or_else(|| input_error(format_args!("{name} is out of range")))
}

fn duration(timedelta: &Any<'_>) -> PyResult<SignedDuration> {
    let py = timedelta.py();
    let part = |name| timedelta.getattr(name)?.extract::<i64>();
    let seconds = part(intern!(py, "days"))? * 86_400 + part(intern!(py, "seconds"))?;
    let fraction = SignedDuration::microseconds(part(intern!(py, "microseconds"))?);
    Ok(SignedDuration::seconds(seconds) + fraction)
}

/// The members of a dict, each value as `write` gives it.
pub fn pairs(
    value: Option<&Any<'_>>,
    name: &str,
    write: impl Fn(&Any<'_>, &str) -> PyResult<String>,
) -> PyResult<Vec<(String, String)>> {
    let Some(value) = value else { return Ok(Vec::new()) };
    let members = value.cast::<PyDict>().map_err(|_| wrong(value, name, "a dict"))?;
    let pair = |(key, value): (Any<'_>, Any<'_>)| {
        let key = text(&key, &format!("a key of {name}"))?;
        Ok((key.to_owned(), write(&value, &format!("{name}[{key:?}]"))?))
    };
    members.iter().map(pair).collect()
}
