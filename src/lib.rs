//! Decides whether an agent may act on a decision model's answer, and leaves a receipt.

#![cfg_attr(docsrs, feature(doc_cfg))]
// The core runs inside other people's processes, and must never panic.
#![deny(clippy::indexing_slicing, clippy::string_slice, clippy::panic, clippy::unreachable)]
#![deny(clippy::unwrap_used, clippy::expect_used)]

mod action;
mod gate;
mod json;
mod normalize;
mod policy;
mod receipt;
mod record;
mod route;
pub mod stream;
mod text;
mod word;

#[cfg(feature = "conformance")]
pub mod conformance;
#[cfg(feature = "eval")]
#[allow(clippy::indexing_slicing, clippy::string_slice, clippy::unreachable, clippy::expect_used)]
pub mod eval;
#[cfg(feature = "policy-file")]
mod files;
#[cfg(feature = "flow")]
#[allow(clippy::indexing_slicing, clippy::string_slice, clippy::unreachable, clippy::expect_used)]
pub mod flow;
#[cfg(any(feature = "eval", feature = "flow"))]
mod http;
#[cfg(feature = "flow")]
#[allow(clippy::indexing_slicing, clippy::string_slice, clippy::unreachable, clippy::expect_used)]
pub mod redact;

#[cfg(feature = "eval")]
#[allow(clippy::indexing_slicing, clippy::string_slice, clippy::unreachable, clippy::expect_used)]
pub mod calibrate;
#[cfg(feature = "eval")]
#[allow(clippy::indexing_slicing, clippy::string_slice, clippy::unreachable, clippy::expect_used)]
pub mod html;
#[cfg(feature = "log")]
#[allow(clippy::indexing_slicing, clippy::string_slice, clippy::unreachable, clippy::expect_used)]
pub mod log;
#[cfg(feature = "policy-file")]
mod policy_file;

pub use action::{Finding, Findings, Rule, check_action};
pub use gate::{
    Action, ActionError, Exchange, Gate, GateError, GuardRuling, Hold, InvalidTimestamp, Lint,
    Next, Permit, Resolution, Ruling, Severity, SimpleAction, Timestamp, Unusable, UnusableCause,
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
