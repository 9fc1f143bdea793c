//! One line out.

use std::fmt::Display;

use super::Echo;
use crate::gate::{Next, Ruling};
use crate::json::{Each, Json, Verbatim, Writer, members, write_line};
use crate::text::Printable;

/// A verdict as `curbi check` prints it with `--json` or `--stream`.
#[derive(Debug)]
pub struct Reply<'r> {
    echo: Echo,
    ruling: Option<&'r Ruling>,
    error: Option<String>,
}

impl<'r> Reply<'r> {
    /// The reply that reports a ruling.
    pub fn new(echo: Echo, ruling: &'r Ruling) -> Self {
        Self { echo, ruling: Some(ruling), error: ruling.error().map(ToString::to_string) }
    }

    /// The reply for a case that got no verdict: not permitted, with no `next`.
    pub fn refusal(echo: Echo, error: &dyn Display) -> Self {
        Self { echo, ruling: None, error: Some(error.to_string()) }
    }

    /// Appends the JSON and a line feed. Every control character is escaped, even those that JSON
    /// would allow, so the line is safe on a terminal.
    pub fn write_line(&self, out: &mut Vec<u8>) {
        write_line(self, out);
    }
}

impl Json for Reply<'_> {
    fn write(&self, out: &mut Writer) {
        let Self { echo, ruling, error } = self;
        let next = ruling.map(Ruling::next);
        let explanation =
            ruling.map(Ruling::to_string).or_else(|| Some(Printable(error.as_ref()?).to_string()));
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
        });
    }
}
