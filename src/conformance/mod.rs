//! Replays conformance vectors, to show in a host's own CI that this crate and Curbi's JavaScript
//! adapter give the same bytes.
//!
//! ```
//! # let file = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/vectors/differences.json"))?;
//! let report = curbi_decisions::conformance::replay(&file)?;
//! assert!(report.is_pass(), "{report}");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[doc(hidden)]
pub mod adapter;
mod report;
mod vector;

pub use report::{Mismatch, Report};

use crate::json::{Document, JsonError, Value, without_bom};

/// The most bytes that a file of vectors may have. Each body in it has its own limits.
pub const MAX_FILE_BYTES: usize = 256 << 20;

/// A file that holds no vectors to replay.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum VectorFileError {
    /// It is not strict JSON.
    #[error("{error} (line {line}, column {column})")]
    Json {
        /// What is wrong.
        error: JsonError,
        /// The line, from 1.
        line: usize,
        /// The column, from 1.
        column: usize,
    },
    /// It has no `vectors`, or they are an empty list. That must never pass for agreement.
    #[error("it needs a list \"vectors\" that is not empty")]
    NoVectors,
}

/// Replays every vector in a file through the crate's public functions.
///
/// # Errors
///
/// If `file` is not a vector file, or is empty. A vector that cannot be read is a mismatch.
pub fn replay(file: &[u8]) -> Result<Report, VectorFileError> {
    let file = without_bom(file);
    if file.trim_ascii().is_empty() {
        return Err(VectorFileError::NoVectors);
    }
    let document =
        Document::parse_part(file, &vector::file_parts(), MAX_FILE_BYTES).map_err(|error| {
            let (line, column) = error.line_and_column(file);
            VectorFileError::Json { error, line, column }
        })?;
    let vectors = document.root().get("vectors").and_then(Value::as_array);
    let vectors = vectors.filter(|vectors| vectors.len() > 0).ok_or(VectorFileError::NoVectors)?;

    let mut report = Report::default();
    for (index, vector) in vectors.iter().enumerate() {
        let text = |key| vector.get(key).and_then(Value::as_str);
        report.add(vector::replay(vector).map_err(|difference| {
            let name = text("name").map_or_else(|| format!("#{index}"), str::to_owned);
            Mismatch::new(text("kind").unwrap_or("vector"), name, difference)
        }));
    }
    Ok(report)
}
