//! JSON text written again in another style. Numbers never pass through a float unless they are
//! floats, so `1` stays apart from `1.0` and a thirty-digit id keeps its digits.

use std::borrow::Cow;
use std::fmt::Write;

use compact_str::CompactString;
use itertools::Itertools;

use super::spelling;
use crate::data::json_fault;
use crate::eval::json;
use crate::json::{Document, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// No spaces; keys and numbers as written.
    Compact,
    /// No spaces, sorted keys, and one spelling for each number.
    Canonical,
    /// As `Canonical`, with a space after `,` and `:`, and only ASCII.
    Spaced,
}

/// Writes `raw` in `style`, if it is strict JSON.
pub(crate) fn restyle(raw: &str, style: Style) -> Result<CompactString, String> {
    let document =
        Document::parse_stored(raw.as_bytes()).map_err(|error| error.kind().to_string())?;
    let mut writer = Writer { out: String::with_capacity(raw.len()), style };
    writer.value(document.root());
    Ok(writer.out.into())
}

/// The text of the well-formed value `raw`, if it is a string.
pub(crate) fn string(raw: &str) -> Result<Cow<'_, str>, String> {
    match raw.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(plain) if memchr::memchr(b'\\', plain.as_bytes()).is_none() => {
            Ok(Cow::Borrowed(plain))
        }
        _ => serde_json::from_str(raw).map(Cow::Owned).map_err(|error| json_fault(&error)),
    }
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

struct Writer {
    out: String,
    style: Style,
}

impl Writer {
    fn value(&mut self, value: Value<'_>) {
        if let Some(text) = value.as_str() {
            self.string(text);
        } else if let Some(number) = value.as_number_text() {
            let is_kept = self.style == Style::Compact;
            self.out.push_str(&if is_kept { number.into() } else { canonical_atom(number) });
        } else if let Some(object) = value.as_object() {
            if self.style == Style::Compact {
                self.enclose(['{', '}'], object.iter(), Self::member);
            } else {
                self.enclose(
                    ['{', '}'],
                    object.iter().sorted_by_key(|(key, _)| *key),
                    Self::member,
                );
            }
        } else if let Some(array) = value.as_array() {
            self.enclose(['[', ']'], array.iter(), Self::value);
        } else {
            self.out
                .push_str(value.as_bool().map_or("null", |yes| if yes { "true" } else { "false" }));
        }
    }

    fn member(&mut self, (key, value): (&str, Value<'_>)) {
        self.string(key);
        self.separator(':');
        self.value(value);
    }

    fn enclose<T>(
        &mut self,
        [open, close]: [char; 2],
        items: impl Iterator<Item = T>,
        write: impl Fn(&mut Self, T),
    ) {
        self.out.push(open);
        for (index, item) in items.enumerate() {
            if index > 0 {
                self.separator(',');
            }
            write(self, item);
        }
        self.out.push(close);
    }

    fn separator(&mut self, mark: char) {
        self.out.push(mark);
        if self.style == Style::Spaced {
            self.out.push(' ');
        }
    }

    fn string(&mut self, text: &str) {
        if self.style == Style::Spaced {
            for unit in json::text(&text).encode_utf16() {
                match u8::try_from(unit) {
                    Ok(byte @ ..0x7f) => self.out.push(byte.into()),
                    _ => drop(write!(self.out, "\\u{unit:04x}")),
                }
            }
        } else if text.bytes().any(|byte| matches!(byte, ..b' ' | b'"' | b'\\')) {
            self.out.push_str(&json::text(&text));
        } else {
            self.out.push('"');
            self.out.push_str(text);
            self.out.push('"');
        }
    }
}
