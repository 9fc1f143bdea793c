//! Strict JSON, read and written as JavaScript does. Knows nothing of decisions.
//!
//! Receipts must match the JavaScript adapter's byte for byte, so its habits live here and nowhere
//! else: member order, the printing of numbers, and keys sorted by UTF-16 code units.

#![allow(clippy::inline_always, reason = "measured: a call here costs more than the work in it")]

mod bridge;
mod decimal;
mod digest;
mod document;
mod error;
mod exact;
mod keys;
mod line;
mod members;
mod number;
mod order;
mod parse;
mod pointer;
mod serialized;
mod show;
mod stored;
pub(crate) mod string;
mod trailing;
mod value;
mod wanted;
mod writable;
mod write;

pub(crate) use bridge::{deserialize, serde_through_json, serialize};
pub(crate) use decimal::Decimal;
pub use digest::{Digest, InvalidDigest};
pub(crate) use document::Document;
pub use error::{JsonError, JsonErrorKind};
pub(crate) use exact::{AsWritten, Exact, Lookup};
#[cfg(any(feature = "flow", feature = "log"))]
pub(crate) use line::to_line;
pub(crate) use line::write_line;
pub(crate) use members::{IfSome, members, object, sorted_positions};
pub(crate) use number::index_text;
pub(crate) use order::{Utf16Order, array_index, in_member_order, is_plain_integer};
pub(crate) use pointer::Pointer;
pub(crate) use serialized::{Serialized, text_of};
pub(crate) use show::Show;
pub use stored::ReadError;
pub(crate) use stored::{FromJson, Stored};
pub(crate) use trailing::Opening;
pub(crate) use value::{Array, Object, Value};
pub(crate) use wanted::Wanted;
pub(crate) use writable::{Each, Listed, Literal, Utf8, Verbatim, Written};
pub(crate) use write::{Form, Json, Writer};

/// The most bytes that a body or a policy may have: 64 MiB, far above what any vendor accepts.
pub const MAX_BYTES: usize = 64 << 20;

/// The most arrays and objects that may stand inside one another. It bounds every recursion.
pub const MAX_DEPTH: usize = 128;

/// `text` less the byte order mark that some editors put first. Bodies get no such leniency.
pub(crate) fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix(BOM).unwrap_or(text)
}

pub(crate) const BOM: &[u8] = "\u{feff}".as_bytes();
