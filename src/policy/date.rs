//! A calibration's date: `YYYY-MM-DD[(T| )hh:mm[:ss[.digits]][Z|±hh:mm]]`, in UTC unless it says.
//!
//! That is looser than RFC 3339 and stricter than ISO 8601, so that every policy which compiles
//! here names the same instant in the JavaScript adapter.

use time::{Date, Month};

/// Milliseconds since 1970, if `text` is a real date.
pub(crate) fn parse(text: &str) -> Option<f64> {
    let mut rest = Rest(text);
    let year = rest.number(4, 9999)?;
    let month = Month::try_from(rest.after('-')?.two_digits(12)?).ok()?;
    let day = rest.after('-')?.two_digits(31)?;
    let date = Date::from_calendar_date(year.into(), month, day).ok()?;

    let mut millis = date.midnight().assume_utc().unix_timestamp() * 1000;
    if rest.after('T').is_some() || rest.after(' ').is_some() {
        millis += rest.hours_and_minutes()?;
        if rest.after(':').is_some() {
            millis += i64::from(rest.two_digits(59)?) * 1000;
            if rest.after('.').is_some() {
                millis += rest.fraction()?;
            }
        }
        if rest.after('+').is_some() {
            millis -= rest.hours_and_minutes()?;
        } else if rest.after('-').is_some() {
            millis += rest.hours_and_minutes()?;
        } else {
            rest.after('Z');
        }
    }
    rest.0.is_empty().then_some(millis as f64)
}

/// What is left to read.
struct Rest<'t>(&'t str);

impl Rest<'_> {
    fn after(&mut self, mark: char) -> Option<&mut Self> {
        self.0 = self.0.strip_prefix(mark)?;
        Some(self)
    }

    fn number(&mut self, digits: usize, most: u16) -> Option<u16> {
        let (number, rest) = self.0.split_at_checked(digits)?;
        self.0 = rest;
        let is_plain = number.bytes().all(|byte| byte.is_ascii_digit());
        number.parse().ok().filter(|&number| is_plain && number <= most)
    }

    fn two_digits(&mut self, most: u8) -> Option<u8> {
        self.number(2, most.into())?.try_into().ok()
    }

    /// `hh:mm`, in milliseconds.
    fn hours_and_minutes(&mut self) -> Option<i64> {
        let hours = i64::from(self.two_digits(23)?);
        Some((hours * 60 + i64::from(self.after(':')?.two_digits(59)?)) * 60_000)
    }

    /// A second's decimals, cut to milliseconds.
    fn fraction(&mut self) -> Option<i64> {
        let digits = self.0.bytes().take_while(u8::is_ascii_digit).count();
        let (fraction, rest) = self.0.split_at_checked(digits).filter(|_| digits > 0)?;
        self.0 = rest;
        format!("{fraction:0<3.3}").parse().ok()
    }
}
