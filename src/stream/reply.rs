//! One line out.

use std::fmt::Display;

use super::{Echo, LineError};
use crate::ask::Request;
use crate::gate::{Next, Ruling, SimpleAction, Step};
use crate::json::{Each, Json, Verbatim, Writer, members, write_line};
use crate::text::{Printable, separated};

/// A verdict as `curbi check` prints it with `--json` or `--stream`.
#[derive(Debug)]
pub struct Reply<'r> {
    echo: Echo,
    ruling: Option<&'r Ruling>,
    requests: &'r [Request],
    error: Option<String>,
}

impl<'r> Reply<'r> {
    /// The reply that reports a ruling.
    pub fn new(echo: Echo, ruling: &'r Ruling) -> Self {
        Self {
            echo,
            ruling: Some(ruling),
            requests: &[],
            error: ruling.error().map(ToString::to_string),
        }
    }

    /// The reply that has the host make these calls, and repeat the line with their exchanges.
    pub fn asking(echo: Echo, requests: &'r [Request]) -> Self {
        Self { echo, ruling: None, requests, error: None }
    }

    /// The reply for a case that got no verdict: not permitted, with no `next`.
    pub fn refusal(echo: Echo, error: &dyn Display) -> Self {
        Self { echo, ruling: None, requests: &[], error: Some(error.to_string()) }
    }

    /// The reply for whatever came of a line.
    pub fn to(echo: Echo, step: &'r Result<Step<SimpleAction>, LineError>) -> Self {
        match step {
            Ok(Step::Ask(_, requests)) => Self::asking(echo, requests),
            Ok(Step::Done(verdict)) => Self::new(echo, verdict.ruling()),
            Err(error) => Self::refusal(echo, error),
        }
    }

    /// Appends the JSON and a line feed. Every control character is escaped, even those that JSON
    /// would allow, so the line is safe on a terminal.
    pub fn write_line(&self, out: &mut Vec<u8>) {
        write_line(self, out);
    }
}

impl Json for Reply<'_> {
    fn write(&self, out: &mut Writer) {
        let Self { echo, ruling, requests, error } = self;
        let (next, explanation) = match (ruling, error) {
            (Some(ruling), _) => (Some(ruling.next()), ruling.to_string()),
            (None, Some(error)) => (None, Printable(error).to_string()),
            (None, None) => {
                let models = separated(requests.iter().map(Request::model), " and ");
                (Some(Next::AskModel), format!("ask {}", Printable(models)))
            }
        };
        members!(out, {
            "id": echo.id.as_deref().map(Verbatim),
            "operation": ruling.map(Ruling::operation).or(echo.operation.as_deref()),
            "subject": ruling.map(Ruling::subject).or(echo.subject.as_deref()),
            "permitted": next == Some(Next::Proceed),
            "next": next,
            "decisions": Each(ruling.map(Ruling::guards).unwrap_or_default()),
            "resolution": ruling.and_then(Ruling::resolution),
            "explanation": explanation,
            "error": error,
            "requests": Each(*requests),
            "entry": ruling.and_then(Ruling::entry).map(|entry| entry as f64),
        });
    }
}

impl Json for Request {
    fn write(&self, out: &mut Writer) {
        members!(out, { "provider": self.provider().as_str(), "model": self.model(), "request": self.body() });
    }
}
