//! Measuring a decision model: on labelled cases, under changes to its input that should not
//! matter, against an earlier version, and in production. The files are DecGuard's.
//!
//! | function | question | result |
//! |---|---|---|
//! | [`evaluate`] | Is the model accurate, calibrated and steady? | [`Report`] |
//! | [`replay`] | Do a report's failing pairs still fail? | [`Replay`] |
//! | [`diff`] | Is a candidate worse than its baseline? | [`Diff`] |
//! | [`check`] | Does live traffic hold up? | [`ProductionCheck`] |
//! | [`run`] | What does the contract's policy do with one input? | [`Routed`] |
//! | [`validate`] | Is the contract sound? | [`Validated`] |
//!
//! The first four results are [`Document`]s: each has a [`Status`] and is written in any [`Format`].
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

// Plumbing, which knows nothing of decisions.
pub(crate) use crate::data::{self as read, parallel};
mod settings;
pub(crate) mod value;

// What every command shares.
pub(crate) mod answer;
mod backend;
mod caller;
mod checks;
mod contract;
mod dataset;
pub(crate) mod decision;
mod error;
pub(crate) mod metrics;
mod partial;
pub(crate) mod render;
mod session;

// The commands.
pub(crate) mod diff;
mod evaluate;
mod fuzz;
pub(crate) mod production;
pub(crate) mod report;
mod routing;
mod validate;

pub use answer::{Answer, Distribution};
pub use backend::{Backend, Commands, Reply, Request};
pub use checks::{Bound, Check, Level, Status};
pub use contract::Contract;
pub use dataset::{Case, Dataset};
pub use decision::{Decision, DecisionType};
pub use diff::{Diff, diff};
pub use error::{CallError, CallErrorKind, Error};
pub use evaluate::{Mode, Options, evaluate};
pub use fuzz::{LARGEST_SEED, PropertyName, Replay, replay};
pub use metrics::calibration::{Bin, Calibration};
pub use metrics::classification::{Classification, LabelScores};
pub use metrics::{Counts, Latency, Metrics, Selective};
pub use production::{ProductionCheck, Records, check};
pub use read::Source;
pub use render::{Document, Format, check_output};
pub use report::Report;
pub use routing::{RouteAction, Routed, run};
pub use session::{Progress, Session};
pub use validate::{Validated, validate};
pub use value::{Input, Object};
