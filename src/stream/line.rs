//! One line in.

use std::borrow::Cow;
use std::sync::LazyLock;

use smol_str::SmolStr;
use time::OffsetDateTime;

use crate::ask::{self, Question};
use crate::gate::{ActionError, Exchange, Gate, SimpleAction, Step, Timestamp, Verdict};
use crate::json::{Document, Json, JsonError, Value, Wanted, is_plain_integer, without_bom};
use crate::normalize::Body;
use crate::record::Provider;
use crate::text::nearest;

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
        ("model", Everything),
        ("probabilities", Embedded),
    ]);
    let own = ["id", "operation", "subject", "now", "questions"].map(|key| (key, Everything));
    let inner = ["arguments", "state", "action", "context", "evidence"].map(|key| (key, Embedded));
    Wanted::members(own.into_iter().chain(inner).chain([("exchanges", Wanted::items(exchange))]))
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
    #[error("line: {}", .0.with_offset())]
    Json(JsonError),
    /// A member is missing or wrong.
    #[error("line: {member} must be {expected}")]
    Member {
        /// Its path.
        member: String,
        /// What it should be.
        expected: &'static str,
    },
    /// An exchange's `probabilities` do not answer its request.
    #[error("line: exchanges[{0}].probabilities: {1}")]
    Probabilities(usize, ask::AnswerError),
    /// The gate cannot judge its action.
    #[error(transparent)]
    Action(#[from] ActionError),
}

impl<'t> Line<'t> {
    /// Parses a line, with or without its ending.
    pub fn parse(line: &'t [u8]) -> Self {
        Self(Document::parse_part(without_bom(line), &PARTS, MAX_LINE_BYTES))
    }

    /// Judges the case by its exchanges, at its own `now` or else at the time that the `clock` shows.
    ///
    /// # Errors
    ///
    /// If the line cannot be read, or the gate cannot judge its action.
    pub fn authorize(
        &self,
        gate: &Gate,
        clock: OffsetDateTime,
    ) -> Result<Verdict<SimpleAction>, LineError> {
        let (action, now) = self.action_and_time(clock)?;
        let given = self.member("exchanges").ok_or_else(|| wrong("exchanges", "a list"))?;
        Ok(gate.authorize(action, &exchanges(given)?, now)?)
    }

    /// For a line with a `state`, what is still to be asked or else the verdict. Any other line is
    /// judged by [`authorize`](Self::authorize).
    ///
    /// # Errors
    ///
    /// If the line cannot be read, or the gate can neither judge its action nor ask about it.
    pub fn step(
        &self,
        gate: &Gate,
        clock: OffsetDateTime,
    ) -> Result<Step<SimpleAction>, LineError> {
        let Some(state) = self.json_of("state") else {
            return self.authorize(gate, clock).map(Step::Done);
        };
        let (action, now) = self.action_and_time(clock)?;
        let mut consultation = gate.consult_json(action, state)?;
        if let Some(questions) = self.member("questions") {
            for (id, wording) in
                questions.as_object().ok_or_else(|| wrong("questions", "an object"))?.iter()
            {
                let question = Question::read(wording).map_err(|error| ActionError::Question {
                    question: id.into(),
                    cause: error.to_string(),
                })?;
                consultation = consultation.with_question(id, question)?;
            }
        }
        for exchange in self.member("exchanges").map(exchanges).transpose()?.unwrap_or_default() {
            consultation.add(&exchange);
        }
        Ok(consultation.step(now)?)
    }

    fn action_and_time(
        &self,
        clock: OffsetDateTime,
    ) -> Result<(SimpleAction, OffsetDateTime), LineError> {
        let root = self.0.as_ref().map_err(|error| LineError::Json(error.clone()))?.root();
        let operation = self.operation().ok_or_else(|| wrong("operation", "a string"))?;
        let action = SimpleAction::new(
            operation,
            self.subject().ok_or_else(|| wrong("subject", "a string"))?,
        );
        let now = self
            .member("now")
            .map_or(Some(clock), |_| self.now())
            .ok_or_else(|| wrong("now", TIME))?;
        if let Some(arguments) = self.json_of("arguments") {
            return Ok((action.with_arguments_json(arguments), now));
        }
        // Passed over like any other unknown member, this slip would leave the amount unchecked.
        let is_a_slip = |key: &str| {
            key.starts_with(['a', 'A'])
                && !["action", "arguments"].contains(&key)
                && nearest(key, ["arguments", "args"]).is_some()
        };
        match root.members().find(|(key, _)| is_a_slip(key)) {
            Some((slip, _)) => Err(wrong(slip, "spelt arguments")),
            None => Ok((action, now)),
        }
    }

    /// Its own `now`, if it has one.
    pub(crate) fn now(&self) -> Option<OffsetDateTime> {
        Some(self.member("now")?.parsed::<Timestamp>()?.instant())
    }

    /// What the reply repeats.
    pub fn echo(&self) -> Echo {
        Echo {
            id: self.json_of("id").map(|id| SmolStr::new(String::from_utf8_lossy(&id))),
            operation: self.operation().map(SmolStr::new),
            subject: self.subject().map(SmolStr::new),
        }
    }

    fn operation(&self) -> Option<&str> {
        self.member("operation")?.as_str()
    }

    fn subject(&self) -> Option<&str> {
        let subject = self.member("subject")?;
        subject.as_str().or_else(|| subject.as_number_text().filter(|id| is_plain_integer(id)))
    }

    /// A member's unchecked JSON text. A number keeps its spelling, since an id may have more digits
    /// than an `f64`.
    pub(crate) fn json_of(&self, key: &str) -> Option<Cow<'_, [u8]>> {
        let value = self.member(key)?;
        let as_written = value.embedded().or_else(|| value.as_number_text().map(str::as_bytes));
        Some(as_written.map_or_else(|| value.to_text().into_bytes().into(), Cow::from))
    }

    /// A member that is there, and not null.
    fn member(&self, key: &str) -> Option<Value<'_>> {
        self.0.as_ref().ok()?.root().get(key).filter(|value| !value.is_null())
    }
}

fn wrong(member: &str, expected: &'static str) -> LineError {
    LineError::Member { member: member.to_owned(), expected }
}

fn exchanges(given: Value<'_>) -> Result<Vec<Exchange<'_>>, LineError> {
    given
        .as_array()
        .ok_or_else(|| wrong("exchanges", "a list"))?
        .iter()
        .enumerate()
        .map(exchange)
        .collect()
}

fn exchange((index, given): (usize, Value<'_>)) -> Result<Exchange<'_>, LineError> {
    let wrong = |key: &str, expected| wrong(&format!("exchanges[{index}].{key}"), expected);
    let body = |key| {
        let body = given.get(key).and_then(|it| Body::from_texts(it.as_utf8(), it.embedded()));
        body.ok_or_else(|| wrong(key, BODY))
    };
    let provider = given.get("provider").and_then(Value::as_str);
    let provider =
        Provider::new(provider.ok_or_else(|| wrong("provider", "a label, such as typesafe"))?);
    let request = body("request")?;
    let response =
        match (given.get("response"), given.get("probabilities").and_then(Value::embedded)) {
            (None, Some(probabilities)) => {
                let model = given.get("model").and_then(Value::as_str);
                let model =
                    model.ok_or_else(|| wrong("model", "the name of the model that answered"))?;
                let response = ask::response(&provider, request.text(), model, probabilities);
                Body::owned(response.map_err(|error| LineError::Probabilities(index, error))?)
            }
            // The call gave nothing.
            (Some(response), _) if response.is_null() => Body::bytes(""),
            _ => body("response")?,
        };
    let received_at = given.get("received_at").and_then(Value::parsed::<Timestamp>);
    Ok(Exchange::new(
        provider,
        request,
        response,
        received_at.ok_or_else(|| wrong("received_at", TIME))?,
    ))
}
