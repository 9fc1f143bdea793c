//! Secrets that JSON's structure gives away: members, pairs, tables, argument lists, and JSON
//! inside strings.
//!
//! The text is edited where it stands. A tree of values would sort the members, respell the numbers
//! (a card's 19 digits do not fit an `f64`), and drop the first of two members with one name.

use std::borrow::Cow;
use std::ops::Range;

use serde::de::IgnoredAny;
use smallvec::SmallVec;

use super::edits::Edits;
use super::mention::NAME_FIELDS;
use super::names::{self, Names, Secrecy};
use super::{Error, MARKER, find_shapes, looks, numbers, patterns, random, redact_string};
use crate::json::Json;
use crate::json::string::{closing_quote, plain_run, unescape};

/// The most arrays and objects inside one another, as for a vendor's body.
pub(super) const DEEPEST: usize = 128;

/// The most strings of JSON inside one another. Each is one more pass over its text, so the limit
/// keeps the cost linear. At the eighth, a quote is written with 255 backslashes.
const DEEPEST_STRING: usize = 8;

/// Members that hold the value of the name in one of [`NAME_FIELDS`].
const VALUE_FIELDS: [&str; 7] = ["value", "values", "val", "text", "keys", "default", "answer"];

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
    let mut walk = Walk { json, at: 0, depth, names, edits: Edits::default(), columns: Vec::new() };
    walk.value(Place::Member(""))?;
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
    /// The secrecy of each item in the last array that could be a table's heading.
    columns: Vec<Secrecy>,
}

/// Where a value stands.
#[derive(Clone, Copy)]
enum Place<'a> {
    /// In an object, under this name.
    Member(&'a str),
    /// In an array, which is the member of this name.
    Item(&'a str),
}

impl<'a> Walk<'a> {
    /// Passes one value, redacting inside it, and returns its span.
    fn value(&mut self, place: Place<'_>) -> Result<Range<usize>, Error> {
        let (Place::Member(name) | Place::Item(name)) = place;
        let first = self.peek();
        let start = self.at;
        match first {
            Some(b'{') => self.container(Self::members)?,
            Some(b'[') => {
                self.container(|walk| walk.items(name, matches!(place, Place::Item(_))))?;
            }
            Some(b'"') => self.string_value(name),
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
        let mut flagged = Secrecy::Open;
        let (mut names, mut paired) = (SmallVec::<[_; 4]>::new(), SmallVec::<[_; 1]>::new());
        let mut hidden_keys = 0;
        while self.has_next() {
            let key = self.key(&mut hidden_keys);
            self.peek();
            self.at += 1;
            let value = self.value(Place::Member(&key))?;
            self.hide_if(self.names.secrecy(&key), value.clone());
            if ends_with_one_of(&key, NAME_FIELDS) {
                names.push(value);
            } else if matches!(&*key, "sensitive" | "secret" | "masked")
                && &self.json[value.clone()] == "true"
            {
                flagged = Secrecy::Password;
            } else if ends_with_one_of(&key, &VALUE_FIELDS) {
                paired.push(value);
            }
        }
        if !paired.is_empty() {
            let secrecy =
                names.into_iter().map(|name| self.secrecy_of(name)).fold(flagged, Ord::max);
            for value in paired {
                self.hide_if(secrecy, value);
            }
        }
        Ok(())
    }

    /// Passes a member's name, which may itself be a secret. Those that are get a number from the
    /// second on, so that no two members come to share a name.
    fn key(&mut self, hidden_keys: &mut usize) -> Cow<'a, str> {
        /// `ddd-dd-dddd`
        const SHORTEST_SHAPE: usize = 11;

        let (span, key) = self.string();
        let mut edits = Edits::default();
        if key.len() >= SHORTEST_SHAPE {
            patterns::find(&key, |span| edits.hide(span));
            find_shapes(&key, &mut edits);
        }
        match edits.apply(&key) {
            Cow::Borrowed(_) => self.respell(span, &key, false),
            Cow::Owned(redacted) => {
                *hidden_keys += 1;
                let number =
                    if *hidden_keys > 1 { format!(" {hidden_keys}") } else { String::new() };
                self.respell(span, &(redacted + &number), true);
            }
        }
        key
    }

    fn items(&mut self, name: &str, in_array: bool) -> Result<(), Error> {
        let mut items = SmallVec::<[_; 8]>::new();
        while self.has_next() {
            items.push(self.value(Place::Item(name))?);
        }
        // Each of the `keys` is a `key`.
        if name.strip_suffix('s').is_some_and(|it| self.names.secrecy(it) == Secrecy::Ambiguous) {
            for item in &items {
                self.hide_if(Secrecy::Ambiguous, item.clone());
            }
        }
        if in_array && items.len() == self.columns.len() {
            for (column, item) in items.iter().enumerate() {
                self.hide_if(self.columns[column], item.clone());
            }
        }
        let is_pair = in_array && items.len() == 2;
        let secrecies: SmallVec<[_; 8]> =
            items.iter().map(|it| self.secrecy_of(it.clone())).collect();
        let is_label =
            |item: &Range<usize>| self.text(item.clone()).is_some_and(|it| looks::label(&it));
        let is_heading = secrecies.iter().any(|secrecy| *secrecy > Secrecy::Ambiguous)
            && !(is_pair && secrecies[0] >= Secrecy::Ambiguous)
            && items.iter().all(is_label);
        if is_heading {
            self.columns = secrecies.to_vec();
        }
        // A name and then its value, as in a list of headers or of a command's arguments.
        for ([name, value], secrecy) in items.array_windows().zip(secrecies) {
            let is_list_of_names = is_heading
                && !self.json[name.clone()].contains(|c: char| c == '-' || c.is_uppercase());
            let is_phrase = !is_pair && self.json[name.clone()].contains(' ');
            if !is_list_of_names && !is_phrase && !self.json[value.clone()].starts_with("\"--") {
                self.hide_if(secrecy, value.clone());
            }
        }
        self.hide_arguments(&items);
        Ok(())
    }

    /// Reads an array with options in it as a command line, and hides the secret arguments.
    fn hide_arguments(&mut self, items: &[Range<usize>]) {
        if items.len() < 2 || !items.iter().any(|item| self.json[item.clone()].starts_with("\"-")) {
            return;
        }
        let (mut line, mut ends) = (String::new(), Vec::new());
        for item in items {
            line.push_str(&self.text(item.clone()).unwrap_or(Cow::Borrowed("_")));
            line.push(' ');
            ends.push(line.len());
        }
        let mut secret = Vec::new();
        patterns::find(&line, |span| secret.push(ends.partition_point(|end| *end <= span.start)));
        for item in secret {
            self.edits.replace(items[item].clone(), QUOTED_MARKER);
        }
    }

    fn string_value(&mut self, name: &str) {
        let (span, text) = self.string();
        let mut redacted = redact_string(&text, self.names, self.depth);
        if redacted == MARKER && names::is_identifier(name) && random::is_one_run(&text) {
            // An id may look random. Only a known form is then a secret.
            let mut edits = Edits::default();
            patterns::find(&text, |span| edits.hide(span));
            numbers::find(&text, &mut edits);
            redacted = edits.apply(&text);
        }
        self.respell(span, &redacted, redacted != text);
    }

    /// Writes the string at `span` as `text`, if that has `changed` it or may shorten its escapes.
    fn respell(&mut self, span: Range<usize>, text: &str, changed: bool) {
        let written = &self.json[span.clone()];
        let may_shorten = || {
            written.len() != text.len() + 2 && (written.contains("\\u") || written.contains("\\/"))
        };
        if changed || (self.depth.is_outermost() && may_shorten()) {
            self.edits.replace(span, text.to_text());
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
        let is_hidden = match (secrecy, self.json.as_bytes()[value.start]) {
            // `true`, `false` and `null` say only whether there is a secret.
            (Secrecy::Open | Secrecy::SignIn, _) | (_, b't' | b'f' | b'n') => false,
            // An array may be a user and a password, or a key's bytes.
            (Secrecy::Ambiguous, b'[') | (Secrecy::Secret | Secrecy::Password, _) => true,
            (Secrecy::Ambiguous, _) => {
                self.text(value.clone()).is_some_and(|it| secrecy.hides(&it))
            }
            (Secrecy::UnlessNumber, first) => !matches!(first, b'-' | b'0'..=b'9'),
        };
        if is_hidden {
            self.edits.replace(value, QUOTED_MARKER);
        }
    }

    /// The secrecy of the name that a value holds, if it is a string short enough to be one.
    fn secrecy_of(&self, value: Range<usize>) -> Secrecy {
        const LONGEST_NAME: usize = 128;

        let name = Some(value).filter(|it| it.len() <= LONGEST_NAME).and_then(|it| self.text(it));
        name.map_or(Secrecy::Open, |name| self.names.secrecy_of_phrase(&name))
    }

    /// A value's text, if it is a string.
    fn text(&self, value: Range<usize>) -> Option<Cow<'a, str>> {
        Some(&self.json[value]).filter(|json| json.starts_with('"')).map(unquote)
    }

    /// Passes a string, and returns its span and its text.
    fn string(&mut self) -> (Range<usize>, Cow<'a, str>) {
        let (bytes, start) = (self.json.as_bytes(), self.at);
        self.at = plain_run(bytes, start + 1) + 1;
        if bytes[self.at - 1] == b'"' {
            return (start..self.at, self.json[start + 1..self.at - 1].into());
        }
        self.at = closing_quote(bytes, start).map_or(bytes.len(), |at| at + 1);
        (start..self.at, unquote(&self.json[start..self.at]))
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
        if self.at > start && self.depth.is_outermost() {
            self.edits.replace(start..self.at, "");
        }
        self.json.as_bytes().get(self.at).copied()
    }

    fn skip_while(&mut self, skips: impl Fn(u8) -> bool) {
        self.at += self.json.as_bytes()[self.at..].iter().take_while(|byte| skips(**byte)).count();
    }
}

/// Whether one of `words` is all of `name` or its last word, in any case: `ParameterKey`, `field_name`.
fn ends_with_one_of(name: &str, words: &[&str]) -> bool {
    let last_letter = name.bytes().last().map(|letter| letter.to_ascii_lowercase());
    words.iter().filter(|word| word.bytes().last() == last_letter).any(|word| {
        let split = name.len().checked_sub(word.len()).and_then(|at| name.split_at_checked(at));
        split.is_some_and(|(first, last)| {
            last.eq_ignore_ascii_case(word)
                && (!first.ends_with(char::is_alphabetic) || last.starts_with(char::is_uppercase))
        })
    })
}

/// The text of a JSON string. Half a surrogate pair, as left by cutting a JavaScript string, is
/// replaced rather than refused.
fn unquote(quoted: &str) -> Cow<'_, str> {
    let (mut text, mut done) = (String::new(), 1);
    while let at = plain_run(quoted.as_bytes(), done)
        && let Some((code, end)) = unescape(quoted.as_bytes(), at)
    {
        text.reserve(quoted.len() - done);
        text.push_str(&quoted[done..at]);
        text.push(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
        done = end;
    }
    let rest = &quoted[done..quoted.len() - 1];
    if text.is_empty() { rest.into() } else { (text + rest).into() }
}
