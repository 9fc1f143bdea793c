//! Secrets that JSON's structure gives away: members, pairs, and JSON inside strings.
//!
//! The text is edited where it stands. A tree of values would sort the members, respell the numbers
//! (a card's 19 digits do not fit an `f64`), and drop the first of two members with one name.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::Deserializer;
use serde::de::{IgnoredAny, Visitor};

use super::edits::Edits;
use super::names::{Names, Secrecy};
use super::{Error, numbers, redact_string};

/// The most arrays and objects inside one another, as for a vendor's body.
pub(super) const DEEPEST: usize = 128;

/// The most strings of JSON inside one another. Each is one more pass over its text, so the limit
/// keeps the cost linear. At the eighth, a quote is written with 255 backslashes.
const DEEPEST_STRING: usize = 8;

const QUOTED_MARKER: &str = "\"[REDACTED]\"";

/// What stands around a value.
#[derive(Clone, Copy, Default)]
pub(super) struct Depth {
    containers: usize,
    strings: usize,
}

impl Depth {
    pub(super) fn in_string(self) -> Self {
        Self { strings: self.strings + 1, ..self }
    }

    /// Only the outermost JSON is made compact. Inside a string, spaces and escapes are data.
    fn is_outermost(self) -> bool {
        self.strings == 0
    }
}

pub(super) fn redact<'a>(
    json: &'a str,
    names: &Names,
    depth: Depth,
) -> Result<Cow<'a, str>, Error> {
    serde_json::from_str::<IgnoredAny>(json).map_err(Error::NotJson)?;
    if depth.strings > DEEPEST_STRING {
        return Err(Error::TooDeep);
    }
    let mut walk = Walk { json, at: 0, depth, names, edits: Edits::default() };
    walk.value(false)?;
    walk.peek();
    Ok(walk.edits.apply(json))
}

/// A cursor over text that is known to be JSON.
struct Walk<'a> {
    json: &'a str,
    at: usize,
    depth: Depth,
    names: &'a Names,
    edits: Edits,
}

impl<'a> Walk<'a> {
    /// Passes one value, redacting inside it, and returns its span.
    fn value(&mut self, in_array: bool) -> Result<Range<usize>, Error> {
        let first = self.peek();
        let start = self.at;
        match first {
            Some(b'{') => self.container(Self::members)?,
            Some(b'[') => self.container(|walk| walk.items(in_array))?,
            Some(b'"') => self.string_value(),
            _ => self.scalar(),
        }
        Ok(start..self.at)
    }

    fn container(
        &mut self,
        contents: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.depth.containers == DEEPEST {
            return Err(Error::TooDeep);
        }
        self.at += 1;
        self.depth.containers += 1;
        contents(self)?;
        self.depth.containers -= 1;
        Ok(())
    }

    fn members(&mut self) -> Result<(), Error> {
        let mut named = Secrecy::Open;
        let mut paired = smallvec::SmallVec::<[_; 1]>::new();
        while self.has_next() {
            let (span, key) = self.string();
            self.respell(span, &key, false);
            self.peek();
            self.at += 1;
            let value = self.value(false)?;
            self.hide_if(self.names.secrecy(&key), value.clone());
            if key.eq_ignore_ascii_case("name") || key.eq_ignore_ascii_case("key") {
                named = named.max(self.secrecy_of(value));
            } else if key.eq_ignore_ascii_case("value") {
                paired.push(value);
            }
        }
        for value in paired {
            self.hide_if(named, value);
        }
        Ok(())
    }

    fn items(&mut self, in_array: bool) -> Result<(), Error> {
        let (mut count, mut last_two) = (0_usize, (0..0, 0..0));
        while self.has_next() {
            last_two = (last_two.1, self.value(true)?);
            count += 1;
        }
        if in_array && count == 2 {
            let (name, value) = last_two;
            self.hide_if(self.secrecy_of(name), value);
        }
        Ok(())
    }

    fn string_value(&mut self) {
        let (span, text) = self.string();
        let redacted = redact_string(&text, self.names, self.depth);
        self.respell(span, &redacted, redacted != text);
    }

    /// Writes the string at `span` as `text`, if that has `changed` it or may shorten its escapes.
    fn respell(&mut self, span: Range<usize>, text: &str, changed: bool) {
        let had_escapes = span.len() != text.len() + 2;
        if changed || (had_escapes && self.depth.is_outermost()) {
            let quoted = serde_json::to_string(text).map_or(QUOTED_MARKER.into(), Cow::Owned);
            self.edits.replace(span, quoted);
        }
    }

    fn scalar(&mut self) {
        let start = self.at;
        self.skip_while(|byte| !matches!(byte, b',' | b']' | b'}' | ..=b' '));
        if numbers::is_card_number(&self.json[start..self.at]) {
            self.edits.replace(start..self.at, QUOTED_MARKER);
        }
    }

    fn hide_if(&mut self, secrecy: Secrecy, value: Range<usize>) {
        let is_number = matches!(self.json.as_bytes()[value.start], b'-' | b'0'..=b'9');
        if secrecy.hides(is_number) {
            self.edits.replace(value, QUOTED_MARKER);
        }
    }

    /// The secrecy of the name that a value holds, if it is a string.
    fn secrecy_of(&self, value: Range<usize>) -> Secrecy {
        let json = &self.json[value];
        if json.starts_with('"') { self.names.secrecy(&unquote(json)) } else { Secrecy::Open }
    }

    /// Passes a string, and returns its span and its text.
    fn string(&mut self) -> (Range<usize>, Cow<'a, str>) {
        let (bytes, start) = (self.json.as_bytes(), self.at);
        let mut has_escapes = false;
        self.at += 1;
        while let Some(offset) = memchr::memchr2(b'"', b'\\', &bytes[self.at..]) {
            self.at += offset + 1;
            if bytes[self.at - 1] == b'"' {
                break;
            }
            has_escapes = true;
            self.at += 1;
        }
        let quoted = &self.json[start..self.at];
        let text = if has_escapes { unquote(quoted) } else { quoted[1..quoted.len() - 1].into() };
        (start..self.at, text)
    }

    /// Moves to a container's next member or item, or else past its end.
    fn has_next(&mut self) -> bool {
        if self.peek() == Some(b',') {
            self.at += 1;
        }
        let ended = matches!(self.peek(), Some(b']' | b'}') | None);
        self.at += usize::from(ended);
        !ended
    }

    /// Passes white space, and returns the byte after it.
    fn peek(&mut self) -> Option<u8> {
        let start = self.at;
        self.skip_while(|byte| byte <= b' ');
        if self.depth.is_outermost() {
            self.edits.replace(start..self.at, "");
        }
        self.json.as_bytes().get(self.at).copied()
    }

    fn skip_while(&mut self, skips: impl Fn(u8) -> bool) {
        self.at += self.json.as_bytes()[self.at..].iter().take_while(|byte| skips(**byte)).count();
    }
}

/// The text of a JSON string. Half a surrogate pair, as left by cutting a JavaScript string, is
/// replaced rather than refused.
fn unquote(quoted: &str) -> Cow<'_, str> {
    struct Lossy;

    impl<'de> Visitor<'de> for Lossy {
        type Value = Cow<'de, str>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
            Ok(Cow::Owned(match simdutf8::basic::from_utf8(bytes) {
                Ok(text) => text.to_owned(),
                Err(_) => String::from_utf8_lossy(bytes).into_owned(),
            }))
        }
    }

    serde_json::Deserializer::from_str(quoted).deserialize_bytes(Lossy).unwrap_or_default()
}
