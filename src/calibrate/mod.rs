//! Finds the lowest `act_at` that labelled answers can vouch for, and writes it into a policy.
//!
//! The guarantee: with a chosen confidence, at least a chosen share of the answers that authorize
//! an operation are right, for each operation. It assumes that the labelled cases are an
//! independent sample of the traffic to come, answered by the same model.
//!
//! ```
//! use curbi_decisions::PolicyFile;
//! use curbi_decisions::calibrate::{Sample, Target};
//! use curbi_decisions::data::Source;
//!
//! let gate = PolicyFile::open("examples/calibrate/policy.yaml")?.gate()?;
//! let answers = Source::open("examples/calibrate/refunds.csv")?;
//! let sample = Sample::read_for(answers, gate.policy(), "refund_eligible")?;
//!
//! let calibration = sample.calibrate(Target::new(0.95, 0.95)?);
//! assert!(calibration.act_at().is_some());
//! assert!(calibration.accuracy() > Some(0.95));
//!
//! // These labels are too few to vouch for 99.9%, so there is no threshold to write.
//! assert_eq!(sample.calibrate(Target::new(0.999, 0.95)?).act_at(), None);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![cfg_attr(
    not(feature = "eval"),
    allow(dead_code, unused_imports, reason = "some of it serves the pages alone")
)]
#![allow(
    clippy::indexing_slicing,
    clippy::string_slice,
    reason = "labels, bins and columns are indices, checked on the way in"
)]

mod advice;
mod calibration;
mod case;
mod error;
mod explain;
mod labels;
mod model;
mod ranking;
mod read;
mod renewal;
mod row;
mod rules;
mod sample;
mod standing;
mod target;
mod write;

pub use calibration::{Calibration, Group};
pub use error::Error;
pub(crate) use explain::ASSUMPTION;
pub(crate) use ranking::{Point, Ranked, Ranking};
pub use renewal::{Renewal, Samples};
pub use row::{Data, Row};
pub use sample::Sample;
pub(crate) use standing::Standing;
pub use target::Target;
