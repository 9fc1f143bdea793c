//! One value of a row, from a table or from JSON, read as the kind that its field has.

use std::borrow::Cow;
use std::fmt::Display;

use compact_str::CompactString;
use itertools::Itertools;
use serde::Deserialize;
use serde::de::value::{Error as NotAFlag, StrDeserializer};
use unicase::UniCase;
use unicode_normalization::UnicodeNormalization;

use super::json::json_fault;
use super::{Flag, Name, row_id};
use crate::text::shortened;

/// How much of a wrong value a message quotes.
const QUOTED: usize = 60;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Cell<'a> {
    /// Of its column or member.
    pub(crate) name: &'a str,
    /// A table's cell as it stands, or a member's JSON.
    pub(crate) raw: &'a str,
    pub(crate) is_json: bool,
}

impl<'a> Cell<'a> {
    /// Whether it says nothing: a blank cell, or null.
    pub(super) fn is_empty(self) -> bool {
        if self.is_json { self.raw == "null" } else { self.raw.trim().is_empty() }
    }

    /// Whether it may stand for a missing value: an empty string, or R's `NA`.
    pub(crate) fn may_be_missing(self) -> bool {
        if self.is_json { self.raw == "\"\"" } else { self.raw.trim() == "NA" }
    }

    /// A cell trimmed, a string's content, or a number or boolean as it is written.
    pub(crate) fn text(self) -> Result<Cow<'a, str>, String> {
        match self.raw.as_bytes() {
            _ if !self.is_json => Ok(self.raw.trim().into()),
            [b'"', inside @ .., _] if !inside.contains(&b'\\') => {
                Ok(self.raw[1..=inside.len()].into())
            }
            [b'"', ..] => self.json().map(|Name(text)| text),
            [b'[' | b'{', ..] => Err(self.fault("expected text, not a list or an object")),
            _ => Ok(self.raw.into()),
        }
    }

    /// The same as an id, which is empty if it is missing.
    pub(crate) fn id(self) -> Result<CompactString, String> {
        row_id(Some(Name(self.text()?)).filter(|_| self.is_json || !self.may_be_missing()))
    }

    /// `0.93`, `0,93` or `93%`. No probability has thousands, so a comma is never their separator.
    pub(crate) fn probability(self) -> Result<f64, String> {
        let text = self.text()?;
        let number = text.parse().ok().or_else(|| {
            let text = text.trim().replace(',', ".");
            let percent = text.strip_suffix('%').map(|number| format!("{}e-2", number.trim_end()));
            percent.unwrap_or(text).parse().ok()
        });
        number.filter(|number: &f64| number.is_finite()).ok_or_else(|| self.is_not("a probability"))
    }

    /// A number that may be large. `1,234` is refused, since it is two numbers.
    pub(crate) fn number(self) -> Result<f64, String> {
        let text = self.text()?;
        let may_be_thousands =
            text.split_once(',').is_some_and(|(whole, rest)| whole != "0" && rest.len() == 3);
        let number = text.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite());
        number
            .filter(|_| !may_be_thousands)
            .ok_or_else(|| self.is_not("a plain number such as 1234.5"))
    }

    /// True or false, in any of their spellings.
    pub(crate) fn flag(self) -> Result<bool, String> {
        let text = self.text()?;
        let flag = Flag::deserialize(StrDeserializer::<NotAFlag>::new(without_zeros(&text)));
        flag.map(|Flag(flag)| flag).map_err(|_| self.is_not("true or false"))
    }

    /// The value of a member, or of a cell that holds JSON.
    pub(crate) fn json<T: Deserialize<'a>>(self) -> Result<T, String> {
        serde_json::from_str(self.raw).map_err(|error| self.fault(json_fault(&error)))
    }

    pub(crate) fn fault(self, cause: impl Display) -> String {
        format!("{}: {cause}", shortened(self.name, QUOTED))
    }

    pub(crate) fn is_not(self, kind: impl Display) -> String {
        let text = self.text().unwrap_or(self.raw.into());
        self.fault(format_args!("{:?} is not {kind}", shortened(&text, QUOTED)))
    }
}

/// The one of `names` that `text` stands for, or else `text`. Spreadsheets turn `true` into `TRUE`,
/// and pandas turns `1` into `1.0` in a column with an empty cell.
pub(crate) fn respelled<'a>(
    text: &'a str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> &'a str {
    if names.clone().contains(&text) {
        return text;
    }
    let wanted = plain(text);
    names.filter(|name| plain(name) == wanted).exactly_one().unwrap_or(text)
}

/// What all the spellings of a name share. A Mac saves `é` as two characters.
pub(crate) fn plain(name: &str) -> String {
    UniCase::new(without_zeros(name.trim()).nfkc().collect::<String>()).to_folded_case()
}

/// A whole number less its `.0` or `,00`. Any other text stays as it is.
pub(super) fn without_zeros(text: &str) -> &str {
    let is_whole = |(whole, zeros): &(&str, &str)| {
        whole.parse::<i64>().is_ok() && !zeros.is_empty() && zeros.bytes().all(|byte| byte == b'0')
    };
    text.split_once(['.', ',']).filter(is_whole).map_or(text, |(whole, _)| whole)
}
