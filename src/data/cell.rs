//! One value of a row, from a table or from JSON, read as the kind that its field has.

use std::borrow::Cow;
use std::fmt::Display;
use std::str::FromStr;

use itertools::Itertools;
use unicase::UniCase;
use unicode_normalization::UnicodeNormalization;

use crate::json::{AsWritten, Json, Value};
use crate::text::shortened;

/// How much of a wrong value a message quotes.
const QUOTED: usize = 60;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Cell<'a> {
    /// Of its column or member.
    pub(crate) name: &'a str,
    pub(crate) content: Content<'a>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Content<'a> {
    /// As it stands in a table.
    Plain(&'a str),
    Json(Value<'a>),
}

impl<'a> Cell<'a> {
    pub(crate) fn plain(name: &'a str, text: &'a str) -> Self {
        Self { name, content: Content::Plain(text) }
    }

    pub(crate) fn json(name: &'a str, value: Value<'a>) -> Self {
        Self { name, content: Content::Json(value) }
    }

    pub(crate) fn value(&self) -> Option<Value<'a>> {
        if let Content::Json(value) = self.content { Some(value) } else { None }
    }

    /// Whether it says nothing: a blank cell, or null.
    pub(super) fn is_empty(&self) -> bool {
        match self.content {
            Content::Plain(text) => text.trim_start().is_empty(),
            Content::Json(value) => value.is_null(),
        }
    }

    /// Whether it may stand for a missing value: an empty string, or R's `NA`.
    pub(crate) fn may_be_missing(&self) -> bool {
        match self.content {
            Content::Plain(text) => text.trim() == "NA",
            Content::Json(value) => value.as_utf8() == Some(b""),
        }
    }

    /// A cell trimmed, a string's content, or any other scalar as it is written.
    #[inline]
    pub(crate) fn text(&self) -> Result<&'a str, String> {
        match self.content {
            Content::Plain(text) => Ok(text.trim()),
            Content::Json(value) => (value.as_str().or_else(|| value.as_number_text()))
                .or_else(|| Some(if value.as_bool()? { "true" } else { "false" }))
                .ok_or_else(|| self.fault("expected text, not a list or an object")),
        }
    }

    /// Its text, or else its JSON.
    pub(crate) fn shown(&self) -> Cow<'a, str> {
        self.text().map_or_else(|_| self.value().map(AsWritten).to_text().into(), Cow::Borrowed)
    }

    /// Its text as an id, which is empty if it is missing.
    pub(crate) fn id(&self) -> Result<&'a str, String> {
        match self.text()? {
            "" => Err("id: must not be empty".into()),
            id => Ok(if self.may_be_missing() { "" } else { id }),
        }
    }

    /// One of a fixed set of words, or a count.
    pub(crate) fn parsed<T: FromStr<Err: Display>>(&self) -> Result<T, String> {
        self.text()?.parse().map_err(|fault| self.fault(fault))
    }

    /// `0.93`, `0,93` or `93%`. No probability has thousands, so a comma is never their separator.
    #[inline]
    pub(crate) fn probability(&self) -> Result<f64, String> {
        self.finite("a probability", |text| {
            let text = text.trim().replace(',', ".");
            text.strip_suffix('%').map(|number| format!("{}e-2", number.trim_end())).or(Some(text))
        })
    }

    /// A number that may be large. `1,234` is refused, since it is two numbers.
    pub(crate) fn number(&self) -> Result<f64, String> {
        self.finite("a plain number such as 1234.5", |text| {
            let (whole, rest) = text.split_once(',')?;
            (whole == "0" || rest.len() != 3).then(|| format!("{whole}.{rest}"))
        })
    }

    /// A time or a cost.
    pub(crate) fn amount(&self) -> Result<f64, String> {
        Some(self.number()?).filter(|it| *it >= 0.0).ok_or_else(|| self.fault("must be 0 or more"))
    }

    /// The number as it is written, or else as `respell` gives it.
    #[inline]
    fn finite(&self, kind: &str, respell: fn(&str) -> Option<String>) -> Result<f64, String> {
        let number = self.value().and_then(Value::as_f64).or_else(|| {
            let text = self.text().ok()?;
            text.parse().ok().or_else(|| respell(text)?.parse().ok())
        });
        number.filter(|number| number.is_finite()).ok_or_else(|| self.is_not(kind))
    }

    pub(crate) fn flag(&self) -> Result<bool, String> {
        parse_flag(without_zeros(self.text()?)).ok_or_else(|| self.is_not("true or false"))
    }

    /// An object's member, unless it is null.
    #[inline]
    pub(crate) fn get(&self, name: &'a str) -> Option<Self> {
        Some(Self::json(name, self.value()?.get(name).filter(|value| !value.is_null())?))
    }

    #[inline]
    pub(crate) fn need(&self, name: &'a str) -> Result<Self, String> {
        self.get(name).ok_or_else(|| format!("missing field `{name}`"))
    }

    /// An object's members. Anything else has none.
    pub(crate) fn members(&self) -> impl Iterator<Item = Self> + use<'a> {
        self.value().into_iter().flat_map(Value::members).map(|(name, it)| Self::json(name, it))
    }

    /// An array's items, each under the array's name. Anything else has none.
    pub(crate) fn items(&self) -> impl Iterator<Item = Self> + use<'a> {
        let name = self.name;
        self.value().into_iter().flat_map(Value::items).map(move |item| Self::json(name, item))
    }

    #[cold]
    pub(crate) fn fault(&self, cause: impl Display) -> String {
        format!("{}: {cause}", shortened(self.name, QUOTED))
    }

    #[cold]
    pub(crate) fn is_not(&self, kind: impl Display) -> String {
        self.fault(format_args!("{:?} is not {kind}", shortened(&self.shown(), QUOTED)))
    }
}

/// The text of `cell`, if there is one.
pub(crate) fn text_of<'a>(cell: Option<&Cell<'a>>) -> Result<Option<&'a str>, String> {
    cell.map(Cell::text).transpose()
}

/// True or false, in any of their spellings.
pub(crate) fn parse_flag(text: &str) -> Option<bool> {
    let is_any = |words: [&str; 6]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    let is_true = is_any(["true", "t", "yes", "y", "on", "1"]);
    (is_true || is_any(["false", "f", "no", "n", "off", "0"])).then_some(is_true)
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
