//! The gate, and what goes into and comes out of it.

use std::sync::{Mutex, PoisonError};

use curbi_decisions::{Body, Provider, Timestamp};
use curbi_gate_common::{self as common, Kind, Policy};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::error::{call, call_detached};
use crate::json;
use crate::log::Log;
use crate::values::{self, Any, optional_instant, text, wrong};

/// Bodies of more bytes than this are judged while other Python threads run. Below it, getting the
/// interpreter back could take longer than the verdict.
const LARGE: usize = 1 << 20;

/// What `Verdict` is made from.
pub type Report = (&'static str, Vec<&'static str>, f64, String);

pub fn report(report: common::Report) -> Report {
    (report.next, report.reasons, report.fresh_until, report.reply)
}

/// One call to a model: who was asked, the raw request and response, and when that arrived.
#[pyclass(frozen, module = "curbi_gate")]
pub struct Exchange {
    provider: Provider,
    request: Py<PyBytes>,
    response: Py<PyBytes>,
    received_at: Timestamp,
}

#[pymethods]
impl Exchange {
    #[new]
    fn new(
        provider: &Any<'_>,
        request: &Any<'_>,
        response: &Any<'_>,
        received_at: &Any<'_>,
    ) -> PyResult<Self> {
        Ok(Self {
            provider: Provider::new(text(provider, "provider")?),
            request: values::body(request, "request")?.unbind(),
            response: values::body(response, "response")?.unbind(),
            received_at: values::timestamp(received_at, "received_at")?,
        })
    }

    /// It shows nothing of the bodies, which hold customers' text.
    fn __repr__(&self) -> String {
        format!("<Exchange with {} at {}>", self.provider, self.received_at)
    }
}

#[pyclass(frozen)]
pub struct Gate(common::Gate);

#[pymethods]
impl Gate {
    #[new]
    fn new(policy: &Any<'_>, log: Option<&Log>) -> PyResult<Self> {
        let (py, policy, log) = (policy.py(), self::policy(policy)?, log.map(|log| log.0.clone()));
        call_detached(py, || common::Gate::new(&policy, log)).map(Self)
    }

    fn operations(&self) -> Vec<String> {
        self.0.operations()
    }

    fn authorize(
        &self,
        operation: &Any<'_>,
        subject: &Any<'_>,
        arguments: Option<&Any<'_>>,
        exchanges: &Any<'_>,
        now: Option<&Any<'_>>,
    ) -> PyResult<Judged> {
        let py = exchanges.py();
        let (action, now) =
            (values::action(operation, subject, arguments)?, optional_instant(now, "now")?);
        let given: Vec<Bound<'_, Exchange>> =
            exchanges.extract().map_err(|_| wrong(exchanges, "exchanges", "a list of Exchange"))?;
        let mut size = 0;
        let exchanges = given.iter().map(Bound::get).map(|it| {
            let [request, response] = [&it.request, &it.response].map(|body| body.as_bytes(py));
            size += request.len() + response.len();
            let (provider, at) = (it.provider.clone(), it.received_at.clone());
            curbi_decisions::Exchange::new(
                provider,
                Body::bytes(request),
                Body::bytes(response),
                at,
            )
        });
        let exchanges: Vec<_> = exchanges.collect();
        let authorize = || self.0.authorize(action, &exchanges, now);
        if size > LARGE { call_detached(py, authorize) } else { call(authorize) }.map(Judged::from)
    }

    fn consult(
        &self,
        operation: &Any<'_>,
        subject: &Any<'_>,
        arguments: Option<&Any<'_>>,
        state: Option<&Any<'_>>,
        questions: Option<&Any<'_>>,
        now: Option<&Any<'_>>,
    ) -> PyResult<Asking> {
        let action = values::action(operation, subject, arguments)?;
        let state = state.map_or(Ok("{}".into()), |state| json::write(state, "state"))?;
        let now = optional_instant(now, "now")?;
        let questions = values::pairs(questions, "questions", json::write)?;
        call(|| self.0.consult(action, &state, &questions, now)).map(Asking)
    }
}

#[pyfunction]
pub fn lint(policy: &Any<'_>, now: Option<&Any<'_>>) -> PyResult<String> {
    let (py, policy, now) = (policy.py(), self::policy(policy)?, optional_instant(now, "now")?);
    call_detached(py, || policy.lint(now))
}

fn policy(given: &Any<'_>) -> PyResult<Policy> {
    if given.is_instance_of::<PyDict>() {
        json::write(given, "policy").map(Policy::Json)
    } else {
        given.extract().map(Policy::File).map_err(|_| wrong(given, "policy", "a dict or a path"))
    }
}

#[pyclass]
pub struct Asking(common::Asking);

#[pymethods]
impl Asking {
    fn request(&self) -> Option<Request> {
        self.0.request().map(Request)
    }

    fn add_response(&mut self, response: &Any<'_>) -> PyResult<()> {
        let response = values::body(response, "what ask returns")?;
        call(|| self.0.add(Ok(response.as_bytes())))
    }

    fn add_failure(&mut self, error: &Bound<'_, pyo3::types::PyString>) -> PyResult<()> {
        call(|| self.0.add(Err(&error.to_string_lossy())))
    }

    fn finish(&mut self) -> PyResult<Judged> {
        call(|| self.0.finish()).map(Judged::from)
    }
}

/// A call to make: post `body` to `provider` as application/json, unchanged.
#[pyclass(frozen, module = "curbi_gate")]
pub struct Request(curbi_decisions::Request);

#[pymethods]
impl Request {
    /// Whom to call.
    #[getter]
    fn provider(&self) -> &str {
        self.0.provider().as_str()
    }

    /// The model that is asked. The body names it too.
    #[getter]
    fn model(&self) -> &str {
        self.0.model()
    }

    /// The JSON to post, in UTF-8.
    #[getter]
    fn body(&self) -> &[u8] {
        self.0.body().as_bytes()
    }

    /// What the model is to read: the host's state, with the subject and the arguments.
    #[getter]
    fn state<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        py.import("curbi_gate._values")?.call_method1("parse_exactly", (self.0.state(),))
    }

    /// Writes the response of a model of your own, from each question's options' probabilities.
    fn answer(&self, model: &Any<'_>, probabilities: &Any<'_>) -> PyResult<String> {
        let (model, given) = (text(model, "model")?, json::write(probabilities, "probabilities")?);
        call(|| common::answer(&self.0, model, given))
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}

/// A verdict that may still be on its way to the log. It is handed out once.
#[pyclass(frozen)]
pub struct Judged(Mutex<Option<common::Judged>>);

impl From<common::Judged> for Judged {
    fn from(judged: common::Judged) -> Self {
        Self(Mutex::new(Some(judged)))
    }
}

impl Judged {
    fn take(&self) -> common::Result<common::Judged> {
        let judged = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        judged.ok_or_else(|| Kind::Input.error("the verdict has been handed out already"))
    }
}

#[pymethods]
impl Judged {
    fn wait(&self, py: Python<'_>) -> PyResult<Report> {
        match call(|| self.take())? {
            common::Judged::Ready(ready) => Ok(report(ready)),
            logging @ common::Judged::Logging(_) => {
                call_detached(py, || logging.wait()).map(report)
            }
        }
    }
}

/// Blocks until each verdict is logged, and gives its report or its exception.
#[pyfunction]
pub fn wait_for_all(py: Python<'_>, verdicts: Vec<Py<Judged>>) -> PyResult<Vec<Any<'_>>> {
    let wait = |judged: &Py<Judged>| judged.get().take()?.wait();
    let outcomes = call_detached(py, || Ok(verdicts.iter().map(wait).collect::<Vec<_>>()))?;
    let for_python = |outcome| match call(|| outcome) {
        Ok(logged) => Ok(report(logged).into_pyobject(py)?.into_any()),
        Err(error) => Ok(error.into_value(py).into_bound(py).into_any()),
    };
    outcomes.into_iter().map(for_python).collect()
}
