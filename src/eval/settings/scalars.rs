//! The kinds of value that settings have. Each type holds its own rule, and its default.

use std::fmt::Display;
use std::ops::{Deref, RangeInclusive};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::section::Read;
use crate::data::parse_flag;
use crate::eval::decguard::text::trim;

/// Declares types that are read as something else, and then checked.
macro_rules! checked {
    ($(
        $(#[$meta:meta])* $name:ident $(<$(const $parameter:ident),+>)? ($inner:ty) $(= $default:expr)?,
        |$raw:ident: $from:ty| $check:expr;
    )+) => {$(
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Serialize)]
        pub(crate) struct $name $(<$(const $parameter: usize),+>)? (pub(crate) $inner);

        impl<'de, $($(const $parameter: usize),+)?> Deserialize<'de> for $name $(<$($parameter),+>)? {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                let $raw = <$from>::deserialize(from)?;
                $check.map(Self).map_err(serde::de::Error::custom)
            }
        }

        impl $(<$(const $parameter: usize),+>)? Deref for $name $(<$($parameter),+>)? {
            type Target = $inner;

            fn deref(&self) -> &$inner {
                &self.0
            }
        }

        checked!(@default [$name $(<$($parameter),+>)?] [$(<$(const $parameter: usize),+>)?] $($default)?);
    )+};
    (@default $type:tt $generics:tt) => {};
    (@default [$($type:tt)+] [$($generics:tt)*] $default:expr) => {
        impl $($generics)* Default for $($type)+ {
            fn default() -> Self {
                Self($default)
            }
        }
    };
}

/// The greatest seed that a contract or a report can hold.
pub(crate) const LARGEST_SEED: u64 = i64::MAX.unsigned_abs();

checked! {
    #[derive(Copy)]
    Whole<const LEAST, const MOST, const DEFAULT>(usize) = DEFAULT, |n: Value| whole(&n, LEAST..=MOST);
    /// From 0 to `MOST`.
    #[derive(Copy)]
    UpTo<const MOST>(f64) = 0.0, |n: Value| number(&n, MOST as f64);
    Distance(f64) = 0.0, |n: Value| number(&n, f64::INFINITY);
    Positive(f64), |n: Value| positive(&n, f64::INFINITY);
    /// In seconds.
    Timeout<const DEFAULT>(f64) = DEFAULT as f64, |n: Value| positive(&n, 600.0);
    /// In seconds.
    Backoff(f64) = 0.5, |n: Value| number(&n, 60.0);
    #[derive(Copy)]
    Tolerance(f64) = 0.001, |n: Value| positive(&n, 0.1);
    Seed(u64) = 0, |n: Value| whole(&n, 0..=LARGEST_SEED);
    AnyInteger(i128) = 0, |n: Value| whole(&n, i128::MIN..=i128::MAX);
    OnByDefault(bool) = true, |flag: Value| parse_flag(&written(&flag)).ok_or("expected true or false");
    /// Text that is not empty.
    Filled(String), |text: String| rule(!text.is_empty(), text, "must not be empty");
    /// Any scalar, as its text.
    Scalar(String), |value: Value| match value {
        Value::String(text) => Ok(text),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err("expected text"),
    };
    Label(String), |text: Scalar| {
        let is_tidy = !text.is_empty() && trim(&text) == *text;
        rule(is_tidy, text.0, "must not be empty, nor have spaces around it")
    };
    /// The name of a decision or a backend.
    #[derive(Eq, PartialOrd, Ord)]
    Name(String), |name: String| {
        let is_name = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
        rule(is_name, name, "a name is letters, digits, _, . and -, and starts with a letter or a digit")
    };
}

pub(crate) type Probability = UpTo<1>;

/// A list with at least one item.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Vec<T>")]
pub(crate) struct NonEmpty<T>(pub(crate) Vec<T>);

impl<T> TryFrom<Vec<T>> for NonEmpty<T> {
    type Error = String;

    fn try_from(items: Vec<T>) -> Read<Self> {
        rule(!items.is_empty(), Self(items), "needs 1 or more items")
    }
}

pub(crate) fn rule<T>(holds: bool, value: T, rule: impl Display) -> Read<T> {
    if holds { Ok(value) } else { Err(rule.to_string()) }
}

/// A scalar's text, less the underscores that may group its digits.
fn written(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned).trim().replace('_', "")
}

pub(super) fn number(given: &Value, most: f64) -> Read<f64> {
    let number = written(given).parse().ok().filter(|number: &f64| number.is_finite());
    let number = number.ok_or("expected a number")?;
    let range = if most.is_finite() { format!("from 0 to {most}") } else { "0 or more".into() };
    rule((0.0..=most).contains(&number), number, format_args!("must be {range}"))
}

fn positive(given: &Value, most: f64) -> Read<f64> {
    number(given, most).and_then(|number| rule(number > 0.0, number, "must be above 0"))
}

fn whole<T: FromStr + PartialOrd + Display>(value: &Value, range: RangeInclusive<T>) -> Read<T> {
    let written = written(value);
    let (whole, fraction) = written.split_once('.').unwrap_or((&written, ""));
    match whole.parse() {
        Ok(n) if range.contains(&n) && fraction.bytes().all(|digit| digit == b'0') => Ok(n),
        _ => Err(format!("must be a whole number from {} to {}", range.start(), range.end())),
    }
}
