//! The log. Other Python threads run during each call.

use std::cell::Cell;

use curbi_decisions::log::{self, ForkGuard, Label};
use curbi_gate_common::{self as common, Review};
use pyo3::prelude::*;

use crate::error::call_detached;
use crate::gate::{Report, report};
use crate::values::{self, Any, count, optional_instant, optional_text, text};

/// The reviewer's name, their note and their labels.
type Reviewer<'py> = (Any<'py>, Option<Any<'py>>, Option<Any<'py>>);

#[pyclass(frozen)]
pub struct Log(pub common::Log);

#[pymethods]
impl Log {
    #[new]
    fn new(location: &Any<'_>, may_start: bool) -> PyResult<Self> {
        let path = values::path(location, "log")?;
        call_detached(location.py(), || common::Log::open(&path, may_start)).map(Self)
    }

    fn pending(&self, py: Python<'_>, limit: Option<&Any<'_>>) -> PyResult<String> {
        let limit = limit.map(|limit| count(limit, "limit")).transpose()?;
        call_detached(py, || self.0.pending(limit))
    }

    fn approve(
        &self,
        entry: &Any<'_>,
        operation: &Any<'_>,
        subject: &Any<'_>,
        arguments: Option<&Any<'_>>,
        reviewer: Reviewer<'_>,
    ) -> PyResult<Report> {
        let (number, review) = (count(entry, "entry")? as u64, review(reviewer)?);
        let action = values::action(operation, subject, arguments)?;
        call_detached(entry.py(), || self.0.approve(number, action, review)).map(report)
    }

    fn reject(&self, entry: &Any<'_>, reviewer: Reviewer<'_>) -> PyResult<()> {
        let (number, review) = (count(entry, "entry")? as u64, review(reviewer)?);
        call_detached(entry.py(), || self.0.reject(number, review))
    }

    fn draw(
        &self,
        question: &Any<'_>,
        size: &Any<'_>,
        since: Option<&Any<'_>>,
    ) -> PyResult<String> {
        let (py, question) = (question.py(), text(question, "question")?);
        let (size, since) = (count(size, "size")?, optional_instant(since, "since")?);
        call_detached(py, || self.0.draw(question, size, since))
    }

    fn label(&self, labels: &Any<'_>) -> PyResult<()> {
        let given: Vec<(Any<'_>, Any<'_>, Any<'_>)> = labels
            .extract()
            .map_err(|_| values::wrong(labels, "labels", "a list of (entry, question, label)"))?;
        let label = |(entry, question, label): &(Any<'_>, Any<'_>, Any<'_>)| {
            let entry = count(entry, "entry")? as u64;
            Ok(Label::new(entry, text(question, "question")?, text(label, "label")?))
        };
        let given = given.iter().map(label).collect::<PyResult<Vec<_>>>()?;
        call_detached(labels.py(), || self.0.label(&given))
    }
}

thread_local! {
    static FORKING: Cell<Option<ForkGuard>> = const { Cell::new(None) };
}

/// Keeps the logs' threads out of code whose locks a child would inherit, until [`after_fork`].
#[pyfunction]
pub fn before_fork(py: Python<'_>) {
    py.detach(|| FORKING.set(Some(log::before_fork())));
}

#[pyfunction]
pub fn after_fork() {
    FORKING.set(None);
}

fn review((by, note, labels): Reviewer<'_>) -> PyResult<Review> {
    Ok(Review {
        by: text(&by, "by")?.into(),
        note: optional_text(note.as_ref(), "note")?.map(String::from),
        labels: values::pairs(labels.as_ref(), "labels", |it, name| Ok(text(it, name)?.into()))?,
    })
}
