//! The gate: one call that cannot be misused into acting.

mod action;
mod error;
mod exchange;
mod explain;
mod lint;
mod plan;
mod ruling;
mod section;
#[cfg(any(feature = "flow", feature = "log"))]
pub(crate) mod soft;
#[cfg(any(feature = "flow", feature = "log"))]
pub(crate) mod stored_resolution;
mod timestamp;
mod unusable;
mod verdict;

use time::OffsetDateTime;

pub use action::{Action, SimpleAction};
pub use error::{ActionError, GateError};
pub use exchange::Exchange;
pub use lint::{Lint, Severity, lint};
pub(crate) use plan::Guard;
pub use ruling::{GuardRuling, Next, Resolution, Ruling};
pub use timestamp::{InvalidTimestamp, Timestamp};
pub use unusable::{Unusable, UnusableCause};
pub use verdict::{Hold, Permit, Verdict};
#[cfg(feature = "log")]
pub(crate) use {soft::is_soft, stored_resolution::StoredResolution};

use self::plan::Plan;
use self::section::Section;
use crate::policy::Policy;

/// Decides whether an action may go ahead, under one policy.
///
/// Beyond what the five core functions check, a gate makes sure that every decision which guards
/// the operation was asked, and that each answer is fresh and about this subject. Load it once and
/// share it between threads: it keeps nothing from one verdict to the next.
///
/// Two things no gate can know: that a response really answers the request beside it, and that the
/// host acts only once.
///
/// # Examples
///
/// ```
/// use curbi_decisions::{Body, Exchange, Gate, Next, Provider, SimpleAction, Verdict};
/// use time::macros::datetime;
///
/// let gate = Gate::from_json(r#"{"decisions": {"spam": {
///     "allowed": ["true", "false"], "act_at": 0.9, "require_calibration": false,
///     "operations": {"true": "mail.delete"}
/// }}}"#)?;
/// let now = datetime!(2027-01-02 09:30 UTC);
/// let verdict = |p: f64| {
///     let request = r#"{"model": "jev-1.13.0", "questions": {"spam": {"type": "noul"}}}"#;
///     let response = format!(r#"{{"answers": {{"spam": {{"type": "noul", "noul": {p}}}}}}}"#);
///     let asked = Exchange::new(Provider::TYPESAFE, Body::bytes(request), Body::bytes(&response), now);
///     gate.authorize(SimpleAction::new("mail.delete", "message-7"), &[asked], now)
/// };
/// assert!(matches!(verdict(0.97)?, Verdict::Permitted(_)));
///
/// let Verdict::Held(hold) = verdict(0.8)? else { panic!("too unsure to act") };
/// assert_eq!(hold.next(), Next::AskPerson);
/// assert_eq!(hold.to_string(), "true at 0.8, needs 0.9: ask a person");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Gate {
    policy: Policy,
    section: Section,
}

impl Gate {
    /// Loads a policy from JSON text. With the `policy-file` feature, `Gate::from_file` reads YAML too.
    ///
    /// # Errors
    ///
    /// If the policy does not compile, or [`lint`] finds an error in it.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, GateError> {
        lint::load(json.as_ref(), None).and_then(|(gate, lints)| {
            if lints.is_empty() { Ok(gate) } else { Err(GateError::Lint(lints)) }
        })
    }

    /// Judges `action` by the model's answers in `exchanges`, at the time `now`.
    ///
    /// Whatever is wrong with an exchange gives a [`Hold`], not an error.
    ///
    /// # Errors
    ///
    /// If no decision names the action's operation, or its subject is blank.
    pub fn authorize<A: Action>(
        &self,
        action: A,
        exchanges: &[Exchange<'_>],
        now: OffsetDateTime,
    ) -> Result<Verdict<A>, ActionError> {
        let ruling = self.rule(action.operation(), action.subject(), exchanges, now)?;
        Ok(Verdict::new(action, ruling))
    }

    /// The compiled decisions, for use with the five core functions.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// The operations that it can authorize.
    pub fn operations(&self) -> impl ExactSizeIterator<Item = &str> {
        self.section.operations()
    }

    fn rule(
        &self,
        operation: &str,
        subject: &str,
        exchanges: &[Exchange<'_>],
        now: OffsetDateTime,
    ) -> Result<Ruling, ActionError> {
        let plan = self.plan(operation)?;
        if subject.trim().is_empty() {
            return Err(ActionError::BlankSubject);
        }
        let records = unusable::records_of(exchanges, plan, subject, now);
        let (records, error) = match records {
            Ok(records) => (records, None),
            Err(error) => (Vec::new(), Some(error)),
        };
        Ok(Ruling::new(operation, subject, &plan.guards, &records, error, now))
    }

    pub(crate) fn plan(&self, operation: &str) -> Result<&Plan, ActionError> {
        self.section.plan(operation).ok_or_else(|| ActionError::UnknownOperation {
            operation: operation.to_owned(),
            nearest: crate::text::nearest(operation, self.operations()).map(str::to_owned),
        })
    }
}
