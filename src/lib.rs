//! Decides whether an agent may act on a decision model's answer, and leaves a receipt.
//!
//! Most hosts need one call, [`Gate::decide`]. It takes an [`Action`], asks the models that guard it,
//! and gives a [`Permit`] that owns the action, or a [`Hold`] that says what comes next. A host that
//! writes its own requests gives the [`Exchange`]s to [`Gate::authorize`].
//!
//! Under it are five steps that match Curbi's JavaScript adapter byte for byte:
//!
//! 1. [`compile_decision_policy`] checks a [`Policy`].
//! 2. [`normalize_systemone`] or [`normalize_decisions`] turns two [`Body`]s into [`Record`]s.
//! 3. [`route`] judges the records: act, escalate, hand off or deny.
//! 4. [`decision_receipt`] writes the [`Receipt`].
//! 5. [`check_action`] says whether the result authorizes an operation.
//!
//! All of that does no I/O, reads no clock, and never panics. Features add the rest:
//!
//! | feature | adds |
//! |---|---|
//! | `conformance` (default) | `conformance`: replays vectors in a host's own CI |
//! | `policy-file` | `PolicyFile` and `Gate::from_file`: policies in JSON or YAML, as people save them |
//! | `tracing` | a span for each verdict |
//! | `log` | `log`: a ledger of verdicts and reviews that survives crashes and shows tampering |
//! | `postgres` | the same log in PostgreSQL, wherever a path is taken |
//! | `flow` | `flow` and `redact`: a second judgment for doubtful holds, with secrets removed |
//! | `calibrate` | `calibrate`, `monitor` and `data`: chooses a threshold with a guarantee and watches it, with no HTTP and no plots |
//! | `eval` | `eval` and `html`: tests a model, and draws the pages. It turns on `calibrate` |
//! | `cli` | the `curbi` command, with all of the above |

#![cfg_attr(docsrs, feature(doc_cfg))]
// This code runs inside other people's processes. Only some features are allowed to index.
#![deny(clippy::panic, clippy::unreachable, clippy::unwrap_used, clippy::expect_used)]
#![deny(clippy::indexing_slicing, clippy::string_slice)]

mod action;
mod ask;
mod gate;
mod json;
mod normalize;
mod policy;
mod receipt;
mod record;
mod route;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod starter;
pub mod stream;
mod text;
mod word;

#[cfg(feature = "calibrate")]
pub mod calibrate;
#[cfg(feature = "conformance")]
pub mod conformance;
#[cfg(feature = "calibrate")]
pub mod data;
#[cfg(feature = "eval")]
pub mod eval;
#[cfg(feature = "policy-file")]
mod files;
#[cfg(feature = "flow")]
pub mod flow;
#[cfg(feature = "eval")]
pub mod html;
#[cfg(any(feature = "eval", feature = "flow"))]
mod http;
#[cfg(feature = "log")]
pub mod log;
#[cfg(feature = "calibrate")]
pub mod monitor;
#[cfg(feature = "policy-file")]
mod policy_file;
#[cfg(feature = "flow")]
pub mod redact;
#[cfg(feature = "calibrate")]
mod stats;

pub use action::{Finding, Findings, Rule, check_action};
pub use ask::{AnswerError, Question, QuestionError, Request};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use files::decoded;
pub use gate::{
    Action, ActionError, Consultation, Exchange, Found, Gate, GateError, GuardRuling, Hold,
    HoldReason, InvalidTimestamp, Judge, Lint, Next, OverLimit, Permit, Resolution, Ruling,
    Settlement, Severity, SimpleAction, Step, Timestamp, UnknownReason, Unusable, UnusableCause,
    Verdict, lint,
};
pub use json::{Digest, InvalidDigest, JsonError, JsonErrorKind, MAX_BYTES, MAX_DEPTH, ReadError};
pub use normalize::{
    Body, Malformed, MalformedKind, Side, normalize_decisions, normalize_systemone,
};
pub use policy::{DecisionError, Policy, PolicyError, compile_decision_policy};
#[cfg(feature = "policy-file")]
pub use policy_file::{PolicyFile, PolicyFileError};
pub use receipt::{Receipt, decision_receipt};
pub use record::{ConfidenceSource, Provider, QuestionType, Record, Shape};
pub use route::{Outcome, Reason, Routing, route};
pub use text::Printable;
pub use word::UnknownWord;

/// Runs the manual's Rust snippets.
#[cfg(all(doctest, feature = "cli"))]
mod manual {
    #[doc = include_str!("../README.md")]
    mod readme {}
    #[doc = include_str!("../docs/rust.md")]
    mod rust {}
}
