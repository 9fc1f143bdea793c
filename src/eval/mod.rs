//! Measuring a decision model: on labelled cases, under changes to its input that should not
//! matter, against an earlier version, and in production. The files are DecGuard's.
//!
//! | function | question | result |
//! |---|---|---|
//! | [`evaluate`] | Is the model accurate, calibrated and steady? | [`Report`] |
//! | [`replay`] | Do a report's failing pairs still fail? | [`Replay`] |
//! | [`diff`] | Is a candidate worse than its baseline? | [`Diff`] |
//! | [`check`] | Does live traffic hold up? | [`ProductionCheck`] |
//!
//! The results are [`Document`]s: each has a [`Status`] and is written in any [`Format`].
//!
//! ```
//! use curbi_decisions::eval::{
//!     self, Backend, Commands, Contract, Dataset, Document, Options, Session, Source, Status,
//! };
//!
//! let contract = Contract::read(Source::open("examples/eval/contract.yaml")?)?;
//! let dataset = Dataset::read(Source::open("examples/eval/cases.csv")?, contract.decision())?;
//! let backend = Backend::open(&contract, None, Commands::Refused)?;
//!
//! let report = eval::evaluate(&contract, dataset, &backend, &Options::default(), &Session::default())?;
//! assert_eq!(report.status(), Status::Pass);
//! assert_eq!(report.metrics().classification.accuracy, Some(0.875));
//! # Ok::<(), eval::Error>(())
//! ```

#![allow(
    clippy::indexing_slicing,
    clippy::string_slice,
    reason = "labels, bins and columns are indices, checked on the way in"
)]

// Values and their text.
pub(crate) mod answer;
mod decguard;
mod decision;
mod error;
mod json;
mod value;

// What a run is given.
mod contract;
mod dataset;
mod options;
pub(crate) mod settings;

// Asking.
mod backend;
mod caller;
mod partial;
mod session;

// Judging and showing.
mod checks;
mod fuzz;
mod metrics;
pub(crate) mod render;
mod report;
mod results;

// The commands.
pub(crate) mod diff;
mod evaluate;
mod production;
mod replay;
mod run;
mod validate;

pub use answer::{Answer, Distribution};
pub use backend::model::{Reply, Request};
pub use backend::{Backend, Commands};
pub use checks::{Check, Status};
pub use contract::Contract;
pub use dataset::{Case, Dataset};
pub use decision::DecisionSpec;
pub use diff::{Baseline, Diff, diff};
pub use error::{CallError, CallErrorKind, Error};
pub use evaluate::evaluate;
pub use metrics::{Classification, Counts, LabelScores, Latency, Metrics, Selective};
pub use options::{Mode, Options};
pub use production::{ProductionCheck, Traffic, check};
pub use render::{Document, Format};
pub use replay::{Replay, replay};
pub use report::Report;
pub use session::{Progress, Session};
pub use settings::gates::Level;
pub use settings::properties::PropertyName;
pub use value::{Input, Object};

// Only the command needs these.
#[doc(hidden)]
pub use self::{run::run, validate::validate};
pub use crate::data::Source;
pub use crate::stats::reliability::{Bin, Scores};
