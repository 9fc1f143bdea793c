//! Numbers: their syntax, their value as an `f64`, and ECMAScript's way to print them.

/// Whole numbers of this many digits are exact in an `f64`, and so are the powers of ten up to
/// there. Such a decimal is also the shortest text for its value.
const EXACT_DIGITS: usize = 15;

/// The offset after the number at `start`, or the offset at which it goes wrong.
#[inline(always)]
pub(super) fn end(bytes: &[u8], start: usize) -> Result<usize, usize> {
    let digits = |from: usize| {
        let mut at = from;
        while bytes.get(at).is_some_and(u8::is_ascii_digit) {
            at += 1;
        }
        if at > from { Ok(at) } else { Err(from) }
    };
    let mut at = start + usize::from(bytes.get(start) == Some(&b'-'));
    at = if bytes.get(at) == Some(&b'0') { at + 1 } else { digits(at)? };
    if bytes.get(at) == Some(&b'.') {
        at = digits(at + 1)?;
    }
    if matches!(bytes.get(at), Some(b'e' | b'E')) {
        at = digits(at + 1 + usize::from(matches!(bytes.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Ok(at)
}

/// The value of a number that [`end`] has accepted.
#[inline(always)]
pub(super) fn value(text: &[u8]) -> f64 {
    // Most probabilities are a few decimals, and one exact division rounds those correctly.
    let digit = |byte: u8| u32::from(byte - b'0');
    match *text {
        [a] => f64::from(digit(a)),
        [b'0', b'.', a] => f64::from(digit(a)) / 10.0,
        [b'0', b'.', a, b] => f64::from(digit(a) * 10 + digit(b)) / 100.0,
        _ => any_value(text),
    }
}

fn any_value(text: &[u8]) -> f64 {
    str::from_utf8(text).ok().and_then(|text| text.parse().ok()).unwrap_or(f64::NAN)
}

/// `number` as a count, if it is one.
#[inline]
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "checked by return")]
pub(super) fn whole(number: f64) -> Option<usize> {
    let whole = number as u32;
    (f64::from(whole) == number).then_some(whole as usize)
}

/// Whether ECMAScript would print this number just as it is written. `false` is always safe.
#[inline]
pub(super) fn is_in_text_form(text: &[u8]) -> bool {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    unsigned.len() <= EXACT_DIGITS
        && text != b"-0"
        && !unsigned.starts_with(b"0.000000")
        && unsigned.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.'))
        && !(unsigned.ends_with(b"0") && unsigned.contains(&b'.'))
}

/// Writes a number as `JSON.stringify` does.
#[inline]
pub(super) fn write(out: &mut Vec<u8>, number: f64) {
    // Most probabilities and amounts have two decimals, and need no search for the shortest digits.
    if number == 0.0 || number == 1.0 {
        return out.push(b'0' + u8::from(number == 1.0));
    }
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "checked below")]
    let hundredths = (number * 100.0 + 0.5) as u32;
    if f64::from(hundredths) / 100.0 != number {
        return write_any(out, number);
    }
    let (whole, part) = (hundredths / 100, (hundredths % 100) as u8);
    if whole == 0 {
        out.push(b'0');
    } else {
        out.extend_from_slice(itoa::Buffer::new().format(whole).as_bytes());
    }
    out.extend_from_slice(&[b'.', b'0' + part / 10, b'0' + part % 10]);
    out.truncate(out.len() - usize::from(part.is_multiple_of(10)) - 2 * usize::from(part == 0));
}

fn write_any(out: &mut Vec<u8>, number: f64) {
    let mut digits = ryu_js::Buffer::new();
    out.extend_from_slice(if number.is_finite() {
        digits.format_finite(number).as_bytes()
    } else {
        b"null"
    });
}

/// The text of an index up to 255, which is as many levels as a score may have.
#[inline]
pub(crate) fn index_text(index: usize) -> &'static str {
    #[expect(clippy::indexing_slicing, reason = "evaluated while compiling")]
    const DIGITS: [[u8; 3]; 256] = {
        let mut table = [*b"000"; 256];
        let mut n = 0;
        while n < u8::MAX {
            n += 1;
            table[n as usize] = [b'0' + n / 100, b'0' + n / 10 % 10, b'0' + n % 10];
        }
        table
    };
    const TABLE: &str = match str::from_utf8(DIGITS.as_flattened()) {
        Ok(text) => text,
        Err(_) => "",
    };
    let end = index * 3 + 3;
    let digits = 1 + usize::from(index >= 10) + usize::from(index >= 100);
    TABLE.get(end - digits..end).unwrap_or_default()
}
