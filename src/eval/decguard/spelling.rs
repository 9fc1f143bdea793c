//! Numbers and strings as Python spells them.
//!
//! DecGuard refuses a report unless each message in it is, to the byte, the one that it would have
//! written. Its mock hashes floats, and its segments are sorted, in these spellings too.

use std::fmt::Write;

/// The shortest digits that give `value` back, always with a point or an exponent: `repr(value)`.
pub(crate) fn float(value: f64) -> String {
    if value.is_infinite() {
        return if value < 0.0 { "-Infinity" } else { "Infinity" }.to_owned();
    }
    match scientific(&format!("{value:e}")) {
        (digits, exponent @ (..-4 | 16..)) => format!("{digits}e{exponent:+03}"),
        _ if value.fract() == 0.0 => format!("{value}.0"),
        _ => value.to_string(),
    }
}

/// A measurement, to four significant digits: `%.4g`.
pub(crate) fn measured(value: f64) -> String {
    significant(value, 4)
}

/// A threshold, to six significant digits: `%g`.
pub(crate) fn limit(value: f64) -> String {
    significant(value, 6)
}

fn significant(value: f64, digits: u8) -> String {
    let decimals = usize::from(digits - 1);
    let rounded = format!("{value:.decimals$e}");
    let (mantissa, exponent) = scientific(&rounded);
    match usize::try_from(i32::from(digits) - 1 - exponent) {
        Ok(decimals) if exponent >= -4 => trim_zeros(&format!("{value:.decimals$}")).to_owned(),
        _ => format!("{}e{exponent:+03}", trim_zeros(mantissa)),
    }
}

fn scientific(text: &str) -> (&str, i32) {
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    (mantissa, exponent.parse().unwrap_or(0))
}

fn trim_zeros(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}

/// `text` in quotes, with what cannot be printed escaped: `repr(text)`.
pub(crate) fn quoted(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let mut out = String::from(quote);
    for c in text.chars() {
        // Writing to a string cannot fail.
        let _ = match (c, u32::from(c)) {
            ('\\' | '\n' | '\r' | '\t', _) => write!(out, "{}", c.escape_default()),
            _ if c == quote => write!(out, "\\{c}"),
            _ if is_printable(c) => out.write_char(c),
            (_, code @ ..0x100) => write!(out, "\\x{code:02x}"),
            (_, code @ ..0x1_0000) => write!(out, "\\u{code:04x}"),
            (_, code) => write!(out, "\\U{code:08x}"),
        };
    }
    out.push(quote);
    out
}

/// Rust's `Debug` draws the line where Python does, for any character but a string's first.
fn is_printable(c: char) -> bool {
    if c.is_ascii() { !c.is_ascii_control() } else { format!(" {c}").escape_debug().count() == 2 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_change_form_where_python_does() {
        let spelled = [2.0, -0.0, 0.0001, 0.00001, 1e15, 1e16, 1.5e300].map(float);
        let expected =
            ["2.0", "-0.0", "0.0001", "1e-05", "1000000000000000.0", "1e+16", "1.5e+300"];
        assert_eq!(spelled, expected);
    }

    #[test]
    fn significant_digits_round_before_choosing_a_form() {
        let spelled = [0.0, 0.857_142, 9999.5, 1200.0, 0.000_099_996, 0.000_012_3].map(measured);
        assert_eq!(spelled, ["0", "0.8571", "1e+04", "1200", "0.0001", "1.23e-05"]);
        assert_eq!([100_000.0, 1_234_567.0].map(limit), ["100000", "1.23457e+06"]);
    }

    #[test]
    fn strings_take_the_quote_that_they_lack() {
        let spelled = ["it's", "'\"", "e\u{301}\u{a0}\u{200b}\n"].map(quoted);
        assert_eq!(spelled, ["\"it's\"", r#"'\'"'"#, "'e\u{301}\\xa0\\u200b\\n'"]);
    }
}
