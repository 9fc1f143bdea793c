//! One line in.

use std::borrow::Cow;
use std::sync::LazyLock;

use smol_str::SmolStr;
use time::OffsetDateTime;

use crate::gate::{ActionError, Exchange, Gate, SimpleAction, Timestamp, Verdict};
use crate::json::{Document, Json, JsonError, Value, Wanted, is_plain_integer, without_bom};
use crate::normalize::Body;
use crate::record::Provider;

/// The most bytes that a line may have: 160 MiB, which is two of the largest bodies with room for
/// their escapes.
pub const MAX_LINE_BYTES: usize = 160 << 20;

const TIME: &str = "an RFC 3339 time, such as 2027-01-02T09:30:00Z";
const BODY: &str = "the body's text as a string, or the parsed object";

/// Bodies are embedded, so that one given as an object has the faults and limits of one given as text.
static PARTS: LazyLock<Wanted> = LazyLock::new(|| {
    use Wanted::{Embedded, Everything};
    let exchange = Wanted::members([
        ("provider", Everything),
        ("request", Embedded),
        ("response", Embedded),
        ("received_at", Everything),
    ]);
    let own = ["id", "operation", "subject", "now"].map(|key| (key, Everything));
    let for_flow = ["action", "context", "evidence"].map(|key| (key, Embedded));
    Wanted::members(own.into_iter().chain(for_flow).chain([("exchanges", Wanted::items(exchange))]))
});

/// One case to judge. Parsing never fails, so that even a bad line gets a reply.
#[derive(Debug)]
pub struct Line<'t>(Result<Document<'t>, JsonError>);

/// What a reply repeats of its line, as far as that could be read.
#[derive(Debug, Clone, Default)]
pub struct Echo {
    /// JSON text.
    pub(super) id: Option<SmolStr>,
    pub(super) operation: Option<SmolStr>,
    pub(super) subject: Option<SmolStr>,
}

/// A line that gets no verdict.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LineError {
    /// It is not strict JSON, or is over [`MAX_LINE_BYTES`].
    #[error("line: {} (at byte {})", .0, .0.offset())]
    Json(JsonError),
    /// A member is missing or wrong.
    #[error("line: {member} must be {expected}")]
    Member {
        /// Its path.
        member: String,
        /// What it should be.
        expected: &'static str,
    },
    /// The gate cannot judge its action.
    #[error(transparent)]
    Action(#[from] ActionError),
}

impl<'t> Line<'t> {
    /// Parses a line, with or without its ending.
    pub fn parse(line: &'t [u8]) -> Self {
        Self(Document::parse_part(without_bom(line), &PARTS, MAX_LINE_BYTES))
    }

    /// Judges the case at its own `now`, or else at the time that the `clock` shows.
    ///
    /// # Errors
    ///
    /// If the line cannot be read, or names an unknown operation.
    pub fn authorize(
        &self,
        gate: &Gate,
        clock: OffsetDateTime,
    ) -> Result<Verdict<SimpleAction>, LineError> {
        let root = self.0.as_ref().map_err(|error| LineError::Json(error.clone()))?.root();
        let wrong =
            |member: &str, expected| LineError::Member { member: member.to_owned(), expected };
        let operation = self.operation().ok_or_else(|| wrong("operation", "a string"))?;
        let subject = self.subject().ok_or_else(|| wrong("subject", "a string"))?;
        let now = match self.member("now") {
            Some(now) => now.parsed::<Timestamp>().ok_or_else(|| wrong("now", TIME))?.instant(),
            None => clock,
        };
        let given = root.get("exchanges").and_then(Value::as_array);
        let given = given.ok_or_else(|| wrong("exchanges", "a list"))?;
        let exchanges = given.iter().enumerate().map(|(index, given)| {
            exchange(given)
                .map_err(|(key, expected)| wrong(&format!("exchanges[{index}].{key}"), expected))
        });
        let exchanges = exchanges.collect::<Result<Vec<_>, _>>()?;
        Ok(gate.authorize(SimpleAction::new(operation, subject), &exchanges, now)?)
    }

    /// What the reply repeats.
    pub fn echo(&self) -> Echo {
        Echo {
            id: self.json_of("id").map(|id| SmolStr::new(String::from_utf8_lossy(&id))),
            operation: self.operation().map(SmolStr::new),
            subject: self.subject().map(SmolStr::new),
        }
    }

    /// The unchecked JSON text of the `action` that the host describes for Flow.
    pub fn action(&self) -> Option<Cow<'_, [u8]>> {
        self.json_of("action")
    }

    /// The unchecked JSON text of the `context` that the host gives for Flow.
    pub fn context(&self) -> Option<Cow<'_, [u8]>> {
        self.json_of("context")
    }

    /// The unchecked JSON text of the `evidence` that the host gives for Flow.
    pub fn evidence(&self) -> Option<Cow<'_, [u8]>> {
        self.json_of("evidence")
    }

    fn operation(&self) -> Option<&str> {
        self.member("operation")?.as_str()
    }

    fn subject(&self) -> Option<&str> {
        let subject = self.member("subject")?;
        subject.as_str().or_else(|| subject.as_number_text().filter(|id| is_plain_integer(id)))
    }

    /// A number keeps its spelling, since an id may have more digits than an `f64`.
    fn json_of(&self, key: &str) -> Option<Cow<'_, [u8]>> {
        let value = self.member(key)?;
        let as_written = value.embedded().or_else(|| value.as_number_text().map(str::as_bytes));
        Some(as_written.map_or_else(|| value.to_text().into_bytes().into(), Cow::from))
    }

    /// A member that is there, and not null.
    fn member(&self, key: &str) -> Option<Value<'_>> {
        self.0.as_ref().ok()?.root().get(key).filter(|value| !value.is_null())
    }
}

/// An exchange, or the member that is wrong and what it should be.
fn exchange(given: Value<'_>) -> Result<Exchange<'_>, (&'static str, &'static str)> {
    let body = |key| {
        let body = given.get(key).ok_or((key, BODY))?;
        Body::from_texts(body.as_str().map(str::as_bytes), body.embedded()).ok_or((key, BODY))
    };
    let provider = given.get("provider").and_then(Value::as_str);
    let provider = Provider::new(provider.ok_or(("provider", "a label, such as typesafe"))?);
    let received_at = given.get("received_at").and_then(Value::parsed::<Timestamp>);
    Ok(Exchange::new(
        provider,
        body("request")?,
        body("response")?,
        received_at.ok_or(("received_at", TIME))?,
    ))
}
