//! Decides whether an agent may act on a decision model's answer, and leaves a receipt.

#[cfg(feature = "eval")]
pub mod eval;
#[cfg(feature = "policy-file")]
mod files;
#[cfg(feature = "flow")]
pub mod flow;
#[cfg(any(feature = "eval", feature = "flow"))]
mod http;
#[cfg(feature = "flow")]
pub mod redact;
mod text;

pub use text::Printable;
