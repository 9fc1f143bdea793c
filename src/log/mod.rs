//! A receipt log that survives crashes and shows tampering.
//!
//! A [`Log`] keeps one JSON line for each verdict, and hands the verdict out only once that line is
//! on disk. A hash chain covers every byte. A [`Reader`] checks the chain, lists the entries and
//! routes them again, and a signed [`Checkpoint`] shows a log that was cut short or rewritten.
//!
//! A log is also a ledger. It permits each action once, and records a person's
//! [approval](Log::approve) and the verdicts that are [drawn](Log::draw) for labelling. With the
//! `postgres` feature, whatever takes a log's path takes a `postgres://` URL too.
//!
//! ```
//! use curbi_decisions::log::{Log, Reader};
//! use curbi_decisions::{Body, Exchange, Gate, Provider, SimpleAction};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("verdicts.jsonl");
//! let gate = Gate::from_json(r#"{"decisions": {"spam": {
//!     "allowed": ["true", "false"], "act_at": 0.9, "require_calibration": false,
//!     "operations": {"true": "mail.delete"}
//! }}, "gate": {"mail.delete": {"requires": ["spam"], "subject_at": "unchecked"}}}"#)?;
//! let log = Log::open(&path)?;
//!
//! let now = time::OffsetDateTime::now_utc();
//! let request = r#"{"model": "jev-1.13.0", "questions": {"spam": {"type": "noul"}}}"#;
//! let response = r#"{"answers": {"spam": {"type": "noul", "noul": 0.97}}}"#;
//! let asked = Exchange::new(Provider::TYPESAFE, Body::bytes(request), Body::bytes(response), now);
//! let verdict = log.authorize(&gate, SimpleAction::new("mail.delete", "message-7"), &[asked], now)?;
//! assert!(verdict.is_permitted());
//!
//! assert_eq!(Reader::open([&path])?.verify()?.entries(), 1);
//!
//! std::fs::write(&path, std::fs::read_to_string(&path)?.replace("message-7", "message-8"))?;
//! let error = Reader::open([&path])?.verify().unwrap_err();
//! assert_eq!(error.fault().and_then(|fault| fault.line()), Some(1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod archive;
mod chain;
mod checkpoint;
mod compare;
mod decide;
mod draw;
mod entry;
mod error;
mod explain;
mod file;
mod fork;
mod history;
mod keys;
mod labels;
mod ledger;
mod line;
mod location;
mod new_entry;
mod pending;
mod plans;
#[cfg(feature = "postgres")]
mod postgres;
mod query;
mod queue;
mod reader;
mod replay;
mod retrial;
mod review;
mod reviewing;
mod same;
mod sheet;
mod signal;
#[cfg(feature = "calibrate")]
mod skim;
mod source;
#[cfg(feature = "calibrate")]
mod spreadsheet;
mod store;
mod withdrawal;
mod worker;
mod writer;

pub use chain::{Head, MAX_ENTRY_BYTES};
pub use checkpoint::{Checkpoint, InvalidCheckpoint};
pub use compare::{Changes, Comparison, Example, ReasonGroup};
pub use draw::{Draw, DrawOptions};
pub use entry::Entry;
pub use error::{Fault, FaultKind, LogError};
pub use file::{Archives, Rotation, rebuild_index, rotate};
pub use fork::{ForkGuard, before_fork};
pub use history::History;
#[cfg(feature = "calibrate")]
pub(crate) use history::VerdictLine;
pub use keys::{KeyError, PrivateKey, PublicKey};
pub use labels::{BadLabel, Label};
#[doc(hidden)]
pub use location::{is_log, name_of};
pub use pending::Pending;
#[cfg(feature = "postgres")]
pub use postgres::{Imported, MissingArchives};
pub use query::{Counts, Event, Filter, OutcomeFilter};
pub use reader::{Reader, Verified};
pub use replay::{Difference, Replay};
pub use review::{Refusal, Review, Reviewer};
pub use sheet::{Sheet, SheetRow};
pub use source::Source;
pub use writer::Log;

pub use crate::gate::{HoldReason, UnknownReason};

/// A count with its noun: "1 entry", "2 entries".
fn entries(count: u64) -> impl std::fmt::Display {
    std::fmt::from_fn(move |f| write!(f, "{count} entr{}", if count == 1 { "y" } else { "ies" }))
}

/// The same for a noun that takes an s.
fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
