//! Times as programs and spreadsheets write them. One without a zone is in UTC.

use time::format_description::well_known::Iso8601;
use time::{Date, OffsetDateTime, PrimitiveDateTime};

use super::cell::without_zeros;
use crate::gate::Timestamp;

/// From 2001 to 2286. Times in seconds, milliseconds and smaller units do not overlap in this range.
const EPOCH_SECONDS: std::ops::Range<f64> = 1e9..1e10;

/// Reads ISO 8601, extended or basic, or a count of seconds or smaller units since 1970. A date
/// such as 01/02/2027 is refused, since it is two dates.
pub(crate) fn parse_time(text: &str) -> Option<OffsetDateTime> {
    let text = text.trim();
    let time = text.parse().ok().as_ref().map(Timestamp::instant);
    time.or_else(|| since_epoch(text)).or_else(|| iso_8601(text)).filter(|time| time.year() > 0)
}

fn since_epoch(text: &str) -> Option<OffsetDateTime> {
    let count: f64 = text.parse().ok()?;
    let mut scaled = [1.0, 1e3, 1e6, 1e9].into_iter().map(|per_second| count / per_second);
    let seconds = scaled.find(|seconds| EPOCH_SECONDS.contains(seconds))?;
    #[expect(clippy::cast_possible_truncation, reason = "it lies in that range")]
    let millis = (seconds * 1e3).round() as i128;
    OffsetDateTime::from_unix_timestamp_nanos(millis * 1_000_000).ok()
}

fn iso_8601(text: &str) -> Option<OffsetDateTime> {
    let text = without_zeros(text.strip_suffix(" UTC").unwrap_or(text));
    let (date, time) = text.split_once(['T', 't', ' ']).unwrap_or((text, ""));
    // Only a date that starts with its year is certain.
    let date = match date.split_once(['-', '/']) {
        Some((year, _)) if year.len() != 4 => return None,
        _ => date.replace(['-', '/'], ""),
    };
    if date.len() != "YYYYMMDD".len() {
        return None;
    }
    if time.is_empty() {
        return Some(Date::parse(&date, &Iso8601::DEFAULT).ok()?.midnight().assume_utc());
    }
    let basic = format!("{date}T{}", time.replace([':', ' '], ""));
    let in_utc = || Some(PrimitiveDateTime::parse(&basic, &Iso8601::DEFAULT).ok()?.assume_utc());
    OffsetDateTime::parse(&basic, &Iso8601::DEFAULT).ok().or_else(in_utc)
}
