//! Pages to look at: a verdict in one sentence, the plots behind it, and the worst cases.
//!
//! Each page is one self-contained file, with no script and no outside request. Its size does not
//! grow with the number of cases, and users' text in it stays text.
//!
//! ```
//! use curbi_decisions::calibrate::{Sample, Target};
//! use curbi_decisions::{eval::Source, html};
//!
//! let sample = Sample::read(Source::open("examples/calibrate/refunds.csv")?)?;
//! let page = html::calibration(&sample.calibrate(Target::new(0.9, 0.95)?));
//! assert!(page.to_string().contains("at least 90% of the answers acted on are right"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![allow(
    clippy::indexing_slicing,
    reason = "labels, bins and columns are indices, checked on the way in"
)]

mod calibration;
mod canvas;
mod eval;
#[cfg(feature = "log")]
mod monitor;
mod page;
mod plot;
mod table;

pub use calibration::calibration;
pub use eval::{check, diff, report};
#[cfg(feature = "log")]
pub use monitor::monitor;
pub use page::Page;
