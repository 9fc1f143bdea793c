//! What a host tells Flow about a held action.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;
use time::{OffsetDateTime, SignedDuration};

use crate::json::text_of;
use crate::stream::Line;

/// What Flow is told besides the reasons, the probabilities and the disclosed arguments. Each part is optional, and is
/// redacted before it is sent.
///
/// A part stands for the JSON that it serializes to, so pass JSON text as a
/// `serde_json::value::RawValue` rather than as a string.
///
/// ```
/// use curbi_decisions::flow::Case;
/// use serde_json::json;
///
/// let case = Case::new()
///     .action(&json!({"type": "refund", "amount": 84.5}))
///     .evidence(&json!({"carrier": "lost in transit"}));
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Case {
    pub(super) action: Option<Vec<u8>>,
    pub(super) context: Option<Vec<u8>>,
    pub(super) evidence: Option<Vec<u8>>,
    /// How far the host's time is ahead of the system's clock.
    pub(super) clock_lead: SignedDuration,
}

impl Case {
    /// A case that says only which operation is held.
    pub fn new() -> Self {
        Self::default()
    }

    /// What the agent means to do. Without it, Flow is told `{"type": OPERATION}`.
    pub fn action(self, action: &(impl Serialize + ?Sized)) -> Self {
        Self { action: Some(text_of(action)), ..self }
    }

    /// The circumstances, such as which agent acts and for whom.
    pub fn context(self, context: &(impl Serialize + ?Sized)) -> Self {
        Self { context: Some(text_of(context)), ..self }
    }

    /// The facts that speak for or against the action.
    pub fn evidence(self, evidence: &(impl Serialize + ?Sized)) -> Self {
        Self { evidence: Some(text_of(evidence)), ..self }
    }

    /// The host's time at this moment, where that is not the system's clock. It runs on from here.
    /// Flow can permit only while the hold's answers are still fresh by it.
    pub fn now(self, now: OffsetDateTime) -> Self {
        Self { clock_lead: now - OffsetDateTime::now_utc(), ..self }
    }
}

/// The `action`, `context`, `evidence` and `now` of a line in a stream.
impl From<&Line<'_>> for Case {
    fn from(line: &Line<'_>) -> Self {
        let [action, context, evidence] =
            ["action", "context", "evidence"].map(|key| line.json_of(key).map(Cow::into_owned));
        let case = Self { action, context, evidence, clock_lead: SignedDuration::ZERO };
        line.now().into_iter().fold(case, Self::now)
    }
}

/// Shows nothing, as a case has yet to be redacted.
impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Case").finish_non_exhaustive()
    }
}
