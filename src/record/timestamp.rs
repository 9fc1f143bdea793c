//! A time together with its text.

use std::fmt;
use std::str::FromStr;

use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

/// When a response arrived: an instant, and the RFC 3339 text that goes into its records.
///
/// Make one from an [`OffsetDateTime`], or parse it to keep your own spelling, and with it the
/// digests that the JavaScript adapter gives for that spelling.
///
/// ```
/// use curbi_decisions::Timestamp;
///
/// let parsed: Timestamp = "2027-01-02T09:30:00.000Z".parse()?;
/// assert_eq!(parsed.as_str(), "2027-01-02T09:30:00.000Z");
/// assert_eq!(Timestamp::from(parsed.instant()).as_str(), "2027-01-02T09:30:00Z");
/// # Ok::<(), curbi_decisions::InvalidTimestamp>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Timestamp {
    instant: OffsetDateTime,
    text: String,
}

/// A text that is not an RFC 3339 time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("expected an RFC 3339 time with its zone, such as 2027-01-02T09:30:00Z")]
pub struct InvalidTimestamp;

impl Timestamp {
    /// The instant.
    pub fn instant(&self) -> OffsetDateTime {
        self.instant
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.text
    }
}

impl From<OffsetDateTime> for Timestamp {
    fn from(instant: OffsetDateTime) -> Self {
        // RFC 3339 has no offsets with seconds, and no years before 0.
        let in_utc = || instant.checked_to_utc()?.format(&Rfc3339).ok();
        let text = instant.format(&Rfc3339).ok().or_else(in_utc);
        Self { instant, text: text.unwrap_or_else(|| instant.to_string()) }
    }
}

impl FromStr for Timestamp {
    type Err = InvalidTimestamp;

    fn from_str(text: &str) -> Result<Self, InvalidTimestamp> {
        Ok(Self { instant: instant(text).ok_or(InvalidTimestamp)?, text: text.to_owned() })
    }
}

pub(super) fn instant(text: &str) -> Option<OffsetDateTime> {
    // The parser takes any byte between the date and the time, even a digit.
    if !matches!(text.as_bytes().get("2027-01-02".len()), Some(b'T' | b't' | b' ')) {
        return None;
    }
    OffsetDateTime::parse(text, &Rfc3339).ok()
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}
