//! A request or a response, as the host has it.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;

use super::error::{Fault, Malformed, Side};
use crate::json::{self, Document, Form, Json, Serialized, Value, Wanted};
use crate::record::BodyDigest;

/// A request or a response: its raw bytes, a parsed value, or both.
///
/// Pass [`bytes`](Self::bytes) whenever you have them. They are the quickest, the record's digest
/// then covers exactly what crossed the wire, and a duplicate key is refused where your own parser
/// would have silently dropped one.
#[derive(Clone)]
pub struct Body<'a>(Content<'a>);

#[derive(Clone)]
enum Content<'a> {
    Bytes(Cow<'a, [u8]>),
    Value(Cow<'a, [u8]>),
    /// A value whose text is its canonical form, as a `serde_json::Value`'s nearly always is.
    Canonical(Vec<u8>),
    Both {
        bytes: &'a [u8],
        value: Cow<'a, [u8]>,
    },
}

impl<'a> Body<'a> {
    /// The raw bytes, or text, as sent or received.
    pub fn bytes(bytes: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self(Content::Bytes(bytes.as_ref().into()))
    }

    /// The raw bytes, or text, which it keeps: for an [`Exchange`](crate::Exchange) that outlives
    /// the call.
    pub fn owned(bytes: impl Into<Vec<u8>>) -> Self {
        Self(Content::Bytes(bytes.into().into()))
    }

    /// A parsed value, which stands for the JSON text that it serializes to.
    ///
    /// The order of a choice's options is part of the record, and `serde_json::Value` sorts its
    /// members: the same request may give another receipt as a `Value` than it did as bytes.
    pub fn value(value: &(impl Serialize + ?Sized)) -> Self {
        let Serialized { text, is_canonical, .. } = Serialized::new(value);
        Self(if is_canonical { Content::Canonical(text) } else { Content::Value(text.into()) })
    }

    /// The raw bytes, and the value that the host parsed from them. The record comes from the
    /// bytes, and only if the value says the same.
    pub fn both(bytes: &'a (impl AsRef<[u8]> + ?Sized), value: &(impl Serialize + ?Sized)) -> Self {
        Self(Content::Both { bytes: bytes.as_ref(), value: json::text_of(value).into() })
    }

    /// A body from a vector or a stream line, where a value is JSON text already.
    pub(crate) fn from_texts(bytes: Option<&'a [u8]>, value: Option<&'a [u8]>) -> Option<Self> {
        Some(Self(match (bytes, value.map(Cow::from)) {
            (Some(bytes), Some(value)) => Content::Both { bytes, value },
            (Some(bytes), None) => Content::Bytes(bytes.into()),
            (None, value) => Content::Value(value?),
        }))
    }

    /// The JSON text that it stands for, unchecked.
    pub(crate) fn text(&self) -> &[u8] {
        match &self.0 {
            Content::Bytes(text) | Content::Value(text) => text,
            Content::Canonical(text) => text,
            Content::Both { bytes, .. } => bytes,
        }
    }

    /// Parses and digests the body. At least what is `wanted` is built.
    #[inline(always)]
    pub(super) fn parse(&self, side: Side, wanted: &Wanted) -> Result<Parsed<'_>, Malformed> {
        let (text, to_bytes): (&[u8], _) = match &self.0 {
            Content::Bytes(bytes) => (bytes, true),
            Content::Canonical(text) => (text, false),
            Content::Value(value) => return Parsed::of_value(value, side),
            Content::Both { bytes, value } => return Parsed::of_both(bytes, value, side),
        };
        Parsed::of_text(text, to_bytes, side, wanted)
    }
}

/// A body, parsed and digested.
pub(crate) struct Parsed<'b> {
    document: Document<'b>,
    pub(super) digest: BodyDigest,
}

impl<'b> Parsed<'b> {
    #[inline(always)]
    fn of_text(
        text: &'b [u8],
        to_bytes: bool,
        side: Side,
        wanted: &Wanted,
    ) -> Result<Self, Malformed> {
        let (document, digest) = Document::parse_and_digest(text, wanted)
            .map_err(|error| Malformed::not_json(side, error, text))?;
        Ok(Self { document, digest: BodyDigest { digest, to_bytes } })
    }

    fn of_value(value: &'b [u8], side: Side) -> Result<Self, Malformed> {
        let document =
            Document::parse(value).map_err(|error| Malformed::not_json(side, error, value))?;
        Ok(Self {
            digest: BodyDigest { digest: document.canonical_digest(), to_bytes: false },
            document,
        })
    }

    fn of_both(bytes: &'b [u8], value: &[u8], side: Side) -> Result<Self, Malformed> {
        let parsed = Self::of_text(bytes, true, side, &Wanted::Everything)?;
        let value =
            Document::parse(value).map_err(|error| Malformed::not_json(side, error, value))?;
        let agree = parsed.document.to_form(Form::Canonical) == value.to_form(Form::Canonical);
        if agree { Ok(parsed) } else { Err(Fault::Disagree(side).into()) }
    }

    pub(crate) fn root(&self) -> Value<'_> {
        self.document.root()
    }
}

/// Shows the size alone, as a body holds customers' text.
impl fmt::Debug for Body<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = match &self.0 {
            Content::Bytes(_) => "bytes",
            Content::Value(_) | Content::Canonical(_) => "value",
            Content::Both { .. } => "both",
        };
        write!(f, "Body::{source}({} bytes)", self.text().len())
    }
}
