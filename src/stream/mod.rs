//! The JSON lines of `curbi check --stream`: a case in, a verdict out.
//!
//! ```
//! use curbi_decisions::{Gate, stream::{Line, Reply}};
//!
//! let gate = Gate::from_json(r#"{"decisions": {}}"#)?;
//! let line = Line::parse(br#"{"id": 7, "operation": "mail.delete", "subject": "m-1", "exchanges": []}"#);
//! let Err(error) = line.authorize(&gate, time::OffsetDateTime::UNIX_EPOCH) else { panic!() };
//!
//! let mut out = Vec::new();
//! Reply::refusal(line.echo(), &error).write_line(&mut out);
//! assert!(out.starts_with(br#"{"id":7,"operation":"mail.delete","subject":"m-1","permitted":false"#));
//! # Ok::<(), curbi_decisions::GateError>(())
//! ```

// Only the command and the packages need it.
#![doc(hidden)]

mod line;
mod reply;

pub use line::{Echo, Line, LineError, MAX_LINE_BYTES};
pub use reply::Reply;
