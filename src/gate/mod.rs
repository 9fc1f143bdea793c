//! The gate: one call that cannot be misused into acting.

mod action;
mod arguments;
mod binding;
pub(crate) mod certificate;
mod consultation;
mod entry;
mod error;
mod examine;
mod exchange;
mod explain;
mod guard_ruling;
mod lint;
mod logged;
mod plan;
mod progress;
mod reason;
pub(crate) mod resolution;
mod ruling;
mod section;
#[cfg(any(feature = "flow", feature = "log"))]
pub(crate) mod soft;
mod state;
#[cfg(feature = "log")]
mod stored_resolution;
mod terms;
mod trace;
mod unusable;
mod verdict;

use std::fmt::Display;
use std::sync::Arc;

use foldhash::HashMap;
use serde::Serialize;
use smol_str::SmolStr;
use time::OffsetDateTime;

pub use crate::record::{InvalidTimestamp, Timestamp};
pub use action::{Action, SimpleAction};
pub(crate) use arguments::Arguments;
pub use consultation::{Consultation, Step};
pub use error::{ActionError, GateError};
pub use exchange::Exchange;
pub use guard_ruling::GuardRuling;
pub use lint::{Lint, Severity, lint};
pub(crate) use logged::{Logged, Objections};
pub(crate) use plan::{Guard, Plan};
pub use reason::{HoldReason, OverLimit, UnknownReason};
pub use resolution::{Judge, Resolution, Settlement};
pub(crate) use ruling::Proposal;
pub use ruling::{Next, Ruling};
pub(crate) use terms::Terms;
pub use unusable::{Found, Unusable, UnusableCause};
pub use verdict::{Hold, Permit, Verdict};
#[cfg(feature = "log")]
pub(crate) use {
    entry::GateEntry, entry::OncePer, soft::is_soft, stored_resolution::StoredResolution,
};

use self::examine::Examined;
use self::section::Section;
use crate::ask::{Question, Request};
use crate::json::Serialized;
use crate::policy::Policy;

/// Decides whether an action may go ahead, under one policy.
///
/// Beyond what the five core functions check, a gate makes sure that every decision which guards
/// the operation was asked, in the policy's words, and that each answer is fresh and about this
/// subject with these arguments. Load it once and share it between threads: it keeps nothing from
/// one verdict to the next.
///
/// Two things it cannot know: that a response really answers the request beside it and, without a
/// log, that the action was not permitted before.
///
/// # Examples
///
/// ```
/// use curbi_decisions::{Gate, Next, Provider, SimpleAction, Verdict};
/// use serde_json::json;
///
/// let gate = Gate::from_json(r#"{
///     "questions": {"spam": {"type": "noul", "instructions": "Is this message spam?"}},
///     "decisions": {"spam": {
///         "allowed": ["true", "false"], "act_at": 0.9, "require_calibration": false,
///         "pin": [{"provider": "typesafe", "model": "jev-1.13.0"}],
///         "operations": {"true": "mail.delete"}
///     }},
///     "gate": {"mail.delete": {"requires": ["spam"], "subject_at": "/state/message_id"}}
/// }"#)?;
/// let verdict = |p: f64| {
///     let (delete, state) = (SimpleAction::new("mail.delete", "m-7"), json!({"text": "You won!"}));
///     gate.decide(delete, &state, time::OffsetDateTime::now_utc(), |request| {
///         assert_eq!(request.state(), r#"{"message_id":"m-7","text":"You won!"}"#);
///         // A real host posts `request.body()` to `request.provider()`.
///         serde_json::to_vec(&json!({"answers": {"spam": {"type": "noul", "noul": p}}}))
///     })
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
    questions: HashMap<SmolStr, Question>,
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

    /// Asks the pinned models about `action`, and judges it by their answers.
    ///
    /// The models read `state`, an object, with the subject and the arguments added. `post` sends
    /// one [`Request`] and gives the response's body, whatever its HTTP status. A call that fails is
    /// made again, to the next pin if there is one, three times in all. The answers are dated `now`.
    ///
    /// # Errors
    ///
    /// Before anything is sent, if the action cannot be judged, the state contradicts it, or the
    /// policy does not say what to ask or whom. A call that fails gives a [`Hold`], not an error.
    pub fn decide<A: Action, B: AsRef<[u8]>, E: Display>(
        &self,
        action: A,
        state: &(impl Serialize + ?Sized),
        now: OffsetDateTime,
        post: impl FnMut(Request) -> Result<B, E>,
    ) -> Result<Verdict<A>, ActionError> {
        self.consult(action, state)?.decide(now, post)
    }

    /// [`decide`](Self::decide) on any async runtime. The future borrows neither the gate nor the state.
    ///
    /// # Errors
    ///
    /// See [`decide`](Self::decide).
    pub fn decide_async<A, S, P, F, B, E>(
        &self,
        action: A,
        state: &S,
        now: OffsetDateTime,
        post: P,
    ) -> impl Future<Output = Result<Verdict<A>, ActionError>> + use<A, S, P, F, B, E>
    where
        A: Action,
        S: Serialize + ?Sized,
        P: FnMut(Request) -> F,
        F: Future<Output = Result<B, E>>,
        B: AsRef<[u8]>,
        E: Display,
    {
        let consultation = self.consult(action, state);
        async move { consultation?.decide_async(now, post).await }
    }

    /// Starts what [`decide`](Self::decide) does, for a host that words a question itself or makes
    /// the calls in its own way.
    ///
    /// # Errors
    ///
    /// See [`decide`](Self::decide).
    pub fn consult<A: Action>(
        &self,
        action: A,
        state: &(impl Serialize + ?Sized),
    ) -> Result<Consultation<A>, ActionError> {
        match Serialized::new(state) {
            Serialized { text, is_finite: true, .. } => self.consult_json(action, text),
            _ => Err(ActionError::State("it holds NaN or an infinity".into())),
        }
    }

    /// [`consult`](Self::consult), with the state as JSON text.
    ///
    /// # Errors
    ///
    /// See [`decide`](Self::decide).
    pub fn consult_json<A: Action>(
        &self,
        action: A,
        state: impl AsRef<[u8]>,
    ) -> Result<Consultation<A>, ActionError> {
        let (plan, proposal) = self.propose(&action)?;
        Consultation::new(action, plan, proposal, state.as_ref())
    }

    /// Judges `action` at the time `now`, by calls that the host has made itself.
    ///
    /// Whatever is wrong with an exchange gives a [`Hold`], not an error.
    ///
    /// # Errors
    ///
    /// If no decision names the action's operation, its subject is blank, or it lacks a number that
    /// `at_most` limits.
    pub fn authorize<A: Action>(
        &self,
        action: A,
        exchanges: &[Exchange<'_>],
        now: OffsetDateTime,
    ) -> Result<Verdict<A>, ActionError> {
        let (plan, proposal) = self.propose(&action)?;
        Ok(Verdict::new(action, rule(plan, proposal, exchanges, now)).traced())
    }

    /// The compiled decisions, for use with the five core functions.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// A question as the policy words it, unless it has no wording there or `varies`.
    pub fn question(&self, id: &str) -> Option<&Question> {
        self.questions.get(id)
    }

    /// The operations that it can authorize.
    pub fn operations(&self) -> impl ExactSizeIterator<Item = &str> {
        self.section.operations()
    }

    #[inline]
    fn propose(&self, action: &impl Action) -> Result<(&Arc<Plan>, Proposal), ActionError> {
        let (plan, subject) = (self.plan(action.operation())?, action.subject());
        if subject.trim().is_empty() {
            return Err(ActionError::BlankSubject);
        }
        let arguments = action.to_arguments()?;
        let over_limit = plan.terms.over_limit(&arguments)?;
        Ok((plan, Proposal { subject: subject.into(), arguments, logged_digest: None, over_limit }))
    }

    #[inline]
    pub(crate) fn plan(&self, operation: &str) -> Result<&Arc<Plan>, ActionError> {
        let (_, plan) =
            self.section.get(operation).ok_or_else(|| ActionError::UnknownOperation {
                operation: operation.to_owned(),
                nearest: crate::text::nearest(operation, self.operations()).map(str::to_owned),
            })?;
        Ok(plan.get_or_init(|| {
            let guard = |id: &str| {
                let question = self.question(id).cloned();
                let question_digest = question.as_ref().map(Question::digest);
                Some(Guard {
                    decision: self.policy.get(id)?.clone(),
                    operations: Vec::new(),
                    question,
                    question_digest,
                })
            };
            Arc::new(Plan::new(Terms::new(self.section.with_includes(operation)), guard))
        }))
    }
}

fn rule(
    plan: &Arc<Plan>,
    proposal: Proposal,
    exchanges: &[Exchange<'_>],
    now: OffsetDateTime,
) -> Ruling {
    let wording = |guard: usize| plan.guards.get(guard)?.question.as_ref();
    let (mut records, mut unusable) = (Vec::new(), Vec::new());
    for (index, exchange) in exchanges.iter().enumerate() {
        let mut examined = Examined::new(exchange, plan, &proposal, wording);
        match examined.unusable((index, exchanges.len()), plan, now) {
            Some(fault) => unusable.push(fault),
            None if records.is_empty() => records = examined.records,
            None => records.append(&mut examined.records),
        }
    }
    Ruling::new(plan, proposal, &records, unusable, now)
}
