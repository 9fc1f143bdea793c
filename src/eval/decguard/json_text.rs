//! JSON text as Python writes it. Numbers never pass through a float unless they are floats, so
//! `1` stays apart from `1.0` and a thirty-digit id keeps its digits.

use std::borrow::Cow;
use std::fmt::Write;

use itertools::Itertools;

use super::spelling;
use crate::json::{Document, Each, Json, Value, Writer};

/// The compact JSON `raw`, with sorted keys and one spelling for each number.
pub(crate) fn canonical(raw: &str) -> String {
    let document = Document::parse_stored(raw.as_bytes());
    document.map_or_else(|_| raw.into(), |document| Canonical(document.root()).to_text())
}

struct Canonical<'d>(Value<'d>);

impl Json for Canonical<'_> {
    fn write(&self, out: &mut Writer) {
        let Self(value) = *self;
        if let Some(number) = value.as_number_text() {
            out.raw(canonical_atom(number).as_bytes());
        } else if let Some(object) = value.as_object() {
            let members = object.iter().sorted_by_key(|(key, _)| *key);
            out.listed_object(members.map(|(key, member)| (key, Canonical(member))));
        } else if let Some(array) = value.as_array() {
            Each(array.iter().map(Canonical)).write(out);
        } else {
            value.write(out);
        }
    }
}

/// The same with a space after `,` and `:`, and only ASCII.
pub(crate) fn spaced(raw: &str) -> String {
    let (mut out, mut in_string, mut is_escaped) = (String::new(), false, false);
    for unit in canonical(raw).encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ (b',' | b':')) if !in_string => out.extend([byte.into(), ' ']),
            Ok(byte @ ..0x7f) => out.push(byte.into()),
            _ => drop(write!(out, "\\u{unit:04x}")),
        }
        in_string ^= unit == u16::from(b'"') && !is_escaped;
        is_escaped = unit == u16::from(b'\\') && !is_escaped;
    }
    out
}

/// The text of the well-formed value `raw`, if it is a string.
pub(crate) fn string(raw: &str) -> Option<Cow<'_, str>> {
    let inside = raw.strip_prefix('"')?.strip_suffix('"')?;
    if inside.contains('\\') { serde_json::from_str(raw).ok() } else { Some(inside.into()) }
}

/// Whether the well-formed value `raw` is a number without a fraction or an exponent.
pub(crate) fn is_integer(raw: &str) -> bool {
    raw.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
}

/// The one spelling of a scalar whose JSON is compact.
pub(crate) fn canonical_atom(raw: &str) -> Cow<'_, str> {
    if raw.starts_with('"') || is_integer(raw) {
        return Cow::Borrowed(if raw == "-0" { "0" } else { raw });
    }
    raw.parse().map_or(Cow::Borrowed(raw), |float| Cow::Owned(spelling::float(float)))
}
